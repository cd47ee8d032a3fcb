package typing

import (
	"regexp"
	"strings"
	"sync"
)

// leadingImport matches comments and then an import statement. Its groups are
// the comments, the default name, the namespace, the list of names, the module and its attributes.
var leadingImport = sync.OnceValue(func() *regexp.Regexp {
	const name, comment = `([\pL\pN_$]+)`, `//.*\n|/\*(?:[^*]|\*+[^*/])*\*+/`
	return regexp.MustCompile(`^((?:\s|` + comment + `|['"]use strict['"];?)*)import\b\s*` +
		`(?:(?:` + name + `\s*,?\s*)?(?:\*\s*as\s+` + name + `\s+|(\{(?:` + comment + `|[^}/])*\})\s*)?from\s*)?` +
		`('[^'\n]*'|"[^"\n]*")(?:\s*with\s*(\{[^}]*\}))?[ \t]*;?`)
})

var renaming = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([^\s,{])\s+as(\s+[^\s,}])`) })

// withDynamicImports rewrites the import statements that a source begins with,
// which Node's REPL refuses, as calls of import(). Further down, only a parser
// could tell a statement from the inside of a string.
func withDynamicImports(source string) string {
	var done strings.Builder
	if rest, found := strings.CutPrefix(source, "#!"); found {
		// The REPL wraps a source that awaits in a function.
		source = "//" + rest
	}
	for {
		match := leadingImport().FindStringSubmatch(source)
		if match == nil {
			break
		}
		comments, byDefault, namespace, names, module, attributes := match[1], match[2], match[3], match[4], match[5], match[6]
		if attributes != "" {
			module += ", {with: " + attributes + "}"
		}
		if byDefault != "" {
			byDefault = "{default: " + byDefault + "}"
		}
		load := "await import(" + module + ");"
		done.WriteString(comments)
		for _, target := range []string{byDefault, namespace, renaming().ReplaceAllString(names, "$1:$2")} {
			if target != "" {
				// Unlike const, var lets the same source be sent again.
				done.WriteString("var " + target + " = " + load)
			}
		}
		if byDefault+namespace+names == "" {
			done.WriteString("void " + load)
		}
		source = source[len(match[0]):]
	}
	return done.String() + source
}
