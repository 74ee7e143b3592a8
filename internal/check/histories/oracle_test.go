package histories

import (
	"fmt"
	"slices"
	"strings"
)

// loss is one way in which a call that worked stops working.
type loss struct {
	server  string
	mode    string // empty if the whole server is lost
	subject string // empty if the whole mode is
	what    string // "tool", "name NAME", "sort VALUE" or "limit N"; "all" in an excuse covers each
}

// losses lists what old offers and new does not. A loss includes all that is below it, which is left out.
func losses(old, new servers) []loss {
	var lost []loss
	for _, id := range keys(old) {
		after, isKept := new[id]
		if !isKept {
			lost = append(lost, loss{server: id})
			continue
		}
		for mode, modeName := range modes {
			if old[id].modes.has(mode) && !after.modes.has(mode) {
				lost = append(lost, loss{server: id, mode: modeName})
				continue
			}
			listed := after.listed(mode)
			for subject, before := range old[id].listed(mode) {
				for _, what := range lostOf(before, listed[subject]) {
					lost = append(lost, loss{id, modeName, subject, what})
				}
			}
		}
	}
	return lost
}

func lostOf(old, new tool) []string {
	if new.name == "" {
		return []string{"tool"}
	}
	var lost []string
	if old.name != new.name {
		lost = append(lost, "name "+old.name)
	}
	for i, value := range sorts {
		if old.sorts.has(i) && !new.sorts.has(i) {
			lost = append(lost, "sort "+value)
		}
	}
	for i := new.limit + 1; i <= old.limit; i++ {
		lost = append(lost, fmt.Sprint("limit ", limits[i]))
	}
	return lost
}

// isRemoval reports whether the tool cannot be called by its name any more.
func (l loss) isRemoval() bool { return l.what == "tool" || strings.HasPrefix(l.what, "name") }

func (l loss) isExcusedBy(excuses []excuse) bool {
	whole, removal := l, l
	whole.what = "all"
	removal.what = "tool" // who has been told that a tool is gone loses nothing if it comes back under another name
	return slices.ContainsFunc(excuses, func(e excuse) bool {
		return slices.Contains(e.covers, l) || slices.Contains(e.covers, whole) || l.isRemoval() && slices.Contains(e.covers, removal)
	})
}

// oracle judges what the gate let through.
type oracle struct {
	packages  map[string]string // the package of each server
	retires   bool              // the config lets a tool go after one release as deprecated
	tags      []tag
	past      []servers         // what each commit served
	subjects  map[string]string // the subject of every name that a tool has had
	firstPins servers           // each server's first pin
}

// verdict is the oracle's opinion of a pull request or a release.
type verdict struct {
	unannounced []loss // breaks that must not pass
	unexamined  []loss // breaks from before the first pin, which pass if the report says so
	unpinned    []loss // what the base served and never pinned, which no gate can know of
	breaks      bool   // something is lost, announced or not
	inherits    bool   // the base had a change that was not pinned
	isSound     bool   // to refuse it is a false alarm
}

// isHarmless reports whether a waiver or a deprecation says that users can do without it.
func (o *oracle) isHarmless(l loss, c commit) bool {
	return l.isExcusedBy(c.waivers) || o.retires && l.isRemoval() && slices.Contains(c.noticed, l.subject)
}

// judgePullRequest judges head, which parted from the main branch at base.
func (o *oracle) judgePullRequest(base, head commit) verdict {
	fresh := slices.DeleteFunc(slices.Clone(head.acceptances), func(e excuse) bool {
		return slices.ContainsFunc(base.acceptances, func(spent excuse) bool { return spent.id == e.id })
	})
	v := verdict{inherits: !base.hasCurrentPins()}
	known := losses(base.pinned, head.served)
	for _, l := range losses(base.served, head.served) {
		v.breaks = true
		switch {
		case o.isHarmless(l, head) || l.isExcusedBy(fresh):
		case slices.Contains(known, l):
			v.unannounced = append(v.unannounced, l)
		default:
			v.unpinned = append(v.unpinned, l)
		}
	}
	v.isSound = len(v.unannounced)+len(v.unpinned) == 0 && head.hasCurrentPins()
	for pkg, moved := range head.versions {
		if len(o.of(pkg, head.served)) > 0 && moved != base.versions[pkg] && moved.compare(o.highest(pkg)) > 0 {
			asRelease := o.judgeRelease(pkg, moved, head)
			v.unannounced = append(v.unannounced, asRelease.unannounced...)
			v.isSound = v.isSound && asRelease.isSound
		}
	}
	return v
}

