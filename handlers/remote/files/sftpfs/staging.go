package sftpfs

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/pkg/sftp"
)

const (
	// privateSuffix ends the name of a copy that only its owner can read; see [packetWriter].
	privateSuffix = ".dsh-copy"
	// newSuffix ends the name of a file that is renamed into place, and so gets the remote's usual mode.
	newSuffix = ".dsh-new"
)

// staging is the file beside a target that receives the new content first.
type staging struct {
	path string
	file *sftp.File // nil until created
}

func stagingFor(target, suffix string) *staging {
	return &staging{path: path.Join(path.Dir(target), "."+rand.Text()[:12]+suffix)}
}

func (r Remote) start(s *staging) (err error) {
	s.file, err = r.Client.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil && !refused(err) {
		r.noteLitter(s.path)
	}
	return err
}

// discard removes a staging file now or, without a link, at the next change.
func (r Remote) discard(s *staging) {
	if s.file != nil {
		r.remove(s.path)
	}
}

func (r Remote) remove(name string) {
	if err := r.Client.Remove(name); err != nil && !refused(err) {
		r.noteLitter(name)
	}
}

func (r Remote) sweep() error {
	for _, name := range r.takeLitter() {
		r.remove(name)
	}
	return nil
}

// create publishes a complete file with SFTP's plain rename, which never replaces anything.
func (r Remote) create(ctx context.Context, target Place, content []byte) (Outcome, error) {
	if err := r.makeDirs(target.missingDirs); err != nil {
		return Outcome{}, err
	}
	staged := stagingFor(target.Real, newSuffix)
	if err := r.start(staged); err != nil {
		return Outcome{}, err
	}
	defer release(staged.file)
	var hash []byte
	var info fs.FileInfo
	err := together(
		func() error { return inBlocks(ctx, content, 0, staged.file.WriteAt) },
		func() error { hash = hashOf(content); return nil },
	)
	if err == nil {
		info, err = r.finish(staged.file)
	}
	if err != nil {
		r.discard(staged)
		return Outcome{}, fmt.Errorf("%w; the file was not created", err)
	}
	if err := r.publish(staged, target.Real); err != nil {
		return Outcome{}, err
	}
	return Outcome{Seen: Seen{target.Real, versionOf(info, hash)}, Created: true, After: content}, nil
}

func (r Remote) makeDirs(dirs []string) error {
	for _, dir := range dirs {
		if err := r.Client.Mkdir(dir); err != nil {
			// Another call may have made it. A link in its place was not checked against the guard.
			if info, statErr := r.Client.Lstat(dir); statErr != nil || !info.IsDir() {
				return fmt.Errorf("cannot create the folder %s: %w", dir, err)
			}
		}
	}
	return nil
}

func (r Remote) publish(staged *staging, target string) error {
	err := r.Client.Rename(staged.path, target)
	switch {
	case err == nil:
		return nil
	case !refused(err):
		return fmt.Errorf("%w; the file is either complete or absent, and if absent its content is in %s", err, staged.path)
	}
	r.discard(staged)
	if _, statErr := r.Client.Lstat(target); statErr == nil {
		return ErrNotObserved
	}
	return err
}

// finish syncs a written file and returns its new size and time.
func (r Remote) finish(file *sftp.File) (info fs.FileInfo, err error) {
	err = together(
		func() error { return flush(file) },
		// By name, because the library holds a file's lock for the whole of a sync.
		func() (err error) { info, err = r.Client.Stat(file.Name()); return err },
	)
	return info, err
}
