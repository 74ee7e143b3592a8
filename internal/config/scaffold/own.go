package scaffold

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/manifest"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
	"github.com/mcpdrift/mcpdrift/internal/config/workflow"
)

// A stack is a language, with its way to build and start a package.
type stack struct {
	manifest    string
	extensions  []string
	makesServer func() *regexp.Regexp // an agent depends on the same SDK, so only the code tells
	describe    func(*ownServer)      // fills in the command, and what must run before it
}

var stacks = []stack{
	{manifest.Node, slices.Concat(typeScript, javaScript), makesNodeServer, describeNode},
	{manifest.Python, []string{".py"}, makesPythonServer, describePython},
	{manifest.Go, []string{".go"}, makesGoServer, describeGo},
	{manifest.Rust, []string{".rs"}, makesRustServer, describeRust},
}

// An ownServer is a package of the working directory that makes an MCP server.
type ownServer struct {
	stack    stack
	folder   string
	manifest manifest.Manifest // zero for a Python script that has none
	sources  []string          // the files that make the server, from the folder
	listing  *listing          // nil unless a server.json describes it

	entry     *config.Server  // its Command is empty if nothing says how to start it
	toolchain []workflow.Step // what a fresh machine lacks
	build     []string        // the commands that a fresh clone needs
	mends     []string        // what the user must do first
}

// An ownProject is the working directory's code.
type ownProject struct {
	servers  []*ownServer
	listings []*listing
	notes    []string
}

// findOwnProject finds the packages whose code makes a server, and those that a server.json names.
func findOwnProject(repository manifest.Repository) *ownProject {
	project := &ownProject{}
	for _, s := range stacks {
		for _, source := range sourcesMatching(".", s.makesServer(), s.extensions...) {
			project.addSource(s, source)
		}
	}
	for _, m := range repository.Manifests {
		if source := serverInBuildFolder(m); source != "" && isOwnCode(m.Path) {
			project.addSource(stackOf(m), source)
		}
	}
	for _, file := range repository.Listings {
		switch l, err := readListing(file); {
		case !isOwnCode(file):
		case err != nil:
			project.noteUnused(file, err)
		case l != nil:
			project.addListing(l, repository)
		}
	}
	for _, own := range project.servers {
		own.describe()
	}
	// Beside a server that can be started, a package that cannot is taken for a library.
	if slices.ContainsFunc(project.servers, (*ownServer).canStart) {
		isLibrary := func(own *ownServer) bool { return !own.canStart() && own.listing == nil }
		project.servers = slices.DeleteFunc(project.servers, isLibrary)
	}
	return project
}

func (project *ownProject) noteUnused(file string, why error) {
	project.notes = appendNew(project.notes, fmt.Sprintf("%s was not used: %v.", file, why))
}

func stackOf(m manifest.Manifest) stack {
	return stacks[slices.IndexFunc(stacks, func(s stack) bool { return s.manifest == path.Base(m.Path) })]
}

// addSource adds a file that makes a server to the package that it is in.
func (project *ownProject) addSource(s stack, source string) {
	folder, hasManifest := folderHolding(path.Dir(source), s.manifest)
	var m manifest.Manifest
	switch {
	case hasManifest:
		file := path.Join(folder, s.manifest)
		data, err := os.ReadFile(file)
		if err == nil {
			m, err = manifest.Parse(file, data)
		}
		if err != nil {
			project.noteUnused(file, err)
			return
		}
	case s.manifest == manifest.Python:
		folder, _ = folderHolding(path.Dir(source), "requirements.txt", "setup.py")
	default:
		return
	}
	own := project.serverOf(s, folder, m)
	own.sources = append(own.sources, strings.TrimPrefix(source, folder+"/"))
}

// serverOf returns the server of a stack in a folder, which it adds if need be.
func (project *ownProject) serverOf(s stack, folder string, m manifest.Manifest) *ownServer {
	for _, own := range project.servers {
		if own.folder == folder && own.stack.manifest == s.manifest {
			return own
		}
	}
	own := &ownServer{stack: s, folder: folder, manifest: m}
	project.servers = append(project.servers, own)
	return own
}

// addListing gives a server.json to the package that it names, or else to the only one near it.
func (project *ownProject) addListing(l *listing, repository manifest.Repository) {
	project.listings = append(project.listings, l)
	claim := func(m manifest.Manifest) { project.serverOf(stackOf(m), path.Dir(m.Path), m).listing = l }
	for _, p := range l.Packages {
		if m, isDefined := repository.Defining(p.published()); isDefined {
			claim(m)
			return
		}
	}
	folder := path.Dir(l.path)
	below := slices.DeleteFunc(slices.Clone(project.servers), func(own *ownServer) bool {
		return folder != "." && !strings.HasPrefix(own.folder+"/", folder+"/")
	})
	beside := slices.DeleteFunc(slices.Clone(repository.Manifests), func(m manifest.Manifest) bool {
		return path.Dir(m.Path) != folder
	})
	switch {
	case len(below) == 1:
		below[0].listing = l
	case len(below) == 0 && len(beside) == 1 && len(l.Packages) > 0:
		claim(beside[0])
	}
}

