package check

import (
	"fmt"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

func TestHistoryHoldsNoNewerRelease(t *testing.T) {
	reporting := func(version string) *contract.Snapshot {
		list, err := contract.Parse(fmt.Appendf(nil, `{"serverInfo": {"name": "shop", "version": %q}, "tools": []}`, version))
		if err != nil {
			t.Fatal(err)
		}
		return list
	}
	for _, c := range []struct {
		launched, baseline, past string
		isRefused                bool
	}{
		{"shop", "1.0.0", "2.0.0", true},
		{"shop@latest", "1.0.0", "2.0.0", true},
		{"shop", "2.0.0", "1.0.0", false},
		{"shop", "0.2.0", "0.2.0", false},       // it never updates what it reports
		{"shop@3.0.0", "1.0.0", "2.0.0", false}, // the command is the fact
	} {
		lists := []pastList{{Served: server.Served{List: reporting(c.past)}}}
		launched := launch.Parse("npx", []string{c.launched}).Package
		err := checkNoneIsNewer(launched, baseline{snapshot: reporting(c.baseline)}, lists)
		if (err != nil) != c.isRefused {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
