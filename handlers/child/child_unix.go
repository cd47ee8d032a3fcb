//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

func attributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	dieWithParent(attr)
	return attr
}

// Kill ends a started [Command] and its process group.
func Kill(cmd *exec.Cmd) error {
	// Once the process is reaped, its id may be another's.
	if err := cmd.Process.Signal(syscall.Signal(0)); err != nil {
		return err
	}
	return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
}

// Run runs a [Command] so that a cancellation also ends what it started.
func Run(cmd *exec.Cmd) error { return cmd.Run() }
