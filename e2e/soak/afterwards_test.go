package soak

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// What counts as flat. Pools, maps and metric series grow once, to the most that was in use.
const (
	goroutineSlack = 5
	heapSlack      = 1 << 20
)

// ebb removes all demand, and waits until nothing of Headroom's is left.
func (s *storm) ebb(ctx context.Context) {
	s.eachPool(func(p *pool) { p.empty(ctx) })
	s.await(ctx, "nothing may be stranded", s.nothingIsStranded)
}

func (p *pool) groupsAreBack(ctx context.Context) error {
	for _, group := range p.groups {
		object, err := group.Get(ctx)
		if err != nil {
			return err
		}
		machines, err := group.Machines(ctx)
		if err != nil {
			return err
		}
		if want := group.Spec.Replicas; replicasOf(object) != want || len(machines) != want {
			return fmt.Errorf("%s has %d replicas and %d machines, want %d; its state is %s",
				group.Spec.Name, replicasOf(object), len(machines), want, object.GetAnnotations()[crds.AnnotationState])
		}
	}
	return nil
}

func (s *storm) nothingIsStranded(ctx context.Context) error {
	for _, resource := range []schema.GroupVersionResource{
		machineResource(lab.MachineDeployment), machineResource(lab.MachineSet), machineResource("Machine"), corev1.SchemeGroupVersion.WithResource("nodes"),
	} {
		list, err := s.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, object := range list.Items {
			for key, value := range object.GetAnnotations() {
				ours := strings.HasPrefix(key, crds.Prefix) && key != crds.AnnotationObservedNode
				if ours || value == crds.DeleteMachineValue || key == crds.AnnotationScaleDownDisabled {
					return fmt.Errorf("%s %s has %s=%s", object.GetKind(), object.GetName(), key, value)
				}
			}
			if strings.Contains(fmt.Sprint(object.Object["spec"]), crds.TaintLeaving) {
				return fmt.Errorf("%s is tainted %s", object.GetName(), crds.TaintLeaving)
			}
		}
	}
	pods, err := s.Kube.CoreV1().Pods(lab.OperatorNamespace).List(ctx, metav1.ListOptions{})
	if err == nil && len(pods.Items) > 0 {
		return fmt.Errorf("the placeholder %s is left", pods.Items[0].Name)
	}
	return err
}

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
		if page, err = get(ctx, url+path); err != nil {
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

func get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answers %s", url, response.Status)
	}
	return string(body), err
}

// report prints the figures, and fails a storm that did not test what it is meant to.
func (s *storm) report(took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for fault, count := range s.proxy.Faults() {
		s.figures["proxy: "+string(fault)] = count
	}
	s.t.Logf("seed %d, %s, no violation", *seed, took.Round(time.Second))
	for _, figure := range slices.Sorted(maps.Keys(s.figures)) {
		s.t.Logf("%6d %s", s.figures[figure], figure)
	}
	if s.figures["machines bought"] == 0 || len(s.proxy.Faults()) == 0 || *full && s.figures["SIGKILLs"] < 200 {
		s.t.Error("the storm was too weak to show anything")
	}
}
