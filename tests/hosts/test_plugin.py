"""The Claude Code plugin, installed from the checkout by the host's own commands."""

from pathlib import Path

from stage import Stage, assert_holds, brief_in, read, say, section, shell, write
from test_mcp import SAVE

CHECKOUT = Path(__file__).resolve().parents[2]
SERVER = "mcp__plugin_rethread_rethread"


def the_plugin_records_resumes_and_saves_with_no_init(stage: Stage) -> None:
    for words in (["marketplace", "add", str(CHECKOUT)], ["install", "rethread@rethread"]):
        result = stage.run("claude", "", [], command=["claude", "plugin", *words])
        assert result.returncode == 0, Path(result.out, "stderr.txt").read_text()
    assert_holds(stage.sh("rethread doctor"), "recorded a sample event")

    work = [write("greet.sh", "echo helo\n"), shell('touch begun; kill -9 "$CLAUDE_PID"')]
    assert stage.run("claude", "Add a greeting. Never touch README.md.", work).returncode == -9
    found = stage.task()
    assert (found["source"], found["cause"]) == ("journal", "crash")

    save = {**SAVE, "name": f"{SERVER}__save"}
    script = [read("greet.sh"), shell("chmod +x greet.sh"), save, say("Saved.")]
    result = stage.run("claude", "/rethread:resume", script, args=["--allowedTools", SERVER])
    assert_holds(section(brief_in(result.requests()[0]), "Needs attention"), "touch begun")
    (task,) = stage.tasks("list")
    assert (task["id"], task["resumption"]) == (found["id"], "acted")
    assert task["next_action"] == "Test it"
