// Package refs finds where a repository names the tools of its pinned servers, and
// which of those lines no longer fit.
//
// [Scan] reads the repository once, for all servers. Its [Index] then answers for each.
package refs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// An Index holds a repository's references to its servers.
type Index struct {
	root       string
	tracked    history.Tracked // less the config and the contracts
	files      []string        // those of them that were chosen
	local      []string        // the clients' settings that are read although git does not track them
	vocabulary *vocabulary
	servers    map[string]*pinned
	unread     map[string]error       // why a server's pins are not known
	references map[string][]reference // by server, in the order of files and lines
	read       int                    // files
	omitted    map[omission]int
}

// A Step adds to what a server's pins say of it. Each field may be empty.
type Step struct {
	// From is the base's list, which a shallow clone's history may lack. Permissions are compared from
	// it. Without it they are compared from the baseline if there is a To, or else from the last committed pin.
	From *contract.Snapshot
	// To is the list that references must fit in place of the baseline, such as a live one.
	To *contract.Snapshot
	// FormerName is what the server was called before.
	FormerName string
}

// ErrNoFiles says that git tracks nothing but the config and the contracts. [Scan] returns an index with it.
var ErrNoFiles = errors.New("there are no files to read; git add your files, or widen references in the config")

// Scan reads the tracked text of the project's repository. The steps are by server.
func Scan(ctx context.Context, p *server.Project, git *server.Git, steps map[string]Step) (*Index, error) {
	x := &Index{servers: map[string]*pinned{}, references: map[string][]reference{}, omitted: map[omission]int{}}
	if err := x.chooseFiles(p, git); err != nil {
		return nil, err
	}
	// Every server is read, whichever are asked about: a name that one has lost may be another's.
	type result struct {
		server *pinned
		err    error
	}
	names := ServerNames(p)
	results := parallel.Map(names, func(name string) (r result) {
		r.server, r.err = readPins(git, p.Entry(name), steps[name])
		return r
	})
	var servers []*pinned
	x.unread = map[string]error{}
	for i, r := range results {
		if r.err != nil {
			x.unread[names[i]] = r.err
			continue
		}
		x.servers[names[i]] = r.server
		servers = append(servers, r.server)
	}
	x.vocabulary = newVocabulary(servers)
	if len(x.files) == 0 {
		return x, ErrNoFiles
	}
	return x, x.scanFiles(ctx, x.vocabulary, slices.Concat(x.files, x.local))
}

// ServerNames returns the servers in the config, then any others that have contracts.
func ServerNames(p *server.Project) []string {
	var names []string
	if p.Config != nil {
		for _, s := range p.Config.Servers {
			names = append(names, s.Name)
		}
	}
	folders, _ := os.ReadDir(p.Store.Dir) // without it, each configured server is reported as not pinned
	for _, folder := range folders {
		name := folder.Name()
		if contract.CheckName(name) != nil || folder.Type().IsRegular() || slices.Contains(names, name) {
			continue
		}
		if _, err := p.Store.Versions(name); !errors.Is(err, contract.ErrNotPinned) {
			names = append(names, name)
		}
	}
	return names
}

func readPins(git *server.Git, entry *config.Server, step Step) (*pinned, error) {
	past, err := git.Past(entry)
	if err != nil {
		return nil, err
	}
	versions := past.Versions()
	since := len(versions) - 1
	switch {
	case step.From != nil && past.IndexOf(step.From) >= 0:
		since = past.IndexOf(step.From)
	case step.From != nil:
		versions = slices.Insert(versions, since, history.Version{Snapshot: step.From})
	case step.To == nil && past.Pins[since].Commit == "":
		for i, pin := range past.Pins {
			if pin.Commit != "" {
				since = i
			}
		}
	}
	if step.To != nil {
		versions = append(versions, history.Version{Snapshot: step.To})
	}
	aliases := entry.ClientNames()
	if step.FormerName != "" && !slices.Contains(aliases, step.FormerName) {
		aliases = append(aliases, step.FormerName)
	}
	server := newPinned(aliases, versions)
	server.since = since
	server.gaps = past.Gaps
	server.baseline = past.Pins[len(past.Pins)-1].Label
	return server, nil
}

