package logs

import (
	"cmp"
	"slices"

	"dsh-shell-sidecar/handlers/squeeze/logs/lex"
	"dsh-shell-sidecar/handlers/squeeze/tokens"
)

// What a gap marker costs.
const (
	markerTokens = 11
	markerBytes  = 32
)

// A selection is the lines kept so far and what they cost.
type selection struct {
	*job
	lines         []line
	shown         table // texts
	tokens, bytes int
	scratch       []byte
}

// choose marks the best lines as kept, within a share of the limits.
func (j *job) choose(lines []line, share float32) {
	s := selection{job: j, lines: lines, tokens: markerTokens, bytes: markerBytes}
	s.shown.reset(256)
	linkParents(lines)
	for _, c := range rankCandidates(lines) {
		l := &lines[c.index]
		allowed := int(min(c.score, 1) * share * float32(j.TargetTokens))
		if s.tokens >= allowed || s.bytes >= int(share*float32(j.MaxBytes)) {
			return
		}
		if !l.has(kept) && (l.has(unique) || *s.shown.at(l.text) == 0) {
			s.keep(int(c.index))
		}
	}
}

type candidate struct {
	score float32
	index int32
}

func rankCandidates(lines []line) []candidate {
	var candidates []candidate
	for i := range lines {
		l := &lines[i]
		l.marks &^= kept
		if l.score >= minScore && !l.Is(lex.Blank) {
			candidates = append(candidates, candidate{l.score, int32(i)})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		if a.score == b.score {
			return cmp.Compare(a.index, b.index)
		}
		return cmp.Compare(b.score, a.score)
	})
	return candidates
}

// keep keeps a line and all that it belongs under, so that it is never read as part of another
// file, test or command.
func (s *selection) keep(i int) {
	for ; i >= 0 && !s.lines[i].has(kept); i = int(s.lines[i].parent) {
		l := &s.lines[i]
		l.marks |= kept
		*s.shown.at(l.text) = 1
		text := s.clean(l, &s.scratch)
		if s.layout.isLog() {
			text = text[lex.Timestamp(text):]
		}
		markers := 1 - s.touches(i, -1) - s.touches(i, 1)
		s.tokens += tokens.Estimate(text) + 1 + markers*markerTokens
		s.bytes += len(text) + 1 + markers*markerBytes
	}
}

// touches returns 1 if only a few blank lines part a line from a kept one in the direction step.
func (s *selection) touches(i, step int) int {
	for k := i + step; k >= 0 && k < len(s.lines) && (k-i)*step <= 3; k += step {
		if l := &s.lines[k]; l.has(kept) && (l.number-s.lines[i].number)*step <= 3 {
			return 1
		} else if !l.Is(lex.Blank) {
			break
		}
	}
	return 0
}

// linkParents points each line at the nearest one above that is indented less, or else at the last
// heading. A piece belongs under the start of its line. It returns the last line's index, whose
// ancestors are the lines that are still open.
func linkParents(lines []line) (last int32) {
	last = -1
	heading := int32(-1)
	for i := range lines {
		l := &lines[i]
		l.parent = last
		if l.has(continued) || l.Is(lex.Blank) || l.Is(lex.Rule) && l.Indent == 0 {
			continue
		}
		for l.parent >= 0 && l.parent != heading && lines[l.parent].Indent >= l.Indent {
			l.parent = lines[l.parent].parent
		}
		if l.Is(lex.Heading) {
			l.parent, heading = -1, int32(i)
		}
		last = int32(i)
	}
	return last
}

// shortlist returns a copy of the lines that could still be kept once more windows are known: the
// best, their neighbours, which may be cheaper to show than to mark, and those that the next window's
// lines may belong under.
func (j *job) shortlist(lines []line) []line {
	j.choose(lines, 1)
	for i := linkParents(lines); i >= 0; i = lines[i].parent {
		lines[i].marks |= kept
	}
	var short []line
	for i := range lines {
		if lines[i].has(kept) || i > 0 && lines[i-1].has(kept) {
			short = append(short, lines[i])
		}
	}
	return short
}

// fit chooses and renders the lines, with smaller shares of the limits until the body is within them.
func (j *job) fit(lines []line, counts causeCounts) Result {
	if result, fits := j.whole(lines); fits {
		return result
	}
	for share := float32(1); ; {
		j.choose(lines, share)
		result := j.render(lines, counts)
		excess := j.excess(result.Body)
		if excess <= 1 {
			return result
		}
		if share *= min(1/excess, 0.97); share < 0.01 {
			j.choose(lines, 0)
			if result = j.render(lines, counts); len(result.Body) > j.MaxBytes {
				return Result{}
			}
			return result
		}
	}
}

// excess returns how many times the tighter limit a body takes.
func (j *job) excess(body []byte) float32 {
	return max(float32(tokens.Estimate(body))/float32(j.TargetTokens), float32(len(body))/float32(j.MaxBytes))
}

// whole renders a text with lossless steps alone, if it fits that way.
func (j *job) whole(lines []line) (result Result, fits bool) {
	if j.layout.isLog() || len(lines) > j.TargetTokens {
		return result, false
	}
	size := 0
	for i := range lines {
		size += lines[i].end - lines[i].start
		lines[i].marks |= kept
	}
	if size > 4*j.MaxBytes {
		return result, false
	}
	result = j.render(lines, nil)
	return result, j.excess(result.Body) <= 1
}
