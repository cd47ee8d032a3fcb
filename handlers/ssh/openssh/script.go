package openssh

import (
	"fmt"
	"strings"
)

// ReadScript is a remote command that runs the script on the first line of its input, as written by Encode.
const ReadScript = `exec sh -c 'IFS= read -r s && eval "$(printf %b "$s")"'`

// RunScript gives a remote command that runs a POSIX sh script and leaves its input alone.
func RunScript(script string) string {
	return `exec sh -c 'eval "$(printf %b "$1")"' sh '` + Encode(script) + `'`
}

// Encode writes text as one ASCII line for printf %b. Between single quotes it reads the same in sh, fish
// and csh, which disagree on backslashes, exclamation marks and line breaks.
func Encode(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			out.WriteString(`\n`)
		case b < ' ' || b > '~' || b == '\\' || b == '\'' || b == '!':
			fmt.Fprintf(&out, `\0%03o`, b)
		default:
			out.WriteByte(b)
		}
	}
	return out.String()
}
