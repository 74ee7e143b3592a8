package refs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/refs/permission"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Orphans returns the lines that write mcp__FORMER, for a server that the client no longer has by that name.
// The server is now called current, or is gone if that is "". It reads the files again, since this is rare.
func (x *Index) Orphans(ctx context.Context, former, current string) (rules.References, error) {
	type result struct {
		lines rules.References
		err   error
	}
	results := parallel.Map(x.files, func(file string) result {
		if ctx.Err() != nil {
			return result{err: ctx.Err()}
		}
		d, _, err := readDocument(x.root, file)
		if d == nil {
			return result{err: err}
		}
		return result{lines: d.orphans(former, current)}
	})
	var all result
	for _, r := range results {
		all.lines = append(all.lines, r.lines...)
		all.err = cmp.Or(all.err, r.err)
	}
	return all.lines, all.err
}

// orphans leaves out what does no harm: a guard for a server that is gone,
// and a name that the document also writes with the server's new one.
func (d *document) orphans(former, current string) rules.References {
	if !strings.Contains(d.text, claudePrefix+former) {
		return nil
	}
	written := map[string]bool{}
	for word := range d.words(d.whole()) {
		written[d.slice(word)] = true
	}
	parsed, _ := permission.Read(d.path, d.text) // the scan has reported a file that cannot be parsed
	entries := d.entries(parsed)
	var lines rules.References
	for word := range d.words(d.whole()) {
		rest, hasPrefix := strings.CutPrefix(d.slice(d.withoutEmphasis(word)), claudePrefix+former)
		switch {
		case !hasPrefix || rest != "" && !strings.HasPrefix(rest, "__"):
		case d.isIgnored(word.start):
		case current == "" && entryAt(entries, word.start).isGuard():
		case current != "" && written[claudePrefix+current+rest]:
		default:
			lines = append(lines, rules.Reference{File: d.path, Line: d.lineNumber(word.start)})
		}
	}
	return slices.Compact(lines)
}
