package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// checkTime is how long a status may take to be as expected.
const checkTime = 15 * time.Second

// A feature is something that Headroom must keep up with under churn. Each of its functions may be nil.
type feature struct {
	// edit changes the buffer of the ith service. It picks the same buffers whichever other features are on.
	edit func(i int, pod *corev1.PodSpec, buffer *crds.CapacityBuffer)
	// prepare runs before Headroom starts, and stir during the churn.
	prepare func(context.Context, *world) error
	stir    func(ctx context.Context, w *world, done <-chan struct{}) error
	// check shows that the feature was in play. It runs after the churn, so it may add buffers.
	check func(context.Context, *session) error
}

// A variant is a set of features.
type variant struct {
	name     string
	features []*feature
	// others names the contenders that are measured besides Headroom. The release lacks most of the features.
	others []string
	// pending has each new pod wait for a node until the next comes.
	pending bool
}

// variants are played in this order. Devices come last, because they stay in the world.
var variants = []variant{
	{name: "plain", others: []string{releaseName, autoscalerName}},
	{name: "spread", others: []string{releaseName}, features: []*feature{spread}},
	{name: "pending", others: []string{releaseName}, pending: true},
	{name: "affinity", features: []*feature{affinity}},
	{name: "namespaces", features: []*feature{acrossNamespaces}},
	{name: "sizing", features: []*feature{sizing}},
	{name: "consolidation", features: []*feature{consolidation}},
	{name: "devices", features: []*feature{devices}},
	{name: "mixed", features: []*feature{affinity, acrossNamespaces, sizing, consolidation, devices}},
}

func variantNames() (names []string) {
	for _, v := range variants {
		names = append(names, v.name)
	}
	return names
}

func (v variant) suits(c contender) bool {
	return c.name == headroomName || slices.Contains(v.others, c.name)
}

func (v variant) prepare(ctx context.Context, w *world) (err error) {
	for _, f := range v.features {
		if f.prepare != nil {
			err = errors.Join(err, f.prepare(ctx, w))
		}
	}
	return err
}

func (v variant) check(ctx context.Context, s *session) (err error) {
	for _, f := range v.features {
		if f.check != nil {
			err = errors.Join(err, f.check(ctx, s))
		}
	}
	return err
}

func selecting(app, topology string) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{TopologyKey: topology, LabelSelector: metav1.SetAsLabelSelector(map[string]string{"app": app})}
}

func inAnyNamespace(term corev1.PodAffinityTerm) corev1.PodAffinityTerm {
	term.NamespaceSelector = &metav1.LabelSelector{}
	return term
}

func near(term corev1.PodAffinityTerm) *corev1.Affinity {
	return &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term}}}
}

func apartFrom(term corev1.PodAffinityTerm) *corev1.Affinity {
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term}}}
}

// spread has the buffers by turns spread over zones or kept one to a host.
var spread = &feature{edit: func(i int, pod *corev1.PodSpec, _ *crds.CapacityBuffer) {
	own := selecting(serviceName(i), corev1.LabelHostname)
	if i%2 == 1 {
		pod.Affinity = apartFrom(own)
		return
	}
	pod.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
		{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: own.LabelSelector},
	}
}}

// affinity keeps a fifth of the buffers in the zones of another service of their namespace.
var affinity = &feature{
	edit: func(i int, pod *corev1.PodSpec, _ *crds.CapacityBuffer) {
		if i%5 == 0 {
			pod.Affinity = near(selecting(serviceName(i+namespaces), corev1.LabelTopologyZone))
		}
	},
	check: func(ctx context.Context, s *session) error {
		pod := podSpec(busyPool(0), "cpu=1m")
		pod.Affinity = near(selecting(serviceName(0), corev1.LabelTopologyZone))
		return s.probe(ctx, "near-a-stranger", pod, 1, 0)
	},
}

