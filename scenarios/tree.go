package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
)

const (
	maxValues = 20_000          // after aliases are expanded
	maxBytes  = 8 * maxFileSize // the same, of keys and values
	maxDepth  = 16
	maxKeys   = 1000 // in one mapping
	maxEmpty  = 1000 // keys and list entries with no value
)

type shape int

const (
	empty shape = iota
	scalar
	list
	mapping
)

// node is a YAML value as it was typed, with where it came from. Scalars stay
// text, so that YAML's own ideas of numbers and booleans do not come between a user and a unit.
type node struct {
	shape      shape
	key        string // its name in a mapping
	text       string
	items      []*node
	where      string
	bad        bool // it has drawn an error
	overridden bool // it is from an override, and not from the file
}

// keyName normalises a key: lower case, with underscores for hyphens and spaces.
func keyName(s string) string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(tidy([]byte(s)))
}

func (n *node) child(key string) *node {
	if i := slices.IndexFunc(n.items, func(c *node) bool { return c.key == key }); i >= 0 {
		return n.items[i]
	}
	if i, err := strconv.Atoi(key); err == nil && n.shape == list && i >= 0 && i < len(n.items) {
		return n.items[i]
	}
	return nil
}

func (n *node) errorf(format string, args ...any) error {
	n.bad = true
	return fmt.Errorf("%s: %w", n.where, fmt.Errorf(format, args...))
}

