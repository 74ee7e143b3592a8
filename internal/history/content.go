package history

import (
	"crypto/sha256"
	"path"
	"reflect"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract"
)

// A content is what one file of a contract holds. All the commits that have the file share it.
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

// contract returns a contract in the tree of a server's folder. If it is the first
// to read that file, the result shares tools with an earlier contract, which may be nil.
func (t tree) contract(label string, earlier *contract.Snapshot) (*content, error) {
	file, err := t.find(label + ".json")
	if err != nil {
		return nil, err
	}
	return t.repo.contracts.Get(file.object, func() (*content, error) {
		data, err := file.repo.object("blob", file.object)
		if err != nil {
			return nil, err
		}
		snapshot, err := contract.Parse(data)
		if err != nil {
			return nil, err
		}
		if earlier != nil {
			shareTools(snapshot, earlier)
		}
		return newContent(snapshot), nil
	})
}

// baseline returns the baseline in the tree of a server's folder.
func (t tree) baseline() (Pin, error) {
	labels, err := t.labels()
	if err != nil {
		return Pin{}, err
	}
	label := labels[len(labels)-1]
	content, err := t.contract(label, nil)
	if err != nil {
		return Pin{}, err
	}
	return newPin(label, content), nil
}

// shareTools makes a snapshot use an earlier one's values for the tools that did not change,
// so that memory grows with the changes and not with the number of commits.
func shareTools(snapshot, earlier *contract.Snapshot) {
	known := map[string]contract.Item{}
	for _, tool := range earlier.Tools {
		known[tool.Name] = tool
	}
	for i, tool := range snapshot.Tools {
		if reflect.DeepEqual(known[tool.Name], tool) {
			snapshot.Tools[i] = known[tool.Name]
		}
	}
}
