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
	return fmt.Sprintf("%d goroutines, %.2f MiB of heap", f.goroutines, float64(f.heap)/(1<<20))
}

func (f footprint) checkFlatSince(before footprint) error {
	if f.goroutines > before.goroutines+goroutineSlack || f.heap > before.heap+heapSlack {
		return fmt.Errorf("%s have become %s", before, f)
	}
	return nil
}

// checkForLeaks measures an operator without demand, before and after more rounds of it. Some caches start only
// when they are first needed, so growth counts as a leak if it comes with every one of several such stretches.
func (s *storm) checkForLeaks(ctx context.Context, r *replica, rounds int) {
	const stretches = 3
	var before, after footprint
	r.awaitReady(ctx)
	s.await(ctx, "measure the operator", func(ctx context.Context) (err error) {
		after, err = measure(ctx, r.URL)
		return err
	})
	for stretch := 1; stretch == 1 || stretch <= stretches && after.checkFlatSince(before) != nil; stretch++ {
		before = after
		s.eachPool(func(p *pool) {
			for i := 0; i < rounds && p.released; i++ {
				p.round(ctx)
			}
		})
		s.ebb(ctx)
		s.await(ctx, "goroutines and memory must be flat", func(ctx context.Context) (err error) {
			if after, err = measure(ctx, r.URL); err == nil && stretch == stretches {
				return after.checkFlatSince(before)
			}
			return err
		})
		s.t.Logf("the last process went from %s to %s", before, after)
	}
}

func measure(ctx context.Context, url string) (f footprint, err error) {
	// The profile has the heap as the collection left it. The second empties the pools that the first set aside.
	for range 2 {
		if f.heap, err = figure(ctx, url+"/debug/pprof/heap?gc=1&debug=1", "# HeapAlloc ="); err != nil {
			return f, err
		}
	}
	f.goroutines, err = figure(ctx, url+"/metrics", "go_goroutines")
	return f, err
}

// figure returns the number that follows name on a line of the page.
func figure(ctx context.Context, url, name string) (int, error) {
	page, err := lab.Get(ctx, url)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(page, "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	return strconv.Atoi(text)
}
