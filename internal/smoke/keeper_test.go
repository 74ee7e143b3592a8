package smoke

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A keeper is a small record-keeping server, drawn at random. It shares no code with smoke.
type keeper struct {
	mutex sync.Mutex
	r     *rand.Rand

	noun, label, group string // as in note, title and status
	idParam, criteria  string
	naming, idStyle    int
	envelope, paging   int
	pageSize           int
	isStructured       bool

	records, users []object
	serial         int
	fault          string
	variant        int     // of the fault
	churn          float64 // the chance that the data changes before a call
}

var groups = []string{"gold", "basic", "trial"}

func pick[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

func newKeeper(seed, n uint64) *keeper {
	r := rand.New(rand.NewPCG(seed, n))
	k := &keeper{
		r:        r,
		noun:     pick(r, "note", "ticket", "customer", "invoice", "widget", "booking", "contact"),
		label:    pick(r, "title", "name", "subject"),
		group:    pick(r, "status", "tier", "category", "stage", "plan"),
		criteria: pick(r, "filter", "where", "query", "match"),
		naming:   r.IntN(4), idStyle: r.IntN(3), envelope: r.IntN(4), paging: r.IntN(3),
		pageSize: 4 + r.IntN(8), isStructured: r.IntN(2) == 0, variant: r.IntN(12),
	}
	k.idParam = pick(r, "id", k.noun+"_id", k.noun+"Id")
	if k.paging == 0 && k.envelope == 0 { // a bare list has no room for a cursor
		k.envelope = 1
	}
	for range 6 + r.IntN(14) {
		k.add(fmt.Sprint("Real ", k.serial), pick(r, groups...))
	}
	for i := range 30 {
		k.users = append(k.users, object{"id": k.id(i + 1), "name": fmt.Sprint("User ", i)})
	}
	return k
}

func (k *keeper) id(n int) any {
	return []any{float64(n), fmt.Sprint("r", n), fmt.Sprintf("%024x", n*7919)}[k.idStyle]
}

func (k *keeper) add(label, group any) object {
	k.serial++
	record := object{
		"id": k.id(k.serial), k.label: label, k.group: group, "body": "Text.", "created_at": "2026-01-01",
		"owner": object{"id": k.id(1), "name": "User 0"}, "workspace_id": "w1",
	}
	if k.r.IntN(2) == 0 {
		record["due"] = "May"
	}
	k.records = slices.Insert(k.records, 0, record)
	return record
}

// change does what the server's other users do.
func (k *keeper) change() {
	i := k.r.IntN(len(k.records))
	switch k.r.IntN(4) {
	case 0:
		k.add(fmt.Sprint("Real ", k.serial), pick(k.r, groups...))
	case 1:
		if len(k.records) > 3 {
			k.records = slices.Delete(k.records, i, i+1)
		}
	case 2:
		k.records[i][k.group] = pick(k.r, groups...)
	case 3:
		if _, has := k.records[i]["due"]; has {
			delete(k.records[i], "due")
		} else {
			k.records[i]["due"] = "June"
		}
	}
}

// name spells a tool's name in the server's style.
func (k *keeper) name(verb, noun string) string {
	camel := verb + strings.ToUpper(noun[:1]) + noun[1:]
	return []string{verb + "_" + noun, camel, noun + "-" + verb, "acme_" + verb + "_" + noun}[k.naming]
}

// A keeperTool has a role, by which tests find it.
type keeperTool struct {
	name       string
	properties object
	required   []string
	run        func(args object) (any, error)
}

var readRoles = []string{"list", "get", "find"}

func (k *keeper) tools() map[string]keeperTool {
	text, anything := object{"type": "string"}, object{"type": "object"}
	id := object{"type": []string{"integer", "string", "string"}[k.idStyle]}
	group := object{"type": "string", "enum": groups}
	plural := k.noun + "s"
	listing := object{k.group: group, "limit": object{"type": "integer", "minimum": 1, "maximum": 50}}
	listing[k.pageParam()] = []object{text, {"type": "integer"}, {"type": "integer", "default": 1}}[k.paging]
	byID := func(args object) object { return object{"id": args[k.idParam]} }
	by := func(field string, args object) object { return object{field: args[field]} }
	criteria := func(args object) object {
		given, _ := args[k.criteria].(object)
		return given
	}
	return map[string]keeperTool{
		"list": {k.name("list", plural), listing, nil, k.list},
		"get":  {k.name("get", k.noun), object{k.idParam: id}, []string{k.idParam}, k.get},
		"find": {k.name("find", plural), object{k.criteria: anything}, nil, func(args object) (any, error) {
			return object{"documents": k.matching(criteria(args))}, nil
		}},
		"create": {k.name("create", k.noun), object{k.label: text, k.group: group}, []string{k.label},
			func(args object) (any, error) { return k.add(args[k.label], firstOf(args[k.group], "gold")), nil }},
		"update": {k.name("update", k.noun), object{k.idParam: id, k.label: text, "body": text}, []string{k.idParam},
			func(args object) (any, error) { return k.update(byID(args), args) }},
		"update many": {k.name("update", "many"), object{k.criteria: anything, "update": anything}, []string{"update"},
			func(args object) (any, error) { return k.update(criteria(args), args["update"].(object)) }},
		"update by group": {k.name("edit", plural), object{k.group: group, k.label: text}, []string{k.label},
			func(args object) (any, error) { return k.update(by(k.group, args), by(k.label, args)) }},
		"update by label": {k.name("modify", k.noun), object{k.group: group, k.label: text}, []string{k.label},
			func(args object) (any, error) { return k.update(by(k.label, args), by(k.group, args)) }},
		"rename": {k.name("rename", k.noun), object{"old": text, k.label: text}, []string{k.label},
			func(args object) (any, error) { return k.update(object{k.label: args["old"]}, by(k.label, args)) }},
		"tag": {k.name("add", "tag"), object{k.idParam: id, "tag": text}, []string{k.idParam},
			func(args object) (any, error) { return k.update(byID(args), by("tag", args)) }},
		"delete": {k.name("delete", k.noun), object{k.idParam: id, "reason": text}, []string{k.idParam},
			func(args object) (any, error) { return k.remove(byID(args)) }},
		"delete many": {k.name("delete", "many"), object{k.criteria: anything, "comment": text}, nil,
			func(args object) (any, error) { return k.remove(criteria(args)) }},
		"delete user": {k.name("delete", "user"), object{"id": id}, []string{"id"}, func(args object) (any, error) {
			k.users = slices.DeleteFunc(k.users, func(user object) bool { return user["id"] == args["id"] })
			return object{"ok": true}, nil
		}},
	}
}

func (k *keeper) pageParam() string { return []string{"cursor", "offset", "page"}[k.paging] }

// matches applies criteria as a lax document store does: it passes over fields that records do not have.
func matches(record, criteria object) bool {
	for field, wanted := range criteria {
		operators, _ := wanted.(object)
		alternatives, _ := wanted.([]any)
		switch {
		case field == "$or":
			if !slices.ContainsFunc(alternatives, func(one any) bool { return matches(record, one.(object)) }) {
				return false
			}
		case wanted == nil || record[field] == nil:
		case operators["$ne"] != nil:
			if record[field] == operators["$ne"] {
				return false
			}
		case operators["$in"] != nil:
			if !slices.Contains(operators["$in"].([]any), record[field]) {
				return false
			}
		case record[field] != wanted:
			return false
		}
	}
	return true
}

func (k *keeper) matching(criteria object) []object {
	return slices.DeleteFunc(append([]object{}, k.records...), func(record object) bool {
		return !matches(record, criteria) && (k.fault != "ignored filter" || criteria["id"] != nil)
	})
}

func (k *keeper) update(criteria, values object) (any, error) {
	found := k.matching(criteria)
	for _, record := range found {
		for _, field := range []string{k.label, k.group, "body", "tag"} {
			record[field] = firstOf(values[field], record[field])
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	return object{"ok": true}, nil
}

func (k *keeper) remove(criteria object) (any, error) {
	for _, record := range k.matching(criteria) {
		k.records = slices.DeleteFunc(k.records, func(other object) bool { return other["id"] == record["id"] })
	}
	return object{"ok": true}, nil
}

func (k *keeper) get(args object) (any, error) {
	found := k.matching(object{"id": args[k.idParam]})
	if len(found) == 0 || k.fault == "wrong path" {
		return nil, errors.New([]string{"404 Not Found", "No such " + k.noun, "Nothing here"}[k.variant%3])
	}
	return k.shown(found[0]), nil
}

func (k *keeper) shown(record object) object {
	record = maps.Clone(record)
	if k.fault == "lost field" {
		delete(record, []string{k.label, "body", "created_at", "owner"}[k.variant%4])
	}
	return record
}

func (k *keeper) list(args object) (any, error) {
	if k.fault == "refused enum value" && args[k.group] == groups[k.variant%3] {
		wordings := []string{"Invalid value %q", "%q is not supported", "Cannot filter by %q", "400: bad request (%.0s)"}
		return nil, fmt.Errorf(wordings[k.variant%4], args[k.group])
	}
	found := k.matching(object{k.group: args[k.group]})
	size := int(firstOf(args["limit"], float64(k.pageSize)).(float64))
	start, _ := strconv.Atoi(fmt.Sprint(args[k.pageParam()]))
	if k.paging == 2 {
		start = max(start-1, 0) * size
	}
	if size < 1 || size > 50 {
		return nil, errors.New("limit must be between 1 and 50")
	}
	start = min(max(start, 0), len(found))
	end := min(start+size, len(found))
	page := object{"total": len(found)}
	if end < len(found) && k.paging == 0 {
		page["next_cursor"] = strconv.Itoa(end)
	}
	switch {
	case k.fault != "cut page":
	case k.variant%2 == 0 && start > 0: // only the first page is ever fetched
		end = start
		delete(page, "next_cursor")
	case k.variant%2 == 1: // each page lacks its last item
		end = max(end-1, start)
	}
	items := []object{}
	for _, record := range found[start:end] {
		items = append(items, k.shown(record))
	}
	page[[]string{"", "items", k.noun + "s", "results"}[k.envelope]] = items
	return []any{items, page, page, object{"success": true, "data": page}}[k.envelope], nil
}

func (k *keeper) call(name string, args object) (any, error) {
	if k.r.Float64() < k.churn {
		k.change()
	}
	if k.fault == "dead back end" {
		return nil, errors.New([]string{
			"connect ECONNREFUSED 127.0.0.1:5432", "psql: command not found", "Missing DATABASE_URL", "Something went wrong",
			"No database selected", "Invalid connection string",
		}[k.variant%6])
	}
	for role, t := range k.tools() {
		value, given := args[k.group].(string)
		if t.name == name && role == "list" && given && !slices.Contains(groups, value) {
			return nil, errors.New("invalid " + k.group)
		}
		if t.name == name {
			return t.run(args)
		}
	}
	return nil, errors.New("unknown tool")
}

func (k *keeper) answer(method, tool string, args object) object {
	if method == "initialize" {
		return object{
			"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "k"},
		}
	}
	if method == "tools/list" {
		var list []object
		all := k.tools()
		for _, role := range slices.Sorted(maps.Keys(all)) {
			t := all[role]
			list = append(list, object{
				"name": t.name, "description": "Does it.",
				"annotations": object{"readOnlyHint": slices.Contains(readRoles, role)},
				"inputSchema": object{
					"type": "object", "properties": t.properties, "required": append([]string{}, t.required...),
				},
			})
		}
		return object{"tools": list}
	}
	value, err := k.call(tool, args)
	if err != nil {
		return object{"isError": true, "content": []object{{"type": "text", "text": err.Error()}}}
	}
	encoded, _ := json.Marshal(value)
	result := object{"content": []object{{"type": "text", "text": string(encoded)}}}
	if _, isObject := value.(object); isObject && k.isStructured {
		result["structuredContent"] = value
	}
	return result
}

func (k *keeper) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	var message struct {
		ID     any
		Method string
		Params struct {
			Name      string
			Arguments object
		}
	}
	if json.NewDecoder(request.Body).Decode(&message) != nil || message.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	reply := object{"jsonrpc": "2.0", "id": message.ID}
	if slices.Contains([]string{"initialize", "tools/list", "tools/call"}, message.Method) {
		reply["result"] = k.answer(message.Method, message.Params.Name, message.Params.Arguments)
	} else {
		reply["error"] = object{"code": -32601, "message": "no such method"}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply) // the client may have left
}

// start pins the server, with a smoke_test block. stop ends it.
func (k *keeper) start(t *testing.T, block object) (r *rig, stop func()) {
	web := httptest.NewServer(k)
	encoded, _ := json.Marshal(block)
	return pinned(t, t.TempDir(), "url: "+web.URL, string(encoded)), web.Close
}

// locked runs a function between calls.
func (k *keeper) locked(run func()) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	run()
}
