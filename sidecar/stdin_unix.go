//go:build unix

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// wireInput is stdin, read through the runtime's poller when it is the shim's
// pipe. A blocking read keeps its thread, so every call would have to wake another.
func wireInput() *os.File {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin
	}
	return os.NewFile(uintptr(syscall.Stdin), "stdin")
}
