package pipeline

import (
	"strconv"

	"dsh-shell-sidecar/handlers/squeeze/jsondoc"
	"dsh-shell-sidecar/handlers/squeeze/logs"
)

const sectionInfix = "-part-"

// inSections gives a log that comes before or after JSON, as from "make test; curl …", a stream of
// its own. A few lines around JSON stay with it.
func inSections(parts []Part) (split []Part) {
	for _, part := range parts {
		sections := part.Stream.sections()
		if len(sections) <= 1 {
			split = append(split, part)
			continue
		}
		for i, data := range sections {
			name := part.Stream.Name + sectionInfix + strconv.Itoa(i+1)
			split = append(split, Part{Text: "[" + name + "]"}, Part{Stream: &Stream{Name: name, Data: data, Partial: part.Stream.Partial && i == 0}})
		}
	}
	return split
}

func (s *Stream) sections() (sections [][]byte) {
	const logBytes = 2 << 10
	if s == nil || logs.IsEventLog(s.Data) {
		return nil
	}
	start, end, found := jsondoc.Find(s.Data)
	if !found {
		return nil
	}
	if start >= logBytes {
		sections = append(sections, s.Data[:start])
	} else {
		start = 0
	}
	if len(s.Data)-end < logBytes {
		return append(sections, s.Data[start:])
	}
	return append(sections, s.Data[start:end], s.Data[end:])
}
