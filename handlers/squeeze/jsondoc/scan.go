package jsondoc

const (
	// MaxDepth is the deepest nesting that is still read as JSON.
	MaxDepth = 512
	// convincing is how many bytes must parse before a value that is cut off, or shares its line with
	// text, counts as JSON. It keeps "[1] started" a line of text.
	convincing = 64
)

// A cursor reads JSON in place. It builds nothing, so memory does not grow with the input, and it
// takes the end of its data for the end of every open value, so a truncated document reads like a whole one.
type cursor struct {
	data []byte
	pos  int
}

// isFiller is true for white space, and for the BOM and stray bytes that may stand between tokens.
func isFiller(b byte) bool { return b <= ' ' || b >= 0x80 }

func isOpener(b byte) bool { return b == '{' || b == '[' }

func isCloser(b byte) bool { return b == '}' || b == ']' }

func isDigit(b byte) bool { return b-'0' <= 9 }

// peek moves to the next token and returns its first byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.pos < len(c.data); c.pos++ {
		if b := c.data[c.pos]; !isFiller(b) {
			return b
		}
	}
	return 0
}

// scalar reads the string, number or literal at the cursor.
func (c *cursor) scalar() []byte {
	start := c.pos
	if c.data[start] == '"' {
		c.pos, _ = stringEnd(c.data, start)
		return c.data[start:c.pos]
	}
	for c.pos++; c.pos < len(c.data); c.pos++ {
		if b := c.data[c.pos]; isFiller(b) || b == ',' || isCloser(b) {
			break
		}
	}
	return c.data[start:c.pos]
}

// stringEnd returns the offset after the string that opens at start, and whether it closes on its line.
func stringEnd(data []byte, start int) (int, bool) {
	for i := start + 1; i < len(data); i++ {
		switch data[i] {
		case '"':
			return i + 1, true
		case '\n':
			return i, false
		case '\\':
			if i+1 < len(data) && data[i+1] != '\n' {
				i++
			}
		}
	}
	return len(data), false
}

// member moves to the next value of the open container and returns its quoted key, if it has one.
// After the last value it steps over the closing bracket and returns false.
func (c *cursor) member(object bool) (key []byte, ok bool) {
	b := c.peek()
	if b == ',' {
		c.pos++
		b = c.peek()
	}
	if b == 0 {
		return nil, false
	}
	if isCloser(b) {
		c.pos++
		return nil, false
	}
	if object {
		key = c.scalar()
		c.peek()
		c.pos++
		c.peek()
	}
	return key, true
}

// skip steps over the value at the cursor.
func (c *cursor) skip() {
	if !isOpener(c.data[c.pos]) {
		c.scalar()
		return
	}
	for depth := 0; c.pos < len(c.data); {
		b := c.data[c.pos]
		if b == '"' {
			c.pos, _ = stringEnd(c.data, c.pos)
			continue
		}
		c.pos++
		if isOpener(b) {
			depth++
		} else if isCloser(b) {
			if depth--; depth == 0 {
				return
			}
		}
	}
}

// A checker finds how far a value is well formed.
type checker struct {
	cursor
	good    int // the offset after the last token at which the value can be cut
	tooDeep bool
}

func (c *checker) value(depth int) bool {
	switch b := c.peek(); {
	case isOpener(b):
		return c.container(b, depth)
	case b == '"':
		if !c.string() {
			return false
		}
	case b == 0 || !isLiteral(c.scalar()):
		return false
	}
	c.good = c.pos
	return true
}

func (c *checker) string() (closed bool) {
	c.pos, closed = stringEnd(c.data, c.pos)
	return closed
}

func (c *checker) accept(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.pos++
	return true
}

func (c *checker) container(opener byte, depth int) bool {
	if depth >= MaxDepth {
		c.tooDeep = true
		return false
	}
	c.pos++
	c.good = c.pos
	closer := opener + 2
	for first := true; !c.accept(closer); first = false {
		if !first && !c.accept(',') {
			return false
		}
		if c.peek() == closer {
			continue // after a trailing comma
		}
		if opener == '{' && (c.peek() != '"' || !c.string() || !c.accept(':')) {
			return false
		}
		if !c.value(depth + 1) {
			return false
		}
	}
	c.good = c.pos
	return true
}

// isLiteral accepts numbers and keywords, with those that Python writes.
func isLiteral(text []byte) bool {
	switch string(text) {
	case "true", "false", "null", "NaN", "Infinity", "-Infinity":
		return true
	}
	for _, b := range text {
		if !isDigit(b) && b != '.' && b != '-' && b != '+' && b|0x20 != 'e' {
			return false
		}
	}
	return isDigit(text[len(text)-1])
}
