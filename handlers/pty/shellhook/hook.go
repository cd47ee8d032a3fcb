// Package shellhook makes an interactive shell report where each command
// starts and ends, and reads those reports.
//
// The hooks are installed by start-up files that first run the user's own.
// They print marks of the form OSC 133;KIND;NONCE;..., described at [Kind].
package shellhook

import (
	"crypto/rand"
	"embed"
	"encoding/hex"
	"path"
	"slices"
	"strconv"
	"strings"
)

//go:embed scripts
var scripts embed.FS

// Dialect is a family of shells that take input and print marks alike.
type Dialect string

// The dialects. Sh stands for dash, ash, ksh, and bash before 4.4.
const (
	Bash       Dialect = "bash"
	Zsh        Dialect = "zsh"
	Fish       Dialect = "fish"
	PowerShell Dialect = "pwsh"
	Sh         Dialect = "sh"
	Cmd        Dialect = "cmd"
)

// MarksStart reports whether the dialect prints [CommandStart] for every command.
func (d Dialect) MarksStart() bool { return d != Sh && d != Cmd }

// IsPOSIX reports whether the dialect is one of the Bourne family.
func (d Dialect) IsPOSIX() bool { return d == Bash || d == Zsh || d == Sh }

// NewNonce returns the secret that tells one session's marks from printed imitations.
func NewNonce() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // never fails
	return hex.EncodeToString(random[:])
}

// Launch is how to start a shell with its hooks.
type Launch struct {
	Argv []string
	// Env is laid over the shell's environment.
	Env map[string]string
	// Files maps names to contents. They go in the folder given to Prepare.
	Files map[string]string
}

// invocation is a shell's command line, understood.
type invocation struct {
	dialect Dialect
	// program is the executable, with its applet if it is busybox.
	program     []string
	login, noRC bool
	kept        []string
}

// Prepare rewrites the command line of an interactive shell. It reports false
// for any other program, and for a shell that is given something to run.
// getenv reads the environment that the shell will get.
func Prepare(argv []string, nonce, dir string, getenv func(string) string) (Launch, bool) {
	shell, ok := parseInvocation(argv)
	if !ok {
		return Launch{}, false
	}
	return shell.launch(nonce, dir, getenv), true
}

