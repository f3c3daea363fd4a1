"""A task travels between two clones through a bare repository."""

from stage import Stage, assert_holds, assert_lacks, edit, read, say, sent, shell, write


def work_begun_in_one_clone_is_finished_in_another(stage: Stage) -> None:
    stage.write("migrate.sh", 'kill -9 "$CLAUDE_PID"\n')
    stage.sh("git add . && git commit -qm 'Add the migration'")
    stage.sh("git clone -q --bare . ../remote.git && git remote add origin ../remote.git")
    stage.sh("rethread init --host claude")
    work = [write("greet.sh", "echo helo\n"), shell("sh migrate.sh")]
    killed = stage.run("claude", "Add a greeting. Never touch README.md.", work)
    assert killed.returncode == -9
    task = stage.task()["id"]
    stage.sh("rethread sync --all --with-changes --yes")

    (stage.folder / "laptop").mkdir()
    laptop = Stage(stage.folder / "laptop", (stage.home / ".rig/bin/rethread").resolve())
    laptop.sh(f"rm -rf .git README.md && git clone -q {stage.folder}/remote.git .")
    laptop.sh("rethread init --host claude && rethread sync --yes")
    laptop.sh(f"rethread sync --apply {task} --yes")
    script = [
        shell(f"rethread resume {task} --print"),
        read("greet.sh"),
        edit("greet.sh", "echo helo", "echo hello"),
        shell(f"rethread done {task} --summary Greeted"),
        say("Finished."),
    ]
    requests = laptop.run("claude", "continue", script).requests()
    assert_lacks(sent(requests[0]), "Never touch README.md.")
    assert_holds(sent(requests[1]), "Never touch README.md.", "came by sync", "sh migrate.sh")
    assert laptop.read("greet.sh") == "echo hello\n"

    laptop.sh("rethread sync")
    stage.sh("rethread sync")
    assert [(it["id"], it["state"]) for it in stage.tasks("list --all")] == [(task, "done")]
    stage.sh(f"rethread forget {task}")
    assert stage.tasks("list --all") == []
