//go:build !windows

package rtk

import (
	"context"
	"os/exec"
	"syscall"
)

var extensions = []string{""}

func isBatch(string) bool { return false }

func ignoredByShell(string) bool { return false }

func command(ctx context.Context, argv []string) (*exec.Cmd, error) {
	return exec.CommandContext(ctx, argv[0], argv[1:]...), nil
}

// runTree runs cmd; a cancellation also ends the processes that it started.
func runTree(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd.Run()
}
