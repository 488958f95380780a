// Package usage keeps each buffer's history up to date, from its pods and from the plans, and sizes the buffers
// that have a target. It says when a history is due to be stored, and leaves the writing to the status stage.
package usage

import (
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/autosize"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/demand"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Tracker follows all served buffers. It is safe for concurrent use. Set its exported fields before use.
type Tracker struct {
	Caches  *caches.Caches
	Cluster *fit.Cluster
	Events  record.EventRecorder
	Clock   clock.PassiveClock
	// ScaleDownDelay is how long room that is no longer wanted stays.
	ScaleDownDelay time.Duration
	// ClockAnnotation is set only in tests. A buffer that has it gets the time of its history from there.
	ClockAnnotation string
	// Preview says that another process does the sizing, so its word is taken where the status has it.
	Preview bool
	// Resize asks for a call of the buffer's Size, which says when the size may next change.
	Resize func(key result.Key)
	// Store asks for a call of the buffer's Store, after a time.
	Store func(key result.Key, after time.Duration)

	buffers result.Store[Buffer]
}

// Buffer is what is tracked of one buffer.
type Buffer struct {
	tracker *Tracker
	key     result.Key
	uid     types.UID

	mu      sync.Mutex
	history *demand.History
	meter   *demand.Meter
	// selector is nil if the buffer has no pods. pods holds those that need room, each with since when it waits, or 0.
	selector labels.Selector
	pods     map[types.UID]int64
	waiting  int64
	starts   Starts
	// chunk is the buffer's shape, once it has been placed. unlike holds since when pods have waited that a chunk does not stand for.
	chunk  *fit.Shape
	unlike map[types.UID]int64
	// shortSince is since when the buffer has been waiting for nodes. timed says that this refill has been measured.
	shortSince time.Time
	timed      bool

	sizer    autosize.Sizer
	decision autosize.Decision
	// causeFrom is when the decision got its Cause.
	causeFrom int64
	storing
}

// Follow returns what is tracked of a buffer. The first call reads its stored history.
func (t *Tracker) Follow(buffer *crds.CapacityBuffer) *Buffer {
	key := result.KeyOf(buffer)
	if b := t.buffers.Get(key); b != nil && b.uid == buffer.UID {
		return b
	}
	b := &Buffer{tracker: t, key: key, uid: buffer.UID, history: &demand.History{}}
	b.at = b.now()
	if template := t.Caches.ManagedTemplate(buffer); template != nil && template.Annotations[crds.AnnotationHistory] != "" {
		switch stored, err := demand.Decode(template.Annotations[crds.AnnotationHistory]); {
		case errors.Is(err, demand.ErrNewer):
			t.Events.Eventf(buffer, corev1.EventTypeWarning, crds.EventHistoryLost,
				"A later release of Headroom wrote the history. It is left as it is, and this release stores none: "+
					"upgrade again, or remove the annotation %s from the managed PodTemplate", crds.AnnotationHistory)
		case err != nil:
			b.lose(buffer, err.Error())
		case stored.FirstHour() > b.at+maxClockSkew:
			b.lose(buffer, "it begins in the future")
		default:
			b.history, b.at, b.inAPI = stored, stored.At, true
		}
	}
	b.history.Advance(b.now())
	b.resetMeter()
	stored := b.history.Selector
	t.buffers.Set(key, b)
	// The pods are counted even if the buffer has a problem by now, and so cannot say which they are.
	if selector, err := labels.Parse(stored); err == nil && stored != "" {
		b.Select(selector)
	}
	return b
}

// maxClockSkew is how far ahead of ours the clock of the last leader may have been, in seconds.
const maxClockSkew = demand.HourLength

func (b *Buffer) lose(buffer *crds.CapacityBuffer, why string) {
	b.tracker.Events.Eventf(buffer, corev1.EventTypeWarning, crds.EventHistoryLost,
		"The history starts afresh, since the annotation %s on the managed PodTemplate is damaged: %s", crds.AnnotationHistory, why)
	b.at -= storeEvery // So that it is replaced at once.
	b.changed()
}

// Get returns what is tracked of a buffer, or nil.
func (t *Tracker) Get(buffer *crds.CapacityBuffer) *Buffer {
	if b := t.buffers.Get(result.KeyOf(buffer)); b != nil && b.uid == buffer.UID {
		return b
	}
	return nil
}

// Forget drops a buffer that is gone, or is no longer ours.
func (t *Tracker) Forget(key result.Key) { t.buffers.Set(key, nil) }

func (t *Tracker) now(key result.Key) time.Time {
	if t.ClockAnnotation == "" {
		return t.Clock.Now()
	}
	if buffer := t.Caches.Buffers.Get(key.Namespace, key.Name); buffer != nil {
		if at, err := time.Parse(time.RFC3339, buffer.Annotations[t.ClockAnnotation]); err == nil {
			return at
		}
	}
	return t.Clock.Now()
}

// now returns the history's time.
// If the clock has been set back, the history follows it, since nothing would be decided or stored until it had caught up.
func (b *Buffer) now() int64 {
	now := b.tracker.now(b.key).Unix()
	if b.history.At > now+maxClockSkew {
		b.history.Rewind(now)
		b.sizer, b.decision, b.at = autosize.Sizer{}, autosize.Decision{}, min(b.at, now)
		b.resetMeter()
		b.tracker.Store(b.key, 0) // The call that is waiting was timed by the old clock.
		b.changed()
	}
	return now
}

// until returns how long it is by the clock until a time of the history.
func (b *Buffer) until(at int64) time.Duration { return time.Duration(at-b.now()) * time.Second }
