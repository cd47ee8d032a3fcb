package sshd

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dsh-shell-sidecar/internal/testkit"
)

// New opens a fixture for one test and puts its ssh first on PATH.
func New(t testing.TB) *Fixture {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the sshd fixture needs a POSIX system")
	}
	f, err := Open()
	check(t, err)
	t.Cleanup(f.Close)
	t.Setenv("PATH", f.Bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return f
}

// Host starts a server, or ends the test.
func (f *Fixture) Host(t testing.TB, alias string, o Options) *Host {
	t.Helper()
	h, err := f.Start(alias, o)
	check(t, err)
	return h
}

// NeedTerminals is for a test that opens a remote terminal. An sshd that is not root cannot provide one where
// /dev/pts is mounted without the tty group, as in some containers.
func (f *Fixture) NeedTerminals(t testing.TB) {
	t.Helper()
	if os.Geteuid() == 0 {
		return
	}
	h := f.Host(t, "terminal-check", Options{})
	if exec.Command(filepath.Join(f.Bin, "ssh"), "-tt", h.Alias, "true").Run() != nil && strings.Contains(h.Log(), "chown(") {
		testkit.Missing(t, "a /dev/pts mounted with the tty group")
	}
}

// check skips for a missing program, except in CI, where every test must run.
func check(t testing.TB, err error) {
	t.Helper()
	if missing, ok := errors.AsType[missingProgram](err); ok {
		testkit.Missing(t, string(missing))
	}
	require.NoError(t, err)
}
