package report

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A terminal is the layout of the text format.
type terminal struct {
	out   *bytes.Buffer
	color bool
	view  View
}

// gutter indents a line, and parts two columns.
const gutter = "  "

// Tones besides the labels and statuses.
const (
	bold  = "bold"
	faint = "faint"
)

// colors holds the terminal's code for each tone.
var colors = map[string]string{
	bold: "1", faint: "2",
	"breaking": "1;31", "warning": "33", "info": "36", waivedLabel: "2", acceptedLabel: "2",
	Passed: "32", Failed: "1;31", NotSetUp: "1;35", Unreachable: "1;35",
}

func (t terminal) paint(tone, s string) string {
	if !t.color || colors[tone] == "" || s == "" {
		return s
	}
	return "\x1b[" + colors[tone] + "m" + s + "\x1b[0m"
}

func (t terminal) line(parts ...string) {
	t.out.WriteString(defuse(strings.TrimRight(strings.Join(parts, ""), " ")) + "\n")
}

// gap ends a paragraph.
func (t terminal) gap() {
	if t.out.Len() > 0 && !bytes.HasSuffix(t.out.Bytes(), []byte("\n\n")) {
		t.out.WriteByte('\n')
	}
}

func (t terminal) paragraph(indent string, lines ...string) {
	if len(lines) > 0 {
		t.gap()
	}
	for _, line := range lines {
		t.flow(indent, indent+gutter, sentence(line)...)
	}
}

// cells measures text as a terminal shows it. It ignores the locale, so that a report is the same on any machine.
var cells = &runewidth.Condition{StrictEmojiNeutral: true}

// padding returns the spaces that make s as wide as a column.
func padding(s string, width int) string {
	return strings.Repeat(" ", max(width-cells.StringWidth(s), 0))
}

func (t terminal) report(r *Report) {
	several := len(r.Servers) > 1
	r.walkLead(t)
	t.gap()
	for _, s := range leadingFirst(r.Servers) {
		r.walkServer(t, s)
		if several && hasBody(s) {
			t.gap()
		}
	}
	if several {
		t.table(r)
	}
	if len(r.Servers) != 1 {
		t.gap()
		t.flow("", gutter, span{text: r.total(), tone: bold})
		t.paragraph("", r.firstStep()...)
	}
}

func (t terminal) serverHeading(title, headline, tone string) {
	t.flow("", gutter, span{text: title, tone: bold}, span{text: ": "}, span{text: headline, tone: tone})
}

func (t terminal) quotation(lines []string) { t.paragraph("  ", lines...) }

func (t terminal) sentences(lines ...string) { t.paragraph("  ", lines...) }

func (t terminal) section(s Section) {
	t.gap()
	t.flow(gutter, gutter, span{text: text.Line(s.Title), tone: bold})
	for _, line := range s.Lines {
		line = text.Line(line)
		words := strings.TrimLeft(line, " ")
		indent := "    " + strings.TrimSuffix(line, words)
		t.flow(indent, indent+gutter, sentence(words)...)
	}
}

func (t terminal) waivers(lead, server string, yaml []string) {
	t.sentences(lead + "add these to the waivers of " + server + " in mcpdrift.yaml:")
	t.gap()
	for _, line := range yaml { // never wrapped, since it is to be pasted
		t.line("    ", line)
	}
}

// labelColumn is where a cause's subject starts, and each line under it.
const labelColumn = "            "

