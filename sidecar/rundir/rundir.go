// Package rundir makes the sidecar's private runtime folder, and removes those
// that killed sidecars left behind.
package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	prefix   = "dsh-sidecar-"
	lockName = "lock"
)

// Dir is a 0700 folder, held by a lock for as long as its process lives.
type Dir struct {
	Path string
	lock *os.File
}

// Create makes a folder in the first of parents that can hold one.
func Create(parents ...string) (*Dir, error) {
	failures := []error{errors.New("no place for a private runtime folder")}
	for _, parent := range parents {
		dir, err := createIn(parent)
		if err == nil {
			return dir, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

func createIn(parent string) (*Dir, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	lock, err := holdLock(filepath.Join(path, lockName))
	if err != nil {
		_ = os.RemoveAll(path)
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return &Dir{path, lock}, nil
}

// Restore makes the folder again if a cleaner has deleted it. Its name is public by then, so it refuses
// whatever another user has put in its place.
func (d *Dir) Restore() error {
	info, err := os.Lstat(d.Path)
	if err == nil {
		if !info.IsDir() || !isOurs(info) {
			return fmt.Errorf("the runtime folder %s has been replaced; remove it, or restart the host", d.Path)
		}
		return nil
	}
	if err := os.Mkdir(d.Path, 0o700); err != nil {
		return fmt.Errorf("the runtime folder is gone: %w", err)
	}
	lock, err := holdLock(filepath.Join(d.Path, lockName))
	if err == nil {
		_ = d.lock.Close()
		d.lock = lock
	}
	return err
}

// Sweep removes the neighbouring folders whose process is gone.
func (d *Dir) Sweep() {
	parent := filepath.Dir(d.Path)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		path := filepath.Join(parent, entry.Name())
		if entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) && isAbandoned(filepath.Join(path, lockName)) {
			_ = os.RemoveAll(path)
		}
	}
}

// Remove deletes the folder and all that it holds.
func (d *Dir) Remove() error {
	return errors.Join(d.lock.Close(), os.RemoveAll(d.Path))
}
