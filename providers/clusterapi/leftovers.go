package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Leftover is what Headroom has written on one Machine, node group or Node.
type Leftover struct {
	// What names the marks and the object, for people.
	What string
	// Remove takes the marks off. After a conflict, call it again.
	Remove func(context.Context) error
}

// Leftovers finds what Headroom has written for the cluster that kube reaches, in
// the order in which to remove it. Other clusters' objects are their operators'.
func Leftovers(ctx context.Context, kube kubernetes.Interface, config Config) ([]Leftover, error) {
	nodes, err := kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list nodes: %w", err)
	}
	env := providers.Env{Kube: kube, Clock: clock.RealClock{}, Metrics: observability.NoMetrics(), Replan: func(context.Context, time.Duration) {}}
	s, ledger := &survey{provider: newProvider(env, config)}, fit.NewCluster()
	var onNodes []Leftover
	for i := range nodes.Items {
		node := &nodes.Items[i]
		ledger.SetNode(node)
		if names := marksOf(node).names(); len(names) > 0 {
			onNodes = append(onNodes, leftover(names, "Node/"+node.Name, func(ctx context.Context) error {
				return s.editNode(ctx, node.Name, func(own *marks) { *own = marks{} })
			}))
		}
	}
	if s.served, err = s.discover(ctx); errors.Is(err, errUnanswered) {
		return nil, err
	} else if err != nil {
		return onNodes, nil // A cluster without node groups has nothing on them.
	}
	c := s.startCaches(ctx, s.served)
	defer c.stop()
	if err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return c.health(c.started) }); err != nil {
		return nil, fmt.Errorf("read the node groups: %w", err)
	}
	var found []Leftover
	ledger.Read(func(view fit.View) { found, err = s.leftovers(s.takeInventory(view, c), allOf(c.machines)) })
	return append(found, onNodes...), err
}

func leftover(marks []string, object string, remove func(context.Context) error) Leftover {
	return Leftover{What: strings.Join(marks, ", ") + " from " + object, Remove: remove}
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
			onGroups = append(onGroups, s.leftOnGroup(o)...)
		}
	}
	for _, m := range machines {
		if isOurs(m.cluster) && !outOfScope[m.owner] {
			onMachines = append(onMachines, s.leftOnMachine(m)...)
		}
	}
	if doubt != nil && len(onMachines)+len(onGroups) > 0 {
		return nil, doubt
	}
	return append(onMachines, onGroups...), nil
}

func (s *survey) leftOnGroup(o *scalable) []Leftover {
	var keys []string
	patch := mergePatch{Metadata: patchMeta{Annotations: map[string]*string{}}}
	for _, key := range []string{crds.AnnotationAdded, crds.AnnotationObservedNode, crds.AnnotationState} {
		if _, ok := o.Annotations[key]; ok {
			keys, patch.Metadata.Annotations[key] = append(keys, key), nil
		}
	}
	if len(keys) == 0 {
		return nil
	}
	object := o.id()
	if o.books.added > 0 {
		object += ", which keeps the " + plural(o.books.added, "machine") + " that Headroom added"
	}
	return []Leftover{leftover(keys, object, func(ctx context.Context) error { return s.merge(ctx, o.kind, &o.ObjectMeta, patch) })}
}

func (s *survey) leftOnMachine(m *machine) []Leftover {
	var keys []string
	if m.ourMark {
		keys = append(keys, s.keys.deleteMachine)
	}
	if m.hook {
		keys = append(keys, crds.AnnotationDrainHook)
	}
	if len(keys) == 0 {
		return nil
	}
	return []Leftover{leftover(keys, kindMachine+"/"+m.Namespace+"/"+m.Name, func(ctx context.Context) error {
		live, err := s.liveMachine(ctx, m)
		if live == nil {
			return err
		}
		return s.markMachine(ctx, live, false, false)
	})}
}
