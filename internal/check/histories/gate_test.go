package histories

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// patience is how many times a maintainer follows the advice of a refusal before calling it incurable.
const patience = 5

// The advice that a report can give.
var (
	commandAdvice  = regexp.MustCompile(`(?m)mcpdrift ((?:pin|accept)(?: [^\s"]+)*?)(?:"|$)`)
	waiverAdvice   = regexp.MustCompile(`- \{id: "(\w+)"`)
	releasedAdvice = regexp.MustCompile(`waive the id (\w+)`)
	versionAdvice  = regexp.MustCompile(`these changes need (\d+\.\d+\.\d+)`)
	fillAdvice     = regexp.MustCompile(`mcpdrift (pin (\S+) --keep-baseline --as (\S+) --from) FILE`)
)

// gatePullRequest checks the last commit, and reports whether it passed in the end.
func (m *maintainer) gatePullRequest(base commit) bool {
	for range patience {
		r := m.command("check", "--pr", "main")
		v := m.judgePullRequest(base, m.head)
		m.referee("pull request", r, v)
		if r.code == 0 {
			return true
		}
		if !v.isSound && m.chance(15) {
			return false
		}
		if pkg, named, ok := m.namedVersion(r); ok && !m.isOverruled(r, v) {
			m.say("cure: the version")
			m.head.versions[pkg] = named
		} else {
			m.cure(r, v)
		}
		m.commit()
	}
	m.fail("a refusal outlasted its cures")
	return false
}

// releaseAs checks the last commit as a version of a package, and reports whether one was published in the end.
func (m *maintainer) releaseAs(pkg string, to version, hasTag bool) bool {
	m.setVersion(pkg, to)
	if !m.head.adopted {
		m.publish(m.mark(pkg, to, hasTag))
		return true
	}
	if to.candidate > 0 {
		m.say("event: prerelease")
	}
	isTagFirst := m.chance(70) // the tag, or the new version, starts the workflow
	for range patience {
		name := m.head.prefixes[pkg] + to.String()
		if isTagFirst {
			m.mark(pkg, to, hasTag)
		}
		r := m.command("check", "--release", name, "--locked")
		if m.chance(30) && m.fillGap(r, pkg) {
			if isTagFirst {
				m.unmark()
			}
			continue
		}
		v := m.judgeRelease(pkg, to, m.head)
		m.referee("release", r, v)
		if r.code == 0 {
			if !isTagFirst {
				m.mark(pkg, to, hasTag)
			}
			m.publish(name)
			return true
		}
		if isTagFirst && !v.isSound && m.chance(50) {
			return m.leaveTag(r, pkg, to)
		}
		if isTagFirst {
			m.unmark()
		}
		prefersWaivers := waiverAdvice.MatchString(r.text) && m.chance(40)
		if _, named, ok := m.namedVersion(r); ok && !m.isOverruled(r, v) && !prefersWaivers {
			m.say("cure: the version")
			if m.isTagged(pkg, named) {
				if v.isSound {
					m.fail("a refusal named a version that is taken")
				}
				m.say("event: release given up, since the version that it needs is taken")
				return false
			}
			to = named
			m.setVersion(pkg, to)
			continue
		}
		m.cure(r, v)
		m.commit()
		m.undone = nil
	}
	m.fail("a refusal outlasted its cures")
	return false
}

// leaveTag leaves the last tag in place though it was refused. The maintainer publishes it all the same, tries the
// next patch version, or goes back to work.
func (m *maintainer) leaveTag(r report, pkg string, refused version) bool {
	t := &m.tags[len(m.tags)-1]
	if m.head.hasCurrentPins() && r.code == 1 && m.chance(20) {
		m.say("event: refused release published all the same")
		m.publish(t.name)
		return true
	}
	m.say("event: refused tag left in place")
	if !m.head.hasCurrentPins() {
		m.giveNotice(t, m.head.pinned) // git cannot show that this one was refused
	}
	next := refused.next(patch)
	return !m.isTagged(pkg, next) && m.chance(50) && m.releaseAs(pkg, next, t.untagged == "")
}

// referee holds a gate's answer to the oracle's verdict.
func (m *maintainer) referee(gate string, r report, v verdict) {
	switch {
	case r.code != 0 && v.isSound && v.inherits:
		m.say(gate + ": sound, and refused after a forgotten pin on main")
	case r.code != 0 && v.isSound:
		m.say(gate + ": sound, and refused for " + r.reasons())
	case r.code != 0 && len(v.unannounced) > 0:
		m.say(gate + ": unannounced break refused")
	case r.code != 0:
		m.say(gate + ": otherwise unsound, and refused")
	case len(v.unannounced) > 0:
		m.fail(gate+": an unannounced break passed", v.unannounced)
	case len(v.unexamined) > 0 && !strings.Contains(r.text, "unexamined"):
		m.fail(gate+": a break before the first pin passed unmentioned", v.unexamined)
	case len(v.unexamined) > 0:
		m.say(gate + ": passed, with a break named as unexamined")
	case len(v.unpinned) > 0:
		m.say(gate + ": passed, losing what was never pinned")
	case v.breaks:
		m.say(gate + ": passed, with announced breaks")
	default:
		m.say(gate + ": passed, with no break")
	}
}

// namedVersion returns the highest version that the report asks for, and its package.
func (m *maintainer) namedVersion(r report) (pkg string, named version, ok bool) {
	for _, s := range r.Servers {
		for _, f := range s.Findings {
			match := versionAdvice.FindStringSubmatch(f.Message)
			if match == nil || f.Waived != nil {
				continue
			}
			var v version
			if _, err := fmt.Sscanf(match[1], "%d.%d.%d", &v.major, &v.minor, &v.patch); err != nil {
				m.t.Fatal(err)
			}
			if v.compare(named) > 0 {
				pkg, named, ok = m.packages[m.serverCalled(s.Name)], v, true
			}
		}
	}
	return pkg, named, ok
}

