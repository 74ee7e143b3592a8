package history

import (
	"errors"
	"fmt"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/release"
)

// taggedCheckout has these tags, of which v1.1.0 and v3.0.0 are on branches that were never merged.
func taggedCheckout(t *testing.T) *checkout {
	c := newCheckout(t)
	tag := func(names ...string) {
		c.commit()
		for _, name := range names {
			c.git("tag", "-m", "release", name)
		}
	}
	tag("v1.0.0", "notes/v0.9.0", "nightly")
	tag("v1.0.10", "v1", "v1.0")
	c.git("switch", "-qc", "side")
	c.write("file", "side")
	tag("v1.1.0")
	tag("v3.0.0")
	c.git("switch", "-q", "main")
	tag("v1.2.0rc1", "notes/v0.10.0")
	return c
}

func version(t *testing.T, name string) release.Version {
	v, ok := release.Parse(name)
	if !ok {
		t.Fatalf("%q is no version", name)
	}
	return v
}

func TestAServersReleases(t *testing.T) {
	c := taggedCheckout(t)
	c.git("tag", "v1.0.10.post1")
	releases, err := c.reader().Releases(c.dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ server, known, before, want string }{
		{"s", "", "v1.0.0", "[]"},
		{"s", "", "v1.0.10.post1", "[v1.0.0 v1.0.10]"},
		{"s", "", "1.2.0", "[v1.0.0 v1.0.10 v1.0.10.post1 v1.1.0]"},
		{"s", "", "v1.2.0rc2", "[v1.0.0 v1.0.10 v1.0.10.post1 v1.1.0]"},
		{"notes", "", "9.0.0", "[notes/v0.9.0 notes/v0.10.0]"},
		{"notes", "1.1.0", "9.0.0", "[notes/v0.9.0 notes/v0.10.0 v1.1.0]"},
		{"notes", "v1.0.1", "v1.0.1", "[notes/v0.9.0 notes/v0.10.0 v1.0.0]"},
	} {
		own := releases.Of(release.Server{Name: c.server}, release.Among(c.known)...)
		if got := fmt.Sprint(own.Before(version(t, c.before))); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if got := fmt.Sprint(releases.Where(func(r Release) bool { return !r.Merged })); got != "[v1.1.0 v3.0.0]" {
		t.Errorf("the tags of other branches are %s", got)
	}
}

func TestAShallowCloneHasNoKnownReleases(t *testing.T) {
	c := taggedCheckout(t)
	clone := t.TempDir()
	c.git("clone", "-q", "--depth=1", "file://"+c.dir, clone)
	if _, err := c.reader().Releases(clone); !errors.Is(err, ErrShallow) {
		t.Errorf("got %v", err)
	}
}
