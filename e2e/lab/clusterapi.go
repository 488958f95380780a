package lab

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/headroom-operator/headroom/e2e/lab/sim"
	"github.com/headroom-operator/headroom/e2e/process"
	"github.com/headroom-operator/headroom/e2e/tools"
)

const (
	// MachineNamespace holds the Cluster and its node groups.
	MachineNamespace = "lab-machines"
	// ClusterName is the name of the Cluster that stands for the workload cluster.
	ClusterName = "lab"
)

// webhookHost is the IP address at which the API server reaches this machine.
func webhookHost() string { return cmp.Or(os.Getenv("HEADROOM_LAB_HOST"), "127.0.0.1") }

func (l *Lab) startClusterAPI(ctx context.Context) error {
	if err := l.Management.Apply(ctx, sim.CRDs()...); err != nil {
		return err
	}
	// An existing cluster may bring its own Cluster API.
	_, err := l.Management.Kube.Discovery().ServerResourcesForGroupVersion(sim.ClusterAPI.String())
	if apierrors.IsNotFound(err) {
		err = l.startClusterAPIManager(ctx)
	}
	if err != nil {
		return err
	}

	l.cloud = sim.NewCloud(l.Management.Dynamic, l.Kube, l.simLog)
	l.background(l.cloud.Run)
	l.background(func(ctx context.Context) { sim.RunPools(ctx, l.Management.Dynamic, l.simLog) })
	return l.AddCluster(ctx, MachineNamespace, ClusterName, l.Cluster)
}

func (l *Lab) startClusterAPIManager(ctx context.Context) error {
	var webhook, health process.Port
	if err := l.ports.Reserve(ctx, &webhook, &health); err != nil {
		return err
	}
	l.options.Logf("installing Cluster API's CRDs and webhooks")
	manifests, err := l.clusterAPIManifests(ctx, "https://"+net.JoinHostPort(webhookHost(), webhook.String()))
	if err != nil {
		return err
	}
	if err := l.Management.Apply(ctx, manifests...); err != nil {
		return err
	}
	_, err = l.serve(ctx, "management", "cluster-api", "http://"+health.Address()+"/readyz", []string{
		"--webhook-port=" + webhook.String(),
		"--webhook-cert-dir=" + l.Dir,
		"--health-addr=" + health.Address(),
		"--diagnostics-address=0",
		// Rate limiting would add a second to each step in a machine's life, and
		// the preflight checks look at a control plane that the lab does not have.
		"--feature-gates=MachinePool=true,MachineTaintPropagation=true,ReconcilerRateLimiting=false,MachineSetPreflightChecks=false",
		"--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
		"--clustercache-client-qps=1000",
		"--clustercache-client-burst=2000",
	}, "KUBECONFIG="+l.Management.Kubeconfig)
	return err
}

// clusterAPIManifests returns Cluster API's own CRDs and webhook configurations,
// pointed at a URL instead of a Service.
func (l *Lab) clusterAPIManifests(ctx context.Context, webhookURL string) ([]*unstructured.Unstructured, error) {
	source, err := tools.SourceDir(ctx, "cluster-api")
	if err != nil {
		return nil, err
	}
	files, err := filepath.Glob(filepath.Join(source, "config", "crd", "bases", "*.yaml"))
	if err != nil {
		return nil, err
	}
	objects, err := readManifests(append(files, filepath.Join(source, "config", "webhook", "manifests.yaml"))...)
	if err != nil {
		return nil, err
	}

	clientConfig := func(path string) fields {
		return fields{"url": webhookURL + path, "caBundle": base64.StdEncoding.EncodeToString(l.credentials.certificate)}
	}
	for _, object := range objects {
		for _, webhook := range itemsAt(object, "webhooks") {
			path, _, _ := unstructured.NestedString(webhook, "clientConfig", "service", "path")
			webhook["clientConfig"] = clientConfig(path)
		}
		if len(kindsDefinedBy(object)) > 1 {
			object.Object["spec"].(fields)["conversion"] = fields{
				"strategy": "Webhook",
				"webhook":  fields{"conversionReviewVersions": []any{"v1"}, "clientConfig": clientConfig("/convert")},
			}
		}
	}
	return objects, nil
}

// AddCluster creates a Cluster API Cluster whose Nodes are in workload, and
// waits until Cluster API has connected to it.
func (l *Lab) AddCluster(ctx context.Context, namespace, name string, workload *Cluster) error {
	config, err := workload.selfContainedConfig()
	if err != nil {
		return err
	}
	kubeconfig, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	secret := newObject(corev1.SchemeGroupVersion.WithKind("Secret"), namespace, name+"-kubeconfig", fields{
		"type": "cluster.x-k8s.io/secret",
		"data": fields{"value": kubeconfig},
	})
	secret.SetLabels(map[string]string{"cluster.x-k8s.io/cluster-name": name})

	if err := l.Management.EnsureNamespace(ctx, namespace); err != nil {
		return err
	}
	if err := l.Management.Apply(ctx, secret,
		newObject(sim.ClusterKind, namespace, name, fields{
			// Cluster API insists on an endpoint, but connects through the Secret.
			"spec":   fields{"controlPlaneEndpoint": fields{"host": name + ".invalid", "port": 443}},
			"status": fields{"initialization": fields{"provisioned": true}},
		}),
		newObject(sim.ControlPlaneKind, namespace, name, fields{
			"spec": fields{},
			// Unless it is managed externally, Cluster API drains no Node of a
			// cluster that has no control plane Machines.
			"status": fields{"initialization": fields{"controlPlaneInitialized": true}, "externalManagedControlPlane": true},
		}),
		newObject(sim.ClusterAPI.WithKind("Cluster"), namespace, name, fields{"spec": fields{
			"infrastructureRef": fields{"apiGroup": sim.ClusterKind.Group, "kind": sim.ClusterKind.Kind, "name": name},
			"controlPlaneRef":   fields{"apiGroup": sim.ControlPlaneKind.Group, "kind": sim.ControlPlaneKind.Kind, "name": name},
		}}),
	); err != nil {
		return err
	}

	return Await(ctx, func(ctx context.Context) error {
		cluster, err := l.Management.Dynamic.Resource(sim.ClusterAPI.WithResource("clusters")).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, condition := range itemsAt(cluster, "status", "conditions") {
			if condition["type"] == "RemoteConnectionProbe" && condition["status"] == "True" {
				return nil
			}
		}
		return fmt.Errorf("cluster %s is not connected: %v", name, cluster.Object["status"])
	})
}
