package contract

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// drawMode returns a list with some of a few tools, each in one of two forms. A name may be repeated.
func drawMode(t *testing.T, r *rand.Rand) *Snapshot {
	var tools []string
	for range r.IntN(5) {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d","description":"form %d"}`, r.IntN(4), r.IntN(2)))
	}
	heads := []string{``, `"instructions":"a",`, `"instructions":"b","prompts":[{"name":"p"}],`, `"prompts":["faulty"],`}
	return parse(t, `{"formatVersion":1,`+heads[r.IntN(len(heads))]+`"tools":[`+strings.Join(tools, ",")+`]}`)
}

func TestEveryModeIsReadBackAsItWas(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		s := drawMode(t, r)
		for i := range 1 + r.IntN(3) {
			s.Modes[fmt.Sprint("m", i)] = drawMode(t, r)
		}
		stored := s.Bytes()
		back := parse(t, string(stored))
		if !bytes.Equal(back.Bytes(), stored) || len(back.Modes) != len(s.Modes) {
			t.Fatalf("this changes on being read:\n%s", stored)
		}
		for i, mode := range s.AllModes() {
			if got := back.AllModes()[i].Bytes(); !bytes.Equal(got, mode.Bytes()) {
				t.Fatalf("the mode %s of\n%s\nis read as\n%s", mode.Name, stored, got)
			}
		}
	}
}

func TestDamagedModesNameTheCause(t *testing.T) {
	for modes, want := range map[string]string{
		`[]`:                       "not an object",
		`{"a":7}`:                  `the mode "a" holds no tool list`,
		`{"default":{"tools":[]}}`: "other than default",
		`{"a":{"shares":{"tools":{"t":"b"}}},"b":{"tools":[{"name":"t"}]}}`: `shares "t" with no earlier mode`,
	} {
		_, err := Parse([]byte(`{"formatVersion":2,"tools":[],"modes":` + modes + `}`))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", modes, err)
		}
	}
}
