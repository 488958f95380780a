// Package soak runs the operator through a seeded storm of faults, while buffers
// and pods come and go, and checks what must hold throughout and afterwards. The
// seed fixes the demands and the order of the blows, but not how they interleave.
package soak

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/proxy"
)

var (
	seed     = flag.Uint64("seed", 1, "seed of the demands and the faults")
	kills    = flag.Int("kills", 0, "run the whole storm, with at least this many SIGKILLs, and not the short one")
	patience = flag.Duration("patience", 4*time.Minute, "how long anything may take under one operator before it counts as a hang")
)

// A size says how much of a storm there is.
type size struct {
	whole bool
	// kills is for today's operator. A tenth of them come under the old rights, and the release gets as many.
	kills int
	// Each wave has its share of the kills, a restart of an API server and every change of leader.
	waves int
	// rounds is how much demand a pool sees while the last process is watched for leaks.
	rounds int
	// silence is how long the operator must make no request at rest.
	silence time.Duration
}

// A storm is one run. Its context ends at the first violation.
type storm struct {
	*lab.Lab
	t     *testing.T
	size  size
	abort context.CancelCauseFunc
	// The operator reaches each cluster through a proxy.
	workload, management route
	pools                []*pool

	// These close as the storm goes on: today's operator takes over, nodes wait for a drain,
	// today's rights are applied, and the last operator has stopped.
	upgraded, drainsAreDue, newRights, cleaningUp chan struct{}
	restartWanted                                 chan struct{}
	// starts has the time at which each running replica began, and waits that of each await.
	starts, waits sync.Map

	mu      sync.Mutex
	figures map[string]int
	counted sync.Map
}

type route struct {
	*proxy.Proxy
	kubeconfig string
}

func newStorm(t *testing.T, size size) (*storm, context.Context) {
	ctx, abort := context.WithCancelCause(t.Context())
	t.Cleanup(func() { abort(nil) })
	return &storm{
		t: t, size: size, abort: abort, figures: map[string]int{},
		upgraded: make(chan struct{}), drainsAreDue: make(chan struct{}), newRights: make(chan struct{}), cleaningUp: make(chan struct{}),
		restartWanted: make(chan struct{}),
	}, ctx
}

func TestTheOperatorOutlastsAStorm(t *testing.T) {
	size := size{kills: 6, waves: 1, silence: 2 * time.Second}
	if *kills > 0 {
		size.whole, size.kills, size.waves, size.rounds, size.silence = true, *kills, len(blindings)-1, 10, 35*time.Second
	}
	s, ctx := newStorm(t, size)
	began := time.Now()
	passed := func(what string) {
		if err := context.Cause(ctx); err != nil {
			t.Fatalf("seed %d: %v", *seed, err)
		}
		t.Logf("%s: %s, after %d kills", time.Since(began).Round(time.Second), what, s.figure(figureKills))
	}
	var demands sync.WaitGroup
	defer demands.Wait()
	defer s.abort(nil)

	crew := s.newCrewAfter(s.setUp(ctx))
	s.must(s.keepWatch(ctx))
	crew.first.settleBystander(ctx)
	passed("the lab is up")

	s.setWeather(proxy.Weather{Seed: *seed, Reads: 0.01, Writes: 0.2, Events: 0.1, MaxDelay: 400 * time.Millisecond})
	calm, done := make(chan struct{}), make(chan struct{})
	for _, p := range s.pools {
		if p.play != nil {
			demands.Go(func() { p.drive(ctx, calm) })
		}
	}
	go func() {
		demands.Wait()
		close(done)
	}()
	crew.upgrade(ctx)
	passed("the upgrade is over")

	for wave := range size.waves {
		crew.killAlone(ctx, (size.kills-s.figure(figureKills)+size.waves-wave-1)/(size.waves-wave))
		passed("the lone operator has had its kills")
		if size.whole {
			crew.lone.start(ctx)
			crew.blind(ctx, blindings[wave+1])
			crew.lone.kill()
			passed("the view was stale")
		}
		crew.restartAPIServer(ctx, []*lab.Cluster{s.Cluster, s.Management}[wave%2])
		crew.unseatLeaders(ctx)
		passed(fmt.Sprintf("wave %d of %d is over", wave+1, size.waves))
	}

	// One process clears up after all the others, and then shows that it leaks nothing and comes to rest.
	close(calm)
	crew.standBy(ctx, done)
	passed("the demand stands still")
	s.checkBill(ctx, crew.lone)
	drainer{s.pool(drainedPool)}.undeploy(ctx)
	s.ebb(ctx)
	passed("the demand is gone")
	if size.rounds > 0 {
		s.checkForLeaks(ctx, crew.lone, size.rounds)
	}
	s.setWeather(proxy.Weather{})
	s.checkRest(ctx)
	s.countEvictions()
	crew.dismiss()
	s.checkCleanup(ctx)
	passed("no violation")
	s.report()
}

