//! The settings file, colour, closed pipes and man pages.

use std::process::Stdio;

use crate::support::{BINARY, Sandbox, assert_holds, finish};

fn with_settings(settings: &str) -> Sandbox {
    let project = Sandbox::new();
    project.write("../home/.config/rethread/config.toml", settings);
    project
}

#[test]
fn the_settings_choose_the_mode_and_the_language_unless_a_variable_does() {
    let project = with_settings("mode = 'off'\nlanguage = 'pt'\n");
    project.session("first").prompt("Add a greeting.");
    assert_holds(&project.ok(&["list"]), &["Nenhuma tarefa."]);
    assert_holds(&project.sh("RETHREAD_LANG=en rethread list"), &["No tasks."]);
    assert_holds(&project.run(&["doctor"]).stdout, &["O modo é `off`"]);
}

#[test]
fn the_settings_choose_the_agent_and_the_size_of_the_brief() {
    let project = with_settings("agent = 'gemini'\nbrief_bytes = 3000\n");
    project.write("../home/bin/gemini", "#!/bin/sh\necho opened gemini\n");
    project.sh("chmod +x ~/bin/gemini");
    project.crash("first", |session| {
        (0..20)
            .for_each(|n| drop(session.prompt(&format!("Never rename column {n}. ").repeat(12))));
    });
    let brief = project.ok(&["show"]);
    assert!(brief.len() <= 3001 && brief.ends_with("End of brief.\n"), "{brief}");
    assert_holds(&project.ok(&["resume"]), &["opened gemini"]);
}

#[test]
fn a_wrong_setting_is_a_warning_with_its_line() {
    let project = with_settings("\nmode = 'loud'\n");
    let output = project.run(&["list", "--json"]);
    assert_holds(&output.stderr, &["config.toml:2", "quiet"]);
    assert!(output.success().starts_with('{'));
}

#[test]
#[cfg(unix)]
fn no_color_leaves_a_terminal_without_escapes() {
    let project = Sandbox::new();
    project.crash("first", |_| {});
    for arguments in [&["list"][..], &["--help"], &["show", "none"]] {
        let screen = |no_color: &[(&str, &str)]| {
            let mut command = project.command(BINARY);
            command.args(arguments).env("TERM", "xterm").envs(no_color.iter().copied());
            rexpect::session::spawn_command(command, Some(60_000)).unwrap().exp_eof().unwrap()
        };
        assert_holds(&screen(&[]), &["\x1b["]);
        crate::support::assert_lacks(&screen(&[("NO_COLOR", "1")]), &["\x1b["]);
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let project = Sandbox::new();
    project.crash("first", |_| {});
    for arguments in [&["log"][..], &["show", "--json"], &["--help"], &["completions", "zsh"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(BINARY);
        let output =
            command.args(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn each_command_that_help_lists_has_a_man_page() {
    let project = Sandbox::new();
    finish(project.command(BINARY).args(["man", "pages"]), "").success();
    assert_holds(&project.read("pages/rethread.1"), &[".TH rethread 1", "doctor"]);
    assert_holds(&project.read("pages/rethread-resume.1"), &["choice", "Example"]);
    assert!(!project.exists("pages/rethread-settle.1"));
}
