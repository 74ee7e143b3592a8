package history

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
)

// wantPast checks the past, each pin written as "LABEL TOOL [dayN] [stored] [TAG...]".
func (c *checkout) wantPast(want ...string) *Past {
	c.Helper()
	past, err := c.reader().Past(c.store(), "s")
	c.must(err)
	c.must(past.AddTags())
	var got []string
	for _, pin := range past.Pins {
		words := []string{pin.Label, pin.Snapshot.Tools[0].Name}
		if pin.Commit != "" {
			words = append(words, fmt.Sprint("day", pin.Date.YearDay()))
		}
		if pin.Stored {
			words = append(words, "stored")
		}
		for _, tag := range pin.Tags {
			words = append(words, tag.Name)
		}
		got = append(got, strings.Join(words, " "))
	}
	if !slices.Equal(got, want) {
		c.Errorf("the past is\n%q, want\n%q", got, want)
	}
	return past
}

func (c *checkout) wantGap(past *Past, words string) {
	c.Helper()
	gaps := strings.Join(past.Gaps, "\n")
	if !strings.Contains(gaps, words) || (words == "") != (gaps == "") {
		c.Errorf("the gaps are %q, want %q", gaps, words)
	}
}

func TestPastOfOneLabel(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		c := newCheckout(t, "--object-format="+format)
		c.release("1", "a")
		c.git("tag", "v1")
		c.commit()
		c.git("tag", "-am", "release", "v1.1")
		c.release("1", "b")
		c.release("1", "a")
		c.git("tag", "v2")
		c.pin("1", "c")
		past := c.wantPast("1 a day1 v1 v1.1", "1 b day3", "1 a day4 v2", "1 c stored")
		c.wantGap(past, "")
		if got := past.Pins[1].Ref(); got != "git:"+c.git("rev-parse", "--short=10", "HEAD^") {
			t.Errorf("a replaced pin is named %s", got)
		}
	}
}

func TestRecordingErasIsNoStep(t *testing.T) {
	c := newCheckout(t)
	releaseWith := func(eras ...contract.Era) {
		snapshot, _, err := c.store().Load("s", "1")
		c.must(err)
		snapshot.Eras = eras
		_, err = c.store().Save("s", "1", snapshot)
		c.must(err)
		c.commit()
	}
	c.release("1", "a")
	c.git("tag", "v1")
	releaseWith(contract.Handshake, contract.Stateless)
	c.git("tag", "v2")
	c.wantPast("1 a day1 stored v1 v2")
	releaseWith(contract.Stateless)
	c.wantPast("1 a day1 v1 v2", "1 a day3 stored")
}

func TestPastWithoutCommits(t *testing.T) {
	for _, c := range []*checkout{newCheckout(t), {TB: t, dir: t.TempDir()}} {
		if _, err := c.reader().Past(c.store(), "s"); !errors.Is(err, contract.ErrNotPinned) {
			t.Errorf("with no pin, the error is %v", err)
		}
		c.pin("1", "a")
		c.pin("2", "b")
		c.wantGap(c.wantPast("1 a stored", "2 b stored"), "")
	}
}

func TestPastKeepsTheOrderOfStoredVersions(t *testing.T) {
	c := newCheckout(t)
	c.pin("2", "b")
	c.release("3", "c")
	c.pin("3", "d")
	c.release("4", "e")
	c.pin("1", "a")
	c.write("contracts/s/versions.txt", "1\n2\n3\n4\n")
	c.commit()
	c.must(os.Remove(c.path("contracts/s/2.json")))
	c.write("contracts/s/versions.txt", "1\n3\n4\n")
	c.wantPast("1 a day3 stored", "2 b day1", "3 c day1", "3 d day2 stored", "4 e day2 stored")
}

