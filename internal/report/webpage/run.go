package webpage

import (
	"io"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Run is the page of a command that judges servers.
type Run struct {
	Command, Version string
	Total            string   // sums the servers up
	Columns          []string // head the table of servers
	Labels           []Label  // to filter by, worst first
	LeadTitle        string
	Lead             []Link // to the findings that come before all others
	Servers          []Server
}

// Write renders the page.
func (r Run) Write(w io.Writer) error {
	title := r.Total
	if len(r.Servers) == 1 {
		title = r.Servers[0].Title + ": " + r.Servers[0].Headline
	}
	return write(w, "run", title, r)
}

// A Link leads to a place in the page.
type Link struct{ Text, Anchor string }

// A Label is a severity, "waived" or "accepted", with the number of causes that have it.
type Label struct {
	Name  string
	Count int
}

// A Server is one server's part of a Run.
type Server struct {
	Anchor                string
	Name, Title, Headline string
	Status                string
	Result                string   // the status, and what qualifies it
	Numbers               []string // the rest of its row in the table of servers
	Error                 string
	Causes                []Cause
	Sections              []Section
	Remarks               []string
	Waivers               Section // YAML to paste
}

// A Section is titled text whose lines are kept as they are.
type Section struct{ Title, Text string }

// A Cause is the findings that read alike.
type Cause struct {
	Label, Who, Message string
	Rule, Fix           string
	Waiver              string
	Open                bool // it is unfolded at first
	Findings            []Finding
}

// A Finding is the evidence for a cause in one place.
type Finding struct {
	Anchor      string
	ID, Subject string
	OtherName   string // of its tool, before or after a rename
	Message     string // if it says more than its cause's
	Detail      string
	Comparison  Comparison
	Witness     Section
	Lines       []string // of the repository
}

// A Comparison sets parts of an item in two versions side by side.
type Comparison struct {
	From, To       string
	HasOld, HasNew bool // that version has the item at all
	Rows           []Row
	More           int // rows left out
}

// A Row is one part in both versions. It is nil in one that lacks it.
type Row struct{ Old, New *Part }

// A Part is a field of a schema, or another member of a tool, with what differs in it marked.
type Part struct{ Name, Terms, Prose []text.Span }
