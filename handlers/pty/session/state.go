package session

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"dsh-shell-sidecar/handlers/pty/process"
	"dsh-shell-sidecar/handlers/pty/screen"
)

// State is what a terminal is doing.
type State string

// The states. Ready is a shell's first prompt, and Finished any later one.
const (
	Ready        State = "ready"
	Finished     State = "finished"
	Running      State = "running"
	Input        State = "input"
	Secret       State = "secret"
	Continuation State = "continuation"
	FullScreen   State = "fullscreen"
	Exited       State = "exited"
)

const (
	// promptPause lets the rest of a prompt arrive, and paintPause the rest of a screen.
	promptPause = 2 * time.Millisecond
	paintPause  = 25 * time.Millisecond
	// maxPrompt is how much of a line's end is looked at.
	maxPrompt = 300
)

var (
	secretPrompt = lazyPattern(`(?i)(pass(word|phrase|code)|\bpin\b|secret|token|verification code|api.?key|密码|口令)[^:：]*[:：?›] *\**$`)
	anyPrompt    = lazyPattern(`([:?>$#»›❯：？]|[^\d ] ?%|[\w?][\])]) *$|^\? |(?i:press (enter|return|any key))`)
	replPrompt   = lazyPattern(`^(>>>|>|In \[\d+\]:|\((Pdb|gdb|lldb)\)|irb\S*>|(sqlite|mysql)>|\w+=[#>]) $`)
	// takesOneLine knows programs that would take a paste of several lines for one command.
	takesOneLine       = lazyPattern(`^(\((Pdb|gdb|lldb)\)|(sqlite|mysql)>|\w+=[*!]?[#>]) $`)
	shellPrompt        = lazyPattern(`(\$|#|[^\d ] ?%) $`)
	yesNoPrompt        = lazyPattern(`(?i)[\[(]y(es)?/no?\b.*[\])][:?]? ?$`)
	continuationPrompt = lazyPattern(`^( *\.\.\.+[:>]?|>>|\||    ->|\w+[-(][#>]) +$`)
)

func lazyPattern(expression string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(text string) bool { return compiled().MatchString(text) }
}

// evidence is all that is known about a terminal at one moment.
type evidence struct {
	Tuning
	process.Observation
	shell shell
	modes screen.Modes
	// line is the end of the cursor's line.
	line              string
	inREPL            bool
	awaitingNewline   bool
	awaitingMarks     bool
	wantedInput       bool
	quiet, sinceInput time.Duration
}

// basis is what a verdict rests on.
type basis int

const (
	// undecided goes with Running, and is a reason to keep waiting.
	undecided basis = iota
	known
	// promptAndSilence and silenceAlone are guesses.
	promptAndSilence
	silenceAlone
)

type verdict struct {
	state State
	basis basis
}

var keepWaiting = verdict{Running, undecided}

func decideIf(settled bool, state State, why basis) verdict {
	if settled {
		return verdict{state, why}
	}
	return keepWaiting
}

// judge weighs the evidence, the best first: marks, a blocked read, modes, the prompt, silence.
func (e evidence) judge() verdict {
	switch e.shell.phase {
	case atPrompt:
		return e.judgePrompt()
	case ended:
		// Only a prompt that lost its marks keeps a shell here.
		return decideIf(e.Reading == process.Blocked || e.Reading != process.NotReading && e.quiet >= e.Silence, Finished, known)
	case entered, receiving:
		if e.quiet < e.Silence {
			return keepWaiting
		}
	case unhooked, executing:
	}
	if isFullScreen(e.modes) || e.Program == "less" && e.Reading == process.Blocked {
		return e.judgeFullScreen()
	}
	switch e.Reading {
	case process.Blocked:
		return verdict{e.wanted(), known}
	case process.NotReading:
		return keepWaiting
	default:
		return e.judgeByLooks()
	}
}

func (e evidence) judgePrompt() verdict {
	atRest := e.Reading == process.Blocked || e.Reading != process.NotReading && e.quiet >= e.Quiet
	switch {
	case e.shell.edited:
		return decideIf(atRest, Input, known)
	case e.shell.typedAhead && !atRest && e.Reading != process.Listening:
		return keepWaiting
	case e.shell.incomplete:
		return verdict{Continuation, known}
	case e.shell.ends == 1:
		return verdict{Ready, known}
	}
	return verdict{Finished, known}
}

// isFullScreen also knows programs such as top, which draw on the primary screen.
func isFullScreen(modes screen.Modes) bool {
	return modes.AltScreen || modes.CursorHidden && modes.AppCursor && modes.AppKeypad
}

