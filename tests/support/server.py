"""The real page, started as a user starts it, on a free port of loopback."""

import os
import socket
import subprocess
import sys

import psutil

from tests.support.needs import ROOT
from tests.support.worker_tasks import eventually


class PageServer:
    """``settings`` are those of the environment, without their prefix: ``hosted=1``, ``upload_bytes=1000``."""

    def __init__(self, folder, environment=None, port=0, **settings):
        self.folder = folder
        self.saved_folder = folder / "saved"
        self.work_folder = folder / "work"
        self.log = folder / "server.log"
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(("127.0.0.1", port))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        chosen = {"saved_folder": self.saved_folder, "work_folder": self.work_folder, **settings}
        variables = {f"TOKENIZER_WORKBENCH_{name.upper()}": str(value) for name, value in chosen.items()}
        with self.log.open("w") as log:
            self.process = psutil.Popen(
                [sys.executable, "-m", "tokenizer_lib", "serve", "--port", str(self.port), "--no-browser"],
                cwd=ROOT,
                env={**os.environ, **variables, **(environment or {}), "PYTHONUNBUFFERED": "1"},
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        eventually(lambda: "Running on" in self.log.read_text() or self.process.poll() is not None, 180)
        assert self.process.poll() is None, self.log.read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(30)
        except psutil.TimeoutExpired:
            self.process.kill()
