package trim

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// maxFewBytes is far more than people write by hand.
const maxFewBytes = 4 << 10

// Annotations returns those that are read, in a new map, since one never gives back the room of deleted keys.
func Annotations(all map[string]string, read func(key string) bool) (kept map[string]string) {
	for key, value := range all {
		if !read(key) {
			continue
		}
		if kept == nil {
			kept = map[string]string{}
		}
		kept[key] = value
	}
	return kept
}

// ClassAnnotation returns the only annotation that is read of a claim template.
func ClassAnnotation(all map[string]string) map[string]string {
	return Annotations(all, func(key string) bool { return key == corev1.BetaStorageClassAnnotation })
}

// Few returns the labels or annotations that fit in maxFewBytes, taken in the order of their keys.
func Few(all map[string]string) map[string]string {
	kept, left := map[string]string{}, maxFewBytes
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if size := len(key) + len(all[key]); size <= left {
			kept[key], left = all[key], left-size
		}
	}
	if len(kept) == len(all) {
		return all
	}
	return kept
}
