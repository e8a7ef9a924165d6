"""Builds the image with buildah, and runs a pod's containers from it as a kubelet would set them up."""

import json
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.deploy.support import fetched, run, unavailable
from tests.real.components import ROOT, need


class Image:
    """One container's worth of the built image. Its files are under `root`."""

    def __init__(self, storage: Path) -> None:
        # These need neither a daemon nor mounts that a CI container may not make.
        self._options = ["--storage-driver=vfs", f"--root={storage}/root", f"--runroot={storage}/run"]

    def buildah(self, *arguments: str | Path) -> str:
        return run("buildah", *self._options, *arguments).strip()

    def build(self) -> None:
        base = self.buildah("from", "scratch")
        self.buildah("add", base, fetched("base.tar"), "/")
        # pip in the build must trust what this machine trusts.
        trusted = os.environ.get("PIP_CERT") or ssl.get_default_verify_paths().cafile
        self.buildah("copy", base, trusted, "/etc/ssl/host.crt")
        path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        self.buildah("config", "--env=PIP_CERT=/etc/ssl/host.crt", f"--env={path}", base)
        self.buildah("commit", "--rm", base, "localhost/base")
        options = ["--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base"]
        self.buildah("build", *options, "--tag=localhost/exporter", ROOT)

        self.config = json.loads(self.buildah("inspect", "--type=image", "localhost/exporter"))["OCIv1"][
            "config"
        ]
        self._container = self.buildah("from", "--pull-never", "localhost/exporter")
        self.root = Path(self.buildah("mount", self._container))

    def command(self, *arguments: str, options: list[str] | None = None) -> list:
        """Runs `arguments` in the image, as its own user unless `options` names another."""
        start = [need("buildah"), *self._options, "run", "--isolation=chroot", "--cap-drop=ALL"]
        return [*start, *(options or []), self._container, "--", *arguments]

    def command_for(self, pod: dict, container: dict, volumes: dict[str, Path]) -> list:
        context = pod["securityContext"] | container["securityContext"]
        options = [f"--user={context['runAsUser']}:{context['runAsGroup']}"]
        for mount in container["volumeMounts"]:
            mode = "ro" if mount.get("readOnly") else "rw"
            options.append(f"--volume={volumes[mount['name']]}:{mount['mountPath']}:{mode}")
        arguments = [*container.get("command", self.config["Entrypoint"]), *container.get("args", [])]
        return self.command(*arguments, options=options)


@contextmanager
def built(storage: Path) -> Iterator[Image]:
    if os.geteuid() != 0:
        unavailable("needs root, to make root's log files and run buildah")
    image = Image(storage)
    try:
        image.build()
        yield image
    finally:
        image.buildah("rm", "--all")
        image.buildah("rmi", "--all", "--force")


def make_volumes(node: Path, pod: dict, files: dict[str, dict[str, str]]) -> dict[str, Path]:
    """Each volume's folder. `node` is the host's root; `files` fills ConfigMap and Secret volumes."""
    folders = {}
    for volume in pod["volumes"]:
        name = volume["name"]
        folder = folders[name] = node / volume.get("hostPath", {"path": f"/volumes/{name}"})["path"].lstrip(
            "/"
        )
        if not folder.exists():
            assert volume.get("hostPath", {}).get("type") != "Directory", f"{folder} must exist"
            folder.mkdir(parents=True)
            folder.chmod(0o777 if "emptyDir" in volume else 0o755)
        for file, text in files.get(name, {}).items():
            (folder / file).write_text(text)
            (folder / file).chmod(volume.get("secret", {}).get("defaultMode", 0o644))
    return folders
