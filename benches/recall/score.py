#!/usr/bin/env python3
"""Scores the brief on public sessions of real people: how many of the needed facts it holds.

`facts.json` names each session, the line at which it is cut, and where in the transcript each fact
stands. It holds none of the sessions' words, so the script reads them from clones.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# The task's files are given a date from before any of the sessions.
LONG_AGO = 1_600_000_000


def transcript(clones: Path, source: Json, session: Json) -> list[str]:
    clone = clones / source["repository"].split("/")[1]
    blob = f"{source['commit']}:{session['path']}"
    text = subprocess.check_output(["git", "-C", clone, "cat-file", "blob", blob]).decode()
    return text.split("\n")[: session["lines"]]


def recorded_folder(lines: list[str]) -> str:
    records = (json.loads(line) for line in lines if '"cwd"' in line)
    folders = (record.get("cwd") or record.get("payload", {}).get("cwd") for record in records)
    return str(next(filter(None, folders)))


def phrase_at(lines: list[str], line: int, pointer: str, start: int, length: int) -> str:
    value = json.loads(lines[line - 1])
    for key in pointer.split("/")[1:]:
        key = key.replace("~1", "/").replace("~0", "~")
        value = value[int(key)] if isinstance(value, list) else value[key]
    return str(value.encode()[start : start + length].decode())


def plain(text: str, folder: str) -> str:
    """`text` without quote marks, escapes, letter case, spacing and the project's own folder."""
    text = re.sub(r"(?m)^> ?", "", text).replace(folder + "/", "").replace(folder, "")
    text = text.removeprefix(Path(folder).name + "/")
    return " ".join(text.replace("\\n", " ").replace("\\", "").lower().split())


def brief_of(binary: Path, tool: str, host: str, lines: list[str], scratch: Path) -> str:
    """Puts the transcript where its host would, for a scratch project, and asks for the brief."""
    home, project = scratch / "home", scratch / "project"
    name = "00000000-0000-4000-8000-000000000000.jsonl"
    history = {
        "claude": home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / name,
        "codex": home / ".codex/sessions/2026/01/01" / f"rollout-2026-01-01T00-00-00-{name}",
    }[host]
    history.parent.mkdir(parents=True)
    project.mkdir()
    history.write_text("\n".join(lines).replace(recorded_folder(lines), str(project)) + "\n")
    node = Path(shutil.which("node") or binary).parent
    env = {"HOME": str(home), "PATH": f"{binary.parent}:{node}:/usr/bin:/bin"}

    def run(*command: str | Path) -> bytes:
        return subprocess.check_output(command, cwd=project, env=env)

    run("git", "init", "--quiet")
    if tool == "deja-vu":
        return run("unshare", "-rn", binary, "handoff").decode()
    if tool == "continues":
        run("unshare", "-rn", binary, "dump", host, scratch / "dump")
        return "".join(path.read_text() for path in scratch.glob("dump/*"))
    # The sessions come without their repositories, so empty files stand in for those they wrote.
    task = json.loads(run(binary, "list", "--all", "--json"))["tasks"][0]["id"]
    drift = json.loads(run(binary, "show", task, "--json"))["drift"]
    for file in drift["files"]:
        if file["state"] == "deleted":
            path = project / file["path"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            os.utime(path, (LONG_AGO, LONG_AGO))
    if branch := (drift["was"] or {}).get("branch"):
        run("git", "symbolic-ref", "HEAD", f"refs/heads/{branch}")
    return run(binary, "show", task).decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("clones", type=Path, help="a folder with a clone of each repository")
    tools = ["rethread", "continues", "deja-vu"]
    parser.add_argument("--tool", choices=tools, default=tools[0], help="what the binary is")
    parser.add_argument("--set", choices=["seen", "unseen"], help="score only these sessions")
    parser.add_argument("--briefs", type=Path, help="write each brief, and what it lacks, here")
    args = parser.parse_args()
    labels = json.loads(Path(__file__).with_name("facts.json").read_text())
    needed, found, sizes = 0, 0, []
    for session in labels["sessions"]:
        if args.set not in (None, session["set"]):
            continue
        lines = transcript(args.clones, labels["sources"][session["source"]], session)
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder).resolve()
            brief = brief_of(args.binary.resolve(), args.tool, session["host"], lines, scratch)
        told, was = plain(brief, str(scratch / "project")), recorded_folder(lines)
        facts = [[phrase_at(lines, *place) for place in fact] for fact in session["facts"]]
        missed = [fact for fact in facts if not any(plain(it, was) in told for it in fact)]
        needed, found = needed + len(facts), found + len(facts) - len(missed)
        sizes.append(len(brief.encode()))
        held = f"{len(facts) - len(missed):>2} of {len(facts):>2}"
        print(f"{session['name']} {session['host']:<6} {held} {sizes[-1]:>6} bytes")
        if args.briefs:
            args.briefs.mkdir(parents=True, exist_ok=True)
            (args.briefs / f"{session['name']}.md").write_text(brief)
            (args.briefs / f"{session['name']}.missed").write_text(
                "".join(f"{it}\n" for it in missed)
            )
    size = f"median {statistics.median(sizes):.0f} bytes, largest {max(sizes)}"
    print(f"{found} of {needed} facts ({100 * found / needed:.1f}%); {size}")


if __name__ == "__main__":
    main()
