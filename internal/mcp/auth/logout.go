package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
)

// A Farewell says how far a logout got.
type Farewell int

// The results of a logout.
const (
	NotLoggedIn Farewell = iota
	Forgotten            // the authorization server offers no way to revoke tokens
	Revoked              // and forgotten
)

// LogOut revokes the login's tokens, and removes them from this machine. It
// removes them even if it fails to revoke them.
func (l Login) LogOut(ctx context.Context, server Server) (Farewell, error) {
	k := &keeper{Login: l, server: server}
	g, unlock, err := k.checkOut(ctx)
	if errors.Is(err, errDamaged) && k.file != "" {
		return Forgotten, k.file.remove()
	}
	if err != nil {
		return NotLoggedIn, err
	}
	defer unlock()
	if g == nil {
		return NotLoggedIn, nil
	}
	if err := k.file.remove(); err != nil {
		return NotLoggedIn, err
	}
	if g.RevocationURL == "" {
		return Forgotten, nil
	}
	if err := server.revoke(ctx, g); err != nil {
		return Forgotten, fmt.Errorf("the login was removed from this machine, but not revoked: %w\n"+
			"End it in your account's settings at %s", err, g.Issuer)
	}
	return Revoked, nil
}

// revoke ends a grant (RFC 7009). Revoking its refresh token should end its access tokens too.
func (s Server) revoke(ctx context.Context, g *grant) error {
	form := url.Values{"token": {g.RefreshToken}, "token_type_hint": {"refresh_token"}}
	if g.RefreshToken == "" {
		form = url.Values{"token": {g.AccessToken}, "token_type_hint": {"access_token"}}
	}
	if g.AuthMethod != authBasic {
		form.Set("client_id", g.ClientID)
	}
	switch g.AuthMethod {
	case authPost:
		form.Set("client_secret", g.ClientSecret)
	case authBasicWithID:
		form.Set("client_secret", "") // which the Python SDK's server wants to see
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if g.authStyle() == oauth2.AuthStyleInHeader {
		req.SetBasicAuth(url.QueryEscape(g.ClientID), url.QueryEscape(g.ClientSecret))
	}
	resp, err := s.secretClient().Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the revocation endpoint answered HTTP %d", resp.StatusCode)
	}
	return nil
}
