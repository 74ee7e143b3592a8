package smoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/config"
)

// This file keeps a scenario to its own records: nothing is created that could not
// be removed, and nothing is changed that the run did not create.

// declareSelector says how to mend a write that may select the records of others.
// It suggests an argument only if that is the run's own, and has no other use than to select.
func (inv *inventory) declareSelector(w write) string {
	const advice = "select by {{fixture}}, or by an id saved from this run's record; "
	for _, a := range flatten(w.template) {
		if w.SelectsBy == "" && !a.isStored() && inv.isOurs(w, a) && w.mustSelectBy(a) {
			pointer := jsonv.Pointer(a.keys...)
			return advice + "if " + pointer + " alone says what the step changes, give it selects_by: " + pointer
		}
	}
	return advice + "if the step does, name that argument, as in selects_by: /filter/name"
}

// vet says why a scenario must not start. If it may, vet makes no judgement.
// It takes each saved value for the run's own, which vetMove checks once the value is known.
func (r *runner) vet(scenario config.Scenario) judgement {
	assumed := inventory{ours: map[string]ownValue{}}
	var barred []string
	whyBarred := ""
	for _, s := range inRunOrder(scenario) {
		a, template, unknown := r.resolveStep(s)
		if unknown.made() {
			return unknown
		}
		for _, name := range placeholders([]any{template, s.Expect, s.Contains}) {
			if _, isSaved := assumed.ours[name]; !isSaved && name != fixtureName {
				return planInvalid("%s uses {{%s}}, which no earlier step saves", a.Name, name)
			}
		}
		w := write{Step: s, action: a, template: template}
		if j := assumed.vetWrite(w); j.made() {
			return j
		}
		if w.creates() {
			assumed.creations = append(assumed.creations, w)
		}
		for name, pointer := range s.Save {
			assumed.ours[name] = ownValue{field: fieldName(jsonv.Split(pointer))}
		}
		if why := r.gate.Barred(a); why != "" && !slices.Contains(barred, a.AllowedAs()) {
			barred = append(barred, a.AllowedAs())
			whyBarred = a.AllowedAs() + " cannot be sent: " + why
		}
	}
	if barred != nil {
		return skip("pass --allow "+strings.Join(barred, " --allow "), whyBarred)
	}
	return judgement{}
}

func (w write) creates() bool { return len(w.Cleanup) > 0 }

// vetWrite fails a step that writes, and is unsafe as it is written.
func (inv *inventory) vetWrite(w write) judgement {
	name := w.action.Name
	switch {
	case w.action.Read && !w.creates():
		return judgement{}
	case inv.creations == nil && !w.creates():
		return planInvalid("%s writes before any step has a cleanup; "+
			"put the calls that remove the record under cleanup, in the step that creates it", name)
	case w.Gone:
		return planInvalid("gone goes with a read; if %s is one, list it under safe_actions", name)
	}
	if why := inv.whyUnsafe(w); why != "" {
		return planInvalid("%s is not sent: %s", name, why).withNext(inv.declareSelector(w))
	}
	return judgement{}
}

// vetMove says why a step must not be sent, now that its values are known. If it may, it makes no judgement.
func (p *play) vetMove(m move) judgement {
	for _, name := range placeholders(m.template) {
		if p.values[name] == nil {
			return skip(afterEarlierSteps, "{{"+name+"}} was never saved")
		}
	}
	if j := p.made.vetWrite(m.write); j.made() {
		return j
	}
	return judgeArguments(m.action.Tool, m.args)
}

// save keeps the values that a step names. It makes a judgement only if a pointer leads nowhere.
func (p *play) save(m move, reply call.Reply) judgement {
	var j judgement
	data := reply.Data()
	for _, name := range jsonv.Keys(m.Save) {
		pointer := m.Save[name]
		keys := jsonv.Split(pointer)
		value, _ := jsonv.Get(data, keys...)
		if value == nil || value == "" { // an empty id could select everything
			j = planInvalid("the result has nothing at %s to save as %s; it is %s", pointer, name, text.Clip(p.show(data), 160))
			continue
		}
		p.values[name] = value
		delete(p.made.ours, name)
		if p.namesOwnRecord(m, data, keys) {
			p.made.ours[name] = ownValue{
				field:    fieldName(keys),
				creation: p.made.creations[len(p.made.creations)-1],
				isID:     !holds(value, p.fixture),
			}
		}
	}
	return j
}

// namesOwnRecord reports whether the value at keys, in a step's result, names a record of this run and no other.
// That is one with the mark in it, or the record's own id. Its status or its folder is shared with others.
func (p *play) namesOwnRecord(m move, result any, keys []string) bool {
	value, _ := jsonv.Get(result, keys...)
	if p.made.creations == nil {
		return false
	}
	if s, isText := value.(string); isText && strings.Contains(s, p.fixture) {
		return true
	}
	creation := p.made.creations[len(p.made.creations)-1]
	field := fieldName(keys)
	isNewID := text.HasWord(field, "inserted", "created", "new") && picksRecord(field)
	isID := len(keys) == 0 || isNewID || isOwnID(creation.action, field) || slices.Contains(serialNames, field)
	_, isObject := value.(map[string]any)
	// What the user wrote out was there before the run.
	wasGiven := p.made.wasCreatedWith(func(a argument) bool { return asText(a.template) == asText(value) })
	if !isID || wasGiven || isObject && field != "_id" && !isNewID {
		return false
	}
	ownerKeys := keys[:max(slices.Index(keys, field), 0)]
	owner, _ := jsonv.Get(result, ownerKeys...)
	if p.carriesMark(owner) {
		return true
	}
	return m.creates() && !p.isOtherRecord(owner, result, m.args) && isAbout(creation.action, fieldName(ownerKeys))
}

