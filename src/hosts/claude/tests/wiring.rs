//! Wiring, unwiring and launching.

use serde_json::Value;

use super::*;
use crate::hosts::testing::mutations;
use crate::hosts::{Launch, Wiring};
use crate::model::error::{ErrorKind, Result};
use crate::system::files::FileEdit;
use crate::testing::symlink;

const SETTINGS: &str = ".claude/settings.local.json";

struct Project {
    scratch: tempfile::TempDir,
    root: PathBuf,
    env: Env,
    binary: &'static str,
    user_wide: bool,
}

impl Project {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = crate::system::files::resolve(&scratch.path().join("project"));
        fs::create_dir(&root).unwrap();
        let env = Env::of(&[("HOME", scratch.path().to_str().unwrap())]);
        Self { scratch, root, env, binary: "/my bin/it's/rethread", user_wide: false }
    }

    fn wiring(&self) -> Wiring<'_> {
        let Self { root, env, binary, user_wide, .. } = self;
        Wiring { root, binary: Path::new(binary), user_wide: *user_wide, env }
    }

    fn wire(&self) -> Result<usize> {
        CLAUDE.wire(&self.wiring()).map(|wired| apply(&wired.edits))
    }

    fn unwire(&self) -> usize {
        apply(&CLAUDE.unwire(&self.wiring()).unwrap())
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }
}

fn apply(edits: &[FileEdit]) -> usize {
    edits.iter().for_each(|edit| edit.apply().unwrap());
    edits.len()
}

#[test]
fn what_was_added_after_wiring_survives_unwiring() {
    let project = Project::new();
    project.wire().unwrap();
    let mut settings: Value = serde_json::from_str(&project.read(SETTINGS)).unwrap();
    settings["model"] = "x".into();
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push("theirs".into());
    put(project.root.join(SETTINGS), format!("{settings:#}"));
    project.unwire();
    let left = serde_json::json!({ "hooks": { "Stop": [{ "hooks": ["theirs"] }] }, "model": "x" });
    assert_eq!(project.read(SETTINGS), format!("{left:#}"));
}

