package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// The flags that commands share. Each call makes new ones, as the library keeps state in them.

const defaultConfig = config.DefaultName

// declaredVersion is what help gives as the default of --as.
const declaredVersion = "the version that the config points to, or the server's own"

// switchFlag returns a flag that takes no value, and is off by default.
func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func projectFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name: "config", Value: defaultConfig, DefaultText: "the nearest " + defaultConfig,
			Usage: "read the config from `FILE`",
		},
		&cli.StringFlag{Name: "contracts", Usage: "keep contracts in `DIR`", DefaultText: "contracts, beside the config"},
	}
}

func strictFlag() cli.Flag {
	return switchFlag("strict", "assume nothing of callers, such as that they send only declared names")
}

func listFlags() []cli.Flag {
	return []cli.Flag{
		strictFlag(),
		&cli.StringFlag{Name: "max-bytes", Usage: "refuse a list over `SIZE`", DefaultText: "64MiB"},
		&cli.IntFlag{Name: "max-tools", Value: mcp.DefaultTools, Usage: "refuse a list of more than `N` tools"},
	}
}

func liveFlags() []cli.Flag {
	return append(addressFlags(),
		// It is read as a string, since the library's error for a duration does not say how to write one.
		&cli.StringFlag{
			Name: "timeout", DefaultText: "the entry's timeout, or " + mcp.DefaultTimeout.String(),
			Usage: "give each server `TIME` in all, such as 90s",
		},
		&cli.IntFlag{Name: "max-pages", Value: mcp.DefaultPages, Usage: "refuse a list of more than `N` pages"},
	)
}

func jobsFlag() cli.Flag {
	return &cli.IntFlag{
		Name: "jobs", Aliases: []string{"j"}, Value: server.DefaultJobs,
		Usage: "reach `N` servers at a time",
	}
}

// newProject reads the config, if there is one, and whichever of the shared flags the command has.
func newProject(c *cli.Context) (*server.Project, error) {
	configPath := findConfig(c)
	file, err := loadConfig(c, configPath)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"jobs", "max-tools", "max-pages"} {
		if c.IsSet(name) && c.Int(name) <= 0 {
			return nil, fmt.Errorf("--%s must be above 0", name)
		}
	}
	besideConfig := filepath.Join(filepath.Dir(configPath), server.ContractsFolder)
	p := &server.Project{
		Config:     file,
		ConfigPath: configPath,
		Store:      contract.Store{Dir: cmp.Or(c.String("contracts"), besideConfig)},
		Strict:     c.Bool("strict"),
		Jobs:       c.Int("jobs"),
		Limits:     mcp.Limits{Tools: c.Int("max-tools"), Pages: c.Int("max-pages")},
		Version:    c.App.Version,
		Installing: installing(c),
	}
	if terminal(os.Stderr) {
		p.Waiting = new(progress).wait
	}
	if c.IsSet("timeout") {
		p.Timeout, err = parseTimeout(c.String("timeout"))
	}
	if err == nil && c.IsSet("max-bytes") {
		p.Limits.Bytes, err = parseSize(c.String("max-bytes"))
	}
	return p, err
}

// findConfig returns the path that --config gives, or else that of the nearest config.
func findConfig(c *cli.Context) string {
	if c.IsSet("config") {
		return c.String("config")
	}
	nearest := server.FindConfig(defaultConfig)
	if nearest != defaultConfig && pinsNewServer(c, nearest) {
		const notice = "mcpdrift: this pins in the current folder; to add the server to %s, pass --config %[1]s\n"
		fmt.Fprintf(os.Stderr, notice, nearest)
		return defaultConfig
	}
	return nearest
}

// loadConfig returns nil if there is no config. One that --config names must
// exist, except for pin, which makes it.
func loadConfig(c *cli.Context, name string) (*config.File, error) {
	file, err := config.Load(name)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return file, err
	case c.IsSet("config") && c.Command.Name != "pin":
		return nil, fmt.Errorf("%s does not exist; check --config, or make it with mcpdrift pin or init", name)
	}
	return nil, nil
}

func parseTimeout(s string) (time.Duration, error) {
	timeout, err := time.ParseDuration(s)
	if err != nil {
		return 0, errors.New("--timeout needs a number and a unit, as in 30s or 2m")
	}
	if timeout <= 0 {
		return 0, errors.New("--timeout must be above 0")
	}
	return timeout, nil
}

var sizeUnits = map[string]int64{
	"": 1, "b": 1,
	"kb": 1e3, "mb": 1e6, "gb": 1e9,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
}

func parseSize(s string) (int64, error) {
	digits := strings.TrimRight(s, " BKMGibkmg")
	unit, known := sizeUnits[strings.ToLower(strings.TrimSpace(s[len(digits):]))]
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n <= 0 || !known || n > math.MaxInt64/2/unit {
		return 0, fmt.Errorf("--max-bytes: %q is not a size; write it as 100000, 200MiB or 1GiB", s)
	}
	return n * unit, nil
}
