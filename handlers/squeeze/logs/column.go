package logs

import (
	"hash/maphash"
	"slices"
)

const (
	maxCategories = 24
	// A value is rare on one line in rareShare. Up to rareLines are all kept; of more, the first.
	rareShare = 40
	rareLines = 32
	// extremes is how many rare values, and how many numbers at each end of the range, can stand out.
	extremes = 5
)

// A column gathers one field over the lines of a profile.
type column struct {
	fields     int
	categories []category // nil once the field has shown too many values
	varied     bool

	numbers   int
	sum       float64
	high, low podium   // low holds the numbers negated
	others    category // the fields that are no number
}

// A category is the lines that share one value.
type category struct {
	hash  uint64
	seen  int
	lines []int // the first rareLines
}

func (c *category) add(index int) {
	if c.seen++; c.seen <= rareLines {
		c.lines = append(c.lines, index)
	}
}

func (c *category) report(found func(index int, score float32)) {
	for n, index := range c.lines {
		if n == 0 {
			found(index, outlierScore)
		} else if c.seen <= rareLines {
			found(index, laterOutlierScore)
		}
	}
}

// A podium holds the largest numbers, in falling order.
type podium []measure

type measure struct {
	value float64
	line  int
}

func (p *podium) add(value float64, line int) {
	at := len(*p)
	for at > 0 && value > (*p)[at-1].value {
		at--
	}
	if at < extremes {
		*p = slices.Insert((*p)[:min(len(*p), extremes-1)], at, measure{value, line})
	}
}

// report finds everything above a gap that is wider than the range of the rest, which starts at floor.
func (p podium) report(floor float64, found func(index int, score float32)) {
	for k, above := len(p)-2, false; k >= 0; k-- {
		if above = above || p[k].value-p[k+1].value > p[k+1].value-floor; above {
			found(p[k].line, outlierScore)
		}
	}
}

func (c *column) add(field []byte, index int) {
	c.fields++
	if value, ok := leadingNumber(field); ok {
		c.numbers++
		c.sum += value
		c.high.add(value, index)
		c.low.add(-value, index)
	} else {
		c.others.add(index)
	}
	if c.varied {
		return
	}
	hash := maphash.Bytes(textSeed, field)
	switch k := slices.IndexFunc(c.categories, func(known category) bool { return known.hash == hash }); {
	case k >= 0:
		c.categories[k].add(index)
	case len(c.categories) < maxCategories:
		c.categories = append(c.categories, category{hash, 1, []int{index}})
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

// isRegular reports whether nearly all of the lines have a number here, or one of a few values.
func (c *column) isRegular(lines int) bool {
	return c.numbers*20 > lines*19 || c.fields*20 > lines*19 && !c.varied && len(c.categories) <= maxCategories/2
}

func (c *column) outliers(lines int, found func(index int, score float32)) {
	if c.fields*2 < lines {
		return
	}
	rare := slices.DeleteFunc(c.categories, func(known category) bool { return known.seen*rareShare > c.fields })
	for i := 0; i < len(rare) && len(rare) <= extremes; i++ {
		rare[i].report(found)
	}
	if c.numbers*2 < c.fields {
		return
	}
	if c.others.seen <= extremes {
		c.others.report(found)
	}
	c.high.report(-c.low[len(c.low)-1].value, found)
	c.low.report(-c.high[len(c.high)-1].value, found)
	if c.high[0].value > 20*c.sum/float64(c.numbers) {
		found(c.high[0].line, outlierScore)
	}
}
