//! Wiring, unwiring, launching and skills.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::*;
use crate::hosts::testing::put;
use crate::hosts::wiring::config_folder::MARK;
use crate::hosts::{Installer, Launch, Wiring};
use crate::system::env::Env;
use crate::system::files::FileEdit;

/// A host with a home folder of its own, and a project in that.
struct Machine<'a> {
    host: &'a Host,
    home: &'a Path,
    wiring: Wiring<'a>,
}

/// Runs `check` on each host, once for a project and once for all of the user's.
fn each_machine(check: impl Fn(Machine)) {
    each_host(|host| {
        for user_wide in [false, true] {
            let scratch = tempfile::tempdir().unwrap();
            let (home, root) = (scratch.path(), &scratch.path().join("project"));
            put(root.join(".git/HEAD"), "ref: refs/heads/main\n");
            let env = &Env::of(&[("HOME", home.to_str().unwrap())]);
            let binary = Path::new(if cfg!(windows) {
                "C:/my bin/it's/rethread.exe"
            } else {
                "/my \"bin\"/it's/rethread"
            });
            check(Machine { host, home, wiring: Wiring { root, binary, user_wide, env } });
        }
    });
}

impl Machine<'_> {
    /// Returns how many files it changed, as `unwire` does.
    fn wire(&self) -> usize {
        apply(&self.host.wire(&self.wiring).unwrap().edits)
    }

    fn unwire(&self) -> usize {
        apply(&self.host.unwire(&self.wiring).unwrap())
    }

    fn files(&self) -> BTreeMap<PathBuf, String> {
        let paths = walkdir::WalkDir::new(self.home).into_iter().flatten().map(|it| it.into_path());
        paths.filter_map(|path| Some((path.clone(), fs::read_to_string(path).ok()?))).collect()
    }

    /// The files that wiring would make and whose text `is_wanted`.
    fn would_write(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let before = self.files();
        self.wire();
        let made = self.files().into_iter().filter(|(path, _)| !before.contains_key(path));
        let paths = made.filter(|(_, text)| is_wanted(text)).map(|(path, _)| path).collect();
        self.unwire();
        paths
    }

    /// Wires and unwires with `text` at `path`, which must be named to the user and left as it is.
    fn assert_left_and_named(&self, path: PathBuf, text: &str) {
        put(path.clone(), text);
        let told = match self.host.wire(&self.wiring) {
            Ok(wired) => {
                apply(&wired.edits);
                wired.steps_left.iter().map(|step| &*step.english).collect()
            }
            Err(error) => error.to_string(),
        };
        assert!(told.contains(path.file_name().unwrap().to_str().unwrap()), "{path:?}: {told}");
        apply(&self.host.unwire(&self.wiring).unwrap_or_default());
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
        fs::remove_file(path).unwrap();
    }
}

fn apply(edits: &[FileEdit]) -> usize {
    edits.iter().for_each(|edit| edit.apply().unwrap());
    edits.len()
}

#[test]
fn wiring_twice_changes_nothing_and_unwiring_leaves_no_file() {
    each_machine(|machine| {
        let before = machine.files();
        let changed = machine.wire();
        assert!(changed > 0);
        assert_eq!((machine.wire(), machine.unwire(), machine.unwire()), (0, changed, 0));
        assert_eq!(machine.files(), before);
    });
}

#[test]
fn what_is_wired_is_found_with_its_binary() {
    each_machine(|machine| {
        let Machine { host, wiring, .. } = machine;
        assert_eq!(host.installed(&wiring), []);
        machine.wire();
        let found =
            Vec::from_iter(host.installed(&wiring).into_iter().map(|it| (it.by, it.binary)));
        let binary = Some(wiring.binary.to_owned());
        match (wiring.user_wide, host.wires_per_user()) {
            (true, _) => assert_eq!(found, [(Installer::User, binary)]),
            (false, false) => assert_eq!(found, [(Installer::Project(wiring.root.into()), binary)]),
            // Such hooks act only in a project whose store says that it opted in.
            (false, true) => assert_eq!(found, []),
        }
    });
}

