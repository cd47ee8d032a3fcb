//go:build unix

package squeeze

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAStreamFileThatBecameALinkOrFIFOIsNotRead(t *testing.T) {
	f, log := newFixture(t), build(1, 8000)
	elsewhere := f.write("elsewhere", log)
	for name, create := range map[string]func(path string) error{
		"symlink":   func(path string) error { return os.Symlink(elsewhere, path) },
		"hard link": func(path string) error { return os.Link(elsewhere, path) },
		"FIFO":      func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		path := filepath.Join(f.Workspace, name)
		require.NoError(t, create(path))
		requireOnlyTheEnd(f, log, path)
		require.NoError(t, os.Remove(path))
	}
}
