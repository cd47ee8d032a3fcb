package testkit

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dsh-shell-sidecar/handlers/child"
)

// RunPwsh runs the PowerShell at path, which must succeed.
func RunPwsh(t testing.TB, path string, args ...string) {
	t.Helper()
	// Under Wine, pwsh does nothing without the hidden console that this gives it.
	cmd := child.Command(t.Context(), path, append([]string{"-NoProfile", "-NonInteractive"}, args...)...)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
