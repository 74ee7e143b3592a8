package histories

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

var (
	subjects = strings.Fields(`books maps songs films stamps coins plants birds ships trains poems recipes stars rivers
		clocks chairs lamps shoes games fonts hills boats keys nails ropes tents drums flags kites masks pens rugs`)
	entries = []string{"memo", "shelf", "atlas", "vault", "ledger", "depot", "index", "cellar"}
)

// edit is one kind of change to a server. It reports whether it could be made.
type edit struct {
	name   string
	weight int
	apply  func(m *maintainer, id string) bool
}

var edits = []edit{
	{"add a tool", 3, func(m *maintainer, id string) bool { return m.addTool(m.head.served[id]) }},
	{"remove a tool", 4, (*maintainer).removeTool},
	{"rename a tool", 2, toolEdit(func(m *maintainer, t *tool) {
		subject := m.subjects[t.name]
		t.name = fmt.Sprintf("find_%s_v%d", subject, len(m.subjects))
		m.subjects[t.name] = subject
	})},
	{"add or drop a value", 4, toolEdit(func(m *maintainer, t *tool) { t.sorts ^= 2 << m.IntN(len(sorts)-1) })},
	{"move a limit", 2, toolEdit(func(m *maintainer, t *tool) { t.limit = m.IntN(len(limits)) })},
	{"reword a tool", 1, toolEdit(func(_ *maintainer, t *tool) { t.wording++ })},
	{"deprecate a tool", 2, toolEdit(func(_ *maintainer, t *tool) { t.deprecated = true })},
	{"list or hide a tool in a mode", 3, (*maintainer).moveTool},
	{"add or drop a mode", 2, (*maintainer).toggleMode},
	{"restore an earlier list", 2, (*maintainer).restore},
	{"rename an entry", 2, (*maintainer).renameEntry},
	{"drop a server", 3, (*maintainer).dropServer},
}

// change makes one edit in the working tree.
func (m *maintainer) change() {
	for {
		e := pick(m, edits)
		if m.IntN(4) < e.weight && e.apply(m, pick(m, keys(m.head.served))) {
			m.say("edit: " + e.name)
			m.save()
			return
		}
	}
}

// pickTool returns the subject of a tool. It favours the one that was last edited, so that edits build on each other.
// It never returns the first, which keeps each list from being empty.
func (m *maintainer) pickTool(s server) (subject string, ok bool) {
	candidates := keys(s.tools)
	candidates = slices.DeleteFunc(candidates, func(subject string) bool { return strings.HasPrefix(subject, "all_") })
	if len(candidates) == 0 {
		return "", false
	}
	if !slices.Contains(candidates, m.lastEdited) || m.chance(50) {
		m.lastEdited = pick(m, candidates)
	}
	return m.lastEdited, true
}

func toolEdit(change func(*maintainer, *tool)) func(*maintainer, string) bool {
	return func(m *maintainer, id string) bool {
		s := m.head.served[id]
		subject, ok := m.pickTool(s)
		if !ok {
			return false
		}
		t := s.tools[subject]
		change(m, &t)
		isChanged := t != s.tools[subject]
		s.tools[subject] = t
		return isChanged
	}
}

func (m *maintainer) newServer(id string) server {
	s := server{entry: id, modes: 1, tools: map[string]tool{}}
	if m.hasModes {
		s.modes |= bits(m.IntN(4)) << 1
	}
	m.subjects["count_"+id] = "all_" + id
	s.tools["all_"+id] = tool{name: "count_" + id, sorts: 1, modes: 0b111}
	for range 3 {
		m.addTool(s)
	}
	return s
}

func (m *maintainer) addTool(s server) bool {
	i := slices.IndexFunc(subjects, func(subject string) bool { return m.subjects["find_"+subject] == "" })
	if i < 0 {
		return false
	}
	t := tool{name: "find_" + subjects[i], sorts: 0b0111, limit: 1 + m.IntN(2), modes: 0b111}
	if m.hasModes && m.chance(50) {
		t.modes = bits(1 + m.IntN(7))
	}
	t.deprecated = m.retires && m.chance(30)
	m.subjects[t.name] = subjects[i]
	s.tools[subjects[i]] = t
	return true
}

func (m *maintainer) removeTool(id string) bool {
	subject, ok := m.pickTool(m.head.served[id])
	delete(m.head.served[id].tools, subject)
	return ok
}

func (m *maintainer) moveTool(id string) bool {
	return m.hasModes && toolEdit(func(m *maintainer, t *tool) { t.modes ^= 1 << m.IntN(len(modes)) })(m, id)
}

func (m *maintainer) toggleMode(id string) bool {
	if !m.hasModes {
		return false
	}
	s := m.head.served[id]
	s.modes ^= 2 << m.IntN(len(modes)-1)
	m.head.served[id] = s
	return true
}

func (m *maintainer) restore(id string) bool {
	if len(m.past) == 0 {
		return false
	}
	earlier, ok := pick(m, m.past).clone()[id]
	if !ok || earlier.listsAs(m.head.served[id]) {
		return false
	}
	earlier.entry = m.head.served[id].entry
	m.head.served[id] = earlier
	return true
}

// renameEntry moves the contracts along, deletes them, or leaves them behind. Tags that had the entry's name take
// the new one, or keep the old one with or without a tag_prefix that says so.
func (m *maintainer) renameEntry(id string) bool {
	if !m.head.adopted || !m.mayReorganise || m.renames == len(entries) {
		return false
	}
	s := m.head.served[id]
	old := s.entry
	s.entry = entries[m.renames]
	m.renames++
	m.head.served[id] = s
	switch m.IntN(4) {
	case 0:
		m.remove("contracts/" + old)
	case 1:
	default:
		if err := os.Rename(m.path("contracts/"+old), m.path("contracts/"+s.entry)); err != nil && !os.IsNotExist(err) {
			m.t.Fatal(err)
		}
	}
	pkg := m.packages[id]
	if prefix := m.head.prefixes[pkg]; strings.Contains(prefix, old) && m.head.configured[pkg] == "" {
		switch m.IntN(3) {
		case 0:
			m.head.prefixes[pkg] = strings.Replace(prefix, old, s.entry, 1)
		case 1:
			m.head.configured[pkg] = prefix
		}
	}
	return true
}

func (m *maintainer) dropServer(id string) bool {
	if len(m.head.served) == 1 || !m.mayReorganise {
		return false
	}
	if m.chance(60) {
		m.remove("contracts/" + m.head.served[id].entry)
	}
	delete(m.head.served, id)
	return true
}
