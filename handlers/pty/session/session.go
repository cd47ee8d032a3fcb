// Package session joins a process, an emulator and a scrollback into one
// terminal that knows what it is doing.
package session

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"dsh-shell-sidecar/handlers/pty/process"
	"dsh-shell-sidecar/handlers/pty/screen"
	"dsh-shell-sidecar/handlers/pty/scrollback"
)

const (
	outputCapacity = 256 << 20
	rawCapacity    = 16 << 20
	// maxReplies bounds the answers queued for a program that asks and never reads.
	maxReplies = 256
	// nodePromptEnd is the cursor movement with which Node ends its prompt.
	nodePromptEnd = "\x1b[3G"
)

// Tuning holds the delays that apply when there is no better evidence.
type Tuning struct {
	// Quiet is the silence after which something that looks like a prompt is taken for one.
	Quiet time.Duration
	// Silence ends a wait for a program whose end cannot be known.
	Silence time.Duration
	// Tick is the longest pause between two looks, and IdleTick the same after a long silence.
	Tick, IdleTick time.Duration
}

// Options says what to start.
type Options struct {
	// Process.Output is set by Start.
	Process process.Spec
	// Label is the command line as the caller wrote it.
	Label  string
	Tuning Tuning
	// Nonce is set when the program is a hooked shell, or leads to one.
	Nonce string
	// HookDir is a folder that the program can read. If it is set, shells that start later get hooks too.
	HookDir string
	// Relay says that the program only passes the terminal on, as ssh does.
	Relay bool
	// Dir is where scrollback goes when it outgrows memory.
	Dir string
}

// Session is one terminal. It is safe for concurrent use.
type Session struct {
	// Output holds what programs printed, without echo and prompts. Raw holds all text.
	Output, Raw *scrollback.Log

	process process.Process
	tuning  Tuning
	nonce   []byte
	relay   bool
	hookDir string
	// alive ends when the program has exited.
	alive context.Context
	// typist is held while one input is being typed.
	typist chan struct{}
	// shells holds the images of the shells that were given hooks. It belongs to the typist.
	shells         map[string]bool
	replies        chan []byte
	pendingReplies atomic.Int32

	mu      sync.Mutex // guards the fields below, and the appends to the logs
	screen  *screen.Screen
	shell   shell
	echo    echoFilter
	changed chan struct{}
	exit    *process.Exit
	// delivered is the offset in Output up to which the caller has the text.
	delivered int64
	// muted hides the typing of an encoded text. breakDue ends Output's open line before more is added.
	muted, breakDue bool
	// activity counts reads and writes, to tell whether anything happened between two moments.
	activity              uint64
	lastOutput, lastInput time.Time
	// awaitingNewline is set from an Enter until the terminal has moved to a new line.
	awaitingNewline bool
	// typedInto is set once any line has been entered.
	typedInto bool
	// inREPL is set once a line has been entered at a REPL's prompt.
	inREPL bool
	// asked is the prompt that Python or Node has shown since the last input.
	asked string
	// wantedInput is set when the program has been seen to ask since the last input.
	wantedInput bool
	// launched is the last command line that started a program.
	launched string
	// masked is a secret that a person typed. It is hidden from output until the next input.
	masked []byte
	// reportedDirectory is the directory that the caller knows of.
	reportedDirectory string
}

// Start runs a program on a new terminal.
func Start(options Options) (*Session, error) {
	alive, died := context.WithCancel(context.Background())
	now := time.Now()
	s := &Session{
		Output: scrollback.New(options.Dir, outputCapacity), Raw: scrollback.New(options.Dir, rawCapacity),
		tuning: options.Tuning, nonce: []byte(options.Nonce), relay: options.Relay, alive: alive,
		hookDir: options.HookDir, shells: map[string]bool{},
		typist: make(chan struct{}, 1), replies: make(chan []byte, maxReplies), changed: make(chan struct{}),
		lastOutput: now, lastInput: now, launched: options.Label, reportedDirectory: options.Process.Dir,
	}
	spec := options.Process
	spec.Output = s.onOutput
	s.screen = s.newScreen(spec.Cols, spec.Rows)
	var err error
	if s.process, err = process.Start(spec); err != nil {
		died()
		return nil, err
	}
	go s.answerQueries()
	go func() {
		<-s.process.Done()
		s.onExit()
		died()
	}()
	return s, nil
}

