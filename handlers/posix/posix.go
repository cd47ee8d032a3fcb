// Package posix puts text into POSIX sh commands.
package posix

import "strings"

// Quote makes text one word. Unlike syntax.Quote it takes any bytes, and its
// result is never read as a keyword, an alias or an assignment.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
