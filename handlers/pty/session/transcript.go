package session

import (
	"bytes"
	"strings"

	"dsh-shell-sidecar/handlers/pty/scrollback"
	"dsh-shell-sidecar/handlers/pty/shellhook"
)

// maxHeld bounds the text that is kept back while it might be an echo.
const maxHeld = 256 << 10

// lineSink takes a line, or the part of one that continues.
type lineSink func(text []byte, continues bool)

// onLine sorts the emulator's transcript into the two logs.
func (s *Session) onLine(text []byte, continues bool) {
	text = s.withoutSecrets(text)
	s.Raw.Append(text, continues)
	switch sh := &s.shell; {
	case s.muted, sh.drawingPrompt, sh.phase == receiving && sh.dialect == shellhook.PowerShell:
	case sh.phase == ended:
		// A whole line is from the background. fish marks a missing newline with ⏎.
		if !continues && len(bytes.Trim(text, "⏎¶ ")) > 0 {
			s.record(text, false)
		}
	case sh.phase == atPrompt && sh.incomplete && sh.dialect == shellhook.Fish:
		// fish draws its continuation line after the mark.
	case sh.phase == entered, sh.phase == receiving:
		if sh.held = append(sh.held, text...); !continues {
			sh.held = append(sh.held, '\n')
		}
		if len(sh.held) > maxHeld && sh.phase == receiving {
			s.siftHeld()
		} else if len(sh.held) > maxHeld {
			s.releaseHeld()
			sh.phase = executing
		}
	case s.echo.active():
		s.echo.pass(text, continues, s.record)
	default:
		s.record(text, continues)
	}
}

func (s *Session) withoutSecrets(text []byte) []byte {
	for _, secret := range [...][]byte{s.nonce, s.masked} {
		if len(secret) > 0 && bytes.Contains(text, secret) {
			text = bytes.ReplaceAll(text, secret, []byte("…"))
		}
	}
	return text
}

// record adds to Output. A line break that only separates two commands'
// output is added late, and is not delivered by itself.
func (s *Session) record(text []byte, continues bool) {
	if s.breakDue && s.Output.LineOpen() {
		if _, end := s.Output.Bounds(); s.delivered == end {
			s.delivered++
		}
		s.Output.Append(nil, false)
	}
	s.breakDue = false
	s.Output.Append(text, continues)
}

// releaseHeld shows what followed the echo of a line that started no command, such as a syntax error.
func (s *Session) releaseHeld() {
	_, rest, _ := bytes.Cut(s.shell.held, []byte("\n"))
	for line := range bytes.Lines(rest) {
		text, whole := bytes.CutSuffix(line, []byte("\n"))
		s.record(text, !whole)
	}
	s.shell.held = nil
}

// siftHeld drops the echo that was held, and keeps what a background job printed meanwhile.
func (s *Session) siftHeld() {
	sh := &s.shell
	// A terminal that does not collect lines echoes a newline as ^J.
	held := strings.TrimSuffix(string(sh.held), "^J")
	// A line editor may draw anything in the command's own line, and fish draws all of an unfinished one again.
	if sh.held = nil; held == "" || sh.phase == entered && (strings.Count(held, "\n") < 2 || sh.incomplete) {
		return
	}
	unechoed := skeleton(sh.typed)
	for line := range strings.SplitSeq(held, "\n") {
		shape := skeleton(line)
		if rest, found := strings.CutPrefix(unechoed, shape); found && (shape != "" || strings.Contains(sh.typed, strings.TrimSpace(line))) {
			unechoed = rest
			continue
		}
		s.record([]byte(strings.TrimPrefix(line, strings.TrimRight(sh.typed, "\r\n"))), false)
	}
}

// skeleton is the visible ASCII of a line, which every terminal echoes alike.
func skeleton(line string) string {
	return strings.Map(func(char rune) rune {
		if char <= ' ' || char > '~' {
			return -1
		}
		return char
	}, line)
}

// keepLastScreen records the screen of a full-screen program that ended without
// leaving it, because that is where one that crashes prints its error.
func (s *Session) keepLastScreen() {
	if !s.screen.Modes().AltScreen {
		return
	}
	if text := strings.TrimLeft(s.screen.Render(), "\n"); text != "" {
		s.breakDue = true
		s.record(s.withoutSecrets([]byte(text)), false)
	}
}

// unlogged returns Output's end, and the text that a flush would add to it.
func (s *Session) unlogged() (end int64, text []byte) {
	_, end = s.Output.Bounds()
	if phase := s.shell.phase; s.muted || phase == entered || phase == receiving || phase == ended {
		return end, nil
	}
	if s.breakDue && s.Output.LineOpen() {
		text = append(text, '\n')
	}
	echo := s.echo
	echo.partial = bytes.Clone(echo.partial)
	s.screen.Peek(func(line []byte, continues bool) {
		echo.pass(line, continues, func(line []byte, continues bool) {
			if text = append(text, line...); !continues {
				text = append(text, '\n')
			}
		})
	})
	return end, text
}

// Flush brings the logs up to date. Until then a progress line can be redrawn for free.
func (s *Session) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A full-screen program is shown as its screen.
	if !isFullScreen(s.screen.Modes()) {
		s.screen.Flush()
	}
}

// FlushLines is Flush without the line that holds the cursor.
func (s *Session) FlushLines() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !isFullScreen(s.screen.Modes()) {
		s.screen.FlushLines()
	}
}

// Deliver offers take the part of Output that nobody has had. take returns the
// offset up to which it has used it, and must not call the session.
func (s *Session) Deliver(take func(unread scrollback.Range) (upTo int64)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, end := s.Output.Bounds()
	s.delivered = take(scrollback.Range{From: s.delivered, To: end})
}

// echoFilter drops the echo of typed lines where no mark delimits it. It stops
// at the first line that is something else.
type echoFilter struct {
	// expected holds the typed lines and prompt the text before the first, all without spaces.
	expected []string
	prompt   string
	// sure says that the next line is the echo, whatever it looks like.
	sure    bool
	partial []byte
}

func expectEcho(typed, prompt string) echoFilter {
	filter := echoFilter{prompt: squeeze(prompt)}
	for line := range strings.SplitSeq(typed, "\n") {
		filter.expected = append(filter.expected, squeeze(line))
	}
	return filter
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func (f *echoFilter) active() bool { return f.sure || len(f.expected) > 0 }

func (f *echoFilter) pass(text []byte, continues bool, sink lineSink) {
	if !f.active() {
		sink(text, continues)
		return
	}
	f.partial = append(f.partial, text...)
	line := squeeze(string(f.partial))
	switch {
	case continues && len(f.partial) < maxHeld && (f.sure || f.couldBegin(line)):
	case !continues && (f.sure || f.isNext(line)):
		*f = echoFilter{expected: f.expected[min(1, len(f.expected)):]}
	default:
		sink(f.partial, continues)
		*f = echoFilter{}
	}
}

// A line editor may draw its prompt, or a continuation prompt, along with the echo.
func (f *echoFilter) isNext(line string) bool {
	before, ok := strings.CutSuffix(line, f.expected[0])
	return ok && (before == "" || before == f.prompt || before == "...:")
}

func (f *echoFilter) couldBegin(line string) bool {
	return strings.HasPrefix(f.expected[0], line) || strings.HasPrefix(f.prompt+f.expected[0], line)
}

// stop ends the filtering, and hands over what was kept back.
func (f *echoFilter) stop(sink lineSink) {
	if len(f.partial) > 0 && !f.sure {
		sink(f.partial, true)
	}
	*f = echoFilter{}
}
