package rules

import (
	"slices"
	"sync"
)

// A Rule is one kind of finding.
//
// The rules that commands raise for themselves are exported, such as
// SmokeCallFailed, so that they can be named without their ids. Do not assign to them.
type Rule struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"` // the default
	Summary  string   `json:"summary"`  // what it means, in a sentence
	Example  string   `json:"example"`
	Fix      string   `json:"fix"` // what to do about it

	// impact says which calls its findings matter to.
	impact Impact
	// feature marks a change that calls for a minor version.
	feature bool
	// meansDrift marks a rule that explains no change, though its finding shows that the list changed.
	meansDrift bool
	// acceptable marks a rule about what a change means here. It may be accepted as the change may, and needs no version.
	acceptable bool
	// suitsUsers marks a rule about lists whose Fix is for a server's users as much as for its maintainer.
	suitsUsers bool
	// besideLeak marks a finding that still tells something where a secret or hidden text is reported.
	besideLeak bool

	// match reports whether a change is this rule's to explain. No change matches
	// two rules, and one that matches none is otherChange's.
	match func(c *change) bool
	// message words a change that matched.
	message func(c *change) string
	// detail, if set, gives the finding's second line.
	detail func(c *change) string
	// showsEdits gives a change of a description or of the instructions a word diff, in place of any detail.
	showsEdits bool
	// identity, if set, takes the place of change.identity in the finding's id.
	identity func(c *change) []string

	// inspect reports the defects of one tool or other item.
	inspect func(it *inspection)
	// survey reports what only a snapshot as a whole shows.
	survey func(s *survey)
}

// catalogue holds every rule. Its order is that of the documentation, and decides nothing else.
var catalogue = sync.OnceValue(func() []Rule {
	return slices.Concat(listRules, modeRules, projectRules, referenceRules, smokeRules, replayRules)
})

// listRules are about lists and policies; smokeRules and replayRules are about calls.
var listRules = []Rule{
	// Breaking changes.
	toolRemoved, toolRenamed, toolMoved, noTools, promptRemoved, promptArgumentRequired, promptArgumentRemoved, taskRequired,
	toolHidden, taskForbidden, skillRemoved,
	parameterRemoved, parameterRenamed, schemaEmptied, protocolEraLost,
	inputRequiredAdded, inputTypeNarrowed, inputEnumNarrowed, inputBoundNarrowed, inputPatternNarrowed, inputNarrowed,
	OutputRequiredLost, OutputWidened, outputSchemaRemoved, schemaUndecided,

	// Breaking defects.
	schemaInvalid, refDangling, itemInvalid, duplicateName, headerInvalid, clientRefused, clientStrict,
	protocolRefused, stdoutStray,
	SecretLeaked, HiddenText, VersionTooLow, usesUnmatched, PinStale,

	// Warnings.
	descriptionMissing, descriptionChanged, instructionsChanged, defaultChanged, integerSizeChanged, annotationChanged,
	parameterUntyped, unionCatchAll, outputRequiredDefaulted,
	outputFieldRemoved, outputClosedGained, resourceTemplateRemoved, schemaFilled,
	skillChanged, protocolDeparture,
	appChanged, consentChanged, catalogUnread, capabilityLost, resourceRemoved, vendorToolAdded,
	proseStale, proseSuspicious, duplicateKey, clientLimit, waiverExpired, deprecated, PolicyWeakened,

	// Information.
	itemAdded, parameterAdded, inputWidened, OutputFieldAdded, outputNarrowed, WaiverUnused, otherChange,
	protocolEraAdded,
}

var byID = sync.OnceValue(func() map[string]Rule {
	rules := map[string]Rule{}
	for _, r := range catalogue() {
		rules[r.ID] = r
	}
	return rules
})

// All returns the catalogue.
func All() []Rule { return slices.Clone(catalogue()) }

// Lookup returns the rule with the given id.
func Lookup(id string) (Rule, bool) {
	r, ok := byID()[id]
	return r, ok
}

// FixFor returns what to do about a finding. Of a vendor's server, only advice that its user can follow is given.
func (r Rule) FixFor(isVendor bool) string {
	switch {
	case !isVendor || r.suitsUsers:
		return r.Fix
	case r.aboutChanges():
		return "Adapt what relies on it and pin again, or stay on the vendor's last release."
	case r.inspect != nil || r.survey != nil:
		return "Tell the vendor. Stay on its last release, or waive the finding if your clients are not affected."
	}
	return r.Fix
}

// aboutChanges reports whether the rule explains facts from the diff.
func (r Rule) aboutChanges() bool { return r.message != nil }

// aboutLists reports whether comparing or linting lists, with no server running, can raise a rule.
func aboutLists(id string) bool {
	hasID := func(r Rule) bool { return r.ID == id }
	return !aboutCalls(id) && !slices.ContainsFunc(slices.Concat(projectRules, referenceRules), hasID)
}

// isChange reports whether the rule's findings are changes, which may be meant, and not defects.
func (r Rule) isChange() bool { return r.aboutChanges() || r.feature || r.acceptable }

// aboutCalls reports whether a rule needs calls, made or recorded, rather than lists.
func aboutCalls(id string) bool {
	hasID := func(r Rule) bool { return r.ID == id }
	return slices.ContainsFunc(smokeRules, hasID) || slices.ContainsFunc(replayRules, hasID)
}

// An Impact says which calls a finding matters to. The zero value stands for the
// calls of the finding's tool, none of which it makes fail.
type Impact struct {
	// Global marks a finding that matters even in a tool that nobody calls, as a
	// list that clients refuse does.
	Global bool
	// Refusal says how the finding can make a call fail.
	Refusal Refusal
	// Keywords lists the schema keywords that do the refusing, for ValueRefused.
	// If it is empty, any keyword at or below the finding's path may.
	Keywords []string
	// WhenOmitted marks a finding that matters only to the calls that leave out
	// the argument at its path.
	WhenOmitted bool
	// Hides marks a finding that keeps its tool from the model, though the server would take the call.
	Hides bool
	// Quotes marks a finding whose Detail is text that a model will read, and that a reviewer must see whole.
	Quotes bool
}

// A Refusal is a way in which a call that used to work can fail.
type Refusal int

// The refusals. The last three apply to findings whose path is in the input schema.
const (
	NoRefusal       Refusal = iota
	ToolGone                // the tool is not listed under its name
	TaskNeeded              // the tool must be called as a task
	ArgumentGone            // an argument is no longer declared
	ArgumentRenamed         // as ArgumentGone, and its successor may be required
	ValueRefused            // the arguments do not fit the schema
)

// Impact returns which calls the finding matters to.
func (f Finding) Impact() Impact {
	impact := byID()[f.Rule].impact
	impact.Keywords = slices.Clone(impact.Keywords)
	impact.Quotes = impact.Quotes || f.Quoted
	return impact
}

// refusesValues is the impact of a rule about the keywords or, with none, about any.
func refusesValues(keywords ...string) Impact {
	return Impact{Refusal: ValueRefused, Keywords: keywords}
}
