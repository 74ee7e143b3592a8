package refs

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/refs/permission"
	"github.com/mcpdrift/mcpdrift/rules"
)

// An edit replaces a span of a file.
type edit struct {
	span
	old, new string
	summary  string
}

// replace returns an edit of the document, or nil if it cannot be edited.
func (d *document) replace(s span, with, summary string) *edit {
	if d.isIndirect || d.mayBeData() {
		return nil
	}
	at := d.inSource(s)
	return &edit{span: at, old: strings.Clone(d.source[at.start:at.end]), new: d.escapedLike(s, with), summary: summary}
}

// plainName matches a name that stays a name in any file. A server chooses its names, and
// one with a quote or a line break would write code or settings of its own.
var plainName = text.LazyRegexp(`^[\w./-]+$`)

var identifier = text.LazyRegexp(`^\w+$`)

// wouldSplit reports whether a name may be an identifier in code, which its successor cannot be:
// with a hyphen, tools.getEnv becomes a subtraction.
func (d *document) wouldSplit(name span, successor string) bool {
	if !identifier().MatchString(d.slice(name)) || identifier().MatchString(successor) {
		return false
	}
	isInString := d.quoteAround(name) != 0 || d.isInsideString(name, scope{span: d.near(name.start), isCall: true})
	return !isInString && (d.isProgram() || d.isCode(name.start) && isOneOf(d.at(name.end), "(="))
}

// mayRename reports whether a mention can only be its tool's name, so that --fix may replace it.
func (e *evidence) mayRename(m mention, successor string) bool {
	listed := entryAt(e.entries, m.start)
	switch {
	case listed.kind == allowed && text.Fold(successor) != text.Fold(m.tool):
		return false // whoever let the old tool run unasked has not seen the new one
	case e.isListedAsTool(m) && (listed.isClients || m.form != bare):
		// Any other server may have a tool of an everyday name.
		return m.form != bare || !isCommon(m.tool) || blockAt(e.blocks, m.start).name != "" || e.showsServer(m)
	case e.isJSON():
		return false
	case e.mayDecideOn(m) && text.Fold(successor) != text.Fold(m.tool):
		return false // a guard must keep the old name, and a grant must not get the new one
	case m.form == qualified:
		return !e.isPartOfPath(m) || e.at(m.from-1) == '.' && e.isCode(m.start)
	case e.isLiteralCall(m):
		return true
	case e.hasStrangers(m):
		return false
	}
	isInText := !e.isCode(m.start) && !e.isFrontMatter(m.start) && !e.isPartOfPath(m)
	return e.isInstruction() && (isInText || isOneOf(e.at(m.end), "({") || e.isCalledByName(m))
}

// mayDecideOn reports whether a qualified name is a value of its own in code or data, and no call. A hook's script
// compares such values with the name of a call, and nothing shows whether it then refuses the call or approves it.
func (e *evidence) mayDecideOn(m mention) bool {
	isScript := strings.HasPrefix(e.text, "#!")
	if m.form != qualified || e.isProse() && !isScript || e.isLiteralCall(m) {
		return false
	}
	name := m.written()
	isPattern := isOneOf(e.at(name.start-1), "|^") || isOneOf(e.at(name.end), "|$")
	if isOneOf(e.quoteAround(name), `"'`) || isPattern {
		return true
	}
	isAfterWord := e.at(name.start-1) == ' ' && isLetter(e.at(name.start-2))
	isInSentence := e.quoteAround(name) == '`' || isAfterWord && e.at(name.end) != ')'
	return !e.isProgram() && !isInSentence
}

// showsServer reports whether the document names a mention's server, or another of its tools.
func (e *evidence) showsServer(m mention) bool {
	named := e.named[m.server]
	return len(named) > 1 || len(named) == 1 && !named[m.tool] || e.isAbout(m.server)
}

// cover returns the edit that makes a guard, which covers a tool by one name, cover it by another too. It may be nil.
func (d *document) cover(guard entry, r *permission.Rule, old, successor permission.Call) *edit {
	name := r.Spell(successor)
	if !plainRule().MatchString(name) || !plainName().MatchString(successor.Tool.Name) {
		return nil
	}
	summary := "added " + name + " to the " + r.Kind()
	if r.IsHook {
		more := alternativesFor(d.slice(guard.span), r.Spell(old), name)
		if more == "" {
			return nil
		}
		return d.replace(span{guard.end, guard.end}, more, summary)
	}
	own := span{r.Start, r.End}
	isCopilots := strings.HasSuffix(d.slice(own), ")")
	if guard.joiner == "" || isCopilots || d.wouldSplit(own, name) {
		return nil
	}
	repeated := d.text[guard.item.start:own.start] + name + d.text[own.end:guard.item.end]
	at := guard.item.end
	if strings.HasPrefix(guard.joiner, d.lineBreak()) {
		at = d.line(at).end // a comment stays with its own entry
	}
	return d.replace(span{at, at}, guard.joiner+repeated, summary)
}

// plainRule matches a qualified name that stays a name in any file.
var plainRule = text.LazyRegexp(`^[\w./:@-]+$`)

