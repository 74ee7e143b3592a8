package secret

import "testing"

func TestJSON(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{
			`{"maxTokens": 100, "pageToken":"abc123def456"}`,
			`{"maxTokens": 100, "pageToken":"abc123def456"}`,
		},
		{
			`{"credentials":{"user":"ada","pin":1234},"token":""}`,
			`{"credentials":{"pin":"[masked]","user":"[masked]"},"token":""}`,
		},
		{
			`{"headers":[{"name":"Authorization","value":"Basic abc"}]}`,
			`{"headers":[{"name":"Authorization","value":"[masked]"}]}`,
		},
		{`{"a":"it is sesame77","password":"sesame77"}`, `{"a":"it is [masked]","password":"[masked]"}`},
		{`{"password":"first","password":""}`, `{"password":""}`},
		{`{"text":"{\"token\":\"abc\"}"}`, `{"text":"{\"token\":\"[masked]\"}"}`},
		{"https://a.example/x\nredis://u:letmein@db/0", "https://a.example/x\nredis://u:[masked]@db/0"},
	} {
		got := c.text
		new(Masker).JSON(&got)
		if got != c.want {
			t.Errorf("%s: got %s", c.text, got)
		}
	}
}

func TestJSONHidesEchoesInOtherTexts(t *testing.T) {
	var m Masker
	m.Add("KEY", "swordfish")
	failure := "neither sesame77 nor swordfish is right"
	arguments := `{"password":"sesame77"}`
	m.JSON(&failure, &arguments)
	if failure != "neither [masked] nor [masked] is right" {
		t.Errorf("got %s", failure)
	}
	if len(m.Given()) != 1 {
		t.Errorf("one call's arguments were kept: %v", m.Given())
	}
}
