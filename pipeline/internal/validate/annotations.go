package validate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/demand"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/schedule"
	"github.com/headroom-operator/headroom/pipeline/internal/spelling"
	"github.com/headroom-operator/headroom/pipeline/internal/trim"
)

const (
	// maxAnnotations is more than there are settings, so a buffer with more has a mistake among those that are read.
	maxAnnotations   = 32
	maxValueBytes    = 16 << 10
	maxSelectorBytes = 4 << 10
	maxCost          = 1e12
	byteOrderMark    = "\ufeff"
)

var annotationKeys = []string{
	crds.AnnotationSchedule, crds.AnnotationUnit, crds.AnnotationPercentageOf,
	crds.AnnotationCountsPods, crds.AnnotationRefill, crds.AnnotationExpires,
	crds.AnnotationAllOrNothing, crds.AnnotationMaxHourlyCost, crds.AnnotationTarget, crds.AnnotationForPods,
}

// Annotations returns as much of a buffer's annotations as it takes to read its settings, or to refuse them.
// It adds a few of the others, since a provider may have settings of its own.
func Annotations(all map[string]string) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, trim.Few(trim.Annotations(all, func(key string) bool { return key != corev1.LastAppliedConfigAnnotation && !meantForUs(key) })))
	for _, key := range keysToRead(all) {
		value := all[key]
		if enough := len(byteOrderMark) + maxValueBytes + 1; len(value) > enough {
			value = strings.Clone(value[:enough])
		}
		if !slices.Contains(annotationKeys, key) {
			if _, exact := spelling.Nearest(key, annotationKeys); !exact {
				value = ""
			}
		}
		kept[key] = value
	}
	return kept
}

// keysToRead returns them in order. Of too many, it prefers those that are spelt rightly.
func keysToRead(all map[string]string) []string {
	var right, others []string
	for key := range all {
		if slices.Contains(annotationKeys, key) {
			right = append(right, key)
		} else if meantForUs(key) {
			others = append(others, key)
		}
	}
	slices.Sort(others)
	keys := slices.Concat(right, others[:min(len(others), maxAnnotations-len(right))])
	slices.Sort(keys)
	return keys
}

func readAnnotations(buffer *crds.CapacityBuffer) (result.Settings, *result.Problem) {
	var settings result.Settings
	invalid := func(key string, err error) (result.Settings, *result.Problem) {
		return settings, result.Problemf(crds.ReasonInvalidAnnotation, "annotation %s: %v", key, err)
	}
	// One mistake must not hide the annotations after it, since expires applies to the room that is kept.
	var first *result.Problem
	seen := map[string]string{}
	for _, key := range keysToRead(buffer.Annotations) {
		var err error
		name, exact := spelling.Nearest(key, annotationKeys)
		if !exact {
			err = fmt.Errorf("there is no such setting; did you mean %s?", name)
		} else if other, twice := seen[name]; twice {
			err = fmt.Errorf("it is also given as %s: remove one", other)
		} else {
			seen[name], err = key, set(&settings, buffer, name, strings.TrimPrefix(buffer.Annotations[key], byteOrderMark))
		}
		if err != nil && (name == crds.AnnotationAllOrNothing || name == crds.AnnotationMaxHourlyCost) && spelling.Close(strings.ToLower(key), name) {
			settings.UnreadLimit = name
		}
		if err != nil && first == nil {
			_, first = invalid(key, err)
		}
	}
	switch {
	case first != nil:
		return settings, first
	case settings.NeverRefill && settings.CountsPods == nil:
		return invalid(crds.AnnotationRefill, fmt.Errorf("never needs %s, to tell which pods use chunks up", crds.AnnotationCountsPods))
	case settings.Target > 0 && buffer.Spec.ScalableRef == nil && settings.ForPods == nil && settings.CountsPods == nil:
		return invalid(crds.AnnotationTarget, fmt.Errorf("there are no pods to count: say which are the buffer's with %s, such as app=runner", crds.AnnotationForPods))
	case settings.Target > 0 && settings.WholeNodes:
		return invalid(crds.AnnotationTarget, fmt.Errorf("it gives a number of pods, so it cannot go with %s: nodes; remove one", crds.AnnotationUnit))
	case settings.Target > 0 && settings.NeverRefill:
		return invalid(crds.AnnotationTarget, fmt.Errorf("it keeps refilling, so it cannot go with %s: never; remove one", crds.AnnotationRefill))
	case settings.OfPool && buffer.Spec.Percentage == nil:
		return invalid(crds.AnnotationPercentageOf, errors.New("pool needs spec.percentage"))
	case settings.WholeNodes && settings.CountsPods != nil:
		return invalid(crds.AnnotationUnit, fmt.Errorf("nodes cannot go with %s, since pods do not count as nodes: remove one", crds.AnnotationCountsPods))
	}
	return settings, nil
}

