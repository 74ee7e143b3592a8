package schema

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"golang.org/x/net/idna"

	"github.com/mcpdrift/mcpdrift/internal/schema/ecma"
)

// KnownFormat reports whether a format is a constraint rather than an annotation.
func KnownFormat(name string) bool {
	switch name {
	case "period", "ip-address", "uriref": // the validator has them, but no dialect that we read does
		return false
	}
	return grammars[name] != nil || jsonschema.Formats[name] != nil
}

// HasFormat reports whether s is of a known format.
func HasFormat(name, s string) bool {
	grammar := Grammar(name)
	switch {
	case name == "regex":
		_, err := ecma.Compile(s)
		return err == nil
	case grammar == nil:
		return jsonschema.Formats[name](s)
	}
	fits, _ := grammar.Match(s) // a grammar is exact, so it cannot time out
	if name == "hostname" {
		return fits && len(s) <= LongestHostname && hasValidALabels(s)
	}
	return fits
}

// Grammar returns the pattern that defines a format, or nil if the validator's
// own test does. Only a hostname must pass further tests.
func Grammar(name string) *ecma.Pattern {
	if grammars[name] == nil {
		return nil
	}
	return grammars[name]()
}

// Whole returns a function that gives the pattern of the strings that one of our
// own expressions matches from start to end. It is compiled when first needed.
func Whole(expr string) func() *ecma.Pattern {
	return sync.OnceValue(func() *ecma.Pattern {
		p, err := ecma.Compile("^(?:" + expr + ")$")
		if err != nil {
			panic("schema: bad expression " + expr)
		}
		return p
	})
}

// grammars holds the formats that the validator lacks, or reads otherwise than their RFCs.
var grammars = map[string]func() *ecma.Pattern{
	"uri":           Whole(uris.absolute()),
	"uri-reference": Whole(uris.reference()),
	"iri":           Whole(iris.absolute()),
	"iri-reference": Whole(iris.reference()),
	"uri-template":  Whole(uriTemplate),
	"email":         Whole(mailbox),
	"hostname":      Whole(HostLabel + `(\.` + HostLabel + `)*`),
	"ipv4":          Whole(ipv4),
	"ipv6":          Whole(ipv6),
	"uuid":          Whole(uuidOf(hex, hex)),

	// pydantic names the version.
	"uuid1": Whole(uuidOf("1", uuidVariant)),
	"uuid2": Whole(uuidOf("2", uuidVariant)),
	"uuid3": Whole(uuidOf("3", uuidVariant)),
	"uuid4": Whole(uuidOf("4", uuidVariant)),
	"uuid5": Whole(uuidOf("5", uuidVariant)),
	"uuid6": Whole(uuidOf("6", uuidVariant)),
	"uuid7": Whole(uuidOf("7", uuidVariant)),
	"uuid8": Whole(uuidOf("8", uuidVariant)),
}

const hex = `[\dA-Fa-f]`

// RFC 9562.
const uuidVariant = `[89ABab]`

func uuidOf(version, variant string) string {
	return hex + `{8}-` + hex + `{4}-` + version + hex + `{3}-` + variant + hex + `{3}-` + hex + `{12}`
}

