package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// The limits on a file.
const (
	// maxRecord bounds one span or message. A larger one is unreadable.
	maxRecord = 16 << 20
	// maxSkip bounds the search for the end of an unreadable line.
	maxSkip = 128 << 20
	// maxRatio bounds how far gzip may expand. Endless copies of one real line stay
	// under 400; a run of one byte reaches 1,030.
	maxRatio = 500
)

var (
	errRecord = fmt.Errorf("a record is larger than %d MiB, which is the limit", maxRecord>>20)
	errLine   = fmt.Errorf("a line goes on for more than %d MiB with no record in it, which is the limit; "+
		"give a trace with one record a line", maxSkip>>20)
	errBomb = fmt.Errorf("expands more than %d times, which is the limit for gzip; "+
		"if it is not a gzip bomb, unpack it first", maxRatio)
)

const bufferSize = 64 << 10

// unpack returns the content of a file, which may be gzipped.
func unpack(file io.Reader) (io.Reader, error) {
	const gzipMagic = "\x1f\x8b"
	packed := &counter{source: file}
	in := bufio.NewReaderSize(packed, bufferSize)
	head, err := in.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(head) != gzipMagic {
		return in, nil
	}
	unpacked, err := gzip.NewReader(in)
	if err != nil {
		return nil, fmt.Errorf("is damaged gzip (%w); copy it again", err)
	}
	return &bombGuard{unpacked: counter{source: unpacked}, packed: packed}, nil
}

// A counter counts the bytes that are read.
type counter struct {
	source io.Reader
	bytes  int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.bytes += int64(n)
	return n, err
}

// A bombGuard fails once a large file has expanded by more than maxRatio.
type bombGuard struct {
	unpacked counter
	packed   *counter
}

func (g *bombGuard) Read(p []byte) (int, error) {
	if size := g.unpacked.bytes; size > 2*maxRecord && size > maxRatio*g.packed.bytes {
		return 0, errBomb
	}
	return g.unpacked.Read(p)
}

// lines hands out a file a line at a time, and a line past maxRecord in pieces. A
// line may be a whole export, so jsonrpc.LineReader, which refuses long ones, will not do.
type lines struct {
	in        *bufio.Reader
	text      string // the current line or piece, with its ending
	used      int    // how much of text has been dealt with
	number    int
	continues bool  // the line goes on after text
	err       error // what ended the file
}

func newLines(content io.Reader) lines {
	return lines{in: bufio.NewReaderSize(text.NewReader(content), bufferSize)}
}

func (l *lines) rest() string { return l.text[l.used:] }

// next moves to the next line or piece, and reports whether there is one.
func (l *lines) next() bool {
	l.text = ""
	l.used = 0
	if l.err != nil {
		return false
	}
	most := 0 // of a line that is being streamed, a buffer at a time is enough
	if !l.continues {
		l.number++
		most = maxRecord
	}
	var b strings.Builder
	for {
		part := l.readBuffer()
		b.Grow(len(part)) // doubles, where Write alone would copy more often
		b.Write(part)
		if !l.continues || b.Len() > most {
			break
		}
	}
	l.text = b.String()
	return l.text != ""
}

// readBuffer reads to the end of the line, or of the buffer if that comes first.
func (l *lines) readBuffer() []byte {
	part, err := l.in.ReadSlice('\n')
	l.continues = errors.Is(err, bufio.ErrBufferFull)
	if !l.continues {
		l.err = err
	}
	return part
}

// skip drops the rest of the line.
func (l *lines) skip() error {
	skipped := len(l.text)
	for l.continues {
		skipped += len(l.readBuffer())
		if skipped > maxSkip {
			return errLine
		}
	}
	l.used = len(l.text)
	return nil
}

// isWholeRecord reports whether the current line is a record by itself, and no part
// of a document that began above it.
func (l *lines) isWholeRecord() bool {
	if !strings.HasPrefix(l.text, "{") || !jsonv.Valid(l.text) {
		return false
	}
	ahead, _ := l.in.Peek(64)
	ahead = bytes.TrimSpace(ahead)
	return len(ahead) == 0 || !strings.ContainsRune("]},", rune(ahead[0]))
}

// isJSONContainer reports whether s, which is trimmed, is a JSON object or array.
func isJSONContainer(s string) bool {
	return s != "" && (s[0] == '{' || s[0] == '[') && jsonv.Valid(s)
}
