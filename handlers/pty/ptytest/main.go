// Package ptytest lets a test binary open terminals.
package ptytest

import (
	"os"

	"dsh-shell-sidecar/handlers/pty/process"
)

// KeepIfAsked must come first in TestMain. Each terminal runs the test binary
// again as its keeper, and in that run it does not return.
func KeepIfAsked() {
	if len(os.Args) > 1 && os.Args[1] == process.KeepCommand {
		os.Exit(process.Keep(os.Args[2:]))
	}
}
