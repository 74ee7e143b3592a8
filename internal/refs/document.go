package refs

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A document is the text of one file. It is read by shape and not parsed, so
// that settings inside a README, a script or a workflow count as well.
type document struct {
	path string // from the repository's root
	// source is the file's text, and text the same less Markdown's escapes.
	source, text string
	escapes      []int // the offsets in text of the underscores that Markdown escapes
	// isIndirect says that the text is not the file's own bytes, as in UTF-16 or behind a link, so
	// no edit can be made by offset.
	isIndirect  bool
	isRecord    bool   // see [isRecord]
	breaks      []int  // the offsets of the line breaks; filled on first use
	frontMatter int    // where it ends; filled with breaks
	fences      []span // the fenced code in prose; filled with breaks
}

// A span is a range of bytes in a document.
type span struct{ start, end int }

func (s span) holds(offset int) bool { return s.start <= offset && offset < s.end }

// reach bounds, in bytes, how far the context of a name is read. It keeps the work linear in a file of one long line.
const reach = 2000

const (
	quotes = "\"'`"
	blanks = " \t"
	spaces = " \t\r\n"
)

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isWordByte(c byte) bool { return isLetter(c) || '0' <= c && c <= '9' || c == '_' || c == '-' }

// at returns the byte at an offset, or 0 outside the text.
func (d *document) at(offset int) byte {
	if offset < 0 || offset >= len(d.text) {
		return 0
	}
	return d.text[offset]
}

func (d *document) slice(s span) string { return d.text[s.start:s.end] }

func (d *document) whole() span { return span{0, len(d.text)} }

// words yields the runs of letters, digits, _ and - in a span.
func (d *document) words(within span) iter.Seq[span] {
	return func(yield func(span) bool) {
		for i := within.start; i < within.end; i++ {
			if d.text[i] == '\\' && isOneOf(d.at(i+1), "nt") {
				i++ // an escape in a string is no part of the next word
				continue
			}
			if !isWordByte(d.text[i]) {
				continue
			}
			word := span{i, d.wordEnd(i)}
			if !yield(word) {
				return
			}
			i = word.end - 1
		}
	}
}

func (d *document) wordEnd(offset int) int {
	for offset < len(d.text) && isWordByte(d.text[offset]) {
		offset++
	}
	return offset
}

// wordBefore returns the word that ends at an offset. It may be empty.
func (d *document) wordBefore(end int) span {
	start := end
	for isWordByte(d.at(start - 1)) {
		start--
	}
	return span{start, end}
}

// skip returns the first offset from the given one whose byte is not in the set.
func (d *document) skip(offset int, set string) int {
	for isOneOf(d.at(offset), set) {
		offset++
	}
	return offset
}

// skipBack returns the start of the run of bytes in the set that ends at an offset.
func (d *document) skipBack(offset int, set string) int {
	for isOneOf(d.at(offset-1), set) {
		offset--
	}
	return offset
}

// quoteAround returns the quote or backtick that encloses just this span, or 0.
func (d *document) quoteAround(s span) byte {
	quote := d.at(s.start - 1)
	escaped := d.at(s.end) == '\\' && d.at(s.end+1) == quote
	if isOneOf(quote, quotes) && (d.at(s.end) == quote || escaped) {
		return quote
	}
	return 0
}

// withQuotes widens a span over the quotes around it, if it has any.
func (d *document) withQuotes(s span) span {
	switch {
	case d.quoteAround(s) == 0:
		return s
	case d.at(s.end) == '\\':
		return span{max(s.start-2, 0), s.end + 2}
	}
	return span{s.start - 1, s.end + 1}
}

// stringEnd returns the offset after the string that opens at an offset.
// A quote that its line does not close opens none, and ends at once.
func (d *document) stringEnd(open int) int {
	for i := open + 1; i < min(len(d.text), open+10*reach) && d.text[i] != '\n'; i++ {
		switch d.text[i] {
		case '\\':
			i++
		case d.text[open]:
			return i + 1
		}
	}
	return open + 1
}

// closer returns the offset of the bracket that closes the one in which an offset lies, or else the limit.
func (d *document) closer(offset, limit int) int {
	limit = min(limit, len(d.text))
	depth := 0
	for i := offset; i < limit; i++ {
		switch c := d.text[i]; {
		case d.opensString(i):
			i = d.stringEnd(i) - 1
		case isOneOf(c, "([{"):
			depth++
		case isOneOf(c, ")]}") && depth == 0:
			return i
		case isOneOf(c, ")]}"):
			depth--
		}
	}
	return limit
}

// opensString tells a string's first quote from an apostrophe and from an escaped quote.
func (d *document) opensString(offset int) bool {
	return isOneOf(d.at(offset), `"'`) && !isLetter(d.at(offset-1)) && d.at(offset-1) != '\\'
}

// opener returns the offset of the bracket in which an offset lies, or -1 if none is within reach.
func (d *document) opener(offset int) int {
	depth := 0
	for i := offset - 1; i >= max(offset-reach, 0); i-- {
		switch d.text[i] {
		case ')', ']', '}':
			depth++
		case '(', '[', '{':
			if depth == 0 {
				return i
			}
			depth--
		}
	}
	return -1
}

