// Package workload turns a buffer's reference into a chunk: the next pod of that workload
// or PodTemplate, as the scheduler will see it. It owns the watches of custom kinds, and
// remembers what it has learnt from live pods and from admission dry runs.
package workload

import (
	"context"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/csi"
	"github.com/headroom-operator/headroom/pipeline/internal/inputs"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/spelling"
	"github.com/headroom-operator/headroom/providers/fit"
)

const maxSelectorBytes = 4 << 10

// Reader reads workloads for all buffers.
type Reader struct {
	Caches          *caches.Caches
	CSI             *csi.Source
	Cluster         *fit.Cluster
	Inputs          *inputs.Index
	Kube            kubernetes.Interface
	Dynamic         dynamic.Interface
	Metrics         *observability.Metrics
	AdmissionDryRun bool

	// watches holds the watches of custom kinds, by namespace and kind.
	watches result.Store[customWatch]
	running sync.WaitGroup
}

// Tracker follows one buffer's workload. The trackers of one namespace must not be used concurrently.
type Tracker struct {
	*Reader
	// Read is the buffer's inputs. The tracker adds to them all that it reads.
	Read *inputs.Set

	sample sample
	dryRun dryRun
}

// workload is what a buffer refers to.
type workload struct {
	// template is that of the next pod; it may be shared with a cache.
	template *corev1.PodTemplateSpec
	// sampled says that template comes from a live pod, and so has been through admission.
	sampled    bool
	unmodelled []string
	// tooLarge is set if the workload is past a limit, and the rest may then be incomplete.
	tooLarge *result.Problem
	// kind and objectName say where template is from. They are unset for a custom kind.
	kind, objectName string

	// The rest is unset for a PodTemplate.
	name     string
	uid      types.UID
	replicas *int32
	selector labels.Selector
	// revision, if set, selects the pods that were made from template.
	revision labels.Set
	// claimTemplates are a StatefulSet's, and template has a volume for each.
	claimTemplates []corev1.PersistentVolumeClaim
	// claimsLeft counts, by volume, the next pods of a StatefulSet whose claims exist already.
	claimsLeft map[string]int64
}

func (t *Tracker) workload(ctx context.Context, buffer *crds.CapacityBuffer) (*workload, *result.Problem) {
	if ref := buffer.Spec.PodTemplateRef; ref != nil {
		name := strings.TrimSpace(ref.Name)
		t.Read.Add(inputs.PodTemplate, name)
		template := t.Caches.PodTemplates.Get(t.Read.Namespace, name)
		if template == nil {
			return nil, t.notFound(crds.ReasonPodTemplateNotFound, "PodTemplate", name)
		}
		return &workload{template: &template.Template, kind: inputs.PodTemplate, objectName: name}, nil
	}

	ref := buffer.Spec.ScalableRef.Tidy()
	known, ok := builtIn[strings.ToLower(ref.Kind)]
	if !ok || ref.APIGroup != "" && ref.APIGroup != known.group {
		return t.customWorkload(ctx, buffer, ref)
	}
	t.Read.Add(known.kind, ref.Name)
	w := known.read(t, ref.Name)
	if w == nil {
		return nil, t.notFound(crds.ReasonScalableRefNotFound, known.kind, ref.Name)
	}
	w.name, w.kind, w.objectName = known.kind+" "+ref.Name, known.kind, ref.Name
	return w, w.tooLarge
}

// checkSelector comes before a selector is parsed, since each buffer keeps its own copy and tries it on pods.
func checkSelector(bytes int) *result.Problem {
	if bytes > maxSelectorBytes {
		return tooLarge(fmt.Errorf("the workload's selector has more than %d bytes, which is the limit", maxSelectorBytes))
	}
	return nil
}

func (t *Tracker) notFound(reason, kind, name string) *result.Problem {
	return result.Problemf(reason, "there is no %s %s in the namespace %s: create it there, or correct the reference",
		kind, spelling.Quote(name), t.Read.Namespace)
}

func apiProblem(err error, action string) *result.Problem {
	if apierrors.IsForbidden(err) {
		return result.Retryf(crds.ReasonForbidden, "Headroom may not %s: grant that to its service account (%v)", action, err)
	}
	return result.Retryf(crds.ReasonTemporaryFailure, "could not %s, and will try again: %v", action, err)
}
