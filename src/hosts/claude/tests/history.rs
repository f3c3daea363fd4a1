//! Finding sessions, their processes and skills in Claude Code's own folder.

use serde_json::json;

use super::*;
use crate::system::process::ProcessInfo;

fn home() -> (tempfile::TempDir, Env) {
    let home = tempfile::tempdir().unwrap();
    let env = Env::of(&[("CLAUDE_CONFIG_DIR", home.path().to_str().unwrap()), ("HOME", "/none")]);
    (home, env)
}

#[test]
fn sessions_are_found_by_the_folder_recorded_in_them() {
    let (home, env) = home();
    let session = |path: &str, record: serde_json::Value| {
        put(home.path().join("projects").join(path), format!("{{\"type\":\"mode\"}}\n{record}\n"))
    };
    session("-w-a--o/root.jsonl", json!({ "cwd": "/w/ação" }));
    session("-w-a--o-src/below.jsonl", json!({ "cwd": "/w/ação/src" }));
    session("-w-a--o/sidechain.jsonl", json!({ "cwd": "/w/ação", "isSidechain": true }));
    session("-w-a--o/root/subagents/agent.jsonl", json!({ "cwd": "/w/ação" }));
    session("-w-other/other.jsonl", json!({ "cwd": "/w/other" }));
    session("renamed/named.jsonl", json!({ "cwd": "/w/ação" }));
    let found = CLAUDE.transcripts(&mut Default::default(), &["/w/ação".into()], &env);
    let placed = found.iter().filter(|it| CLAUDE.transcript_folder(it).is_some());
    assert_eq!(Vec::from_iter(placed.map(|it| &it.session)), ["below", "root", "named"]);
}

#[test]
fn a_session_is_owned_only_by_the_process_that_its_note_describes() {
    let (home, env) = home();
    let us = ProcessInfo::of(std::process::id()).unwrap().identity();
    let transcript = Transcript { session: "s".into(), path: PathBuf::new() };
    let later = us.started + if cfg!(windows) { 20_000_000 } else { 1 };
    for (session, started, owner) in
        [("s", us.started, Some(&us)), ("s", later, None), ("t", us.started, None)]
    {
        let note = json!({ "pid": us.pid, "sessionId": session, "procStart": started.to_string() });
        put(home.path().join("sessions/1.json"), note.to_string());
        assert_eq!(
            CLAUDE.owner(&transcript, Default::default(), &Default::default(), &env).as_ref(),
            owner
        );
    }
}

#[test]
fn skills_are_found_by_name_and_never_by_path() {
    let (home, env) = home();
    let (root, plugin) = (home.path().join("project"), home.path().join("plugins/cache/kit"));
    put(root.join(".claude/skills/tidy/SKILL.md"), "");
    put(root.join(".claude/commands/team/plan.md"), "");
    put(home.path().join("skills/mine/SKILL.md"), "");
    put(plugin.join("skills/ship/SKILL.md"), "");
    let installed = json!({ "plugins": { "kit@market": [{ "installPath": plugin }] } });
    put(home.path().join("plugins/installed_plugins.json"), installed.to_string());
    for name in ["tidy", "team:plan", "mine", "kit:ship", "ship"] {
        assert!(CLAUDE.has_skill(name, &root, &env), "{name}");
    }
    for name in ["", "none", "other:ship", "../skills/tidy", "..:commands:team:plan", "tidy/."] {
        assert!(!CLAUDE.has_skill(name, &root, &env), "{name}");
    }
}

#[test]
fn a_skill_called_as_a_command_counts_as_loaded() {
    let (home, env) = home();
    put(home.path().join("skills/tidy/SKILL.md"), "");
    let payload = r#"{"session_id":"s","hook_event_name":"UserPromptSubmit","prompt":"/tidy up"}"#;
    let call = CLAUDE.read_hook(payload, &env).unwrap().unwrap();
    assert_tells(&call.reports, &["User: /tidy up", "{skill_loaded:{name:tidy}}"]);
    assert_tells(&replayed("rewind"), &["User: /tidy the docs", "{skill_loaded:{name:tidy}}"]);
}
