package squeeze

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"dsh-shell-sidecar/handlers/squeeze/pipeline"
)

// A streamReader replaces the end of a stream, which is all that the host shows, with the whole of it.
// It serves one call.
type streamReader struct {
	*squeezer
	owner   string
	reached map[string]int // how far each job's file was read
	done    func()         // ends pipeline.Frugal
}

// read returns the contents of a file that a sandboxed command may have swapped for something else.
func (s *streamReader) read(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|noFollow, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !isPlainFile(path, info):
		return nil, errors.New("not a plain file")
	case info.Size() > pipeline.MaxStreamBytes:
		return nil, fmt.Errorf("larger than %d bytes", pipeline.MaxStreamBytes)
	}
	s.expect(int(info.Size()))
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// expect prepares to hold size bytes, until release.
func (s *streamReader) expect(size int) {
	if s.done == nil && size > pipeline.LargeBytes {
		s.done = pipeline.Frugal()
	}
}

func (s *streamReader) release() {
	if s.done != nil {
		s.done()
	}
}

// through returns the file up to the end of shown, and false if shown is not from that file.
func (s *streamReader) through(path string, shown []byte) ([]byte, bool) {
	const compared = 512
	if path == "" {
		return nil, false
	}
	data, err := s.read(path)
	if err != nil {
		s.env.Log.Debug().Err(err).Str("path", path).Msg("only the end of a stream is compressed")
		return nil, false
	}
	// The host has replaced invalid bytes, so only what follows the last of them can match.
	end := shown[max(0, len(shown)-compared):]
	if at := bytes.LastIndex(end, []byte("\uFFFD")); at >= 0 {
		end = end[at+len("\uFFFD"):]
	}
	end = bytes.TrimSuffix(end, []byte("\n"))
	at := bytes.LastIndex(data, end)
	if at < 0 || len(data) < len(shown)/3 {
		return nil, false
	}
	if at += len(end); at < len(data) && data[at] == '\n' {
		at++
	}
	return data[:at], true
}

func (s *streamReader) extendFromSpill(stream *pipeline.Stream, path string) bool {
	data, ok := s.through(path, stream.Data)
	if ok {
		stream.Data, stream.Path, stream.Partial = data, path, false
	}
	return ok
}

func (s *streamReader) extendFromOwnFile(stream *pipeline.Stream, path string) {
	data, err := s.read(path)
	if err != nil {
		s.env.Log.Debug().Err(err).Str("path", path).Msg("only a part of an output is compressed")
		stream.Partial = true
		return
	}
	stream.Data = data
	// A file in the runtime folder goes when the sidecar does, so it cannot serve as the original.
	if dir, err := s.env.RuntimeDir(); err == nil && !strings.HasPrefix(path, dir) {
		stream.Path = path
	}
}

// extendJob recovers what a job printed too fast for the host to keep, and reports whether that is all of it.
func (s *streamReader) extendJob(job Job, stdout, stderr *pipeline.Stream) bool {
	// The host does not say which stream overflowed, but such a stream fills its whole window.
	window := max(len(stdout.Data), len(stderr.Data)) * 9 / 10
	complete := true
	paths := []string{job.StdoutSpillPath, job.StderrSpillPath}
	for i, stream := range []*pipeline.Stream{stdout, stderr} {
		shown := len(stream.Data)
		if shown < window {
			continue
		}
		if !s.extendFromSpill(stream, paths[i]) {
			stream.Partial, complete = true, false
			continue
		}
		if s.reached == nil {
			s.reached = map[string]int{}
		}
		s.reached[paths[i]] = len(stream.Data)
		seen := max(0, min(s.progress.get(s.owner, paths[i]), len(stream.Data)-shown))
		seen = bytes.LastIndexByte(stream.Data[:seen], '\n') + 1
		stream.Earlier, stream.Data = stream.Data[:seen], stream.Data[seen:]
	}
	return complete
}

// commit notes that the model has now been shown what was read.
func (s *streamReader) commit() {
	for path, offset := range s.reached {
		s.progress.set(s.owner, path, offset)
	}
}

// progress remembers how much of each job's stream file an agent has been shown, so that a later
// read does not report the same errors again.
type progress struct {
	mu      sync.Mutex
	byOwner map[string]map[string]int
}

func (p *progress) get(owner, path string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byOwner[owner][path]
}

func (p *progress) set(owner, path string, offset int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byOwner == nil {
		p.byOwner = map[string]map[string]int{}
	}
	if p.byOwner[owner] == nil {
		p.byOwner[owner] = map[string]int{}
	}
	p.byOwner[owner][path] = offset
}

func (p *progress) forget(owner string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.byOwner, owner)
}
