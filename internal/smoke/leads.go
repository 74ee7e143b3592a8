package smoke

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// The bounds on what is kept of one result.
const (
	mostLeads     = 200
	mostItems     = 20 // of one list
	longestLead   = 300
	deepestRecord = 8
)

// pathField is the field of every lead that is a path.
const pathField = "path"

// A lead is a value in a result that may name something which another read can fetch.
type lead struct {
	value any    // a string or a number
	field string // the name that it had, folded; "" for an item or a line by itself
	about string // words for what kind of thing it belongs to

	source *probe // whose plain call gave it
	item   int    // counts the result's listed records from 1, to the one that has it; 0 if none does
}

// A leadFinder collects the leads in one result.
type leadFinder struct {
	leads  []lead
	source *probe
	items  int
}

// A finderPlace says where in a result the finder is.
type finderPlace struct {
	field, about string
	folder       string // the path that names here are relative to, or ""
	depth, item  int
}

// findLeads returns the leads in the reply to the plain call.
func (p *probe) findLeads() []lead {
	at := finderPlace{about: p.action.Name, folder: pathArgument(p.args)}
	if at.folder != "" && !lists(p.action) {
		return nil // a file's content is nobody's directions
	}
	f := &leadFinder{source: p}
	if isProse(p.plain) {
		if lists(p.action) || p.guessed == nil {
			f.readProse(p.plain.Text, at)
		}
		return f.leads
	}
	data := p.plain.Data()
	if inText, err := jsonv.Decode([]byte(p.plain.Text)); err == nil && wrapsText(data, p.plain.Text) {
		data = inText
	}
	f.readJSON(data, at)
	return f.leads
}

// lists reports whether an action's name says that it returns several things.
func lists(a call.Action) bool {
	return vocab.HasVerb(a.Name, vocab.List, vocab.Search) && !text.HasWord(a.Name, "query", "lookup")
}

// pathArgument returns the path that a call was about, or "".
func pathArgument(args map[string]any) string {
	for _, name := range jsonv.Keys(args) {
		if isPathName(name) {
			path, _ := firstOf(jsonv.At[any](args[name], "0"), args[name]).(string)
			return path
		}
	}
	return ""
}

// isFoundPath reports whether a path came from an earlier result.
func (r *runner) isFoundPath(path string) bool {
	return slices.ContainsFunc(r.leads, func(l lead) bool { return l.field == pathField && l.value == path })
}

func isProse(reply call.Reply) bool {
	return wrapsText(reply.Data(), reply.Text) && !json.Valid([]byte(reply.Text))
}

// wrapsText reports whether data is only a result's text, by itself or as an object's one member.
func wrapsText(data any, said string) bool {
	if members, _ := data.(map[string]any); len(members) == 1 {
		data = members[jsonv.Keys(members)[0]]
	}
	return data == said
}

func (f *leadFinder) readJSON(value any, at finderPlace) {
	if at.depth > deepestRecord || len(f.leads) >= mostLeads || secret.IsCredentialName(at.field) {
		return
	}
	at.depth++
	switch value := value.(type) {
	case []any:
		for _, item := range value[:min(len(value), mostItems)] {
			here := at
			if at.item == 0 {
				f.items++
				here.item = f.items
			}
			f.readJSON(item, here)
		}
	case map[string]any:
		f.readRecord(value, at)
	case string, json.Number:
		f.add(value, at)
	}
}

// readRecord reads an object's own values, and then the lists and records inside it.
func (f *leadFinder) readRecord(record map[string]any, at finderPlace) {
	if isSystemRecord(record) {
		return
	}
	kind, _ := firstOf(record["type"], record["kind"]).(string)
	if text.HasWord(kind, "file") || text.HasWord(kind, folderWords...) {
		at.about = kind
	}
	var nested []string
	for _, key := range jsonv.Keys(record) {
		switch record[key].(type) {
		case []any, map[string]any:
			nested = append(nested, key)
		default:
			at.field = key
			f.readJSON(record[key], at)
		}
	}
	if name, _ := record["name"].(string); name != "" && at.folder != "" {
		at.folder = joinPath(at.folder, name)
	}
	for _, key := range nested {
		inner := at
		inner.field = ""
		if picksRecord(key) || isPathName(key) || secret.IsCredentialName(key) {
			inner.field = key
		} else if !text.HasWord(key, itemListWords...) {
			inner.about = key
		}
		f.readJSON(record[key], inner)
	}
}

