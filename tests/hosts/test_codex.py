"""Codex, headless and in its terminal UI."""

import base64
import json
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import stories
from drivers.codex import set_up as set_up_codex
from mock_model import Json
from run_host import PORT
from stage import (
    MARK,
    Stage,
    assert_holds,
    assert_lacks,
    brief_in,
    edit,
    read_launched_brief,
    say,
    section,
    sent,
    shell,
    write,
)
from stories import (
    REQUEST,
    assert_tells_of_the_work,
    run,
    wait_for_state,
    window,
    work_until_killed,
)
from terminal import Terminal

HOST = "codex"
# The sandbox lets no command write under .git, as `git reset` must.
UNSANDBOXED = ["--sandbox", "danger-full-access"]
RED_PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)
PLAN = say("<proposed_plan>\n# Greeting\n1. Write greet.sh\n</proposed_plan>")


def wire(stage: Stage, flags: str = "") -> str:
    """Run `init` where the user has a config.toml already."""
    # Commands run in a login shell, which sets PATH anew.
    (stage.home / ".profile").write_text('PATH="$HOME/.rig/bin:$PATH"\n')
    set_up_codex(stage.spec(HOST, "", []), f"http://127.0.0.1:{PORT}")
    return stage.sh(f"rethread init --host codex {flags}")


def call(tool: str, **arguments: Any) -> Json:
    """A call in code mode."""
    return {
        "tool": "raw",
        "name": "exec",
        "input": f"text(await tools.{tool}({json.dumps(arguments)}));",
    }


SAVE = call("mcp__rethread__save", objective="Greet people", next_action="Translate the greeting")


def trust(terminal: Terminal) -> None:
    terminal.wait_for("Hooks need review")
    terminal.keys("Down", "Enter")


@contextmanager
def trusted_window(
    stage: Stage, prompt: str, script: list[Json], **options: Any
) -> Iterator[Terminal]:
    """The terminal UI under its daemon, once the user has trusted the hooks."""
    with window(stage, HOST, prompt, script, trust=False, **options) as terminal:
        trust(terminal)
        yield terminal


def wait_for_reply(terminal: Terminal, text: str) -> None:
    terminal.wait_for(text)
    terminal.wait_until(lambda: "Worked for" in terminal.screen(), "the turn's summary")
    terminal.wait_until(lambda: "to interrupt" not in terminal.screen(), "the turn's end")


def clear(terminal: Terminal) -> None:
    terminal.submit("/clear")
    terminal.wait_until(lambda: "Worked for" not in terminal.screen(), "an empty window")


def recorded(stage: Stage, kind: str) -> Json:
    """The first event of a kind in the only session's journal."""
    (journal,) = (stage.project / ".git/rethread").rglob("codex*.jsonl")
    events = [json.loads(line)["event"] for line in journal.read_text().splitlines()]
    return dict(next(event[kind] for event in events if kind in event))


def a_killed_session_is_picked_up_and_guarded(stage: Stage) -> None:
    set_up_codex(stage.spec(HOST, "", []), f"http://127.0.0.1:{PORT}")
    config = (stage.home / ".codex/config.toml").read_bytes()
    assert_holds(wire(stage), "trust rethread's hooks")
    stage.write("docs/notes.txt", "mine\n")
    work_until_killed(stage, HOST)
    assert stage.task()["source"] == "journal"
    log = stage.sh("rethread log")
    assert (log.count("user #"), log.count("Write greet.sh")) == (1, 1), log
    stage.sh("echo more >> README.md && git commit -qam 'Explain more' && echo '# x' >> greet.sh")

    script = [
        write("greet.sh", "echo unread\n"),
        call("exec_command", cmd="echo unread > ../test_greet.sh", workdir="docs"),
        shell("cat greet.sh; rethread status --json"),
        edit("greet.sh", "echo helo", "echo hello"),
        say("Fixed."),
    ]
    requests = run(stage, HOST, "continue", script)
    brief = brief_in(requests[0])
    assert_tells_of_the_work(brief)
    assert_holds(section(brief, "Last runs"), "failed with exit 1")
    assert_holds(section(brief, "Needs attention"), "Explain more", '"greet.sh"')
    assert_lacks(sent(requests[0]), "Resume unfinished work")
    assert [sent(it).count(f"{MARK} Refused") for it in requests[:3]] == [0, 1, 2]
    assert_holds(sent(requests[3]).replace("\\", ""), '"resumption": "loaded"')
    assert stage.read("greet.sh") == "echo hello\n# x\n"
    assert_holds(stage.read("test_greet.sh"), "FAIL")
    assert [task["resumption"] for task in stage.tasks("list --all")] == ["acted"]
    stage.sh("rethread uninstall --host codex")
    assert (stage.home / ".codex/config.toml").read_bytes() == config
    assert not (stage.home / ".codex/hooks.json").exists()


