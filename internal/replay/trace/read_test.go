package trace

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

func readAll(t testing.TB, files ...string) ([]*Call, *Reader) {
	t.Helper()
	var calls []*Call
	r := &Reader{Call: func(c *Call) { calls = append(calls, c) }}
	for i, content := range files {
		if err := r.Read(fmt.Sprint("f", i), strings.NewReader(content)); err != nil {
			t.Fatal(err)
		}
	}
	r.Close()
	return calls, r
}

// describe gives a line per call, with runs numbered as they appear.
func describe(calls []*Call) string {
	tidy := func(text string) string {
		if v, err := jsonv.Decode([]byte(text)); err == nil {
			return jsonv.Compact(v)
		}
		return text
	}
	var runs []string
	var b strings.Builder
	for _, c := range calls {
		if !slices.Contains(runs, c.Run) {
			runs = append(runs, c.Run)
		}
		output, structured := c.Output()
		output = tidy(output)
		if output != "" && !structured {
			output = "text " + output
		}
		run := slices.Index(runs, c.Run) + 1
		outcome := []string{"?", "ok", "failed"}[c.Outcome]
		line := fmt.Sprintln(run, c.Server+"/"+c.Tool, tidy(c.Arguments), outcome, c.Code, c.Error, output)
		b.WriteString(strings.Join(strings.Fields(line), " ") + "\n")
	}
	return b.String()
}

func pack(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

// indent pretty-prints each line, or returns "" if one is not JSON.
func indent(text, step string) string {
	var b bytes.Buffer
	for line := range strings.Lines(text) {
		if json.Indent(&b, []byte(line), "", step) != nil {
			return ""
		}
	}
	return b.String()
}

func samples(t testing.TB) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.in")
	found := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		found[strings.TrimSuffix(path, ".in")] = strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	return found
}

func TestFormats(t *testing.T) {
	for name, clean := range samples(t) {
		out, err := os.ReadFile(name + ".out")
		if err != nil {
			t.Fatal(err)
		}
		want := strings.ReplaceAll(string(out), "\r\n", "\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		forms := map[string]string{
			"clean":           clean,
			"gzip":            pack(clean),
			"bom":             "\ufeff" + clean,
			"crlf":            strings.ReplaceAll(clean, "\n", "\r\n"),
			"utf-16":          wide,
			"gzip of utf-16":  pack(wide),
			"no last newline": strings.TrimSpace(clean),
			"blank lines":     strings.ReplaceAll(clean, "\n", "\n\n"),
		}
		if pretty := indent(clean, "  "); pretty != "" {
			forms["pretty"] = pretty
			forms["pretty and flat"] = indent(clean, "")
			forms["pretty and joined"] = strings.NewReplacer("\n}\n", "\n} ", "\n]\n", "\n] ").Replace(pretty)
			forms["joined"] = strings.ReplaceAll(clean, "\n", "")
			if !strings.HasPrefix(clean, "[") {
				forms["array"] = "[\n" + strings.ReplaceAll(strings.TrimSpace(clean), "\n", ",\n") + "\n]\n"
			}
		}
		for form, content := range forms {
			t.Run(filepath.Base(name)+"/"+form, func(t *testing.T) {
				calls, r := readAll(t, content)
				if got := describe(calls); got != want || r.Unreadable > 0 {
					t.Errorf("got\n%swant\n%sproblems: %q", got, want, r.Problems)
				}
			})
		}
	}
}

func request(id int) string {
	const params = `{"name":"get","arguments":{"tags":["a","b"]}}`
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":%s}`+"\n", id, params)
}

func TestALineCutAnywhereSpoilsOnlyItself(t *testing.T) {
	line := strings.TrimSpace(request(2))
	for cut := 1; cut < len(line); cut++ {
		for _, rest := range []string{request(3), request(3) + request(4)} {
			calls, r := readAll(t, request(1)+line[:cut]+"\n"+rest)
			whole := 1 + strings.Count(rest, "\n")
			if len(calls) != whole || r.Unreadable != 1 || !strings.HasPrefix(r.Problems[0], "f0:2: ") {
				t.Fatalf("after %s: %d calls, problems %q", line[:cut], len(calls), r.Problems)
			}
		}
	}
}

func TestAPrettyRecordCountsOnlyIfItIsWhole(t *testing.T) {
	pretty := strings.TrimSpace(indent(request(1), "  "))
	for cut := 1; cut <= len(pretty); cut++ {
		calls, r := readAll(t, pretty[:cut])
		if whole := cut == len(pretty); (len(calls) == 1) != whole || (r.Unreadable == 0) != whole {
			t.Fatalf("after %s: %d calls, problems %q", pretty[:cut], len(calls), r.Problems)
		}
	}
}

