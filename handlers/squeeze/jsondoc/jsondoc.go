// Package jsondoc compresses JSON, JSON Lines, and either with lines of text around it.
//
// It first tries what loses nothing: minifying, then tables. Otherwise it profiles every field, finds
// the values that report an error or stand out from their field, and shows those within a sample of the
// structure. Keys, strings and numbers are always copied as written.
package jsondoc

import (
	"bytes"
	"io"
	"slices"

	"dsh-shell-sidecar/handlers/squeeze/tokens"
)

// Options bound the result and say what has priority.
type Options struct {
	TargetTokens, MaxBytes int
	Errors, Warnings       bool
	// FirstLine is the line of the retained original at which the data starts.
	FirstLine int
}

// Result is the compressed form of the data.
type Result struct {
	Body []byte
	// Preserved names what Body holds, for the notice.
	Preserved []string
	// Indented is set when the data has lines too long to read. It writes the form to retain, which
	// the line numbers in Body then refer to.
	Indented func(io.Writer) error
	// Wrapped is set when Body cuts a value that is too long to read. It writes such values wrapped.
	Wrapped func(io.Writer) error
}

// Detect reports whether most of data is JSON.
func Detect(data []byte) bool {
	_, _, found := Find(data)
	return found
}

// Find is Detect that also returns the run of whole lines in which JSON most outweighs other text.
func Find(data []byte) (start, end int, found bool) {
	textAllowed := len(data) * 2 / 5
	var from, weight, best int
	for p := range (&source{data: data}).pieces() {
		if weight <= 0 {
			from, weight = p.start, 0
		}
		if size := p.end - p.start; p.form == text {
			textAllowed, weight = textAllowed-size, weight-size
		} else if weight += size; weight > best {
			start, end, best = from, p.end, weight
		}
		if textAllowed < 0 || p.form == tooDeep {
			return 0, 0, false
		}
	}
	rest, _, _ := bytes.Cut(data[end:], []byte{'\n'})
	return bytes.LastIndexByte(data[:start], '\n') + 1, min(end+len(rest)+1, len(data)), best > 0
}

// Compress shortens data, which Detect must have accepted.
func Compress(data []byte, o Options) Result {
	var result Result
	o.FirstLine = max(1, o.FirstLine)
	in := &source{data: data}
	for p := range in.pieces() {
		if needsIndenting(data, p) {
			o.FirstLine = 1
			result.Indented = in.writeIndented
			break
		}
	}
	// A table drops the keys, which are seldom more than two thirds of minified text.
	const tableGain = 3
	compact, small := in.minified(tableGain * o.MaxBytes)
	if small && o.fits(compact) {
		result.Body, result.Preserved = compact, []string{"all data, minified"}
		return result
	}
	p := newProfile(in)
	if small && tokens.Estimate(compact) <= tableGain*o.TargetTokens {
		if table := tabulated(p); o.fits(table) {
			result.Body, result.Preserved = table, []string{"all data, with tables"}
			return result
		}
	}
	result.Body, result.Preserved, result.Wrapped = sample(p, o)
	return result
}

func (o Options) fits(body []byte) bool {
	return len(body) <= o.MaxBytes && tokens.Estimate(body) <= o.TargetTokens
}

// sample shows as many findings as fit. Structure gives way first, then the weakest findings.
func sample(p *profile, o Options) (body []byte, preserved []string, wrapped func(io.Writer) error) {
	found := p.findings(o)
	tree := newOutline(p, found, leading)
	// No line number exceeds the size of the data, so this stands in for one until the sample is final.
	widest := func(offset int) int { return o.FirstLine + len(p.data) + offset }
	room := min(o.TargetTokens, o.MaxBytes)
	for {
		s := sampler{outline: tree, shown: offsetsOf(found), room: room}
		s.members(tree.root, room, 0)
		s.out = newLine(s.out)
		switch {
		case o.fits(s.resolve(widest)):
			return s.numbered(o.FirstLine), preservedBy(found), s.sheet.Writer()
		case room > 2*evidenceRoom || len(found) <= 1 && room > 0:
			room /= 2
		case len(found) > 0:
			found = found[:len(found)*4/5]
		default:
			s = sampler{outline: tree}
			s.gap(tree.root, tree.root.count, tree.root.members[0].start, lastToken(p.data, len(p.data)))
			return newLine(s.numbered(o.FirstLine)), nil, nil
		}
	}
}

func preservedBy(found []finding) []string {
	preserved := []string{"structure", "samples"}
	for level, name := range slices.Backward([]string{calm: "outliers", warning: "warnings", failure: "errors"}) {
		if slices.ContainsFunc(found, func(f finding) bool { return f.severity == severity(level) }) {
			preserved = append(preserved, name)
		}
	}
	return preserved
}
