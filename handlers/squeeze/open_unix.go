//go:build unix

package squeeze

import (
	"io/fs"
	"syscall"
)

// noFollow refuses a symbolic link, and does not wait for a writer on a FIFO.
const noFollow = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

// isPlainFile refuses a device, a FIFO, and a second name for some other file.
func isPlainFile(_ string, opened fs.FileInfo) bool {
	stat, ok := opened.Sys().(*syscall.Stat_t)
	return ok && opened.Mode().IsRegular() && stat.Nlink == 1
}
