package clusterapi

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/fit"
)

// inventory is the caches' content, sorted by owner.
type inventory struct {
	view fit.View
	// tops are the scalables that no deployment owns, each as new as we know it.
	tops     []*scalable
	sets     map[types.UID][]*scalable
	members  map[types.UID][]*member
	clusters map[clusterID]*cluster
	evidence map[clusterID]*evidence
}

func (s *survey) takeInventory(view fit.View, c *caches) *inventory {
	inv := &inventory{
		view: view, sets: map[types.UID][]*scalable{}, members: map[types.UID][]*member{},
		clusters: map[clusterID]*cluster{}, evidence: map[clusterID]*evidence{},
	}
	evidenceOf := func(id clusterID) *evidence {
		if inv.evidence[id] == nil {
			inv.evidence[id] = &evidence{}
		}
		return inv.evidence[id]
	}
	for _, o := range allOf(c.scalables) {
		if o.deployment != "" {
			inv.sets[o.deployment] = append(inv.sets[o.deployment], o)
			s.expectServed(kindDeployment)
			continue
		}
		inv.tops = append(inv.tops, s.memos[o.UID].newest(o))
		e := evidenceOf(o.cluster)
		for _, id := range o.providerIDs {
			node := view.NodeByProviderID(id)
			e.add(node, node != nil, false)
		}
	}
	links, machines := linker{view: view, keys: s.keys}, c.roster()
	s.byNode = make(map[string]*member, len(machines))
	members := make([]member, len(machines))
	for i, m := range machines {
		node, sure := links.relink(m)
		members[i] = newMember(m, node)
		inv.members[m.owner] = append(inv.members[m.owner], &members[i])
		if m.cluster.name != "" || m.owner != "" {
			evidenceOf(m.cluster).add(node, sure, m.nodeName != "" && !m.deleting())
		}
		if m.ownerKind != "" && (i == 0 || m.ownerKind != machines[i-1].ownerKind) {
			s.expectServed(m.ownerKind)
		}
	}
	for _, cluster := range allOf(c.clusters) {
		id := clusterID{cluster.Namespace, cluster.Name}
		inv.clusters[id] = cluster
		evidenceOf(id)
	}
	return inv
}

// expectServed prompts discovery, once, on meeting an owner of a kind that it did not find.
func (s *survey) expectServed(kind string) {
	if !s.served.has(kind) && !s.prompted[kind] {
		s.prompted[kind] = true
		s.api.rediscover()
	}
}

// roster returns all Machines, newest first. Most plans are for a pod, and find it as it was.
func (c *caches) roster() []*machine {
	versions := make([]string, len(c.machines))
	for i, machines := range c.machines {
		versions[i] = machines.Version()
	}
	if !slices.Equal(versions, c.sortedAt) || slices.Contains(versions, "") {
		c.sorted, c.sortedAt = allOf(c.machines), versions
		slices.SortFunc(c.sorted, newestFirst)
	}
	return c.sorted
}

func newestFirst(a, b *machine) int {
	if order := b.CreationTimestamp.Compare(a.CreationTimestamp.Time); order != 0 {
		return order
	}
	return cmp.Compare(a.Name, b.Name)
}
