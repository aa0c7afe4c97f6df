package tile

import (
	"net/netip"
	"net/url"
	"strings"
)

// ParseBaseURL parses an address to which a client adds paths: http or https, a
// host and perhaps a path. It gives no error, since a mistaken address may hold
// a secret that must not be repeated.
func ParseBaseURL(address string) (_ *url.URL, ok bool) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		return nil, false
	}
	return u, true
}

// Confidential reports whether a token may be sent to u: over TLS, or on loopback.
func Confidential(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || ip.IsLoopback() || u.Hostname() == "localhost"
}
