package shell

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/vocab"
)

const (
	commitsBinding = "commits"
	maxPackedRefs  = 16 << 20 // bytes
	maxRefDepth    = 5        // of symbolic refs, as in git
)

// refForms are the refs that git may take a name for.
var refForms = []string{"%s", "refs/%s", "refs/tags/%s", "refs/heads/%s", "refs/remotes/%s", "refs/remotes/%s/HEAD"}

// push binds the commits that its refs now name. Commits pass unasked, so an
// approval would otherwise publish those made while it was awaited.
func (c *call) push(root string) {
	operands := spec("* -o= --push-option= --repo=").parse(c.args, mixed).operands
	refspecs := []string{"HEAD"}
	if len(operands) > 1 && allKnown(operands) {
		refspecs = texts(operands[1:])
	}
	var commits []map[string]string // not keyed by ref: a hash under a name like "auth-token" looks like a secret
	for _, refspec := range refspecs {
		name := strings.TrimPrefix(refspec[:strings.IndexAny(refspec+":", ":~^")], "+")
		if name == "@" {
			name = "HEAD"
		}
		for _, form := range refForms {
			ref := fmt.Sprintf(form, name)
			if commit := c.commitOf(root, ref); commit != "" {
				commits = append(commits, map[string]string{"ref": vocab.Text(ref), "commit": commit})
			}
		}
	}
	step := api.Step{Tool: vocab.GitPush, Target: excerpt(join(operands))}
	if len(commits) > 0 {
		step.Bindings = map[string]any{commitsBinding: commits}
	}
	c.add(step)
}

// commitOf returns the hash that a ref has in git's files, or "".
func (j *judge) commitOf(root, ref string) string {
	for range maxRefDepth {
		if root == "" || !filepath.IsLocal(ref) || !j.spend(64) {
			break
		}
		value, symbolic := strings.CutPrefix(readRef(root, ref), "ref:")
		if symbolic {
			ref = strings.TrimSpace(value)
		} else if (len(value) == 40 || len(value) == 64) && strings.Trim(value, "0123456789abcdef") == "" {
			return value
		} else {
			break
		}
	}
	return ""
}

// readRef returns what is stored for a ref, or "".
func readRef(root, ref string) string {
	own, shared := vocab.GitFolders(root)
	read := func(folder, name string, limit int64) string {
		data, _ := text.ReadFile(filepath.Join(folder, name), limit) // most names are not there
		return strings.TrimSpace(string(data))
	}
	if !strings.HasPrefix(ref, "refs/") {
		if strings.HasSuffix(ref, "HEAD") {
			return read(own, ref, 4096)
		}
		return ""
	}
	if loose := read(shared, ref, 4096); loose != "" {
		return loose
	}
	if before, _, ok := strings.Cut(read(shared, "packed-refs", maxPackedRefs)+"\n", " "+ref+"\n"); ok {
		return before[strings.LastIndex(before, "\n")+1:]
	}
	return ""
}