func (e evidence) judgeFullScreen() verdict {
	painted := map[process.Reading]time.Duration{
		process.Blocked: 0, process.Listening: paintPause, process.ReadingUnknown: e.Quiet, process.NotReading: e.Silence,
	}
	return decideIf(e.quiet >= painted[e.Reading] || e.sinceInput >= e.Silence, FullScreen, known)
}

// wanted says what kind of input a waiting program asks for.
func (e evidence) wanted() State {
	switch {
	case e.Canonical && !e.Echo, !e.Echo && secretPrompt(e.line):
		return Secret
	case continuationPrompt(e.line):
		return Continuation
	}
	return Input
}

// judgeByLooks is for a program that listens to the terminal among other
// things, or that cannot be looked into.
func (e evidence) judgeByLooks() verdict {
	listening := e.Reading == process.Listening
	// Until the terminal has answered Enter, the cursor is still in the old prompt.
	fresh := !e.awaitingNewline && strings.TrimSpace(e.line) != ""
	sure := e.Canonical && !e.Echo && secretPrompt(e.line) || replPrompt(e.line) || yesNoPrompt(e.line) ||
		continuationPrompt(e.line) || anyPrompt(e.line) && (e.modes.BracketedPaste || listening && strings.HasSuffix(e.line, " "))
	switch {
	case fresh && sure:
		return decideIf(e.quiet >= promptPause, e.wanted(), known)
	case fresh && (anyPrompt(e.line) || secretPrompt(e.line)):
		return decideIf(e.quiet >= e.Quiet, e.wanted(), promptAndSilence)
	case e.inREPL && !fresh, e.awaitingMarks && !listening:
		// The prompt will say when it is time.
		return keepWaiting
	case listening:
		return decideIf(e.quiet >= e.Silence, e.wanted(), silenceAlone)
	case e.shell.phase == unhooked:
		return decideIf(e.quiet >= e.Silence, Running, silenceAlone)
	case e.modes.CursorHidden:
		// A menu: a spinner would not be silent.
		return decideIf(e.quiet >= 2*e.Silence, Running, silenceAlone)
	}
	return keepWaiting
}

// relays pass input on at any time, so that their listening says nothing.
var relays = []string{"ssh", "docker", "podman", "kubectl", "adb", "script", "sudo", "mosh-client", "telnet"}

// seeThrough drops what the system says of a relay, because it is not about the program behind it.
func (s *Session) seeThrough(seen process.Observation) process.Observation {
	// A program that may not be looked into, such as sudo, could be one too.
	isRelay := s.relay || seen.Reading == process.ReadingUnknown || seen.Reading == process.Listening && slices.Contains(relays, seen.Program)
	switch {
	case isRelay && seen.Transparent:
		return process.Observation{Transparent: true}
	case isRelay && seen.Reading != process.Blocked:
		seen.Reading = process.ReadingUnknown
	}
	return seen
}

// gather collects the evidence. The caller holds the lock.
func (s *Session) gather(seen process.Observation) evidence {
	seen = s.seeThrough(seen)
	line := s.screen.CursorLine()
	if line == ">>> " && seen.Reading >= process.Listening {
		s.asked = line
	}
	// What a timer or a thread prints pushes a REPL's prompt up, and it is not drawn again.
	line = cmp.Or(line, s.asked)
	return evidence{
		Tuning: s.tuning, Observation: seen, shell: s.shell, modes: s.screen.Modes(),
		line: line[max(0, len(line)-maxPrompt):], inREPL: s.inREPL, awaitingNewline: s.awaitingNewline,
		awaitingMarks: len(s.nonce) > 0 && s.shell.phase == unhooked && s.shell.ends == 0 && !s.typedInto,
		quiet:         s.quiet(), sinceInput: time.Since(s.lastInput), wantedInput: s.wantedInput,
	}
}

// look examines the terminal. It asks the system only when the marks do not settle the matter.
func (s *Session) look() (verdict, evidence) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var seen process.Observation
	if sh := s.shell; s.exit == nil && (sh.phase != atPrompt || sh.edited || sh.typedAhead) {
		before, answering := s.activity, s.pendingReplies.Load() > 0
		s.mu.Unlock()
		seen = s.process.Observe()
		s.mu.Lock()
		// Output that arrived meanwhile may be newer than what was seen.
		if (answering || s.activity != before) && seen.Reading != process.ReadingUnknown {
			seen.Reading = process.NotReading
		}
	}
	facts := s.gather(seen)
	if s.exit != nil {
		return verdict{Exited, known}, facts
	}
	result := facts.judge()
	s.wantedInput = s.wantedInput || slices.Contains([]State{Input, Secret, Continuation}, result.state)
	if s.shell.phase == atPrompt && result != keepWaiting {
		s.shell.typedAhead = false
	}
	return result, facts
}
