package yamlfile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"gopkg.in/yaml.v3"

	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// Set puts value at keys, adding the mappings that lead there. A new key goes
// last, and the key "-" appends to a list. The value is JSON, a Mapping, a *yaml.Node
// that is written as it is, or a struct, whose yaml tags may say omitempty, flow and inline.
//
// Only the lines of the innermost entry that holds the edit are rewritten. If
// they would not read back as the edited tree, the whole tree is written, which
// keeps comments but not blank lines. After an error, the document is as it was.
func (d *Doc) Set(keys []string, value any) error {
	return d.SetAll([]Change{{Keys: keys, Value: value}})
}

// A Change is the arguments of one Set.
type Change struct {
	Keys  []string
	Value any
}

// SetAll makes all of the changes, in order, or none. It reads the text back once,
// where Set would do so for each.
func (d *Doc) SetAll(changes []Change) error {
	before := d.src
	err := d.setAll(changes)
	if err != nil {
		return errors.Join(d.Errorf(nil, "%v", err), d.load(before))
	}
	return nil
}

func (d *Doc) setAll(changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	source := newPage(d.src)
	r := newRevision(d.root, source.lines)
	for _, change := range changes {
		node, err := toNode(change.Value)
		if err != nil {
			return err
		}
		if err := r.put(change.Keys, node); err != nil {
			return err
		}
	}
	want := JSON(d.root)
	whole := []splice{{to: len(source.lines), node: d.root, whole: true}}
	for _, splices := range [][]splice{r.splices(), whole} {
		if d.load(source.apply(splices)) == nil && jsonv.Equal(JSON(d.root), want) {
			return nil
		}
	}
	return errors.New("cannot be edited without changing its meaning; make this change by hand")
}

// entryWidth returns how many nodes of n.Content make one entry: an item, or a key and a value.
func entryWidth(n *yaml.Node) int {
	if n.Kind == yaml.SequenceNode {
		return 1
	}
	return 2
}

// overwrite gives n a new value, and keeps its place, its anchor and its comment.
func overwrite(n, value *yaml.Node) {
	value.Line = n.Line
	value.Column = n.Column
	value.Anchor = n.Anchor
	if value.Kind == yaml.ScalarNode {
		value.LineComment = n.LineComment
	}
	*n = *value
}

var errCannotGrow = errors.New("it comes from a << merge, or its parent is of another kind; make this change by hand")

// grow adds the entries that lead from n to value.
func grow(n *yaml.Node, keys []string, value *yaml.Node) error {
	key := keys[0]
	kind := yaml.MappingNode
	if key == "-" {
		kind = yaml.SequenceNode
	}
	if isNull(n) || n.Kind == kind && len(n.Content) == 0 {
		n.Kind = kind
		n.Style = 0
		n.Tag = ""
		n.Value = ""
	}
	if n.Kind != kind {
		return errCannotGrow
	}
	if kind == yaml.MappingNode {
		keyNode, err := textNode(key)
		if err != nil {
			return err
		}
		n.Content = append(n.Content, keyNode)
	}
	if len(keys) == 1 {
		n.Content = append(n.Content, value)
		return nil
	}
	child := nullNode()
	n.Content = append(n.Content, child)
	return grow(child, keys[1:], value)
}

// clone copies a tree without its anchors.
func clone(n *yaml.Node) *yaml.Node {
	c := *n
	c.Anchor = ""
	c.Content = nil
	for _, child := range n.Content {
		c.Content = append(c.Content, clone(child))
	}
	return &c
}

// Edit reads the file at path, lets change call Set, and replaces the file
// atomically, all under a lock. A missing file starts as the text initial.
func Edit(path, initial string, change func(*Doc) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	target, err := realPath(path)
	if err != nil {
		return err
	}
	lock, err := lockFile(target)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer lock.Close()

	d, err := Read(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing {
		d, err = Parse(path, []byte(initial))
	}
	if err != nil {
		return err
	}
	before := d.src
	if err := change(d); err != nil {
		return err
	}
	if d.src == before && !missing {
		return nil
	}
	return atomicfile.Write(target, d.Bytes())
}

// realPath returns the one absolute name of a file, which need not exist yet.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, nil
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path)), nil
	}
	return path, nil
}

func lockFile(path string) (*flock.Flock, error) {
	// The file itself is replaced, so it cannot be the lock; and one beside it would get committed.
	sum := sha256.Sum256([]byte(path))
	name := fmt.Sprintf("mcpdrift-%d-%x.lock", os.Getuid(), sum[:8])
	lock := flock.New(filepath.Join(os.TempDir(), name))
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot take the lock %s; is another mcpdrift editing it? %w", lock.Path(), err)
	}
	return lock, nil
}
