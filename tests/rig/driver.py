"""What the rig must know to start a host. Each module in drivers/ holds one host's `DRIVER`."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from mock_model import Api, Json

DUMMY_KEY = "dummy-key-for-the-mock-model"


@dataclass
class Run:
    host: str
    project: str
    home: str  # created if missing; reuse it to resume a session
    out: str  # receives requests.jsonl, stdout.txt, stderr.txt and result.json
    script: list[Json]
    prompt: str = ""
    resume: str | None = None  # native session id
    kill_at: int | None = None  # SIGKILL the host when it requests this turn (from 0)
    trust: bool = True  # do the trust steps that project hooks need
    tui: bool = False  # interactive, on this terminal
    timeout: float = 120
    args: list[str] = field(default_factory=list)  # more arguments for the host
    env: dict[str, str] = field(default_factory=dict)  # more variables; PATH replaces the default
    command: list[str] = field(default_factory=list)  # run this instead, with the host on PATH
    also: list[str] = field(default_factory=list)  # more hosts to set up for `command`


@dataclass
class Driver:
    package: str  # on npm
    version: str
    # Given the model's address, writes the host's settings, and gives its arguments and variables.
    set_up: Callable[[Run, str], tuple[list[str], dict[str, str]]]
    api: Api | None = None  # its own tool names, served at the model's address under /<host>/
    executable: str | None = None  # inside the package, if npm links none under the host's name


def seed(path: Path, content: str | Json) -> None:
    """Write a config file unless the test (or an earlier run) has supplied one."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def merged(defaults: Json, given: Json) -> Json:
    """`given`, with what it lacks of `defaults` at any depth."""
    nested = {
        key: merged(value, given[key])
        for key, value in defaults.items()
        if isinstance(value, dict) and isinstance(given.get(key), dict)
    }
    return {**defaults, **given, **nested}
