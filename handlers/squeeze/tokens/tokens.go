// Package tokens estimates how many tokens a text costs a DeepSeek model, without its vocabulary.
package tokens

import "strings"

// A class groups the bytes that a tokenizer treats alike.
const (
	newline = iota
	space
	vowel
	consonant
	upper
	digit
	punct
	rule // punctuation that comes in long runs
	control
	lead2 // the first byte of a two-byte character
	lead3
	han // the first byte of a Chinese character
	lead4
	trail
	classes = 16 // a power of two, so that indexing needs no bounds check
)

var classOf = func() (table [256]uint8) {
	for b := range table {
		table[b] = classify(byte(b))
	}
	return table
}()

func classify(b byte) uint8 {
	switch {
	case b == '\n' || b == '\r':
		return newline
	case b == ' ' || b == '\t':
		return space
	case b == 'a' || b == 'e' || b == 'i' || b == 'o' || b == 'u' || b == 'y':
		return vowel
	case b >= 'a' && b <= 'z':
		return consonant
	case b >= 'A' && b <= 'Z':
		return upper
	case b >= '0' && b <= '9':
		return digit
	case b < ' ' || b == 0x7f:
		return control
	case strings.IndexByte("-=_.*#~", b) >= 0:
		return rule
	case b < 0x80:
		return punct
	case b < 0xc0:
		return trail
	case b < 0xe0:
		return lead2
	case b >= 0xe4 && b <= 0xe9:
		return han
	case b < 0xf0:
		return lead3
	}
	return lead4
}

// cost holds hundredths of a token for a byte of one class (column) after a byte of another (row).
// It is a least-squares fit to the DeepSeek V3 tokenizer, on logs, JSON, HTML, code and prose in several languages.
var cost = [classes][classes]uint8{
	newline:   {141, 84, 79, 46, 52, 75, 90, 74, 115, 99, 102, 97, 200, 0},
	space:     {155, 3, 31, 43, 92, 155, 88, 86, 122, 127, 68, 107, 200, 0},
	vowel:     {79, 0, 3, 13, 64, 100, 93, 90, 103, 103, 103, 100, 200, 0},
	consonant: {116, 26, 5, 18, 64, 141, 66, 54, 95, 136, 76, 100, 200, 0},
	upper:     {97, 0, 3, 36, 35, 116, 54, 84, 94, 104, 99, 100, 200, 0},
	digit:     {103, 8, 109, 81, 67, 23, 123, 104, 93, 101, 99, 98, 200, 0},
	punct:     {19, 17, 87, 70, 82, 96, 15, 13, 85, 99, 84, 95, 200, 0},
	rule:      {95, 0, 63, 65, 56, 96, 20, 5, 130, 99, 96, 97, 200, 0},
	control:   {100, 0, 100, 100, 100, 100, 117, 104, 105, 100, 100, 100, 200, 0},
	lead2:     {100, 0, 100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 200, 0},
	lead3:     {100, 0, 100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 200, 0},
	han:       {100, 0, 100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 200, 0},
	lead4:     {100, 0, 100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 200, 0},
	trail:     {54, 21, 104, 144, 101, 94, 96, 92, 84, 18, 83, 58, 200, 0},
}

// Estimate returns about how many tokens text takes. That is never more than its bytes.
func Estimate(text []byte) int {
	hundredths, previous := 0, uint8(newline)
	for _, b := range text {
		class := classOf[b]
		hundredths += int(cost[previous%classes][class%classes])
		previous = class
	}
	return min((hundredths+99)/100, len(text))
}

// Sample is Estimate for text of any size: of a long text it reads evenly spaced windows.
func Sample(text []byte) int {
	const windows, window = 128, 2 << 10
	if len(text) <= windows*window {
		return Estimate(text)
	}
	sum, stride := 0, len(text)/windows
	for i := range windows {
		sum += Estimate(text[i*stride:][:window])
	}
	return int(int64(sum) * int64(len(text)) / (windows * window))
}
