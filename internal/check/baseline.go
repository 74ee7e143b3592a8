package check

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/accepted"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A baseline is a contract that a list is compared with.
type baseline struct {
	snapshot *contract.Snapshot
	label    string
	// at is the revision that has it, in folder. It is nil for the working tree.
	at     *server.Revision
	folder history.Folder
	// release is the one that it stands for, if that is known.
	release *pastRelease
	// standsIn marks a pin that takes the place of a tag which has no contract.
	standsIn bool
	// isBackfilled marks a pin that was recorded after its day, so that its revision
	// has later acceptances. Those of its day are in earlier, which is nil if no pin came before.
	isBackfilled bool
	earlier      *history.Folder
	notes        []string // why it is not the one that the user would expect
}

func loadBaseline(store contract.Store, name string) (baseline, error) {
	snapshot, label, err := store.Load(name, "")
	return baseline{snapshot: snapshot, label: label}, err
}

func loadFrom(base *server.Revision, folder history.Folder) (baseline, error) {
	snapshot, label, err := folder.Baseline()
	return baseline{snapshot: snapshot, label: label, at: base, folder: folder}, err
}

// config returns the config of the baseline's revision, and the server's entry in it. Either may be nil.
func (b baseline) config() (*config.File, *config.Server, error) {
	if b.at == nil {
		return nil, nil, nil
	}
	file, err := b.at.Config()
	return file, file.Server(b.folder.Name), err
}

// findBaseline returns a server's last pin: in the base if there is one and it has the
// server, under whatever name or folder, and otherwise in the working tree.
func findBaseline(p *server.Project, base *server.Revision, s *config.Server) (baseline, error) {
	if base == nil {
		return loadBaseline(p.Store, s.Name)
	}
	folder, err := base.FolderOf(s)
	if err != nil {
		return baseline{}, err
	}
	pin, err := loadFrom(base, folder)
	if folder.Moved {
		pin.notes = foundAs("in " + folder.String())
	} else if folder.Name != s.Name {
		pin.notes = foundAs("as " + folder.Name)
	}
	if errors.Is(err, contract.ErrNotPinned) {
		return findRenamed(p, base, s)
	}
	return pin, err
}

func foundAs(where string) []string {
	return []string{"The base has this server " + where + ", so it was compared with that contract."}
}

// findRenamed returns the baseline of a server whose name the base does not know, so that renaming
// its entry or copying its folder hides no break. If it finds none, the old name counts as dropped.
func findRenamed(p *server.Project, base *server.Revision, s *config.Server) (baseline, error) {
	current, err := loadBaseline(p.Store, s.Name)
	if err != nil {
		return baseline{}, err
	}
	folders, err := base.Folders()
	if err != nil {
		return baseline{}, err
	}
	current.notes = []string{"The base has no contract for this server, so it was compared with the working tree's."}
	for _, folder := range folders {
		hasLeft := !folder.Foreign && p.Config.Server(folder.Name) == nil
		isNamesake := folder.Foreign && folder.Name == s.Name
		if !hasLeft && !isNamesake {
			continue
		}
		former, err := loadFrom(base, folder)
		switch {
		case err != nil: // a folder that holds no contract is no server's
		case hasLeft && (former.isLaunchedAs(s) || former.sharesFileWith(p.Store, s.Name)):
			former.notes = foundAs("as " + folder.Name)
			return former, nil
		// Several projects may each depend on a vendor, at different versions.
		case isNamesake && !s.Vendor && ownName(former.snapshot) == ownName(current.snapshot):
			former.notes = foundAs("in " + folder.String())
			return former, nil
		case isNamesake:
			const foreign = "It has one in %s, which is taken for another project's while that folder exists."
			current.notes = append(current.notes, fmt.Sprintf(foreign, folder))
		}
	}
	return current, nil
}

func (b baseline) isLaunchedAs(s *config.Server) bool {
	_, entry, _ := b.config() // without the config, the launch is not known
	return hasAddress(s) && s.SameLaunch(entry)
}

func hasAddress(s *config.Server) bool { return s.Command != "" || s.URL != "" }

// sharesFileWith reports whether a server's folder holds the baseline under the same label, as after git mv.
func (b baseline) sharesFileWith(store contract.Store, name string) bool {
	stored, _, err := store.Load(name, b.label)
	return err == nil && bytes.Equal(stored.Bytes(), b.snapshot.Bytes())
}

// ownName returns the name that a server gives itself, or "".
func ownName(s *contract.Snapshot) string { return jsonv.At[string](s.Server, "name") }

// unspentIn returns the acceptances in a server's folder that the baseline's revision lacks.
// Against the working tree's own pin all are spent, since that has taken their breaks in.
func (b baseline) unspentIn(folder history.Folder) ([]rules.Acceptance, error) {
	if b.at == nil && !b.isBackfilled {
		return nil, nil
	}
	files, err := accepted.Names(folder.Store, folder.Name)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	spent, err := b.spent()
	if err != nil {
		return nil, err
	}
	var unspent []rules.Acceptance
	for _, file := range files {
		if slices.Contains(spent, file) {
			continue
		}
		acceptance, err := accepted.Load(folder.Store, folder.Name, file)
		if err != nil {
			return nil, err
		}
		unspent = append(unspent, acceptance)
	}
	return unspent, nil
}

// spent returns the files of the acceptances that the baseline has taken in.
func (b baseline) spent() ([]string, error) {
	folder := &b.folder
	if b.isBackfilled {
		folder = b.earlier
	}
	if folder == nil {
		return nil, nil
	}
	return accepted.Names(folder.Store, folder.Name)
}
