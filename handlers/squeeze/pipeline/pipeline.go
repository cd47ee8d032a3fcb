// Package pipeline compresses one tool result: it chooses a processor for each stream, shares the
// budget among them, retains the originals and writes the notice.
package pipeline

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"dsh-shell-sidecar/handlers/squeeze/exact"
	"dsh-shell-sidecar/handlers/squeeze/tokens"
)

// MaxStreamBytes is the size of the largest stream that is compressed.
const MaxStreamBytes = 128 << 20

// The host's default caps on a result: bytes until DSH 0.1.7, tokens since.
const (
	HostBytes  = 50_000
	hostTokens = 12_500
)

// A Part is a piece of a result: the host's own words, which always stay, or a program's output.
type Part struct {
	Text   string
	Stream *Stream
}

// A Stream is one output of a program.
type Stream struct {
	// Name tells the streams of one result apart, as "stdout" and "stderr" do.
	Name string
	Data []byte
	// Path names a file that holds Data already, after the whole lines in Earlier.
	Path    string
	Earlier []byte
	// Partial says that the host kept only this end of a longer output.
	Partial bool
}

// Input is a result, and what is known about where it came from.
type Input struct {
	Parts      []Part
	Command    string
	PowerShell bool
	ExitCode   int
	// Rewritten says that the output is rtk's version of the command's.
	Rewritten bool
	// Clipped says that the host would have shown only some of the streams' data.
	Clipped bool
	// InlineBytes is the host's cap on a result. Zero means HostBytes.
	InlineBytes int
}

// Output is a compressed result.
type Output struct {
	Text string
	// Processor handled the largest stream.
	Processor Processor
	Tokens    int
	// Originals are the paths that the notice names.
	Originals []string
}

// A Retainer stores what write produces, and returns the path that the model can read it at.
type Retainer func(name string, write func(io.Writer) error) (path string, err error)

// Squeeze compresses a result. It returns nil when the result should stay as it is, with an error if
// that is because an original could not be retained.
func Squeeze(config Config, in Input, retain Retainer) (*Output, error) {
	in.InlineBytes = cmp.Or(in.InlineBytes, HostBytes)
	size := in.size()
	shownWhole := !in.Clipped && size.bytes <= in.InlineBytes
	if !config.Enabled || size.tokens < config.MinTokens || shownWhole && exact.Asks(in.Command, in.PowerShell) {
		return nil, nil
	}
	in.Parts = inSections(in.Parts)
	j := job{config: config, in: in, before: size.tokens, results: map[*Stream]*result{}}
	j.fitsWhole = size.within(j.target())
	if !j.compress() {
		return nil, nil
	}
	// The first test spares the disk; the second has the real paths.
	if !j.worthwhile(j.render(), size) {
		return nil, nil
	}
	originals, err := j.retain(retain)
	if err != nil {
		return nil, err
	}
	text := j.render()
	if !j.worthwhile(text, size) {
		return nil, nil
	}
	return &Output{Text: text, Processor: j.largest, Tokens: tokens.Estimate([]byte(text)), Originals: originals}, nil
}

// An amount is a size or a budget, in both units that limit a result.
type amount struct{ tokens, bytes int }

func measure(data []byte) amount { return amount{tokens.Sample(data), len(data)} }

func (a amount) minus(b amount) amount { return amount{a.tokens - b.tokens, a.bytes - b.bytes} }

func (a amount) over(parts int) amount { return amount{a.tokens / parts, a.bytes / parts} }

func (a amount) within(b amount) bool { return a.tokens <= b.tokens && a.bytes <= b.bytes }

func (p Part) data() []byte {
	if p.Stream != nil {
		return p.Stream.Data
	}
	return []byte(p.Text)
}

func (in Input) size() (total amount) {
	for _, part := range in.Parts {
		size := measure(part.data())
		total = amount{total.tokens + size.tokens, total.bytes + size.bytes}
	}
	return total
}

// A job is the state of one Squeeze.
type job struct {
	config    Config
	in        Input
	before    int
	fitsWhole bool                // under the target as it is
	results   map[*Stream]*result // of the streams that are compressed
	largest   Processor
}

// limit is what a compressed result must never exceed.
func (j *job) limit() amount {
	return amount{min(j.config.MaxTokens, hostTokens) - 1, j.in.InlineBytes - 1}
}

func (j *job) target() amount {
	return amount{min(j.config.TargetTokens, j.limit().tokens), j.limit().bytes}
}

func (j *job) worthwhile(text string, original amount) bool {
	size := measure([]byte(text))
	return size.within(j.limit()) && size.within(original.minus(amount{1, 1}))
}

// compress handles the streams from the smallest up, so that what one leaves goes to the next.
// It returns false if there is nothing that it may compress.
func (j *job) compress() bool {
	// What the notice may take for each stream, and the least that is worth giving a processor.
	noticeRoom, least := amount{200, 700}, amount{60, 240}
	left := j.target()
	var streams []*Stream
	for _, part := range j.in.Parts {
		if part.Stream == nil {
			left = left.minus(measure([]byte(part.Text)))
		} else {
			streams = append(streams, part.Stream)
		}
	}
	slices.SortStableFunc(streams, func(a, b *Stream) int { return cmp.Compare(len(a.Data), len(b.Data)) })
	for i, stream := range streams {
		share := left.over(len(streams) - i)
		// A short stream beside a long one is often the error message, and costs less than its notice.
		if size := measure(stream.Data); i < len(streams)-1 && size.within(share.over(3)) {
			left = left.minus(size)
			continue
		}
		// Text that fits must not be cut merely to make room for the notice that says so.
		if !j.fitsWhole {
			share = share.minus(noticeRoom)
		}
		r := j.process(*stream, amount{max(share.tokens, least.tokens), max(share.bytes, least.bytes)})
		if r == nil {
			return false
		}
		j.results[stream], j.largest = r, r.processor
		left = left.minus(measure(r.body)).minus(noticeRoom)
	}
	return len(j.results) > 0
}

// render returns the notice, followed by the parts in their order.
func (j *job) render() string {
	var body []byte
	for i, part := range j.in.Parts {
		data := part.data()
		if r := j.results[part.Stream]; r != nil {
			data = r.body
		}
		if i > 0 && len(data) > 0 && len(body) > 0 && body[len(body)-1] != '\n' {
			body = append(body, '\n')
		}
		body = append(body, data...)
	}
	if !utf8.Valid(body) {
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	text := strings.ReplaceAll(string(body), "\x00", "␀")
	// Paths are random, and the figure must not be.
	after := tokens.Estimate([]byte(text))
	after += tokens.Estimate([]byte(j.notice(after, func(*file) string { return typicalPath })))
	return j.notice(after, func(f *file) string { return cmp.Or(f.path, typicalPath) }) + text
}
