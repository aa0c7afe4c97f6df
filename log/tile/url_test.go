package tile_test

import (
	"testing"

	"github.com/gatelog/gatelog/log/tile"
)

func TestBaseURL(t *testing.T) {
	for address, confidential := range map[string]bool{
		"https://example.com/log/": true, "http://127.0.0.1:7370": true, "http://[::1]": true, "http://localhost": true,
		"http://example.com": false, "http://localhost.example.com": false,
	} {
		if u, ok := tile.ParseBaseURL(address); !ok || tile.Confidential(u) != confidential {
			t.Errorf("%s: parsed %v, want confidential %v", address, ok, confidential)
		}
	}
	for _, address := range []string{"example.com", "ftp://example.com", "https://", "https://me@example.com", "https://example.com?", "https://example.com#a"} {
		if _, ok := tile.ParseBaseURL(address); ok {
			t.Errorf("accepted %s", address)
		}
	}
}
