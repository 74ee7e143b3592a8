package check

import (
	"errors"
	"fmt"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// A baseline is the contract that a live list is compared with.
type baseline struct {
	snapshot *contract.Snapshot
	label    string
	inBase   *history.Folder // where the base has it; nil if it is the working tree's
	notes    []string        // why it is not the one that the user would expect
}

const comparedWithThat = ", so it was compared with that contract."

func loadBaseline(store contract.Store, name string) (baseline, error) {
	snapshot, label, err := store.Load(name, "")
	return baseline{snapshot: snapshot, label: label}, err
}

func loadFromBase(folder history.Folder) (baseline, error) {
	pin, err := loadBaseline(folder.Store, folder.Name)
	pin.inBase = &folder
	return pin, err
}

// findBaseline returns a server's last pin: in the base if there is one and it has the
// server, under whatever name or folder, and otherwise in the working tree.
func findBaseline(p *server.Project, base *history.Base, name string) (baseline, error) {
	if base == nil {
		return loadBaseline(p.Store, name)
	}
	folder, err := base.Find(name)
	if err != nil {
		return baseline{}, err
	}
	pin, err := loadFromBase(folder)
	if folder.Moved {
		pin.notes = []string{"The base has this server in " + folder.String() + comparedWithThat}
	}
	if !errors.Is(err, contract.ErrNotPinned) {
		return pin, err
	}
	return withoutNamesake(p, base, name)
}

// withoutNamesake returns the baseline of a server whose name the base does not know.
func withoutNamesake(p *server.Project, base *history.Base, name string) (baseline, error) {
	current, err := loadBaseline(p.Store, name)
	if err != nil {
		return baseline{}, err
	}
	folders, err := base.Folders()
	if err != nil {
		return baseline{}, err
	}
	current.notes = []string{"The base has no contract for this server, so it was compared with the working tree's."}
	var departed, namesakes []history.Folder
	for _, folder := range folders {
		switch {
		case folder.Foreign && folder.Name == name:
			namesakes = append(namesakes, folder)
			const foreign = "It has one in %s, which is taken for another project's while that folder exists."
			current.notes = append(current.notes, fmt.Sprintf(foreign, folder))
		case !folder.Foreign && p.Config.Server(folder.Name) == nil:
			departed = append(departed, folder)
		}
	}
	renamed, found := firstOf(departed, current.snapshot, haveOneName)
	if !found {
		renamed, found = firstOf(departed, current.snapshot, shareMostTools)
	}
	if found {
		renamed.notes = []string{"The base has this server as " + renamed.inBase.Name + comparedWithThat}
		return renamed, nil
	}
	// Several projects may each depend on a vendor, at different versions.
	if copied, found := firstOf(namesakes, current.snapshot, haveOneName); found && !p.Entry(name).Vendor {
		copied.notes = []string{"The base has this server in " + copied.inBase.String() + comparedWithThat}
		return copied, nil
	}
	return current, nil
}

// A sameServer test tells whether two lists are of one server.
type sameServer func(former, current *contract.Snapshot) bool

// firstOf finds a server's contract among a base's folders, so that renaming its entry or
// copying its folder hides no break.
func firstOf(folders []history.Folder, current *contract.Snapshot, isSame sameServer) (baseline, bool) {
	for _, folder := range folders {
		former, err := loadFromBase(folder)
		if err == nil && isSame(former.snapshot, current) {
			return former, true
		}
	}
	return baseline{}, false
}

func haveOneName(former, current *contract.Snapshot) bool {
	return ownName(current) != "" && ownName(former) == ownName(current)
}

// shareMostTools reports whether over half of the tools of each list are in the other.
func shareMostTools(former, current *contract.Snapshot) bool {
	tools := tool.Index(former, current)
	shared := 0
	for name := range tools[0] {
		if tools[1][name] != nil {
			shared++
		}
	}
	return 2*shared > max(len(tools[0]), len(tools[1]))
}

// ownName returns the name that a server gives itself, or "".
func ownName(s *contract.Snapshot) string { return jsonv.At[string](s.Server, "name") }
