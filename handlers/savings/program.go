package savings

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

const maxProgramBytes = 40

var (
	// preludes set the scene for the command that matters.
	preludes = []string{"cd", "pushd", "set", "unset", "source", ".", "export", "mkdir", "set-location", "push-location"}
	// wrappers take the program as their first argument.
	wrappers = []string{"sudo", "env", "time", "nice", "nohup", "command", "exec", "rtk", "npx"}
)

// programOf names the first program that a command runs, or is "". The ledger
// stores no arguments, so it takes only a word that is certain to be a program.
func programOf(command string, powerShell bool) string {
	if powerShell {
		command = asPosix(command)
	}
	var program string
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(command)) {
		if err != nil {
			continue
		}
		syntax.Walk(statement, func(node syntax.Node) bool {
			call, isCall := node.(*syntax.CallExpr)
			if isCall && program == "" {
				program = programOfCall(call.Args)
			}
			_, isWord := node.(*syntax.Word)
			return !isCall && !isWord
		})
		if program != "" {
			break
		}
	}
	return program
}

// asPosix keeps the start of a PowerShell command, as far as the two languages agree on where words end.
func asPosix(command string) string {
	if end := strings.IndexAny(command, "`@{(<“”„‘’‚‛"); end >= 0 {
		command = command[:end]
	}
	return strings.ToLower(strings.ReplaceAll(strings.TrimLeft(command, "& \t"), `\`, "/"))
}

func programOfCall(words []*syntax.Word) string {
	var wrapper string
	for _, word := range words {
		name := nameOf(word)
		switch {
		case slices.Contains(preludes, name):
			return ""
		case name == "":
			// After an option, the next word may be that option's value.
			return wrapper
		case !slices.Contains(wrappers, name):
			return name
		}
		wrapper = name
	}
	return wrapper
}

// nameOf is the file name in a word without expansions, if it looks like a program's.
func nameOf(word *syntax.Word) string {
	text := word.Lit()
	switch quoted := word.Parts[0].(type) {
	case *syntax.SglQuoted:
		text = quoted.Value
	case *syntax.DblQuoted:
		text = (&syntax.Word{Parts: quoted.Parts}).Lit()
	}
	name := strings.TrimSuffix(text[strings.LastIndex(text, "/")+1:], ".exe")
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._+-", r)
	}
	if len(name) > maxProgramBytes || strings.HasPrefix(text, "-") || strings.Contains(text, "=") || strings.ContainsFunc(name, isOdd) {
		return ""
	}
	return name
}
