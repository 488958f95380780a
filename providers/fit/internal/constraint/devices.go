package constraint

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/fit/internal/devices"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

const claimsField = "device claims (spec.resourceClaims)"

// devicesRule lets a pod onto a node only if its device claims can be allocated there. Preemption frees no device.
type devicesRule struct{}

type deviceClaims []corev1.PodResourceClaim

// ClaimsDevices reports whether the shape's pods have device claims.
func ClaimsDevices(s *shape.Shape) bool { return shape.Parsed[deviceClaims](s) != nil }

func (devicesRule) Fields(pod *corev1.Pod) *corev1.PodSpec {
	if len(pod.Spec.ResourceClaims) == 0 {
		return nil
	}
	return &corev1.PodSpec{ResourceClaims: pod.Spec.ResourceClaims}
}

func (devicesRule) Parse(_ *shape.Shape, fields *corev1.PodSpec) any {
	return deviceClaims(fields.ResourceClaims)
}

func (devicesRule) start(c *Checker) filter {
	references := shape.Parsed[deviceClaims](c.shape)
	if references == nil {
		return nil
	}
	f := &devicesFilter{cycle: c.cycle, shape: c.shape, watches: c.cycle.Devices().Watches}
	if c.devices = f; !f.watches.Filled {
		return f
	}
	f.claims, f.fault = c.cycle.devicePlan().Claims(c.shape.Namespace, references)
	if f.fault == nil && f.claims.AdminAccess() && c.cycle.NamespaceLabels(c.shape.Namespace)[resourceapi.DRAAdminNamespaceLabelKey] != "true" {
		f.fault = errors.New("a claim template asks for adminAccess: label the namespace " + resourceapi.DRAAdminNamespaceLabelKey + "=true")
	}
	if f.fault == nil {
		f.tryOnEveryNode()
	}
	return f
}

type claimsKey struct {
	filter *shape.NodeFilter
	claims uint64
}

// tryOnEveryNode finds faults and doubts. A selector that fails on one node makes the scheduler give up on the pod, whatever room the others have.
func (f *devicesFilter) tryOnEveryNode() {
	nodes := f.cycle.Admitting(f.shape)
	digest, alike := f.claims.Digest()
	key := claimsKey{shape.Filter(f.shape), digest}
	tried := f.cycle.claimsTried[key]
	if tried == nil || !alike {
		if tried = make([]uint16, len(nodes)); alike {
			f.cycle.claimsTried[key] = tried
		}
	}
	for i, n := range nodes {
		if tried[i] == math.MaxUint16 {
			continue
		}
		most := f.most(n)
		if most <= int64(tried[i]) {
			continue
		}
		pods, err := f.claims.Room(f.cycle.forDevices(&Node{Node: n}), most)
		switch {
		case err != nil:
			f.fault = err
			return
		case f.claims.Unfinished() || f.claims.Remote() || f.claims.Doubt() != "":
		case pods < most:
			tried[i] = math.MaxUint16 // The devices have run out, so more pods would show nothing new.
		default:
			tried[i] = uint16(min(most, math.MaxUint16-1))
		}
	}
}

// mayShareDevices reports whether pods of two shapes with device claims may get the same device or claim.
func (c *Cache) mayShareDevices(a, b *shape.Shape) bool {
	namesClaim := func(s *shape.Shape) bool {
		return slices.ContainsFunc(shape.Parsed[deviceClaims](s), func(r corev1.PodResourceClaim) bool { return r.ResourceClaimName != nil })
	}
	return c.Devices().AnyShared() || a.Namespace == b.Namespace && namesClaim(a) && namesClaim(b) || c.shareANode(a, b)
}

// devicePlan returns the plan's allocations, which begin with those of nominated pods.
func (y *Cycle) devicePlan() *devices.Plan {
	if y.devices != nil {
		return y.devices
	}
	y.devices = y.Devices().NewPlan()
	byNode := func(a, b *ledger.Pod) int { return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.UID, b.UID)) }
	for _, pod := range slices.SortedFunc(maps.Values(y.Nominated()), byNode) {
		n := y.Node(pod.Node)
		if n == nil || !ClaimsDevices(pod.Shape) || !y.Counts(pod) {
			continue
		}
		if claims, err := y.devices.Claims(pod.Shape.Namespace, shape.Parsed[deviceClaims](pod.Shape)); err == nil {
			claims.Place(y.forDevices(&Node{Node: n}), 1)
		}
	}
	return y.devices
}

// Counts reports whether a plan should find devices, if it claims any, for a pod that is not bound.
// That begins once its claims are made, which quota may delay or refuse. It ends when the scheduler
// allocates them, shortly before it binds the pod, or they would count twice.
func (y *Cycle) Counts(pod *ledger.Pod) bool {
	return !ClaimsDevices(pod.Shape) || y.Devices().Watches.Filled && y.Devices().Awaits(pod.UID, shape.Parsed[deviceClaims](pod.Shape))
}

// Unfinished reports whether the plan has left some of the allocator's work for the next one.
func (y *Cycle) Unfinished() bool { return y.devices != nil && y.devices.Unfinished() }

