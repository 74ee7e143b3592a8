package smoke

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/rules"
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
		p := &probe{runner: r, action: a}
		p.args, p.guessed, _ = readArguments(a)
		switch {
		case cases[a.Name] != nil || p.lookupParams() == nil:
			r.exercise(a, cases[a.Name])
		case lists(a):
			listing = append(listing, p)
		default:
			fetching = append(fetching, p)
		}
	}
	waiting := slices.Concat(listing, fetching)
	for len(waiting) > 0 {
		next := max(slices.IndexFunc(waiting, (*probe).hasLeads), 0)
		waiting[next].runChecks()
		waiting = slices.Delete(waiting, next, next+1)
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
		if !searchNames.Has(param) && !namesCredentials(param) && !text.HasWord(param, operationWords...) {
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
	for _, args := range p.lookups() {
		reply := p.send(p.action, args)
		if reply.TooLarge && p.isFoundPath(pathArgument(args)) { // which is the file's doing
			p.forgetPath(pathArgument(args))
			return p.sendPlain()
		}
		if !p.missed(reply) {
			p.args = args
			p.lookedUp = true
			p.missedLookup = nil
			return reply
		}
		p.missedLookup = cmp.Or(p.missedLookup, &reply)
	}
	return p.send(p.action, p.args)
}

// missed reports whether a reply may only say that a value was not the right one.
func (p *probe) missed(reply call.Reply) bool {
	if !reply.Succeeded() {
		return reply.Fault.Is(fault.NotFound, fault.Invalid, fault.Denied, fault.Other) && isClear(reply)
	}
	isEmptyList := lists(p.action) && noResults().MatchString(reply.Text)
	return reply.ReadsAsError() || saysAbsent(reply) && !isEmptyList
}

// withMissedLookup adds to an inconclusive call what a real value got. Where a result's
// shape is pinned the call has worked before, so an error for such a value is a warning.
func (p *probe) withMissedLookup(j judgement) judgement {
	missed := p.missedLookup
	if j.status != inconclusive || j.rule != nil || missed == nil {
		return j
	}
	j.reason += "; a value from an earlier result got " + p.quote(missed.Text)
	isError := missed.ReadsAsError() || !missed.Succeeded()
	if isError && missed.Fault != fault.NotFound && p.results.Pinned.Pins(p.action.Name) {
		j.rule = &rules.SmokeCallFailed
		j.onlyWarns = true
		j.layer = cmp.Or(j.layer, layerServer)
	}
	return j
}

// forgetPath keeps a file that is too large from being read again. Each such read costs
// the connection, so after the second no path is tried any more.
func (r *runner) forgetPath(path string) {
	r.largeFiles++
	r.leads = slices.DeleteFunc(r.leads, func(l lead) bool {
		return l.field == pathField && (l.value == path || r.largeFiles > 1)
	})
}

// lookups returns the probe's arguments with values from earlier results, the likeliest first.
func (p *probe) lookups() []map[string]any {
	var all []map[string]any
	for _, param := range p.lookupParams() {
		values := p.valuesFor(param)
		for try := 0; try < mostLookups && len(values) > 0; try++ {
			if try == len(all) {
				all = append(all, p.args)
			}
			all[try] = with(all[try], param, values[min(try, len(values)-1)])
		}
	}
	all = slices.DeleteFunc(all, func(args map[string]any) bool { return !p.action.Tool.Accepts(args) })
	return slices.CompactFunc(all, func(a, b map[string]any) bool { return jsonv.Equal(a, b) })
}

// valuesFor returns the likeliest few values that a parameter accepts.
func (p *probe) valuesFor(param string) []any {
	wanted := wantOf(p.action, param)
	var values []any
	for _, l := range wanted.rank(p.leads) {
		value := l.value
		if wanted.baseName {
			parts := pathParts(asText(value))
			value = strings.Join(parts[max(len(parts)-1, 0):], "")
		}
		written := asText(value)
		args, fits := withFitting(p.action.Tool, p.args, param, value, written, asNumber(written), []any{value})
		if fits && !slices.ContainsFunc(values, func(v any) bool { return jsonv.Equal(v, args[param]) }) {
			values = append(values, args[param])
		}
		if len(values) == mostLookups {
			break
		}
	}
	return values
}

// asNumber returns the whole number that a text spells, or nil.
func asNumber(written string) any {
	value, _ := jsonv.Decode([]byte(written))
	if _, isWhole := wholeNumber(value); !isWhole {
		return nil
	}
	return value
}
