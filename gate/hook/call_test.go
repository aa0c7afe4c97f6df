package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/gate/vocab"
	"github.com/gatelog/gatelog/receipt"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newSite returns a home with a key and a project "ws", in which "out" leads to a folder outside.
func newSite(t testing.TB) *vocab.Site {
	home := must(filepath.EvalSymlinks(t.TempDir()))
	for _, name := range []string{".ssh/id_ed25519", "ws/src/a.go", "ws/.gemini/settings.json", "other/deep/b"} {
		path := filepath.Join(home, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, nil, 0o600))
	}
	ws := filepath.Join(home, "ws")
	must(0, os.Symlink(filepath.Join(home, "other/deep"), filepath.Join(ws, "out")))
	return &vocab.Site{Workspace: ws, Dir: ws, Home: home}
}

func payloadOf(event, tool, input, more string) []byte {
	return fmt.Appendf(nil, `{"hook_event_name":%q,"session_id":"s","tool_name":%q,"tool_input":%s%s}`, event, tool, input, more)
}

func translate(h *Host, site *vocab.Site, data []byte) (client.Call, error) {
	e, err := parse(h, data)
	if err != nil {
		return client.Call{}, err
	}
	return e.call(site)
}

// outline shows a call and its steps, each as its tool, target and place.
func outline(site *vocab.Site, call client.Call) string {
	bindings := call.Bindings.(map[string]any)
	steps, _ := bindings[api.StepsBinding].([]api.Step)
	var parts []string
	for _, s := range append([]api.Step{{Tool: call.Tool, Target: call.Target, Bindings: bindings}}, steps...) {
		place, _ := s.Bindings[vocab.PlaceBinding].(string)
		parts = append(parts, strings.Join(strings.Fields(s.Tool+" "+s.Target+" "+place), " "))
	}
	return strings.ReplaceAll(strings.Join(parts, "; "), site.Home, "~")
}

// toolCalls has a call of each host's tools, and its outline.
var toolCalls = []struct {
	host                    *Host
	tool, input, more, want string
}{
	{Claude, "Read", `{"file_path":"src/a.go","limit":5}`, "", "read_file ~/ws/src/a.go workspace"},
	{Claude, "Write", `{"file_path":"out/f","content":""}`, "", "write_file ~/other/deep/f outside"},
	{Claude, "Write", `{"file_path":"out/../f","content":""}`, "", "write_file ~/ws/f workspace; write_file ~/other/f outside"},
	{Claude, "Write", `{"file_path":"a%2Fb","content":""}`, "", "write_file ~/ws/a%2Fb workspace"},
	{Claude, "NotebookEdit", `{"notebook_path":"n.ipynb","new_source":""}`, "", "write_file ~/ws/n.ipynb workspace"},
	{Claude, "Glob", `{"pattern":"../.ssh/id*"}`, "", "list_files ~/.ssh credential"},
	{Claude, "Glob", `{"pattern":"**/*.go","path":"src"}`, "", "list_files ~/ws/src workspace"},
	{Claude, "Grep", `{"pattern":"x"}`, "", "search ~/ws workspace"},
	{Claude, "Grep", `{"pattern":"x","path":"~"}`, "", "search ~ credential; search ~/ws/~ workspace"},
	{Claude, "WebFetch", `{"url":"https://example.com","prompt":"p"}`, "", "fetch https://example.com"},
	{Claude, "Agent", `{"subagent_type":"Explore","isolation":"remote"}`, "", "subagent Explore; unknown an agent on another machine"},
	{Claude, "PowerShell", `{"command":"ls"}`, "", "shell; unknown PowerShell"},
	{Claude, "Monitor", `{"ws":{"url":"wss://example.com"}}`, "", "shell; unknown a WebSocket"},
	{Claude, "TodoWrite", `{"todos":[]}`, "", "note TodoWrite"},
	{Claude, "mcp__git_hub__create__issue", `{}`, "", "mcp:git_hub/create__issue"},
	{Claude, "Workflow", `{"script":"x"}`, "", "Workflow"},

	{Codex, "apply_patch", `{"command":"*** Begin Patch\r\n  *** Add File: n\r\n+*** Delete File: text\n*** Update File: src/a.go\n*** Move to: ../a.go\n*** Delete File: out/b\n*** End Patch"}`, "",
		"patch; write_file ~/ws/n workspace; write_file ~/ws/src/a.go workspace; write_file ~/a.go outside; delete_file ~/other/deep/b outside"},
	{Codex, "apply_patch", `{"command":"*** Environment ID: e\n*** Add File: n"}`, "", "patch; unknown a patch with a header of an unknown kind; write_file ~/ws/n workspace"},
	{Codex, "apply_patch", `{"command":"--- a\n+++ b"}`, "", "patch; unknown a patch that names no file"},
	{Codex, "apply_patch", `{"command":"*** Add File: n"}`, `,"tool_target_is_remote":true`, "patch; write_file ~/ws/n workspace; unknown files on another machine"},
	{Codex, "view_image", `{"path":"../.ssh/id_ed25519"}`, "", "read_file ~/.ssh/id_ed25519 credential"},
	{Codex, "collaborationspawn_agent", `{"task_name":"t"}`, "", "subagent"},
	{Codex, "clocksleep", `{}`, "", "note clocksleep"},
	{Codex, "note", `"free text"`, "", "codex:note"},

	{Gemini, "write_file", `{"file_path":"%2Egemini/settings.json"}`, "", "write_file ~/ws/%2Egemini/settings.json workspace; write_file ~/ws/.gemini/settings.json host_settings"},
	{Gemini, "write_file", `{"file_path":"@/.gemini/settings.json"}`, "", "write_file ~/ws/@/.gemini/settings.json host_settings; write_file ~/ws/.gemini/settings.json host_settings"},
	{Gemini, "replace", `{"file_path":"src/a.go","old_string":"a","new_string":"b"}`, "", "write_file ~/ws/src/a.go workspace"},
	{Gemini, "list_directory", `{"dir_path":"out"}`, "", "list_files ~/other/deep outside"},
	{Gemini, "read_many_files", `{"include":["src/**/*.go",".env"]}`, "", "search ~/ws/src workspace; search ~/ws/.env credential"},
	{Gemini, "web_fetch", `{"prompt":"Read https://a.example\ufeffhttps://b.example now"}`, "", "fetch https://a.example; fetch https://b.example"},
	{Gemini, "read_file", `{}`, `,"mcp_context":{"server_name":"fs","tool_name":"read_file"}`, "mcp:fs/read_file"},

	{Cursor, "Read", `{"path":"src/a.go"}`, "", "read_file ~/ws/src/a.go workspace"},
	{Cursor, "Delete", `{"file_path":"src/a.go"}`, "", "delete_file ~/ws/src/a.go workspace"},
	{Cursor, "Grep", `{"pattern":"x","file_path":"../.ssh"}`, "", "search ~/.ssh credential"},
}

