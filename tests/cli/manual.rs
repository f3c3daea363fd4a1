//! Every `rethread` command in an `sh` block of the manual must succeed.
//!
//! Each runs alone, with `--yes`, in a wired project where a session has crashed, whose task stands
//! in for `3fa2`. The remote is a folder, and the agent CLIs are scripts that end their turn at once:
//! tests/hosts/ has the real ones.

use std::collections::BTreeSet;
use std::fs;

use walkdir::WalkDir;

use crate::support::{Sandbox, finish};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const AGENT: &str = r#"#!/bin/sh
cat > /dev/null
echo $$ >> export.csv
echo '{"type":"system","subtype":"init"}'
echo '{"type":"assistant","message":{"content":[{"text":"Done."}]}}'
echo '{"type":"result","subtype":"success"}'
"#;

/// What a command that holds these words needs to have happened before it.
const BEFORE: [(&str, &str); 9] = [
    ("approve", "rethread save 3fa2 --objective Greet --next Deploy --ask 'Deploy it?'"),
    ("undo", "rethread resume 3fa2 --choice discard"),
    ("sync", "git clone -q --bare . ../origin && git remote add origin ../origin"),
    (
        "--apply",
        "rethread -y sync --all --with-changes && git clone -q ../origin ../laptop && cd ../laptop && rethread -y sync",
    ),
    ("examples/", concat!("cp -R '", env!("CARGO_MANIFEST_DIR"), "/examples' .")),
    ("make ", "printf '#!/bin/sh\n' > ~/bin/make && chmod +x ~/bin/make"),
    ("~/project", "ln -s \"$PWD\" ~/project"),
    ("~/.", "mkdir -p ~/.local/share/bash-completion/completions"),
    ("event.json", r#"echo '{"session_id":"s","hook_event_name":"SessionStart"}' > event.json"#),
];

fn shown_commands() -> BTreeSet<String> {
    let pages = ["README.md", "docs"].iter().flat_map(|it| WalkDir::new(format!("{ROOT}/{it}")));
    let pages = pages.flatten().filter(|it| it.path().extension().is_some_and(|it| it == "md"));
    let mut commands = BTreeSet::new();
    for page in pages {
        let text = fs::read_to_string(page.path()).unwrap().replace("\\\n", "");
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        let lines = blocks.flat_map(str::lines).flat_map(|line| line.split(" && "));
        let lines = lines.map(|line| line.split(" #").next().unwrap().trim());
        commands
            .extend(lines.filter(|it| it.split(' ').next() == Some("rethread")).map(str::to_owned));
    }
    commands
}

/// What it printed, if it failed.
fn failure_of(command: &str) -> Option<String> {
    let project = Sandbox::new();
    for host in ["claude", "codex", "gemini", "opencode"] {
        fs::write(project.home.join("bin").join(host), AGENT).unwrap();
    }
    project.sh("chmod +x ~/bin/[cgo]* && rethread init --host claude");
    let id = project.crash("first", |session| {
        session.write("src/export.py", "print()\n");
        if command.contains("restore") {
            session.shell("git clean -fdq");
        }
    });
    let before = BEFORE.iter().filter(|(words, _)| command.contains(words)).map(|(_, it)| *it);
    let agreed = command.replacen("rethread", "rethread --yes", 1);
    let agreed = if command.contains("--yes") { command } else { &agreed };
    let script = Vec::from_iter(before.chain([agreed])).join("\n").replace("3fa2", &id[..4]);
    let output = finish(project.command("sh").args(["-ec", &script]), "");
    (output.code != 0).then(|| format!("$ {command}\n{}{}", output.stdout, output.stderr))
}

#[test]
fn every_command_in_the_manual_succeeds() {
    let commands = Vec::from_iter(shown_commands());
    assert!(commands.len() > 20, "{commands:#?}");
    let failures = rethread::system::threads::map(&commands, |command| failure_of(command));
    let failures = Vec::from_iter(failures.into_iter().flatten());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
