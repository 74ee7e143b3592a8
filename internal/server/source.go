package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

// A Source is a list that is read without reaching a configured server.
type Source struct {
	Snapshot *contract.Snapshot
	Name     string // the server's, if the list is a pin or a release of a configured server
	Label    string // its version, if known
	File     string // empty for standard input
	// Package is the published release that the list is of, if it is one.
	Package launch.Package
}

// Read returns the list that ref names: a file, a folder of them, standard input
// for "-", or the pin NAME@VERSION, NAME@git:REF or NAME. A file wins over a pin
// of the same name, and a pin over a folder. A saved list with no schema is an error.
// npm:PACKAGE@VERSION and pypi:PACKAGE@VERSION name a published release, which is installed and started.
func (p *Project) Read(ctx context.Context, ref string) (Source, error) {
	if launch.NamesPackage(ref) {
		return p.readRelease(ctx, ref)
	}
	source, err := p.readAny(ctx, ref)
	if err == nil && source.Name == "" {
		err = checkHasSchemas(ref, source.Snapshot)
	}
	return source, err
}

func (p *Project) readAny(ctx context.Context, ref string) (Source, error) {
	if ref == "-" {
		return p.parse(ctx, "standard input", cancellable.Reader(ctx, os.Stdin), 0)
	}
	info, err := os.Stat(ref)
	if err == nil && !info.IsDir() {
		return p.readFile(ctx, ref, info.Size())
	}
	name, version, versioned := strings.Cut(ref, "@")
	if contract.CheckName(name) == nil {
		pin, err := p.ReadPin(ctx, name, version)
		if versioned || !errors.Is(err, contract.ErrNotPinned) {
			return pin, err
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Source{}, fmt.Errorf("%s: no such file or contract; give a file, - for standard input, or NAME@VERSION", ref)
	case err != nil:
		return Source{}, err
	}
	return p.readFolder(ctx, ref)
}

func (p *Project) readFile(ctx context.Context, path string, size int64) (Source, error) {
	file, err := cancellable.Open(ctx, path)
	if err != nil {
		return Source{}, err
	}
	defer file.Close()
	source, err := p.parse(ctx, path, cancellable.Reader(ctx, file), size)
	source.File = Relative(path)
	return source, err
}

// parse reads a list within the project's limits. Its size is 0 if unknown.
func (p *Project) parse(ctx context.Context, name string, in io.Reader, size int64) (Source, error) {
	maxBytes := cmp.Or(p.Limits.Bytes, mcp.DefaultBytes)
	var data bytes.Buffer
	if size <= maxBytes {
		data.Grow(int(size) + bytes.MinRead)
		if _, err := data.ReadFrom(io.LimitReader(in, maxBytes+1)); err != nil {
			return Source{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	if max(size, int64(data.Len())) > maxBytes {
		return Source{}, fmt.Errorf("%s is over the limit of %d bytes for a list; raise it with --max-bytes", name, maxBytes)
	}
	snapshot, err := cancellable.Do(ctx, func() (*contract.Snapshot, error) {
		return contract.ParseWithin(data.Bytes(), cmp.Or(p.Limits.Tools, mcp.DefaultTools))
	})
	if over, ok := errors.AsType[*contract.LimitError](err); ok {
		return Source{}, overLimit(name, over)
	}
	if err != nil {
		return Source{}, fmt.Errorf("%s: %w", name, err)
	}
	return Source{Snapshot: snapshot, Label: Label(snapshot, nil)}, nil
}

func (p *Project) checkToolCount(name string, snapshot *contract.Snapshot) error {
	maxTools := cmp.Or(p.Limits.Tools, mcp.DefaultTools)
	if len(snapshot.Tools) > maxTools {
		return overLimit(name, &contract.LimitError{List: contract.ToolsKey, Entries: len(snapshot.Tools), Limit: maxTools})
	}
	return nil
}

func overLimit(name string, over *contract.LimitError) error {
	return fmt.Errorf("%s %w; raise it with --max-tools", name, over)
}

// checkHasSchemas refuses a saved list that would pass with no schema compared.
func checkHasSchemas(ref string, snapshot *contract.Snapshot) error {
	hasSchema := func(item contract.Item) bool { return jsonv.At[map[string]any](item.Value, tool.Input.Key()) != nil }
	if len(snapshot.Tools) == 0 || slices.ContainsFunc(snapshot.Tools, hasSchema) {
		return nil
	}
	if ref == "-" {
		ref = "standard input"
	}
	return fmt.Errorf("%s: no tool has an input schema that can be read, so there is nothing to compare; "+
		"save the server's tools/list, or read the live server", ref)
}