var (
	// listedLine parts a line of a listing into its bullet, a tag such as [DIR], and the rest.
	listedLine = text.LazyRegexp(`^(?:[-*•]\s+|\d+[.)]\s+)?(?:\[(\w+)\]\s+)?(.*)$`)
	// labelledValue matches such as "ID: 7" and "note_id=n7".
	labelledValue = text.LazyRegexp(`(?i)\b(\w*(?:id|key|slug|name|number))\**\s*[:=]\**\s*["'\x60]?([\w.@-]*\w)`)
	absolutePath  = text.LazyRegexp(`^(?:/|[A-Za-z]:[\\/])`)
)

// readProse reads a text that has one thing on each line.
func (f *leadFinder) readProse(prose string, at finderPlace) {
	for line := range strings.Lines(prose) {
		if len(f.leads) >= mostLeads {
			return
		}
		if len(line) > longestLead {
			continue
		}
		parts := listedLine().FindStringSubmatch(strings.TrimSpace(line))
		if parts == nil {
			continue
		}
		here := at
		if tag := parts[1]; tag != "" {
			here.about = tag
		}
		entry, _, _ := strings.Cut(parts[2], "  ") // what follows is in other columns
		isSentence := strings.Contains(entry, " ") && parts[1] == "" && !absolutePath().MatchString(entry)
		if !isSentence {
			f.add(entry, here)
		}
		for _, labelled := range labelledValue().FindAllStringSubmatch(line, mostItems) {
			here.field = labelled[1]
			f.add(labelled[2], here)
		}
	}
}

// add keeps a value, unless it may be a secret or an address. A name in a folder is kept as a path.
func (f *leadFinder) add(value any, at finderPlace) {
	written := asText(value)
	isUnfit := written == "" || len(written) > longestLead || strings.ContainsAny(written, "\r\n")
	if isUnfit || strings.Contains(written, "://") || f.maySpill(at.field, written) {
		return
	}
	found := lead{value: value, field: singular(text.Fold(at.field)), about: at.about, source: f.source, item: at.item}
	isName := found.field == "" || found.field == "name" || found.field == "filename"
	switch {
	case isPathName(at.field) && found.field != "filename", isName && absolutePath().MatchString(written):
		found.field = pathField
		found.about += " " + at.field
	case isName && at.folder != "":
		found.field = pathField
		found.value = joinPath(at.folder, written)
	}
	if found.field == pathField && isPrivatePath(asText(found.value), at.folder) {
		return
	}
	if found.field == pathField || !isSystemName(value) {
		f.leads = append(f.leads, found)
	}
}

// systemName matches the databases, schemas and tables that a database system keeps for itself.
var systemName = text.LazyRegexp(
	`(?i)^(?:admin|config|local|master|msdb|model|tempdb|mysql|sys|system|template[01]|auth|vault|snowflake)$`,
	`(?i)(?:^|\.)(?:(?:information|performance)_schema|(?:system|sys|mysql|admin|auth)\.|system_|pg_|sqlite_|dba_|v\$|_)`,
	`^\.`,
)

func isSystemName(value any) bool {
	name, _ := value.(string)
	return systemName().MatchString(name)
}

// isSystemRecord reports whether a record says that it lies in a system's own database or schema.
func isSystemRecord(record map[string]any) bool {
	for key, member := range record {
		if text.HasWord(key, "schema", "schemaname", "database", "db", "keyspace", "catalog") && isSystemName(member) {
			return true
		}
	}
	return false
}

// maySpill reports whether sending a value on could put a secret in a call or in the report.
func (f *leadFinder) maySpill(field, value string) bool {
	mayBeKey := secret.MayBeCredentialName(field) && secret.LooksGenerated(value)
	return secret.IsCredentialName(field) || mayBeKey || f.source.mask(value) != value
}

