// Package permission works out what a client's settings let an agent do with a server's tools.
//
// [Read] turns a file into rules, each with its client's own spelling, matcher and priority. [Profiles]
// puts together the rules that apply at once, and a [Profile] gives each [Call] its [Verdict].
package permission

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract/tool"
)

// An Effect is what becomes of a call. A greater one guards it more.
type Effect int

const (
	// Allow runs the call without asking.
	Allow Effect = iota
	// Default asks, but only because no rule says otherwise: a user's own settings or a flag may allow it.
	Default
	// Ask asks the user first.
	Ask
	// Deny refuses the call, or hides the tool.
	Deny
)

// A Call is an operation of a server, which has the name that the client gives it.
type Call struct {
	Server string
	tool.Operation
}

// A Rule is one entry of a client's settings.
type Rule struct {
	File string
	// Pattern is the name, wildcard or matcher, and Start and End are its offsets in the file.
	// A rule that has none, such as a default, stands at the setting that it comes from.
	Pattern    string
	Start, End int
	Effect     Effect
	// Check is set if the rule decides call by call, as a hook's command or a pattern for arguments does.
	// It identifies what decides. No other check replaces it.
	Check  string
	IsHook bool

	client *client
	// folder is the project whose settings these are. A rule with a scope, such as
	// one agent's, applies together with those that have none.
	folder, scope string
	priority      float64 // of the rules that cover a call, the first with the highest priority decides
	servers       []string
	covers        func(Call) bool
	spell         func(Call) string // how the rule would name a call
	advise        func(Call) string // of an allow rule: how to hold a call back
	frame         string            // a format for the entry around a name, if there is more to it
	settings      string            // the file for that advice, if it is not the rule's own
	isAfterwards  bool              // a hook that cannot stop the call
	isCatchAll    bool              // a hook for any tool of any server, as one that logs is
	isTrust       bool              // an allow rule that also answers the prompts of ask rules
}

// Covers reports whether the rule applies to a call, whether or not another overrides it.
func (r *Rule) Covers(c Call) bool { return r.covers(c) }

// Spell returns the name by which the rule would cover a call, or "" if it lists no names.
func (r *Rule) Spell(c Call) string {
	if r.spell == nil {
		return ""
	}
	return r.spell(c)
}

// Listing returns the entry by which the rule's list would cover a call.
func (r *Rule) Listing(c Call) string {
	return fmt.Sprintf(cmp.Or(r.frame, "%s"), cmp.Or(r.Spell(c), c.Tool.Name))
}

// Advice says what to add where, so that an allow rule no longer decides a call.
func (r *Rule) Advice(c Call) string { return r.advise(c) + " in " + cmp.Or(r.settings, r.File) }

// IsGuard reports whether the rule holds calls back.
func (r *Rule) IsGuard() bool { return r.Effect >= Ask }

// Kind names the rule as a finding does.
func (r *Rule) Kind() string {
	switch {
	case r.IsHook:
		return "hook"
	case r.Effect == Deny:
		return "deny rule"
	case r.Effect == Ask:
		return "ask rule"
	}
	return "allow rule"
}

// A Profile is the rules that one client applies at once.
type Profile struct {
	Rules  []*Rule // by priority
	client *client
}

// Profiles returns each project's settings for each client, and those again with each further scope.
// So a file that only one user has, such as settings.local.json, excuses nothing in the shared one.
func Profiles(rules []*Rule) []Profile {
	type key struct {
		client        *client
		folder, scope string
	}
	var keys []key
	groups := map[key][]*Rule{}
	for _, r := range rules {
		k := key{r.client, r.folder, r.scope}
		if groups[k] == nil {
			keys = append(keys, k)
		}
		groups[k] = append(groups[k], r)
	}
	profiles := make([]Profile, len(keys))
	for i, k := range keys {
		own := groups[k]
		if k.scope != "" {
			own = slices.Concat(own, groups[key{client: k.client, folder: k.folder}])
		}
		own = slices.Clone(own)
		slices.SortStableFunc(own, func(a, b *Rule) int { return cmp.Compare(b.priority, a.priority) })
		profiles[i] = Profile{Rules: own, client: k.client}
	}
	return profiles
}

// Client returns the name of the profile's client, or "" if that is not known.
func (p Profile) Client() string { return p.client.name }

// Servers returns the names that the rules may give to servers, each once.
func (p Profile) Servers() []string {
	var names []string
	for _, r := range p.Rules {
		names = append(names, r.servers...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// HasAnyServer reports whether the profile's allow rules are taken to apply to a server that no rule names.
// A client that allows by default would otherwise be reported for every server that it was never given.
func (p Profile) HasAnyServer() bool { return !p.client.allowsByDefault }

// A Verdict is what a profile makes of a call.
type Verdict struct {
	Effect Effect
	Rule   *Rule   // the one that decides, or nil
	Checks []*Rule // those that cover the call and have a Check
}

// Verdict returns what becomes of a call.
func (p Profile) Verdict(c Call) Verdict {
	v := Verdict{Effect: Default}
	var trust *Rule
	for _, r := range p.Rules {
		isDecided := v.Rule != nil && !r.IsHook && !r.isTrust
		if isDecided || !r.covers(c) {
			continue
		}
		if r.isTrust {
			trust = r
		}
		switch {
		case r.Check != "":
			v.Checks = append(v.Checks, r)
		case v.Rule == nil:
			v.Rule = r
			v.Effect = r.Effect
		}
	}
	switch {
	case trust != nil && v.Effect != Deny:
		v.Rule = trust
		v.Effect = Allow
	case v.Effect == Allow && p.client.alwaysAsks != nil && p.client.alwaysAsks(c.Tool):
		v.Rule = nil
		v.Effect = Default
	}
	return v
}

// Unasked returns the rule by which the call, with some arguments at least,
// runs with no prompt and no hook before it. It returns nil if there is none. A hook
// that runs for every tool does not count, since nothing says that it would stop this one.
func (v Verdict) Unasked() *Rule {
	if slices.ContainsFunc(v.Checks, func(r *Rule) bool { return r.IsHook && !r.isAfterwards && !r.isCatchAll }) {
		return nil
	}
	if v.Effect == Allow {
		return v.Rule
	}
	if i := slices.IndexFunc(v.Checks, func(r *Rule) bool { return r.Effect == Allow }); i >= 0 {
		return v.Checks[i]
	}
	return nil
}

// Honours reports whether the call is guarded at least as a guard would have it.
func (v Verdict) Honours(guard *Rule) bool {
	if guard.Check == "" {
		return v.Effect >= guard.Effect
	}
	isSame := func(r *Rule) bool { return r.Check == guard.Check && r.Effect >= guard.Effect }
	return v.Effect == Deny || !guard.IsHook && v.Effect >= guard.Effect || slices.ContainsFunc(v.Checks, isSame)
}
