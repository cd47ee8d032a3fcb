package logs

import "math/bits"

// A table maps hashes to numbers. It is several times faster than a map, and is reused between windows.
type table struct {
	slots []slot
	spare []slot // the other buffer, to grow into
	used  int
	shift int
}

type slot struct {
	key   uint64
	value int32
	taken bool
}

// reset empties the table and sizes it for about n keys.
func (t *table) reset(n int) {
	size := 1 << bits.Len(uint(max(n+n/2, 64)))
	if cap(t.slots) < size {
		t.slots = make([]slot, size)
	} else {
		t.slots = t.slots[:size]
		clear(t.slots)
	}
	t.used, t.shift = 0, 64-bits.TrailingZeros(uint(size))
}

// at returns the value for key, which starts at 0. The pointer is valid until the next call.
func (t *table) at(key uint64) *int32 {
	for i := int(key * 0x9e3779b97f4a7c15 >> t.shift); ; i++ {
		s := &t.slots[i&(len(t.slots)-1)]
		switch {
		case s.taken && s.key == key:
			return &s.value
		case s.taken:
		case t.used >= len(t.slots)*3/4:
			t.grow()
			return t.at(key)
		default:
			s.key, s.taken = key, true
			t.used++
			return &s.value
		}
	}
}

// next adds one to the value for key and returns what it was.
func (t *table) next(key uint64) int {
	value := t.at(key)
	*value++
	return int(*value - 1)
}

func (t *table) grow() {
	old := t.slots
	t.slots, t.spare = t.spare, old
	t.reset(len(old))
	for _, s := range old {
		if s.taken {
			*t.at(s.key) = s.value
		}
	}
}
