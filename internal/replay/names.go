package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
)

// names says which calls are one server's, and which of its tools they call.
type names struct {
	own []string // the server's names and addresses, sanitized
	// complete says that the user has listed them, so that any other address is another server's.
	complete  bool
	tools     map[string]string // the contract's name, by that or by the config's other name for it
	respelled map[string]string // the same, by the name that a model was given
}

func newNames(s setup, lists fit.Lists) names {
	n := names{complete: len(s.config.Names) > 0, tools: map[string]string{}, respelled: map[string]string{}}
	for _, name := range slices.Concat([]string{s.name}, s.config.Names, []string{s.host}) {
		if name != "" {
			n.own = append(n.own, tool.Sanitize(name))
		}
	}
	for _, list := range lists {
		for name := range list {
			n.tools[name] = name
		}
	}
	// Of two tools that are respelled alike, the first in order counts.
	for _, name := range slices.Sorted(maps.Keys(n.tools)) {
		if plain := tool.ForModels(name); plain != name && n.respelled[plain] == "" {
			n.respelled[plain] = name
		}
	}
	maps.Copy(n.tools, s.config.Tools)
	return n
}

func (n names) isOwn(server string) bool {
	return slices.ContainsFunc(n.own, func(own string) bool { return tool.SameServer(server, own) })
}

// resolve takes a client's prefix off the name of c's tool.
func (n names) resolve(c *trace.Call) {
	if name, ok := n.tools[c.Tool]; ok {
		c.Tool = name
		return
	}
	if c.Source == trace.Connection {
		return // the server got this very name
	}
	if server, name, ok := n.split(c.Tool); ok {
		c.Server = server
		c.Tool = name
	}
	c.Tool = cmp.Or(n.tools[c.Tool], n.respelled[c.Tool], c.Tool)
}

// split knows mcp__SERVER__TOOL and SERVER__TOOL for any server. For this one it
// also knows a single _, -, ., / or :, with or without mcp before it.
func (n names) split(full string) (server, name string, ok bool) {
	bare := full
	if strings.HasPrefix(full, "mcp_") || strings.HasPrefix(full, "mcp-") {
		bare = strings.TrimLeft(full[len("mcp"):], "_-")
	}
	for _, qualified := range []string{full, bare} {
		for _, own := range n.own {
			if name, ok := n.cutServer(qualified, own); ok {
				return qualified[:len(own)], name, true
			}
		}
	}
	server, name, ok = strings.Cut(bare, "__")
	return server, name, ok && server != "" && name != ""
}

// cutServer returns the tool's name, if qualified is one of this server's names, a separator, and that.
func (n names) cutServer(qualified, own string) (name string, ok bool) {
	if len(qualified) <= len(own)+1 || tool.Sanitize(qualified[:len(own)]) != own {
		return "", false
	}
	rest := qualified[len(own):]
	if name, ok := strings.CutPrefix(rest, "__"); ok {
		return name, true
	}
	separated := strings.ContainsRune("_-./:", rune(rest[0]))
	name = rest[1:]
	// In notes_v2__search, the server is notes_v2 and not notes.
	return name, separated && (n.tools[name] != "" || !strings.Contains(name, "__"))
}

// owns reports whether a resolved call went to this server.
func (n names) owns(c *trace.Call) bool {
	switch {
	case c.Server != "":
		return n.isOwn(c.Server)
	case c.Peer != "" && n.isOwn(c.Peer):
		return true
	case c.Peer != "" && n.complete:
		return false
	case n.tools[c.Tool] != "" || c.Tool == "" || c.Source == trace.Connection:
		return true
	}
	// No version lists the tool. If something answered to the name, that was another server.
	switch c.Outcome {
	case trace.Failed:
		return c.Error == "" || fault.Diagnose(c.Tool, c.Code, c.Error).Rejected
	case trace.Succeeded:
		// A span with no result and no address does not show that anything answered.
		return c.Source == trace.Telemetry && c.Result == "" && c.Peer == ""
	}
	return !c.Opaque
}
