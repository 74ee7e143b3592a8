package serve

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

// listKeys gives the list that each method asks for.
var listKeys = map[string]string{
	"tools/list":               contract.ToolsKey,
	"prompts/list":             contract.PromptsKey,
	"resources/list":           contract.ResourcesKey,
	"resources/templates/list": contract.ResourceTemplatesKey,
	"skills/list":              contract.SkillsKey,
}

// speaks is false only for an era in which the real server was tried, and did not answer.
func (p Pin) speaks(era contract.Era) bool {
	return p.Snapshot.Eras == nil || slices.Contains(p.Snapshot.Eras, era)
}

// revisions returns those of an era that the server speaks, the newest first.
func (p Pin) revisions(era contract.Era) []string {
	if !p.speaks(era) {
		return nil
	}
	known := slices.DeleteFunc(mcp.Revisions(), func(revision string) bool { return contract.EraOf(revision) != era })
	// The real server was offered the newest, and chose the pin's.
	return known[max(slices.Index(known, p.Snapshot.Protocol), 0):]
}

func (p Pin) supportedVersions() []any {
	var versions []any
	for _, revision := range slices.Concat(p.revisions(contract.Stateless), p.revisions(contract.Handshake)) {
		versions = append(versions, revision)
	}
	return versions
}

func (p Pin) unsupported(requested string) *jsonrpc.Error {
	refused := failure(mcp.CodeBadRevision, "Unsupported protocol version")
	refused.Data = jsonrpc.Encode(object{"requested": requested, "supported": p.supportedVersions()})
	return refused
}

// checkStateless returns the error for a request that lacks what stands in for a handshake, or nil.
func (p Pin) checkStateless(m jsonrpc.Message) *jsonrpc.Error {
	revision := mcp.RevisionOf(m)
	switch {
	case revision != "" && !slices.Contains(p.revisions(contract.Stateless), revision):
		return p.unsupported(revision)
	case lacksMeta(m):
		const format = "Invalid params: _meta needs %sprotocolVersion and %s"
		return failure(mcp.CodeInvalidParams, format, mcp.MetaPrefix, capabilitiesKey)
	}
	return nil
}

func lacksMeta(m jsonrpc.Message) bool {
	return mcp.RevisionOf(m) == "" || !jsonrpc.Members(m.Param("_meta"))[capabilitiesKey].IsObject()
}

// complete adds to a result what the stateless era wants of it.
func (p Pin) complete(result object, method string) {
	meta := object{serverInfoKey: p.serverInfo()}
	maps.Copy(meta, jsonv.At[object](result, "_meta"))
	result["_meta"] = meta
	result["resultType"] = "complete"
	if listKeys[method] != "" || slices.Contains([]string{mcp.MethodDiscover, "resources/read", "skills/get"}, method) {
		result["ttlMs"] = json.Number("0")
		result["cacheScope"] = "private"
	}
}

// acknowledge returns the notification that opens a subscription, with the part of it that the server declares.
func (p Pin) acknowledge(listen jsonrpc.Message) []byte {
	declared := p.capabilities()
	grantable := map[string]bool{
		"toolsListChanged":      jsonv.At[bool](declared, "tools", "listChanged"),
		"promptsListChanged":    jsonv.At[bool](declared, "prompts", "listChanged"),
		"resourcesListChanged":  jsonv.At[bool](declared, "resources", "listChanged"),
		"resourceSubscriptions": jsonv.At[bool](declared, "resources", "subscribe"),
	}
	granted := object{}
	for name, asked := range jsonrpc.Members(listen.Param("notifications")) {
		if grantable[name] {
			granted[name] = jsonrpc.Raw(asked)
		}
	}
	params := object{"_meta": object{subscriptionKey: jsonrpc.Raw(listen.ID)}, "notifications": granted}
	return jsonrpc.Encode(object{"jsonrpc": jsonrpc.Version, "method": methodAcknowledged, "params": params})
}

// greeting returns what both eras tell a client first.
func (p Pin) greeting() object {
	result := object{"capabilities": p.capabilities()}
	if instructions := p.Snapshot.Instructions; instructions != nil && *instructions != "" {
		result["instructions"] = *instructions
	}
	return result
}

// serverInfo makes do with the pin's name and label if it came from a saved list.
func (p Pin) serverInfo() object {
	if len(p.Snapshot.Server) > 0 {
		return p.Snapshot.Server
	}
	return object{"name": p.Name, "version": p.Label}
}

// capabilities goes by the lists if the pin came from a saved one.
func (p Pin) capabilities() object {
	if p.Snapshot.Capabilities != nil {
		return p.Snapshot.Capabilities
	}
	implied := object{"tools": object{}}
	if len(p.Snapshot.Prompts) > 0 {
		implied["prompts"] = object{}
	}
	if len(p.Snapshot.Resources)+len(p.Snapshot.ResourceTemplates) > 0 {
		implied["resources"] = object{}
	}
	return implied
}

// offers is false for a method that needs a capability which the server did not declare.
// Tools need none, since some servers forget to declare them.
func (p Pin) offers(method string) bool {
	family, _, _ := strings.Cut(method, "/")
	switch family {
	case "prompts", "resources", "logging":
		return p.capabilities()[family] != nil
	case "skills":
		return p.Snapshot.DeclaresSkills()
	case "completion":
		return p.capabilities()["completions"] != nil
	}
	return true
}

// list gives one of the pin's lists, as a single page.
func (p Pin) list(key string, m jsonrpc.Message) (object, *jsonrpc.Error) {
	if m.Param("cursor").String() != "" {
		return nil, failure(mcp.CodeInvalidParams, "Invalid params: unknown cursor")
	}
	lists := p.Snapshot.Lists()
	wanted := lists[slices.IndexFunc(lists, func(list contract.List) bool { return list.Key == key })]
	entries := []any{}
	for _, item := range *wanted.Items {
		entries = append(entries, asListed(item))
	}
	return object{key: entries}, nil
}

// skill answers skills/get.
func (p Pin) skill(m jsonrpc.Message) (object, *jsonrpc.Error) {
	uri := m.Param("uri").Str
	i := slices.IndexFunc(p.Snapshot.Skills, func(skill contract.Item) bool { return skill.Name == uri })
	if i < 0 {
		return nil, failure(mcp.CodeInvalidParams, "Unknown skill: %s", uri)
	}
	return object{"skill": asListed(p.Snapshot.Skills[i])}, nil
}

// asListed returns an entry without what pinning added to it.
func asListed(item contract.Item) any {
	if _, added := jsonv.Get(item.Value, contract.ShadowedKey); !added {
		return item.Value
	}
	entry := maps.Clone(jsonv.At[object](item.Value))
	delete(entry, contract.ShadowedKey)
	return entry
}
