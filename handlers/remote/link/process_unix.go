//go:build unix

package link

import (
	"os/exec"
	"syscall"
)

// startDetached starts ssh without a terminal, so that nothing can prompt on the user's.
func startDetached(cmd *exec.Cmd) (kill func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		// Once ssh is reaped its id may be another's, and its proxies have lost their input.
		if cmd.Process.Signal(syscall.Signal(0)) == nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
	}, nil
}
