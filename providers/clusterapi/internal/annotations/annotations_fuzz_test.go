package annotations

import (
	"maps"
	"math"
	"testing"

	"github.com/headroom-operator/headroom/crds"
)

func FuzzReadSettings(f *testing.F) {
	k := KeysOf("cluster.x-k8s.io")
	keys := []string{
		k.Min, k.Max, k.DrainBelow, k.ProvisionTimeout, crds.AnnotationPriority, crds.AnnotationHourlyPrice, crds.AnnotationGiveBack, crds.AnnotationConsolidate,
		openShiftPrefix + "vCPU", openShiftPrefix + "memoryMb", openShiftPrefix + "GPU",
	}
	for _, name := range []string{"cpu", "memory", "ephemeral-disk", "maxPods", "gpu-count", "gpu-type", "dra-driver", "csi-driver", "labels", "taints"} {
		keys = append(keys, CapacityPrefix+name)
	}
	for i := range keys {
		for _, value := range []string{"\ufeff 4\r\n", "1e999999999", "a=1,b=2:NoSchedule", "45m", "NaN"} {
			f.Add(uint8(i), value, "headroom.sh/prioirty", "2")
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, value, otherKey, otherValue string) {
		all := map[string]string{k.Max: "10", otherKey: otherValue, keys[int(which)%len(keys)]: value}
		s := k.ReadSettings(all, MachineTemplate{})
		if again := k.ReadSettings(all, MachineTemplate{}); again.Digest != s.Digest || again.Ignored != s.Ignored {
			t.Fatalf("read %+v, and then %+v", s, again)
		}
		if s.Err != nil {
			if len(s.Err.Error()) > 2000 {
				t.Fatalf("the error is %v", s.Err)
			}
			return
		}
		if s.Min < 0 || s.Min > s.Max || s.Max > math.MaxInt32 || !(s.Price >= 0 && s.Price <= 1e12) || s.ProvisionTimeout < 0 || s.ProvisionTimeout > maxDuration ||
			len(s.Labels) > maxListItems || len(s.Taints) > maxListItems || s.Devices.Count < 0 {
			t.Fatalf("accepted %+v", s)
		}
		for name, amount := range s.Capacity {
			if amount.Sign() <= 0 || !ValidLabel(string(name), "") {
				t.Fatalf("accepted %s of %q", &amount, name)
			}
		}
		for key, value := range s.Labels {
			if !ValidLabel(key, value) {
				t.Fatalf("accepted the label %q=%q", key, value)
			}
		}
		for _, taint := range s.Taints {
			if !ValidLabel(taint.Key, taint.Value) {
				t.Fatalf("accepted the taint %+v", taint)
			}
		}
	})
}

// What is read is within the group's size, and writing it comes to rest: otherwise Headroom would patch the group for ever.
func FuzzReadStored(f *testing.F) {
	f.Add("2", `{"replicas":3,"before":{"created":1893456000,"machines":["a"]},"awaited":[{"since":"2030-01-01T00:00:00Z","replicas":1}]}`,
		`{"digest":"d","allocatable":{"cpu":"4"},"labels":{"a":"b"},"variants":[{"labels":{"a":"c"},"age":1}],"storage":{"volumes":{"x":3}}}`, uint16(3))
	f.Add("1", `{"replicas":9,"leaving":{"machines":["a"],"since":"2030-01-01T00:00:00+01:00"},"backoff":{"digest":"d","failures":2},"drained":{"a":{"count":1}}}`,
		`{"digest":"d","devices":[{"driver":"gpu","devices":[{"name":"a","capacity":{"memory":{"value":"1e-999999999"}}}]}]}`, uint16(9))
	f.Add("1", `{"replicas":-9223372036854775808,"backoff":{"until":"2030-01-01T00:00:00+24:00","digest":"d"}}`, `{"digest":"d","allocatable":{"cpu":"1e-999999999","cpu":"1"}}`, uint16(1))
	f.Add("x", "[", `{"digest":"d","overhead":{"cpu":"1e-999999999"},"Overhead":null}`, uint16(0))
	f.Fuzz(func(t *testing.T, added, state, observed string, size uint16) {
		settings, replicas := &Settings{Digest: "d"}, int64(size)
		s := ReadStored(map[string]string{crds.AnnotationAdded: added, crds.AnnotationState: state, crds.AnnotationObservedNode: observed}, replicas, settings)
		if s.Added < 0 || s.Added > replicas || s.Added > (&reader{annotations: map[string]string{"": added}}).whole("", 0) {
			t.Fatalf("%d of %d replicas count as added", s.Added, replicas)
		}
		if s.Err != nil {
			return
		}
		written := s.Annotations(replicas)
		again := ReadStored(written, replicas, settings)
		if again.Err != nil || again.Added != s.Added || !maps.Equal(again.Annotations(replicas), written) {
			t.Fatalf("wrote %v, and then %v (%v)", written, again.Annotations(replicas), again.Err)
		}
	})
}
