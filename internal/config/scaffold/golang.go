package scaffold

import (
	"path"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config/workflow"
)

var (
	makesGoServer = text.LazyRegexp(`\bmcp(_golang)?\.NewServer\(`, `\.NewMCPServer\(`)
	isGoProgram   = text.LazyRegexp(`(?m)^func main\(\)`)
)

func describeGo(own *ownServer) {
	own.toolchain = []workflow.Step{{Uses: workflow.SetupGo, With: []string{"go-version-file: " + own.manifest.Path}}}
	if program := goProgram(own); isPlainPath().MatchString(program) {
		own.startWith("go", "run", program)
		// Built first, so that compiling is not timed as the server's start.
		own.build = []string{inFolder(own.folder, "go build -o /dev/null "+program)}
	}
}

// goProgram returns the likeliest of the programs that make the server, or else of them all.
func goProgram(own *ownServer) string {
	var programs, servers []string
	for _, file := range sourcesMatching(own.folder, isGoProgram(), ".go") {
		folder := path.Dir(file)
		program := "."
		if folder != "." {
			program = "./" + folder
		}
		programs = append(programs, program)
		if slices.ContainsFunc(own.sources, func(source string) bool { return path.Dir(source) == folder }) {
			servers = append(servers, program)
		}
	}
	if len(servers) > 0 {
		return own.likeliest(servers)
	}
	return own.likeliest(programs)
}
