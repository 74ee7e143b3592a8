package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

// A Source is a list that is read without reaching a server.
type Source struct {
	Snapshot *contract.Snapshot
	Name     string // the server's, if the list is a pin
	Label    string // its version, if known
	File     string // empty for standard input
}

// Read returns the list in a file, in stdin for "-", or pinned as NAME@VERSION or NAME.
func (r *Run) Read(ref string, stdin io.Reader) (Source, error) {
	if ref == "-" {
		snapshot, err := r.parse("standard input", stdin, 0)
		return Source{Snapshot: snapshot, Label: label(snapshot)}, err
	}
	name, version, versioned := strings.Cut(ref, "@")
	info, err := os.Stat(ref)
	if (err != nil || info.IsDir()) && contract.CheckName(name) == nil {
		snapshot, label, err := r.Store.Load(name, version)
		if versioned || !errors.Is(err, contract.ErrNotPinned) {
			return Source{snapshot, name, label, Relative(r.Store.Path(name, label))}, err
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Source{}, fmt.Errorf("%s: no such file or contract; give a file, - for standard input, or NAME@VERSION", ref)
	case err != nil:
		return Source{}, err
	case info.IsDir():
		return Source{}, fmt.Errorf("%s is a folder; give one saved list, or NAME@VERSION", ref)
	}
	f, err := os.Open(ref)
	if err != nil {
		return Source{}, err
	}
	defer f.Close()
	snapshot, err := r.parse(ref, f, info.Size())
	return Source{Snapshot: snapshot, Label: label(snapshot), File: Relative(ref)}, err
}

func label(s *contract.Snapshot) string {
	if s == nil {
		return ""
	}
	return Version(s, nil)
}

func (r *Run) parse(name string, in io.Reader, size int64) (*contract.Snapshot, error) {
	most := cmp.Or(r.Limits.Bytes, mcp.DefaultBytes)
	var data bytes.Buffer
	if size <= most {
		data.Grow(int(size) + bytes.MinRead)
		if _, err := data.ReadFrom(io.LimitReader(in, most+1)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if max(size, int64(data.Len())) > most {
		return nil, fmt.Errorf("%s is over the limit of %d bytes for a list; raise it with --max-bytes", name, most)
	}
	snapshot, err := contract.Parse(data.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if most := cmp.Or(r.Limits.Tools, mcp.DefaultTools); len(snapshot.Tools) > most {
		return nil, fmt.Errorf("%s has %d tools, over the limit of %d; raise it with --max-tools", name, len(snapshot.Tools), most)
	}
	return snapshot, nil
}
