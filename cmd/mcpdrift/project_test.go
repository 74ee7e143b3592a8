package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

const root = "../.."

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, c := range commands {
		out, err := exec.Command(testenv.Build(t, program), c.Name, "--help").Output()
		_, example, _ := strings.Cut(string(out), "Example:")
		if err != nil || !strings.Contains(example, "mcpdrift "+c.Name) {
			t.Errorf("%s: %v\n%s", c.Name, err, out)
		}
	}
}

func TestHelpSpellsARepeatedFlagOnce(t *testing.T) {
	const want = "--tag NAME\tadd NAME (may repeat)"
	if got := flagLine(valuesFlag("tag", "add `NAME`")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	flag := regexp.MustCompile(`--[a-z][a-z-]*`)
	documented := map[string]bool{}
	for _, page := range pages {
		text, _ := os.ReadFile(page)
		for _, name := range flag.FindAllString(string(text), -1) {
			documented[name] = true
		}
	}
	for _, c := range commands {
		for _, f := range c.VisibleFlags() {
			if !documented[longName(f)] {
				t.Errorf("no page names %s of %s", longName(f), c.Name)
			}
		}
	}
}

func TestDocLinks(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, other := range []string{"README.md", "CHANGELOG.md", "bench/README.md", "internal/schema/subset/README.md"} {
		pages = append(pages, filepath.Join(root, other))
	}
	for _, page := range pages {
		text, _ := os.ReadFile(page)
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor := match[2]; anchor != "" && !slices.Contains(anchors(target), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

// anchors returns the anchors that GitHub gives a page's headings.
func anchors(page string) []string {
	text, _ := os.ReadFile(page)
	punctuation := regexp.MustCompile(`[^\w -]`)
	var found []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(string(text), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		found = append(found, strings.ReplaceAll(words, " ", "-"))
	}
	return found
}
