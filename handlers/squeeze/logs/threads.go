package logs

import (
	"bytes"

	"dsh-shell-sidecar/handlers/squeeze/logs/lex"
)

// threadHeaders are how the stack of one thread opens in a dump: a prefix, and a text further on.
var threadHeaders = [][2]string{
	{"goroutine ", "]:"},               // Go
	{`"`, " nid="},                     // Java
	{"Thread ", "(most recent call f"}, // Python
	{"Thread ", "LWP "},                // gdb
}

const (
	threadScore = 0.6
	// minThreads tells a dump from the one stack of an ordinary crash.
	minThreads = 4
)

// A stack is the lines of the first thread that stood at some place, and how many others did.
type stack struct {
	lines   []line
	threads int
}

// scoreThreadDump keeps one thread for each distinct stack. The thread that explains a hang is
// usually alone at its place, somewhere in the middle of hundreds that wait at another.
func (j *job) scoreThreadDump(lines []line, scratch *[]byte) {
	stacks := map[uint64]*stack{}
	threads := 0
	for i := 0; i < len(lines); i++ {
		if i > 0 && !lines[i-1].Is(lex.Blank) || !isThreadHeader(j.clean(&lines[i], scratch)) {
			continue
		}
		end, place := i+1, uint64(0)
		for ; end < len(lines) && !lines[end].Is(lex.Blank) && lines[end].Signal != lex.Failure; end++ {
			place = hashPlace(place, lex.Message(j.clean(&lines[end], scratch)))
		}
		lines[i].Shape, lines[i].Signal = place, lex.Trouble // so that the threads at a place are counted
		for k := i + 1; k < end; k++ {
			lines[k].Signal = lex.None
		}
		if known := stacks[place]; known != nil {
			known.threads++
			for k := i; k < end; k++ {
				lines[k].score = 0
			}
		} else {
			stacks[place] = &stack{lines[i:end], 1}
		}
		threads++
		i = end - 1
	}
	if threads < minThreads {
		return
	}
	for _, s := range stacks {
		score, reach := float32(threadScore), float32(reachNested)
		if s.threads >= minThreads {
			reach = reachAfter
		}
		for k := range s.lines {
			s.lines[k].score = score
			s.lines[k].marks |= unique
			score *= reach
		}
	}
}

func isThreadHeader(text []byte) bool {
	text = lex.Message(text)
	for _, header := range threadHeaders {
		if bytes.HasPrefix(text, []byte(header[0])) && bytes.Contains(text, []byte(header[1])) {
			return true
		}
	}
	return false
}

// hashPlace adds a frame to a stack's hash. Digits, the letters of hexadecimal numbers and
// punctuation are left out, because addresses and arguments differ between threads at one place.
func hashPlace(hash uint64, frame []byte) uint64 {
	for _, c := range frame {
		if c|0x20 > 'f' && c|0x20 < 'x' {
			hash = hash*1099511628211 + uint64(c)
		}
	}
	return hash
}
