package devices

import (
	"maps"
	"slices"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"
)

// SetTaintRule records a DeviceTaintRule.
func (c *Catalog) SetTaintRule(name string, object *resourceapi.DeviceTaintRule) {
	c.changed = true
	if delete(c.taintRules, name); object != nil && object.Spec.DeviceSelector != nil {
		c.taintRules[name] = &object.Spec
	}
	clear(c.sites)
}

// applyTaintRules gives the site's devices the taints of the rules that select them.
// A rule that names no pool also selects the devices of a machine to come.
func (c *Catalog) applyTaintRules(s *site) {
	selects := func(want *string, value string) bool { return ptr.Deref(want, value) == value }
	for _, name := range slices.Sorted(maps.Keys(c.taintRules)) {
		rule := c.taintRules[name]
		for i, member := range s.slices {
			if !selects(rule.DeviceSelector.Driver, member.Spec.Driver) || !selects(rule.DeviceSelector.Pool, member.Spec.Pool.Name) {
				continue
			}
			member = new(*member)
			member.Spec.Devices = slices.Clone(member.Spec.Devices)
			for j := range member.Spec.Devices {
				if d := &member.Spec.Devices[j]; selects(rule.DeviceSelector.Device, d.Name) {
					d.Taints = append(slices.Clip(d.Taints), rule.Taint)
				}
			}
			s.slices[i], s.digest = member, extend(s.digest, digestOf(rule))
		}
	}
}

// unhealthy reports whether a device has a taint that keeps pods off. A driver publishes one to say that the device is faulty.
func unhealthy(d resourceapi.Device) bool {
	return slices.ContainsFunc(d.Taints, func(t resourceapi.DeviceTaint) bool {
		return t.Effect == resourceapi.DeviceTaintEffectNoSchedule || t.Effect == resourceapi.DeviceTaintEffectNoExecute
	})
}
