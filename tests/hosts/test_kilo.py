"""Kilo CLI."""

import stories
from stage import Stage, assert_holds, brief_in, say, sent, write
from stories import wait_for_state, window
from test_long_brief import ASK, assert_whole, dictate
from test_run import Night

HOST = "kilo"


def a_killed_session_is_picked_up_and_guarded(stage: Stage) -> None:
    # Kilo must not also report the session as OpenCode's.
    stage.sh("rethread init --host opencode --user")
    stories.killed_then_continued(stage, HOST)
    assert [task["host"] for task in stage.tasks("list --all")] == [HOST]


def a_session_that_was_never_wired_is_reopened_with_its_model(stage: Stage) -> None:
    flags = ["--model", "anthropic/claude-haiku-4-5", "--agent", "plan"]
    stories.run(stage, HOST, stories.REQUEST, [{"hang": True}], args=flags, kill_at=0)
    assert (stage.task()["source"], stage.task()["host"]) == ("transcript", HOST)
    command = ["rethread", "resume", "--reopen"]
    with window(stage, HOST, "", [ASK, {"hang": True}], command=command) as terminal:
        terminal.wait_for("Shall I go on?")
        request = terminal.close().requests()[0]
    assert_holds(brief_in(request), stories.REQUEST)
    assert request["model"] == "claude-haiku-4-5"
    assert_holds(sent(request["messages"][-1]).lower(), "plan mode")
    assert stage.task()["source"] == "journal", "the launch brings the plugin"
    assert not (stage.project / ".kilo/plugins").exists()


def a_long_brief_outlasts_a_compaction_and_a_clear(stage: Stage) -> None:
    stage.sh("rethread init --host kilo && rethread doctor")
    task = dictate(stage)
    save = {"objective": "Columns", "next_action": "Rename"}
    script = [
        {**write("a.txt", "a\n"), "input_tokens": 990_000},
        {"tool": "raw", "name": "rethread_save", "input": save},
        say("It is saved."),
        ASK,
    ]
    with window(stage, HOST, f"/rethread {task} ", script) as terminal:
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


def a_run_goes_on_elsewhere_at_a_limit(stage: Stage) -> None:
    limit = {"error": 429, "times": 1, "headers": {"retry-after": "7200"}}
    script = [write("one.txt", "1\n"), limit, write("out.txt", "x\n"), say("Done.")]
    night = Night(stage, "kilo,opencode", script, [])
    night.ended(0, "done", "limit", "finished")
    assert_holds(brief_in(night.requests[-1]), "Attempt 1 in kilo hit a rate limit", "one.txt")
