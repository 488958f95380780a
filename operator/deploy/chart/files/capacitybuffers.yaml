---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: capacitybuffers.autoscaling.x-k8s.io
spec:
  group: autoscaling.x-k8s.io
  names:
    kind: CapacityBuffer
    listKind: CapacityBufferList
    plural: capacitybuffers
    shortNames:
    - cb
    singular: capacitybuffer
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - description: Chunks that fit on usable nodes now.
      jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    - description: Chunks kept after limits and quota.
      jsonPath: .status.replicas
      name: Granted
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Available")].message
      name: Message
      type: string
    - jsonPath: .spec.provisioningStrategy
      name: Strategy
      priority: 1
      type: string
    - jsonPath: .status.podTemplateRef.name
      name: Template
      priority: 1
      type: string
    deprecated: true
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: CapacityBuffer asks for spare room for a number of pods of one
          shape.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: CapacityBufferSpec names a pod shape and a number of chunks.
            properties:
              limits:
                additionalProperties:
                  description: Quantity is an amount of a resource, such as 4, 500m
                    or 16Gi.
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  Limits caps the summed requests of all chunks. Alone, it asks for as
                  many chunks as fit under it.
                type: object
              percentage:
                description: Percentage is a share of the workload's replicas, rounded
                  up.
                format: int32
                minimum: 0
                type: integer
              podTemplateRef:
                description: PodTemplateRef takes the shape from a PodTemplate in
                  this namespace.
                properties:
                  name:
                    description: Name is the object's name.
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              provisioningStrategy:
                default: buffer.x-k8s.io/active-capacity
                description: |-
                  ProvisioningStrategy picks who keeps the room, and how. Any string is
                  accepted; a controller leaves alone the ones that it does not know.
                type: string
              replicas:
                description: Replicas is a number of chunks. With percentage, the
                  larger one wins.
                format: int32
                minimum: 0
                type: integer
              scalableRef:
                description: ScalableRef takes the shape from a workload in this namespace.
                properties:
                  apiGroup:
                    description: APIGroup is the workload's group, without a version.
                      Empty is the core group.
                    type: string
                  kind:
                    description: Kind is a built-in workload kind, or any kind with
                      a scale subresource.
                    minLength: 1
                    type: string
                  name:
                    description: Name is the workload's name.
                    minLength: 1
                    type: string
                required:
                - kind
                - name
                type: object
            type: object
            x-kubernetes-validations:
            - message: 'podTemplateRef needs a size: set replicas or limits'
              rule: '!has(self.podTemplateRef) || has(self.replicas) || has(self.limits)'
            - message: set podTemplateRef or scalableRef, not both
              rule: '!(has(self.podTemplateRef) && has(self.scalableRef))'
          status:
            description: CapacityBufferStatus is what the spec came to, and how much
              of it is there.
            properties:
              conditions:
                description: Conditions are Available, ReadyForProvisioning, LimitedByQuotas
                  and Provisioning.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              podTemplateGeneration:
                description: PodTemplateGeneration is the generation of the managed
                  PodTemplate.
                format: int64
                type: integer
              podTemplateRef:
                description: 'PodTemplateRef names the managed PodTemplate: one chunk,
                  after defaulting.'
                properties:
                  name:
                    description: Name is the object's name.
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              provisioningStrategy:
                description: ProvisioningStrategy is the strategy in force.
                type: string
              readyReplicas:
                description: ReadyReplicas is the number of chunks that fit on usable
                  nodes now.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of chunks granted after limits
                  and quota.
                format: int32
                type: integer
              selector:
                default: headroom.sh/matches-no-pod
                description: |-
                  Selector matches no pod. A HorizontalPodAutoscaler demands one, and as a
                  default it outlasts writers that do not know the field.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
  - additionalPrinterColumns:
    - description: Chunks that fit on usable nodes now.
      jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    - description: Chunks kept after limits and quota.
      jsonPath: .status.replicas
      name: Granted
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Available")].message
      name: Message
      type: string
    - jsonPath: .spec.provisioningStrategy
      name: Strategy
      priority: 1
      type: string
    - jsonPath: .status.podTemplateRef.name
      name: Template
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          CapacityBuffer asks for spare room for a number of pods of one shape.
          One pod's worth of room is called a chunk.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says what room to keep.
            properties:
              limits:
                additionalProperties:
                  description: Quantity is an amount of a resource, such as 4, 500m
                    or 16Gi.
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  Limits caps the summed requests of all chunks. Alone, it asks for as
                  many chunks as fit under it.
                type: object
              percentage:
                description: Percentage is a share of the workload's replicas, rounded
                  up.
                format: int32
                minimum: 0
                type: integer
              podTemplateRef:
                description: PodTemplateRef takes the shape from a PodTemplate in
                  this namespace.
                properties:
                  name:
                    description: Name is the object's name.
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              provisioningStrategy:
                default: buffer.x-k8s.io/active-capacity
                description: |-
                  ProvisioningStrategy picks who keeps the room, and how. Any string is
                  accepted; a controller leaves alone the ones that it does not know.
                type: string
              replicas:
                description: Replicas is a number of chunks. With percentage, the
                  larger one wins.
                format: int32
                minimum: 0
                type: integer
              scalableRef:
                description: ScalableRef takes the shape from a workload in this namespace.
                properties:
                  apiGroup:
                    description: APIGroup is the workload's group, without a version.
                      Empty is the core group.
                    type: string
                  kind:
                    description: Kind is a built-in workload kind, or any kind with
                      a scale subresource.
                    minLength: 1
                    type: string
                  name:
                    description: Name is the workload's name.
                    minLength: 1
                    type: string
                required:
                - kind
                - name
                type: object
            type: object
            x-kubernetes-validations:
            - message: 'podTemplateRef needs a size: set replicas or limits'
              rule: '!has(self.podTemplateRef) || has(self.replicas) || has(self.limits)'
            - message: set podTemplateRef or scalableRef, not both
              rule: '!(has(self.podTemplateRef) && has(self.scalableRef))'
          status:
            description: Status says what room is kept.
            properties:
              conditions:
                description: Conditions are Available, ReadyForProvisioning, LimitedByQuotas
                  and Provisioning.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              podTemplateGeneration:
                description: PodTemplateGeneration is the generation of the managed
                  PodTemplate.
                format: int64
                type: integer
              podTemplateRef:
                description: 'PodTemplateRef names the managed PodTemplate: one chunk,
                  after defaulting.'
                properties:
                  name:
                    description: Name is the object's name.
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              provisioningStrategy:
                description: ProvisioningStrategy is the strategy in force.
                type: string
              readyReplicas:
                description: ReadyReplicas is the number of chunks that fit on usable
                  nodes now.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of chunks granted after limits
                  and quota.
                format: int32
                type: integer
              selector:
                default: headroom.sh/matches-no-pod
                description: |-
                  Selector matches no pod. A HorizontalPodAutoscaler demands one, and as a
                  default it outlasts writers that do not know the field.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
