# kubectl apply -k deploy. See docs/scale-out.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cuzk

images:
  - name: cuzk
    newName: registry.example/cuzk # build the Dockerfile, and push the image to a registry of yours
    newTag: 0.1.0

resources:
  - kubernetes/namespace.yaml
  - kubernetes/provers.yaml
  - kubernetes/pool.yaml

configMapGenerator:
  - name: provers
    files: [kubernetes/cuzk.toml]
  - name: pool
    files: [haproxy/haproxy.cfg]
