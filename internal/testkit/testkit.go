// Package testkit holds what the tests of several packages need.
package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Program returns the path of a program that the test needs. Without it the
// test is skipped for a user, and fails in CI.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Missing skips a test for want of something that CI must have.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing, and CI must provide it", what)
	}
	notice := fmt.Sprintf("SKIPPED %s: %s is missing\n", t.Name(), what)
	fmt.Fprint(os.Stderr, notice)
	// go test hides what a passing package prints, so `npm test` collects these in a file.
	if log, err := os.OpenFile(os.Getenv("SKIPPED_TESTS_FILE"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		defer log.Close()
		fmt.Fprint(log, notice)
	}
	t.Skipf("%s is missing", what)
}

// NeedLinks skips a test where symbolic links cannot be made: on Windows without
// the privilege, and under Wine, which reports success and makes none.
func NeedLinks(t testing.TB) {
	t.Helper()
	link := filepath.Join(t.TempDir(), "link")
	_ = os.Symlink("target", link)
	if _, err := os.Readlink(link); err != nil {
		t.Skip("symbolic links cannot be made here")
	}
}

// PrivateDir is like t.TempDir, but outside the temp folder, which the sidecar
// does not trust and bubblewrap hides.
func PrivateDir(t testing.TB) string {
	t.Helper()
	parent := "/var/tmp"
	if _, err := os.Stat(parent); err != nil || !filepath.IsAbs(parent) {
		parent, err = os.UserCacheDir()
		require.NoError(t, err)
	}
	dir, err := os.MkdirTemp(parent, "dss-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	dir, err = filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	return dir
}
