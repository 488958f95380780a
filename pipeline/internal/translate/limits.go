package translate

import (
	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/workload"
)

// The limits of one namespace, which docs/limits.md states. Each buffer has a part in every plan, and
// copies of its pod in memory and in etcd, even if many refer to one template.
const (
	maxBuffers  = 5000
	maxPodBytes = 48 << 20
)

// markSurplus takes the buffers oldest first.
func markSurplus(buffers []*bufferState) {
	for i, b := range buffers {
		if surplus := i >= maxBuffers; surplus != b.surplus {
			b.surplus = surplus
			b.read.Stale.Store(true)
		}
	}
}

func tooManyBuffers() *result.Problem {
	return result.Problemf(crds.ReasonTooManyBuffers, "its namespace has %d older buffers, which is the limit: delete some, or use another namespace", maxBuffers)
}

// freeBytes returns what the buffers' pods leave of maxPodBytes.
func freeBytes(buffers []*bufferState) int {
	free := maxPodBytes
	for _, b := range buffers {
		free -= b.podBytes()
	}
	return free
}

func (b *bufferState) podBytes() int {
	if b.request.chunk == nil {
		return 0
	}
	return b.request.chunk.Bytes
}

// checkBytes refuses only a pod that is new or has grown, so that no buffer is refused for what another has done since.
func (b *bufferState) checkBytes(chunk *workload.Chunk, free int) *result.Problem {
	if growth := chunk.Bytes - b.podBytes(); growth > max(free, 0) {
		b.lacks = growth
		return result.Problemf(crds.ReasonTooManyBuffers,
			"the pods of its namespace's buffers would take more than %d MiB of memory together, which is the limit: delete some buffers, or give them smaller pods", maxPodBytes>>20)
	}
	return nil
}

// wouldFit reports whether a pod that checkBytes has refused is worth another try.
func (b *bufferState) wouldFit(free int) bool { return b.lacks > 0 && b.lacks <= free }
