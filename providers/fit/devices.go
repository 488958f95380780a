package fit

import (
	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/devices"
)

// DeviceWatches says how far what a Cluster knows of devices can be relied on.
type DeviceWatches = devices.Watches

// ClaimsDevices reports whether the shape's pods have device claims.
func ClaimsDevices(s *Shape) bool { return constraint.ClaimsDevices(s) }

// DeviceResource returns the name under which a Cluster's nodes, and the templates of groups, count a
// driver's devices among their allocatable resources.
func DeviceResource(driver string) corev1.ResourceName { return devices.Resource(driver) }

// DeviceDriver is the inverse of DeviceResource. It returns false for any other resource.
func DeviceDriver(name corev1.ResourceName) (string, bool) { return devices.Driver(name) }

// SetDeviceWatches records the state of the watches that feed the setters below. Until then, device claims are not counted.
func (c *Cluster) SetDeviceWatches(watches DeviceWatches) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ledger.Devices().Watches.Slices != watches.Slices {
		c.ledger.RaiseVersions()
	}
	c.ledger.Devices().Watches = watches
}

// SetResourceSlice records a slice; nil forgets it.
func (c *Cluster) SetResourceSlice(key types.NamespacedName, object *resourceapi.ResourceSlice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ledger.SetSlice(key.Name, object)
}

// SetDeviceClass records a class; nil forgets it.
func (c *Cluster) SetDeviceClass(key types.NamespacedName, object *resourceapi.DeviceClass) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ledger.Devices().SetClass(key.Name, object)
}

// SetDeviceTaintRule records a rule; nil forgets it.
func (c *Cluster) SetDeviceTaintRule(key types.NamespacedName, object *resourceapi.DeviceTaintRule) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ledger.Devices().SetTaintRule(key.Name, object)
}

// SetResourceClaim records a claim; nil forgets it.
func (c *Cluster) SetResourceClaim(key types.NamespacedName, object *resourceapi.ResourceClaim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ledger.Devices().SetClaim(key, object)
}

// SetResourceClaimTemplate records a claim template; nil forgets it.
func (c *Cluster) SetResourceClaimTemplate(key types.NamespacedName, object *resourceapi.ResourceClaimTemplate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ledger.Devices().SetTemplate(key, object)
}

// SeesDevices reports whether the ResourceSlices are up to date. If not, a node may have devices that it does not show.
func (v View) SeesDevices() bool { return v.c.ledger.Devices().Watches.Slices }

// Devices returns a node's own devices, with an entry for each complete pool. They must not be changed.
func (v View) Devices(node string) []resourceapi.ResourceSliceSpec {
	return v.c.ledger.Devices().Of(node)
}
