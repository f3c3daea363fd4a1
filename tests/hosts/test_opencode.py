"""OpenCode."""

import stories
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
from stories import REQUEST, wait_for_state, window

HOST = "opencode"


def a_killed_session_is_picked_up_and_guarded(stage: Stage) -> None:
    stories.killed_then_continued(stage, HOST)


def a_session_that_was_never_wired_is_resumed(stage: Stage) -> None:
    stories.never_wired(stage, HOST)
    assert stage.tasks("list --all")[0]["source"] == "journal", "the launch brings the plugin"
    assert not (stage.project / ".opencode").exists()


def a_live_session_that_was_never_wired_is_running(stage: Stage) -> None:
    stories.never_wired_and_alive(stage, HOST)


def a_resume_with_no_step_is_nudged_once(stage: Stage) -> None:
    stories.nudged_once(stage, HOST)


def a_saved_task_comes_back_after_a_clear(stage: Stage) -> None:
    stories.saved_then_cleared(stage, HOST)


def the_brief_stays_in_context_after_a_compaction(stage: Stage) -> None:
    stage.sh("rethread init --host opencode && rethread init --host opencode --user")
    full = {**write("greet.sh", "echo hello\n"), "input_tokens": 990000}
    script = [full, shell("echo one"), say("Written."), say("Explained.")]
    with window(stage, HOST, REQUEST, script) as terminal:
        terminal.wait_for("Written.")
        wait_for_state(stage, terminal, "idle")
        terminal.submit("Explain it.")
        terminal.wait_for("Explained.")
        requests = [sent(request) for request in terminal.close().requests()]
    assert [it.count(f"{MARK} End of brief.") for it in requests] == [0, 1, 1, 1]
    assert_holds(requests[1], "MOCK-SUMMARY", "Never touch README.md.")
    assert stage.sh("rethread log").count("user #") == 2


def a_subagents_work_and_a_rate_limit_are_recorded(stage: Stage) -> None:
    stage.sh("rethread init --host opencode")
    job = {"description": "Greet", "prompt": "Write the file.", "subagent_type": "general"}
    script = [
        {"tool": "raw", "name": "task", "input": job},
        write("greet.sh", "echo hello\n"),
        say("Written."),
        {"error": 429, "headers": {"retry-after": "7200"}},
    ]
    with window(stage, HOST, REQUEST, script) as terminal:
        wait_for_state(stage, terminal, "interrupted")
        assert [task["cause"] for task in stage.tasks("list --all")] == ["limit"]
        brief = stage.sh("rethread show")
    assert_holds(section(brief, "Needs attention"), "greet.sh")
    assert_lacks(section(brief, "The conversation"), "Write the file.")


def a_missing_binary_does_not_stop_the_agent(stage: Stage) -> None:
    stories.binary_removed(stage, HOST)


def escape_pauses_the_task(stage: Stage) -> None:
    stories.stopped_by_the_user(stage, HOST, "Escape", "Escape")


def a_conversation_is_reopened_on_its_brief(stage: Stage) -> None:
    stage.sh("rethread init --host opencode")
    stories.work_until_killed(stage, HOST)
    command = ["rethread", "resume", "--reopen"]
    with window(stage, HOST, "", [say("Shall I go on?")], command=command) as terminal:
        terminal.wait_for("Shall I go on?")
        requests = terminal.close().requests()
    assert_holds(sent(requests[0]), "echo helo")
    stories.assert_tells_of_the_work(brief_in(requests[0]))
    assert stage.sh("rethread log").count("user #") == 1


def a_failing_binary_blocks_no_call(stage: Stage) -> None:
    stage.sh("rethread init --host opencode")
    stories.failing_binary_blocks_no_call(stage, HOST)
