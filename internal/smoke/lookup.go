package smoke

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
)

// mostLookups is how many sets of values from earlier results one read is tried with.
const mostLookups = 3

// operationWords name what a server may carry out. A real value there could make a read write.
var operationWords = strings.Fields("action operation op method command cmd mode query queries sql statement script " +
	"code expression tool function url uri endpoint run execute exec invoke call eval trigger")

// exerciseReads probes the safe reads. One that must be told what to fetch waits until
// others have returned such a thing, and among those the lists go first.
func (r *runner) exerciseReads(cases map[string][]config.Case) {
	var listing, fetching []*probe
	for _, a := range r.gate.Actions() {
		if !a.Repeatable() {
			continue
		}
		if cases[a.Name] != nil {
			r.exercise(a, cases[a.Name])
			continue
		}
		for _, p := range r.probesOf(a) {
			switch {
			case p.lookupParams() == nil:
				p.runRead()
			case lists(a):
				listing = append(listing, p)
			default:
				fetching = append(fetching, p)
			}
		}
	}
	waiting := slices.Concat(listing, fetching)
	for len(waiting) > 0 {
		next := max(slices.IndexFunc(waiting, (*probe).hasLeads), 0)
		waiting[next].runRead()
		waiting = slices.Delete(waiting, next, next+1)
	}
}

// mostSaved bounds the saved calls that one read is tested with.
const mostSaved = 10

// probesOf returns a probe for each saved call of a read that has no case, and then one with made-up arguments.
func (r *runner) probesOf(a call.Action) []*probe {
	var probes []*probe
	for line, args := range r.savedCalls.To(a.Tool.Name) {
		shared := r.withShared(a, map[string]any{})
		args = fillArguments(args, nil) // a copy
		maps.Copy(args, shared)
		if len(probes) < mostSaved && r.gate.Action(a.Tool.Name, args).Name == a.Name && a.Tool.Accepts(args) {
			p := &probe{runner: r, action: a, args: args, guessed: guessedIn(a, args, shared), isSaved: true}
			p.suffix = fmt.Sprintf(" (saved call, line %d)", line)
			if p.madeUpConnection(args) == "" {
				probes = append(probes, p)
			}
		}
	}
	madeUp := &probe{runner: r, action: a}
	madeUp.args, madeUp.guessed, _ = r.readArguments(a)
	return append(probes, madeUp)
}

// runRead runs the probe of a read that has no case. Made-up arguments are only for one that no saved call has tested.
func (p *probe) runRead() {
	switch {
	case !p.isSaved && p.tested[p.action.Name]:
	case p.args == nil:
		p.exerciseMadeUp(p.action)
	default:
		p.runChecks()
	}
}

// lookupParams returns the guessed parameters that may take a value from an earlier result.
func (p *probe) lookupParams() []string {
	name := p.action.Name
	if !p.action.Repeatable() || namesCredentials(name) || text.HasWord(name, operationWords...) {
		return nil
	}
	var params []string
	for _, param := range p.guessed {
		namesNothing := searchNames.Has(param) || vocab.IsPagingParameter(param)
		if !namesNothing && !namesCredentials(param) && !text.HasWord(param, operationWords...) {
			params = append(params, param)
		}
	}
	return params
}

// hasLeads reports whether earlier results have a likely value for each thing that the read must be told.
func (p *probe) hasLeads() bool {
	for _, param := range p.lookupParams() {
		wanted := wantOf(p.action, param)
		isLikely := func(l lead) bool { return wanted.suitabilityOf(l) >= likely }
		if !slices.ContainsFunc(p.leads, isLikely) {
			return false
		}
	}
	return true
}

// sendPlain makes the plain call. A read is first tried with values from earlier
// results, until one of them works or gets an error that no wrong value explains.
func (p *probe) sendPlain() call.Reply {
	var own call.Reply
	if p.isSaved {
		if own = p.sendSampled(p.args); !p.misses(own) {
			return own
		}
	}
	for _, l := range p.lookups() {
		p.lookedUp = true
		l.reply = p.sendSampled(l.args)
		if l.reply.TooLarge && p.isFoundPath(pathArgument(l.args)) { // which is the file's doing
			p.forgetPath(pathArgument(l.args))
			p.lookedUp = false
			return p.sendPlain()
		}
		if !p.misses(l.reply) {
			p.args = l.args
			p.missed = nil
			p.isListedID = l.isListedID
			return l.reply
		}
		p.missed = cmp.Or(p.missed, &l)
	}
	p.lookedUp = false
	if p.isSaved {
		return own
	}
	return p.sendSampled(p.args)
}

// sendSampled makes a call whose result counts towards its shape.
func (p *probe) sendSampled(args map[string]any) call.Reply {
	if name := p.madeUpConnection(args); name != "" {
		p.lacksConnection = true
		return call.Reply{Skipped: "its " + name + " says where to connect, so no value is made up for it"}
	}
	p.sampledAs = p.identity(args)
	defer func() { p.sampledAs = nil }()
	return p.send(p.action, args)
}

// madeUpConnection returns the parameter by which arguments would send the server to a made-up address, or "".
func (p *probe) madeUpConnection(args map[string]any) string {
	for _, name := range p.guessed {
		if vocab.IsConnectionParameter(name) && jsonv.Equal(args[name], p.args[name]) {
			return name
		}
	}
	return ""
}

