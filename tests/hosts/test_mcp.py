"""Claude Code with the MCP server, and with no wiring at all."""

from mock_model import Json
from stage import Stage, assert_holds, brief_in, read, say, section, sent, shell, write

ALLOWED = ["--allowedTools", "mcp__rethread"]
SAVE: Json = {
    "tool": "raw",
    "name": "mcp__rethread__save",
    "input": {"objective": "Add a greeting", "next_action": "Test it"},
}


def claude_saves_its_own_task_through_the_server(stage: Stage) -> None:
    stage.sh("rethread init --host claude && git worktree add -q ../linked")
    stage.sh("rethread save --objective 'Other work' --next 'Go on'")
    assert stage.sh("git status --porcelain") == ""
    for project in (stage.project, stage.folder / "linked"):
        script = [write("greet.sh", "echo hello\n"), SAVE, say("Saved.")]
        result = stage.run("claude", "Greet.", script, args=ALLOWED, project=project)
        assert_holds(sent(result.requests()[-1]), "definition_hash")
    tasks = [(task["objective"], str(task["host"])) for task in stage.tasks("list")]
    assert sorted(tasks) == [*[("Add a greeting", "claude")] * 2, ("Other work", "None")], tasks


def a_never_wired_session_is_resumed_with_hooks_and_the_server(stage: Stage) -> None:
    # Claude Code writes its messages in batches, and with no hook they are the only record.
    written = """until grep -rqs '"tool_use".*begun' ~/.claude/projects; do sleep 0.05; done"""
    dies = shell(f'touch begun; {written}; kill -9 "$CLAUDE_PID"')
    work = [write("greet.sh", "echo helo\n"), dies]
    assert stage.run("claude", "Add a greeting. Never touch README.md.", work).returncode == -9
    found = stage.task()
    assert (found["source"], found["cause"], found["trust"]) == ("transcript", "crash", "valid")

    # The launcher opens the terminal UI; with no terminal, Claude Code answers once and ends.
    stage.write(".claude/settings.json", '{"permissions": {"allow": ["mcp__rethread", "Bash"]}}')
    script = [read("greet.sh"), shell("chmod +x greet.sh"), SAVE, say("Saved.")]
    requests = stage.run("claude", "", script, command=["rethread", "resume"]).requests()
    brief = brief_in(requests[0])
    assert_holds(section(brief, "The conversation"), "Never touch README.md.")
    assert_holds(section(brief, "Needs attention"), "touch begun")
    (task,) = stage.tasks("list")
    assert (task["id"], task["resumption"], task["next_action"]) == (
        found["id"],
        "acted",
        "Test it",
    )
