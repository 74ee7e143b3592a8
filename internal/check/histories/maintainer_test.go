package histories

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// maintainer makes one history.
type maintainer struct {
	*repository
	*rand.Rand
	oracle
	head          commit  // the working tree
	undone        *commit // what reverting the main branch's last commit would give, if that was a change
	source        versionSource
	habit         habit
	hasModes      bool
	mayReorganise bool // entries may be renamed and dropped: not on a branch that has to be merged with another
	branches      int
	renames       int
	lastEdited    string
}

// habit says which releases a project tags. Without a tag, it publishes when the manifest's version changes.
type habit string

const (
	tagsAll  habit = "every release"
	tagsSome habit = "some releases"
	tagsNone habit = "no release"
)

// tagsNext draws whether the next release gets a tag.
func (m *maintainer) tagsNext() bool {
	return m.habit == tagsAll || m.habit == tagsSome && m.chance(50)
}

func (m *maintainer) chance(percent int) bool { return m.IntN(100) < percent }

func pick[T any](m *maintainer, choices []T) T { return choices[m.IntN(len(choices))] }

// newMaintainer draws a project: one server or two, which share a version or have one each.
func newMaintainer(r *repository, seed uint64) *maintainer {
	m := &maintainer{repository: r, Rand: rand.New(rand.NewPCG(seed, 0)), mayReorganise: true}
	m.oracle = oracle{
		packages: map[string]string{"notes": "notes"}, retires: m.chance(25),
		subjects: map[string]string{},
	}
	m.head = commit{
		served: servers{}, pinned: servers{},
		versions: map[string]version{}, prefixes: map[string]string{}, configured: map[string]string{},
	}
	m.source = pick(m, []versionSource{inManifest, inManifest, inServer, inTagsOnly})
	m.habit = pick(m, []habit{tagsAll, tagsAll, tagsSome, tagsNone})
	m.say("project: tags " + string(m.habit))
	if m.habit != tagsAll {
		m.source = inManifest
	}
	m.hasModes = m.chance(25)
	plain := []string{"v", "v", "", "release-", "mcp-v"}
	named := []string{"NAME/v", "@acme/NAME@", "mcp-NAME-v", "packages/other-PKG/v"}
	styles := slices.Concat(plain, named)
	if m.chance(30) || m.habit != tagsAll && m.chance(30) {
		m.packages["billing"] = pick(m, []string{"notes", "billing"})
		styles = plain
		if m.packages["billing"] == "billing" {
			styles = named
		}
	}
	if m.habit == tagsNone && m.packages["billing"] != "billing" {
		styles = []string{"", "v"} // only --release is given it
	}
	style := pick(m, styles)
	for i, id := range keys(m.packages) {
		pkg := m.packages[id]
		m.head.served[id] = m.newServer(id)
		m.head.versions[pkg] = pick(m, []version{{major: 1}, {major: 1}, {major: 2, minor: 9}, {minor: 3}})
		m.head.prefixes[pkg] = strings.NewReplacer("NAME", pkg, "PKG", string(rune('a'+i))).Replace(style)
		if strings.Contains(style, "PKG") {
			m.head.configured[pkg] = m.head.prefixes[pkg]
		}
	}
	return m
}

// work plays the whole history, which ends in a release.
func (m *maintainer) work() {
	m.begin()
	events := []func(){
		m.pullRequest, m.pullRequest, m.pullRequest, m.pullRequest, m.overtakenPullRequest,
		m.push, m.push, m.relaunch, m.push, m.revert, m.revert, m.backport, m.release, m.release, m.release, m.release,
	}
	pick(m, []func(){m.pullRequest, m.push})()
	if m.habit != tagsAll { // an untagged release matters most once a major step lies behind it
		events = append(events, m.release, m.release, m.push)
		pkg := m.pickPackage()
		if m.chance(50) {
			m.releaseAs(pkg, m.head.versions[pkg].next(major), m.tagsNext())
		}
	}
	for range 2 + m.IntN(4) {
		pick(m, events)()
	}
	m.release()
	m.compareReleases()
}

// begin adopts mcpdrift, before the first release or after some.
func (m *maintainer) begin() {
	if m.chance(35) {
		m.say("event: adoption after a release")
		m.commit()
		for _, pkg := range keys(m.head.versions) {
			m.publish(m.mark(pkg, m.head.versions[pkg], m.tagsNext()))
		}
		for range m.IntN(3) {
			m.change()
			m.commit()
			if m.chance(40) {
				m.release()
			}
		}
	}
	m.head.adopted = true
	m.save()
	m.follow("pin")
	m.firstPins = m.head.served.clone()
	m.commit()
	if len(m.tags) == 0 && m.chance(90) {
		for _, pkg := range keys(m.head.versions) {
			m.publish(m.mark(pkg, m.head.versions[pkg], m.tagsNext()))
		}
	}
}

func (m *maintainer) commit() {
	m.save()
	m.git("add", "-A")
	m.git("commit", "-q", "--allow-empty", "-m", "Work")
	m.past = append(m.past, m.head.served.clone())
}

