package check

import (
	"context"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// mostNamed is how many files or tools a weakening names.
const mostNamed = 5

// declaredPolicy returns the policy to compare with the base's. To take a tool that a
// vendor has dropped out of uses is how a re-pin is mended, and so weakens nothing.
func (c *comparison) declaredPolicy() rules.Policy {
	policy := c.policy
	policy.Uses = c.uses
	if c.role.isGated() && c.uses != nil {
		policy.Uses = slices.Clone(c.uses)
		for _, tool := range c.pin.snapshot.Tools {
			if !c.isListed(tool.Name) {
				policy.Uses = append(policy.Uses, tool.Name)
			}
		}
	}
	return policy
}

func (c *comparison) isListed(name string) bool {
	return slices.ContainsFunc(c.list.Tools, func(tool contract.Item) bool { return tool.Name == name })
}

// weakenedDependents returns a finding for each way in which the config sees
// less than the base's did of what depends on the server.
func (c *comparison) weakenedDependents(
	ctx context.Context, base *config.File, earlier rules.Policy,
) ([]rules.Finding, error) {
	entry := base.Server(c.pin.inBase.Name)
	if entry == nil {
		return nil, nil
	}
	var all []rules.Finding
	if c.role == newlyVendor {
		all = append(all, weakening("now a vendor, so later changes neither start it nor fail on each of its breaks",
			"This change is still checked as one to a server of your own."))
	}
	if c.role.isGated() && len(earlier.Uses) > 0 && c.uses == nil {
		all = append(all, weakening("uses is gone, so a break in its tools no longer fails a re-pin", ""))
	}
	switch {
	case !followsReferences(base, entry):
		return all, nil
	case !c.followsReferences():
		return append(all, weakening("references are no longer looked for", "")), nil
	case c.index == nil: // that is reported
		return all, nil
	}
	for _, name := range slices.Concat([]string{entry.Name}, entry.Replay.Names) {
		if !c.isCalled(name) {
			all = append(all, weakening("no longer called "+name+", so references by that name will not be seen",
				"Rewrite any that are left, deny rules too. If clients still use the name, add it to replay.names."))
		}
	}
	narrowed, err := c.narrowedReferences(ctx, base.References)
	return append(all, narrowed...), err
}

// narrowedReferences returns a finding if the base's globs select files that ours leave out.
func (c *comparison) narrowedReferences(ctx context.Context, globs []config.Glob) ([]rules.Finding, error) {
	if slices.Equal(globs, c.project.Config.References) {
		return nil, nil
	}
	left := c.repository.unreadOf(ctx, c.index, globs)
	if left.err != nil || len(left.files) == 0 {
		return nil, left.err
	}
	var hidden []string
	for _, f := range left.index.Stale(c.entry.Name) {
		for _, line := range f.References {
			hidden = append(hidden, line.String())
		}
	}
	detail := ""
	if len(hidden) > 0 {
		detail = "It hides stale references at " + text.List(hidden, mostNamed) + "."
	}
	return []rules.Finding{weakening("references no longer covers "+text.List(left.files, mostNamed), detail)}, nil
}

func weakening(message, detail string) rules.Finding {
	message = secret.Mask(message)
	f := rules.PolicyWeakened.Finding("", "", message, message)
	f.Detail = secret.Mask(detail)
	return f
}
