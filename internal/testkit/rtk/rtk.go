// Package rtk installs the stand-in rtk of ./standin for Go tests.
package rtk

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"dsh-shell-sidecar/internal/testkit/rtk/standin"
)

// Name is the program's file name on this platform.
func Name() string {
	if runtime.GOOS == "windows" {
		return "rtk.exe"
	}
	return "rtk"
}

// Main turns a test binary that [Install] has copied into the stand-in, so
// that tests need no compiler. Call it first in TestMain.
func Main() {
	if self, err := os.Executable(); err == nil && filepath.Base(self) == Name() {
		os.Exit(standin.Run(os.Args[1:]))
	}
	// Under the race detector every start of the copy would end with a second's sleep.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
}

// StandIn is an installed stand-in.
type StandIn struct {
	Dir, Path string
}

// Install puts the stand-in in dir.
func Install(t testing.TB, dir string) StandIn {
	t.Helper()
	s := StandIn{dir, filepath.Join(dir, Name())}
	self, err := os.Executable()
	require.NoError(t, err)
	program, err := os.ReadFile(self)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.WriteFile(s.Path, program, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, standin.CallsFile), nil, 0o600))
	return s
}

// SetMode makes the stand-in misbehave in one of the ways that its package lists.
func (s StandIn) SetMode(t testing.TB, mode string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, standin.ModeFile), []byte(mode), 0o600))
}

// Calls returns the arguments of each start so far.
func (s StandIn) Calls(t testing.TB) (calls [][]string) {
	t.Helper()
	log, err := os.ReadFile(filepath.Join(s.Dir, standin.CallsFile))
	require.NoError(t, err)
	for line := range bytes.Lines(log) {
		var args []string
		require.NoError(t, json.Unmarshal(line, &args))
		calls = append(calls, args)
	}
	return calls
}