func TestTools(t *testing.T) {
	site := newSite(t)
	for _, c := range toolCalls {
		call, err := translate(c.host, site, payloadOf(c.host.Before[0], c.tool, c.input, c.more))
		if err != nil {
			t.Errorf("%s %s %s: %v", c.host.Name, c.tool, c.input, err)
		} else if got := outline(site, call); got != c.want {
			t.Errorf("%s %s %s:\n got %s\nwant %s", c.host.Name, c.tool, c.input, got, c.want)
		}
	}
}

func TestASearchReachesWhatItsGlobMayMatch(t *testing.T) {
	site := newSite(t)
	must(0, os.WriteFile(filepath.Join(site.Workspace, ".env"), nil, 0o600))
	for glob, place := range map[string]string{
		"*.{ts,tsx}": "workspace", "src/**/*.go": "workspace",
		"": "credential", "*.{ts,env}": "credential", "{a},.env,{b}": "credential", "*.go .env": "credential", "!*.go": "credential",
	} {
		call := must(translate(Claude, site, payloadOf("PreToolUse", "Grep", fmt.Sprintf(`{"pattern":"x","glob":%q}`, glob), "")))
		if got := outline(site, call); got != "search ~/ws "+place {
			t.Errorf("%q: got %s, want %s", glob, got, place)
		}
	}
}

func TestArguments(t *testing.T) {
	site := newSite(t)
	for _, c := range []struct {
		host                             *Host
		event, tool, input, want, reason string
	}{
		{Claude, "PreToolUse", "Bash", `{"command":"ls","description":"List","timeout":5}`, `{"command":"ls","timeout":5}`, "List"},
		{Claude, "PreToolUse", "Edit", `{"file_path":"f","old_string":"a","new_string":"b","replace_all":true}`, `{"edits":[{"new":"b","old":"a"}],"path":"f","replace_all":true}`, ""},
		{Claude, "PreToolUse", "mcp__s__t", `{"description":"d","n":12345678901234567890123}`, `{"description":"d","n":12345678901234567890123}`, ""},
		{Gemini, "BeforeTool", "replace", `{"file_path":"f","old_string":"","new_string":"b","instruction":"Fix","wait_for_previous":true}`, `{"edits":[{"new":"b","old":""}],"path":"f"}`, "Fix"},
		{Cursor, "beforeMCPExecution", "t", `"{\"a\":1}"`, `{"a":1}`, ""},
	} {
		call := must(translate(c.host, site, payloadOf(c.event, c.tool, c.input, "")))
		if got := string(encode(call.Args)); got != c.want || call.Reason != c.reason {
			t.Errorf("%s: got %s for %q, want %s for %q", c.tool, got, call.Reason, c.want, c.reason)
		}
	}
}

