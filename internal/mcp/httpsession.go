package mcp

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/tidwall/gjson"
)

// sessionHeaders returns the headers that name the session and its revision.
func (r *remote) sessionHeaders() http.Header {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sessionHeadersLocked()
}

func (r *remote) sessionHeadersLocked() http.Header {
	h := http.Header{}
	if r.session != "" {
		h.Set(HeaderSession, r.session)
	}
	if r.revision != "" {
		h.Set(HeaderVersion, r.revision)
	}
	return h
}

// retryInNewSession is for a relayed client, which is on stdio and knows nothing
// of sessions. A tool call is not sent again, and keeps the error expired.
func (r *remote) retryInNewSession(ctx context.Context, p *post, expired error) error {
	if err := r.replaceSession(ctx, p.header.Get(HeaderSession)); err != nil {
		return err
	}
	if p.noRetry {
		return expired
	}
	maps.Copy(p.header, r.sessionHeaders())
	return r.exchange(ctx, p, func() {})
}

// replaceSession repeats the client's handshake, unless the old session has been replaced already.
func (r *remote) replaceSession(ctx context.Context, old string) error {
	r.reopening.Lock()
	defer r.reopening.Unlock()
	r.mu.Lock()
	opening := r.opening
	replaced := r.session != "" && r.session != old
	r.mu.Unlock()
	if replaced {
		return nil
	}
	r.pipe.reconnects.Add(1)
	again := r.newPost(opening, nil)
	again.hidden = true
	if err := r.exchange(ctx, again, func() {}); err != nil {
		return err
	}
	return r.pipe.send(ctx, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), gjson.Result{})
}

// close ends the session. That is a courtesy, so once the request has left its
// answer is hardly waited for.
func (r *remote) close() {
	defer r.http.CloseIdleConnections()
	defer r.tokens.Wait()
	header := r.sessionHeaders()
	if header.Get(HeaderSession) == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(httptrace.WroteRequestInfo) { time.AfterFunc(40*time.Millisecond, cancel) },
	})
	resp, err := r.do(ctx, httpRequest{verb: http.MethodDelete, url: r.url, header: header, noRetry: true})
	if err == nil {
		resp.Body.Close()
	}
}
