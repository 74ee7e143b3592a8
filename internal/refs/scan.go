package refs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/refs/permission"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A reference is one place that depends on a server's tool.
type reference struct {
	rules.Reference
	offset int
	server *pinned
	tool   string // as the text names it, which may be a name that no list has
	loss   loss   // set if the place is a lost parameter or value of the tool
	fault  fault  // set if something else is wrong with it
	advice string // a sentence on what to do, or on what came in the tool's place
	edit   *edit  // what mends it, if that is certain
	// doubtful says that the place may not be about the tool, or may be meant as it is.
	doubtful bool
	// inRule says that the place holds the tool back, or covers it by a pattern. It is then no use of the tool.
	inRule bool
	// yieldsTo is the weakest claim on the tool's name that stops the edit, or 0 if none does.
	yieldsTo claim
	// shownAsTool says that the text around the name shows it to be some tool's.
	shownAsTool bool
}

// ignoreMark on a line says that its names are meant as they are.
const ignoreMark = "mcpdrift:ignore"

func (d *document) isIgnored(offset int) bool {
	return strings.Contains(d.slice(d.near(offset)), ignoreMark)
}

func (d *document) referenceAt(offset int, server *pinned, tool string) reference {
	place := rules.Reference{File: d.path, Line: d.lineNumber(offset)}
	// The name may be a slice of the text, which would keep the whole file in memory.
	return reference{Reference: place, offset: offset, server: server, tool: strings.Clone(tool)}
}

// referenceTo returns a reference to a mention's tool, at the name or at one of its arguments.
func (e *evidence) referenceTo(m mention, offset int) reference {
	r := e.referenceAt(offset, m.server, m.tool)
	r.yieldsTo = e.yieldsTo(m, offset)
	r.shownAsTool = offset != m.start || e.isShownAsTool(m) // an argument beside a name shows it too
	mayBeOther := r.yieldsTo != 0 && !r.shownAsTool && (m.form == bare && !e.isProse() || e.isShownAsOther(m))
	r.doubtful = e.isRecord || mayBeOther
	return r
}

// A reading is what one file holds.
type reading struct {
	references []reference
	claims     claims
	rules      []*permission.Rule
	evidence   *evidence // kept only if there are rules
}

// scan reads a document.
func (v *vocabulary) scan(d *document) reading {
	words := v.survey(d)
	parsed, err := permission.Read(d.path, d.text)
	if len(words.candidates)+len(parsed) == 0 && err == nil && !v.mayGuard(d) {
		return reading{claims: words.claims}
	}
	e := &evidence{document: d, vocabulary: v, blocks: v.serverBlocks(d), entries: d.entries(parsed), survey: words}
	mentions := e.mentions()

	var found []reference
	for i, m := range mentions {
		isGuard := entryAt(e.entries, m.start).isGuard()
		switch {
		case !m.server.knows(m.tool):
			found = append(found, e.unknownName(m, isGuard)...)
		case !m.server.has(m.tool) && m.server.fates[m.tool]().current == "" && e.isDispatched(m):
			// What lies behind that dispatcher is not pinned.
		case !isGuard:
			found = append(found, e.toolReference(m))
			arguments := slices.Concat(e.lostArguments(mentions, i), e.unlistedValues(mentions, i))
			arguments = append(arguments, e.sunkArguments(m)...)
			found = append(append(found, arguments...), e.violations(m, arguments)...)
		}
	}
	if err != nil {
		found = append(found, e.unparsed(err)...)
	}
	e.claim(found)
	r := reading{rules: slices.Concat(parsed, e.shapedRules()), claims: e.claims}
	r.references = slices.DeleteFunc(found, func(r reference) bool { return d.isIgnored(r.offset) })
	if len(r.rules) > 0 {
		r.evidence = e
	}
	return r
}

// settle returns the references of all files in order, as they stand in the light of the whole repository.
func (v *vocabulary) settle(readings []reading, files []string) []reference {
	var all []reference
	for _, r := range readings {
		all = append(all, r.references...)
	}
	v.heedClaims(all, readings, files)
	all = withPermissions(all, v.permissions(readings))
	for i, r := range all {
		if r.server.namesakes != nil && !r.inRule {
			all[i].edit = nil // the line may be about the other server
		}
	}
	slices.SortStableFunc(all, func(a, b reference) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.offset, b.offset))
	})
	return all
}

// withPermissions adds the faults of clients' rules. Such a fault says more than that a name on its line is unknown.
func withPermissions(named, faults []reference) []reference {
	misspelt := map[rules.Reference]string{}
	for _, r := range faults {
		misspelt[r.Reference] += " " + text.Fold(r.tool)
	}
	isToldBetter := func(r reference) bool {
		return r.inRule && slices.Contains(strings.Fields(misspelt[r.Reference]), text.Fold(r.tool))
	}
	return append(slices.DeleteFunc(named, isToldBetter), faults...)
}

