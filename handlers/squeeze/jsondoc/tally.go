package jsondoc

import "math"

// A tally counts distinct values, up to maxDistinct of them.
type tally struct {
	index    map[uint64]int
	entries  []entry
	total    int
	overflow int // occurrences of values that found no room
}

type entry struct {
	count    int
	example  []byte
	surprise float64
}

func (t *tally) add(hash uint64, example []byte) {
	t.total++
	if at, ok := t.index[hash]; ok {
		t.entries[at].count++
		return
	}
	if len(t.entries) == maxDistinct {
		t.overflow++
		return
	}
	if t.index == nil {
		t.index = map[uint64]int{}
	}
	t.index[hash] = len(t.entries)
	t.entries = append(t.entries, entry{count: 1, example: example})
}

func isRare(count, total int) bool { return count*12 <= total }

// settle works out the surprise of each value. A rare value stands out unless values about as rare are common.
func (t *tally) settle() {
	for i, e := range t.entries {
		if !isRare(e.count, t.total) {
			continue
		}
		alike := t.overflow
		for _, other := range t.entries {
			if other.count <= 4*e.count && isRare(other.count, t.total) {
				alike += other.count
			}
		}
		t.entries[i].surprise = surprise(e.count, alike, t.total)
	}
}

func (t *tally) countOf(hash uint64) int {
	if at, ok := t.index[hash]; ok {
		return t.entries[at].count
	}
	return 1
}

// surprise says in bits how much a value stands out.
func (t *tally) surprise(hash uint64) float64 {
	if at, ok := t.index[hash]; ok {
		return t.entries[at].surprise
	}
	return surprise(1, t.overflow+maxDistinct, t.total)
}

// surprise is 0 in a field such as a name, where rare values are the rule.
func surprise(count, unusual, total int) float64 {
	if !isRare(count, total) || unusual*6 > total {
		return 0
	}
	return (math.Log2(float64(total)/float64(max(count, 1))) + math.Log2(float64(total)/float64(max(unusual, 1)))) / 2
}

// numbers describes the spread of a numeric field.
type numbers struct {
	count, negative    int
	least, most        float64
	leastText, topText []byte
	magnitudes         *[magnitudeCount]int
	usual              int // the magnitude that 19 values in 20 stay within
	far                int // the magnitude that only the largest few reach
}

const magnitudeCount = 96

// magnitude is the binary exponent of number, moved into the range of numbers.magnitudes.
func magnitude(number float64) int {
	if number == 0 {
		return 0
	}
	_, exponent := math.Frexp(number)
	return min(max(exponent+24, 0), magnitudeCount-1)
}

func (n *numbers) add(number float64, written []byte) {
	if n.count == 0 {
		n.magnitudes = new([magnitudeCount]int)
	}
	if n.count == 0 || number < n.least {
		n.least, n.leastText = number, written
	}
	if n.count == 0 || number > n.most {
		n.most, n.topText = number, written
	}
	if number < 0 {
		n.negative++
	}
	n.count++
	n.magnitudes[magnitude(number)]++
}

func (n *numbers) settle() {
	if n.count == 0 {
		return
	}
	for seen := n.magnitudes[0]; seen < n.count-max(1, n.count/20); seen += n.magnitudes[n.usual] {
		n.usual++
	}
	// Of a long tail only the far end is of interest.
	const mostOutliers = 6
	n.far = magnitude(max(n.most, -n.least))
	for beyond := n.magnitudes[n.far]; n.far > 0 && beyond+n.magnitudes[n.far-1] <= mostOutliers; beyond += n.magnitudes[n.far] {
		n.far--
	}
}

// surprise says how far number lies outside the usual range, in about the units of tally.surprise.
func (n *numbers) surprise(number float64) float64 {
	const fewest, farEnough = 12, 3
	if n.count < fewest {
		return 0
	}
	if number < 0 && isRare(n.negative, n.count) {
		return surprise(n.negative, n.negative, n.count)
	}
	if distance := magnitude(number) - n.usual; n.usual > 0 && distance >= farEnough && magnitude(number) >= n.far {
		return float64(min(distance+2, 14))
	}
	return 0
}
