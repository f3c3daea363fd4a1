"""A server on loopback that stands in for the npm registry and for a release's download page."""

import base64
import hashlib
import json
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


class Handler(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not worth a line each."""


class Registry:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.packages: dict[str, dict[str, Any]] = {}
        (folder / "npm").mkdir(parents=True)
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(folder)))
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def publish(self, files: Path) -> None:
        """Makes the npm packages in `files`, a folder that is being served, the latest."""
        for tarball in files.glob("*.tgz"):
            with tarfile.open(tarball) as archive:
                file = archive.extractfile("package/package.json")
                assert file, tarball
                manifest = json.load(file)
            digest = base64.b64encode(hashlib.sha512(tarball.read_bytes()).digest()).decode()
            url = f"{self.url}/{tarball.relative_to(self.folder).as_posix()}"
            manifest["dist"] = {"tarball": url, "integrity": f"sha512-{digest}"}
            name, version = manifest["name"], manifest["version"]
            package = self.packages.setdefault(name, {"name": name, "versions": {}})
            package["versions"][version] = manifest
            package["dist-tags"] = {"latest": version}
            (self.folder / "npm" / name).write_text(json.dumps(package))
