package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
)

// header starts every file that we make.
var header = fmt.Sprintf(`# The servers that mcpdrift checks. Their contracts are in contracts/.
version: %d
`, Version)

// Add writes an entry for a server that the file at path lacks, making the file
// if need be. An entry that is already there is left alone. A credential in a is
// written as ${VAR}, and the notes say which variables to set.
func Add(path, name string, a Address) (notes []string, err error) {
	if err := contract.CheckName(name); err != nil {
		return nil, err
	}
	s := (&Server{Name: name}).At(a)
	s.isPrivate = true
	if s.Command != "" {
		s.Cwd = workingDirFrom(filepath.Dir(path))
	}
	err = yamlfile.Edit(path, header, func(doc *yamlfile.Doc) error {
		file, err := decode(doc, onDisk(doc))
		if err != nil {
			return err
		}
		if file.Server(name) != nil {
			return nil
		}
		namer := newEnvNamer(append(vars.Used(string(doc.Bytes())), file.Variables()...))
		namer.protect(s)
		notes = slices.Compact(namer.notes)
		return addEntry(doc, s)
	})
	if err != nil {
		return nil, err
	}
	return notes, nil
}

// addEntry fails unless the document is still a valid config with s in it.
func addEntry(doc *yamlfile.Doc, s *Server) error {
	if !doc.Has("version") {
		if err := doc.Set([]string{"version"}, Version); err != nil {
			return err
		}
	}
	if err := doc.Set([]string{"servers", s.Name}, s); err != nil {
		return err
	}
	_, err := decode(doc, onDisk(doc))
	return err
}

// workingDirFrom returns the cwd setting that leads from dir to the working directory.
func workingDirFrom(dir string) string {
	here, _ := os.Getwd()
	dir, _ = filepath.Abs(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
		here, _ = filepath.EvalSymlinks(here)
	}
	relative, err := filepath.Rel(dir, here)
	if err != nil {
		return vars.Escape(here) // it is on another drive
	}
	if relative == "." {
		return ""
	}
	return vars.Escape(filepath.ToSlash(relative))
}
