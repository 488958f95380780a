package suite

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheManagedTemplateFollowsItsSourceAndIsPutBack(t *testing.T) {
	f := Shared(t)
	buffer := f.BufferOf("web", 1, f.Shape("cpu=1"))
	managed := buffer.AwaitManaged(requestingCPU("1"))
	if managed.Name != "capacitybuffer-web-pod-template" || managed.Generation != 1 || !metav1.IsControlledBy(managed, buffer.Created) {
		t.Errorf("the managed template is %+v", managed.ObjectMeta)
	}

	setTemplateCPU(f, "web", "2")
	if got := buffer.AwaitManaged(requestingCPU("2")).Generation; got != 2 {
		t.Errorf("one change took the template to generation %d", got)
	}

	setTemplateCPU(f, managed.Name, "9")
	buffer.AwaitManaged(requestingCPU("2"))

	f.Check(f.Kube.CoreV1().PodTemplates(f.Namespace).Delete(t.Context(), managed.Name, metav1.DeleteOptions{}))
	buffer.AwaitManaged(func(template *corev1.PodTemplate) error {
		if template.UID == managed.UID {
			return errors.New("the template has not been made again")
		}
		return requestingCPU("2")(template)
	})
}

func TestSomebodyElsesTemplateIsNeverAdopted(t *testing.T) {
	f := Shared(t)
	theirs := f.Template("capacitybuffer-web-pod-template", f.Shape("cpu=1"))
	buffer := f.BufferOf("web", 1, f.Shape("cpu=1"))

	if managed := buffer.AwaitManaged(nil); managed.Name == theirs.Name {
		t.Error("status names the other template")
	}
	after, err := f.Kube.CoreV1().PodTemplates(f.Namespace).Get(t.Context(), theirs.Name, metav1.GetOptions{})
	f.Check(err)
	if after.ResourceVersion != theirs.ResourceVersion {
		t.Errorf("the other template was changed to %+v", after)
	}
}

func TestLongNamesThatDifferAtTheEndGetTemplatesOfTheirOwn(t *testing.T) {
	f := Shared(t)
	stem := strings.Repeat("a", 252)
	one, two := f.BufferOf(stem+"1", 1, f.Shape("cpu=1")), f.BufferOf(stem+"2", 1, f.Shape("cpu=2"))

	if one.AwaitManaged(requestingCPU("1")).Name == two.AwaitManaged(requestingCPU("2")).Name {
		t.Error("the two buffers share a template")
	}
}
