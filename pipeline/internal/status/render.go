package status

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
)

const maxMessage = 2048

// render returns the status that a result calls for. Conditions that are not ours stay.
func render(live crds.CapacityBufferStatus, p *result.Placed, template *corev1.PodTemplate, templateErr error, now time.Time) crds.CapacityBufferStatus {
	status := crds.CapacityBufferStatus{ProvisioningStrategy: new(p.Traits.Strategy), Conditions: live.DeepCopy().Conditions}
	if p.Granted != nil {
		count := min(p.Granted.Count, cmp.Or(p.Traits.MaxInjected, p.Granted.Count))
		status.Replicas, status.ReadyReplicas = new(int32(count)), new(int32(min(p.Outcome.Ready, count))) // Counts saturate at MaxInt32.
	}
	if template != nil {
		status.PodTemplateRef, status.PodTemplateGeneration = &crds.LocalObjectRef{Name: template.Name}, new(template.Generation)
	}
	available := Available(p)
	conditions := []metav1.Condition{available, ReadyForProvisioning(p, templateErr), limitedByQuotas(p)}
	if !p.Traits.FeedsInjector {
		conditions = append(conditions, provisioning(p, available))
	} else if !fedInjector(&live) {
		meta.RemoveStatusCondition(&status.Conditions, crds.ConditionProvisioning) // Ours, from another strategy.
	}
	setConditions(&status, p.Buffer.Generation, now, conditions...)
	return status
}

func setConditions(status *crds.CapacityBufferStatus, generation int64, now time.Time, conditions ...metav1.Condition) {
	for _, c := range conditions {
		c.ObservedGeneration, c.LastTransitionTime = generation, metav1.NewTime(now)
		meta.SetStatusCondition(&status.Conditions, c)
	}
}

func fedInjector(status *crds.CapacityBufferStatus) bool {
	return status.ProvisioningStrategy != nil && *status.ProvisioningStrategy == crds.StrategyActiveCapacity
}

// condition makes the message safe to print: parts of it are users' text.
func condition(kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	if len(message) > maxMessage {
		message = message[:maxMessage] + "..."
	}
	message = strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, strings.ToValidUTF8(message, ""))
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message}
}

// Available says whether a burst would schedule now and, if not, why.
func Available(p *result.Placed) metav1.Condition {
	is := func(status metav1.ConditionStatus, reason, message string) metav1.Condition {
		return condition(crds.ConditionAvailable, status, reason, message)
	}
	if p.Granted == nil {
		return is(metav1.ConditionFalse, crds.ReasonNotReadyForProvisioning, p.Problem.Message)
	}
	granted, ready := p.Granted.Count, p.Outcome.Ready
	message := fmt.Sprintf("%d of %d ready", ready, granted)
	if cut := cutBy(&p.Count); cut != "" {
		message += fmt.Sprintf(" (asked for %d, cut by %s)", p.Count.Asked, cut)
	}
	if p.Verdict.Detail != "" {
		message += ": " + p.Verdict.Detail
	}
	if ceiling := outOfReach(p); ceiling != "" {
		message += "; " + ceiling
	}
	if p.Granted.AllOrNothing && p.Count.CutByQuota != "" {
		message += "; under " + crds.AnnotationAllOrNothing + " it gets no part of what it asks for"
	}
	if p.Count.NoRequests {
		message += "; the pod requests nothing, so no room is kept for it (set resources.requests)"
	}
	if p.Problem != nil {
		message += "; holding what it had, because " + p.Problem.Message
	}
	reason := crds.ReasonRoomAvailable
	if p.Count.CutByQuota != "" {
		reason = crds.ReasonLimitedByQuotas
	} else if p.Count.CutByLimits != "" {
		reason = crds.ReasonLimitedByLimits
	}
	switch {
	case p.Stale != "":
		return is(metav1.ConditionUnknown, crds.ReasonStaleView, fmt.Sprintf("%d of %d were ready, but %s", ready, granted, p.Stale))
	case p.Count.Asked == 0:
		return is(metav1.ConditionTrue, crds.ReasonBufferEmpty, message+" ("+p.Count.Source+")")
	case granted == 0:
		return is(metav1.ConditionFalse, reason, message)
	case len(p.Outcome.Doubts) > 0 && p.Outcome.Short > 0:
		return is(metav1.ConditionFalse, cmp.Or(p.Verdict.Reason, crds.ReasonWaitingForNodes),
			message+"; more may be missing, since Headroom does not model "+strings.Join(p.Outcome.Doubts, ", or "))
	case len(p.Outcome.Doubts) > 0:
		return is(metav1.ConditionUnknown, crds.ReasonNotModelled, message+"; Headroom cannot vouch for it, since it does not model "+strings.Join(p.Outcome.Doubts, ", or "))
	case ready < granted:
		return is(metav1.ConditionFalse, cmp.Or(p.Verdict.Reason, crds.ReasonWaitingForNodes), message)
	default:
		return is(metav1.ConditionTrue, reason, message)
	}
}

