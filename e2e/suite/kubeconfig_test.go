package suite

import (
	"os"
	"strings"
	"testing"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// A lab without Cluster API, kubelets or Headroom stands in for a cluster such as kind's.
func TestTheSuiteRunsOnAClusterGivenByKubeconfig(t *testing.T) {
	if os.Getenv(KubeconfigEnv) != "" {
		t.Skip("it is doing so")
	}
	cluster := lab.StartFor(t, lab.Options{Scheduler: true, Controllers: true})
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}

	const test = "TestABurstStartsAtOnceAndTheBufferRefills"
	output, err := InRepo(t, []string{KubeconfigEnv + "=" + cluster.Kubeconfig}, self, "-test.v", "-test.run=^"+test+"$")
	if err != nil || !strings.Contains(output, "--- PASS: "+test) {
		t.Fatalf("%s did not pass: %v\n%s", test, err, output)
	}
	if _, err := cluster.Kubectl(t.Context(), "get", "clusterrole", "headroom"); err != nil {
		t.Errorf("the suite ran somewhere else: %v", err)
	}
}
