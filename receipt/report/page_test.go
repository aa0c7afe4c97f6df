package report

import (
	"flag"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/forge"
)

var pages = flag.String("pages", "", "a folder in which to keep the pages, to look at them")

func sample() *forge.History {
	h := forge.New("report")
	dana := h.Enrol("dana", "admin") // 1 to 3
	run := h.Append(h.Run())         // 4
	h.Append(h.Allow(run, h.Action("read_file", "a.txt", `{}`)))
	h.Wait(20 * time.Minute)
	h.Append(h.Deny(run, h.Action("wipe", "/srv/data", `{}`)))
	push := h.Action("git_push", "origin/main", `{}`)
	hold := h.Append(h.Hold(run, push)) // 7
	h.Append(h.Approve(hold, h.Bob))
	allow := h.Append(h.Approved(hold, h.Append(h.Approve(hold, dana)))) // 10
	h.Append(h.Outcome(allow, receipt.NotRun))
	h.Wait(20 * time.Minute)
	h.Append(h.Decide(run, push, receipt.AlreadyConsumed, hold))
	h.Append(h.Reject(h.Append(h.Hold(run, h.Action("deploy", "prod", `{}`))), h.Alice)) // 13, 14
	return h
}

func gather(h *forge.History, disclose bool) *Report {
	p := new(Report)
	for i := range h.Size() {
		r := h.Receipt(i)
		if p.Add(i, r); disclose && r.Decision != nil {
			p.Disclose(h.Actions[r.Decision.Action])
		}
	}
	return p
}

func valid(h *forge.History) Verdict {
	root, _ := h.Tree(h.Size()).Root()
	return Verdict{
		Valid: true, Source: "export.zip", Audited: h.Now.Std().Add(time.Hour), Origin: h.Origin, Size: h.Size(), Root: root,
		Keys:      []Key{{"receipts", h.Origin, h.VKey(h.ReceiptKey)}, {"approvals, as admin", "alice", h.Alice.Key.Fingerprint().String()}},
		Witnesses: []Witness{{"north", h.Witness("north").Key().String(), h.Now.Std()}, {Name: "south", Key: h.Witness("south").Key().String()}},
		Quorum:    "any of (north, south)", WitnessedSize: h.Size(), WitnessedAt: h.Now.Std(),
		Unchecked: []string{"the policy: it was not evaluated again"},
	}
}

var tags = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)

// render returns the page, and its text as a reader sees it.
func render(t *testing.T, p *Report, v Verdict) (source, visible string) {
	t.Helper()
	var b strings.Builder
	if err := p.WriteHTML(&b, v); err != nil {
		t.Fatal(err)
	}
	if *pages != "" {
		if err := os.WriteFile(filepath.Join(*pages, filepath.Base(t.Name())+".html"), []byte(b.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return b.String(), strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(b.String(), " "))), " ")
}

// expect checks that text has each phrase, or lacks it if it starts with "!".
func expect(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if phrase, lacks := strings.CutPrefix(phrase, "!"); strings.Contains(text, phrase) == lacks {
			t.Errorf("has %q: %v", phrase, lacks)
		}
	}
}

func TestValidPage(t *testing.T) {
	h := sample()
	_, page := render(t, gather(h, true), valid(h))
	push := `request 7 git_push on "origin/main" by agent coder of alice, run 4 ` + h.Receipt(7).Decision.Action.String()
	expect(t, page, "!INVALID", "The log has 15 entries", "complete up to 15 entries", "!No witness vouches",
		"Period 1 Jan 2027, 00:00:00 to 1 Jan 2027, 00:40:14",
		"2 allowed, 1 of them by approval 2 held for a person 2 denied 1 run", "Each bar is 1 minute",
		"alice 0 0 1 bob 1 0 0 dana 1 1 0",
		"entry 8 bob approved "+push+" Not used",
		"entry 9 dana approved "+push+" Allowed in entry 10 outcome: not run, says the agent",
		`alice rejected request 13 deploy on "prod"`,
		`entry 6 wipe on "/srv/data"`, "Its approval had already been used ALREADY_CONSUMED 1",
		"entry 3 A key of dana may approve as admin "+h.Approvers[2].Key.Fingerprint().String()+" alice",
		"it was not evaluated again", "!left out")
}

