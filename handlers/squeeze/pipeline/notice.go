package pipeline

import (
	"fmt"
	"slices"
	"strings"
)

// Tag starts every compressed result.
const Tag = "[dsh-tool-squeeze]"

// typicalPath stands in for a path when the notice is measured.
const typicalPath = "/tmp/dsh-spill-a1B2c3/session-1f084c6c64fb/2d6343ef6863-stdout.txt"

const rtkNote = "itself rtk's shortened output"

// notice says what was done, and where the rest is. after is the size of the whole compressed result.
func (j *job) notice(after int, pathOf func(*file) string) string {
	var preserved, dropped, places []string
	for _, part := range j.in.Parts {
		r := j.results[part.Stream]
		if r == nil {
			continue
		}
		preserved, dropped = append(preserved, r.preserved...), append(dropped, r.dropped...)
		places = append(places, j.place(part.Stream, r, pathOf))
		if r.wrapped != nil {
			places = append(places, "Its long lines, wrapped: "+pathOf(r.wrapped))
		}
	}
	where := strings.Join(places, "\n")
	if !j.config.RetainOriginal {
		where = "Retention is off: the original was not kept."
		if j.in.Rewritten {
			where += " It was " + rtkNote + "."
		}
	}
	if !j.config.Report.Enabled {
		return Tag + " " + where + "\n"
	}
	report := fmt.Sprintf("%s Estimated tokens: %d → %d.", Tag, j.before, after)
	report += sentence("Preserved", preserved) + sentence("Dropped", dropped)
	if j.config.RetainOriginal {
		where += "\nUse read with offset and limit, or grep, on that path for omitted lines."
	}
	return report + "\n" + where + "\n"
}

// sentence lists items after a label, each once.
func sentence(label string, items []string) string {
	var distinct []string
	for _, item := range items {
		if !slices.Contains(distinct, item) {
			distinct = append(distinct, item)
		}
	}
	if len(distinct) == 0 {
		return ""
	}
	return " " + label + ": " + strings.Join(distinct, ", ") + "."
}

// place names the retained original of one stream.
func (j *job) place(stream *Stream, r *result, pathOf func(*file) string) string {
	label := "Original"
	if len(j.results) > 1 || stream.Name == "stderr" || strings.Contains(stream.Name, sectionInfix) {
		label += " " + stream.Name
	}
	notes := slices.Clone(r.original.notes)
	if j.in.Rewritten {
		notes = append(notes, rtkNote)
	}
	if stream.Partial {
		notes = append(notes, "only the part that the host kept")
	}
	if len(notes) > 0 {
		label += " (" + strings.Join(notes, "; ") + ")"
	}
	if r.markdown != nil {
		return fmt.Sprintf("%s, as the Markdown that line numbers refer to: %s\nAs HTML: %s", label, pathOf(r.markdown), pathOf(&r.original))
	}
	return label + ": " + pathOf(&r.original)
}