// develop commits an edit or two. The maintainer pins them, accepts them, or forgets.
func (m *maintainer) develop() {
	m.change()
	if m.chance(30) {
		m.change()
	}
	switch n := m.IntN(100); {
	case n < 50:
		m.follow("pin")
	case n < 75:
		m.try("accept", "--reason", fmt.Sprint("meant ", m.clock))
	default:
		m.say("event: forgotten pin")
	}
	m.commit()
}

func (m *maintainer) push() {
	m.say("event: direct push")
	before := m.head.clone()
	m.develop()
	m.undone = &before
}

// relaunch changes how the servers are started, and nothing that they list.
func (m *maintainer) relaunch() {
	m.say("event: new launch")
	m.head.launch++
	m.commit()
	m.undone = nil
}

// branch starts a branch at a ref, and returns its name.
func (m *maintainer) branch(from string) string {
	m.branches++
	name := fmt.Sprint("work-", m.branches)
	m.git("checkout", "-q", "-b", name, from)
	return name
}

// checkOut goes to a branch whose last commit is c.
func (m *maintainer) checkOut(branch string, c commit) {
	m.git("checkout", "-q", "-f", branch)
	m.head = c.clone()
}

func (m *maintainer) pullRequest() {
	base := m.head.clone()
	branch := m.branch("main")
	if m.source != inTagsOnly && m.chance(15) || m.habit != tagsAll && m.chance(25) {
		m.say("event: pull request that moves the version")
		pkg := m.pickPackage()
		m.head.versions[pkg] = m.nextVersion(pkg).stable()
	}
	m.develop()
	isGreen := m.gatePullRequest(base)
	if isGreen && m.chance(35) {
		m.say("event: further commit on a pull request")
		m.develop()
		isGreen = m.gatePullRequest(base)
	}
	m.finish(branch, base, isGreen)
	m.publishMoved(base)
}

// publishMoved publishes the versions that a pull request has set since base, if that is the project's way.
// The pull request's gate may be the only one.
func (m *maintainer) publishMoved(base commit) {
	for _, pkg := range keys(m.head.versions) {
		moved := m.head.versions[pkg]
		isNew := moved != base.versions[pkg] && moved.compare(m.highest(pkg)) > 0
		if !isNew || len(m.of(pkg, m.head.served)) == 0 || m.tagsNext() {
			continue
		}
		m.say("event: release by a pull request alone")
		m.publish(m.mark(pkg, moved, false))
		m.undone = nil
	}
}

// overtakenPullRequest is checked while it is behind the main branch, and again once it has merged that in.
func (m *maintainer) overtakenPullRequest() {
	m.say("event: overtaken pull request")
	m.mayReorganise = false
	defer func() { m.mayReorganise = true }()
	base := m.head.clone()
	branch := m.branch("main")
	m.develop()
	ours := m.head.clone()
	m.checkOut("main", base)
	pick(m, []func(){m.push, m.release})()
	theirs := m.head.clone()
	ours.noticed = theirs.noticed // users have been told, whichever branch is checked out
	m.checkOut(branch, ours)
	if !m.gatePullRequest(base) {
		m.finish(branch, theirs, false)
		return
	}
	m.run("git", "merge", "-q", "--no-commit", "main") // conflicts are mended below
	m.head = merged(base, m.head, theirs)
	m.save()
	m.follow("pin")
	m.commit()
	m.finish(branch, theirs, m.gatePullRequest(theirs))
}

// merged returns theirs, with what ours has changed since base.
func merged(base, ours, theirs commit) commit {
	result := theirs.clone()
	for id, s := range result.served {
		before, after := base.served[id], ours.served[id]
		for _, subject := range slices.Concat(keys(before.tools), keys(after.tools)) {
			if t, isKept := after.tools[subject]; !isKept {
				delete(s.tools, subject)
			} else if t != before.tools[subject] {
				s.tools[subject] = t
			}
		}
		if after.modes != before.modes {
			s.modes = after.modes
		}
		result.served[id] = s
	}
	result.waivers = append(result.waivers, ours.waivers[len(base.waivers):]...)
	result.acceptances = append(result.acceptances, ours.acceptances[len(base.acceptances):]...)
	return result
}

// finish merges a green pull request into the main branch, which is at main, and closes any other.
func (m *maintainer) finish(branch string, main commit, isGreen bool) {
	head := m.head
	m.checkOut("main", main)
	if !isGreen {
		return
	}
	m.head = head
	m.undone = &main
	switch m.IntN(3) {
	case 0:
		m.say("event: squash")
		m.git("merge", "-q", "--squash", branch)
		m.git("commit", "-q", "--allow-empty", "-m", "Squash")
	case 1:
		m.say("event: merge commit")
		m.git("merge", "-q", "--no-ff", "-m", "Merge", branch)
	default:
		m.say("event: fast-forward")
		m.git("merge", "-q", "--ff-only", branch)
		m.undone = nil
	}
}

