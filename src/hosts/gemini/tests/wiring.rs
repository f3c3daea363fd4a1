//! Settings, trust and the command line.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::hosts::gemini::GEMINI;
use crate::hosts::testing::put;
use crate::hosts::{Launch, Wiring};
use crate::system::env::Env;

fn in_project(test: impl FnOnce(Wiring, &Path)) {
    let scratch = tempfile::tempdir().unwrap();
    let (root, home) = (scratch.path().join("project"), scratch.path().join("home"));
    fs::create_dir(&root).unwrap();
    let env = Env::of(&[("GEMINI_CLI_HOME", home.to_str().unwrap())]);
    let binary = Path::new("/opt/my tools/rethread");
    test(Wiring { root: &root, binary, user_wide: false, env: &env }, &home.join(".gemini"));
}

/// The steps that are left.
fn wire(wiring: &Wiring) -> String {
    let wired = GEMINI.wire(wiring).unwrap();
    wired.edits.iter().for_each(|edit| edit.apply().unwrap());
    wired.steps_left.iter().map(|step| step.english.as_str()).collect()
}

#[test]
fn a_server_of_someone_elses_under_our_name_is_left_alone() {
    in_project(|wiring, _| {
        let theirs = r#"{"mcpServers": {"rethread": {"url": "http://localhost/theirs"}}}"#;
        let path = put(wiring.root.join(".gemini/settings.json"), theirs);
        wire(&wiring);
        assert!(!fs::read_to_string(&path).unwrap().contains("\"mcp\""));
        GEMINI.unwire(&wiring).unwrap().iter().for_each(|edit| edit.apply().unwrap());
        assert_eq!(fs::read_to_string(&path).unwrap(), theirs);
    });
}

#[test]
fn settings_that_git_tracks_get_no_path_of_this_machine() {
    in_project(|wiring, _| {
        let path = put(wiring.root.join(".gemini/settings.json"), "{}");
        for arguments in [["init", "-q"], ["add", "."]] {
            let mut git = Command::new("git");
            assert!(git.args(arguments).current_dir(wiring.root).status().unwrap().success());
        }
        assert!(wire(&wiring).contains("Git tracks"));
        assert!(!fs::read_to_string(path).unwrap().contains("my tools"));
    });
}

#[test]
fn trust_is_left_to_the_user_and_decides_whether_a_launch_is_hooked() {
    in_project(|wiring, home| {
        let launch =
            || GEMINI.launch(&Launch { wiring, prompt: "-x @.env", session: None, options: &[] });
        assert!(wire(&wiring).contains("trust this folder"));
        assert!(!home.exists() && !launch().hooked);
        let rules =
            serde_json::json!({ wiring.root.join("sub").to_str().unwrap(): "TRUST_PARENT" });
        put(home.join("trustedFolders.json"), rules.to_string());
        assert!(wire(&wiring).is_empty() && launch().hooked);
        assert!(launch().command.get_args().eq(["--prompt-interactive=-x \\@.env"]));
        put(home.join("settings.json"), r#"{"hooksConfig": {"disabled": ["rethread"]}}"#);
        assert!(wire(&wiring).contains("hooksConfig") && !launch().hooked);
    });
}
