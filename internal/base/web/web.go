// Package web holds the definitions of HTTP that the standard library does not export.
package web

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Origin returns the scheme, host and port of u, spelled so that equal origins
// (RFC 6454) are equal strings.
func Origin(u *url.URL) string {
	port := cmp.Or(u.Port(), defaultPorts[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

// IsToken reports whether s is a token (RFC 9110), as a header's name must be.
func IsToken(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

// IsLoopback reports whether u names this machine: as localhost, or by a loopback address.
func IsLoopback(u *url.URL) bool {
	ip, err := netip.ParseAddr(u.Hostname())
	return err == nil && ip.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}
