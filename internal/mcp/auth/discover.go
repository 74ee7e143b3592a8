package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// Challenge returns the parameters of a response's Bearer challenge, with their
// names in lower case. It returns none for a challenge that cannot be parsed.
func Challenge(h http.Header) map[string]string {
	for _, value := range h.Values("WWW-Authenticate") {
		challenges, _ := oauthex.ParseWWWAuthenticate([]string{value}) // apart, so that a faulty one hides no other
		for _, challenge := range challenges {
			if challenge.Scheme == "bearer" {
				return challenge.Params
			}
		}
	}
	return nil
}

// resourceMetadata is what an MCP server says of itself (RFC 9728).
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// issuerMetadata is what an authorization server says of itself (RFC 8414, or OpenID).
type issuerMetadata struct {
	Issuer           string   `json:"issuer"`
	AuthorizationURL string   `json:"authorization_endpoint"`
	TokenURL         string   `json:"token_endpoint"`
	RegistrationURL  string   `json:"registration_endpoint"`
	RevocationURL    string   `json:"revocation_endpoint"`
	AuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
	PKCEMethods      []string `json:"code_challenge_methods_supported"`
	Scopes           []string `json:"scopes_supported"`
	NamesItself      bool     `json:"authorization_response_iss_parameter_supported"`

	isAssumed bool // the server has published none
}

// The ways in which a client can prove itself to a token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
	// authBasicWithID also names the client in the form. The Python SDK's server demands that, and others refuse it.
	authBasicWithID = "client_secret_basic+client_id"
)

// secretMethod returns how to send a client secret.
func (m issuerMetadata) secretMethod() string {
	if slices.Contains(m.AuthMethods, authPost) && !slices.Contains(m.AuthMethods, authBasic) {
		return authPost
	}
	return authBasic
}

// An authority says where a server's tokens come from, and what to ask for.
type authority struct {
	issuerMetadata
	resource     string
	neededScopes []string
}

// discover finds the server's authorization server.
func (s Server) discover(ctx context.Context) (authority, error) {
	challenge, wantsToken, err := s.provokeChallenge(ctx)
	if err != nil {
		return authority{}, err
	}
	found := authority{resource: s.canonicalURL()}
	var resource resourceMetadata
	resourceErr := s.fetchMetadata(ctx, s.resourceMetadataURLs(challenge), &resource)
	issuer := root(s.URL) // in 2025-03-26 the server is its own authorization server
	if resourceErr == nil {
		if !s.isPartOf(resource.Resource) {
			return authority{}, fmt.Errorf("the server's metadata is for another resource, %q", resource.Resource)
		}
		if len(resource.Issuers) == 0 {
			return authority{}, errors.New("the server's metadata names no authorization server")
		}
		issuer = resource.Issuers[0]
		found.resource = resource.Resource
	}
	found.issuerMetadata, err = s.describeIssuer(ctx, issuer)
	hasNoMetadata := errors.Is(resourceErr, errNoMetadata) && errors.Is(err, errNoMetadata)
	if hasNoMetadata && wantsToken && challenge["resource_metadata"] == "" {
		found.issuerMetadata = defaultEndpoints(issuer)
	} else if err != nil {
		return authority{}, cmp.Or(resourceErr, err)
	}
	found.neededScopes = strings.Fields(cmp.Or(challenge["scope"], strings.Join(resource.Scopes, " ")))
	return found, nil
}

// defaultEndpoints are those that revision 2025-03-26 gives a server without metadata. It demands PKCE of all.
func defaultEndpoints(issuer string) issuerMetadata {
	return issuerMetadata{
		Issuer:           issuer,
		AuthorizationURL: issuer + "/authorize",
		TokenURL:         issuer + "/token",
		RegistrationURL:  issuer + "/register",
		PKCEMethods:      []string{"S256"},
		isAssumed:        true,
	}
}

// root returns the URL of u's host, as u spells it.
func root(u *url.URL) string { return u.Scheme + "://" + u.Host }

// provokeChallenge asks without a token, to learn what the server's refusal says.
func (s Server) provokeChallenge(ctx context.Context) (challenge map[string]string, wantsToken bool, err error) {
	const ping = `{"jsonrpc":"2.0","id":0,"method":"ping"}`
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL.String(), strings.NewReader(ping))
	if err != nil {
		return nil, false, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := s.metadataClient().Do(req)
	if e, failed := errors.AsType[*url.Error](err); failed {
		return nil, false, fmt.Errorf("cannot reach %s: %w", s.URL.Host, e.Err) // without the URL, which may hold a key
	}
	defer resp.Body.Close()
	return Challenge(resp.Header), resp.StatusCode == http.StatusUnauthorized, nil
}

func (s Server) resourceMetadataURLs(challenge map[string]string) []string {
	if named := challenge["resource_metadata"]; named != "" {
		return []string{named}
	}
	wellKnown := root(s.URL) + "/.well-known/oauth-protected-resource"
	return []string{wellKnown + strings.TrimSuffix(s.URL.EscapedPath(), "/"), wellKnown}
}

// describeIssuer fetches an authorization server's metadata.
func (s Server) describeIssuer(ctx context.Context, issuer string) (issuerMetadata, error) {
	var metadata issuerMetadata
	u, err := url.Parse(issuer)
	if err != nil {
		return metadata, fmt.Errorf("the authorization server %q is not a URL", issuer)
	}
	path := strings.TrimSuffix(u.EscapedPath(), "/")
	addresses := []string{
		root(u) + "/.well-known/oauth-authorization-server" + path,
		root(u) + "/.well-known/openid-configuration" + path,
		root(u) + path + "/.well-known/openid-configuration",
	}
	if err := s.fetchMetadata(ctx, addresses, &metadata); err != nil {
		return metadata, err
	}
	if strings.TrimSuffix(metadata.Issuer, "/") != strings.TrimSuffix(issuer, "/") {
		return metadata, fmt.Errorf("the metadata of %q names another issuer, %q", issuer, metadata.Issuer)
	}
	if err := s.checkAddress(metadata.TokenURL); err != nil {
		return metadata, fmt.Errorf("token endpoint: %w", err)
	}
	return metadata, nil
}

var errNoMetadata = errors.New("no metadata")

// fetchMetadata decodes the first of addresses that holds a JSON document.
//
// The fetches in oauthex would lock out servers that work here: they refuse an
// authorization server on a private network, and a resource that is a parent of
// the server's URL.
func (s Server) fetchMetadata(ctx context.Context, addresses []string, into any) error {
	addresses = slices.Compact(addresses)
	for _, address := range addresses {
		if err := s.checkAddress(address); err != nil {
			return err
		}
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		req.Header.Set("Accept", "application/json")
		resp, err := s.metadataClient().Do(req)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
		resp.Body.Close()
		if err == nil && resp.StatusCode == http.StatusOK && json.Unmarshal(body, into) == nil {
			return nil
		}
	}
	return fmt.Errorf("%w at %s", errNoMetadata, text.Line(strings.Join(addresses, " or ")))
}