// mayGuard reports whether a document that spells out no tool may still cover some by a pattern.
func (v *vocabulary) mayGuard(d *document) bool {
	hasPattern := strings.Contains(d.text, "mcp_") || strings.Contains(d.text, "matcher")
	return hasPattern || len(v.dropAliases.Replace(d.text)) < len(d.text)
}

func (e *evidence) toolReference(m mention) reference {
	if m.server.has(m.tool) && m.server.last()[m.tool].Dispatcher() == "" {
		return e.referenceAt(m.start, m.server, m.tool)
	}
	r := e.referenceTo(m, m.start)
	if m.server.has(m.tool) {
		e.checkDispatch(m, &r)
		return r
	}
	f := m.server.fates[m.tool]()
	if added := m.server.cameInPlaceOf(m.tool); f.current == "" && len(added) > 0 {
		r.advice = "The release that removed it added " + text.List(added, mostSuggested) + "."
	}
	successor := permission.Respell(e.path, e.text[m.from:m.start], f.current)
	isWritable := plainName().MatchString(f.current) && !e.wouldSplit(m.written(), successor)
	isReached := m.server.last()[f.current].Dispatcher() == "" || e.isDispatched(m)
	if f.sure && isWritable && isReached && e.mayRename(m, f.current) && !e.lineHas(m.start, successor) {
		r.edit = e.replace(m.span, successor, m.tool+" → "+f.current)
	}
	return r
}

// checkDispatch gives a reference a fault if its tool is in a catalogue, and the text does not go through the dispatcher.
func (e *evidence) checkDispatch(m mention, r *reference) {
	dispatcher := m.server.last()[m.tool].Dispatcher()
	if dispatcher == "" || e.isDispatched(m) {
		return
	}
	wasListed := m.server.lastListing(m.tool) >= 0
	isDirect := m.form != bare || e.isListedAsTool(m) || e.isSentByName(m)
	if isDirect || wasListed {
		r.fault = fault{message: fmt.Sprintf("is not listed, and must be run through %q", dispatcher), identity: dispatched}
		r.doubtful = r.doubtful || !wasListed || !isDirect && strings.Contains(e.text, dispatcher)
	}
}

// isDispatched reports whether a bare name is handed to one of its server's dispatchers, in a call or a sentence.
func (e *evidence) isDispatched(m mention) bool {
	if m.form != bare || e.isListedAsTool(m) {
		return false
	}
	names := func(s span) bool {
		return slices.ContainsFunc(m.server.dispatchers(), func(name string) bool { return strings.Contains(e.slice(s), name) })
	}
	// An SDK's call that is given the name goes straight to it, unless it is the dispatcher's own function.
	isSent := e.isSentByName(m)
	const levels = 2 // as in call_tool("run", {"name": "add"})
	open := m.start
	for range levels {
		if open = e.opener(open); open < 0 {
			break
		}
		if names(e.wordBefore(open)) || !isSent && names(span{open, e.closer(open+1, m.end+reach)}) {
			return true
		}
	}
	return !isSent && (names(e.near(m.start)) || e.isProse() && names(e.sentence(m.span)))
}

// lineHas reports whether the line at an offset has a tool's name, bare or qualified.
// Rewriting a line that has both names would garble a note about the rename.
func (d *document) lineHas(offset int, name string) bool {
	line := d.near(offset)
	if !strings.Contains(d.slice(line), name) {
		return false
	}
	for word := range d.words(line) {
		if d.slice(word) == name || strings.HasSuffix(d.slice(word), "__"+name) {
			return true
		}
	}
	return false
}

// unknownName returns the references of a qualified name that is no tool: a wildcard, a placeholder or a mistake.
func (e *evidence) unknownName(m mention, isGuard bool) []reference {
	isPrefix := e.at(m.end) == '*' || e.at(m.end) == '.' && isOneOf(e.at(m.end+1), "*+")
	if isPrefix && !isGuard {
		return e.wildcard(m)
	}
	isPattern := isPrefix || isOneOf(e.at(m.end-1), "_-") || isOneOf(e.at(m.end), "[{<$") || isGuard && e.at(m.end) == '('
	isPlaceholder := text.HasWord(m.tool, "tool", "toolname", "xxx") || m.tool == strings.ToUpper(m.tool)
	isPlaceholder = isPlaceholder && m.server.speltLike(m.tool) == ""
	isPrompt := e.at(m.from-1) == '/' && m.form == qualified || m.server.hasPrompt(m.tool)
	if isPattern || isPlaceholder || isPrompt {
		return nil
	}
	r := e.referenceAt(m.start, m.server, m.tool)
	r.inRule = isGuard
	r.doubtful = true
	return []reference{r}
}

// wildcard returns a reference to each tool that a prefix allows: the current ones or, if there are none, the lost.
func (e *evidence) wildcard(m mention) []reference {
	var current, lost []reference
	for name := range m.server.fates {
		switch {
		case !strings.HasPrefix(name, m.tool):
		case m.server.has(name):
			current = append(current, e.referenceAt(m.start, m.server, name))
		default:
			lost = append(lost, e.referenceAt(m.start, m.server, name))
		}
	}
	if len(current) > 0 {
		return current
	}
	return lost
}
