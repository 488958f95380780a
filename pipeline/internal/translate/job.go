package translate

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/spelling"
)

// job is the drafting of one buffer.
type job struct {
	*Stage
	*memo
	buffer   *crds.CapacityBuffer
	settings *result.Settings
	now      time.Time

	// again is when time alone changes the result.
	again time.Time
	// failed says that no event is sure to come when the problem ends.
	failed bool
}

// reads notes an input. It must come before the read, so that no change falls between the two.
func (j *job) reads(kind, name string) {
	j.inputs.add(j.key, input{kind: kind, namespace: j.key.Namespace, name: name})
}

func (j *job) readsAny(kind string) { j.inputs.add(j.key, input{kind: kind}) }

func (j *job) readsPods(selector labels.Selector) {
	j.inputs.add(j.key, input{kind: kindPods, namespace: j.key.Namespace}, selector)
}

func (j *job) retry(reason, format string, args ...any) *result.Problem {
	j.failed = true
	return result.Problemf(reason, format, args...)
}

func (j *job) apiProblem(err error, action string) *result.Problem {
	if apierrors.IsForbidden(err) {
		return j.retry(crds.ReasonForbidden, "Headroom may not %s: grant that to its service account (%v)", action, err)
	}
	return j.retry(crds.ReasonTemporaryFailure, "could not %s, and will try again: %v", action, err)
}

func (j *job) changesAt(at time.Time) {
	if !at.IsZero() && (j.again.IsZero() || at.Before(j.again)) {
		j.again = at
	}
}

func (j *job) notFound(reason, kind, name string) *result.Problem {
	return result.Problemf(reason, "there is no %s %s in the namespace %s: create it there, or correct the reference",
		kind, spelling.Quote(name), j.key.Namespace)
}
