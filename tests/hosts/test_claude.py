"""Claude Code, headless."""

import json

import stories
from mock_model import Json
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

REQUEST = "Add a greeting. Never touch README.md."


def crash(stage: Stage, *work: Json, **options: object) -> None:
    """A session that writes greet.sh, does `work`, and is killed."""
    script = [write("greet.sh", "echo helo\n"), *work, {"hang": True}]
    stage.run("claude", REQUEST, script, kill_at=len(script) - 1, **options)


def a_killed_session_is_picked_up_by_the_next(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    # The migration's first act is to kill the host that started it.
    stage.write("migrate.sh", 'echo begun > schema.sql\nkill -9 "$CLAUDE_PID"\n')
    stage.sh("git add . && git commit -qm 'Add the migration'")
    work = [
        write("greet.sh", "echo helo\n"),
        write("test_greet.sh", "echo 'FAIL: expected hello'; exit 1\n"),
        shell("sh test_greet.sh"),
        {"text": "The schema comes first.", **shell("sh migrate.sh")},
    ]
    killed = stage.run("claude", "Add a greeting, then migrate. Never touch README.md.", work)
    assert killed.returncode == -9
    assert (stage.task()["state"], stage.task()["cause"]) == ("interrupted", "crash")
    stage.sh("echo more >> README.md && git commit -qam 'Explain more' && echo '# x' >> greet.sh")

    script = [
        read("greet.sh"),
        shell("rethread status --json"),
        edit("greet.sh", "echo helo", "echo hello"),
        say("Fixed."),
    ]
    requests = stage.run("claude", "continue", script).requests()
    brief = brief_in(requests[0])
    assert_holds(section(brief, "The conversation"), "Add a greeting", "Never touch README.md.")
    assert_holds(section(brief, "Needs attention"), "sh migrate.sh", "outcome unknown")
    assert_holds(section(brief, "Last runs"), "sh test_greet.sh", "FAIL: expected hello")
    assert_holds(section(brief, "Needs attention"), "greet.sh", "test_greet.sh", "schema.sql")
    assert_holds(section(brief, "Needs attention"), "Explain more", '"greet.sh"')
    assert_holds(sent(requests[2]), '"resumption": "loaded"')
    assert [task["resumption"] for task in stage.tasks("list --all")] == ["acted"]


def compaction_is_followed_by_the_tasks_own_brief(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    script = [
        write("greet.sh", "echo hello\n"),
        {**shell("sh greet.sh"), "input_tokens": 980000},
        say("Done."),
    ]
    requests = stage.run("claude", REQUEST, script).requests()
    assert_lacks(sent(requests[1]), MARK)
    brief = brief_in(requests[-1])
    assert_holds(brief, "compacted", "Never touch README.md.", "greet.sh")
    assert [task["state"] for task in stage.tasks("list --all")] == ["idle"]


def a_rate_limit_interrupts_the_task(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    stage.run("claude", REQUEST, [write("greet.sh", "echo helo\n"), {"error": 429}])
    assert (stage.task()["state"], stage.task()["cause"]) == ("interrupted", "limit")
    requests = stage.run("claude", "continue", [shell("sh greet.sh"), say("Done.")]).requests()
    assert_holds(brief_in(requests[0]), "limit", "Never touch README.md.", "greet.sh")


def expect_the_todos(stage: Stage) -> None:
    assert stage.task()["progress"] == {"done": 1, "total": 2, "percent": 50}
    brief = brief_in(stage.run("claude", "Where were we?", [say("Halfway.")]).requests()[0])
    assert_holds(brief, "> [x] Write it\n", "] Translate it\n")
    assert_lacks(brief, "[x] Translate it")


def a_todo_list_reaches_the_brief(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    items = [
        {"text": "Write it", "status": "completed"},
        {"text": "Translate it", "status": "in_progress"},
    ]
    crash(stage, {"tool": "todo", "items": items}, env={"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"})
    expect_the_todos(stage)


def todos_made_one_by_one_reach_the_brief(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    made = [
        {"tool": "raw", "name": "TaskCreate", "input": {"subject": text, "description": text}}
        for text in ("Write it", "Translate it")
    ]
    ticked = {"tool": "raw", "name": "TaskUpdate", "input": {"taskId": "1", "status": "completed"}}
    env = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_ENABLE_TASKS": "1"}
    crash(stage, *made, ticked, env=env)
    expect_the_todos(stage)


def an_agent_that_only_talks_is_nudged_once(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    crash(stage)
    script = [say("I have the brief."), say("I still have it."), say("Never asked for.")]
    requests = stage.run("claude", "/rethread", script).requests()
    assert len(requests) == 2
    assert_holds(brief_in(requests[0]), "Never touch README.md.")
    assert_holds(sent(requests[1]), "you have taken no step")
    assert stage.task()["resumption"] == "loaded"


def the_acknowledgement_is_asked_for_only_after_a_step(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    crash(stage)
    script = [
        shell('rethread resume --print --ack "$(echo back-at-work | tr a-z A-Z)"'),
        read("greet.sh"),
        edit("greet.sh", "echo helo", "echo hello"),
        say("Done."),
    ]
    requests = stage.run("claude", "Pick up the greeting job.", script).requests()
    assert [sent(request).count("BACK-AT-WORK") for request in requests] == [0, 0, 0, 1]
    assert [task["resumption"] for task in stage.tasks("list --all")] == ["acted"]


def wired_per_project_and_per_user_an_event_counts_once(stage: Stage) -> None:
    stage.sh("rethread init --host claude && rethread init --host claude --user")
    # The host itself drops a command that is spelled the same in both places.
    stage.sh("sed -i 's/ hook claude/  hook claude/' ~/.claude/settings.json")
    crash(stage, shell("sh greet.sh"))
    requests = stage.run("claude", "continue", [shell("sh greet.sh"), say("Done.")]).requests()
    assert_holds(brief_in(requests[0]), "Never touch README.md.")
    for journal in stage.project.glob(".git/rethread/journals/claude*"):
        events = [json.loads(line)["event"] for line in journal.read_text().splitlines()]
        for kind in ("prompt", "call", "turn_ended"):
            of_kind = [json.dumps(event) for event in events if kind in event]
            assert len(of_kind) == len(set(of_kind)), of_kind
        assert sum("prompt" in event for event in events) == 1


def the_hosts_own_resume_gets_only_the_drift(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    stage.run("claude", REQUEST, [write("greet.sh", "echo helo\n"), say("Done.")])
    session = stage.task()["session"]
    unchanged = stage.run("claude", "Is it short?", [say("Yes.")], resume=session)
    assert_lacks(sent(unchanged.requests()[0]), MARK)
    stage.sh("echo more >> README.md && git commit -qam 'Explain more'")
    changed = sent(stage.run("claude", "And now?", [say("Yes.")], resume=session).requests()[0])
    assert_holds(changed, MARK, "Explain more")
    assert_lacks(changed, "## The conversation")
    assert len(stage.tasks("list --all")) == 1


def a_subagents_edit_is_known_with_and_without_hooks(stage: Stage) -> None:
    task = {"description": "Greet", "prompt": "Write greet.sh.", "run_in_background": False}
    script = [{"tool": "raw", "name": "Agent", "input": task}, write("greet.sh", "echo hi\n")]
    script += [say("Reported."), say("Reported.")]
    stories.subagents_edit_is_logged_once(stage, "claude", script)
    stage.sh("rethread init --host claude")
    stories.subagents_edit_is_logged_once(stage, "claude", script)


def a_subagent_in_its_own_worktree_leaves_the_task_here(stage: Stage) -> None:
    task = {"description": "Help", "prompt": "Write.", "run_in_background": False}
    delegate = {"tool": "raw", "name": "Agent", "input": {**task, "isolation": "worktree"}}
    for wiring in ("true", "rethread init --host claude"):
        stage.sh(wiring)
        # The pause lets the host write its transcripts before it is killed.
        crash(stage, delegate, shell("echo hi > apart.sh"), shell("sleep 1"))
        assert stage.task()["worktree"] is None
        brief = stage.sh("rethread show")
        assert_holds(brief, '"greet.sh" (new, +1)\n', "echo hi > apart.sh")
        attention = section(brief, "Needs attention")
        assert_lacks(attention, '"apart.sh"', "Deleted")
        # Only hooks look at the other worktree.
        assert ('/apart.sh" (new, +1)' in attention) == (wiring != "true"), attention
        stage.sh(f"rm greet.sh && rethread forget {stage.task()['id']} --yes")


def a_failing_binary_blocks_no_call(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    stories.failing_binary_blocks_no_call(stage, "claude")


def discarded_work_comes_back_after_escape(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    stories.discarded_work_comes_back(stage, "claude", "Escape")


def discarded_work_comes_back_after_a_kill(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    stories.discarded_work_comes_back(stage, "claude")
