package typing

import (
	"fmt"
	"slices"
	"strings"
)

// These lines bind no name, and rely on none that the user may have rebound.
const (
	// pythonReader shows a continuation prompt, and takes %d lines from the terminal, past the line editor.
	pythonReader = `(lambda b,s,w:w(2,b'... ')and s.__dict__.update(sidecar=__import__('binascii').a2b_base64(` +
		`''.join([s.__stdin__.readline()for _ in b.range(%d)])).decode())or w(2,b'\n')and None)` +
		`(__import__('builtins'),__import__('sys'),__import__('os').write)`
	// pythonCompiler prepares to compile them as a file would be, and to show the value of a final expression.
	pythonCompiler = `(lambda b,a,v:v.update(sidecar=lambda s=v['sidecar']:(lambda t:([b.setattr(x,'value',a.copy_location(` +
		`a.Call(a.parse("__import__('sys').displayhook").body[0].value,[x.value],[]),x))for x in t.body[-1:]if b.isinstance(x,a.Expr)],` +
		`b.compile(t,'<input>','exec'))[1])(a.parse(s,'<input>'))))(__import__('builtins'),__import__('ast'),__import__('sys').__dict__)`
	// pythonRunner runs them in the REPL's own scope. It is short, so that its echo is one line.
	pythonRunner = `__import__('builtins').exec(__import__('sys').__dict__.pop('sidecar')())`
)

// ForPython returns the lines to type at Python's first prompt, of which only
// the last has an effect, each after a prompt. It reports false if text is better typed as it is.
func ForPython(text string) ([]string, bool) {
	indented := strings.TrimLeft(firstStatement(text), " \t") != firstStatement(text)
	if isPlain(text, SafeLine) && !indented && !isPythonBlockOnOneLine(text) {
		return nil, false
	}
	if indented {
		text = "if 1:\n" + text
	}
	count, payload := inBase64(text)
	return []string{fmt.Sprintf(pythonReader, count), payload, pythonCompiler, pythonRunner}, true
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

// nodeReader borrows the terminal from the line editor for %d lines, or until Ctrl-C.
// nodeRunner then has the REPL evaluate them in place of the next line, where
// top-level await and declarations work as when typed.
const (
	nodeReader = `void((r,n)=>{const i=r.input,l=i.listeners('data');r.sidecarSource='';i.removeAllListeners('data').on('data',d=>{` +
		`r.sidecarSource+=d=''+d;n-=d.split(/[\r\n]/).length-1;if(n>0&&!d.includes('\x03'))return;` +
		`i.removeAllListeners('data');for(const f of l)i.on('data',f);r.output.write('\n');r.displayPrompt()})})(require('repl').repl,%d)`
	nodeRunner = `void(r=>{const e=r.eval,s=require('buffer').Buffer.from(r.sidecarSource,'base64')+'\n';delete r.sidecarSource;` +
		`r.eval=(_,c,f,done)=>{r.eval=e;e.call(r,s,c,f,(x,...v)=>done(x&&x.err||x,...v))}})(require('repl').repl)`
)

// ForNode is like ForPython, for Node's REPL.
func ForNode(text string) ([]string, bool) {
	source := withDynamicImports(text)
	endsLine := func(char rune) bool { return isControl(char) || char == '\u2028' || char == '\u2029' }
	if source == text && len(text) <= SafeLine && !strings.ContainsFunc(text, endsLine) {
		return nil, false
	}
	count, payload := inBase64(source)
	return []string{fmt.Sprintf(nodeReader, count), payload, nodeRunner, `throw Error("this REPL takes one line at a time")`}, true
}