// alternativesFor returns what to append to a matcher so that it matches a new name in every form in which it
// matched an old one, or "" if that is not certain. Both names are as the client spells them, with one prefix.
func alternativesFor(matcher, old, successor string) string {
	prefix := sharedPrefix().FindString(old)
	oldTool, newTool := old[len(prefix):], strings.TrimPrefix(successor, prefix)
	if strings.Contains(matcher, "(?!") || strings.Contains(matcher, "(?<") || strings.Contains(newTool, ".") {
		return ""
	}
	// The old tool may stand alone, or be one choice of a group, which the new one then replaces.
	quoted := regexp.QuoteMeta(oldTool)
	choices := `\((?:\?:)?(?:[\w-]+\|)*` + quoted + `(?:\|[\w-]+)*\)`
	place := regexp.MustCompile(`(^|__|[^\w-]|^\^?` + regexp.QuoteMeta(prefix) + `)(?:` + choices + `|` + quoted + `)(\$?)$`)
	matches := func(pattern, name string) bool {
		matched, _ := regexp.MatchString(strings.ReplaceAll(pattern, `\\`, `\`), name)
		return matched
	}
	var more string
	for _, alternative := range alternatives(matcher) {
		switch {
		case place.MatchString(alternative):
			more += "|" + place.ReplaceAllString(alternative, "${1}"+newTool+"${2}")
		case !matches(alternative, old):
		case strings.HasPrefix(strings.TrimPrefix(alternative, "^"), prefix):
			more += "|" + successor
		default:
			return ""
		}
	}
	return more
}

// sharedPrefix matches what a client puts before a tool's name in a hook.
var sharedPrefix = text.LazyRegexp(`^(mcp__.+?__|mcp_[^_]+_|MCP:)`)

// alternatives splits a matcher at each | and comma outside brackets.
func alternatives(matcher string) []string {
	var parts []string
	depth, start := 0, 0
	for i := 0; i < len(matcher); i++ {
		switch c := matcher[i]; {
		case isOneOf(c, "([{"):
			depth++
		case isOneOf(c, ")]}"):
			depth--
		case isOneOf(c, "|,") && depth == 0:
			parts = append(parts, strings.TrimSpace(matcher[start:i]))
			start = i + 1
		}
	}
	return append(parts, strings.TrimSpace(matcher[start:]))
}

// Mendable counts the references to a server that refs --fix would edit.
func (x *Index) Mendable(server string, policy rules.Policy) int {
	return len(x.mendable(server, policy))
}

// Fix makes the certain edits for some servers, and returns them by server. It leaves what a server's policy lets stand.
// If a file cannot be rewritten, the edits are those made before it.
func (x *Index) Fix(servers []string, policyOf func(server string) rules.Policy) (map[string][]Fix, error) {
	var references []reference
	for _, name := range servers {
		references = append(references, x.mendable(name, policyOf(name))...)
	}
	return x.mend(references)
}

// mendable returns the stale references to a server that have an edit, less those that the policy lets stand.
func (x *Index) mendable(server string, policy rules.Policy) []reference {
	var mendable []reference
	for _, alike := range x.staleByCause(server) {
		judged := rules.Decide([]rules.Finding{findingOf(alike)}, policy, rules.Evidence{}).Findings
		if len(judged) == 0 || judged[0].Waived != nil {
			continue
		}
		// Git could neither show nor undo an edit of a file that it does not track.
		hasNoEdit := func(r reference) bool { return r.edit == nil || r.doubtful || isAmong(x.local, r.File) }
		mendable = append(mendable, slices.DeleteFunc(alike, hasNoEdit)...)
	}
	return mendable
}

// A Fix is an edit that was made to one line.
type Fix struct {
	rules.Reference
	Summary string
}

// mend makes the references' edits, and returns for each server a line on each.
// If a file cannot be rewritten, the lines tell of those before it.
func (x *Index) mend(references []reference) (map[string][]Fix, error) {
	slices.SortStableFunc(references, func(a, b reference) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.edit.start, b.edit.start))
	})
	// Two tools in one sentence may each claim the same parameter.
	references = slices.CompactFunc(references, func(a, b reference) bool {
		return a.File == b.File && a.edit.span == b.edit.span && (a.edit.old != "" || a.edit.new == b.edit.new)
	})
	done := map[string][]Fix{}
	for len(references) > 0 {
		file := references[0].File
		count := slices.IndexFunc(references, func(r reference) bool { return r.File != file })
		if count < 0 {
			count = len(references)
		}
		if err := rewrite(filepath.Join(x.root, filepath.FromSlash(file)), references[:count]); err != nil {
			return done, fmt.Errorf("cannot fix %s: %w", file, err)
		}
		for _, r := range references[:count] {
			done[r.server.name] = append(done[r.server.name], Fix{Reference: r.Reference, Summary: r.edit.summary})
		}
		references = references[count:]
	}
	return done, nil
}

// rewrite makes the edits of one file, which are in order.
func rewrite(file string, references []reference) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var mended bytes.Buffer
	copied := 0
	for _, r := range references {
		if r.edit.start < copied || r.edit.end > len(data) || string(data[r.edit.start:r.edit.end]) != r.edit.old {
			return fmt.Errorf("line %d changed while it was read; run the command again", r.Line)
		}
		mended.Write(data[copied:r.edit.start])
		mended.WriteString(r.edit.new)
		copied = r.edit.end
	}
	mended.Write(data[copied:])
	return atomicfile.Write(file, mended.Bytes())
}
