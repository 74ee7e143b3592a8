package histories

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// serverScript is an MCP server that starts no other process. Its arguments are its name, the file that holds the
// version that it reports, and its mode.
const serverScript = `read -r version <"$2"
read -r list <"src/$1.${3:-default}.json"
while read -r line; do
  case $line in *'"id":'*) ;; *) continue ;; esac
  id=${line#*'"id":'}
  case $line in
    *'"initialize"'*) reply='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},
      "serverInfo":{"name":"'$1'","version":"'$version'"}}' ;;
    *'"tools/list"'*) reply='"result":'$list ;;
    *) reply='"error":{"code":-32601,"message":"Method not found"}' ;;
  esac
  echo '{"jsonrpc":"2.0","id":'${id%%[,\}]*},$reply}
done
`

// gitConfig spares git the work that a throwaway repository does not need.
const gitConfig = `[user]
name = Maintainer
email = maintainer@example.com
[core]
fsync = none
logAllRefUpdates = false
[maintenance]
auto = false
`

// repository is a checkout, with a transcript of all that was run in it.
type repository struct {
	t          *testing.T
	mcpdrift   string
	home       string // holds the checkout, and the files that are no part of it
	counts     *tally
	transcript strings.Builder
	clock      int // seconds since 1970
}

func newRepository(t *testing.T, mcpdrift, parent string, counts *tally) *repository {
	r := &repository{t: t, mcpdrift: mcpdrift, counts: counts, clock: 1_750_000_000}
	r.home = filepath.Join(parent, path.Base(t.Name()))
	r.remove("..")
	r.write("../.gitconfig", gitConfig)
	r.write("serve.sh", serverScript)
	r.git("init", "-q", "--template=", "-b", "main")
	t.Cleanup(func() { r.write("../transcript", r.transcript.String()) })
	return r
}

func (r *repository) path(name string) string { return filepath.Join(r.home, "checkout", name) }

func (r *repository) write(name, content string) {
	err := errors.Join(os.MkdirAll(filepath.Dir(r.path(name)), 0o755), os.WriteFile(r.path(name), []byte(content), 0o644))
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *repository) remove(name string) {
	if err := os.RemoveAll(r.path(name)); err != nil {
		r.t.Fatal(err)
	}
}

// say puts a remark in the transcript, and counts it.
func (r *repository) say(remark string) {
	r.counts.add(remark)
	fmt.Fprintln(&r.transcript, "#", remark)
}

// fail ends the history with a fault of the given kind.
func (r *repository) fail(kind string, details ...any) {
	r.counts.add("FAULT: " + kind)
	r.t.Fatalf("%s: %v\n%s", kind, details, &r.transcript)
}

// run returns what a program printed, and its exit code.
func (r *repository) run(program string, args ...string) (string, int) {
	r.clock += 60
	date := fmt.Sprintf("%d +0000", r.clock)
	cmd := exec.Command(program, args...)
	cmd.Dir = r.path(".")
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "GIT_CONFIG_NOSYSTEM=1",
		"GOMAXPROCS=1", "GOGC=off", // each run is short, and costs less so
		"GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date,
	}
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		r.t.Fatal(err)
	}
	fmt.Fprintf(&r.transcript, "$ %s %s\n%s", filepath.Base(program), strings.Join(args, " "), printed)
	return string(printed), cmd.ProcessState.ExitCode()
}

func (r *repository) git(args ...string) {
	if _, code := r.run("git", args...); code != 0 {
		r.fail("git failed")
	}
}

// report is what a run of mcpdrift told the maintainer.
type report struct {
	text    string
	code    int
	Servers []struct {
		Name, Status string
		Findings     []finding
	}
}

type finding struct {
	ID, Rule, Severity, Tool, Successor, Path, Message, Change, Accepted string
	Waived                                                               *struct{}
}

func (r *repository) command(args ...string) report {
	const file = "../report.json"
	r.remove(file)
	var result report
	result.text, result.code = r.run(r.mcpdrift, append(args, "--report=json="+file)...)
	if content, err := os.ReadFile(r.path(file)); err == nil {
		if err := json.Unmarshal(content, &result); err != nil {
			r.fail("the report is no JSON", err)
		}
	}
	return result
}

