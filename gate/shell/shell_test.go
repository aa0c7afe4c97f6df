//go:build unix

package shell_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/policy"
	"github.com/gatelog/gatelog/gate/shell"
	"github.com/gatelog/gatelog/gate/vocab"
)

// cases yields each line of lines.txt with its verdict.
func cases(yield func(line, want string) bool) {
	for row := range strings.Lines(string(must(os.ReadFile("testdata/lines.txt")))) {
		want, line, ok := strings.Cut(strings.TrimSpace(row), " ")
		if ok && want != "#" && !yield(strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n"), want) {
			return
		}
	}
}

// verdict is the default policy's effect, or "grant" for a hold that a grant lifts.
func verdict(call api.Step) string {
	result := evaluate(call, nil)
	if result.Effect == policy.Hold && evaluate(call, grant(result)).Effect == policy.Allow {
		return "grant"
	}
	return result.Effect.String()
}

func TestLines(t *testing.T) {
	site := newSite(t)
	for line, want := range cases {
		call := shellCall(site, line)
		if got := verdict(call); got != want {
			t.Errorf("%q: got %s, want %s\n%v", line, got, want, call.Bindings[api.StepsBinding])
		}
		if !reflect.DeepEqual(call, shellCall(site, line)) {
			t.Errorf("%q: the steps differ from one try to the next", line)
		}
	}
}

