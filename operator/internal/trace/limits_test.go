package trace

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"runtime/metrics"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

// endless is what a gzip bomb unpacks to.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestReadingStopsAtTheFirstLimit(t *testing.T) {
	for _, c := range []struct {
		top  string
		rest endless
		want string
	}{
		{"", 0, "it is not text"}, {"", '\n', "none of the first 100 lines"}, {"", 0xff, "none of the first 100 lines"},
		{clean, '\r', "line 4: the row is longer than 1 MiB"}, {clean, '1', "line 4: the row is longer than 1 MiB"},
		{clean + strings.Repeat(",", maxColumns) + "\n", '\n', "line 4: the row has more than 16384 fields"},
	} {
		in := &io.LimitedReader{R: io.MultiReader(strings.NewReader(c.top), c.rest), N: 2 * maxRowBytes}
		if _, err := Read("-", in); err == nil || !strings.Contains(err.Error(), c.want) || in.N == 0 {
			t.Errorf("%.40q and then %q: got %v with %d bytes unread, want %q", c.top, byte(c.rest), err, in.N, c.want)
		}
	}
	if _, err := io.Copy(io.Discard, &bounded{Reader: endless(0), read: maxBytes - 10}); !errors.Is(err, errTooLarge) {
		t.Errorf("an endless stream: %v", err)
	}
}

func TestAStreamMayBreakAnywhere(t *testing.T) {
	for name, text := range saved() {
		if got, err := Read("-", iotest.OneByteReader(strings.NewReader(text))); err != nil || !slices.Equal(got.Pods, cleanPods) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

// BenchmarkLimits reports the most memory that the process has held, so run each case in a process of its own.
func BenchmarkLimits(b *testing.B) {
	rows := func(n int) func(io.Writer) {
		return func(w io.Writer) {
			for i := range n {
				fmt.Fprintf(w, "%d,%d\n", 1757064803+i, 1757064983+i)
			}
		}
	}
	for _, c := range []struct {
		name    string
		write   func(io.Writer)
		refused bool
	}{
		{"rows-100k", rows(100_000), false},
		{"rows-1M", rows(1_000_000), false},
		{"gzip-bomb", func(w io.Writer) {
			row := []byte("1,2," + strings.Repeat("x", 1<<16) + "\n")
			for range 2 * maxBytes / len(row) {
				_, _ = w.Write(row)
			}
		}, true},
	} {
		b.Run(c.name, func(b *testing.B) {
			var packed bytes.Buffer
			w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
			fmt.Fprintln(w, "start,end,note")
			c.write(w)
			_ = w.Close()
			reportCPU(b, func() {
				unpacked, _ := gzip.NewReader(bytes.NewReader(packed.Bytes()))
				if _, err := decode(unpacked); errors.Is(err, errTooLarge) != c.refused || err != nil && !c.refused {
					b.Fatal(err)
				}
			})
			held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
			metrics.Read(held)
			b.ReportMetric(float64(held[0].Value.Uint64())/(1<<20), "MiB-peak")
		})
	}
}

// reportCPU calls op in the benchmark's loop. Unlike ns/op, what it reports holds on a busy machine.
func reportCPU(b *testing.B, op func()) {
	used := func() float64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	before := used()
	for b.Loop() {
		op()
	}
	b.ReportMetric((used()-before)/float64(b.N), "CPU-ms/op")
}
