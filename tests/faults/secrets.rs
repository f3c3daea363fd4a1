//! A secret reaches neither the store nor any output, whichever field it comes in.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{BINARY, Sandbox, assert_holds, assert_lacks, finish};
use crate::world::walk;

/// In two parts, so that no scanner takes this file for a leak.
const PREFIX: &str = "ghp_";
const SECRET: &str = "Zx81kQp0Lm4Vb7Nc2Rt5Yw9Hs3Df6Gj1KaUe";

/// All that the commands which only look have to say, by terminal, as JSON and over MCP.
pub fn everything_shown(project: &Sandbox, searched: &str) -> String {
    let mut shown = String::new();
    let review = ["resume", "--choice", "review"];
    for command in [
        &["list", "--all"][..],
        &["status"],
        &["show"],
        &["log"],
        &["diff"],
        &review,
        &["search", searched],
    ] {
        for format in [&[][..], &["--json"]] {
            let output = project.run(&[command, format].concat());
            assert!(output.code < 2, "{output:#?}");
            shown += &(output.stdout + &output.stderr);
        }
    }
    let about = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "status"}}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "resume"}}),
    ];
    let input = messages.map(|message| format!("{message}\n")).concat();
    let answers = finish(project.command(BINARY).arg("mcp"), &input).success();
    assert_holds(&answers, &["\"id\":1", "\"id\":2"]);
    shown + &answers
}

#[track_caller]
fn assert_kept_out(shown: &str) {
    let leaks: Vec<_> = shown.lines().filter(|line| line.contains(SECRET)).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn names_of_files_folders_and_branches_are_no_way_in() {
    let (project, token) = (Sandbox::new(), format!("{PREFIX}{SECRET}"));
    project.sh(&format!("git switch -qc try-{token} && touch early-{token}"));
    project.crash("first", |session| {
        session.write(&format!("keys/{token}.txt"), "x\n");
        session.read(&format!("keys/{token}.txt"));
        session.shell(&format!("mkdir {token} && cd {token} && touch made && make test"));
        session.shell(&format!("git add . && git commit -qm 'Use {token}'"));
        session.call("Skill", json!({"skill": token}), |_| Ok(json!({})));
        session.prompt("Go further.");
    });
    project.sh(&format!("git switch -qc {token} && touch late-{token}"));
    let shown = everything_shown(&project, "ghp");
    assert_holds(&shown, &["greet.sh", "try-"]);
    assert_kept_out(&shown);
    assert_kept_out(&project.stored_lines(SECRET));
}

#[test]
fn a_formats_files_are_no_way_in() {
    for name in ["gsd", "gsd-planning", "aiox", "aigent"] {
        let project = Sandbox::from_example(name);
        // At the end of every line of prose and of every quoted value.
        let edit = format!(r#"s/([a-z] [a-z]+)(\.?["']?,?)$/\1 {PREFIX}{SECRET}\2/"#);
        let script = "git ls-files -z | xargs -0 sed -Ei \"$0\" && git commit -qam Paste";
        finish(project.command("sh").args(["-c", script, &edit]), "").success();
        let brief = project.session("first").prompt("/rethread").context;
        assert_holds(&brief, &["[REDACTED]"]);
        assert_kept_out(&(brief + &everything_shown(&project, "ghp")));
        assert_kept_out(&project.stored_lines(SECRET));
    }
}

#[test]
fn an_error_does_not_repeat_a_secret() {
    let (project, token) = (Sandbox::from_example("aiox"), format!("{PREFIX}{SECRET}"));
    project.write("docs/stories/.session-state.yaml", &format!("session_state: *{token}\n"));
    project.write(".claude/settings.local.json", &format!("{{\"env\": {token}}}"));
    for command in
        [&["show", &token][..], &["restore", &token], &["-C", &token], &["init"], &["status"]]
    {
        let output = project.run(command);
        assert_kept_out(&(output.stdout + &output.stderr));
    }
}

#[test]
fn credential_files_are_not_copied_nor_is_a_commands_output_kept() {
    let project = Sandbox::new();
    project.write(".env.local", &format!("DATABASE_URL=postgres://app:{SECRET}@db/app\n"));
    let label = "OPENSSH PRIVATE KEY";
    project.write(
        "deploy",
        &format!("-----BEGIN {label}-----\n{SECRET}{SECRET}\n-----END {label}-----\n"),
    );
    project.crash("first", |session| {
        session.shell("cat .env.local deploy; touch x; false");
        session.shell("echo PORT=80 >> .env.local; echo >> deploy");
        session.hook("SessionStart", json!({"source": "compact"}));
        session.stop("Read them.");
    });
    assert_kept_out(&everything_shown(&project, "postgres"));
    assert_lacks(&project.stored_lines(SECRET), &[SECRET]);
}

#[test]
fn the_store_is_private_whatever_the_umask() {
    let project = Sandbox::from_example("aiox");
    project.sh("umask 0 && rethread init && rethread save --objective Greet --next Begin \
        && rethread resume --choice restart --yes && rethread gc; rethread hook claude < README.md");
    let is_open =
        |path: &std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o077 != 0;
    let open: Vec<_> = walk(&project.root.join(".git/rethread")).filter(is_open).collect();
    assert!(open.is_empty(), "{open:?}");
}
