package pipeline

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit"
)

// Prices returns a function that gives the hourly price of room for one pod, which is its share of a node of the
// cheapest priced group that could run it. That group is "" if there is none. A report must have seen the caches filled.
func (v *Preview) Prices(ctx context.Context) func(*corev1.Pod) (price float64, group string) {
	var groups []fit.Group
	for _, survey := range v.p.actuate.Plan(ctx, fit.Input{Now: v.p.env.Clock.Now()}).Surveys {
		groups = append(groups, survey.Supply().Groups...)
	}
	return func(pod *corev1.Pod) (price float64, group string) {
		for _, g := range groups {
			if !g.Priced || g.Template == nil {
				continue
			}
			share, runs := shareOfNode(pod, g.Template)
			if runs && (group == "" || share*g.Price < price || share*g.Price == price && g.ID < group) {
				price, group = share*g.Price, g.ID
			}
		}
		return price, group
	}
}

// shareOfNode goes by the resource of which the pod takes the largest part, as the bill does.
func shareOfNode(pod *corev1.Pod, node *corev1.Node) (share float64, runs bool) {
	shape := fit.NewShape(pod)
	if !shape.Selects(node) || slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		tolerates, _ := shape.Tolerates(taint)
		return fit.Repels(taint) && !tolerates
	}) {
		return 0, false
	}
	size := fit.NewResources(node.Status.Allocatable)
	for name, amount := range shape.Requests.All() {
		if name == corev1.ResourcePods || amount == 0 {
			continue
		}
		if amount > size.Get(name) {
			return 0, false
		}
		share = max(share, float64(amount)/float64(size.Get(name)))
	}
	return share, true
}
