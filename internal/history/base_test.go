package history

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func (c *checkout) location() Location { return Location{Home: c.dir, Contracts: c.store().Dir} }

func (c *checkout) base(ref string) (*Base, error) {
	archive, err := c.reader().Archive(c.location())
	if err != nil {
		return nil, err
	}
	return archive.Base(ref)
}

func (c *checkout) mergeBase(ref string) (string, error) {
	archive, err := c.reader().Archive(c.location())
	c.must(err)
	return archive.MergeBase(ref)
}

// toolAt returns the tool of the server's baseline at a ref, or else the error's text.
func (c *checkout) toolAt(ref string) string {
	base, err := c.base(ref)
	if err != nil {
		return err.Error()
	}
	folder, err := base.Find("s")
	if err != nil {
		return err.Error()
	}
	snapshot, _, err := folder.Store.Load(folder.Name, "")
	if err != nil {
		return err.Error()
	}
	return snapshot.Tools[0].Name
}

func (c *checkout) link(target, name string) {
	if err := os.Symlink(target, c.path(name)); err != nil {
		c.Skip(err)
	}
}

func (c *checkout) move(from, to string) { c.must(os.Rename(c.path(from), c.path(to))) }

// addSubmodule puts the contracts in a submodule whose one commit pins a tool, and returns its checkout.
func (c *checkout) addSubmodule(tool string) *checkout {
	origin := newCheckout(c.TB)
	origin.contracts = "."
	origin.release("1", tool)
	c.git("submodule", "add", "-q", origin.dir, "contracts")
	return &checkout{TB: c.TB, dir: c.path("contracts"), contracts: "."}
}

// Each case commits the tool "old", rearranges the folders, and is then given the tool "new".
func TestBaseIsNeverTheWorkingTree(t *testing.T) {
	cases := map[string]struct {
		arrange func(c *checkout)
		want    string
	}{
		"in place": {func(c *checkout) { c.release("1", "old") }, "old"},
		"moved": {func(c *checkout) {
			c.release("1", "old")
			c.move("contracts", "api")
			c.contracts = "api"
		}, "old"},
		"moved, with a link left behind": {func(c *checkout) {
			c.release("1", "old")
			c.move("contracts", "api")
			c.link("api", "contracts")
			c.contracts = "api"
		}, "old"},
		"one of two moved": {func(c *checkout) {
			for _, c.contracts = range []string{"a", "b"} {
				c.release("1", "old")
			}
			c.git("rm", "-rq", "a", "b")
			c.contracts = "c"
		}, "may have moved here from main:a/s or from main:b/s"},
		"another project's": {func(c *checkout) {
			c.release("1", "old")
			c.contracts = "other/contracts"
		}, "no contract"},
		"a link that is pointed elsewhere": {func(c *checkout) {
			c.pin("1", "old")
			c.move("contracts", "a")
			c.link("a", "contracts")
			c.commit()
			c.must(os.Remove(c.path("contracts")))
			c.write("b/.keep", "")
			c.link("b", "contracts")
		}, "old"},
		"a link for the server": {func(c *checkout) {
			c.pin("1", "old")
			c.move("contracts/s", "a")
			c.link("../a", "contracts/s")
			c.commit()
		}, "old"},
		"a link to another repository": {func(c *checkout) {
			c.link(newCheckout(c.TB).dir, "contracts")
			c.commit()
		}, "which the commit does not hold"},
		"a submodule whose own main has moved on": {func(c *checkout) {
			submodule := c.addSubmodule("old")
			c.commit()
			submodule.release("1", "new")
		}, "old"},
		"a submodule that lacks the commit": {func(c *checkout) {
			c.addSubmodule("old")
			c.git("update-index", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",contracts")
			c.git("commit", "-qm", "ahead")
		}, "the submodule contracts lacks the commit 1111"},
		"a folder that became a submodule": {func(c *checkout) {
			c.release("1", "old")
			c.git("rm", "-rq", "contracts")
			c.addSubmodule("new")
		}, "old"},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t)
			test.arrange(c)
			c.pin("1", "new")
			got := c.toolAt("main")
			if got != test.want && (test.want == "old" || !strings.Contains(got, test.want)) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestBaseReadsOtherFiles(t *testing.T) {
	c := newCheckout(t)
	c.write("mcpdrift.yaml", "then")
	c.release("1", "a")
	c.write("mcpdrift.yaml", "now")
	base, err := c.base("main")
	c.must(err)
	if content, err := base.ReadFile(c.path("mcpdrift.yaml")); string(content) != "then" {
		t.Errorf("got %q, %v", content, err)
	}
	if _, err := base.ReadFile(c.path("mcpdrift.yaml/none")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("for a missing file, the error is %v", err)
	}
}

func TestMergeBase(t *testing.T) {
	c := newCheckout(t)
	c.release("1", "parted")
	c.git("branch", "behind")
	c.release("1", "ahead")
	c.git("switch", "-q", "behind")
	c.release("1", "own")
	ref, err := c.mergeBase("main")
	c.must(err)
	if got := c.toolAt(ref); got != "parted" {
		t.Errorf("the merge base has %q", got)
	}

	c.git("clone", "-q", "--depth=1", "--no-single-branch", "file://"+c.dir, "shallow")
	c.dir = c.path("shallow")
	_, err = c.mergeBase("main")
	if err == nil || !strings.Contains(err.Error(), "--unshallow") {
		t.Errorf("in a shallow clone, the error is %v", err)
	}
}
