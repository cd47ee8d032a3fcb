package sftpfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"dsh-shell-sidecar/handlers/remote/files/text"
)

// maxBeforeBytes is the largest file whose old content a write reports.
const maxBeforeBytes = 10<<20 - 1

// Guard says where a change may land and what it may replace.
type Guard struct {
	// Within is a folder that must hold the file once links are resolved, or "".
	Within string
	// Expect gives the version that the file at a real path must have, or "" if
	// there must be no file. When it is nil, anything may be replaced.
	Expect func(real string) Version
}

// OutsideError refuses a change that [Guard.Within] does not hold.
type OutsideError struct{ Real, Within string }

func (e *OutsideError) Error() string { return fmt.Sprintf("%s is outside %s", e.Real, e.Within) }

// Outcome is a finished change.
type Outcome struct {
	Seen
	Created bool
	// Before is nil for a new file, and for a large one that a write replaced.
	Before, After []byte
}

// change is how a write differs from an edit.
type change struct {
	Guard
	// content is a write's. An edit has derive.
	content []byte
	derive  func(before []byte) ([]byte, error)
}

// Write creates a file, with its folders, or replaces all of its content.
func (r Remote) Write(ctx context.Context, name string, content []byte, guard Guard) (Outcome, error) {
	if len(content) > MaxBytes {
		return Outcome{}, tooLarge(int64(len(content)), MaxBytes)
	}
	return r.apply(ctx, name, change{Guard: guard, content: content})
}

// Edit replaces text in a file.
func (r Remote) Edit(ctx context.Context, name string, edit text.Edit, guard Guard) (Outcome, error) {
	return r.apply(ctx, name, change{Guard: guard, derive: func(before []byte) ([]byte, error) {
		if err := text.Check(before); err != nil {
			return nil, err
		}
		after, err := edit.Apply(string(before), MaxBytes)
		return []byte(after), err
	}})
}

func (r Remote) apply(ctx context.Context, name string, c change) (Outcome, error) {
	if strings.HasSuffix(name, "/") {
		return Outcome{}, ErrNotRegular
	}
	unlock, err := r.lock(ctx, name)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	target, err := r.locateWithin(name, c.Within)
	if err != nil {
		return Outcome{}, err
	}
	defer target.close()
	if target.Real != name {
		unlockReal, err := r.lock(ctx, target.Real)
		if err != nil {
			return Outcome{}, err
		}
		defer unlockReal()
	}
	if err := errors.Join(ctx.Err(), c.admits(target.Place)); err != nil {
		return Outcome{}, err
	}
	if target.Info != nil {
		return r.replace(ctx, target, c)
	}
	outcome, err := r.create(ctx, target.Place, c.content)
	r.NoteRegular(name, err == nil)
	return outcome, err
}

func (r Remote) locateWithin(name, within string) (target *source, err error) {
	var boundary Place
	err = together(
		func() (err error) { target, err = r.locate(name); return err },
		func() (err error) {
			if within != "" {
				boundary, err = r.Resolve(within)
			}
			return err
		},
		r.sweep,
	)
	if err == nil && within != "" && (target.Real == boundary.Real || !Contains(boundary.Real, target.Real)) {
		err = &OutsideError{target.Real, boundary.Real}
	}
	if err != nil && target != nil {
		target.close()
	}
	return target, err
}

// admits makes the checks that need no content.
func (c change) admits(target Place) error {
	switch {
	case c.derive != nil && target.Info == nil:
		return fs.ErrNotExist
	case c.derive != nil && target.Info.Size() > MaxBytes:
		return tooLarge(target.Info.Size(), MaxBytes)
	case c.Expect == nil:
		return nil
	case target.Info != nil && c.Expect(target.Real) == "":
		return ErrNotObserved
	case target.Info == nil && c.Expect(target.Real) != "":
		return ErrStale
	}
	return nil
}
