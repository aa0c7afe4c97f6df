package datadir

import (
	"os"
	"strings"
	"testing"
)

func TestConfigNamesWhatIsWrong(t *testing.T) {
	const start = "origin = \"example.com/gate\"\nlisten = \"127.0.0.1:1\"\n"
	for file, want := range map[string]string{
		"":                               "origin is missing",
		start + `tls_crt = "c.pem"`:      `line 3: unknown setting "tls_crt"`,
		start + `[tls]`:                  `line 3: unknown setting "tls"`,
		start + `Listen = "127.0.0.1:2"`: `unknown setting "Listen"`,
		start + `listen = "127.0.0.1:2"`: "line 3",
		start + `behind_proxy = "no"`:    "line 3",
		start + `run_lifetime = 5`:       `"5" is not a positive duration`,
		start + `run_lifetime = "0s"`:    `"0s" is not a positive duration`,
	} {
		d := Dir(t.TempDir())
		if err := os.WriteFile(d.Path(ConfigFile), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := d.Config(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), ConfigFile) {
			t.Errorf("%q: got %v, want the file and %s", file, err, want)
		}
	}
}
