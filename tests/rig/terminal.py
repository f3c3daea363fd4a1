"""Drive a host's terminal UI, in a tmux server that belongs to this run alone."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeVar, final

from driver import Run
from run_host import Result, run

T = TypeVar("T")
POLL_SECONDS = 0.1
KEY_GAP_SECONDS = 0.4  # keys that arrive together are taken for a paste or an escape sequence


@final
class Terminal:
    """A host running in a window. Use it in a `with` block, which ends the run."""

    def __init__(self, spec: Run, patience: float = 60) -> None:
        self.patience = patience
        self.out = Path(spec.out).resolve()
        self.out.mkdir(parents=True, exist_ok=True)
        (self.out / "result.json").unlink(missing_ok=True)
        job = self.out / "terminal.json"
        job.write_text(json.dumps(asdict(replace(spec, tui=True))))
        self.sockets = tempfile.TemporaryDirectory(prefix="rig-")  # socket paths must be short
        command = [sys.executable, "-B", str(Path(__file__).resolve()), str(job)]
        self.tmux("new-session", "-d", "-x", "160", "-y", "60", "-c", str(Path.cwd()), *command)

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.close()
        finally:
            self.sockets.cleanup()

    def tmux(self, *args: str, check: bool = True) -> str:
        server = ["tmux", "-u", "-f", os.devnull, "-S", f"{self.sockets.name}/tmux"]
        env = {
            name: os.environ[name] for name in ("PATH", "HOME", "RIG_CACHE") if name in os.environ
        }
        done = subprocess.run(
            [*server, *args], check=check, capture_output=True, encoding="utf-8", env=env
        )
        return done.stdout

    def screen(self) -> str:
        """What the window shows; nothing once it has closed."""
        return self.tmux("capture-pane", "-p", "-J", check=False)

    def wait_until(self, probe: Callable[[], T | None], what: str) -> T:
        """The first true value that `probe` gives."""
        deadline = time.monotonic() + self.patience
        while not (found := probe()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"waited in vain for {what}; the window shows:\n{self.screen()}")
            time.sleep(POLL_SECONDS)
        return found

    def wait_for(self, text: str) -> None:
        self.wait_until(lambda: text in self.screen(), repr(text))

    def keys(self, *names: str) -> None:
        """Press keys by their tmux names, such as Enter, Escape, Down, Tab, BTab or C-u."""
        for name in names:
            time.sleep(KEY_GAP_SECONDS)
            self.tmux("send-keys", name)

    def type(self, text: str) -> None:
        time.sleep(KEY_GAP_SECONDS)
        self.tmux("send-keys", "-l", "--", text)

    def submit(self, text: str) -> None:
        self.type(text)
        self.keys("Enter")

    def result(self) -> Result:
        """Wait for the host to exit."""
        path = self.out / "result.json"
        text = self.wait_until(lambda: path.read_text() if path.exists() else None, "the exit")
        return Result(**json.loads(text))

    def close(self) -> Result:
        """Close the window, as a user would, and wait for the host to exit."""
        self.tmux("kill-server", check=False)
        return self.result()


if __name__ == "__main__":
    # A hang-up reaches only the window's first process. Pass it on, as a shell does.
    def pass_on(*_: object) -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        os.killpg(0, signal.SIGHUP)

    signal.signal(signal.SIGHUP, pass_on)
    run(Run(**json.loads(Path(sys.argv[1]).read_text())))
