package report

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// releaseNotes renders a log for the server's users: what they must change and
// why, and what is new. It names no rule and no defect, and names every tool that breaks.
func releaseNotes(log Log) string {
	p := &page{}
	p.paragraph("# %s", prose(clip(log.Name, maxName)))
	for i, step := range log.Steps {
		p.paragraph("## %s", releaseTitle(step, log.Steps[i+1:]))
		p.news(step)
	}
	return p.String()
}

// releaseTitle names a step by its tag, or else by its label. One that has neither of its own is unreleased.
func releaseTitle(step Step, earlier []Step) string {
	name := step.To
	date := day(step.Date)
	switch {
	case step.Release.Tag != "":
		name = step.Release.Tag
		date = day(step.Release.Date)
	case !slices.ContainsFunc(earlier, func(s Step) bool { return s.Release.Tag != "" }):
		// The project tags no releases, so each pin is one.
	case step.To == step.From || step.To == contract.Unreleased:
		return "Unreleased"
	default:
		date = "unreleased"
	}
	name = clip(name, maxName)
	if !isPlainWord(name) {
		name = code(name)
	}
	if date == "" {
		return name
	}
	return name + " (" + date + ")"
}

func (p *page) news(step Step) {
	if step.From == "" {
		p.paragraph("The first version on record, with %s.", text.Count(step.Tools, "tool"))
		return
	}
	if len(step.PassedOver) > 0 {
		p.paragraph("This includes the changes of %s, which could not be read.", prose(text.List(step.PassedOver, 10)))
	} else if step.MaySkip {
		p.paragraph("These are all the changes since %s.", prose(clip(step.From, maxName)))
	}
	tools := tool.Index(step.Old, step.New)
	n := newsWriter{page: p, oldTools: tools[0], tools: tools[1], fields: map[string][]field{}}
	before := p.Len()
	news := underNewNames(step.News)
	n.breaking(news.Breaking)
	n.section("Deprecated", n.items(news.Deprecated, n.deprecation))
	n.section("Added", n.items(withoutVagueWidenings(wholeToolsFirst(news.Added)), n.addition))
	n.section("Changed", n.changes(withoutToldDefaults(news)))
	if p.Len() == before {
		p.paragraph("No changes for clients.")
	}
}

const (
	maxNamesInFront = 3   // of an item; more tools are named on a line under it
	maxNamesOfAside = 8   // where no call breaks; more tools are only counted
	maxSummary      = 200 // characters of a description
)

// A newsWriter sets out the news of one step.
type newsWriter struct {
	page            *page
	oldTools, tools map[string]*tool.Tool // before the step, and after it
	fields          map[string][]field    // of the tools asked about so far
}

// An item is what release notes say of a finding, in Markdown, apart from naming its tool.
type item struct {
	says    string
	remark  string // a line under it
	isAside bool   // it breaks no call, so its tools need not all be named
}

// underNewNames returns the news with what else changed in a renamed tool told of its successor.
func underNewNames(news rules.News) rules.News {
	successors := map[string]string{}
	for _, f := range news.Breaking {
		if f.Successor != "" && f.Path == "" {
			successors[f.Tool] = f.Successor
		}
	}
	for _, list := range []*[]rules.Finding{&news.Breaking, &news.Deprecated, &news.Added, &news.Changed} {
		*list = slices.Clone(*list)
		for i, f := range *list {
			if successor, isRenamed := successors[f.Tool]; isRenamed && f.Path != "" {
				(*list)[i].Tool = successor
			}
		}
	}
	return news
}

// wholeToolsFirst puts the findings about tools before those about their parts.
func wholeToolsFirst(findings []rules.Finding) []rules.Finding {
	return slices.SortedStableFunc(slices.Values(findings), func(a, b rules.Finding) int {
		return min(len(a.Path), 1) - min(len(b.Path), 1)
	})
}

func (n newsWriter) section(heading string, lines []string) {
	if len(lines) > 0 {
		n.page.paragraph("### %s", heading)
		n.page.paragraph("%s", strings.Join(lines, "\n"))
	}
}

// breaking gives each reason once, after the breaks that it is for. Those without one come last.
func (n newsWriter) breaking(findings []rules.Finding) {
	if len(findings) == 0 {
		return
	}
	reasonOf := func(f rules.Finding) string {
		if f.Waived == nil {
			return ""
		}
		return f.Waived.Reason
	}
	groups := GroupBy(findingsOf(groupWordings(findings)), reasonOf)
	slices.SortStableFunc(groups, func(a, b Group[string, rules.Finding]) int {
		return min(len(b.Key), 1) - min(len(a.Key), 1)
	})
	n.page.paragraph("### Breaking")
	for _, g := range groups {
		n.page.paragraph("%s", strings.Join(n.items(g.Items, n.breakage), "\n"))
		if g.Key != "" {
			n.page.paragraph("Why: %s", prose(clip(g.Key, maxLine)))
		}
	}
}