func TestVerdicts(t *testing.T) {
	h := sample()
	fail := func(v *Verdict) {
		v.Failures = []Failure{{"HISTORY_INVALID", "entry 15: rule REASON", "ask the operator"}}
	}
	for name, c := range map[string]struct {
		report *Report
		edit   func(*Verdict)
		want   []string
	}{
		"unwitnessed": {gather(h, false), func(v *Verdict) { v.WitnessedAt, v.Witnesses = time.Time{}, nil },
			[]string{"!INVALID", "No witness vouches", "!complete up to", "names no witness", "!origin/main"}},
		"bad entry": {gather(h, false), func(v *Verdict) { fail(v); v.Size = 1200 },
			[]string{"INVALID", "rule REASON", "ask the operator", "only the 15 entries before", "of 1,200 in all", "!complete up to"}},
		"bad checkpoint": {gather(h, false), fail, []string{"INVALID", "may not be the whole or the true log"}},
		"zero verdict":   {new(Report), func(v *Verdict) { *v = Verdict{} }, []string{"INVALID", "no figures", "!Decisions", "!Checkpoint"}},
		"tree only":      {new(Report), func(*Verdict) {}, []string{"!INVALID", "says nothing about any action", "!Every approval"}},
		"only a genesis": {gather(forge.New("new"), false), func(*Verdict) {}, []string{"0 denied", "Nobody approved", "No action was denied"}},
	} {
		t.Run(name, func(t *testing.T) {
			v := valid(h)
			c.edit(&v)
			_, page := render(t, c.report, v)
			expect(t, page, c.want...)
		})
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile = "</title><script>x</script><img src=x>\u202e\u200b\x1b"
	h := forge.New("report")
	run := h.Append(h.Run())
	h.Append(h.Deny(run, h.Action(hostile, hostile, `{}`)))
	h.Append(h.Deny(run, h.Action("wipe", strings.Repeat("é", 1000), `{}`)))
	source, page := render(t, gather(h, true), Verdict{
		Failures: []Failure{{hostile, hostile, hostile}}, Source: hostile, Origin: hostile, Quorum: hostile,
		Keys: []Key{{hostile, hostile, hostile}}, Witnesses: []Witness{{Name: hostile, Key: hostile}},
		Checked: []string{hostile}, Unchecked: []string{hostile},
	})
	expect(t, source, "!<script", "!<img", "!<link", "!href", "!url(", "!\u202e", "!\u200b", "!\x1b", "!ZgotmplZ", "default-src 'none'")
	expect(t, page, `on "</title><script>x</script><img src=x>\u202e\u200b\u001b"`, `é" and 800 more characters`)
}

func TestOnlyAMatchingDisclosureNamesATarget(t *testing.T) {
	h := forge.New("report")
	a := h.Action("wipe", "real", `{}`)
	h.Append(h.Deny(h.Append(h.Run()), a))
	p := gather(h, false)
	p.Disclose(h.Action("wipe", "other", `{}`))
	a.Fields[0] = receipt.Field{Withheld: new(a.Fields[0].Digest())}
	p.Disclose(a)
	_, page := render(t, p, valid(h))
	expect(t, page, "wipe by agent")
}

func TestLongTablesAreCapped(t *testing.T) {
	h := forge.New("report")
	for i := range MaxRows + 3 {
		h.Wait(time.Duration(i%17) * time.Minute)
		run := h.Append(h.Run())
		h.Append(h.Deny(run, h.Action("wipe", "/", `{}`)))
		h.Append(h.Outcome(h.Pass(h.Hold(run, h.Action("git_push", "origin", `{}`)), h.Bob), receipt.Succeeded))
		h.Pass(h.Propose(h.PolicyChange(strings.Repeat("\n", i))), h.Alice)
	}
	_, page := render(t, gather(h, true), valid(h))
	expect(t, page, "bob 203 203 0", "POLICY_DENY 203", "4 more are left out", "--decision deny")
	if rests, rows := strings.Count(page, "3 more are left out"), strings.Count(page, "outcome: succeeded"); rests != 2 || rows != MaxRows {
		t.Errorf("%d tables leave out 3 rows, and %d approvals are shown", rests, rows)
	}
}

func TestUnansweredHoldsAreForgotten(t *testing.T) {
	h := forge.New("report")
	hold := h.Hold(h.Append(h.Run()), h.Action("git_push", "origin", `{}`))
	var p Report
	for i := range uint64(20_000) {
		hold.Time, hold.Decision.Expires = hold.Time.Add(time.Minute), hold.Time.Add(time.Hour)
		p.Add(i, hold)
	}
	if _, live := p.answers.open[19_950]; !live || len(p.answers.open) > 2*MaxRows {
		t.Errorf("%d holds are kept; a live one is among them: %v", len(p.answers.open), live)
	}
}

func TestEachDecisionIsInItsBar(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.Uint64Range(1, 253402300799999), 1, 200).Draw(t, "times")
		var line timeline
		for _, at := range times {
			line.add(receipt.Time(at), receipt.Deny)
		}
		c := line.chart()
		want := map[int]uint64{}
		for _, at := range times {
			want[int((receipt.Time(at)-c.From)/line.width)]++
		}
		denied := c.Strips[2]
		if c.Bars > maxBars || len(denied.Bars) != len(want) {
			t.Fatalf("%d of %d bars are drawn, want %d", len(denied.Bars), c.Bars, len(want))
		}
		for _, b := range denied.Bars {
			if b.Count != want[b.X] || b.Height < 1 || b.Y < 0 {
				t.Fatalf("bar %+v, want a count of %d", b, want[b.X])
			}
		}
	})
}
