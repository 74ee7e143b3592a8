package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/mcpdrift/mcpdrift/internal/base/web"
)

// offlineScope asks an OpenID provider for a refresh token.
const offlineScope = "offline_access"

// An Authorization is a request to log in with a browser.
type Authorization struct {
	// ClientID names a client that is registered already. Without it, one is registered.
	ClientID, ClientSecret string
	Scopes                 []string // by default, those that the server asks for
	Resource               string   // as for OAuth
	RedirectURL            string   // on loopback; by default, on any free port

	// ForCI hands the login to the save command, in place of keeping it for this machine.
	ForCI bool
	// Visit sends the user to a page. It must not wait for them.
	Visit func(address string)
	// Pasted, if not nil, is read for the address that the browser ended at, since
	// one on another machine cannot reach the redirect.
	Pasted io.Reader
}

// A Welcome is the result of a login.
type Welcome struct {
	AccessToken string
	Renewable   bool   // a refresh token came with it
	File        string // where it is kept; "" if it is for CI
}

// LogIn does the authorization code flow, and stores the login.
func (l Login) LogIn(ctx context.Context, server Server, a Authorization) (Welcome, error) {
	server.Masker.Add("client_secret", a.ClientSecret)
	file, err := fileFor(l.Name, web.Origin(server.URL))
	if a.ForCI {
		err = l.checkSaveCommand()
	}
	if err != nil {
		return Welcome{}, err
	}
	found, err := server.discoverForBrowser(ctx)
	if err != nil {
		return Welcome{}, err
	}
	if err := l.checkSameIssuer(file, a.ClientID, found.Issuer); err != nil {
		return Welcome{}, err
	}
	g, err := a.obtain(ctx, server, found)
	if err != nil {
		return Welcome{}, err
	}
	welcome := Welcome{AccessToken: g.AccessToken, Renewable: g.RefreshToken != ""}
	switch {
	case a.ForCI && !welcome.Renewable:
		return Welcome{}, fmt.Errorf("the login came with no refresh token, so CI could not use it\n"+
			"Add the scope that grants one, often %s, to login.scopes", offlineScope)
	case a.ForCI:
		return welcome, (&keeper{Login: l, server: server}).save(ctx, g)
	}
	unlock, err := file.lock(ctx)
	if err != nil {
		return Welcome{}, err
	}
	defer unlock()
	welcome.File = string(file)
	return welcome, file.write(g)
}

// discoverForBrowser finds an authorization server that is fit for the flow.
func (s Server) discoverForBrowser(ctx context.Context) (authority, error) {
	found, err := s.discover(ctx)
	if err != nil {
		return found, fmt.Errorf("OAuth discovery: %w\nCheck the url, and that the server offers a browser login", err)
	}
	if err := s.checkAddress(found.AuthorizationURL); err != nil {
		return found, fmt.Errorf("authorization endpoint: %w", err)
	}
	if !slices.Contains(found.PKCEMethods, "S256") {
		return found, fmt.Errorf("%s does not offer PKCE with S256, without which MCP forbids a login\n"+
			"Ask the vendor to list it in code_challenge_methods_supported", found.Issuer)
	}
	if s.checkAddress(found.RevocationURL) != nil {
		found.RevocationURL = ""
	}
	return found, nil
}

// checkSameIssuer keeps a configured client from being shown to an authorization server that did not issue it.
func (l Login) checkSameIssuer(file grantFile, clientID, issuer string) error {
	earlier, _ := file.read() // a damaged login is what this one replaces
	if earlier == nil || earlier.ClientID != clientID || earlier.Issuer == issuer {
		return nil
	}
	return fmt.Errorf("the server now names the authorization server %s, but login.client_id is from %s\n"+
		"Register a client there or, if this one holds, run: mcpdrift logout %s", issuer, earlier.Issuer, l.Name)
}

