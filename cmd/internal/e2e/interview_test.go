//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestInitAsksForAKey(t *testing.T) {
	for _, how := range []string{"file", "pasted"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			w.ok("gatelog keygen --out mine --no-passphrase")
			public := match(t, w.read("mine.pub"), `^\S+ \S+`)
			given, keyInHint := "~/mine.pub", w.path("mine")
			if how == "pasted" {
				given, keyInHint = public+" me@example.com", "KEY"
			}

			s := w.onTerminal("gatelog init")
			s.answer("name for its log", "two words")
			s.answer(`without spaces.*\n.*name for its log`, "example.com/gate")
			s.answer(`admin's name \[dana\]`, "erin")
			s.answer("Their public key", "mine")
			s.answer(`this is a private key.*\n.*Their public key`, given)
			if key := s.expect(`gatelog approve --key (\S+)\s`); strings.Trim(key, "'") != keyInHint {
				t.Errorf("the next step names the key %s", key)
			}
			s.expect("gatelog serve")
			s.exits(0)
			if trust := w.read("gate/trust.txt"); !strings.Contains(trust, "approver erin "+public+" admin") {
				t.Errorf("the trust file lacks erin:\n%s", trust)
			}
		})
	}
}

func TestServeSetsUpAGateAndMakesAKey(t *testing.T) {
	const passphrase = "correct horse"
	w := newWorld(t)
	s := w.onTerminal("gatelog serve --listen 127.0.0.1:0")
	for _, prompt := range []string{"name for its log", "admin's name", "Enter to make one", "Where to save"} {
		s.answer(prompt, "")
	}
	s.whisper("Passphrase for the new key", "\n")
	s.whisper(`could approve.*\nPassphrase for the new key`, passphrase+"\n")
	s.whisper("again", "a slip\n")
	s.whisper(`differ.*\nPassphrase for the new key`, passphrase+"\n")
	s.whisper("again", passphrase+"\n")
	g := &gate{world: w, url: s.expect(`Gate gatelog\.local/\w+ ` + listening)}
	hold := g.startRun().want(push, "APPROVAL_REQUIRED")

	const approve = "gatelog approve --key .ssh/gatelog_approver"
	w.fails(2, approve+" --action-hash "+hold.ActionHash, `has a passphrase.*\nhint: .*ssh-add`)
	wrong := w.onTerminal(approve)
	wrong.whisper("Passphrase for", "a guess\n")
	wrong.expect("wrong passphrase")
	wrong.exits(2)

	right := w.onTerminal(approve)
	right.whisper("Passphrase for", passphrase+"\n")
	right.answer(`As dana, approve push "origin/main"\?`, "y")
	right.exits(0)
	approved := push
	approved.Request = hold.Request
	g.want(approved, "APPROVED")

	s.press("\x03")
	s.exits(0)
	if shown := s.String() + right.String(); strings.Contains(shown, passphrase) {
		t.Errorf("the passphrase was shown:\n%s", shown)
	}
}

func TestAbandonedQuestionsLeaveNothing(t *testing.T) {
	w := newWorld(t)
	interview := w.onTerminal("gatelog init --origin example.com/gate")
	interview.expect("admin's name")
	interview.press("\x04")
	interview.exits(2)

	keygen := w.onTerminal("gatelog keygen --out key")
	keygen.whisper("Passphrase", "\x03")
	keygen.exits(2)
	if !keygen.echoes() {
		t.Error("an interrupt left the terminal without its echo")
	}
	if left, err := os.ReadDir(w.dir); err != nil || len(left) > 0 {
		t.Errorf("left %v, error %v", left, err)
	}
}
