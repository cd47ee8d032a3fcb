package session

import (
	"context"
	"regexp"
	"time"

	"dsh-shell-sidecar/handlers/pty/process"
	"dsh-shell-sidecar/handlers/pty/scrollback"
)

const (
	// firstTick is how long a quick command gets before the system is asked about it.
	firstTick = time.Millisecond
	// idleAfter is the silence after which looks become rare.
	idleAfter = 3 * time.Second
)

// Snapshot is a terminal's state, with the facts that go with it.
type Snapshot struct {
	State State
	// Guessed says that the state was judged from silence.
	Guessed bool
	// Matched says that the wait ended because its pattern appeared.
	Matched bool
	// ExitCode is the command's when Finished. Exit is the program's when Exited.
	ExitCode *int
	Exit     *process.Exit
	// Directory is the shell's, when Ready or Finished.
	Directory string
	// Prompt is the cursor's line when input is wanted.
	Prompt string
	// Painted says that the text is on the screen only, and not in the logs.
	Painted bool
}

// Until says what ends a wait, besides its context and the program's exit.
type Until struct {
	// Pattern is looked for in the output that has not been delivered.
	Pattern *regexp.Regexp
	// State picks the settled states that end the wait. Nil picks all.
	State func(Snapshot) bool
	// NewSilence ignores a silence that began before the wait.
	NewSilence bool
}

// Snapshot returns the present state.
func (s *Session) Snapshot() Snapshot {
	result, facts := s.look()
	// A look that coincides with output decides nothing, so take another.
	if result == keepWaiting && facts.quiet < firstTick {
		result, facts = s.look()
	}
	if result == keepWaiting && isFullScreen(facts.modes) {
		result.state = FullScreen
	}
	return s.snapshot(result, facts)
}

func (s *Session) snapshot(result verdict, facts evidence) Snapshot {
	shot := Snapshot{State: result.state, Guessed: result.basis > known, Painted: result.state == FullScreen && isFullScreen(facts.modes)}
	switch result.state {
	case Exited:
		shot.Exit = new(s.process.Exit())
	case Finished:
		shot.ExitCode, shot.Directory = facts.shell.last.ExitCode, facts.shell.last.Directory
	case Ready:
		shot.Directory = facts.shell.last.Directory
	case Input, Secret, Continuation:
		shot.Prompt = facts.line
	case Running, FullScreen:
	}
	return shot
}

// Wait returns when the terminal has settled in a state that until accepts, when
// the pattern appears, or when ctx ends.
func (s *Session) Wait(ctx context.Context, until Until) Snapshot {
	began := time.Now()
	watcher := s.watch(until.Pattern)
	timer := time.NewTimer(firstTick)
	defer timer.Stop()
	for first := true; ; first = false {
		changed, due := s.nextLook(first)
		if due {
			result, facts := s.look()
			shot := s.snapshot(result, facts)
			shot.Matched = watcher(ctx)
			stale := until.NewSilence && facts.quiet >= time.Since(began)
			ignored := result.basis == silenceAlone && (until.Pattern != nil || stale)
			if shot.Matched || shot.State == Exited || result != keepWaiting && !ignored && (until.State == nil || until.State(shot)) {
				return shot
			}
			timer.Reset(s.pause(facts))
		}
		select {
		case <-changed:
		case <-timer.C:
		case <-ctx.Done():
			return s.Snapshot()
		}
	}
}

// nextLook returns what announces the next change, and whether to look before it.
func (s *Session) nextLook(first bool) (changed <-chan struct{}, due bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed, !first || s.shell.phase == atPrompt || time.Since(s.lastInput) >= firstTick
}

// pause grows with the time that the command has taken, so that looking costs a small share of it.
func (s *Session) pause(facts evidence) time.Duration {
	if facts.quiet > idleAfter {
		return s.tuning.IdleTick
	}
	return max(firstTick, min(facts.sinceInput/8, s.tuning.Tick))
}

// watch returns a function that reports whether pattern has appeared.
func (s *Session) watch(pattern *regexp.Regexp) func(context.Context) bool {
	if pattern == nil {
		return func(context.Context) bool { return false }
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	watcher := scrollback.Watcher{Log: s.Output, Pattern: pattern, From: s.delivered}
	return func(ctx context.Context) bool {
		s.mu.Lock()
		end, unlogged := s.unlogged()
		s.mu.Unlock()
		return watcher.Found(ctx, end, unlogged)
	}
}

// NewDirectory returns dir if the caller has not been told of it yet.
func (s *Session) NewDirectory(dir string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if dir == "" || dir == s.reportedDirectory {
		return ""
	}
	s.reportedDirectory = dir
	return dir
}
