package ssh

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dsh-shell-sidecar/handlers/posix"
	"dsh-shell-sidecar/handlers/pty"
	"dsh-shell-sidecar/handlers/pty/shellhook"
	"dsh-shell-sidecar/handlers/ssh/openssh"
)

const (
	// maxCommandBytes stays under Linux's limit for one argument.
	maxCommandBytes = 120_000
	// NoDirectory is the exit code of a session whose Cwd cannot be entered.
	NoDirectory = 97

	// Without a locale, shells garble text that is not ASCII. An LC_CTYPE alone is a guess by fish or by a
	// macOS client, and often names a locale that the machine lacks.
	defaultLocale = `if [ -z "$LC_ALL$LANG" ]; then
unset LC_CTYPE
case $(uname -s) in Darwin) export LANG=en_US.UTF-8 ;; *) export LANG=C.UTF-8 ;; esac
fi
`
	preferHookedShell = `case ${SHELL##*/} in bash|zsh|fish|sh|dash|ash|ksh|ksh93|mksh) ;;
*) SHELL=$(command -v bash || command -v sh); export SHELL ;; esac
`
)

var variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`) })

// CheckEnv refuses variables that a remote shell cannot take.
func CheckEnv(env map[string]string) error {
	// Each is sent twice and quoted several times over.
	const maxBytes = 16 << 10
	size := 0
	for name, value := range env {
		if !variableName().MatchString(name) || strings.Contains(value, "\x00") {
			return fmt.Errorf("env: %.80q is not a variable's name, or its value holds a NUL", name)
		}
		size += len(name) + len(value)
	}
	if size > maxBytes {
		return fmt.Errorf("env is larger than %d bytes", maxBytes)
	}
	return nil
}

// remoteCommand gives what the login shell is to run, and the nonce of its hooks if it has any.
func (r Request) remoteCommand() (command, nonce string) {
	argv, hookable := r.shellArgv()
	if !hookable && r.Cwd == "" && len(r.Env) == 0 {
		return r.Shell, ""
	}
	var script string
	if r.Cwd != "" {
		script = fmt.Sprintf("cd -- %s || exit %d\n", posix.Quote(r.Cwd), NoDirectory)
	}
	if !hookable {
		return openssh.RunScript(script + r.exports() + `exec "$SHELL" -c ` + posix.Quote(r.Shell)), ""
	}
	if r.Workspace {
		script += preferHookedShell
	}
	env := pty.Defaults()
	maps.Copy(env, r.Env)
	// Start-up files often set PATH or change the directory, so the caller's are applied again after them.
	env[shellhook.LastWord] = r.exports()
	if r.Cwd != "" {
		env[shellhook.LastWord] += "'cd' " + quoteForAnyShell(r.Cwd)
	}
	nonce = shellhook.NewNonce()
	return openssh.RunScript(script + defaultLocale + shellhook.Bootstrap(nonce, argv, env)), nonce
}

// shellArgv reports whether the request starts an interactive shell, which can be hooked.
func (r Request) shellArgv() (argv []string, hookable bool) {
	argv = strings.Fields(r.Shell)
	if r.Plain || strings.ContainsAny(r.Shell, "\n\"'\\$`~*?[]{}()<>|&;=#!") {
		return nil, false
	}
	_, hookable = shellhook.Prepare(argv, "", "", func(string) string { return "" })
	return argv, hookable || len(argv) == 0
}

func (r Request) exports() string {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		lines.WriteString("export " + quoteForAnyShell(name+"="+r.Env[name]) + "\n")
	}
	return lines.String()
}

// quoteForAnyShell keeps backslashes outside the quotes, where sh and fish read them alike.
func quoteForAnyShell(text string) string {
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(text) + "'"
}
