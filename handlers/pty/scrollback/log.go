// Package scrollback keeps a terminal's text in bounded memory, and pages and
// searches it by line number.
package scrollback

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
)

// blockSize is how much text stays in memory.
const blockSize = 64 << 10

var newline = []byte{'\n'}

// ErrDropped is returned for text that the log no longer holds.
var ErrDropped = errors.New("the terminal's scrollback no longer holds that text")

// Log is an append-only text. Offsets and line numbers count from its very
// beginning, also after the oldest text has been dropped. Full blocks go to a
// ring in a file. It is safe for concurrent use.
type Log struct {
	dir       string
	maxBlocks int64

	mu   sync.Mutex // guards the fields below
	file *os.File
	// start is the first offset held, and sealed the first that is in memory.
	start, sealed int64
	recent        []byte
	// breaks counts the newlines before each block from start to sealed, inclusive.
	breaks   []int
	lineOpen bool
	closed   bool
}

// New returns a log that holds the last capacity bytes, using a file in dir once it needs one.
func New(dir string, capacity int64) *Log {
	return &Log{dir: dir, maxBlocks: max(1, capacity/blockSize), breaks: []int{0}}
}

// Append adds text, and a newline unless the line continues.
func (l *Log) Append(text []byte, continues bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write(text)
	if !continues {
		l.write(newline)
	}
	l.lineOpen = continues && (l.lineOpen || len(text) > 0)
}

func (l *Log) write(text []byte) {
	for len(text) > 0 {
		if len(l.recent) == blockSize {
			l.seal()
		}
		n := min(len(text), blockSize-len(l.recent))
		l.recent, text = append(l.recent, text[:n]...), text[n:]
	}
}

// seal moves the block in memory to the file. On a full disk it is dropped, with all before it.
func (l *Log) seal() {
	err := l.store()
	l.breaks = append(l.breaks, l.breaks[len(l.breaks)-1]+bytes.Count(l.recent, newline))
	l.sealed, l.recent = l.sealed+blockSize, l.recent[:0]
	keep := l.maxBlocks
	if err != nil {
		keep = 0
	}
	if drop := int64(len(l.breaks)-1) - keep; drop > 0 {
		l.start, l.breaks = l.start+drop*blockSize, l.breaks[drop:]
	}
}

func (l *Log) store() (err error) {
	if l.closed {
		return os.ErrClosed
	}
	if l.file == nil {
		if l.file, err = os.CreateTemp(l.dir, "scrollback-"); err != nil {
			return err
		}
		// Without a name no other agent can read it. Windows refuses, so Close tries again.
		_ = os.Remove(l.file.Name())
	}
	_, err = l.file.WriteAt(l.recent, l.position(l.sealed))
	return err
}

func (l *Log) position(offset int64) int64 { return offset % (l.maxBlocks * blockSize) }

// Close drops what is on disk.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil && !l.closed {
		_ = l.file.Close()
		_ = os.Remove(l.file.Name())
	}
	l.closed, l.start, l.breaks = true, l.sealed, l.breaks[len(l.breaks)-1:]
}

// Bounds returns the offsets between which text is held.
func (l *Log) Bounds() (start, end int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.start, l.sealed + int64(len(l.recent))
}

// LineOpen reports whether the last line lacks its newline.
func (l *Log) LineOpen() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lineOpen
}

// Lines counts all lines ever added, an open one included.
func (l *Log) Lines() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	count := l.breaks[len(l.breaks)-1] + bytes.Count(l.recent, newline)
	if l.lineOpen {
		count++
	}
	return count
}

// ReadAt implements [io.ReaderAt].
func (l *Log) ReadAt(into []byte, offset int64) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.readAt(into, offset)
}

func (l *Log) readAt(into []byte, offset int64) (total int, err error) {
	if offset < l.start {
		return 0, ErrDropped
	}
	for total < len(into) && offset < l.sealed {
		size := min(len(into)-total, int(blockSize-offset%blockSize))
		if _, err := l.file.ReadAt(into[total:total+size], l.position(offset)); err != nil {
			return total, err
		}
		total, offset = total+size, offset+int64(size)
	}
	if within := offset - l.sealed; within >= 0 && within < int64(len(l.recent)) {
		total += copy(into[total:], l.recent[within:])
	}
	if total < len(into) {
		return total, io.EOF
	}
	return total, nil
}

// Slice returns the text between two offsets, or as much of its end as is held.
func (l *Log) Slice(from, to int64) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.slice(max(from, l.start), to)
}

func (l *Log) slice(from, to int64) []byte {
	text := make([]byte, max(0, to-from))
	n, _ := l.readAt(text, from)
	return text[:n]
}

// block returns the nth block that is held.
func (l *Log) block(n int) (text []byte, offset int64) {
	if offset = l.start + int64(n)*blockSize; offset == l.sealed {
		return l.recent, offset
	}
	return l.slice(offset, offset+blockSize), offset
}

// LineAt returns the number, from 1, of the line that holds an offset.
func (l *Log) LineAt(offset int64) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	offset = max(offset, l.start)
	n := min(int((offset-l.start)/blockSize), len(l.breaks)-1)
	text, begins := l.block(n)
	return 1 + l.breaks[n] + bytes.Count(text[:min(int(offset-begins), len(text))], newline)
}

// OffsetOf returns where a line begins, within Bounds.
func (l *Log) OffsetOf(line int) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := len(l.breaks) - 1
	for n > 0 && l.breaks[n] >= line-1 {
		n--
	}
	text, offset := l.block(n)
	return offset + int64(lengthOfLines(text, line-1-l.breaks[n]))
}

// lengthOfLines returns the length of text's first count lines.
func lengthOfLines(text []byte, count int) (length int) {
	for range count {
		end := bytes.IndexByte(text[length:], '\n')
		if end < 0 {
			return len(text)
		}
		length += end + 1
	}
	return length
}