#[test]
fn a_moved_binary_and_hand_written_entries_are_replaced() {
    let mut project = Project::new();
    let old = r#"[{"hooks": [{"command": "/old/rethread hook claude"}]}]"#;
    put(project.root.join(SETTINGS), format!(r#"{{"hooks": {{"Stop": {old}, "Setup": {old}}}}}"#));
    project.wire().unwrap();
    project.binary = "/new/rethread";
    assert_eq!(project.wire().unwrap(), 2);
    let text = project.read(SETTINGS);
    assert_eq!(text.matches("/new/rethread hook claude").count(), 26);
    assert!(!text.contains("my bin") && !text.contains("/old/"));
}

#[test]
fn a_bad_file_is_an_error_with_its_line() {
    let files = [
        ("{\n\"a\": 1\n\"b\": 2}", 2),
        ("{\n\n'a': 1}", 3),
        ("\n[]", 2),
        ("{\n\"hooks\": []}", 2),
        ("{\"hooks\": {\n\n\"Stop\": {}}}", 3),
    ];
    for (text, line) in files {
        let project = Project::new();
        let path = put(project.root.join(SETTINGS), text);
        let kind = ErrorKind::Malformed { path, line: Some(line) };
        assert_eq!(project.wire().unwrap_err().kind, kind, "{text}");
    }
}

#[test]
fn cut_or_mutated_settings_are_refused_or_wired_for_good() {
    let text = "{ // a\n\t\"hooks\": {\"Stop\": [{\"hooks\": [\"é\"]}, ], \"X\": {}} /* b */ }\n";
    let check = |bytes: &[u8]| {
        let project = Project::new();
        put(project.root.join(SETTINGS), bytes);
        if project.wire().is_ok() {
            assert_eq!(project.wire().unwrap(), 0);
        }
    };
    (0..=text.len()).for_each(|end| check(&text.as_bytes()[..end]));
    mutations(text, check);
}

#[test]
fn settings_that_the_host_would_ignore_do_not_count_as_wired() {
    let project = Project::new();
    put(project.root.join(SETTINGS), "{\n  // mine\n}");
    project.wire().unwrap();
    let steps = CLAUDE.wire(&project.wiring()).unwrap().steps_left;
    assert!(steps[0].english.ends_with("settings.local.json:2."), "{steps:?}");
    let launch = Launch { wiring: project.wiring(), prompt: "Go.", session: None, options: &[] };
    assert!(CLAUDE.launch(&launch).command.get_args().any(|it| it == "--settings"));
}

#[test]
fn a_link_may_lead_away_only_from_the_users_own_settings() {
    let mut project = Project::new();
    let dotfiles = project.scratch.path().join("dotfiles");
    fs::create_dir(&dotfiles).unwrap();
    symlink(&dotfiles, project.root.join(".claude")).unwrap();
    symlink(&dotfiles, project.scratch.path().join(".claude")).unwrap();
    assert_eq!(project.wire().unwrap_err().kind, ErrorKind::Refused);
    project.user_wide = true;
    project.wire().unwrap();
    assert!(dotfiles.join("settings.json").is_file());
}

#[test]
#[cfg(unix)]
fn the_hook_falls_back_on_the_path_only_if_it_must() {
    let scratch = tempfile::tempdir().unwrap();
    let named = scratch.path().join("a 'b' $(c)");
    let run = || {
        let mut shell = std::process::Command::new("/bin/sh");
        shell.arg("-c").arg(crate::hosts::wiring::hook_table::command(&named, "claude").unwrap());
        shell.env_clear().env("PATH", scratch.path()).output().unwrap()
    };
    symlink("/bin/echo", scratch.path().join("rethread")).unwrap();
    assert_eq!(run().stdout, b"hook claude\n");
    symlink("/usr/bin/true", &named).unwrap();
    assert_eq!(run().stdout, b"");
}

#[test]
fn a_launch_brings_hooks_only_where_there_are_none() {
    let project = Project::new();
    let launch = |session| {
        let launched = CLAUDE.launch(&Launch {
            wiring: project.wiring(),
            prompt: "-x",
            session,
            options: &[],
        });
        assert_eq!(launched.command.get_current_dir(), Some(&*project.root));
        let arguments = launched.command.get_args().map(|it| it.to_str().unwrap().to_owned());
        (Vec::from_iter(arguments), launched.hooked)
    };
    let (arguments, hooked) = launch(None);
    assert!(hooked && arguments[0] == "--settings" && arguments[3..] == ["--", "-x"]);
    assert!(arguments[2].starts_with(r#"--mcp-config={"mcpServers":{"rethread":"#));
    project.wire().unwrap();
    let json = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(json(&arguments[1]), json(&project.read(SETTINGS)));
    assert_eq!(launch(Some("s")).0, ["--resume", "s", "--", "-x"]);
    put(project.root.join(".claude/settings.json"), r#"{"disableAllHooks": true}"#);
    assert!(!launch(None).1);
}

#[test]
fn the_server_goes_in_the_users_own_file_and_grants_no_trust() {
    let mut project = Project::new();
    let original = "{\n  \"numStartups\": 3,\n  \"projects\": {}\n}";
    let path = put(project.scratch.path().join(".claude.json"), original);
    let server = serde_json::json!({ "type": "stdio", "command": project.binary, "args": ["mcp"] });
    let servers = serde_json::json!({ "mcpServers": { "rethread": server } });
    let state = || serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).unwrap();
    project.wire().unwrap();
    assert_eq!(state()["projects"][crate::shell::with_slashes(&project.root)], servers);
    project.unwire();
    project.user_wide = true;
    project.wire().unwrap();
    assert_eq!(state()["mcpServers"], servers["mcpServers"]);
    project.unwire();
    assert_eq!(fs::read_to_string(&path).unwrap(), original);

    put(path.clone(), "{ cut");
    let wired = CLAUDE.wire(&project.wiring()).unwrap();
    assert!(wired.edits.len() == 2 && wired.steps_left[0].english.contains(".claude.json:1"));
}

#[test]
fn before_the_hosts_first_start_the_server_goes_in_the_project() {
    let project = Project::new();
    project.wire().unwrap();
    let state = project.scratch.path().join(".claude.json");
    assert!(!state.exists() && project.read(".mcp.json").contains("rethread"));
    put(state, "{}");
    assert_eq!(project.wire().unwrap(), 0);
    project.unwire();
    assert!(!project.root.join(".mcp.json").exists());
}

#[test]
fn a_damaged_server_file_in_the_project_is_named_unless_the_server_can_go_elsewhere() {
    let project = Project::new();
    put(project.root.join(".mcp.json"), "{ cut");
    let is_named = || {
        let wired = CLAUDE.wire(&project.wiring()).unwrap();
        apply(&wired.edits);
        wired.steps_left.iter().any(|step| step.english.contains(".mcp.json:1"))
    };
    assert!(is_named());
    let state = put(project.scratch.path().join(".claude.json"), "{}");
    assert!(!is_named() && fs::read_to_string(state).unwrap().contains("rethread"));
    assert_eq!(project.read(".mcp.json"), "{ cut");
}
