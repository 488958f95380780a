package soak

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// What counts as flat. Pools, maps and metric series grow once, to the most that was in use.
const (
	goroutineSlack = 5
	heapSlack      = 1 << 20
)

// A footprint is what a process holds after a collection.
type footprint struct{ goroutines, heap int }

func (f footprint) String() string {
	return fmt.Sprintf("%d goroutines, %.1f MiB of heap", f.goroutines, float64(f.heap)/(1<<20))
}

// checkForLeaks measures an operator without demand, before and after more rounds of it.
func (s *storm) checkForLeaks(ctx context.Context, r *replica, rounds int) {
	var before, after footprint
	r.awaitReady(ctx)
	s.await(ctx, "measure the operator", func(ctx context.Context) (err error) {
		before, err = measure(ctx, r.URL)
		return err
	})
	s.eachPool(func(p *pool) {
		for range rounds {
			p.round(ctx)
		}
	})
	s.ebb(ctx)
	s.await(ctx, "goroutines and memory must be flat", func(ctx context.Context) (err error) {
		if after, err = measure(ctx, r.URL); err == nil && (after.goroutines > before.goroutines+goroutineSlack || after.heap > before.heap+heapSlack) {
			return fmt.Errorf("%s have become %s", before, after)
		}
		return err
	})
	s.t.Logf("the last process went from %s to %s", before, after)
}

func measure(ctx context.Context, url string) (f footprint, err error) {
	var page string
	// The second collection empties the pools that the first one set aside.
	for _, path := range []string{"/debug/pprof/heap?gc=1", "/debug/pprof/heap?gc=1", "/metrics"} {
		if page, err = lab.Get(ctx, url+path); err != nil {
			return f, err
		}
	}
	for name, into := range map[string]*int{"go_goroutines": &f.goroutines, "go_memstats_heap_alloc_bytes": &f.heap} {
		_, rest, _ := strings.Cut(page, "\n"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return f, fmt.Errorf("read %s: %w", name, err)
		}
		*into = int(value)
	}
	return f, nil
}
