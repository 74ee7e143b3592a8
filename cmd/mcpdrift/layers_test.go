package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/mcpdrift/mcpdrift/"

// layers lists the folders from the bottom up. A package may import those of
// its own folder, and those of the folders on earlier lines.
var layers = []string{
	"base",
	"schema secret",
	"contract",
	"mcp",
	"diff live",
	"rules",
	"accepted config report history",
	"server",
	"call refs",
	"check smoke replay",
	"cmd examples packaging",
}

// confined names the one folder that may import each of these libraries.
var confined = map[string]string{
	"github.com/santhosh-tekuri/jsonschema":      "schema",
	"github.com/modelcontextprotocol/go-sdk/mcp": "examples",
	"github.com/urfave/cli":                      "cmd",
}

// locate returns the innermost folder in layers that holds a package, and its line; -1 if there is none.
func locate(pkg string) (folder string, layer int) {
	pkg = strings.TrimPrefix(strings.TrimPrefix(pkg, module), "internal/")
	layer = -1
	for i, line := range layers {
		for _, candidate := range strings.Fields(line) {
			if strings.HasPrefix(pkg+"/", candidate+"/") && len(candidate) > len(folder) {
				folder = candidate
				layer = i
			}
		}
	}
	return folder, layer
}

func TestImportDirection(t *testing.T) {
	const format = `{{if .Imports}}{{.ImportPath}} {{join .Imports " "}}{{end}}`
	listing, err := exec.Command("go", "list", "-f", format, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		pkg := words[0]
		imports := words[1:]
		folder, layer := locate(pkg)
		if layer < 0 {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, imported := range imports {
			itsFolder, itsLayer := locate(imported)
			if strings.HasPrefix(imported, module) && itsFolder != folder && itsLayer >= layer {
				t.Errorf("%s imports %s, which is not below it", pkg, imported)
			}
		}
		for library, owner := range confined {
			isLibrary := func(imported string) bool { return strings.HasPrefix(imported, library) }
			if folder != owner && slices.ContainsFunc(imports, isLibrary) {
				t.Errorf("%s imports %s, which is for %s alone", pkg, library, owner)
			}
		}
	}
}
