//! Tests on recordings of pi 1.11.0.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::PI;
use crate::hosts::gsd::GSD;
use crate::hosts::headless::{Fault, Signal};
use crate::hosts::testing::{assert_tells, put, read_past, recording, story};
use crate::hosts::{Host, Moment, Report, Tool, Wiring};
use crate::model::event::{Cursor, Event, SessionSettings, Start};
use crate::model::status::Cause;
use crate::model::time::Time;
use crate::system::env::Env;

fn read(text: &str) -> Vec<Report> {
    let scratch = tempfile::tempdir().unwrap();
    read_past(&PI, &put(scratch.path().join("s.jsonl"), text), &Cursor::default()).0
}

/// A prompt and its reply, whose entries are `{id}` and `{id}r`.
fn turn(id: &str, parent: Option<&str>) -> String {
    let entry = |id: &str, parent, message| json!({"type": "message", "id": id, "parentId": parent, "message": message});
    let reply = json!({"role": "assistant", "content": format!("Did {id}"), "stopReason": "stop"});
    let prompt = entry(id, parent, json!({"role": "user", "content": id}));
    format!("{prompt}\n{}\n", entry(&format!("{id}r"), Some(id), reply))
}

/// The turns that were given a sibling, which takes them back.
fn abandoned(reports: &[Report]) -> Vec<&str> {
    let old = reports.iter().filter_map(|report| match report {
        Report::Event(Event::Lineage { turn, parent }) if turn != parent => Some(&**parent),
        _ => None,
    });
    old.collect()
}

fn hook(host: &Host, mut payload: Value) -> Option<(Moment, Vec<Report>)> {
    payload["session_id"] = json!("s");
    let call = host.read_hook(&payload.to_string(), &Env::of(&[])).unwrap()?;
    Some((call.moment, call.reports))
}

#[test]
fn a_history_tells_what_was_asked_and_done() {
    let reports = read(&recording(&PI, "branched.transcript"));
    assert_tells(&reports, &["User: Add a greeting", "{said:{text:I will", "Replace greet.sh"]);
    assert_tells(&reports, &["Edit greet.sh", "Succeeded", "run sh greet.sh", "Succeeded 0"]);
    assert_tells(&reports, &["run echo 1 test failed", "Failed 3"]);
    assert_tells(&reports, &["run exit 4", "Failed", "Replace n.txt", "Succeeded"]);
    assert_tells(&reports, &["User: /skill:tidy the script", "{skill_loaded", "reply Tidied."]);
    assert_tells(&reports, &["compacted", "{summarised", "User: Now test it.", "broke Limit"]);
    assert_tells(&reports, &["run touch begun", "Stopped", "broke User"]);
    assert_eq!(abandoned(&reports), ["s:2"]);
}

#[test]
fn a_fork_starts_past_its_copies() {
    let told = story(&read(&recording(&PI, "fork.transcript")));
    assert!(told[0].starts_with("{forked:{parent:pi"), "{told:?}");
    assert_eq!(told[1..], ["User: Go another way.", "reply Forked."]);
}

#[test]
fn a_branch_counts_only_while_the_session_is_on_it() {
    let left =
        [turn("a", None), turn("b", Some("ar")), turn("c", Some("br")), turn("d", Some("ar"))];
    let left = left.concat();
    assert_eq!(abandoned(&read(&left)), ["s:2", "s:3"]);

    let returned = left + &turn("e", Some("br"));
    assert_tells(&read(&returned), &["reply Did d", "User: b", "reply Did b", "User: e"]);
    let from_the_root = read(&(returned + &turn("f", None)));
    assert_eq!(abandoned(&from_the_root), ["s:2", "s:3", "s:4", "s:1", "s:2:e", "s:5"]);
}

#[test]
fn a_summarised_branch_is_taken_back_at_once_and_a_lost_line_takes_nothing_back() {
    let both = turn("a", None) + &turn("b", Some("ar"));
    let summary = json!({"type": "branch_summary", "id": "x", "parentId": "ar"});
    assert_tells(&read(&format!("{both}{summary}\n")), &["reply Did b", "{rewound:{turn:s:2}}"]);
    assert!(abandoned(&read(&(both + &turn("c", Some("lost"))))).is_empty());
}

