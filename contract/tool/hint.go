package tool

// A Hint is one of the safety hints in a tool's annotations, named by its key.
type Hint string

// The hints of the specification.
const (
	ReadOnly    Hint = "readOnlyHint"
	Destructive Hint = "destructiveHint"
	Idempotent  Hint = "idempotentHint"
	OpenWorld   Hint = "openWorldHint"
)

// Hints returns the hints of the specification.
func Hints() []Hint { return []Hint{ReadOnly, Destructive, Idempotent, OpenWorld} }

// Default returns the value that the specification gives a hint that is left out.
func (h Hint) Default() bool { return h == Destructive || h == OpenWorld }

// Claims reports whether the tool itself sets the hint to true. No default applies.
func (t *Tool) Claims(h Hint) bool { return t.field("annotations", string(h)) == true }

// Denies reports whether the tool itself sets the hint to false. No default applies.
func (t *Tool) Denies(h Hint) bool { return t.field("annotations", string(h)) == false }
