package gate_test

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/gatelog/gatelog/gate/client"
)

func onRealDisk(w *world) { w.open = onDisk(vfs.Default, filepath.Join(w.t.TempDir(), "db")) }

func authorize(b *testing.B, run *client.Run, call client.Call) {
	if d, err := run.Authorize(ctx, call); !d.Allowed() {
		b.Error(d, err)
	}
}

// BenchmarkOneClient times a durable decision with its proof, over HTTP, against a
// bare synced Pebble write. The two take turns, so that they meet the same disk.
func BenchmarkOneClient(b *testing.B) {
	const body = `{"tool": "read_file", "target": "src/main.go", "args": {"offset": 120, "limit": 2000}}`
	check := func(b *testing.B, status int, answer string) {
		if status != http.StatusOK || !strings.Contains(answer, "tlog-proof") {
			b.Fatal(answer)
		}
	}
	b.Run("connection", func(b *testing.B) { // a client that blocks on one socket, as most outside Go do
		w := newWorld(b, onRealDisk)
		token, conn := w.runToken(), must(net.Dial("tcp", w.server.Listener.Addr().String()))
		defer conn.Close()
		answers := bufio.NewReader(conn)
		besideBareWrites(b, func() {
			must(fmt.Fprintf(conn, "POST /v1/authorize HTTP/1.1\r\nHost: gate\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", token, len(body), body))
			resp, err := http.ReadResponse(answers, nil)
			if err != nil {
				b.Fatal(err)
			}
			defer resp.Body.Close()
			check(b, resp.StatusCode, string(must(io.ReadAll(resp.Body))))
		})
	})
	b.Run("http.Client", func(b *testing.B) {
		w := newWorld(b, onRealDisk)
		token := w.runToken()
		besideBareWrites(b, func() {
			status, _, answer := w.raw("POST", "/v1/authorize", token, body)
			check(b, status, answer)
		})
	})
	b.Run("verifying", func(b *testing.B) {
		run := newWorld(b, onRealDisk).run()
		call := client.Call{Tool: "read_file", Target: "src/main.go", Args: map[string]any{"offset": 120, "limit": 2000}}
		besideBareWrites(b, func() { authorize(b, run, call) })
	})
}

func besideBareWrites(b *testing.B, decide func()) {
	bare := must(pebble.Open(filepath.Join(b.TempDir(), "bare"), &pebble.Options{Logger: quiet{pebble.DefaultLogger}}))
	defer bare.Close()
	const turn = 100
	var decisions, writes time.Duration
	var key uint64
	for value := make([]byte, 464); b.Loop(); {
		start := time.Now()
		for range turn {
			decide()
		}
		decisions += time.Since(start)
		start = time.Now()
		for range turn {
			key++
			if err := bare.Set(binary.BigEndian.AppendUint64(nil, key), value, pebble.Sync); err != nil {
				b.Fatal(err)
			}
		}
		writes += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(decisions.Microseconds())/float64(key), "µs/decision")
	b.ReportMetric(float64(writes.Microseconds())/float64(key), "µs/write")
	b.ReportMetric(float64(decisions)/float64(writes), "ratio")
}

type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}

// BenchmarkManyClients has 256 clients in the gate's own process, each checking its proofs.
func BenchmarkManyClients(b *testing.B) {
	w := newWorld(b, onRealDisk)
	b.SetParallelism(256 / runtime.GOMAXPROCS(0))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for run := w.run(); pb.Next(); {
			authorize(b, run, read)
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "decisions/s")
}

func BenchmarkArgumentSize(b *testing.B) {
	for _, size := range []int{100, 10_000, 1_000_000, 8_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			run := newWorld(b, onRealDisk).run()
			const line = "if err != nil { return fmt.Errorf(failed, err) }; "
			call := client.Call{Tool: "write_file", Target: "main.go", Args: map[string]any{"content": strings.Repeat(line, size/len(line))}}
			b.SetBytes(int64(size))
			for b.Loop() {
				authorize(b, run, call)
			}
		})
	}
}
