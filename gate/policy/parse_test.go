package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/gate/policy"
)

const (
	permit = "permit (principal, action, resource)"
	forbid = "forbid (principal, action, resource)"
)

func when(condition string) string { return forbid + " when { " + condition + " };" }

var refused = []struct{ text, want string }{
	{"", "1:1: policy has no rules"},
	{"// " + permit + ";", "1:1: policy has no rules"},
	{permit, "1:37: expected `;` before the end of the file"},
	{permit + "\n" + forbid + ";", "2:1: expected `;` but found `forbid`"},
	{permit + ";\n/* é; */ forbid (principal, act, resource);", "2:29: expected `action` but found `act`"},
	{permit + ";\n" + forbid + " when {\n\"open };", "3:1: literal not terminated"},
	{permit + "; /* " + forbid + ";", "comment not terminated"},
	{permit + ";\n" + when("-99999999999999999999 < 0"), "2:1: strconv"},
	{permit + "; \x1b[2K", "p.cedar:1:"},
	{permit + "; // but\r" + forbid + ";", "1:45: a carriage return"},

	{permit + ";\n  @aproval(\"admin\") " + forbid + ";", "2:3: unknown annotation @aproval"},
	{"@Witnessed " + permit + ";", "unknown annotation @Witnessed"},
	{`@witnessed("false") ` + permit + ";", "takes no value"},
	{"@witnessed " + forbid + ";", "forbid without @approval"},
	{`@taints("false") ` + permit + ";", "@taints takes no value"},
	{"@taints " + forbid + ";", "@taints means nothing"},
	{`@amount("n") ` + forbid + ";", "@amount means nothing"},
	{"@amount " + permit + ";", "must name an argument"},
	{"@risk " + permit + ";", "@risk must be"},
	{`@risk("High") ` + permit + ";", "@risk must be"},
	{`@risk("unrated") ` + permit + ";", "@risk must be"},
	{`@approval("a, not admin") ` + forbid + ";", `must be "role"`},
	{`@approval("admin") ` + permit + ";", "belongs on a forbid"},
	{`@approval("a") @approval("b") ` + forbid + ";", "duplicate annotation"},
	{"@approval " + forbid + ";", `must be "role"`},
	{`@approval("Admin") ` + forbid + ";", `must be "role"`},
	{`@approval("2") ` + forbid + ";", `must be "role"`},
	{`@approval("a,b") ` + forbid + ";", `must be "role"`},
	{`@approval("` + strings.Repeat("a", 33) + `") ` + forbid + ";", `must be "role"`},
	{`@approval("0 of a") ` + forbid + ";", "1 to 16 people"},
	{`@approval("17 of a") ` + forbid + ";", "1 to 16 people"},
	{`@approval("+2 of a") ` + forbid + ";", "not a number of people"},
	{`@approval("16 of a") ` + forbid + ";\n" + `@approval("b") ` + forbid + ";", "2:1: with this rule the policy's roles need more approvals"},
	{`@id("a b") ` + permit + ";", "@id: the name of the rule must be"},
	{`@id("` + strings.Repeat("a", 65) + `") ` + permit + ";", "1 to 64"},
	{`@id("policy1") ` + permit + ";\n" + permit + ";", `2:1: an earlier rule also has the id "policy1"`},
	{`@reason("` + strings.Repeat("a", 1025) + `") ` + permit + ";", "limit of 1024"},

	{`forbid (principal is User, action, resource);`, "always Agent::"},
	{`forbid (principal, action in [Action::"a", Tool::"b"], resource);`, "always Action::"},
	{`forbid (principal, action, resource == File::"a");`, "always Target::"},
	{when("context has arg && context.arg.force"), `context has no attribute "arg"`},
}

func checkRefused(t *testing.T, text, want string) {
	t.Helper()
	_, err := policy.Parse("p.cedar", []byte(text))
	if err == nil || !strings.HasPrefix(err.Error(), "p.cedar:") || !strings.Contains(err.Error(), want) {
		t.Errorf("%.100q:\ngot  %v\nwant %s", text, err, want)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, tc := range refused {
		checkRefused(t, tc.text, tc.want)
	}
}

func TestParseLimits(t *testing.T) {
	repeat := strings.Repeat
	checkRefused(t, repeat(" ", policy.MaxSize+1), "limit of 1048576 bytes")
	checkRefused(t, when(repeat("(", 1_000_000)), "limit of 64")
	checkRefused(t, when(repeat("!", 100_000)+"true"), "too complex")
	checkRefused(t, when("context has args"+repeat(".a", 900)), "too complex")
	checkRefused(t, when(repeat("(", 50)+"context"+repeat(" has args.a)", 50)), "too complex")
	checkRefused(t, forbid+repeat(" when {true}", 2000)+";", "too complex")
}

func TestParseAccepts(t *testing.T) {
	for _, text := range []string{
		"\ufeff" + permit + ";\r\n// no final newline",
		`@doc("a; \" (((") @description("b") @advice("c") ` + permit + `; /* "; */`,
		`@approval("16 of a") ` + forbid + `; @approval("15 of a") ` + forbid + ";",
		when(strings.Repeat(`context.target == "a" || `, 900) + "false"),
		when("[" + strings.Repeat(`"a", `, 10_000) + `"b"].contains(context.target)`),
		when("context has args.a.b.c.d.e.f"),
	} {
		if _, err := policy.Parse("p.cedar", []byte(text)); err != nil {
			t.Errorf("%.100q: %v", text, err)
		}
	}
}

func FuzzPolicy(f *testing.F) {
	for _, tc := range refused {
		f.Add(tc.text, `{}`)
	}
	f.Add(string(policy.Default), `{}`)
	f.Add(permit+";"+when("context.args has a.b && context.args.a.b.contains(1)"), `{"a":{"b":[1,null,0.5],"c":2}}`)
	f.Add(`@amount("n") @risk("low") @taints `+permit+";", `{"n":1e-7}`)
	f.Fuzz(func(t *testing.T, text, args string) {
		p, err := policy.Parse("p.cedar", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "p.cedar:") || strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Fatalf("error is not one safe line with a position: %q", err)
			}
			return
		}
		if source, ok := p.Source("policy0"); ok {
			parse(t, source)
		}
		fields, err := parseFields(args)
		if err != nil {
			return
		}
		// A rule that reads everything and matches nothing must change nothing.
		whole, err := policy.Parse("p.cedar", fmt.Appendf(nil, "%s\n@id(\"reads/all\") %s", text, when("context == {}")))
		if err != nil || len(args) > policy.MaxValues/2 {
			return
		}
		call := &policy.Call{Tool: "t", Args: fields}
		if got, want := summary(p.Evaluate(call)), summary(whole.Evaluate(call)); got != want {
			t.Fatalf("got %s, but %s with the whole context", got, want)
		}
	})
}
