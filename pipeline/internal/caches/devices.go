package caches

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourceclient "k8s.io/client-go/kubernetes/typed/resource/v1"

	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/providers/fit"
	"github.com/headroom-operator/headroom/providers/informer"
)

// Devices are the caches for dynamic resource allocation.
type Devices struct {
	Slices     *Optional[resourceapi.ResourceSlice]
	Classes    *Optional[resourceapi.DeviceClass]
	Claims     *Optional[resourceapi.ResourceClaim]
	Templates  *Optional[resourceapi.ResourceClaimTemplate]
	TaintRules *Optional[resourceapi.DeviceTaintRule]

	all    []deviceCache
	needed atomic.Bool
}

type deviceCache interface {
	Need(context.Context) error
	Unusable() error
	Stale() error
	Synced() bool
}

func newDevices(c *Caches, client resourceclient.ResourceV1Interface) *Devices {
	// Taint rules reached this version of the API later than the other kinds.
	rules := informer.EmptyIfUnserved(client.DeviceTaintRules(), &resourceapi.DeviceTaintRuleList{})
	d := &Devices{
		Slices:     addOptional(c, informer.New("resourceslices.resource.k8s.io", client.ResourceSlices(), slimMeta[*resourceapi.ResourceSlice])),
		Classes:    addOptional(c, informer.New("deviceclasses.resource.k8s.io", client.DeviceClasses(), slimMeta[*resourceapi.DeviceClass])),
		Claims:     addOptional(c, informer.New("resourceclaims.resource.k8s.io", client.ResourceClaims(""), withoutAnnotations[*resourceapi.ResourceClaim])),
		Templates:  addOptional(c, informer.New("resourceclaimtemplates.resource.k8s.io", client.ResourceClaimTemplates(""), slimClaimTemplate)),
		TaintRules: addOptional(c, informer.New("devicetaintrules.resource.k8s.io", rules, slimMeta[*resourceapi.DeviceTaintRule])),
	}
	d.all = []deviceCache{d.Slices, d.Classes, d.Claims, d.Templates, d.TaintRules}
	// A group's last node may be gone before a buffer first claims devices. So slices are watched from the start, where that is possible.
	c.optional = append(c.optional, func(ctx context.Context, _ *observability.Metrics) {
		if _, err := client.ResourceSlices().List(ctx, metav1.ListOptions{Limit: 1}); err == nil {
			_ = d.Slices.Need(ctx) // Watches reports a failure.
		}
	})
	return d
}

// Fill starts the caches, and waits for their first answers or until ctx ends.
func (d *Devices) Fill(ctx context.Context) {
	var filling sync.WaitGroup
	for _, cache := range d.all {
		filling.Go(func() { _ = cache.Need(ctx) }) // Watches reports a failure.
	}
	filling.Wait()
}

// Need is Fill, and has plans count device claims from now on.
func (d *Devices) Need(ctx context.Context) {
	d.needed.Store(true)
	d.Fill(ctx)
}

// Stale names a cache that has been filled, but may have missed changes since.
func (d *Devices) Stale() (err error) {
	for _, cache := range d.all {
		err = cmp.Or(err, cache.Stale())
	}
	return err
}

// Watches says how far the caches can be relied on now. A filled cache rides out a short break.
func (d *Devices) Watches() fit.DeviceWatches {
	w := fit.DeviceWatches{Slices: d.Slices.Synced() && d.Slices.Stale() == nil}
	if !d.needed.Load() {
		return w
	}
	w.Filled, w.Problem = true, d.Stale()
	for _, cache := range d.all {
		if !cache.Synced() {
			w.Filled, w.Problem = false, cmp.Or(w.Problem, cache.Unusable())
		}
	}
	return w
}
