package suite

import (
	"context"
	"os"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/headroom-operator/headroom/e2e/lab"
)

// StartOperator runs an operator with extra flags, in an exclusive test.
func (f *Fixture) StartOperator(args ...string) *lab.Operator {
	f.T.Helper()
	return f.StartOperatorWith(lab.OperatorOptions{Args: args})
}

// StartOperatorWith is StartOperator with every option. The test fails if the
// operator logs a panic or a data race, or does not shut down cleanly at the end.
func (f *Fixture) StartOperatorWith(options lab.OperatorOptions) *lab.Operator {
	f.T.Helper()
	if !f.exclusive {
		f.T.Fatal("only a test that begins with Exclusive may start an operator")
	}
	options.Args = slices.Concat(operatorArgs, options.Args)
	operator, err := f.Lab.StartOperator(f.T.Context(), options)
	f.Check(err)
	f.Operator, f.operators = operator, append(f.operators, operator)
	return operator
}

// Requests returns what the operators have asked of the API server since a time.
func (f *Fixture) Requests(since time.Time) []lab.Request {
	f.T.Helper()
	if os.Getenv(KubeconfigEnv) != "" {
		f.T.Skip("this test reads the lab's audit log")
	}
	requests, err := f.OperatorRequests(since)
	f.Check(err)
	return requests
}

// fetch waits for a URL to answer 200, and returns the body.
func fetch(f *Fixture, url string) (body string) {
	f.T.Helper()
	f.Eventually(func(ctx context.Context) (err error) {
		body, err = lab.Get(ctx, url)
		return err
	})
	return body
}

// grantForTest gives the operator a right until the test ends.
func grantForTest(f *Fixture, rule rbacv1.PolicyRule) {
	f.T.Helper()
	f.Check(f.Grant(f.T.Context(), f.Namespace, rule))
	f.T.Cleanup(func() {
		f.Check(f.Kube.RbacV1().ClusterRoleBindings().Delete(context.Background(), f.Namespace, metav1.DeleteOptions{}))
		f.Check(f.Kube.RbacV1().ClusterRoles().Delete(context.Background(), f.Namespace, metav1.DeleteOptions{}))
	})
}

// operatorsClient has the rights of the lab's install of Headroom.
func operatorsClient(f *Fixture) dynamic.Interface {
	f.T.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", f.OperatorKubeconfig)
	f.Check(err)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	f.Check(err)
	return client
}
