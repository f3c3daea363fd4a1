"""A brief near the longest reaches the model whole, on each host and by each road."""

import json
import re
import shlex
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import test_codex
from mock_model import Json
from stage import MARK, Stage, assert_holds, assert_lacks, say, sent, shell, write
from stories import allow_cat, run, wait_for_state, window

# Together they are 50 KB, which is over what any host passes on of a tool's result.
MESSAGES = [
    f"Rule {number}: never rename "
    + ", ".join(f"column c{number}x{column}" for column in range(32))
    + "."
    for number in range(100, 196)
]
ASK = say("Shall I go on?")
MCP_RESUME: dict[str, Json] = {
    "claude": {"name": "mcp__rethread__resume", "input": {}},
    "codex": {"name": "exec", "input": "text(await tools.mcp__rethread__resume({}))"},
    "gemini": {"name": "mcp_rethread_resume", "input": {}},
    "opencode": {"name": "rethread_resume", "input": {}},
}


def wire(stage: Stage, host: str) -> None:
    if host == "codex":
        test_codex.wire(stage)
    else:
        stage.sh(f"rethread init --host {host}")


def dictate(stage: Stage) -> str:
    """Record a session that is told MESSAGES and then hits a limit. Returns its task's id."""
    prompts = [{"hook_event_name": "UserPromptSubmit", "prompt": it} for it in MESSAGES]
    for event in [*prompts, {"hook_event_name": "StopFailure", "error": "rate_limit"}]:
        payload = {**event, "session_id": "earlier", "prompt_id": "turn", "cwd": str(stage.project)}
        hook = ["rethread", "hook", "claude"]
        subprocess.run(hook, input=json.dumps(payload), text=True, env=stage.env, check=True)
    return str(stage.task()["id"])


def assert_whole(request: Json) -> None:
    """The model is sent each message, and only once."""
    # Gemini CLI's terminal may put spaces into a long line of a command's output.
    text = sent(request)
    packed = text.replace(" ", "")
    counts = [packed.count(message.replace(" ", "")) for message in MESSAGES]
    # A brief may also name the first or the last as the task's objective.
    assert counts[0] and counts[-1], counts
    assert set(counts[1:-1]) == {1}, f"{counts}\n{text[-3000:]}"
    assert_holds(text, f"{MARK} End of brief.")


def assert_nothing_of_ours_is_the_users(stage: Stage, task: str) -> None:
    assert [it["id"] for it in stage.tasks("list --all")] == [task]
    log = [
        line
        for line in stage.sh("rethread log").splitlines()
        if " notice " not in line and " call " not in line
    ]
    assert_lacks("\n".join(log), MARK, "briefs/")


