package handlers

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// Environ is a process environment, as NAME=value entries.
type Environ []string

// ChildEnviron is our environment without secrets and DSH_ names, by the host's own rule.
func ChildEnviron() Environ { return Environ(os.Environ()).Scrubbed() }

// Scrubbed returns a copy without secrets and DSH_ names.
func (e Environ) Scrubbed() Environ {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "DSH_") || slices.ContainsFunc(
			[]string{"KEY", "PASSWORD", "SECRET", "TOKEN"},
			func(word string) bool { return strings.Contains(name, word) })
	})
}

// Get returns a variable's value, or "".
func (e Environ) Get(name string) string {
	if i := e.index(name); i >= 0 {
		return e[i][len(name)+1:]
	}
	return ""
}

// With returns a copy with values laid over it. On Windows a name keeps the
// spelling that it has, such as "Path".
func (e Environ) With(values map[string]string) Environ {
	e = slices.Clone(e)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if i := e.index(name); i >= 0 {
			e[i] = e[i][:len(name)+1] + values[name]
		} else {
			e = append(e, name+"="+values[name])
		}
	}
	return e
}

func (e Environ) index(name string) int {
	return slices.IndexFunc(e, func(entry string) bool {
		have, _, ok := strings.Cut(entry, "=")
		return ok && (have == name || runtime.GOOS == "windows" && strings.EqualFold(have, name))
	})
}