// Pid is the program's process id.
func (s *Session) Pid() int { return s.process.Pid() }

// Done is closed once the program has exited and all its output is in the logs.
func (s *Session) Done() <-chan struct{} { return s.alive.Done() }

// End ends the whole process tree. The logs can still be read.
func (s *Session) End() {
	s.process.Close()
	<-s.Done()
}

// Close is End, and releases the logs.
func (s *Session) Close() {
	s.End()
	s.Output.Close()
	s.Raw.Close()
}

// Hooked reports whether a shell has printed a mark.
func (s *Session) Hooked() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shell.phase != unhooked
}

// Idle says how long there has been neither output nor input.
func (s *Session) Idle() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.quiet()
}

func (s *Session) quiet() time.Duration {
	return min(time.Since(s.lastOutput), time.Since(s.lastInput))
}

// Screen returns what a person would see.
func (s *Session) Screen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.withoutSecrets([]byte(s.screen.Render())))
}

// Size returns the terminal's width and height.
func (s *Session) Size() (cols, rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.Size()
}

// Resize changes the terminal's size and tells the program.
func (s *Session) Resize(cols, rows int) error {
	s.mu.Lock()
	s.screen.Resize(cols, rows)
	cols, rows = s.screen.Size()
	s.touch()
	s.mu.Unlock()
	return s.process.Resize(cols, rows)
}

// touch notes that the program was given something to react to.
func (s *Session) touch() {
	s.lastInput = time.Now()
	s.activity++
}

// announce wakes those who wait.
func (s *Session) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Session) onOutput(chunk []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.surviveEmulator()
	now := time.Now()
	if now.Sub(s.lastOutput) > s.tuning.Tick {
		s.announce()
	}
	s.lastOutput = now
	s.activity++
	if s.awaitingNewline {
		if end := bytes.IndexByte(chunk, '\n'); end >= 0 {
			_, _ = s.screen.Write(chunk[:end])
			s.awaitingNewline, chunk = false, chunk[end:]
		}
	}
	if s.inREPL && !s.awaitingNewline && bytes.Contains(chunk, []byte(nodePromptEnd)) {
		s.asked = "> "
	}
	_, _ = s.screen.Write(chunk)
}

// surviveEmulator keeps a fault on one terminal's bytes from ending the sidecar, and all others.
func (s *Session) surviveEmulator() {
	if fault := recover(); fault != nil {
		s.screen = s.newScreen(s.screen.Size())
		s.record(fmt.Appendf(nil, "[the terminal emulator failed (%v), and up to a screen of output was lost]", fault), false)
	}
}

func (s *Session) newScreen(cols, rows int) *screen.Screen {
	return screen.New(cols, rows, screen.Events{Line: s.onLine, Reply: s.onReply, OSC: s.onOSC})
}

func (s *Session) onExit() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.screen.FlushAll()
	s.releaseHeld()
	s.echo.stop(s.record)
	s.keepLastScreen()
	s.exit = new(s.process.Exit())
	s.announce()
}

func (s *Session) onReply(answer []byte) {
	select {
	case s.replies <- bytes.Clone(answer):
		s.pendingReplies.Add(1)
	default:
	}
}

// answerQueries writes the emulator's replies. The reader must not, because a write can block.
func (s *Session) answerQueries() {
	for {
		select {
		case answer := <-s.replies:
			_ = s.process.Write(s.alive, answer) // fails only when the program is gone
			s.mu.Lock()
			s.activity++
			s.pendingReplies.Add(-1)
			s.mu.Unlock()
		case <-s.Done():
			return
		}
	}
}

// ExpectsPrompt reports whether the program is a hooked shell or a relay, which is worth waiting for.
func (s *Session) ExpectsPrompt() bool { return len(s.nonce) > 0 || s.relay }
