package annotations

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
)

// StoredKeys are the annotations that hold a group's Stored state.
var StoredKeys = []string{crds.AnnotationAdded, crds.AnnotationObservedNode, crds.AnnotationState}

// Stored is what Headroom keeps on a group so that it survives a restart. The
// JSON is a released format: add fields, but never change one.
type Stored struct {
	// Added is how many replicas Headroom may give back. Somebody else's scale-down lowers it.
	Added int64
	State
	Observed *ObservedNode
	// Err names the first annotation that cannot be read.
	Err error
}

// State is the value of headroom.sh/state.
type State struct {
	// Replicas is the group's size when this was written, so that somebody else's scale-down shows.
	Replicas int64 `json:"replicas"`
	// Before identifies the machines that were there before Headroom added any.
	Before  *Watermark `json:"before,omitempty"`
	Leaving *Leaving   `json:"leaving,omitempty"`
	Backoff *Backoff   `json:"backoff,omitempty"`
	// Awaited holds the purchases whose machines have not all arrived, oldest first.
	Awaited []Purchase `json:"awaited,omitempty"`
	// Draining holds the drains that are under way, and Drained the earlier ones by machine.
	Draining Drains              `json:"draining,omitempty"`
	Drained  map[string]Attempts `json:"drained,omitempty"`
	// InsteadOf names the preferred groups that had nothing to give when this one was bought from.
	InsteadOf []string `json:"insteadOf,omitempty"`
}

// Purchase is some replicas that were added at one time. Their time-out runs from then, however often their Machines are replaced.
type Purchase struct {
	Since    time.Time `json:"since"`
	Replicas int64     `json:"replicas"`
}

// Watermark is the newest creation time among some machines, and the machines created
// in that second. It is compared only with other server times, so clock skew does not matter.
type Watermark struct {
	Created  int64    `json:"created"`
	Machines []string `json:"machines"`
}

// Leaving is a give-back under way. The write that lowers replicas has it as a
// precondition, so removing it also stops such a write that is still in flight.
type Leaving struct {
	Machines []string  `json:"machines"`
	Since    time.Time `json:"since"`
	// Failed says that the machines go because they never became usable.
	Failed bool `json:"failed,omitempty"`
	// Decremented says that replicas have been lowered for them.
	Decremented bool `json:"paid,omitempty"`
}

// Has reports whether there is a give-back, and it lists the machine.
func (l *Leaving) Has(machine string) bool { return l != nil && slices.Contains(l.Machines, machine) }

// Backoff stops purchases on a group that has failed.
type Backoff struct {
	Until    time.Time `json:"until"`
	Failures int       `json:"failures"`
	Why      string    `json:"why"`
	// Digest is that of the group's settings. A change to them may be the fix, so it ends the back-off.
	Digest    string `json:"digest"`
	Bootstrap string `json:"bootstrap,omitempty"`
	// Machines names some of the machines whose nodes broke after they arrived. The back-off ends when most of them recover.
	Machines []string `json:"machines,omitempty"`
	// Taint is the one that those nodes got. Machines are still bought for pods that tolerate it.
	Taint *corev1.Taint `json:"taint,omitempty"`
	// WhileMax, if set, makes the back-off outlast Until, for as long as the group has this maximum size.
	WhileMax int64 `json:"whileMax,omitempty"`
}

// HoldsAt reports whether there is a back-off, and it has not ended.
func (b *Backoff) HoldsAt(now time.Time) bool {
	return b != nil && (b.WhileMax != 0 || now.Before(b.Until))
}

// End says when the back-off ends.
func (b *Backoff) End() string {
	if b.WhileMax != 0 {
		return "its maximum size is changed"
	}
	return b.Until.UTC().Format(time.RFC3339)
}

// ObservedNode is the value of headroom.sh/observed-node: the group's newest node, as it was on becoming ready.
type ObservedNode struct {
	// Digest and Bootstrap are those of the group's settings. The observation is dropped when they change.
	Digest    string `json:"digest"`
	Bootstrap string `json:"bootstrap,omitempty"`
	// Created is when the node was made, in Unix seconds.
	Created     int64               `json:"created,omitempty"`
	Allocatable corev1.ResourceList `json:"allocatable"`
	Overhead    corev1.ResourceList `json:"overhead,omitempty"`
	Labels      map[string]string   `json:"labels,omitempty"`
	Taints      []corev1.Taint      `json:"taints,omitempty"`
	// Devices describes the devices that Allocatable counts. It also keeps those of a driver that only an earlier node had.
	Devices Devices `json:"devices,omitempty"`
	// Variants are the other label values, such as zones, that recent nodes have had. The most recent is first.
	Variants []Variant `json:"variants,omitempty"`

	// Storage outlasts the node that it was seen on, since the next one reports its own late.
	Storage *Storage `json:"storage,omitempty"`

	// Seen is when the node became ready, in Unix seconds. A shortfall is tested again a back-off after that.
	Seen int64 `json:"seen,omitempty"`
	// Shortfalls counts the tests in a row in which a node had less than was expected. Why describes the last, if it was waited out.
	Shortfalls int    `json:"shortfalls,omitempty"`
	Why        string `json:"why,omitempty"`
	// LackedResources and LackedLabels are what the node lacked of what the group declares or earlier nodes had.
	LackedResources corev1.ResourceList `json:"lackedResources,omitempty"`
	LackedLabels    map[string]string   `json:"lackedLabels,omitempty"`
}

