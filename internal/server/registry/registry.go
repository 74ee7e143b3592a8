// Package registry finds and installs the published releases of a package, through the user's own npm or uv.
package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/memo"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/mcp/proc"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A Client reaches one package in its registry.
type Client struct {
	Package launch.Package    // without a version
	Flags   []string          // that tell npm or uv where the registry is
	Env     map[string]string // for npm or uv, on top of the small base environment
	Project string            // the folder whose .npmrc applies
	Scripts bool              // let packages run their install scripts, or be built from source
	Masker  *secret.Masker
	Answers *Answers
}

// Answers keeps what a registry has said, so that it is asked once. Its zero value is empty.
type Answers struct {
	packuments memo.Map[string, packument] // by name
}

// Source returns the settings at hand that choose the registry, and so what a name stands for.
func (c Client) Source() []string {
	settings, _ := os.ReadFile(filepath.Join(c.Project, ".npmrc"))
	source := append([]string{string(settings)}, c.Flags...)
	for _, pair := range slices.Sorted(slices.Values(os.Environ())) {
		if name, _, _ := strings.Cut(pair, "="); text.HasWord(name, "registry", "index") && text.HasWord(name, "npm", "uv") {
			source = append(source, pair)
		}
	}
	return source
}

// A Release is one version of a package.
type Release struct {
	Version   string
	Published time.Time // zero if the registry does not say
}

// Day returns the moment as of which the release is installed as it was on its own day. That
// is at least an hour on, since the packages of one repository are published one after another.
func (r Release) Day() time.Time {
	if r.Published.IsZero() {
		return time.Time{}
	}
	const day = 24 * time.Hour
	return r.Published.UTC().Add(time.Hour).Truncate(day).Add(day - time.Second)
}

// A manager is the program that knows a registry.
type manager interface {
	find(ctx context.Context, version string) (Release, error)
	before(ctx context.Context, version string, most int) ([]Release, error)
	install(ctx context.Context, version string, asOf time.Time) (programs map[string]string, err error)
	dependencies(ctx context.Context) (map[string][]string, error)
}

// Find returns the release that a version, a range or a tag names. With none, that is the latest.
func (c Client) Find(ctx context.Context, version string) (Release, error) {
	folder, err := c.newFolder()
	if err != nil {
		return Release{}, err
	}
	defer folder.Remove()
	return folder.manager().find(ctx, version)
}

// Before returns the last few stable releases below a version, oldest first.
func (c Client) Before(ctx context.Context, version string, most int) ([]Release, error) {
	folder, err := c.newFolder()
	if err != nil {
		return nil, err
	}
	defer folder.Remove()
	return folder.manager().before(ctx, version, most)
}

// Install installs a version, with the dependencies that it got at some moment, or today if that is zero.
// The caller removes the folder.
func (c Client) Install(ctx context.Context, version string, asOf time.Time) (*Folder, error) {
	folder, err := c.newFolder()
	if err != nil {
		return nil, err
	}
	folder.programs, err = folder.manager().install(ctx, version, asOf)
	if err != nil {
		folder.Remove()
		return nil, err
	}
	return folder, nil
}

// A Folder is a private one outside the project, in which npm or uv runs and a release is installed.
type Folder struct {
	Dir string

	client   Client
	programs map[string]string // the path of each of the package's commands, by name
}

func (c Client) newFolder() (*Folder, error) {
	dir, err := os.MkdirTemp("", "mcpdrift-release-")
	return &Folder{Dir: dir, client: c}, err
}

func (f *Folder) manager() manager {
	if f.client.Package.Registry == launch.PyPI {
		return uv{f}
	}
	return npm{f}
}

// Remove deletes the folder.
func (f *Folder) Remove() { _ = os.RemoveAll(f.Dir) }

// Program returns the path of the package's command of a name. If it has none of
// that name, as when the name is "" or came later, that is the one that can only be its server.
func (f *Folder) Program(name string) (string, error) {
	names := jsonv.Keys(f.programs)
	isAsked := func(other string) bool { return other == name }
	isNamesake := func(other string) bool { return other == path.Base(f.client.Package.Name) }
	saysMCP := func(other string) bool { return strings.Contains(other, "mcp") }
	isAny := func(string) bool { return true }
	for _, fits := range []func(string) bool{isAsked, isNamesake, saysMCP, isAny} {
		var paths []string
		for _, other := range names {
			if fits(other) && !slices.Contains(paths, f.programs[other]) {
				paths = append(paths, f.programs[other])
			}
		}
		if len(paths) == 1 {
			return paths[0], nil
		}
	}
	if len(names) == 0 {
		return "", errors.New("it installs no command; name the package that holds the server's")
	}
	return "", fmt.Errorf("it installs the commands %s; give it an entry that names one, as npx --package or uvx --from does",
		text.List(names, 10))
}

// Dependencies returns the versions of each package that is installed, sorted.
func (f *Folder) Dependencies(ctx context.Context) (map[string][]string, error) {
	return f.manager().dependencies(ctx)
}

// A Failure is a run of npm or uv that did not succeed.
type Failure struct {
	command  string
	exitCode int
	said     string // the end of its stderr, on lines of its own
}

func (f *Failure) Error() string {
	return fmt.Sprintf("%s failed with exit code %d%s", f.command, f.exitCode, f.said)
}

// whereToGet says how to come by each manager.
var whereToGet = map[string]string{"npm": "install Node.js, which brings it", "uv": "install it, as with: pipx install uv"}

// run runs npm or uv in the folder, and returns what it prints even if it fails.
func (f *Folder) run(ctx context.Context, env map[string]string, program string, args ...string) ([]byte, error) {
	all := map[string]string{}
	maps.Copy(all, f.client.Env)
	maps.Copy(all, env)
	cmd, err := proc.Command(program, args, f.Dir, all, false)
	if err != nil {
		return nil, err
	}
	var stdout bytes.Buffer
	var stderr proc.Log
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	tree, err := proc.Start(cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("it needs %s, which is not on PATH; %s", program, whereToGet[program])
	}
	if err != nil {
		return nil, err
	}
	defer tree.Stop(nil, 0, 0)
	select {
	case <-tree.Exited():
	case <-ctx.Done():
		return nil, fmt.Errorf("%s %s did not finish: %w", program, args[0], ctx.Err())
	}
	if !cmd.ProcessState.Success() {
		said := stderr.Tail("it said", f.client.Masker)
		return stdout.Bytes(), &Failure{program, cmd.ProcessState.ExitCode(), said}
	}
	return stdout.Bytes(), nil
}
