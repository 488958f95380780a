package lab

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/e2e/lab/sim"
	"github.com/headroom-operator/headroom/e2e/repo"
	"github.com/headroom-operator/headroom/e2e/tools"
)

const (
	// OperatorNamespace is Headroom's own namespace.
	OperatorNamespace = "headroom-system"

	operatorServiceAccount = "headroom"
	// tokenLifetime outlasts a demo that is left running.
	tokenLifetime = 30 * 24 * time.Hour
)

// InstallHeadroom applies the CRD and the kustomize base as a user would, except
// for the Deployment, whose place StartOperator takes. A separate management
// cluster gets the base too.
func (l *Lab) InstallHeadroom(ctx context.Context) error {
	crdFile, err := repo.Path("crds/capacitybuffers.yaml")
	if err != nil {
		return err
	}
	crd, err := ReadManifests(crdFile)
	if err != nil {
		return err
	}
	if err := l.Apply(ctx, crd...); err != nil {
		return err
	}
	return l.InstallBase(ctx)
}

// InstallBase is InstallHeadroom without the CRD, for tests that bring another.
func (l *Lab) InstallBase(ctx context.Context) error {
	base, err := l.renderBase(ctx)
	if err != nil {
		return err
	}
	base = slices.DeleteFunc(base, func(object *unstructured.Unstructured) bool { return object.GetKind() == "Deployment" })
	for _, cluster := range slices.Compact([]*Cluster{l.Cluster, l.Management}) {
		if err := cluster.Apply(ctx, base...); err != nil {
			return err
		}
	}
	return l.AdoptInstall(ctx)
}

// AdoptInstall lets StartOperator use the service account of an install that was made some other way.
func (l *Lab) AdoptInstall(ctx context.Context) error {
	for i, cluster := range slices.Compact([]*Cluster{l.Cluster, l.Management}) {
		if err := cluster.writeOperatorKubeconfig(ctx, l.path(fmt.Sprintf("operator-%d.kubeconfig", i))); err != nil {
			return err
		}
	}
	return nil
}

// GrantAPIGroup gives the operator the rights on a look-alike's API group that
// the base gives it on Cluster API's, as an administrator would have to.
func (l *Lab) GrantAPIGroup(ctx context.Context, group string) error {
	base, err := l.renderBase(ctx)
	if err != nil {
		return err
	}
	var rules []rbacv1.PolicyRule
	for _, object := range base {
		if object.GetKind() != "ClusterRole" {
			continue
		}
		var role rbacv1.ClusterRole
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role); err != nil {
			return err
		}
		for _, rule := range role.Rules {
			if slices.Contains(rule.APIGroups, sim.ClusterAPI.Group) {
				rule.APIGroups = []string{group}
				rules = append(rules, rule)
			}
		}
	}
	return l.Management.Grant(ctx, "headroom-"+group, rules...)
}

// Grant gives the operator more rights, and waits until they are in force.
func (c *Cluster) Grant(ctx context.Context, name string, rules ...rbacv1.PolicyRule) error {
	if len(rules) == 0 {
		return fmt.Errorf("grant %s: no rules", name)
	}
	if err := c.Apply(ctx,
		newObject(rbacv1.SchemeGroupVersion.WithKind("ClusterRole"), "", name, fields{"rules": rules}),
		newObject(rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"), "", name, fields{
			"roleRef":  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
			"subjects": []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: OperatorNamespace, Name: operatorServiceAccount}},
		}),
	); err != nil {
		return err
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               OperatorUser,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Group: rules[0].APIGroups[0], Resource: rules[0].Resources[0], Verb: rules[0].Verbs[0]},
	}}
	return Await(ctx, func(ctx context.Context) error {
		answer, err := c.Kube.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err == nil && !answer.Status.Allowed {
			return fmt.Errorf("role %s is not in force", name)
		}
		return err
	})
}

func (l *Lab) renderBase(ctx context.Context) ([]*unstructured.Unstructured, error) {
	dir, err := repo.Path("operator/deploy")
	if err != nil {
		return nil, err
	}
	rendered, err := l.Kubectl(ctx, "kustomize", dir)
	if err != nil {
		return nil, err
	}
	return ParseManifests([]byte(rendered))
}

// Kubectl runs kubectl as the workload cluster's administrator and returns its output.
func (l *Lab) Kubectl(ctx context.Context, args ...string) (string, error) {
	kubectl, err := tools.Path(ctx, "kubectl", l.options.Logf)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, kubectl, args...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+l.Kubeconfig, "KUBECACHEDIR="+l.path("kubectl-cache"))
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("kubectl %v: %w: %s", args, err, &stderr)
	}
	return string(output), nil
}

func (c *Cluster) writeOperatorKubeconfig(ctx context.Context, path string) error {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To(int64(tokenLifetime.Seconds()))}}
	token, err := c.Kube.CoreV1().ServiceAccounts(OperatorNamespace).CreateToken(ctx, operatorServiceAccount, request, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("get a token for the operator: %w", err)
	}
	admin, err := c.selfContainedConfig()
	if err != nil {
		return err
	}
	c.OperatorKubeconfig = path
	return writeKubeconfig(path, admin.Clusters[admin.Contexts[admin.CurrentContext].Cluster], token.Status.Token)
}