func (s invocation) launch(nonce, dir string, getenv func(string) string) Launch {
	script := s.scriptReader(nonce, 0)
	file := path.Join(dir, "hook")
	launch := Launch{Files: map[string]string{}}
	var args []string
	switch s.dialect {
	case Bash:
		args = []string{"--rcfile", file, "-i"}
		launch.Files["hook"] = script("posix.sh") + script("bashrc.sh") + script("bash.sh")
	case Sh:
		args = []string{"-i"}
		launch.Env = map[string]string{"ENV": file, "__sidecar_env": getenv("ENV")}
		launch.Files["hook"] = script("posix.sh") + script("shrc.sh") + script("sh.sh")
	case Zsh:
		args = slices.Concat([]string{"-i"}, flagIf(s.login, "-l"), flagIf(s.noRC, "-d"))
		launch.Env = map[string]string{"ZDOTDIR": dir, "__sidecar_zdotdir": getenv("ZDOTDIR")}
		launch.Files[".zshenv"] = script("posix.sh") + script("zshenv.zsh")
		launch.Files[".zprofile"] = script("zprofile.zsh")
		launch.Files[".zshrc"] = script("zshrc.zsh") + script("zsh.zsh")
	case Fish:
		args = slices.Concat(flagIf(s.login, "-l"), flagIf(s.noRC, "--no-config"), []string{"-i", "-C", "source $__sidecar_hook; set -e __sidecar_hook"})
		launch.Env = map[string]string{"__sidecar_hook": file}
		launch.Files["hook"] = script("fish.fish")
	case PowerShell:
		// A script block is not subject to the execution policy, as a script file is.
		args = []string{"-NoLogo", "-NoExit", "-Command", ". ([scriptblock]::Create([IO.File]::ReadAllText($env:__sidecar_hook))); $env:__sidecar_hook = $null"}
		launch.Env = map[string]string{"__sidecar_hook": file}
		launch.Files["hook"] = script("pwsh.ps1")
	case Cmd:
		// cmd's prompt can show neither a counter nor the exit code.
		launch.Env = map[string]string{"PROMPT": strings.ReplaceAll(`$E]133;D;@;;;$P$E\$E]133;A;@;1$E\$P$G$E]133;B;@;cmd$E\`, "@", nonce)}
	}
	launch.Argv = slices.Concat(s.program, s.kept, args)
	return launch
}

// Adoption returns a script that hooks a shell which is already running, and
// the command that reads it from file. earlier counts the terminal's other
// hooked shells. It reports false unless argv is an interactive POSIX shell or fish.
func Adoption(argv []string, nonce, file string, earlier int) (script, command string, ok bool) {
	shell, ok := parseInvocation(argv)
	read := shell.scriptReader(nonce, earlier)
	switch {
	case !ok:
	case shell.dialect == Fish:
		return read("fish.fish"), " source " + quote(file), true
	case shell.dialect.IsPOSIX():
		hooks := map[Dialect]string{Bash: "bash.sh", Zsh: "zsh.zsh", Sh: "sh.sh"}[shell.dialect]
		return "PAGER=cat GIT_PAGER=cat MANPAGER=cat\n" + read("posix.sh") + read(hooks), " . " + quote(file), true
	}
	return "", "", false
}

func (s invocation) scriptReader(nonce string, earlier int) func(name string) string {
	// Each shell numbers its commands in a range of its own, or an end could pass for a repaint.
	const numbersPerShell = 1_000_000
	fill := strings.NewReplacer("@NONCE@", nonce, "@FIRST@", strconv.Itoa(earlier*numbersPerShell), "\r\n", "\n",
		"@LOGIN@", strings.Join(flagIf(s.login, "1"), ""), "@NORC@", strings.Join(flagIf(s.noRC, "1"), ""))
	return func(name string) string {
		text, _ := scripts.ReadFile("scripts/" + name) // embedded
		return fill.Replace(string(text))
	}
}

func flagIf(set bool, flag string) []string {
	if set {
		return []string{flag}
	}
	return nil
}

// ProgramName is an executable's base name in lower case, without ".exe".
func ProgramName(executable string) string {
	return strings.TrimSuffix(strings.ToLower(executable[strings.LastIndexAny(executable, `/\`)+1:]), ".exe")
}

func dialectOf(executable string) Dialect {
	// A login shell has a dash before its name.
	switch name := strings.TrimPrefix(ProgramName(executable), "-"); name {
	case "bash", "zsh", "fish", "pwsh", "cmd":
		return Dialect(name)
	case "powershell":
		return PowerShell
	case "sh", "dash", "ash", "ksh", "ksh93", "mksh":
		return Sh
	}
	return ""
}

func parseInvocation(argv []string) (shell invocation, ok bool) {
	words := 1
	if len(argv) > 1 && ProgramName(argv[0]) == "busybox" {
		words = 2
	}
	if len(argv) == 0 {
		return shell, false
	}
	shell = invocation{dialect: dialectOf(argv[words-1]), program: argv[:words]}
	for _, arg := range argv[words:] {
		if !shell.accept(arg) {
			return shell, false
		}
	}
	return shell, shell.dialect != ""
}

// accept notes one argument, unless it could make the shell anything but interactive.
func (s *invocation) accept(arg string) bool {
	if s.dialect == PowerShell || s.dialect == Cmd {
		arg = strings.ToLower(arg)
		if slices.Contains([]string{"-l", "-login", "-noprofile", "-nop", "/q", "/d"}, arg) {
			s.kept = append(s.kept, arg)
			return true
		}
		return slices.Contains([]string{"-noexit", "-nologo", "-i", "-interactive"}, arg)
	}
	switch arg {
	case "-i", "--interactive":
	case "-l", "--login", "-il", "-li":
		s.login = true
	case "--norc", "--no-rcs", "--no-config":
		s.noRC = true
	case "-f", "-N":
		s.noRC = true
		return arg == "-f" && s.dialect == Zsh || arg == "-N" && s.dialect == Fish
	case "--noprofile", "--noediting", "--private":
		s.kept = append(s.kept, arg)
	default:
		return false
	}
	return true
}
