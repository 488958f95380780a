package pipeline

import (
	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/status"
)

// WithdrawnStatus returns a buffer's status less what Headroom wrote, and whether that is a change.
func WithdrawnStatus(buffer *crds.CapacityBuffer) (crds.CapacityBufferStatus, bool) {
	return status.WithoutOurs(buffer)
}
