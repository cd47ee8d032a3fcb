package scrollback

import (
	"bytes"
	"context"
	"regexp"
	"unicode/utf8"
)

const (
	// overlap is the longest match that is still found across two pieces of a long line.
	overlap = 4 << 10
	// matchContext is how much of a long line is shown on each side of a match.
	matchContext = 200
)

// Range is the text between two offsets.
type Range struct{ From, To int64 }

// Len is the range's size in bytes.
func (r Range) Len() int64 { return r.To - r.From }

// Head returns the start of a range: at most maxLines lines and maxBytes
// bytes. It ends with a whole line, unless the first is too long.
func (l *Log) Head(of Range, maxLines int, maxBytes int64) []byte {
	text := l.Slice(of.From, min(of.To, of.From+maxBytes))
	length := lengthOfLines(text, maxLines)
	if length < len(text) || of.Len() <= maxBytes {
		return text[:length]
	}
	if end := bytes.LastIndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return wholeCharacters(text)
}

// Tail returns the end of a range, at most maxBytes of it. It begins with a
// whole line, unless the last is too long.
func (l *Log) Tail(of Range, maxBytes int64) []byte {
	if of.Len() <= maxBytes {
		return l.Slice(of.From, of.To)
	}
	text := l.Slice(of.To-maxBytes, of.To)
	if begin := bytes.IndexByte(text, '\n') + 1; begin > 0 && begin < len(text) {
		return text[begin:]
	}
	return fromCharacter(text)
}

// wholeCharacters drops a character that was cut at the end of text.
func wholeCharacters(text []byte) []byte {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return text[:i]
		}
	}
	return text
}

// fromCharacter drops a character that was cut at the start of text.
func fromCharacter(text []byte) []byte {
	for len(text) > 0 && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}

// Match is a line that a search found. Of a long line, Text is the part that
// begins at byte Column, counted from 1.
type Match struct {
	Line, Column int
	Text         string
}

// Search calls found for each matching line of a range, until it returns
// false. A very long line can be found once in each of its pieces.
func (l *Log) Search(ctx context.Context, within Range, pattern *regexp.Regexp, found func(Match) bool) error {
	line, column := l.LineAt(within.From), 1
	for within.Len() > 0 && ctx.Err() == nil {
		if start, _ := l.Bounds(); within.From < start {
			return ErrDropped
		}
		piece := l.Head(within, blockSize, blockSize)
		if len(piece) == 0 {
			return ErrDropped
		}
		advance := len(piece)
		if piece[advance-1] != '\n' && int64(advance) < within.Len() {
			advance -= overlap
		}
		for text := range bytes.Lines(piece) {
			body, ended := bytes.CutSuffix(text, newline)
			if at := pattern.FindIndex(body); at != nil && at[0] < advance && !found(excerpt(body, at, line, column)) {
				return nil
			}
			if column += advance; ended {
				line, column = line+1, 1
			}
		}
		within.From += int64(advance)
	}
	return ctx.Err()
}

func excerpt(text []byte, at []int, line, column int) Match {
	if len(text) <= 4*matchContext {
		return Match{line, column, string(text)}
	}
	end := min(len(text), min(at[1], at[0]+2*matchContext)+matchContext)
	part := fromCharacter(text[max(0, at[0]-matchContext):end])
	return Match{line, column + end - len(part), string(wholeCharacters(part))}
}

// Watcher looks for a pattern in a growing log, reading each part of it about once.
type Watcher struct {
	Log     *Log
	Pattern *regexp.Regexp
	From    int64
}

// Found reports whether the pattern is in the log up to end, followed by unlogged.
func (w *Watcher) Found(ctx context.Context, end int64, unlogged []byte) bool {
	for ctx.Err() == nil {
		start, _ := w.Log.Bounds()
		w.From = max(w.From, start)
		text := w.Log.Head(Range{w.From, end}, blockSize, blockSize)
		if w.From+int64(len(text)) >= end || len(text) == 0 {
			w.From += keptFrom(text)
			return len(text)+len(unlogged) > 0 && w.Pattern.Match(append(text, unlogged...))
		}
		if w.Pattern.Match(text) {
			return true
		}
		w.From += max(keptFrom(text), int64(len(text))/2, 1)
	}
	return false
}

// keptFrom says where the part of text begins that a later match could include.
func keptFrom(text []byte) int64 {
	from := len(text) - overlap
	if from <= 0 {
		return 0
	}
	return int64(from + bytes.IndexByte(text[from:], '\n') + 1)
}
