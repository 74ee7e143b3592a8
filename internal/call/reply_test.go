package call

import (
	"context"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

func TestFaultsOfErrors(t *testing.T) {
	for _, c := range []struct {
		err  error
		want fault.Kind
	}{
		{&mcp.RPCError{Code: -32602, Message: "no"}, fault.Invalid},
		{&mcp.RPCError{Code: 429, Message: "no"}, fault.Limited},
		{&mcp.RPCError{Code: codeVisitURL, Message: "Unauthorized"}, fault.Interactive},
		{&mcp.StatusError{Status: 500, Body: "invalid state"}, fault.Crashed},
		{&mcp.StatusError{Status: 404, Expired: true}, fault.SessionExpired},
		{context.DeadlineExceeded, fault.TimedOut},
		{mcp.ErrClosed, fault.Closed},
		// A server that says so has answered in time, over a connection that is still there.
		{&mcp.RPCError{Code: -32603, Message: "Request timed out"}, fault.Upstream},
		{&mcp.RPCError{Code: -32603, Message: "Connection closed"}, fault.Upstream},
	} {
		if got := NewReply("get", nil, c.err).Fault; got != c.want {
			t.Errorf("%v: got %q, want %q", c.err, got, c.want)
		}
	}
}

func TestData(t *testing.T) {
	for result, want := range map[string]string{
		`{"content":[{"text":"hello"}]}`:                                                `"hello"`,
		`{"content":[{"text":"[1]"},{"text":"more follow"}]}`:                           `[1]`,
		`{"content":[{"text":"Rows:"},{"text":"2"},{"text":"[1]"}]}`:                    `[1]`,
		`{"content":[{"text":"[1]"}],"structuredContent":{"a":2}}`:                      `{"a":2}`,
		`{"content":[{"text":"{\"a\":1}"}],"structuredContent":{"result":"{\"a\":1}"}}`: `{"a":1,"result":"{\"a\":1}"}`,
	} {
		if got := jsonv.Compact(NewReply("get", []byte(result), nil).Data()); got != want {
			t.Errorf("%s: got %s", result, got)
		}
	}
}

func TestAnErrorWithoutItsFlag(t *testing.T) {
	reply := NewReply("get", []byte(`{"structuredContent":{"error":"Invalid token"}}`), nil)
	if !reply.Disguised || !reply.ReadsAsError() || reply.Fault != fault.Unauthenticated {
		t.Errorf("got %+v", reply)
	}
}
