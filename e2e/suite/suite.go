// Package suite is Headroom's end-to-end tests and the fixtures that they share.
//
// All tests use one lab. A test begins with Shared, and runs in parallel with
// others against one operator, or with Exclusive, and runs alone with operators
// of its own. Either way it gets a namespace and a pool: a node label and taint
// that only its own nodes have and only its own pods select and tolerate.
package suite

import (
	"context"
	"flag"
	"log"
	"os"
	"sync"
	"testing"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// KubeconfigEnv names an existing cluster to test on, in place of a new one.
const KubeconfigEnv = "HEADROOM_E2E_KUBECONFIG"

// imageEnv names an image to deploy the shared operator from, on a cluster that can run it.
const imageEnv = "HEADROOM_E2E_IMAGE"

// defaultParallelism is well above the number of cores, since tests mostly wait.
const defaultParallelism = "8"

// operatorArgs are given to every operator, before a test's own.
var operatorArgs = []string{"--scale-down-delay=3s"}

// shared is what all tests have in common. TestMain has no other way to hand it on.
var shared struct {
	lab *lab.Lab

	mu       sync.Mutex
	operator *lab.Operator // nil while an exclusive test runs
}

// Main starts the lab, runs the tests and returns the exit code.
func Main(m *testing.M) int {
	log.SetFlags(log.Ltime)
	if err := flag.Set("test.parallel", defaultParallelism); err != nil {
		log.Print(err)
		return 1
	}
	flag.Parse()
	if flag.Lookup("test.list").Value.String() != "" {
		return m.Run()
	}

	if err := startSharedLab(context.Background()); err != nil {
		log.Print(err)
		return 1
	}
	code := m.Run()
	if err := stopSharedOperator(); err != nil {
		log.Print(err)
		code = 1
	}
	shared.lab.Finish(code != 0)
	return code
}

func startSharedLab(ctx context.Context) (err error) {
	if _, err := lab.Binary(); err != nil {
		return err
	}
	options := lab.Full()
	options.Kubeconfig, options.Logf = os.Getenv(KubeconfigEnv), log.Printf
	if shared.lab, err = lab.Start(ctx, options); err != nil {
		return err
	}
	if err = shared.lab.InstallHeadroom(ctx); err != nil {
		shared.lab.Close()
	}
	return err
}

// sharedOperator starts the operator on first use. Go holds parallel tests back
// until the serial ones are over, so that is usually once.
func sharedOperator(ctx context.Context) (_ *lab.Operator, err error) {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if image := os.Getenv(imageEnv); shared.operator == nil && image != "" {
		shared.operator, err = shared.lab.DeployOperator(ctx, image, operatorArgs)
	} else if shared.operator == nil {
		shared.operator, err = shared.lab.StartOperator(ctx, lab.OperatorOptions{Args: operatorArgs})
	}
	return shared.operator, err
}

func stopSharedOperator() error {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	operator := shared.operator
	if operator == nil {
		return nil
	}
	shared.operator = nil
	return operator.Stop()
}
