package suite

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// statefulSetWithClaim has no replicas; each would claim a volume of the class.
func statefulSetWithClaim(f *Fixture, class string) BufferEdit {
	f.T.Helper()
	shape := f.Shape("cpu=1", ofApp("db"))
	shape.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	f.Apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 0, selector: {matchLabels: {app: db}}, template: %s,
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], storageClassName: %s, resources: {requests: {storage: 1Gi}}}}]}}`,
		inlineJSON(f, shape), class))
	return OfWorkload("apps", "StatefulSet", "db")
}

// roomInTheWrongZone gives zone a a large idle node and a preferred group, and zone b only a group.
func roomInTheWrongZone(f *Fixture) (a, b *Group) {
	f.T.Helper()
	inA, inB := Machine("cpu=16,memory=64Gi"), Machine(fourCPUs)
	inA.Labels, inB.Labels = map[string]string{corev1.LabelTopologyZone: "a"}, map[string]string{corev1.LabelTopologyZone: "b"}
	f.Node(inA)
	return f.Group(lab.GroupSpec{Max: 5, Machine: inA, Annotations: map[string]string{crds.AnnotationPriority: "10"}}), f.Group(lab.GroupSpec{Max: 5, Machine: inB})
}

func TestABoundVolumeKeepsTheRoomInItsZone(t *testing.T) {
	f := Shared(t)
	a, b := roomInTheWrongZone(f)
	shape := f.Shape("cpu=1", mounting("data"))
	buffer := f.BufferOf("web", 3, shape)
	f.WantMentions(buffer.AwaitCondition(crds.ConditionAvailable, metav1.ConditionUnknown, crds.ReasonNotModelled).Message, "claim data")

	f.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany],
  csi: {driver: example.com, volumeHandle: data}, claimRef: {namespace: %[1]s, name: data},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}`, f.Namespace))
	f.KubectlHere("wait", "pv/"+f.Namespace, "--for=jsonpath={.status.phase}=Available", "--timeout=1m")
	f.Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteMany], storageClassName: "", volumeName: %s, resources: {requests: {storage: 1Gi}}}}`, f.Namespace))
	buffer.AwaitAvailable()
	a.WantSizes(0)
	b.WantSizes(0, 1)
	f.AwaitRunning(f.Pods(3, shape)...)
}

func TestAStorageClassKeepsTheRoomInItsZones(t *testing.T) {
	f := Shared(t)
	a, b := roomInTheWrongZone(f)
	f.Apply(fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: example.com, volumeBindingMode: WaitForFirstConsumer,
  allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [b, c]}]}]}`, f.Namespace))
	f.Buffer("db", statefulSetWithClaim(f, f.Namespace), Replicas(6)).AwaitAvailable()
	a.WantSizes(0)
	b.WantSizes(0, 2)
}
