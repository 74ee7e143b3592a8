// Package atomicfile replaces files so that a crash leaves the old content or the new.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Write replaces the file at path, following a symbolic link and keeping the
// file's permissions. A device or pipe, such as /dev/stdout, is written directly.
func Write(path string, data []byte) error {
	const newFileMode = 0o644
	info, err := os.Stat(path)
	if err != nil {
		return replace(path, data, newFileMode)
	}
	if !info.Mode().IsRegular() {
		return os.WriteFile(path, data, newFileMode)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return replace(target, data, info.Mode().Perm())
}

const temporaryNames = ".mcpdrift-*.tmp"

// WritePrivate replaces the file at path with one that only its owner can read.
func WritePrivate(path string, data []byte) error { return replace(path, data, 0o600) }

// replace writes a temporary file beside path, and renames it.
func replace(path string, data []byte, mode fs.FileMode) error {
	temporary, err := os.CreateTemp(filepath.Dir(path), temporaryNames)
	if err != nil {
		return failedToWrite(path, err)
	}
	defer os.Remove(temporary.Name())
	if err := writeAndClose(temporary, data); err != nil {
		return failedToWrite(path, err)
	}
	if err := os.Chmod(temporary.Name(), mode); err != nil {
		return failedToWrite(path, err)
	}
	return os.Rename(temporary.Name(), path)
}

func writeAndClose(f *os.File, data []byte) error {
	_, err := f.Write(data)
	if err == nil {
		err = f.Sync()
	}
	closeErr := f.Close()
	return cmp.Or(err, closeErr)
}

// failedToWrite names path in an error about the temporary file, whose own name would mean nothing to the user.
func failedToWrite(path string, err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}

// LockFolder waits until no other process holds dir, and holds it until Close. Whoever
// writes in a folder that is ever locked must hold it, from reading the old content on.
func LockFolder(dir string) (io.Closer, error) {
	// The folder itself is the lock where it can be, which leaves no file to commit.
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if filepath.Separator != '/' {
		lock = flock.New(filepath.Join(dir, ".lock"))
	}
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	removeLeftovers(dir)
	return lock, nil
}

// removeLeftovers removes the temporary files of a writer that was killed.
func removeLeftovers(dir string) {
	leftovers, _ := fs.Glob(os.DirFS(dir), temporaryNames)
	for _, file := range leftovers {
		os.Remove(filepath.Join(dir, file))
	}
}
