package text

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const contextLines = 3

// Hunk is one changed place with the lines around it. Old is nil where there was no line.
type Hunk struct {
	Path string  `json:"path"`
	Old  *string `json:"oldText"`
	New  string  `json:"newText"`
}

// Hunks compares two versions of the file at path.
func Hunks(path, before, after string) []Hunk {
	before, after = aroundChanges(before, after)
	// The error is for edits that overlap, which a computed diff never has.
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	hunks := make([]Hunk, len(diff.Hunks))
	for i, hunk := range diff.Hunks {
		var oldLines, newLines []string
		for _, line := range hunk.Lines {
			content := strings.TrimSuffix(line.Content, "\n")
			if line.Kind != udiff.Insert {
				oldLines = append(oldLines, content)
			}
			if line.Kind != udiff.Delete {
				newLines = append(newLines, content)
			}
		}
		hunks[i] = Hunk{Path: path, New: strings.Join(newLines, "\n")}
		if oldLines != nil {
			hunks[i].Old = new(strings.Join(oldLines, "\n"))
		}
	}
	return hunks
}

// aroundChanges drops the equal lines at both ends that no hunk shows, so a small edit of a large file is cheap.
func aroundChanges(before, after string) (string, string) {
	head, tail := sharedEnds(before, after)
	for range contextLines + 2 {
		head = strings.LastIndexByte(before[:max(head-1, 0)], '\n') + 1
		_, rest, _ := strings.Cut(before[len(before)-tail:], "\n")
		tail = len(rest)
	}
	return before[head : len(before)-tail], after[head : len(after)-tail]
}
