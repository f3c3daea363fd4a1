"""GitHub Copilot CLI."""

import json

import stories
from mock_model import Json
from stage import (
    MARK,
    Stage,
    assert_holds,
    assert_lacks,
    brief_in,
    say,
    section,
    sent,
    shell,
    write,
)
from stories import REQUEST, run, wait_for_state, window
from test_long_brief import assert_whole, dictate
from test_run import Night

# The host tries six times, and waits as long as it is told to.
LIMIT: Json = {"error": 429, "times": 6, "headers": {"retry-after": "0"}}


def raw(name: str, arguments: Json) -> Json:
    return {"tool": "raw", "name": name, "input": arguments}


def logged(stage: Stage, kind: str, task: str = "") -> list[str]:
    events = json.loads(stage.sh(f"rethread log {task} --json"))["events"]
    return [event["text"] for event in events if event["kind"] == kind]


def claude_codes_wiring_serves_it_under_its_own_name(stage: Stage) -> None:
    stage.write("Makefile", "test:\n\t@echo 'FAIL: expected hello'; exit 1\n")
    stage.sh("rethread init --host claude")
    # It inherits these when it is started from Claude Code's shell.
    nested = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "outer"}
    work = [write("greet.sh", "echo helo\n"), shell("make test"), say("Never asked for.")]
    run(stage, "copilot", REQUEST, work, kill_at=2, env=nested)
    assert (stage.task()["state"], stage.task()["host"]) == ("interrupted", "copilot")

    requests = run(stage, "copilot", "continue", [shell("touch more"), say("Touched.")])
    last_runs = section(brief_in(requests[0]), "Last runs")
    assert_holds(last_runs, "make test", "failed", "FAIL: expected hello")
    assert_lacks(last_runs, "passed")
    assert stage.task()["resumption"] == "acted"
    assert logged(stage, "user") == [REQUEST, "continue"]
    assert logged(stage, "call") == ["Write greet.sh", "make test", "touch more"]
    assert_holds(stage.sh("rethread show"), "Touched.")
    stage.sh("rethread doctor")


def wired_twice_a_killed_session_is_picked_up_and_guarded(stage: Stage) -> None:
    # Claude Code's files are committed, so git shows only what Copilot CLI's wiring leaves.
    stage.sh("rethread init --host claude && git add -f .claude && git commit -qm 'Share hooks'")
    stories.killed_then_continued(stage, "copilot")


def a_long_brief_a_nudge_a_compaction_a_clear_and_escape(stage: Stage) -> None:
    stage.sh("rethread init --host copilot")
    task = dictate(stage)
    save = {"objective": "Keep the columns", "next_action": "Translate the greeting"}
    script = [
        say("I have read it."),
        write("greet.sh", "echo hello\n"),
        say("Written."),
        raw("rethread-save", save),
        say("It is saved."),
        shell("touch begun; sleep 600"),
    ]
    with window(stage, "copilot", f"/rethread {task}", script) as terminal:
        terminal.wait_for(f"rethread: resuming task {task}")
        terminal.wait_for("Written.")
        wait_for_state(stage, terminal, "idle")
        terminal.submit("/compact")
        terminal.wait_for("Compaction completed")
        terminal.submit("Save it.")
        terminal.wait_for("It is saved.")
        wait_for_state(stage, terminal, "paused")
        terminal.submit("/clear")
        terminal.wait_for("Started a fresh session")
        terminal.submit("Use Portuguese for it.")
        terminal.wait_until((stage.project / "begun").exists, "the command")
        # It takes two presses in quick succession.
        while "cancelled" not in terminal.screen() and "MOCK-END" not in terminal.screen():
            terminal.keys("Escape")
        terminal.wait_until(lambda: stage.task().get("cause") == "user", "the pause")
        requests = terminal.close().requests()
    assert_whole(requests[0])
    assert_holds(sent(requests[1]), "you have taken no step")
    assert_holds(sent(requests[3]), "MOCK-SUMMARY")
    assert_whole(requests[3])
    assert len(requests[5]["messages"]) == 1
    assert_holds(section(brief_in(requests[5]), "The contract"), "Translate the greeting")
    assert_lacks("\n".join(logged(stage, "user", task)), MARK, "skill")


def a_session_that_was_never_wired_is_resumed_and_reopened(stage: Stage) -> None:
    work = [
        write("greet.sh", "echo helo\n"),
        {"tool": "todo", "items": [{"text": "Mend the greeting", "status": "in_progress"}]},
        write("test_greet.sh", "echo 'FAIL: expected hello'; exit 1\n"),
        shell("sh test_greet.sh"),
        LIMIT,
    ]
    run(stage, "copilot", REQUEST, work)
    assert (stage.task()["source"], stage.task()["cause"]) == ("transcript", "limit")

    stage.sh("rethread init --host copilot && rethread doctor")
    command = ["rethread", "resume", "--reopen"]
    script = [shell("touch more"), LIMIT]
    with window(stage, "copilot", "", script, command=command) as terminal:
        terminal.wait_until((stage.project / "more").exists, "the step")
        wait_for_state(stage, terminal, "interrupted")
        assert stage.task()["cause"] == "limit"
        requests = terminal.close().requests()
    assert_holds(sent(requests[0]), "Created file")
    stories.assert_tells_of_the_work(brief_in(requests[0]))
    assert_holds(brief_in(requests[0]), "Mend the greeting")
    assert len(stage.tasks("list --all")) == 1


def a_run_is_denied_and_then_hands_over_at_a_limit(stage: Stage) -> None:
    order = ["--agent", "copilot", "--prompt", "Make other.txt."]
    script = [write("other.txt", "x\n"), say("I cannot.")]
    stock = {"COPILOT_ALLOW_ALL": "false"}
    denied = stage.run("copilot", "", script, command=["rethread", "run", *order], env=stock)
    said = "".join(it.read_text() for it in stage.folder.glob("run-1/std*.txt"))
    assert denied.returncode == 4, said
    assert_holds(said, "--allow-tool=write")
    stage.sh(f"rethread forget {stage.task()['id']} --yes && rethread init --host copilot")

    script = [write("one.txt", "1\n"), LIMIT, write("out.txt", "x\n"), say("Done.")]
    night = Night(stage, "copilot,codex", script, [])
    night.ended(0, "done", "limit", "finished")
    brief = brief_in(night.requests[-1])
    assert_holds(
        brief, "Attempt 1 in copilot hit a rate limit", "one.txt", "Never touch README.md."
    )
