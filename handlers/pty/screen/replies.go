package screen

import (
	"bytes"
	"fmt"
)

// The states that a mode report can name.
const (
	modeUnknown = iota
	modeSet
	modeReset
)

func (s *Screen) reply(format string, args ...any) {
	if s.events.Reply != nil {
		s.events.Reply(fmt.Appendf(nil, format, args...))
	}
}

// answerQuery answers as a plain VT220 would. Queries about optional features
// go unanswered: programs follow them with a device query and take the silence
// before its answer as a no.
func (s *Screen) answerQuery(final byte) {
	p := &s.parser
	if final == 'p' {
		s.reportMode(p.private, p.param(0))
		return
	}
	type query struct {
		private, final byte
		param          int
	}
	row := s.y + 1
	if s.origin {
		row -= s.top
	}
	switch (query{p.private, final, p.param(0)}) {
	case query{0, 'n', 5}:
		s.reply("\x1b[0n")
	case query{0, 'n', 6}:
		s.reply("\x1b[%d;%dR", row, s.column()+1)
	case query{'?', 'n', 6}:
		s.reply("\x1b[?%d;%dR", row, s.column()+1)
	case query{0, 'c', 0}:
		s.reply("\x1b[?62;22c")
	case query{'>', 'c', 0}:
		s.reply("\x1b[>1;10;0c")
	case query{'>', 'q', 0}:
		s.reply("\x1bP>|dsh-shell-sidecar\x1b\\")
	case query{0, 't', 18}:
		s.reply("\x1b[8;%d;%dt", len(s.rows), s.cols)
	}
}

func (s *Screen) reportMode(private byte, mode int) {
	status := modeUnknown
	if flag, negated := s.modeFlag(private, mode); flag != nil {
		status = modeReset
		if *flag != negated {
			status = modeSet
		}
	}
	if private == '?' {
		s.reply("\x1b[?%d;%d$y", mode, status)
	} else {
		s.reply("\x1b[%d;%d$y", mode, status)
	}
}

// osc answers colour queries, with white on black, and passes on the rest.
func (s *Screen) osc(payload []byte) {
	subject, isQuery := bytes.CutSuffix(payload, []byte(";?"))
	switch {
	case isQuery && (string(subject) == "10" || string(subject) == "12"):
		s.reply("\x1b]%s;rgb:ffff/ffff/ffff\x1b\\", subject)
	case isQuery && string(subject) == "11":
		s.reply("\x1b]%s;rgb:0000/0000/0000\x1b\\", subject)
	case s.events.OSC != nil:
		s.events.OSC(payload)
	}
}
