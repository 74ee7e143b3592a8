package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A layout sets out the parts of a report for people, in one format. What is
// said, and in which order, is for the walk in this file to decide.
//
// Its methods get text that is clipped and on one line, except for a Section,
// and must keep that text from being read as markup.
type layout interface {
	// serverHeading opens a server's part. The tone is a status, or empty for none.
	serverHeading(title, headline, tone string)
	// quotation sets out an error's lines as they are.
	quotation(lines []string)
	causes(listing)
	section(Section)
	// sentences sets out prose, of which each line stands by itself.
	sentences(lines ...string)
	// waivers offers YAML to paste into the server's config, in a sentence that lead starts.
	waivers(lead, server string, yaml []string)
}

// walkServer sets out one server's part of a report.
func (r *Report) walkServer(l layout, s Server) {
	all := groupCauses(s.Findings)
	tone := r.Status(s)
	if tone == Passed && (len(all) > 0 || s.Silenced > 0) {
		tone = "" // passing with findings is no good news
	}
	l.serverHeading(title(s), r.headline(s, all), tone)
	r.walkBody(l, s, all)
}

// walkBody goes from what the reader must do to what is only good to know, and ends with the next step.
func (r *Report) walkBody(l layout, s Server, all []cause) {
	if s.Error != nil {
		l.quotation(splitLines(s.Error.Message))
	}
	list := r.fold(all)
	if len(list.entries) > 0 || list.counted != "" {
		l.causes(list)
	}
	for _, section := range sections(s) {
		l.section(section)
	}
	steps := r.nextSteps(s, all)
	yaml := r.waiverYAML(s)
	asides := slices.DeleteFunc(remarks(s), offersCommand)
	if list.notShown != "" {
		asides = slices.Insert(asides, 0, list.notShown)
	}
	// Beside a command that settles them all, a long list of waivers is only in the way.
	switch {
	case len(yaml) > r.View.limit(mostWaiverLines) && slices.ContainsFunc(steps, offersCommand):
		yaml = nil
		asides = append(asides, "--verbose shows everything, with a waiver for each of "+r.countWaivable(s)+".")
	case list.isFolded():
		asides = append(asides, "--verbose shows all that is counted or cut short here.")
	}
	l.sentences(asides...)
	if yaml != nil {
		l.waivers(r.Command.waiverLead, clip(s.Name, maxName), yaml)
	}
	l.sentences(steps...)
}

// hasBody reports whether there is more to say of a server than its row in the summary table.
func hasBody(s Server) bool {
	return s.Error != nil || s.Silenced > 0 || len(s.Findings)+len(sections(s))+len(remarks(s)) > 0
}

func sections(s Server) []Section {
	var all []Section
	for _, d := range s.Details {
		all = append(all, d.Sections...)
	}
	return all
}

// remarks returns the sentences that close a server's part.
func remarks(s Server) []string {
	var lines []string
	if s.OldTokens > 0 && s.NewTokens > 0 {
		percent := float64(s.NewTokens-s.OldTokens) * 100 / float64(s.OldTokens)
		if math.Abs(percent) >= 1 {
			lines = append(lines, fmt.Sprintf("Token cost: about %d → %d (%+.0f%%).", s.OldTokens, s.NewTokens, percent))
		}
	}
	for _, note := range s.Notes {
		lines = append(lines, splitLines(note)...)
	}
	return lines
}

// first returns at most n items.
func first[T any](all []T, n int) []T { return all[:min(len(all), n)] }

// cutCommand splits a sentence that ends in a command to copy, as in "To take it in, run: mcpdrift pin notes".
func cutCommand(line string) (words, command string) {
	for _, program := range []string{"mcpdrift ", "git "} {
		if before, arguments, found := strings.Cut(line, ": "+program); found {
			return before + ": ", program + arguments
		}
	}
	return line, ""
}

// offersCommand reports whether a note ends in a command of ours, which makes it a next step.
func offersCommand(note string) bool {
	_, command := cutCommand(note)
	return strings.HasPrefix(command, "mcpdrift ")
}

// nextSteps returns the sentences that end a server's part: the commands that
// its notes offer, or else the fix for the first cause that fails the run.
func (r *Report) nextSteps(s Server, all []cause) []string {
	commands := slices.DeleteFunc(remarks(s), func(note string) bool { return !offersCommand(note) })
	i := slices.IndexFunc(all, func(c cause) bool { return r.Fails(c.Finding) })
	if len(commands) > 0 || i < 0 || !r.Command.advises {
		return commands
	}
	rule, known := rules.Lookup(all[i].Rule)
	if !known {
		return nil
	}
	return []string{"Next, for " + rule.ID + ": " + strings.ReplaceAll(rule.FixFor(s.Vendor), "`", "")}
}

// firstStep ends a report on several servers with the next step of the worst, unless that passed.
func (r *Report) firstStep() []string {
	for _, s := range first(r.worstFirst(), 1) {
		steps := r.nextSteps(s, groupCauses(s.Findings))
		if len(steps) > 0 && r.Status(s) != Passed {
			return []string{"Start with " + clip(s.Name, maxName) + ". " + steps[0]}
		}
	}
	return nil
}

const (
	mostWaivers     = 10
	mostWaiverLines = 6 // beside a command: the key, and five waivers
)

// waivable returns the findings that fail s, and for which a waiver is the way out.
func (r *Report) waivable(s Server) []rules.Finding {
	needsNone := func(f rules.Finding) bool { return !r.Fails(f) || hasBetterCure(s, f) }
	return slices.DeleteFunc(slices.Clone(s.Findings), needsNone)
}

func (r *Report) countWaivable(s Server) string { return text.Count(len(r.waivable(s)), "finding") }

// waiverYAML returns the lines that would waive what fails s, or nil. They go by
// id: a waiver for a whole rule would also pass the next break of that kind.
func (r *Report) waiverYAML(s Server) []string {
	most := r.View.limit(mostWaivers)
	failing := r.waivable(s)
	if len(failing) == 0 || r.Command.waiverLead == "" {
		return nil
	}
	lines := []string{"waivers:"}
	for _, f := range first(failing, most) {
		waiver := fmt.Sprintf(`{id: %q, reason: "TODO: why this is safe"}`, f.ID)
		lines = append(lines, fmt.Sprintf("  - %s # %s: %s", waiver, subject(f), f.Rule))
	}
	if len(failing) > most {
		const byRule = "or waive many with {rule: RULE, tool: TOOL, reason: WHY}"
		lines = append(lines, fmt.Sprintf("  # and %d more; --verbose has them all, %s", len(failing)-most, byRule))
	}
	return lines
}

// hasBetterCure reports whether a finding is for pin, accept, an edit or a higher version to clear, not a waiver.
func hasBetterCure(s Server, f rules.Finding) bool {
	isVendorsChange := s.Vendor && (f.Acceptable() || f.Severity < rules.Breaking)
	curable := []string{rules.PinStale.ID, rules.ReferenceStale.ID, rules.VersionTooLow.ID, rules.ServerRemoved.ID}
	return isVendorsChange || slices.Contains(curable, f.Rule)
}
