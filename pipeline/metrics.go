package pipeline

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/status"
	"github.com/headroom-operator/headroom/providers/fit"
)

// sample reads the results for the metrics.
func (p *Pipeline) sample() (served []observability.BufferSample, ignored int) {
	for _, resolved := range p.results.Resolved.All() {
		if resolved.Provider == "" {
			ignored++
		}
	}
	for _, placed := range p.results.Placed.All() {
		available := status.Available(placed)
		sample := observability.BufferSample{
			Namespace: placed.Buffer.Namespace, Name: placed.Buffer.Name, Provider: placed.Provider,
			Available: available.Status == metav1.ConditionTrue, Reason: available.Reason,
			Asked: placed.Count.Asked, HourlyCost: placed.Verdict.HourlyCost, Idle: map[string]float64{},
		}
		if placed.Granted != nil {
			sample.Wanted, sample.Ready = placed.Granted.Count, placed.Outcome.Ready
		}
		for name, quantity := range held(placed) {
			sample.Idle[string(name)] = quantity.AsApproximateFloat64()
		}
		if tracked := p.usage.Get(placed.Buffer); tracked != nil {
			if s, hasPods := tracked.Sample(); hasPods {
				sample.Pods = &observability.PodsSample{InBuffer: s.InBuffer, Waited: s.Waited, WaitSeconds: s.WaitSeconds, Target: s.Target, RefillSeconds: s.RefillSeconds}
			}
		}
		served = append(served, sample)
	}
	return served, ignored
}

// sampleCosts reads the latest plan for the metrics.
func (p *Pipeline) sampleCosts() (costs []observability.CostSample) {
	if round := p.actuate.Latest(); round != nil {
		for group, c := range round.Plan.Costs {
			costs = append(costs, observability.CostSample{NodeGroup: group, Buffers: c.Buffers, Workloads: c.Workloads, Waste: c.Waste})
		}
	}
	return costs
}

func (p *Pipeline) podsOverBudget() (pods int64) {
	if round := p.actuate.Latest(); round != nil {
		for _, count := range round.Plan.PodsOverBudget {
			pods += count
		}
	}
	return pods
}

// held returns the resources that a buffer keeps idle.
func held(placed *result.Placed) corev1.ResourceList {
	var sum fit.Resources
	if placed.Outcome != nil {
		for _, holding := range placed.Outcome.Nodes {
			sum = sum.Plus(holding.Room, 1)
		}
	}
	return withoutPodSlots(sum)
}

// withoutPodSlots leaves out the count of pods, which is no resource that people ask for.
func withoutPodSlots(amounts fit.Resources) corev1.ResourceList {
	list := amounts.List()
	delete(list, corev1.ResourcePods)
	return list
}
