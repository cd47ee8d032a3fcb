package session

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dsh-shell-sidecar/handlers/pty/screen"
	"dsh-shell-sidecar/handlers/pty/scrollback"
)

func TestAnEmulatorFaultCostsOneScreen(t *testing.T) {
	s := &Session{Output: scrollback.New(t.TempDir(), 0), Raw: scrollback.New(t.TempDir(), 0), changed: make(chan struct{})}
	s.screen = screen.New(80, 24, screen.Events{OSC: func([]byte) { panic("broken") }})
	s.onOutput([]byte("\x1b]0;title\a"))
	s.onOutput([]byte("after\r\n"))
	s.Flush()
	_, end := s.Output.Bounds()
	assert.Regexp(t, `^\[the terminal emulator failed \(broken\).*\]\nafter\n$`, string(s.Output.Slice(0, end)))
}
