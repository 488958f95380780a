// Package inventory works out what belongs together: which Node is which Machine's,
// which Machines are which group's, and which groups are those of our own cluster.
package inventory

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Builder makes inventories. Set its exported fields before use. It is not safe for concurrent use.
type Builder struct {
	Keys   annotations.Keys
	Scopes Scopes

	// proven holds the clusters that have been seen to own our nodes, since one whose groups are empty cannot show it again.
	proven map[objects.ClusterID]bool
	// byOwner holds machines, linked to the nodes as they were at that version of the view.
	machines []*objects.Machine
	byOwner  map[types.UID]*owned
	version  uint64
}

// Inventory is the objects of a management cluster, sorted by owner.
type Inventory struct {
	// Groups holds every node group of every cluster, by ID.
	Groups []Group
	// Ours holds the clusters whose groups may be written. If that cannot be told, Doubt says why.
	Ours  map[objects.ClusterID]bool
	Doubt error

	byOwner map[types.UID]*owned
}

// Group is a node group's objects. Its Members are left to WithMembers, since most plans need none.
type Group struct {
	nodegroup.Objects
	// machines has an entry for the group itself and for each of its Sets, which is nil if that owns none.
	machines []*owned
	// version is that of the view, for a pool that lists its nodes.
	version uint64
}

// Same reports whether neither the group's objects nor its nodes differ from the other's.
func (g Group) Same(other Group) bool {
	return g.Scalable == other.Scalable && g.Owner == other.Owner && g.version == other.version &&
		slices.Equal(g.Sets, other.Sets) && slices.Equal(g.machines, other.machines)
}

// WithMembers returns the group's objects with a new Member for each machine.
func (g Group) WithMembers(view fit.View) nodegroup.Objects {
	o := g.Objects
	for i, owner := range g.owners() {
		if g.machines[i] == nil {
			continue
		}
		members := make([]nodegroup.Member, len(g.machines[i].machines))
		for j := range members {
			members[j] = g.machines[i].member(j)
			members[j].Current = owner.Hardware == g.Hardware && owner.Bootstrap == g.Bootstrap
			o.Members = append(o.Members, &members[j])
		}
	}
	if len(o.Members) == 0 {
		o.Members = poolMembers(g.Scalable, view)
	}
	return o
}

// Machines returns the group's Machines.
func (g Group) Machines() (machines []*objects.Machine) {
	for _, o := range g.machines {
		if o != nil {
			machines = append(machines, o.machines...)
		}
	}
	return machines
}

func (g Group) owners() []*objects.Scalable {
	return append([]*objects.Scalable{g.Scalable}, g.Sets...)
}

// Build sorts the objects, and links the Machines to the nodes in view.
func (b *Builder) Build(view fit.View, scalables []*objects.Scalable, machines []*objects.Machine, clusters []*objects.Cluster) *Inventory {
	b.link(view, machines)
	inv, seen := &Inventory{byOwner: b.byOwner}, map[objects.ClusterID]evidence{}
	for _, o := range b.byOwner {
		for id, e := range o.evidence {
			seen[id] = seen[id].or(e)
		}
	}
	owners := map[objects.ClusterID]*objects.Cluster{}
	for _, c := range clusters {
		id := objects.ClusterID{Namespace: c.Namespace, Name: c.Name}
		owners[id], seen[id] = c, seen[id].or(evidence{}) // It may be ours even without a Machine.
	}
	sets := map[types.UID][]*objects.Scalable{}
	for _, o := range scalables {
		sets[o.Deployment] = append(sets[o.Deployment], o)
	}
	for _, o := range sets[""] { // Whatever no deployment owns is a group.
		g := Group{Objects: nodegroup.Objects{Scalable: o, Sets: sets[o.UID], Owner: owners[o.Cluster]}}
		slices.SortFunc(g.Sets, func(a, b *objects.Scalable) int { return cmp.Compare(a.Name, b.Name) })
		for _, owner := range g.owners() {
			g.machines = append(g.machines, b.byOwner[owner.UID])
		}
		if len(o.ProviderIDs) > 0 && g.machines[0] == nil {
			g.version = view.Version()
		}
		listsNode := slices.ContainsFunc(o.ProviderIDs, func(id string) bool { return view.NodeByProviderID(id) != nil })
		inv.Groups, seen[o.Cluster] = append(inv.Groups, g), seen[o.Cluster].or(evidence{sure: listsNode})
	}
	slices.SortFunc(inv.Groups, func(a, b Group) int { return cmp.Compare(a.ID, b.ID) })
	inv.Ours, inv.Doubt = b.ourClusters(seen)
	return inv
}

// Unmanaged returns, newest first, our cluster's machines outside the given groups that are being deleted or have a marker of ours.
func (inv *Inventory) Unmanaged(managed []Group) (members []*nodegroup.Member) {
	inGroups := map[*owned]bool{}
	for _, g := range managed {
		for _, o := range g.machines {
			inGroups[o] = true
		}
	}
	for _, o := range inv.byOwner {
		for _, i := range o.going {
			if !inGroups[o] && inv.Ours[o.machines[i].Cluster] {
				members = append(members, new(o.member(i)))
			}
		}
	}
	slices.SortFunc(members, func(a, b *nodegroup.Member) int { return objects.NewestFirst(a.Machine, b.Machine) })
	return members
}

// poolMembers returns the nodes that a MachinePool lists. They stand in for Machines where it has none.
func poolMembers(o *objects.Scalable, view fit.View) (members []*nodegroup.Member) {
	for _, id := range o.ProviderIDs {
		if node := view.NodeByProviderID(id); node != nil {
			m := nodegroup.NewMember(nil, node)
			m.Current, members = true, append(members, &m)
		}
	}
	return members
}
