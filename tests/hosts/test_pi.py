"""pi."""

import stories
from stage import MARK, Stage, assert_holds, assert_lacks, brief_in, say, sent, shell, write
from stories import REQUEST, run, wait_for_state, window
from terminal import Terminal
from test_long_brief import ASK, assert_whole, dictate
from test_run import Night

HOST = "pi"


def go_back_one_turn(terminal: Terminal) -> None:
    """Pick the last prompt in the tree, and empty the editor that it is put back in."""
    terminal.submit("/tree")
    terminal.wait_for("Session Tree")
    terminal.keys("Up", "Enter")
    terminal.wait_for("No summary")
    terminal.keys("Enter", "C-u")


def a_killed_session_is_picked_up_and_guarded(stage: Stage) -> None:
    # With several copies of the extension, each event still counts once.
    stage.sh("rethread init --host pi --host gsd --user")
    stage.sh("cp ~/.gsd/agent/extensions/rethread.js ~/.pi/agent/extensions/other.js")
    stories.killed_then_continued(stage, HOST)
    assert [task["host"] for task in stage.tasks("list --all")] == [HOST]
    stage.sh("rethread doctor")
    stories.failing_binary_blocks_no_call(stage, HOST)


def a_session_that_was_never_wired_is_reopened_as_it_was(stage: Stage) -> None:
    script = [write("greet.sh", "echo helo\n"), {"hang": True}]
    run(stage, HOST, REQUEST, script, args=["--model", "small", "--tools", "read,write"], kill_at=1)
    task = stage.task()
    assert (task["source"], task["state"], task["cause"]) == ("transcript", "interrupted", "crash")
    script = [say("I have read it."), say("Still only reading."), say("No third reminder.")]
    with window(stage, HOST, "", script, command=["rethread", "resume", "--reopen"]) as terminal:
        terminal.wait_for("Still only reading.")
        wait_for_state(stage, terminal, "idle")
        first, second = terminal.close().requests()
    assert_holds(brief_in(first), REQUEST, "greet.sh")
    assert_holds(sent(first), "echo helo")
    assert_holds(sent(second), "you have taken no step")
    offered = {tool["name"] for tool in first["tools"]}
    assert (first["model"], offered & {"bash", "edit", "write"}) == ("small", {"write"})
    assert stage.sh("rethread log").count("user #") == 1
    assert not (stage.project / ".pi").exists()


def an_abandoned_branch_does_not_count_and_escape_pauses(stage: Stage) -> None:
    stage.sh("rethread init --host pi")
    waits = shell("touch begun; until test -e ../typed; do sleep 0.1; done")
    script = [
        write("greet.sh", "echo hello\n"),
        say("Written."),
        say("It will be French."),
        waits,
        shell("touch again; sleep 600"),
    ]
    with window(stage, HOST, REQUEST, script) as terminal:
        terminal.wait_for("Written.")
        terminal.submit("Make it French.")
        terminal.wait_for("It will be French.")
        go_back_one_turn(terminal)
        terminal.submit("Make it Spanish.")
        terminal.wait_until((stage.project / "begun").exists, "the command")
        terminal.submit("Never use printf.")
        terminal.wait_for("Steering:")
        stage.sh("touch ../typed")
        terminal.wait_until((stage.project / "again").exists, "the next command")
        terminal.keys("Escape")
        wait_for_state(stage, terminal, "paused")
    for source in ("journal", "transcript"):
        assert (stage.task()["source"], stage.task()["cause"]) == (source, "user")
        brief = stage.sh("rethread show")
        assert_holds(brief, REQUEST, "Make it Spanish.", "Never use printf.", "stopped by the user")
        assert_lacks(brief, "French")
        assert stage.sh("rethread log").count("Never use printf.") == 1
        stage.sh("rm -r .git/rethread")


def a_long_brief_comes_whole_by_each_road(stage: Stage) -> None:
    stage.sh("rethread init --host pi")
    task = dictate(stage)
    save = {"objective": "Columns", "next_action": "Rename"}
    script = [
        {**write("a.txt", "a\n"), "input_tokens": 990_000},
        {"tool": "raw", "name": "mcp__rethread__save", "input": save},
        say("It is saved."),
        ASK,
    ]
    with window(stage, HOST, f"/rethread {task}", script) as terminal:
        terminal.wait_for("It is saved.")
        wait_for_state(stage, terminal, "paused")
        terminal.submit("/new")
        terminal.wait_until(lambda: "It is saved." not in terminal.screen(), "an empty window")
        terminal.submit("Use Portuguese for it.")
        terminal.wait_for("Shall I go on?")
        requests = terminal.close().requests()
    assert_holds(sent(requests[1]), "MOCK-SUMMARY")
    for index in range(4):
        assert_whole(requests[index])
    for step in (
        {"tool": "raw", "name": "mcp__rethread__resume", "input": {"id": task}},
        shell(f"rethread resume {task} --print"),
    ):
        assert_whole(run(stage, HOST, "See to the columns.", [step, ASK, ASK])[1])


def a_run_outlasts_a_retry_and_goes_on_elsewhere_at_a_limit(stage: Stage) -> None:
    script = [
        {"error": 429, "times": 1},
        write("one.txt", "1\n"),
        {"error": 429, "times": 2},
        write("out.txt", "x\n"),
        say("Done."),
    ]
    night = Night(stage, "pi,kilo", script, [])
    night.ended(0, "done", "limit", "finished")
    assert_holds(sent(night.requests[0]), f"{MARK} End of brief.")
    assert_holds(brief_in(night.requests[-1]), "Attempt 1 in pi hit a rate limit", "one.txt")


def under_the_name_of_gsds_agent_only_its_extension_acts(stage: Stage) -> None:
    """GSD's agent cannot be installed. pi stands in for it, and loads the extensions of both."""
    stage.sh("rethread init --host pi --user && rethread init --host gsd")
    (stage.folder / "title.js").write_text('export default () => { process.title = "gsd"; };')
    files = [stage.folder / "title.js", stage.home / ".gsd/agent/extensions/rethread.js"]
    args = [word for file in files for word in ("--extension", str(file))]
    work = [write("greet.sh", "echo helo\n"), {"hang": True}]
    run(stage, HOST, REQUEST, work, args=["--no-session", *args], kill_at=1)
    stage.sh("echo '# x' >> greet.sh")
    script = [write("greet.sh", "echo unread\n"), shell("touch other"), say("Done.")]
    requests = run(stage, HOST, "continue", script, args=["--no-session", *args])
    assert_holds(brief_in(requests[0]), REQUEST)
    assert_holds(sent(requests[1]), f"{MARK} Refused")
    assert [(it["host"], it["resumption"]) for it in stage.tasks("list --all")] == [
        ("gsd", "acted")
    ]
    assert not list(stage.project.glob(".git/rethread/journals/pi*"))
