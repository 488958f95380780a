package planner

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// volumesOf returns a waiting pod's volumes without the names of those that it alone
// uses, so that the pods of a StatefulSet still have one shape.
func (r *run) volumesOf(pod *ledger.Pod) shape.Volumes {
	volumes := r.Volumes(pod.Shape.Namespace, pod.Claims)
	var mounts []shape.Mount
	for _, m := range volumes.Mounts {
		if len(r.cluster.PodsUsing(pod.Shape.Namespace, m.Claim)) > 1 {
			mounts = append(mounts, m)
		} else if m.Driver != "" {
			mounts = append(mounts, shape.Mount{Driver: m.Driver})
		}
	}
	volumes.Mounts = mounts
	return volumes
}

// trialTemplates returns the group's trials. If only its storage is in doubt, they are its usual nodes.
func (r *run) trialTemplates(s *stock) []*corev1.Node {
	if len(s.Trial.Templates) > 0 || s.Trial.Storage == nil || !r.anyVolumes() {
		return s.Trial.Templates
	}
	return append([]*corev1.Node{s.Template}, s.Variants...)
}

func (r *run) anyVolumes() bool {
	if r.hasVolumes == nil {
		found := slices.ContainsFunc(r.Demands, func(d *Demand) bool {
			return d.Shape != nil && len(shape.Mounts(d.Shape))+len(shape.NewVolumes(d.Shape)) > 0
		})
		for _, pod := range r.cluster.Waiting() {
			found = found || len(pod.Claims) > 0
		}
		r.hasVolumes = &found
	}
	return *r.hasVolumes
}

// expectStorage tells the rules what the group's next nodes should have for volumes.
func (s *stock) expectStorage() {
	expect := func(kinds []*group, storage *constraint.NodeStorage) {
		for _, kind := range kinds {
			kind.blank.ExpectedStorage = storage
		}
	}
	expect(s.kinds, &s.Storage)
	expect(s.trials, cmp.Or(s.Trial.Storage, &s.Storage))
}
