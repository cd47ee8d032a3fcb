package process

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const (
	startMark   = "\x1b]133;C;n\a"
	promptMarks = "\x1b]133;D;n;1;0;C:\\dir\x1b\\\x1b]133;A;n;1\a\x1b]133;B;n;pwsh\a"
)

// relayed returns a relay, and what it has passed on and answered so far.
func relayed() (r *relay, output func() string, answers *strings.Builder) {
	var passed strings.Builder
	answers = new(strings.Builder)
	r = &relay{output: func(chunk []byte) { passed.Write(chunk) }, answer: func(answer []byte) { answers.Write(answer) }}
	return r, func() string {
		r.mu.Lock()
		defer r.mu.Unlock()
		return passed.String()
	}, answers
}

func TestMarksThatOvertookTheirFrameFollowIt(t *testing.T) {
	r, output, _ := relayed()
	r.write([]byte(startMark + "first\r\n" + promptMarks + "last\r\nPS> "))
	want := startMark + "first\r\nlast\r\nPS> " + promptMarks
	assert.Eventually(t, func() bool { return output() == want }, patience, time.Millisecond)
}

func TestANewCommandReleasesTheMarksBeforeIt(t *testing.T) {
	r, output, _ := relayed()
	r.write([]byte(promptMarks + "a" + startMark + "b"))
	assert.Equal(t, "a"+promptMarks+startMark+"b", output())
}

func TestNoByteIsLostHoweverTheOutputIsCut(t *testing.T) {
	stream := "\x1b[2J\x1b]0;title\a" + startMark + "\x1b]133;\nx\x1b]133;broken\r\ny" + promptMarks + "\x1b]13"
	for size := 1; size <= len(stream); size++ {
		r, output, _ := relayed()
		for chunk := range slices.Chunk([]byte(stream), size) {
			r.write(chunk)
		}
		r.close()
		assert.Equal(t, stream, output(), "in chunks of %d", size)
	}
}

func TestANewerConsoleIsAnsweredOnceAndTrusted(t *testing.T) {
	r, output, answers := relayed()
	r.write([]byte("\x1b[1t" + deviceQuery + "\x1b[?9001h"))
	r.write([]byte(promptMarks + "PS> " + deviceQuery))
	assert.Equal(t, "\x1b[1t\x1b[?9001h"+promptMarks+"PS> "+deviceQuery, output())
	assert.Equal(t, deviceAnswer, answers.String())
}
