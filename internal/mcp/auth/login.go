package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/mcp/proc"
)

// Once a refresh token is sent, its successor must be received and saved, even
// if the run is interrupted or times out. These bound each of the two.
const (
	longestRefresh = 30 * time.Second
	longestSave    = time.Minute
)

// A Login says where the browser login of a server is kept.
type Login struct {
	Name string // the server's
	// Required makes it an error to have no login. Otherwise the server is then asked without one.
	Required bool
	// Secret, if set, is a login that was made for CI. It is used in place of this machine's own.
	Secret string
	// SaveCommand stores each new value of Secret, which it reads from stdin. It runs in Dir.
	SaveCommand []string
	Dir         string
}

// AppliesTo reports whether requests to a server's URL are to carry this login's tokens.
func (l Login) AppliesTo(u *url.URL) bool {
	file, err := fileFor(l.Name, web.Origin(u))
	return l.Required || l.Secret != "" || err == nil && file.exists()
}

// Command returns the command that makes this login anew.
func (l Login) Command() string {
	if l.Secret != "" {
		return "mcpdrift login " + l.Name + " --ci"
	}
	return "mcpdrift login " + l.Name
}

// ScopeAdvice says how to get a login to the server at u that has the needed scopes as well as its present ones.
func (l Login) ScopeAdvice(u *url.URL, needed []string) string {
	k := &keeper{Login: l, server: Server{URL: u}}
	g, err := k.locate()
	if g == nil && err == nil {
		g, _ = k.file.read() // a login that cannot be read has no scopes to keep
	}
	if g == nil || len(g.Scopes) == 0 {
		const format = "Set login.scopes to [%s] and any others that the login needs, and log in again with: %s"
		return fmt.Sprintf(format, strings.Join(needed, ", "), l.Command())
	}
	all := slices.Concat(g.Scopes, needed)
	slices.Sort(all)
	const format = "Set login.scopes to [%s], and log in again with: %s"
	return fmt.Sprintf(format, strings.Join(slices.Compact(all), ", "), l.Command())
}

// Source returns a Source of the login's tokens. It never opens a browser.
func (l Login) Source(server Server) *Source {
	server.Masker.Add("login secret", l.Secret)
	k := &keeper{Login: l, server: server}
	return newSource(k.fetch, server.Masker)
}

// A keeper keeps one login alive.
type keeper struct {
	Login
	server    Server
	file      grantFile
	handedOut string // the last access token, which is no good if another is asked for
}

// fetch holds the file's lock from reading the refresh token until its successor
// is stored, so that two runs never spend the same one.
func (k *keeper) fetch(ctx context.Context) (token, error) {
	g, unlock, err := k.checkOut(ctx)
	if err != nil {
		return token{}, fmt.Errorf("%w\nLog in again, with: %s", err, k.Command())
	}
	defer unlock()
	if g == nil {
		return token{}, k.notLoggedIn()
	}
	if g.Unsaved {
		if err := k.store(ctx, g); err != nil {
			return token{}, err
		}
	}
	if g.AccessToken == "" || g.AccessToken == k.handedOut || g.accessToken().expiresSoon() {
		if err := k.refresh(ctx, g); err != nil {
			return token{}, err
		}
	}
	k.handedOut = g.AccessToken
	return g.accessToken(), nil
}

func (k *keeper) notLoggedIn() error {
	if len(k.SaveCommand) == 0 {
		return fmt.Errorf("not logged in to %s\nLog in with: %s", k.server.URL.Host, k.Command())
	}
	return fmt.Errorf("not logged in to %s, and the variable in login.secret is empty\n"+
		"In CI, check that the job is given the secret. Elsewhere, log in with: %s", k.server.URL.Host, k.Command())
}

// checkOut locks the login, and returns its newest grant, or nil if there is none.
func (k *keeper) checkOut(ctx context.Context) (g *grant, unlock func(), err error) {
	given, err := k.locate()
	if err != nil {
		return nil, nil, err
	}
	if given == nil && !k.file.exists() {
		return nil, func() {}, nil
	}
	unlock, err = k.file.lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	g, err = k.file.read()
	if err != nil {
		unlock()
		return nil, nil, err
	}
	// The variable keeps its value when the secret is saved anew, so the file may be ahead of it.
	switch {
	case given == nil:
	case g == nil || g.Generation < given.Generation:
		g = given
	case g.Generation == given.Generation:
		g.Unsaved = false
	}
	if g != nil {
		g.hideIn(k.server.Masker)
	}
	return g, unlock, nil
}

