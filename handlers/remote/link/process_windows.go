package link

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// startDetached gives ssh a hidden console, so that nothing can prompt on the user's.
// A proxy ends with ssh, which holds its input.
func startDetached(cmd *exec.Cmd) (kill func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() { _ = cmd.Process.Kill() }, nil
}