// isOverruled reports whether the maintainer knows the version to be right, and has been told a new way to say so.
func (m *maintainer) isOverruled(r report, v verdict) bool {
	isNew := func(match []string) bool {
		return !slices.ContainsFunc(m.head.waivers, func(w excuse) bool { return w.id == match[1] })
	}
	return v.isSound && slices.ContainsFunc(releasedAdvice.FindAllStringSubmatch(r.text, -1), isNew)
}

// cure does one of the things that a refusal advises, other than to change the version.
func (m *maintainer) cure(r report, v verdict) {
	commands := commandAdvice.FindAllStringSubmatch(r.text, -1)
	commands = slices.DeleteFunc(commands, func(match []string) bool { return fillAdvice.MatchString(match[0]) })
	waivers := waiverAdvice.FindAllStringSubmatch(r.text, -1)
	switch {
	case m.isOverruled(r, v):
		m.say("cure: the waiver of a published release")
		m.waive(r, releasedAdvice.FindAllStringSubmatch(r.text, -1))
	case len(waivers) > 0 && (len(commands) == 0 || m.chance(35)):
		m.say("cure: the waivers")
		m.waive(r, waivers)
	case len(commands) > 0:
		for _, match := range commands {
			args := strings.Fields(strings.Replace(match[1], "WHY", fmt.Sprint("meant-", m.clock), 1))
			m.say("cure: " + args[0])
			m.follow(args...)
		}
	default:
		m.fail("a refusal named no cure")
	}
}

// waive adds waivers to the entries of their findings, or to the top level for an entry that is gone.
func (m *maintainer) waive(r report, matches [][]string) {
	for _, s := range r.Servers {
		id := m.serverCalled(s.Name)
		for _, f := range s.Findings {
			if !slices.ContainsFunc(matches, func(match []string) bool { return match[1] == f.ID }) {
				continue
			}
			waiver := excuse{id: f.ID, covers: m.shownBy(f, id, m.head)}
			if m.head.served[id].entry == s.Name {
				waiver.server = id
			}
			m.head.waivers = append(m.head.waivers, waiver)
		}
	}
}

// serverCalled returns the server that has or had an entry of this name.
func (m *maintainer) serverCalled(entry string) string {
	for _, all := range append(slices.Clip(m.past), m.head.served) {
		for id, s := range all {
			if s.entry == entry {
				return id
			}
		}
	}
	return entry
}

// follow runs pin or accept, which must succeed.
func (m *maintainer) follow(args ...string) {
	if !m.try(args...) {
		m.fail(args[0] + " failed")
	}
}

// try runs pin or accept, tells the oracle what it did, and reports whether it succeeded for every server.
func (m *maintainer) try(args ...string) bool {
	r := m.command(args...)
	for _, s := range r.Servers {
		id := m.serverCalled(s.Name)
		if now, ok := m.head.served.clone()[id]; ok && s.Status == "passed" {
			m.head.pinned[id] = now
		}
		for _, f := range s.Findings {
			if f.Accepted != "" {
				m.head.acceptances = append(m.head.acceptances, excuse{id: f.Accepted, covers: m.shownBy(f, id, m.head)})
			}
		}
	}
	return r.code == 0
}

// fillGap records the list of a release that the report names as unexamined, and reports whether there was one.
// A saved list has no modes, so it cannot stand for a server that had some or has.
func (m *maintainer) fillGap(r report, pkg string) bool {
	match := fillAdvice.FindStringSubmatch(r.text)
	if match == nil || len(m.packages) > 1 {
		return false
	}
	i := slices.IndexFunc(m.tags, func(t tag) bool { return t.pkg == pkg && t.version.String() == match[3] })
	if i < 0 || m.tags[i].commit.served["notes"].modes != 1 || m.head.served["notes"].modes != 1 {
		return false
	}
	m.say("event: release recorded from before the first pin")
	m.write("../list.json", listOf(m.tags[i].commit.served["notes"], 0))
	if m.command(append(strings.Fields(match[1]), "../list.json")...).code != 0 {
		m.fail("recording an older release failed")
	}
	m.head.recorded = append(m.head.recorded, m.tags[i].name)
	m.commit()
	m.undone = nil
	return true
}

// compareReleases checks that diff shows what two published releases served, of those that have tags.
func (m *maintainer) compareReleases() {
	id := pick(m, keys(m.head.served))
	entry := m.head.served[id].entry
	releases := slices.DeleteFunc(slices.Clone(m.tags), func(t tag) bool {
		return !t.published || t.untagged != "" || !t.commit.adopted || t.pkg != m.packages[id] || t.commit.served[id].entry == ""
	})
	if len(releases) < 2 {
		return
	}
	order := m.Perm(len(releases))
	old, new := releases[order[0]], releases[order[1]]
	r := m.command("diff", entry+"@"+old.version.String(), entry+"@"+new.version.String())
	if r.code > 1 {
		m.fail("diff: a release was not found")
	}
	shown := map[string]bool{}
	for _, f := range r.Servers[0].Findings {
		for _, name := range []string{f.Tool, f.Successor} {
			if name != "" && f.Change != "" {
				shown[m.subjects[name]] = true
			}
		}
	}
	if want := changedTools(old.commit.served[id], new.commit.served[id]); !slices.Equal(keys(shown), want) {
		m.fail("diff: not what the releases served", keys(shown), want)
	}
	m.say("diff: showed what two releases served")
}
