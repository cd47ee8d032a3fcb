//go:build unix

package rundir

import (
	"errors"
	"os"
	"syscall"
)

// Shared is outside every usual workspace, visible under bubblewrap, and short
// enough for a socket path.
var Shared = []string{"/var/tmp"}

// holdLock locks the file before it has its name, so that no sweep finds it free.
func holdLock(path string) (*os.File, error) {
	file, err := os.Create(path + ".new")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(tryLock(file), os.Rename(file.Name(), path)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func isAbandoned(lockPath string) bool {
	// Another user may have put anything here, a FIFO included.
	file, err := os.OpenFile(lockPath, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	return err == nil && isOurs(info) && tryLock(file) == nil
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func isOurs(info os.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }
