package testkit

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// RunPwsh runs the PowerShell at path, which must succeed.
func RunPwsh(t testing.TB, path string, args ...string) {
	t.Helper()
	cmd := exec.Command(path, append([]string{"-NoProfile", "-NonInteractive"}, args...)...)
	giveConsole(cmd)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
