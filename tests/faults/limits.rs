//! Input past each stated limit, with 256 MiB of memory to refuse it in.

use serde_json::json;

use crate::operations::payload_of;
use crate::support::{Output, Sandbox, assert_holds, finish};

const AIOX: &str = "docs/stories/.session-state.yaml";

fn capped(project: &Sandbox, script: &str, input: &str) -> Output {
    // Only on Linux does this limit cover all that a program allocates.
    let cap = if cfg!(target_os = "linux") { "ulimit -d 262144" } else { "true" };
    finish(project.command("sh").args(["-c", &format!("{cap}; {script}")]), input)
}

#[test]
fn an_endless_payload_is_refused_and_the_agent_goes_on() {
    let output = capped(&Sandbox::new(), "rethread hook claude < /dev/zero", "");
    assert_eq!((output.code, &*output.stdout), (0, ""));
    assert_holds(&output.stderr, &["limit of 64 MiB"]);
}

#[test]
fn a_payload_under_the_limit_is_recorded() {
    let project = Sandbox::new();
    let input = json!({"file_path": project.root.join("data.txt"), "content": "@"});
    let call = json!({"tool_name": "Write", "tool_input": input, "tool_use_id": "big"});
    let payload =
        payload_of(&project, "first", "PreToolUse", call).replace('@', &"x".repeat(60 << 20));
    let output = capped(&project, "rethread hook claude", &payload);
    assert_eq!((output.code, &*output.stderr), (0, ""));
    assert_holds(&project.sh("cat .git/rethread/journals/*"), &["Write data.txt"]);
}

#[test]
fn deep_nesting_in_a_payload_or_in_settings_overflows_no_stack() {
    let project = Sandbox::new();
    let deep = format!("{}{}", "[".repeat(200_000), "]".repeat(200_000));
    for host in ["claude", "codex", "gemini", "opencode"] {
        let call = json!({"tool_name": "Bash", "tool_input": "@", "tool_use_id": "deep"});
        let payload = payload_of(&project, "first", "PreToolUse", call).replace("\"@\"", &deep);
        assert_eq!(capped(&project, &format!("rethread hook --user {host}"), &payload).code, 0);
    }
    for (host, path, content) in [
        ("claude", ".claude/settings.local.json", format!("{{\"a\": {deep}}}")),
        ("codex", "../home/.codex/config.toml", format!("a = {deep}")),
    ] {
        project.write(path, &content);
        let error = capped(&project, &format!("rethread init --host {host}"), "").failure();
        assert_holds(&error, &[path.rsplit('/').next().unwrap()]);
        assert_eq!(project.read(path), content);
    }
}

#[test]
fn a_state_file_past_the_limit_is_named_and_not_read() {
    for (example, path) in [
        ("aiox", AIOX),
        ("gsd", ".gsd/milestones/M001/slices/S01/S01-CONTINUE.md"),
        ("gsd-planning", ".planning/HANDOFF.json"),
        ("aigent", "vault/memory/capsules/2026-09-14-seed-import.md"),
    ] {
        let project = Sandbox::from_example(example);
        let script = format!("truncate -s 2G {path} && rethread status --json");
        assert_holds(&capped(&project, &script, "").success(), &[path, "limit of 4 MiB"]);
    }
}

#[test]
fn aliases_and_nesting_in_a_state_file_are_bounded() {
    let level = |it| format!("a{}: &a{0} [{}]\n", it + 1, format!("*a{it}, ").repeat(9));
    let aliases = format!("a0: &a0 [x]\n{}", (0..30).map(level).collect::<String>());
    let nested = format!("{{\"a\": {}}}\n", "[".repeat(200_000));
    for content in [aliases, nested] {
        let project = Sandbox::from_example("aiox");
        project.write(AIOX, &content);
        project.write(".planning/HANDOFF.json", &content);
        project.write("vault/memory/capsules/a.md", &format!("---\n{content}---\n"));
        let status = capped(&project, "rethread status --json", "").success();
        assert_holds(&status, &[AIOX, "HANDOFF.json"]);
    }
}

#[test]
fn a_giant_journal_line_costs_that_line_alone() {
    let project = Sandbox::new();
    let task = project.crash("first", |session| {
        project.sh("cd .git/rethread/journals && truncate -s +300M claude.first.jsonl");
        session.prompt("And a farewell.");
    });
    let script = format!("rethread show {task} && rethread search farewell && rethread gc");
    assert_holds(&capped(&project, &script, "").success(), &["Add a greeting", "And a farewell"]);
    assert_holds(&project.ok(&["status"]), &["1 damaged line"]);
}

#[test]
fn a_file_too_big_to_copy_is_named_and_restart_leaves_it_alone() {
    let project = Sandbox::new();
    project.sh("truncate -s 1G data.db");
    project.crash("first", |session| drop(session.shell("echo row >> data.db")));
    let restart = capped(&project, "rethread resume --choice restart --yes", "");
    assert_holds(&restart.success(), &["data.db"]);
    assert_eq!((&*project.sh("tail -c 4 data.db"), project.exists("greet.sh")), ("row\n", false));
    assert_eq!(project.sh("find .git/rethread -size +1M"), "");
}

#[test]
fn a_snapshot_of_too_many_files_keeps_the_tracked_ones() {
    let project = Sandbox::new();
    project.sh("mkdir many && cd many && seq 5200 | xargs touch && echo Mine >> ../README.md");
    project.crash("first", |session| drop(session.shell("sed -i s/Mine/Its/ README.md")));
    capped(&project, "rethread resume --choice restart --yes", "").success();
    assert_eq!(project.read("README.md"), "# Project\nMine\n");
    assert_eq!(project.sh("ls many | wc -l").trim(), "5200");
}

#[test]
fn an_endless_message_ends_the_mcp_server_with_the_reason() {
    let error = capped(&Sandbox::new(), "rethread mcp < /dev/zero", "").failure();
    assert_holds(&error, &["limit of 16 MiB"]);
}

#[test]
fn a_transcript_larger_than_memory_is_read_to_its_end() {
    let project = Sandbox::new();
    let path = crate::mishaps::transcript(&project, "long", &project.root, "Add a greeting.");
    let script = "line=$(sed s/greeting/farewell/ \"$0\" | sed s/turn-1/turn-2/); \
        head -c 293601280 /dev/zero | tr '\\0' x >> \"$0\"; printf '\\n%s\\n' \"$line\" >> \"$0\"";
    finish(project.command("sh").args(["-c", script]).arg(path), "").success();
    assert_holds(&capped(&project, "rethread show", "").success(), &["greeting", "farewell"]);
}