// describe makes the server's entry.
func (own *ownServer) describe() {
	own.entry = &config.Server{Name: "server"}
	folder, _ := filepath.Abs(own.folder)
	for _, name := range []string{filepath.Base(folder), own.manifest.Package.ShortName()} {
		if contract.CheckName(name) == nil {
			own.entry.Name = name
		}
	}
	if _, ok := release.Parse(own.manifest.Package.Version); ok {
		own.entry.VersionFrom = own.manifest.Path
	}
	if !isPlainPath().MatchString(own.folder) {
		return
	}
	own.stack.describe(own)
	if own.listing != nil && own.canStart() {
		own.listing.addLaunch(own)
	}
}

// startWith sets the command, which runs in the server's folder.
func (own *ownServer) startWith(argv ...string) {
	own.entry.Command = vars.Escape(argv[0])
	for _, word := range argv[1:] {
		own.entry.Args = append(own.entry.Args, vars.Escape(word))
	}
	if own.folder != "." {
		own.entry.Cwd = own.folder
	}
}

func (own *ownServer) canStart() bool { return own.entry.Command != "" }

// evidence says why the package is taken for a server.
func (own *ownServer) evidence() string {
	if own.listing != nil {
		return own.listing.path + " describes it"
	}
	return own.file(own.sources[0]) + " makes an MCP server"
}

// file returns the path of a file of the server's folder.
func (own *ownServer) file(name string) string { return path.Join(own.folder, name) }

// likeliest returns the program most likely to be the server, or "" if there are none.
func (own *ownServer) likeliest(programs []string) string {
	programs = slices.Sorted(slices.Values(programs))
	isNamesake := func(program string) bool { return path.Base(program) == path.Base(own.manifest.Package.Name) }
	hints := []func(string) bool{
		func(program string) bool { return isNamesake(program) && strings.Contains(program, "mcp") },
		func(program string) bool { return strings.Contains(program, "mcp") },
		func(program string) bool { return strings.Contains(program, "server") },
		isNamesake,
		func(string) bool { return true },
	}
	for _, hint := range hints {
		if i := slices.IndexFunc(programs, hint); i >= 0 {
			return programs[i]
		}
	}
	return ""
}

// inFolder returns a line for the shell that runs a command in a folder.
func inFolder(folder, command string) string {
	if folder == "." {
		return command
	}
	return "(cd ./" + folder + " && " + command + ")"
}

// isPlainPath matches a path that means the same in YAML and to a shell.
var isPlainPath = text.LazyRegexp(`^[\w./][\w./-]*$`)

// notOwnCode matches the names of folders and files that hold dependencies, build output, tests or examples.
var notOwnCode = text.LazyRegexp(
	`^(node_modules|vendor|third_party|venv|site-packages|dist|build|target)$`,
	`^(tests?|__tests__|e2e|testdata|fixtures|examples?|samples?|templates?|docs)$`,
	`^\.`, `^test_`, `[._](test|spec)\.\w+$`,
)

func isOwnCode(file string) bool {
	return !slices.ContainsFunc(strings.Split(file, "/"), notOwnCode().MatchString)
}

// sourcesMatching returns a folder's source files that have one of the extensions and match.
// Their paths start at that folder, and the shallowest come first.
func sourcesMatching(folder string, pattern *regexp.Regexp, extensions ...string) []string {
	var files []string
	_ = fs.WalkDir(os.DirFS(folder), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == ".": // what cannot be read is no evidence either way
		case entry.IsDir() && (notOwnCode().MatchString(entry.Name()) || exists(path.Join(folder, file, ".git"))):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !slices.Contains(extensions, path.Ext(file)):
		case !notOwnCode().MatchString(entry.Name()) && holds(path.Join(folder, file), pattern):
			files = append(files, file)
		}
		return nil
	})
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return files
}

// folderHolding returns the nearest folder at or above start that has one of the files. If none has, that is start.
func folderHolding(start string, files ...string) (folder string, found bool) {
	for folder = start; ; folder = path.Dir(folder) {
		if slices.ContainsFunc(files, func(file string) bool { return exists(path.Join(folder, file)) }) {
			return folder, true
		}
		if folder == "." {
			return start, false
		}
	}
}

func holds(file string, pattern *regexp.Regexp) bool { return pattern.Match(readText(file)) }

// readText returns a file's text, or none if it cannot be read.
func readText(file string) []byte {
	data, _ := os.ReadFile(file)
	data, _ = text.Decode(data)
	return data
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// appendNew appends those of the items that a list lacks.
func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
