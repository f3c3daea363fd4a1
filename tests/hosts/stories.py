"""Scenarios that read the same for more than one host."""

import json
from dataclasses import replace
from typing import Any

from mock_model import Json
from stage import (
    MARK,
    Stage,
    assert_holds,
    assert_lacks,
    brief_in,
    edit,
    read,
    read_launched_brief,
    say,
    section,
    sent,
    shell,
    write,
)
from terminal import Terminal

REQUEST = "Add a greeting, then migrate. Never touch README.md."
# A busy machine takes long to start a host.
PATIENCE = 240


def run(stage: Stage, host: str, prompt: str, script: list[Json], **options: Any) -> list[Json]:
    return stage.run(host, prompt, script, timeout=PATIENCE, **options).requests()


def window(stage: Stage, host: str, prompt: str, script: list[Json], **options: Any) -> Terminal:
    spec = replace(stage.spec(host, prompt, script, **options), timeout=2 * PATIENCE)
    return Terminal(spec, PATIENCE)


def wait_for_state(stage: Stage, terminal: Terminal, *states: str) -> None:
    terminal.wait_until(lambda: any(it["state"] in states for it in stage.tasks()), str(states))


def allow_cat(terminal: Terminal) -> None:
    """Answer Gemini CLI's question about a command, for the rest of the session."""
    terminal.wait_for("Allow execution of")
    terminal.keys("Down", "Enter")


def work_until_killed(stage: Stage, host: str, *more: Json) -> None:
    work = [
        write("greet.sh", "echo helo\n"),
        # On a busy machine, Qwen Code loses the output of a command that exits at once.
        write("test_greet.sh", "echo 'FAIL: expected hello'; sleep 1; exit 1\n"),
        shell("sh test_greet.sh"),
        *more,
        say("Never asked for."),
    ]
    run(stage, host, REQUEST, work, kill_at=len(work) - 1)
    assert (stage.task()["state"], stage.task()["cause"]) == ("interrupted", "crash")


def assert_tells_of_the_work(brief: str) -> None:
    assert_holds(section(brief, "The conversation"), f"> {REQUEST}")
    assert_holds(section(brief, "Last runs"), "sh test_greet.sh", "FAIL: expected hello")
    assert_holds(section(brief, "Needs attention"), '"greet.sh"', "test_greet.sh")


def killed_then_continued(stage: Stage, host: str) -> None:
    stage.sh(f"rethread init --host {host}")
    work_until_killed(stage, host)
    assert stage.task()["source"] == "journal"
    log = stage.sh("rethread log")
    assert (log.count("user #"), log.count("Write greet.sh")) == (1, 1), log
    stage.sh("echo more >> README.md && git commit -qam 'Explain more' && echo '# x' >> greet.sh")

    script = [
        write("greet.sh", "echo unread\n"),
        shell("cat greet.sh; rethread status --json"),
        read("greet.sh"),
        edit("greet.sh", "echo helo", "echo hello"),
        say("Fixed."),
    ]
    requests = run(stage, host, "continue", script)
    brief = brief_in(requests[0])
    assert_tells_of_the_work(brief)
    assert_holds(section(brief, "Needs attention"), "Explain more", '"greet.sh"')
    offered = str(requests[0]["tools"]).replace("__", "_").replace("-", "_")
    assert_holds(offered, "rethread_save")
    assert_holds(sent(requests[1]), f"{MARK} Refused")
    assert_holds(sent(requests[2]), '"resumption": "loaded"')
    assert brief_in(requests[-1]) == brief
    assert stage.read("greet.sh") == "echo hello\n# x\n"
    assert [task["resumption"] for task in stage.tasks("list --all")] == ["acted"]
    stage.sh(f"rethread uninstall --host {host}")
    assert_lacks(stage.sh("git status --porcelain --ignored -uall"), "rethread", "json\n!! .gemini")


def never_wired(stage: Stage, host: str) -> None:
    work_until_killed(stage, host)
    assert stage.task()["source"] == "transcript"
    reading = read_launched_brief(stage, host)
    script = [*reading, say("Carrying on.")]
    with window(stage, host, "", script, command=["rethread", "resume"]) as terminal:
        if host == "gemini":
            allow_cat(terminal)
        terminal.wait_for("Carrying on.")
        requests = terminal.close().requests()
    assert_tells_of_the_work(brief_in(requests[len(reading)]))
    assert len(stage.tasks("list --all")) == 1


def subagents_edit_is_logged_once(stage: Stage, host: str, script: list[Json]) -> None:
    """In `script`, a subagent writes greet.sh, and then it and the session say "Reported."."""
    run(stage, host, REQUEST, script)
    log = json.loads(stage.sh("rethread log --json"))["events"]
    assert sum(event["text"] == "Write greet.sh" for event in log) == 1, log
    assert [event["text"] for event in log if event["kind"] == "user"] == [REQUEST], log
    assert stage.task()["state"] == "idle"
    journals = stage.project.glob(".git/rethread/journals/*.jsonl")
    reports = max(journal.read_text().count('"subagent_ended"') for journal in journals)
    assert reports == 1
    stage.sh(f"rm greet.sh && rethread forget {stage.task()['id']} --yes")


