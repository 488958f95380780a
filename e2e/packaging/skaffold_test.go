package packaging

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/repo"
	"github.com/headroom-operator/headroom/e2e/suite"
)

const quietSkaffold = "global: {collect-metrics: false, update-check: false, survey: {disable-prompt: true}}"

func TestSkaffoldBuildsAndDeploysToTheLab(t *testing.T) {
	slow(t)
	program := os.Getenv("SKAFFOLD_BIN")
	if program == "" {
		t.Skip("set SKAFFOLD_BIN")
	}
	host, base := startRegistry(t)
	l := lab.StartFor(t, lab.Options{})
	noDocker, err := l.Port(t.Context())
	check(t, err)

	// The file as it ships, but for its base image.
	shipped, err := repo.Read("skaffold.yaml")
	check(t, err)
	file, settings := filepath.Join(l.Dir, "skaffold.yaml"), filepath.Join(l.Dir, "skaffold-settings")
	check(t, os.WriteFile(file, regexp.MustCompile(`fromImage: .*`).ReplaceAll([]byte(shipped), []byte("fromImage: "+base)), 0o600))
	check(t, os.WriteFile(settings, []byte(quietSkaffold), 0o600))
	env := []string{
		"PATH=" + filepath.Dir(suite.Tool(t, "kubectl")) + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"KUBECONFIG=" + l.Kubeconfig, "KUBECACHEDIR=" + t.TempDir(), "DOCKER_HOST=tcp://" + noDocker.Address(), "DOCKER_CONFIG=" + t.TempDir(),
		"SKAFFOLD_CONFIG=" + settings, "SKAFFOLD_UPDATE_CHECK=false", "SKAFFOLD_INTERACTIVE=false", "SKAFFOLD_CACHE_ARTIFACTS=false",
		"SKAFFOLD_FILENAME=" + file, "SKAFFOLD_DEFAULT_REPO=" + host,
	}
	skaffold := func(args string) string { return run(t, env, program, strings.Fields(args)...) }

	wantIn(t, skaffold("diagnose"), "Ko artifact: headroom")
	wantIn(t, skaffold("diagnose --yaml-only -p kind,jaeger"), "push: false", "localPort: 8080", "localPort: 16686")
	wantIn(t, skaffold("render --offline --digest-source=tag --tag=dev -p jaeger"), host+"/headroom:dev", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "all-in-one")

	platform := "linux/" + runtime.GOARCH
	skaffold("run -p jaeger --status-check=false --check-cluster-node-platforms=false --platform=" + platform)
	deployment, err := l.Kube.AppsV1().Deployments(lab.OperatorNamespace).Get(t.Context(), "headroom", metav1.GetOptions{})
	check(t, err)
	image := deployment.Spec.Template.Spec.Containers[0].Image
	if !strings.HasPrefix(image, host+"/headroom:") {
		t.Fatalf("the Deployment's image is %s, want one from %s", image, host)
	}
	if entrypoint := extractEntrypoint(t, pull(t, image, platform)); platform == native {
		wantIn(t, run(t, nil, entrypoint, "--help"), "headroom")
	}
	_, err = l.Kubectl(t.Context(), "get", "capacitybuffers")
	check(t, err)
}
