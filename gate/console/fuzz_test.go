package console

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/receipt"
)

// FuzzLayOut holds that an approver is shown every argument, and all of a text, unless the sheet says that it is cut.
func FuzzLayOut(f *testing.F) {
	for _, seed := range []string{
		`{"patch": "+a\n\n-b\n", "to": ["é@example.com"], "n": -1.5}`, `{"content": "a\r\n", "": null}`,
		`{"edits": [{"old": "a\nb", "new": "a\nc", "all": true}], "to": ""}`, `{"edits": [], "steps": [{"tool": "a", "target": ""}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var args receipt.Values
		if canonical.DecodeJSON(data, &args) != nil {
			return
		}
		action, err := receipt.NewAction("write_file", "t", args, args)
		if err != nil {
			return
		}
		s, shown := layOut(action, whole), map[string]string{}
		for _, f := range s.Fields {
			var lines []string
			for _, l := range f.Lines {
				if l.Class != "spelled" {
					lines = append(lines, l.Text)
				}
			}
			shown[f.Label] = strings.Join(lines, "\n")
		}
		for _, f := range action.Fields {
			want, isText := f.Value.AsString()
			if got, there := shown[f.Path()]; !s.Cut && (!there || isText && got != want) {
				t.Errorf("%s is shown as %q", f.Path(), got)
			}
		}
	})
}

// FuzzConsoleURL holds that an address has one spelling, since browsers' origins are compared with it as text.
func FuzzConsoleURL(f *testing.F) {
	for _, seed := range []string{"https://Gate.Example.com:443/", "http://localhost:7370", "http://[::1]", "https://a.example:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		u, err := parseURL(address)
		if err != nil {
			return
		}
		if again, err := parseURL(u.String()); err != nil || again.String() != u.String() || u.String() != u.Scheme+"://"+u.Host {
			t.Errorf("%q is %v, and then %v: %v", address, u, again, err)
		}
	})
}

// FuzzForwardedFor holds that a client cannot choose the address that it counts against.
func FuzzForwardedFor(f *testing.F) {
	for _, seed := range []string{"", "203.0.113.9", "203.0.113.9, ::ffff:203.0.113.1,", "fe80::1%"} {
		f.Add(seed)
	}
	direct, proxied := new(console), &console{Options: Options{BehindProxy: true}}
	const client = "198.51.100.7"
	want := netip.MustParseAddr(client)
	f.Fuzz(func(t *testing.T, sent string) {
		from := func(c *console, peer string, forwarded ...string) netip.Addr {
			return c.clientOf(&http.Request{RemoteAddr: peer + ":1", Header: http.Header{"X-Forwarded-For": forwarded}})
		}
		// A proxy extends the client's header, or adds one of its own.
		for _, got := range []netip.Addr{from(direct, client, sent), from(proxied, "127.0.0.1", sent+", "+client), from(proxied, "127.0.0.1", sent, client)} {
			if got != want {
				t.Errorf("it counts against %v", got)
			}
		}
		if got := from(proxied, client, sent); !got.IsValid() || got.Zone() != "" || got.Is4In6() {
			t.Errorf("%v is no plain address", got)
		}
	})
}
