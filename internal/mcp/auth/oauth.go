package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A busy token endpoint is asked again so many times, after a pause that doubles.
const (
	maxRetries   = 2
	firstBackoff = 250 * time.Millisecond
)

// OAuth is a pre-registered client. Only for a server on loopback may TokenURL be left out. Resource, if set,
// is asked for in place of the server's URL; it may be NoResource.
type OAuth struct {
	ClientID, ClientSecret, TokenURL, Resource string
	Scopes                                     []string
}

// Source returns a Source of tokens by the client credentials grant.
func (o OAuth) Source(server Server) *Source {
	server.Masker.Add("client_secret", o.ClientSecret)
	g := &clientGrant{server: server, resource: o.Resource}
	g.config = clientcredentials.Config{
		ClientID:       o.ClientID,
		ClientSecret:   o.ClientSecret,
		TokenURL:       o.TokenURL,
		Scopes:         o.Scopes,
		EndpointParams: resourceParameter(chooseResource(o.Resource, server.canonicalURL())),
	}
	return newSource(g.fetch, server.Masker)
}

// A clientGrant is the client credentials grant for one MCP server.
type clientGrant struct {
	server   Server
	resource string // as configured
	config   clientcredentials.Config
}

func (g *clientGrant) fetch(ctx context.Context) (token, error) {
	if g.config.TokenURL == "" {
		if err := g.discover(ctx); err != nil {
			return token{}, err
		}
	}
	endpoint, err := url.Parse(g.config.TokenURL)
	if err != nil || !SafeForCredentials(endpoint) {
		return token{}, fmt.Errorf("the token endpoint %q is not an https URL, so the client secret was not sent",
			secret.MaskURL(g.config.TokenURL))
	}
	issued, err := g.server.requestToken(ctx, g.config)
	if errors.As(err, new(tokenRefusal)) {
		return token{}, fmt.Errorf("%w\nCheck client_id, client_secret and scopes under oauth. %s", err, resourceAdvice)
	}
	if err != nil {
		return token{}, fmt.Errorf("asking for an OAuth token: %w", err)
	}
	return token{issued.AccessToken, issued.Expiry}, nil
}

const resourceAdvice = "If it refuses the resource parameter, set resource: " + NoResource

// discover finds the token endpoint, and the scopes if none were given. Only a server on this machine
// is taken at its word. Another could name itself, and so get a secret that opens other servers too.
func (g *clientGrant) discover(ctx context.Context) error {
	found, err := g.server.discover(ctx)
	if err == nil && found.isAssumed {
		err = fmt.Errorf("the server has %w", errNoMetadata)
	}
	if err != nil {
		return fmt.Errorf("OAuth discovery: %w\nSet oauth.token_url to where the client secret may be sent", err)
	}
	if !web.IsLoopback(g.server.URL) {
		return g.askForTokenURL(found)
	}
	g.config.TokenURL = found.TokenURL
	g.config.EndpointParams = resourceParameter(chooseResource(g.resource, found.resource))
	if found.secretMethod() == authPost {
		g.config.AuthStyle = oauth2.AuthStyleInParams
	}
	if len(g.config.Scopes) == 0 {
		g.config.Scopes = found.neededScopes
	}
	return nil
}

// askForTokenURL returns an error with the settings that the server's metadata gives.
func (g *clientGrant) askForTokenURL(found authority) error {
	settings := []string{fmt.Sprintf("token_url: %q", found.TokenURL)}
	if len(g.config.Scopes) == 0 && len(found.neededScopes) > 0 {
		settings = append(settings, "scopes: "+jsonv.Compact(found.neededScopes))
	}
	if g.resource == "" && found.resource != g.server.canonicalURL() {
		settings = append(settings, fmt.Sprintf("resource: %q", cmp.Or(found.resource, NoResource)))
	}
	const message = "oauth has no token_url, so the client secret was not sent\n" +
		"The server asks for these settings. If your client is registered there, add them under oauth: %s"
	return fmt.Errorf(message, text.Line(text.Clip(g.server.Masker.Mask(strings.Join(settings, ", ")), 1000)))
}

// requestToken asks a token endpoint, and again if it is busy. An answer without a token is a tokenRefusal.
func (s Server) requestToken(ctx context.Context, config clientcredentials.Config) (*oauth2.Token, error) {
	for retries := 0; ; retries++ {
		issued, err := config.Token(s.withSecretClient(ctx))
		err = s.asRefusal(config.TokenURL, err)
		refusal, _ := errors.AsType[tokenRefusal](err)
		if !refusal.isBusy() || retries == maxRetries {
			return issued, err
		}
		if err := wait.Sleep(ctx, firstBackoff<<retries); err != nil {
			return nil, err
		}
	}
}

// A tokenRefusal is a token endpoint's error. It leaves out the body, which may repeat the request.
type tokenRefusal struct {
	endpoint string
	status   int
	code     string // of the error, such as invalid_client
	said     string
}

func (r tokenRefusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the token endpoint %s answered HTTP %d %s", r.endpoint, r.status, r.said))
}

// isAboutClient reports whether the endpoint did not know who was asking, and so has spent nothing.
func (r tokenRefusal) isAboutClient() bool {
	return r.status == http.StatusUnauthorized || r.code == "invalid_client"
}

func (r tokenRefusal) isBusy() bool { return r.status == http.StatusTooManyRequests || r.status >= 500 }

// asRefusal turns package oauth2's report of a refusal into ours. It returns any other error as it is.
func (s Server) asRefusal(endpoint string, err error) error {
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	if !refused {
		return err
	}
	said := s.quote(refusal.ErrorCode + " " + refusal.ErrorDescription)
	return tokenRefusal{secret.MaskURL(endpoint), refusal.Response.StatusCode, refusal.ErrorCode, said}
}

// quote makes an authorization server's words safe to show.
func (s Server) quote(said string) string {
	return strings.TrimSpace(text.Line(text.Clip(s.Masker.Mask(said), 300)))
}