func TestBadLines(t *testing.T) {
	for line, fault := range map[string]string{
		"hello":                                "neither JSON",
		"[info] started":                       "neither JSON",
		"PK\x03\x04....":                       "neither JSON",
		"42":                                   "neither JSON",
		"\x00\x00\x00":                         "neither JSON",
		"{'a': 1}":                             "not JSON",
		"{\"a\":\"caf\xe9\"}":                  "not UTF-8",
		strings.Repeat("[", 1<<20):             "not JSON",
		strings.Repeat(`{"spans":`, 1<<16):     "not JSON",
		`{"a":"` + strings.Repeat("x", 17<<20): "larger than 16 MiB",
	} {
		calls, r := readAll(t, request(1)+line+"\n"+request(2))
		if len(calls) != 2 || r.Unreadable != 1 || !strings.Contains(r.Problems[0], fault) {
			t.Errorf("%.20q: %d calls, problems %q", line, len(calls), r.Problems)
		}
	}
}

func TestMarksBetweenJoinedFiles(t *testing.T) {
	for _, first := range []string{request(1), strings.TrimSpace(request(1)), indent(request(1), "  ")} {
		calls, r := readAll(t, "\ufeff"+first+"\ufeff"+request(2))
		if len(calls) != 2 || r.Unreadable != 0 {
			t.Errorf("after %q: %d calls, problems %q", first, len(calls), r.Problems)
		}
	}
}

func TestFilesWithNothingRecognised(t *testing.T) {
	for content, recognised := range map[string]bool{
		"":                                  false,
		"tool,arguments\nread,{}":           false,
		`{"event":"call","attributes":{}}`:  false,
		`{"role":"user","content":"Hello"}`: true,
		`{"jsonrpc":"2.0","method":"ping"}`: true,
		`{"spans":[{"traceId":"t","name":"chat","attributes":[]}]}`: true,
		"2026-01-02T15:04:05.000Z [notes] [info] Started":           true,
	} {
		if _, r := readAll(t, content); (r.Unrecognised == nil) != recognised {
			t.Errorf("%q: got %q", content, r.Unrecognised)
		}
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e)+1)[:max(len(p)/len(e), 1)*len(e)]), nil
}

func TestRefusals(t *testing.T) {
	member := pack(strings.Repeat(" ", 4<<20))
	for cause, content := range map[string]io.Reader{
		"gzip bomb":         strings.NewReader(strings.Repeat(member, 1000)),
		"more than 128 MiB": endless("x"),
		"is cut short":      strings.NewReader(member[:len(member)-4]),
		"damaged gzip":      strings.NewReader("\x1f\x8bnot really gzip"),
	} {
		r := &Reader{Call: func(*Call) {}}
		err := r.Read("big.log", content)
		if err == nil || !strings.HasPrefix(err.Error(), "big.log") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}

func TestOneLineLongerThanARecordIsStreamed(t *testing.T) {
	pad := `{"name":"chat","attributes":[],"note":"` + strings.Repeat("x", 1<<20) + `"},`
	spans := strings.Repeat(pad, 17) + span{trace: "t", id: "a", kind: clientKind}.String()
	calls, r := readAll(t, `{"resourceSpans":[{"scopeSpans":[{"spans":[`+spans+`]}]}]}`)
	if len(calls) != 1 || r.Unreadable != 0 {
		t.Errorf("%d calls, problems %q", len(calls), r.Problems)
	}
}

func TestUnansweredCallsDoNotPileUp(t *testing.T) {
	var b strings.Builder
	for id := range 2 * maxHeld {
		b.WriteString(request(id + 10))
	}
	in := strings.NewReader(b.String())
	early := 0
	total := 0
	r := &Reader{Call: func(*Call) {
		total++
		if in.Len() > 0 {
			early++
		}
	}}
	if err := r.Read("f", in); err != nil || early < maxHeld/2 || total != 2*maxHeld {
		t.Errorf("%d of %d calls came before the end; %v", early, total, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, content := range samples(f) {
		f.Add(content)
		f.Add(indent(content, " "))
	}
	f.Fuzz(func(t *testing.T, content string) {
		r := &Reader{Call: func(c *Call) {
			if output, _ := c.Output(); output != "" && !json.Valid([]byte(output)) {
				t.Errorf("output %q is not JSON", output)
			}
			if c.Run == "" || c.Line < 1 {
				t.Errorf("call with no run or line: %+v", c)
			}
		}}
		_ = r.Read("f", strings.NewReader(content))
		r.Close()
	})
}

func BenchmarkRead(b *testing.B) {
	for _, format := range []string{"otlp", "openai-chat", "jsonrpc"} {
		sample, err := os.ReadFile(filepath.Join("testdata", format+".in"))
		if err != nil {
			b.Fatal(err)
		}
		file := strings.Repeat(string(sample), 200)
		b.Run(format, func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				readAll(b, file)
			}
		})
	}
}
