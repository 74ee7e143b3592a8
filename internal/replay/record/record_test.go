package record

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

const callLine = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"f","arguments":{"n":7}}}`

// answering serves one result to every call, and never answers another request.
func answering(t *testing.T, result string) *config.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m := jsonrpc.Parse(body)[0]
		switch {
		case m.Method == "tools/call":
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID.Raw, result)
		case m.IsRequest():
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	return &config.Server{Name: "s", URL: server.URL}
}

// converse records a client that says all of input and leaves.
func converse(t *testing.T, server *config.Server, input string) (heard, recorded string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "calls.jsonl")
	var stdout, stderr bytes.Buffer
	o := Options{Server: server, Path: path, Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr}
	if err := Run(t.Context(), o); err != nil || stderr.Len() > 0 {
		t.Fatalf("got %v and %q", err, &stderr)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return stdout.String(), string(data)
}

func TestClientsInputReadsAlike(t *testing.T) {
	const result = `{"content":[]}`
	const subscribe = `{"jsonrpc":"2.0","id":"s","method":"subscriptions/listen"}`
	for name, input := range map[string]string{
		"no last line ending":   callLine,
		"a mark and CRLF":       "\ufeff" + callLine + "\r\n\r\n",
		"UTF-16":                "\xff\xfe" + strings.Join(strings.Split(callLine+"\n", ""), "\x00") + "\x00",
		"beside a subscription": subscribe + "\n" + callLine + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			heard, recorded := converse(t, answering(t, result), input)
			if heard != `{"jsonrpc":"2.0","id":1,"result":`+result+"}\n" {
				t.Errorf("the client heard %q", heard)
			}
			if strings.Count(recorded, "\n") != 1 || !strings.Contains(recorded, `{\"n\":7}`) {
				t.Errorf("recorded %s", recorded)
			}
		})
	}
}

func TestBulkReachesTheClientAndNotTheFile(t *testing.T) {
	for name, block := range map[string]string{
		"a long text": `{"type":"text","text":"QUJD` + strings.Repeat(" ", maxValue) + `"}`,
		"a blob":      `{"type":"resource","resource":{"uri":"file:///a","blob":"QUJD"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			heard, recorded := converse(t, answering(t, `{"content":[`+block+`]}`), callLine)
			if !strings.Contains(heard, block) {
				t.Errorf("the client heard %.200s", heard)
			}
			if strings.Contains(recorded, "QUJD") || !strings.Contains(recorded, `{\"n\":7}`) {
				t.Errorf("recorded %.2000s", recorded)
			}
		})
	}
}

func TestOnlyARecordingIsAddedTo(t *testing.T) {
	const line = `{"resourceSpans":[]}` + "\n"
	for content, isRecording := range map[string]bool{
		"":                        true,
		"\r\n":                    true,
		"\ufeff" + line:           true,
		`{"reso`:                  true,
		"\x1f\x8b\x08\x00":        false,
		"\xff\xfe{\x00}\x00":      false,
		"version: 1\n":            false,
		"{\"formatVersion\":1}\n": false,
		"{\n  \"a\": 1\n}\n":      false,
	} {
		path := filepath.Join(t.TempDir(), "calls.jsonl")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := openLineFile(path, nil, t.Errorf)
		if err == nil {
			err = file.append([]byte(line))
			file.close()
		}
		refused := err != nil && strings.Contains(err.Error(), "other than a recording")
		got, _ := os.ReadFile(path)
		added, isKept := strings.CutPrefix(string(got), content)
		if !isKept || refused == isRecording || refused != (added == "") || isRecording != strings.HasSuffix(added, line) {
			t.Errorf("%q became %q, with %v", content, got, err)
		}
	}
}

func TestStdoutIsNotRecordedTo(t *testing.T) {
	stdout, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	_, err = openLineFile(stdout.Name(), stdout, t.Logf)
	if err == nil || !strings.Contains(err.Error(), "is stdout") {
		t.Errorf("got %v", err)
	}
}

func TestLogMasksASecretSplitOverWrites(t *testing.T) {
	var shown bytes.Buffer
	log := maskedLog{to: &shown, masker: new(secret.Masker)}
	log.masker.Add("key", "blue-giraffe")
	for _, part := range []string{"one\nuses blue-", "giraffe\nends in blue", "-giraffe"} {
		fmt.Fprint(&log, part)
	}
	log.flush()
	if shown.String() != "one\nuses [masked]\nends in [masked]" {
		t.Errorf("got %q", &shown)
	}
}