def a_session_that_was_never_wired_is_resumed(stage: Stage) -> None:
    stories.never_wired(stage, HOST)


def a_command_that_outlasts_its_script_is_in_flight_once(stage: Stage) -> None:
    script = [call("exec_command", cmd="touch begun; sleep 600", yield_time_ms=250), say("Never.")]
    for source in ("transcript", "journal"):
        run(stage, HOST, REQUEST, script, kill_at=1)
        (task,) = stage.tasks()
        assert (task["source"], task["cause"]) == (source, "crash")
        assert_holds(
            section(stage.sh("rethread show"), "Needs attention"), "touch begun; sleep 600"
        )
        assert stage.sh("rethread log").count("sleep 600") == 1
        stage.sh(f"rethread resume {task['id']} --choice discard --yes")
        wire(stage)


def the_brief_comes_after_compaction(stage: Stage) -> None:
    wire(stage)
    script = [
        write("greet.sh", "echo hello\n"),
        {**shell("ls"), "input_tokens": 250000},
        say("Done."),
    ]
    requests = run(stage, HOST, REQUEST, script)
    assert_lacks(sent(requests[1]), MARK)
    assert_holds(brief_in(requests[2]), "Never touch README.md.", "greet.sh")


def a_usage_limit_is_known_with_its_end(stage: Stage) -> None:
    wire(stage)
    spent = {"x-codex-primary-used-percent": "100", "x-codex-primary-reset-at": "4102444800"}
    limit = {"error": 429, "headers": spent, "body": {"error": {"type": "usage_limit_reached"}}}
    run(stage, HOST, REQUEST, [write("greet.sh", "echo hello\n"), limit])
    assert (stage.task()["state"], stage.task()["cause"]) == ("interrupted", "limit")
    assert recorded(stage, "turn_broke")["resets_at"] == 4102444800 * 10**6


def a_reset_that_only_the_body_gives_is_kept(stage: Stage) -> None:
    wire(stage)
    body = {"error": {"type": "usage_limit_reached", "resets_at": 4102444800}}
    run(stage, HOST, REQUEST, [write("greet.sh", "echo hello\n"), {"error": 429, "body": body}])
    assert stage.task()["cause"] == "limit"
    assert recorded(stage, "turn_broke")["resets_at"] == 4102444859 * 10**6


def only_projects_that_opted_in_are_recorded(stage: Stage) -> None:
    wire(stage)
    stage.sh("git init -q ../other && git worktree add -q ../linked")
    other, linked = stage.folder / "other", stage.folder / "linked"
    script = [write("greet.sh", "echo hello\n"), say("Written.")]
    run(stage, HOST, REQUEST, script, project=other)
    assert (other / "greet.sh").exists()
    assert not (other / ".git/rethread").exists()

    stage.sh("cd ../other && rethread init --host codex && rethread uninstall")
    run(stage, HOST, REQUEST, script, project=linked, kill_at=1)
    (task,) = stage.tasks("-C ../linked status")
    assert (task["source"], task["state"]) == ("journal", "interrupted")

    wire(stage, "--user")
    stage.sh("git init -q ../third")
    run(stage, HOST, REQUEST, script, project=stage.folder / "third")
    assert [it["source"] for it in stage.tasks("-C ../third list --all")] == ["journal"]


