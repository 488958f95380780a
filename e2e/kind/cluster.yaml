# As in the lab, simulated nodes send no heartbeats, so nothing may taint them for it.
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
    kubeadmConfigPatches:
      - |
        kind: ClusterConfiguration
        apiServer:
          extraArgs:
            disable-admission-plugins: TaintNodesByCondition
        controllerManager:
          extraArgs:
            controllers: "*,bootstrapsigner,tokencleaner,-nodelifecycle"
