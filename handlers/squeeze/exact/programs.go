package exact

import (
	"slices"
	"strings"
)

type kind uint8

const (
	other  kind = iota
	passes      // prints a file, or in a pipeline whatever it is given
	reads       // prints exact content wherever it stands
)

const (
	passers = "cat tail tac nl less more bat batcat zcat tee"
	readers = "head get-content gc type diff xxd od hexdump base64"
	// wrappers run the command that follows their options.
	wrappers = "sudo doas env command builtin exec time timeout nice nohup stdbuf busybox rtk"
	// launchers run a command that comes somewhere among their arguments.
	launchers = "xargs find ssh docker podman kubectl wsl bash sh zsh dash pwsh powershell cmd"
)

func isOneOf(name, list string) bool { return slices.Contains(strings.Fields(list), name) }

func programName(word string) string {
	return strings.TrimSuffix(strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe")
}

func kindOf(words []string) kind {
	if len(words) == 0 {
		return other
	}
	name, args := programName(words[0]), words[1:]
	switch {
	case isOneOf(name, passers):
		return passes
	case isOneOf(name, readers), name == "rtk" && slices.Contains(args, "read"):
		return reads
	case name == "sed" && (len(args) > 1 || slices.ContainsFunc(args, isQuietFlag)) && !slices.ContainsFunc(args, isEdit),
		name == "awk" && slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "NR") }),
		isOneOf(name, "git hg svn jj gh") && showsSource(args):
		return reads
	case isOneOf(name, wrappers), isOneOf(name, launchers):
		return launched(args)
	}
	return other
}

func isQuietFlag(arg string) bool { return strings.HasPrefix(arg, "-n") }

// isEdit is true for the arguments of a sed that changes a file or filters a stream.
func isEdit(arg string) bool {
	return strings.HasPrefix(arg, "-i") || len(arg) > 2 && arg[0] == 's' && strings.ContainsRune("/|#", rune(arg[1])) && !strings.HasSuffix(arg, "p")
}

// launched judges the command that a wrapper or launcher is given, as words or as one quoted script.
func launched(args []string) kind {
	for i, arg := range args {
		name := programName(arg)
		if isOneOf(name, wrappers) || isOneOf(name, launchers) {
			continue
		}
		if strings.Contains(arg, " ") && Asks(arg, false) || kindOf(args[i:]) >= passes {
			return reads
		}
	}
	return other
}

func showsSource(args []string) bool {
	patch, summary, source := false, false, false
	for _, arg := range args {
		patch = patch || isOneOf(arg, "-p -u --patch")
		summary = summary || isOneOf(arg, "--stat --numstat --name-only --name-status")
		source = source || isOneOf(arg, "diff show blame annotate cat cat-file diff-tree range-diff format-patch")
	}
	return source && !summary || patch && slices.Contains(args, "log") || patch && source
}
