package pipeline

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// A file is something that the notice names. Without a path it has yet to be written.
type file struct {
	name, path string
	notes      []string
	write      func(io.Writer) error
}

// retain writes the files that are not there yet, and returns the paths of all.
func (j *job) retain(retain Retainer) (paths []string, err error) {
	for _, part := range j.in.Parts {
		r := j.results[part.Stream]
		if r == nil || !j.config.RetainOriginal {
			continue
		}
		for _, f := range []*file{&r.original, r.markdown, r.wrapped} {
			if f == nil {
				continue
			}
			if r.unreadable {
				f.write = readable(f.write)
			}
			if f.path == "" {
				if f.path, err = retain(f.name, f.write); err != nil {
					return nil, fmt.Errorf("retain the original: %w", err)
				}
			}
			paths = append(paths, f.path)
		}
	}
	return paths, nil
}

// isReadable reports whether the host's read tool would open a file that holds data.
func isReadable(data []byte) bool {
	return bytes.IndexByte(data, 0) < 0 && utf8.Valid(data)
}

// readable wraps write so that it replaces what would make the read tool refuse the file.
func readable(write func(io.Writer) error) func(io.Writer) error {
	return func(to io.Writer) error {
		buffered := bufio.NewWriterSize(to, 64<<10)
		cleaner := transform.NewWriter(buffered, runes.Map(func(r rune) rune {
			if r == 0 {
				return '␀'
			}
			return r
		}))
		return errors.Join(write(cleaner), cleaner.Close(), buffered.Flush())
	}
}

func copyOf(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}
