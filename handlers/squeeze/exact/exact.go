// Package exact tells whether a shell command asks for exact content, such as the text of a file or a
// diff. In doubt it says yes, which costs tokens but never a wrong edit.
package exact

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxCommand is the longest command that is parsed; a longer one is only searched for names.
const maxCommand = 64 << 10

// Asks reports whether any part of command prints exact content.
func Asks(command string, powerShell bool) bool {
	if powerShell || len(command) > maxCommand {
		return namesReader(command)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return namesReader(command)
	}
	return prints(file)
}

// prints reports whether a statement within node sends exact content to the shell's own output.
func prints(node syntax.Node) (found bool) {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			return !found && !slices.ContainsFunc(n.Redirs, divertsOutput)
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
				found = found || pipelinePrints(n)
				return false
			}
		case *syntax.CallExpr:
			found = found || kindOf(words(n)) >= passes
			return false
		}
		return true
	})
	return found
}

func pipelinePrints(pipe *syntax.BinaryCmd) bool {
	last, ok := pipe.Y.Cmd.(*syntax.CallExpr)
	if ok && kindOf(words(last)) == passes && !slices.ContainsFunc(pipe.Y.Redirs, divertsOutput) {
		return prints(pipe.X)
	}
	return prints(pipe.Y)
}

func divertsOutput(r *syntax.Redirect) bool {
	toFile := r.Op == syntax.RdrOut || r.Op == syntax.AppOut || r.Op == syntax.RdrAll || r.Op == syntax.AppAll
	return toFile && (r.N == nil || r.N.Value == "1") && !strings.HasPrefix(r.Word.Lit(), "/dev/std")
}

// words returns the arguments without their quotes. Expansions are left out.
func words(call *syntax.CallExpr) []string {
	list := make([]string, len(call.Args))
	for i, word := range call.Args {
		var text strings.Builder
		syntax.Walk(word, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.Lit:
				text.WriteString(n.Value)
			case *syntax.SglQuoted:
				text.WriteString(n.Value)
			case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ProcSubst:
				return false
			}
			return true
		})
		list[i] = text.String()
	}
	return list
}

// namesReader looks for a reader wherever a command could start. PowerShell passes objects along its
// pipelines and through variables, so what a reader returns may be printed by any later statement.
func namesReader(command string) bool {
	if lower := strings.ToLower(command); strings.Contains(lower, "::readalltext") || strings.Contains(lower, "::readalllines") {
		return true
	}
	for statement := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune("|;&(){}=\n", r) }) {
		if kindOf(strings.Fields(strings.NewReplacer(`"`, "", `'`, "").Replace(statement))) >= passes {
			return true
		}
	}
	return false
}
