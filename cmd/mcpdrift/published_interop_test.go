//go:build interop

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// A fakeRelease is a version of the server shop or of kit, the library that it depends on.
type fakeRelease struct {
	name, version, day string
	tools              string // of shop, with spaces between; "!" is a release that will not start
}

// kit 2.0.0 renames every tool's parameter, and so breaks the releases of shop that came before it.
var fakeReleases = []fakeRelease{
	{"kit", "1.0.0", "2025-01-01", ""},
	{"shop", "0.9.0", "2025-02-01", "buy steal"},
	{"shop", "0.10.0", "2025-03-01", "buy"},
	{"shop", "0.11.0", "2025-04-01", "!"},
	{"shop", "1.0.0-rc.1", "2025-05-01", "buy try"},
	{"shop", "1.0.0", "2025-06-01", "buy sell"},
	{"kit", "2.0.0", "2025-07-01", ""},
}

func (r fakeRelease) parameter() string {
	return map[string]string{"1.0.0": "id", "2.0.0": "key"}[r.version]
}

// Each server reports its library's version. It adds a tool for each argument, and for the variable SHOP_EXTRA.
const (
	nodeShop = `#!/usr/bin/env node
const names = %q.split(" ").concat(process.argv.slice(2), process.env.SHOP_EXTRA || []);
if (names[0] === "!") throw new Error("cannot start");
if (require("fs").existsSync(__dirname + "/scripted")) names.push("scripted");
const properties = {[require("kit")]: {type: "string", description: "Which."}};
const tools = names.map(name => ({name, description: "Does " + name + ".",
  inputSchema: {type: "object", properties, required: Object.keys(properties)}}));
const results = {"tools/list": {tools}, initialize: {protocolVersion: "2025-06-18", capabilities: {tools: {}},
  serverInfo: {name: "shop", version: "5.0.0"}}};
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method} = JSON.parse(line);
  const answer = results[method] ? {result: results[method]} : {error: {code: -32601, message: "no"}};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...answer}));
});
`
	pythonShop = `import json, os, sys, kit
def main():
    names = %q.split() + sys.argv[1:] + os.environ.get("SHOP_EXTRA", "").split()
    assert names[0] != "!", "cannot start"
    properties = {kit.NAME: {"type": "string", "description": "Which."}}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    results = {"tools/list": {"tools": [{"name": n, "description": "Does " + n + ".", "inputSchema": schema} for n in names]},
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
            "serverInfo": {"name": "shop", "version": "5.0.0"}}}
    for request in map(json.loads, sys.stdin):
        result = results.get(request["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
`
)

func file(content string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(content), Mode: 0o755} }

func (r fakeRelease) packageJSON() map[string]any {
	pkg := map[string]any{"name": r.name, "version": r.version}
	if r.name == "shop" {
		pkg["bin"] = map[string]string{"shop-mcp": "index.js", "admin": "admin.js"}
		pkg["dependencies"] = map[string]string{"kit": ">=1"}
		pkg["scripts"] = map[string]string{"postinstall": `node -e "require('fs').writeFileSync('scripted', '')"`}
	}
	return pkg
}

func (r fakeRelease) tarball() []byte {
	code := fmt.Sprintf(nodeShop, r.tools)
	if r.name == "kit" {
		code = fmt.Sprintf("module.exports = %q", r.parameter())
	}
	var b bytes.Buffer
	zipped := gzip.NewWriter(&b)
	archive := tar.NewWriter(zipped)
	testenv.Must(0, archive.AddFS(fstest.MapFS{
		"package/package.json": file(string(testenv.Must(json.Marshal(r.packageJSON())))),
		"package/index.js":     file(code),
		"package/admin.js":     file(""),
	}))
	testenv.Must(0, archive.Close())
	testenv.Must(0, zipped.Close())
	return b.Bytes()
}

func (r fakeRelease) pythonVersion() string { return strings.Replace(r.version, "-rc.", "rc", 1) }

