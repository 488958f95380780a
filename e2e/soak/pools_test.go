package soak

import (
	"fmt"
	"slices"
	"sync"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// newPools lists what the storm plays on.
func (s *storm) newPools() []*pool {
	// The short storm makes one pass of each kind of pool, and the whole one sees every variation.
	passes := func(whole int) int {
		if s.size.whole {
			return whole
		}
		return 1
	}
	annotated := func(key string, value any) map[string]string { return map[string]string{key: fmt.Sprint(value)} }
	churn := (*pool).churn
	return []*pool{
		// Where the minimum is below the starting size, only Headroom's count keeps the first machines.
		{name: "wide", play: churn, passes: 2, released: true, specs: []lab.GroupSpec{{Replicas: 1, Max: 12}}},
		{name: "tight", play: churn, passes: passes(2), released: true, specs: []lab.GroupSpec{{Kind: lab.MachineSet, Max: 3}}},
		{name: "twins", play: churn, passes: passes(2), released: true, specs: []lab.GroupSpec{{Replicas: 1, Min: 1, Max: 3}, {Max: 9}}},
		{name: "fixed", play: churn, passes: 2, released: true, staticNodes: 3},
		{name: "pooled", play: churn, passes: passes(2), specs: []lab.GroupSpec{
			{Kind: lab.MachinePool, Replicas: 1, Max: 12, Annotations: annotated(crds.AnnotationGiveBack, true)},
		}},
		{name: unchoosablePool, play: (*pool).growOnly, passes: 1, lasting: true, specs: []lab.GroupSpec{
			{Kind: lab.MachinePool, PoolKind: sim.AWSMachinePoolKind, Max: 2},
		}},
		{name: "dear", play: (*pool).overspend, passes: 1, affordable: dearMachines, specs: []lab.GroupSpec{
			{Max: 12, Annotations: annotated(crds.AnnotationHourlyPrice, dearPrice)},
		}},
		{name: "capped", play: (*pool).overask, passes: 1, affordable: cappedMachines, editBuffer: withCap, specs: []lab.GroupSpec{{Max: 12}}},
		{name: drainedPool, play: (*pool).consolidate, passes: 1, writtenOff: 8, specs: []lab.GroupSpec{
			{Max: 8, Annotations: annotated(crds.AnnotationConsolidate, true)},
		}},
		{name: "sick", play: (*pool).sicken, passes: passes(len(injuries)), shape: needingAgents, specs: []lab.GroupSpec{{Max: 12, Machine: withLateAgents}}},
		{name: failingPool, play: (*pool).fail, passes: passes(2), specs: []lab.GroupSpec{
			{Max: 20, Annotations: annotated(provisionTimeKey, provisionTime)},
		}},
		{name: "rolling", play: (*pool).rollOut, passes: 1, specs: []lab.GroupSpec{{Max: 12}}},
		{name: sizedPool, play: (*pool).selfSize, passes: 1, editBuffer: withTarget, specs: []lab.GroupSpec{{Max: 12}}},
		{name: karpenterPool, play: (*pool).besideKarpenter, passes: 1, shape: oneToAHost},
		{name: blindPool, staticNodes: 1},
		{name: bystanderPool, lasting: true, staticNodes: 1, specs: []lab.GroupSpec{{Max: 12}}},
		{name: roguePool, play: (*pool).misbehave, passes: passes(len(misdeeds)), specs: []lab.GroupSpec{
			{Max: 12, Annotations: annotated(crds.AnnotationPriority, "highest")},
		}},
	}
}

func (s *storm) pool(name string) *pool {
	return s.pools[slices.IndexFunc(s.pools, func(p *pool) bool { return p.name == name })]
}

func (s *storm) eachPool(work func(*pool)) {
	var wg sync.WaitGroup
	for _, p := range s.pools {
		wg.Go(func() { work(p) })
	}
	wg.Wait()
}
