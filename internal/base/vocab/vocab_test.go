package vocab

import "testing"

func TestEffectOf(t *testing.T) {
	for want, names := range map[Effect][]string{
		Reads:   {"get_post", "listRuns", "notes.search"},
		Writes:  {"post_comment", "get_or_create", "find_and_replace", "list_update", "list_delete_all"},
		Unknown: {"weather", "settings", "", "query", "whats_new", "open"},
	} {
		for _, name := range names {
			if got := EffectOf(name); got != want {
				t.Errorf("%s: got %d, want %d", name, got, want)
			}
		}
	}
}

func TestSynonyms(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"get", "fetch"}: true, {"remove", "delete"}: true,
		{"get", "list"}: false, {"start", "stop"}: false, {"list", "count"}: false, {"note", "note"}: false,
	} {
		if Synonyms(pair[0], pair[1]) != want {
			t.Errorf("%v: want %v", pair, want)
		}
	}
}
