package permission

import (
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"
)

// A node is a value of a JSON, TOML or YAML file, with its place. Members keep their
// order, on which some clients' verdicts depend. A nil node stands for an absent value.
type node struct {
	key      token // of a member
	value    token // of a scalar: a string's content, or a number or boolean as written
	isString bool
	children []*node // members or elements
}

// A token is a text, and the offsets of its content in the file.
type token struct {
	text       string
	start, end int
}

// newToken returns the token whose raw form, quotes and all, starts at an offset.
func newToken(text, raw string, offset int) token {
	content := strings.TrimLeft(raw, `"'`)
	quotes := min(len(raw)-len(content), len(raw)/2)
	return token{text: text, start: offset + quotes, end: offset + len(raw) - quotes}
}

// get returns the node that some keys lead to. Of two members with one key the last counts.
func (n *node) get(keys ...string) *node {
	if n == nil || len(keys) == 0 {
		return n
	}
	for _, child := range slices.Backward(n.children) {
		if child.key.text == keys[0] {
			return child.get(keys[1:]...)
		}
	}
	return nil
}

// all returns the members or elements.
func (n *node) all() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return n.value.text
}

// strings returns the strings of a list, or the one that stands in its place.
func (n *node) strings() []token {
	if n != nil && n.isString {
		return []token{n.value}
	}
	var found []token
	for _, child := range n.all() {
		if child.isString {
			found = append(found, child.value)
		}
	}
	return found
}

// has reports whether a list has a string.
func (n *node) has(text string) bool {
	return slices.ContainsFunc(n.strings(), func(t token) bool { return t.text == text })
}

// withoutMark blanks out a byte order mark, so that offsets stay as they are.
func withoutMark(source string) string {
	if rest, isMarked := strings.CutPrefix(source, "\ufeff"); isMarked {
		return "  \n" + rest
	}
	return source
}

// parseJSON reads JSON with comments.
func parseJSON(source string) (*node, error) {
	if strings.TrimSpace(withoutMark(source)) == "" {
		return &node{}, nil
	}
	root, err := hujson.Parse([]byte(withoutMark(source) + "\n")) // a last comment must end in a line break
	if err != nil {
		return nil, errors.New("it is not valid JSON")
	}
	return fromJSON(root), nil
}

func fromJSON(v hujson.Value) *node {
	n := &node{}
	switch value := v.Value.(type) {
	case hujson.Literal:
		n.value = newToken(value.String(), string(value), v.StartOffset)
		n.isString = value.Kind() == '"'
	case *hujson.Array:
		for _, element := range value.Elements {
			n.children = append(n.children, fromJSON(element))
		}
	case *hujson.Object:
		for _, member := range value.Members {
			child := fromJSON(member.Value)
			child.key = fromJSON(member.Name).value
			n.children = append(n.children, child)
		}
	}
	return n
}

func parseTOML(source string) (*node, error) {
	var p unstable.Parser
	p.Reset([]byte(withoutMark(source)))
	t := tomlTree{parser: &p, members: map[tomlMember]*node{}, latest: map[*node]*node{}}
	root := &node{}
	table := root
	for p.NextExpression() {
		switch e := p.Expression(); e.Kind {
		case unstable.Table:
			table = t.reach(root, e)
		case unstable.ArrayTable:
			array := t.reach(root, e)
			table = &node{}
			array.children = append(array.children, table)
			t.latest[array] = table
		case unstable.KeyValue:
			t.fill(t.reach(table, e), e.Value())
		}
	}
	if p.Error() != nil {
		return nil, errors.New("it is not valid TOML")
	}
	return root, nil
}

// A tomlTree gathers the expressions of a TOML file, so that tables, dotted keys and inline tables read alike.
type tomlTree struct {
	parser  *unstable.Parser
	members map[tomlMember]*node
	latest  map[*node]*node // of each array of tables, the one that later keys extend
}

type tomlMember struct {
	table *node
	key   string
}

// reach returns the node that an expression's key leads to, and makes it if it is new.
func (t tomlTree) reach(n *node, expression *unstable.Node) *node {
	for keys := expression.Key(); keys.Next(); {
		if t.latest[n] != nil {
			n = t.latest[n]
		}
		key := t.token(keys.Node())
		member := tomlMember{table: n, key: key.text}
		if t.members[member] == nil {
			t.members[member] = &node{key: key}
			n.children = append(n.children, t.members[member])
		}
		n = t.members[member]
	}
	return n
}

func (t tomlTree) fill(n *node, value *unstable.Node) {
	n.value = t.token(value)
	n.isString = value.Kind == unstable.String
	for children := value.Children(); children.Next(); {
		child := children.Node()
		if value.Kind == unstable.InlineTable {
			t.fill(t.reach(n, child), child.Value())
			continue
		}
		element := &node{}
		t.fill(element, child)
		n.children = append(n.children, element)
	}
}

func (t tomlTree) token(n *unstable.Node) token {
	return newToken(string(n.Data), string(t.parser.Raw(n.Raw)), int(n.Raw.Offset))
}

// parseFrontMatter reads the YAML at the top of a Markdown file.
func parseFrontMatter(source string) (*node, error) {
	if !strings.HasPrefix(strings.TrimPrefix(source, "\ufeff"), "---") {
		return &node{}, nil
	}
	head, _, _ := strings.Cut(source, "\n---")
	var document yaml.Node
	if yaml.Unmarshal([]byte(head), &document) != nil {
		return nil, errors.New("its front matter is not valid YAML")
	}
	if len(document.Content) == 0 {
		return &node{}, nil
	}
	lineStarts := []int{0}
	for line := range strings.Lines(head) {
		lineStarts = append(lineStarts, lineStarts[len(lineStarts)-1]+len(line))
	}
	return fromYAML(document.Content[0], head, lineStarts), nil
}

func fromYAML(y *yaml.Node, source string, lineStarts []int) *node {
	start := min(lineStarts[min(y.Line, len(lineStarts))-1]+y.Column-1, len(source))
	if y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		start = min(start+1, len(source))
	}
	end := min(start+len(y.Value), len(source))
	n := &node{value: token{text: y.Value, start: start, end: end}, isString: y.Tag == "!!str"}
	for i, content := range y.Content {
		child := fromYAML(content, source, lineStarts)
		if y.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			child.key = fromYAML(y.Content[i-1], source, lineStarts).value
		}
		n.children = append(n.children, child)
	}
	return n
}
