# HAProxy, which spreads calls over the daemons. Curio's address is pool.cuzk:9820.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pool
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: cuzk-pool}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cuzk-pool}
    spec:
      # The image stops on SIGUSR1, which lets running calls finish.
      terminationGracePeriodSeconds: 1800
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        runAsGroup: 99
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: haproxy
          image: haproxy:2.6
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: CUZK_SERVICE
              value: provers.$(NAMESPACE).svc.cluster.local
          ports:
            - {name: grpc, containerPort: 9820}
          resources:
            requests: {cpu: 500m}
            limits: {memory: 512Mi}
          # The call passes through to a daemon, so the pool is ready while one of them answers.
          readinessProbe:
            grpc: {port: 9820, service: liveness}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 10}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /usr/local/etc/haproxy, readOnly: true}
            - {name: run, mountPath: /run/haproxy}
      volumes:
        - name: config
          configMap: {name: pool}
        - name: run
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: pool
spec:
  selector: {app.kubernetes.io/name: cuzk-pool}
  ports:
    - {name: grpc, port: 9820}