// serialNames are those of further fields by which a service knows a record.
var serialNames = []string{"number", "key", "iid", "slug", "ts"}

// isAbout reports whether a member of a create's result holds the new record, and not one that it refers to.
func isAbout(creation call.Action, member string) bool {
	isWrapper := member == "" || text.HasWord(member, itemListWords...) || text.HasWord(member, "result", "item", "record")
	return isWrapper || slices.Contains(nounsOf(creation), singular(text.Fold(member)))
}

// carriesMark reports whether a record holds the mark itself, and not in another record within it.
func (p *play) carriesMark(record any) bool {
	if s, ok := record.(string); ok {
		return strings.Contains(s, p.fixture)
	}
	fields, _ := record.(map[string]any)
	for _, member := range fields {
		_, isRecord := jsonv.Get(member, "id")
		listsObjects := jsonv.At[map[string]any](member, "0") != nil
		if !isRecord && !listsObjects && holds(member, p.fixture) {
			return true
		}
	}
	return false
}

// isOtherRecord reports whether an unmarked part of a create's result is some other
// record: the field that should carry the mark does not, or the mark is elsewhere.
func (p *play) isOtherRecord(part, result any, args map[string]any) bool {
	fields, _ := part.(map[string]any)
	for key, sent := range args {
		if _, echoed := fields[key]; echoed && holds(sent, p.fixture) {
			return true
		}
	}
	return holds(result, p.fixture)
}

// countCreated returns how many records a creation makes: the marked items of a list, or else one.
func countCreated(template map[string]any) int {
	count := 1
	for _, value := range template {
		items, _ := value.([]any)
		count = max(count, len(items))
	}
	return count
}

// countedMembers say how many records a write has reached.
var countedMembers = []string{"matchedcount", "modifiedcount", "deletedcount", "affectedrows", "rowsaffected", "rowcount"}

// mayMatchSeveral reports whether a write selects by a condition, and not by an id.
func (w write) mayMatchSeveral() bool {
	return !w.onlyCreates() && (w.SelectsBy != "" || slices.ContainsFunc(jsonv.Keys(w.template), criteriaNames.Has))
}

// whyTooMany checks the reply to a write that selects, and says if it reached more records than the run has made.
func (p *play) whyTooMany(reply call.Reply) string {
	member, _ := envelopeMember(reply.Data(), countedMembers)
	if reached, _ := wholeNumber(member); reached > p.recordsMade {
		return fmt.Sprintf("it reached %s, and this run has created only %d", text.Count(reached, "record"), p.recordsMade)
	}
	return ""
}

// whyTooManyToRemove is for a cleanup that selects by the mark. It counts the records that have that now,
// with one of the scenario's own reads, and says if they are more than the run has made.
func (p *play) whyTooManyToRemove(removal write) string {
	if !slices.Contains(placeholders(removal.template), fixtureName) {
		return ""
	}
	if p.overreach != "" {
		return p.overreach
	}
	for _, s := range slices.Backward(inRunOrder(p.scenario)) {
		a, template, _ := p.resolveStep(s)
		if !a.Repeatable() || !slices.Equal(placeholders(template), []string{fixtureName}) {
			continue
		}
		reply := p.sendCleanup(a, fillArguments(template, p.values))
		if found := p.countFound(reply, jsonv.Equal(template, removal.template)); found > p.recordsMade {
			const format = "%s finds %s by this run's mark, and the run has created only %d"
			return fmt.Sprintf(format, a.Name, text.Count(found, "record"), p.recordsMade)
		}
		break
	}
	return ""
}

// countFound counts the marked records in a result. If the read had the very arguments of the
// removal, the others count too: a server that ignores them here would do so there.
func (p *play) countFound(reply call.Reply, countsAll bool) int {
	most := 0
	// Some servers put JSON between lines of prose.
	for _, part := range append(slices.Collect(strings.Lines(reply.Text)), reply.Text) {
		data, _ := jsonv.Decode([]byte(part))
		if part == reply.Text {
			data = reply.Data()
		}
		list := findListing(data, "")
		if counted, _ := envelopeMember(data, slices.Concat(vocab.Names{"count"}, vocab.Total)); !list.found {
			n, _ := wholeNumber(counted)
			most = max(most, n)
		}
		items := list.in(data)
		if !countsAll {
			items = slices.DeleteFunc(slices.Clone(items), func(item any) bool { return !holds(item, p.fixture) })
		}
		most = max(most, len(items))
	}
	return most
}
