"""One task, handed from host to host."""

from stage import (
    Stage,
    assert_holds,
    assert_lacks,
    brief_in,
    read,
    read_launched_brief,
    say,
    section,
    sent,
    shell,
    write,
)
from stories import REQUEST, run, window
from test_codex import trust, wait_for_reply, wire

LAUNCHED = ["codex", "gemini", "opencode"]
CONTINUED = ["copilot", "pi", "qwen", "kilo", "kimi", "droid"]


def a_task_passes_through_every_host_with_its_first_rule(stage: Stage) -> None:
    stage.write(".gemini/settings.json", '{"general": {"defaultApprovalMode": "auto_edit"}}')
    hosts = ["claude", *LAUNCHED, *CONTINUED]
    # Codex is left unwired: its hooks would need a review that only the user can give.
    stage.sh("rethread init" + "".join(f" --host {it}" for it in hosts if it != "codex"))
    run(stage, "claude", REQUEST, [write("claude.txt", "begun\n"), {"hang": True}], kill_at=1)
    task = stage.task()["id"]
    for index, host in enumerate(hosts[1:], start=1):
        # Droid is given the brief in place of its first call's result.
        before = {"codex": read_launched_brief(stage, host), "droid": [shell("touch unbriefed")]}
        reading = before.get(host, [])
        step = write(f"{host}.txt", "carried on\n")
        script = [*reading, read("claude.txt"), step, {"hang": True}]
        last = len(script) - 1
        if host in LAUNCHED:
            command = ["rethread", "resume", "--agent", host]
            with window(stage, host, "", script, command=command, kill_at=last) as terminal:
                requests = terminal.result().requests()
        else:
            requests = run(stage, host, "continue", script, kill_at=last)
        brief = brief_in(requests[len(reading)])
        assert brief_in(requests[-1]) == brief
        assert_holds(section(brief, "The conversation"), f"> {REQUEST}")
        assert_holds(section(brief, "Needs attention"), *(f"{it}.txt" for it in hosts[:index]))
        tasks = [(it["id"], it["state"], it["resumption"]) for it in stage.tasks("list --all")]
        assert tasks == [(task, "interrupted", "acted")], (host, tasks)


def a_limit_in_claude_goes_on_in_codex_and_comes_back(stage: Stage) -> None:
    stage.sh("rethread init --host claude")
    wire(stage)
    todos = {"tool": "todo", "items": [{"text": "Translate it", "status": "in_progress"}]}
    work = [write("greet.sh", "echo hello\n"), todos, {"error": 429}]
    run(stage, "claude", REQUEST, work, env={"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"})
    task = stage.task()
    assert (task["state"], task["cause"]) == ("interrupted", "limit")

    rule = "From now on, never use printf."
    script = [write("hola.sh", "echo hola\n"), say("It is translated."), say("Understood.")]
    with window(stage, "codex", "", script, command=["rethread"], also=["claude"]) as terminal:
        terminal.wait_for("What do you want to do?")
        terminal.keys("Enter", "Enter")
        trust(terminal)
        wait_for_reply(terminal, "It is translated.")
        terminal.submit(rule)
        wait_for_reply(terminal, "Understood.")
        requests = terminal.close().requests()
    assert_holds(brief_in(requests[0]), REQUEST, "Translate it", "limit")
    assert_lacks(stage.task()["next_action"], "Translate it")

    script = [write("docs.md", "Greetings\n"), say("Documented.")]
    requests = run(stage, "claude", "Now the docs.", script, resume=task["session"])
    assert_holds(sent(requests[0]), rule, "It is translated.", "hola.sh", "newer than your own")
    assert stage.read("docs.md") == "Greetings\n"
    assert [(it["id"], it["host"]) for it in stage.tasks("list --all")] == [(task["id"], "claude")]