// setUp returns the binary of the release that it has installed, or "" if it had to install today's manifests.
func (s *storm) setUp(ctx context.Context) (release string) {
	_, err := lab.Binary()
	s.must(err)
	options := lab.Full()
	options.SeparateManagement = true
	s.Lab = lab.StartFor(s.t, options)
	release = s.install(ctx)
	s.workload, s.management = s.newRoute("workload", s.Cluster), s.newRoute("management", s.Management)
	s.workload.Refuse(toRoguesTemplates)

	s.pools = s.newPools()
	errs := make([]error, len(s.pools))
	var creations sync.WaitGroup
	for i, p := range s.pools {
		p.storm, p.random = s, rand.New(rand.NewPCG(*seed, uint64(i+1)))
		creations.Go(func() { errs[i] = p.create(ctx) })
	}
	s.must(s.pool(karpenterPool).startKarpenter(ctx))
	creations.Wait()
	s.must(errors.Join(errs...))
	s.must(drainer{s.pool(drainedPool)}.deploy(ctx))
	s.must(s.pool(failingPool).groups[0].AddHealthCheck(ctx, lab.MinNodeStartupTimeout))
	return release
}

func (s *storm) newRoute(name string, to *lab.Cluster) route {
	kubeconfig := filepath.Join(s.Dir, name+"-proxied.kubeconfig")
	p, err := proxy.Start(to.OperatorKubeconfig, kubeconfig)
	s.must(err)
	s.t.Cleanup(p.Close)
	return route{p, kubeconfig}
}

func (s *storm) setWeather(weather proxy.Weather) {
	s.workload.SetWeather(weather)
	s.management.SetWeather(weather)
}

// must is for what goes wrong with the test itself, on the test's own goroutine.
func (s *storm) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *storm) violated(format string, args ...any) {
	s.abort(fmt.Errorf("at %s, %w", time.Now().UTC().Format("15:04:05.000"), fmt.Errorf(format, args...)))
}

func (s *storm) count(figure string, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.figures[figure] += n
}

func (s *storm) countOnce(figure, thing string) {
	if _, known := s.counted.LoadOrStore(thing, true); !known {
		s.count(figure, 1)
	}
}

func (s *storm) figure(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.figures[name]
}

// report prints the figures, and fails a storm that did not test what it is meant to.
func (s *storm) report() {
	for _, r := range []route{s.workload, s.management} {
		for fault, count := range r.Faults() {
			s.count("proxy: "+string(fault), count)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, figure := range slices.Sorted(maps.Keys(s.figures)) {
		s.t.Logf("%6d %s", s.figures[figure], figure)
	}
	for figure, least := range map[string]int{
		figureKills: s.size.kills, figureLures: 1, figureEvictions: 1, figureBursts: 1, "proxy: " + string(proxy.DroppedReply): 1,
	} {
		if s.figures[figure] < least {
			s.t.Errorf("the storm was too weak to show anything: it had %d %s", s.figures[figure], figure)
		}
	}
}
