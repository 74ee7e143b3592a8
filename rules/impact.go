package rules

import "slices"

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
