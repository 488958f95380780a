package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

const (
	gpuDriver      = "gpu.example.com"
	gpu            = "gpu" // The name of the class, of the claim templates and of their request.
	devicesPerNode = 4
	// Every gpuEvery-th busy pool has devices, from the first on. So have the nodes and the buffers of those numbers.
	gpuEvery = 4
)

// devices gives a quarter of the busy nodes a ResourceSlice, and a claim on one of its devices.
// The buffers of those pools claim a device for each chunk.
var devices = &feature{
	edit: func(i int, pod *corev1.PodSpec, _ *crds.CapacityBuffer) {
		if i%gpuEvery == 0 {
			claimDevice(pod)
		}
	},
	prepare: addDevices, stir: replaceClaims, check: checkDevicesCounted,
}

func claimDevice(pod *corev1.PodSpec) {
	pod.ResourceClaims = []corev1.PodResourceClaim{{Name: gpu, ResourceClaimTemplateName: new(gpu)}}
}

func selectDevices(expression string) []resourceapi.DeviceSelector {
	return []resourceapi.DeviceSelector{{CEL: &resourceapi.CELDeviceSelector{Expression: expression}}}
}

func oneDevice() resourceapi.ResourceClaimSpec {
	return resourceapi.ResourceClaimSpec{Devices: resourceapi.DeviceClaim{Requests: []resourceapi.DeviceRequest{{Name: gpu, Exactly: &resourceapi.ExactDeviceRequest{
		DeviceClassName: gpu, Selectors: selectDevices(fmt.Sprintf(`device.attributes[%q].model == "large"`, gpuDriver)),
	}}}}}
}

func deviceName(i int) string { return fmt.Sprint("gpu-", i%devicesPerNode) }

func addDevices(ctx context.Context, w *world) error {
	if w.hasDevices {
		return nil
	}
	w.hasDevices = true
	api, named := w.kube.ResourceV1(), metav1.ObjectMeta{Name: gpu}
	_, err := api.DeviceClasses().Create(ctx, &resourceapi.DeviceClass{
		ObjectMeta: named, Spec: resourceapi.DeviceClassSpec{Selectors: selectDevices(fmt.Sprintf("device.driver == %q", gpuDriver))},
	}, metav1.CreateOptions{})
	return errors.Join(err, each(ctx, namespaces+1, func(ctx context.Context, i int) error {
		_, err := api.ResourceClaimTemplates(bufferSpace(i)).Create(ctx, &resourceapi.ResourceClaimTemplate{
			ObjectMeta: named, Spec: resourceapi.ResourceClaimTemplateSpec{Spec: oneDevice()},
		}, metav1.CreateOptions{})
		return err
	}), each(ctx, w.busyNodes()/gpuEvery, func(ctx context.Context, i int) error {
		return errors.Join(w.addSlice(ctx, nodeName(i*gpuEvery)), w.addClaim(ctx, i*gpuEvery, 0))
	}))
}

func (w *world) addSlice(ctx context.Context, node string) error {
	slice := &resourceapi.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: resourceapi.ResourceSliceSpec{
		Driver: gpuDriver, NodeName: &node, Pool: resourceapi.ResourcePool{Name: node, Generation: 1, ResourceSliceCount: 1},
	}}
	for i := range devicesPerNode {
		slice.Spec.Devices = append(slice.Spec.Devices, resourceapi.Device{
			Name: deviceName(i), Attributes: map[resourceapi.QualifiedName]resourceapi.DeviceAttribute{"model": {StringValue: new("large")}},
		})
	}
	_, err := w.kube.ResourceV1().ResourceSlices().Create(ctx, slice, metav1.CreateOptions{})
	return err
}

// addClaim allocates one of the node's devices, as the scheduler would.
func (w *world) addClaim(ctx context.Context, node, device int) error {
	claims, name := w.kube.ResourceV1().ResourceClaims(namespace(node)), nodeName(node)
	claim, err := claims.Create(ctx, &resourceapi.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: oneDevice()}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	claim.Status.Allocation = &resourceapi.AllocationResult{
		Devices: resourceapi.DeviceAllocationResult{Results: []resourceapi.DeviceRequestAllocationResult{
			{Request: gpu, Driver: gpuDriver, Pool: name, Device: deviceName(device)},
		}},
		NodeSelector: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{name}},
		}}}},
	}
	_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}

// replaceClaims deletes a claim every second, and allocates another device of its node.
func replaceClaims(ctx context.Context, w *world, done <-chan struct{}) error {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for i := 0; ; i++ {
		select {
		case <-done:
			return nil
		case <-ticker.C:
		}
		node := i * gpuEvery % w.busyNodes()
		if err := errors.Join(w.kube.ResourceV1().ResourceClaims(namespace(node)).Delete(ctx, nodeName(node), deleteNow), w.addClaim(ctx, node, 1)); err != nil {
			return err
		}
	}
}

// checkDevicesCounted asks for all the devices of the first pool, and must get those that no claim or buffer has.
func checkDevicesCounted(ctx context.Context, s *session) error {
	nodes := int32(s.busyNodes() / busyPools)
	pod := podSpec(busyPool(0), "memory=1Mi")
	claimDevice(&pod)
	const name = "every-device"
	if err := errors.Join(s.addTemplate(ctx, probeSpace, name, pod), s.addBuffer(ctx, probeSpace, name, name, nodes*devicesPerNode)); err != nil {
		return err
	}
	holders := map[string]bool{name: true}
	for i := 0; i < s.buffers-1; i += busyPools {
		holders[serviceName(i)] = true
	}
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	return lab.Await(ctx, func(ctx context.Context) error {
		list, err := s.Buffers("").List(ctx, everyObject)
		if err != nil {
			return err
		}
		var held int32
		for _, b := range list.Items {
			if holders[b.Name] && b.Status.ReadyReplicas != nil {
				held += *b.Status.ReadyReplicas
			}
		}
		if free := nodes * (devicesPerNode - 1); held != free {
			return fmt.Errorf("the buffers of %s hold %d devices, but %d are free", busyPool(0), held, free)
		}
		return nil
	})
}
