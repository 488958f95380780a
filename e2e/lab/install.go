package lab

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
	"github.com/headroom-operator/headroom/e2e/repo"
	"github.com/headroom-operator/headroom/e2e/tools"
)

const (
	// OperatorNamespace is Headroom's own namespace.
	OperatorNamespace = "headroom-system"
	// ManagementRole is the ClusterRole, and the lab's binding of it, on a separate management cluster.
	ManagementRole = "headroom-machines"

	operatorServiceAccount = "headroom"
	// tokenLifetime outlasts a demo that is left running.
	tokenLifetime = 30 * 24 * time.Hour
)

// InstallHeadroom applies the CRD and the kustomize base as a user would, except
// for the Deployment, whose place StartOperator takes. A separate management
// cluster gets its own kustomization, with the role bound in all namespaces.
func (l *Lab) InstallHeadroom(ctx context.Context) error {
	if err := l.Apply(ctx, crds.Definition()); err != nil {
		return err
	}
	base, err := l.renderBase(ctx)
	if err != nil {
		return err
	}
	if err := l.Apply(ctx, withoutDeployment(base)...); err != nil {
		return err
	}
	if l.Management != l.Cluster {
		if err := l.installManagement(ctx); err != nil {
			return err
		}
	}
	return l.AdoptInstall(ctx)
}

// InstallRelease is InstallHeadroom with the CRD, rights and admission policy of another checkout.
// A separate management cluster gets the same base, since the first release had nothing else for it.
func (l *Lab) InstallRelease(ctx context.Context, checkout string) error {
	definition, err := readManifests(filepath.Join(checkout, "crds", "capacitybuffers.yaml"))
	if err != nil {
		return err
	}
	if err := l.Apply(ctx, definition...); err != nil {
		return err
	}
	base, err := l.kustomize(ctx, filepath.Join(checkout, "operator", "deploy"))
	if err != nil {
		return err
	}
	for _, cluster := range slices.Compact([]*Cluster{l.Cluster, l.Management}) {
		if err := cluster.Apply(ctx, withoutDeployment(slices.Clone(base))...); err != nil {
			return err
		}
	}
	return l.AdoptInstall(ctx)
}

func withoutDeployment(base []*unstructured.Unstructured) []*unstructured.Unstructured {
	return slices.DeleteFunc(base, func(object *unstructured.Unstructured) bool { return object.GetKind() == "Deployment" })
}

func (l *Lab) installManagement(ctx context.Context) error {
	dir, err := repo.Path("operator/deploy/management")
	if err != nil {
		return err
	}
	objects, err := l.kustomize(ctx, dir)
	if err != nil {
		return err
	}
	if err := l.Management.Apply(ctx, append(objects, operatorBinding(ManagementRole))...); err != nil {
		return err
	}
	return l.Management.AwaitRight(ctx, authorizationv1.ResourceAttributes{Group: sim.ClusterAPI.Group, Resource: "machines", Verb: "list"}, true)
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

func (l *Lab) renderBase(ctx context.Context) ([]*unstructured.Unstructured, error) {
	dir, err := repo.Path("operator/deploy")
	if err != nil {
		return nil, err
	}
	return l.kustomize(ctx, dir)
}

func (l *Lab) kustomize(ctx context.Context, dir string) ([]*unstructured.Unstructured, error) {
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
