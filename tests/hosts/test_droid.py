"""Droid, headless. Its terminal UI needs a login."""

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
    sent,
    shell,
    write,
)
from stories import run
from test_long_brief import assert_nothing_of_ours_is_the_users, assert_whole, dictate

HOST = "droid"


def a_killed_session_is_picked_up_and_guarded(stage: Stage) -> None:
    stage.sh("rethread init --host droid && rethread doctor")
    stories.work_until_killed(stage, HOST)
    stage.sh("echo '# x' >> greet.sh")
    script = [
        shell("touch unbriefed"),
        write("greet.sh", "echo unread\n"),
        read("greet.sh"),
        shell("touch twice"),
        shell("touch twice"),
        edit("greet.sh", "echo helo", "echo hello"),
        say("Fixed."),
    ]
    requests = run(stage, HOST, "continue", script)
    # No hook sees the prompt before the first call, so the brief takes the place of its result.
    stories.assert_tells_of_the_work(brief_in(requests[1]))
    assert not (stage.project / "unbriefed").exists()
    assert_holds(str(requests[0]), "rethread___save")
    assert_holds(sent(requests[2]), f"{MARK} Refused")
    assert stage.read("greet.sh") == "echo hello\n# x\n"
    assert [(it["resumption"], it["state"]) for it in stage.tasks()] == [("acted", "idle")]
    log = stage.sh("rethread log")
    assert [log.count(it) for it in (" user ", "sh test_greet.sh", "touch twice")] == [2, 1, 2], log
    stage.sh("rethread uninstall --host droid")
    assert_lacks(stage.sh("git status --porcelain --ignored -uall"), ".factory")


def a_long_brief_comes_to_an_agent_that_makes_no_call(stage: Stage) -> None:
    stage.sh("rethread init --host droid")
    task = dictate(stage)
    limit = {"error": 402}
    requests = run(stage, HOST, f"/rethread {task}", [say("What?"), write("a.txt", "a\n"), limit])
    assert_whole(requests[1])
    assert_nothing_of_ours_is_the_users(stage, task)
    assert [(it["resumption"], it["cause"]) for it in stage.tasks()] == [("acted", "limit")]
