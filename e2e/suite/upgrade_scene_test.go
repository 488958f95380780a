package suite

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// sceneArgs keep time out of the scene, so that a recording of it means the same in any year.
var sceneArgs = []string{"--scale-down-delay=0s", "--provision-timeout=438000h", "--initial-node-group-backoff-duration=438000h"}

// A scene is a cluster in which an operator has stored all that it can. Each of
// its parts has a namespace and a pool of that name, a buffer "web" and perhaps a group:
//
//	bought    two machines were bought, beside one that was there before
//	coming    a machine is on the way
//	kept      a pod keeps a bought machine that no buffer needs
//	small     the node was smaller than advertised, and went back
//	dead      the machine failed and went back, and the group is backed off
//	failing   the same, but stopped before the group's replicas are lowered
//	marked    a give-back is stopped before the replicas are lowered
//	draining  a give-back is stopped before the drain hook is lifted
//	gang      three chunks are used under "refill: never", and one of the pods has gone
//	pause     placeholders run, for a shape with every rule that they keep
//	injected  a Deployment's buffer feeds Cluster Autoscaler
//	sampled   a custom kind's shape comes from a pod that has gone
type scene struct {
	*Fixture
	parts   map[string]*Fixture
	groups  map[string]*Group
	buffers map[string]*Buffer
	// original is the node of "bought" that Headroom did not buy.
	original corev1.Node
	keeper   *corev1.Pod
}

func newScene(f *Fixture) *scene {
	return &scene{Fixture: f, parts: map[string]*Fixture{}, groups: map[string]*Group{}, buffers: map[string]*Buffer{}}
}

// part has a fixed name, since the lab is the test's own.
func (s *scene) part(name string) *Fixture {
	s.T.Helper()
	if s.parts[name] == nil {
		s.Check(s.EnsureNamespace(s.T.Context(), name))
		s.parts[name] = &Fixture{Lab: s.Lab, T: s.T, Namespace: name, Pool: name, exclusive: true}
		s.T.Cleanup(s.parts[name].tearDown)
	}
	return s.parts[name]
}

func (s *scene) group(part string, spec lab.GroupSpec) *Group {
	s.T.Helper()
	spec.Name, spec.Max = "group", 10
	s.groups[part] = s.part(part).Group(spec)
	return s.groups[part]
}

func (s *scene) buffer(part string, replicas int32, requests string, edits ...BufferEdit) {
	s.T.Helper()
	s.buffers[part] = s.part(part).BufferOf("web", replicas, s.part(part).Shape(requests), edits...)
}

// playScene has a binary bring the scene about. The operator is left running.
func playScene(f *Fixture, binary string) *scene {
	f.T.Helper()
	s := newScene(f)
	requests, kubeconfig := f.proxyFor(f.OperatorKubeconfig)
	f.StartOperatorWith(lab.OperatorOptions{Binary: binary, Args: append([]string{"--kubeconfig", kubeconfig}, sceneArgs...)})

	s.addGroups()
	// Each give-back stays where it is because the write that would move it on is refused.
	decrement := func(body string) bool { return setsReplicas(body) && strings.Contains(body, "leaving") }
	failing := requests.Refuse(patchOf("machinesets", s.groups["failing"], decrement))
	// A release may begin that give-back from a plan that is older than the back-off, and would then store the back-off only with the decrement.
	requests.Refuse(patchOf("machinesets", s.groups["failing"], func(body string) bool {
		return strings.Contains(body, "leaving") && !strings.Contains(body, "backoff")
	}))
	marked := requests.Refuse(patchOf("machinesets", s.groups["marked"], decrement))
	draining := requests.Refuse(patchOf("machines", s.groups["draining"], containing(`headroom":null`)))
	for _, part := range []string{"coming", "kept", "dead", "failing", "marked", "draining"} {
		s.buffer(part, 1, "cpu=3")
	}
	s.buffer("small", 1, "cpu=6")
	s.useChunks()
	s.runPlaceholders()
	s.referToWorkloads()
	s.original = s.groups["bought"].AwaitAtRest(1, 0)[0]
	s.buffer("bought", 3, "cpu=3")

	failMachine(s.groups["dead"])
	failMachine(s.groups["failing"])
	s.buffers["kept"].AwaitAvailable()
	s.keeper = s.part("kept").PodOn(s.groups["kept"].AwaitNodes(1)[0].Name, "cpu=1")
	for _, part := range []string{"kept", "marked", "draining"} {
		s.buffers[part].AwaitAvailable()
		s.groups[part].AwaitProtected(1)
		s.buffers[part].Update(Replicas(0))
	}
	s.addStaticPods()
	letFailedMachineGo(s.groups["dead"])
	awaitStopped(f, failing)
	awaitStopped(f, marked)
	awaitStopped(f, draining)
	s.awaitStanding()
	return s
}