def never_wired_and_alive(stage: Stage, host: str) -> None:
    with window(stage, host, REQUEST, [write("greet.sh", "hi\n"), {"hang": True}]) as terminal:
        terminal.wait_until((stage.project / "greet.sh").exists, "the first step")
        wait_for_state(stage, terminal, "running")
    assert stage.task()["state"] != "running"


def nudged_once(stage: Stage, host: str) -> None:
    stage.sh(f"rethread init --host {host}")
    work_until_killed(stage, host)
    script = [say("I have read it."), say("Still only reading."), say("No third reminder.")]
    with window(stage, host, f"/rethread {stage.task()['id']} ", script) as terminal:
        terminal.wait_for("Still only reading.")
        wait_for_state(stage, terminal, "interrupted")  # talk does not mend the crash
        requests = terminal.close().requests()
    assert len(requests) == 2
    assert_tells_of_the_work(brief_in(requests[0]))
    assert_holds(sent(requests[1]), "you have taken no step")
    assert stage.task()["resumption"] == "loaded"
    assert_lacks(section(stage.sh("rethread show"), "The conversation"), f"> {MARK}")


def saved_then_cleared(stage: Stage, host: str) -> None:
    stage.sh(f"rethread init --host {host}")
    save = shell("rethread save --objective 'Greet people' --next 'Translate the greeting'")
    script = [write("greet.sh", "echo hello\n"), save, say("It is saved."), say("Back again.")]
    with window(stage, host, REQUEST, script) as terminal:
        terminal.wait_for("It is saved.")
        wait_for_state(stage, terminal, "paused")
        terminal.submit("/clear")
        terminal.wait_until(lambda: "It is saved." not in terminal.screen(), "an empty window")
        terminal.submit("Use Portuguese for it.")
        terminal.wait_for("Back again.")
        requests = terminal.close().requests()
    assert_lacks(sent(requests[3]), "echo hello")
    assert_holds(brief_in(requests[3]), "Never touch README.md.", "Translate the greeting")


def binary_removed(stage: Stage, host: str) -> None:
    stage.sh(f'cp "$(command -v rethread)" ../rethread && ../rethread init --host {host}')
    stage.sh('rm ../rethread "$(command -v rethread)"')
    run(stage, host, REQUEST, [write("greet.sh", "echo hello\n"), say("Written.")])
    assert stage.read("greet.sh") == "echo hello\n"


def stopped_by_the_user(stage: Stage, host: str, *keys: str) -> None:
    stage.sh(f"rethread init --host {host}")
    with window(stage, host, REQUEST, [shell("touch begun; sleep 600")]) as terminal:
        terminal.wait_until((stage.project / "begun").exists, "the command")
        terminal.keys(*keys)
        wait_for_state(stage, terminal, "paused")
        assert stage.task()["cause"] == "user"
        assert_holds(stage.sh("rethread show"), REQUEST, "stopped by the user")


def failing_binary_blocks_no_call(stage: Stage, host: str) -> None:
    """`host` is wired already."""
    binary = stage.home / ".rig/bin/rethread"
    for name, content in [("usage", "#!/bin/sh\necho usage >&2; exit 2\n"), ("absent", None)]:
        binary.unlink()
        if content:
            binary.write_text(content)
            binary.chmod(0o755)
        run(stage, host, REQUEST, [write(name, "written\n"), say("Done.")])
        assert stage.read(name) == "written\n"


def discarded_work_comes_back(stage: Stage, host: str, *stop_keys: str, **options: Any) -> None:
    """`host` is wired already. With no `stop_keys`, it is killed in the command."""
    stage.sh("echo 'from before' >> README.md && mkdir notes && echo mine > notes/plan.md")
    script = [
        shell("python3 - <<'PY'\nopen('greet.sh', 'w').write('echo hello')\nPY"),
        shell("touch ../asked; until test -e ../saved; do sleep 0.1; done"),
        shell("git reset -q --hard && git clean -fdq && touch ../discarded; sleep 600"),
    ]
    files = "find . -name .git -prune -o -type f -exec cksum {} + | sort"
    with window(stage, host, REQUEST, script, **options) as terminal:
        terminal.wait_until((stage.folder / "asked").exists, "the second step")
        stage.sh("echo 'a moment ago' | tee -a README.md > notes/new.md")
        before = stage.sh(files)
        stage.sh("touch ../saved")
        terminal.wait_until((stage.folder / "discarded").exists, "the discard")
        if stop_keys:
            terminal.keys(*stop_keys)
            wait_for_state(stage, terminal, "paused")
    assert stage.task()["cause"] == ("user" if stop_keys else "crash")
    assert_lacks(stage.sh(files), "greet.sh", "notes")
    assert_holds(stage.sh("rethread show"), "`rethread restore` brings it back")
    stage.sh("rethread restore --yes")
    assert stage.sh(files) == before
