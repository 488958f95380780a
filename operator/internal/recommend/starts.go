package recommend

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline"
)

// maxJobPods bounds the pods that are assumed of a Job whose own have gone.
const maxJobPods = 1000

// owner is a controller. The zero value is none.
type owner struct{ kind, name string }

func (o owner) scalable() bool { return o.kind == "Deployment" || o.kind == "StatefulSet" }

// start is a pod, or the template of a workload that has none.
type start struct {
	*corev1.Pod
	// direct controls the pod. top controls that, as far as can be told, or else is the same.
	direct, top owner
	lifetimes   []pipeline.Lifetime
	// atOnce is how many such pods a Job or a CronJob without pods may start together.
	atOnce int64
}

// starts returns the real pods before the assumed ones, and of each the newest first.
func (s *Snapshot) starts(now int64) []*start {
	jobs := map[types.UID]*batchv1.Job{}
	for _, job := range s.Jobs {
		jobs[job.UID] = job
	}
	var live, assumed []*start
	seen := map[[3]string]bool{}
	for _, pod := range s.Pods {
		_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
		direct := controllerOf(pod)
		if ours := pod.Labels[crds.LabelBuffer]+pod.Labels[crds.LabelBlocks] != ""; static || ours || direct.kind == "DaemonSet" || direct.kind == "Node" {
			continue
		}
		top := cmp.Or(aboveReplicaSet(pod, direct), direct)
		if ref := metav1.GetControllerOf(pod); ref != nil && jobs[ref.UID] != nil {
			top = cmp.Or(controllerOf(jobs[ref.UID]), direct)
		}
		for _, o := range []owner{direct, top} {
			seen[[3]string{pod.Namespace, o.kind, o.name}] = true
		}
		live = append(live, &start{Pod: pod, direct: direct, top: top, lifetimes: []pipeline.Lifetime{lifetime(pod, podEnd(pod, now))}})
	}
	assume := func(kind string, workload metav1.Object, template *corev1.PodTemplateSpec, above owner, lifetimes []pipeline.Lifetime, atOnce int) {
		if direct := (owner{kind, workload.GetName()}); !seen[[3]string{workload.GetNamespace(), kind, direct.name}] && workload.GetDeletionTimestamp() == nil {
			pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
				Namespace: workload.GetNamespace(), Name: direct.name, Labels: template.Labels, CreationTimestamp: workload.GetCreationTimestamp(),
			}}
			assumed = append(assumed, &start{Pod: pod, direct: direct, top: cmp.Or(above, direct), lifetimes: lifetimes, atOnce: int64(atOnce)})
		}
	}
	for _, job := range s.Jobs {
		assume("Job", job, &job.Spec.Template, controllerOf(job), jobLifetimes(job, now), parallelism(&job.Spec))
	}
	for _, cron := range s.CronJobs {
		if spec := &cron.Spec.JobTemplate.Spec; !ptr.Deref(cron.Spec.Suspend, false) {
			assume("CronJob", cron, &spec.Template, owner{}, nil, parallelism(spec))
		}
	}
	for _, d := range s.Deployments {
		assume("Deployment", d, &d.Spec.Template, owner{}, nil, 0)
	}
	for _, set := range s.StatefulSets {
		assume("StatefulSet", set, &set.Spec.Template, owner{}, nil, 0)
	}
	newestFirst := func(a, b *start) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}
	slices.SortFunc(live, newestFirst)
	slices.SortFunc(assumed, newestFirst)
	return append(live, assumed...)
}

func controllerOf(object metav1.Object) owner {
	ref := metav1.GetControllerOf(object)
	if ref == nil {
		return owner{}
	}
	// Other projects have a StatefulSet too.
	if o := (owner{ref.Kind, ref.Name}); !o.scalable() || ref.APIVersion == appsv1.SchemeGroupVersion.String() {
		return o
	}
	group, _, _ := strings.Cut(ref.APIVersion, "/")
	return owner{ref.Kind + "." + group, ref.Name}
}

// aboveReplicaSet goes by the ReplicaSet's name, which is its owner's and a hash. That spares listing every old revision.
func aboveReplicaSet(pod *corev1.Pod, direct owner) owner {
	for _, by := range [][2]string{{"Deployment", appsv1.DefaultDeploymentUniqueLabelKey}, {"Rollout", rolloutHashLabel}} {
		if name, found := strings.CutSuffix(direct.name, "-"+pod.Labels[by[1]]); found && direct.kind == "ReplicaSet" {
			return owner{by[0], name}
		}
	}
	return owner{}
}

func lifetime(object metav1.Object, end int64) pipeline.Lifetime {
	created := object.GetCreationTimestamp().Unix()
	return pipeline.Lifetime{Start: created, End: max(end, created+1)}
}

func podEnd(pod *corev1.Pod, now int64) (end int64) {
	if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
		return now
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if ended := status.State.Terminated; ended != nil {
			end = max(end, ended.FinishedAt.Unix())
		}
	}
	return end
}

// jobLifetimes takes a Job to have run as many pods as it may at once, from its creation to its end.
func jobLifetimes(job *batchv1.Job, now int64) []pipeline.Lifetime {
	if ptr.Deref(job.Spec.Suspend, false) {
		return nil
	}
	end := now
	for _, c := range job.Status.Conditions {
		if (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue {
			end = c.LastTransitionTime.Unix()
		}
	}
	return slices.Repeat([]pipeline.Lifetime{lifetime(job, end)}, parallelism(&job.Spec))
}

func parallelism(spec *batchv1.JobSpec) int {
	atOnce := ptr.Deref(spec.Parallelism, 1)
	return int(max(min(atOnce, ptr.Deref(spec.Completions, atOnce), maxJobPods), 0))
}
