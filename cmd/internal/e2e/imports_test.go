package e2e

import (
	"slices"
	"strings"
	"testing"
)

func TestImportBoundaries(t *testing.T) {
	t.Parallel()
	noteSources()
	listed, err := goTool("list", "-deps", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	check(t, err)
	deps := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(listed, module+"/", "./")) {
		fields := strings.Fields(line)
		deps[fields[0]] = fields[1:]
	}
	under := func(tree string) func(string) bool {
		return func(pkg string) bool { return strings.HasPrefix(pkg+"/", tree+"/") }
	}

	const pebble, cedar = "github.com/cockroachdb/pebble", "github.com/cedar-policy"
	for tree, banned := range map[string][]string{
		"./cmd/gatelog-verify":  {"./gate", "./log/store", pebble, cedar},
		"./cmd/gatelog-witness": {"./gate", "./receipt", cedar},
		"./canonical":           {"./receipt", "./gate", "./log", "./witness", "./cmd"},
		"./receipt":             {"./gate", "./cmd"},
		"./log":                 {"./receipt", "./gate", "./cmd"},
		"./witness":             {"./receipt", "./gate", "./cmd"},
		"./gate":                {"./cmd"},
	} {
		if deps[tree] == nil {
			t.Errorf("there is no package %s", tree)
		}
		for _, ban := range banned {
			// A ban on a name that nothing has would hold for ever.
			if !slices.ContainsFunc(deps["./cmd/gatelog"], under(ban)) {
				t.Errorf("not even gatelog links %s", ban)
			}
			for pkg, imports := range deps {
				if i := slices.IndexFunc(imports, under(ban)); i >= 0 && under(tree)(pkg) {
					t.Errorf("%s depends on %s", pkg, imports[i])
				}
			}
		}
	}
}
