package refs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/refs/permission"
)

// maxFileBytes is the size past which a file is taken for generated or for data.
const maxFileBytes = 2 << 20

// An omission says why a file was not read. Its value is how the report counts such files.
type omission string

const (
	binary    omission = "binary"
	huge      omission = "over 2 MiB"
	untracked omission = "not tracked by git"
	absent    omission = "not in the working tree"
	indirect  omission = "linked from elsewhere"
	savedList omission = "as a saved tool list"
	pastOnly  omission = "as a changelog"
)

// choose returns the files that the globs select. The last glob that matches a
// file decides; if all of them start with !, the other files are selected.
// It also returns the globs that are to select files, and match none.
func choose(files []string, globs []config.Glob, home string) (chosen []string, idle []config.Glob) {
	startsFull := !slices.ContainsFunc(globs, func(glob config.Glob) bool {
		_, excludes := glob.Pattern()
		return !excludes
	})
	selected := slices.Repeat([]bool{startsFull}, len(files))
	for _, glob := range globs {
		pattern, excludes := glob.Pattern()
		pattern = rooted(pattern, home)
		matched := false
		for i, file := range files {
			if doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file) {
				selected[i] = !excludes
				matched = true
			}
		}
		if !matched && !excludes {
			idle = append(idle, glob)
		}
	}
	for i, file := range files {
		if selected[i] {
			chosen = append(chosen, file)
		}
	}
	return chosen, idle
}

// rooted returns a glob of the config in the folder home, as one from the repository's root.
// As in .gitignore, a glob with no slash before its end matches at any depth.
func rooted(glob, home string) string {
	if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
		glob = "**/" + glob
	}
	return strings.TrimPrefix(path.Join(home, glob), "/")
}

var changelog = text.LazyRegexp(
	`(?i)(^|/)(change-?logs?|release[-_]?notes|\.changeset|changelog\.d)/`,
	`(?i)(^|/)(change-?log|release[-_]?notes)([-_.][^/]*)?\.(md|mdx|txt|rst|adoc)$`,
	`(?i)(^|/)(change-?log|changes|history|news|releases)(\.(md|mdx|txt|rst|adoc))?$`,
)

var (
	// A skill or a command may be named for the changelogs that it writes.
	skillFolder      = text.LazyRegexp(`(^|.*/)skills/[^/]+/`)
	agentInstruction = text.LazyRegexp(
		`(^|/)(commands|agents|prompts|rules|workflows)/[a-z][^/]*$`,
		`(^|/)SKILL\.md$|\.(prompt|agent|instructions|chatmode)\.md$`,
	)
	instructionPlace = text.LazyRegexp(
		`(^|/)(skills|commands?|agents?|prompts?|rules|steering|instructions)/`,
		`(^|/)(AGENTS?|CLAUDE|GEMINI|copilot-instructions)(\.\w+)?\.md$|\.mdc$|\.prompt$|(^|/)\.\w+rules$`,
	)
)

// isInstruction reports whether a document is prose for a model: a skill, a prompt or an agent's rules.
func (d *document) isInstruction() bool {
	return d.isProse() && (agentInstruction().MatchString(d.path) || instructionPlace().MatchString(d.path))
}

var (
	recordExtensions = []string{
		".jsonl", ".ndjson", ".har", ".log", ".csv", ".tsv", ".sql", ".snap", ".golden", ".patch", ".diff", ".lock",
	}
	// recordKeys are those of recorded messages and spans.
	recordKeys = []string{
		`"jsonrpc"`, `"tool_use_id"`, `"tool_call_id"`, `"toolCallId"`, `"traceId"`, `"trace_id"`, `"session_id"`,
	}
	dataFolder = text.LazyRegexp(
		`(?i)(^|/)_*(fixtures?|testdata|snapshots|cassettes|recordings|traces|transcripts|logs|migrations)_*/`,
	)
)

// isRecord reports whether a file's format says that it holds data, such as a trace. Its names may be meant as they are.
func isRecord(file, content string) bool {
	extension := strings.ToLower(path.Ext(file))
	hasKey := func(key string) bool { return strings.Contains(content, key) }
	return slices.Contains(recordExtensions, extension) || extension == ".json" && slices.ContainsFunc(recordKeys, hasKey)
}

// mayBeData reports whether a document is a record, or lies where records are kept.
func (d *document) mayBeData() bool { return d.isRecord || dataFolder().MatchString(d.path) }

// localSettings returns the clients' settings that git does not track, such as .claude/settings.local.json.
// They are looked for at the root, beside the config, and beside the clients' folders that git knows.
func localSettings(tracked history.Tracked) []string {
	folders := map[string]bool{"": true, tracked.Folder: true}
	for _, file := range tracked.Files {
		if i := strings.Index(file, "/."); i >= 0 {
			folders[file[:i]] = true
		}
	}
	var found []string
	for folder := range folders {
		for _, location := range permission.Locations() {
			matches, _ := fs.Glob(os.DirFS(filepath.Join(tracked.Root, folder)), location) // the patterns are valid
			for _, match := range matches {
				found = append(found, path.Join(folder, match))
			}
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(file string) bool { return isAmong(tracked.Files, file) })
}

// isAmong reports whether a sorted list has a file.
func isAmong(files []string, file string) bool {
	_, found := slices.BinarySearch(files, file)
	return found
}

// isChangelog reports whether a file records the past, and so names old tools on purpose.
func isChangelog(file string) bool {
	lower := strings.ToLower(file)
	hasStem := func(stem string) bool { return strings.Contains(lower, stem) }
	if !slices.ContainsFunc([]string{"change", "release", "history", "news"}, hasStem) {
		return false
	}
	return !agentInstruction().MatchString(file) && changelog().MatchString(skillFolder().ReplaceAllString(file, ""))
}

// readDocument reads a tracked file, or says why it is left out. A client's settings are never left out,
// whatever they look like, since a guard that is not read would pass.
func readDocument(root, file string) (*document, omission, error) {
	isSettings := permission.IsSettings(file)
	d, omitted, err := readUnlessOmitted(filepath.Join(root, filepath.FromSlash(file)), file, isSettings)
	if isSettings && (omitted == huge || omitted == binary || omitted == indirect) {
		return nil, "", fmt.Errorf("%s holds a client's settings, and cannot be read as text of up to 2 MiB", file)
	}
	return d, omitted, err
}

func readUnlessOmitted(name, file string, isSettings bool) (*document, omission, error) {
	if !isSettings && isChangelog(file) {
		return nil, pastOnly, nil
	}
	info, err := os.Lstat(name)
	isLink := err == nil && info.Mode()&fs.ModeSymlink != 0
	if isLink && isSettings {
		info, err = os.Stat(name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && !isLink:
		return nil, absent, nil
	case err != nil:
		return nil, "", err
	case !info.Mode().IsRegular():
		return nil, indirect, nil
	case info.Size() > maxFileBytes:
		return nil, huge, nil
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, "", err
	}
	// Any encoding that extends ASCII is read as it is, so that --fix can keep every other byte.
	transcoded := bytes.IndexByte(data, 0) >= 0
	if transcoded {
		data, err = text.Decode(data)
		if err != nil || bytes.IndexByte(data, 0) >= 0 {
			return nil, binary, nil
		}
	}
	if !isSettings && strings.HasSuffix(file, ".json") && bytes.Contains(data, []byte(`"inputSchema"`)) {
		return nil, savedList, nil
	}
	d := newDocument(file, string(data))
	d.isIndirect = d.isIndirect || transcoded || isLink
	d.isRecord = d.isRecord && !isSettings
	return d, "", nil
}
