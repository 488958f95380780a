package lab

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-operator/headroom/e2e/process"
	"github.com/headroom-operator/headroom/e2e/tools"
)

// DeployOperator runs the base's Deployment from an image, on a cluster that has a
// real node. The Operator's process follows the pod's log, and cannot be restarted.
func (l *Lab) DeployOperator(ctx context.Context, image string, args []string) (*Operator, error) {
	base, err := l.renderBase(ctx)
	if err != nil {
		return nil, err
	}
	deployment := base[slices.IndexFunc(base, func(object *unstructured.Unstructured) bool { return object.GetKind() == "Deployment" })]
	// One replica, so that the log and the metrics are the leader's.
	deployment.Object["spec"].(fields)["replicas"] = int64(1)
	container := itemsAt(deployment, "spec", "template", "spec", "containers")[0]
	container["image"] = image
	for _, arg := range args {
		container["args"] = append(container["args"].([]any), arg)
	}
	if err := l.Apply(ctx, deployment); err != nil {
		return nil, err
	}
	const target, namespace = "deployment/headroom", "--namespace=" + OperatorNamespace
	if _, err := l.Kubectl(ctx, "rollout", "status", target, namespace, "--timeout=3m"); err != nil {
		return nil, err
	}

	kubectl, err := tools.Path(ctx, "kubectl", l.options.Logf)
	if err != nil {
		return nil, err
	}
	port, err := l.Port(ctx)
	if err != nil {
		return nil, err
	}
	command := func(args ...string) process.Command {
		return process.Command{Path: kubectl, Args: append(args, namespace, "--kubeconfig="+l.Kubeconfig), LogFile: l.path("headroom-" + args[0] + "-" + port.String() + ".log")}
	}
	forward, err := l.Spawn(command("port-forward", target, port.String()+":8080"))
	if err != nil {
		return nil, err
	}
	o := &Operator{URL: "http://" + port.Address(), lab: l, command: command("logs", target, "--follow")}
	if o.Process, err = l.Spawn(o.command); err != nil {
		return nil, err
	}
	o.undeploy = func() error {
		defer forward.Kill()
		defer o.Kill()
		_, err := l.Kubectl(l.lifetime, "delete", target, namespace, "--cascade=foreground", "--ignore-not-found")
		return err
	}
	if err := forward.WaitReady(ctx, http.DefaultClient, o.URL+"/readyz"); err != nil {
		return nil, errors.Join(err, o.Stop())
	}
	return o, nil
}
