package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// Formats returns the formats that Write accepts.
func Formats() []string {
	return []string{"text", "json", "markdown", "github", "sarif", "junit", "prometheus"}
}

// Write renders r. Only text has colour. The github and sarif formats read each
// server's File, to point at lines in it.
func Write(w io.Writer, format string, r *Report, color bool) error {
	var b bytes.Buffer
	var err error
	switch format {
	case "text":
		terminal{&b, color}.report(r)
	case "json":
		err = writeJSON(&b, r)
	case "markdown":
		b.WriteString(markdown(r))
	case "github":
		writeAnnotations(&b, r)
	case "sarif":
		err = writeSARIF(&b, r)
	case "junit":
		err = writeJUnit(&b, r)
	case "prometheus":
		writeMetrics(&b, r)
	default:
		err = fmt.Errorf("unknown format %q; use %s", format, strings.Join(Formats(), ", "))
	}
	if err == nil {
		_, err = b.WriteTo(w)
	}
	return err
}

// defuse keeps a line from being run by a CI runner that reads the log. GitHub
// obeys a line that starts with "::", and "##[" anywhere; Azure obeys "##vso[".
func defuse(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	return breakMarkers(line, `#\#`)
}

// breakMarkers respells the "##" of each logging command.
func breakMarkers(s, hashes string) string {
	if !strings.Contains(s, "##") {
		return s
	}
	return strings.NewReplacer("##[", hashes+"[", "##vso[", hashes+"vso[").Replace(s)
}