// reasons names the rules that failed the run.
func (r report) reasons() string {
	var rules []string
	for _, s := range r.Servers {
		for _, f := range s.Findings {
			switch {
			case f.Severity != "breaking" || f.Waived != nil:
			case f.Tool != "":
				rules = append(rules, "a tool's break")
			default:
				rules = append(rules, f.Rule)
			}
		}
	}
	if len(rules) == 0 {
		return fmt.Sprint("exit ", r.code)
	}
	slices.Sort(rules)
	return strings.Join(slices.Compact(rules), " and ")
}

// listOf returns the result of tools/list in one mode.
func listOf(s server, mode int) string {
	type object = map[string]any
	listed := s.listed(mode)
	var tools []object
	for _, subject := range keys(listed) {
		t := listed[subject]
		var values []string
		for i, value := range sorts {
			if t.sorts.has(i) {
				values = append(values, value)
			}
		}
		definition := object{
			"name":        t.name,
			"description": fmt.Sprintf("Finds %s (edition %d).", subject, t.wording),
			"annotations": object{"readOnlyHint": true},
			"inputSchema": object{"type": "object", "properties": object{
				subject + "_query": object{"type": "string", "description": "Which " + subject + "."},
				"sort":             object{"type": "string", "enum": values, "description": "The order."},
				"limit":            object{"type": "integer", "maximum": limits[t.limit], "description": "How many."},
			}},
		}
		if t.deprecated {
			definition["_meta"] = object{"example.com/deprecated": "going away"}
		}
		tools = append(tools, definition)
	}
	return string(testenv.Must(json.Marshal(object{"tools": tools}))) + "\n"
}

// versionSource is where a project keeps its version, besides its tags.
type versionSource int

const (
	inManifest versionSource = iota // the config has version_from
	inServer                        // the server reports it
	inTagsOnly                      // the server reports 1.0.0 for ever
)

// save writes the sources and the config of the commit that is being made.
func (m *maintainer) save() {
	m.remove("src")
	m.write("src/constant", "1.0.0\n")
	config := "version: 1\n"
	if m.retires {
		config += "deprecation: {releases: 1}\n"
	}
	config += "waivers: " + m.waiversOf("") + "\nservers:\n"
	for _, id := range keys(m.head.served) {
		config += m.saveServer(id)
	}
	if m.head.adopted {
		m.write("mcpdrift.yaml", config)
	}
}

// saveServer writes the sources of a server, and returns its entry.
func (m *maintainer) saveServer(id string) string {
	s := m.head.served[id]
	pkg := m.packages[id]
	versionFile := "src/constant"
	if m.source != inTagsOnly {
		versionFile = "src/" + pkg + "/VERSION"
		m.write(versionFile, m.head.versions[pkg].String()+"\n")
	}
	keys := []string{"command: sh", fmt.Sprintf("args: [serve.sh, %s, %s]", id, versionFile), "waivers: " + m.waiversOf(id)}
	keys = append(keys, fmt.Sprintf("env: {LAUNCH: x%d}", m.head.launch))
	if m.source == inManifest {
		keys = append(keys, "version_from: "+versionFile)
	}
	if prefix := m.head.configured[pkg]; prefix != "" {
		keys = append(keys, fmt.Sprintf("tag_prefix: %q", prefix))
	}
	var further []string
	for mode, name := range modes {
		if !s.modes.has(mode) {
			continue
		}
		m.write(fmt.Sprintf("src/%s.%s.json", id, name), listOf(s, mode))
		if mode > 0 {
			further = append(further, fmt.Sprintf("%s: {args: [%s]}", name, name))
		}
	}
	if further != nil {
		keys = append(keys, "modes: {"+strings.Join(further, ", ")+"}")
	}
	return fmt.Sprintf("  %s:\n    %s\n", s.entry, strings.Join(keys, "\n    "))
}

func (m *maintainer) waiversOf(id string) string {
	var waivers []string
	for _, w := range m.head.waivers {
		if w.server == id {
			waivers = append(waivers, fmt.Sprintf("{id: %q, reason: nobody needs it}", w.id))
		}
	}
	return "[" + strings.Join(waivers, ", ") + "]"
}
