//go:build !windows

package testkit

import "os/exec"

func giveConsole(*exec.Cmd) {}
