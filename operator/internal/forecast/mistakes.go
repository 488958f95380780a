package forecast

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/operator/internal/manifest"
	"github.com/headroom-operator/headroom/pipeline"
)

// Mistakes returns an error if a buffer in the manifests is invalid. One that is only in the cluster is not the manifests' fault.
func (f *Forecast) Mistakes(set *manifest.Set) error {
	given := sets.New[types.NamespacedName]()
	for _, object := range set.Objects {
		if b, ok := object.(*crds.CapacityBuffer); ok {
			given.Insert(types.NamespacedName{Namespace: b.Namespace, Name: b.Name})
		}
	}
	invalid := slices.DeleteFunc(slices.Clone(f.Buffers), func(b pipeline.BufferReport) bool { return b.Invalid == "" || !given.Has(keyOf(b)) })
	switch len(invalid) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("the buffer %s is invalid: %s", keyOf(invalid[0]), invalid[0].Invalid)
	default:
		return fmt.Errorf("%d buffers are invalid; the first is %s: %s", len(invalid), keyOf(invalid[0]), invalid[0].Invalid)
	}
}
