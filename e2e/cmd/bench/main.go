// Command bench measures Headroom on the lab. In the same run it measures an earlier release, the floor,
// Karpenter's own buffers, and Cluster Autoscaler if CA_BIN is set. It prints a Markdown table.
// docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A scene is a cluster, and the measurements that are made on it.
type scene struct {
	name string
	play func(context.Context, *report) error
}

var (
	only    = flag.String("only", "", "run only the scenes whose names match")
	chart   = flag.String("chart", "", "write the reaction times to this SVG file")
	window  = flag.Duration("window", 20*time.Second, "how long to watch a cluster under churn")
	atRest  = flag.Duration("rest", 10*time.Second, "how long to watch a cluster at rest")
	seed    = flag.Uint64("seed", 1, "which day of bursts to play")
	profile = flag.String("profile", "", "write Headroom's CPU and heap profiles to this directory")

	chosenContenders = listFlag("contenders", "measure only these", "floor", "release", "headroom", "autoscaler")
	chosenVariants   = listFlag("variants", "under churn, play these in place of the scene's own", variantNames()...)
)

// listFlag defines a flag that takes some of the names, with commas between them.
func listFlag(name, usage string, names ...string) *[]string {
	var chosen []string
	all := strings.Join(names, ", ")
	flag.Func(name, usage+": "+all, func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.ToLower(strings.TrimSpace(item)); !slices.Contains(names, item) {
				return fmt.Errorf("%q is not one of %s", item, all)
			}
			chosen = append(chosen, item)
		}
		return nil
	})
	return &chosen
}

func scenes() []scene {
	return []scene{
		{"small", inWorld(size{nodes: 100, taken: 15, pods: 3_000, buffers: 10}, reactAndRest, manyBuffers, hugeBuffer)},
		{"large", inWorld(size{nodes: 1_000, taken: 40, pods: 30_000, buffers: 100}, reactAndRest)},
		{"churn-small", inWorld(size{nodes: 500, taken: 116, pods: 15_000, buffers: 100, syntheticPods: true}, churn(headrooms, "plain", "mixed"))},
		{"churn-large", inWorld(size{nodes: 5_000, taken: 200, pods: 150_000, buffers: 1_000, syntheticPods: true}, churn(contenders, "plain", "spread", "pending", "mixed"))},
		{"inputs", inWorld(size{nodes: 100, taken: 15, pods: 3_000, buffers: 10, syntheticPods: true}, indexedJob, largeTemplate)},
		{"plan", worstPlan},
		{"day", playDay},
		{"karpenter", playKarpenter},
	}
}

func main() {
	flag.Parse()
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	if *window < trialGap || *atRest <= 0 {
		return fmt.Errorf("-window must be at least %s, and -rest above 0", trialGap)
	}
	if err := findRelease(ctx); err != nil {
		return err
	}
	// A run is long, so a failure costs only its own figures.
	r := &report{}
	for _, s := range scenes() {
		if chosen.MatchString(s.name) && ctx.Err() == nil {
			began := time.Now()
			r.scene = s.name
			r.fail(s.play(ctx, r))
			log.Printf("the scene %s took %s", s.name, time.Since(began).Round(time.Second))
		}
	}
	r.addGrowth()
	r.print(os.Stdout)
	if *chart != "" && ctx.Err() == nil {
		err = os.WriteFile(*chart, r.chart(), 0o644)
	}
	return errors.Join(append(r.failures, err, ctx.Err())...)
}

type measure func(context.Context, *world, *report) error

// inWorld makes the measurements one after another, on one world of that size.
func inWorld(s size, measures ...measure) func(context.Context, *report) error {
	return func(ctx context.Context, r *report) error {
		log.Printf("building %s", s)
		w, err := newWorld(ctx, s)
		if err != nil {
			return err
		}
		failures := len(r.failures)
		for _, measure := range measures {
			r.fail(measure(ctx, w, r))
		}
		if len(r.failures) > failures {
			w.Stop()
			return fmt.Errorf("the logs are in %s", w.Dir)
		}
		w.Close()
		return nil
	}
}

// pause lets time pass, which in a benchmark is part of the method.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
