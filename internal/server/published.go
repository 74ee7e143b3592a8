package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server/registry"
)

// Installing is what the command line says of how to install and start published releases.
type Installing struct {
	Args    []string          // replace an entry's, unless they are nil
	Env     map[string]string // add to an entry's
	Scripts bool              // run install scripts
	Server  string            // the one whose entry starts them, if the command line names one
	// Progress, if set, is told of each release that is about to be installed.
	Progress func(release string)
}

// installJobs is how many releases are installed at once. More may be running, since they mostly wait for their lists to settle.
const installJobs = 4

// A Publication is a package's releases, as one entry starts them.
type Publication struct {
	Package launch.Package // without a version

	project *Project
	entry   *config.Server
	program string // the package's command, if the entry names one
	// inProject reports that a release starts in the entry's folder. One with no use for that starts in its own.
	inProject bool
	client    registry.Client
	settings  string        // all but the version that its list may depend on
	installs  chan struct{} // holds a token for each install that is under way
}

// PublicationOf returns the releases of a server, or says how to name its package.
func (p *Project) PublicationOf(s *config.Server) (*Publication, error) {
	pkg, isPublished := s.Published()
	if !isPublished {
		return nil, fmt.Errorf("nothing says where %s is published; give its entry package: npm:NAME, or pypi:NAME", s.Name)
	}
	return p.publication(pkg, s)
}

// Publication returns the releases of the package that ref names, and the version in ref. They are started as the
// command line's server is, or else as the first that is published as that package. If the config has neither, name is "".
func (p *Project) Publication(ref string) (pub *Publication, name, version string, err error) {
	pkg, err := launch.ParsePackage(ref)
	if err != nil {
		return nil, "", "", err
	}
	entry := p.Config.Server(p.Installing.Server)
	for _, other := range p.configured() {
		theirs, _ := p.Entry(other).Published()
		if entry == nil && theirs.Registry == pkg.Registry && theirs.HasName(pkg.Name) {
			entry = p.Entry(other)
			pkg.Extras = cmp.Or(pkg.Extras, theirs.Extras)
		}
	}
	if entry != nil {
		name = entry.Name
	}
	pub, err = p.publication(pkg.At(""), cmp.Or(entry, &config.Server{Name: pkg.ShortName()}))
	return pub, name, pkg.Version, err
}

func (p *Project) publication(pkg launch.Package, s *config.Server) (*Publication, error) {
	pub := &Publication{Package: pkg, project: p, program: s.Launch().Program, installs: make(chan struct{}, installJobs)}
	pub.entry = s.AsInstalled(p.Installing.Args).At(config.Address{Env: p.Installing.Env})
	pub.inProject = s.Command != "" || len(pub.entry.Args) > 0

	// The installer gets the entry's variables and registry, as npx or uvx in its command would.
	masker := new(secret.Masker)
	target, err := pub.entry.Target(masker)
	if err != nil {
		return nil, masked(err, masker)
	}
	target.OfferCredentials(masker)
	pub.client = registry.Client{
		Package: pkg, Env: target.Env, Project: target.Dir, Scripts: p.Installing.Scripts, Masker: masker,
		Answers: new(registry.Answers),
	}
	if launched, err := s.Target(masker); err == nil {
		pub.client.Flags = launch.Parse(launched.Command, launched.Args).RegistryFlags
	}
	folder := ""
	if pub.inProject {
		folder, _ = filepath.Abs(target.Dir)
	}
	settings := []any{
		pub.client.Source(), pub.program, folder, fmt.Sprint(p.Installing.Scripts, s.Resources), target.Capabilities,
	}
	for _, mode := range append([]string{""}, jsonv.Keys(s.Modes)...) {
		started, err := pub.entry.InMode(mode).Target(masker)
		if err != nil {
			return nil, masked(err, masker)
		}
		settings = append(settings, mode, started.Args, started.Env, started.URL, started.Headers)
	}
	pub.settings = fmt.Sprintf("%q", settings)
	return pub, nil
}

