package logs

import (
	"bytes"
	"slices"

	"dsh-shell-sidecar/handlers/squeeze/logs/lex"
)

// generatedFiles are the endings of file names whose changes a program wrote and nobody reads.
var generatedFiles = []string{
	".lock", "-lock.json", "-lock.yaml", ".lock.json", ".lockfile", "npm-shrinkwrap.json", "go.sum", "go.work.sum",
	"Package.resolved", ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py",
}

// The levels of a diff and of a history, as indentation, so that a line brings what it belongs under.
const (
	commitLevel = iota
	fileLevel
	hunkLevel
	changeLevel
)

func isFileHeader(text []byte) bool {
	return bytes.HasPrefix(text, []byte("diff -")) || bytes.HasPrefix(text, []byte("Index: "))
}

func isCommitHeader(text []byte) bool {
	id, ok := bytes.CutPrefix(text, []byte("commit "))
	return ok && len(id)-len(bytes.TrimLeft(id, "0123456789abcdef")) >= 7
}

func isGenerated(header []byte) bool {
	name, _, _ := bytes.Cut(header, []byte("\t"))
	return slices.ContainsFunc(generatedFiles, func(ending string) bool { return bytes.HasSuffix(name, []byte(ending)) })
}

// scoreDiff keeps every file's name, then the changes, a few of each file at a time, then their
// context. Of a generated file it keeps the name alone.
func (j *job) scoreDiff(lines []line, s *scanner) {
	generated, named, inHunk := false, false, false
	changes := 0 // so far in this file
	for i := range lines {
		l := &lines[i]
		text := j.clean(l, &s.scratch)
		if l.has(continued) || len(text) == 0 {
			continue
		}
		l.Form, l.Indent, l.score = 0, changeLevel, bodyScore+1/float32(2+changes/20)
		switch {
		case isCommitHeader(text):
			l.Indent, l.score = commitLevel, bodyScore+j.fromStart(l)
			generated, inHunk, changes = false, false, 0
		case isFileHeader(text), !named && j.opensFile(lines[i:], &s.scratch):
			text = j.clean(l, &s.scratch)
			l.Indent, l.score = fileLevel, outlineScore
			generated, named, inHunk, changes = isGenerated(text), isFileHeader(text), false, 0
		case generated:
			l.score = 0
		case bytes.HasPrefix(text, []byte("@@")):
			l.Indent, l.score, inHunk = hunkLevel, bodyScore, true
		case !inHunk:
			l.Indent = hunkLevel
		case text[0] == '+' || text[0] == '-':
			changes++
		default:
			l.score = bodyScore + 1/float32(4+changes/5)
		}
	}
}

// opensFile recognises the "---" and "+++" pair that opens a file in a diff without other headers.
func (j *job) opensFile(lines []line, scratch *[]byte) bool {
	var other []byte
	return len(lines) > 1 && bytes.HasPrefix(j.clean(&lines[0], scratch), []byte("--- ")) &&
		bytes.HasPrefix(j.clean(&lines[1], &other), []byte("+++ "))
}

// scoreCommits keeps the newest commits whole, then the subjects of older ones, and of the oldest.
func (j *job) scoreCommits(lines []line, scratch *[]byte) {
	const wholeCommits = 10
	count, subject := 0, -1
	subjectDue := false
	for i := range lines {
		l := &lines[i]
		switch {
		case l.Is(lex.Blank):
		case isCommitHeader(j.clean(l, scratch)):
			l.Form |= lex.Heading
			count++
			subjectDue = true
		case subjectDue && l.Indent == 4:
			l.Indent, l.score = 0, detailScore+j.fromStart(l)/4
			subject, subjectDue = i, false
			if count <= wholeCommits {
				l.score = outlineScore
			}
		default:
			l.Indent = 0
			if count <= wholeCommits {
				l.score = detailScore + j.fromStart(l)/2
			}
		}
	}
	if subject >= 0 {
		lines[subject].score = outlineScore
	}
}
