package history

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
)

// ErrShallow reports a clone that may lack tags, and cannot tell which of them lead to HEAD.
var ErrShallow = errors.New("this shallow clone may lack tags; run: git fetch --unshallow --tags (or check out with fetch-depth: 0)")

// TagsPrefix starts the full ref of a tag.
const TagsPrefix = "refs/tags/"

// A Release is a tag that holds a version. Its String is the tag's name.
type Release struct {
	release.Version
	Date   time.Time // as that of a Tag
	Merged bool      // it is in the history of HEAD

	commit string
}

// Releases are the releases of a repository, lowest version first.
type Releases []Release

// Releases returns the releases of the repository that holds dir, on any branch. A tag such as v1,
// which moves along with v1.4.2, is none. Where tags may be missing, it returns an error beside those that it has.
func (r *Reader) Releases(dir string) (Releases, error) {
	repo, _, err := r.enclosing(dir)
	if err != nil {
		return nil, err
	}
	shallow, err := repo.isShallow()
	if err != nil {
		return nil, err
	}
	all, err := repo.releases()
	switch {
	case err != nil:
		return nil, err
	case shallow:
		return all, ErrShallow
	case len(all) == 0:
		return nil, repo.checkFetchesTags()
	}
	merged, err := repo.releases("--merged=HEAD")
	isMerged := map[string]bool{}
	for _, r := range merged {
		isMerged[r.String()] = true
	}
	for i, r := range all {
		all[i].Merged = isMerged[r.String()]
	}
	return all, err
}

// releases returns those among the tags that pass the filters.
func (r *repository) releases(filters ...string) (Releases, error) {
	const format = "--format=%(refname:lstrip=2) 0%(creatordate:unix) %(objectname) %(*objectname)"
	listing, err := r.git(slices.Concat([]string{"for-each-ref", format}, filters, []string{"refs/tags"})...)
	var all Releases
	byCommit := map[string]Releases{}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line) // only an annotated tag has a fourth
		if version, ok := release.Parse(fields[0]); ok {
			seconds, _ := strconv.ParseInt(fields[1], 10, 64) // the zero stands in for a missing date
			tag := Release{Version: version, Date: time.Unix(seconds, 0).UTC(), commit: fields[len(fields)-1]}
			all = append(all, tag)
			byCommit[tag.commit] = append(byCommit[tag.commit], tag)
		}
	}
	all = slices.DeleteFunc(all, func(r Release) bool { return slices.ContainsFunc(byCommit[r.commit], r.abbreviates) })
	slices.SortStableFunc(all, func(a, b Release) int { return a.Order(b.Version) })
	return all, err
}

// checkFetchesTags refuses a clone made with --no-tags, in which every release would pass for the first.
func (r *repository) checkFetchesTags() error {
	if option, _ := r.line("config", "remote.origin.tagOpt"); option == "--no-tags" {
		return errors.New("this clone was made without tags; run: git config --unset remote.origin.tagOpt && git fetch")
	}
	return nil
}

// Release returns the base's version, if its ref is a tag that holds one.
func (b *Base) Release() (release.Version, bool) {
	name := strings.TrimPrefix(b.Ref, TagsPrefix)
	version, isVersion := release.Parse(name)
	if !isVersion {
		return version, false
	}
	commit, isTag := b.files.repo.commit(TagsPrefix + name)
	return version, isTag && commit == b.Commit
}

func (r Release) abbreviates(other Release) bool {
	isPostRelease := strings.HasPrefix(other.String(), r.String()+".post")
	return r.Stable() && strings.HasPrefix(other.String(), r.String()+".") && !isPostRelease
}

// Before returns the stable releases that come before a version.
func (all Releases) Before(version release.Version) Releases {
	return all.Where(func(r Release) bool { return r.Stable() && r.Order(version) < 0 })
}

// Where returns the releases that pass a test.
func (all Releases) Where(passes func(Release) bool) Releases {
	return slices.DeleteFunc(slices.Clone(all), func(r Release) bool { return !passes(r) })
}

// Of returns a server's releases. If some tags name it, one that names no server may be another product's.
// That counts only if it comes before them all, or shares its number or its prefix with a version that is
// known to be the server's.
func (all Releases) Of(server release.Server, known ...release.Version) Releases {
	best := release.Shared
	var first release.Version // with that claim
	for _, r := range all {
		if claim := server.Claim(r.Version); claim > best {
			best = claim
			first = r.Version
		}
	}
	return all.Where(func(r Release) bool {
		claim := server.Claim(r.Version)
		vouches := func(v release.Version) bool {
			return v.Equal(r.Version.Version) || v.Prefix != "" && v.Series() == r.Series()
		}
		return claim == best || claim != release.Foreign && (r.Order(first) < 0 || slices.ContainsFunc(known, vouches))
	})
}
