package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

// owned is the Machines of one owner, with their nodes. It is immutable, and is replaced whenever one of those changes.
type owned struct {
	machines []*objects.Machine
	links    []link
	// going has the positions of the machines that are being deleted, or have a marker of ours.
	going    []int
	evidence map[objects.ClusterID]evidence
}

func (o *owned) member(i int) nodegroup.Member {
	return nodegroup.NewMember(o.machines[i], o.links[i].node)
}

// link brings byOwner up to date. Most plans are caused by a pod, and find nothing to do.
func (b *Builder) link(view fit.View, machines []*objects.Machine) {
	sameMachines := slices.Equal(machines, b.machines)
	if sameMachines && view.Version() == b.version {
		return
	}
	lists := make(map[types.UID][]*objects.Machine, len(b.byOwner))
	if sameMachines {
		for owner, o := range b.byOwner {
			lists[owner] = o.machines
		}
	} else {
		for _, m := range machines {
			lists[m.Owner] = append(lists[m.Owner], m)
		}
	}
	finder, byOwner := &linker{view: view, keys: b.Keys}, make(map[types.UID]*owned, len(lists))
	for owner, list := range lists {
		if last := b.byOwner[owner]; last == nil || !slices.Equal(last.machines, list) {
			byOwner[owner] = newOwned(list, func(i int) link { return finder.find(list[i]) })
		} else {
			byOwner[owner] = last.since(b.version, finder)
		}
	}
	b.machines, b.byOwner, b.version = machines, byOwner, view.Version()
}

// since returns o itself if none of its nodes has changed after that version of the view.
func (o *owned) since(version uint64, finder *linker) *owned {
	holds := func(i int) bool { return o.links[i].node != nil && o.links[i].node.Version() <= version }
	for i, m := range o.machines {
		if holds(i) || o.links[i].node == nil && finder.find(m).node == nil {
			continue
		}
		return newOwned(o.machines, func(i int) link {
			if holds(i) {
				return o.links[i]
			}
			return finder.find(o.machines[i])
		})
	}
	return o
}

func newOwned(machines []*objects.Machine, linkOf func(int) link) *owned {
	o := &owned{machines: machines, links: make([]link, len(machines)), evidence: map[objects.ClusterID]evidence{}}
	for i, m := range machines {
		l := linkOf(i)
		if o.links[i] = l; m.Deleting || m.MarkedByUs || m.Hooked {
			o.going = append(o.going, i)
		}
		if e := o.evidence[m.Cluster]; !e.sure && (m.Cluster.Name != "" || m.Owner != "") {
			o.evidence[m.Cluster] = e.or(evidence{sure: l.sure, linked: l.node != nil, unlinked: l.node == nil && m.NodeName != "" && !m.Deleting})
		}
	}
	return o
}
