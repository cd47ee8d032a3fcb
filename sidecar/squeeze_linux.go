package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// speedUpRead asks for fewer page faults and, if source is a pipe, fewer wake-ups. Both are only hints.
func speedUpRead(source *os.File, into []byte) {
	const smallBytes, pipeBytes = 1 << 20, 1 << 20
	// A small input must not pay for clearing a huge page.
	if len(into) > smallBytes {
		_ = unix.Madvise(into[smallBytes:], unix.MADV_HUGEPAGE)
	}
	_, _ = unix.FcntlInt(source.Fd(), unix.F_SETPIPE_SZ, pipeBytes)
}