func (s *scene) addGroups() {
	s.T.Helper()
	priced := Machine(fourCPUs + ",ephemeral-storage=100Gi,pods=50,nvidia.com/gpu=1")
	priced.Reserved, priced.Labels = lab.Resources("cpu=100m"), map[string]string{corev1.LabelTopologyZone: "a"}
	s.part("bought").DaemonSet("agent", s.part("bought").Shape("cpu=100m"))
	s.group("bought", lab.GroupSpec{Replicas: 1, Machine: priced, Annotations: map[string]string{crds.AnnotationHourlyPrice: "2"}})
	s.group("dead", lab.GroupSpec{Machine: HeldMachine(fourCPUs)})
	s.group("small", lab.GroupSpec{Machine: Machine(fourCPUs), Advertised: new(Machine("cpu=8,memory=16Gi"))})
	s.group("draining", lab.GroupSpec{Machine: Machine(fourCPUs)})
	for _, part := range []string{"coming", "failing"} {
		s.group(part, lab.GroupSpec{Kind: lab.MachineSet, Machine: HeldMachine(fourCPUs)})
	}
	for _, part := range []string{"kept", "marked"} {
		s.group(part, lab.GroupSpec{Kind: lab.MachineSet, Machine: Machine(fourCPUs)})
	}
}

// addStaticPods gives the nodes of "bought" an overhead, which is stored with the observed node.
func (s *scene) addStaticPods() {
	s.T.Helper()
	f, group := s.part("bought"), s.groups["bought"]
	for _, node := range group.AwaitNodes(3) {
		static := f.Shape("cpu=100m")
		static.Spec.NodeName, static.Annotations = node.Name, map[string]string{corev1.MirrorPodAnnotationKey: "static"}
		f.AwaitRunning(f.Pods(1, static)...)
	}
	s.Eventually(func(context.Context) error {
		if observed := group.Object().GetAnnotations()[crds.AnnotationObservedNode]; !strings.Contains(observed, `"overhead"`) {
			return fmt.Errorf("the observed node is %s, want an overhead", observed)
		}
		return nil
	})
}

func machinesOf(g *Group) dynamic.ResourceInterface {
	return g.f.Management.Dynamic.Resource(sim.ClusterAPI.WithResource("machines")).Namespace(g.Spec.Namespace)
}

// failMachine has a group's one machine report failure. It pauses the machine,
// or Cluster API would put the phase back.
func failMachine(g *Group) {
	g.f.T.Helper()
	g.f.Eventually(func(ctx context.Context) error {
		machines, err := g.Machines(ctx)
		if err != nil || len(machines) != 1 {
			return fmt.Errorf("group %s has %d machines, want 1 (%w)", g.Spec.Name, len(machines), err)
		}
		name := machines[0].GetName()
		g.PatchMachine(name, `{"metadata": {"annotations": {"cluster.x-k8s.io/paused": ""}}}`)
		if !strings.Contains(inlineJSON(g.f, machines[0].Object["status"]), `"reason":"Paused"`) {
			return fmt.Errorf("machine %s is not paused yet", name)
		}
		_, err = machinesOf(g).Patch(ctx, name, types.MergePatchType, []byte(`{"status": {"phase": "Failed"}}`), metav1.PatchOptions{}, "status")
		return err
	})
}

// letFailedMachineGo waits until it has been given back, and lets Cluster API delete it.
func letFailedMachineGo(g *Group) {
	g.f.T.Helper()
	g.AwaitSize(0)
	machines, err := g.Machines(g.f.T.Context())
	g.f.Check(err)
	for _, machine := range machines {
		_, err := machinesOf(g).Patch(g.f.T.Context(), machine.GetName(), types.MergePatchType, []byte(`{"metadata": {"annotations": {"cluster.x-k8s.io/paused": null}}}`), metav1.PatchOptions{})
		if !apierrors.IsNotFound(err) {
			g.f.Check(err)
		}
	}
}

