package informer

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// Named narrows a source to the object with one name.
func Named[L runtime.Object](source Source[L], name string) Source[L] {
	return named[L]{source, fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
}

type named[L runtime.Object] struct {
	source   Source[L]
	selector string
}

func (n named[L]) List(ctx context.Context, options metav1.ListOptions) (L, error) {
	options.FieldSelector = n.selector
	return n.source.List(ctx, options)
}

func (n named[L]) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.FieldSelector = n.selector
	return n.source.Watch(ctx, options)
}
