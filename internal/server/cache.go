package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

const (
	// cacheFolder is within the user's, and holds what published releases served. Its name has the version of its format.
	cacheFolder   = "mcpdrift/releases-1"
	listSuffix    = ".json"   // of a file that holds a contract
	failureSuffix = ".failed" // of one that says why a release did not start

	// failureLifetime is short, since the cause may be this machine's, such as an old Node.
	failureLifetime = 24 * time.Hour
)

// cacheFile returns where something of a release is kept, or "" if it cannot be. With the
// whole environment, any variable could change the list.
func (pub *Publication) cacheFile(version, suffix string) string {
	home, err := os.UserCacheDir()
	if err != nil || version == "" || pub.entry.InheritEnv {
		return ""
	}
	key := sha256.Sum256([]byte(pub.Package.At(version).String() + pub.settings))
	name := contract.Label(pub.Package.ShortName() + "-" + version)
	return filepath.Join(home, cacheFolder, fmt.Sprintf("%s-%.16x%s", name, key, suffix))
}

// cached returns a release's list, or nil if the cache has none that can be read.
func (pub *Publication) cached(ctx context.Context, version string) *contract.Snapshot {
	source, _ := pub.project.readFile(ctx, pub.cacheFile(version, listSuffix), 0)
	return source.Snapshot
}

// cachedFailure returns why a release did not start, if that was lately.
func (pub *Publication) cachedFailure(version string) error {
	file := pub.cacheFile(version, failureSuffix)
	info, statErr := os.Stat(file)
	message, readErr := os.ReadFile(file)
	if statErr != nil || readErr != nil || time.Since(info.ModTime()) > failureLifetime {
		return nil
	}
	return &mcp.Error{Step: mcp.StepStart, Message: string(message)}
}

// store keeps something of a release if it can. Otherwise the next run does without.
func (pub *Publication) store(version, suffix string, data []byte) {
	file := pub.cacheFile(version, suffix)
	if file != "" && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = atomicfile.Write(file, data)
	}
}
