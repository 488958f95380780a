package clusterapi

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
)

// books are Headroom's own annotations on a group. Their JSON is a stored
// format: add fields, but never change one.
type books struct {
	// added is already lowered by any decrement that somebody else made since we wrote it.
	added    int64
	state    state
	observed *observedNode
	err      error
}

// state is the value of headroom.sh/state.
type state struct {
	// Replicas is the size when this was written, so that somebody else's decrement shows.
	Replicas int64 `json:"replicas"`
	// Before marks the machines that were there before Headroom added any.
	Before  *watermark `json:"before,omitempty"`
	Leaving *leaving   `json:"leaving,omitempty"`
	Backoff *backoff   `json:"backoff,omitempty"`
}

// watermark is the newest creation time among some machines, and the ones that
// have it. Server times are compared only with each other, so no clock matters.
type watermark struct {
	Created  int64    `json:"created"`
	Machines []string `json:"machines"`
}

// leaving is a give-back under way. It is written before any taint or mark, and
// the decrement tests it, so removing it fences off a decrement still in flight.
type leaving struct {
	Machines []string  `json:"machines"`
	Since    time.Time `json:"since"`
	// Failed says that the machines never became usable.
	Failed bool `json:"failed,omitempty"`
	// Paid says that replicas have been lowered for them.
	Paid bool `json:"paid,omitempty"`
}

type backoff struct {
	Until    time.Time `json:"until"`
	Failures int       `json:"failures"`
	Why      string    `json:"why"`
	// Digest is that of the group's settings. A change to them may be the fix, and ends the back-off.
	Digest string `json:"digest"`
}

// holdsAt reports whether there is a back-off, and it has not ended.
func (b *backoff) holdsAt(now time.Time) bool { return b != nil && now.Before(b.Until) }

// observedNode is the value of headroom.sh/observed-node.
type observedNode struct {
	// Digest is that of the group's settings, with which this is good.
	Digest string `json:"digest"`
	// Created is when the node was made, in Unix seconds.
	Created     int64               `json:"created,omitempty"`
	Allocatable corev1.ResourceList `json:"allocatable"`
	Overhead    corev1.ResourceList `json:"overhead,omitempty"`
	Labels      map[string]string   `json:"labels,omitempty"`
	Taints      []corev1.Taint      `json:"taints,omitempty"`
}

func readBooks(o *scalable) books {
	r := &reader{annotations: o.Annotations}
	b := books{added: r.whole(crds.AnnotationAdded, 0), state: state{Replicas: o.replicas}}
	if text := r.text(crds.AnnotationState); text != "" && json.Unmarshal([]byte(text), &b.state) != nil {
		b.state = state{}
		r.fail(crds.AnnotationState, "Headroom writes this one; remove it")
	}
	b.added = min(max(b.added-max(b.state.Replicas-o.replicas, 0), 0), o.replicas)
	b.observed, b.err = readObserved(r.text(crds.AnnotationObservedNode)), r.err
	if b.observed != nil && b.observed.Digest != o.settings.digest {
		b.observed = nil
	}
	if b.state.Backoff != nil && b.state.Backoff.Digest != o.settings.digest {
		b.state.Backoff = nil
	}
	return b
}

// readObserved returns nil for what it cannot read; a real node will replace it.
func readObserved(text string) *observedNode {
	// Quantities are vetted first, since parsing a wild one does not end.
	var vetted struct{ Allocatable, Overhead map[string]crds.Quantity }
	if json.Unmarshal([]byte(text), &vetted) != nil {
		return nil
	}
	for _, list := range []map[string]crds.Quantity{vetted.Allocatable, vetted.Overhead} {
		for _, quantity := range list {
			if _, err := quantity.Parse(); err != nil {
				return nil
			}
		}
	}
	observed := &observedNode{}
	if json.Unmarshal([]byte(text), observed) != nil {
		return nil
	}
	return observed
}

// annotations returns the books as they are stored at that size; "" means absent.
func (b books) annotations(replicas int64) map[string]string {
	stored := map[string]string{crds.AnnotationAdded: "", crds.AnnotationState: "", crds.AnnotationObservedNode: ""}
	b.state.Replicas = replicas
	if b.added > 0 {
		stored[crds.AnnotationAdded] = strconv.FormatInt(b.added, 10)
	} else {
		b.state.Before, b.state.Replicas = nil, 0
	}
	if b.state != (state{}) {
		stored[crds.AnnotationState] = encode(b.state)
	}
	if b.observed != nil {
		stored[crds.AnnotationObservedNode] = encode(b.observed)
	}
	return stored
}

func (o *scalable) stores(annotations map[string]string) bool {
	for key, value := range annotations {
		if o.Annotations[key] != value {
			return false
		}
	}
	return true
}

// encode is for types of ours, which always encode.
func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func newWatermark(members []*member) *watermark {
	var w *watermark
	for _, m := range members {
		// A purchase can absorb the decrement for a machine that is going, which is then ours again.
		if m.machine == nil || m.phase == gone {
			continue
		}
		if created := m.CreationTimestamp.Unix(); w == nil || created > w.Created {
			w = &watermark{Created: created, Machines: []string{m.Name}}
		} else if created == w.Created {
			w.Machines = append(w.Machines, m.Name)
		}
	}
	return w
}

// mayBeOurs reports whether a machine came after Headroom's first purchase.
// Identity cannot be kept closer than that: a rollout replaces every machine.
func (b *books) mayBeOurs(m *machine) bool {
	w, created := b.state.Before, m.CreationTimestamp.Unix()
	return b.added > 0 && (w == nil || created > w.Created || created == w.Created && !slices.Contains(w.Machines, m.Name))
}

func (l *leaving) has(m *machine) bool { return l != nil && slices.Contains(l.Machines, m.Name) }