// failure names the release that an error is about. One that came from the server stays an [*mcp.Error].
func (pub *Publication) failure(version string, err error) error {
	ref := pub.Package.At(version).String()
	if fault, ok := errors.AsType[*mcp.Error](err); ok {
		named := *fault
		named.Message = ref + ": " + fault.Message
		return &named
	}
	return fmt.Errorf("%s: %w", ref, err)
}

// Find returns the release that a version, a range or a tag names. With none, that is the latest.
func (pub *Publication) Find(ctx context.Context, version string) (registry.Release, error) {
	ctx, cancel := pub.project.Deadline(ctx, pub.entry)
	defer cancel()
	release, err := pub.client.Find(ctx, version)
	if err != nil {
		return release, pub.failure(version, err)
	}
	return release, nil
}

// Before returns the last few stable releases below a version, oldest first.
func (pub *Publication) Before(ctx context.Context, version string, most int) ([]registry.Release, error) {
	ctx, cancel := pub.project.Deadline(ctx, pub.entry)
	defer cancel()
	releases, err := pub.client.Before(ctx, version, most)
	if err != nil {
		return nil, pub.failure("", err)
	}
	return releases, nil
}

// A Served is the list that a release served on its own day.
type Served struct {
	registry.Release
	List *contract.Snapshot
	Err  error // why there is none
}

// Lists returns what each release served. Those that are not in the cache are installed side by side.
// One that has lately ended as it started is not tried again.
func (pub *Publication) Lists(ctx context.Context, releases []registry.Release) []Served {
	return parallel.MapN(cmp.Or(pub.project.Jobs, DefaultJobs), releases, func(r registry.Release) Served {
		served := Served{Release: r, List: pub.cached(ctx, r.Version)}
		if served.List == nil {
			served.Err = pub.cachedFailure(r.Version)
		}
		if served.List == nil && served.Err == nil {
			served.List, served.Err = pub.list(ctx, r)
		}
		return served
	})
}

// list installs a release as of its own day, and puts the outcome in the cache.
func (pub *Publication) list(ctx context.Context, r registry.Release) (*contract.Snapshot, error) {
	live, _, err := pub.start(ctx, r.Version, r.Day(), nil)
	if errors.Is(err, mcp.ErrClosed) && ctx.Err() == nil {
		pub.store(r.Version, failureSuffix, []byte(err.Error()))
	}
	if err != nil {
		return nil, err
	}
	// Whoever reads this list does not know what its server was given, and so could not mask that.
	data := live.Snapshot.Bytes()
	if leaks := live.Masker.Known(string(data)); len(leaks) > 0 {
		const format = "its list holds the value of %s, so it was not used; start it with another value"
		return nil, pub.failure(r.Version, fmt.Errorf(format, leaks[0].Kind))
	}
	pub.store(r.Version, listSuffix, data)
	return live.Snapshot, nil
}

// readRelease returns the list of the release that ref names.
func (p *Project) readRelease(ctx context.Context, ref string) (Source, error) {
	pub, name, version, err := p.Publication(ref)
	if err != nil {
		return Source{}, err
	}
	source := Source{Name: name, Package: pub.Package.At(pub.Package.At(version).ExactVersion())}
	source.Snapshot = pub.cached(ctx, source.Package.Version)
	if source.Snapshot == nil {
		release, err := pub.Find(ctx, version)
		if err != nil {
			return Source{}, err
		}
		source.Package.Version = release.Version
		source.Snapshot = pub.cached(ctx, release.Version)
		if source.Snapshot == nil {
			source.Snapshot, err = pub.list(ctx, release)
		}
		if err != nil {
			return Source{}, err
		}
	}
	source.Label = contract.Label(source.Package.Version)
	return source, nil
}