def the_sandbox_reads_by_shell_and_saves_by_mcp(stage: Stage) -> None:
    wire(stage)
    work_until_killed(stage, HOST)
    task = stage.task()["id"]
    script = [
        shell("rethread status --json"),
        shell(f"rethread show {task} | head -1"),
        shell(f"rethread resume {task} --print"),
        edit("greet.sh", "echo helo", "echo hello"),
        shell("rethread save --objective Greet --next Translate"),
        SAVE,
        say("Saved."),
    ]
    told = [
        sent(it).replace("\\", "") for it in run(stage, HOST, "Look into the greeting.", script)
    ]
    assert_holds(told[1], '"cause": "crash"')
    assert_holds(told[2], f"{MARK} Resume task {task}")
    assert_holds(told[3], "FAIL: expected hello", f"{MARK} End of brief.")
    assert_holds(told[5].removeprefix(told[4]), "MCP tools")
    assert (stage.task()["state"], stage.task()["next_action"]) == (
        "paused",
        "Translate the greeting",
    )
    assert [it["id"] for it in stage.tasks("list --all")] == [task]


def the_skill_resumes_and_a_turn_with_no_step_is_nudged(stage: Stage) -> None:
    wire(stage)
    work_until_killed(stage, HOST)
    script = [say("I have read it."), say("Still only reading."), say("No third reminder.")]
    requests = run(stage, HOST, f"$rethread {stage.task()['id']}", script)
    assert len(requests) == 2
    assert_tells_of_the_work(brief_in(requests[0]))
    assert_holds(sent(requests[0]), "<name>rethread</name>")
    assert_holds(sent(requests[1]), "you have taken no step")
    assert_lacks(section(stage.sh("rethread show"), "The conversation"), "$rethread")


def a_saved_task_comes_back_after_a_clear_under_the_daemon(stage: Stage) -> None:
    wire(stage)
    script = [write("greet.sh", "echo hello\n"), SAVE, say("It is saved."), say("Back again.")]
    with trusted_window(stage, REQUEST, script) as terminal:
        wait_for_reply(terminal, "It is saved.")
        wait_for_state(stage, terminal, "paused")
        assert recorded(stage, "seated")["shared"]
        clear(terminal)
        terminal.submit("Use Portuguese for it.")
        wait_for_reply(terminal, "Back again.")
        requests = terminal.close().requests()
    assert_lacks(sent(requests[3]), "echo hello")
    assert_holds(brief_in(requests[3]), "Never touch README.md.", "Translate the greeting")
    assert_lacks(wire(stage), "trust rethread's hooks")


def only_an_accepted_plan_carries_the_rules_across_a_clear(stage: Stage) -> None:
    wire(stage)
    script = [
        say("Noted."),
        PLAN,
        say("Other work."),
        PLAN,
        write("greet.sh", "echo hello\n"),
        say("Built."),
    ]
    with trusted_window(stage, "Keep the licence as it is.", script) as terminal:
        wait_for_reply(terminal, "Noted.")
        terminal.submit("/plan Plan a greeting.")
        terminal.wait_for("Implement this plan?")
        terminal.keys("Escape")
        clear(terminal)
        terminal.submit(REQUEST)
        wait_for_reply(terminal, "Other work.")
        terminal.submit("/plan Plan it first.")
        terminal.wait_for("Implement this plan?")
        terminal.keys("Down", "Enter")
        wait_for_reply(terminal, "Built.")
        requests = terminal.close().requests()
    assert_lacks(sent(requests[2]), MARK)
    assert_holds(sent(requests[4]), "carry out the accepted plan", "Never touch README.md.")
    assert len(stage.tasks("list --all")) == 2
    brief = stage.sh("rethread show")
    assert_holds(brief, "Never touch README.md.", "1. Write greet.sh")
    assert_lacks(section(brief, "The conversation"), "approved plan", "licence")


def a_turn_outlives_its_window_but_not_the_daemon(stage: Stage) -> None:
    wire(stage)
    script = [write("greet.sh", "echo hello\n"), {"hang": True}]
    command = ["sh", "-c", f"codex '{REQUEST}'; echo Window gone.; exec sleep 600"]
    with trusted_window(stage, "", script, command=command) as terminal:
        terminal.wait_until((stage.project / "greet.sh").exists, "the file")
        seat = recorded(stage, "seated")
        assert seat["terminal"]
        daemon = seat["process"]["pid"]
        # The daemon is a child of the window that started it.
        client = int(Path(f"/proc/{daemon}/stat").read_text().rpartition(")")[2].split()[1])
        assert Path(f"/proc/{client}/comm").read_text() == "codex\n"
        os.kill(client, signal.SIGKILL)
        terminal.wait_for("Window gone.")
        assert stage.task()["state"] == "running"
        os.kill(daemon, signal.SIGKILL)
        wait_for_state(stage, terminal, "interrupted")
        assert stage.task()["cause"] == "crash"


