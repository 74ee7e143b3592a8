package release

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// Series names the line of releases that v belongs to. It is the prefix without
// its "v" and separator: "" for v2.0.0, and "@acme/notes" for @acme/notes@2.0.0.
func (v Version) Series() string { return series(v.Prefix) }

const separators = "-_/@"

func series(prefix string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(prefix, "v"), "V")
	if stem == "" || strings.TrimRight(stem, separators) != stem {
		prefix = stem // the "v" stood alone, and was not the end of a name such as "csv"
	}
	return strings.TrimRight(prefix, separators)
}

// A Server is what tells one server's tags from others'.
type Server struct {
	Name string
	// TagPrefix, if set, is what its tags start with. Otherwise they are told by Name.
	TagPrefix string
	// Vendor says that it is released elsewhere, so that only TagPrefix can make a tag its own.
	Vendor bool
	// Peers are released with it, so that their tags are its tags too.
	Peers []Server
}

// A Claim says how surely a tag is a server's.
type Claim int

// The claims, weakest first.
const (
	Foreign Claim = iota // the tag names something else
	Shared               // it names nothing, as v2.0.0 does, and so speaks for every server
	Generic              // it names some server, as mcp-v2.0.0 does
	Own                  // it names this server
)

// Claim returns how surely the tag v speaks for the server.
func (s Server) Claim(v Version) Claim {
	claim := s.ownClaim(v)
	for _, peer := range s.Peers {
		claim = max(claim, peer.ownClaim(v))
	}
	return claim
}

func (s Server) ownClaim(v Version) Claim {
	named := subject(v.Series())
	switch {
	case s.TagPrefix != "" && series(s.TagPrefix) == v.Series():
		return Own
	case s.TagPrefix != "" || s.Vendor:
		return Foreign
	case named == "" && text.HasWord(v.Series(), serverWords...):
		return Generic
	case named == "":
		return Shared
	case named == subject(s.Name):
		return Own
	}
	return Foreign
}

// Words that do not tell one server from another.
var (
	serverWords  = []string{"mcp", "server", "servers"}
	releaseWords = []string{"release", "releases", "rel", "version"}
)

// subject returns what a series or a server's name is about: "notes" for @acme/notes-mcp
// and for @notes/server. It is empty if no word tells.
func subject(name string) string {
	isFiller := func(word string) bool {
		return slices.Contains(serverWords, word) || slices.Contains(releaseWords, word)
	}
	for _, segment := range slices.Backward(strings.Split(name, "/")) {
		words := slices.DeleteFunc(text.Words(segment), isFiller)
		if len(words) > 0 {
			return strings.Join(words, "")
		}
	}
	return ""
}
