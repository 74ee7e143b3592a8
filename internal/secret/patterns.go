package secret

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/betterleaks/betterleaks/config"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/pelletier/go-toml/v2"
)

// betterleaks gives us its patterns of vendors' tokens, as data. Its scanner would link
// archive readers and a vocabulary for its tokenizer, so the patterns are applied here.
// The tests in internal/oracle hold the result to that scanner's.

// A pattern is one rule of betterleaks' default configuration.
type pattern struct {
	ID          string
	Regex       string
	SecretGroup int    // if 0, the secret is the first group that takes part, or the whole match
	Filter      string // an expression that is true of a match that is no secret
	Keywords    []string
	Path        string // if set, the rule is only for files with such a name
	SkipReport  bool   // it finds only the harmless half of a credential

	rank     int // of two that match, the lower gives the name
	regexp   func() *regexp.Regexp
	excludes func(value string) bool
}

// find returns the secrets that the pattern matches in a passage.
func (p *pattern) find(passage string) []Match {
	var found []Match
	for _, groups := range p.regexp().FindAllStringSubmatch(passage, -1) {
		value := groups[p.SecretGroup]
		first := slices.IndexFunc(groups[1:], func(group string) bool { return group != "" })
		if p.SecretGroup == 0 && first >= 0 {
			value = groups[1+first]
		}
		value = strings.Trim(value, "\n")
		if !isPlaceholder(value) && !p.excludes(value) {
			found = append(found, Match{Kind: p.ID, Value: value})
		}
	}
	return found
}

type keyword struct {
	text    string
	pattern *pattern
}

// A keywordIndex holds the keywords by their first two bytes.
type keywordIndex map[uint32][]keyword

// startOf returns the first two bytes of s as a number, which is quicker to look up than a string.
func startOf(s string) uint32 { return uint32(s[0])<<8 | uint32(s[1]) }

// triggeredBy returns the patterns that have a keyword in lower-case text, by rank.
func (index keywordIndex) triggeredBy(lower string) []*pattern {
	var found []*pattern
	for i := range len(lower) - 1 {
		for _, k := range index[startOf(lower[i:])] {
			if strings.HasPrefix(lower[i:], k.text) && !slices.Contains(found, k.pattern) {
				found = append(found, k.pattern)
			}
		}
	}
	slices.SortFunc(found, func(a, b *pattern) int { return a.rank - b.rank })
	return found
}

// patterns indexes the vendors' patterns. Each is compiled only once one of its keywords
// appears. The catch-alls are left out: they are made for source code, and inContext does their job.
var patterns = sync.OnceValue(func() keywordIndex {
	var library struct {
		Filter string
		Rules  []*pattern
	}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &library); err != nil {
		panic(fmt.Sprintf("betterleaks' built-in configuration: %v", err))
	}
	excludedByAll := lazyFilter(library.Filter)
	index := keywordIndex{}
	for rank, p := range library.Rules {
		if p.SkipReport || p.Path != "" || strings.HasPrefix(p.ID, genericPrefix) {
			continue
		}
		excluded := lazyFilter(p.Filter)
		p.rank = rank
		p.regexp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(forProse(p.Regex)) })
		p.excludes = func(value string) bool { return excluded(value) || excludedByAll(value) }
		for _, text := range p.Keywords {
			text = strings.ToLower(text)
			start := startOf(text + " ")
			index[start] = append(index[start], keyword{text: text, pattern: p})
		}
	}
	return index
})

// proseEdges replaces the ways in which patterns say that a token lies between quotes or spaces.
var proseEdges = strings.NewReplacer(
	`(?:\\?['"\x60]|[\s;]|\\[nr]|$)`, `(?:[^A-Za-z0-9]|$)`,
	`(?:$|[\\'"\x60\s<),])`, `(?:[^A-Za-z0-9]|$)`,
	`(?:^|[\\'"\x60\s>=:(,)])`, `(?:^|[^A-Za-z0-9])`,
)

// forProse lets a token lie between any characters but letters and digits.
func forProse(regex string) string {
	for _, flags := range []string{"", "(?i)"} {
		if rest, ok := strings.CutPrefix(regex, flags+`\b(`); ok {
			regex = flags + `(?:\b|_)(` + rest
		}
	}
	if rest, ok := strings.CutSuffix(regex, `)\b`); ok {
		regex = rest + `)(?:\b|_)`
	}
	return proseEdges.Replace(regex)
}

// A filter reports whether a matched value is no secret.
type filter func(value string) bool

// lazyFilter reads a filter's expression on first use. The expression is parsed, and never run.
func lazyFilter(expression string) filter {
	parsed := sync.OnceValue(func() filter {
		tree, err := parser.Parse(expression)
		if err != nil {
			return nil
		}
		return filterOf(tree.Node)
	})
	return func(value string) bool { return parsed().holds(value) }
}

func (f filter) holds(value string) bool { return f != nil && f(value) }

// filterOf understands tests of the secret itself, joined by ||. For anything else it
// returns nil, which excludes nothing: that may cost a false alarm, but never a leak.
func filterOf(node ast.Node) filter {
	switch node := node.(type) {
	case *ast.VariableDeclaratorNode:
		return filterOf(node.Expr)
	case *ast.UnaryNode:
		// The negation of half a filter would exclude too much, so only a call is negated.
		if test := callFilter(node.Node); test != nil && node.Operator == "!" {
			return func(value string) bool { return !test(value) }
		}
	case *ast.BinaryNode:
		if node.Operator != "||" {
			return limitFilter(node)
		}
		left, right := filterOf(node.Left), filterOf(node.Right)
		return func(value string) bool { return left.holds(value) || right.holds(value) }
	}
	return callFilter(node)
}

// limitFilter reads a comparison such as entropy(finding["secret"]) <= 3.5.
func limitFilter(comparison *ast.BinaryNode) filter {
	var limit float64
	switch number := comparison.Right.(type) {
	case *ast.FloatNode:
		limit = number.Value
	case *ast.IntegerNode:
		limit = float64(number.Value)
	default:
		return nil
	}
	switch function, _ := callOnSecret(comparison.Left); function + comparison.Operator {
	case "entropy<":
		return func(value string) bool { return entropy(value) < limit }
	case "entropy<=":
		return func(value string) bool { return entropy(value) <= limit }
	case "tokenRatio>=": // a language model's tokenizer needs few tokens for it
		return func(value string) bool { return readsAsWords(value) && !LooksGenerated(value) }
	}
	return nil
}

// callFilter reads a call such as matchesAny(finding["secret"], ["EXAMPLE$"]).
func callFilter(node ast.Node) filter {
	switch function, list := callOnSecret(node); function {
	case "matchesAny":
		if anyOf, err := regexp.Compile("(?:" + strings.Join(list, ")|(?:") + ")"); err == nil && list != nil {
			return anyOf.MatchString
		}
	case "containsAny":
		return func(value string) bool { return containsAny(strings.ToLower(value), list) }
	}
	return nil
}

// callOnSecret returns the name of a function that is called on the secret, and the strings
// in the list that follows the secret. For any other node the name is "".
func callOnSecret(node ast.Node) (function string, list []string) {
	call, ok := node.(*ast.CallNode)
	if !ok || len(call.Arguments) == 0 || call.Arguments[0].String() != "finding.secret" {
		return "", nil
	}
	if array, ok := call.Arguments[len(call.Arguments)-1].(*ast.ArrayNode); ok {
		for _, item := range array.Nodes {
			if literal, ok := item.(*ast.StringNode); ok {
				list = append(list, literal.Value)
			}
		}
	}
	return strings.TrimPrefix(call.Callee.String(), "filter."), list
}