def a_stopped_turn_pauses_and_a_rewound_one_is_forgotten(stage: Stage) -> None:
    wire(stage)
    script = [shell("touch begun; sleep 600"), say("Went astray."), say("Back on course.")]
    with trusted_window(stage, REQUEST, script) as terminal:
        terminal.wait_until((stage.project / "begun").exists, "the command")
        terminal.keys("Escape")
        terminal.wait_for("Conversation interrupted")
        wait_for_state(stage, terminal, "paused")
        assert stage.task()["cause"] == "user"
        terminal.submit("Write it in Cobol.")
        wait_for_reply(terminal, "Went astray.")
        terminal.keys("Escape", "Escape")
        terminal.wait_for("rewind")
        terminal.keys("Enter")
        terminal.wait_for("Conversation reverted")
        terminal.keys("C-u")
        terminal.submit("Write it in Python.")
        wait_for_reply(terminal, "Back on course.")
    words = section(stage.sh("rethread show"), "The conversation")
    assert [words.count(it) for it in (REQUEST, "Cobol", "Python")] == [1, 0, 1], words


def hand_over_from_claude(stage: Stage, *, wired: bool) -> None:
    stage.sh("rethread init --host claude")
    work_until_killed(stage, "claude")
    reading = [] if wired else read_launched_brief(stage, HOST)
    script = [*reading, edit("greet.sh", "echo helo", "echo hello"), SAVE, say("Handed over.")]
    command = ["rethread", "resume", "--agent", "codex"]
    if wired:
        wire(stage)
    with window(stage, HOST, "", script, command=command) as terminal:
        if wired:
            trust(terminal)
        wait_for_reply(terminal, "Handed over.")
        requests = terminal.close().requests()
    assert_tells_of_the_work(brief_in(requests[len(reading)]))
    assert brief_in(requests[-1]) == brief_in(requests[len(reading)])
    (task,) = stage.tasks("list --all")
    assert (task["resumption"], task["next_action"]) == ("acted", "Translate the greeting")


def claude_hands_over_to_a_wired_codex(stage: Stage) -> None:
    hand_over_from_claude(stage, wired=True)


def claude_hands_over_to_a_codex_that_is_not_wired(stage: Stage) -> None:
    hand_over_from_claude(stage, wired=False)


def a_subagents_edit_is_known_with_and_without_hooks(stage: Stage) -> None:
    task = {"task_name": "greet", "message": "Write greet.sh.", "fork_turns": "all"}
    spawn = {"tool": "raw", "namespace": "collaboration", "name": "spawn_agent", "input": task}
    wait = {**spawn, "name": "wait_agent", "input": {"timeout_ms": 60000}}
    script = [{"tools": [spawn, wait]}, write("greet.sh", "echo hi\n")]
    script += [say("Reported."), say("Reported.")]
    stories.subagents_edit_is_logged_once(stage, HOST, script)
    wire(stage)
    stories.subagents_edit_is_logged_once(stage, HOST, script)


def an_attached_image_is_kept(stage: Stage) -> None:
    wire(stage)
    image = stage.folder / "red.png"
    image.write_bytes(base64.b64decode(RED_PIXEL))
    run(stage, HOST, "Match this.", [say("Seen.")], args=[f"--image={image}", "--"])
    log = json.loads(stage.sh("rethread log --json"))["events"]
    assert [event["kind"] for event in log] == ["user", "attached", "agent"], log
    assert (stage.project / ".git/rethread" / log[1]["text"]).read_bytes() == image.read_bytes()


def a_failing_binary_blocks_no_call(stage: Stage) -> None:
    wire(stage)
    stories.failing_binary_blocks_no_call(stage, HOST)


def discarded_work_comes_back_after_escape(stage: Stage) -> None:
    wire(stage)
    stories.discarded_work_comes_back(stage, HOST, "Escape", args=UNSANDBOXED)


def discarded_work_comes_back_after_a_kill(stage: Stage) -> None:
    wire(stage)
    stories.discarded_work_comes_back(stage, HOST, args=UNSANDBOXED)