def command_lines(stage: Stage) -> str:
    """What `ps` shows of the processes that run in the project."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink() == stage.project:
                found.append((process / "cmdline").read_text())
    return "\n".join(found)


def read_the_files(stage: Stage) -> list[Json]:
    """Turns that read the files of a brief, of which there are at most three."""
    folder = stage.project / ".git/rethread/briefs"
    # On a busy machine, Gemini CLI's terminal loses the end of a command that exits at once.
    return [shell(f"cat {folder}/*-{number}.md && sleep 2") for number in (1, 2, 3)]


def assert_names_the_files(stage: Stage, request: Json) -> None:
    files = sorted(map(str, stage.project.glob(".git/rethread/briefs/*.md")))
    assert_holds(sent(request), f"one at a time: {shlex.join(files)}")


def by_hook(stage: Stage, host: str) -> None:
    wire(stage, host)
    dictate(stage)
    assert_whole(run(stage, host, "continue", [ASK, ASK])[0])


def by_the_launcher(stage: Stage, host: str, turns: list[Json]) -> list[Json]:
    task = dictate(stage)
    command = ["rethread", "resume", "--agent", host]
    with window(stage, host, "", [*turns, ASK, ASK], command=command) as terminal:
        if host == "codex" and not turns:
            test_codex.trust(terminal)
        if host == "gemini" and turns:
            allow_cat(terminal)
        terminal.wait_for("Shall I go on?")
        arguments = command_lines(stage)
        requests = terminal.close().requests()
    assert_holds(arguments, f"{MARK} Resume task {task}")
    assert_lacks(arguments, MESSAGES[1])
    assert_nothing_of_ours_is_the_users(stage, task)
    return requests


def by_the_launcher_and_a_hook(stage: Stage, host: str) -> None:
    wire(stage, host)
    assert_whole(by_the_launcher(stage, host, [])[0])


def by_run(stage: Stage, host: str) -> None:
    task = dictate(stage)
    command = ["rethread", "run", task, "--agent", host, "--max-attempts", "1"]
    assert_whole(run(stage, host, "", [ASK, ASK], command=command)[0])
    assert_nothing_of_ours_is_the_users(stage, task)


def by_mcp(stage: Stage, host: str) -> None:
    wire(stage, host)
    dictate(stage)
    allowed = ["--allowedTools", "mcp__rethread"] if host == "claude" else []
    script = [{"tool": "raw", **MCP_RESUME[host]}, ASK, ASK]
    result = run(stage, host, "See to the columns.", script, args=allowed)[1]
    assert_whole(result)
    # Codex's code mode shows any result as JSON.
    assert host == "codex" or "\\n" not in sent(result).partition(f"{MARK} Resume task")[2][:2000]


def by_the_offers_command(stage: Stage, host: str) -> None:
    wire(stage, host)
    printing = shell(f"rethread resume {dictate(stage)} --print")
    # The other hosts' hooks have room for the rest.
    reading = read_the_files(stage) if host in ("claude", "gemini") else []
    requests = run(stage, host, "See to the columns.", [printing, *reading, ASK, ASK])
    if reading:
        assert_names_the_files(stage, requests[1])
    assert_holds(sent(requests[1 + len(reading)]), *MESSAGES)
    assert [it["resumption"] for it in stage.tasks("list --all")] == ["loaded"]


def claude_gets_it_by_the_launcher_without_init(stage: Stage) -> None:
    assert_whole(by_the_launcher(stage, "claude", [])[0])


def opencode_gets_it_by_the_launcher_without_init(stage: Stage) -> None:
    assert_whole(by_the_launcher(stage, "opencode", [])[0])


def launched_on_files(stage: Stage, host: str) -> None:
    requests = by_the_launcher(stage, host, read_the_files(stage))
    assert_names_the_files(stage, requests[0])
    assert_whole(requests[3])


def codex_without_init_is_launched_on_files(stage: Stage) -> None:
    launched_on_files(stage, "codex")


def gemini_without_init_is_launched_on_files(stage: Stage) -> None:
    launched_on_files(stage, "gemini")


def claude_gets_it_after_compaction_and_after_a_clear(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    task = dictate(stage)
    save = shell("rethread save --objective Columns --next Rename")
    script = [{**write("a.txt", "a\n"), "input_tokens": 980_000}, save, say("It is saved."), ASK]
    with window(stage, "claude", f"/rethread {task}", script) as terminal:
        terminal.wait_for("It is saved.")
        wait_for_state(stage, terminal, "paused")
        terminal.submit("/clear")
        terminal.wait_until(lambda: "It is saved." not in terminal.screen(), "an empty window")
        terminal.submit("Use Portuguese for it.")
        terminal.wait_for("Shall I go on?")
        requests = terminal.close().requests()
    assert_holds(sent(requests[1]), "MOCK-SUMMARY")
    for index in (0, 1, 3):
        assert_whole(requests[index])


def compacted(stage: Stage, host: str, tokens: int) -> None:
    wire(stage, host)
    dictate(stage)
    script = [{**write("a.txt", "a\n"), "input_tokens": tokens}, ASK]
    after = sent(run(stage, host, "continue", script)[1])
    assert_holds(after, "MOCK-SUMMARY", *MESSAGES)


def codex_gets_it_after_compaction(stage: Stage) -> None:
    compacted(stage, "codex", 250_000)


def opencode_gets_it_after_compaction(stage: Stage) -> None:
    compacted(stage, "opencode", 990_000)


def gemini_cuts_none_of_it_from_a_commands_result_after_compaction(stage: Stage) -> None:
    stage.sh("rethread init --host gemini")
    dictate(stage)
    work = [write("a.txt", "a\n"), {**say("Written."), "input_tokens": 700_000}]
    script = [*work, shell("seq 3000"), *read_the_files(stage), ASK]
    with window(stage, "gemini", "continue", script) as terminal:
        terminal.wait_for("Written.")
        wait_for_state(stage, terminal, "idle")
        terminal.submit("Now count.")
        terminal.wait_for("Shall I go on?")
        requests = terminal.close().requests()
    assert_names_the_files(stage, requests[3])
    assert_lacks(sent(requests[6]), "characters omitted")
    assert_holds(sent(requests[6]), "MOCK-SUMMARY")
    assert_whole(requests[6])


def with_one_handler_claude_gets_a_first_part_and_reads_the_rest(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    path = Path(stage.project, ".claude/settings.local.json")
    hooks = json.loads(path.read_text())["hooks"]
    path.write_text(json.dumps({"hooks": {event: it[:1] for event, it in hooks.items()}}))
    dictate(stage)
    requests = run(stage, "claude", "continue", [*read_the_files(stage), ASK, ASK])
    assert not re.search(r"\] Part \d", sent(requests[0]))
    assert_names_the_files(stage, requests[0])
    assert_whole(requests[3])


def for_each_host(road: str, story: Callable[[Stage, str], None]) -> None:
    """Define `<host>_gets_it_<road>`."""
    for host in MCP_RESUME:
        globals()[f"{host}_gets_it_{road}"] = lambda stage, host=host: story(stage, host)


for_each_host("by_hook", by_hook)
for_each_host("by_the_launcher", by_the_launcher_and_a_hook)
for_each_host("by_run", by_run)
for_each_host("by_mcp", by_mcp)
for_each_host("by_the_offers_command", by_the_offers_command)
