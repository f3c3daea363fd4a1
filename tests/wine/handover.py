"""The real Windows Claude Code is killed, and the next session is told "continue".

usage, under `enter`: handover.py RETHREAD.EXE
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from driver import Run
from drivers.claude import set_up
from mock_model import Json, MockModel

TOOLS = Path(os.environ["WINE_TOOLS"])
DRIVE = Path(os.environ["WINEPREFIX"], "drive_c")
# Both names have a space, as many on Windows do.
BINARY = PureWindowsPath(r"C:\Program Files\rethread\rethread.exe")
PROJECT = PureWindowsPath(r"C:\work\My Shop")
REQUEST = "Add a greeting for Zoë. Never touch README.md."
SECONDS_FROM_1601_TO_1970 = 11_644_473_600


def here(path: PureWindowsPath) -> Path:
    return DRIVE.joinpath(*path.parts[1:])


def wine(*words: str | PureWindowsPath) -> str:
    done = subprocess.run(
        ["wine", *map(str, words)], cwd=here(PROJECT), input="", capture_output=True, text=True
    )
    assert done.returncode == 0, done
    return done.stdout


def tasks() -> list[Json]:
    return list(json.loads(wine(BINARY, "list", "--all", "--json"))["tasks"])


def tool(name: str, **arguments: str) -> Json:
    return {"tool": "raw", "name": name, "input": arguments}


def assert_holds(text: str, *parts: str) -> None:
    for part in parts:
        assert part in text, f"{part!r} is missing from:\n{text}"


@dataclass
class Claude:
    home: Path

    def assert_start_is_a_filetime(self) -> None:
        """Without hooks, only this note tells a live session from a killed one."""
        [note] = [json.loads(it.read_text()) for it in self.home.glob(".claude/sessions/*.json")]
        ticks = int(note.get("procStartFt") or note["procStart"])
        assert abs(ticks / 10**7 - SECONDS_FROM_1601_TO_1970 - note["startedAt"] / 1000) < 600, note

    def run(self, prompt: str, script: list[Json]) -> list[str]:
        """Gives the messages of each request. Where the script hangs, the host is killed."""
        log = self.home / "requests.jsonl"
        log.write_text("")
        paused = threading.Event()

        def on_turn(index: int) -> None:
            if index < len(script) and "hang" in script[index]:
                paused.set()

        server = MockModel(script, log, here(PROJECT), on_turn=on_turn)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        spec = Run("claude", PROJECT.as_posix(), str(self.home), "", script, prompt)
        arguments, variables = set_up(spec, server.url)
        variables["CLAUDE_CODE_GIT_BASH_PATH"] = str(PureWindowsPath(f"Z:{TOOLS}/shell/bash.exe"))
        with (self.home / "output.txt").open("w+") as output:
            host = subprocess.Popen(
                ["wine", TOOLS / "claude/claude.exe", *arguments],
                cwd=here(PROJECT),
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            while host.poll() is None and not paused.wait(0.2):
                pass
            if paused.is_set():
                assert [task["state"] for task in tasks()] == ["running"], tasks()
                self.assert_start_is_a_filetime()
                host.kill()
            host.wait()
            output.seek(0)
            assert paused.is_set() or host.returncode == 0, output.read()
        server.shutdown()
        server.server_close()
        entries = [json.loads(line) for line in log.read_text().splitlines()]
        main = [entry["body"]["messages"] for entry in entries if entry.get("kind") == "main"]
        return [json.dumps(messages, ensure_ascii=False) for messages in main]


def set_the_stage(binary: str) -> Claude:
    here(PROJECT).mkdir(parents=True)
    here(BINARY).parent.mkdir(parents=True)
    shutil.copy(binary, here(BINARY))
    (here(PROJECT) / "README.md").write_text("# Shop\n")
    wine("git", "init", "-qb", "main")
    for key, value in [("user.name", "Tester"), ("user.email", "tester@example.com")]:
        wine("git", "config", key, value)
    wine("git", "config", "core.autocrlf", "true")
    wine("git", "add", ".")
    wine("git", "commit", "-qm", "Open the shop")
    home = here(PureWindowsPath(wine("cmd", "/c", "echo %USERPROFILE%").strip()))
    # Claude Code has been started before, so `init` finds its file.
    (home / ".claude.json").write_text("{}")
    wine(BINARY, "init", "--host", "claude")
    wine(BINARY, "doctor")
    return Claude(home)


def main(binary: str) -> None:
    claude = set_the_stage(binary)
    greeting = PROJECT / "src" / "greet.cmd"
    write = tool("Write", file_path=str(greeting), content="@echo helo\r\n")
    claude.run(REQUEST, [write, {"hang": True}])
    [task] = tasks()
    assert (task["state"], task["source"]) == ("interrupted", "journal"), task
    print("ok: a live session is running, and a killed one is interrupted")

    with here(greeting).open("ab") as file:
        file.write(b"@rem mine\r\n")
    script = [
        tool("Bash", command="echo unread > '/c/work/my shop/SRC/greet.cmd'"),
        tool("Read", file_path=str(greeting)),
        tool("Edit", file_path=str(greeting), old_string="helo", new_string="hello"),
        {"text": "Fixed."},
    ]
    requests = claude.run("continue", script)
    assert_holds(requests[0], "[rethread]", REQUEST, "src/greet.cmd", "Needs attention")
    assert_holds((claude.home / "requests.jsonl").read_text(), "mcp__rethread__save")
    print('ok: "continue" brings the brief, and the MCP server is there')
    assert_holds(requests[1], "[rethread] Refused")
    assert here(greeting).read_bytes() == b"@echo hello\r\n@rem mine\r\n"
    assert [task["resumption"] for task in tasks()] == ["acted"], tasks()
    print("ok: the guard refuses to overwrite unread work, and lets it be edited once read")
    assert not (here(PROJECT) / ".git/rethread/errors.log").exists()

    shutil.rmtree(here(PROJECT) / ".git/rethread")
    assert_holds(wine(BINARY, "search", "greeting"), "Zoë")
    print("ok: with no store, the sessions are found in Claude Code's own history")

    here(BINARY).unlink()
    claude.run("Go.", [tool("Write", file_path=str(PROJECT / "a"), content="a"), {"text": "Done."}])
    assert (here(PROJECT) / "a").exists()
    print("ok: a missing binary blocks no tool")


if __name__ == "__main__":
    main(sys.argv[1])
