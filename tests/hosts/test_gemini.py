"""Gemini CLI."""

import stories
from stage import MARK, Stage, assert_holds, assert_lacks, say, sent, shell, write
from stories import REQUEST, run, wait_for_state, window

HOST = "gemini"


def a_killed_session_is_picked_up_and_guarded(stage: Stage) -> None:
    stories.killed_then_continued(stage, HOST)


def a_session_that_was_never_wired_is_resumed(stage: Stage) -> None:
    stories.never_wired(stage, HOST)


def a_live_session_that_was_never_wired_is_running(stage: Stage) -> None:
    stories.never_wired_and_alive(stage, HOST)


def a_resume_with_no_step_is_nudged_once(stage: Stage) -> None:
    stories.nudged_once(stage, HOST)


def a_saved_task_comes_back_after_a_clear(stage: Stage) -> None:
    stories.saved_then_cleared(stage, HOST)


def the_brief_comes_once_after_each_compaction(stage: Stage) -> None:
    stage.sh("rethread init --host gemini")
    script = [
        write("greet.sh", "echo hello\n"),
        {**say("Written."), "input_tokens": 700000},
        shell("echo one"),
        shell("echo two"),
        {**say("Both ran."), "input_tokens": 50000},
        say("Explained."),
    ]
    with window(stage, HOST, REQUEST, script) as terminal:
        terminal.wait_for("Written.")
        wait_for_state(stage, terminal, "idle")
        terminal.submit("Now run both.")
        terminal.wait_for("Both ran.")
        wait_for_state(stage, terminal, "idle")
        terminal.submit("/compress")
        terminal.wait_until(lambda: terminal.screen().count("compressed from") == 2, "compaction")
        terminal.submit("Explain it.")
        terminal.wait_for("Explained.")
        requests = [sent(request) for request in terminal.close().requests()]
    # The host compacts by itself after the prompt's hook, so the first result is our first chance.
    assert_lacks(requests[2], "Never touch README.md.")
    assert [it.count(f"{MARK} End of brief.") for it in requests[2:5]] == [0, 1, 1]
    assert_holds(requests[3], "Never touch README.md.")
    assert_holds(requests[5].rpartition("Explain it.\n<hook_context>")[2], "Never touch README.md.")
    assert stage.sh("rethread log").count("Now run both.") == 1


def a_rate_limit_leaves_the_task_interrupted(stage: Stage) -> None:
    stage.sh("rethread init --host gemini")
    run(stage, HOST, REQUEST, [write("greet.sh", "echo hello\n"), {"error": 429}])
    assert (stage.task()["state"], stage.task()["cause"]) == ("interrupted", "limit")


def a_spent_quota_is_a_limit_while_the_window_stays_open(stage: Stage) -> None:
    stage.sh("rethread init --host gemini")
    daily = {
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
    }
    spent = {
        "error": 429,
        "body": {"error": {"code": 429, "message": "No more.", "details": [daily]}},
    }
    with window(stage, HOST, REQUEST, [write("greet.sh", "echo hello\n"), spent]) as terminal:
        terminal.wait_for("Usage limit reached")
        terminal.keys("Up", "Enter")
        terminal.wait_until(lambda: stage.task()["cause"] == "limit", "the limit")
        assert stage.task()["state"] == "interrupted"


def a_missing_binary_does_not_stop_the_agent(stage: Stage) -> None:
    stories.binary_removed(stage, HOST)


def escape_pauses_the_task(stage: Stage) -> None:
    stories.stopped_by_the_user(stage, HOST, "Escape")


def a_conversation_is_reopened_and_told_what_changed(stage: Stage) -> None:
    stage.sh("rethread init --host gemini")
    stories.work_until_killed(stage, HOST)
    stage.sh("echo more >> README.md && git commit -qam 'Explain more'")
    command = ["rethread", "resume", "--reopen"]
    with window(stage, HOST, "", [say("Which one?")], command=command) as terminal:
        terminal.wait_for("sh test_greet.sh")
        terminal.wait_until(lambda: "Resuming session" not in terminal.screen(), "the history")
        terminal.submit("Fix the typo.")
        terminal.wait_for("Which one?")
        requests = terminal.close().requests()
    assert_holds(sent(requests[0]), "echo helo", "Explain more")
    assert stage.sh("rethread log").count("user #") == 2


def a_failing_binary_blocks_no_call(stage: Stage) -> None:
    stage.sh("rethread init --host gemini")
    stories.failing_binary_blocks_no_call(stage, HOST)
