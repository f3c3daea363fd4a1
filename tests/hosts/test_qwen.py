"""Qwen Code."""

import json

import stories
from stage import (
    MARK,
    Stage,
    assert_holds,
    assert_lacks,
    brief_in,
    edit,
    read,
    say,
    section,
    sent,
    shell,
    write,
)
from stories import REQUEST, run, wait_for_state, window
from test_long_brief import ASK, MESSAGES, assert_whole, dictate
from test_run import Night

HOST = "qwen"
# The host tries again for a minute and a half, unless it is told when the quota comes back.
SPENT = {
    "error": 429,
    "body": {"error": {"type": "rate_limit_error", "message": "Quota exceeded. It will reset."}},
    "headers": {"x-should-retry": "false"},
}


def a_killed_session_is_picked_up_and_guarded(stage: Stage) -> None:
    stage.sh("rethread init --host qwen && rethread doctor")
    stories.work_until_killed(stage, HOST)
    log = stage.sh("rethread log")
    assert (log.count("user #"), log.count("Write greet.sh")) == (1, 1), log
    stage.sh("echo more >> README.md && git commit -qam 'Explain more' && echo '# x' >> greet.sh")
    status = {"name": "mcp__rethread__status", "arguments": {}}
    script = [
        write("greet.sh", "echo unread\n"),
        read("greet.sh"),
        edit("greet.sh", "echo helo", "echo hello"),
        {"tool": "raw", "name": "tool_call", "input": status},
        SPENT,
    ]
    requests = run(stage, HOST, "continue", script)
    stories.assert_tells_of_the_work(brief_in(requests[0]))
    assert_holds(section(brief_in(requests[0]), "Needs attention"), "Explain more")
    assert_holds(sent(requests[1]), f"{MARK} Refused")
    assert_holds(sent(requests[4]), '"resumption":"acted"')
    assert stage.read("greet.sh") == "echo hello\n# x\n"
    assert [(it["state"], it["cause"]) for it in stage.tasks()] == [("interrupted", "limit")]
    stage.sh("rethread doctor && rethread uninstall --host qwen")
    assert_lacks(stage.sh("git status --porcelain --ignored -uall"), ".qwen")


def a_session_that_was_never_wired_is_resumed(stage: Stage) -> None:
    # The host writes its transcript a moment late, so a kill may cost the last step.
    stories.work_until_killed(stage, HOST, shell("ls; sleep 2"))
    assert stage.task()["source"] == "transcript"
    script = [shell("cat .git/rethread/briefs/*.md"), say("Carrying on.")]
    command = ["rethread", "resume", "--", "--yolo"]
    with window(stage, HOST, "", script, command=command) as terminal:
        terminal.wait_for("Carrying on.")
        requests = terminal.close().requests()
    stories.assert_tells_of_the_work(brief_in(requests[1]))
    assert len(stage.tasks("list --all")) == 1


def a_long_brief_comes_by_command_and_after_compaction_and_a_clear(stage: Stage) -> None:
    stage.sh("rethread init --host qwen")
    task = dictate(stage)
    script = [
        say("I have read it."),
        write("a.txt", "a\n"),
        shell("rethread save --objective Columns --next Rename"),
        {**say("It is saved."), "input_tokens": 90_000},
        say("Compacted."),
        ASK,
    ]
    with window(stage, HOST, f"/rethread {task}", script) as terminal:
        terminal.wait_for("It is saved.")
        wait_for_state(stage, terminal, "paused")
        terminal.submit("/compress")
        terminal.wait_for("compressed from")
        terminal.submit("Where were we?")
        terminal.wait_for("Compacted.")
        terminal.submit("/clear")
        terminal.wait_until(lambda: "Compacted." not in terminal.screen(), "an empty window")
        terminal.submit("Use Portuguese for it.")
        terminal.wait_for("Shall I go on?")
        requests = terminal.close().requests()
    assert_holds(sent(requests[1]), "you have taken no step")
    assert_holds(sent(requests[4]), "MOCK-SUMMARY")
    for index in (0, 4, 5):
        assert_whole(requests[index])
    log = json.loads(stage.sh(f"rethread log {task} --json"))["events"]
    assert not [it for it in log if it["kind"] == "user" and MARK in it["text"]], log


def a_stopped_conversation_is_reopened_with_no_wider_permission(stage: Stage) -> None:
    stage.sh("rethread init --host qwen")
    command = ["qwen", "--approval-mode", "default", "-i", REQUEST]
    with window(stage, HOST, "", [shell("touch begun; sleep 600")], command=command) as terminal:
        terminal.wait_for("Approve this server")
        terminal.keys("Enter")
        terminal.wait_for("Allow execution of")
        terminal.keys("Enter")
        terminal.wait_until((stage.project / "begun").exists, "the command")
        terminal.keys("Escape")
        wait_for_state(stage, terminal, "paused")
    assert_holds(stage.sh("rethread show"), REQUEST, "stopped by the user")
    stage.sh("echo more >> README.md && git commit -qam 'Explain more'")
    command = ["rethread", "resume", "--reopen"]
    with window(stage, HOST, "", [write("greet.sh", "hi\n")], command=command) as terminal:
        terminal.wait_for("Apply this change?")
        requests = terminal.close().requests()
    assert_holds(str(requests[0]["messages"][:2]), REQUEST, "touch begun")
    assert_holds(brief_in(requests[0]), "Explain more")
    assert stage.sh("rethread log").count("user #") == 1


def a_run_says_what_to_allow_and_hands_over_at_a_limit(stage: Stage) -> None:
    task = dictate(stage)
    command = ["rethread", "run", task, "--agent", HOST, "--", "--approval-mode", "default"]
    result = stage.run(HOST, "", [write("out.txt", "x\n"), say("I cannot.")], command=command)
    assert_holds(sent(result.requests()[0]), *MESSAGES)
    said = "".join(it.read_text() for it in stage.folder.glob("run-1/std*.txt"))
    assert_holds(said, "--approval-mode auto-edit")
    night = Night(stage, "qwen,opencode", [{**SPENT, "times": 1}, write("out.txt", "x\n"), ASK], [])
    night.ended(0, "done", "limit", "finished")
    assert_holds(brief_in(night.requests[-1]), "Attempt 1 in qwen hit a rate limit")
