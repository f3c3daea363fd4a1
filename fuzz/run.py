"""Fuzzes one parser on Linux: `python3 fuzz/run.py TARGET [SECONDS]`.

The corpus and the findings are kept in `target/fuzzing/TARGET`. To replay a finding, give its
path in place of the seconds.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests/fixtures"
COVERAGE = ["level=4", "inline-8bit-counters", "pc-table", "trace-compares"]
# Where each host keeps a transcript, from the home folder.
HISTORIES = {
    "claude": ".claude/projects/p/s.jsonl",
    "codex": ".codex/sessions/2027/01/02/rollout-2027-01-02T07-14-16-s.jsonl",
    "copilot": ".copilot/session-state/s/events.jsonl",
    "cursor": ".cursor/projects/PROJECT/agent-transcripts/s/s.jsonl",
    "droid": ".factory/sessions/p/s.jsonl",
    "gemini": ".gemini/tmp/p/chats/s.jsonl",
    "gsd": ".gsd/sessions/p/0_s.jsonl",
    "pi": ".pi/agent/sessions/p/0_s.jsonl",
    "qwen": ".qwen/projects/p/chats/s.jsonl",
}
# The hosts that speak as another does.
KIN = {"gsd": "pi", "kilo": "opencode"}


def recordings(host: str, pattern: str) -> Iterator[str]:
    for path in sorted((FIXTURES / "hosts" / KIN.get(host, host)).glob(pattern)):
        yield re.sub("/home/dev/project|/work/shop", "/scratch/project", path.read_text())


def shell() -> Iterator[str]:
    for path in (ROOT / "src/shell/tests").rglob("*.*"):
        text = path.read_text()
        yield from map(str.strip, text.splitlines()) if path.suffix == ".rs" else [text]


def redactor() -> Iterator[str]:
    for path in (FIXTURES / "secrets").iterdir():
        text = re.sub("[«»¦]", "", path.read_text())
        text = re.sub(r"\{\w(\d+)\}", lambda it: ("q7Zx2Kv9Jw4B" * 99)[: int(it[1])], text)
        yield from (line.replace("⏎", "\n") for line in text.splitlines())


def transcripts() -> Iterator[str]:
    for host, path in HISTORIES.items():
        for text in recordings(host, "*.transcript.jsonl"):
            # Short inputs run faster, and the first lines say whose session it is.
            lines = text.splitlines(keepends=True)
            for at in range(2, len(lines), 6):
                yield "".join([f"{host} {path}\n", *lines[:2], *lines[at : at + 8]])
        for text in recordings(host, "*.session.json"):
            yield f"{host} {path.removesuffix('l')}\n{json.dumps(json.loads(text))}"


def hooks() -> Iterator[str]:
    for host in [*HISTORIES, "opencode", "kilo", "kimi"]:
        payloads = [it for text in recordings(host, "*.hooks.jsonl") for it in text.splitlines()]
        samples = json.loads(next(recordings(host, "samples.json"))).values()
        tail = "\n".join(next(recordings(host, "*.transcript.jsonl"), "").splitlines()[-3:])
        for payload in [*map(json.loads, payloads), *samples]:
            ids = {"session_id": "s", "conversation_id": "s"}
            payload = ids | payload | {"transcript_path": "/scratch/events.jsonl"}
            yield f"{host}\n{json.dumps(payload)}\n{tail}\n"


def project(folder: Path) -> str:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return "Go on." + "".join(f"\n=== {it.relative_to(folder)}\n{it.read_text()}" for it in files)


def state() -> Iterator[str]:
    for folder in filter(Path.is_dir, (ROOT / "examples").iterdir()):
        # An input's length chooses the update.
        yield from (project(folder) + "\n" * extra for extra in range(6))


def build() -> str:
    flags = [f"-Cllvm-args=-sanitizer-coverage-{it}" for it in COVERAGE]
    env = os.environ | {"RUSTFLAGS": " ".join(["-Cpasses=sancov-module", *flags])}
    # Naming the target keeps the flags away from build scripts.
    command = ["cargo", "build", "--target=host-tuple", "-p", "rethread-fuzz", "--profile=fuzz"]
    command += ["-F", "libfuzzer-sys/link_libfuzzer", "--message-format=json-render-diagnostics"]
    printed = subprocess.check_output(command, cwd=ROOT, env=env)
    return str(json.loads(printed.splitlines()[-2])["executable"])


def main(target: str, limit: str = "600") -> int:
    seeds = {it.__name__: it for it in (shell, transcripts, hooks, state, redactor)}[target]
    folder = ROOT / "target/fuzzing" / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (folder / "corpus" / f"seed-{number}").write_text(seed)
    go_on = ["-fork=1", "-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1"]
    work = [*go_on, f"-max_total_time={limit}", "corpus"]
    command = [build(), "-len_control=20", "-timeout=5", "-rss_limit_mb=1024"]
    command += work if limit.isdigit() else [os.path.abspath(limit)]
    with tempfile.TemporaryDirectory() as scratch:
        env = {"FUZZ_TARGET": target, "HOME": scratch, "TMPDIR": scratch}
        return subprocess.call(command, cwd=folder, env=env)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
