package devices

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// Claims is the device claims of some like pods, within one plan.
type Claims struct {
	plan      *Plan
	namespace string
	// own has the claims that each pod gets from templates.
	own request
	// shared has those that all the pods name, and requests what allocating each of them takes.
	shared   []*sharedClaim
	requests []request
	// held has, by node, the allocations of each planned pod's own claims.
	held map[string][][]*allocation
	// doubt and remote are what Room has found so far, for Doubt and Remote.
	doubt  string
	remote bool
}

func missingClass(name string) error {
	return fmt.Errorf("there is no DeviceClass %q: install its driver, or change deviceClassName", name)
}

// Claims looks up a pod's spec.resourceClaims. An error says why no such pod can be scheduled.
func (p *Plan) Claims(namespace string, references []corev1.PodResourceClaim) (*Claims, error) {
	c := &Claims{plan: p, namespace: namespace, held: map[string][][]*allocation{}}
	for _, reference := range references {
		var err error
		switch {
		case reference.ResourceClaimTemplateName != nil:
			err = c.addTemplate(reference.Name, *reference.ResourceClaimTemplateName)
		case reference.ResourceClaimName != nil:
			err = c.addShared(reference.Name, *reference.ResourceClaimName)
		default:
			err = fmt.Errorf("the claim %q names neither a ResourceClaim nor a template", reference.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Claims) addTemplate(reference, name string) error {
	template := c.plan.catalog.templates[types.NamespacedName{Namespace: c.namespace, Name: name}]
	if template == nil {
		return fmt.Errorf("there is no ResourceClaimTemplate %q: create it, or change resourceClaimTemplateName", name)
	}
	r, err := c.plan.catalog.request(reference, template)
	c.own = c.own.and(r)
	return err
}

func (c *Claims) addShared(reference, name string) (err error) {
	p := c.plan
	found := p.catalog.claims[types.NamespacedName{Namespace: c.namespace, Name: name}]
	switch {
	case found == nil:
		return fmt.Errorf("there is no ResourceClaim %q: create it, or change resourceClaimName", name)
	case found.deleting:
		return fmt.Errorf("the ResourceClaim %q is being deleted", name)
	case p.shared[found] == nil:
		p.shared[found] = &sharedClaim{claim: found}
	case slices.Contains(c.shared, p.shared[found]):
		return nil
	}
	var r request
	if found.allocation == nil {
		r, err = p.catalog.request(reference, found)
	}
	c.shared, c.requests = append(c.shared, p.shared[found]), append(c.requests, r)
	return err
}

// request names the claim as the pod does. Like claims then share their answers, and an error names nothing of another namespace.
func (c *Catalog) request(reference string, from *claim) (request, error) {
	object := &resourceapi.ResourceClaim{Spec: *from.spec}
	object.Name = reference
	digest := extend(from.digest, reference)
	for _, s := range selections(from.spec) {
		class := c.classes[s.class]
		if class == nil {
			return request{}, missingClass(s.class)
		}
		digest = extend(digest, class.digest)
	}
	return request{[]*resourceapi.ResourceClaim{object}, digest}, nil
}

func (s *sharedClaim) unallocated() bool { return s.allocation == nil && s.planned == nil }

func (s *sharedClaim) reaches(n Node) bool {
	switch {
	case s.allocation != nil:
		return s.allocation.reaches(n.Object)
	case s.planned == nil:
		return true
	case s.planned.local:
		return s.on.ID == n.ID
	default:
		return s.planned.reaches(n.Object)
	}
}

// AdminAccess reports whether a claim that each pod gets asks for it, which only a labelled namespace may.
func (c *Claims) AdminAccess() bool {
	return slices.ContainsFunc(c.own.claims, func(claim *resourceapi.ResourceClaim) bool {
		return slices.ContainsFunc(claim.Spec.Devices.Requests, func(r resourceapi.DeviceRequest) bool {
			return r.Exactly != nil && ptr.Deref(r.Exactly.AdminAccess, false)
		})
	})
}

// Digest is equal for claims that get the same answers. It reports false if the pods share a claim, since its state then matters too.
func (c *Claims) Digest() (digest uint64, ok bool) { return c.own.digest, len(c.shared) == 0 }

// FirstPodDecides reports whether the next pod has a shared claim allocated, which the other pods must then follow.
func (c *Claims) FirstPodDecides() bool {
	return slices.ContainsFunc(c.shared, (*sharedClaim).unallocated)
}

// Unfinished reports whether the plan has left some question about the namespace's claims for the next one.
func (c *Claims) Unfinished() bool { return c.plan.unfinished[c.namespace] }

// nextRequest returns the next pod's own claims, and then the shared ones that are yet to be allocated.
func (c *Claims) nextRequest() request {
	r := c.own
	for i, s := range c.shared {
		if s.unallocated() {
			r = r.and(c.requests[i])
		}
	}
	return r
}

// Room returns how many more pods get their devices on the node, up to most. An error is what the pod after those would meet.
func (c *Claims) Room(n Node, most int64) (pods int64, err error) {
	for _, s := range c.shared {
		if !s.reaches(n) {
			return 0, nil
		}
		most = min(most, max(resourceapi.ResourceClaimReservedForMaxSize-s.consumers-s.pods, 0))
	}
	search := c.plan.search(c.namespace, n)
	for r := c.nextRequest(); pods < most && len(r.claims) > 0; r, pods = c.own, pods+1 {
		a := search.next(r)
		if a.allocations == nil {
			return pods, a.err
		}
		c.noteChoices(search.site, a)
		if a.digest == 0 {
			break // It takes nothing, so any number of pods can do the same.
		}
	}
	return most, nil
}

// Pins reports whether the next pod, if it went to this node, would tie all later pods to it.
func (c *Claims) Pins(n Node) bool {
	search := c.plan.search(c.namespace, n)
	allocations := search.next(c.nextRequest()).allocations
	return allocations == nil || slices.ContainsFunc(allocations[len(c.own.claims):], func(a *allocation) bool { return a.reach != nil })
}

// Obstacle says why the node takes no pod, or returns "" if it takes one.
func (c *Claims) Obstacle(n Node) string {
	for _, s := range c.shared {
		if s.consumers+s.pods >= resourceapi.ResourceClaimReservedForMaxSize {
			return fmt.Sprintf("at most %d pods can share a ResourceClaim", resourceapi.ResourceClaimReservedForMaxSize)
		}
		if !s.reaches(n) {
			return "the pods share a ResourceClaim whose devices a new node cannot use"
		}
	}
	switch pods, err := c.Room(n, 1); {
	case pods > 0:
		return ""
	case err != nil:
		return "the pod's device claims fail on its devices: " + err.Error()
	case len(c.plan.catalog.site(n).slices) == 0:
		return "the pod has device claims, and its nodes are not known to have devices"
	default:
		return "its nodes do not have the devices that the pod claims"
	}
}

// Place allocates for more pods on a node or, with a negative number, frees what that many have.
func (c *Claims) Place(n Node, pods int64) {
	for ; pods > 0; pods-- {
		c.add(n)
	}
	for ; pods < 0 && len(c.held[n.ID]) > 0; pods++ {
		c.remove(n)
	}
}

func (c *Claims) add(n Node) {
	var allocations []*allocation
	if r := c.nextRequest(); len(r.claims) > 0 {
		search := c.plan.search(c.namespace, n)
		allocations = search.next(r).allocations
	}
	for _, a := range allocations {
		c.plan.take(n, a, 1)
	}
	own := min(len(c.own.claims), len(allocations))
	c.held[n.ID], allocations = append(c.held[n.ID], allocations[:own]), allocations[own:]
	for _, s := range c.shared {
		if s.pods++; s.unallocated() && len(allocations) > 0 {
			s.planned, s.on, allocations = allocations[0], n, allocations[1:]
		}
	}
}

func (c *Claims) remove(n Node) {
	last := len(c.held[n.ID]) - 1
	for _, a := range c.held[n.ID][last] {
		c.plan.take(n, a, -1)
	}
	c.held[n.ID] = c.held[n.ID][:last]
	for _, s := range c.shared {
		if s.pods--; s.pods == 0 && s.planned != nil {
			c.plan.take(s.on, s.planned, -1)
			s.planned = nil
		}
	}
}
