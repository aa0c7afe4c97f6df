package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json/jsontext"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/gatelog/gatelog/canonical"
)

const sessionHeader = "Mcp-Session-Id"

// screen refuses a request that a web page could have sent, or that the server could read otherwise than the proxy.
func (h *handler) screen(r *http.Request) *rpcError {
	host := (&url.URL{Host: r.Host}).Hostname()
	ip, _ := netip.ParseAddr(host)
	if !ip.IsLoopback() && !slices.ContainsFunc(h.hosts, func(known string) bool { return strings.EqualFold(known, host) }) {
		return refuse(codeRequest, "this proxy is not known by that host name").withStatus(http.StatusForbidden)
	}
	for _, origin := range r.Header["Origin"] {
		if u, err := url.Parse(origin); err != nil || !strings.EqualFold(u.Host, r.Host) {
			return refuse(codeRequest, "pages of another origin may not call this proxy").withStatus(http.StatusForbidden)
		}
	}
	if r.URL.Path != Endpoint || r.URL.RawQuery != "" {
		return refuse(codeRequest, "the endpoint is %s, with no query", Endpoint).withStatus(http.StatusNotFound)
	}
	for name, values := range r.Header {
		if slices.ContainsFunc(values, h.holdsToken) {
			return refuse(codeRequest, "a header holds the gate's token, which is not for the server")
		}
		if strings.HasPrefix(fold(name), "mcp") && (len(values) > 1 || mimics(name, "Mcp-Method", "Mcp-Name", sessionHeader, "Mcp-Protocol-Version")) {
			return refuse(codeHeaders, "an Mcp header is repeated or misspelt")
		}
	}
	switch r.Method {
	case http.MethodGet, http.MethodDelete:
		if r.ContentLength != 0 || r.Header["Mcp-Method"] != nil {
			return refuse(codeRequest, "only a POST may carry a message")
		}
	case http.MethodPost:
		kind, params, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
		if err != nil || kind != "application/json" || len(r.Header["Content-Type"]) > 1 || r.Header["Content-Encoding"] != nil ||
			!strings.EqualFold(cmp.Or(params["charset"], "utf-8"), "utf-8") {
			return refuse(codeRequest, "a message is application/json in UTF-8, with no content encoding").withStatus(http.StatusUnsupportedMediaType)
		}
	default:
		err := refuse(codeRequest, "the endpoint takes POST, GET and DELETE").withStatus(http.StatusMethodNotAllowed)
		err.header = http.Header{"Allow": {"POST, GET, DELETE"}}
		return err
	}
	return nil
}

// checkMirrors refuses headers that name another method or subject than the body, since a router may act on them.
func checkMirrors(header http.Header, m *message) *rpcError {
	method, name := header["Mcp-Method"], header["Mcp-Name"]
	if method != nil && method[0] != m.method || m.gated() && name != nil && !mirrors(name[0], m.params[m.subject()]) {
		err := refuse(codeHeaders, "the Mcp-Method or Mcp-Name header does not match the body")
		err.id = m.id
		return err
	}
	return nil
}

// checkParamMirrors does the same for the arguments that the tool has mirrored.
func checkParamMirrors(header http.Header, value jsontext.Value, s *schema) error {
	if s == nil {
		return nil
	}
	if s.header != "" {
		for name, values := range header {
			if fold(name) == fold("Mcp-Param-"+s.header) && !mirrors(values[0], value) {
				return refuse(codeHeaders, "an Mcp-Param header does not match its argument")
			}
		}
	}
	if len(s.named) == 0 {
		return nil
	}
	inner := members(value)
	for name, property := range s.named {
		if err := checkParamMirrors(header, inner[name], property); err != nil {
			return err
		}
	}
	return nil
}

func mirrors(header string, value jsontext.Value) bool {
	if encoded, ok := strings.CutPrefix(header, "=?base64?"); ok && strings.HasSuffix(encoded, "?=") {
		decoded, err := base64.StdEncoding.Strict().DecodeString(strings.TrimSuffix(encoded, "?="))
		if err != nil {
			return false
		}
		header = string(decoded)
	}
	switch value.Kind() {
	case '"':
		return header == str(value)
	case 't', 'f', '0':
		said, err1 := canonical.FromJSON([]byte(header))
		meant, err2 := canonical.FromJSON(value)
		return err1 == nil && err2 == nil && bytes.Equal(said, meant)
	}
	return false
}

// hopHeaders concern one connection, or would have the server take a request for another.
var hopHeaders = []string{
	"connection", "keepalive", "proxyauthenticate", "proxyauthorization", "proxyconnection", "te", "trailer", "transferencoding", "upgrade",
	"contentlength", "acceptencoding", "expect", "origin", "altsvc", "forwarded", "xforwardedhost", "xforwardedprefix",
	"xhttpmethod", "xhttpmethodoverride", "xmethodoverride", "xoriginalurl", "xrewriteurl",
}

func copyHeaders(to, from http.Header) {
	for name, values := range from {
		if !slices.Contains(hopHeaders, fold(name)) {
			to[name] = values
		}
	}
}
