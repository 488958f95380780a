// Package migrate brings an older CapacityBuffer CRD up to Headroom's. It works
// out what is left to do from the cluster and the backup alone, so that it can
// be run again after any interruption.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/operator/internal/connect"
	"github.com/headroom-operator/headroom/operator/internal/installation"
	"github.com/headroom-operator/headroom/operator/internal/steps"
)

const (
	// fieldManager is not the operator's, whose name on a buffer means that it serves it.
	fieldManager = "headroom-migrate"
	pollInterval = 50 * time.Millisecond
)

// Migration is one run of the command.
type Migration struct {
	Cluster *connect.Cluster
	// Backup is the path of the backup.
	Backup string
	// Into maps cluster-scoped buffers to namespaces. Fallback, if set, takes those whose reference does not decide.
	Into     map[string]string
	Fallback string

	// clusterID is the UID of kube-system.
	clusterID types.UID
	saved     *backup
}

func (m *Migration) definitions() dynamic.ResourceInterface {
	return m.Cluster.Dynamic.Resource(crds.Definitions)
}

func (m *Migration) buffers(version string) dynamic.NamespaceableResourceInterface {
	return m.Cluster.Dynamic.Resource(schema.GroupVersionResource{Group: crds.Group, Version: version, Resource: crds.Resource})
}

// Plan returns the steps that are left, and changes nothing.
func (m *Migration) Plan(ctx context.Context) ([]steps.Step, error) {
	crd, err := m.definitions().Get(ctx, crds.DefinitionName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return m.resume(ctx, "")
	} else if err != nil {
		return nil, fmt.Errorf("read the CRD: %w", err)
	}
	if crd.GetDeletionTimestamp() != nil {
		return m.resume(ctx, crd.GetUID())
	}
	if from := crd.GetAnnotations()[crds.AnnotationRestoring]; from != "" {
		return m.resume(ctx, types.UID(from))
	}
	installed, err := crds.Inspect(crd)
	switch {
	case err != nil || installed.Current():
		return nil, err
	case len(installed.Extra) > 0:
		return nil, fmt.Errorf("the installed CRD has %s, which Headroom's would drop: keep it, or use a newer Headroom", strings.Join(installed.Extra, ", "))
	case len(installed.Served) == 0:
		return nil, errors.New("the installed CRD serves no version, so its buffers cannot be read: serve one first")
	}
	if err := m.prepare(ctx, installed.ClusterScoped); err != nil {
		return nil, err
	}
	if m.saved != nil && (m.saved.Migration.Cluster != m.clusterID || m.saved.Migration.From != crd.GetUID()) {
		return nil, fmt.Errorf("%s is the backup of another migration: move it away, or name another file with --backup", m.Backup)
	}
	if installed.ClusterScoped {
		return m.replace(ctx, crd, installed.Served[0])
	}
	return m.update(ctx, crd, installed.Served[0])
}

// prepare reads the backup, and makes sure that no step will fail for want of a right.
func (m *Migration) prepare(ctx context.Context, replacing bool) (err error) {
	if m.saved, err = readBackup(m.Backup); err != nil {
		return err
	}
	system, err := m.Cluster.Kube.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("identify the cluster: %w", err)
	}
	m.clusterID = system.UID
	definitions := installation.Right{Verbs: "update", Group: crds.Definitions.Group, Resources: "customresourcedefinitions customresourcedefinitions/status"}
	buffers := installation.Right{Verbs: "list patch", Group: crds.Group, Resources: crds.Resource}
	if replacing {
		definitions.Verbs, definitions.Resources, buffers.Verbs = "create update patch delete", "customresourcedefinitions", "list create"
	}
	missing, err := installation.Missing(ctx, m.Cluster.Kube, nil, []installation.Right{definitions, buffers})
	if len(missing) > 0 {
		return fmt.Errorf("migrating needs the right to %s", strings.Join(missing, "; "))
	}
	return err
}

// update changes a namespaced CRD where it is, so buffers keep their identity.
func (m *Migration) update(ctx context.Context, crd *unstructured.Unstructured, version string) ([]steps.Step, error) {
	list, err := m.buffers(version).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list buffers: %w", err)
	}
	return []steps.Step{
		m.saving(crd, list.Items),
		{What: "Update the CRD to Headroom's, in place", Do: func(ctx context.Context) error {
			return m.editDefinition(ctx, func(live *unstructured.Unstructured) { live.Object["spec"] = crds.Definition().Object["spec"] })
		}},
		{What: "Have every buffer stored as " + crds.Version, Do: m.rewrite},
		{What: "Record on the CRD that only " + crds.Version + " is stored", Do: func(ctx context.Context) error {
			return m.editDefinition(ctx, func(live *unstructured.Unstructured) {
				_ = unstructured.SetNestedStringSlice(live.Object, []string{crds.Version}, "status", "storedVersions") // The server's status is an object.
			}, "status")
		}},
	}, nil
}

func (m *Migration) editDefinition(ctx context.Context, edit func(*unstructured.Unstructured), subresource ...string) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := m.definitions().Get(ctx, crds.DefinitionName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		edit(live)
		_, err = m.definitions().Update(ctx, live, metav1.UpdateOptions{FieldManager: fieldManager}, subresource...)
		return err
	})
}

// rewrite sends each buffer an empty patch, which the server answers by storing it at the present version.
func (m *Migration) rewrite(ctx context.Context) error {
	list, err := m.awaitServed(ctx)
	if err != nil {
		return err
	}
	for _, b := range list.Items {
		_, err := m.buffers(crds.Version).Namespace(b.GetNamespace()).Patch(ctx, b.GetName(), types.MergePatchType, []byte("{}"), metav1.PatchOptions{FieldManager: fieldManager})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("rewrite %s/%s: %w", b.GetNamespace(), b.GetName(), err)
		}
	}
	return nil
}

// awaitServed lists the buffers once the server has taken the new CRD in.
func (m *Migration) awaitServed(ctx context.Context) (list *unstructured.UnstructuredList, err error) {
	err = await(ctx, "the server to offer the new CRD", func() (bool, error) {
		served, err := m.Cluster.Kube.Discovery().ServerResourcesForGroupVersion(crds.Group + "/" + crds.Version)
		if err == nil && !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == crds.Resource+"/scale" && r.Namespaced }) {
			return false, nil
		} else if err == nil {
			list, err = m.buffers(crds.Version).List(ctx, metav1.ListOptions{})
		}
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return true, err
	})
	return list, err
}

func await(ctx context.Context, what string, check func() (bool, error)) error {
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) { return check() })
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
	}
	return err
}
