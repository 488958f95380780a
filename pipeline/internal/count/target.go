package count

import (
	"math"
	"regexp"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/schedule"
)

// Sized is the size that a buffer's history asks for, why, and when that may change.
type Sized struct {
	Chunks  int64
	Why     string
	Changes time.Time
}

func percent(share float64) string {
	return strconv.FormatFloat(math.Round(share*1e6)/1e4, 'f', -1, 64) + "%"
}

// raiseToTarget returns what the history asks for, or the floor if that is more. Running pods do not count against the former, which is spare room.
func (s *Size) raiseToTarget(in *Input, floor term) term {
	target := percent(in.Settings.Target)
	s.Why.Target, s.Why.ForTarget, s.Changes = target, in.Sized.Chunks, schedule.Earliest(s.Changes, in.Sized.Changes)
	if in.Sized.Chunks == 0 {
		return term{floor.count, floor.source + "; the target of " + target + " asks for no more, since " + in.Sized.Why}
	}
	if s.Active = true; s.Seats != nil {
		s.Seats.Least = in.Sized.Chunks
	}
	if in.Sized.Chunks <= floor.count {
		return term{floor.count, floor.source + ", which is enough for the target of " + target}
	}
	s.Why.Next = "" // The schedule does not know what the history will ask for.
	return term{in.Sized.Chunks, "for the target of " + target + ", since " + in.Sized.Why}
}

// sizedInMessage matches how ReadyForProvisioning tells of a size that a target has set. Its groups are the count, the target and the cause.
var sizedInMessage = regexp.MustCompile(`^Asked for (\d+) \(for the target of ([\d.]+%), since ([^)]*)\)`)

// RecallSized returns the size that the buffer's status says that the same target has set, or nil.
func RecallSized(buffer *crds.CapacityBuffer, target float64) *Sized {
	ready := meta.FindStatusCondition(buffer.Status.Conditions, crds.ConditionReadyForProvisioning)
	if ready == nil {
		return nil
	}
	// The message of a passing failure has taken the place of that about the size.
	if ready.Reason == crds.ReasonTemporaryFailure && buffer.Status.Replicas != nil {
		return &Sized{Chunks: int64(*buffer.Status.Replicas), Why: "it had that size before a passing failure"}
	}
	said := sizedInMessage.FindStringSubmatch(ready.Message)
	if said == nil || said[2] != percent(target) {
		return nil
	}
	chunks, err := strconv.ParseInt(said[1], 10, 32)
	if err != nil {
		return nil
	}
	return &Sized{Chunks: chunks, Why: said[3]}
}