// acrossNamespaces gives a fifth of the buffers, by turns, affinity or anti-affinity to a service that is sought in all namespaces.
var acrossNamespaces = &feature{
	edit: func(i int, pod *corev1.PodSpec, _ *crds.CapacityBuffer) {
		switch i % 10 {
		case 1:
			pod.Affinity = near(inAnyNamespace(selecting(serviceName(i+1), corev1.LabelTopologyZone)))
		case 6:
			pod.Affinity = apartFrom(inAnyNamespace(selecting(serviceName(i+1), corev1.LabelHostname)))
		}
	},
	check: func(ctx context.Context, s *session) error {
		pod := podSpec(busyPool(0), "cpu=1m")
		pod.Affinity = near(inAnyNamespace(selecting(serviceName(0), corev1.LabelTopologyZone)))
		return s.probe(ctx, "near-another-namespace", pod, 1, 1)
	},
}

var countedStart = regexp.MustCompile(`(?m)^headroom_buffer_pod_starts_total\{.*\} [1-9]`)

// sizing has a fifth of the buffers size themselves by the pods of their service, which the churn brings.
var sizing = &feature{
	edit: func(i int, _ *corev1.PodSpec, buffer *crds.CapacityBuffer) {
		if i%5 == 2 {
			buffer.Annotations = map[string]string{crds.AnnotationTarget: "95%", crds.AnnotationForPods: "app=" + serviceName(i)}
		}
	},
	check: func(ctx context.Context, s *session) error {
		if metrics, err := lab.Get(ctx, s.url+"/metrics"); err != nil || !countedStart.MatchString(metrics) {
			return errors.Join(errors.New("no buffer has counted the start of a pod"), err)
		}
		return s.awaitBuffers(ctx, "", func(b *crds.CapacityBuffer) bool {
			return b.Annotations[crds.AnnotationTarget] == "" || slices.ContainsFunc(b.Status.Conditions, func(c metav1.Condition) bool {
				return strings.Contains(c.Message, "the target of 95%")
			})
		}, "does not go by its target")
	},
}

// awaitRoom makes sure that the features are timed on buffers that have their room, and are not refused or ignored.
func (s *session) awaitRoom(ctx context.Context) error {
	if len(s.variant.others) > 0 {
		return nil
	}
	return s.awaitBuffers(ctx, "", func(b *crds.CapacityBuffer) bool {
		return b.Namespace == probeSpace || meta.IsStatusConditionTrue(b.Status.Conditions, crds.ConditionAvailable)
	}, "is not available")
}

// probe adds a buffer whose number of ready chunks shows that a rule is applied.
func (s *session) probe(ctx context.Context, name string, pod corev1.PodSpec, replicas, ready int32) error {
	if err := errors.Join(s.addTemplate(ctx, probeSpace, name, pod), s.addBuffer(ctx, probeSpace, name, name, replicas)); err != nil {
		return err
	}
	return s.awaitBuffers(ctx, probeSpace, func(b *crds.CapacityBuffer) bool {
		available := meta.FindStatusCondition(b.Status.Conditions, crds.ConditionAvailable)
		return b.Name != name ||
			available != nil && available.Status != metav1.ConditionUnknown && b.Status.ReadyReplicas != nil && *b.Status.ReadyReplicas == ready
	}, fmt.Sprintf("should have %d chunks ready", ready))
}

// awaitBuffers waits until every buffer of the namespace is right.
func (w *world) awaitBuffers(ctx context.Context, namespace string, right func(*crds.CapacityBuffer) bool, complaint string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	return lab.Await(ctx, func(ctx context.Context) error {
		list, err := w.Buffers(namespace).List(ctx, everyObject)
		if err != nil {
			return err
		}
		for _, b := range list.Items {
			if !right(&b) {
				return fmt.Errorf("the buffer %s %s: %v", b.Name, complaint, b.Status.Conditions)
			}
		}
		return nil
	})
}