// identity returns arguments as they are in every run: without this run's mark and its made-up ids.
func (p *probe) identity(args map[string]any) map[string]any {
	unmark := func(s string) string { return strings.ReplaceAll(s, p.fixture, "{{"+fixtureName+"}}") }
	steady := jsonv.Rewrite(fillArguments(args, nil), unmark).(map[string]any)
	for _, name := range p.guessed {
		if isID(name) && !p.lookedUp && !p.isSaved {
			steady[name] = nil
		}
	}
	return steady
}

// misses reports whether a reply may only say that a value was not the right one.
func (p *probe) misses(reply call.Reply) bool {
	if !reply.Succeeded() {
		return reply.Fault.Is(fault.NotFound, fault.Invalid, fault.Denied, fault.Other) && isClear(reply)
	}
	isEmptyList := lists(p.action) && noResults().MatchString(reply.Text)
	return reply.ReadsAsError() || saysAbsent(reply) && !isEmptyList
}

// forgetPath keeps a file that is too large from being read again. Each such read costs
// the connection, so after the second no path is tried any more.
func (r *runner) forgetPath(path string) {
	r.largeFiles++
	r.leads = slices.DeleteFunc(r.leads, func(l lead) bool {
		return l.field == pathField && (l.value == path || r.largeFiles > 1)
	})
}

// A lookup is a read's arguments, with values from earlier results.
type lookup struct {
	args map[string]any
	// lead gave the value that says most narrowly what is fetched.
	lead lead
	// isListedID is set if that is the id of this kind of record, and the other values led to its list.
	isListedID bool
	reply      call.Reply
}

// A candidate is a lead, as a parameter takes it.
type candidate struct {
	lead
	argument any
}

// lookups returns the likeliest few. One that was pinned comes first, so that its result is held to its own shape.
func (p *probe) lookups() []lookup {
	params := p.lookupParams()
	candidates := map[string][]candidate{}
	for _, param := range params {
		candidates[param] = p.candidatesFor(param)
	}
	params = slices.DeleteFunc(params, func(param string) bool { return candidates[param] == nil })
	if len(params) == 0 {
		return nil
	}
	narrowness := func(param string) int {
		return 2*len(candidates[param][0].source.args) + oneIf(isOwnID(p.action, param))
	}
	narrowest := slices.MaxFunc(params, func(a, b string) int { return narrowness(a) - narrowness(b) })
	var pinned, others []lookup
	for try, c := range candidates[narrowest] {
		l := lookup{args: with(p.args, narrowest, c.argument), lead: c.lead, isListedID: p.isIDOfItsKind(narrowest, c.lead)}
		for _, param := range p.guessed {
			if param == narrowest {
				continue
			}
			value, ledThere := c.source.args[param]
			l.isListedID = l.isListedID && ledThere
			if !ledThere || !slices.Contains(params, param) {
				value = c.companion(candidates[param], try)
			}
			l.args[param] = firstOf(value, l.args[param])
		}
		switch {
		case !p.action.Tool.Accepts(l.args):
		case p.results.Pinned.HistoryOf(p.action.Tool.Live, l.args) == shape.CallWorked:
			pinned = append(pinned, l)
		default:
			others = append(others, l)
		}
	}
	all := append(pinned, others...)
	return all[:min(len(all), mostLookups)]
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// companion returns the value for another parameter: one from the same record, or else the next to try, or nil.
func (c candidate) companion(others []candidate, try int) any {
	if others == nil {
		return nil
	}
	isBeside := func(other candidate) bool { return other.source == c.source && other.item == c.item }
	if i := slices.IndexFunc(others, isBeside); i >= 0 && others[i].field == others[0].field {
		return others[i].argument
	}
	return others[min(try, len(others)-1)].argument
}

// isIDOfItsKind reports whether a lead is the id of a listed record, and a parameter asks for that of such a record.
func (p *probe) isIDOfItsKind(param string, l lead) bool {
	nouns := nounsOf(p.action)
	about := nounsOf(call.Action{Name: l.about})
	isSameKind := nouns != nil && about != nil && nouns[len(nouns)-1] == about[len(about)-1]
	isSameField := l.field == text.Fold(param) || l.field == "id" && isID(param)
	return isOwnID(p.action, param) && isSameKind && isSameField && l.item > 0
}

// candidatesFor returns the likeliest values that a parameter accepts.
func (p *probe) candidatesFor(param string) []candidate {
	wanted := wantOf(p.action, param)
	var found []candidate
	for _, l := range wanted.rank(p.leads) {
		value := l.value
		if wanted.baseName {
			parts := pathParts(asText(value))
			value = strings.Join(parts[max(len(parts)-1, 0):], "")
		}
		written := asText(value)
		args, fits := withFitting(p.action.Tool, p.args, param, value, written, asNumber(written), []any{value})
		if fits && !slices.ContainsFunc(found, func(c candidate) bool { return jsonv.Equal(c.argument, args[param]) }) {
			found = append(found, candidate{l, args[param]})
		}
		if len(found) == mostItems {
			break
		}
	}
	return found
}

// asNumber returns the whole number that a text spells, or nil.
func asNumber(written string) any {
	value, _ := jsonv.Decode([]byte(written))
	if _, isWhole := wholeNumber(value); !isWhole {
		return nil
	}
	return value
}
