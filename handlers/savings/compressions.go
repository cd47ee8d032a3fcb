package savings

import (
	"path/filepath"
	"slices"
	"strings"

	"dsh-shell-sidecar/handlers"
)

// noticePrefix starts every compressed result.
const noticePrefix = "[dsh-tool-squeeze]"

type compression struct {
	Compression
	owner, callID string
	// source is set once the result has been counted.
	source string
}

// Compressed notes a compression, which counts once its result has reached the model.
func (b *Book) Compressed(call *handlers.Call, made Compression) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compressions = appendWithin(maxCompressions, b.compressions, &compression{Compression: made, owner: call.Owner, callID: call.CallID})
}

// claim returns a call's compression, unless the host gave up on it and sent the result unchanged.
func (b *Book) claim(r result) *compression {
	if !strings.Contains(r.Sample, noticePrefix) {
		return nil
	}
	for _, made := range slices.Backward(b.compressions) {
		if made.source == "" && made.owner == r.Session && made.callID == r.CallID {
			return made
		}
	}
	return nil
}

// revisited returns the source of the original that a call names, or "". File
// names are compared, since they are random and their folder can be spelled in many ways.
func (b *Book) revisited(r result) string {
	for _, made := range slices.Backward(b.compressions) {
		for _, path := range made.Originals {
			if name := filepath.Base(path); strings.HasSuffix(r.Path, name) || strings.Contains(r.Command, name) {
				return made.source
			}
		}
	}
	return ""
}