// revert undoes the last commit with its pins and acceptances, in a pull request.
func (m *maintainer) revert() {
	if m.undone == nil {
		m.push()
		return
	}
	m.say("event: revert")
	base := m.head.clone()
	branch := m.branch("main")
	m.git("revert", "--no-commit", "-m", "1", "HEAD")
	m.head = m.undone.clone()
	m.head.noticed = slices.Clone(base.noticed)
	m.commit()
	m.finish(branch, base, m.gatePullRequest(base))
}

func (m *maintainer) pickPackage() string { return m.packages[pick(m, keys(m.head.served))] }

// nextVersion returns a version that no tag has. Its step is the right one, or any.
func (m *maintainer) nextVersion(pkg string) version {
	highest := m.highest(pkg)
	next := m.head.versions[pkg].stable()
	if next.compare(highest) <= 0 {
		size := pick(m, []step{patch, patch, minor, minor, major})
		if last, ok := m.publishedBefore(pkg, highest.next(patch)); ok && m.chance(25) {
			size = m.needed(last, m.head)
		}
		next = highest.next(size)
	}
	if m.chance(15) {
		next.candidate = len(m.tags) + 1
	}
	return next
}

func (m *maintainer) release() {
	pkg := m.pickPackage()
	if m.head.prefixes[pkg] == "v" && m.habit != tagsNone && m.chance(20) {
		m.say("event: new style of tags")
		m.head.prefixes[pkg] = "mcp-v"
		if len(m.packages) == 1 {
			m.head.prefixes[pkg] = m.head.served["notes"].entry + "/v"
		}
	}
	isOut := m.releaseAs(pkg, m.nextVersion(pkg), m.tagsNext())
	if isOut && m.head.versions[pkg].candidate == 0 && len(m.head.waivers) > 0 && len(m.head.versions) == 1 && m.chance(50) {
		m.say("event: waivers deleted after a release")
		m.head.waivers = nil
		m.commit()
		m.undone = nil
	}
}

// backport releases a patch from a branch that starts at a published release. Without a tag, nothing that the main
// branch can reach tells of it, so it is made only for a line that a later release has left behind.
func (m *maintainer) backport() {
	from := slices.DeleteFunc(slices.Clone(m.tags), func(t tag) bool { return !t.published || t.version.candidate > 0 })
	if len(from) == 0 {
		return
	}
	start := pick(m, from)
	next := start.version.next(patch)
	hasTag := m.tagsNext()
	latest, _ := m.publishedBefore(start.pkg, m.highest(start.pkg).next(patch))
	if m.isTagged(start.pkg, next) || !hasTag && latest.version.compare(next) < 0 {
		return
	}
	m.say("event: backport")
	main, undone := m.head, m.undone
	m.branch(cmp.Or(start.untagged, start.name))
	m.head = start.commit.clone()
	m.mayReorganise = false
	if m.head.adopted {
		m.develop()
	} else {
		m.change()
		m.commit()
	}
	m.mayReorganise = true
	m.releaseAs(start.pkg, next, hasTag)
	m.checkOut("main", main)
	m.undone = undone
}

func (m *maintainer) isTagged(pkg string, v version) bool {
	return slices.ContainsFunc(m.tags, func(t tag) bool { return t.pkg == pkg && t.version == v })
}

// setVersion commits a version, with a pin of it or without.
func (m *maintainer) setVersion(pkg string, v version) {
	isSame := m.head.versions[pkg] == v
	m.head.versions[pkg] = v
	if isSame || m.source == inTagsOnly {
		return
	}
	m.save()
	if m.head.adopted && m.chance(40) {
		m.follow("pin")
	}
	m.commit()
	m.undone = nil
}

// mark notes the last commit as a release, with a tag or without, and returns the release's name.
func (m *maintainer) mark(pkg string, v version, hasTag bool) string {
	t := tag{name: m.head.prefixes[pkg] + v.String(), pkg: pkg, version: v, commit: m.head.clone()}
	switch {
	case !hasTag:
		hash, _ := m.run("git", "rev-parse", "HEAD")
		t.untagged = strings.TrimSpace(hash)
	case m.chance(50):
		m.git("tag", t.name)
	default:
		m.git("tag", "-a", "-m", "Release", t.name)
	}
	m.tags = append(m.tags, t)
	return t.name
}

// unmark takes the last mark back. The manifest's history keeps its version.
func (m *maintainer) unmark() {
	last := len(m.tags) - 1
	if m.tags[last].untagged == "" {
		m.git("tag", "-d", m.tags[last].name)
	}
	m.tags = m.tags[:last]
}

// publish gives users the last commit, which has the named tag.
func (m *maintainer) publish(name string) {
	t := &m.tags[slices.IndexFunc(m.tags, func(t tag) bool { return t.name == name })]
	t.published = true
	m.giveNotice(t, m.head.served)
}

// giveNotice notes that a stable release has told users of the deprecations in a list.
func (m *maintainer) giveNotice(t *tag, list servers) {
	for _, s := range m.of(t.pkg, list) {
		for subject, listed := range s.tools {
			if listed.deprecated && t.version.candidate == 0 {
				m.head.noticed = append(m.head.noticed, subject)
			}
		}
	}
	t.commit = m.head.clone()
}
