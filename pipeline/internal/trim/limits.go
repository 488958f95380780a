package trim

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// The limits of a buffer's pod, after trimming. docs/limits.md states them.
const (
	maxBytes         = 64 << 10
	maxContainers    = 256
	maxLabels        = 256
	maxTolerations   = 256
	maxNodeRules     = 256
	maxAffinityTerms = 64
	maxSpread        = 32
	maxDeviceClaims  = 64
	maxHostPorts     = 2048
	maxResourceNames = 64
	// MaxVolumes counts a StatefulSet's claim templates too.
	MaxVolumes = 256
)

// Checked is Template for one that is within the limits. It refuses a long list before it copies anything.
func Checked(whole *corev1.PodTemplateSpec, ranges []*corev1.LimitRange) (*corev1.PodTemplateSpec, error) {
	if err := checkUntrimmed(&corev1.Pod{ObjectMeta: whole.ObjectMeta, Spec: whole.Spec}); err != nil {
		return nil, err
	}
	kept := Template(whole)
	pod := &corev1.Pod{ObjectMeta: kept.ObjectMeta, Spec: kept.Spec}
	pod.ResourceVersion = ""
	if err := Check(pod, ranges); err != nil {
		return nil, err
	}
	return kept, nil
}

// Check names the first limit that a trimmed pod is past. It counts the resources that the ranges would give each container.
func Check(pod *corev1.Pod, ranges []*corev1.LimitRange) error {
	spec := &pod.Spec
	return cmp.Or(
		checkUntrimmed(pod),
		atMost(maxNodeRules, nodeRules(spec), "requirements in its node selector and node affinity"),
		atMost(MaxVolumes, len(spec.Volumes), "volume claims and disks"),
		atMost(maxHostPorts, hostPorts(spec), "host ports"),
		atMost(maxResourceNames, resourceNames(spec, ranges), "kinds of resource, with the defaults of its LimitRanges"),
		atMost(maxBytes, pod.Size(), "bytes in the fields that scheduling reads, such as labels, selectors and affinity"),
	)
}

// checkUntrimmed checks the lists that trimming makes no shorter.
func checkUntrimmed(pod *corev1.Pod) error {
	spec := &pod.Spec
	return cmp.Or(
		atMost(maxContainers, len(spec.Containers)+len(spec.InitContainers), "containers"),
		atMost(maxLabels, len(pod.Labels), "labels"),
		atMost(maxTolerations, len(spec.Tolerations), "tolerations"),
		atMost(maxAffinityTerms, affinityTerms(spec.Affinity), "terms of pod affinity and anti-affinity"),
		atMost(maxSpread, len(spec.TopologySpreadConstraints), "topology spread constraints"),
		atMost(maxDeviceClaims, len(spec.ResourceClaims), "resource claims"),
	)
}

// DecodedBytes estimates the memory of a trimmed pod. Short strings and quantities
// take several times their encoded size, and each container has two maps however little it requests.
func DecodedBytes(pod *corev1.Pod) int {
	return 8*pod.Size() + (len(pod.Spec.Containers)+len(pod.Spec.InitContainers))*2<<10
}

func atMost(most, has int, what string) error {
	if has > most {
		return fmt.Errorf("the pod has more than %d %s, which is the limit", most, what)
	}
	return nil
}

func nodeRules(spec *corev1.PodSpec) int {
	count := len(spec.NodeSelector)
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return count
	}
	add := func(term corev1.NodeSelectorTerm) { count += max(len(term.MatchExpressions)+len(term.MatchFields), 1) }
	if required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			add(term)
		}
	}
	for _, term := range spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		add(term.Preference)
	}
	return count
}

func affinityTerms(affinity *corev1.Affinity) (count int) {
	if affinity == nil {
		return 0
	}
	if a := affinity.PodAffinity; a != nil {
		count += len(a.RequiredDuringSchedulingIgnoredDuringExecution) + len(a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		count += len(a.RequiredDuringSchedulingIgnoredDuringExecution) + len(a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return count
}

func hostPorts(spec *corev1.PodSpec) (count int) {
	for _, containers := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			count += len(containers[i].Ports)
		}
	}
	return count
}

// resourceNames stops counting once it is past the limit.
func resourceNames(spec *corev1.PodSpec, ranges []*corev1.LimitRange) int {
	names := sets.New[corev1.ResourceName]()
	add := func(lists ...corev1.ResourceList) {
		for _, list := range lists {
			for name := range list {
				if names.Len() > maxResourceNames {
					return
				}
				names.Insert(name)
			}
		}
	}
	if add(spec.Overhead); spec.Resources != nil {
		add(spec.Resources.Requests, spec.Resources.Limits)
	}
	for _, containers := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			add(containers[i].Resources.Requests, containers[i].Resources.Limits)
		}
	}
	for _, limitRange := range ranges {
		for _, item := range limitRange.Spec.Limits {
			if item.Type == corev1.LimitTypeContainer {
				add(item.Default, item.DefaultRequest)
			}
		}
	}
	return names.Len()
}
