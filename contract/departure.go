package contract

import (
	"cmp"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A Departure is something that a server sent around its lists, or failed to, against the
// protocol. Our client reads on, and others may not.
type Departure struct {
	Era Era
	// Method is that of the request or notification. It is empty for a departure in how any reply is framed.
	Method string
	// Field is a JSON pointer into the reply, with * for an index or a key that the server chose; or else a carrier.
	Field string
	// Found says what was there: a JSON type, such as "null", an HTTP status, or one of the Found constants.
	Found string
	// Sample may quote the server, with secrets masked. It is not stored, and tells no departure from another.
	Sample string
}

// DeparturesKey is the key of a snapshot's Departures in a contract file.
const DeparturesKey = "protocolDepartures"

// The carriers: what a Departure's Field names when it is not in a message.
const (
	InStdout      = "stdout"
	InBody        = "body"  // of an HTTP response
	InEvent       = "event" // of a stream
	InStatus      = "status"
	InContentType = "Content-Type"
	InSessionID   = "Mcp-Session-Id"
	InReply       = "reply" // as a whole
)

// What a Departure may have found, beside a value of the wrong type.
const (
	FoundNothing       = "nothing"
	FoundWrongValue    = "wrong value" // of the right type
	FoundEmpty         = "empty string"
	FoundEmptyAtEnd    = "empty string on the last page"
	FoundExtra         = "extra member"
	FoundMark          = "byte order mark"
	FoundUTF16         = "UTF-16"
	FoundInvalidUTF8   = "invalid UTF-8"
	FoundLoneSurrogate = "lone surrogate"
	FoundBatch         = "batch"
	FoundStrayText     = "stray text"
	FoundPrefix        = "text before a reply" // on its line
	FoundNoID          = "reply without id"
	FoundUnasked       = "reply to no request"
	FoundStringID      = "id as string"
	FoundFractionID    = "id as fraction" // such as 1.0
	FoundPadding       = "space after a reply"
	FoundUnfinished    = "unfinished"
	FoundLongLine      = "line over 10 MiB"
	FoundError         = "error"
	FoundNoMethod      = "method not found"
	FoundHangUp        = "hang-up"
	FoundExit          = "exit"
	FoundUnlisted      = "unlisted" // a tool of the other era; Field is that of the list, and then the tool's name
)

// Is reports whether two departures are the same one.
func (d Departure) Is(other Departure) bool { return compareDepartures(d, other) == 0 }

func compareDepartures(a, b Departure) int {
	return cmp.Or(
		cmp.Compare(a.Era, b.Era), cmp.Compare(a.Method, b.Method),
		cmp.Compare(a.Field, b.Field), cmp.Compare(a.Found, b.Found),
	)
}

// SortedDepartures returns each of the departures once, in the order of a contract. The result is not nil.
func SortedDepartures(departures []Departure) []Departure {
	sorted := append([]Departure{}, departures...)
	slices.SortStableFunc(sorted, compareDepartures)
	return slices.CompactFunc(sorted, Departure.Is)
}

// takeDepartures moves the departures from doc to the snapshot. Anything else under that key is left in doc.
func (s *Snapshot) takeDepartures(doc map[string]any) {
	var departures []Departure
	for _, value := range jsonv.At[[]any](doc, DeparturesKey) {
		d := Departure{
			Era:    Era(jsonv.At[string](value, "era")),
			Method: jsonv.At[string](value, "method"),
			Field:  jsonv.At[string](value, "field"),
			Found:  jsonv.At[string](value, "found"),
		}
		if d.Field == "" {
			return
		}
		departures = append(departures, d)
	}
	if departures != nil {
		s.Departures = SortedDepartures(departures)
		delete(doc, DeparturesKey)
	}
}

func departureValues(departures []Departure) []any {
	var values []any
	for _, d := range SortedDepartures(departures) {
		value := map[string]any{"era": string(d.Era), "field": d.Field, "found": d.Found}
		if d.Method != "" {
			value["method"] = d.Method
		}
		values = append(values, value)
	}
	return values
}
