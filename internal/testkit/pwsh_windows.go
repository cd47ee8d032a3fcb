package testkit

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// giveConsole gives cmd a hidden console. Under Wine, pwsh does nothing without one.
func giveConsole(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}
