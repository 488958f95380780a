package ledger

import (
	resourceapi "k8s.io/api/resource/v1"

	"github.com/headroom-operator/headroom/providers/fit/internal/devices"
)

// Devices returns the catalog of devices and their claims. Slices must be set through the Ledger.
func (v *View) Devices() *devices.Catalog { return v.devices }

// SetSlice records a ResourceSlice, and counts the devices of its node again; nil forgets it.
func (l *Ledger) SetSlice(name string, object *resourceapi.ResourceSlice) {
	for _, node := range l.devices.SetSlice(name, object) {
		if n := l.Node(node); n != nil {
			l.raiseVersion(n)
			l.SetNode(node, n.object)
		}
	}
}
