//! A brief that is longer than one hook, or one command's output, can carry.

use std::fs;

use serde_json::{Value, json};

use crate::support::system::is_private;
use crate::support::{BINARY, Sandbox, assert_holds, assert_lacks, finish};

const PROMPT: &str = "UserPromptSubmit";

/// A task of 45 KB of messages, its id, and the messages.
pub fn dictated() -> (Sandbox, String, Vec<String>) {
    let project = Sandbox::new();
    let message = |rule| {
        let columns = Vec::from_iter((0..100).map(|column| format!("column c{rule}x{column}")));
        format!("Rule {rule}: never rename {}.", columns.join(", "))
    };
    let messages = Vec::from_iter((10..40).map(message));
    let id = project.crash("first", |session| {
        for message in &messages {
            session.hook(PROMPT, json!({"prompt": message}));
        }
    });
    (project, id, messages)
}

/// `first` and the private files that it names must hold all the `messages`.
#[track_caller]
fn assert_leads_to_all(first: &str, messages: &[String]) {
    let (_, named) = first.rsplit_once("one at a time: ").expect(first);
    let mut all = first.to_owned();
    for file in named.lines().next().unwrap().split(' ') {
        assert!(is_private(file.as_ref()));
        assert!(fs::metadata(file).unwrap().len() < 30_000);
        all += &fs::read_to_string(file).unwrap();
    }
    assert_holds(&all, &Vec::from_iter(messages.iter().map(String::as_str)));
}

#[test]
fn handlers_that_run_side_by_side_share_the_brief_and_record_the_prompt_once() {
    let (project, _, messages) = dictated();
    let session = &project.session("second");
    let replies = std::thread::scope(|scope| {
        let handle = |number| session.handler(number, PROMPT, json!({"prompt": "continue"}));
        let handlers = Vec::from_iter((1..=8).rev().map(|it| scope.spawn(move || handle(it))));
        Vec::from_iter(handlers.into_iter().map(|it| it.join().unwrap()))
    });
    assert!(replies.iter().all(|it| it.context.len() <= 10_000));
    assert_eq!(replies.iter().filter(|it| !it.notice.is_empty()).count(), 1);
    let all: String = replies.iter().map(|it| it.context.as_str()).collect();
    assert!(messages[..29].iter().all(|it| all.matches(it).count() == 1), "{all}");
    assert_eq!(project.sh("grep -c '\"continue\"' .git/rethread/journals/*second*"), "1\n");
}

#[test]
fn one_handler_names_the_rest_and_an_ordinary_prompt_then_gets_nothing() {
    let (project, _, messages) = dictated();
    let session = project.session("second");
    let first = session.handler(1, PROMPT, json!({"prompt": "continue"})).context;
    assert!(first.starts_with("[rethread] Resume task") && first.len() <= 10_000);
    assert_leads_to_all(&first, &messages);
    for number in 1..=8 {
        let reply = session.handler(number, PROMPT, json!({"prompt": "Use Portuguese."}));
        assert_eq!(reply, Default::default());
    }
}

#[test]
fn a_person_is_printed_all_of_it_and_an_agent_what_its_host_passes_on() {
    let (project, _, messages) = dictated();
    assert_lacks(&project.ok(&["resume", "--print"]), &["part 1"]);
    let (_, output) = project.session("second").shell_output("rethread resume --print");
    let printed = output.unwrap().success();
    assert!(printed.len() < 30_000);
    assert_leads_to_all(&printed, &messages);
}

#[test]
fn codex_is_given_only_what_its_version_and_its_wiring_let_through() {
    for (version, is_limit_set, is_whole) in
        [("0.145.0", true, true), ("0.144.6", true, false), ("0.177.4", false, false)]
    {
        let (project, _, messages) = dictated();
        project.ok(&["init", "--host", "codex"]);
        let hooks = project.home.join(".codex/hooks.json");
        if !is_limit_set {
            let without = fs::read_to_string(&hooks).unwrap().replace("additionalContext", "other");
            fs::write(&hooks, without).unwrap();
        }
        let transcript = project.beside("rollout.jsonl");
        let meta = json!({"type": "session_meta", "payload": {"cli_version": version}});
        fs::write(&transcript, format!("{meta}\n")).unwrap();
        let payload = json!({"session_id": "s", "hook_event_name": PROMPT, "prompt": "continue",
            "cwd": project.root, "transcript_path": transcript});
        let reply = finish(project.command(BINARY).args(["hook", "codex"]), &payload.to_string());
        let reply: Value = serde_json::from_str(&reply.success()).unwrap();
        let context = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
        assert_eq!(context.contains("End of brief."), is_whole, "{version}");
        if !is_whole {
            assert!(context.len() <= 10_000);
            assert_leads_to_all(context, &messages);
        }
    }
}

#[test]
fn a_launch_keeps_the_brief_out_of_arguments_and_no_file_of_it_outlives_forget_or_gc() {
    let (project, id, messages) = dictated();
    project.sh("printf '#!/bin/sh\\necho \"$@\"' > ~/bin/codex && chmod +x ~/bin/codex");
    for clean_up in [&["gc"][..], &["forget", &id, "--yes"]] {
        let arguments = project.ok(&["resume", "--agent", "codex"]);
        assert_lacks(&arguments, &["never rename"]);
        assert_leads_to_all(&arguments, &messages);
        project.ok(&["gc", "--keep-days", "30"]);
        assert_leads_to_all(&arguments, &messages);
        project.ok(clean_up);
        assert_eq!(project.sh("ls -A .git/rethread/briefs"), "");
    }
}

#[test]
fn the_first_releases_wiring_is_reported_upgraded_and_taken_out_to_the_byte() {
    const SETTINGS: &str = ".claude/settings.local.json";
    let theirs = "{\n  \"model\": \"opus\"\n}\n";
    for upgrades in [true, false] {
        let project = Sandbox::new();
        project.write(SETTINGS, theirs);
        project.ok(&["init", "--host", "claude"]);
        let current = project.read(SETTINGS);
        let mut released: Value = serde_json::from_str(&current).unwrap();
        for groups in released["hooks"].as_object_mut().unwrap().values_mut() {
            groups.as_array_mut().unwrap().truncate(1);
        }
        project.write(SETTINGS, &format!("{released:#}\n"));
        assert_holds(&project.run(&["doctor"]).stdout, &["out of date", "init --host claude"]);
        if upgrades {
            project.ok(&["init", "--host", "claude"]);
            assert_eq!(project.read(SETTINGS), current);
            project.ok(&["doctor"]);
        }
        project.ok(&["uninstall"]);
        assert_eq!(project.read(SETTINGS), theirs);
    }
}
