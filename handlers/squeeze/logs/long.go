package logs

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"dsh-shell-sidecar/handlers/squeeze/wrap"
)

// A longLine is one that the host's read tool would cut, and its place in the wrapped copy.
type longLine struct {
	number, start int
	wrap.Entry
}

// findLongLines strides over the data, since any stretch of that length without a line feed is one.
func (j *job) findLongLines() {
	number, counted := j.FirstLine, 0
	for start := 0; start+wrap.LongLine < len(j.data); {
		if n := bytes.LastIndexByte(j.data[start:][:wrap.LongLine+1], '\n'); n >= 0 {
			start += n + 1
			continue
		}
		end := lineEnd(j.data, start)
		number, counted = number+bytes.Count(j.data[counted:start], newline), start
		j.long = append(j.long, longLine{number, start, j.sheet.Add("line "+strconv.Itoa(number), j.data[start:end])})
		start = end + 1
	}
}

// longLineIn returns the first long line among count lines from the one numbered first, or nil.
func (j *job) longLineIn(first, count int) *longLine {
	i, _ := slices.BinarySearchFunc(j.long, first, func(l longLine, number int) int { return cmp.Compare(l.number, number) })
	if i == len(j.long) || j.long[i].number >= first+count {
		return nil
	}
	return &j.long[i]
}
