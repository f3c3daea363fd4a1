"""Claude Code, headless."""

from stage import Stage, assert_holds, brief_in, edit, read, say, section, sent, shell, write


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
    assert_holds(section(brief, "What the user said"), "Add a greeting", "Never touch README.md.")
    assert_holds(section(brief, "In flight"), "sh migrate.sh", "outcome unknown")
    assert_holds(section(brief, "Failing checks"), "sh test_greet.sh", "FAIL: expected hello")
    assert_holds(section(brief, "Files that already"), "greet.sh", "test_greet.sh", "schema.sql")
    assert_holds(section(brief, "Changed since"), "Explain more", '"greet.sh"')
    assert_holds(sent(requests[2]), '"resumption": "loaded"')
    assert [task["resumption"] for task in stage.tasks("list --all")] == ["acted"]
