// Package patch reads the patches of a profile as the host does, and says what
// is wrong with them, by file and line. It evaluates no JavaScript.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// Limits on one file. Aliases count once for each use.
const (
	maxBytes  = 1 << 20
	maxValues = 100_000
)

// Position is a line of a file. Line 0 stands for the whole file.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Finding is one thing to put right.
type Finding struct {
	Position
	// Warning says that everything works nevertheless.
	Warning      bool
	Problem, Fix string
}

func (f *Finding) Error() string { return fmt.Sprintf("%s: %s", f.Position, f.Problem) }

// Layer is the list of entries in one patch file.
type Layer struct {
	entries []*node
	// Bundle is the package that ships the file, or "" for the user's own.
	Bundle string
}

// node is a YAML value that remembers where it stands. A member of a mapping
// stands where its key does.
type node struct {
	at Position
	// value is what encoding/json would decode, with nil for an expression.
	value any
	// expression is the source of a !!js value.
	expression string
	// children holds members by key, and items by index.
	children map[string]*node
	size     int
}

// child follows a path as far as it exists. It stops at an expression.
func (n *node) child(path ...string) *node {
	if len(path) == 0 || n.children[path[0]] == nil {
		return n
	}
	return n.children[path[0]].child(path[1:]...)
}

func (n *node) text(key string) string {
	members, _ := n.value.(map[string]any)
	text, _ := members[key].(string)
	return text
}

func (n *node) items() (items []*node) {
	list, _ := n.value.([]any)
	for i := range list {
		items = append(items, n.children[strconv.Itoa(i)])
	}
	return items
}

// Parse reads a patch file. With a finding, the host cannot read it either.
func Parse(file string, data []byte) (Layer, *Finding) {
	root, finding := parseDocument(file, data)
	if finding != nil {
		return Layer{}, finding
	}
	if _, isList := root.value.([]any); !isList {
		return Layer{}, unreadable(root.at, "the file is not a list", `Begin each entry with "- ", or write [] for none.`)
	}
	for _, entry := range root.items() {
		if _, isMapping := entry.value.(map[string]any); !isMapping {
			return Layer{}, unreadable(entry.at, "the entry is not a mapping", `Write it as "- id: ROW".`)
		}
	}
	return Layer{entries: root.items()}, nil
}

func unreadable(at Position, problem, fix string) *Finding {
	return &Finding{Position: at, Problem: problem + ", so the host will not boot", Fix: fix}
}

func parseDocument(file string, data []byte) (*node, *Finding) {
	if len(data) > maxBytes {
		return nil, &Finding{Position: Position{File: file}, Warning: true, Problem: "the file is over 1 MB, and was not checked"}
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, unreadable(Position{file, 1}, "the file has NUL bytes, as UTF-16 does", "Save it as UTF-8.")
	}
	// go-yaml loses the first key after a BOM, and miscounts lines that end in CRLF.
	source := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	parsed, err := parser.ParseBytes([]byte(source), 0)
	if err != nil {
		return nil, syntaxFinding(file, source, err)
	}
	var root ast.Node
	for _, document := range parsed.Docs {
		if _, directive := document.Body.(*ast.DirectiveNode); directive || document.Body == nil {
			continue
		}
		if root != nil {
			return nil, unreadable(Position{file, lineOf(document.Body)}, "a second document begins", `Remove the "---" line above.`)
		}
		root = document.Body
	}
	return (&converter{file: file, anchors: map[string]*node{}}).convert(root)
}

func syntaxFinding(file, source string, err error) *Finding {
	at, message, fix := Position{File: file}, err.Error(), "Correct the YAML."
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		at.Line, message = located.GetToken().Position.Line, located.GetMessage()
	}
	if strings.Contains("\n"+source+"\n", "\n[]\n") {
		fix = `Remove the line "[]", which stands for an empty patch.`
	}
	return unreadable(at, "this is not valid YAML ("+message+")", fix)
}

func lineOf(source ast.Node) int {
	if source == nil || source.GetToken() == nil {
		return 0
	}
	return source.GetToken().Position.Line
}

type converter struct {
	file    string
	anchors map[string]*node
}

func (c *converter) convert(source ast.Node) (*node, *Finding) {
	n := &node{at: Position{c.file, lineOf(source)}, size: 1}
	switch source := source.(type) {
	case *ast.AnchorNode:
		anchored, finding := c.convert(source.Value)
		c.anchors[source.Name.String()] = anchored
		return anchored, finding
	case *ast.AliasNode:
		if anchored := c.anchors[source.Value.String()]; anchored != nil {
			return new(*anchored), nil
		}
		return nil, unreadable(n.at, "the alias *"+source.Value.String()+" has no anchor", "Define it above, or quote the text.")
	case *ast.TagNode:
		return c.tagged(source, n.at)
	case *ast.SequenceNode:
		return n, c.sequence(n, source)
	case *ast.MappingNode:
		return n, c.mapping(n, source)
	case *ast.LiteralNode:
		n.value = source.Value.Value
	case *ast.IntegerNode:
		n.value, _ = strconv.ParseFloat(fmt.Sprint(source.Value), 64)
	case *ast.InfinityNode, *ast.NanNode:
		n.value = source.String() // JSON has no such number.
	case ast.ScalarNode:
		n.value = source.GetValue()
	}
	return n, nil
}

func (c *converter) tagged(source *ast.TagNode, at Position) (*node, *Finding) {
	n, finding := c.convert(source.Value)
	if finding != nil {
		return nil, finding
	}
	switch tag := source.Start.Value; {
	case tag == "!!js" && n.children == nil:
		return &node{at: at, expression: fmt.Sprint(n.value), size: 1}, nil
	case tag == "!!js":
		return nil, unreadable(at, "!!js is followed by a list or a mapping", "Put the expression in quotes.")
	case tag == "!!str":
		n.value = fmt.Sprint(n.value)
	case !strings.Contains(" !!int !!float !!bool !!null !!map !!seq ! ", " "+tag+" "):
		return nil, unreadable(at, "the tag "+tag+" is unknown", "Write !!js before an expression.")
	}
	return n, nil
}

func (c *converter) sequence(n *node, source *ast.SequenceNode) *Finding {
	list := make([]any, len(source.Values))
	n.value, n.children = list, map[string]*node{}
	for i, value := range source.Values {
		item, finding := c.adopt(n, strconv.Itoa(i), value)
		if finding != nil {
			return finding
		}
		list[i] = item.value
	}
	return nil
}

func (c *converter) mapping(n *node, source *ast.MappingNode) *Finding {
	members := map[string]any{}
	n.value, n.children = members, map[string]*node{}
	for _, pair := range source.Values {
		key := pair.Key.GetToken().Value
		member, finding := c.adopt(n, key, pair.Value)
		if finding != nil {
			return finding
		}
		members[key], member.at.Line = member.value, lineOf(pair.Key)
	}
	return nil
}

func (c *converter) adopt(parent *node, key string, source ast.Node) (*node, *Finding) {
	child, finding := c.convert(source)
	if finding != nil {
		return nil, finding
	}
	parent.children[key] = child
	if parent.size += child.size; parent.size > maxValues {
		return nil, &Finding{Position: parent.at, Warning: true, Problem: "the file has over 100,000 values, and was not checked"}
	}
	return child, nil
}
