package sshd

import (
	"errors"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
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

// check skips for a missing program, except in CI, where every test must run.
func check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("CI") != "true" {
		t.Skipf("SKIPPED: %v", err)
	}
	require.NoError(t, err)
}
