package jsondoc

import "slices"

// leading is how many of a container's first members are remembered for display.
const leading = 120

// A node is a value that may be shown. Its members are read when first needed, and only those
// that may be shown in turn, so the outline stays small however large the input is.
type node struct {
	piece
	key   []byte
	from  int // where the member starts, key included
	index int // its position among its siblings
	field *field

	opened  bool
	members []*node
	count   int // of all members
}

type outline struct {
	*profile
	root    *node // its members are the top-level pieces
	offsets []int // of all findings, ascending
	keep    int   // how many leading members to remember
}

func newOutline(p *profile, found []finding, keep int) *outline {
	o := &outline{profile: p, root: &node{piece: piece{end: len(p.data)}, opened: true}, offsets: offsetsOf(found), keep: keep}
	var last node
	for piece := range p.pieces() {
		last = node{piece: piece, from: piece.start, field: p.documents}
		o.consider(o.root, &last)
	}
	o.root.finish(last)
	return o
}

func offsetsOf(found []finding) []int {
	offsets := make([]int, len(found))
	for i, f := range found {
		offsets[i] = f.offset
	}
	slices.Sort(offsets)
	return offsets
}

// holdsAny reports whether one of the ascending offsets lies in n.
func (n *node) holdsAny(offsets []int) bool {
	at, _ := slices.BinarySearch(offsets, n.start)
	return at < len(offsets) && offsets[at] < n.end
}

func (o *outline) consider(parent, member *node) {
	member.index = parent.count
	parent.count++
	if member.index < o.keep || member.holdsAny(o.offsets) {
		kept := *member
		parent.members = append(parent.members, &kept)
	}
}

func (n *node) finish(last node) {
	if n.count > 0 && n.members[len(n.members)-1].index != last.index {
		n.members = append(n.members, &last)
	}
}

// open reads the members of a container.
func (o *outline) open(n *node) {
	if n.opened {
		return
	}
	n.opened = true
	object := o.isObject(n)
	c := cursor{o.data[:n.end], n.start + 1}
	var last node
	for from := c.pos; ; from = c.pos {
		key, ok := c.member(object)
		if !ok {
			break
		}
		last = node{piece: piece{start: c.pos}, key: key, from: firstToken(o.data, from), field: o.child(n.field, key, n.count)}
		c.skip()
		last.end = c.pos
		if n.form == cut && last.end == n.end {
			last.form = cut
		}
		o.consider(n, &last)
	}
	n.finish(last)
}

func (o *outline) isObject(n *node) bool {
	return n != o.root && n.form != text && o.data[n.start] == '{'
}

func (o *outline) isContainer(n *node) bool { return n.form != text && isOpener(o.data[n.start]) }

// firstToken returns the offset of the first byte from pos on that is neither filler nor a comma.
func firstToken(data []byte, pos int) int {
	for pos < len(data)-1 && (isFiller(data[pos]) || data[pos] == ',') {
		pos++
	}
	return pos
}

// lastToken is firstToken backwards, from the byte before pos.
func lastToken(data []byte, pos int) int {
	for pos--; pos > 0 && (isFiller(data[pos]) || data[pos] == ','); {
		pos--
	}
	return pos
}

// minify appends value without its white space. It gives up once that takes more than limit bytes.
func minify(out, value []byte, limit int) ([]byte, bool) {
	start := len(out)
	for i := 0; i < len(value); {
		end := i + 1
		if value[i] == '"' {
			end, _ = stringEnd(value[:min(len(value), i+limit+1)], i)
		}
		if !isFiller(value[i]) {
			out = append(out, value[i:end]...)
		}
		if len(out)-start > limit {
			return out[:start], false
		}
		i = end
	}
	return out, true
}