// Dependencies are the versions of each package of an install.
type Dependencies map[string][]string

// Fresh installs a release anew and with its install scripts, as of a moment or, if that is zero, as a user would today.
// It asks the server as pinned was, if that is not nil. The dependencies are also there if the server did not start.
func (pub *Publication) Fresh(
	ctx context.Context, version string, asOf time.Time, pinned *contract.Snapshot,
) (*Live, Dependencies, error) {
	withScripts := *pub
	withScripts.client.Scripts = true
	return withScripts.start(ctx, version, asOf, pinned)
}

// start installs a release in a folder of its own, reads its list, and removes the folder.
func (pub *Publication) start(
	ctx context.Context, version string, asOf time.Time, pinned *contract.Snapshot,
) (*Live, Dependencies, error) {
	folder, dependencies, err := pub.install(ctx, version, asOf)
	if err != nil {
		return nil, nil, pub.failure(version, err)
	}
	defer folder.Remove()
	program, err := folder.Program(pub.program)
	if err != nil {
		return nil, dependencies, pub.failure(version, err)
	}
	dir := folder.Dir
	if pub.inProject {
		dir = ""
	}
	if pub.entry.URL != "" { // all its releases listen on one port
		pub.project.listening.Lock()
		defer pub.project.listening.Unlock()
	}
	live, err := pub.project.Fetch(ctx, pub.entry.StartedBy(program, dir), pinned)
	if fault, ok := errors.AsType[*mcp.Error](err); ok && ctx.Err() == nil {
		fault.Message += "\n" + pub.startAdvice()
	}
	if err != nil {
		return nil, dependencies, pub.failure(version, err)
	}
	return live, dependencies, nil
}

func (pub *Publication) startAdvice() string {
	advice := "If it wants a key, pass --env NAME=VALUE; any value may do. Its arguments go after --, or in its entry."
	if !pub.client.Scripts {
		advice += " If it lacks a compiled part, pass --install-scripts."
	}
	return advice
}

func (pub *Publication) install(
	ctx context.Context, version string, asOf time.Time,
) (*registry.Folder, Dependencies, error) {
	pub.installs <- struct{}{}
	defer func() { <-pub.installs }()
	p := pub.project
	ref := pub.Package.At(version).String()
	if p.Installing.Progress != nil {
		p.Installing.Progress(ref)
	}
	if p.Waiting != nil {
		done := p.Waiting(ref)
		defer done()
	}
	limited, cancel := p.Deadline(ctx, pub.entry)
	defer cancel()
	folder, err := pub.client.Install(limited, version, asOf)
	_, hasFailed := errors.AsType[*registry.Failure](err)
	switch {
	case ctx.Err() != nil && err != nil:
		return nil, nil, cancellable.Err(ctx)
	case hasFailed:
		return nil, nil, &mcp.Error{Step: mcp.StepStart, Message: "it cannot be installed: " + err.Error()}
	case err != nil:
		return nil, nil, err
	}
	dependencies, _ := folder.Dependencies(limited) // they only explain a failure
	return folder, dependencies, nil
}

// MovedSince says of each package whose versions differ between two installs what it was, and is now.
func (now Dependencies) MovedSince(then Dependencies) []string {
	var steps, others []string
	for _, name := range jsonv.Keys(now) {
		was := strings.Join(then[name], " and ")
		is := strings.Join(now[name], " and ")
		switch {
		case was == "" || was == is:
		case slices.Equal(majorsOf(then[name]), majorsOf(now[name])):
			others = append(others, name+" "+was+" → "+is)
		default:
			steps = append(steps, name+" "+was+" → "+is)
		}
	}
	return append(steps, others...) // a new major version is the likelier cause
}

func majorsOf(versions []string) []string {
	var majors []string
	for _, version := range versions {
		major, _, _ := strings.Cut(version, ".")
		majors = append(majors, major)
	}
	return majors
}
