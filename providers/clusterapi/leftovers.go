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
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/events"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/inventory"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/markers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Leftover is what Headroom has written on one Machine, node group or Node.
type Leftover struct {
	// What names the markers and the object, for people.
	What string
	// Remove takes the markers off. After a conflict, call it again.
	Remove func(context.Context) error
}

// Leftovers finds what Headroom has written for the cluster that kube reaches, in
// the order in which to remove it. Other clusters' objects are their operators'.
func Leftovers(ctx context.Context, kube kubernetes.Interface, config Config) ([]Leftover, error) {
	nodes, err := kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list nodes: %w", err)
	}
	p := newProvider(providers.Env{Kube: kube, Clock: clock.RealClock{}, Metrics: observability.NoMetrics(), Replan: func(context.Context, time.Duration) {}}, config)
	ledger := fit.NewCluster()
	var onNodes []Leftover
	for i := range nodes.Items {
		node := &nodes.Items[i]
		ledger.SetNode(node)
		onNodes = append(onNodes, leftover(markers.Of(node).Names(), "Node/"+node.Name, func(ctx context.Context) error {
			return p.markers.EditNode(ctx, node.Name, func(n *markers.Node) { *n = markers.Node{} })
		})...)
	}
	served, err := p.client.Discover(ctx)
	if errors.Is(err, objects.ErrUnanswered) {
		return nil, err
	} else if err != nil {
		return onNodes, nil //nolint:nilerr // A cluster without node groups has nothing on them.
	}
	contents, err := p.watcher.ReadOnce(ctx, served)
	if err != nil {
		return nil, fmt.Errorf("read the node groups: %w", err)
	}
	var inv *inventory.Inventory
	ledger.Read(func(view fit.View) {
		inv = p.inventory.Build(view, contents.Scalables, contents.Machines, contents.Clusters)
	})
	found, err := p.leftovers(inv, contents.Machines)
	return append(found, onNodes...), err
}

// leftover returns one Leftover, or none if there are no keys.
func leftover(keys []string, object string, remove func(context.Context) error) []Leftover {
	if len(keys) == 0 {
		return nil
	}
	return []Leftover{{What: strings.Join(keys, ", ") + " from " + object, Remove: remove}}
}

func (p *provider) leftovers(inv *inventory.Inventory, machines []*objects.Machine) ([]Leftover, error) {
	isOurs := func(id objects.ClusterID) bool {
		return inv.Ours[id] || inv.Doubt != nil && p.inventory.Scopes.HasCluster(id)
	}
	var onMachines, onGroups []Leftover
	outOfScope := map[types.UID]bool{}
	for _, g := range inv.Groups {
		inScope, l := isOurs(g.Cluster) && p.inventory.Scopes.HasGroup(g.Scalable), g.Stored.Leaving
		// If its marker were removed, the scale-down that was made for a machine would take another.
		if inScope && l != nil && l.Decremented &&
			slices.ContainsFunc(g.Machines(), func(m *objects.Machine) bool { return l.Has(m.Name) && m.MarkedByUs && !m.Deleting }) {
			return nil, fmt.Errorf("%s has been scaled down for %s, which Cluster API has yet to delete: try again when it has begun to", g.ID, events.List(l.Machines))
		}
		for _, o := range append([]*objects.Scalable{g.Scalable}, g.Sets...) { // Cluster API copies annotations down.
			if outOfScope[o.UID] = !inScope; inScope {
				onGroups = append(onGroups, p.leftOnGroup(o)...)
			}
		}
	}
	for _, m := range machines {
		if isOurs(m.Cluster) && !outOfScope[m.Owner] {
			onMachines = append(onMachines, p.leftOnMachine(m)...)
		}
	}
	if inv.Doubt != nil && len(onMachines)+len(onGroups) > 0 {
		return nil, inv.Doubt
	}
	return append(onMachines, onGroups...), nil
}

func (p *provider) leftOnGroup(o *objects.Scalable) []Leftover {
	keys := slices.DeleteFunc(slices.Clone(annotations.StoredKeys), func(key string) bool { return !metav1.HasAnnotation(o.ObjectMeta, key) })
	object := o.ID
	if o.Stored.Added > 0 {
		object += ", which keeps the " + events.Count(o.Stored.Added, "machine") + " that Headroom added"
	}
	return leftover(keys, object, func(ctx context.Context) error { return p.markers.RemoveAnnotations(ctx, o, keys) })
}

func (p *provider) leftOnMachine(m *objects.Machine) []Leftover {
	var keys []string
	if m.MarkedByUs {
		keys = append(keys, p.client.Keys.DeleteMachine)
	}
	if m.Hooked {
		keys = append(keys, crds.AnnotationDrainHook)
	}
	return leftover(keys, objects.KindMachine+"/"+m.Namespace+"/"+m.Name, func(ctx context.Context) error { return p.markers.ClearMachine(ctx, m) })
}
