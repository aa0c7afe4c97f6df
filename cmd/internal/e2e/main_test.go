package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	module = "github.com/gatelog/gatelog"
	root   = "../../.."
)

// binDir holds the three commands.
var binDir string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if binDir, err = os.MkdirTemp("", "gatelog-e2e-"); err != nil {
		return err
	}
	defer os.RemoveAll(binDir)
	if _, err := goTool("build", "-buildvcs=false", "-ldflags=-s -w", "-o", binDir,
		"./cmd/gatelog", "./cmd/gatelog-verify", "./cmd/gatelog-witness"); err != nil {
		return err
	}
	m.Run()
	return nil
}

// goTool runs go at the module's root. Without cgo, so that no test passes if a command needs it.
func goTool(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = root, append(os.Environ(), "CGO_ENABLED=0"), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
	}
	return string(out), nil
}

// dependOnSources makes go test forget a cached result when the module changes.
// It notes the folders that a test lists, but not what a child process compiles.
func dependOnSources() {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		return nil
	})
}
