package memory

import (
	"runtime/debug"
	"testing"
)

func TestPace(t *testing.T) {
	for _, c := range []struct {
		name        string
		input, live int64
		want        pace
	}{
		{"before any input", 0, 0, pace{800, 68e6}},
		{"the limit follows the input", 2e6, 50e6, pace{120, 158e6}},
		{"the limit gives way to what is in use", 2e6, 160e6, pace{100, 180e6}},
		{"a large heap may only double", 50e6, 500e6, pace{100, 2318e6}},
	} {
		if got := paceFor(c.input, c.live); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestIndentationIsNoInput(t *testing.T) {
	before := input.Load()
	NoteInput([]byte(`{    "a": 1}`))
	if got := input.Load() - before; got != int64(len(`{"a":1}`)) {
		t.Errorf("counted %d bytes", got)
	}
}

func TestTheUsersSettingStays(t *testing.T) {
	const onlyRead = -1
	t.Setenv("GOMEMLIMIT", "1GiB")
	before := debug.SetMemoryLimit(onlyRead)
	FollowInput()
	if after := debug.SetMemoryLimit(onlyRead); after != before {
		t.Errorf("the limit went from %d to %d", before, after)
	}
}