// obtain sends the user to the authorization server, and trades the code that comes back for a grant.
func (a Authorization) obtain(ctx context.Context, server Server, found authority) (*grant, error) {
	back, err := listenForRedirect(a.RedirectURL)
	if err != nil {
		return nil, err
	}
	defer back.close()
	g := &grant{
		FormatVersion: grantFormat,
		ID:            rand.Text(),
		Origin:        web.Origin(server.URL),
		Issuer:        found.Issuer,
		TokenURL:      found.TokenURL,
		RevocationURL: found.RevocationURL,
		Resource:      chooseResource(a.Resource, found.resource),
	}
	if err := a.identifyClient(ctx, server, found, back.url, g); err != nil {
		return nil, err
	}
	config := oauth2.Config{
		ClientID:     g.ClientID,
		ClientSecret: g.ClientSecret,
		Endpoint:     oauth2.Endpoint{AuthURL: found.AuthorizationURL, TokenURL: g.TokenURL},
		RedirectURL:  back.url,
		Scopes:       a.scopesAt(found),
	}
	verifier := oauth2.GenerateVerifier()
	asking := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	trading := []oauth2.AuthCodeOption{oauth2.VerifierOption(verifier)}
	if g.Resource != "" {
		asking = append(asking, oauth2.SetAuthURLParam("resource", g.Resource))
		trading = append(trading, oauth2.SetAuthURLParam("resource", g.Resource))
	}
	if slices.Contains(config.Scopes, offlineScope) { // OpenID drops the scope otherwise
		asking = append(asking, oauth2.SetAuthURLParam("prompt", "consent"))
	}

	a.Visit(config.AuthCodeURL(back.state, asking...))
	response, err := back.await(ctx, a.Pasted)
	if err != nil {
		return nil, err
	}
	code, err := server.codeIn(response, found.issuerMetadata)
	if err != nil {
		return nil, err
	}
	server.Masker.Add("authorization code", code)
	issued, err := server.trade(ctx, g, config, code, trading)
	if err != nil {
		return nil, fmt.Errorf("finishing the login: %w", err)
	}
	g.take(issued)
	g.Scopes = config.Scopes
	if granted, _ := issued.Extra("scope").(string); granted != "" {
		g.Scopes = strings.Fields(granted)
	}
	g.hideIn(server.Masker)
	return g, nil
}

// trade exchanges a code for tokens. Metadata says how clients may send a secret, and not how this one
// must, so each way is tried until the endpoint knows the client. g keeps the one that worked.
func (s Server) trade(
	ctx context.Context, g *grant, config oauth2.Config, code string, options []oauth2.AuthCodeOption,
) (*oauth2.Token, error) {
	methods := []string{g.AuthMethod}
	if g.AuthMethod == authBasic {
		methods = append(methods, authBasicWithID, authPost)
	}
	var firstErr error
	for _, method := range methods {
		g.AuthMethod = method
		config.Endpoint.AuthStyle = g.authStyle()
		sent := slices.Clone(options)
		if method == authBasicWithID {
			sent = append(sent, oauth2.SetAuthURLParam("client_id", g.ClientID))
		}
		issued, err := config.Exchange(s.withSecretClient(ctx), code, sent...)
		err = s.asRefusal(g.TokenURL, err)
		if refusal, _ := errors.AsType[tokenRefusal](err); !refusal.isAboutClient() {
			return issued, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, firstErr
}

// scopesAt returns the scopes to ask for. An empty list stays so, as it stands
// for the authorization server's default.
func (a Authorization) scopesAt(found authority) []string {
	scopes := a.Scopes
	if len(scopes) == 0 {
		scopes = found.neededScopes
	}
	if len(scopes) > 0 && slices.Contains(found.Scopes, offlineScope) && !slices.Contains(scopes, offlineScope) {
		return append(slices.Clone(scopes), offlineScope)
	}
	return scopes
}

// identifyClient gives g the configured client, or registers one (RFC 7591).
func (a Authorization) identifyClient(
	ctx context.Context, server Server, found authority, redirectURL string, g *grant,
) error {
	if a.ClientID != "" {
		g.setClient(a.ClientID, a.ClientSecret, found.secretMethod())
		return nil
	}
	const advice = "Register a client with the vendor, and set login.client_id and login.redirect_url"
	if found.RegistrationURL == "" {
		return fmt.Errorf("%s does not register clients by itself\n%s", found.Issuer, advice)
	}
	if err := server.checkAddress(found.RegistrationURL); err != nil {
		return fmt.Errorf("registration endpoint: %w", err)
	}
	method := authNone
	if len(found.AuthMethods) > 0 && !slices.Contains(found.AuthMethods, authNone) {
		method = found.secretMethod()
	}
	if method == authBasic && slices.Contains(found.AuthMethods, authPost) {
		method = authPost // servers disagree on what else goes with Basic
	}
	client, err := oauthex.RegisterClient(ctx, found.RegistrationURL, &oauthex.ClientRegistrationMetadata{
		ClientName:              "mcpdrift",
		ApplicationType:         "native",
		RedirectURIs:            []string{redirectURL},
		GrantTypes:              []string{"authorization_code", "refresh_token"},
		ResponseTypes:           []string{"code"},
		TokenEndpointAuthMethod: method,
		Scope:                   strings.Join(a.scopesAt(found), " "),
	}, server.secretClient())
	if err != nil {
		// The error of a reply that cannot be decoded quotes it, with any secret in it.
		said, _, _ := strings.Cut(err.Error(), " ({")
		return errors.New("registering a client: " + server.quote(said) + "\n" + advice)
	}
	server.Masker.Add("client_secret", client.ClientSecret)
	g.setClient(client.ClientID, client.ClientSecret, cmp.Or(client.TokenEndpointAuthMethod, found.secretMethod()))
	return nil
}

// setClient notes the client, and how it sends its secret if it has one.
func (g *grant) setClient(id, secret, method string) {
	g.ClientID = id
	g.AuthMethod = authNone
	if secret != "" && method != authNone {
		g.ClientSecret = secret
		g.AuthMethod = method
	}
}
