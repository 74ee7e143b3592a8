package report

import (
	"bytes"
	"encoding/json"
	"math"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

func FuzzIndentAgreesWithTheLibrary(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, {}, [], [[]], {"b": {"c": "}\"{\\"}}], "d:,": null, "": {"e": [true, {"f": "]"}]}}`)
	f.Add(`"\\"`)
	f.Add(render("json", hostileReport(hostile)))
	f.Fuzz(func(t *testing.T, source string) {
		var compact, indented bytes.Buffer
		if json.Compact(&compact, []byte(source)) != nil {
			return
		}
		testenv.Must(0, json.Indent(&indented, compact.Bytes(), "", "  "))
		if got := indentTo(math.MaxInt, compact.String()); got != indented.String()+"\n" {
			t.Errorf("got %s, want %s", got, &indented)
		}
		for depth := range 5 {
			var again bytes.Buffer
			err := json.Compact(&again, []byte(indentTo(depth, compact.String())))
			if err != nil || again.String() != compact.String() {
				t.Errorf("to depth %d: got %s (%v), want %s", depth, &again, err, &compact)
			}
		}
	})
}
