// Package result holds what each stage leaves for the next. A result is
// immutable once stored, and embeds the one that it was made from.
package result

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/schedule"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Key names a buffer.
type Key = types.NamespacedName

// KeyOf returns a buffer's key.
func KeyOf(buffer *crds.CapacityBuffer) Key {
	return Key{Namespace: buffer.Namespace, Name: buffer.Name}
}

// Problem is why a buffer is not ready for provisioning.
type Problem struct {
	Reason, Message string
	// Retry says that no watch event is sure to come when the problem ends.
	Retry bool
}

// Problemf returns a problem whose message names the cause and the fix.
func Problemf(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Retryf is Problemf for a problem that is tried again with a back-off.
func Retryf(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...), Retry: true}
}

// Holds reports whether the buffer keeps its room while it has the problem. It gives the
// room up only if what it refers to is gone, or if its pod could never run.
func (p *Problem) Holds() bool {
	switch p.Reason {
	case crds.ReasonInvalidSpec, crds.ReasonPodTemplateNotFound, crds.ReasonScalableRefNotFound,
		crds.ReasonKindNotScalable, crds.ReasonPodRejected:
		return false
	default:
		return true
	}
}

// IsMistake reports whether the buffer or its pod is written wrongly or is past a limit, so that applying other objects would not help.
func (p *Problem) IsMistake() bool {
	switch p.Reason {
	case crds.ReasonInvalidSpec, crds.ReasonInvalidAnnotation, crds.ReasonInvalidLimits, crds.ReasonPodTooLarge, crds.ReasonTooManyBuffers:
		return true
	default:
		return false
	}
}

// Validated is a buffer with its settings parsed, or with what is wrong with them.
type Validated struct {
	Buffer   *crds.CapacityBuffer
	Settings Settings
	Invalid  *Problem
}

// Settings are a buffer's limits and annotations, parsed.
type Settings struct {
	Limits      corev1.ResourceList
	Schedule    schedule.Schedule
	WholeNodes  bool
	OfPool      bool
	CountsPods  labels.Selector
	NeverRefill bool
	Expires     time.Time
	// Target is the share of pods that should not wait, or 0. ForPods selects them.
	Target  float64
	ForPods labels.Selector
	// AllOrNothing and MaxHourlyCost limit what is bought. UnreadLimit names one of the two that cannot be read.
	AllOrNothing  bool
	MaxHourlyCost *float64
	UnreadLimit   string
}

// Resolved is a buffer with its provider.
type Resolved struct {
	*Validated
	// Provider is empty if the buffer is not ours.
	Provider string
	Traits   providers.Traits
	// Refused is Invalid, or else a setting that the provider cannot honour.
	Refused *Problem
}

// Translated is a buffer of ours with its shape and count.
type Translated struct {
	*Resolved
	// Granted is the shape and the count after quota. With a Problem, it is what the buffer keeps, or nil.
	Granted *providers.Buffer
	Problem *Problem
	Count   Count
	// Stored are the annotations that the managed PodTemplate must carry.
	Stored map[string]string
	// StaleInput names a cache that the result was read from, and that may have missed changes; or is "".
	StaleInput string
	// Provisional says that the buffer's turn has not come since the start, so it keeps what its status says that it had.
	Provisional bool
}

// Count tells how a buffer's count came about.
type Count struct {
	Asked int64
	// Source says what set Asked, and Next when that changes.
	Source, Next string
	// ForTarget is the size that Target, such as "95%", asks for.
	ForTarget int64
	Target    string
	// CutByLimits and CutByQuota name what made the granted count less than Asked.
	CutByLimits, CutByQuota string
	// Warning is about limits that limit nothing.
	Warning string
	// NoRequests says that the pod requests nothing, so that its chunks keep no room.
	NoRequests bool
}

// Placed is a buffer with its room.
type Placed struct {
	*Translated
	// Outcome is nil if Granted is.
	Outcome *fit.Outcome
	Verdict providers.Verdict
	// Stale says why the outcome may be out of date, or is "".
	Stale string
}

// Stores is where the stages leave their results.
type Stores struct {
	Validated  Store[Validated]
	Resolved   Store[Resolved]
	Translated Store[Translated]
	Placed     Store[Placed]
	// Contested holds the name of the other controller, for each buffer whose status one keeps changing.
	Contested Store[string]
}

// Capped reports whether a ceiling keeps the buffer from having the room that its target needs.
func (p *Placed) Capped() bool {
	if p.Granted == nil {
		return false
	}
	atCeiling := p.Verdict.Reason == crds.ReasonBudgetReached || p.Verdict.Reason == crds.ReasonMaxSizeReached
	return p.Granted.Count < p.Count.ForTarget || atCeiling && p.Outcome != nil && p.Outcome.Ready < p.Count.ForTarget
}
