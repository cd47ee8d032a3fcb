package squeeze

import (
	"bytes"
	"sync"
)

// progress remembers how much of each job's streams an agent has been shown, so that a later read
// does not report the same errors again.
type progress struct {
	mu      sync.Mutex
	byOwner map[string]map[jobStream]bookmark
}

type jobStream struct {
	job   string
	index int // 0 for stdout, 1 for stderr
}

// A bookmark is a place in a stream. The host gives no offsets, so a read that needed no file leaves only its ending.
type bookmark struct {
	offset int
	ending []byte
}

// in returns the place in the stream's data. If the ending occurs twice, it errs towards repeating lines.
func (b bookmark) in(data []byte) int {
	offset := min(b.offset, len(data))
	if at := bytes.Index(data[offset:], b.ending); at >= 0 {
		return pastLineFeed(data, offset+at+len(b.ending))
	}
	return offset
}

func (p *progress) get(owner string, stream jobStream) bookmark {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byOwner[owner][stream]
}

func (p *progress) set(owner string, stream jobStream, at bookmark) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byOwner == nil {
		p.byOwner = map[string]map[jobStream]bookmark{}
	}
	if p.byOwner[owner] == nil {
		p.byOwner[owner] = map[jobStream]bookmark{}
	}
	p.byOwner[owner][stream] = at
}

func (p *progress) forget(owner string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.byOwner, owner)
}
