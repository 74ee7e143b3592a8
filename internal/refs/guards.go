package refs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/refs/permission"
)

var effects = map[listKind]permission.Effect{
	allowed: permission.Allow, asked: permission.Ask, hooked: permission.Ask, denied: permission.Deny,
}

// shapedRules returns the rules that the document has by their shape alone.
func (e *evidence) shapedRules() []*permission.Rule {
	var all, granting []permission.Entry
	hasGuard := false
	for _, listed := range e.entries {
		pattern := e.slice(listed.span)
		// Most entries are for clients' own tools, or are about no tools at all.
		isPattern := listed.kind == hooked || strings.ContainsAny(pattern, "*(/:") || hasPrefixFold(pattern, "mcp_")
		if listed.kind == hooked && !e.mayMatchTools(listed) {
			continue
		}
		block := blockAt(e.blocks, listed.start)
		if listed.isParsed || listed.kind == offered || !isPattern && !listed.ofTools && block.name == "" {
			continue
		}
		isOwnName := text.IsCompound(pattern) && !slices.Contains(builtIns, pattern) && !e.foreign[pattern] && !isPattern
		shaped := permission.Entry{
			Pattern: pattern, Start: listed.start, End: listed.end, Effect: effects[listed.kind], Hook: listed.hook,
			Server: block.name, MayBeBare: block.name != "" || isOwnName, IsMember: listed.isMember,
		}
		if listed.kind == hooked {
			shaped.Pattern = strings.ReplaceAll(pattern, `\\`, `\`)
		}
		all = append(all, shaped)
		hasGuard = hasGuard || listed.isGuard()
		// An example in prose grants nothing.
		if listed.ofTools && (!e.isProse() || e.isFrontMatter(listed.start)) {
			granting = append(granting, shaped)
		}
	}
	rules := permission.Grants(e.path, granting)
	if hasGuard {
		rules = append(rules, permission.Guards(e.path, all)...)
	}
	return rules
}

// mayMatchTools reports whether a matcher is written for servers' tools. Many are for files, routes or other events.
func (e *evidence) mayMatchTools(matcher entry) bool {
	for word := range e.words(matcher.span) {
		if name := e.slice(word); text.HasWord(name, "mcp") || text.IsCompound(name) && e.vocabulary.spellings[name] != nil {
			return true
		}
	}
	return false
}

// unparsed returns a fault for each server that a file which cannot be parsed may have rules for. Where a client
// looks for settings, that is every server, since a wildcard need not name any.
func (e *evidence) unparsed(cause error) []reference {
	var found []reference
	isLoaded := permission.IsSettings(e.path) && !e.mayBeData()
	isNamed := func(alias string) bool { return strings.Contains(e.text, alias) }
	for _, server := range e.vocabulary.servers {
		if isLoaded || slices.ContainsFunc(server.aliases, isNamed) {
			r := e.referenceAt(0, server, "")
			r.fault = fault{message: "the client's rules in this file cannot be read: " + cause.Error(), identity: "unparsed"}
			r.inRule = true
			found = append(found, r)
		}
	}
	return found
}

// permissions returns the faults of the repository's rules: guards that are dead or misspelt, and widened permissions.
func (v *vocabulary) permissions(readings []reading) []reference {
	var rules []*permission.Rule
	files := map[string]*evidence{}
	for _, r := range readings {
		if r.evidence != nil {
			rules = append(rules, r.rules...)
			files[r.evidence.path] = r.evidence
		}
	}
	profiles := permission.Profiles(rules)
	var found []reference
	for _, server := range v.servers {
		if len(profiles) == 0 {
			break
		}
		a := &audit{server: server, files: files, seen: map[auditKey]bool{}, departures: server.departures()}
		changed := server.changedWrites()
		for _, a.profile = range profiles {
			a.verdicts = map[permission.Call]permission.Verdict{}
			written := slices.DeleteFunc(a.profile.Servers(), func(name string) bool { return !v.mayCall(server, name) })
			for _, a.name = range slices.Compact(slices.Concat(written, server.aliases)) {
				a.findDeadGuards()
				a.findMisspeltGuards()
			}
			if len(written) == 0 && a.profile.HasAnyServer() {
				written = server.aliases[:1]
			}
			for _, a.name = range written {
				a.findWidenings(changed)
			}
		}
		found = append(found, a.found...)
	}
	return found
}

// An audit holds one server's tools against the repository's rules, one profile at a time.
type audit struct {
	server     *pinned
	departures []departure
	files      map[string]*evidence
	profile    permission.Profile
	name       string                                 // what the profile calls the server
	verdicts   map[permission.Call]permission.Verdict // of the profile
	found      []reference
	seen       map[auditKey]bool
}

// An auditKey identifies a fault, which several profiles may share.
type auditKey struct {
	file           string
	offset         int
	tool, identity string
}

func (a *audit) call(o tool.Operation) permission.Call {
	return permission.Call{Server: a.name, Operation: o}
}

// verdict returns the profile's, which is worked out once for each call.
func (a *audit) verdict(c permission.Call) permission.Verdict {
	v, isKnown := a.verdicts[c]
	if !isKnown {
		v = a.profile.Verdict(c)
		a.verdicts[c] = v
	}
	return v
}

// route returns the call by which the client reaches an operation of the last version.
func (a *audit) route(o tool.Operation) permission.Call {
	return a.call(a.server.asCalled(len(a.server.Tools)-1, o))
}

// report adds a fault at a rule, and returns it for more to be said. It returns a spare one if the fault is known or ignored.
func (a *audit) report(rule *permission.Rule, name string, f fault) *reference {
	file := a.files[rule.File]
	key := auditKey{rule.File, rule.Start, name, f.identity}
	if a.seen[key] || file.isIgnored(rule.Start) {
		return &reference{}
	}
	a.seen[key] = true
	r := file.referenceAt(rule.Start, a.server, name)
	r.fault = f
	r.inRule = true
	r.doubtful = file.isRecord
	a.found = append(a.found, r)
	return &a.found[len(a.found)-1]
}

// A departure is a tool that has left the list, or has a newer replacement there.
type departure struct {
	old *tool.Tool
	how departureKind
	// successors are the operations that do its work now or, if that is not known, all that may.
	successors []tool.Operation
	isPending  bool // it left in the latest step, or since the base
}

type departureKind int

const (
	vanished departureKind = iota // no successor is known
	renamed
	merged
	moved // into a catalogue
	deprecated
)

// departures returns them in the order of their names.
func (p *pinned) departures() []departure {
	var all []departure
	for _, name := range slices.Sorted(maps.Keys(p.fates)) {
		last := p.lastListing(name)
		d := departure{old: p.Tools[p.lastWith(name)][name], isPending: last >= min(p.since, len(p.Tools)-2)}
		switch heir := p.heir(name); {
		case p.last()[name].Dispatcher() != "":
			d.how = moved
			d.successors = []tool.Operation{{Tool: d.old}}
		case last < 0:
		case heir != "":
			d.how = renamed
			if p.has(name) {
				d.how = deprecated
			}
			d.successors = p.last()[heir].PossibleOperations()
		case p.has(name):
		case p.fates[name]().merge != nil:
			d.how = merged
			d.successors = []tool.Operation{p.operationOf(p.fates[name]().merge)}
		default:
			for _, dispatcher := range p.dispatchers() {
				d.successors = append(d.successors, tool.Operation{Tool: p.last()[dispatcher]})
			}
			d.successors = append(d.successors, likestFirst(name, p.addedAfter(last))...)
		}
		if len(d.successors) > 0 {
			all = append(all, d)
		}
	}
	return all
}

// likestFirst sorts operations by how many words of a lost tool's name they have, since advice names the first.
func likestFirst(lost string, operations []tool.Operation) []tool.Operation {
	words := text.Words(lost)
	shared := func(o tool.Operation) int {
		name := text.Fold(o.Tool.Name + o.Value)
		isMissing := func(word string) bool { return !strings.Contains(name, word) }
		return len(slices.DeleteFunc(slices.Clone(words), isMissing))
	}
	slices.SortStableFunc(operations, func(a, b tool.Operation) int { return shared(b) - shared(a) })
	return operations
}

// addedAfter returns the operations that the version after one added, as the last version has them.
func (p *pinned) addedAfter(version int) []tool.Operation {
	var added []tool.Operation
	next := p.Tools[version+1]
	for _, name := range slices.Sorted(maps.Keys(next)) {
		old := p.Tools[version][name]
		isOld := func(o tool.Operation) bool { return hasOperation(old, o) }
		if old != nil && !slices.ContainsFunc(next[name].PossibleOperations(), func(o tool.Operation) bool { return !isOld(o) }) {
			continue
		}
		if current := p.last()[p.fates[name]().current]; current != nil {
			added = append(added, slices.DeleteFunc(current.PossibleOperations(), isOld)...)
		}
	}
	return added
}

// hasOperation reports whether a tool, which may be nil, makes the same choice as another's operation.
func hasOperation(t *tool.Tool, o tool.Operation) bool {
	isSame := func(own tool.Operation) bool { return own.Pointer == o.Pointer && own.Value == o.Value }
	return t != nil && slices.ContainsFunc(t.PossibleOperations(), isSame)
}

// findDeadGuards reports each guard that held back a departed tool, if the profile guards less what came in its place.
func (a *audit) findDeadGuards() {
	for _, d := range a.departures {
		for _, old := range d.old.PossibleOperations() {
			for _, guard := range a.profile.Rules {
				if guard.IsGuard() && guard.Covers(a.call(old)) && a.verdict(a.call(old)).Honours(guard) {
					a.checkSuccessors(guard, old, d)
				}
			}
		}
	}
}

func (a *audit) checkSuccessors(guard *permission.Rule, old tool.Operation, d departure) {
	var missed []permission.Call
	for _, o := range d.successors {
		c := a.route(o)
		isOtherChoice := d.how == renamed && o.Value != old.Value && hasOperation(o.Tool, old) && hasOperation(d.old, o)
		// A broader guard that an allow rule overrides is at fault only if no other held the old tool back.
		isSpare := guard.Covers(c) && guard != a.verdict(a.call(old)).Rule
		if !isOtherChoice && !isSpare && !a.verdict(c).Honours(guard) {
			missed = append(missed, c)
		}
	}
	// A rule that still covers other tools cannot be removed, so it would be reported for ever.
	isBroad := d.how == vanished || guard.Pattern == "" || guard.Pattern == "*"
	if len(missed) == 0 || !d.isPending && isBroad && a.coversListedTool(guard) {
		return
	}
	successor := missed[0]
	r := a.report(guard, d.old.Name, d.fault(guard, missed))
	r.advice = a.adviceFor(guard, successor, d)
	// A guard on a tool that is still listed may be there to steer the model to its replacement, unless that is only now added.
	hadReplacement := a.server.Tools[a.server.since][d.successors[0].Tool.Name] != nil
	r.doubtful = r.doubtful || d.how == deprecated && hadReplacement
	// A successor that does more than the old tool would be held back for all of it, which is for the user to choose.
	isSameTool := d.how == renamed && successor.Tool == d.successors[0].Tool
	if isSameTool && !guard.Covers(successor) && guard.Spell(successor) != guard.Pattern {
		file := a.files[guard.File]
		r.edit = file.cover(entryAt(file.entries, guard.Start), guard, a.call(old), successor)
	}
}

// fault says what a guard of the departed tool misses.
func (d departure) fault(guard *permission.Rule, missed []permission.Call) fault {
	f := fault{identity: guard.Kind()}
	successor := d.successors[0]
	var what string
	switch name := missed[0].Tool.Name; {
	case d.how == vanished:
		what = text.List(toolsOf(missed), mostSuggested) + ", which may do its work now"
	case d.how == moved || name != successor.Tool.Name:
		what = fmt.Sprintf("%q, which runs it now", name)
	case d.how == merged:
		what = fmt.Sprintf("its likely successor %s with %s: %q", name, successor.Pointer[1:], successor.Value)
	case d.how == deprecated:
		what = fmt.Sprintf("its replacement %q", name)
	default:
		what = fmt.Sprintf("its likely successor %q", name)
	}
	if d.how == deprecated {
		f.identity += " deprecated"
	}
	f.message = fmt.Sprintf("the %s misses %s", guard.Kind(), what)
	return f
}

func (a *audit) coversListedTool(guard *permission.Rule) bool {
	for _, t := range a.server.last() {
		if guard.Covers(a.route(tool.Operation{Tool: t})) {
			return true
		}
	}
	return false
}

// adviceFor says how to make a guard cover a call.
func (a *audit) adviceFor(guard *permission.Rule, c permission.Call, d departure) string {
	name := guard.Listing(c)
	switch {
	case guard.Pattern == "" || guard.Covers(c):
		return fmt.Sprintf("Add a %s for %q that no other rule overrides.", guard.Kind(), name)
	case d.how != vanished:
		return fmt.Sprintf("Add %q to the %s.", name, guard.Kind())
	case a.coversListedTool(guard) && !strings.Contains(guard.Pattern, d.old.Name):
		return fmt.Sprintf("If one does, add it to the %s, as in %q. Then name its other tools in place of the pattern, "+
			"or waive this.", guard.Kind(), name)
	}
	return fmt.Sprintf("If one does, add it to the %s, as in %q. Then take the old name out.", guard.Kind(), name)
}

// toolsOf returns the names of some calls' tools, each once.
func toolsOf(calls []permission.Call) []string {
	var names []string
	for _, o := range calls {
		if !slices.Contains(names, o.Tool.Name) {
			names = append(names, o.Tool.Name)
		}
	}
	return names
}

// findMisspeltGuards reports each guard that misses a listed tool only by the spelling of its name.
func (a *audit) findMisspeltGuards() {
	for _, guard := range a.profile.Rules {
		if !guard.IsGuard() || guard.Pattern == "" {
			continue
		}
		for _, written := range alternatives(guard.Pattern) {
			written = strings.Trim(written, "^$")
			words := text.Words(written)
			for i := range words {
				if t := a.server.last()[a.server.speltLike(strings.Join(words[i:], ""))]; t != nil {
					a.checkSpelling(guard, written, t)
				}
			}
		}
	}
}

func (a *audit) checkSpelling(guard *permission.Rule, written string, t *tool.Tool) {
	c := a.call(t.PossibleOperations()[0])
	name := guard.Spell(c)
	isAlike := name != written && text.Fold(name) == text.Fold(written) && !strings.ContainsAny(written, "*?(")
	wasRight := func(known string) bool {
		return guard.Covers(a.call(tool.Operation{Tool: a.server.Tools[a.server.lastWith(known)][known]}))
	}
	if !isAlike || t.Dispatcher() != "" || a.verdict(c).Honours(guard) || slices.ContainsFunc(a.server.speltAlike(t.Name), wasRight) {
		return
	}
	message := fmt.Sprintf("the %s misses this tool, since it is spelt %q", guard.Kind(), written)
	r := a.report(guard, t.Name, fault{message: message, identity: guard.Kind() + " spelling"})
	r.advice = fmt.Sprintf("Write %q.", name)
}

// speltAlike returns the tools of any version whose names differ from one only in spelling.
func (p *pinned) speltAlike(name string) []string {
	differs := func(other string) bool { return text.Fold(other) != text.Fold(name) }
	return slices.DeleteFunc(slices.Collect(maps.Keys(p.fates)), differs)
}

// A write is an operation of the last version that writes, with what the base had in its place.
type write struct {
	tool.Operation
	before *tool.Tool // the tool of that name or of another spelling of it, if that had the operation
}

// changedWrites returns the operations that write and whose verdict may differ from the base's, tool by tool.
func (p *pinned) changedWrites() [][]write {
	base := map[string]*tool.Tool{}
	for name, t := range p.Tools[p.since] {
		if !p.has(name) {
			base[p.speltLike(name)] = t
		}
	}
	maps.Copy(base, p.Tools[p.since])
	var changed [][]write
	for _, name := range slices.Sorted(maps.Keys(p.last())) {
		now := p.last()[name]
		isUnchanged := base[name] != nil && now.Dispatcher() == "" && jsonv.Equal(base[name].Value, now.Value)
		if now.Claims(tool.ReadOnly) || isUnchanged {
			continue
		}
		var writes []write
		for _, o := range now.PossibleOperations() {
			w := write{Operation: o}
			if hasOperation(base[name], o) {
				w.before = base[name]
			}
			writes = append(writes, w)
		}
		changed = append(changed, writes)
	}
	return changed
}

// findWidenings reports the writes that the profile guards less than it did under the base's list.
func (a *audit) findWidenings(changed [][]write) {
	if a.profile.Client() == "" {
		return
	}
	for _, writes := range changed {
		var values []string
		var rule *permission.Rule
		var first write
		var how string
		for _, w := range writes {
			if at, what := a.widening(w); at != nil {
				values = append(values, w.Value)
				if rule == nil {
					rule, first, how = at, w, what
				}
			}
		}
		if rule != nil {
			a.reportWidening(rule, first, how, values)
		}
	}
}

// widening returns the rule at which a write is guarded less than before, and how. The rule is nil if it is not.
func (a *audit) widening(w write) (*permission.Rule, string) {
	now := a.verdict(a.route(w.Operation))
	if w.before == nil {
		return now.Unasked(), "is new, may write, and runs without asking"
	}
	old := tool.Operation{Tool: w.before, Pointer: w.Pointer, Value: w.Value}
	then := a.verdict(a.call(a.server.asCalled(a.server.since, old)))
	hasMoved := w.before.Dispatcher() != w.Tool.Dispatcher()
	isRespelt := w.before.Name != w.Tool.Name
	allow := now.Unasked()
	switch {
	case allow != nil && !old.Writes():
		return allow, "no longer says that it only reads, and runs without asking"
	case allow != nil && isRespelt && !isGuarded(then) && allow.Spell(a.call(w.Operation)) == allow.Pattern:
		return nil, "" // the rule has followed the new spelling
	case allow != nil && (then.Unasked() == nil || now.Effect == permission.Allow && then.Effect != permission.Allow):
		return allow, "may write, and now runs without asking"
	case !isRespelt && !hasMoved && then.Rule != nil && then.Rule.IsGuard() && !now.Honours(then.Rule):
		return then.Rule, "may write, and the " + then.Rule.Kind() + " no longer covers it"
	}
	return nil, ""
}

func isGuarded(v permission.Verdict) bool { return v.Effect >= permission.Ask || len(v.Checks) > 0 }

func (a *audit) reportWidening(rule *permission.Rule, w write, how string, values []string) {
	if dispatcher := w.Tool.Dispatcher(); dispatcher != "" {
		how += ", through " + dispatcher
	}
	message := how
	if w.Value != "" {
		message = fmt.Sprintf("%s (%s: %s)", how, strings.TrimPrefix(w.Pointer, "/"), text.List(values, mostSuggested))
	}
	// An acceptance goes by this, so it holds for no further operation.
	identity := "widened " + jsonv.Compact(strings.Join(values, "\n"))
	r := a.report(rule, w.Tool.Name, fault{message: message, identity: identity, isWidening: true})
	if rule.IsGuard() {
		r.advice = fmt.Sprintf("Add a %s that names it in %s.", rule.Kind(), rule.File)
	} else {
		r.advice = "To hold it back, " + rule.Advice(a.route(w.Operation)) + "."
	}
}
