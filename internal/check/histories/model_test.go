package histories

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

var (
	sorts  = []string{"title", "year", "rank", "size"}
	limits = []int{20, 50, 100}
	// modes are the ways to start a server. The first is its entry's own.
	modes = []string{"default", "admin", "lite"}
)

// bits is a set of indexes into sorts or modes.
type bits uint8

func (b bits) has(i int) bool { return b&(1<<i) != 0 }

// tool is one tool of a server. Its subject never changes, and tells it from all others of the history.
type tool struct {
	name       string
	sorts      bits
	limit      int // an index into limits
	modes      bits
	wording    int
	deprecated bool
}

// server is one entry of the config, with what it lists.
type server struct {
	entry string
	modes bits
	tools map[string]tool // by subject
}

// listed returns the tools of one mode, by subject.
func (s server) listed(mode int) map[string]tool {
	listed := map[string]tool{}
	for subject, t := range s.tools {
		if s.modes.has(mode) && t.modes.has(mode) {
			t.modes = 0
			listed[subject] = t
		}
	}
	return listed
}

// listsAs reports whether no client could tell the two apart.
func (s server) listsAs(other server) bool {
	for mode := range modes {
		if !maps.Equal(s.listed(mode), other.listed(mode)) {
			return false
		}
	}
	return true
}

// servers are keyed by the name that each gives itself, which a renamed entry keeps.
type servers map[string]server

func (all servers) clone() servers {
	cloned := servers{}
	for id, s := range all {
		s.tools = maps.Clone(s.tools)
		cloned[id] = s
	}
	return cloned
}

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// commit is all that the oracle knows of one commit.
type commit struct {
	served servers
	pinned servers // what each server served when it was last pinned
	// versions and prefixes are by package. A package is one version and its tags, and has one server or two.
	versions    map[string]version
	prefixes    map[string]string
	configured  map[string]string // the tag_prefix of a package's entries
	launch      int               // counts the changes to how the servers are started
	adopted     bool              // there is a config
	waivers     []excuse
	acceptances []excuse
	noticed     []string // the subjects of the tools that a release in this commit's past had as deprecated
	recorded    []string // the tags without contracts whose lists have been pinned since
}

func (c commit) clone() commit {
	c.served = c.served.clone()
	c.pinned = c.pinned.clone()
	c.versions = maps.Clone(c.versions)
	c.prefixes = maps.Clone(c.prefixes)
	c.configured = maps.Clone(c.configured)
	c.waivers = slices.Clone(c.waivers)
	c.acceptances = slices.Clone(c.acceptances)
	c.noticed = slices.Clone(c.noticed)
	c.recorded = slices.Clone(c.recorded)
	return c
}

// hasCurrentPins reports whether every server is pinned as it is now.
func (c commit) hasCurrentPins() bool {
	for id, s := range c.served {
		if pin := c.pinned[id]; pin.entry != s.entry || !pin.listsAs(s) {
			return false
		}
	}
	return true
}

// excuse is a waiver or an acceptance, with the breaks that the maintainer saw when making it.
type excuse struct {
	id     string // a finding's id, or an acceptance's file
	server string // empty for a waiver at the config's top level
	covers []loss
}

// step is the size of a change of version.
type step int

const (
	none step = iota
	patch
	minor
	major
)

// version is a semantic version. A candidate above zero makes it a prerelease.
type version struct{ major, minor, patch, candidate int }

func (v version) String() string {
	if v.candidate > 0 {
		return fmt.Sprintf("%d.%d.%d-rc.%d", v.major, v.minor, v.patch, v.candidate)
	}
	return fmt.Sprintf("%d.%d.%d", v.major, v.minor, v.patch)
}

func (v version) stable() version { return version{v.major, v.minor, v.patch, 0} }

// compare orders the stable versions that the two lead to.
func (v version) compare(w version) int {
	return cmp.Or(v.major-w.major, v.minor-w.minor, v.patch-w.patch)
}

func (v version) next(s step) version {
	switch s {
	case major:
		return version{major: v.major + 1}
	case minor:
		return version{major: v.major, minor: v.minor + 1}
	default:
		return version{major: v.major, minor: v.minor, patch: v.patch + 1}
	}
}

// stepFrom says what v announces to users of a lower version. Below 1.0.0, each place counts as the one before it.
func (v version) stepFrom(lower version) step {
	switch {
	case v.major > lower.major, v.major == 0 && v.minor > lower.minor:
		return major
	case v.minor > lower.minor, v.major == 0:
		return minor
	default:
		return patch
	}
}

// tag is a tag that is in the repository, or a release that was made without one.
type tag struct {
	name      string
	untagged  string // the commit's hash, if git has no such tag
	pkg       string
	version   version
	commit    commit
	published bool
}