// nearest follows a dotted path as far as it goes.
func (n *node) nearest(path string) *node {
	for key := range strings.SplitSeq(path, ".") {
		next := n.child(key)
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// spoiled reports whether the setting at a path could not be read, so that another error about it would only mislead.
// A list's entry is spoiled as a whole, since its settings depend on each other.
func (n *node) spoiled(path string) bool {
	for key := range strings.SplitSeq(path, ".") {
		next := n.child(key)
		if next == nil {
			return n.anyBad() && n.key != ""
		}
		if next.bad || (n.shape == list && next.anyBad()) {
			return true
		}
		n = next
	}
	return n.anyBad()
}

func (n *node) anyBad() bool { return n.bad || slices.ContainsFunc(n.items, (*node).anyBad) }

type treeReader struct {
	place   func(line int) string
	anchors map[string]ast.Node
	values  int
	bytes   int
}

// readTree parses YAML text. place names a line of it for messages.
func readTree(text string, place func(line int) string) (*node, error) {
	tokens := lexer.Tokenize(text)
	if err := cmp.Or(checkNesting(tokens), checkEmpty(tokens), checkKeys(tokens)); err != nil {
		return nil, fmt.Errorf("%s: %w", place(1), err)
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		line := syntax.GetToken().Position.Line
		if indentedWithTab(text, line) {
			return nil, fmt.Errorf("%s: this line is indented with a tab, and YAML takes only spaces", place(line))
		}
		return nil, fmt.Errorf("%s: %s", place(line), syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", place(1), err)
	}
	docs := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	switch len(docs) {
	case 0:
		return &node{where: place(1)}, nil
	case 1:
		return (&treeReader{place: place, anchors: map[string]ast.Node{}}).read(docs[0].Body, 0)
	}
	return nil, fmt.Errorf("%s: a second YAML document starts here; a file holds one scenario", place(docs[1].Body.GetToken().Position.Line))
}

func indentedWithTab(text string, line int) bool {
	lines := strings.Split(text, "\n")
	return line >= 1 && line <= len(lines) && strings.HasPrefix(strings.TrimLeft(lines[line-1], " "), "\t")
}

// spend counts text against the limit on what aliases may expand to.
func (r *treeReader) spend(n *node, text string) error {
	if r.bytes += len(text); r.bytes > maxBytes {
		return n.errorf("more than %s of text once aliases are expanded", Size(maxBytes))
	}
	return nil
}

func (r *treeReader) read(from ast.Node, depth int) (*node, error) {
	n := &node{where: r.place(from.GetToken().Position.Line)}
	if r.values++; r.values > maxValues || depth > maxDepth {
		return nil, n.errorf("more than %d values or %d levels once aliases are expanded", maxValues, maxDepth)
	}
	switch v := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		r.anchors[v.Name.GetToken().Value] = v.Value
		return r.read(v.Value, depth+1)
	case *ast.AliasNode:
		target, ok := r.anchors[v.Value.GetToken().Value]
		if !ok {
			return nil, n.errorf("alias %q has no anchor before it", v.Value.GetToken().Value)
		}
		return r.read(target, depth+1)
	case *ast.LiteralNode:
		n.shape, n.text = scalar, v.Value.Value
	case *ast.SequenceNode:
		n.shape = list
		for _, value := range v.Values {
			item, err := r.read(value, depth+1)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	case *ast.MappingNode:
		n.shape = mapping
		return n, r.readPairs(n, v.Values, depth)
	case *ast.TagNode: // it passes for a scalar, whose text would be the tag's own
		return nil, n.errorf("the tag %.40q has no meaning in a scenario; put text that starts with ! in quotes", v.GetToken().Value)
	case ast.ScalarNode:
		n.shape, n.text = scalar, v.GetToken().Value
	default:
		return nil, n.errorf("YAML of type %s has no meaning in a scenario", from.Type())
	}
	return n, r.spend(n, n.text)
}

func (r *treeReader) readPairs(n *node, pairs []*ast.MappingValueNode, depth int) error {
	var inherited []*node
	given := map[string]bool{}
	for _, pair := range pairs {
		item, err := r.read(pair.Value, depth+1)
		if err != nil {
			return err
		}
		if err := r.spend(item, pair.Key.GetToken().Value); err != nil {
			return err
		}
		item.key, item.where = keyName(pair.Key.GetToken().Value), r.place(pair.Key.GetToken().Position.Line)
		switch {
		case pair.Key.IsMergeKey() && item.shape == mapping:
			inherited = append(inherited, item.items...)
		case given[item.key]:
			return item.errorf("%q is given twice", item.key)
		default:
			given[item.key], n.items = true, append(n.items, item)
		}
	}
	n.items = append(n.items, slices.DeleteFunc(inherited, func(c *node) bool { return given[c.key] })...)
	return nil
}

// set applies one key=value override, where key is a dotted path.
func (n *node) set(assignment string) error {
	where := settingNamed(assignment)
	path, text, found := strings.Cut(assignment, "=")
	if !found {
		return fmt.Errorf("%s: write it as key=value, like writers.rate=30/min", where)
	}
	value := &node{shape: scalar, text: text, where: where}
	if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
		var err error
		if value, err = readTree(text, func(int) string { return where }); err != nil {
			return err
		}
	}
	for key := range strings.SplitSeq(keyName(strings.NewReplacer("[", ".", "]", "").Replace(path)), ".") {
		next := n.child(key)
		if next == nil && (n.shape == list || (n.shape == scalar && new(Switch).UnmarshalText([]byte(n.text)) != nil)) {
			return fmt.Errorf("%s: there is no %q in %q; list entries count from 0", where, key, n.key)
		}
		if next == nil {
			next = &node{key: key, where: where}
			n.shape, n.items = mapping, append(n.items, next)
		}
		n = next
	}
	value.key = n.key
	*n = *value
	n.markSet()
	return nil
}

func settingNamed(assignment string) string { return fmt.Sprintf("setting %.80q", assignment) }

func (n *node) markSet() {
	n.overridden = true
	for _, item := range n.items {
		item.markSet()
	}
}

// preferOverride settles two keys that say one thing in different ways: if an override gave only one, the file's other is dropped.
func (n *node) preferOverride(a, b string) {
	if x, y := n.child(a), n.child(b); x != nil && y != nil && x.overridden != y.overridden {
		n.items = slices.DeleteFunc(n.items, func(c *node) bool { return (c == x || c == y) && !c.overridden })
	}
}

// overrode reports whether an override gave any of those keys.
func (n *node) overrode(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.child(key) != nil && n.child(key).overridden })
}

// entries are those of the list under a key. A list of one needs no brackets.
func (n *node) entries(key string) []*node {
	switch c := n.child(key); {
	case c == nil || c.shape == empty:
		return nil
	case c.shape == list:
		return c.items
	default:
		return []*node{c}
	}
}
