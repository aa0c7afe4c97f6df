package mcp

import (
	"encoding/base64"
	lax "encoding/json"
	"encoding/json/jsontext"
	"net/http"
	"testing"

	"github.com/gatelog/gatelog/receipt"
)

// FuzzReply holds that only an answer that another parser reads as a success is recorded as one.
func FuzzReply(f *testing.F) {
	for _, rest := range []string{`"result":{"content":[]}`, `"result":{"isError":true}`, `"error":{"code":1,"message":"\ud800","data":[]}`,
		`"result":{"resultType":"task","task":{"taskId":"t"}}`, `"error":null,"result":{},"result":{}`, `"method":"ping","params":{}`} {
		f.Add([]byte(`{"jsonrpc":"2.0","id":1,` + rest + `}`))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		r := parseReply(raw)
		if failure := r.failure(); failure != nil {
			if !lax.Valid(failure.reply()) {
				t.Errorf("the error is passed on as %s", failure.reply())
			}
			return
		}
		if r.answers() == "" || statusOf(members(r.Result)) != receipt.Succeeded {
			return
		}
		var envelope, result map[string]lax.RawMessage
		check(t, lax.Unmarshal(raw, &envelope))
		check(t, lax.Unmarshal(envelope["result"], &result))
		if e := envelope["error"]; result == nil || e != nil && string(e) != "null" || string(result["isError"]) == "true" {
			t.Error("a failure counts as a success")
		}
	})
}

// FuzzHeaders holds that a header passes only for the argument that it spells.
func FuzzHeaders(f *testing.F) {
	f.Add("Mcp-Param-Region", "eu", `"eu"`)
	f.Add("mcp_param_region", "=?base64?ZXU=?=", `"eu"`)
	f.Add("Mcp-Param-Region", "=?base64?=", `1.0`)
	f.Add("Mcp-Param-Region", "true", `true`)
	f.Add("Mcp-Param-Region", "any", `1e-1001`) // past the limits of a canonical number
	s := parseSchema(jsontext.Value(`{"properties":{"region":{"x-mcp-header":"Region"}}}`))
	f.Fuzz(func(t *testing.T, name, header, value string) {
		if !jsontext.Value(value).IsValid() {
			return
		}
		passes := func(name, header string) bool {
			return checkParamMirrors(http.Header{name: {header}}, jsontext.Value(`{"region":`+value+`}`), s) == nil
		}
		if !passes(name, header) && passes("Mcp-Param-Region", header) {
			t.Error("the verdict depends on how the header's name is spelt")
		}
		var argument any
		if lax.Unmarshal([]byte(value), &argument) != nil {
			return
		}
		switch text, isText := argument.(string); {
		case isText:
			encoded := "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
			if !passes(name, encoded) || header != text && header != encoded && lax.Valid([]byte(`"`+header+`"`)) && passes("Mcp-Param-Region", header) {
				t.Errorf("the headers that pass for %q are not those that spell it", text)
			}
		case passes("Mcp-Param-Region", header) && passes("Mcp-Param-Region", header+"x"):
			t.Errorf("two headers pass for %s", value)
		}
	})
}