func (y *Cycle) forDevices(n *Node) devices.Node {
	id := n.Name()
	if n.ExpectedDevices.Starting {
		id = n.Object().Name
	}
	return devices.Node{ID: id, Object: n.Object(), Future: n.Future(), Expected: n.ExpectedDevices, Daemons: y.comingDaemons(n)}
}

// comingDaemons returns the device claims of the DaemonSets whose pods are not on the node yet.
func (y *Cycle) comingDaemons(n *Node) (coming []*devices.Claims) {
	var absent []types.UID
	for uid, s := range n.Daemons() {
		if ClaimsDevices(s) && !slices.ContainsFunc(n.Pods(), func(p *ledger.Pod) bool { return p.Owner == uid }) {
			absent = append(absent, uid)
		}
	}
	slices.Sort(absent)
	for _, uid := range absent {
		s := n.Daemons()[uid]
		if claims, err := y.devices.Claims(s.Namespace, shape.Parsed[deviceClaims](s)); err == nil {
			coming = append(coming, claims)
		}
	}
	return coming
}

type devicesFilter struct {
	cycle   *Cycle
	shape   *shape.Shape
	watches devices.Watches
	// claims is nil if nothing is known of devices. fault says why no pod can be scheduled anywhere.
	claims *devices.Claims
	fault  error
}

// most bounds the pods that are worth allocating for.
func (f *devicesFilter) most(n *ledger.Node) int64 {
	if len(n.Expendable()) > 0 {
		return n.Size().Holds(f.shape.Requests)
	}
	return n.Free().Holds(f.shape.Requests)
}

// doubt says why the count cannot be relied on, or "".
func (f *devicesFilter) doubt() string {
	switch {
	case f.watches.Problem != nil:
		return claimsField + " at present: " + f.watches.Problem.Error()
	case !f.watches.Filled:
		return claimsField
	case f.fault == nil && f.claims.Unfinished():
		return claimsField + " until it has tried them on every node"
	}
	return ""
}

func (f *devicesFilter) limit(n *Node) int64 {
	switch {
	case f.fault != nil || n.Future() && f.doubt() != "":
		return 0
	case f.claims == nil:
		return unlimited
	}
	pods, _ := f.claims.Room(f.cycle.forDevices(n), f.most(n.Node))
	return pods
}

func (f *devicesFilter) obstacle(n *Node) string {
	if f.fault != nil {
		return f.fault.Error()
	}
	if doubt := f.doubt(); doubt != "" {
		return "nothing is bought, because Headroom cannot count " + doubt
	}
	return f.claims.Obstacle(f.cycle.forDevices(n))
}

func (f *devicesFilter) placed(n *Node, pods int64) {
	if f.claims != nil {
		f.claims.Place(f.cycle.forDevices(n), pods)
	}
}

// runsOut reports whether some devices that nodes share are too few for all the wanted pods. f may be nil.
func (f *devicesFilter) runsOut(wanted int64) bool {
	return f != nil && f.claims != nil && f.fault == nil && f.claims.Remote() && slices.ContainsFunc(f.cycle.Admitting(f.shape), func(n *ledger.Node) bool {
		pods, _ := f.claims.Room(f.cycle.forDevices(&Node{Node: n}), wanted)
		return 0 < pods && pods < wanted
	})
}

func (f *devicesFilter) firstPodDecides() bool {
	return f != nil && f.claims != nil && f.claims.FirstPodDecides()
}

// DeviceProblems says why no pod of the shape can get its devices, and what casts doubt on their count. Either may be "".
func (c *Checker) DeviceProblems() (fault, doubt string) {
	if c.devices == nil {
		return "", ""
	}
	if c.devices.fault != nil {
		fault = "the pod cannot get its devices: " + c.devices.fault.Error()
	}
	if doubt = c.devices.doubt(); doubt == "" && fault == "" {
		doubt = c.devices.claims.Doubt()
	}
	return fault, doubt
}

// DevicesUnfinished reports whether some nodes count as full only because the shape's claims have yet to be tried on them.
func (c *Checker) DevicesUnfinished() bool {
	return c.devices != nil && c.devices.claims != nil && c.devices.fault == nil && c.devices.claims.Unfinished()
}

// DevicesUncounted reports whether the shape has device claims that this plan could not count, or not everywhere.
func (c *Checker) DevicesUncounted() bool { return c.devices != nil && c.devices.doubt() != "" }

// smallestWithSharedDevices returns the room of the smallest node that the first pod could tie a shared claim to.
func (c *Checker) smallestWithSharedDevices(room func(*ledger.Node) int64) int64 {
	smallest := unlimited
	if !c.devices.firstPodDecides() {
		return smallest
	}
	for _, n := range c.cycle.Admitting(c.shape) {
		if pods := room(n); pods > 0 && c.devices.claims.Pins(c.cycle.forDevices(&Node{Node: n})) {
			smallest = min(smallest, pods)
		}
	}
	if smallest < unlimited && slices.ContainsFunc(c.spread.skews, func(k *skew) bool { return k.self }) {
		return 1
	}
	return smallest
}
