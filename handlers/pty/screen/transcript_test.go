package screen

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recorder is a screen that keeps its events.
type recorder struct {
	*Screen
	text, replies strings.Builder
	commands      []string
}

func newRecorder(cols, rows int) *recorder {
	r := new(recorder)
	r.Screen = New(cols, rows, Events{
		Line: func(text []byte, continues bool) {
			r.text.Write(text)
			if !continues {
				r.text.WriteByte('\n')
			}
		},
		Reply: func(answer []byte) { r.replies.Write(answer) },
		OSC:   func(payload []byte) { r.commands = append(r.commands, string(payload)) },
	})
	return r
}

func (r *recorder) print(output string) { _, _ = r.Write([]byte(output)) }

// take prints output as a tty would pass it on, and returns the new transcript.
func (r *recorder) take(output string) string {
	r.print(strings.ReplaceAll(output, "\n", "\r\n"))
	r.Flush()
	defer r.text.Reset()
	return r.text.String()
}

func TestTranscript(t *testing.T) {
	long := strings.Repeat("0123456789", 50)
	// Each case alternates what is printed with what a flush then delivers.
	for name, steps := range map[string][]string{
		"lines":                      {"a\n\nb\n", "a\n\nb\n", "", ""},
		"partial line":               {"Name: ", "Name: ", "", "", "Ada\nhi", "Ada\nhi", "\n", "\n"},
		"trailing spaces":            {"a  \n", "a  \n"},
		"styles":                     {"\x1b[1;38:2:1:2:3mred\x1b[m\x1b[K\n", "red\n"},
		"wrapped line":               {long + "\n", long + "\n"},
		"line as wide as the screen": {long[:20] + "\nx\n", long[:20] + "\nx\n"},
		"flush at the margin":        {long[:20], long[:20], long[:30], long[:30], "\n", "\n"},
		"erase at the margin":        {long[:20] + "\x1b[Kx\n", long[:20] + "x\n"},
		"wrap into an erased row":    {"a\n" + long[:21] + "\r\x1b[K", "a\n" + long[:20], "b\n", "b\n"},
		"wide at the margin":         {long[:19] + "测试\n", long[:19] + "测试\n"},
		"combining":                  {"e\u0301 👩\u200d💻 ❤\ufe0f\n", "e\u0301 👩\u200d💻 ❤\ufe0f\n"},
		"invalid UTF-8":              {"a\xff\xe4\xb8b\n", "a\ufffd\ufffd\ufffdb\n"},
		"tabs":                       {"\ta\tb\t\tc\td\n", "\ta\tb\t\tc\td\n"},
		"tab at a pending wrap":      {long[:20] + "\tx\n", long[:20] + "\tx\n"},
		"overwritten tab":            {"a\tb\rxyz\n", "xyz     b\n"},
		"progress":                   {"0%\r50%\r100%\n", "100%\n"},
		"padded progress":            {"working\rok     \n", "ok\n"},
		"progress across flushes":    {"10%\r", "10%", "10%\r", "", "90%\rdone\n", "\ndone\n"},
		"erased spinner":             {"wait", "wait", "\r\x1b[K", "", "ok\n", "\nok\n"},
		"cursor-up progress":         {"a 1\nb 1\n\x1b[2A\x1b[Ja 2\nb 2\n", "a 2\nb 2\n", "\x1b[2Aa 3\nb 2\n", "a 3\n"},
		"repaint":                    {"a\na\nb\n", "a\na\nb\n", "\x1b[Ha\x1b[K\na\x1b[K\nb\x1b[K\nb\n", "b\n"},
		"repaint of a wrapped line":  {long[:30] + "\n", long[:30] + "\n", "\x1b[H" + long[:30] + "\x1b[K\nx\n", "x\n"},
		"repaint after a clear":      {"a\nb\n\x1b[2J\x1b[Ha\nb\nc\n", "a\nb\nc\n"},
		"new page after a clear":     {"a\nb\n\x1b[H\x1b[Jx\nb\n", "a\nb\nx\nb\n"},
		"clear command":              {"a\n\x1b[H\x1b[2J\x1b[3Ja\n", "a\na\n"},
		"clear in place":             {"a\nb\n\x1b[2Jc\n", "a\nb\nc\n"},
		"reset":                      {"a\x1bca\n", "a\na\n"},
		"repeats that scroll":        {strings.Repeat("y\n", 9), strings.Repeat("y\n", 9), "y\ny\n", "y\ny\n"},
		"alternate screen":           {"a\n\x1b[?1049h1\n2\n3\n4\n5\n6\n", "a\n", "\x1b[?1049lb\n", "b\n"},
		"status line":                {"\x1b[1;4r\x1b7\x1b[5Hbar\x1b81\n2\n3\n4\n5\n", "1\n2\n3\n4\n5\n"},
		"fixed heading":              {"top\x1b[2;5r\x1b[2H1\n2\n3\n4\n5\n6\n", "top\n1\n2\n3\n4\n5\n6\n"},
		"unterminated string":        {"a\x1b]0;title\nb\n", "a\nb\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRecorder(20, 5)
			for i := 0; i < len(steps); i += 2 {
				assert.Equal(t, steps[i+1], r.take(steps[i]), "after %q", steps[i])
			}
		})
	}
}

