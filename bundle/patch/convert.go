package patch

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// converter builds nodes with the types of the host's YAML schema, which is JSON's plus !!js.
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
		return nil, unchecked(parent.at, "has over 100,000 values")
	}
	return child, nil
}
