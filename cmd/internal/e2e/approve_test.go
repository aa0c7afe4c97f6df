//go:build unix

package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestApproveShowsHostileTextEscapedAndWhole(t *testing.T) {
	hostile := "ls\u202e\u200b\x1b[2K\r" + strings.Repeat(" ", 500) + "; rm -rf ~"
	g := newWorld(t).newGate().serve().startRun()
	hold := g.want(call{Tool: "push", Target: hostile, Args: map[string]any{"command": hostile, hostile: []string{hostile}}}, "APPROVAL_REQUIRED")

	s := g.onTerminal("gatelog approve --key dana " + hold.Request)
	for _, pattern := range []string{`^ +target +(".*")\r\n`, `^ +args\.command +(".*")\r\n`, `^ +args\.(".*") +\[`, `^ +args\.".* \[(".*")\]\r\n`} {
		s.seen = 0
		quoted := s.expect(pattern)
		if shown, err := strconv.Unquote(quoted); err != nil || shown != hostile {
			t.Errorf("%s does not spell the whole text: %v", quoted, err)
		}
	}
	s.answer(hold.ActionHash+`(?s:.*)\[y/N\]`, "n")
	s.exits(1)

	shown := strings.ReplaceAll(s.String(), "\r\n", "\n") + g.ok("gatelog pending") + g.ok("gatelog pending --json")
	if strings.ContainsAny(shown, "\u202e\u200b\x1b\r") || strings.Contains(shown, strings.Repeat(" ", 40)) {
		t.Errorf("hostile text reached the screen: %q", shown)
	}
}

func TestOnlyYesApproves(t *testing.T) {
	g := newWorld(t).newGate().serve().startRun()
	held := push
	held.Request = g.want(push, "APPROVAL_REQUIRED").Request
	for keys, status := range map[string]int{"n\n": 1, "\n": 1, "yes?\n": 1, "\x04": 2} {
		s := g.onTerminal("gatelog approve --key dana " + held.Request)
		s.expect(`\[y/N\]`)
		s.press(keys)
		s.exits(status)
		g.want(held, "NOT_APPROVED")
	}
	s := g.onTerminal("gatelog approve --key dana " + held.Request)
	s.answer(`\[y/N\]`, "Yes")
	s.expect("is approved")
	s.exits(0)
	g.want(held, "APPROVED")
}

func TestApproveAndRejectGoThroughWhatWaits(t *testing.T) {
	g := newWorld(t).newGate().serve().startRun()
	first, second := call{Tool: "push", Target: "first"}, call{Tool: "push", Target: "second"}
	first.Request = g.want(first, "APPROVAL_REQUIRED").Request
	second.Request = g.want(second, "APPROVAL_REQUIRED").Request

	s := g.onTerminal("gatelog approve --key dana")
	s.answer(`approve push "first"\?`, "n")
	s.answer(`approve push "second"\?`, "y")
	s.exits(0)
	s = g.onTerminal("gatelog reject --key dana")
	s.answer(`reject push "first"\?`, "y")
	s.exits(0)
	g.want(first, "REJECTED")
	g.want(second, "APPROVED")

	s = g.onTerminal("gatelog approve --key dana")
	s.expect("Nothing waits")
	s.exits(0)
}

func TestAnswerTypedAheadCountsForNothing(t *testing.T) {
	g := newWorld(t).newGate().serve().startRun()
	second := call{Tool: "push", Target: "second"}
	g.want(call{Tool: "push", Target: "first"}, "APPROVAL_REQUIRED")
	second.Request = g.want(second, "APPROVAL_REQUIRED").Request

	for _, ahead := range []string{"y\n", "y"} {
		s := g.onTerminal("gatelog approve --key dana")
		s.expect(`approve push "first"\?`)
		s.press("n\n" + ahead)
		s.answer(`approve push "second"\?`, "")
		s.exits(0)
		g.want(second, "NOT_APPROVED")
	}
}
