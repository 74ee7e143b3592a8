package refs

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

// An edit replaces a span of a file.
type edit struct {
	span
	old, new string
	summary  string
}

// replace returns an edit of the document, or nil if it cannot be edited.
func (d *document) replace(s span, with, summary string) *edit {
	if d.transcoded {
		return nil
	}
	at := d.inSource(s)
	return &edit{span: at, old: strings.Clone(d.source[at.start:at.end]), new: d.escapedLike(s, with), summary: summary}
}

// plainName matches a name that stays a name in any file. A server chooses its names, and
// one with a quote or a line break would write code or settings of its own.
var plainName = text.LazyRegexp(`^[\w./-]+$`)

var identifier = text.LazyRegexp(`^\w+$`)

// wouldSplit reports whether a name may be an identifier in code, which its successor cannot be:
// with a hyphen, tools.getEnv becomes a subtraction.
func (d *document) wouldSplit(name span, successor string) bool {
	if !identifier().MatchString(d.slice(name)) || identifier().MatchString(successor) {
		return false
	}
	isInString := d.quoteAround(name) != 0 || d.isInsideString(name, scope{span: d.near(name.start), isCall: true})
	return !isInString && (d.isProgram() || d.isCode(name.start) && isOneOf(d.at(name.end), "(="))
}

// Mendable counts the references to a server that refs --fix would edit.
func (x *Index) Mendable(server string, policy rules.Policy) int {
	return len(x.mendable(server, policy))
}

// mendable returns the stale references to a server that have an edit, less those that the policy lets stand.
func (x *Index) mendable(server string, policy rules.Policy) []reference {
	var mendable []reference
	for _, alike := range x.staleByCause(server) {
		judged := rules.Decide([]rules.Finding{alike.Items[0].finding()}, policy, rules.Evidence{}).Findings
		if len(judged) == 0 || judged[0].Waived != nil {
			continue
		}
		hasNoEdit := func(r reference) bool { return r.edit == nil }
		mendable = append(mendable, slices.DeleteFunc(alike.Items, hasNoEdit)...)
	}
	return mendable
}

// mend makes the references' edits, and returns for each server a line on each.
// If a file cannot be rewritten, the lines tell of those before it.
func (x *Index) mend(references []reference) (map[string][]string, error) {
	slices.SortStableFunc(references, func(a, b reference) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.edit.start, b.edit.start))
	})
	// Two tools in one sentence may each claim the same parameter.
	references = slices.CompactFunc(references, func(a, b reference) bool {
		return a.File == b.File && a.edit.span == b.edit.span && (a.edit.old != "" || a.edit.new == b.edit.new)
	})
	done := map[string][]string{}
	for _, inFile := range report.GroupBy(references, func(r reference) string { return r.File }) {
		if err := rewrite(filepath.Join(x.root, filepath.FromSlash(inFile.Key)), inFile.Items); err != nil {
			return done, fmt.Errorf("cannot fix %s: %w", inFile.Key, err)
		}
		for _, r := range inFile.Items {
			done[r.server.name] = append(done[r.server.name], fmt.Sprintf("%s: %s", r.Reference, r.edit.summary))
		}
	}
	return done, nil
}

// rewrite makes the edits of one file, which are in order.
func rewrite(file string, references []reference) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var mended bytes.Buffer
	copied := 0
	for _, r := range references {
		if r.edit.start < copied || r.edit.end > len(data) || string(data[r.edit.start:r.edit.end]) != r.edit.old {
			return fmt.Errorf("line %d changed while it was read; run the command again", r.Line)
		}
		mended.Write(data[copied:r.edit.start])
		mended.WriteString(r.edit.new)
		copied = r.edit.end
	}
	mended.Write(data[copied:])
	return atomicfile.Write(file, mended.Bytes())
}
