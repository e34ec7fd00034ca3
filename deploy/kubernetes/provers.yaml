# The daemons, one to a GPU.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: provers
spec:
  replicas: 3
  progressDeadlineSeconds: 3600
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # there may be no spare GPU
  selector:
    matchLabels: {app.kubernetes.io/name: cuzk}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cuzk}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9821"
    spec:
      # SIGTERM drains: the accepted jobs get this long, less the pause below.
      terminationGracePeriodSeconds: 1800
      automountServiceAccountToken: false
      enableServiceLinks: false
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: cuzk
          image: cuzk
          command: [cuzk, serve, --config, /etc/cuzk/cuzk.toml]
          ports:
            - {name: grpc, containerPort: 9820}
            - {name: status, containerPort: 9821}
          resources:
            requests: {cpu: "8"}
            limits: {nvidia.com/gpu: 1, memory: 128Gi}
          # The service "liveness" also serves during warm-up, faults and drain, when a restart would only lose work.
          startupProbe:
            grpc: {port: 9820, service: liveness}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            grpc: {port: 9820, service: liveness}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 9820, service: cuzk.v1.ProvingEngine}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 45} # until the pool has seen the pod leave DNS, so that no request is refused
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /keys, readOnly: true}
            - {name: config, mountPath: /etc/cuzk, readOnly: true}
            - {name: cache, mountPath: /var/cache/cuzk}
      volumes:
        - name: keys
          persistentVolumeClaim: {claimName: keys, readOnly: true}
        - name: config
          configMap: {name: provers}
        - name: cache
          emptyDir: {}
---
# The .params and .vk files. Bind it to a volume that holds them, readable by all.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: keys
spec:
  accessModes: [ReadOnlyMany]
  resources:
    requests: {storage: 200Gi}
---
# Lists the ready daemons in DNS, for the pool. A Service with an address would tie each Curio node to one daemon.
apiVersion: v1
kind: Service
metadata:
  name: provers
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: cuzk}
  ports:
    - {name: grpc, port: 9820}
    - {name: status, port: 9821}
---
# Lists the others too, for when none is ready.
apiVersion: v1
kind: Service
metadata:
  name: all-provers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: cuzk}
  ports:
    - {name: grpc, port: 9820}
    - {name: status, port: 9821}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: provers
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: cuzk}
