package clusterapi

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// survey is the node groups as they stood when a plan was made. It is immutable once returned.
type survey struct {
	*provider
	now     time.Time
	atEpoch int64
	served  served
	buffers []*providers.Buffer

	// pending says that the caches are still filling, and problem why nothing can be bought or given back.
	pending bool
	problem error

	groups  []*group // By ID.
	byID    map[string]*group
	byNode  map[string]*member
	failing []*group
	supply  fit.Supply
	// strays are machines with a mark of ours and no group that we follow.
	strays []*member
	// marked are the nodes that carry something of ours.
	marked  []*corev1.Node
	recheck time.Time
}

func (p *provider) Survey(ctx context.Context, view fit.View, buffers []*providers.Buffer) providers.Survey {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &survey{provider: p, now: p.Clock.Now(), atEpoch: p.epoch.Load(), buffers: buffers, byID: map[string]*group{}}
	for n := range view.Nodes() {
		if n.Marked() {
			s.marked = append(s.marked, n.Object())
		}
	}
	connection := p.api.connection.Load()
	if wanted := len(buffers) > 0; p.api.wanted.Swap(wanted) != wanted && wanted && connection != nil && connection.caches == nil {
		p.api.rediscover()
	}
	switch {
	case connection == nil:
		s.pending = true
	case connection.err != nil:
		s.problem = connection.err
	default:
		s.read(ctx, view, connection.caches)
	}
	if !s.recheck.IsZero() {
		p.Replan(context.Background(), s.recheck.Sub(s.now))
	}
	return s
}

func (s *survey) Supply() fit.Supply { return s.supply }

func (s *survey) recheckAt(at time.Time) {
	if s.recheck.IsZero() || at.Before(s.recheck) {
		s.recheck = at
	}
}

func (s *survey) read(ctx context.Context, view fit.View, c *caches) {
	var synced bool
	if synced, s.problem = c.health(s.now); !synced {
		if s.pending = s.problem == nil; s.pending {
			s.recheckAt(c.started.Add(syncTimeout))
		}
		return
	}
	s.served = c.served
	inv := s.takeInventory(view, c)
	ours, err := s.ourClusters(inv.evidence)
	s.problem = cmp.Or(s.problem, err)

	followed := map[types.UID]bool{}
	for _, o := range inv.tops {
		keepsBooks := o.Annotations[crds.AnnotationState] != ""
		if ours[o.cluster] && (o.settings.optedIn || keepsBooks) && scopes(s.config.Scopes).hasGroup(o) {
			followed[o.UID] = true
			s.add(s.containedGroup(ctx, o, inv))
		}
	}
	slices.SortFunc(s.groups, func(a, b *group) int { return cmp.Compare(a.id, b.id) })
	maps.DeleteFunc(s.memos, func(uid types.UID, _ *memo) bool { return !followed[uid] && s.problem == nil })

	for _, members := range inv.members {
		for _, m := range members {
			if m.group != nil || !ours[m.cluster] {
				continue
			}
			if m.deleting() && m.node != nil {
				s.supply.Withheld = append(s.supply.Withheld, m.node.Name)
				s.byNode[m.node.Name] = m
			}
			if m.ourMark || m.hook {
				s.strays = append(s.strays, m)
			}
		}
	}
}

// add puts a group, and what it has to offer, into the survey.
func (s *survey) add(g *group) {
	s.groups, s.byID[g.id] = append(s.groups, g), g
	if g.failure != "" {
		s.failing = append(s.failing, g)
	}
	offer := fit.Group{
		ID: g.id, Template: g.template, Overhead: g.overhead, Priority: g.settings.priority, Aside: g.aside,
		Incoming: g.incoming + g.returning, DrainBelow: cmp.Or(g.settings.drainBelow, s.config.DrainBelow),
	}
	if g.writable() && g.failure == "" && s.problem == nil {
		offer.ForSale = g.settings.max - g.replicas
	}
	for _, m := range g.members {
		if m.node == nil {
			continue
		}
		s.byNode[m.node.Name] = m
		if m.phase != arrived {
			s.supply.Withheld = append(s.supply.Withheld, m.node.Name)
			continue
		}
		offer.Nodes = append(offer.Nodes, m.node.Name)
		if s.config.ScaleDown && m.removable() && g.replicas > g.settings.min {
			s.supply.Removable = append(s.supply.Removable, m.node.Name)
		}
	}
	if (g.template != nil || g.aside) && g.settings.optedIn {
		s.supply.Groups = append(s.supply.Groups, offer)
	}
}