func TestEveryHostGivesTheSameShellCall(t *testing.T) {
	site := newSite(t)
	const line = "cat src/a.go > out/f"
	want := must(translate(Claude, site, Claude.Probe("s", site.Dir, line)))
	if got := outline(site, want); !strings.Contains(got, "write_file ~/other/deep/f outside") {
		t.Errorf("the steps are %s", got)
	}
	for _, h := range Hosts() {
		got := must(translate(h, site, h.Probe("s", site.Dir, line)))
		if !slices.Equal(encode([]any{got.Tool, got.Args, got.Bindings}), encode([]any{want.Tool, want.Args, want.Bindings})) {
			t.Errorf("%s: got %+v, want %+v", h.Name, got, want)
		}
	}
	got := must(translate(Gemini, site, payloadOf("BeforeTool", "run_shell_command", `{"command":"echo > f","dir_path":"out"}`, "")))
	if !strings.Contains(outline(site, got), "write_file ~/other/deep/f outside") {
		t.Errorf("in another folder, the steps are %s", outline(site, got))
	}
}

func TestInputThatCannotBeJudged(t *testing.T) {
	site := newSite(t)
	for _, c := range []struct {
		host              *Host
		tool, input, want string
	}{
		{Claude, "Bash", `{"command":["rm","x"]}`, "not a string"},
		{Claude, "Bash", `{}`, `no "command"`},
		{Claude, "Bash", `{"command":"ls","command":"rm x"}`, "not the JSON"},
		{Claude, "Bash", `{"command":"\ud800"}`, "the tool's input"},
		{Claude, "", `{}`, "no tool"},
		{Cursor, "Write", `{"file_path":"a","path":"../b"}`, "both"},
		{Gemini, "replace", `{"file_path":"settings.json","old_string":"a","new_string":"b"}`, "full path"},
		{Gemini, "run_shell_command", `{"command":"ls","dir_path":"out/.."}`, "more than one way"},
		{Gemini, "read_many_files", `{}`, "not a list"},
	} {
		if _, err := translate(c.host, site, payloadOf(c.host.Before[0], c.tool, c.input, "")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %q", c.tool, c.input, err, c.want)
		}
	}
}

// results has what each host says after a tool, and the outcome.
var results = []struct {
	host              *Host
	event, tool, more string
	want              receipt.Status
}{
	{Claude, "PostToolUse", "Bash", `,"tool_response":"cut \ud83d"`, receipt.Succeeded},
	{Claude, "PostToolUseFailure", "Bash", `,"error":"Exit code 1"`, receipt.Failed},
	{Claude, "PostToolUseFailure", "Bash", `,"is_interrupt":true`, receipt.Unknown},
	{Codex, "PostToolUse", "Bash", `,"tool_response":"output"`, receipt.Unknown},
	{Codex, "PostToolUse", "mcp__s__t", `,"tool_response":{"isError":true}`, receipt.Failed},
	{Gemini, "AfterTool", "run_shell_command", `,"tool_response":{"llmContent":"Output: \nExit Code: 1\n"}`, receipt.Failed},
	{Gemini, "AfterTool", "read_file", `,"tool_response":{"llmContent":"\nExit Code: 1\n"}`, receipt.Succeeded},
	{Gemini, "AfterTool", "read_file", `,"tool_response":{"error":{"message":"m"}}`, receipt.Failed},
	{Cursor, "postToolUse", "Shell", `,"tool_output":"{\"exitCode\":2}"`, receipt.Failed},
	{Cursor, "postToolUseFailure", "Shell", `,"failure_type":"permission_denied"`, receipt.NotRun},
	{Cursor, "afterMCPExecution", "t", `,"result_json":"{\"isError\":true}"`, receipt.Failed},
}

func TestStatus(t *testing.T) {
	for _, c := range results {
		if e := must(parse(c.host, payloadOf(c.event, c.tool, "{}", c.more))); !e.after || e.status != c.want {
			t.Errorf("%s %s: got %v, want %v", c.event, c.more, e.status, c.want)
		}
	}
}
