package scaledown

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/markers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

// evict is steps 3 and 4 of a drain. planned are the pods for which the plan has found room, in the order in which to evict them.
func (c *Controller) evict(ctx context.Context, m *nodegroup.Member, drain annotations.Drain, planned []*fit.Pod) error {
	// One node at a time, so that each sees what the one before it has left of the budgets.
	c.draining.Lock()
	defer c.draining.Unlock()
	g := m.Group
	if live, err := c.Scaler.Confirm(ctx, g.Scalable); live == nil {
		return cmp.Or[error](err, objects.ErrStale)
	}
	pods, why, err := c.confirmEvictable(ctx, m, drain, planned)
	if err != nil {
		return err
	} else if why != "" {
		return c.callOffDrain(ctx, g, drain, why)
	}
	if drain.Pods == nil && len(pods) > 0 {
		if err := c.storePods(ctx, g, m.Name, pods); err != nil {
			return err
		}
	}
	for _, pod := range pods {
		switch err := c.evictPod(ctx, pod); {
		case err == nil:
			c.Metrics.Evicted(ctx, g.ID)
		case apierrors.IsNotFound(err):
		case apierrors.IsTooManyRequests(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsInvalid(err):
			if apierrors.IsForbidden(err) {
				c.Right.Forget()
			}
			c.noteRefusal(g, drain, fmt.Sprintf("the eviction of the pod %s/%s was refused: %.300s", pod.Shape.Namespace, pod.Name, err))
			return nil
		default:
			return fmt.Errorf("evict the pod %s/%s: %w", pod.Shape.Namespace, pod.Name, err)
		}
	}
	clock := c.drainClock(g, drain)
	clock.evicted = true
	c.setDrainClock(g, m.Name, clock)
	return nil
}

// noteRefusal has the next plan call the drain off. This one cannot, as the group has been written since it was made.
func (c *Controller) noteRefusal(g *nodegroup.Group, drain annotations.Drain, why string) {
	clock := c.drainClock(g, drain)
	clock.refused = why
	c.setDrainClock(g, drain.Machine, clock)
	c.Replan(context.Background(), 0)
}

// confirmEvictable asks the API server for the pods that are still to be evicted, or says why none must be.
func (c *Controller) confirmEvictable(ctx context.Context, m *nodegroup.Member, drain annotations.Drain, planned []*fit.Pod) (_ []*fit.Pod, why string, _ error) {
	node, err := c.Kube.CoreV1().Nodes().Get(ctx, m.Node.Name, metav1.GetOptions{})
	switch {
	case err != nil:
		return nil, "", fmt.Errorf("read the node %s: %w", m.Node.Name, err)
	case !markers.Of(node).Leaving:
		return nil, "somebody has removed its taint", nil
	case markers.PinnedByOthers(node) || fit.DoNotDisrupt(node.Annotations):
		return nil, "somebody has set " + crds.AnnotationScaleDownDisabled + " or " + crds.AnnotationDoNotDisrupt + " on it", nil
	}
	pods, err := c.keepers(ctx, node.Name)
	if err != nil {
		return nil, "", err
	}
	pods = slices.DeleteFunc(pods, func(p *fit.Pod) bool { return p.Terminating })
	position := func(pod *fit.Pod) int {
		return slices.IndexFunc(planned, func(p *fit.Pod) bool { return p.UID == pod.UID })
	}
	for _, pod := range pods {
		name := "the pod " + pod.Shape.Namespace + "/" + pod.Name
		if position(pod) < 0 || drain.Pods != nil && !slices.Contains(drain.Pods, pod.UID) {
			return nil, name + " has only just reached it", nil
		}
		if why := pod.Unevictable(); why != "" {
			return nil, name + " " + why, nil
		}
	}
	slices.SortFunc(pods, func(a, b *fit.Pod) int { return position(a) - position(b) })
	why, err = c.Budgets.CheckLive(ctx, pods)
	return pods, why, err
}

// storePods lists the pods with their drain, and counts the attempt.
func (c *Controller) storePods(ctx context.Context, g *nodegroup.Group, machine string, pods []*fit.Pod) error {
	stored := g.ToStore()
	stored.Draining = slices.Clone(stored.Draining)
	drain := &stored.Draining[slices.IndexFunc(stored.Draining, func(d annotations.Drain) bool { return d.Machine == machine })]
	for _, pod := range pods {
		drain.Pods = append(drain.Pods, pod.UID)
	}
	stored.Drained = g.AfterDraining(machine, true, c.Clock.Now())
	return c.Scaler.Write(ctx, g.Scalable, g.Replicas, stored)
}

// evictPod names the pod by its UID too, since a StatefulSet gives the replacement the same name.
func (c *Controller) evictPod(ctx context.Context, pod *fit.Pod) error {
	return c.Kube.CoreV1().Pods(pod.Shape.Namespace).EvictV1(ctx, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Shape.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
	})
}
