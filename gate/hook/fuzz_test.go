package hook

import (
	"slices"
	"testing"
)

// FuzzEvent holds that a call is blocked if its event cannot be read.
func FuzzEvent(f *testing.F) {
	site, hosts := newSite(f), Hosts()
	add := func(h *Host, payload []byte) { f.Add(uint8(slices.Index(hosts, h)), payload) }
	for _, h := range hosts {
		add(h, h.Probe("s", site.Dir, "ls"))
	}
	for _, c := range toolCalls {
		add(c.host, payloadOf(c.host.Before[0], c.tool, c.input, c.more))
	}
	for _, c := range results {
		add(c.host, payloadOf(c.event, c.tool, "{}", c.more))
	}
	add(Claude, payloadOf("PreToolUse", "Edit", `{"file_path":"f","old_string":"a","new_string":"b"}`, `,"conversation_id":"c"`))
	add(Cursor, payloadOf("beforeMCPExecution", "t", `"{\"a\":1}"`, `,"mcp_server_name":"s"`))
	f.Fuzz(func(t *testing.T, host uint8, data []byte) {
		e, err := parse(hosts[int(host)%len(hosts)], data)
		if err == nil {
			_, err = e.call(site)
		}
		if err != nil && e != nil && e.before {
			if blocked, _ := e.host.Verdict(0, e.answer(err), nil); !blocked {
				t.Errorf("%v does not block", err)
			}
		}
	})
}
