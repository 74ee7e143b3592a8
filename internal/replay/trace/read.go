package trace

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A Reader turns files into calls. It hands each call over once, however many
// records describe it, and those of one run in the order in which they began.
type Reader struct {
	// Name, if set, may rewrite a call's Tool and Server before records are matched up.
	Name func(*Call)
	// Call receives each call.
	Call func(*Call)
	// Late, if set, receives a call that was handed over without arguments, when a
	// record that has them turns up too far away to be merged.
	Late func(*Call)

	// Unreadable counts the lines that were skipped, and Problems describes the first few.
	Unreadable int
	Problems   []string
	// Unrecognised names the files that held no record of any known format.
	Unrecognised []string

	spans  window
	memory memory
	runs   int // how many have been given a made-up id
}

const maxProblems = 3

// Read reads one file, whose format it detects record by record. A bad line is
// counted and skipped; an error means that the file as a whole was refused.
func (r *Reader) Read(name string, content io.Reader) error {
	content, err := unpack(content)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	f := &file{Reader: r, name: name, lines: newLines(content)}
	for err == nil && (f.lines.rest() != "" || f.lines.next()) {
		err = f.readLine()
	}
	f.abandonQueue()
	switch end := f.lines.err; {
	case err != nil:
		return fmt.Errorf("%s:%d: %w", name, f.lines.number, err)
	case errors.Is(end, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: is cut short, so an unknown part of the trace is missing; copy it again", name)
	case !errors.Is(end, io.EOF):
		return fmt.Errorf("%s: %w", name, end)
	case !f.recognised:
		r.Unrecognised = append(r.Unrecognised, name)
	}
	return nil
}

// Close hands over the calls that were held back.
func (r *Reader) Close() { r.release(0) }

// handOver passes on a call of which all that will be known is known.
func (r *Reader) handOver(c *Call) {
	if c.Outcome == Succeeded {
		c.parts = c.resultParts()
	}
	c.uncoverError()
	r.Call(c)
}

// newRun names a run that the file gives no id.
func (r *Reader) newRun() string {
	r.runs++
	return "#" + strconv.Itoa(r.runs)
}

// A file is the state of reading one file.
type file struct {
	*Reader
	name           string
	lines          lines
	line           int  // where the current record starts
	lastUnreadable int  // a line's number
	inDocument     bool // the current record is not one whole line
	isLog          bool // it is a client's log, where most lines are not messages
	recognised     bool // it has a record of a known format, if not of a call

	resource    string // the OTLP resource of the spans being read
	connections map[string]*connection
	chat        chat
	queue       []*Call // in the order of asking, until the first is answered
	queuedBytes int
}

// unreadable counts a line, once.
func (f *file) unreadable(line int, why error) {
	if f.lastUnreadable == line {
		return
	}
	f.lastUnreadable = line
	f.Unreadable++
	if len(f.Problems) < maxProblems {
		f.Problems = append(f.Problems, fmt.Sprintf("%s:%d: %v", f.name, line, why))
	}
}

// separators may stand between records. The last two are that of RFC 7464, and
// the byte order mark of a file that was joined to another.
const separators = " \t\r\n,\x1e\ufeff"

// readLine reads the rest of the current line, or the document that starts there.
func (f *file) readLine() error {
	l := &f.lines
	text := strings.TrimLeft(l.rest(), separators)
	l.used = len(l.text) - len(text)
	f.line = l.number
	switch {
	case text == "":
		return nil
	case f.isLog || !startsRecord(text):
		f.readLogLine(text)
	case l.continues || !jsonv.Valid(text):
		return f.readDocument()
	case !utf8.ValidString(text):
		f.unreadable(f.line, errEncoding)
	default:
		if text[0] == '[' {
			f.chat.startConversation()
		}
		f.readValue(jsonv.NewCursor(text), 0)
	}
	return l.skip()
}

// startsRecord reports whether text starts as JSON records do, and not as "[info]" does.
func startsRecord(text string) bool {
	if text[0] != '[' {
		return text[0] == '{'
	}
	inside := strings.TrimLeft(text[1:min(len(text), 64)], " \t\r\n")
	return inside == "" || strings.ContainsRune("{[]", rune(inside[0]))
}
