package history

import (
	"crypto/sha256"
	"os"
	"path"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A content is what one file of a contract holds. The working tree and all the commits that have the file share it.
type content struct {
	snapshot *contract.Snapshot
	// digest identifies the contract but for its protocol eras, however its file is laid out.
	digest func() [sha256.Size]byte
}

func newContent(snapshot *contract.Snapshot) *content {
	digest := func() [sha256.Size]byte {
		withoutEras := *snapshot
		withoutEras.Eras = nil
		return sha256.Sum256(withoutEras.Bytes())
	}
	return &content{snapshot: snapshot, digest: sync.OnceValue(digest)}
}

// A folderState is all that the labels of a server's folder depend on. The index may be a link out of it.
type folderState struct{ folder, index entry }

// labels is [contract.Store.Versions] for the tree of a server's folder. The result must not be changed.
func (t tree) labels() ([]string, error) {
	store := contract.Store{FS: t.at(path.Dir(t.folder))}
	read := func() ([]string, error) { return store.Versions(path.Base(t.folder)) }
	folder, folderErr := t.find(".")
	index, indexErr := t.find(indexFile)
	if folderErr != nil || indexErr != nil {
		return read()
	}
	return t.repo.labels.Get(folderState{folder, index}, read)
}

// parse reads the file of a server's contract.
func (r *Reader) parse(server string, data []byte) (*content, error) {
	return r.contents.Get(sha256.Sum256(data), func() (*content, error) {
		snapshot, err := contract.Parse(data)
		if err != nil {
			return nil, err
		}
		if other, isKnown := r.latest.Load(server); isKnown {
			shareTools(snapshot, other.(*contract.Snapshot))
		}
		r.latest.Store(server, snapshot)
		return newContent(snapshot), nil
	})
}

// stored is parse for a contract in the working tree, whose label the index lists.
func (r *Reader) stored(store contract.Store, name, label string) (*content, error) {
	if data, err := os.ReadFile(store.Path(name, label)); err == nil {
		if content, err := r.parse(name, data); err == nil {
			return content, nil
		}
	}
	snapshot, _, err := store.Load(name, label) // whose error says what to do
	return newContent(snapshot), err
}

// Baseline is [contract.Store.Load] of a server's baseline in the working tree. The snapshot
// is that of each commit which has the same file, and must not be changed.
func (r *Reader) Baseline(store contract.Store, name string) (*contract.Snapshot, string, error) {
	labels, err := store.Versions(name)
	if err != nil {
		return nil, "", err
	}
	label := labels[len(labels)-1]
	content, err := r.stored(store, name, label)
	if err != nil {
		return nil, "", err
	}
	return content.snapshot, label, nil
}

// contract is parse for a contract in the tree of a server's folder.
func (t tree) contract(label string) (*content, error) {
	file, err := t.find(label + ".json")
	if err != nil {
		return nil, err
	}
	return t.repo.contracts.Get(file.object, func() (*content, error) {
		data, err := file.repo.object("blob", file.object)
		if err != nil {
			return nil, err
		}
		return t.repo.reader.parse(path.Base(t.folder), data)
	})
}

// baseline returns the baseline in the tree of a server's folder.
func (t tree) baseline() (Pin, error) {
	labels, err := t.labels()
	if err != nil {
		return Pin{}, err
	}
	label := labels[len(labels)-1]
	content, err := t.contract(label)
	if err != nil {
		return Pin{}, err
	}
	return newPin(label, content), nil
}

// shareTools makes a snapshot use another's values for the tools that did not change,
// so that memory grows with the changes and not with the number of commits.
func shareTools(snapshot, earlier *contract.Snapshot) {
	known := map[string]contract.Item{}
	for _, tool := range earlier.Tools {
		known[tool.Name] = tool
	}
	for i, tool := range snapshot.Tools {
		if old, isKnown := known[tool.Name]; isKnown && jsonv.Identical(old.Value, tool.Value) {
			snapshot.Tools[i] = old
		}
	}
}
