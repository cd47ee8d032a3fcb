// Package tokens estimates how many tokens a text costs a DeepSeek model, without its vocabulary.
package tokens

// A class groups the bytes that a tokenizer treats alike.
const (
	newline = iota
	space
	vowel
	consonant
	upper
	digit
	punct
	control
	lead2
	lead3
	lead4
	trail
	classes = 16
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
	case b < 0x80:
		return punct
	case b < 0xc0:
		return trail
	case b < 0xe0:
		return lead2
	case b < 0xf0:
		return lead3
	}
	return lead4
}

// cost holds hundredths of a token for a byte of one class (column) after a byte of another (row).
var cost = [classes][classes]uint8{
	newline:   {10, 60, 100, 100, 100, 100, 100, 100, 100, 100, 200, 100},
	space:     {100, 6, 100, 100, 100, 190, 100, 100, 100, 100, 200, 100},
	vowel:     {100, 0, 5, 5, 90, 100, 90, 100, 60, 100, 200, 100},
	consonant: {100, 0, 5, 15, 90, 100, 90, 100, 60, 100, 200, 100},
	upper:     {100, 0, 5, 20, 30, 100, 90, 100, 60, 100, 200, 100},
	digit:     {100, 0, 100, 100, 100, 25, 100, 100, 100, 100, 200, 100},
	punct:     {10, 0, 40, 40, 60, 100, 20, 100, 100, 100, 200, 100},
	control:   {100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 200, 100},
	trail:     {50, 0, 40, 40, 100, 100, 100, 100, 30, 60, 200, 0},
}

// Estimate returns about how many tokens text takes. It makes one pass and allocates nothing.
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
