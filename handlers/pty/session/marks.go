package session

import "dsh-shell-sidecar/handlers/pty/shellhook"

// phase is where a hooked shell is in its cycle.
type phase int

const (
	unhooked phase = iota
	// atPrompt: the shell reads a command.
	atPrompt
	// entered: a line was entered, and all that is printed so far is its echo.
	entered
	// receiving: the shell reads an encoded script.
	receiving
	executing
	// ended: the command is over, and the prompt is yet to come.
	ended
)

// shell is what the marks have told.
type shell struct {
	phase   phase
	dialect shellhook.Dialect
	// last is the latest end of a command, and ends counts them, the first prompt included.
	last shellhook.Mark
	ends int
	// prompt is the cursor's line when the shell last asked for input.
	prompt                    string
	incomplete, drawingPrompt bool
	// edited is set when keys were sent to the prompt, without Enter.
	edited bool
	// typedAhead is set when a line was entered while a command ran: the shell may yet run it.
	typedAhead bool
	// held is the text printed in phase entered or receiving, and typed what it should be the echo of.
	held  []byte
	typed string
}

func (s *Session) onOSC(payload []byte) {
	mark, ok := shellhook.Parse(payload, string(s.nonce))
	if !ok {
		return
	}
	s.screen.Flush()
	sh := &s.shell
	switch mark.Kind {
	case shellhook.CommandEnd:
		if sh.ends == 0 || mark.Number < 0 || mark.Number != sh.last.Number {
			s.endCommand(mark)
		}
	case shellhook.PromptStart:
		sh.drawingPrompt = true
	case shellhook.PromptEnd:
		if sh.drawingPrompt = false; sh.phase == ended {
			sh.phase, sh.dialect, sh.prompt = atPrompt, mark.Dialect, s.screen.CursorLine()
			s.announce()
		}
	case shellhook.Incomplete:
		// Before the terminal has answered Enter, this is the previous prompt, repainted.
		if sh.drawingPrompt = false; mark.Number == 0 || !s.awaitingNewline {
			sh.phase, sh.incomplete, sh.edited, sh.held = atPrompt, true, false, nil
			sh.prompt, s.echo = s.screen.CursorLine(), echoFilter{}
			s.announce()
		}
	case shellhook.Receiving:
		s.siftHeld()
		sh.phase, sh.typed, s.echo = receiving, "", echoFilter{}
		s.announce()
	case shellhook.CommandStart:
		s.siftHeld()
		sh.phase, sh.drawingPrompt = executing, false
	}
}

func (s *Session) endCommand(mark shellhook.Mark) {
	s.releaseHeld()
	s.echo.stop(s.record)
	s.keepLastScreen()
	s.screen.Restore()
	s.shell = shell{phase: ended, dialect: s.shell.dialect, last: mark, ends: s.shell.ends + 1, typedAhead: s.shell.typedAhead}
	s.breakDue, s.awaitingNewline, s.inREPL = true, false, false
}
