"""Kimi Code."""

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
from stories import REQUEST, run, wait_for_state, window
from test_long_brief import ASK, assert_whole, dictate

HOST = "kimi"


def a_session_at_its_limit_is_picked_up_and_guarded(stage: Stage) -> None:
    config = stage.home / ".kimi-code/config.toml"
    config.parent.mkdir()
    config.write_text("# Mine.\nhooks = []\n")
    stage.sh("rethread init --host kimi && rethread doctor && git init -q ../other")
    run(stage, HOST, "Look.", [say("Seen.")], project=stage.folder / "other")
    assert not (stage.folder / "other/.git/rethread").exists()
    work = [
        write("greet.sh", "echo helo\n"),
        write("test_greet.sh", "echo 'FAIL: expected hello'; exit 1\n"),
        shell("sh test_greet.sh"),
        {"error": 429, "headers": {"retry-after": "1"}},
    ]
    run(stage, HOST, REQUEST, work)
    assert (stage.task()["state"], stage.task()["cause"]) == ("interrupted", "limit")
    stage.sh("echo '# x' >> greet.sh")
    script = [
        write("greet.sh", "echo unread\n"),
        read("greet.sh"),
        edit("greet.sh", "echo helo", "echo hello"),
        say("Never asked for."),
    ]
    requests = run(stage, HOST, "continue", script, kill_at=3)
    stories.assert_tells_of_the_work(brief_in(requests[0]))
    assert_holds(str(requests[0]["tools"]), "mcp__rethread__save")
    assert_holds(sent(requests[1]), f"{MARK} Refused")
    assert stage.read("greet.sh") == "echo hello\n# x\n"
    assert [(it["resumption"], it["cause"]) for it in stage.tasks()] == [("acted", "crash")]
    stage.sh("rethread uninstall --host kimi")
    assert config.read_text() == "# Mine.\nhooks = []\n"


def a_long_brief_comes_by_the_launcher_and_after_compaction(stage: Stage) -> None:
    stage.sh("rethread init --host kimi")
    dictate(stage)
    script = [say("I have read it."), shell("touch begun; sleep 600"), ASK, say("Anew.")]
    command = ["rethread", "resume", "--agent", HOST, "--", "--yolo"]
    with window(stage, HOST, "", script, command=command) as terminal:
        terminal.wait_for("Trust this project?")
        terminal.keys("Enter")
        terminal.wait_for("No session yet")
        terminal.submit("Go ahead.")
        terminal.wait_until((stage.project / "begun").exists, "the step after the nudge")
        terminal.keys("Escape")
        wait_for_state(stage, terminal, "paused")
        terminal.submit("/compact")
        terminal.wait_until(lambda: "compacted" in stage.sh("rethread log"), "compaction")
        terminal.submit("Rename them now.")
        terminal.wait_for("Shall I go on?")
        terminal.submit("/new")
        terminal.wait_until(lambda: "Shall I go on?" not in terminal.screen(), "an empty window")
        terminal.submit("Write a poem.")
        terminal.wait_for("Anew.")
        requests = terminal.close().requests()
    assert_whole(requests[0])
    assert_holds(sent(requests[1]), "you have taken no step")
    assert_whole({"messages": requests[2]["messages"][-1:]})
    assert_lacks(sent(requests[3]), "End of brief.")