func (t terminal) causes(list listing) {
	whoWidth := columnWidth(list.entries, entry.who, 32)
	ruleWidth := columnWidth(list.entries, func(e entry) string { return e.Rule }, maxName)
	room := 64
	if t.view.Width > 0 {
		room = min(room, t.view.Width-len(labelColumn)-whoWidth-ruleWidth-2*len(gutter))
	}
	messageWidth := columnWidth(list.entries, entry.message, room)
	t.gap()
	for _, e := range list.entries {
		t.labelled(label(e.Finding),
			span{text: e.who(), tone: bold}, span{text: padding(e.who(), whoWidth) + gutter},
			span{text: e.message()}, span{text: padding(e.message(), messageWidth) + gutter},
			span{text: e.Rule, tone: faint})
		for _, sub := range e.sublines {
			indent := labelColumn + strings.Repeat(gutter, sub.depth)
			spans := sentence(sub.prose)
			if sub.prose != "" {
				spans = append(spans, span{text: " "})
			}
			t.flow(indent, indent+gutter, append(spans, span{text: sub.verbatim, isWhole: sub.isValue})...)
		}
	}
	if list.counted != "" {
		t.labelled(infoLabel, span{text: list.counted})
	}
}

// labelled writes the first line of a cause.
func (t terminal) labelled(label string, spans ...span) {
	lead := []span{{text: label, tone: label}, {text: padding(gutter+label, len(labelColumn))}}
	t.flow(gutter, labelColumn+gutter, append(lead, spans...)...)
}

// columnWidth returns the width of the widest cell up to a limit. A wider one pushes the rest of its line on.
func columnWidth(shown []entry, cell func(entry) string, limit int) int {
	widest := 0
	for _, c := range shown {
		if width := cells.StringWidth(cell(c)); width <= limit {
			widest = max(widest, width)
		}
	}
	return widest
}

func (t terminal) table(r *Report) {
	rows := [][]string{columns}
	tones := []string{""}
	for _, s := range r.Servers {
		rows = append(rows, r.row(s))
		tones = append(tones, r.Status(s))
	}
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cells.StringWidth(cell))
		}
	}
	t.gap()
	for n, row := range rows {
		name := row[0] + padding(row[0], widths[0])
		result := t.paint(tones[n], row[1]) + padding(row[1], widths[1])
		line := []string{name, result}
		for i := len(line); i < len(row); i++ {
			line = append(line, padding(row[i], widths[i])+row[i])
		}
		t.line(strings.Join(line, "  "))
	}
}

// A span is part of a line of text.
type span struct {
	text    string
	tone    string
	isWhole bool // it is there to be copied, so it is never broken
}

// sentence returns prose as spans, of which a command at its end is whole.
func sentence(line string) []span {
	words, command := cutCommand(line)
	return []span{{text: words}, {text: command, isWhole: true}}
}

// flow writes spans as one line, wrapped between words to the terminal's width. Its first row has
// the indent, and the others the hanging one. What cannot be broken is left for the terminal to wrap.
func (t terminal) flow(indent, hanging string, spans ...span) {
	row := []string{indent}
	used := len(indent)
	isEmpty := true
	for _, s := range spans {
		var pending strings.Builder // of this span, in this row
		for _, word := range t.words(s, t.view.Width-len(hanging)) {
			width := cells.StringWidth(strings.TrimRight(word, " "))
			if t.view.Width > 0 && !isEmpty && width > 0 && used+width > t.view.Width {
				t.line(append(row, t.paint(s.tone, strings.TrimRight(pending.String(), " ")))...)
				pending.Reset()
				row = []string{hanging}
				used = len(hanging)
			}
			pending.WriteString(word)
			used += cells.StringWidth(word)
			isEmpty = isEmpty && width == 0
		}
		row = append(row, t.paint(s.tone, pending.String()))
	}
	t.line(row...)
}

// words cuts a span where a row may end: after each space and, in a
// script of wide characters that has no spaces, wherever the room runs out.
func (t terminal) words(s span, room int) []string {
	if s.isWhole || t.view.Width == 0 {
		return []string{s.text}
	}
	var words []string
	for word := range strings.SplitAfterSeq(s.text, " ") {
		width := cells.StringWidth(word)
		if width > room && width > utf8.RuneCountInString(word) {
			words = append(words, strings.Split(cells.Wrap(word, max(room, 2)), "\n")...)
		} else {
			words = append(words, word)
		}
	}
	return words
}