func TestPastCountsABranchWhenItIsMerged(t *testing.T) {
	c := newCheckout(t)
	c.release("1", "a")
	c.git("switch", "-qc", "branch")
	c.release("1", "draft")
	c.write("contracts/s/accepted/why", "")
	c.release("1", "b")
	c.git("tag", "v2")
	c.git("switch", "-q", "main")
	c.day = 9
	c.git("merge", "--no-ff", "-m", "merge", "branch")
	past := c.wantPast("1 a day1", "1 b day9 stored v2")
	if got := past.Pins[1].Added; !slices.Equal(got, []string{"accepted/why"}) {
		t.Errorf("the merge added %q", got)
	}
}

func TestPastFollowsAMove(t *testing.T) {
	c := newCheckout(t)
	c.release("1", "a")
	c.git("tag", "v1")
	c.release("1", "b")
	c.must(os.Rename(c.path("contracts"), c.path("new [place]")))
	c.contracts = "new [place]"
	c.wantPast("1 a day1 v1", "1 b day2 stored")
	c.commit()
	c.release("1", "c")
	c.wantPast("1 a day1 v1", "1 b day2", "1 c day4 stored")
}

func TestPastIgnoresLineEnds(t *testing.T) {
	c := newCheckout(t)
	c.release("1", "a")
	data, err := os.ReadFile(c.path("contracts/s/1.json"))
	c.must(err)
	c.write("contracts/s/1.json", strings.ReplaceAll(string(data), "\n", "\r\n"))
	c.wantPast("1 a day1 stored")
}

func TestPastTellsOfItsGaps(t *testing.T) {
	c := newCheckout(t)
	c.release("1", "a")
	c.write("contracts/s/1.json", "<<<<<<< HEAD\n")
	c.commit()
	c.release("1", "b")
	c.wantGap(c.wantPast("1 a day1", "1 b day3 stored"), "cannot be read at 1 commit")

	c.git("clone", "-q", "--depth=1", "file://"+c.dir, "shallow")
	c.contracts = "shallow/contracts"
	c.wantGap(c.wantPast("1 b day3 stored"), "shallow clone")

	c.git("init", "-q", "shallow/contracts/s")
	c.wantGap(c.wantPast("1 b stored"), "a repository of its own")

	t.Setenv("PATH", "")
	c.wantGap(c.wantPast("1 b stored"), "commits were not read")
}

func TestPastInAHook(t *testing.T) {
	c := newCheckout(t)
	c.release("1", "a")
	c.release("1", "b")
	t.Setenv("GIT_DIR", c.path(".git"))
	c.wantPast("1 a day1", "1 b day2 stored")
}

// The reference is git's own log of each folder.
func TestServersShareOneWalk(t *testing.T) {
	c := newCheckout(t)
	random := rand.New(rand.NewPCG(1, 1))
	names := []string{"a", "b", "c"}
	for i := range 12 {
		c.write("elsewhere", fmt.Sprint(i))
		for _, name := range names {
			if i == 11 || random.IntN(3) == 0 {
				c.write("contracts/"+name+"/1.json", fmt.Sprintf(`[{"name": "t%d"}]`, i))
			}
		}
		c.commit()
	}
	reader := c.reader()
	for _, name := range names {
		past, err := reader.Past(c.store(), name)
		c.must(err)
		var got []string
		for _, pin := range past.Pins {
			got = append(got, pin.Commit)
		}
		if want := strings.Fields(c.git("rev-list", "--reverse", "HEAD", "--", "contracts/"+name)); !slices.Equal(got, want) {
			t.Errorf("%s was pinned in %v, want %v", name, got, want)
		}
	}
}

// Contracts share the tools that they have in common, which must not respell a number.
func TestPastKeepsEachSpelling(t *testing.T) {
	c := newCheckout(t)
	for _, number := range []string{"1.0", "1"} {
		c.write("contracts/s/1.json", `[{"name": "a", "size": `+number+`}]`)
		c.commit()
	}
	past := c.wantPast("1 a day1", "1 a day2 stored")
	if got := string(past.Pins[0].Snapshot.Bytes()); !strings.Contains(got, "1.0") {
		t.Errorf("the first pin is %s", got)
	}
}
