package text

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEditLeavesOtherBytes(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		edit    Edit
		want    string
	}{
		"one word":               {"\uFEFFa\r\nb\nword\r\nc\rd", Edit{Old: "word", New: "term"}, "\uFEFFa\r\nb\nterm\r\nc\rd"},
		"LF matches CRLF":        {"a\r\nb\r\nc\r\n", Edit{Old: "a\nb", New: "a\nx\nb"}, "a\r\nx\r\nb\r\nc\r\n"},
		"CRLF matches LF":        {"a\nb\n", Edit{Old: "a\r\nb", New: "a\r\nx"}, "a\nx\n"},
		"mixed inside the match": {"a\r\nb\nc\r\nd\n", Edit{Old: "a\nb\nc\nd", New: "A\nb\nc\nD"}, "A\r\nb\nc\r\nD\n"},
		"style of its own line":  {"x\r\nx\nx", Edit{Old: "x", New: "x\ny", All: true}, "x\r\ny\r\nx\ny\nx\ny"},
		"delete a line":          {"a\nb\r\nc\n", Edit{Old: "b\n"}, "a\nc\n"},
		"join lines":             {"a\r\nb", Edit{Old: "\nb", New: "b"}, "ab"},
		"only the endings":       {"a\r\nb\r\n", Edit{Old: "\r\n", New: "\n", All: true}, "a\nb\n"},
		"replacement is literal": {"a", Edit{Old: "a", New: `$1 \1 $&`}, `$1 \1 $&`},
	} {
		got, err := c.edit.Apply(c.content, 1<<20)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, got, name)
	}
}

func TestEditRefusals(t *testing.T) {
	for edit, want := range map[Edit]error{
		{Old: "b", New: "c"}: ErrNoMatch,
		{Old: "a", New: "c"}: ErrAmbiguous,
		{Old: "a", New: strings.Repeat("c", 60), All: true}: ErrTooLarge,
	} {
		_, err := edit.Apply("a a", 100)
		assert.ErrorIs(t, err, want)
	}
}

func FuzzEditAgreesWithPlainReplacement(f *testing.F) {
	f.Add("a\r\nb\nc\r\n", "a\nb", "x\ny\nz")
	f.Add("\r\n\r\n\n", "\n", "\n\n")
	f.Fuzz(func(t *testing.T, content, old, replacement string) {
		if strings.Contains(withLF(content)+old+replacement, "\r") {
			t.Skip("a lone CR can pair up with a new LF")
		}
		got, err := Edit{old, replacement, true}.Apply(content, 1<<24)
		if err != nil || old == replacement {
			t.Skip("nothing to replace")
		}
		assert.Equal(t, strings.ReplaceAll(withLF(content), old, replacement), withLF(got))
		before, _, _ := strings.Cut(withLF(content), old)
		assert.Equal(t, content[:len(before)], got[:len(before)])
	})
}

func TestWindow(t *testing.T) {
	long := strings.Repeat("测", 100_000)
	for name, c := range map[string]struct {
		content string
		want    Range
		window  Window
	}{
		"empty":          {"", Range{1, 9}, Window{}},
		"BOM and CRLF":   {"\uFEFFa\r\n\r\nb", Range{1, 9}, Window{[]Line{{1, "a"}, {2, ""}, {3, "b"}}, 3}},
		"middle":         {"a\nb\nc\nd\n", Range{2, 2}, Window{[]Line{{2, "b"}, {3, "c"}}, 4}},
		"past the end":   {"a\n", Range{5, 2}, Window{nil, 1}},
		"very long line": {long + "\nb\n" + long, Range{1, 2}, Window{[]Line{{1, long[:6000] + "... (line truncated to 2000 chars)"}, {2, "b"}}, 3}},
	} {
		window, err := ReadWindow(iotest.HalfReader(strings.NewReader(c.content)), c.want)
		require.NoError(t, err, name)
		assert.Equal(t, c.window, window, name)
	}
}

func TestWindowStopsAtItsByteLimit(t *testing.T) {
	window, err := ReadWindow(strings.NewReader(strings.Repeat(strings.Repeat("x", 1023)+"\n", 100)), Range{1, 2000})
	require.NoError(t, err)
	assert.Len(t, window.Lines, 46)
	assert.Equal(t, 100, window.TotalLines)
}

func TestWindowNeverReturnsAPart(t *testing.T) {
	_, err := ReadWindow(strings.NewReader("a\nb\n\xe6\xb5"), Range{1, 1})
	require.ErrorIs(t, err, ErrEncoding)
	lost := fmt.Errorf("connection lost: %w", io.EOF)
	_, err = ReadWindow(io.MultiReader(strings.NewReader("a\n"), iotest.ErrReader(lost)), Range{1, 9})
	require.ErrorIs(t, err, lost)
}

func TestCheck(t *testing.T) {
	require.NoError(t, Check([]byte("\uFEFF测试")))
	for content, want := range map[string]error{"\xff\xfea\x00": ErrUTF16, "\xb2\xe2": ErrEncoding, strings.Repeat("a", SampleBytes) + "\x00": ErrBinary} {
		assert.ErrorIs(t, Check([]byte(content)), want)
	}
}

func TestHunks(t *testing.T) {
	var lines strings.Builder
	for i := range 40 {
		fmt.Fprintf(&lines, "<%d>\n", i)
	}
	after := strings.NewReplacer("<10>", "ten", "<30>\n", "").Replace(lines.String())
	assert.Equal(t, []Hunk{
		{"f", new("<7>\n<8>\n<9>\n<10>\n<11>\n<12>\n<13>"), "<7>\n<8>\n<9>\nten\n<11>\n<12>\n<13>"},
		{"f", new("<27>\n<28>\n<29>\n<30>\n<31>\n<32>\n<33>"), "<27>\n<28>\n<29>\n<31>\n<32>\n<33>"},
	}, Hunks("f", lines.String(), after))
	assert.Equal(t, []Hunk{{"f", nil, "a"}}, Hunks("f", "", "a\n"))
	assert.Empty(t, Hunks("f", "a\n", "a\n"))
}
