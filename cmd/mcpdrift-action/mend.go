package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

// workflows holds the files that GitHub does not let a job's token change: it would refuse the whole push.
const workflows = ".github/workflows/"

// A mending is what refs --fix made of a re-pin's work tree.
type mending struct {
	done    []string // a line for each edit
	left    []string // a line for each reference that is still broken
	widened []string // a line for each tool that agents may newly run, and that no edit has held back
}

// hasReferences reports whether the check found lines of the repository that the server's changes bear on.
func hasReferences(s report.Server) bool {
	return slices.ContainsFunc(s.Findings, func(f rules.Finding) bool { return len(f.References) > 0 })
}

// mend runs refs --fix for a server that was just pinned in the shell's folder.
func mend(ctx context.Context, sh shell, name string) (mending, error) {
	var m mending
	fixed, err := runRefs(ctx, sh, name, "--fix")
	if err != nil {
		return m, err
	}
	for _, fix := range fixed.Fixed {
		if !strings.HasPrefix(fix.File, workflows) {
			m.done = append(m.done, fix.String())
		}
	}
	if err := restoreWorkflows(ctx, sh); err != nil {
		return m, err
	}
	remaining, err := runRefs(ctx, sh, name)
	for _, f := range (rules.Verdict{Findings: remaining.Findings}).Breaking() {
		if f.Rule == rules.PermissionWidened.ID {
			m.widened = append(m.widened, f.Tool+": "+f.Message+". "+f.Detail)
			continue
		}
		for _, line := range f.References {
			m.left = append(m.left, line.String()+": "+f.Tool+": "+f.Message)
		}
	}
	return m, err
}

func runRefs(ctx context.Context, sh shell, name string, more ...string) (report.Server, error) {
	args := slices.Concat([]string{"refs", name, "--format=json", "--fail-on=never"}, more, flags("config", "contracts"))
	out, err := sh.run(ctx, os.Getenv("MCPDRIFT_BINARY"), args...)
	if err != nil {
		return report.Server{}, err
	}
	r, err := report.Read([]byte(out))
	if err != nil {
		return report.Server{}, err
	}
	return r.Servers[0], nil
}

func restoreWorkflows(ctx context.Context, sh shell) error {
	const fromRoot = ":/" + workflows
	changed, err := sh.run(ctx, "git", "diff", "--name-only", "--", fromRoot)
	if changed != "" {
		_, err = sh.run(ctx, "git", "checkout", "--", fromRoot)
	}
	return err
}

// describeRepin returns the text of the pull request for a report's one server, into the branch base.
func describeRepin(r *report.Report, m mending, base string) string {
	s := r.Servers[0]
	lead := "This pins the list that the nightly check saw. Merging it accepts the changes below."
	var sections []report.Section
	if len(m.widened) > 0 {
		// The branch has the new pin already, so accept finds the breaks only against the base.
		accept := text.ShellLine([]string{"mcpdrift", "accept", s.Name, "--merge-base", "origin/" + base, "--reason", "WHY"})
		lead = "**This release widens what your agents may do, in " + text.Count(len(m.widened), "tool") +
			". Before you merge, add the rules below, or run `" + accept + "` on this branch.** " + lead
		sections = append(sections, report.Section{Title: "Permissions to settle", Lines: m.widened})
	}
	if len(m.done) > 0 {
		lead += " It also mends " + text.Count(len(m.done), "reference") + "; renames are inferred, so read the diff."
		sections = append(sections, report.Section{Title: "Mended here", Lines: m.done})
	}
	if len(m.left) > 0 {
		lead += " **Mend " + text.Count(len(m.left), "reference") + " on this branch before you merge.**"
		sections = append(sections, report.Section{Title: "Left to mend", Lines: m.left})
	}
	s.Details = []report.Detail{{Sections: sections}}
	if s.Vendor {
		s.Notes = nil // they advise what this has done
	}
	return lead + "\n\n" + markdown(&report.Report{Command: r.Command, Servers: []report.Server{s}})
}
