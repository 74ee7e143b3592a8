package yamlfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A problem is one of yaml.v3's syntax errors, and what we add to it.
type problem struct {
	message  string // how it starts
	fromZero bool   // the library counts this error's lines from 0, and others' from 1
	advice   string
}

const backslashAdvice = "put text with backslashes in 'single quotes'"

var problems = []problem{
	{message: "did not find expected ',' or", fromZero: true, advice: `inside [ ] or { }, put straight quotes around "${VAR}"`},
	{message: "did not find expected key", fromZero: true, advice: "check the indents and quotes from here on"},
	{message: "did not find expected '-'", fromZero: true, advice: "check the indents and quotes from here on"},
	{message: "did not find expected node content", fromZero: true, advice: "check the brackets and commas"},
	{message: "did not find expected hexdecimal", advice: backslashAdvice},
	{message: "found unknown escape", advice: backslashAdvice},
	{
		message: "mapping values are not allowed",
		advice:  `check the indent, that a plain space follows each key's colon, and that text with ": " has straight quotes`,
	},
	{message: "found a tab", advice: "from here on, indent with spaces"},
	{
		message: "found character that cannot start",
		advice:  "indent with spaces, not tabs; remove any Markdown fence; put quotes around text that starts with @, % or `",
	},
	{message: "found unexpected end of stream", advice: "close the quote with a straight one"},
}

// syntaxError gives the parser's error our form: file, line, cause and next step.
func (d *Doc) syntaxError(err error) error {
	if line := ConflictLine(d.src); line > 0 {
		return d.errorAt(line, "holds merge-conflict markers; finish the merge")
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	line := 0
	if parts := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(message); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		message = parts[2]
	}
	i := slices.IndexFunc(problems, func(p problem) bool { return strings.HasPrefix(message, p.message) })
	if i < 0 {
		return d.errorAt(line, "not valid YAML: %s", message)
	}
	if problems[i].fromZero || line == 0 { // the library never names the first line
		line++
	}
	return d.errorAt(line, "not valid YAML: %s; %s", message, problems[i].advice)
}

// ConflictLine returns the first line of src that marks a merge conflict, or 0.
func ConflictLine(src string) int {
	return slices.IndexFunc(strings.Split(src, "\n"), text.IsConflictMarker) + 1
}

const (
	maxDepth = 256
	// maxAliased bounds the values that aliases may add to a document.
	maxAliased = 1_000_000
	// bytesPerValue is how much text counts as one more value.
	bytesPerValue = 64
)

// checkTree refuses what the parser lets into a node tree: repeated keys, deep
// nesting, and aliases that loop or multiply.
func (d *Doc) checkTree() error {
	c := treeChecker{doc: d, anchorSizes: map[*yaml.Node]int{}}
	_, err := c.check(d.root, 0)
	return err
}

type treeChecker struct {
	doc         *Doc
	anchorSizes map[*yaml.Node]int // of the anchored values that have ended
	aliased     int                // the values that aliases have added so far
}

// check returns how many values n holds, with its aliases expanded.
func (c *treeChecker) check(n *yaml.Node, depth int) (size int, err error) {
	if depth > maxDepth {
		return 0, c.doc.errorAt(n.Line, "is nested more than %d deep", maxDepth)
	}
	if n.Kind == yaml.AliasNode {
		return c.checkAlias(n)
	}
	size = 1 + len(n.Value)/bytesPerValue
	for _, child := range n.Content {
		childSize, err := c.check(child, depth+1)
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if n.Anchor != "" {
		c.anchorSizes[n] = size
	}
	if n.Kind == yaml.MappingNode {
		return size, c.checkKeys(n)
	}
	return size, nil
}

func (c *treeChecker) checkAlias(n *yaml.Node) (size int, err error) {
	size, ended := c.anchorSizes[n.Alias]
	if !ended {
		return 0, c.doc.errorAt(n.Line, "alias *%s holds itself", n.Value)
	}
	c.aliased += size
	if c.aliased > maxAliased {
		return 0, c.doc.errorAt(n.Line, "aliases expand to more than %d values", maxAliased)
	}
	return size, nil
}

func (c *treeChecker) checkKeys(mapping *yaml.Node) error {
	notMapping := func(n *yaml.Node) bool { return resolve(n).Kind != yaml.MappingNode }
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := resolve(pair[0])
		line := pair[0].Line
		earlier, repeated := lines[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			return c.doc.errorAt(line, "a key must be plain text; put quotes around a value that starts with { or [")
		case repeated:
			return c.doc.errorAt(line, "key %q is already set on line %d", key.Value, earlier)
		case isMergeKey(key) && slices.ContainsFunc(mergeSources(pair[1]), notMapping):
			return c.doc.errorAt(line, "<< needs a mapping or a list of mappings")
		}
		lines[key.Value] = line
	}
	return nil
}
