package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The reasons why an [Edit] does not apply.
var (
	ErrNoMatch   = errors.New("old_string was not found")
	ErrAmbiguous = errors.New("provide a more specific old_string or set replace_all to true")
	ErrTooLarge  = errors.New("the result would be too large")
)

// Edit replaces literal text. LF in Old matches CRLF in the file.
type Edit struct {
	Old, New string
	All      bool
}

// Apply returns the edited content, of about maxBytes at most. Every byte that
// the edit does not change stays, and new lines end as their neighbours do.
func (e Edit) Apply(content string, maxBytes int) (string, error) {
	view, old, replacement := withLF(content), withLF(e.Old), withLF(e.New)
	if old == replacement { // the edit is about line endings themselves
		view, old, replacement = content, e.Old, e.New
	}
	switch matches := strings.Count(view, old); {
	case matches == 0 || old == "":
		return "", ErrNoMatch
	case matches > 1 && !e.All:
		return "", fmt.Errorf("old_string matched %d times; %w", matches, ErrAmbiguous)
	case len(content)+matches*(len(replacement)-len(old)) > maxBytes:
		return "", ErrTooLarge
	case len(view) == len(content):
		return strings.ReplaceAll(content, old, replacement), nil
	}
	return newSplicer(content, view).replace(old, replacement), nil
}

// splicer carries changes made in a text's LF view over to its real bytes.
type splicer struct {
	content, view string
	newlines      []int // offsets in view of every line ending
	crlf          []int // those that are CRLF in content
}

func newSplicer(content, view string) *splicer {
	s := &splicer{content: content, view: view}
	end := 0
	for line := range strings.Lines(content) {
		end += len(line)
		if strings.HasSuffix(line, "\r\n") {
			end--
			s.crlf = append(s.crlf, end-1)
		}
		if strings.HasSuffix(line, "\n") {
			s.newlines = append(s.newlines, end-1)
		}
	}
	return s
}

func (s *splicer) replace(old, replacement string) string {
	head, tail := sharedEnds(old, replacement)
	var out strings.Builder
	copied := 0
	for searched := 0; ; {
		found := strings.Index(s.view[searched:], old)
		if found < 0 {
			out.WriteString(s.content[copied:])
			return out.String()
		}
		from := searched + found + head
		searched += found + len(old)
		out.WriteString(s.content[copied:s.offsetInContent(from)])
		s.writeLines(&out, replacement[head:len(replacement)-tail], from, searched-tail)
		copied = s.offsetInContent(searched - tail)
	}
}

func (s *splicer) offsetInContent(inView int) int {
	returnsBefore, _ := slices.BinarySearch(s.crlf, inView)
	return inView + returnsBefore
}

// writeLines writes what takes the place of view[from:to]. Its lines take the
// endings of the replaced lines in turn, then that of the line where they stop.
func (s *splicer) writeLines(out *strings.Builder, text string, from, to int) {
	model, _ := slices.BinarySearch(s.newlines, from)
	last, _ := slices.BinarySearch(s.newlines, to)
	for line := range strings.Lines(text) {
		body, ended := strings.CutSuffix(line, "\n")
		if _, isCRLF := slices.BinarySearch(s.crlf, s.newlines[min(model, last, len(s.newlines)-1)]); ended && isCRLF {
			line = body + "\r\n"
		}
		out.WriteString(line)
		model++
	}
}

// sharedEnds measures the start and the end that a and b have in common, without overlap.
func sharedEnds(a, b string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}
