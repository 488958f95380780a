package migrate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/operator/internal/render"
	"github.com/headroom-operator/headroom/operator/internal/steps"
)

// backup is a stored format: a List that kubectl can apply, with a note of where it is from.
type backup struct {
	APIVersion string                      `json:"apiVersion"`
	Kind       string                      `json:"kind"`
	Items      []unstructured.Unstructured `json:"items"`
	Migration  struct {
		// Cluster is the UID of kube-system, and From that of the old CRD.
		Cluster types.UID `json:"cluster"`
		From    types.UID `json:"from"`
		// Replaces says that the old CRD is to be deleted, and the items created again.
		Replaces   bool                       `json:"replaces"`
		Definition *unstructured.Unstructured `json:"definition"`
	} `json:"migration"`
}

// readBackup returns nil if there is no such file.
func readBackup(path string) (*backup, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the backup: %w", err)
	}
	b := &backup{}
	if err := yaml.Unmarshal(data, b); err != nil {
		return nil, fmt.Errorf("%s is not a backup: correct it, or name another file with --backup: %w", path, err)
	}
	return b, nil
}

func (m *Migration) saving(crd *unstructured.Unstructured, buffers []unstructured.Unstructured) steps.Step {
	return steps.Step{
		What: fmt.Sprintf("Write the CRD and %s to %s", render.Count(len(buffers), "buffer"), m.Backup),
		Do:   func(context.Context) error { return m.save(crd, buffers) },
	}
}

// save writes the backup, and goes on from what it reads back.
func (m *Migration) save(crd *unstructured.Unstructured, buffers []unstructured.Unstructured) error {
	b := &backup{APIVersion: "v1", Kind: "List", Items: []unstructured.Unstructured{}}
	scope, _, _ := unstructured.NestedString(crd.Object, "spec", "scope")
	b.Migration.Cluster, b.Migration.From, b.Migration.Replaces = m.clusterID, crd.GetUID(), scope == "Cluster"
	if b.Migration.Definition = portable(crd); m.saved != nil {
		b.Migration.Definition = m.saved.Migration.Definition // An earlier run has changed the live one.
	}
	for i := range buffers {
		item := portable(&buffers[i])
		item.SetAPIVersion(crds.Group + "/" + crds.Version)
		b.Items = append(b.Items, *item)
	}
	data, err := yaml.Marshal(b)
	if err == nil {
		err = writeDurably(m.Backup, data)
	}
	if err != nil {
		return fmt.Errorf("write the backup: %w", err)
	}
	m.saved, err = readBackup(m.Backup)
	return err
}

// portable returns what a user wrote of an object, without what the server and controllers added.
func portable(object *unstructured.Unstructured) *unstructured.Unstructured {
	p := &unstructured.Unstructured{Object: map[string]any{"spec": object.Object["spec"]}}
	p.SetGroupVersionKind(object.GroupVersionKind())
	p.SetNamespace(object.GetNamespace())
	p.SetName(object.GetName())
	p.SetLabels(object.GetLabels())
	p.SetOwnerReferences(object.GetOwnerReferences())
	annotations := object.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation) // It is of another version and scope.
	p.SetAnnotations(annotations)
	return p
}

// writeDurably leaves the old content or the new, whatever stops it, and returns when the new is on disk.
func writeDurably(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // Not every system can.
		_ = dir.Close()
	}
	return nil
}
