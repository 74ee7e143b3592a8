// Package contract holds what a server lists, as a normalized snapshot, and
// stores snapshots as versioned files.
//
// JSON values in this package are nil, bool, string, json.Number, []any and
// map[string]any. A snapshot built by hand may hold other Go values, which mean
// what encoding/json writes for them; see Snapshot.Converted.
package contract

import (
	"maps"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// The versions of a contract's format. A file has the lowest that can hold it.
const (
	FormatVersion   = 1
	formatWithModes = 2
)

// A Snapshot is everything that a server offers its clients.
//
// A nil list, Instructions or Modes means that the source did not say, as with a saved
// tools/list reply; such a part is left out of comparisons.
type Snapshot struct {
	Server             map[string]any // serverInfo
	Protocol           string         // the revision spoken
	ClientCapabilities map[string]any // what the client declared
	Capabilities       map[string]any
	Instructions       *string
	// Eras lists the protocol eras in which the server was seen to answer. It is
	// nil if only that of Protocol was tried.
	Eras []Era
	// Departures lists where the server's conversations, in those eras, were against the
	// protocol. It is nil for a stored contract that has none, and if they were not looked for.
	Departures []Departure

	Tools, Prompts, ResourceTemplates, Resources, Skills []Item

	// Modes holds what the server offers when it is started in further ways, by their names. They have none of their own.
	Modes map[string]*Snapshot
	// OtherEra holds what the server offers in the era that is not Protocol's, if that differs. It is
	// stored and compared as a mode is, under a name such as "default@handshake".
	OtherEra *Snapshot

	extra map[string]any // keys of a contract that this release does not know
}

// An Item is one entry of a list, such as a tool.
type Item struct {
	// Name identifies the item: the name of a tool or prompt, or the URI or URI
	// template of a resource or skill. It is empty if the entry has none.
	Name string
	// Value is the whole entry; an object, unless the server is faulty.
	Value any
}

// Version returns the version that the server gave itself, or "".
func (s *Snapshot) Version() string {
	if s == nil {
		return ""
	}
	return jsonv.At[string](s.Server, "version")
}

// The keys of a snapshot's lists, as the protocol and contract files spell them.
const (
	ToolsKey             = "tools"
	PromptsKey           = "prompts"
	ResourceTemplatesKey = "resourceTemplates"
	ResourcesKey         = "resources"
	SkillsKey            = "skills"
)

// DeclaresSkills reports whether the server declares the extension that lists skills.
func (s *Snapshot) DeclaresSkills() bool {
	return jsonv.At[map[string]any](s.Capabilities, "extensions", "io.modelcontextprotocol/skills") != nil
}

// A List is one of a snapshot's lists.
type List struct {
	// Key names the list, as ToolsKey does.
	Key string
	// NameKey is the member of an entry that holds its Name, such as "uri".
	NameKey string
	// Items points at the snapshot's own field, so the list can be replaced through it.
	Items *[]Item
}

// Lists returns the snapshot's tools, prompts, resource templates, resources and skills,
// in that order. A nil snapshot has the lists of an empty one.
func (s *Snapshot) Lists() []List {
	if s == nil {
		s = &Snapshot{}
	}
	return []List{
		{Key: ToolsKey, NameKey: "name", Items: &s.Tools},
		{Key: PromptsKey, NameKey: "name", Items: &s.Prompts},
		{Key: ResourceTemplatesKey, NameKey: "uriTemplate", Items: &s.ResourceTemplates},
		{Key: ResourcesKey, NameKey: "uri", Items: &s.Resources},
		{Key: SkillsKey, NameKey: "uri", Items: &s.Skills},
	}
}

// objects returns the snapshot's fields that hold a JSON object, by their keys in a contract.
func (s *Snapshot) objects() map[string]*map[string]any {
	return map[string]*map[string]any{
		"serverInfo":         &s.Server,
		"capabilities":       &s.Capabilities,
		"clientCapabilities": &s.ClientCapabilities,
	}
}

// Bytes returns the snapshot as a contract file. Equal lists give equal bytes.
// The result is nil if the snapshot holds a value that Converted refuses.
func (s *Snapshot) Bytes() []byte {
	s, err := s.Converted()
	if err != nil {
		return nil
	}
	doc := s.document()
	version := FormatVersion
	if s.HasModes() {
		doc[modesKey] = s.modeDocuments(doc)
		version = formatWithModes
	}
	doc["formatVersion"] = version
	return jsonv.Indent(doc)
}

// document returns the members that a contract has for one mode.
func (s *Snapshot) document() map[string]any {
	doc := map[string]any{}
	maps.Copy(doc, s.extra)
	for key, object := range s.objects() {
		if *object != nil {
			doc[key] = *object
		}
	}
	if s.Protocol != "" {
		doc["protocolVersion"] = s.Protocol
	}
	if s.Eras != nil {
		doc[ErasKey] = eraValues(s.Eras)
	}
	if len(s.Departures) > 0 {
		doc[DeparturesKey] = departureValues(s.Departures)
	}
	if s.Instructions != nil {
		doc["instructions"] = *s.Instructions
	}
	for _, list := range s.Lists() {
		isImplied := list.Key == SkillsKey && len(s.Skills) == 0 && !s.DeclaresSkills()
		if *list.Items == nil || isImplied {
			continue
		}
		values := make([]any, len(*list.Items))
		for i, item := range *list.Items {
			values[i] = item.Value
		}
		doc[list.Key] = values
	}
	return doc
}
