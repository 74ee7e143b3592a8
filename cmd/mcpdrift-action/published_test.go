package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// oneRelease stands in for npm. Its package shelf 1.0.0 lists the tools.json beside it.
const oneRelease = `[ "$1" = view ] && exec echo '{"versions": ["1.0.0"], "dist-tags": {"latest": "1.0.0"}}'
mkdir -p node_modules/shelf node_modules/.bin
echo '{"bin": "shelf"}' >node_modules/shelf/package.json
printf '#!/bin/sh\ncd "%s" && exec ./listserver\n' "$(dirname "$0")" >node_modules/.bin/shelf
chmod +x node_modules/.bin/shelf`

func TestABrokenReleaseGetsAnIssueAndNoRepin(t *testing.T) {
	p := newShelf(t)
	p.sh("echo '    package: npm:shelf' >>mcpdrift.yaml; rm -r .github; mcpdrift init --action " + ourAction)
	p.push()
	p.tag("v1.0.0")
	registry := folderWithScript(t, "npm", oneRelease)
	must(0, os.Symlink(testenv.Build(t, "./cmd/mcpdrift-action/testdata/listserver"), filepath.Join(registry, "listserver")))
	t.Setenv("PATH", registry+string(os.PathListSeparator)+os.Getenv("PATH"))
	p.edit("tools.json", allSorts, fewerSorts)
	p.sh("cp tools.json " + registry + " && git checkout tools.json")

	check, publish := p.nightlyJobs("refs/heads/main", nil)
	check.expect(true, "result:failed", "drifted-servers:[]")
	publish.expect(false)
	holds(t, p.all("issue")[0].Body, "input-enum-narrowed", "in a fresh install of 1.0.0")
	holds(t, git(t, p.bare, "branch"), "!repin")
}
