package typing

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// pythonRunner compiles a source as a file would be, runs it in the REPL's own
// scope, and shows the value of a final expression. It binds no name, and
// relies on none that the user may have rebound.
const pythonRunner = `__import__('builtins').any((lambda b,a,s:(lambda t:(lambda n:b.map(b.eval,[b.compile(c,'<input>',m)` +
	`for c,m in((a.Module(body=t[:n],type_ignores=[]),'exec'),(a.Interactive(t[n:]),'single'))if c.body]))` +
	`(b.len(t)-b.any(b.isinstance(x,a.Expr)for x in t[-1:])))(a.parse(s,'<input>').body))` +
	`(__import__('builtins'),__import__('ast'),(`

// ForPython returns the lines to type at Python's first prompt, of which only
// the last has an effect. It reports false if text is better typed as it is.
func ForPython(text string) ([]string, bool) {
	indented := strings.TrimLeft(firstStatement(text), " \t") != firstStatement(text)
	if isPlain(text, SafeLine) && !indented && !isPythonBlockOnOneLine(text) {
		return nil, false
	}
	if indented {
		text = "if 1:\n" + text
	}
	lines := chunks(text, func(into []byte, char rune) []byte {
		return escape(into, char, func() []byte { return fmt.Appendf(into, `\U%08x`, char) })
	})
	for i, line := range lines {
		lines[i] = `"` + line + `"`
	}
	return slices.Concat([]string{pythonRunner}, lines, []string{")))or None"}), true
}

func firstStatement(python string) string {
	for line := range strings.Lines(python) {
		if code := strings.TrimSpace(line); code != "" && code[0] != '#' {
			return line
		}
	}
	return ""
}

// isPythonBlockOnOneLine recognises a whole statement after which the REPL would still wait for a blank line.
func isPythonBlockOnOneLine(line string) bool {
	keyword, _, _ := strings.Cut(line, " ")
	code, _, _ := strings.Cut(line, " #")
	code = strings.TrimSpace(code)
	return slices.Contains([]string{"if", "for", "while", "with", "def", "class", "async"}, keyword) &&
		strings.Contains(code, ":") && !strings.ContainsAny(code[len(code)-1:], `:,([{\`)
}

// Node parses all of an unfinished input again at each line, so the source is
// collected by whole statements. nodeRunner then has the REPL evaluate it in place
// of the next line, where top-level await and declarations work as when typed.
const (
	nodeSource = `require('repl').repl.sidecarSource`
	nodeRunner = `(r=>{const e=r.eval;r.eval=(_,c,f,done)=>{const s=r.sidecarSource.join('');delete r.sidecarSource;r.eval=e;` +
		`e.call(r,s+'\n',c,f,(x,...v)=>done(x&&x.err||x,...v))}})(require('repl').repl)`
)

// ForNode is like ForPython, for Node's REPL.
func ForNode(text string) ([]string, bool) {
	typed := text
	if text = withDynamicImports(text); text == typed && len(text) <= SafeLine && !strings.ContainsFunc(text, func(char rune) bool { return isControl(char) || char == '\u2028' || char == '\u2029' }) {
		return nil, false
	}
	lines := chunks(text, func(into []byte, char rune) []byte {
		return escape(into, char, func() []byte {
			for _, unit := range utf16.AppendRune(nil, char) {
				into = fmt.Appendf(into, `\u%04x`, unit)
			}
			return into
		})
	})
	for i, line := range lines {
		lines[i] = nodeSource + `.push("` + line + `")`
	}
	return slices.Concat([]string{nodeSource + "=[]"}, lines, []string{nodeRunner, `throw Error("this REPL takes one line at a time")`}), true
}

// escape encodes a character for a double-quoted string, in printable ASCII.
func escape(into []byte, char rune, beyondASCII func() []byte) []byte {
	switch {
	case char >= utf8.RuneSelf:
		return beyondASCII()
	case isControl(char), char == '"', char == '\\':
		return fmt.Appendf(into, `\x%02x`, char)
	}
	return append(into, byte(char))
}