// judgeRelease judges c as the given version of a package.
func (o *oracle) judgeRelease(pkg string, to version, c commit) verdict {
	last, ok := o.publishedBefore(pkg, to)
	if !ok {
		return verdict{isSound: c.hasCurrentPins()}
	}
	taken := to.stepFrom(last.version)
	v := verdict{isSound: c.hasCurrentPins() && taken >= o.needed(last, c)}
	beforeFirstPin := losses(last.commit.served, o.firstPins)
	for _, l := range losses(o.of(pkg, last.commit.served), c.served) {
		v.breaks = true
		switch {
		case taken == major || o.isHarmless(l, c):
		case !last.commit.adopted && !slices.Contains(c.recorded, last.name) && isWithin(l, beforeFirstPin):
			v.unexamined = append(v.unexamined, l)
		default:
			v.unannounced = append(v.unannounced, l)
		}
	}
	return v
}

// isWithin reports whether l is one of the losses, or a part of one.
func isWithin(l loss, lost []loss) bool {
	return slices.ContainsFunc(lost, func(outer loss) bool {
		return outer == l || outer == loss{server: l.server} || outer == loss{server: l.server, mode: l.mode} ||
			outer == loss{l.server, l.mode, l.subject, "tool"}
	})
}

// needed returns the step that c needs from a release.
func (o *oracle) needed(from tag, c commit) step {
	old := o.of(from.pkg, from.commit.served)
	new := o.of(from.pkg, c.served)
	needed := patch
	for _, l := range losses(old, new) {
		if !o.isHarmless(l, c) {
			return major
		}
		needed = minor
	}
	for _, gained := range losses(new, old) {
		if !strings.HasPrefix(gained.what, "limit") {
			needed = minor
		}
	}
	for id, s := range new {
		for subject, t := range s.tools {
			if t.deprecated && !old[id].tools[subject].deprecated {
				needed = minor
			}
		}
	}
	return needed
}

// of returns the servers of one package.
func (o *oracle) of(pkg string, all servers) servers {
	own := servers{}
	for id, s := range all {
		if o.packages[id] == pkg {
			own[id] = s
		}
	}
	return own
}

// publishedBefore returns the highest stable release below a version that users have.
func (o *oracle) publishedBefore(pkg string, v version) (last tag, ok bool) {
	for _, t := range o.tags {
		isEarlier := t.pkg == pkg && t.published && t.version.candidate == 0 && t.version.compare(v) < 0
		if isEarlier && (!ok || t.version.compare(last.version) > 0) {
			last, ok = t, true
		}
	}
	return last, ok
}

// highest returns the highest stable version that a tag of the package has, published or not.
func (o *oracle) highest(pkg string) version {
	var highest version
	for _, t := range o.tags {
		if t.pkg == pkg && t.version.candidate == 0 && t.version.compare(highest) > 0 {
			highest = t.version
		}
	}
	return highest
}

// shownBy returns the breaks that a finding shows to a maintainer whose server is now as in c.
func (o *oracle) shownBy(f finding, id string, c commit) []loss {
	subject := o.subjects[f.Tool]
	var shown []loss
	for _, earlier := range o.past {
		for _, l := range losses(earlier, c.served) {
			if l.server != id || l.subject != subject || !f.isAbout(l) {
				continue
			}
			if f.Rule == "tool-removed" && l.what != "tool" {
				l.what = "all" // the maintainer was told that the tool is gone, though it lives on under another name
			}
			shown = append(shown, l)
		}
	}
	return shown
}

func (f finding) isAbout(l loss) bool {
	switch f.Rule {
	case "server-removed":
		return l.mode == ""
	case "mode-removed":
		return l.mode != "" && strings.Contains(f.Message+f.Path, l.mode)
	case "tool-removed", "tool-renamed":
		return l.isRemoval()
	default:
		parameter, _, _ := strings.Cut(l.what, " ")
		return parameter != "" && strings.Contains(f.Path, "/properties/"+parameter)
	}
}

// changedTools returns the subjects of the tools that differ between two releases, in the modes that both have.
func changedTools(old, new server) []string {
	changed := map[string]bool{}
	for mode := range modes {
		if !(old.modes & new.modes).has(mode) {
			continue
		}
		before, after := old.listed(mode), new.listed(mode)
		for _, subject := range slices.Concat(keys(before), keys(after)) {
			if before[subject] != after[subject] {
				changed[subject] = true
			}
		}
	}
	return keys(changed)
}
