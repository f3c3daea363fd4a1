#!/usr/bin/env python3
"""Times one long turn of the real Claude Code against a model that answers at once.

The turn is played with rethread's hooks, with the same hooks running `true`, and with none.
Run as: PYTHONPATH=tests/rig:tests/hosts benches/turn.py BINARY
"""

import json
import re
import statistics
import sys
import tempfile
from pathlib import Path

from mock_model import Json
from stage import Stage, edit, read, say, shell

CALLS, ROUNDS = 100, 7
OURS, TRUE, NONE = "rethread", "hooks that run `true`", "no hooks"


def script() -> list[Json]:
    """Half of the calls are reads, a quarter are edits, and a quarter are commands."""
    turns: list[Json] = []
    for number in range(CALLS // 4):
        name = f"part{number}.txt"
        turns += [read(name), edit(name, "old", "new"), read("README.md"), shell(f"sh -n {name}")]
    return [*turns, say("Done.")]


def seconds(binary: Path, hooks: str) -> float:
    """From the first request to the last, so that the host's own start is left out."""
    with tempfile.TemporaryDirectory() as folder:
        stage = Stage(Path(folder).resolve(), binary)
        for number in range(CALLS // 4):
            stage.write(f"part{number}.txt", "old\n")
        stage.sh("git add . && git commit -qm Parts")
        if hooks != NONE:
            stage.sh("rethread init --host claude")
        if hooks == TRUE:
            settings = ".claude/settings.local.json"
            command = r'"command": "(\\.|[^"])* hook claude(\\.|[^"])*"'
            stage.write(settings, re.sub(command, '"command": "true"', stage.read(settings)))
        result = stage.run("claude", "Renew the parts.", script(), timeout=600)
        assert stage.sh("cat part*.txt") == "new\n" * (CALLS // 4)
        assert (stage.task()["source"] == "journal") == (hooks == OURS)
        log = map(json.loads, Path(result.out, "requests.jsonl").read_text().splitlines())
        times = [float(entry["time"]) for entry in log if entry["kind"] == "main"]
        return times[CALLS] - times[0]


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    laps: dict[str, list[float]] = {OURS: [], TRUE: [], NONE: []}
    for _ in range(ROUNDS):
        for hooks, times in laps.items():
            times.append(seconds(binary, hooks))
    ours = statistics.median(laps[OURS])
    for hooks, times in laps.items():
        median, spread = statistics.median(times), f"{min(times):.2f} to {max(times):.2f}"
        print(f"{hooks}: {median:.2f} s ({spread}); rethread takes {ours / median:.2f} times that")


if __name__ == "__main__":
    main()
