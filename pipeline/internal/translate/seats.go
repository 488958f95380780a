package translate

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit"
)

// maxRemembered keeps the annotation well under the API's limit. Past it, every chunk counts as used.
const maxRemembered = 10_000

// used is how many pods have had a chunk under "refill: never". It is stored on
// the managed PodTemplate, which lives exactly as long as the buffer.
type used struct {
	Count int64 `json:"count"`
	// Pods stands for the counted pods that still exist, so that none is counted twice.
	Pods []string `json:"pods,omitempty"`
}

// lessSeats takes from size the pods that count towards it.
func (j *job) lessSeats(d *draft, size term) term {
	selector := j.settings.CountsPods
	j.readsPods(selector)
	var seated int64
	var counted []*fit.Pod
	j.Cluster.Read(func(view fit.View) {
		for pod := range view.Pods(j.key.Namespace, selector) {
			if pod.Bound && !pod.Ended {
				seated++
			}
			// A pod may have come and ended while Headroom was down; one older than the buffer used none of it.
			if pod.Bound && (!pod.Ended || pod.Created >= j.buffer.CreationTimestamp.Unix()) {
				counted = append(counted, pod)
			}
		}
	})
	taken, how := seated, "in use"
	if j.settings.NeverRefill {
		taken, how = j.countUsed(d, counted), "used and never refilled"
	}
	left := max(size.count-taken, 0)
	d.seats = &fit.Seats{Selector: selector, Total: size.count - (taken - seated)}
	return term{left, fmt.Sprintf("%d from %s, less %d %s", size.count, size.source, taken, how)}
}

func (j *job) countUsed(d *draft, pods []*fit.Pod) int64 {
	if j.used == nil {
		j.used = &used{}
		if managed := j.Caches.ManagedTemplate(j.buffer); managed != nil && managed.Annotations[crds.AnnotationUsed] != "" {
			if err := json.Unmarshal([]byte(managed.Annotations[crds.AnnotationUsed]), j.used); err != nil || j.used.Count < 0 {
				j.used = &used{Count: maxCount} // What cannot be read must not be bought again.
			}
		}
	}
	present := map[string]bool{}
	for _, pod := range pods {
		sum := sha256.Sum256([]byte(pod.UID))
		present[base64.RawURLEncoding.EncodeToString(sum[:9])] = true
	}
	newcomers := len(present)
	for _, known := range j.used.Pods {
		if present[known] {
			newcomers--
		}
	}
	j.used = &used{Count: min(min(j.used.Count, maxCount)+int64(newcomers), maxCount), Pods: slices.Sorted(maps.Keys(present))}
	if len(present) > maxRemembered {
		j.used = &used{Count: maxCount}
	}
	encoded, _ := json.Marshal(j.used) // Numbers and strings always encode.
	d.stored[crds.AnnotationUsed] = string(encoded)
	return j.used.Count
}
