package server

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
)

// readConfigs returns the config as each commit that changed it left it, newest first. Those that cannot be read are left out.
func (g *Git) readConfigs() []*config.File {
	archive, err := g.archive()
	if err != nil { // outside git, nothing was ever renamed
		return nil
	}
	var files []*config.File
	for _, commit := range archive.CommitsOf(g.project.ConfigPath, history.FirstParents) {
		if revision, err := g.At(commit); err == nil {
			if file, err := revision.Config(); err == nil {
				files = append(files, file)
			}
		}
	}
	return files
}

// formerEntries returns the entries that a server had before it was renamed, latest first. A rename is
// a commit that drops one name and adds another with the same launch. A name that is in use again is left out.
func (g *Git) formerEntries(s *config.Server) []*config.Server {
	if s.Command == "" && s.URL == "" {
		return nil
	}
	var former []*config.Server
	later := g.project.Config
	for _, file := range g.configs() {
		wasRenamed := func(other *config.Server) bool { return later.Server(other.Name) == nil && other.SameLaunch(s) }
		if same := file.Server(s.Name); same != nil {
			s = same
		} else if i := slices.IndexFunc(file.Servers, wasRenamed); i >= 0 {
			s = file.Servers[i]
			former = append(former, s)
		}
		later = file
	}
	return slices.DeleteFunc(former, func(s *config.Server) bool { return g.project.Config.Server(s.Name) != nil })
}

func (g *Git) formerNames(s *config.Server) []string {
	var names []string
	for _, former := range g.formerEntries(s) {
		names = append(names, former.Name)
	}
	return names
}

// Tags returns what tells a server's tags from others', among the repository's and any given.
// Tags that name it as it used to be called are its own.
func (g *Git) Tags(s *config.Server, given ...release.Version) release.Server {
	tags := g.project.Config.Tags(s)
	if s.Vendor {
		return tags
	}
	all, _ := g.Releases() // outside git there are none
	isForeign := func(v release.Version) bool { return tags.Claim(v) == release.Foreign }
	isInDoubt := slices.ContainsFunc(given, isForeign) ||
		slices.ContainsFunc(all, func(r history.Release) bool { return isForeign(r.Version) })
	if isInDoubt {
		for _, former := range g.formerEntries(s) {
			tags.Peers = append(tags.Peers, release.Server{Name: former.Name, TagPrefix: former.TagPrefix})
		}
	}
	return tags
}

// FolderOf returns the folder that had a server's contracts, under its name or an earlier one. The name that the
// config had comes first, since a rename may leave a folder behind. If there was none, loading from the result
// gives [contract.ErrNotPinned].
func (r *Revision) FolderOf(s *config.Server) (history.Folder, error) {
	file, _ := r.Config() // one that cannot be read has no servers
	isConfigured := func(entry *config.Server) bool { return file.Server(entry.Name) != nil }
	own, err := r.Find(s.Name)
	if err != nil || isConfigured(s) && !own.IsEmpty() {
		return own, err
	}
	entries := append([]*config.Server{s}, r.git.formerEntries(s)...)
	if i := slices.IndexFunc(entries, isConfigured); i >= 0 {
		entries = slices.Concat(entries[i:], entries[:i])
	}
	for _, entry := range entries {
		if folder, err := r.Find(entry.Name); err != nil || !folder.IsEmpty() {
			return folder, err
		}
	}
	return own, nil
}