// meantForUs also catches a setting's name under a slip of the domain, such as headroom.io or hedroom.sh.
func meantForUs(key string) bool {
	domain, name, found := strings.Cut(strings.ToLower(key), "/")
	return found && (domain+"/" == crds.Prefix || spelling.Close(domain+"/", crds.Prefix) && slices.Contains(annotationKeys, crds.Prefix+name))
}

func set(settings *result.Settings, buffer *crds.CapacityBuffer, key, value string) (err error) {
	if len(value) > limitOf(key) {
		return fmt.Errorf("it is too long, and the limit is %d bytes: shorten it", limitOf(key))
	}
	switch key {
	case crds.AnnotationSchedule:
		settings.Schedule, err = schedule.Parse(value)
	case crds.AnnotationUnit:
		settings.WholeNodes, err = choose(value, "pods", "nodes")
	case crds.AnnotationPercentageOf:
		settings.OfPool, err = choose(value, "workload", "pool")
	case crds.AnnotationRefill:
		settings.NeverRefill, err = choose(value, "always", "never")
	case crds.AnnotationCountsPods:
		settings.CountsPods, err = parseSelector(value)
	case crds.AnnotationAllOrNothing:
		settings.AllOrNothing, err = choose(value, "false", "true")
	case crds.AnnotationMaxHourlyCost:
		settings.MaxHourlyCost, err = parseCost(value)
	case crds.AnnotationTarget:
		settings.Target, err = demand.ParseTarget(value)
	case crds.AnnotationForPods:
		settings.ForPods, err = parseSelector(value)
	case crds.AnnotationExpires:
		settings.Expires, err = parseExpiry(value, buffer.CreationTimestamp.Time)
	}
	return err
}

func limitOf(key string) int {
	if key == crds.AnnotationCountsPods || key == crds.AnnotationForPods {
		return maxSelectorBytes
	}
	return maxValueBytes
}

// choose reports whether value is other rather than usual.
func choose(value, usual, other string) (bool, error) {
	nearest, exact := spelling.Nearest(value, []string{other, usual})
	if !exact {
		return false, fmt.Errorf("%s is neither %s nor %s; did you mean %s?", spelling.Quote(value), usual, other, nearest)
	}
	return nearest == other, nil
}

func parseSelector(value string) (labels.Selector, error) {
	// The parser takes NUL for the end, which would widen the selector in silence.
	selector, err := labels.Parse(value)
	if err != nil || selector.Empty() || strings.ContainsRune(value, 0) {
		return nil, fmt.Errorf("%s is not a label selector: write it as for kubectl -l, such as app=runner,tier in (a,b)", spelling.Quote(value))
	}
	return selector, nil
}

func parseCost(value string) (*float64, error) {
	cost, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || !(cost >= 0 && cost <= maxCost) {
		return nil, fmt.Errorf("%s is not an amount: give a plain number such as 2.50, in the unit of %s", spelling.Quote(value), crds.AnnotationHourlyPrice)
	}
	return &cost, nil
}

func parseExpiry(value string, created time.Time) (time.Time, error) {
	if lifetime, err := schedule.ParseDuration(value); err == nil {
		return created.Add(lifetime), nil
	}
	if at, err := schedule.ParseTime(value, time.UTC); err == nil && !at.IsZero() {
		return at, nil
	}
	return time.Time{}, fmt.Errorf("%s is neither a time such as 2030-03-01T18:00:00Z nor a duration such as 4h or 2d", spelling.Quote(value))
}
