package jsondoc

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Unwrap splits data that is one long string in a small envelope, as APIs return a log or a file.
// It returns the envelope with a marker in the string's place, and the string's text.
func Unwrap(data []byte) (envelope, content []byte, ok bool) {
	// The text is a copy, so the largest inputs are left to Compress.
	const largestEnvelope, largestInput = 2000, 32 << 20
	if len(data) < 4*largestEnvelope || len(data) > largestInput {
		return nil, nil, false
	}
	for end := 0; end < largestEnvelope; {
		at := bytes.IndexByte(data[end:largestEnvelope], '"')
		if at < 0 {
			break
		}
		start := end + at
		var closed bool
		if end, closed = stringEnd(data, start); !closed || len(data)-(end-start) > largestEnvelope {
			continue
		}
		content, err := jsontext.AppendUnquote(make([]byte, 0, end-start), data[start:end])
		envelope = slices.Concat(bytes.TrimPrefix(data[:start], byteOrderMark), []byte("[… a string, shown decoded below]"), data[end:])
		return newLine(envelope), content, err == nil
	}
	return nil, nil, false
}
