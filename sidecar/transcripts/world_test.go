package transcripts

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dsh-shell-sidecar/handlers"
	"dsh-shell-sidecar/internal/testkit"
)

// world is what a scenario ran in.
type world struct {
	Files, Programs, Env                  map[string]string
	Daemon, Needs, Volatile, VolatileKeys []string
	Portable                              bool
}

// variables holds the values of a transcript's <placeholders> in this run.
type variables map[string]string

var placeholder = regexp.MustCompile(`<\w+>`)

func (v variables) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string { return cmp.Or(v[name[1:len(name)-1]], name) })
}

func (v variables) contract(text string) string {
	longestFirst := func(a, b string) int { return len(v[b]) - len(v[a]) }
	for _, name := range slices.SortedFunc(maps.Keys(v), longestFirst) {
		text = strings.ReplaceAll(text, v[name], "<"+name+">")
	}
	return text
}

func build(t *testing.T, pkg, target string) string {
	if runtime.GOOS == "windows" {
		target += ".exe"
	}
	command := exec.Command(testkit.Program(t, "go"), "build", "-o", target, pkg)
	command.Dir, command.Env = "../..", append(os.Environ(), "CGO_ENABLED=0")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return target
}

// create builds the world in a new folder, and returns the sidecar's environment.
func (w world) create(t *testing.T) (variables, handlers.Environ) {
	for _, program := range w.Needs {
		testkit.Program(t, program)
	}
	root := testkit.PrivateDir(t)
	vars := variables{"root": root, "spill": filepath.Join(root, "spill")}
	for _, folder := range []string{"home", "user", "bin", "workspace", "spill"} {
		require.NoError(t, os.Mkdir(filepath.Join(root, folder), 0o700))
	}
	if w.Daemon != nil {
		w.startDaemon(t, vars)
	}
	for name, pkg := range w.Programs {
		build(t, pkg, filepath.Join(root, "bin", name))
	}
	for name, content := range w.Files {
		path, mode := filepath.Join(root, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(vars.expand(content)), mode))
	}
	env := map[string]string{
		"HOME": filepath.Join(root, "user"), "DSH_HOME": filepath.Join(root, "home"),
		"PATH": filepath.Join(root, "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
	for name, value := range w.Env {
		env[name] = vars.expand(value)
	}
	isRtkSetting := func(entry string) bool { return strings.HasPrefix(entry, "RTK_") }
	return vars, slices.DeleteFunc(handlers.ChildEnviron(), isRtkSetting).With(env)
}

func (w world) startDaemon(t *testing.T, vars variables) {
	daemon := exec.Command(build(t, w.Daemon[0], filepath.Join(vars["root"], "daemon")))
	for _, arg := range w.Daemon[1:] {
		daemon.Args = append(daemon.Args, vars.expand(arg))
	}
	daemon.Dir = vars["root"]
	_, output := start(t, daemon)
	require.NoError(t, json.NewDecoder(output).Decode(&vars))
}
