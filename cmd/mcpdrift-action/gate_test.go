package main

import "testing"

func TestReleaseFollowsTheHighestLowerVersion(t *testing.T) {
	p := newShelf(t)
	p.tag("v1.0.0")
	p.git("switch", "--create", "release-1.1")
	p.edit("tools.json", allSorts, `["title", "rank", "year", "author"]`)
	p.sh("mcpdrift pin")
	p.push()
	p.tag("v1.1.0")
	p.git("switch", "main")
	p.push()
	p.release("v1.2.0").expect(true, "input-enum-narrowed", `"author"`)

	// A workflow that tags after it has published gives only the version.
	untagged := &job{t: t, hub: p.hub, ref: "refs/heads/main", with: map[string]string{"as": "1.2.0"}}
	untagged.run("contract.yml", "check").expect(true, "input-enum-narrowed")

	shallow := p.tag("v2.0.0")
	shallow.shallow = true
	shallow.run("release.yml", "contract").expect(true, "result:error", "fetch-depth: 0")
}

func TestReleaseFollowsATagWithAnotherPrefix(t *testing.T) {
	p := newShelf(t)
	p.tag("release-1.0.0")
	p.edit("tools.json", allSorts, fewerSorts)
	p.sh("mcpdrift accept --reason unused")
	p.push()
	p.release("v1.0.1").expect(true, "version-too-low")
}

func TestATagWithoutAVersionNeedsABase(t *testing.T) {
	p := newShelf(t)
	p.tag("spring")
	p.edit("tools.json", allSorts, fewerSorts)
	p.sh("mcpdrift pin")
	p.push()
	j := p.tag("summer")
	j.with = map[string]string{"mode": "check"}
	j.run("contract.yml", "check").expect(true, "result:error", "set the input base")
	j = &job{t: t, hub: p.hub, ref: j.ref, with: map[string]string{"mode": "check", "base": "spring"}}
	j.run("contract.yml", "check").expect(true, "input-enum-narrowed")
}

func TestASiblingPackagesTagIsNoError(t *testing.T) {
	p := newShelf(t)
	p.tag("v1.0.0")
	p.push()
	p.release("@acme/cli@0.3.0").expect(false, "result:passed")
}

func TestBranchThatIsBehindIsNotBlamed(t *testing.T) {
	p := newShelf(t)
	behind := p.propose("readme")
	p.git("switch", "main")
	p.edit("tools.json", allSorts, `["title", "rank", "year", "author"]`)
	p.sh("mcpdrift pin")
	p.push()
	behind.base = p.git("rev-parse", "main")
	j := behind.job()
	p.git("push", "--force", "origin", "readme:"+j.ref) // as when a workflow checks out the head
	p.git("tag", "keeps-main-in-the-clone", "main")
	p.git("push", "--tags", "origin")
	j.env = []string{"GIT_TEST_ASSUME_DIFFERENT_OWNER=1"} // as in a job with a container
	j.run("contract.yml", "check").expect(false, "no drift")
}

// A plain check that does not set unreleased enforces the step on a pull request only if no release would.
func TestUnreleasedByDefault(t *testing.T) {
	p := newShelf(t)
	p.sh("echo 1.0.0 >VERSION; echo '    version_from: VERSION' >>mcpdrift.yaml; mcpdrift pin")
	p.push()
	typo := p.propose("typo")
	p.edit("tools.json", "The order.", "The ordering.")
	p.sh("mcpdrift pin")
	gate := func(unreleased string) *job {
		j := typo.job()
		j.with = map[string]string{"mode": "check", "semver": "true", "unreleased": unreleased}
		return j.run("contract.yml", "check")
	}
	gate("auto").expect(true, "version-too-low")
	gate("true").expect(false)
	p.git("switch", "main")
	p.tag("v1.0.0")
	gate("auto").expect(false, "needs a patch version")
	gate("false").expect(true, "version-too-low")
	gate("maybe").expect(true, "result:error", "auto, true or false")
}
