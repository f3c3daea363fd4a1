"""Other systems' state, with a real agent at work on it."""

from pathlib import Path

from stage import Stage, assert_holds, brief_in, edit, read, say, section, sent, shell, write

EXAMPLES = Path(__file__).parents[2] / "examples"
SLICE = ".gsd/milestones/M001/slices/S01"


def an_agent_finishes_a_gsd_task_the_way_gsd_would(stage: Stage) -> None:
    stage.sh(f"cp -R '{EXAMPLES}/gsd/.' . && git add . && git commit -qm 'Add the plan'")
    stage.sh("rethread init --host claude")
    done = 'rethread done gsd:M001/S01/T02 --summary "Rank words by count"'
    script = [
        write("count.sh", "echo overwritten\n"),
        read("count.sh"),
        edit("count.sh", "uniq -c", "uniq -c | sort -rn"),
        write("check.sh", "echo 'b a b' | sh count.sh | head -n 1 | grep -q b\n"),
        shell(done),
        shell("sh check.sh"),
        shell(done),
        say("Finished."),
    ]
    requests = stage.run("claude", "continue", script).requests()
    brief = brief_in(requests[0])
    assert_holds(section(brief, "The contract"), "Add a numeric reverse sort")
    assert_holds(section(brief, "How to finish"), "sh check.sh", "done gsd:M001/S01/T02")
    assert_holds(sent(requests[1]), "Refused")
    assert_holds(sent(requests[5]), "is not done")

    assert_holds(stage.read("count.sh"), "sort -rn")
    assert_holds(stage.read(f"{SLICE}/tasks/T02-SUMMARY.md"), "Rank words by count", "sh check.sh")
    assert_holds(stage.read(f"{SLICE}/S01-PLAN.md"), "[x] **T02")
    assert_holds(stage.sh("git show --stat HEAD"), "GSD-Task: S01/T02", "count.sh", "check.sh")
    assert not (stage.project / SLICE / "S01-CONTINUE.md").exists()
    assert [(task["position"], task["state"]) for task in stage.tasks()] == [
        ("M001/S01/T03", "planned")
    ]
