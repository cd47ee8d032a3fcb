package handlers

import (
	"regexp"
	"strings"
	"sync"
)

// retainedPath matches the places where whole outputs are kept: the host's stream and spill
// files, and those of the squeeze command.
var retainedPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`dsh-(subprocess|spill|squeeze)-|session-[0-9a-f]{12}[/\\]`)
})

// NamesRetainedOutput reports whether a command or path names a retained output. What it returns
// must never be shortened, or the model could not get at what was left out.
func NamesRetainedOutput(text string) bool {
	return (strings.Contains(text, "dsh-") || strings.Contains(text, "session-")) && retainedPath().MatchString(text)
}