func joinPath(folder, name string) string {
	separator := "/"
	if strings.Contains(folder, `\`) {
		separator = `\`
	}
	return strings.TrimRight(folder, `/\`) + separator + name
}

func pathParts(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
}

// isPrivatePath reports whether the part of a path below a folder is hidden, leaves the folder,
// or is named as the files that hold credentials are. Without a folder, its last part decides.
func isPrivatePath(path, folder string) bool {
	parts := pathParts(strings.TrimPrefix(path, folder))
	if folder == "" && len(parts) > 0 && !slices.Contains(parts, "..") {
		parts = parts[len(parts)-1:]
	}
	return slices.ContainsFunc(parts, func(name string) bool {
		return strings.HasPrefix(name, ".") || namesCredentials(name) ||
			text.HasWord(name, "env", "pem", "key", "keys", "rsa", "ed25519", "ecdsa", "p12", "pfx", "shadow", "tfstate")
	})
}

func namesCredentials(name string) bool {
	return text.HasWord(name, "secret", "secrets", "credential", "credentials", "password", "passwords", "passwd",
		"token", "tokens", "vault") || secret.IsCredentialName(name)
}

var (
	folderWords = strings.Fields("dir dirs directory directories folder folders")
	pathWords   = strings.Fields("path file filepath filename")
	// identifierWords end the names of the fields by which a record is known.
	identifierWords = strings.Fields("id uuid guid name key slug number login username")
)

// isPathName reports whether a parameter or a field of this name holds paths.
func isPathName(name string) bool {
	words := text.Words(name)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	return slices.Contains(folderWords, last) || slices.Contains(pathWords, singular(last))
}

// A want says which leads suit a parameter.
type want struct {
	exact string   // the parameter's own name, folded, if that says what it is of: noteid, but not id
	field string   // the kind of field, such as id; "" if the parameter is only a noun, such as table
	nouns []string // what it should be of
	// folder and baseName are for paths: it takes a folder, or only a path's last part.
	folder, baseName bool
}

func wantOf(a call.Action, param string) want {
	words := singularWords(param)
	switch {
	case len(words) == 0:
		return want{}
	case text.HasWord(param, "pattern", "glob"): // a file's name matches itself, in any syntax
		return want{field: pathField, baseName: true}
	case isPathName(param):
		return want{field: pathField, folder: lists(a) || text.HasWord(a.Name+" "+param, folderWords...)}
	}
	last := words[len(words)-1]
	switch {
	case !slices.Contains(identifierWords, last):
		return want{exact: strings.Join(words, ""), nouns: words}
	case len(words) == 1:
		return want{field: last, nouns: singularWords(a.Name)}
	}
	return want{exact: strings.Join(words, ""), field: last, nouns: words[:len(words)-1]}
}

func singularWords(name string) []string {
	words := text.Words(name)
	for i, word := range words {
		if stem, ok := strings.CutSuffix(word, "ies"); ok {
			word = stem + "y"
		}
		words[i] = singular(word)
	}
	return words
}

// A suitability says how well a lead suits a parameter. The greater is the better.
type suitability int

const (
	unsuited suitability = iota
	// possible is the right kind of field, in what may be another kind of thing.
	possible
	likely
	likeliest
)

// rank returns the leads that suit, the best first and otherwise as they were found.
func (w want) rank(leads []lead) []lead {
	var by [likeliest + 1][]lead
	for _, l := range leads {
		suits := w.suitabilityOf(l)
		by[suits] = append(by[suits], l)
	}
	return slices.Concat(by[likeliest], by[likely], by[possible])
}

func (w want) suitabilityOf(l lead) suitability {
	switch {
	case w.field == pathField && l.field == pathField:
		return w.suitabilityOfPath(l)
	case w.exact != "" && l.field == w.exact:
		return likeliest
	}
	isOfKind := l.field == w.field || w.field == "" && slices.Contains(identifierWords, l.field)
	isOwnField := slices.ContainsFunc(w.nouns, func(noun string) bool { return l.field == noun+w.field })
	isName := slices.Contains([]string{"name", "slug", "login", "username"}, l.field)
	switch {
	case w.field == "" && isName && w.isAbout(l): // a parameter such as repo takes a name sooner than an id
		return likeliest
	case isOwnField || (isOfKind || l.field == "") && w.isAbout(l):
		return likely
	case isOfKind && w.field != "":
		return possible
	}
	return unsuited
}

func (w want) isAbout(l lead) bool {
	return slices.ContainsFunc(singularWords(l.about), func(word string) bool { return slices.Contains(w.nouns, word) })
}

// plainFile matches the names of files that are likely to be small, and text.
var plainFile = text.LazyRegexp(`(?i)\.(?:txt|md|rst|html?)$`)

func (w want) suitabilityOfPath(l lead) suitability {
	isFolder := text.HasWord(l.about, folderWords...)
	isPlain := plainFile().MatchString(asText(l.value))
	isFile := isPlain || text.HasWord(l.about, "file")
	switch {
	case w.folder && isFolder, !w.folder && isPlain:
		return likeliest
	case w.folder && isFile, !w.folder && isFolder:
		return possible
	}
	return likely
}
