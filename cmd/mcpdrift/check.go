package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/check"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

var checkCommand = &cli.Command{
	Name:      "check",
	Usage:     "compare live lists with their pins",
	ArgsUsage: "[NAME...] [-- COMMAND ARG...]",
	Description: `With no NAME, it checks every server of the config. It never calls a tool or writes a pin.

Example:
  mcpdrift check
  mcpdrift check --pr origin/main
  mcpdrift check --release v2.0.0 --locked
  mcpdrift check notes --watch src`,
	Flags: slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "pr", Usage: "gate a pull request into `REF`: --locked --merge-base REF --unreleased"},
		&cli.StringFlag{Name: "release", Usage: "gate the release of `VERSION`, against the last release that passed"},
		switchFlag("published", "hold a fresh install of the latest published release to its contract"),
	}, baseFlags(), []cli.Flag{
		switchFlag("locked", "fail if the live list differs at all from the pin in the working tree"),
		switchFlag("semver", "pass breaking changes under a major version, and fail if the version step is too small"),
		switchFlag("unreleased", "report the version step needed since the last release; no version excuses a break"),
		&cli.StringFlag{Name: "as", Usage: "take the live server to be `VERSION`", DefaultText: declaredVersion},
		&cli.StringFlag{Name: "from", Usage: "check the saved list in `FILE`, or - for standard input"},
		&cli.StringSliceFlag{
			Name: "watch", KeepSpace: true,
			Usage: "check again whenever `PATH` changes; more paths may follow",
		},
		&cli.StringFlag{Name: "shard", Usage: "check only part `I/N` of the servers: every Nth, starting at the Ith"},
		&cli.StringFlag{Name: "save", Usage: "write each list seen as `DIR`/NAME.json, for pin --from"},
		jobsFlag(),
	}, liveFlags(), releaseFlags(), gateFlags(), projectFlags(), listFlags()),
	Action: reporting(checkServers),
}

func checkServers(c *cli.Context, p *server.Project, out *output) error {
	chosen, err := selection(c, c.Args().Slice())
	switch {
	case err != nil:
		return err
	case c.Bool("published"):
		return checkPublished(c, p, chosen, out)
	case c.IsSet("watch"):
		return checkOnChange(c, p, chosen, out)
	}
	return checkOnce(c, p, chosen, out)
}

func checkOnce(c *cli.Context, p *server.Project, chosen server.Selection, out *output) error {
	options, err := checkOptions(c)
	if err != nil {
		return err
	}
	outcomes, err := check.Servers(c.Context, p, chosen, options)
	if err != nil {
		return err
	}
	return out.finish(outcomes...)
}

// exclusiveFlags lists, for each of the two gates, the flags whose work it does.
var exclusiveFlags = [][]string{
	{"release", "pr", "base", "merge-base", "unreleased"},
	{"pr", "base", "merge-base"},
}

func checkOptions(c *cli.Context) (check.Options, error) {
	for _, flags := range exclusiveFlags {
		if i := slices.IndexFunc(flags[1:], c.IsSet); c.IsSet(flags[0]) && i >= 0 {
			return check.Options{}, fmt.Errorf("give either --%s or --%s, not both", flags[0], flags[1+i])
		}
	}
	base, baseErr := baseRef(c)
	from, fromErr := savedList(c)
	o := check.Options{
		Base:       base,
		From:       from,
		Locked:     c.Bool("locked") || c.IsSet("pr"),
		Unreleased: c.Bool("unreleased") || c.IsSet("pr"),
		Semver:     c.Bool("semver") || c.IsSet("release"),
		Release:    c.IsSet("release"),
		As:         c.String("as"),
		Save:       c.String("save"),
		Repeat:     check.Flags{Project: flagsAsGiven(c, "config", "contracts"), List: flagsToRepeat(c)},
	}
	if err := cmp.Or(baseErr, fromErr); err != nil || !o.Release {
		return o, err
	}
	if c.IsSet("as") && o.As != c.String("release") {
		return o, errors.New("give either --release or --as, not both")
	}
	o.As = strings.TrimPrefix(c.String("release"), history.TagsPrefix)
	if _, ok := release.Parse(o.As); !ok {
		return o, fmt.Errorf("--release needs a version or a tag such as v2.0.0, not %q", c.String("release"))
	}
	return o, nil
}

func baseFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "base", Usage: "compare with the contracts as of the git `REF`"},
		&cli.StringFlag{Name: "merge-base", Usage: "as --base, at the commit where HEAD parted from `REF`"},
	}
}

// baseRef returns what the flags choose to compare with.
func baseRef(c *cli.Context) (check.BaseRef, error) {
	if c.IsSet("base") && c.IsSet("merge-base") {
		return check.BaseRef{}, errors.New("give either --base or --merge-base, not both")
	}
	for _, name := range []string{"base", "merge-base", "pr"} {
		switch {
		case !c.IsSet(name):
		case c.String(name) == "": // an unset variable in CI must not turn the gate off
			return check.BaseRef{}, fmt.Errorf("--%s needs a git ref, as in: --%[1]s origin/main", name)
		default:
			return check.BaseRef{Ref: c.String(name), MergeBase: name != "base"}, nil
		}
	}
	return check.BaseRef{}, nil
}

// savedList returns what --from names, or "" if the live list is wanted.
func savedList(c *cli.Context) (string, error) {
	if c.IsSet("from") && c.String("from") == "" {
		return "", errors.New("--from needs a file, or - for standard input")
	}
	return c.String("from"), nil
}

// flagsToRepeat returns the flags that pin and accept need in order to see what this check sees.
func flagsToRepeat(c *cli.Context) []string {
	flags := flagsAsGiven(c, "config", "contracts", "from")
	if c.Bool("strict") {
		flags = append(flags, "--strict")
	}
	return flags
}

// flagsAsGiven returns those of the named flags that are set, each with its value.
func flagsAsGiven(c *cli.Context, names ...string) []string {
	var flags []string
	for _, name := range names {
		if c.IsSet(name) {
			flags = append(flags, "--"+name, c.String(name))
		}
	}
	return flags
}

func checkOnChange(c *cli.Context, p *server.Project, chosen server.Selection, out *output) error {
	w := check.Watch{Paths: c.StringSlice("watch"), Written: out.paths(), Status: os.Stderr}
	if c.IsSet("save") {
		w.Written = append(w.Written, c.String("save"))
	}
	w.Check = func(chosen server.Selection) int {
		p, err := newProject(c) // the config may be what changed
		if err != nil {
			return conclude(err)
		}
		return conclude(checkOnce(c, p, chosen, out))
	}
	code, err := w.Run(c.Context, p, chosen)
	if err != nil {
		return err
	}
	return exitCode(code)
}