// locate finds the login's file. It returns the grant in Secret, if that is set.
func (k *keeper) locate() (given *grant, err error) {
	origin := web.Origin(k.server.URL)
	if k.Secret == "" {
		k.file, err = fileFor(k.Name, origin)
		return nil, err
	}
	given, err = parseSecret(k.Secret)
	if err != nil {
		return nil, err
	}
	if given.Origin != origin {
		return nil, fmt.Errorf("login.secret is for %s, so it is not used for %s", given.Origin, origin)
	}
	k.file, err = fileFor("secret "+given.ID, origin)
	return given, err
}

// refresh gets a new access token, and stores any new refresh token before it returns.
func (k *keeper) refresh(ctx context.Context, g *grant) error {
	if g.RefreshToken == "" {
		return fmt.Errorf("the login has expired, and came with no refresh token\nLog in again, with: %s", k.Command())
	}
	if err := k.checkReadyToStore(ctx, g); err != nil {
		return err
	}
	// The refresh of package oauth2 cannot name the resource, which the specification demands.
	parameters := resourceParameter(g.Resource)
	parameters.Set("grant_type", "refresh_token")
	parameters.Set("refresh_token", g.RefreshToken)
	if g.AuthMethod == authBasicWithID {
		parameters.Set("client_id", g.ClientID)
	}
	unstoppable, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestRefresh)
	defer cancel()
	issued, err := k.server.requestToken(unstoppable, clientcredentials.Config{
		ClientID:       g.ClientID,
		ClientSecret:   g.ClientSecret,
		TokenURL:       g.TokenURL,
		AuthStyle:      g.authStyle(),
		EndpointParams: parameters,
	})
	if refusal, refused := errors.AsType[tokenRefusal](err); refused && !refusal.isBusy() {
		return fmt.Errorf("the login has expired or was revoked: %w\nLog in again, with: %s", err, k.Command())
	}
	if err != nil {
		return fmt.Errorf("refreshing the login: %w\nThe authorization server is busy or down: try again later", err)
	}
	rotated := g.take(issued)
	g.Unsaved = rotated && k.Secret != ""
	g.hideIn(k.server.Masker)
	return k.store(ctx, g)
}

// checkReadyToStore finds, before a refresh token is spent, the faults that would lose its successor.
func (k *keeper) checkReadyToStore(ctx context.Context, g *grant) error {
	if k.Secret != "" {
		if err := k.checkSaveCommand(); err != nil {
			return err
		}
	}
	if err := k.file.write(g); err != nil {
		return fmt.Errorf("cannot store the login, so it was not refreshed: %w", err)
	}
	return ctx.Err()
}

func (l Login) checkSaveCommand() error {
	if len(l.SaveCommand) == 0 {
		return errors.New("a login for CI needs login.secret and login.save_command in the server's entry")
	}
	if err := proc.Find(l.SaveCommand[0], l.Dir); err != nil {
		return fmt.Errorf("login.save_command cannot be run: %w\nInstall it, or give its path", err)
	}
	return nil
}

// store writes the grant to its file, and to the save command if that lacks it.
// Either is tried though the other fails, since one copy is enough to go on from.
func (k *keeper) store(ctx context.Context, g *grant) error {
	fileErr := k.file.write(g)
	if !g.Unsaved {
		return fileErr
	}
	if err := k.save(ctx, g); err != nil {
		return fmt.Errorf("the new refresh token was not saved: %w\n"+
			"The next run on this machine tries again. If there will be none, mend the command and run: %s", err, k.Command())
	}
	g.Unsaved = false
	return k.file.write(g)
}

// save hands the grant to the save command, trying again if that fails.
func (k *keeper) save(ctx context.Context, g *grant) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestSave)
	defer cancel()
	for retries := 0; ; retries++ {
		err := k.runSaveCommand(ctx, g)
		if err == nil {
			return nil
		}
		if retries == maxRetries || ctx.Err() != nil {
			return fmt.Errorf("login.save_command %q: %w", k.SaveCommand[0], err)
		}
		time.Sleep(firstBackoff << retries)
	}
}

func (k *keeper) runSaveCommand(ctx context.Context, g *grant) error {
	result, err := proc.RunWithInput(ctx, k.SaveCommand, k.Dir, nil, strings.NewReader(g.secret()))
	if err == nil && result.Failure != "" {
		return errors.New(result.Failure + result.Stderr.Tail("its stderr", k.server.Masker))
	}
	return err
}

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
