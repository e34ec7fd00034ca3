"""The manifests, applied with kubectl to a real API server. It has no nodes, so no pod runs."""

import json
import secrets
import subprocess
import unittest
from typing import Any

from harness import Case, Word, run
from servers import DEPLOY, Daemon, Server, free_port, require


class Manifests(Case):
    def start_cluster(self) -> None:
        store, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
        key, tokens, token = self.folder / "key.pem", self.folder / "tokens.csv", secrets.token_hex()
        run("openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", key)
        tokens.write_text(f"{token},tester,1,system:masters\n")
        etcd = {
            "data-dir": self.folder / "etcd",
            "listen-client-urls": store,
            "advertise-client-urls": store,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
        }
        api = {
            "etcd-servers": store,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": port,
            "endpoint-reconciler-type": "none",
            "cert-dir": self.folder,
            "token-auth-file": tokens,
            "service-account-issuer": "https://127.0.0.1",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "service-cluster-ip-range": "10.96.0.0/24",
        }
        for program, flags in ("etcd", etcd), ("kube-apiserver", api):
            server = Server(self, program, program, *(f"--{name}={value}" for name, value in flags.items()))

        (self.folder / "kubeconfig").touch()
        self.command = [
            *("kubectl", f"--kubeconfig={self.folder}/kubeconfig", f"--cache-dir={self.folder}/cache"),
            *(f"--server=https://127.0.0.1:{port}", f"--certificate-authority={self.folder}/apiserver.crt"),
            *(f"--token={token}", "--namespace=cuzk", "--warnings-as-errors"),
        ]
        server.logged("Serving securely")
        ready = [*self.command, "get", "--raw=/readyz"]
        server.wait_for(lambda: subprocess.run(ready, capture_output=True, check=False).returncode == 0)

    def kubectl(self, *words: Word, status: int = 0) -> str:
        result = run(*self.command, *words, status=status)
        return result.stderr if status else result.stdout

    def test_the_api_server_takes_them(self) -> None:
        self.start_cluster()
        self.kubectl("apply", "--validate=strict", "-k", DEPLOY)
        stored = json.loads(self.kubectl("get", "deployments,services,configmaps,pvc,pdb", "-o", "json"))["items"]
        self.objects = {(each["kind"], each["metadata"]["name"]): each for each in stored}
        self.names_and_ports_agree("provers")
        self.names_and_ports_agree("pool")
        everyone, ready = (self.objects["Service", name]["spec"] for name in ("all-provers", "provers"))
        self.assertEqual(everyone, ready | {"publishNotReadyAddresses": True})
        self.provers_have_what_they_need(self.objects["Deployment", "provers"]["spec"]["template"]["spec"])

        # The server really does judge.
        rendered, spoiled = self.kubectl("kustomize", DEPLOY), self.folder / "spoiled.yaml"
        for sound, wrong, complaint in [
            ("readinessProbe", "readynessProbe", "unknown field"),
            ("nvidia.com/gpu: 1", "nvidia.com/gpu: 0.5", "must be an integer"),
            ("runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity"),
        ]:
            spoiled.write_text(rendered.replace(sound, wrong))
            self.assertIn(complaint, self.kubectl("apply", "--dry-run=server", "-f", spoiled, status=1))

    def names_and_ports_agree(self, name: str) -> None:
        pod, service = self.objects["Deployment", name]["spec"]["template"], self.objects["Service", name]["spec"]
        [container] = pod["spec"]["containers"]
        self.assertEqual(service["selector"], pod["metadata"]["labels"])
        ports = [each["containerPort"] for each in container["ports"]]
        self.assertEqual([each["targetPort"] for each in service["ports"]], ports)
        self.assertEqual(container["readinessProbe"]["grpc"]["port"], ports[0])
        for volume in pod["spec"]["volumes"]:
            if "configMap" in volume:
                self.assertIn(("ConfigMap", volume["configMap"]["name"]), self.objects)
            if "persistentVolumeClaim" in volume:
                self.assertIn(("PersistentVolumeClaim", volume["persistentVolumeClaim"]["claimName"]), self.objects)

    def provers_have_what_they_need(self, pod: Any) -> None:
        [container] = pod["containers"]
        self.assertEqual(container["resources"]["limits"]["nvidia.com/gpu"], "1")
        self.assertEqual(container["livenessProbe"]["grpc"], {"port": 9820, "service": "liveness"})
        self.assertGreater(pod["terminationGracePeriodSeconds"], 600)
        config = (DEPLOY / "kubernetes" / "cuzk.toml").read_text()
        mounts = {each["name"]: each["mountPath"] for each in container["volumeMounts"]}
        self.assertIn(f'param_cache = "{mounts["keys"]}"', config)
        self.assertIn(f'cache_dir = "{mounts["cache"]}"', config)
        self.assertEqual(container["command"][-1], f"{mounts['config']}/cuzk.toml")

    def test_a_daemon_knows_every_key_of_their_configuration(self) -> None:
        config = self.folder / "cuzk.toml"
        config.write_text((DEPLOY / "kubernetes" / "cuzk.toml").read_text().replace("porep-32g", "wpost-2k"))
        log = Daemon(self, "--set", f"srs.cache_dir={self.folder}", config=config).log()
        warnings = [event["message"] for event in map(json.loads, log.splitlines()) if event["level"] != "info"]
        self.assertEqual([each for each in warnings if "DEVELOPMENT" not in each], [])


if __name__ == "__main__":
    require("watch", "kubectl", "kube-apiserver", "etcd", "openssl")
    unittest.main()
