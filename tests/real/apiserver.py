"""A real kube-apiserver. It has no controllers and no nodes, so it stores objects but runs no pod."""

import json
import secrets
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from tests.real.certificates import Authority, write_key
from tests.real.components import need
from tests.real.process import Process, free_port
from tests.real.web import Response, fetch


class ApiServer:
    """Runs inside `with`. `kubeconfig` is an administrator's."""

    def __init__(self, folder: Path, etcd_urls: Sequence[str], flags: Sequence[str] = ()) -> None:
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        port = free_port()
        self.url = f"https://127.0.0.1:{port}"
        authority = Authority(folder)
        serving = authority.issue("apiserver")
        self._tls = authority.client_context()
        self._token = secrets.token_hex(16)
        (folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        write_key(folder / "accounts.key")
        self._write_kubeconfig(authority.cert)
        self._command = [
            need("kube-apiserver"),
            f"--etcd-servers={','.join(etcd_urls)}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",  # the reconciler refuses a loopback address
            f"--secure-port={port}",
            f"--tls-cert-file={serving.cert}",
            f"--tls-private-key-file={serving.key}",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--allow-privileged",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--service-account-issuer={self.url}",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            *flags,
        ]

    def __enter__(self) -> Self:
        self.process = Process(self._command, self.folder / "apiserver.out", cwd=self.folder)
        try:
            for path in ("/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system"):
                self.process.wait_for(lambda path=path: self.request("GET", path).status == 200, 120, path)
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_) -> None:
        self.process.kill()

    def request(self, method: str, path: str, body: dict | None = None) -> Response:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content_type}
        data = None if body is None else json.dumps(body).encode()
        return fetch(self.url + path, data, method=method, headers=headers, tls=self._tls)

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        """kubectl's output. It must succeed."""
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'cache'}"]
        command = [need("kubectl"), *options, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def _write_kubeconfig(self, authority: Path) -> None:
        cluster = {"server": self.url, "certificate-authority": str(authority)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self._token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
            "current-context": "test",
        }
        self.kubeconfig.touch(mode=0o600)
        self.kubeconfig.write_text(json.dumps(config))
