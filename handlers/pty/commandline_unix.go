//go:build unix

package pty

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shellWords are the commands that only a shell can run, or that it runs in a way of its own.
const shellWords = ". : [ alias bg break cd command continue echo eval exec exit export false fc fg getopts hash jobs kill " +
	"local printf pwd read readonly return set shift source test times trap true type ulimit umask unalias unset wait"

// argvOf runs a command line as /bin/sh -c does. The last program takes the
// shell's place where that changes nothing else, because a waiting sh would
// die of the Ctrl-C that is meant for a REPL.
func argvOf(commandLine string) ([]string, error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(commandLine), "")
	if err == nil && len(file.Stmts) > 0 && !needsItsShell(file) {
		last := file.Stmts[len(file.Stmts)-1]
		if call := finalProgram(last); call != nil {
			alone := len(file.Stmts) == 1 && last.Cmd == call && len(call.Assigns)+len(last.Redirs) == 0
			if argv := literals(call.Args); alone && argv != nil {
				return argv, nil
			}
			at := call.Args[0].Pos().Offset()
			commandLine = commandLine[:at] + "exec " + commandLine[at:]
		}
	}
	return []string{"/bin/sh", "-c", commandLine}, nil
}

// needsItsShell reports whether a script has traps, functions or aliases.
func needsItsShell(file *syntax.File) (needs bool) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			needs = true
		case *syntax.CallExpr:
			needs = needs || len(node.Args) > 0 && slices.Contains([]string{"trap", "alias", "eval", "."}, node.Args[0].Lit())
		}
		return !needs
	})
	return needs
}

// finalProgram returns the external command that a statement ends with, if any.
func finalProgram(statement *syntax.Stmt) *syntax.CallExpr {
	if statement.Background || statement.Negated {
		return nil
	}
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt || command.Op == syntax.OrStmt {
			return finalProgram(command.Y)
		}
	case *syntax.CallExpr:
		if name := literals(command.Args[:min(1, len(command.Args))]); name != nil && !slices.Contains(strings.Fields(shellWords), name[0]) {
			return command
		}
	}
	return nil
}

// literals returns the words' values, or nil if any needs expanding.
func literals(words []*syntax.Word) (values []string) {
	for _, word := range words {
		value, ok := literal(word.Parts, `\*?[~`)
		if !ok {
			return nil
		}
		values = append(values, value)
	}
	return values
}

func literal(parts []syntax.WordPart, special string) (value string, ok bool) {
	for _, part := range parts {
		var text string
		switch part := part.(type) {
		case *syntax.Lit:
			text, ok = part.Value, !strings.ContainsAny(part.Value, special)
		case *syntax.SglQuoted:
			text, ok = part.Value, true
		case *syntax.DblQuoted:
			text, ok = literal(part.Parts, `\`)
		default:
			ok = false
		}
		if !ok {
			return "", false
		}
		value += text
	}
	return value, true
}

// defaultShell is the user's shell, or else the best that there is.
func defaultShell() []string {
	for _, name := range []string{os.Getenv("SHELL"), "bash"} {
		if path, err := exec.LookPath(name); err == nil && !strings.HasSuffix(path, "/nologin") && !strings.HasSuffix(path, "/false") {
			return []string{path}
		}
	}
	return []string{"/bin/sh"}
}
