package secrets

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/receipt"
)

// inCall scans a call whose first field is v, and whose others are strings.
func inCall(s *Scanner, name string, v canonical.Value, others ...string) *Findings {
	a := &receipt.Action{Tool: "tool", Fields: []receipt.Field{{Name: name, Value: v}}}
	for _, text := range others {
		a.Fields = append(a.Fields, receipt.Field{Value: canonical.String(text)})
	}
	return s.InCall(a, "")
}

func previewOf(s *Scanner, name string, v canonical.Value) string {
	preview, _ := inCall(s, name, v).Withhold(0)
	return preview
}

func TestTooManySecretsWithholdEverything(t *testing.T) {
	var text strings.Builder
	for i := range maxKnown + 1 {
		fmt.Fprintf(&text, "gatelog_run_%064d\n", i)
	}
	found := inCall(newScanner(t), "body", canonical.String(text.String()), "plain")
	if preview, _ := found.Withhold(1); preview != "[secret]" || found.Mask("plain") != "[secret]" {
		t.Errorf("the preview is %q and the note %q", preview, found.Mask("plain"))
	}
}

func TestOrdinaryNamesAreNoContext(t *testing.T) {
	s := newScanner(t)
	random, github := canonical.String(fake(base62, 32)), canonical.String("ghp_"+fake(base62, 36))
	for name, want := range map[string]bool{
		"idempotency_key": false, "Idempotency-Key": false, "page_token": false, "nextPageToken": false,
		"cache_key": false, "NextToken": false, "continuation_token": false, "sort_key": false, "PARTITION_KEYS": false,

		"key": true, "access_token": true, "homepage_token": true, "secret_cache_key": true, "page_token_secret": true,
	} {
		if got := s.InValue(name, random); got != want || !s.InValue(name, github) {
			t.Errorf("%s: got %v, and %v for a token", name, got, s.InValue(name, github))
		}
	}
}

func TestPreviewMasksOnlyAPrefix(t *testing.T) {
	s := newScanner(t)
	github := "ghp_" + fake(base62, 36)
	tail := strings.Repeat("a'", maxWindow)
	if got := previewOf(s, "", canonical.String(github+" "+tail)); got != ("[secret] " + tail)[:maxPreview-len(ellipsis)]+ellipsis {
		t.Errorf("got %q", got)
	}

	// A long secret shrinks to a marker, which brings the cut into view.
	key := func(size int) string {
		return strings.Replace(pem(), "\n", "\n"+strings.Repeat("Q", size-len(pem())), 1)
	}
	for _, split := range []string{github, key(2 * maxWindow), "4111 1111 1111 1111"} {
		for _, inside := range []int{12, len(split) / 3} {
			got := previewOf(s, "", canonical.String(key(maxWindow-inside-1)+" "+split+" "+tail))
			if strings.Trim(got, " "+ellipsis) != "[secret]" {
				t.Errorf("%d bytes into %.12s: got %q", inside, split, got)
			}
		}
	}
}