// items returns the lines of a list, with an item for all the findings that are worded alike.
func (n newsWriter) items(findings []rules.Finding, word func(rules.Finding) item) []string {
	var lines []string
	for _, alike := range GroupBy(findings, word) {
		it := alike.Key
		c := newCause(alike.Items)
		switch count := len(c.subjects); {
		case slices.Equal(c.subjects, []string{wholeServer}):
			lines = append(lines, "- The server: "+it.says)
		case count <= maxNamesInFront || it.says == "":
			lines = append(lines, "- "+joinNonEmpty(": ", c.names(), it.says))
		case count > maxNamesOfAside && it.isAside:
			lines = append(lines, "- "+c.who()+": "+it.says)
		default:
			lines = append(lines, "- "+c.who()+": "+it.says, "  - "+c.names())
		}
		if it.remark != "" {
			lines = append(lines, "  - "+it.remark)
		}
	}
	return lines
}

// names lists every subject of a cause, in Markdown.
func (c cause) names() string {
	var names []string
	for _, name := range c.subjects {
		names = append(names, code(name))
	}
	return text.List(names, len(names))
}

// stated words a finding for the server's users.
func stated(f rules.Finding) string {
	gist, hasGist := f.Gist()
	if !hasGist || gist.Partial || gist.Editorial {
		return prose(clip(f.Message, maxMessage))
	}
	event := joinNonEmpty(" ", gist.Event, caveat(f))
	if f.Replacement() != "" {
		event = joinNonEmpty(" ", "removed", caveat(f)) + "; " + successorOf(f)
	}
	switch {
	case gist.Field != "":
		return joinNonEmpty(" ", nounOf(gist), code(clip(gist.Field, maxName)), event)
	case f.Path != "":
		return prose(clip(f.Message, maxMessage))
	}
	return event
}

// nounOf does not say "result" twice, since a result field's name starts with it.
func nounOf(gist rules.Gist) string { return strings.TrimPrefix(gist.Noun, "result ") }

// successorOf points to what took the place of a tool or field. That is a guess, so users
// are told to use it only if the names are spelled alike, or the maintainer has accepted the rename.
func successorOf(f rules.Finding) string {
	successor := code(clip(f.Successor, maxName))
	if m := f.Merge; m != nil {
		successor = code(clip(m.Tool, maxName)) + " with " + code(clip(m.Parameter+": "+jsonv.Compact(m.Value), maxMessage))
	}
	name := f.Tool
	if f.Path != "" {
		name = path.Base(f.Path)
	}
	if f.SettledBy == rules.ByAcceptance || text.Fold(name) == text.Fold(f.Successor) {
		return "use " + successor + " instead"
	}
	return "see " + successor
}

func caveat(f rules.Finding) string { return prose(clip(f.Caveat, maxMessage)) }

// breakage says what to send instead, or gives the notice that a removed tool carried.
// All that narrows one parameter comes to the same words, and so to one item.
func (n newsWriter) breakage(f rules.Finding) item {
	notice := opening(n.oldTools[f.Tool].Description())
	if f.Impact().Refusal == rules.ToolGone && text.HasWord(notice, "deprecated") {
		return item{says: stated(f), remark: prose(notice)}
	}
	at, found := n.parameterOf(f)
	if !found || f.Impact().Refusal != rules.ValueRefused {
		return item{says: stated(f)}
	}
	name := code(clip(at.path.Field(), maxName))
	switch {
	case slices.Contains(f.Impact().Keywords, "required"):
		return item{says: stated(f) + "; send " + valuesOf(at.site)}
	case f.Caveat != "" && f.Change.Keyword == "enum" && len(f.Change.Values) > 0:
		return item{says: name + " no longer accepts " + either(asCode(f.Change.Values)) + " " + caveat(f)}
	case f.Caveat != "" || !isWorded(f):
		if rest, isNamed := strings.CutPrefix(f.Message, at.path.Field()+" "); isNamed {
			return item{says: name + " " + prose(clip(rest, maxMessage))}
		}
		return item{says: stated(f)}
	case f.Change.Keyword == "enum" && len(f.Change.Values) > 0:
		return item{says: name + " no longer accepts " + either(asCode(f.Change.Values)) + "; send " + valuesOf(at.site)}
	}
	return item{says: name + " must now be " + valuesOf(at.site)}
}

// isWorded reports whether valuesOf tells what a finding's change has led to.
func isWorded(f rules.Finding) bool { return slices.Contains(wordedKeywords, f.Change.Keyword) }

// parameterOf returns the parameter, or the part of one, that a change is about.
func (n newsWriter) parameterOf(f rules.Finding) (at field, found bool) {
	at, found = n.fieldAt(f)
	return at, found && f.Change != nil && at.path == schema.Path(f.Path) && at.path.Within(schema.Input)
}

