package pipeline

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"unicode/utf8"
)

// isBinary is true when control bytes are common at the start, in the middle and at the end.
// A single NUL does not count, because it separates names or is half of a UTF-16 character.
func isBinary(data []byte) bool {
	const window = 2048
	size := min(window, len(data))
	for _, at := range []int{0, (len(data) - size) / 2, len(data) - size} {
		control, previous := 0, byte(1)
		for _, b := range data[at : at+size] {
			if isControl(b) && (b != 0 || previous == 0) {
				control++
			}
			previous = b
		}
		if control*16 <= size {
			return false
		}
	}
	return true
}

func isControl(b byte) bool { return b < '\a' || b > '\r' && b < ' ' && b != 0x1b }

// processBinary keeps only the text before and after binary data, such as headers or an error message.
func (j *job) processBinary(s Stream, budget amount) *result {
	if !j.config.Processors.Text {
		return nil
	}
	room := min(budget.tokens, budget.bytes, len(s.Data)) / 4
	head, tail := s.Data[:room], s.Data[len(s.Data)-room:]
	head = head[:bytes.LastIndexByte(head[:textLength(slices.All(head))], '\n')+1]
	tail = tail[len(tail)-textLength(slices.Backward(tail)):]
	for len(tail) > 0 && !utf8.Valid(tail) {
		tail = tail[1:]
	}
	const shortestMessage = 12
	if len(tail) < shortestMessage {
		tail = nil
	}
	marker := fmt.Appendf(nil, "[… %d bytes of binary data]\n", len(s.Data)-len(head)-len(tail))
	original := file{name: s.Name + ".bin", path: s.Path, notes: []string{"binary"}, write: copyOf(s.Data)}
	return &result{processor: Text, body: slices.Concat(head, marker, tail), original: original}
}

// textLength counts the bytes before the first control byte.
func textLength(data iter.Seq2[int, byte]) (length int) {
	for _, b := range data {
		if isControl(b) {
			break
		}
		length++
	}
	return length
}
