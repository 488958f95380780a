// Package nodegroup works out the state of a node group: where each machine is in
// its life, what the next node will be like, and whether the group is failing. It
// does no I/O and reads no clock. Its Tracker remembers what the API does not show.
package nodegroup

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Group is a node group at one moment. It does not change once Tracker.Observe has returned it.
type Group struct {
	Objects
	Now time.Time
	// Recheck is when the same objects would give another result; zero for never.
	Recheck time.Time

	// Template describes the next node. It is nil if nothing does, and Undescribed then says why.
	Template *corev1.Node
	templates
	// DiskUnknown says that the size of its disk has been neither declared nor seen. RetestAt is when a shortfall is tested again.
	DiskUnknown bool
	RetestAt    time.Time
	// DevicesUnknown says that it declares devices whose attributes have not been seen.
	DevicesUnknown bool

	// Incoming counts the machines on the way that have no room yet, and Starting those that have some.
	// Returning counts the sound Leaving ones, which can be had again.
	Incoming, Starting, Returning int64
	// Missing counts the replicas that have no Machine. MissingState is Requested, or Failed after the time-out.
	Missing      int64
	MissingState State

	// Broken, Locked and Failure each say why nothing can be bought: the group's
	// annotations are wrong, its size is somebody else's to set, or its machines fail.
	Broken          error
	Locked, Failure string
	// FailureTaint is set if the group's nodes keep getting a taint. Pods that tolerate it are still bought for.
	FailureTaint *corev1.Taint
	Backoff      *annotations.Backoff
	// OnTrial says that the back-off has ended, and one machine must arrive before more are bought.
	OnTrial bool
	// Shrinking says that replicas have just been lowered, and Cluster API has yet to delete the machines. A purchase
	// now would keep those, which were of no use, in place of making new ones.
	Shrinking bool
	// Reverted says that another writer keeps undoing our purchases.
	Reverted bool
	// Quarantined says that working out the above caused a panic, so the group is left as it is.
	Quarantined bool

	tracker *Tracker
	taints  Taints
	timeout time.Duration
	// observed is the latest observed node, stored or not, and retest the best case if that is due to be tested.
	observed *annotations.ObservedNode
	retest   *corev1.Node
	// trials are better nodes that the group may turn out to make, which is worth one machine to find out.
	trials []*corev1.Node
	// storage is what the next node has for volumes. trialStorage is set when that is due to be tested again.
	storage      fit.NodeStorage
	trialStorage *fit.NodeStorage
	// awaited holds the purchases that have yet to arrive. missingSince is the time of the newest that lacks a Machine.
	awaited      []annotations.Purchase
	missingSince time.Time
	// failure is one that no back-off has answered yet. settling says that the machine on trial has arrived and is being watched.
	failure  failure
	settling bool
	// lacksWebhook says that Rancher has undone a purchase at once.
	lacksWebhook bool
}

// Objects are the API objects that make up a group.
type Objects struct {
	*objects.Scalable
	// Sets are a MachineDeployment's MachineSets. Owner is nil in a flavour without Clusters.
	Sets    []*objects.Scalable
	Owner   *objects.Cluster
	Members []*Member
}

// Writable reports whether Headroom may change the group's size.
func (g *Group) Writable() bool { return g.Settings.OptedIn && g.Broken == nil && g.Locked == "" }

// Defect says what is wrong with the group's annotations, or missing from them; or "".
func (g *Group) Defect() string {
	switch {
	case g.Broken != nil:
		return g.Broken.Error()
	case g.Template == nil && g.Settings.OptedIn:
		return cmp.Or(g.Undescribed, "nothing says what its nodes have")
	default:
		return ""
	}
}

// Machines returns the members' Machine objects.
func (g *Group) Machines() (machines []*objects.Machine) {
	for _, m := range g.Members {
		if m.Machine != nil {
			machines = append(machines, m.Machine)
		}
	}
	return machines
}

// passed reports whether a deadline has come. If not, the group is observed again then.
// An observation is kept until something changes, so whatever depends on the time must ask this.
func (g *Group) passed(deadline time.Time) bool {
	if g.Now.Before(deadline) && (g.Recheck.IsZero() || deadline.Before(g.Recheck)) {
		g.Recheck = deadline
	}
	return !g.Now.Before(deadline)
}

// Shortfall says what the last node was waited for in vain, or "".
func (g *Group) Shortfall() string {
	if g.BestCase == nil {
		return ""
	}
	return g.observed.Why
}

// lockOf says why a group's size is not ours to set, or "".
func lockOf(o *objects.Scalable, c *objects.Cluster) string {
	manager, managed := o.Annotations["cluster.x-k8s.io/replicas-managed-by"]
	_, classed := o.Labels["topology.cluster.x-k8s.io/owned"]
	entry := o.Kind + "/" + cmp.Or(o.Labels["topology.cluster.x-k8s.io/deployment-name"], o.Labels["topology.cluster.x-k8s.io/pool-name"])
	switch {
	case o.DeletionTimestamp != nil || c != nil && c.DeletionTimestamp != nil:
		return "it is being deleted"
	case c != nil && c.Paused:
		return "its Cluster is paused"
	case o.Paused:
		return "it is paused"
	case o.Mirrored:
		return "its status.authoritativeAPI names another copy"
	case managed && manager != "false":
		return "cluster.x-k8s.io/replicas-managed-by leaves its size to another scaler"
	case classed && c == nil:
		return "a ClusterClass owns it, and its Cluster cannot be found"
	case classed && c.FixedReplicas[entry]:
		return "the Cluster's topology sets its replicas: remove them there"
	default:
		return ""
	}
}

// PurchaseIn returns what a plan buys on the group, which may be nothing.
func (g *Group) PurchaseIn(plan *fit.Plan) fit.Purchase {
	if i := slices.IndexFunc(plan.Purchases, func(p fit.Purchase) bool { return p.Group == g.ID }); i >= 0 {
		return plan.Purchases[i]
	}
	return fit.Purchase{}
}

// maxInsteadOf bounds the preferred groups that are stored.
const maxInsteadOf = 8

// AfterBuying returns the state to store together with a purchase of that many machines, in place of those groups'.
func (g *Group) AfterBuying(machines int64, insteadOf ...string) annotations.Stored {
	stored := g.Stored
	if stored.Added == 0 {
		stored.InsteadOf = nil
	}
	for _, id := range insteadOf {
		if !slices.Contains(stored.InsteadOf, id) {
			stored.InsteadOf = append(slices.Clone(stored.InsteadOf[max(len(stored.InsteadOf)+1-maxInsteadOf, 0):]), id)
		}
	}
	stored.Awaited, stored.Observed = withPurchase(g.awaited, machines, g.Now), cmp.Or(g.observed, stored.Observed)
	if stored.Added == 0 {
		stored.Before = nil
		for _, m := range g.Members { // Newest first.
			// A purchase can cancel out the scale-down for a machine that is going, which is then ours again.
			if m.Machine == nil || m.State == Deleting {
				continue
			}
			if stored.Before = cmp.Or(stored.Before, &annotations.Watermark{Created: m.CreationTimestamp.Unix()}); stored.Before.Created == m.CreationTimestamp.Unix() {
				stored.Before.Machines = append(stored.Before.Machines, m.Name)
			}
		}
	}
	if stored.Added += machines; stored.Leaving != nil && !stored.Leaving.Decremented {
		stored.Leaving = nil // The plan counts on those nodes too.
	}
	return stored
}
