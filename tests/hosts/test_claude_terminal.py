"""Claude Code, in its real terminal UI."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mock_model import Json
from stage import (
    MARK,
    Stage,
    assert_holds,
    assert_lacks,
    brief_in,
    read,
    say,
    section,
    sent,
    shell,
    write,
)
from terminal import Terminal
from test_claude import REQUEST, crash

GREET = write("greet.sh", "echo helo\n")
# Runs until the test makes the file `go`.
SLOW = shell("touch begun; until [ -e go ]; do sleep 0.1; done")
PLAN = [
    {"tool": "raw", "name": "EnterPlanMode", "input": {}},
    write("$PLAN", "1. Greet in Latin\n"),
    {"tool": "raw", "name": "ExitPlanMode", "input": {}},
]
SETTINGS = {"showClearContextOnPlanAccept": True, "permissions": {"ask": ["Bash(rm *)"]}}


def wire(stage: Stage) -> None:
    stage.write(".claude/settings.json", json.dumps(SETTINGS))
    stage.sh("git add . && git commit -qm 'Add settings' && rethread init --host claude")


@contextmanager
def window(stage: Stage, prompt: str, script: list[Json], **options: Any) -> Iterator[Terminal]:
    spec = stage.spec("claude", prompt, script, timeout=600, **options)
    with Terminal(spec, patience=120) as terminal:
        yield terminal


def recorded(stage: Stage, text: str) -> int:
    journals = stage.project.glob(".git/rethread/journals/*.jsonl")
    return sum(journal.read_text().count(text) for journal in journals)


def await_reply(stage: Stage, terminal: Terminal, reply: str) -> None:
    """Until the turn that ends with `reply` is over."""
    ending = f'"turn_ended":{{"reply":"{reply}"'
    terminal.wait_until(lambda: recorded(stage, ending), repr(reply))
    terminal.wait_until(lambda: "esc to interrupt" not in terminal.screen(), "the input line")


def clear(stage: Stage, terminal: Terminal) -> None:
    terminal.submit("/clear")
    terminal.wait_until(lambda: recorded(stage, '"started":"clear"'), "the clear")


def await_slow_command(stage: Stage, terminal: Terminal) -> None:
    terminal.wait_until((stage.project / "begun").exists, "the command")


def fifteen_ordinary_sessions_get_not_one_byte(stage: Stage) -> None:
    """Here, as a headless session is unattended and would be offered nothing in any case."""
    stage.write("test_old.sh", "echo 'FAIL: red from before'; exit 1\n")
    wire(stage)
    red = shell("sh test_old.sh")
    unticked = {"tool": "todo", "items": [{"text": "Tidy up", "status": "pending"}]}
    for number in range(15):
        job = write(f"part{number}.txt", "text\n")
        work = [[job], [red, job, red], [unticked, job], [read("README.md")]][number % 4]
        reply = f"Part {number} is fine." + (" Shall I commit?" if number % 3 == 0 else "")
        script = [*work, say(reply)]
        env = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1" if unticked in work else "0"}
        with window(stage, f"Look after part {number}.", script, env=env) as terminal:
            await_reply(stage, terminal, reply)
            assert_lacks(terminal.screen(), "rethread: ")
            requests = terminal.close().requests()
        assert len(requests) == len(script)
        assert_lacks("".join(map(sent, requests)), MARK, "hook additional context")
    assert [task["state"] for task in stage.tasks("list --all")] == ["idle"] * 15


def a_clear_after_an_ordinary_turn_gives_nothing(stage: Stage) -> None:
    wire(stage)
    with window(stage, REQUEST, [GREET, say("Written."), say("Four.")]) as terminal:
        await_reply(stage, terminal, "Written.")
        clear(stage, terminal)
        terminal.submit("What is two and two?")
        await_reply(stage, terminal, "Four.")
        assert_lacks(terminal.screen(), "rethread: ")
        assert_lacks(sent(terminal.close().requests()[-1]), MARK, "Never touch")
    assert [task["state"] for task in stage.tasks("list")] == ["idle", "idle"]


def a_clear_after_a_save_gives_the_brief(stage: Stage) -> None:
    wire(stage)
    save = shell("rethread save --objective 'A greeting' --next 'Fix the spelling in greet.sh'")
    script = [GREET, save, say("Saved."), shell("sed -i s/helo/hello/ greet.sh"), say("Fixed.")]
    with window(stage, REQUEST, script) as terminal:
        await_reply(stage, terminal, "Saved.")
        clear(stage, terminal)
        terminal.wait_for("rethread: resuming task")
        terminal.submit("continue")
        await_reply(stage, terminal, "Fixed.")
        brief = brief_in(terminal.close().requests()[3])
    assert_holds(brief, "Never touch README.md.", "Fix the spelling")
    [task] = stage.tasks("list --all")
    assert (task["resumption"], task["evidence"]["on_target"]) == ("acted", True)


def escape_pauses_the_task_and_its_call_is_not_the_next_action(stage: Stage) -> None:
    wire(stage)
    with window(stage, REQUEST, [GREET, SLOW, say("It was stopped.")]) as terminal:
        await_slow_command(stage, terminal)
        terminal.keys("Escape")
        terminal.wait_until(lambda: stage.task()["state"] == "paused", "the pause")
        assert stage.task()["cause"] == "user"
        clear(stage, terminal)
        terminal.wait_for("is unfinished")
        terminal.submit("Where were we?")
        await_reply(stage, terminal, "It was stopped.")
        brief = brief_in(terminal.close().requests()[-1])
    assert_holds(section(brief, "Needs attention"), "touch begun", "stopped by the user")
    assert_lacks(stage.task()["next_action"], "touch begun")


def a_rewound_request_is_no_request(stage: Stage) -> None:
    wire(stage)
    with window(stage, REQUEST, [GREET, say("One."), say("Two."), say("Three.")]) as terminal:
        await_reply(stage, terminal, "One.")
        terminal.submit("Rewrite it all in Perl.")
        await_reply(stage, terminal, "Two.")
        terminal.submit("/rewind")
        terminal.wait_for("(current)")
        terminal.keys("Up", "Enter")
        terminal.wait_for("Restore conversation")
        terminal.keys("Enter")
        terminal.wait_until(lambda: "Restore conversation" not in terminal.screen(), "the rewind")
        terminal.keys("C-u")
        terminal.submit("Add a farewell too.")
        await_reply(stage, terminal, "Three.")
    brief = brief_in(stage.run("claude", "Where were we?", [say("Here.")]).requests()[0])
    assert_holds(brief, "Add a greeting.", "Add a farewell too.")
    assert_lacks(brief, "Perl", "Two.")


def a_plan_accepted_into_a_cleared_context_keeps_the_rules(stage: Stage) -> None:
    wire(stage)
    with window(stage, REQUEST, [*PLAN, GREET, say("Salve.")]) as terminal:
        terminal.wait_for("Would you like to proceed?")
        terminal.keys("Enter")
        await_reply(stage, terminal, "Salve.")
        assert_holds(sent(terminal.close().requests()[3]), MARK, "Never touch README.md.")
    assert len(stage.tasks("list --all")) == 1
    brief = stage.sh("rethread show")
    assert_holds(brief.split("The plan that the user accepted:")[1], "Greet in Latin")
    assert_holds(section(brief, "Needs attention"), "greet.sh")


def a_plan_accepted_in_place_is_kept(stage: Stage) -> None:
    wire(stage)
    with window(stage, REQUEST, [*PLAN, GREET, say("Salve.")]) as terminal:
        terminal.wait_for("Would you like to proceed?")
        terminal.keys("Down", "Enter")
        await_reply(stage, terminal, "Salve.")
        assert_lacks(sent(terminal.close().requests()[-1]), MARK)
    assert_holds(stage.sh("rethread show").split("the user accepted:")[1], "Greet in Latin")


def a_plan_left_by_escape_and_clear_is_not_accepted(stage: Stage) -> None:
    wire(stage)
    with window(stage, REQUEST, [*PLAN, say("Four.")]) as terminal:
        terminal.wait_for("Would you like to proceed?")
        terminal.keys("Escape")
        terminal.wait_until(lambda: "to proceed?" not in terminal.screen(), "the refusal")
        clear(stage, terminal)
        terminal.submit("What is two and two?")
        await_reply(stage, terminal, "Four.")
        assert_lacks(sent(terminal.close().requests()[-1]), "Greet in Latin", "The conversation")
    paused, idle = stage.tasks("list --all")
    assert (paused["state"], idle["state"]) == ("paused", "idle")
    assert_lacks(stage.sh(f"rethread show {paused['id']}"), "that the user accepted")


def feedback_an_answer_and_a_prompt_typed_mid_turn_are_the_users_words(stage: Stage) -> None:
    wire(stage)
    options = [{"label": name, "description": name} for name in ("Latin", "Greek")]
    question = {"question": "Which language?", "header": "Language", "options": options}
    ask = {
        "tool": "raw",
        "name": "AskUserQuestion",
        "input": {"questions": [{**question, "multiSelect": False}]},
    }
    with window(stage, REQUEST, [ask, shell("rm README.md"), SLOW, say("Noted.")]) as terminal:
        terminal.wait_for("Greek")
        terminal.keys("Enter")
        terminal.wait_for("Do you want")
        terminal.keys("Up", "Tab")
        terminal.submit("That file is for the lawyers.")
        await_slow_command(stage, terminal)
        terminal.submit("Use lower case.")
        terminal.wait_for("queued")
        stage.write("go", "")
        await_reply(stage, terminal, "Noted.")
    brief = brief_in(stage.run("claude", "Where were we?", [say("Here.")]).requests()[0])
    assert_holds(
        section(brief, "The conversation"),
        "The agent asked:\n> Which language?",
        "User:\n> Latin\n",
        'User, refusing "rm README.md":\n> That file is for the lawyers.',
        "User:\n> Use lower case.",
    )
    assert_lacks(brief, "stopped by the user")


def a_branch_is_a_task_that_inherits_the_users_words(stage: Stage) -> None:
    wire(stage)
    script = [GREET, say("One."), write("bye.sh", "echo bye\n"), say("Two.")]
    with window(stage, REQUEST, script) as terminal:
        await_reply(stage, terminal, "One.")
        terminal.submit("/branch")
        terminal.wait_until(lambda: recorded(stage, '"started":"fork"'), "the fork")
        terminal.submit("Try a farewell.")
        await_reply(stage, terminal, "Two.")
        assert_lacks(sent(terminal.close().requests()[-1]), MARK)
    branch, trunk = (stage.sh(f"rethread show {task['id']}") for task in stage.tasks("list"))
    assert_holds(branch, "Never touch README.md.", "Try a farewell.")
    assert_lacks(trunk, "farewell")


def a_closed_terminal_is_offered_and_the_slash_command_takes_it_up(stage: Stage) -> None:
    wire(stage)
    with window(stage, REQUEST, [GREET, SLOW]) as terminal:
        await_slow_command(stage, terminal)
    task = stage.task()
    assert (task["state"], task["cause"]) == ("interrupted", "crash")
    with window(stage, "", [shell("sh greet.sh"), say("Done.")]) as terminal:
        terminal.wait_for(f"rethread: task {task['id']} is unfinished")
        terminal.submit(f"/rethread {task['id']}")
        await_reply(stage, terminal, "Done.")
        terminal.wait_for("rethread: resuming task")
        brief = brief_in(terminal.close().requests()[0])
    assert_holds(section(brief, "Needs attention"), "touch begun", "outcome unknown")
    assert [task["resumption"] for task in stage.tasks("list --all")] == ["acted"]


def resume_opens_the_host_in_the_tasks_worktree(stage: Stage) -> None:
    wire(stage)
    side = stage.folder / "side"
    stage.sh(f"git worktree add -q -b side {side}")
    crash(stage, project=side)
    script = [shell("sed -i s/helo/hello/ greet.sh"), say("Fixed.")]
    # The rig then has the host trust the main worktree, which covers the others.
    (stage.home / ".claude.json").unlink()
    (stage.home / ".claude/settings.json").write_text('{"permissions": {"allow": ["Bash"]}}')
    with window(stage, "", script, command=["rethread", "resume"]) as terminal:
        await_reply(stage, terminal, "Fixed.")
        assert_holds(brief_in(terminal.close().requests()[-1]), "Never touch README.md.")
    assert (side / "greet.sh").read_text() == "echo hello\n"
    [task] = stage.tasks("list --all")
    assert (task["resumption"], task["worktree"]) == ("acted", "side")
    assert_lacks(section(stage.sh(f"rethread show {task['id']}"), "The conversation"), f"> {MARK}")