func TestOutputEqualToAnErasedScreenIsNewInTheNextCall(t *testing.T) {
	r := newRecorder(20, 5)
	for range 3 {
		assert.Equal(t, "a\n", r.take("\x1b[H\x1b[2Ja\n"))
	}
}

func TestFlushAllReachesBelowTheCursor(t *testing.T) {
	r := newRecorder(20, 5)
	assert.Equal(t, "a", r.take("a\nb\nc\x1b[2A"))
	r.FlushAll()
	assert.Equal(t, "\nb\nc", r.text.String())
}

func TestFlushFromAMarkSeparatesOutputFromPrompt(t *testing.T) {
	var parts []string
	r := newRecorder(20, 5)
	r.events.OSC = func([]byte) {
		r.Flush()
		parts = append(parts, r.text.String())
		r.text.Reset()
	}
	r.print("$ printf hi\r\n\x1b]133;C\ahi\x1b]133;D\x1b\\$ \x1b]133;B\a")
	assert.Equal(t, []string{"$ printf hi\n", "hi", "$ "}, parts)
	assert.Equal(t, "hi$ ", r.CursorLine())
}

func TestResizeRewrapsWithoutRepeating(t *testing.T) {
	r := newRecorder(10, 5)
	r.take("0123456789测试e\u0301\n$ ")
	r.Resize(20, 4)
	assert.Equal(t, "0123456789测试e\u0301\n$", r.Render())
	assert.Empty(t, r.take("\x1b[H0123456789测试e\u0301\x1b[K\n$ \x1b[K"))
	r.Resize(11, 4)
	assert.Equal(t, "0123456789\n测试e\u0301\n$", r.Render())
	assert.Equal(t, "ls\n", r.take("ls\n"))
}

func TestFloodsUseBoundedMemory(t *testing.T) {
	for name, unit := range map[string]string{
		"lines": "some text\r\n", "one line": "some text ", "string": "\x1b]0;" + strings.Repeat("x", 1<<20),
		"combining": "e" + strings.Repeat("\u0301", 1<<19), "parameters": "\x1b[" + strings.Repeat("1;", 1<<19),
	} {
		t.Run(name, func(t *testing.T) {
			chunk := []byte(strings.Repeat(unit, max(1, 1<<20/len(unit))))
			longest := 0
			s := New(120, 40, Events{Line: func(text []byte, _ bool) { longest = max(longest, len(text)) }})
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for range 4 {
				_, _ = s.Write(chunk)
			}
			runtime.ReadMemStats(&after)
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
			assert.Less(t, longest, 2*maxPiece)
		})
	}
}

// Text without escapes must come back exactly, wherever it wraps or is flushed.
func FuzzPlainTextIsDeliveredExactly(f *testing.F) {
	f.Add([]byte("\x00\x01\x02\x03\x04\x05\x06\x07 some seed text to wrap about"), uint8(7))
	f.Fuzz(func(t *testing.T, choices []byte, cols uint8) {
		pieces := []string{"a", " ", "\n", "测", "e\u0301", "\tx", "word ", ""}
		r := newRecorder(int(cols), 3)
		var want, got, output strings.Builder
		for _, choice := range choices {
			piece := pieces[int(choice)%len(pieces)]
			want.WriteString(piece)
			output.WriteString(piece)
			if piece == "" {
				got.WriteString(r.take(output.String()))
				output.Reset()
			}
		}
		got.WriteString(r.take(output.String()))
		require.Equal(t, want.String(), got.String())
	})
}
