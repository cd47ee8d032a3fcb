package sftpfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pkg/sftp"
)

// copyScript writes $1 over the start of $2, in place.
const copyScript = `dd if="$1" of="$2" bs=1048576 conv=notrunc`

// replacement is the change of an existing file. It writes in place, which
// alone keeps hard links, owner, mode and ACLs, and only once a complete copy
// of the new content lies beside the file.
type replacement struct {
	Remote
	change
	target *source
	writer *sftp.File
	staged *staging
	Outcome
}

func (r Remote) replace(ctx context.Context, target *source, c change) (Outcome, error) {
	job := &replacement{Remote: r, change: c, target: target, staged: stagingFor(target.Real, privateSuffix)}
	defer func() { release(job.writer); release(job.staged.file) }()
	hash, err := job.stage(ctx)
	if err != nil {
		r.discard(job.staged)
		if errors.Is(err, ErrChanging) || errors.Is(err, ErrStale) {
			return Outcome{}, ErrStale
		}
		return Outcome{}, fmt.Errorf("%w; the file is unchanged", err)
	}
	// From here on, stopping would do more harm than finishing.
	info, err := job.commit(context.WithoutCancel(ctx))
	if err != nil {
		return Outcome{}, err
	}
	job.Seen = Seen{target.Real, versionOf(info, hash)}
	return job.Outcome, nil
}

// stage leaves the target as it is. It returns the hash of the new content.
func (j *replacement) stage(ctx context.Context) (hash []byte, err error) {
	if err := together(
		func() error { return j.checkVersion(ctx) },
		func() (err error) { j.writer, err = j.Client.OpenFile(j.target.Real, os.O_RDWR); return err },
		func() error {
			if err := j.start(j.staged); err != nil {
				return fmt.Errorf("cannot make a safety copy in its folder: %w", err)
			}
			return nil
		},
	); err != nil {
		return nil, err
	}
	if j.After = j.content; j.derive != nil {
		if j.After, err = j.derive(j.Before); err != nil {
			return nil, err
		}
	}
	err = together(
		func() error { return inBlocks(ctx, j.After, 0, j.staged.file.WriteAt) },
		func() error { return j.checkAgain(ctx) },
		func() error { hash = hashOf(j.After); return nil },
	)
	if err == nil && len(j.After) > smallBytes { // the upload took long enough for a change to slip in
		err = j.checkAgain(ctx)
	}
	return hash, err
}

func (j *replacement) checkVersion(ctx context.Context) error {
	keep := int64(maxBeforeBytes)
	if j.derive != nil {
		keep = MaxBytes
	}
	before, version, err := j.inspect(ctx, j.target, keep)
	if err == nil && j.Expect != nil && version != j.Expect(j.target.Real) {
		return ErrStale
	}
	j.Before = before
	return err
}

// checkAgain looks at the name and at the file that will be written, which a rename could have parted.
func (j *replacement) checkAgain(ctx context.Context) error {
	return together(
		func() error {
			now, err := j.Client.Lstat(j.target.Real)
			if errors.Is(err, fs.ErrNotExist) || err == nil && !sameStamp(now, j.target.Info) {
				return ErrStale
			}
			return err
		},
		func() error {
			if j.Before == nil || len(j.Before) > smallBytes {
				return unchanged(j.writer, j.target.Info)
			}
			now, err := readWhole(ctx, j.writer, j.target.Info)
			if err == nil && !bytes.Equal(now, j.Before) {
				return ErrStale
			}
			return err
		},
	)
}

func (j *replacement) commit(ctx context.Context) (info fs.FileInfo, err error) {
	if err := together(
		func() error { return j.overwrite(ctx) },
		j.shrink,
		func() error { return flush(j.staged.file) },
	); err != nil {
		return nil, fmt.Errorf("%w; the file may be partly written, and a complete copy of the new content is in %s", err, j.staged.path)
	}
	if err := together(
		func() (err error) { info, err = j.finish(j.writer); return err },
		func() error { j.discard(j.staged); return nil },
	); err != nil {
		return nil, fmt.Errorf("%w; the new content was written, but may not have reached the disk yet", err)
	}
	if mode := j.target.Info.Mode(); info.Mode() != mode && mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
		if err := j.writer.Chmod(mode); err != nil {
			return nil, fmt.Errorf("%w; the new content was written, which cleared the set-id bits of mode %v", err, mode)
		}
	}
	return info, nil
}

func (j *replacement) overwrite(ctx context.Context) error {
	from, to := differingSpan(j.Before, j.After)
	if to-from > smallBytes {
		if _, err := j.Shell(ctx, copyScript, j.staged.path, j.target.Real); err == nil {
			return nil
		}
	}
	return inBlocks(ctx, j.After[from:to], int64(from), j.writer.WriteAt)
}

// shrink touches no byte that overwrite does, so their order does not matter.
func (j *replacement) shrink() error {
	if size := int64(len(j.After)); size < j.target.Info.Size() {
		return j.writer.Truncate(size)
	}
	return nil
}

// differingSpan returns the part of after that must be written over before.
func differingSpan(before, after []byte) (from, to int) {
	for from < min(len(before), len(after)) && before[from] == after[from] {
		from++
	}
	for to = len(after); to > from && to <= len(before) && before[to-1] == after[to-1]; {
		to--
	}
	return from, to
}