#[test]
fn a_command_passes_only_if_the_host_says_so() {
    for (host, name, text, is_error, told) in [
        (&PI, "bash", "ok", Some(false), "Succeeded 0"),
        (&PI, "bash", "Command exited with code 2", Some(true), "Failed 2"),
        (&PI, "bash", "Command exited with code 0", Some(true), "Failed Command"),
        (&PI, "bash", "x\n\nCommand timed out after 5 seconds", Some(true), "Failed x"),
        (&PI, "bash", "[rethread] Refused", Some(true), "Denied"),
        (&PI, "bash", "ok", None, "Ran"),
        (&GSD, "bash", "Blocked: Use the grep tool.", Some(false), "Ran"),
        (&GSD, "async_bash", "Started.", Some(false), "Backgrounded"),
    ] {
        let response = json!({"content": [{"text": text}], "isError": is_error});
        let input = json!({"command": "make test"});
        let payload = json!({"event": "result", "tool_name": name, "tool_input": input, "tool_response": response});
        assert_tells(&hook(host, payload).unwrap().1, &[told]);
    }
}

#[test]
fn a_tilde_in_a_path_is_the_home_folder() {
    let payload = json!({"event": "call", "tool_name": "read", "tool_input": {"path": "~/a"}});
    let tool = Tool::Read { path: std::env::home_dir().unwrap().join("a") };
    assert_eq!(hook(&PI, payload).unwrap().1, [Report::Call { id: "".into(), agent: None, tool }]);
}

#[test]
fn a_limit_is_told_by_its_status() {
    for (error, status, cause, fault) in [
        ("429 {}", 429, Cause::Limit, Fault::Limit),
        ("API error (429): slow down", 0, Cause::Limit, Fault::Limit),
        ("You have hit your ChatGPT usage limit.", 0, Cause::Limit, Fault::Limit),
        ("Slow down.", 429, Cause::Limit, Fault::Other),
        ("400 line 429 is wrong", 400, Cause::Error, Fault::Other),
        ("401 {}", 401, Cause::Error, Fault::Setup),
    ] {
        let message = json!({"role": "assistant", "stopReason": "error", "errorMessage": error});
        let response = json!({"status": status, "retry_after": "60"});
        let payload = json!({"event": "idle", "message": message, "response": response});
        let reports = hook(&PI, payload).unwrap().1;
        let [Report::Event(Event::TurnBroke { cause: told, resets_at, .. })] = &reports[..] else {
            panic!("{reports:?}")
        };
        assert_eq!((*told, resets_at.is_some()), (cause, cause == Cause::Limit), "{error}");
        let line = json!({"type": "message_end", "message": message}).to_string();
        let signals = PI.headless().unwrap().read_event(&line, Time::default()).unwrap();
        assert!(matches!(signals[..], [Signal::Failed { fault: it, .. }] if it == fault));
    }
}

#[test]
fn a_start_is_told_by_its_reason_or_else_by_what_came_before() {
    for (reason, prompts, follows, start) in [
        ("startup", 0, false, Some(Start::Fresh)),
        ("startup", 2, false, Some(Start::Resume)),
        ("new", 0, false, Some(Start::Clear)),
        ("fork", 2, false, Some(Start::Fork)),
        ("reload", 2, false, None),
        ("", 0, true, Some(Start::Clear)),
    ] {
        let payload =
            json!({"event": "start", "reason": reason, "prompts": prompts, "follows": follows});
        assert_eq!(hook(&PI, payload).map(|it| it.0), start.map(Moment::SessionStart));
    }
}

#[test]
fn another_extensions_prompt_is_not_the_users() {
    let payload = json!({"event": "prompt", "prompt": "Yes, push.", "source": "extension"});
    assert_eq!(story(&hook(&PI, payload).unwrap().1), ["Agent: Yes, push."]);
}

#[test]
fn tools_that_a_session_lacked_stay_withheld() {
    let arguments = |changes: &[Value]| {
        let line = |change: &Value| {
            let mut message = change.clone();
            message["role"] = json!("system");
            format!("{}\n", json!({"type": "message", "message": message}))
        };
        let mut settings = SessionSettings::new();
        for report in read(&String::from_iter(changes.iter().map(line))) {
            let Report::Event(Event::Configured(changed)) = report else { continue };
            settings.extend(changed);
        }
        PI.arguments_keeping(&settings, true, &[])
    };
    let some = json!({"toolsAdded": [{"name": "read"}, {"name": "bash"}]});
    let rest = json!({"toolsAdded": [{"name": "edit"}, {"name": "write"}]});
    let fewer = json!({"toolsRemoved": [{"name": "bash"}]});
    assert_eq!(arguments(std::slice::from_ref(&some)), ["--exclude-tools", "edit,write"]);
    assert!(arguments(&[some.clone(), rest.clone()]).is_empty());
    assert_eq!(arguments(&[some, rest, fewer]), ["--exclude-tools", "bash"]);
}