// chooseFiles lists the tracked files besides the config and the contracts, and chooses those to read.
// It counts the untracked ones that would be read too.
func (x *Index) chooseFiles(p *server.Project, git *server.Git) error {
	tracked, err := git.Tracked()
	if err != nil {
		return fmt.Errorf("references are looked for in the files that git tracks: %w", err)
	}
	var globs []config.Glob
	if p.Config != nil {
		globs = p.Config.References
	}
	files, idle := choose(tracked.Files, globs, tracked.Folder)
	if len(idle) > 0 {
		const format = "%s: references: %q matches no file that git tracks; correct it, or git add the files"
		return fmt.Errorf(format, p.ConfigPath, idle[0])
	}
	configFile := tracked.PathOf(p.ConfigPath)
	contracts := tracked.PathOf(p.Store.Dir)
	isOurs := func(file string) bool { return file == configFile || strings.HasPrefix(file, contracts+"/") }
	tracked.Files = slices.DeleteFunc(tracked.Files, isOurs)
	x.root = tracked.Root
	x.tracked = tracked
	x.files = slices.DeleteFunc(files, isOurs)

	x.local, _ = choose(localSettings(tracked), globs, tracked.Folder)

	others, err := tracked.ListUntracked()
	others = slices.DeleteFunc(others, func(file string) bool { return isOurs(file) || isAmong(x.local, file) })
	others, _ = choose(others, globs, tracked.Folder)
	if len(others) > 0 {
		x.omitted[untracked] = len(others)
	}
	return err
}

func (x *Index) scanFiles(ctx context.Context, v *vocabulary, files []string) error {
	type result struct {
		reading
		omitted omission
		err     error
	}
	results := parallel.Map(files, func(file string) result {
		if ctx.Err() != nil {
			return result{err: ctx.Err()}
		}
		d, omitted, err := readDocument(x.root, file)
		if d == nil {
			return result{omitted: omitted, err: err}
		}
		return result{reading: v.scan(d)}
	})
	var readings []reading
	for _, r := range results {
		switch {
		case r.err != nil:
			return fmt.Errorf("%w; make the file readable, or leave it out under references in the config", r.err)
		case r.omitted != "":
			x.omitted[r.omitted]++
		default:
			x.read++
			readings = append(readings, r.reading)
		}
	}
	for _, r := range v.settle(readings, x.tracked.Files) {
		x.references[r.server.name] = append(x.references[r.server.name], r)
	}
	return nil
}

// Used returns the tools that the repository names outside guards, sorted. A lost tool is listed with its successor.
func (x *Index) Used(server string) []string {
	used := map[string]bool{}
	for _, r := range x.references[server] {
		if r.isUse() && r.server.knows(r.tool) {
			used[r.tool] = true
			f := r.server.fates[r.tool]()
			used[cmp.Or(f.current, r.tool)] = true
			if f.merge != nil {
				used[f.merge.Tool] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}

func (r reference) isUse() bool { return !r.inRule }

// Coverage returns sentences on how much was examined for a server, which must have no [Index.Err].
func (x *Index) Coverage(server string) []string {
	lines := text.Count(len(linesOf(x.references[server])), "line")
	sentence := fmt.Sprintf("Read %s, and found this server's tools on %s.", text.Count(x.read, "file"), lines)
	var omitted []string
	for _, why := range slices.Sorted(maps.Keys(x.omitted)) {
		omitted = append(omitted, fmt.Sprintf("%d %s", x.omitted[why], why))
	}
	if len(omitted) > 0 {
		sentence += " Skipped: " + strings.Join(omitted, ", ") + "."
	}
	return append([]string{sentence}, x.servers[server].gaps...)
}

// Err says why a server's references are not known, or is nil.
func (x *Index) Err(server string) error {
	if x.servers[server] == nil && x.unread[server] == nil {
		return fmt.Errorf("%s is neither in the config nor pinned in the working tree", server)
	}
	return x.unread[server]
}

// Pins says what is pinned of a server.
type Pins struct {
	Baseline string // the label of the working tree's pin
	Count    int    // the lists that were read, with those of the server's [Step]
	Tools    int    // in the last of them
}

// Pins returns those of a server, which must have no [Index.Err].
func (x *Index) Pins(server string) Pins {
	s := x.servers[server]
	return Pins{Baseline: s.baseline, Count: len(s.Versions), Tools: len(s.last())}
}

// Successor returns the name that a tool goes by now, or "" if it is gone.
func (x *Index) Successor(server, tool string) string {
	if !x.servers[server].knows(tool) {
		return ""
	}
	return x.servers[server].fates[tool]().current
}

// PathOf returns a file's path as references give it.
func (x *Index) PathOf(file string) string { return x.tracked.PathOf(file) }

// LeftOut returns the files that other globs select and x has not read, with an index of them alone.
func (x *Index) LeftOut(ctx context.Context, globs []config.Glob) ([]string, *Index, error) {
	files, _ := choose(x.tracked.Files, globs, x.tracked.Folder) // a glob's files may have been deleted since
	files = slices.DeleteFunc(files, func(file string) bool { return isAmong(x.files, file) })
	rest := &Index{
		root: x.root, tracked: x.tracked, servers: x.servers,
		references: map[string][]reference{}, omitted: map[omission]int{},
	}
	return files, rest, rest.scanFiles(ctx, x.vocabulary, files)
}
