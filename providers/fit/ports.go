package fit

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
)

const anyAddress = "0.0.0.0"

// HostPorts returns the host ports that a pod holds for as long as it runs.
func HostPorts(spec *corev1.PodSpec) []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	add := func(container *corev1.Container) {
		for _, port := range container.Ports {
			if port.HostPort > 0 {
				ports = append(ports, corev1.ContainerPort{
					HostPort: port.HostPort, ContainerPort: port.HostPort,
					HostIP: cmp.Or(port.HostIP, anyAddress), Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP),
				})
			}
		}
	}
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			add(c)
		}
	}
	for i := range spec.Containers {
		add(&spec.Containers[i])
	}
	return ports
}

func (s *Shape) sharesPortWith(other *Shape) bool {
	for _, a := range s.ports {
		for _, b := range other.ports {
			if a.HostPort == b.HostPort && a.Protocol == b.Protocol &&
				(a.HostIP == b.HostIP || a.HostIP == anyAddress || b.HostIP == anyAddress) {
				return true
			}
		}
	}
	return false
}
