"""A host that `resume` opens again keeps its model, and gets no wider permissions."""

import json
from collections.abc import Iterator

from mock_model import Json
from stage import Stage, assert_holds, assert_lacks, say, sent
from stories import window


def resumed(stage: Stage, host: str, *flags: str) -> Json:
    """The first request of the host, as `resume` opens it."""
    command = ["rethread", "resume", *flags]
    reply = f"Reply {stage.runs}."
    with window(stage, host, "", [say(reply), {"hang": True}], command=command) as terminal:
        terminal.wait_for(reply)
        return terminal.close().requests()[0]


def recorded(stage: Stage, pattern: str) -> Iterator[Json]:
    for transcript in stage.home.glob(pattern):
        yield from map(json.loads, transcript.read_text().splitlines())


def claude_keeps_its_model_and_stays_in_plan_mode(stage: Stage) -> None:
    stage.write(".claude/settings.json", '{"permissions": {"defaultMode": "acceptEdits"}}')
    flags = ["--model", "claude-haiku-4-5", "--permission-mode", "plan"]
    stage.run("claude", "Plan the exporter.", [say("Thinking.")], args=flags)
    for way in (["--reopen"], []):
        request = resumed(stage, "claude", *way)
        assert request["model"] == "claude-haiku-4-5", (way, request["model"])
        assert_holds(sent(request), "Plan mode is active")
        assert_lacks(sent(request), "Exited Plan Mode")
    modes = {it.get("permissionMode") for it in recorded(stage, ".claude/projects/*/*.jsonl")}
    assert modes == {None, "plan"}, modes
    for way in (["--reopen", "--", "--model", "claude-sonnet-4-5"], []):
        assert resumed(stage, "claude", *way)["model"] == "claude-sonnet-4-5", way


def codex_keeps_its_model_and_its_sandbox(stage: Stage) -> None:
    flags = ["--model", "small-model", "--sandbox", "read-only", "-a", "on-request"]
    with window(stage, "codex", "Plan it.", [{"hang": True}], args=flags, kill_at=0) as terminal:
        terminal.result()
    for way in (["--reopen"], []):
        assert resumed(stage, "codex", *way)["model"] == "small-model", way
    records = recorded(stage, ".codex/sessions/**/*.jsonl")
    turns = [it["payload"] for it in records if it["type"] == "turn_context"]
    assert [turn["sandbox_policy"]["type"] for turn in turns] == ["read-only"] * 3
    assert [turn["approval_policy"] for turn in turns] == ["on-request"] * 3


def gemini_keeps_its_model(stage: Stage) -> None:
    stage.run("gemini", "Plan the exporter.", [say("Thinking.")], args=["-m", "gemini-2.5-flash"])
    resumed(stage, "gemini")
    records = recorded(stage, ".gemini/tmp/*/chats/*.jsonl")
    models = [it["model"] for it in records if "model" in it]
    assert len(models) >= 2, models
    assert len(set(models)) == 1, models


def opencode_keeps_its_model_and_its_agent(stage: Stage) -> None:
    stage.sh("rethread init --host opencode")
    flags = ["--model", "anthropic/claude-haiku-4-5", "--agent", "plan"]
    stage.run("opencode", "Plan the exporter.", [say("Thinking.")], args=flags)
    for way in (["--reopen"], []):
        request = resumed(stage, "opencode", *way)
        assert request["model"] == "claude-haiku-4-5", (way, request["model"])
        assert_holds(sent(request["messages"][-1]).lower(), "plan mode")
        assert_lacks(sent(request), "from plan to build")
