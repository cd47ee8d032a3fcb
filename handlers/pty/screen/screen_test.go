package screen

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQueriesAreAnswered(t *testing.T) {
	for query, answer := range map[string]string{
		"测试\x1b[6n":                           "\x1b[1;5R",
		"\x1b[2;4r\x1b[?6h\n\x1b[?6n":         "\x1b[?2;1R",
		"0123456789\x1b[6n":                   "\x1b[1;10R",
		"\x1b[5n":                             "\x1b[0n",
		"\x1b[?u\x1bP+q696e646e\x1b\\\x1b[0c": "\x1b[?62;22c",
		"\x1b[>c":                             "\x1b[>1;10;0c",
		"\x1b[>0q":                            "\x1bP>|dsh-shell-sidecar\x1b\\",
		"\x1b[18t":                            "\x1b[8;5;10t",
		"\x1b[?2004h\x1b[?2004$p":             "\x1b[?2004;1$y",
		"\x1b[?7$p\x1b[4$p\x1b[?2026$p":       "\x1b[?7;1$y\x1b[4;2$y\x1b[?2026;0$y",
		"\x1b]10;?\a":                         "\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
		"\x1b]11;?\x1b\\":                     "\x1b]11;rgb:0000/0000/0000\x1b\\",
		// Echoing a title or the clipboard would let printed text type commands.
		"\x1b]2;ls\a\x1b[21t\x1b]52;c;?\a": "",
	} {
		r := newRecorder(10, 5)
		for _, b := range []byte(query) {
			_, _ = r.Write([]byte{b})
		}
		assert.Equal(t, answer, r.replies.String(), "%q", query)
	}
}

func TestRestoreUndoesWhatADeadProgramLeft(t *testing.T) {
	r := newRecorder(10, 5)
	r.print("$ vim\r\n\x1b[?1049;1;2004;1000h\x1b=\x1b[?25l\x1b[2;3r\x1b(0text")
	assert.Equal(t, Modes{true, true, true, true, true, true}, r.Modes())
	r.Restore()
	assert.Equal(t, Modes{}, r.Modes())
	assert.Equal(t, "$ vim\nkilled\n", r.take("killed\n"))
}

func TestKey(t *testing.T) {
	for name, want := range map[string]string{
		"Enter": "\r", "ESC": "\x1b", "Backspace": "\x7f", "q": "q", "Q": "Q", "-": "-", "界": "界",
		"Ctrl+C": "\x03", "ctrl-c": "\x03", "C-c": "\x03", "<C-c>": "\x03", "^C": "\x03", "C-\\": "\x1c", "C-Space": "\x00",
		"Alt+x": "\x1bx", "Alt++": "\x1b+", "Ctrl+Alt+h": "\x1b\b", "Shift+Tab": "\x1b[Z", "Shift+a": "A",
		"Up": "\x1b[A", "ArrowLeft": "\x1b[D", "Ctrl+Right": "\x1b[1;5C", "F1": "\x1bOP", "F12": "\x1b[24~", "Shift+Delete": "\x1b[3;2~",
	} {
		got, err := Key(name, Modes{})
		require.NoError(t, err)
		assert.Equal(t, want, string(got), name)
	}
	got, err := Key("Up", Modes{AppCursor: true})
	require.NoError(t, err)
	assert.Equal(t, "\x1bOA", string(got))

	for _, name := range []string{"", "F13", "hello", "Ctrl+", "Ctrl+1", "Super+x"} {
		_, err := Key(name, Modes{})
		assert.ErrorContains(t, err, `"`+name+`"`)
	}
}

var fuzzSeeds = []string{
	"plain\r\n测试 e\u0301\t🎉\xe4\xb8\xff\xf0\x9f",
	"\x1b]133;C\aout\x1b]133;D\x1b\\\x1b[6n\x1bP+q\x1b\\\x1b]0;t\n",
	"\x1b[?1049h\x1b[2;3r测\x1b[4h\x1b[2D试\x1b[P\x1b[L\x1bM\x1b[?1049l\x1b[2J\x1bc",
	"a\tb\x1b[3D\x1b[2@\x1b[X\x1b[1K\x1b[9b\x1b7\x1b[S\x1b8\x1b[?7l0123456789\x1b[H\x1b[J",
}

func FuzzChunkingChangesNothing(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed), uint8(0))
		f.Add([]byte(seed), uint8(2))
	}
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		play := func(chunk int) []any {
			r := newRecorder(9, 4)
			for piece := range slices.Chunk(output, chunk) {
				_, _ = r.Write(piece)
			}
			r.FlushAll()
			col, row := r.Cursor()
			return []any{r.Render(), col, row, r.Modes(), r.CursorLine(), r.text.String(), r.replies.String(), r.commands}
		}
		require.Equal(t, play(len(output)+1), play(int(size)+1))
	})
}

func FuzzResizeKeepsTheScreenSound(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed), []byte(seed), uint8(3), uint8(2))
	}
	f.Fuzz(func(t *testing.T, before, after []byte, cols, rows uint8) {
		r := newRecorder(9, 4)
		for _, output := range [][]byte{before, after} {
			_, _ = r.Write(output)
			r.Resize(int(cols%16), int(rows%8))
			cols, rows = cols/16, rows/8

			width, height := r.Size()
			col, row := r.Cursor()
			require.True(t, col >= 0 && col < width && row >= 0 && row < height)
			for _, line := range r.rows {
				require.LessOrEqual(t, len(line.cells), width)
			}
			r.Flush()
			r.text.Reset()
			r.Flush()
			require.Empty(t, r.text.String(), "a second flush has nothing to add")
		}
	})
}

// BenchmarkWrite plays the files in SCREEN_BENCH_DIR, or else samples of its own.
func BenchmarkWrite(b *testing.B) {
	samples := map[string][]byte{
		"plain":  bytes.Repeat([]byte("   Compiling serde_json v1.0.128 (registry cache) in 0.42s, 17 warnings\r\n"), 1000),
		"colour": bytes.Repeat([]byte("\x1b[1;32m   Compiling\x1b[0m serde_json \x1b[38;5;244mv1.0.128\x1b[0m in 0.42s\x1b[K\r\n"), 1000),
		"CJK":    bytes.Repeat([]byte(strings.Repeat("正在编译模块，请稍候。", 4)+"\r\n"), 1000),
	}
	if dir := os.Getenv("SCREEN_BENCH_DIR"); dir != "" {
		clear(samples)
		files, err := os.ReadDir(dir)
		require.NoError(b, err)
		for _, file := range files {
			samples[file.Name()], err = os.ReadFile(filepath.Join(dir, file.Name()))
			require.NoError(b, err)
		}
	}
	for name, output := range samples {
		b.Run(name, func(b *testing.B) {
			s := New(120, 40, Events{Line: func([]byte, bool) {}})
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				for chunk := range slices.Chunk(output, 64<<10) {
					_, _ = s.Write(chunk)
				}
			}
		})
	}
}
