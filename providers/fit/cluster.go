package fit

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/planner"
)

// Cluster is the ledger of room, kept up by events. It is safe for concurrent
// use. Each setter reports whether the change can affect a plan.
type Cluster struct {
	mu     sync.Mutex
	ledger *ledger.Ledger
	cache  *constraint.Cache

	// These come from plans and not from events, so they are kept outside the ledger.
	last      planner.Result
	plannedAt uint64                     // The ledger's version at that plan.
	heldAt    map[*ledger.Node]time.Time // When a buffer last had room on each node.
}

// NewCluster returns an empty ledger.
func NewCluster() *Cluster {
	l := ledger.New()
	return &Cluster{ledger: l, cache: constraint.NewCache(l), heldAt: map[*ledger.Node]time.Time{}}
}

// SetNode adds or updates a node.
func (c *Cluster) SetNode(object *corev1.Node) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ledger.SetNode(object.Name, object)
}

// RemoveNode forgets a node.
func (c *Cluster) RemoveNode(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ledger.SetNode(name, nil)
	maps.DeleteFunc(c.heldAt, func(n *ledger.Node, _ time.Time) bool { return n.Object() == nil && len(n.Pods()) == 0 })
}

// SetDaemon records the shape of a DaemonSet's pods; nil forgets it.
func (c *Cluster) SetDaemon(uid types.UID, shape *Shape) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ledger.SetDaemon(uid, shape)
}

// SetNamespace records a namespace's labels; nil forgets them.
func (c *Cluster) SetNamespace(name string, labels map[string]string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ledger.SetNamespace(name, labels)
}

// ReplacePod swaps the pod with the given UID for pod in one step; either may be absent.
func (c *Cluster) ReplacePod(uid types.UID, pod *Pod) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range [...]*Pod{c.ledger.Pod(uid), pod} {
		// Before a drain, a provider counts the node's pods.
		if p != nil && c.last.Plan != nil && c.last.Plan.Drains[p.Node] != nil && c.last.Plan.Drains[p.Node].Why == "" {
			c.ledger.RaiseVersion(p.Node)
		}
	}
	return c.ledger.ReplacePod(uid, pod)
}

// Pressing reports whether the coming or going of a pod, which the cluster has taken in, may take room, call for
// a machine or change what a provider sees. Most pods do none of that. It is only a guide to how soon the next plan should be made.
func (c *Cluster) Pressing(before, after *Pod) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ledger.Version() != c.plannedAt || c.last.DependsOn(c.cache, before, false) || c.last.DependsOn(c.cache, after, true)
}

// Refresh has every provider look at every node again in the next plan.
func (c *Cluster) Refresh() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ledger.RaiseVersions()
}

// Read calls read with a view.
func (c *Cluster) Read(read func(View)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	read(View{c})
}

// HeldSince reports whether a buffer has had room on the node at or after the given time.
func (c *Cluster) HeldSince(node string, since time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.ledger.Entry(node)
	return n != nil && (!c.heldAt[n].Before(since) || c.last.Holds(n))
}

// Planner shares out the room of one Cluster. It remembers its last plan, so
// that room stays where it is. It is not safe for concurrent use.
type Planner struct {
	cluster *Cluster
	planner planner.Planner
}

// NewPlanner returns a planner that has made no plan yet.
func NewPlanner(cluster *Cluster) *Planner { return &Planner{cluster: cluster} }

// Plan holds the cluster still, asks gather for the input, and plans.
func (p *Planner) Plan(gather func(View) Input) *Plan {
	c := p.cluster
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cache.RefreshStorage()
	input := gather(View{c})
	result := p.planner.Plan(c.cache, input)
	result.Plan.TemplatesChanged = !slices.EqualFunc(result.Templates, c.last.Templates, ledger.SameNode)
	c.last, c.plannedAt = result, c.ledger.Version()
	for _, n := range result.HeldUntilNow {
		c.heldAt[n] = input.Now
	}
	return result.Plan
}
