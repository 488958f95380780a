package clusterapi

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/inventory"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

// observation is a group's state with what it was worked out from. Surveys share it until one of those changes.
type observation struct {
	from inventory.Group
	// version is the tracker's.
	version int
	// infra is set if the infrastructure template was asked for.
	infra  *infraAnswer
	group  *nodegroup.Group
	supply *groupSupply
}

type infraAnswer struct {
	template *objects.InfraTemplate
	problem  string
}

// observe adds the groups that Headroom manages to the survey's snapshot, and forgets all others.
func (s *survey) observe(ctx context.Context, view fit.View, now time.Time, inv *inventory.Inventory, last *survey) {
	p, snapshot := s.provider, s.Snapshot
	var managed []inventory.Group
	uids := sets.New[types.UID]()
	for _, g := range inv.Groups {
		// A group that has opted out may still have a give-back to call off.
		if !inv.Ours[g.Cluster] || !p.inventory.Scopes.HasGroup(g.Scalable) || !g.Settings.OptedIn && g.Annotations[crds.AnnotationState] == "" {
			continue
		}
		o := last.observations[g.UID]
		if o == nil || last.rung != s.rung || !o.from.Same(g) || o.version != p.tracker.Version(g.UID) ||
			o.infra != nil && *o.infra != s.infraOf(g.Scalable) {
			o = s.observeGroup(ctx, view, now, g)
		}
		current := *o.group
		current.Now = now
		snapshot.Add(&current)
		s.observations[g.UID], managed = o, append(managed, g)
		uids.Insert(g.UID)
	}
	for _, m := range inv.Unmanaged(managed) {
		snapshot.AddUnmanaged(m)
	}
	if snapshot.Problem = cmp.Or(snapshot.Problem, inv.Doubt); snapshot.Problem == nil {
		for _, retain := range []func(sets.Set[types.UID]){p.tracker.Retain, p.scaler.Retain, p.recorder.Retain, p.buyer.Retain, p.scaleDown.Retain} {
			retain(uids)
		}
	}
}

func (s *survey) observeGroup(ctx context.Context, view fit.View, now time.Time, g inventory.Group) *observation {
	p, o := s.provider, &observation{from: g, version: s.provider.tracker.Version(g.UID)}
	input := nodegroup.Input{
		Now: now, DefaultArch: p.config.DefaultArch, Storage: view.Storage,
		Overhead: func(node string) fit.Resources { return view.Node(node).Overhead() },
		InfraTemplate: func(scalable *objects.Scalable) (*objects.InfraTemplate, error) {
			template, err := s.infraTemplate(scalable)
			o.infra = &infraAnswer{template, fmt.Sprint(err)}
			return template, err
		},
		Contain: func(work func() error) error { return p.contain(ctx, g.Scalable, work) },
	}
	if view.SeesDevices() {
		input.Devices = view.Devices
	}
	o.group = p.tracker.Observe(g.WithMembers(view), input)
	p.replanAt(o.group.Recheck)
	return o
}

func (s *survey) infraTemplate(o *objects.Scalable) (*objects.InfraTemplate, error) {
	template, pending, err := s.provider.caches.InfraTemplate(o)
	s.Snapshot.Pending = s.Snapshot.Pending || pending
	return template, err
}

func (s *survey) infraOf(o *objects.Scalable) infraAnswer {
	template, err := s.infraTemplate(o)
	return infraAnswer{template, fmt.Sprint(err)}
}
