package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

// rulesWithout takes some verbs on one resource out of a role's rules.
func rulesWithout(rules []rbacv1.PolicyRule, resource string, verbs []string) (left []rbacv1.PolicyRule) {
	for _, rule := range rules {
		if !slices.Contains(rule.Resources, resource) {
			left = append(left, rule)
			continue
		}
		others, own := *rule.DeepCopy(), *rule.DeepCopy()
		others.Resources = slices.DeleteFunc(others.Resources, func(name string) bool { return name == resource })
		own.Resources, own.Verbs = []string{resource}, slices.DeleteFunc(own.Verbs, func(verb string) bool { return slices.Contains(verbs, verb) })
		left = append(left, others, own)
	}
	return slices.DeleteFunc(left, func(rule rbacv1.PolicyRule) bool { return len(rule.Resources) == 0 || len(rule.Verbs) == 0 })
}

// revokeRight edits the shipped roles, and returns a function that puts them back.
func revokeRight(f *Fixture, group, resource string, verbs []string) (grant func()) {
	f.T.Helper()
	ctx, rbac := context.Background(), f.Kube.RbacV1()
	clusterRole, err := rbac.ClusterRoles().Get(ctx, "headroom", metav1.GetOptions{})
	f.Check(err)
	role, err := rbac.Roles(lab.OperatorNamespace).Get(ctx, "headroom", metav1.GetOptions{})
	f.Check(err)
	name, subresource, _ := strings.Cut(resource, "/")
	request := authorizationv1.ResourceAttributes{Namespace: lab.OperatorNamespace, Group: group, Resource: name, Subresource: subresource, Verb: verbs[0]}
	set := func(clusterRules, rules []rbacv1.PolicyRule, allowed bool) {
		clusterRole.Rules, role.Rules = clusterRules, rules
		clusterRole, err = rbac.ClusterRoles().Update(ctx, clusterRole, metav1.UpdateOptions{})
		f.Check(err)
		role, err = rbac.Roles(lab.OperatorNamespace).Update(ctx, role, metav1.UpdateOptions{})
		f.Check(err)
		f.Check(f.AwaitRight(ctx, request, allowed))
	}
	clusterRules, rules := clusterRole.Rules, role.Rules
	grant = sync.OnceFunc(func() { set(clusterRules, rules, true) })
	f.T.Cleanup(grant)
	set(rulesWithout(clusterRules, resource, verbs), rulesWithout(rules, resource, verbs), false)
	return grant
}

func whyNotReady(ctx context.Context, b *Buffer) (string, error) {
	body, err := lab.Get(ctx, b.f.Operator.URL+"/readyz")
	if body != "" {
		return body, nil
	}
	return "", err
}

func TestAMissingRightIsNamedAndGrantingItIsEnough(t *testing.T) {
	inLog := func(_ context.Context, b *Buffer) (string, error) { return b.f.Operator.Log() }
	inStatus := func(_ context.Context, b *Buffer) (string, error) { return fmt.Sprint(b.Get().Status.Conditions), nil }
	read := []string{"list", "watch"}
	for _, c := range []struct {
		group, resource string
		verbs           []string
		said            func(context.Context, *Buffer) (string, error)
	}{
		{"", "nodes", read, whyNotReady},
		{"coordination.k8s.io", "leases", []string{"get"}, whyNotReady},
		{"autoscaling.x-k8s.io", "capacitybuffers/status", []string{"update"}, inLog},
		{"", "podtemplates", []string{"create"}, inStatus},
		{"", "pods", []string{"create"}, inStatus},
		{"cluster.x-k8s.io", "machines", read, inStatus},
		{"cluster.x-k8s.io", "machinedeployments", []string{"patch"}, inStatus},
	} {
		t.Run(strings.ReplaceAll(c.resource, "/", "-"), func(t *testing.T) {
			f := Exclusive(t)
			grant := revokeRight(f, c.group, c.resource, c.verbs)
			args := []string{"--initial-node-group-backoff-duration=1s", "--max-node-group-backoff-duration=1s"}
			strategy := crds.StrategyClusterAPI
			switch c.resource {
			case "leases":
				f.Check(f.Kube.CoordinationV1().Leases(lab.OperatorNamespace).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
				args = append(args, "--leader-elect=true", "--leader-elect-retry-period=200ms")
			case "pods":
				strategy = crds.StrategyPlaceholderPods
			}
			if c.group == "cluster.x-k8s.io" {
				f.Group(lab.GroupSpec{Max: 1, Machine: Machine(fourCPUs)})
			} else {
				f.Node(Machine(fourCPUs))
			}
			operator := f.StartOperatorWith(lab.OperatorOptions{Args: args, NoWait: true})
			buffer := f.BufferOf("web", 1, f.Shape("cpu=1"), Strategy(strategy))
			f.Eventually(func(ctx context.Context) error {
				said, err := c.said(ctx, buffer)
				if said = strings.ReplaceAll(said, `\"`, `"`); err == nil && !strings.Contains(said, fmt.Sprintf("resource %q", c.resource)) {
					return fmt.Errorf("%q does not name %s", said, c.resource)
				}
				return err
			})

			grant()
			buffer.AwaitAvailable()
			buffer.AwaitCondition(crds.ConditionReadyForProvisioning, metav1.ConditionTrue, "")
			fetch(f, operator.URL+"/readyz")
			buffer.Delete()
			buffer.AwaitPlaceholders(0, 0)
		})
	}
}