// outOfReach says so if a ceiling keeps a buffer from the size that its target asks for.
func outOfReach(p *result.Placed) string {
	ceiling := "the maximum size"
	switch {
	case !p.Capped():
		return ""
	case p.Granted.Count < p.Count.ForTarget:
		ceiling = cutBy(&p.Count)
	case p.Verdict.Reason == crds.ReasonBudgetReached:
		ceiling = "the cap on spending"
	}
	return fmt.Sprintf("the target of %s is out of reach under %s", p.Count.Target, ceiling)
}

func cutBy(count *result.Count) string {
	if count.CutByLimits != "" && count.CutByQuota != "" {
		return count.CutByLimits + " and " + count.CutByQuota
	}
	return count.CutByLimits + count.CutByQuota
}

// ReadyForProvisioning says how the count came about, or what is wrong with the buffer.
func ReadyForProvisioning(p *result.Placed, templateErr error) metav1.Condition {
	is := func(status metav1.ConditionStatus, reason, message string) metav1.Condition {
		return condition(crds.ConditionReadyForProvisioning, status, reason, message)
	}
	switch problem := p.Problem; {
	// False would make Cluster Autoscaler's injector drop the room that the buffer is to hold.
	case problem != nil && p.Granted != nil && (problem.Reason == crds.ReasonTemporaryFailure || p.Traits.FeedsInjector):
		return is(metav1.ConditionUnknown, problem.Reason, problem.Message)
	case problem != nil:
		return is(metav1.ConditionFalse, problem.Reason, problem.Message)
	case templateErr != nil:
		return is(metav1.ConditionUnknown, crds.ReasonTemporaryFailure, templateErr.Error())
	}
	sentences := []string{fmt.Sprintf("Asked for %d (%s)", p.Count.Asked, p.Count.Source)}
	if cut := cutBy(&p.Count); cut != "" {
		sentences = append(sentences, fmt.Sprintf("Granted %d, cut by %s", p.Granted.Count, cut))
	}
	if ceiling := outOfReach(p); ceiling != "" {
		sentences = append(sentences, "So "+ceiling)
	}
	for _, more := range []string{p.Count.Next, p.Count.Warning} {
		if more != "" {
			sentences = append(sentences, more)
		}
	}
	return is(metav1.ConditionTrue, crds.ReasonAttributesSet, strings.Join(sentences, ". ")+".")
}

func limitedByQuotas(p *result.Placed) metav1.Condition {
	if p.Count.CutByQuota == "" {
		return condition(crds.ConditionLimitedByQuotas, metav1.ConditionFalse, crds.ReasonQuotasAllocated, "")
	}
	return condition(crds.ConditionLimitedByQuotas, metav1.ConditionTrue, crds.ReasonQuotasAllocated,
		fmt.Sprintf("Asked for %d and granted %d, cut by %s.", p.Count.Asked, p.Granted.Count, p.Count.CutByQuota))
}

func provisioning(p *result.Placed, available metav1.Condition) metav1.Condition {
	status, reason := available.Status, crds.ReasonRequiresNewCapacity
	switch {
	case p.Granted == nil:
		reason = crds.ReasonNotReadyForProvisioning
	// Kueue starts a gang on FitsExistingCapacity, and looks at no count.
	case p.Count.CutByQuota != "":
		status, reason = metav1.ConditionFalse, crds.ReasonLimitedByQuotas
	case p.Granted.Count == 0:
		status, reason = metav1.ConditionFalse, crds.ReasonBufferEmpty
	case status == metav1.ConditionTrue:
		reason = crds.ReasonFitsExistingCapacity
	case status == metav1.ConditionUnknown:
		reason = available.Reason
	}
	return condition(crds.ConditionProvisioning, status, reason, "")
}
