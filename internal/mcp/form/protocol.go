package form

import (
	"encoding/json"
	"maps"
	"math/big"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// Entry returns the form of a list's entries, apart from their names and a tool's schemas.
func Entry(list string) Form { return entries[list] }

var entries = map[string]Form{
	contract.ToolsKey: entryWith(Members{
		"annotations": objectWith(Members{
			"title":           String,
			"readOnlyHint":    Boolean,
			"destructiveHint": Boolean,
			"idempotentHint":  Boolean,
			"openWorldHint":   Boolean,
		}),
		"execution": objectWith(Members{"taskSupport": among("forbidden", "optional", "required")}),
	}),
	contract.PromptsKey: entryWith(Members{
		"arguments": ArrayOf(objectWith(Members{"name": required(String), "description": String, "required": Boolean})),
	}),
	contract.ResourceTemplatesKey: entryWith(Members{
		"name":        required(String),
		"mimeType":    String,
		"annotations": resourceAnnotations,
	}),
	contract.ResourcesKey: entryWith(Members{
		"name":        required(String),
		"mimeType":    String,
		"size":        Number,
		"annotations": resourceAnnotations,
	}),
	contract.SkillsKey: objectWith(Members{
		"frontmatter": required(objectWith(Members{"name": required(String), "description": required(String)})),
		"_meta":       Object,
	}),
}

// entryWith adds the members that the entries of the core lists share.
func entryWith(own Members) Form {
	maps.Copy(own, Members{"title": String, "description": String, "icons": icons, "_meta": Object})
	return objectWith(own)
}

var (
	icons = ArrayOf(objectWith(Members{
		"src":      required(String),
		"mimeType": String,
		"sizes":    ArrayOf(String),
		"theme":    among("light", "dark"),
	}))
	resourceAnnotations = objectWith(Members{
		"audience":     ArrayOf(among("user", "assistant")),
		"priority":     Number.only("a number from 0 to 1", isFraction),
		"lastModified": String.only("a date and time with a zone", isTimestamp),
	})
)

// WholeEntry is Entry with the entry's name, and with the roots of a tool's schemas as an era wants them.
func WholeEntry(list contract.List, era contract.Era) Form {
	members := maps.Clone(entries[list.Key].members)
	members[list.NameKey] = required(String)
	if list.Key != contract.ToolsKey {
		return objectWith(members)
	}
	root := Members{"type": required(among("object"))}
	members["inputSchema"] = required(objectWith(root))
	members["outputSchema"] = Object
	if era == contract.Handshake {
		root["properties"] = mapOf(Object)
		root["required"] = ArrayOf(String)
		members["outputSchema"] = objectWith(root)
	} else {
		delete(members, "execution")
	}
	return objectWith(members)
}

// Error is the form of a JSON-RPC error.
var Error = objectWith(Members{"code": required(integer), "message": required(String)})

// Offer is the form of a result of server/discover that offers no stateless revision.
var Offer = objectWith(Members{"_meta": Object, "supportedVersions": required(ArrayOf(String))})

// Opening returns the form of the result of initialize, or of server/discover.
func Opening(era contract.Era) Form {
	if era == contract.Handshake {
		return initializeResult
	}
	return discoverResult
}

var (
	initializeResult = objectWith(Members{
		"_meta":        Object,
		"capabilities": capabilitiesWith(Members{"tasks": tasks}),
		"serverInfo":   required(implementation),
		"instructions": String,
	})
	discoverResult = cacheable(Members{
		"_meta":             objectWith(Members{"io.modelcontextprotocol/serverInfo": implementation}),
		"capabilities":      capabilitiesWith(Members{}),
		"supportedVersions": ArrayOf(String),
		"instructions":      String,
	})
	implementation = objectWith(Members{
		"name":        required(String),
		"version":     required(String),
		"title":       String,
		"description": String,
		"websiteUrl":  String,
		"icons":       icons,
	})
	tasks = objectWith(Members{
		"list":     Object,
		"cancel":   Object,
		"requests": objectWith(Members{"tools": objectWith(Members{"call": Object})}),
	})
)

// capabilitiesWith adds the capabilities that both eras have.
func capabilitiesWith(own Members) Form {
	maps.Copy(own, Members{
		"tools":        objectWith(Members{"listChanged": Boolean}),
		"prompts":      objectWith(Members{"listChanged": Boolean}),
		"resources":    objectWith(Members{"listChanged": Boolean, "subscribe": Boolean}),
		"logging":      Object,
		"completions":  Object,
		"experimental": mapOf(Object),
		"extensions":   mapOf(Object),
	})
	return required(objectWith(own))
}

// Page returns the form of a page of any list, apart from its entries.
func Page(era contract.Era) Form {
	members := Members{"_meta": Object, "nextCursor": String}
	if era == contract.Handshake {
		members["ttlMs"] = integer // a client of both eras reads these in either
		members["cacheScope"] = String
		return objectWith(members)
	}
	return cacheable(members)
}

// cacheable adds what the stateless era wants of a result that may be kept.
func cacheable(own Members) Form {
	maps.Copy(own, Members{
		"resultType": required(among("complete")),
		"ttlMs":      required(integer.only("an integer, not negative", isCount)),
		"cacheScope": required(among("public", "private")),
	})
	return objectWith(own)
}

func isFraction(v any) bool {
	value := jsonv.Rat(jsonv.At[json.Number](v))
	return value != nil && value.Sign() >= 0 && value.Cmp(big.NewRat(1, 1)) <= 0
}

// isCount reports whether a number is one that JavaScript can count to.
func isCount(v any) bool {
	value := jsonv.Rat(jsonv.At[json.Number](v))
	return value != nil && value.Sign() >= 0 && value.Num().BitLen() <= 53
}

func isTimestamp(v any) bool {
	_, err := time.Parse(time.RFC3339, jsonv.At[string](v))
	return err == nil
}
