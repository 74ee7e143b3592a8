// Package webpage writes a report as one HTML file that makes no request.
//
// It lays out what package report has worded. Every string is plain text, and is
// escaped here. A page can be read without its script, which adds filters and arrow keys.
package webpage

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"strings"
	"sync"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

//go:embed assets
var assets embed.FS

// The templates are parsed on first use, so that they do not slow the start of every command.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(assets, "assets/*.html"))
})

// A document is what a page's template is given.
type document struct {
	Title  string
	Policy string
	Style  template.CSS
	Script template.JS
	Body   any // a Run or a History
}

// write renders the page that has the given name among the assets.
func write(w io.Writer, name, title string, body any) error {
	style := asset("page.css") + asset(name+".css")
	script := asset("page.js") + asset(name+".js")
	return templates().ExecuteTemplate(w, name+".html", document{
		Title:  title,
		Policy: securityPolicy(style, script),
		Style:  template.CSS(style),
		Script: template.JS(script),
		Body:   body,
	})
}

// Anchor names a place in a page by what it shows, so that a link to it outlasts the page being written again.
// It has only characters that an address leaves as they are.
func Anchor(names ...string) string {
	escaped := make([]string, len(names))
	for i, name := range names {
		escaped[i] = strings.NewReplacer("%", "~", "+", "~20").Replace(url.QueryEscape(name))
	}
	return strings.Join(escaped, "--")
}

// asset returns an embedded file with the line ends that a browser gives it before hashing it.
func asset(name string) string {
	content, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err) // the names are fixed
	}
	return text.WithLineFeeds(string(content))
}

// securityPolicy forbids every request, and any style or script but the given ones.
// The one image is an empty icon, without which a browser would ask for /favicon.ico.
func securityPolicy(style, script string) string {
	const policy = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src %s; script-src %s"
	return fmt.Sprintf(policy, hashSource(style), hashSource(script))
}

func hashSource(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