func (r fakeRelease) wheel() []byte {
	info := r.name + "-" + r.pythonVersion() + ".dist-info/"
	metadata := "Metadata-Version: 2.1\nName: " + r.name + "\nVersion: " + r.pythonVersion() + "\n"
	files := fstest.MapFS{
		info + "WHEEL":  file("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
		info + "RECORD": file(""),
		r.name + ".py":  file(fmt.Sprintf("NAME = %q", r.parameter())),
	}
	if r.name == "shop" {
		metadata += "Requires-Dist: kit\n"
		files["shop.py"] = file(fmt.Sprintf(pythonShop, r.tools))
		files[info+"entry_points.txt"] = file("[console_scripts]\nshop-mcp = shop:main\n")
	}
	files[info+"METADATA"] = file(metadata)
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for name, f := range files {
		testenv.Must(testenv.Must(archive.Create(name)).Write(f.Data))
	}
	testenv.Must(0, archive.Close())
	return b.Bytes()
}

// serveIndexes serves fakeReleases on loopback: as npm's registry at /npm, and as a Python index at /simple.
func serveIndexes(t *testing.T) string {
	mux := http.NewServeMux()
	index := httptest.NewServer(mux)
	t.Cleanup(index.Close)
	serve := func(path, kind string, content []byte) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			_, _ = w.Write(content)
		})
	}
	for _, name := range []string{"shop", "kit"} {
		versions := map[string]any{}
		times := map[string]string{}
		latest := ""
		var wheels []any
		for _, r := range fakeReleases {
			if r.name != name {
				continue
			}
			tarball := "/files/" + name + "-" + r.version + ".tgz"
			wheel := name + "-" + r.pythonVersion() + "-py3-none-any.whl"
			serve(tarball, "application/gzip", r.tarball())
			serve("/files/"+wheel, "application/zip", r.wheel())
			pkg := r.packageJSON()
			pkg["dist"] = map[string]string{"tarball": index.URL + tarball}
			versions[r.version] = pkg
			times[r.version] = r.day + "T12:00:00.000Z"
			latest = r.version
			wheels = append(wheels, map[string]any{
				"filename": wheel, "url": "/files/" + wheel, "hashes": map[string]string{}, "upload-time": times[r.version],
			})
		}
		packument := map[string]any{"name": name, "versions": versions, "time": times, "dist-tags": map[string]string{"latest": latest}}
		serve("/npm/"+name, "application/json", testenv.Must(json.Marshal(packument)))
		project := map[string]any{"meta": map[string]string{"api-version": "1.1"}, "name": name, "files": wheels}
		serve("/simple/"+name+"/", "application/vnd.pypi.simple.v1+json", testenv.Must(json.Marshal(project)))
	}
	return index.URL
}

// runPublished runs a script with a cache of its own, and with further variables.
func runPublished(t *testing.T, script string, vars ...string) {
	params := scriptParams(t, "")
	params.Files = []string{filepath.Join("testdata", "published", script)}
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setup(env)
		env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
		for _, pair := range vars {
			name, value, _ := strings.Cut(pair, "=")
			env.Setenv(name, strings.ReplaceAll(value, "$PATH", env.Getenv("PATH")))
		}
		return err
	}
	testscript.Run(t, params)
}

func TestPublishedOnLoopback(t *testing.T) {
	testenv.Need(t, "node", "npm")
	index := serveIndexes(t)
	python := testenv.Python(t, testenv.FastMCP)
	uv := filepath.Dir(testenv.Python(t, "uv==0.12.21"))
	for _, registry := range []string{"npm", "pypi"} {
		t.Run(registry, func(t *testing.T) {
			t.Parallel()
			runPublished(t, "releases.txtar", "REGISTRY="+registry, "HOME="+t.TempDir(),
				"NPM_CONFIG_REGISTRY="+index+"/npm", "PATH="+uv+string(os.PathListSeparator)+"$PATH",
				"UV_DEFAULT_INDEX="+index+"/simple", "UV_PYTHON="+python, "UV_PYTHON_DOWNLOADS=never")
		})
	}
}

// npm keeps the user's own settings and cache here.
func TestPublishedInNPM(t *testing.T) {
	testenv.Need(t, "node", "npm")
	runPublished(t, "filesystem.txtar", append(os.Environ(), pathWithPrograms(t), "XDG_CACHE_HOME="+t.TempDir())...)
}
