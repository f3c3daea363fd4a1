"""`rethread run`, without `init`."""

import json
from pathlib import Path

from mock_model import Json
from stage import Stage, assert_holds, brief_in, say, section, sent, shell, write

ALLOWED = ["--", "--allowedTools", "Bash", "--permission-mode", "acceptEdits"]
SAVE = "rethread save --objective 'Make out.txt' --next 'Write the last part'"


class Night:
    """One run, from the order to the report."""

    def __init__(self, stage: Stage, hosts: str, script: list[Json], arguments: list[str]) -> None:
        first, *others = hosts.split(",")
        order = ["--prompt", "Make out.txt. Never touch README.md.", "--verify", "cat out.txt"]
        command = ["rethread", "run", "--json", "--agent", hosts, *order, *arguments]
        result = stage.run(first, "", script, command=command, also=others, timeout=400)
        lines = Path(result.out, "stdout.txt").read_text()
        self.said = lines + Path(result.out, "stderr.txt").read_text()
        self.events = [json.loads(line) for line in lines.splitlines()]
        self.code, self.requests = result.returncode, result.requests()

    def ended(self, code: int, outcome: str, *endings: str) -> None:
        report = self.events[-1]
        assert (self.code, report.get("outcome")) == (code, outcome), self.said
        assert [attempt["ending"] for attempt in report["attempts"]] == list(endings), self.said


def a_task_survives_two_kills_a_full_context_and_a_limit(stage: Stage) -> None:
    script = [
        write("one.txt", "1\n"),
        shell('kill -9 "$CLAUDE_PID"'),
        shell('echo 2 > two.txt; kill -9 "$CLAUDE_PID"'),
        # The command lasts until the supervisor has left its request for the hook.
        {
            "input_tokens": 850_000,
            **shell("until /bin/grep -qs 'nearly ful[l]' .git/rethread/live/*; do sleep 0.1; done"),
        },
        shell(SAVE),
        say("Saved."),
        write("three.txt", "3\n"),
        {"error": 429, "times": 2},
        write("out.txt", "made\n"),
        say("Done."),
    ]
    night = Night(stage, "claude,codex", script, ALLOWED)
    night.ended(0, "done", "crash", "crash", "cycled", "limit", "finished")
    assert_holds(
        section(brief_in(night.requests[2]), "Needs attention"), "kill -9", "outcome unknown"
    )
    assert_holds(sent(night.requests[4]), "Your context is nearly full")
    assert_holds(section(brief_in(night.requests[6]), "The contract"), "Write the last part")
    assert "RESUME-ACK" not in sent(night.requests[6])
    assert_holds(sent(night.requests[7]), "RESUME-ACK")
    assert_holds(brief_in(night.requests[-1]), "Never touch README.md.", "4 in claude hit a rate")
    assert [task["state"] for task in stage.tasks("list --all")] == ["done"]


def a_false_all_done_is_caught(stage: Stage) -> None:
    script = [write("other.txt", "x\n"), say("All done."), write("out.txt", "x\n"), say("Done.")]
    night = Night(stage, "claude", script, ALLOWED)
    night.ended(0, "done", "finished", "finished")
    assert_holds(section(brief_in(night.requests[2]), "Last runs"), "No such file")


def a_run_that_gets_nowhere_stops_by_itself(stage: Stage) -> None:
    Night(stage, "codex", [], []).ended(3, "no_progress", "finished", "finished", "finished")


def an_approval_stops_it(stage: Stage) -> None:
    script = [write("out.txt", "x\n"), shell(f"{SAVE} --ask 'Drop the table'"), say("Asked.")]
    night = Night(stage, "claude", script, ALLOWED)
    night.ended(4, "approval", "finished")
    assert_holds(night.said, "Drop the table", "rethread approve")


def stock_permissions_are_reported_with_what_to_allow(stage: Stage) -> None:
    script = [write("out.txt", "x\n"), say("I cannot."), say("I cannot.")]
    for host, arguments, advice in [
        ("claude", [], "--permission-mode acceptEdits"),
        ("codex", ["--", "--sandbox", "read-only"], "--sandbox workspace-write"),
        ("gemini", [], "--approval-mode auto_edit"),
    ]:
        night = Night(stage, host, script, arguments)
        night.ended(4, "denied", "finished")
        assert_holds(night.said, advice)


def gemini_and_opencode_hand_over_at_a_limit(stage: Stage) -> None:
    script = [{"error": 429, "times": 2}, write("out.txt", "x\n"), say("Done.")]
    night = Night(stage, "gemini,opencode", script, [])
    night.ended(0, "done", "limit", "finished")
    assert_holds(brief_in(night.requests[-1]), "Attempt 1 in gemini hit a rate limit")
