package report

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// maxMarkdown leaves room for a few more lines within the 65,536 characters of a
// GitHub comment or issue.
const maxMarkdown = 60_000

// markdown renders r, showing fewer entries of every list until it fits.
func markdown(r *Report) string {
	for most := 1024; ; most /= 2 {
		p := &page{most: most}
		p.report(r)
		if p.Len() <= maxMarkdown || most == 0 {
			return p.String()
		}
	}
}

// A page is the layout of the markdown format.
type page struct {
	strings.Builder
	most int // causes of one server; at 0, several servers get only the table
}

// How many shorter things a page shows for each entry that it may have.
const (
	linesPerEntry     = 2
	sentencesPerEntry = 4
	sublinesPerEntry  = 8
	rowsPerEntry      = 32
)

func (p *page) paragraph(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	fmt.Fprintf(p, format+"\n", args...)
}

func (p *page) report(r *Report) {
	if len(r.Servers) == 1 {
		r.walkServer(p, r.Servers[0])
		return
	}
	p.paragraph("## %s", r.total())
	if p.most > 0 {
		r.walkLead(p)
	}
	worst := first(r.worstFirst(), rowsPerEntry*max(p.most, 1))
	cut := len(worst) < len(r.Servers)
	if cut {
		p.table(r, worst)
	} else {
		p.table(r, r.Servers)
	}
	if cut || p.most == 0 {
		p.paragraph("The rest does not fit here; %s.", prose(seeJSON))
	}
	for _, s := range worst {
		if p.most > 0 && hasBody(s) {
			r.walkServer(p, s)
		}
	}
}

func (p *page) table(r *Report, servers []Server) {
	p.paragraph("| %s |\n|---|---|%s", strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)-2))
	for _, s := range servers {
		row := r.row(s)
		row[0] = prose(row[0])
		row[1] = prose(row[1])
		if r.Status(s) != Passed {
			row[1] = "**" + row[1] + "**"
		}
		fmt.Fprintf(p, "| %s |\n", strings.Join(row, " | "))
	}
}

func (p *page) serverHeading(title, headline, _ string) {
	p.paragraph("### %s: %s", prose(title), prose(headline))
}

func (p *page) quotation(lines []string) { p.block("text", lines) }

func (p *page) sentences(lines ...string) {
	for _, line := range first(lines, sentencesPerEntry*p.most) {
		words, command := cutCommand(line)
		p.paragraph("%s", joinNonEmpty(" ", prose(words), code(command)))
	}
}

func (p *page) section(s Section) {
	p.paragraph("#### %s", prose(clip(s.Title, maxMessage)))
	p.block("text", s.Lines)
}

// waivers are left out rather than cut, since they are to be pasted.
func (p *page) waivers(lead, server string, yaml []string) {
	if len(yaml) <= p.most {
		p.paragraph("%sadd these to the waivers of %s in `mcpdrift.yaml`:", lead, code(server))
		p.block("yaml", yaml)
	}
}

func (p *page) causes(list listing) {
	shown := list.entries
	var lines []string
	for _, c := range first(shown, p.most) {
		who := c.who()
		if len(c.subjects) == 1 {
			who = code(who)
		}
		rule := code(clip(c.Rule, maxName))
		lines = append(lines, fmt.Sprintf("- **%s** %s: %s (%s)", label(c.Finding), who, prose(c.message()), rule))
		for _, sub := range first(c.sublines, sublinesPerEntry*p.most) {
			indent := strings.Repeat("  ", sub.depth+1)
			lines = append(lines, indent+"- "+joinNonEmpty(" ", prose(text.Clip(sub.prose, maxLine*p.most)), code(sub.verbatim)))
		}
		if cut := len(c.sublines) - sublinesPerEntry*p.most; cut > 0 {
			lines = append(lines, fmt.Sprintf("  - … and %s; %s", text.Count(cut, "more line"), prose(seeJSON)))
		}
	}
	if len(shown) > p.most {
		lines = append(lines, fmt.Sprintf("- … and %d more; %s", len(shown)-p.most, prose(seeJSON)))
	}
	if list.counted != "" {
		lines = append(lines, fmt.Sprintf("- **%s** %s", infoLabel, prose(list.counted)))
	}
	p.paragraph("%s", strings.Join(lines, "\n"))
}

