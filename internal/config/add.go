package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/config/yamlfile"
)

var header = fmt.Sprintf("# The servers that mcpdrift checks. Their contracts are in contracts/.\nversion: %d\n", Version)

// Add writes an entry for a server that the file at path lacks, making the file
// if need be. An entry that is already there is left alone. A credential in a is
// written as ${VAR}, and the notes say which variables to set.
func Add(path, name string, a Address) (notes []string, err error) {
	if err := contract.CheckName(name); err != nil {
		return nil, err
	}
	s := (&Server{Name: name}).At(a)
	if s.Command != "" {
		s.Cwd = workingDirFrom(filepath.Dir(path))
	}
	var v vault
	err = yamlfile.Edit(path, header, func(doc *yamlfile.Doc) error {
		if f, err := decode(doc); err != nil || f.Server(name) != nil {
			return err
		}
		v.reserve(string(doc.Bytes()))
		v.protect(s)
		if !doc.Has("version") {
			if err := doc.Set([]string{"version"}, Version); err != nil {
				return err
			}
		}
		if err := doc.Set([]string{"servers", name}, s); err != nil {
			return err
		}
		_, err := decode(doc)
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Compact(v.notes), nil
}

// workingDirFrom returns the cwd setting that leads from dir to the working directory.
func workingDirFrom(dir string) string {
	here, _ := os.Getwd()
	dir, _ = filepath.Abs(dir)
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
		here, _ = filepath.EvalSymlinks(here)
	}
	switch relative, err := filepath.Rel(dir, here); {
	case err != nil:
		return escape(here)
	case relative == ".":
		return ""
	default:
		return escape(filepath.ToSlash(relative))
	}
}