func (s *scene) useChunks() {
	s.T.Helper()
	f := s.part("gang")
	f.Node(Machine("cpu=32"))
	worker := f.Shape("cpu=1", ofApp("gang"))
	s.buffers["gang"] = f.BufferOf("web", 8, worker, oneShot)
	pods := f.Pods(3, worker)
	f.AwaitRunning(pods...)
	s.buffers["gang"].AwaitGranted(5)
	f.Check(f.Kube.CoreV1().Pods(f.Namespace).Delete(f.T.Context(), pods[0].Name, *metav1.NewDeleteOptions(0)))
	s.buffers["gang"].AwaitManaged(func(template *corev1.PodTemplate) error {
		if used := template.Annotations[crds.AnnotationUsed]; strings.Count(used, ",") != 2 {
			return fmt.Errorf("the used chunks are %s, want two pods remembered", used)
		}
		return nil
	})
}

func (s *scene) runPlaceholders() {
	s.T.Helper()
	f := s.part("pause")
	for _, zone := range []string{"a", "b"} {
		f.Node(Machine(fourCPUs), func(node *corev1.Node) { node.Labels[corev1.LabelTopologyZone] = zone })
	}
	shape := f.Shape("cpu=1,memory=1Gi", onePer(corev1.LabelHostname), spreadOverZones, webOnHostPort)
	// A real pod bars its node. The placeholder is left the other zone, where the spread would put a real pod too.
	f.AwaitRunning(f.Pods(1, shape)...)
	f.BufferOf("plain", 1, f.Shape("cpu=1"), byPlaceholders).AwaitAvailable()
	s.buffers["pause"] = f.BufferOf("web", 1, shape, byPlaceholders)
}

func (s *scene) referToWorkloads() {
	s.T.Helper()
	f := s.part("injected")
	f.Node(Machine(fourCPUs))
	f.Deployment("web", 0, f.Shape("cpu=1"))
	s.buffers["injected"] = f.Buffer("web", OfWorkload("apps", "Deployment", "web"), Replicas(2), Strategy(crds.StrategyClusterAutoscaler))

	f = s.part("sampled")
	f.Node(Machine(fourCPUs))
	kind := s.installFleets()
	pod := namedPod(f, "game-0", f.Shape("cpu=1", ofApp("game"), kind.apply(0, "app=game")))
	f.AwaitRunning(pod)
	s.buffers["sampled"] = f.Buffer("web", OfWorkload(kind.group, "Fleet", "game"), Replicas(2))
	s.buffers["sampled"].AwaitManaged(nil)
	f.Check(f.Kube.CoreV1().Pods(f.Namespace).Delete(f.T.Context(), pod.Name, *metav1.NewDeleteOptions(0)))
}

func (s *scene) installFleets() fleets {
	s.T.Helper()
	kind := newFleets(s.part("sampled"))
	kind.install(true)
	kind.grant()
	return kind
}

// awaitStanding waits until the parts that are not half-way through a give-back are as the scene has them.
func (s *scene) awaitStanding() {
	s.T.Helper()
	s.groups["bought"].AwaitAtRest(3, 2)
	s.groups["bought"].AwaitProtected(3)
	s.groups["kept"].AwaitAtRest(1, 1)
	s.groups["kept"].AwaitProtected(0)
	s.buffers["small"].AwaitUnavailable(crds.ReasonInfeasible)
	s.groups["small"].AwaitAtRest(0, 0)
	s.buffers["dead"].AwaitUnavailable(crds.ReasonProvisioningFailed)
	s.groups["dead"].AwaitAtRest(0, 0)
	s.awaitStatus()
}

// awaitStatus waits until the buffers say what the scene has them say.
func (s *scene) awaitStatus() {
	s.T.Helper()
	for part, chunks := range map[string]int32{"bought": 3, "kept": 0, "marked": 0, "draining": 0, "gang": 5, "pause": 1, "sampled": 2} {
		s.buffers[part].AwaitAvailable()
		s.buffers[part].AwaitChunks(chunks, chunks)
	}
	s.buffers["injected"].AwaitAvailable()
	s.buffers["coming"].AwaitUnavailable(crds.ReasonWaitingForNodes)
	s.buffers["small"].AwaitUnavailable(crds.ReasonInfeasible)
	s.buffers["dead"].AwaitUnavailable(crds.ReasonProvisioningFailed)
	s.buffers["failing"].AwaitUnavailable(crds.ReasonProvisioningFailed)
}
