// Package devices counts device claims (dynamic resource allocation) with the scheduler's own allocator.
//
// The Catalog holds the API's objects, and only events change it. A Plan allocates more claims, in
// memory only. The allocator's answers are cached under digests of all that they depend on.
package devices

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// Watches says how far the catalog can be relied on. The zero value says that nothing feeds it.
type Watches struct {
	// Filled says that every kind has been read once.
	Filled bool
	// Slices says that the ResourceSlices are up to date, whatever the other kinds are.
	Slices bool
	// Problem says why some kind is missing or out of date.
	Problem error
}

// Catalog holds the slices, classes, taint rules, claims and claim templates. A setter takes nil for an
// object that has gone. It has no lock.
type Catalog struct {
	Watches Watches
	// changed says that a setter has been called since TakeChanged was, and seen is what Watches was then.
	changed bool
	seen    Watches

	slices map[string]*slice
	// byPool and byNode are sorted by name. Slices that are not of one node are under the node "".
	byPool     map[pool][]*slice
	byNode     map[string][]*slice
	classes    map[string]*class
	taintRules map[string]*resourceapi.DeviceTaintRuleSpec
	templates  map[types.NamespacedName]*claim
	claims     map[types.NamespacedName]*claim
	// allocated is what the claims have of each pool. owners counts the claims by the pod that they were made for.
	allocated map[pool]*usage
	owners    map[types.UID]owned
	cache
}

type owned struct{ made, allocated int }

type pool struct{ driver, name string }

type slice struct {
	*resourceapi.ResourceSlice
	digest uint64
}

func (s *slice) pool() pool   { return pool{s.Spec.Driver, s.Spec.Pool.Name} }
func (s *slice) node() string { return ptr.Deref(s.Spec.NodeName, "") }

type class struct {
	*resourceapi.DeviceClass
	digest uint64
}

// claim is a ResourceClaim, or the spec of a template.
type claim struct {
	spec   *resourceapi.ResourceClaimSpec
	digest uint64
	// allocation is nil until the scheduler has made one.
	allocation *allocation
	consumers  int64
	owner      types.UID
	deleting   bool
}

var seed = maphash.MakeSeed()

func digestOf(value interface{ Marshal() ([]byte, error) }) uint64 {
	encoded, _ := value.Marshal() // Generated marshalers fail only on a short buffer.
	return maphash.Bytes(seed, encoded)
}

// extend returns a digest of a digest and a value.
func extend[T comparable](digest uint64, value T) uint64 {
	return maphash.Comparable(seed, [2]uint64{digest, maphash.Comparable(seed, value)})
}

// NewCatalog returns an empty catalog.
func NewCatalog() *Catalog {
	return &Catalog{
		slices: map[string]*slice{}, byPool: map[pool][]*slice{}, byNode: map[string][]*slice{}, classes: map[string]*class{},
		templates: map[types.NamespacedName]*claim{}, claims: map[types.NamespacedName]*claim{},
		allocated: map[pool]*usage{}, owners: map[types.UID]owned{}, taintRules: map[string]*resourceapi.DeviceTaintRuleSpec{},
		cache: cache{sites: map[siteKey]*site{}, answers: map[question]*answer{}, costs: map[string]int64{}},
	}
}

// TakeChanged reports whether anything has changed since it was last called.
func (c *Catalog) TakeChanged() bool {
	changed := c.changed || c.seen.Filled != c.Watches.Filled || c.Watches.Problem != nil
	c.changed, c.seen = false, c.Watches
	return changed
}

// AnyShared reports whether some slice is not that of one node.
func (c *Catalog) AnyShared() bool { return len(c.byNode[""]) > 0 }

// SetSlice records a ResourceSlice, and returns the names of the nodes whose own devices may have changed.
func (c *Catalog) SetSlice(name string, object *resourceapi.ResourceSlice) (nodes []string) {
	c.changed = true
	if old := c.slices[name]; old != nil {
		delete(c.slices, name)
		remove(c.byPool, old.pool(), old)
		remove(c.byNode, old.node(), old)
		nodes = append(nodes, old.node())
	}
	if object != nil {
		s := &slice{object, extend(digestOf(&object.Spec), name)}
		c.slices[name] = s
		insert(c.byPool, s.pool(), s)
		insert(c.byNode, s.node(), s)
		nodes = append(nodes, s.node())
	}
	clear(c.sites)
	return slices.Compact(nodes)
}

func insert[K comparable](index map[K][]*slice, key K, s *slice) {
	i, _ := slices.BinarySearchFunc(index[key], s, func(a, b *slice) int { return cmp.Compare(a.Name, b.Name) })
	index[key] = slices.Insert(index[key], i, s)
}

func remove[K comparable](index map[K][]*slice, key K, s *slice) {
	if index[key] = slices.DeleteFunc(index[key], func(other *slice) bool { return other == s }); len(index[key]) == 0 {
		delete(index, key)
	}
}

// SetClass records a DeviceClass.
func (c *Catalog) SetClass(name string, object *resourceapi.DeviceClass) {
	c.changed = true
	if delete(c.classes, name); object != nil {
		c.classes[name] = &class{object, digestOf(&object.Spec)}
	}
}

// SetTemplate records a ResourceClaimTemplate.
func (c *Catalog) SetTemplate(key types.NamespacedName, object *resourceapi.ResourceClaimTemplate) {
	c.changed = true
	if delete(c.templates, key); object != nil {
		c.templates[key] = &claim{spec: &object.Spec.Spec, digest: digestOf(&object.Spec.Spec)}
	}
}

// SetClaim records a ResourceClaim.
func (c *Catalog) SetClaim(key types.NamespacedName, object *resourceapi.ResourceClaim) {
	c.changed = true
	if old := c.claims[key]; old != nil {
		delete(c.claims, key)
		c.charge(old, -1)
	}
	if object == nil {
		return
	}
	next := &claim{
		spec: &object.Spec, digest: digestOf(&object.Spec),
		consumers: int64(len(object.Status.ReservedFor)), deleting: object.DeletionTimestamp != nil,
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		next.owner = owner.UID
	}
	if result := object.Status.Allocation; result != nil {
		next.allocation = newAllocation(result)
	}
	c.claims[key] = next
	c.charge(next, 1)
}

func (c *Catalog) charge(held *claim, sign int) {
	counts := c.owners[held.owner]
	if counts.made += sign; held.allocation != nil {
		counts.allocated += sign
		for _, d := range held.allocation.devices {
			use(c.allocated, d.pool, d, sign)
		}
	}
	if c.owners[held.owner] = counts; counts.made == 0 {
		delete(c.owners, held.owner)
	}
}

// Awaits reports whether a pod has a claim for each template that it names, and the scheduler has allocated none of them.
func (c *Catalog) Awaits(pod types.UID, references []corev1.PodResourceClaim) bool {
	counts := c.owners[pod]
	for _, reference := range references {
		if reference.ResourceClaimTemplateName != nil {
			counts.made--
		}
	}
	return counts.made >= 0 && counts.allocated == 0
}

// classLister shows classes to the allocator.
type classLister map[string]*class

func (l classLister) Get(name string) (*resourceapi.DeviceClass, error) {
	if l[name] == nil {
		return nil, missingClass(name)
	}
	return l[name].DeviceClass, nil
}

func (l classLister) List() (all []*resourceapi.DeviceClass, _ error) {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		all = append(all, l[name].DeviceClass)
	}
	return all, nil
}
