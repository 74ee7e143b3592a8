package jsonv

import "bytes"

// AppendOutline adds to b the outline of valid JSON: JSON with the same keys and types at
// the same places, and none of the data. An item that is outlined like the one before it
// is left out, so that lists of like records have one outline, whatever their length.
// The only error is ErrDepth.
func AppendOutline(b []byte, text string) ([]byte, error) {
	o := outliner{Cursor: Cursor{text: text}}
	b = o.value(b, MaxDepth)
	if o.deep {
		return b, ErrDepth
	}
	return b, nil
}

type outliner struct {
	Cursor
	deep bool
}

func (o *outliner) value(b []byte, depth int) []byte {
	first := o.Peek()
	switch {
	case depth == 0 && (first == '{' || first == '['):
		o.deep = true
	case o.Enter('{'):
		return o.object(b, depth-1)
	case o.Enter('['):
		return o.array(b, depth-1)
	}
	o.Skip()
	switch first {
	case '"':
		return append(b, `""`...)
	case 't', 'f':
		return append(b, "true"...)
	case 'n':
		return append(b, "null"...)
	}
	return append(b, '0')
}

func (o *outliner) object(b []byte, depth int) []byte {
	b = append(b, '{')
	for o.More() {
		b = append(b, o.Skip()...)
		b = append(o.value(append(b, ':'), depth), ',')
	}
	return closed(b, '}')
}

func (o *outliner) array(b []byte, depth int) []byte {
	b = append(b, '[')
	last := len(b) // where the last item that was kept starts
	for o.More() {
		start := len(b)
		b = append(o.value(b, depth), ',')
		if bytes.Equal(b[last:start], b[start:]) {
			b = b[:start]
		} else {
			last = start
		}
	}
	return closed(b, ']')
}

// closed ends a container whose every entry has a comma after it.
func closed(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket)
}