// block writes as many lines as the page has room for, verbatim.
func (p *page) block(language string, lines []string) {
	var safe []string
	for _, line := range first(lines, linesPerEntry*p.most) {
		safe = append(safe, defuse(clip(line, maxMessage)))
	}
	if len(safe) < len(lines) {
		safe = append(safe, fmt.Sprintf("… and %s", text.Count(len(lines)-len(safe), "more line")))
	}
	p.fenced(language, safe)
}

// fenced writes lines as they are, behind a fence longer than any among them.
func (p *page) fenced(language string, lines []string) {
	body := strings.Join(lines, "\n")
	fence := "```"
	for strings.Contains(body, fence) {
		fence += "`"
	}
	if body != "" {
		p.paragraph("%s%s\n%s\n%s", fence, language, body, fence)
	}
}

// prose returns one line of text as Markdown that shows just that text. A word
// that could be markup, a mention, a reference, an emoji or a link becomes code,
// since GitHub finds the last four even behind escapes.
func prose(s string) string {
	words := wordsOf(s)
	for i, word := range words {
		if i == 0 && opensBlock(word) || !isPlainWord(word) {
			words[i] = codeWord(word)
		}
	}
	return strings.Join(words, " ")
}

// wordsOf splits a line at its spaces, but keeps whole what stands in braces, such as an example in JSON.
func wordsOf(line string) []string {
	var words []string
	fields := strings.Fields(line)
	start, depth := 0, 0
	for i, field := range fields {
		depth = max(depth+strings.Count(field, "{")-strings.Count(field, "}"), 0)
		if depth == 0 {
			words = append(words, strings.Join(fields[start:i+1], " "))
			start = i + 1
		}
	}
	return append(words, fields[start:]...) // after a brace that never closes
}

// codeWord returns a word as code, with the sentence's punctuation left outside.
func codeWord(word string) string {
	name := strings.TrimRight(word, ",.:;")
	if !strings.Contains(name, "(") {
		name = strings.TrimRight(name, ")")
	}
	if name == "" {
		return code(word)
	}
	return code(name) + word[len(name):]
}

// opensBlock reports whether a word at the start of a line could make it a list item or an underline.
func opensBlock(word string) bool {
	const digits = "0123456789"
	return strings.Trim(word, digits+".)-+=") == "" && strings.Trim(word, digits) != ""
}

// isPlainWord reports whether GitHub shows a word as it is.
func isPlainWord(word string) bool {
	lower := strings.ToLower(word)
	emojiOrURL := strings.Contains(strings.TrimSuffix(word, ":"), ":")
	if emojiOrURL || strings.Contains(lower, "www.") || strings.Contains(lower, "gh-") {
		return false
	}
	return !strings.ContainsFunc(word, mayBeMarkup)
}

func mayBeMarkup(r rune) bool {
	if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) {
		return false
	}
	return !strings.ContainsRune(`"'(),-./:;?!%+=`, r)
}

// code returns one line of text as inline code. Text that could end a code span
// or a table cell, or mislead a reader of the source, is spelled with entities.
func code(s string) string {
	s = strings.TrimSpace(s)
	if s == "" {
		return ""
	}
	if !strings.ContainsAny(s, "`|<@") && !strings.Contains(s, "::") && !strings.Contains(s, "##") {
		return "`" + s + "`"
	}
	var b strings.Builder
	for _, r := range s {
		if strings.ContainsRune("`|<>@:#&*_~[]\\$.", r) {
			fmt.Fprintf(&b, "&#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return "<code>" + b.String() + "</code>"
}
