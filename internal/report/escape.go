package report

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// How much of one string the formats for people show, in characters. JSON holds everything.
const (
	maxName    = 130
	maxMessage = 600
	maxWitness = 400
	maxLine    = 2000 // of an error or a note
	// maxQuotation is past the longest description that a client is known to hand its model.
	maxQuotation = 20_000
)

// clip returns s as one safe line of about n characters at most.
func clip(s string, n int) string { return text.Line(text.Clip(s, n)) }

// splitLines returns each line of s, clipped.
func splitLines(s string) []string {
	var lines []string
	for line := range strings.Lines(s) {
		lines = append(lines, clip(strings.TrimRight(line, "\r\n"), maxLine))
	}
	return lines
}

// defuse keeps a line from being run by a CI runner that reads the log. GitHub
// obeys a line that starts with "::", and "##[" anywhere; Azure obeys "##vso[".
func defuse(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	return breakMarkers(line, hashesInText)
}

// The spellings of "##" that no CI runner obeys.
const (
	hashesInText = `#\#`
	hashesInJSON = `#\u0023`
	hashesInXML  = "#&#35;"
)

// breakMarkers respells the "##" of each logging command.
func breakMarkers(s, hashes string) string {
	if !strings.Contains(s, "##") {
		return s
	}
	return strings.NewReplacer("##[", hashes+"[", "##vso[", hashes+"vso[").Replace(s)
}

// writeEscapedJSON writes JSON so that it is safe to print: what would be invisible,
// or would steer a terminal or a CI runner, is written as an escape.
func writeEscapedJSON(b *bytes.Buffer, data string) {
	b.Grow(len(data))
	for line := range strings.Lines(breakMarkers(data, hashesInJSON)) {
		hidden := map[rune]bool{}
		for _, r := range text.Hidden(line) {
			hidden[r] = true
		}
		if len(hidden) == 0 {
			b.WriteString(line)
			continue
		}
		for _, r := range line {
			if !hidden[r] {
				b.WriteRune(r)
				continue
			}
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(b, `\u%04x`, unit)
			}
		}
	}
}