var proseExtensions = []string{"", ".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".prompt"}

// isProse reports whether the file is written for people or models, and not for a program.
func (d *document) isProse() bool {
	extension := strings.ToLower(path.Ext(d.path))
	return slices.Contains(proseExtensions, extension) || strings.HasSuffix(extension, "rules")
}

// allowsPlainText reports whether a string in the file needs no quotes.
func (d *document) allowsPlainText() bool {
	return d.isProse() || strings.HasSuffix(d.path, ".yaml") || strings.HasSuffix(d.path, ".yml")
}

// wordExtensions are those of the files, besides prose and YAML, in which an unquoted word may have a hyphen.
var wordExtensions = []string{".sh", ".bash", ".zsh", ".ps1", ".toml", ".ini", ".cfg", ".env"}

// isProgram reports whether an unquoted name in the file must be an identifier.
func (d *document) isProgram() bool {
	return !d.allowsPlainText() && !slices.Contains(wordExtensions, strings.ToLower(path.Ext(d.path)))
}

func (d *document) isJSON() bool {
	return strings.HasPrefix(strings.ToLower(path.Ext(d.path)), ".json")
}

// isCode reports whether an offset is in source code or data, or in a fence in prose.
func (d *document) isCode(offset int) bool {
	d.index()
	return !d.isProse() || find(d.fences, offset, func(s span) span { return s }) >= 0
}

// isFrontMatter reports whether an offset is in the YAML at the top of a Markdown file.
func (d *document) isFrontMatter(offset int) bool {
	d.index()
	return offset < d.frontMatter
}

// find returns the index of the item that holds an offset, or -1. The items are in order and do not overlap.
func find[T any](items []T, offset int, spanOf func(T) span) int {
	i, _ := slices.BinarySearchFunc(items, offset, func(item T, offset int) int { return spanOf(item).end - 1 - offset })
	if i < len(items) && spanOf(items[i]).holds(offset) {
		return i
	}
	return -1
}

// index finds the line breaks and the fences, once.
func (d *document) index() {
	if d.breaks != nil {
		return
	}
	d.breaks = []int{}
	if d.isProse() && strings.HasPrefix(strings.TrimPrefix(d.text, "\ufeff"), "---") {
		d.frontMatter = strings.Index(d.text, "\n---")
	}
	end := 0
	fence := -1
	for line := range strings.Lines(d.text) {
		end += len(line)
		if strings.HasSuffix(line, "\n") {
			d.breaks = append(d.breaks, end-1)
		}
		switch {
		case !strings.HasPrefix(strings.TrimLeft(line, blanks), "```"):
		case fence < 0:
			fence = end
		default:
			d.fences = append(d.fences, span{fence, end - len(line)})
			fence = -1
		}
	}
}

// lineNumber returns the line of an offset, from 1.
func (d *document) lineNumber(offset int) int {
	d.index()
	before, _ := slices.BinarySearch(d.breaks, offset)
	return before + 1
}

// line returns the line of an offset, without its break.
func (d *document) line(offset int) span {
	before := d.lineNumber(offset) - 1
	line := d.whole()
	if before > 0 {
		line.start = d.breaks[before-1] + 1
	}
	if before < len(d.breaks) {
		line.end = d.breaks[before]
	}
	line.end = max(line.start, d.skipBack(line.end, "\r"))
	return line
}

// near returns as much of an offset's line as is within reach of it.
func (d *document) near(offset int) span {
	line := d.line(offset)
	return span{max(line.start, offset-reach), min(line.end, offset+reach)}
}

// linesAfter yields the lines that follow an offset's.
func (d *document) linesAfter(offset int) iter.Seq[span] {
	return func(yield func(span) bool) {
		first := d.lineNumber(offset) - 1
		for _, lineBreak := range d.breaks[first:] {
			if !yield(d.line(lineBreak + 1)) {
				return
			}
		}
	}
}

func (d *document) indent(line span) int { return d.skip(line.start, blanks) - line.start }

// trimmed returns a line's text without the blanks around it.
func (d *document) trimmed(line span) string { return strings.Trim(d.slice(line), blanks) }

// escapedUnderscore is how formatters and editors write an underscore in Markdown.
const escapedUnderscore = `\_`

// newDocument returns the document of a file's text. In prose, \_ reads as _.
func newDocument(path, source string) *document {
	d := &document{path: path, source: source, text: source, isRecord: isRecord(path, source)}
	if strings.Contains(source, "\r") && !strings.Contains(source, "\n") {
		d.isIndirect = true
		d.text = text.WithLineFeeds(source) // which keeps the offsets, since no line break has two bytes
	}
	if !d.isProse() || !strings.Contains(source, escapedUnderscore) {
		return d
	}
	pieces := strings.Split(d.text, escapedUnderscore)
	d.text = strings.Join(pieces, "_")
	offset := 0
	for _, piece := range pieces[:len(pieces)-1] {
		offset += len(piece)
		d.escapes = append(d.escapes, offset)
		offset++
	}
	return d
}

// inSource returns where a span of the text lies in the source.
func (d *document) inSource(s span) span {
	beforeStart, _ := slices.BinarySearch(d.escapes, s.start)
	beforeEnd, _ := slices.BinarySearch(d.escapes, s.end)
	return span{s.start + beforeStart, s.end + beforeEnd}
}

// escapedLike escapes the underscores of new text if the word at a span has its own escaped.
func (d *document) escapedLike(s span, text string) string {
	word := d.inSource(span{d.wordBefore(s.start).start, s.end})
	if !strings.Contains(d.source[word.start:word.end], escapedUnderscore) {
		return text
	}
	return strings.ReplaceAll(text, "_", escapedUnderscore)
}

// withoutEmphasis returns a word less the underscores around it, if they make it _italic_ or __bold__.
func (d *document) withoutEmphasis(word span) span {
	if d.at(word.start) != '_' || d.at(word.end-1) != '_' {
		return word
	}
	inner := span{d.skip(word.start, "_"), d.skipBack(word.end, "_")}
	if inner.start >= inner.end || d.isCode(word.start) || d.quoteAround(word) == '`' {
		return word
	}
	return inner
}
