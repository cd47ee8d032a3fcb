// Package child starts the programs that the sidecar runs for itself, such as
// rtk and ssh. They get neither the user's terminal nor a window, so they cannot
// prompt, and on Linux they die with the sidecar.
package child

import (
	"context"
	"os/exec"
)

// Command is like [exec.CommandContext]. The end of ctx acts as [Kill].
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = attributes()
	cmd.Cancel = func() error { return Kill(cmd) }
	return cmd
}
