package nodegroup

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/pergroup"
	"github.com/headroom-operator/headroom/providers/fit"
)

// QuarantineFor is how long a group that has caused a panic is left alone.
const QuarantineFor = time.Minute

// Tracker observes groups over time. Set its exported fields before use.
type Tracker struct {
	ProvisionTimeout, InitialBackoff, MaxBackoff time.Duration
	Taints                                       Taints
	// KeepsMachines says that no group gives any back.
	KeepsMachines bool

	histories pergroup.Map[history]
}

// history is what earlier observations of a group have shown. A restart loses it,
// which starts some clocks again but cannot cause a second purchase.
type history struct {
	// started says that the group has been observed before.
	started bool
	// version counts the changes that did not come from an observation.
	version int
	// records is by the UID of the Machine or, without one, of the Node.
	records map[types.UID]*record
	// declaredLabels are those that the records' nodes were compared with.
	declaredLabels map[string]string
	// awaited is ahead of storedAwaited, which is the list as it was last read from the group.
	awaited, storedAwaited []annotations.Purchase
	faults                 []fault
	// missingSince is since when some replica has had no Machine; zero if all have one.
	missingSince time.Time
	// shrinkingSince is since when machines that replicas were lowered for have not been deleting; zero if there are none.
	shrinkingSince time.Time
	// bought is the size that we last raised the group to, until somebody lowers it. reverts are the times that they did.
	bought   int64
	boughtAt time.Time
	reverts  []time.Time
	// backoff stands in for the stored one, which cannot be written while the server refuses our writes.
	backoff *annotations.Backoff
	// observed may be ahead of the annotation, which was last read as observedText. improvedBy has the nodes that it has taken in.
	observed     *annotations.ObservedNode
	observedText string
	improvedBy   []*corev1.Node
	// storageFrom has the node that each value of the observed storage came from.
	storageFrom map[storageKey]types.UID
	// seesDevices says that the last observation could see the ResourceSlices.
	seesDevices bool
	// templates is cached for as long as templateInputs stay the same.
	templates      templates
	templateInputs templateInputs
	infra          *objects.InfraTemplate
	// panicked is set from the first of a series of panics until an observation succeeds.
	panicked               error
	panickedAt, retryAfter time.Time
}

// Input is what an observation needs besides the group's own objects. It has no buffers, so that no tenant can change the result.
type Input struct {
	Now         time.Time
	DefaultArch string
	// InfraTemplate returns a group's template from a cache, or nil.
	InfraTemplate func(*objects.Scalable) (*objects.InfraTemplate, error)
	// Overhead returns what a node's static pods and the like take.
	Overhead func(node string) fit.Resources
	// Storage returns what a node has for volumes. It may be nil.
	Storage func(node string) fit.NodeStorage
	// Devices returns a node's devices. It is nil while the ResourceSlices cannot be seen.
	Devices func(node string) []resourceapi.ResourceSliceSpec
	// Contain runs work and returns its panic as an error.
	Contain func(work func() error) error
}

// Observe works out a group's state. It takes over the members in o.
func (t *Tracker) Observe(o Objects, in Input) (g *Group) {
	t.histories.Update(o.UID, func(h *history) {
		if !in.Now.Before(h.retryAfter) {
			if h.panicked == nil {
				h.panickedAt = in.Now
			}
			if h.panicked = in.Contain(func() error { g = t.observe(o, h, in); return nil }); h.panicked == nil {
				return
			}
			h.retryAfter = in.Now.Add(QuarantineFor)
		}
		g = t.quarantined(o, h, in.Now)
	})
	return g
}

func (t *Tracker) observe(o Objects, h *history, in Input) *Group {
	g := &Group{Objects: o, Now: in.Now, tracker: t, taints: t.Taints, timeout: cmp.Or(o.Settings.ProvisionTimeout, t.ProvisionTimeout)}
	g.Broken, g.Locked = cmp.Or(o.Settings.Err, o.Stored.Err), lockOf(o.Scalable, o.Owner)
	if h.records == nil {
		h.records = make(map[types.UID]*record, len(o.Members))
	}
	g.recallObserved(h)
	if in.Devices == nil {
		g.assumeDevices()
	} else if !h.seesDevices {
		h.improvedBy = nil // The same nodes now say more.
	}
	h.seesDevices = in.Devices != nil
	g.observeMembers(h, in)
	g.observeStorage(h, in)
	g.countIncoming(h)
	g.awaitDeletion(h)
	g.judge(h)
	g.offer()
	g.backOffDrains()
	h.started = true
	return g
}

// quarantined returns a group whose nodes count as room, but on which nothing is bought or given back.
func (t *Tracker) quarantined(o Objects, h *history, now time.Time) *Group {
	g := &Group{Objects: o, Now: now, Recheck: h.retryAfter, Broken: h.panicked, Quarantined: true}
	missing := o.Replicas
	for _, m := range g.Members {
		m.Group, m.Ours, m.Expected, m.facts = g, false, nil, facts{wasReady: true, broken: !m.Schedulable, deleting: m.Machine != nil && m.Deleting}
		if m.State = stateOf(m.facts); m.State == Ready {
			missing--
		}
	}
	if now.Before(h.panickedAt.Add(cmp.Or(o.Settings.ProvisionTimeout, t.ProvisionTimeout))) {
		g.Incoming = max(missing, 0)
	}
	return g
}

// Raised notes that Headroom has raised a group to that size.
func (t *Tracker) Raised(g *Group, size int64, now time.Time) {
	t.note(g, func(h *history) { h.bought, h.boughtAt, h.missingSince = size, now, time.Time{} })
}

// Lowering notes that Headroom is about to lower a group's size, so that this is not taken for a revert.
func (t *Tracker) Lowering(g *Group) { t.note(g, func(h *history) { h.bought = 0 }) }

func (t *Tracker) note(g *Group, change func(*history)) {
	t.histories.Update(g.UID, func(h *history) { change(h); h.version++ })
}

// Version changes whenever the tracker is told something that the group's next observation must take in.
func (t *Tracker) Version(group types.UID) int { return t.histories.Get(group).version }

// ToStore returns the group's stored state, brought up to date with this observation.
func (g *Group) ToStore() annotations.Stored {
	stored := g.Stored
	stored.Observed, stored.Backoff, stored.Awaited = g.observation(), g.Backoff, g.awaitedToStore()
	stored.Drained = g.drainedToStore()
	return stored
}

// Retain forgets every group but the given ones.
func (t *Tracker) Retain(groups sets.Set[types.UID]) { t.histories.Retain(groups) }
