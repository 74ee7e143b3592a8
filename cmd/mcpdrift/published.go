package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/check"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// releaseWordFlag is [serverWordFlag] for a command line that names a published release.
const releaseWordFlag = "release-word"

// releaseFlags let a command take published releases as lists. It also needs [envFlag].
func releaseFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("install-scripts", "let a published release run its install scripts, or be built from source"),
		&cli.StringSliceFlag{Name: releaseWordFlag, KeepSpace: true, Hidden: true},
	}
}

func historyFlag() cli.Flag {
	return &cli.IntFlag{Name: "history", Usage: "take in the `N` published releases before this one", DefaultText: "none"}
}

// mostReleases bounds --history, since each release is installed and run.
const mostReleases = 1000

func historyLength(c *cli.Context) (int, error) {
	if n := c.Int("history"); c.IsSet("history") && (n < 1 || n > mostReleases) {
		return 0, fmt.Errorf("--history needs a number of releases from 1 to %d", mostReleases)
	}
	return c.Int("history"), nil
}

// namesRelease reports whether a command's operands, or its flags as --NAME=VALUE, name a published release.
func namesRelease(flags, operands []string) bool {
	isListFlag := func(flag string) bool {
		name, value, _ := strings.Cut(flag, "=")
		return slices.Contains([]string{"--from", "--against"}, name) && launch.NamesPackage(value)
	}
	return slices.ContainsFunc(operands, launch.NamesPackage) || slices.ContainsFunc(flags, isListFlag)
}

// readsRelease is namesRelease for a command line that has been parsed.
func readsRelease(c *cli.Context) bool {
	return slices.ContainsFunc(append(c.Args().Slice(), c.String("from")), launch.NamesPackage)
}

// mayInstall reports whether a command line, once arranged, may install a release.
func mayInstall(args []string) bool {
	isHistory := func(arg string) bool { return strings.HasPrefix(arg, "--history=") }
	return namesRelease(args, args) || slices.ContainsFunc(args, isHistory)
}

// installing returns what the command line says of published releases.
func installing(c *cli.Context) server.Installing {
	i := server.Installing{Env: parseEnv(c.StringSlice("env")), Scripts: c.Bool("install-scripts")}
	if (c.IsSet("from") || c.IsSet("against")) && c.NArg() == 1 {
		i.Server = c.Args().First()
	}
	if c.IsSet(releaseWordFlag) {
		i.Args = c.StringSlice(releaseWordFlag)
	}
	if !terminal(os.Stderr) { // which shows what is being waited for
		i.Progress = func(release string) { fmt.Fprintln(os.Stderr, "mcpdrift: installing", release) }
	}
	return i
}

// checkPublished refuses the flags that would give it another list or another contract.
func checkPublished(c *cli.Context, p *server.Project, chosen server.Selection, out *output) error {
	for name := range strings.FieldsSeq("pr release base merge-base locked semver unreleased as from save url watch") {
		if c.IsSet(name) {
			return fmt.Errorf("give either --published or --%s, not both", name)
		}
	}
	outcomes, err := check.Published(c.Context, p, chosen)
	if err != nil {
		return err
	}
	return out.finish(outcomes...)
}
