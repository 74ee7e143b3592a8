package vocab

import (
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// connectionEndings are the last one or two words of the parameters that choose a server's back end.
var connectionEndings = Names{
	"host", "hostname", "endpoint", "dsn", "connection", "connectionstring", "connectionurl", "connectionuri",
	"baseurl", "apiurl", "serverurl", "instanceurl", "endpointurl", "databaseurl", "databaseuri", "dburl", "dburi",
}

// IsConnectionParameter reports whether a parameter's name says that it tells the server where to connect.
// A made-up value there would send the server, and perhaps its credentials, to an address that nobody chose.
func IsConnectionParameter(name string) bool {
	words := text.Words(name)
	endsWithOne := func(count int) bool {
		return len(words) >= count && connectionEndings.Has(strings.Join(words[len(words)-count:], ""))
	}
	return endsWithOne(1) || endsWithOne(2)
}
