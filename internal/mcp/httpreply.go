package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
)

// read delivers the body of a successful POST, and closes it.
func (r *remote) read(ctx context.Context, p *post, resp *http.Response) error {
	r.pipe.departures.noteResponse(p, resp)
	if isEventStream(resp) {
		return r.readStream(ctx, p, resp)
	}
	defer resp.Body.Close()
	bodyMeter := meter{what: "the server's reply", limit: r.target.Limits.Bytes}
	if resp.ContentLength > bodyMeter.limit {
		return tooLarge(bodyMeter.what, bodyMeter.limit)
	}
	defer bodyMeter.start()()
	watched := r.pipe.departures.watchEncoding(p.method, contract.InBody, resp.Body)
	body, err := io.ReadAll(text.NewReader(bodyMeter.reader(watched)))
	if err != nil {
		return r.readError(err)
	}
	if err := r.deliverMessages(p, contract.InBody, body); err != nil {
		return err
	}
	if len(p.unanswered) == 0 {
		return nil
	}
	if err := malformedReply(bytes.TrimSpace(body)); err != nil {
		return err
	}
	return newStatusError(resp, body)
}

// readError says why a body could not be read to its end.
func (r *remote) readError(err error) error {
	if over := r.target.Limits.exceeded(err); over != nil {
		return over
	}
	return closedError{fmt.Errorf("the reply broke off: %w", err)}
}

// deliverMessages delivers the messages in data, if any. In the answer to a
// POST, an error without an id can only be about that POST, and is returned.
func (r *remote) deliverMessages(p *post, carrier string, data []byte) error {
	messages := jsonrpc.Parse(data)
	r.pipe.departures.noteText(p.method, carrier, data, messages)
	for _, m := range messages {
		i := slices.IndexFunc(p.unanswered, func(asked jsonrpc.Message) bool { return idOf(asked) == idOf(m) })
		failure := m.Failure()
		switch {
		case i >= 0 && m.IsReply():
			r.noteResult(p.unanswered[i].Method, m.Result)
			p.unanswered = slices.Delete(p.unanswered, i, i+1)
		case failure != nil && idOf(m) == "" && len(p.unanswered) > 0:
			return failure
		}
	}
	if len(messages) > 0 && !p.hidden {
		r.pipe.deliver(data, messages, nil)
	}
	return nil
}

// noteResult keeps what the headers of later requests need from a result.
func (r *remote) noteResult(method string, result gjson.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case method == "initialize":
		named := jsonrpc.Members(result)["protocolVersion"].Str
		if web.IsToken(named) {
			r.revision = named
		}
	case method == "tools/list" && r.pipe.relay != nil:
		for _, entry := range jsonrpc.Members(result)["tools"].Array() {
			tool := jsonrpc.Members(entry)
			name := tool["name"].Str
			inputSchema := tool["inputSchema"]
			delete(r.inputSchemas, name)
			if strings.Contains(inputSchema.Raw, "x-mcp-header") {
				r.inputSchemas[name] = inputSchema
			}
		}
	}
}
