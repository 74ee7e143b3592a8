package contract

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/stored"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// ErrNotPinned reports that a server has no contract, or not the one asked for.
var ErrNotPinned = errors.New("no contract")

const indexFile = "versions.txt"

// Unreleased labels the pin of a server whose version is one that has been released.
// It is only ever the baseline: the next pin that is saved as the baseline replaces it.
const Unreleased = "unreleased"

// A Store holds contracts as NAME/VERSION.json, with NAME/versions.txt listing
// the labels in pin order.
type Store struct {
	// Dir is the folder, usually "contracts".
	Dir string
	// FS, if set, is read in place of Dir, which then only names files in errors.
	FS fs.FS
}

// Path returns the name of a contract's file.
func (s Store) Path(name, label string) string { return filepath.Join(s.Dir, name, label+".json") }

// IndexPath returns the name of the file that lists a server's labels.
func (s Store) IndexPath(name string) string { return filepath.Join(s.Dir, name, indexFile) }

// Versions returns a server's labels in pin order; the last is the baseline.
// If there are none, the error is ErrNotPinned.
//
// Where versions.txt is missing or empty, a lone contract is the baseline. Several
// are an error, since nothing says which came last.
func (s Store) Versions(name string) ([]string, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	// The files are listed first, so that a pin that lands meanwhile is in the index too.
	inFolder := s.storedLabels(name)
	labels, err := s.listedLabels(name)
	switch {
	case err != nil || len(labels) > 0:
		return labels, err
	case len(inFolder) == 0:
		return nil, fmt.Errorf("%w for %s in %s; run: mcpdrift pin %[2]s", ErrNotPinned, name, s.Dir)
	case len(inFolder) > 1:
		const format = "%s is missing or empty, so the baseline is unknown; " +
			"restore it, or list %s in it, one a line and the baseline last"
		return nil, fmt.Errorf(format, filepath.Join(s.Dir, name, indexFile), text.List(inFolder, 20))
	}
	return inFolder, nil
}

// storedLabels returns the labels of the contracts in a server's folder, listed or not.
func (s Store) storedLabels(name string) []string {
	folders := s.FS
	if folders == nil {
		folders = os.DirFS(filepath.Clean(s.Dir))
	}
	entries, _ := fs.ReadDir(folders, name) // reading the index reports a folder that cannot be read
	var labels []string
	for _, entry := range entries {
		label, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if isJSON && !entry.IsDir() && Label(label) == label {
			labels = append(labels, label)
		}
	}
	return labels
}

// listedLabels returns the labels in a server's versions.txt, which may be missing.
func (s Store) listedLabels(name string) ([]string, error) {
	data, err := stored.Read(s.FS, s.Dir, name, indexFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	labels, err := parseIndex(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(s.Dir, name, indexFile), err)
	}
	return labels, nil
}

// parseIndex returns the labels in a versions.txt. One that is repeated counts where it stands last.
func parseIndex(data []byte) ([]string, error) {
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	if err := checkNoConflict(data); err != nil {
		return nil, err
	}
	var labels []string
	isListed := map[string]bool{}
	for i, line := range strings.Split(string(data), "\n") {
		label := strings.TrimSpace(line)
		if label == "" || label[0] == '#' {
			continue
		}
		if Label(label) != label {
			const advice = "list one file name a line, without .json"
			return nil, fmt.Errorf("line %d: %q is not a version label; %s", i+1, text.Clip(label, 80), advice)
		}
		if isListed[label] {
			labels = slices.DeleteFunc(labels, func(earlier string) bool { return earlier == label })
		}
		isListed[label] = true
		labels = append(labels, label)
	}
	return labels, nil
}

// Load returns a pinned snapshot and its label. The label "" means the baseline.
func (s Store) Load(name, label string) (*Snapshot, string, error) {
	labels, err := s.Versions(name)
	if err != nil {
		return nil, "", err
	}
	if label == "" {
		label = labels[len(labels)-1]
	}
	if !slices.Contains(labels, Label(label)) {
		pinned := text.List(labels, 20)
		return nil, "", fmt.Errorf("%w for %s at version %q; it has %s", ErrNotPinned, name, label, pinned)
	}
	label = Label(label)
	data, err := stored.Read(s.FS, s.Dir, name, label+".json")
	if errors.Is(err, fs.ErrNotExist) {
		const advice = "restore the file or remove the line"
		return nil, "", fmt.Errorf("%s is missing, though %s lists it; %s", s.Path(name, label), indexFile, advice)
	}
	if err != nil {
		return nil, "", err
	}
	snapshot, err := Parse(data)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", s.Path(name, label), err)
	}
	return snapshot, label, nil
}

// Save writes a snapshot to Dir under Label(label), makes it the baseline, and
// returns that label. If it is interrupted, or runs twice at once, every label
// in versions.txt still names a whole file.
//
// Save does not look for secrets; rules.Lint does.
func (s Store) Save(name, label string, snapshot *Snapshot) (string, error) {
	return s.SaveBefore(name, label, "", snapshot)
}

// SaveBefore is Save for an older release. It lists the label just before the label
// next, which leaves the baseline as it is. If next is empty, it is Save.
func (s Store) SaveBefore(name, label, next string, snapshot *Snapshot) (string, error) {
	if err := CheckName(name); err != nil {
		return "", err
	}
	snapshot, err := snapshot.Converted()
	if err != nil {
		return "", fmt.Errorf("the snapshot of %s cannot be saved: %w", name, err)
	}
	if snapshot.Tools == nil { // Load would refuse the file
		return "", fmt.Errorf("the snapshot of %s has no tool list; set Tools, if only to an empty list", name)
	}
	data := snapshot.Bytes()
	if _, _, err := jsonv.DecodeAll(data, storedDepth); err != nil {
		return "", fmt.Errorf("the snapshot of %s cannot be saved: %w", name, err)
	}
	dir := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := atomicfile.LockFolder(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()

	labels, err := Store{Dir: s.Dir}.Versions(name)
	if err != nil && !errors.Is(err, ErrNotPinned) {
		return "", err
	}
	label = Label(label)
	// Labels that differ only in case are one file on macOS and Windows.
	known := slices.IndexFunc(labels, func(l string) bool { return strings.EqualFold(l, label) })
	if known >= 0 {
		label = labels[known]
		labels = slices.Delete(labels, known, known+1)
	}
	replacesUnreleased := next == "" && slices.Contains(labels, Unreleased)
	if replacesUnreleased {
		labels = slices.DeleteFunc(labels, func(l string) bool { return l == Unreleased })
	}
	place := len(labels)
	if next != "" {
		place = slices.Index(labels, next)
	}
	if place < 0 {
		return "", fmt.Errorf("%s of %s cannot go before %q, which is no other pinned version", label, name, next)
	}
	// The contract goes first: a file that the index does not list is ignored.
	if err := atomicfile.Write(s.Path(name, label), data); err != nil {
		return "", err
	}
	index := strings.Join(slices.Insert(labels, place, label), "\n") + "\n"
	if err := atomicfile.Write(filepath.Join(dir, indexFile), []byte(index)); err != nil {
		if known < 0 {
			os.Remove(s.Path(name, label))
		}
		return "", err
	}
	if replacesUnreleased {
		os.Remove(s.Path(name, Unreleased)) // if it stays, the index does not list it
	}
	return label, nil
}
