package suite

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// Shape returns a pod that runs only in the test's pool, with one container
// whose requests are such as "cpu=1,memory=1Gi".
func (f *Fixture) Shape(requests string, edits ...func(*corev1.PodTemplateSpec)) corev1.PodTemplateSpec {
	resources := corev1.ResourceRequirements{Requests: lab.Resources(requests)}
	// The API server wants an extended resource's limit to equal its request.
	if gpus, ok := resources.Requests[lab.GPU]; ok {
		resources.Limits = corev1.ResourceList{lab.GPU: gpus}
	}
	shape := corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		NodeSelector: map[string]string{PoolKey: f.Pool},
		Tolerations:  []corev1.Toleration{{Key: PoolKey, Value: f.Pool, Effect: corev1.TaintEffectNoSchedule}},
		Containers:   []corev1.Container{{Name: "app", Image: "app", Resources: resources}},
	}}
	for _, edit := range edits {
		edit(&shape)
	}
	return shape
}

// Template creates a PodTemplate.
func (f *Fixture) Template(name string, shape corev1.PodTemplateSpec) *corev1.PodTemplate {
	f.T.Helper()
	template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: name}, Template: shape}
	template, err := f.Kube.CoreV1().PodTemplates(f.Namespace).Create(f.T.Context(), template, metav1.CreateOptions{})
	f.Check(err)
	return template
}

func ofApp(app string) func(*corev1.PodTemplateSpec) {
	return func(shape *corev1.PodTemplateSpec) { shape.Labels = map[string]string{"app": app} }
}

func setTemplateCPU(f *Fixture, name, cpu string) {
	f.T.Helper()
	patch := `{"template": {"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "` + cpu + `"}}}]}}}`
	_, err := f.Kube.CoreV1().PodTemplates(f.Namespace).Patch(f.T.Context(), name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{})
	f.Check(err)
}

var webPods = metav1.SetAsLabelSelector(map[string]string{"app": "web"})

// onePer makes a shape a web pod that keeps away from the others in its domain.
func onePer(topologyKey string, matchLabelKeys ...string) func(*corev1.PodTemplateSpec) {
	return func(shape *corev1.PodTemplateSpec) {
		ofApp("web")(shape)
		shape.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: topologyKey, LabelSelector: webPods, MatchLabelKeys: matchLabelKeys}},
		}}
	}
}

// spreadOverZones makes a shape a web pod with a hard skew of one.
func spreadOverZones(shape *corev1.PodTemplateSpec) {
	ofApp("web")(shape)
	shape.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
		{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: webPods},
	}
}

func mounting(claim string) func(*corev1.PodTemplateSpec) {
	return func(shape *corev1.PodTemplateSpec) {
		shape.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}}}
	}
}

// PriorityClass creates a class, waits until admission knows it, and returns the edit that gives it to a shape.
func (f *Fixture) PriorityClass(name string, value int32, policy corev1.PreemptionPolicy) func(*corev1.PodTemplateSpec) {
	f.T.Helper()
	name = f.Namespace + "-" + name
	f.Apply(fmt.Sprintf("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d, preemptionPolicy: %s}", name, value, policy))
	edit := func(shape *corev1.PodTemplateSpec) { shape.Spec.PriorityClassName = name }
	f.Eventually(func(ctx context.Context) error {
		_, err := dryRunPod(ctx, f, f.Shape("", edit))
		return err
	})
	return edit
}
