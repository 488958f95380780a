package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// A world has 14 node groups: 12 busy pools, one that is empty for new buffers
// to buy on, and one whose nodes are exactly one buffer's room.
const (
	busyPools  = 12
	emptyPool  = "empty"
	takenPool  = "taken"
	poolLabel  = "pool"
	namespaces = 100
	probeSpace = "probes"
)

type size struct {
	nodes, pods, buffers int
	// taken is how many of the nodes are in the taken pool, which bounds the trials.
	taken int
	// syntheticPods serves the pods from the benchmark instead of storing them.
	syntheticPods bool
}

func (s size) String() string {
	return fmt.Sprintf("%d nodes, %d pods, %d buffers", s.nodes, s.pods, s.buffers)
}

// podRequests fills the busy nodes of every synthetic cluster alike, whatever share of the nodes they are.
func (s size) podRequests() string {
	cpu := 200
	if s.syntheticPods {
		cpu = 6250 * s.busyNodes() / s.pods
	}
	return fmt.Sprintf("cpu=%dm,memory=256Mi", cpu)
}

func (s size) busyNodes() int { return s.nodes - s.taken }

// A world is an API server that holds a cluster in which nothing moves by itself.
type world struct {
	*lab.Lab
	size
	kube kubernetes.Interface
	// variant is what the next reset gives the buffers and groups.
	variant variant
	// created is when each node's Machine was made, in Unix seconds.
	created []int64
	// podFrames holds the synthetic pods as watch events, so that they are encoded only once.
	podFrames  [][]byte
	hasDevices bool
}

func newWorld(ctx context.Context, s size) (*world, error) {
	l, err := startControlPlane(ctx)
	if err != nil {
		return nil, err
	}
	w := &world{Lab: l, size: s}
	if err := w.populate(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return w, nil
}

// startControlPlane has etcd and the API server collect garbage less often, which leaves more of the
// machine to loading and to the contenders. Those must not inherit the setting.
func startControlPlane(ctx context.Context) (*lab.Lab, error) {
	before := os.Getenv("GOGC")
	if err := os.Setenv("GOGC", "400"); err != nil {
		return nil, err
	}
	l, err := lab.Start(ctx, lab.Options{})
	return l, errors.Join(err, os.Setenv("GOGC", before))
}

func (w *world) populate(ctx context.Context) (err error) {
	binary := rest.CopyConfig(w.Config)
	binary.ContentType = runtime.ContentTypeProtobuf
	if w.kube, err = kubernetes.NewForConfig(binary); err != nil {
		return err
	}
	if err := w.InstallHeadroom(ctx); err != nil {
		return err
	}
	if err := w.Apply(ctx, append(sim.CRDs(), sim.LookAlike{GroupVersion: sim.ClusterAPI}.CRDs()...)...); err != nil {
		return err
	}
	if err := each(ctx, namespaces+2, func(ctx context.Context, i int) error {
		if i >= namespaces {
			return w.EnsureNamespace(ctx, []string{probeSpace, lab.MachineNamespace}[i-namespaces])
		}
		return w.EnsureNamespace(ctx, namespace(i))
	}); err != nil {
		return err
	}
	if err := w.addMachines(ctx); err != nil {
		return err
	}
	if w.syntheticPods {
		w.encodePods()
		return nil
	}
	return each(ctx, w.pods, func(ctx context.Context, i int) error {
		pod := w.workloadPod(i, i%w.busyNodes())
		_, err := w.kube.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
}

// each calls do for 0 to n-1, a few at a time.
func each(ctx context.Context, n int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

func namespace(i int) string   { return fmt.Sprintf("team-%d", i%namespaces) }
func busyPool(i int) string    { return fmt.Sprintf("busy-%d", i%busyPools) }
func serviceName(i int) string { return fmt.Sprintf("service-%d", i) }
func nodeName(i int) string    { return fmt.Sprintf("node-%05d", i) }

func (w *world) poolOf(node int) string {
	if node >= w.busyNodes() {
		return takenPool
	}
	return busyPool(node)
}

// workloadPod is one of about 30 replicas of a service, with the bulk that real pods have.
func (w *world) workloadPod(i, node int) *corev1.Pod {
	service := i%busyPools + i/(30*busyPools)*busyPools
	app := serviceName(service)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace(service), Name: fmt.Sprintf("%s-7d9c6b5f4-%d", app, i),
			Labels:      map[string]string{"app": app, "pod-template-hash": "7d9c6b5f4", "tier": "backend"},
			Annotations: map[string]string{"prometheus.io/scrape": "true", "prometheus.io/port": "9090"},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app + "-7d9c6b5f4", UID: uid("replicaset", service), Controller: new(true)},
			},
		},
		Spec: podSpec(w.poolOf(node), w.podRequests()),
	}
	pod.Spec.NodeName = nodeName(node)
	container := &pod.Spec.Containers[0]
	container.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}, {Name: "metrics", ContainerPort: 9090}}
	for n := range 6 {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprintf("SETTING_%d", n), Value: "a value of ordinary length"})
	}
	return pod
}

func podSpec(pool, requests string) corev1.PodSpec {
	return corev1.PodSpec{
		NodeSelector: map[string]string{poolLabel: pool},
		Containers:   []corev1.Container{{Name: "main", Image: "example/app:1", Resources: corev1.ResourceRequirements{Requests: lab.Resources(requests)}}},
	}
}