func TestBuildTargets(t *testing.T) {
	site := newSite(t)
	for line, target := range map[string]string{
		"go test -v ./src": "go test", "npm test": "npm test", "npm run test": "npm test", "npm run lint": "npm run lint",
		"make": "make", "make -j 4 test": "make", "make clean": "make clean",
		"uv run --frozen python -m pytest -k a": "uv run python -m pytest", "pnpm --filter web test": "pnpm test", "yarn vitest run": "yarn vitest",
		"npm --prefix src run lint": "npm run lint", "cd src && npx jest": "jest", "mvn -q test -Dtest=A": "mvn",
	} {
		if got, want := shell.Steps(site, line), []api.Step{{Tool: vocab.Build, Target: target}}; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}

// A build tool in the workspace is granted once for any tests, but only while it stays the same.
func TestBuildToolsInTheWorkspace(t *testing.T) {
	home := newHome(t, "ws/gradlew ws/v/pyvenv.cfg ws/v/bin/activate ws/v/bin/pytest ws/v/bin/python ws/v/bin/ls ws/bin/activate")
	site := &vocab.Site{Workspace: home + "/ws", Home: home}
	for _, c := range []struct{ command, file string }{
		{"./gradlew test --tests", "gradlew"}, {"v/bin/pytest -k", "v/bin/pytest"}, {"v/bin/python -m pytest -k", "v/bin/python"},
		{"source v/bin/activate && pytest -k", "v/bin/activate"}, {". v/bin/activate; pytest -k", "v/bin/pytest"},
	} {
		grants := grant(evaluate(shellCall(site, c.command+" a"), nil))
		passes := func(line string) bool { return evaluate(shellCall(site, line), grants).Effect == policy.Allow }
		if !passes(c.command+" b") || passes(c.command+" b --other") || passes(c.command+" b ../x=1") || passes("source v/bin/activate; ls") {
			t.Errorf("%s: the grant is %v", c.command, grants)
		}
		check(os.WriteFile(filepath.Join(site.Workspace, c.file), []byte(c.command), 0o755))
		if passes(c.command + " a") {
			t.Errorf("%s: the grant outlives an edit", c.command)
		}
	}
	if got := verdict(shellCall(site, "source bin/activate")); got != "hold" {
		t.Errorf("outside a Python environment: got %s", got)
	}
}

// Steps are in the action's hash, so an approval does not survive a change to them.
func TestEditedScriptIsAnotherAction(t *testing.T) {
	site := newSite(t)
	t.Setenv("PATH", site.Workspace+":/usr/bin")
	for _, line := range []string{
		"sh s.sh", "./s.sh", "s.sh", "cd src && bash ../s.sh", "source s.sh", "sh < s.sh", "cat s.sh | bash", `eval "$(cat s.sh)"`,
		"python3 -W ignore s.sh", "sudo timeout 5 ./s.sh", "cp s.sh t.sh && sh t.sh", "venv/bin/python s.sh",
	} {
		before := shell.Steps(site, line)
		check(os.WriteFile(filepath.Join(site.Workspace, "s.sh"), []byte(line), 0o755))
		if reflect.DeepEqual(before, shell.Steps(site, line)) {
			t.Errorf("%s: the steps are the same after an edit: %v", line, before)
		}
	}
}

func TestANewCommitMakesAPushAnotherAction(t *testing.T) {
	site := newSite(t)
	write := func(name, text string) {
		file := filepath.Join(site.Workspace, ".git", name)
		check(os.MkdirAll(filepath.Dir(file), 0o755))
		check(os.WriteFile(file, []byte(text+"\n"), 0o644))
	}
	was, now := strings.Repeat("a", 40), strings.Repeat("b", 40)
	write("HEAD", "ref: refs/heads/fix/a")
	write("refs/heads/alias", "ref: refs/heads/fix/a")
	write("refs/heads/loop", "ref: refs/heads/loop")
	write("refs/remotes/other/HEAD", "ref: refs/heads/alias")
	write("packed-refs", "# pack-refs\n"+was+" refs/heads/fix/a\n"+was+" refs/heads/main")
	for _, want := range []string{was, now} {
		write("ORIG_HEAD", want)
		for line, bound := range map[string][2]string{
			"git push":                          {"HEAD", want},
			"git -C src push -u origin HEAD":    {"HEAD", want},
			"git push -o x origin +fix/a~1:b":   {"refs/heads/fix/a", want},
			"git push origin heads/fix/a":       {"refs/heads/fix/a", want},
			"git push origin alias loop":        {"refs/heads/alias", want},
			"git push origin other:b":           {"refs/remotes/other/HEAD", want},
			"git push origin ORIG_HEAD:b":       {"ORIG_HEAD", want},
			"git push origin main refs/heads/b": {"refs/heads/main", was},
		} {
			commits := []map[string]string{{"ref": bound[0], "commit": bound[1]}}
			if steps := shell.Steps(site, line); !reflect.DeepEqual(steps[0].Bindings["commits"], commits) {
				t.Errorf("%s: got %v, want %v", line, steps, commits)
			}
		}
		write("refs/heads/fix/a", now)
	}
}

func TestProgramInWorkspaceIsScript(t *testing.T) {
	site := newSite(t)
	t.Setenv("PATH", site.Workspace+"/bin:/usr/bin")
	for _, c := range [][2]string{{"ls", "allow"}, {"cp s.sh bin/ls; ls", "hold"}} {
		if got := verdict(shellCall(site, c[0])); got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
	check(os.Symlink(".", filepath.Join(site.Workspace, "bin")))
	check(os.Link(filepath.Join(site.Workspace, "s.sh"), filepath.Join(site.Workspace, "ls")))
	if steps := shell.Steps(site, "ls"); len(steps) != 1 || steps[0].Tool != vocab.Script {
		t.Errorf("got %v", steps)
	}
}

func TestCommitRunsHooks(t *testing.T) {
	site := newSite(t)
	check(os.WriteFile(filepath.Join(site.Workspace, ".git/hooks/pre-commit"), nil, 0o755))
	if got := verdict(shellCall(site, "git commit -m a")); got != "grant" {
		t.Errorf("got %s", got)
	}
}

func TestCommandStepsExpandsNothing(t *testing.T) {
	site := newSite(t)
	for want, argv := range map[string][]string{
		"allow": {"cat", "links/k*", "$(rm a)", ";", "rm"}, "deny": {"sh", "-c", "cat links/k*"}, "hold": nil,
	} {
		if got := verdict(api.Step{Tool: vocab.Shell, Bindings: map[string]any{api.StepsBinding: shell.CommandSteps(site, argv)}}); got != want {
			t.Errorf("%q: got %s, want %s", argv, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	site := newSite(t)
	for name, line := range map[string]string{
		"length":    "echo " + strings.Repeat("a", shell.MaxLine),
		"brackets":  "echo " + strings.Repeat("$(echo ", 5000) + strings.Repeat(")", 5000),
		"wrappers":  strings.Repeat("nice ", 5000) + "ls",
		"steps":     "touch f{1..2000}",
		"loops":     strings.Repeat("for a in 1 2 3 4; do ", 30) + ":" + strings.Repeat("; done", 30),
		"doubling":  "a=aaaa; " + strings.Repeat("a=$a$a; ", 100) + "cat $a",
		"recursion": `a='eval "$a"; eval "$a"'; eval "$a"`,
		"globs":     "cat " + strings.Repeat("*/../", 30) + "a",
		"return":    "echo \\\r\nrm a",
		"encoding":  "cat \xff",
	} {
		steps := shell.Steps(site, line)
		if got := verdict(shellCall(site, line)); got != "hold" || len(steps) > api.MaxSteps {
			t.Errorf("%s: got %s in %d steps", name, got, len(steps))
		}
	}
}

func FuzzSteps(f *testing.F) {
	site := newSite(f)
	for line := range cases {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		done := make(chan api.Step, 1)
		go func() { done <- shellCall(site, line) }()
		select {
		case call := <-done:
			steps := call.Bindings[api.StepsBinding].([]api.Step)
			if len(steps) == 0 || slices.ContainsFunc(steps, func(s api.Step) bool { return s.Tool == "" }) || evaluate(call, nil).Effect == policy.Error {
				t.Errorf("%q gives steps that no gate takes: %v", line, steps)
			}
		case <-time.After(time.Minute):
			t.Fatalf("%q is never judged", line)
		}
	})
}

func BenchmarkSteps(b *testing.B) {
	site := newSite(b)
	for name, line := range map[string]string{
		"git":    "cd src && git status --short",
		"test":   "go test -race ./... 2>&1 | tail -20",
		"search": "grep -rn TODO src | head; cat src/*.go",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				shell.Steps(site, line)
			}
		})
	}
}
