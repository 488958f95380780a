package lab_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/headroom-operator/headroom/e2e/lab"
)

func TestTheOperatorsUserIsConfinedAndAudited(t *testing.T) {
	l, ctx := lab.StartFor(t, lab.Options{}), t.Context()
	check(t, l.InstallHeadroom(ctx))
	config, err := clientcmd.BuildConfigFromFlags("", l.OperatorKubeconfig)
	check(t, err)
	operator, err := kubernetes.NewForConfig(config)
	check(t, err)

	began := time.Now()
	if _, err := operator.CoreV1().Services("default").List(ctx, metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Fatalf("listing Services: got %v, want Forbidden", err)
	}
	check(t, l.Grant(ctx, "services", rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"services"}, Verbs: []string{"list"}}))
	_, err = operator.CoreV1().Services("default").List(ctx, metav1.ListOptions{})
	check(t, err)

	want := []string{fmt.Sprint("list services ", http.StatusForbidden), fmt.Sprint("list services ", http.StatusOK)}
	check(t, lab.Await(ctx, func(context.Context) error {
		requests, err := l.OperatorRequests(began)
		var got []string
		for _, request := range requests {
			got = append(got, fmt.Sprintf("%s %s %d", request.Verb, request.Object.Resource, request.Response.Code))
		}
		if err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("the audit log has %q, want %q", got, want)
		}
		return err
	}))
}