#[test]
fn unwiring_restores_the_bytes_of_settings_however_they_were_saved() {
    let theirs = r#"{"matcher": "Bash", "hooks": [{"command": "rethread hook claude | tee log"}]}"#;
    let files = [
        "{}".to_owned(),
        "{ }\n".to_owned(),
        "{\n}\n".to_owned(),
        "\u{feff}".to_owned(),
        "// only a comment\n".to_owned(),
        "{\n  // only a comment\n}".to_owned(),
        r#"{"model":"x","hooks":{}}"#.to_owned(),
        r#"{"hooks":{"Stop":[],"SessionStart":[ ]},"url":"a//b"}"#.to_owned(),
        "{\n    \"a\": \"ação\" // why, or why not\n}\n".to_owned(),
        "{\n  \"a\": [1,], /* , */\n}\n".to_owned(),
        r#"{"hooks": 1, "hooks": {"Other": []}}"#.to_owned(),
        format!("{{\n\t\"hooks\": {{\n\t\t\"Stop\": [\n\t\t\t{theirs} // mine\n\t\t]\n\t}}\n}}"),
        format!(r#"{{ "hooks": {{ "PreToolUse": [ {theirs}, ] }} }}"#),
    ];
    each_machine(|machine| {
        for path in machine.would_write(|text| text.contains("\"hooks\":")) {
            let plain =
                format!("{:#}\n", serde_json::json!({"mcpServers": {"db": {"command": "db"}}}));
            for clean in files.iter().chain([&plain]) {
                let windows =
                    format!("\u{feff}{}", clean.replace('\n', "\r\n").replace('\u{feff}', ""));
                for original in [clean, &windows] {
                    put(path.clone(), original);
                    assert!(machine.wire() > 0 && machine.wire() == 0, "{original}");
                    let wired = fs::read_to_string(&path).unwrap();
                    let call = if cfg!(windows) { "/rethread.exe" } else { "; rethread" };
                    assert!(wired.contains(&format!("{call} hook {}", machine.host.name)));
                    assert!(!original.contains('\r') || !wired.replace("\r\n", "").contains('\n'));
                    assert!(!original.contains('\t') || !wired.contains("  "));
                    machine.unwire();
                    assert_eq!(fs::read_to_string(&path).unwrap(), *original);
                }
            }
        }
    });
}

#[test]
fn settings_that_cannot_be_parsed_are_left_and_named() {
    each_machine(|machine| {
        for path in machine.would_write(|text| !text.contains(MARK)) {
            machine.assert_left_and_named(path, "{ cut");
        }
    });
}

#[test]
fn someone_elses_file_in_the_place_of_ours_is_left_and_named() {
    each_machine(|machine| {
        let ours = machine.would_write(|text| text.contains(MARK));
        assert!(!ours.is_empty());
        ours.into_iter().for_each(|path| machine.assert_left_and_named(path, "Mine."));
    });
}

#[test]
fn a_launch_runs_in_the_project_and_its_prompt_is_never_an_option() {
    each_machine(|Machine { host, wiring, .. }| {
        let command = host
            .launch(&Launch { wiring, prompt: "-x {session}", session: None, options: &[] })
            .command;
        assert_eq!(
            (command.get_program(), command.get_current_dir()),
            (host.name.as_ref(), Some(wiring.root))
        );
        let arguments = Vec::from_iter(command.get_args().map(|it| it.to_str().unwrap()));
        let variables = command.get_envs().filter_map(|(_, value)| value?.to_str());
        let mut values = arguments.last().copied().into_iter().chain(variables);
        let is_a_value = values.any(|it| it.ends_with("=-x {session}"));
        assert!(is_a_value || arguments.ends_with(&["--", "-x {session}"]), "{arguments:?}");
    });
}

#[test]
fn a_skill_is_found_by_its_name_and_never_by_a_path() {
    each_machine(|Machine { host, wiring: Wiring { root, env, .. }, .. }| {
        put(root.join(host.skills.in_project[0]).join("tidy/SKILL.md"), "");
        assert!(host.has_skill("tidy", root, env));
        for name in ["", "none", "tidy/.", "../skills/tidy"] {
            assert!(!host.has_skill(name, root, env), "{name}");
        }
    });
}
