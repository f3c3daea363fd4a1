"""The guard, /rethread and finishing, in Claude Code."""

import re

from mock_model import Json
from stage import (
    MARK,
    Stage,
    assert_holds,
    assert_lacks,
    brief_in,
    say,
    section,
    sent,
    shell,
    write,
)


def crash(stage: Stage, request: str, work: list[Json]) -> None:
    assert stage.run("claude", request, [*work, shell('kill -9 "$CLAUDE_PID"')]).returncode == -9


def the_guard_stops_an_overwrite_that_happens_without_it(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    crash(stage, "Write the exporter.", [write("a.py", "earlier\n"), write("b.py", "earlier\n")])
    careless = [write("a.py", "new\n"), shell("cat > b.py <<'END'\nnew\nEND"), say("Done.")]

    requests = stage.run("claude", "Write an importer.", careless).requests()
    assert (stage.read("a.py"), stage.read("b.py")) == ("earlier\n", "earlier\n")
    assert_holds(sent(requests[-1]), f"{MARK} Refused", '"a.py"', '"b.py"', "Read it first")

    stage.sh("rethread uninstall")
    stage.run("claude", "Write an importer.", careless)
    assert (stage.read("a.py"), stage.read("b.py")) == ("new\n", "new\n")
    stage.sh("rethread restore a.py")
    assert stage.read("a.py") == "earlier\n"


def the_slash_command_goes_straight_on_with_one_task(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    crash(stage, "Write the exporter.", [write("a.py", "earlier\n")])
    requests = stage.run("claude", "/rethread", [write("b.py", "more\n"), say("Done.")]).requests()
    assert_holds(brief_in(requests[0]), "Write the exporter.", "a.py")
    assert [task["resumption"] for task in stage.tasks("list --all")] == ["acted"]


def the_slash_command_has_the_agent_ask_with_several(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    for objective in ("Export rows", "Import rows"):
        stage.sh(f"rethread save --new --objective '{objective}' --next 'Begin'")
    ids = {task["objective"]: task["id"] for task in stage.tasks()}
    script = [
        shell(f"rethread resume {ids['Export rows']} --print --choice continue"),
        write("export.py", "new\n"),
        say("Done."),
    ]
    requests = stage.run("claude", "/rethread", script).requests()
    assert_holds(sent(requests[0]), "Several tasks fit", "Ask the user", *ids, *ids.values())
    assert_lacks(sent(requests[0]), "End of brief")
    assert_holds(brief_in(requests[1]), "Export rows")
    resumptions = {task["objective"]: task["resumption"] for task in stage.tasks("list --all")}
    assert resumptions == {"Export rows": "acted", "Import rows": "none"}


def an_agent_finishes_by_the_last_lines_of_its_brief(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    save = "rethread save --objective Export --next Write --artifact out --verify 'sh check.sh'"
    crash(stage, "Write the exporter.", [write("check.sh", "test -s out\n"), shell(save)])
    ending = section(stage.sh("rethread show"), "How to finish")
    checks = [line for line in ending.splitlines() if "must pass" in line]
    commands = re.findall(r'"([^"]+)"', checks[0]) + re.findall(r"`(rethread done [^`]+)`", ending)
    script = [write("out", "rows\n"), *map(shell, commands), say("Done.")]
    requests = stage.run("claude", "continue", script).requests()
    assert_holds(brief_in(requests[0]), commands[-1])
    assert_holds(sent(requests[-1]), "is done.", "sh check.sh: passed")
    assert [task["state"] for task in stage.tasks("list --all")] == ["done"]