// Variant is the labels in which a recent node differed from the newest.
type Variant struct {
	Labels map[string]string `json:"labels"`
	// Age counts the nodes that have arrived since the last one with these labels.
	Age int `json:"age"`
}

// stillMakes reports whether the group's templates are those under which something was stored. Older releases stored no bootstrap template.
func (s *Settings) stillMakes(digest, bootstrap string) bool {
	return digest == s.Digest && (bootstrap == "" || bootstrap == s.Bootstrap)
}

// For returns the back-off if it is about the group's present templates, and otherwise nil.
func (b *Backoff) For(s *Settings) *Backoff {
	if b == nil || !s.stillMakes(b.Digest, b.Bootstrap) || b.WhileMax != 0 && b.WhileMax != s.Max {
		return nil
	}
	return b
}

// For returns the observation if it is about the group's present templates, and otherwise nil.
func (o *ObservedNode) For(s *Settings) *ObservedNode {
	if o == nil || !s.stillMakes(o.Digest, o.Bootstrap) {
		return nil
	}
	return o
}

// ReadStored reads the state of a group that now has that many replicas, and those settings.
func ReadStored(annotations map[string]string, replicas int64, settings *Settings) Stored {
	r := &reader{annotations: annotations}
	s := Stored{Added: r.whole(crds.AnnotationAdded, 0), State: State{Replicas: replicas}}
	// Some times can be read but not written, and the next write would then lose all of the state.
	if text := r.text(crds.AnnotationState); text != "" && (json.Unmarshal([]byte(text), &s.State) != nil || Encode(s.State) == "") {
		s.State = State{}
		r.fail(crds.AnnotationState, "Headroom writes this one; remove it")
	}
	s.Added = min(max(s.Added-max(s.Replicas-replicas, 0), 0), replicas)
	s.Observed, s.Backoff, s.Err = readObserved(r.text(crds.AnnotationObservedNode)).For(settings), s.Backoff.For(settings), r.err
	s.Awaited = slices.DeleteFunc(s.Awaited, func(p Purchase) bool { return p.Replicas <= 0 || p.Replicas > math.MaxInt32 })
	return s
}

// readObserved returns nil for what it cannot read; a real node will replace it.
func readObserved(text string) *ObservedNode {
	// Quantities are checked first, since parsing one such as 1e999999999 does not end.
	var checked struct{ Allocatable, Overhead, LackedResources map[string]checkedQuantity }
	if json.Unmarshal([]byte(text), &checked) != nil {
		return nil
	}
	observed := &ObservedNode{}
	if json.Unmarshal([]byte(text), observed) != nil {
		return nil
	}
	return observed
}

// checkedQuantity checks each value as it is decoded, even one that a repeat of its key then replaces.
type checkedQuantity struct{}

func (*checkedQuantity) UnmarshalJSON(text []byte) error {
	var quantity crds.Quantity
	if err := quantity.UnmarshalJSON(text); err != nil {
		return err
	}
	_, err := quantity.Parse()
	return err
}

// Annotations returns what to write on a group of that size. A key that is missing must be removed.
func (s Stored) Annotations(replicas int64) map[string]string {
	annotations := map[string]string{}
	if s.Replicas = replicas; s.Added > 0 {
		annotations[crds.AnnotationAdded] = strconv.FormatInt(s.Added, 10)
	} else {
		s.Before, s.Replicas, s.Awaited, s.Draining, s.Drained, s.InsteadOf = nil, 0, nil, nil, nil, nil
	}
	if s.Added > 0 || s.Leaving != nil || s.Backoff != nil {
		annotations[crds.AnnotationState] = Encode(s.State)
	}
	if s.Observed != nil {
		annotations[crds.AnnotationObservedNode] = Encode(s.Observed)
	}
	return annotations
}

// MayHaveAdded reports whether a machine came after Headroom's first purchase. Headroom
// cannot keep a list of its machines instead, because a rollout replaces them all.
func (s *Stored) MayHaveAdded(machine *metav1.ObjectMeta) bool {
	w, created := s.Before, machine.CreationTimestamp.Unix()
	return s.Added > 0 && (w == nil || created > w.Created || created == w.Created && !slices.Contains(w.Machines, machine.Name))
}

// Encode returns the JSON of a value that always has one, such as our own types and what came from JSON.
func Encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// Digest returns a short hash of such values.
func Digest(values ...any) string {
	sum := sha256.Sum256([]byte(Encode(values)))
	return hex.EncodeToString(sum[:8])
}