// withoutVagueWidenings drops what only says that a parameter accepts more, if another finding says what.
func withoutVagueWidenings(findings []rules.Finding) []rules.Finding {
	type place struct{ tool, path string }
	isWidening := func(f rules.Finding) bool { return f.Change != nil && f.Kind == diff.Relaxed }
	worded := map[place]bool{}
	for _, f := range findings {
		if isWidening(f) && isWorded(f) {
			worded[place{f.Tool, f.Path}] = true
		}
	}
	return slices.DeleteFunc(findings, func(f rules.Finding) bool {
		return isWidening(f) && !isWorded(f) && f.Change.Keyword != "required" && worded[place{f.Tool, f.Path}]
	})
}

// unbounded matches the values of a place that has one type and no limit.
var unbounded = text.LazyRegexp(`^an? (\w+)$`)

// widening says what a parameter now accepts.
func widening(f rules.Finding, at field) string {
	says := "accepts more values"
	switch {
	case f.Change.Keyword == "required":
		says = joinNonEmpty(" ", "is no longer required", caveat(f))
		return code(clip(at.path.Field(), maxName)) + " " + says + after(", and defaults to ", defaultOf(at.site))
	case f.Change.Keyword == "enum" && len(f.Change.Values) > 0:
		says = "now also accepts " + either(asCode(f.Change.Values))
	case isWorded(f) && f.Caveat == "":
		says = "may now be " + unbounded().ReplaceAllString(valuesOf(at.site), "any $1")
	}
	return joinNonEmpty(" ", code(clip(at.path.Field(), maxName)), says, caveat(f))
}

// deprecation quotes the notice, which names the successor.
func (n newsWriter) deprecation(f rules.Finding) item {
	notice := prose(opening(n.description(f)))
	if f.Path == "" || f.Tool == "" {
		return item{says: notice}
	}
	return item{says: stated(f), remark: notice}
}

// addition says what a new tool or field is for.
func (n newsWriter) addition(f rules.Finding) item {
	gist, hasGist := f.Gist()
	purpose := prose(summary(n.description(f)))
	switch at, isParameter := n.parameterOf(f); {
	case isParameter && f.Kind == diff.Relaxed:
		return item{says: widening(f, at), isAside: true}
	case !hasGist || gist.Partial:
		return item{says: stated(f), isAside: true}
	case gist.Field == "":
		return item{says: purpose}
	}
	says := joinNonEmpty(" ", nounOf(gist), code(clip(gist.Field, maxName)), caveat(f))
	return item{says: joinNonEmpty(". ", says, purpose), isAside: true}
}

// withoutToldDefaults returns what has changed, less the default of a parameter that became required or optional.
func withoutToldDefaults(news rules.News) []rules.Finding {
	type place struct{ tool, path string }
	told := map[place]bool{}
	for _, f := range slices.Concat(news.Breaking, news.Added) {
		if f.Change != nil && f.Change.Keyword == "required" {
			told[place{f.Tool, f.Path + "/default"}] = true
		}
	}
	return slices.DeleteFunc(news.Changed, func(f rules.Finding) bool { return told[place{f.Tool, f.Path}] })
}

// changes lists what may change behaviour, and ends with a line for each kind of edit that cannot.
func (n newsWriter) changes(findings []rules.Finding) []string {
	var substantial, editorial []rules.Finding
	for _, f := range findings {
		switch gist, _ := f.Gist(); {
		case isNoNews(f):
		case gist.Editorial && editedPart(f) != "":
			editorial = append(editorial, f)
		default:
			substantial = append(substantial, f)
		}
	}
	lines := n.items(substantial, n.change)
	for _, alike := range GroupBy(editorial, editedPart) {
		lines = append(lines, "- Updated "+alike.Key+ofItems(alike.Items))
	}
	return lines
}

// isNoNews reports whether a change is only in how a schema is spelled, or in how the server presents itself.
func isNoNews(f rules.Finding) bool {
	if gist, _ := f.Gist(); f.Change == nil || !gist.Editorial {
		return false
	}
	isPresentation := strings.HasPrefix(f.Path, "/serverInfo/") && f.Path != "/serverInfo/name"
	isStillOff := strings.HasPrefix(f.Path, "/capabilities/") && f.Change.New == false
	return f.Kind == diff.Reworded || f.Change.Keyword == "default: null" || isPresentation || isStillOff
}

// editedPart names what an editorial change is to. It is "" if the change is to be told by itself.
func editedPart(f rules.Finding) string {
	switch last := path.Base(f.Path); {
	case f.Path == "/instructions":
		return "the server's instructions"
	case f.Kind != diff.FieldChanged || f.Change == nil || f.Change.Item == "":
		return ""
	case last == "description" || last == "title":
		return "the " + last + "s"
	}
	return code(clip(f.Change.Keyword, maxName))
}

