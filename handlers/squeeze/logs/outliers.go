package logs

import (
	"hash/maphash"
	"slices"

	"dsh-shell-sidecar/handlers/squeeze/logs/lex"
)

const (
	// Shapes with fewer lines, or a smaller share of the window, have no norm to depart from.
	minProfileLines = 30
	minProfileShare = 25 // one line in this many
	maxColumns      = 24
	maxCategories   = 24
	topValues       = 5
)

// A column gathers one field over the lines of one shape.
type column struct {
	categories []category // nil once the field has shown too many values
	varied     bool
	top        [topValues]measure
	sum        float64
}

type category struct {
	hash        uint64
	first, seen int
}

type measure struct {
	value float64
	line  int
}

type profile struct {
	columns [maxColumns]column
	lines   int
}

// scoreOutliers finds, among lines that look alike, those with a rare value or a far larger number
// in one field: the one 502, the one slow request.
func (s *scanner) scoreOutliers(j *job, lines []line) {
	threshold := int32(max(minProfileLines, len(lines)/minProfileShare))
	uniform := 0
	for i, count := range s.shapeCounts {
		if count >= threshold && !lines[i].Is(lex.Blank) {
			uniform++
		}
	}
	if uniform*3 < len(lines) {
		return
	}
	profiles := map[uint64]*profile{}
	for i := range lines {
		l := &lines[i]
		if s.shapeCounts[i] < threshold || l.Is(lex.Blank|lex.Frame) || l.Signal > lex.Pass || l.has(continued) {
			continue
		}
		p := profiles[l.Shape]
		if p == nil {
			p = new(profile)
			profiles[l.Shape] = p
		}
		p.add(lex.Message(j.clean(l, &s.scratch)), i)
	}
	for _, p := range profiles {
		for c := range p.columns {
			p.columns[c].outliers(p.lines, func(i int) {
				lines[i].raise(outlierScore)
				lines[i].marks |= notable
			})
		}
	}
}

func isSeparator(c byte) bool { return c <= ' ' || c == '=' || c == ',' || c == '"' || c == '(' }

func (p *profile) add(text []byte, index int) {
	p.lines++
	for i, c := 0, 0; c < maxColumns; c++ {
		for i < len(text) && isSeparator(text[i]) {
			i++
		}
		start := i
		for i < len(text) && !isSeparator(text[i]) {
			i++
		}
		if start == i {
			return
		}
		p.columns[c].add(text[start:i], index)
	}
}

func (c *column) add(field []byte, index int) {
	if value, ok := leadingNumber(field); ok {
		c.sum += value
		for k := topValues - 1; k >= 0 && value > c.top[k].value; k-- {
			if k+1 < topValues {
				c.top[k+1] = c.top[k]
			}
			c.top[k] = measure{value, index}
		}
	}
	if c.varied {
		return
	}
	hash := maphash.Bytes(textSeed, field)
	switch k := slices.IndexFunc(c.categories, func(known category) bool { return known.hash == hash }); {
	case k >= 0:
		c.categories[k].seen++
	case len(c.categories) < maxCategories:
		c.categories = append(c.categories, category{hash, index, 1})
	default:
		c.categories, c.varied = nil, true
	}
}

// leadingNumber reads a quantity such as 12, 4.5ms or 80%. A hash or an address is none.
func leadingNumber(field []byte) (value float64, ok bool) {
	scale := 0.0
	for i, c := range field {
		switch {
		case c >= '0' && c <= '9' && scale == 0:
			value = value*10 + float64(c-'0')
		case c >= '0' && c <= '9':
			value += float64(c-'0') * scale
			scale /= 10
		case c == '.' && scale == 0 && i > 0:
			scale = 0.1
		default:
			return value, i > 0 && len(field)-i <= len("KiB)") && !slices.ContainsFunc(field[i:], func(c byte) bool { return c >= '0' && c <= '9' })
		}
	}
	return value, true
}

func (c *column) outliers(lines int, found func(index int)) {
	rare := slices.DeleteFunc(c.categories, func(known category) bool { return known.seen*50 > lines })
	if len(rare) <= topValues {
		for _, known := range rare {
			found(known.first)
		}
	}
	// Everything above a wide gap near the top stands out, and so does a maximum far above the mean.
	for k, above := topValues-2, false; k >= 0; k-- {
		above = above || c.top[k].value > 4*c.top[k+1].value && c.top[k+1].value > 0
		if above || k == 0 && c.top[0].value > 20*c.sum/float64(lines) {
			found(c.top[k].line)
		}
	}
}
