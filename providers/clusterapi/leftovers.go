package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Leftover is a Machine or a node group with annotations of Headroom's.
type Leftover struct {
	Resource              schema.GroupVersionResource
	Kind, Namespace, Name string
	// Annotations maps each key to the value that makes it Headroom's, or to "" if any does.
	Annotations map[string]string
	// Added is the number of machines that a group will keep.
	Added int64
}

// Leftovers finds what Headroom has written for the cluster that has these nodes,
// in the order in which to remove it. Other clusters' objects are their operators'.
func Leftovers(ctx context.Context, config Config, nodes *fit.Cluster) (found []Leftover, err error) {
	env := providers.Env{Clock: clock.RealClock{}, Metrics: observability.NoMetrics(), Replan: func(context.Context, time.Duration) {}}
	p, _ := New(env, config).(*provider)
	kinds, err := p.discover(ctx)
	if errors.Is(err, errUnanswered) {
		return nil, err
	} else if kinds == nil {
		return nil, nil
	}
	c := p.startCaches(ctx, kinds)
	defer c.stop()
	if err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return c.health(c.started) }); err != nil {
		return nil, fmt.Errorf("read the node groups: %w", err)
	}
	s := &survey{provider: p, served: kinds}
	nodes.Read(func(view fit.View) { found, err = s.leftovers(s.takeInventory(view, c), allOf(c.machines)) })
	return found, err
}

func (s *survey) leftovers(inv *inventory, machines []*machine) ([]Leftover, error) {
	ours, doubt := s.ourClusters(inv.evidence)
	isOurs := func(id clusterID) bool { return ours[id] || doubt != nil && scopes(s.config.Scopes).hasCluster(id) }
	var onMachines, onGroups []Leftover
	outOfScope := map[types.UID]bool{}
	for _, top := range inv.tops {
		family := append([]*scalable{top}, inv.sets[top.UID]...) // Cluster API copies annotations down.
		if !isOurs(top.cluster) || !scopes(s.config.Scopes).hasGroup(top) {
			for _, o := range family {
				outOfScope[o.UID] = true
			}
			continue
		}
		// Without its mark, the decrement that was made for a machine would take another.
		if l := top.books.state.Leaving; l != nil && l.Paid &&
			slices.ContainsFunc(machines, func(m *machine) bool { return m.Namespace == top.Namespace && l.has(m) && m.ourMark && !m.deleting() }) {
			return nil, fmt.Errorf("%s has been scaled down for %s, which Cluster API has yet to delete: try again when it has begun to", top.id(), some(l.Machines))
		}
		for _, o := range family {
			keys := map[string]string{}
			for _, key := range []string{crds.AnnotationAdded, crds.AnnotationState, crds.AnnotationObservedNode} {
				if _, ok := o.Annotations[key]; ok {
					keys[key] = ""
				}
			}
			if l := (Leftover{Resource: s.served[o.kind], Kind: o.kind, Namespace: o.Namespace, Name: o.Name, Annotations: keys}); len(keys) > 0 {
				if o == top {
					l.Added = o.books.added
				}
				onGroups = append(onGroups, l)
			}
		}
	}
	for _, m := range machines {
		keys := map[string]string{}
		if m.ourMark {
			keys[s.keys.deleteMachine] = crds.DeleteMachineValue
		}
		if m.hook {
			keys[crds.AnnotationDrainHook] = ""
		}
		if len(keys) > 0 && isOurs(m.cluster) && !outOfScope[m.owner] {
			onMachines = append(onMachines, Leftover{Resource: s.served[kindMachine], Kind: kindMachine, Namespace: m.Namespace, Name: m.Name, Annotations: keys})
		}
	}
	if doubt != nil && len(onMachines)+len(onGroups) > 0 {
		return nil, doubt
	}
	return append(onMachines, onGroups...), nil
}
