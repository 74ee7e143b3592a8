package tool

import (
	"strings"
	"unicode"
)

var forModels = strings.NewReplacer(".", "_", "/", "_", " ", "_")

// ForModels respells a tool's name as clients do, since models take no dots, slashes or spaces in one.
func ForModels(name string) string { return forModels.Replace(name) }

// Sanitize spells a server's name as it stands after any client has made it fit for a model.
func Sanitize(server string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return '_'
	}, server)
}

// SameServer reports whether the server's part of a tool's qualified name stands for the server called own.
func SameServer(written, own string) bool {
	// Our name for @acme/notes has lost the @, which a client writes as an underscore.
	written = strings.TrimLeft(Sanitize(written), "_")
	own = strings.TrimLeft(Sanitize(own), "_")
	// Claude Code puts these before the names of plugins' and connectors' servers.
	plugin := strings.HasPrefix(written, "plugin_") && strings.HasSuffix(written, "_"+own)
	return written == own || plugin || written == "claude_ai_"+own
}
