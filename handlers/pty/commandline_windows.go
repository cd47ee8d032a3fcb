package pty

import (
	"os/exec"

	"golang.org/x/sys/windows"
)

// argvOf splits a command line by the Microsoft rules. No shell takes part.
func argvOf(commandLine string) ([]string, error) { return windows.DecomposeCommandLine(commandLine) }

// defaultShell is the newest PowerShell that is installed.
func defaultShell() []string {
	if path, err := exec.LookPath("pwsh.exe"); err == nil {
		return []string{path}
	}
	return []string{"powershell.exe"}
}
