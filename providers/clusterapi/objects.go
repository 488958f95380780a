package clusterapi

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
)

// This file is the edge of the dynamic client. It reads each fact from wherever
// any flavour or version keeps it, so nothing else knows of either.

const (
	kindDeployment = "MachineDeployment"
	kindSet        = "MachineSet"
	kindPool       = "MachinePool"
	kindMachine    = "Machine"
	kindCluster    = "Cluster"

	annotationPaused = "cluster.x-k8s.io/paused"
)

var allKinds = []string{kindDeployment, kindSet, kindPool, kindMachine, kindCluster}

type clusterID struct{ namespace, name string }

func (c clusterID) String() string { return c.namespace + "/" + c.name }

// scalable is a MachineDeployment, a MachineSet or a MachinePool.
type scalable struct {
	metav1.ObjectMeta
	apiVersion, kind string
	cluster          clusterID
	// deployment is the MachineDeployment that owns a MachineSet.
	deployment types.UID

	replicas       int64
	hasReplicas    bool
	statusReplicas int64
	// observed says that the controller has seen the present spec.
	observed           bool
	revision           int64
	paused, rollingOut bool
	// mirrored says that OpenShift keeps the live copy under another API.
	mirrored bool

	infra infraRef
	// hardware stands for the kind of machine that the template makes.
	hardware    string
	nodeLabels  map[string]string
	nodeTaints  []corev1.Taint
	providerIDs []string

	settings settings
	books    books
}

func (o *scalable) id() string { return o.kind + "/" + o.Namespace + "/" + o.Name }

func (o *scalable) reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: o.apiVersion, Kind: o.kind, Namespace: o.Namespace, Name: o.Name, UID: o.UID}
}

type infraRef struct{ group, kind, name string }

type machine struct {
	metav1.ObjectMeta
	cluster    clusterID
	owner      types.UID
	ownerKind  string
	providerID string
	nodeName   string
	nodeUID    types.UID
	// failure is what the machine's controller has said, if it has given up.
	failure                    string
	ourMark, foreignMark, hook bool

	// linked is the one part that changes, under the provider's lock.
	linked link
}

func (m *machine) deleting() bool { return m.DeletionTimestamp != nil }

type cluster struct {
	metav1.ObjectMeta
	paused bool
	// fixed holds the topology's entries that set replicas, as kind/name.
	fixed map[string]bool
}

func (k keys) clusterOf(u *unstructured.Unstructured) clusterID {
	labels := u.GetLabels()
	return clusterID{u.GetNamespace(), cmp.Or(fields(u.Object).text("spec.clusterName"), labels[k.clusterName], labels[k.openShiftCluster])}
}

func (k keys) readScalable(u *unstructured.Unstructured) *scalable {
	f := fields(u.Object)
	o := &scalable{ObjectMeta: identityOf(u), apiVersion: u.GetAPIVersion(), kind: u.GetKind(), cluster: k.clusterOf(u)}
	o.Labels, o.Annotations = u.GetLabels(), u.GetAnnotations()
	delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	o.deployment, _ = ownerOf(u, kindDeployment)

	o.replicas, o.hasReplicas = f.number("spec.replicas")
	o.statusReplicas, _ = f.number("status.replicas")
	generation, reported := f.number("status.observedGeneration")
	o.observed = !reported || generation >= o.Generation
	o.revision, _ = strconv.ParseInt(cmp.Or(o.Annotations["machinedeployment.clusters.x-k8s.io/revision"],
		o.Annotations["machinedeployment.clusters.k8s.io/revision"]), 10, 64)
	_, o.paused = o.Annotations[annotationPaused]
	o.paused, o.rollingOut = o.paused || f.condition("Paused"), f.condition("RollingOut")
	authority := f.text("status.authoritativeAPI")
	o.mirrored = authority != "" && authority != "MachineAPI"

	ref := "spec.template.spec.infrastructureRef."
	group, _, _ := strings.Cut(cmp.Or(f.text(ref+"apiGroup"), f.text(ref+"apiVersion")), "/")
	o.infra = infraRef{group: group, kind: f.text(ref + "kind"), name: f.text(ref + "name")}
	o.hardware = digest(o.infra.kind, o.infra.name, f.text("spec.template.spec.failureDomain"), f.at("spec.template.spec.providerSpec"))
	o.nodeLabels = nodeLabels(f.texts("spec.template.metadata.labels"), f.texts("spec.template.spec.metadata.labels"))
	for _, t := range f.items("spec.template.spec.taints") {
		o.nodeTaints = append(o.nodeTaints, corev1.Taint{Key: t.text("key"), Value: t.text("value"), Effect: corev1.TaintEffect(t.text("effect"))})
	}
	o.providerIDs, _, _ = unstructured.NestedStringSlice(f, "spec", "providerIDList")
	if o.deployment == "" { // A MachineSet gets copies of its deployment's annotations.
		o.settings = k.readSettings(o)
		o.books = readBooks(o) // They are good only with the settings' digest.
	}
	return o
}

func (k keys) readMachine(u *unstructured.Unstructured) *machine {
	f, annotations := fields(u.Object), u.GetAnnotations()
	m := &machine{
		ObjectMeta: identityOf(u), cluster: k.clusterOf(u), providerID: f.text("spec.providerID"),
		nodeName: f.text("status.nodeRef.name"), nodeUID: types.UID(f.text("status.nodeRef.uid")),
		failure: cmp.Or(f.text("status.failureMessage"), f.text("status.errorMessage"), f.text("status.failureReason"), f.text("status.errorReason")),
	}
	m.owner, m.ownerKind = ownerOf(u, kindSet, kindPool)
	if m.failure == "" && f.text("status.phase") == "Failed" {
		m.failure = "its phase is Failed"
	}
	mark, marked := annotations[k.deleteMachine]
	m.ourMark = mark == crds.DeleteMachineValue
	m.foreignMark = marked && !m.ourMark
	_, m.hook = annotations[crds.AnnotationDrainHook]
	return m
}

// same reports whether an update changes nothing that a survey reads.
func (m *machine) same(o *machine) bool {
	return m.UID == o.UID && m.deleting() == o.deleting() && m.cluster == o.cluster && m.owner == o.owner &&
		m.providerID == o.providerID && m.nodeName == o.nodeName && m.failure == o.failure &&
		m.ourMark == o.ourMark && m.foreignMark == o.foreignMark && m.hook == o.hook
}

func readCluster(u *unstructured.Unstructured) *cluster {
	f := fields(u.Object)
	c := &cluster{ObjectMeta: identityOf(u), fixed: map[string]bool{}}
	_, annotated := u.GetAnnotations()[annotationPaused]
	c.paused = annotated || f.at("spec.paused") == true
	for kind, path := range map[string]string{kindDeployment: "machineDeployments", kindPool: "machinePools"} {
		for _, entry := range f.items("spec.topology.workers." + path) {
			_, c.fixed[kind+"/"+entry.text("name")] = entry.number("replicas")
		}
	}
	return c
}
