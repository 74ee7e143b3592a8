package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
)

type uv struct{ *Folder }

// uv runs a command that reads the index. A build from source runs the package's code, as an install script does.
func (u uv) uv(ctx context.Context, args ...string) ([]byte, error) {
	if !u.client.Scripts {
		args = append(args, "--no-build")
	}
	env := map[string]string{"UV_TOOL_DIR": filepath.Join(u.Dir, "tools"), "UV_TOOL_BIN_DIR": filepath.Join(u.Dir, "bin")}
	return u.run(ctx, env, "uv", slices.Concat(args, []string{"--color=never"}, u.client.Flags)...)
}

// resolve returns the highest release that a specifier allows. uv has no command that lists
// versions, but its lock file has the one that it chose, with the time of each upload.
func (u uv) resolve(ctx context.Context, specifier string) (Release, error) {
	requirement := u.client.Package.Name + specifier + "\n"
	if err := os.WriteFile(filepath.Join(u.Dir, "wanted.in"), []byte(requirement), 0o600); err != nil {
		return Release{}, err
	}
	// For a Python newer than any, so that no release is passed over for needing a newer one than is at hand.
	out, err := u.uv(ctx, "pip", "compile", "wanted.in", "--no-deps",
		"--format=pylock.toml", "--universal", "--python-version=3.99")
	if err != nil {
		return Release{}, err
	}
	type file struct {
		UploadTime time.Time `toml:"upload-time"`
	}
	var lock struct {
		Packages []struct {
			Version string
			Sdist   file
			Wheels  []file
		}
	}
	if err := toml.Unmarshal(out, &lock); err != nil || len(lock.Packages) == 0 {
		return Release{}, errors.New("uv's answer cannot be read; upgrade uv")
	}
	pkg := lock.Packages[0]
	r := Release{Version: pkg.Version}
	for _, f := range append(pkg.Wheels, pkg.Sdist) {
		if r.Published.IsZero() || !f.UploadTime.IsZero() && f.UploadTime.Before(r.Published) {
			r.Published = f.UploadTime
		}
	}
	return r, nil
}

// unsatisfiable reports whether uv found no release, where another failure would be that of the index.
func unsatisfiable(err error) (*Failure, bool) {
	failure, ok := errors.AsType[*Failure](err)
	return failure, ok && failure.exitCode == 1
}

func (u uv) find(ctx context.Context, version string) (Release, error) {
	switch {
	case version == "latest":
		version = ""
	case version != "" && !strings.ContainsAny(version[:1], "<>~!"):
		version = "==" + version
	}
	r, err := u.resolve(ctx, version)
	if failure, ok := unsatisfiable(err); ok {
		const advice = "check the name and the version; one that has no wheel needs --install-scripts"
		return r, fmt.Errorf("the index has no such release; %s%s", advice, failure.said)
	}
	return r, err
}

func (u uv) before(ctx context.Context, version string, most int) ([]Release, error) {
	var releases []Release
	for len(releases) < most {
		r, err := u.resolve(ctx, "<"+version)
		if _, ok := unsatisfiable(err); ok {
			break
		}
		if err != nil {
			return nil, err
		}
		if parsed, ok := release.Parse(r.Version); !ok || parsed.Stable() {
			releases = append(releases, r)
		}
		version = r.Version
	}
	slices.Reverse(releases)
	return releases, nil
}

func (u uv) install(ctx context.Context, version string, asOf time.Time) (map[string]string, error) {
	p := u.client.Package
	args := []string{"tool", "install", p.Name + p.Extras + "==" + version}
	if !asOf.IsZero() {
		args = append(args, "--exclude-newer="+asOf.Format(time.RFC3339))
	}
	if _, err := u.uv(ctx, args...); err != nil {
		return nil, err
	}
	bin := filepath.Join(u.Dir, "bin")
	links, err := os.ReadDir(bin)
	programs := map[string]string{}
	for _, link := range links {
		programs[strings.TrimSuffix(link.Name(), ".exe")] = filepath.Join(bin, link.Name())
	}
	return programs, err
}

func (u uv) dependencies(ctx context.Context) (map[string][]string, error) {
	environments, _ := filepath.Glob(filepath.Join(u.Dir, "tools", "*", "pyvenv.cfg"))
	if len(environments) == 0 {
		return nil, errors.New("uv made no environment")
	}
	out, err := u.run(ctx, nil, "uv", "pip", "list", "--format=json", "--python", filepath.Dir(environments[0]))
	if err != nil {
		return nil, err
	}
	var installed []struct{ Name, Version string }
	err = json.Unmarshal(out, &installed)
	versions := map[string][]string{}
	for _, pkg := range installed {
		versions[pkg.Name] = []string{pkg.Version}
	}
	return versions, err
}