#[test]
fn each_host_finds_its_own_sessions_also_in_a_folder_that_was_empty() {
    let scratch = tempfile::tempdir().unwrap();
    let (home, roots) = (scratch.path(), [PathBuf::from("/my/app")]);
    let (env, mut cache) = (Env::of(&[("HOME", home.to_str().unwrap())]), Default::default());
    let mut found = |host: &Host| {
        Vec::from_iter(host.transcripts(&mut cache, &roots, &env).into_iter().map(|it| it.session))
    };
    fs::create_dir_all(home.join(".pi/agent/sessions/--my-app--")).unwrap();
    assert!(found(&PI).is_empty());
    put(home.join(".pi/agent/settings.json"), r#"{"sessionDir": "~/moved"}"#);
    for (file, cwd) in [
        (".pi/agent/sessions/--my-app--/1_usual.jsonl", "/my/app"),
        (".pi/agent/sessions/--other--/1_other.jsonl", "/other"),
        ("moved/1_moved_one.jsonl", "/my/app"),
        (".gsd/sessions/--my-app--/1_unit.jsonl", "/my/app"),
    ] {
        put(home.join(file), json!({"type": "session", "cwd": cwd}).to_string());
    }
    assert_eq!(found(&PI), ["usual", "moved_one"]);
    assert_eq!(found(&GSD), ["unit"]);
}

#[test]
fn another_program_of_the_same_name_is_not_the_host() {
    for (host, folder) in [(&PI, ".pi/agent"), (&GSD, ".gsd/agent")] {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().to_str().unwrap();
        let program =
            scratch.path().join(host.name).with_extension(std::env::consts::EXE_EXTENSION);
        crate::system::files::replace_via(None, &program, b"", Some(0o755)).unwrap();
        let env = Env::of(&[("HOME", home), ("PATH", home)]);
        assert!(env.which(host.name).is_some() && !host.is_on_path(&env));
        fs::create_dir_all(scratch.path().join(folder)).unwrap();
        assert!(host.is_on_path(&env));
    }
}

#[test]
fn trust_is_left_to_the_user_and_the_nearest_decision_counts() {
    let scratch = tempfile::tempdir().unwrap();
    let home = crate::system::files::resolve(scratch.path());
    let (root, env) = (&home.join("app"), &Env::of(&[("HOME", home.to_str().unwrap())]));
    let wiring = Wiring { root, binary: Path::new("/bin/rethread"), user_wide: false, env };
    let [above, own] = [&home, root].map(|it| it.to_str().unwrap());
    for (decisions, steps) in
        [(json!({}), 1), (json!({above: true}), 0), (json!({above: true, own: false}), 1)]
    {
        put(home.join(".pi/agent/trust.json"), decisions.to_string());
        let wired = PI.wire(&wiring).unwrap();
        assert_eq!((wired.edits.len(), wired.steps_left.len()), (1, steps));
    }
}

#[test]
fn gsds_extension_stays_while_a_project_relies_on_it() {
    let scratch = tempfile::tempdir().unwrap();
    let (home, binary) = (scratch.path(), Path::new("/bin/rethread"));
    let env = &Env::of(&[("HOME", home.to_str().unwrap())]);
    let roots = ["one", "two"].map(|name| home.join(name));
    for root in &roots {
        put(root.join(".git/HEAD"), "ref: refs/heads/main\n");
        let wired = GSD.wire(&Wiring { root, binary, user_wide: false, env }).unwrap();
        wired.edits.iter().for_each(|edit| edit.apply().unwrap());
        assert!(!root.join(".gsd").exists());
    }
    for (root, stays) in roots.iter().zip([true, false]) {
        let edits = GSD.unwire(&Wiring { root, binary, user_wide: false, env }).unwrap();
        edits.iter().for_each(|edit| edit.apply().unwrap());
        assert_eq!(home.join(".gsd/agent/extensions/rethread.js").exists(), stays);
    }
}
