"""A scratch project and home for one scenario. Run as: stage.py BINARY MODULE FUNCTION."""

from __future__ import annotations

import importlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from driver import Run
from mock_model import Json
from run_host import Result, run

MARK = "[rethread]"


class Stage:
    def __init__(self, folder: Path, binary: Path) -> None:
        self.folder = folder
        self.project = folder / "project"
        self.home = folder / "home"
        self.runs = 0
        self.project.mkdir()
        tools = self.home / ".rig/bin"
        tools.mkdir(parents=True)
        (tools / "rethread").symlink_to(binary)
        self.env = {"HOME": str(self.home), "PATH": f"{tools}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        (self.home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
        (self.home / ".claude.json").write_text("{}")  # as after its first start
        self.write("README.md", "# Project\n")
        self.sh("git init -qb main && git add . && git commit -qm 'First commit'")

    def write(self, path: str, content: str) -> None:
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        (self.project / path).write_text(content)

    def read(self, path: str) -> str:
        return (self.project / path).read_text()

    def sh(self, script: str) -> str:
        """Run a script that must succeed, as the user or a colleague."""
        done = subprocess.run(
            ["/bin/sh", "-c", script],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout

    def tasks(self, command: str = "status") -> list[Json]:
        report = json.loads(self.sh(f"rethread {command} --json"))
        assert not report["problems"], report["problems"]
        return list(report["tasks"])

    def task(self) -> Json:
        return self.tasks()[0]

    def spec(self, host: str, prompt: str, script: list[Json], **options: Any) -> Run:
        """A run as a stock install would have it: Claude Code has no todo tool unless asked."""
        self.runs += 1
        options["env"] = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "0", **options.get("env", {})}
        project = str(options.pop("project", self.project))
        out = str(self.folder / f"run-{self.runs}")
        return Run(host, project, str(self.home), out, script, prompt, **options)

    def run(self, host: str, prompt: str, script: list[Json], **options: Any) -> Result:
        result = run(self.spec(host, prompt, script, **options))
        assert not result.timed_out, Path(result.out, "stderr.txt").read_text()
        return result


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def sent(request: Json) -> str:
    """All that a request tells the model, its tools' descriptions apart."""
    return "\n".join(strings({key: value for key, value in request.items() if key != "tools"}))


def brief_in(request: Json) -> str:
    """The one brief that a request holds."""
    text = sent(request)
    assert text.count(f"{MARK} End of brief.") == 1, text[-6000:]
    # A launcher's prompt opens like a brief, but goes on in the same line.
    start = [*re.finditer(rf"{re.escape(MARK)} (Resume|Start) task \S+\n", text)][-1].start()
    # Gemini CLI escapes the quote mark in what a hook adds to a prompt.
    return text[start : text.index(f"{MARK} End of brief.")].replace("\n&gt;", "\n>")


def section(brief: str, heading: str) -> str:
    found = [part for part in brief.split("\n## ") if part.startswith(heading)]
    assert found, f"no section {heading!r} in:\n{brief}"
    return found[0]


def assert_holds(text: str, *parts: str) -> None:
    for part in parts:
        assert part in text, f"{part!r} is missing from:\n{text[-6000:]}"


def assert_lacks(text: str, *parts: str) -> None:
    for part in parts:
        assert part not in text, f"{part!r} should not be in:\n{text[-6000:]}"


def shell(command: str) -> Json:
    return {"tool": "shell", "command": command}


def write(path: str, content: str) -> Json:
    return {"tool": "write", "path": path, "content": content}


def read(path: str) -> Json:
    return {"tool": "read", "path": path}


def edit(path: str, old: str, new: str) -> Json:
    return {"tool": "edit", "path": path, "old": old, "new": new}


def read_launched_brief(stage: Stage, host: str) -> list[Json]:
    """The turns in which a host that `resume` cannot give hooks reads a short brief's file."""
    command = f"cat $(ls -t {stage.project}/.git/rethread/briefs/*.md | head -1) && sleep 1"
    script = f"text((await tools.exec_command({json.dumps({'cmd': command})})).output)"
    turns = {"codex": {"tool": "raw", "name": "exec", "input": script}, "gemini": shell(command)}
    return [turns[host]] if host in turns else []


def say(text: str) -> Json:
    return {"text": text}


if __name__ == "__main__":
    binary, module, scenario = sys.argv[1:]
    with tempfile.TemporaryDirectory(prefix="rethread-", ignore_cleanup_errors=True) as scratch:
        stage = Stage(Path(scratch).resolve(), Path(binary).resolve())
        getattr(importlib.import_module(module), scenario)(stage)
