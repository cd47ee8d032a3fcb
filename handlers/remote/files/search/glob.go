package search

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

const maxAlternatives = 256

// glob is a pattern in ripgrep's syntax: one without a slash matches base names at any depth.
type glob struct {
	exact    *regexp.Regexp
	names    []string // for find -name
	negated  bool
	absolute bool
}

func compileGlob(pattern string) (*glob, error) {
	body, negated := strings.CutPrefix(pattern, "!")
	g := &glob{negated: negated, absolute: path.IsAbs(body)}
	alternatives, err := expandBraces(body)
	expressions := make([]string, len(alternatives))
	for i := 0; i < len(alternatives) && err == nil; i++ {
		var name string
		expressions[i], name, err = translateGlob(alternatives[i], strings.Contains(body, "/"))
		g.names = append(g.names, name)
	}
	if err == nil {
		g.exact, err = regexp.Compile("(?s)^(?:" + strings.Join(expressions, "|") + ")$")
	}
	if err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrPattern, pattern, err)
	}
	return g, nil
}

// matches tries a file's path from the searched folder and as the result names it, and in full if the pattern is.
func (g *glob) matches(scope Scope, relative string) bool {
	forms := []string{relative, scope.name(relative)}
	if g.absolute {
		forms = append(forms, path.Join(scope.Path, relative))
	}
	return slices.ContainsFunc(forms, g.exact.MatchString) != g.negated
}

func (g *glob) looseNames() []string {
	if g.negated {
		return []string{"*"}
	}
	return slices.Compact(slices.Sorted(slices.Values(g.names)))
}

func expandBraces(pattern string) ([]string, error) {
	var done []string
	for pending := []string{pattern}; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		cuts, err := firstBraces(next)
		switch {
		case err != nil:
			return nil, err
		case len(done)+len(pending)+len(cuts) > maxAlternatives:
			return nil, fmt.Errorf("more than %d alternatives", maxAlternatives)
		case cuts == nil:
			done = append(done, next)
		}
		for i := 1; i < len(cuts); i++ {
			pending = append(pending, next[:cuts[0]]+next[cuts[i-1]+1:cuts[i]]+next[cuts[len(cuts)-1]+1:])
		}
	}
	return done, nil
}

// firstBraces returns the offsets of the first "{", its own commas and its "}".
func firstBraces(pattern string) (cuts []int, err error) {
	depth := 0
	for at := 0; at < len(pattern); at++ {
		switch c := pattern[at]; {
		case c == '\\':
			at++
		case c == '[':
			at += max(classLength(pattern[at:])-1, 0)
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts, at)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, at)
		case c == '}' && depth > 0:
			if depth--; depth == 0 {
				return append(cuts, at), nil
			}
		}
	}
	if depth > 0 {
		return nil, errors.New("unclosed {")
	}
	return nil, nil
}

// classLength measures the "[...]" that starts s, or is 0 if it is not closed.
func classLength(s string) int {
	first := 1
	if strings.HasPrefix(s, "[!") || strings.HasPrefix(s, "[^") {
		first++
	}
	end := strings.IndexByte(s[min(first+1, len(s)):], ']')
	if end < 0 {
		return 0
	}
	return first + end + 2
}

// translateGlob returns a regular expression for a pattern without braces, and a looser pattern for its base name.
func translateGlob(pattern string, anchored bool) (expression, name string, err error) {
	if !anchored {
		expression = "(?:.*/)?"
	}
	segments := strings.Split(strings.TrimPrefix(pattern, "./"), "/")
	for i, segment := range segments {
		var exact string
		if exact, name, err = translateSegment(segment); err != nil {
			return "", "", err
		}
		switch last := i == len(segments)-1; {
		case segment == "**" && last:
			expression += ".*"
		case segment == "**":
			expression += "(?:.*/)?"
		case last:
			expression += exact
		case i == 0 && segment == "":
			expression += "/?"
		default:
			expression += exact + "/"
		}
	}
	return expression, name, nil
}

func translateSegment(segment string) (expression, name string, err error) {
	var exact, loose strings.Builder
	for at := 0; at < len(segment); at++ {
		anything := true
		switch c := segment[at]; c {
		case '*':
			exact.WriteString("[^/]*")
		case '?':
			exact.WriteString("[^/]")
		case '[':
			length := classLength(segment[at:])
			if length == 0 {
				return "", "", errors.New("unclosed [")
			}
			exact.WriteString(translateClass(segment[at+1 : at+length-1]))
			at += length - 1
		default:
			if c == '\\' && at+1 < len(segment) {
				at++
			}
			exact.WriteString(regexp.QuoteMeta(segment[at : at+1]))
			if anything = strings.IndexByte(`*?[\`, segment[at]) >= 0; !anything {
				loose.WriteByte(segment[at])
			}
		}
		if anything && !strings.HasSuffix(loose.String(), "*") {
			loose.WriteByte('*')
		}
	}
	return exact.String(), loose.String(), nil
}

func translateClass(members string) string {
	if members[0] == '!' || members[0] == '^' {
		return "[^" + regexp.QuoteMeta(members[1:]) + `\/]`
	}
	return "[" + regexp.QuoteMeta(members) + "]"
}
