package auth

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A grantFile is the path of a stored grant, in a folder that only the user can read.
type grantFile string

// fileFor returns the file that is kept under a name, for a server's origin.
func fileFor(name, origin string) (grantFile, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder to keep logins in: %w", err)
	}
	key := sha256.Sum256([]byte(name + " " + origin))
	return grantFile(filepath.Join(dir, "mcpdrift", "logins", fmt.Sprintf("%.16x.json", key))), nil
}

func (f grantFile) exists() bool {
	_, err := os.Stat(string(f))
	return err == nil
}

// lock keeps every other run on this machine from the grant, until unlock is called.
func (f grantFile) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the folder for logins: %w", err)
	}
	lock := flock.New(string(f) + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another run to finish with the login: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}

// read returns nil if there is no file.
func (f grantFile) read() (*grant, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	g, err := parseGrant(data)
	if err != nil {
		return nil, fmt.Errorf("the login in %s %w", f, err)
	}
	return g, nil
}

func (f grantFile) write(g *grant) error { return atomicfile.WritePrivate(string(f), g.bytes()) }

func (f grantFile) remove() error {
	if err := os.Remove(string(f)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// grantFormat is the version of a stored login, and of the secret made from one.
const grantFormat = 1

// secretPrefix starts the secret that carries a login to CI.
const secretPrefix = "mcpdrift-login."

// A grant is what one browser login gave: all that it takes to get tokens later.
type grant struct {
	FormatVersion int    `json:"formatVersion"`
	ID            string `json:"id"`         // random; it stays the same as tokens are replaced
	Generation    int    `json:"generation"` // counts the refresh tokens replaced so far
	Origin        string `json:"origin"`     // of the only server that gets its tokens

	Issuer        string   `json:"issuer"`
	TokenURL      string   `json:"tokenUrl"`
	RevocationURL string   `json:"revocationUrl,omitempty"`
	Resource      string   `json:"resource,omitempty"`
	ClientID      string   `json:"clientId"`
	ClientSecret  string   `json:"clientSecret,omitempty"`
	AuthMethod    string   `json:"authMethod"`
	Scopes        []string `json:"scopes,omitempty"` // that were granted, if known
	RefreshToken  string   `json:"refreshToken,omitempty"`

	// These are kept on one machine, and left out of the secret.
	AccessToken string    `json:"accessToken,omitempty"`
	Expiry      time.Time `json:"expiry,omitzero"`
	Unsaved     bool      `json:"unsaved,omitempty"` // the save command has yet to take this generation
}

var errDamaged = errors.New("is damaged")

func parseGrant(data []byte) (*grant, error) {
	var g grant
	err := json.Unmarshal(data, &g)
	switch {
	case g.FormatVersion > grantFormat:
		return nil, errors.New("was written by a newer mcpdrift")
	case err != nil || g.FormatVersion < 1 || g.ID == "" || g.TokenURL == "":
		return nil, errDamaged // the parser's error could quote a token
	}
	return &g, nil
}

func (g *grant) bytes() []byte {
	data, _ := json.Marshal(g) // it holds only text, numbers and a time
	return data
}

// secret returns the grant as one word.
func (g *grant) secret() string {
	portable := *g
	portable.AccessToken = ""
	portable.Expiry = time.Time{}
	portable.Unsaved = false
	return secretPrefix + base64.RawURLEncoding.EncodeToString(portable.bytes())
}

func parseSecret(value string) (*grant, error) {
	encoded, isOurs := strings.CutPrefix(value, secretPrefix)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !isOurs || err != nil {
		return nil, errors.New("login.secret is not a value that mcpdrift login --ci saved")
	}
	g, err := parseGrant(data)
	if err != nil {
		return nil, fmt.Errorf("login.secret %w", err)
	}
	return g, nil
}

// take notes what a token endpoint has issued, and reports whether that replaced the refresh token.
func (g *grant) take(issued *oauth2.Token) (rotated bool) {
	g.AccessToken = issued.AccessToken
	g.Expiry = issued.Expiry
	if issued.RefreshToken == "" || issued.RefreshToken == g.RefreshToken {
		return false
	}
	g.RefreshToken = issued.RefreshToken
	g.Generation++
	return true
}

func (g *grant) accessToken() token { return token{g.AccessToken, g.Expiry} }

// hideIn tells a masker of the grant's credentials.
func (g *grant) hideIn(m *secret.Masker) {
	m.Add("bearer token", g.AccessToken)
	m.Add("refresh token", g.RefreshToken)
	m.Add("client_secret", g.ClientSecret)
	m.Add("login secret", g.secret())
}

// authStyle is never left to package oauth2 to detect: it would send a refresh token twice.
func (g *grant) authStyle() oauth2.AuthStyle {
	if g.AuthMethod == authBasic || g.AuthMethod == authBasicWithID {
		return oauth2.AuthStyleInHeader
	}
	return oauth2.AuthStyleInParams
}
