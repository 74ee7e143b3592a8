package clients

import (
	"path"
	"slices"
	"strings"
)

// ownWords returns what follows "mcpdrift" in a command line that runs record or serve, or nil.
// A client starts those in place of a server.
func ownWords(s *Server) []string {
	words := append([]string{s.Command}, s.Args...)
	for i, word := range words[:len(words)-1] {
		program := strings.TrimSuffix(path.Base(strings.ReplaceAll(word, `\`, "/")), ".exe")
		if program == "mcpdrift" && (words[i+1] == "record" || words[i+1] == "serve") {
			return words[i+1:]
		}
	}
	return nil
}

// unwrapRecorder replaces "mcpdrift record NAME -- COMMAND" with the command, which is the server.
func unwrapRecorder(s *Server) {
	words := ownWords(s)
	if dashes := slices.Index(words, "--"); dashes >= 0 && dashes+1 < len(words) {
		s.Command = words[dashes+1]
		s.Args = words[dashes+2:]
	}
}

// leadsBackToEntry reports whether the client starts mcpdrift, which then looks this same server up in our config.
func leadsBackToEntry(s *Server) bool {
	words := ownWords(s)
	isAddress := func(word string) bool { return word == "--url" || strings.HasPrefix(word, "--url=") }
	return len(words) > 0 && slices.Contains(words[1:], s.Name) && !slices.ContainsFunc(words, isAddress)
}
