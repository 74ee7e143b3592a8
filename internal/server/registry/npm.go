package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

type npm struct{ *Folder }

func (n npm) npm(ctx context.Context, args ...string) ([]byte, error) {
	// Without the project's settings, the name of a private package would be looked up in the public registry.
	settings, err := os.ReadFile(filepath.Join(n.client.Project, ".npmrc"))
	if err == nil {
		err = os.WriteFile(filepath.Join(n.Dir, ".npmrc"), settings, 0o600)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	quiet := []string{"--prefix", n.Dir, "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"}
	return n.run(ctx, nil, "npm", slices.Concat(args, quiet, n.client.Flags)...)
}

// A packument is what the registry says of a package.
type packument struct {
	Versions []string
	Time     map[string]any
	Tags     map[string]string `json:"dist-tags"`
	Error    struct{ Code string }
}

func (n npm) view(ctx context.Context) (packument, error) {
	return n.client.Answers.packuments.Get(n.client.Package.Name, func() (packument, error) { return n.askRegistry(ctx) })
}

func (n npm) askRegistry(ctx context.Context) (packument, error) {
	var p packument
	out, err := n.npm(ctx, "view", n.client.Package.Name, "versions", "time", "dist-tags", "--json")
	var several []json.RawMessage // npm 12 prints a list
	if json.Unmarshal(out, &several) == nil && len(several) > 0 {
		out = several[0]
	}
	_ = json.Unmarshal(out, &p) // what cannot be read has no versions
	switch {
	case p.Error.Code == "E404":
		return p, errors.New("npm's registry has no such package; check its name, and that you are logged in if it is private")
	case err != nil:
		return p, err
	case len(p.Versions) == 0:
		p.Versions = jsonv.Keys(p.Time) // npm may print a list of one as a string
	}
	p.Versions = slices.DeleteFunc(p.Versions, func(v string) bool { return parseVersion(v) == nil })
	slices.SortFunc(p.Versions, func(a, b string) int { return parseVersion(a).Compare(parseVersion(b)) })
	return p, nil
}

// parseVersion returns nil for what is no version.
func parseVersion(version string) *semver.Version {
	v, _ := semver.StrictNewVersion(version)
	return v
}

func (p packument) release(version string) Release {
	published, _ := time.Parse(time.RFC3339, jsonv.At[string](p.Time, version))
	return Release{Version: version, Published: published}
}

func (n npm) find(ctx context.Context, version string) (Release, error) {
	p, err := n.view(ctx)
	if err != nil {
		return Release{}, err
	}
	version = cmp.Or(version, "latest")
	if wanted, err := semver.NewConstraint(cmp.Or(p.Tags[version], version)); err == nil {
		for _, v := range slices.Backward(p.Versions) {
			if wanted.Check(parseVersion(v)) {
				return p.release(v), nil
			}
		}
	}
	return Release{}, fmt.Errorf("there is no such version; the latest is %s, and this lists all: npm view %s versions",
		p.Tags["latest"], n.client.Package.Name)
}

func (n npm) before(ctx context.Context, version string, most int) ([]Release, error) {
	limit, err := semver.NewVersion(version)
	if err != nil {
		return nil, fmt.Errorf("%q is not a version of an npm package", version)
	}
	p, err := n.view(ctx)
	var releases []Release
	for _, name := range p.Versions {
		if v := parseVersion(name); v != nil && v.Prerelease() == "" && v.LessThan(limit) {
			releases = append(releases, p.release(name))
		}
	}
	return releases[max(0, len(releases)-most):], err
}

func (n npm) install(ctx context.Context, version string, asOf time.Time) (map[string]string, error) {
	name := n.client.Package.Name
	args := []string{"install", name + "@" + version, "--no-save"}
	if !asOf.IsZero() {
		args = append(args, "--before="+asOf.Format(time.RFC3339))
	}
	if !n.client.Scripts {
		args = append(args, "--ignore-scripts")
	}
	if _, err := n.npm(ctx, args...); err != nil {
		return nil, err
	}
	var pkg struct{ Bin any }
	if err := n.readJSON(path.Join(name, "package.json"), &pkg); err != nil {
		return nil, err
	}
	files, _ := pkg.Bin.(map[string]any)
	if file, isOnly := pkg.Bin.(string); isOnly {
		files = map[string]any{name: file}
	}
	programs := map[string]string{}
	linkOf := map[string]string{} // by file, since a command may have several names
	for _, command := range jsonv.Keys(files) {
		file := path.Clean(jsonv.At[string](files, command))
		if linkOf[file] == "" {
			linkOf[file] = filepath.Join(n.Dir, "node_modules", ".bin", path.Base(command))
		}
		programs[path.Base(command)] = linkOf[file]
	}
	return programs, nil
}

func (n npm) dependencies(context.Context) (map[string][]string, error) {
	var lock struct {
		Packages map[string]struct{ Version string } // by folder
	}
	err := n.readJSON(".package-lock.json", &lock)
	versions := map[string][]string{}
	for folder, pkg := range lock.Packages {
		const within = "node_modules/"
		if i := strings.LastIndex(folder, within); i >= 0 {
			name := folder[i+len(within):]
			versions[name] = slices.Compact(slices.Sorted(slices.Values(append(versions[name], pkg.Version))))
		}
	}
	return versions, err
}

// readJSON reads a file of node_modules.
func (n npm) readJSON(file string, into any) error {
	data, err := os.ReadFile(filepath.Join(n.Dir, "node_modules", file))
	if err == nil {
		data, err = text.Decode(data)
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("the installed %s cannot be read: %w", file, err)
	}
	return nil
}
