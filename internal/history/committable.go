package history

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// IsCommittable reports whether a clone could have a file or folder: it is within the checkout
// that holds dir, and git ignores none of it. Where there is no checkout, dir stands for one.
func IsCommittable(ctx context.Context, dir, path string) bool {
	top, _ := filepath.Abs(cmp.Or(Root(dir), dir))
	path, _ = filepath.Abs(path)
	fromTop, err := filepath.Rel(top, path)
	if err != nil || !filepath.IsLocal(fromTop) {
		return false
	}
	return !isIgnored(ctx, top, fromTop)
}

// isIgnored reports whether git ignores any of a path from a folder. It asks afresh, since the path may just have been written.
func isIgnored(ctx context.Context, dir, path string) bool {
	git := NewReader(ctx)
	defer git.Close()
	// Without git, nothing is ignored.
	ignored, _ := git.in(dir).paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", path)
	return len(ignored) > 0
}

// RefuseIgnored returns an error that names those of some files that git ignores. A command calls it for
// what it has written to be committed, since CI would otherwise pass without that. Outside git it returns nil.
func RefuseIgnored(ctx context.Context, files ...string) error {
	var ignored []string
	for _, file := range files {
		if isIgnored(ctx, filepath.Dir(file), filepath.Base(file)) {
			ignored = append(ignored, filepath.ToSlash(file))
		}
	}
	if len(ignored) == 0 {
		return nil
	}
	return fmt.Errorf("git ignores %s, so CI would never see it; find the rule with: git check-ignore -v %s",
		text.List(ignored, 5), text.ShellLine(ignored[:1]))
}
