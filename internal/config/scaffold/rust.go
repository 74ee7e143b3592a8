package scaffold

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

var makesRustServer = text.LazyRegexp(`\bimpl\b.*\bServerHandler(Core)? for\b`, `#\[(rmcp::)?tool_(handler|router)\b`)

// describeRust needs no toolchain: GitHub's runners have rustup, which follows the project's rust-toolchain.toml.
func describeRust(own *ownServer) {
	programs := own.manifest.Programs
	if len(programs) == 0 && exists(own.file("src/main.rs")) {
		programs = []string{own.manifest.Package.Name}
	}
	others, _ := filepath.Glob(own.file("src/bin/*.rs"))
	for _, file := range others {
		programs = appendNew(programs, strings.TrimSuffix(path.Base(filepath.ToSlash(file)), ".rs"))
	}
	if program := own.likeliest(programs); isPlainPath().MatchString(program) {
		own.startWith("cargo", "run", "--quiet", "--bin", program)
		own.build = []string{inFolder(own.folder, "cargo build --bin "+program)}
	}
}