// Addresses, from RFC 3986, section 3.2.2.
const (
	octet = `(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	ipv4  = octet + `(\.` + octet + `){3}`
	h16   = hex + `{1,4}`
	group = `(` + h16 + `:)`
	ls32  = `(` + group + h16 + `|` + ipv4 + `)`
	ipv6  = `((` + group + `{6}|::` + group + `{5}|(` + h16 + `)?::` + group + `{4}` +
		`|(` + group + `{0,1}` + h16 + `)?::` + group + `{3}` +
		`|(` + group + `{0,2}` + h16 + `)?::` + group + `{2}` +
		`|(` + group + `{0,3}` + h16 + `)?::` + group +
		`|(` + group + `{0,4}` + h16 + `)?::)` + ls32 +
		`|(` + group + `{0,5}` + h16 + `)?::` + h16 +
		`|(` + group + `{0,6}` + h16 + `)?::)`
)

// HostLabel is the expression of one label of a host name, from RFC 1123.
const HostLabel = `[A-Za-z\d]([A-Za-z\d-]{0,61}[A-Za-z\d])?`

// RFC 5321, section 4.1.2. IPv6 is the only tag of an address literal that is registered.
const (
	atom      = `[\w!#$%&'*+/=?^\x60{|}~-]+`
	localPart = `(` + atom + `(\.` + atom + `)*|"([ !#-\[\]-~]|\\[ -~])*")`
	subDomain = `[A-Za-z\d]([A-Za-z\d-]*[A-Za-z\d])?`
	snum      = `(25[0-5]|2[0-4]\d|[01]?\d?\d)`
	literal   = `\[(` + snum + `(\.` + snum + `){3}|[Ii][Pp][Vv]6:` + ipv6 + `)\]`
	mailbox   = localPart + `@(` + subDomain + `(\.` + subDomain + `)*|` + literal + `)`
)

// The characters that RFC 3987 adds, as members of a class.
const (
	ucsChars = `\xA0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF\u{10000}-\u{1FFFD}\u{20000}-\u{2FFFD}\u{30000}-\u{3FFFD}` +
		`\u{40000}-\u{4FFFD}\u{50000}-\u{5FFFD}\u{60000}-\u{6FFFD}\u{70000}-\u{7FFFD}\u{80000}-\u{8FFFD}` +
		`\u{90000}-\u{9FFFD}\u{A0000}-\u{AFFFD}\u{B0000}-\u{BFFFD}\u{C0000}-\u{CFFFD}\u{D0000}-\u{DFFFD}` +
		`\u{E1000}-\u{EFFFD}`
	privateChars = `\uE000-\uF8FF\u{F0000}-\u{FFFFD}\u{100000}-\u{10FFFD}`
)

const (
	percentEncoded = `%` + hex + hex
	scheme         = `[A-Za-z][A-Za-z\d+.-]*:`
)

// An identifierSyntax is that of RFC 3986, with more characters: some anywhere, some in the query.
type identifierSyntax struct{ anywhere, inQuery string }

var (
	uris = identifierSyntax{}
	iris = identifierSyntax{anywhere: ucsChars, inQuery: privateChars}
)

// char matches an unreserved or encoded character, a sub-delimiter, or one of more.
func (x identifierSyntax) char(more string) string {
	return `([\w\-.~!$&'()*+,;=` + x.anywhere + more + `]|` + percentEncoded + `)`
}

// absolute matches an identifier with a scheme.
func (x identifierSyntax) absolute() string {
	return scheme + `(` + x.rooted() + `|` + x.path(":@") + `)?` + x.tail()
}

// reference matches a relative one too. Its first segment has no colon, which would end a scheme.
func (x identifierSyntax) reference() string {
	return `((` + scheme + `)?` + x.rooted() + `|` + scheme + `(` + x.path(":@") + `)?|` + x.path("@") + `)?` + x.tail()
}

// rooted matches an authority with its path, or a path from the root.
func (x identifierSyntax) rooted() string {
	future := `[Vv]` + hex + `+\.[\w\-.~!$&'()*+,;=:]+`
	host := `(\[(` + ipv6 + `|` + future + `)\]|` + x.char("") + `*)`
	authority := `(` + x.char(":") + `*@)?` + host + `(:\d*)?`
	return `(//` + authority + x.segments() + `|/(` + x.path(":@") + `)?)`
}

// path matches a path whose first segment is not empty, and may have more characters.
func (x identifierSyntax) path(more string) string { return x.char(more) + `+` + x.segments() }

func (x identifierSyntax) segments() string { return `(/` + x.char(":@") + `*)*` }

// tail matches the query and the fragment.
func (x identifierSyntax) tail() string {
	return `(\?` + x.char(":@/?"+x.inQuery) + `*)?(#` + x.char(":@/?") + `*)?`
}

// RFC 6570, section 2, less its reserved operators. A literal may have an apostrophe, as the RFC's own examples do.
const (
	varChar     = `(\w|` + percentEncoded + `)`
	varSpec     = varChar + `(\.?` + varChar + `)*(:[1-9]\d{0,3}|\*)?`
	expression  = `\{[+#./;?&]?` + varSpec + `(,` + varSpec + `)*\}`
	uriTemplate = `([!#$&-;=?-\[\]_a-z~` + ucsChars + privateChars + `]|` + percentEncoded + `|` + expression + `)*`
)

// LongestHostname is the most characters that DNS allows a name.
const LongestHostname = 253

// hasValidALabels reports whether each label that starts with xn-- encodes one that IDNA2008 allows.
func hasValidALabels(hostname string) bool {
	for label := range strings.SplitSeq(strings.ToLower(hostname), ".") {
		if !strings.HasPrefix(label, "xn--") {
			continue
		}
		decoded, err := idna.Registration.ToUnicode(label)
		if err != nil || !isULabel([]rune(decoded)) {
			return false
		}
	}
	return true
}

// isULabel makes the tests of RFC 5892 that the library, which follows the laxer UTS 46, leaves out.
func isULabel(label []rune) bool {
	const disallowed = "\u0640\u07FA\u302E\u302F\u3031\u3032\u3033\u3034\u3035\u303B"
	const allowed = "-\u06FD\u06FE\u0F0B\u3007\u200C\u200D" // the library tests the context of the last two
	for i, r := range label {
		fits, isContextual := fitsContext(label, i)
		if !isContextual {
			fits = unicode.In(r, unicode.L, unicode.Mn, unicode.Mc, unicode.Nd) || strings.ContainsRune(allowed, r)
		}
		if !fits || strings.ContainsRune(disallowed, r) {
			return false
		}
	}
	return true
}

// fitsContext applies the rule that appendix A of RFC 5892 has for a character, if any.
// Mixed Arabic digits are left to the library's bidi rule.
func fitsContext(label []rune, i int) (fits, isContextual bool) {
	var before, after rune
	if i > 0 {
		before = label[i-1]
	}
	if i+1 < len(label) {
		after = label[i+1]
	}
	switch label[i] {
	case '\u00B7': // middle dot
		return before == 'l' && after == 'l', true
	case '\u0375': // Greek keraia
		return unicode.Is(unicode.Greek, after), true
	case '\u05F3', '\u05F4': // Hebrew geresh and gershayim
		return unicode.Is(unicode.Hebrew, before), true
	case '\u30FB': // katakana middle dot
		isJapanese := func(r rune) bool { return unicode.In(r, unicode.Hiragana, unicode.Katakana, unicode.Han) }
		return slices.ContainsFunc(label, isJapanese), true
	}
	return false, false
}
