// Package scaffold does the work of mcpdrift init: it gives the working
// directory a config and workflows, and overwrites nothing.
package scaffold

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/clients"
	"github.com/mcpdrift/mcpdrift/internal/config/manifest"
	"github.com/mcpdrift/mcpdrift/internal/config/workflow"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

const configPath = config.DefaultName

// Options are the flags of init.
type Options struct {
	From   []string // clients' files; by default, the usual ones
	Action string   // what follows "uses:" in the workflows
	// IsCommittable reports whether a clone could have a file. If it is nil, none could.
	IsCommittable func(path string) bool
}

// A Result says what was done, and what is left to the user.
type Result struct {
	Files   []File
	Servers []string // each one's role, and why
	Notes   []string
	Steps   []string
}

// A File was written, or was already there.
type File struct {
	Path    string
	Written bool
}

// Run writes the files that are missing. Bad input writes none. If one cannot
// be written, the result still lists those before it.
func Run(o Options) (Result, error) {
	project := findOwnProject(manifest.Scan(clients.Disk{}, "."))
	publishers := findPublishers()
	project.namePackages(publishers)
	draft, reasons, err := loadOrDraft(o, project)
	if err != nil {
		return Result{}, err
	}
	needs := workflowNeeds(o.Action, draft.File, project)
	needs.Release = len(project.servers) > 0 && len(publishers) == 0
	workflows, err := needs.Files()
	if err != nil {
		return Result{}, fmt.Errorf("--action: %w", err)
	}
	var result Result
	if err := result.create(configPath, draft.Text); err != nil {
		return result, err
	}
	for _, w := range workflows {
		if err := result.create(w.Path, w.Data); err != nil {
			return result, err
		}
	}
	for _, s := range draft.File.Servers {
		result.Servers = append(result.Servers, describeRole(s, reasons[s.Name]))
	}
	result.Notes = slices.Concat(project.notes, draft.Notes)
	result.Steps = slices.Concat(project.preparations(needs), pinSteps(draft.File, project))
	if len(project.servers) > 0 {
		result.Steps = append(result.Steps, gateSteps(publishers)...)
	}
	if slices.ContainsFunc(result.Files, isNewWorkflow) {
		result.Steps = append(result.Steps, workflowSteps(needs)...)
	}
	if slices.ContainsFunc(result.Files, keepsPlaceholder) {
		result.Steps = appendNew(result.Steps, placeholderStep(o.Action))
	}
	return result, nil
}

// loadOrDraft returns the config that is there, without its text, or else a new one. The
// map says why each server of a new one has its role.
func loadOrDraft(o Options, project *ownProject) (*config.Draft, map[string]string, error) {
	file, err := config.Load(configPath)
	if err == nil {
		draft := &config.Draft{File: file}
		if len(o.From) > 0 {
			draft.Notes = []string{"Nothing was imported. To import a file, name it under import in " + configPath + "; " +
				"to add one server, run: mcpdrift pin NAME -- COMMAND"}
		}
		return draft, nil, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	plan, err := planConfig(o, project)
	if err != nil {
		return nil, nil, err
	}
	draft, err := config.NewDraft(configPath, plan)
	if err != nil {
		return nil, nil, err
	}
	draft.Notes = slices.Concat(plan.Notes, draft.Notes)
	return draft, plan.Reasons, nil
}

// describeRole says whose a server is, and why.
func describeRole(s *config.Server, reason string) string {
	reason = cmp.Or(reason, s.RoleReason())
	switch {
	case s.Skip != "":
		return s.Name + " is skipped: " + s.Skip + "."
	case s.Vendor:
		return s.Name + " is a vendor's: " + reason + "."
	case s.IsImported() || s.Command == "":
		return s.Name + " is yours: " + reason + "."
	}
	command := strings.Join(append([]string{s.Command}, s.Args...), " ")
	return s.Name + " is yours: " + reason + ". It runs: " + secret.Mask(inFolder(cmp.Or(s.Cwd, "."), command))
}

// preparations returns what the user must do before the project's servers can be pinned.
func (project *ownProject) preparations(needs workflow.Options) []string {
	var steps []string
	for _, own := range project.servers {
		steps = appendNew(steps, own.mends...)
	}
	build := needs.Build
	if len(build) == 0 {
		return steps
	}
	if needs.Submodules {
		build = slices.Concat([]string{"git submodule update --init --recursive"}, build)
	}
	return append(steps, "Build the server as the workflows do: "+strings.Join(build, " && "))
}

func pinSteps(file *config.File, project *ownProject) []string {
	var steps []string
	if len(file.Active()) > 0 {
		steps = append(steps, "Pin the contracts, and commit them with these files: mcpdrift pin")
	}
	var published []string
	for _, s := range file.Active() {
		if _, isPublished := s.Published(); isPublished {
			published = append(published, s.Name)
		}
	}
	if len(published) > 0 {
		steps = append(steps, "To record earlier releases too, which installs and runs them: "+
			"mcpdrift pin "+strings.Join(published, " ")+" --history 5")
	}
	isOurs := func(s *config.Server) bool { return !s.Vendor }
	if len(project.servers) == 0 && !slices.ContainsFunc(file.Active(), isOurs) {
		steps = append(steps, "No server was found in this folder's Node, Python, Go or Rust code. "+
			"If it has one, add it with: mcpdrift pin NAME -- COMMAND")
	}
	if len(project.servers)+len(file.Servers) == 0 {
		steps = append(steps, "No client's config with servers was found either. "+
			"Add a vendor's with: mcpdrift pin NAME --url URL")
	}
	return steps
}

// create writes a file unless something, even a dangling link, has its name.
func (r *Result) create(path string, data []byte) error {
	if _, err := os.Lstat(path); err == nil {
		r.Files = append(r.Files, File{Path: path})
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := atomicfile.Write(path, data); err != nil {
		return err
	}
	r.Files = append(r.Files, File{Path: path, Written: true})
	return nil
}

// keepsPlaceholder reports whether a workflow that was already there still does not say where the Action is.
func keepsPlaceholder(f File) bool {
	return !f.Written && bytes.Contains(readText(f.Path), []byte("uses: "+workflow.Placeholder))
}

func isNewWorkflow(f File) bool { return f.Written && f.Path != configPath }
