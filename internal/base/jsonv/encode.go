package jsonv

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Compact returns v as JSON on one line, with sorted keys. Characters that a
// reader cannot see are written as escapes.
func Compact(v any) string { return encoder{}.text(v) }

// Indent returns v as Compact does, but indented and with a final newline.
func Indent(v any) []byte { return append(encoder{indent: true}.value(nil, v, 0), '\n') }

// Key returns text that is the same for two values exactly when they are Equal.
func Key(v any) string { return encoder{canonical: true}.text(v) }

// Size returns about how long Compact(v) is, without making it.
func Size(v any) int {
	size := len("{}")
	switch v := v.(type) {
	case string:
		size += len(v)
	case json.Number:
		size = len(v)
	case []any:
		for _, item := range v {
			size += Size(item) + len(",")
		}
	case map[string]any:
		for k, member := range v {
			size += len(k) + len(`"":,`) + Size(member)
		}
	default:
		size = len("true")
	}
	return size
}

// Keys returns the keys of m in order.
func Keys[V any](m map[string]V) []string {
	keys := make([]string, 0, len(m))
	for k := range m {
		keys = append(keys, k)
	}
	slices.Sort(keys)
	return keys
}

type encoder struct{ indent, canonical bool }

// buffers spares each text the copies of a buffer that grows from nothing.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (e encoder) text(v any) string {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = e.value((*buffer)[:0], v, 0)
	return string(*buffer)
}

func (e encoder) value(b []byte, v any, depth int) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case bool:
		return strconv.AppendBool(b, v)
	case string:
		return appendString(b, v)
	case json.Number:
		if e.canonical {
			return append(b, canonical(v)...)
		}
		return append(b, v...)
	case []any:
		b = append(b, '[')
		for i, item := range v {
			b = e.value(e.line(b, i > 0, depth+1), item, depth+1)
		}
		if len(v) > 0 {
			b = e.line(b, false, depth)
		}
		return append(b, ']')
	case map[string]any:
		b = append(b, '{')
		for i, k := range Keys(v) {
			b = append(appendString(e.line(b, i > 0, depth+1), k), ':')
			if e.indent {
				b = append(b, ' ')
			}
			b = e.value(b, v[k], depth+1)
		}
		if len(v) > 0 {
			b = e.line(b, false, depth)
		}
		return append(b, '}')
	}
	// Other Go values, such as an int in a list built by hand, mean what encoding/json says.
	data, _ := json.Marshal(v)
	decoded, _ := Decode(data)
	return e.value(b, decoded, depth)
}

func (e encoder) line(b []byte, comma bool, depth int) []byte {
	if comma {
		b = append(b, ',')
	}
	if e.indent {
		b = append(b, '\n')
		for range depth {
			b = append(b, "  "...)
		}
	}
	return b
}

func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for i := 0; i < len(s); {
		if n := plainLength(s[i:]); n > 0 {
			b = append(b, s[i:i+n]...)
			i += n
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if s[i] == 0xED && size == 1 && i+2 < len(s) && s[i+1]&0xE0 == 0xA0 && s[i+2]&0xC0 == 0x80 {
			r = 0xD000 | rune(s[i+1]&0x3F)<<6 | rune(s[i+2]&0x3F)
			size = 3
		}
		i += size
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			b = append(b, '\\', `"\nrt`[short])
		case !unicode.Is(unseen, r):
			b = utf8.AppendRune(b, r)
		case r > 0xFFFF:
			high, low := utf16.EncodeRune(r)
			b = fmt.Appendf(b, `\u%04x\u%04x`, high, low)
		default:
			b = fmt.Appendf(b, `\u%04x`, r)
		}
	}
	return append(b, '"')
}

// plainLength returns how many bytes at the start of s are printable ASCII that needs no escape.
func plainLength(s string) int {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c >= 0x7F || c == '"' || c == '\\' {
			return i
		}
	}
	return len(s)
}

// unseen is spelled out because Go's Unicode tables grow, and the bytes of a
// contract must not depend on the compiler.
var unseen = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0, Hi: 0x1F, Stride: 1}, {Lo: 0x7F, Hi: 0x9F, Stride: 1}, {Lo: 0xAD, Hi: 0xAD, Stride: 1},
		{Lo: 0x61C, Hi: 0x61C, Stride: 1}, {Lo: 0x200B, Hi: 0x200F, Stride: 1}, {Lo: 0x2028, Hi: 0x202E, Stride: 1},
		{Lo: 0x2060, Hi: 0x206F, Stride: 1}, {Lo: 0xD800, Hi: 0xDFFF, Stride: 1}, {Lo: 0xFEFF, Hi: 0xFEFF, Stride: 1},
	},
	R32: []unicode.Range32{{Lo: 0xE0000, Hi: 0xE0FFF, Stride: 1}},
}

// canonical spells a number as significant digits and a power of ten, without
// expanding it, so that 1e9999999 costs no more than its text.
func canonical(n json.Number) string {
	s, negative := strings.CutPrefix(string(n), "-")
	exponent := ""
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		if len(s)-i > 100 {
			return string(n)
		}
		s, exponent = s[:i], s[i+1:]
	}
	whole, fraction, _ := strings.Cut(s, ".")
	padded := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(padded, "0")
	if digits == "" {
		return "0"
	}
	shift := len(padded) - len(digits) - len(fraction)
	power := strconv.Itoa(shift)
	if exponent != "" {
		written := new(big.Int)
		written.SetString(exponent, 10)
		power = written.Add(written, big.NewInt(int64(shift))).String()
	}
	if negative {
		digits = "-" + digits
	}
	if power == "0" {
		return digits
	}
	return digits + "e" + power
}
