// Package release reads the names that releases go by: versions, and tags that hold one.
package release

import (
	"cmp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Version is a version with what its tag puts before it.
type Version struct {
	*semver.Version
	// Prefix is the text before the number, such as "v", "notes/v" or "@acme/notes@".
	Prefix string
	// Number is the rest as it was written, such as "2.0.0rc1".
	Number string
}

// String returns the version as it was written.
func (v Version) String() string { return v.Prefix + v.Number }

// Stable reports whether v is no prerelease.
func (v Version) Stable() bool { return v.Prerelease() == "" }

// Where a number may start in a tag. Three parts are tried first, so that python-3.12-v1.0.0 is 1.0.0.
var (
	threeParts = text.LazyRegexp(`^((?:.*?[-_/@])??[vV]?)(\d+\.\d+\.\d+.*)$`)
	twoParts   = text.LazyRegexp(`^((?:.*?[-_/@])??[vV]?)(\d+\.\d+.*)$`)
	onePart    = text.LazyRegexp(`^(v?)(\d.*)$`)
)

// Parse reads a semantic version or a Python one, alone or at the end of a tag:
// 2.0.0, v2.0, 2.0.0rc1, notes/v2.0.0, @acme/notes@2.0.0 or mcp-s3-v1.1.0.
func Parse(name string) (Version, bool) {
	for _, parts := range [][]string{
		threeParts().FindStringSubmatch(name), twoParts().FindStringSubmatch(name), onePart().FindStringSubmatch(name),
	} {
		if parts == nil {
			continue
		}
		number, err := semver.NewVersion(fromPython(parts[2]))
		if err == nil {
			return Version{Version: number, Prefix: parts[1], Number: parts[2]}, true
		}
	}
	return Version{}, false
}

// pythonVersion matches PEP 440's forms: the release, then a phase and its number, post, dev and the local part.
var pythonVersion = text.LazyRegexp(
	`^(\d+(?:\.\d+){0,2})(?:\.?(a|b|rc|alpha|beta)\.?(\d*))?(\.post\d+)?(?:\.dev(\d+))?(\+.+)?$`)

// fromPython spells a Python version as a semantic one that sorts alike. Any other is returned as it is.
// A post-release counts as its release, since it may change no code.
func fromPython(number string) string {
	parts := pythonVersion().FindStringSubmatch(number)
	if parts == nil {
		return number
	}
	release := parts[1]
	phase := parts[2]
	isPost := parts[4] != ""
	dev := parts[5]
	switch {
	case phase != "":
		longNames := map[string]string{"a": "alpha", "b": "beta"}
		return release + "-" + cmp.Or(longNames[phase], phase) + "." + withoutZeros(parts[3])
	case dev != "" && !isPost:
		return release + "-0.dev." + withoutZeros(dev) // a number sorts before "alpha"
	}
	return release
}

func withoutZeros(digits string) string { return cmp.Or(strings.TrimLeft(digits, "0"), "0") }

// Order compares two versions. Of equal ones, a post-release or a later build comes last, as 1.0.0.post1 after 1.0.0.
func (v Version) Order(other Version) int {
	return cmp.Or(v.Compare(other.Version), cmp.Compare(len(v.build()), len(other.build())), cmp.Compare(v.build(), other.build()))
}

// build returns what tells a version from others that are equal to it, or "".
func (v Version) build() string {
	if _, post, isPost := strings.Cut(v.Number, ".post"); isPost {
		return post
	}
	_, metadata, _ := strings.Cut(v.Number, "+")
	return metadata
}

// Among returns those of some labels that are versions.
func Among(labels ...string) []Version {
	var versions []Version
	for _, label := range labels {
		if version, ok := Parse(label); ok {
			versions = append(versions, version)
		}
	}
	return versions
}
