"""One task, handed from host to host."""

from stage import Stage, assert_holds, brief_in, read, read_launched_brief, section, write
from stories import REQUEST, run, window

HOSTS = ["claude", "codex", "gemini", "opencode"]


def a_task_passes_through_every_host_with_its_first_rule(stage: Stage) -> None:
    stage.write(".gemini/settings.json", '{"general": {"defaultApprovalMode": "auto_edit"}}')
    # Codex is left unwired: its hooks would need a review that only the user can give.
    stage.sh("rethread init --host claude --host gemini --host opencode")
    run(stage, "claude", REQUEST, [write("claude.txt", "begun\n"), {"hang": True}], kill_at=1)
    task = stage.task()["id"]
    for index, host in enumerate(HOSTS[1:], start=1):
        reading = read_launched_brief(stage, host) if host == "codex" else []
        script = [
            *reading,
            read("claude.txt"),
            write(f"{host}.txt", "carried on\n"),
            {"hang": True},
        ]
        command = ["rethread", "resume", "--agent", host]
        with window(stage, host, "", script, command=command, kill_at=len(script) - 1) as terminal:
            requests = terminal.result().requests()
        brief = brief_in(requests[len(reading)])
        assert brief_in(requests[-1]) == brief
        assert_holds(section(brief, "The conversation"), f"> {REQUEST}")
        assert_holds(section(brief, "Needs attention"), *(f"{it}.txt" for it in HOSTS[:index]))
        tasks = [(it["id"], it["state"], it["resumption"]) for it in stage.tasks("list --all")]
        assert tasks == [(task, "interrupted", "acted")], (host, tasks)