// ofItems says whose some findings are, unless one is about the server as a whole.
func ofItems(findings []rules.Finding) string {
	switch c := newCause(findings); {
	case slices.Contains(c.subjects, wholeServer):
		return ""
	case len(c.subjects) > maxNamesOfAside:
		return " of " + c.who()
	default:
		return " of " + c.names()
	}
}

// hintWords say what a tool claims by each hint.
var hintWords = map[string]string{
	"annotations.readOnlyHint":    "read-only",
	"annotations.destructiveHint": "destructive",
	"annotations.idempotentHint":  "safe to repeat",
	"annotations.openWorldHint":   "reaching outside systems",
}

// change words what breaks no call. The tools that have become riskier are all named.
func (n newsWriter) change(f rules.Finding) item {
	says := editOf(f)
	if says == "" {
		return item{says: stated(f), isAside: true}
	}
	isOn := f.Change.New == true
	hint := path.Base(f.Path)
	isRiskier := hint == "readOnlyHint" && !isOn || hint == "destructiveHint" && isOn
	return item{says: joinNonEmpty(" ", says, caveat(f)), isAside: !isRiskier}
}

// editOf words a change of a hint, a default or what the server says of itself. For any other it returns "".
func editOf(f rules.Finding) string {
	if f.Kind != diff.FieldChanged || f.Change == nil {
		return ""
	}
	c := f.Change
	gist, _ := f.Gist()
	now := "now "
	if c.New == nil || c.New == false {
		now = "no longer "
	}
	switch {
	case hintWords[c.Keyword] != "":
		return now + "marked as " + hintWords[c.Keyword]
	case c.Keyword == "default" && gist.Field != "" && c.New == nil:
		return code(clip(gist.Field, maxName)) + " no longer has a default"
	case c.Keyword == "default" && gist.Field != "":
		return code(clip(gist.Field, maxName)) + " now defaults to " + code(shown(jsonv.Compact(c.New)))
	case strings.HasPrefix(f.Path, "/capabilities/"):
		return now + "declares the capability " + code(clip(strings.Join(jsonv.Split(f.Path)[1:], "."), maxName))
	case f.Path == "/serverInfo/name" && c.New != nil:
		return "now calls itself " + code(shown(jsonv.At[string](c.New)))
	case f.Path == "/protocolVersion" && c.New != nil:
		return "now speaks the protocol's revision " + code(shown(jsonv.At[string](c.New)))
	}
	return ""
}

// description returns what a tool or field now says of itself.
func (n newsWriter) description(f rules.Finding) string {
	if f.Path == "" {
		return n.tools[f.Tool].Description()
	}
	at, _ := n.fieldAt(f)
	return at.description
}

// opening returns the first paragraph of a description.
func opening(description string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(description), "\n\n")
	return shown(strings.ReplaceAll(paragraph, "`", "")) // prose sets as code what needs it
}

// sentenceEnd is a full stop before a capital, which "v1.2" is not. Nor is one after a lone letter, as in "e.g. JSON".
var sentenceEnd = text.LazyRegexp(`((?:[^.\s]\S|\pL\pL|\d)[.!?])\s+\p{Lu}`)

// subheading is a line that opens a list, such as "Args:".
var subheading = text.LazyRegexp(`\n\s*\p{Lu}[\pL ]{0,30}:\s*\n`)

// summary returns the first sentence of a description.
func summary(description string) string {
	sentence := opening(subheading().Split(description, 2)[0])
	if match := sentenceEnd().FindStringSubmatchIndex(sentence); match != nil {
		sentence = sentence[:match[3]]
	}
	// It is cut between words, so that no example is left open.
	size := 0
	words := wordsOf(sentence)
	for i, word := range words {
		size += utf8.RuneCountInString(word) + len(" ")
		if size > maxSummary && i > 0 {
			return strings.Join(words[:i], " ") + " …"
		}
	}
	return text.Clip(sentence, maxSummary)
}

// fieldAt returns the innermost parameter or result field that a finding is in.
func (n newsWriter) fieldAt(f rules.Finding) (innermost field, found bool) {
	if _, known := n.fields[f.Tool]; !known {
		t := n.tools[f.Tool]
		n.fields[f.Tool] = slices.Concat(fieldsOf(t, tool.Input), fieldsOf(t, tool.Output))
	}
	for _, candidate := range n.fields[f.Tool] {
		if schema.Path(f.Path).Within(candidate.path) && candidate.path.Field() != "" {
			innermost = candidate
			found = true
		}
	}
	return innermost, found
}

// shown returns text of a contract as one line that is safe to publish.
func shown(s string) string { return clip(secret.Mask(s), maxMessage) }
