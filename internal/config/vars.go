package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// reference matches the escape $${, then ${NAME} or ${NAME:-default}, then any other ${.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^{}]*)?\}|\$\{`)
})

// A part of a setting is literal text, or a variable with text as its default.
type part struct {
	text, variable string
	optional       bool
}

// A template is a setting's text, split at its variables.
type template []part

func parse(s string) (template, error) {
	if !strings.Contains(s, "${") {
		return template{{text: s}}, nil
	}
	var t template
	at := 0
	for _, m := range reference().FindAllStringSubmatchIndex(s, -1) {
		t = append(t, part{text: s[at:m[0]]})
		switch at = m[1]; {
		case s[m[0]:m[1]] == "$${":
			t = append(t, part{text: "${"})
		case m[2] < 0:
			return nil, errors.New("a variable is written ${NAME} or ${NAME:-default}; for a literal ${, write $${")
		case m[4] < 0:
			t = append(t, part{variable: s[m[2]:m[3]]})
		default:
			t = append(t, part{s[m[4]+len(":-") : m[5]], s[m[2]:m[3]], true})
		}
	}
	return append(t, part{text: s[at:]}), nil
}

// String is the inverse of parse.
func (t template) String() string {
	var b strings.Builder
	for _, p := range t {
		switch {
		case p.variable == "":
			b.WriteString(escape(p.text))
		case p.optional:
			fmt.Fprintf(&b, "${%s:-%s}", p.variable, p.text)
		default:
			fmt.Fprintf(&b, "${%s}", p.variable)
		}
	}
	return b.String()
}

// escape returns the setting that expands to just s.
func escape(s string) string { return strings.ReplaceAll(s, "${", "$${") }

// variableName makes a variable's name out of words.
func variableName(words ...string) string {
	fields := strings.FieldsFunc(strings.ToUpper(strings.Join(words, "_")), func(r rune) bool {
		return (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	if len(fields) == 0 || fields[0][0] <= '9' {
		fields = append([]string{"MCP"}, fields...)
	}
	return strings.Join(fields, "_")
}
