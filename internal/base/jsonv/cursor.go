package jsonv

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Cursor walks text that is known to be [Valid], and builds nothing of what it passes over.
type Cursor struct {
	text string
	at   int
}

// NewCursor returns a cursor at the start of text.
func NewCursor(text string) *Cursor { return &Cursor{text: text} }

// Peek moves to the next token and returns its first byte, or 0 at the end.
// In valid JSON, commas and colons carry no news.
func (c *Cursor) Peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if b := c.text[c.at]; b > ' ' && b != ',' && b != ':' {
			return b
		}
	}
	return 0
}

// Enter moves into the object or array that bracket opens, if it is next.
func (c *Cursor) Enter(bracket byte) bool {
	if c.Peek() != bracket {
		return false
	}
	c.at++
	return true
}

// More reports whether the container that was entered goes on, and leaves it if not.
func (c *Cursor) More() bool {
	next := c.Peek()
	if next == '}' || next == ']' {
		c.at++
		return false
	}
	return next != 0
}

// Skip moves past the next value, and returns it as it is written.
func (c *Cursor) Skip() string {
	first := c.Peek()
	start := c.at
	switch first {
	case '"':
		c.at = stringEnd(c.text, start)
	case '{', '[':
		c.at = containerEnd(c.text, start)
	default:
		c.at = wordEnd(c.text, start)
	}
	return c.text[start:c.at]
}

// Text moves past the next value, and returns the string that it is, or else "".
func (c *Cursor) Text() string { return Unquote(c.Skip()) }

// Members yields each key of an object with its value as that is written. Other valid text has none.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		c := NewCursor(object)
		if !c.Enter('{') {
			return
		}
		for c.More() && yield(c.Text(), c.Skip()) {
		}
	}
}

// stringEnd returns the index after the string that opens at start.
func stringEnd(s string, start int) int {
	for i := start + 1; i < len(s); i++ {
		switch s[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(s)
}

// containerEnd returns the index after the object or array that opens at start.
func containerEnd(s string, start int) int {
	depth := 0
	for i := start; i < len(s); i++ {
		switch s[i] {
		case '"':
			i = stringEnd(s, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// wordEnd returns the index after the number, boolean or null at start.
func wordEnd(s string, start int) int {
	for i := start + 1; i < len(s); i++ {
		if b := s[i]; b <= ' ' || b == ',' || b == '}' || b == ']' {
			return i
		}
	}
	return len(s)
}

// Unquote returns the string that a valid value is, or else "".
func Unquote(value string) string {
	if len(value) < len(`""`) || value[0] != '"' {
		return ""
	}
	s := value[1 : len(value)-1]
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	return unescape(s)
}

// escaped holds the character for each letter that may follow a backslash, but for u.
var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func unescape(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 {
			out.WriteString(s)
			return out.String()
		}
		out.WriteString(s[:i])
		if s[i+1] != 'u' {
			out.WriteByte(escaped[s[i+1]])
			s = s[i+2:]
			continue
		}
		r, size := escapedRune(s[i:])
		writeRune(&out, r)
		s = s[i+size:]
	}
}

// escapedRune reads the \uXXXX that s starts with, and the one after it if the two are a pair.
func escapedRune(s string) (r rune, size int) {
	const one = len(`\uXXXX`)
	hex := func(s string) rune {
		n, _ := strconv.ParseUint(s[len(`\u`):one], 16, 16)
		return rune(n)
	}
	r = hex(s)
	if utf16.IsSurrogate(r) && strings.HasPrefix(s[one:], `\u`) {
		if pair := utf16.DecodeRune(r, hex(s[one:])); pair != utf8.RuneError {
			return pair, 2 * one
		}
	}
	return r, one
}

// writeRune keeps a lone surrogate in the generalized UTF-8 form that [Compact] turns back into an escape.
func writeRune(out *strings.Builder, r rune) {
	if utf16.IsSurrogate(r) {
		out.Write([]byte{0xED, byte(0x80 | r>>6&0x3F), byte(0x80 | r&0x3F)})
	} else {
		out.WriteRune(r)
	}
}
