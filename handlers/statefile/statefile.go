// Package statefile keeps the files under the DSH home that several hosts share.
package statefile

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Path is where the bundle keeps the file of that name.
func Path(home, name string) string { return filepath.Join(home, "shell-sidecar", name) }

// Change runs change while no other process is changing path. Readers need no
// lock, as long as change only appends or calls [Replace].
func Change(path string, change func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	unlock, err := lockedfile.MutexAt(path + ".lock").Lock()
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}

// Replace leaves the old content or the new, even after a crash. Call it within [Change].
func Replace(path string, content []byte) error {
	staged, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = staged.Write(content)
	if err = errors.Join(err, staged.Sync(), staged.Close()); err == nil {
		err = os.Rename(staged.Name(), path)
	}
	if err != nil {
		_ = os.Remove(staged.Name())
	}
	return err
}
