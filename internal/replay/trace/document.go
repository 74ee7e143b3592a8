package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

var (
	errJSON     = errors.New("not JSON, or cut short")
	errEncoding = errors.New("not UTF-8")
)

// A document is JSON that is not one whole line: pretty-printed, too long to
// hold, or cut short. Its lists of spans and messages are read an entry at a time.
type document struct {
	*file
	decoder   *json.Decoder
	fed       int64 // bytes given to the decoder
	recordEnd int64 // how many had been given when the last record ended
	stop      error // why no more is given
}

// readDocument reads the document that starts at the current position. If it breaks
// off, reading goes on at the line that showed this.
func (f *file) readDocument() error {
	f.inDocument = true
	defer func() { f.inDocument = false }()
	d := &document{file: f}
	d.decoder = json.NewDecoder(d)
	d.decoder.UseNumber()
	first := f.lines.number
	err := d.readEntry(0)
	if err == nil {
		// Another record may follow on the same line.
		unused := int(d.fed - d.decoder.InputOffset())
		f.lines.used = max(f.lines.used-unused, 0)
		return nil
	}
	if !errors.Is(err, errEncoding) {
		err = cmp.Or(d.stop, errJSON)
	}
	f.unreadable(first, err)
	if f.lines.number > first && !errors.Is(err, errRecord) && !f.lines.continues {
		f.lines.used = 0
		return nil
	}
	return f.lines.skip()
}

// Read feeds the decoder no more than a line at a time, so that it never takes
// text from beyond the line at fault.
func (d *document) Read(p []byte) (int, error) {
	l := &d.lines
	if d.fed-d.recordEnd > maxRecord {
		d.stop = errRecord
	}
	for d.stop == nil && l.rest() == "" {
		sameLine := l.continues
		if !l.next() || !sameLine && l.isWholeRecord() {
			d.stop = errJSON
		}
	}
	if d.stop != nil {
		return 0, d.stop
	}
	n := copy(p, l.rest())
	l.used += n
	d.fed += int64(n)
	return n, nil
}

// readEntry reads one value, and any records in it.
func (d *document) readEntry(depth int) error {
	token, err := d.decoder.Token()
	switch {
	case err != nil:
		return err
	case token != json.Delim('[') && token != json.Delim('{'):
		return nil
	case depth > maxDepth:
		return errJSON
	case token == json.Delim('{'):
		return d.readObject(depth)
	}
	if depth <= 1 { // a conversation, or one in a list of them
		d.chat.startConversation()
	}
	for d.decoder.More() {
		if err := d.readEntry(depth + 1); err != nil {
			return err
		}
	}
	return d.readClosing()
}

// readClosing reads the end of an array or object. More is also false at the end of
// the input, and only this shows the difference.
func (d *document) readClosing() error {
	_, err := d.decoder.Token()
	return err
}

// readObject reads the rest of an object: its long lists as they come, and its other
// members as one record.
func (d *document) readObject(depth int) error {
	line := d.lines.number
	var record strings.Builder
	for d.decoder.More() {
		token, err := d.decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if holdsLongList(key) {
			d.enterList(key)
			err = d.readEntry(depth + 1)
		} else {
			err = d.readMember(key, &record)
		}
		if err != nil {
			return err
		}
	}
	if err := d.readClosing(); err != nil {
		return err
	}
	d.recordEnd = d.fed
	d.line = line
	if record.Len() > 0 {
		d.readValue(jsonv.NewCursor("{"+strings.TrimSuffix(record.String(), ",")+"}"), depth)
	}
	return nil
}

// readMember reads the value of key, and adds the two to record with a comma.
func (d *document) readMember(key string, record *strings.Builder) error {
	var value json.RawMessage
	if err := d.decoder.Decode(&value); err != nil {
		return err
	}
	switch {
	case !utf8.Valid(value):
		return errEncoding
	case record.Len() > maxRecord:
		return errRecord
	case key == resourceKey:
		d.resource = string(value)
	default:
		record.Write(append(gjson.AppendJSONString(nil, key), ':'))
		record.Write(append(value, ','))
	}
	return nil
}
