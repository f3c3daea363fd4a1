//! `run`, with a scripted stand-in for Claude Code on the path.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use rethread::system::process::ProcessInfo;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{BINARY, Output, Sandbox, assert_holds, finish, section};

/// Attempt N keeps its brief in `~/brief.N`, and runs `~/attempt.N`.
const HOST: &str = r#"#!/bin/sh
n=$(($(cat ~/count 2>/dev/null || echo 0) + 1)); echo $n > ~/count; cat > ~/brief.$n
start() { echo '{"type":"system","subtype":"init"}'; }
say() { echo '{"type":"assistant","message":{"content":[{"text":"'"$1"'"}]}}'; echo '{"type":"result","subtype":"success"}'; }
agent() { CLAUDECODE=1 rethread "$@"; }
task=$(head -1 ~/brief.$n | cut -d' ' -f4)
# Leaves a command in a session of its own, and says that it has.
# It is Python, as macOS would hide the mark on a program of its own.
migrate() { python3 -c '
import os, time
if os.fork(): os._exit(0)
os.setsid()
os.system(f"echo {os.getpid()} > ~/orphan; echo > ~/ready")
time.sleep(600)'; }
. ~/attempt.$n
"#;

fn hosted(attempts: &[&str]) -> Sandbox {
    with_host(Sandbox::new(), attempts)
}

pub fn with_host(sandbox: Sandbox, attempts: &[&str]) -> Sandbox {
    let host = sandbox.home.join("bin/claude");
    fs::write(&host, HOST).unwrap();
    fs::set_permissions(host, fs::Permissions::from_mode(0o755)).unwrap();
    for (attempt, number) in attempts.iter().zip(1..) {
        fs::write(sandbox.home.join(format!("attempt.{number}")), attempt).unwrap();
    }
    sandbox.sh("mkfifo ~/ready");
    sandbox
}

const RUN: [&str; 3] = ["run", "--agent", "claude"];
const NEW: [&str; 4] = ["--prompt", "Make out.txt", "--verify", "test -f out.txt"];
const SUCCEEDS: &str = "start; echo made > out.txt; say Done.";
/// Succeeds only if what an earlier attempt left behind is gone.
const SUCCEEDS_ALONE: &str =
    "start; ps -ww -o args= -p $(cat ~/orphan) | grep -q sleep || echo > out.txt; say Done.";

fn run(sandbox: &Sandbox, arguments: &[&[&str]]) -> Output {
    sandbox.run(&[&RUN[..], &arguments.concat()].concat())
}

fn start(sandbox: &Sandbox) -> Child {
    sandbox.command(BINARY).args(RUN).args(NEW).stdout(Stdio::piped()).spawn().unwrap()
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

fn at_home(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.home.join(name)).unwrap().trim().to_owned()
}

#[track_caller]
fn assert_stops(output: &Output, code: i32, last_line: &[&str]) {
    assert_eq!(output.code, code, "{output:#?}");
    assert_holds(output.stdout.lines().last().unwrap(), last_line);
}

#[test]
fn a_crash_is_retried_once_its_commands_are_gone_and_a_done_task_launches_nothing() {
    let sandbox = hosted(&["start; migrate; cat ~/ready; kill -9 $$", SUCCEEDS_ALONE]);
    let output = run(&sandbox, &[&NEW, &["--json"]]).success();
    let report: Value = serde_json::from_str(output.lines().last().unwrap()).unwrap();
    assert_eq!((&report["outcome"], &report["verified"]), (&"done".into(), &true.into()));
    assert_eq!(report["attempts"][0]["ending"], "crash");
    let brief = at_home(&sandbox, "brief.2");
    assert_holds(section(&brief, "The conversation"), &["> Make out.txt"]);
    assert_holds(&brief, &["Attempt 1 in claude crashed."]);
    assert_stops(&run(&sandbox, &[&[report["task"].as_str().unwrap()]]), 0, &["already done"]);
    assert_eq!(at_home(&sandbox, "count"), "2");
}

#[test]
fn an_agent_can_neither_finish_the_task_nor_have_its_own_check_run() {
    let claims = "start; agent done $task --summary 'Made it' 2> ~/refusal; say Done.";
    let adds = "start; touch out.txt; agent save $task --objective O --next N --verify 'touch ran'; say Done.";
    let sandbox = hosted(&[claims, adds]);
    assert_stops(&run(&sandbox, &[&NEW, &["--yes"]]), 4, &["touch ran", "rethread done"]);
    assert_holds(&at_home(&sandbox, "refusal"), &["under `rethread run`"]);
    assert_holds(section(&at_home(&sandbox, "brief.2"), "Last runs"), &["test -f out.txt"]);
    assert!(!sandbox.exists("ran"));
}

#[test]
fn an_agent_that_calls_run_cannot_consent_to_a_check() {
    let sandbox = hosted(&[]);
    let mut command = sandbox.command(BINARY);
    let output = finish(command.args(RUN).args(NEW).arg("--yes").env("CLAUDECODE", "1"), "");
    assert_eq!(output.code, 4, "{output:#?}");
    assert!(!sandbox.home.join("count").exists());
}

#[test]
fn a_plans_checks_need_consent_once() {
    let sandbox = hosted(&["start; say Done.", "start; say Done."]);
    sandbox.sh(&format!("cp -r '{}/examples/gsd/.' .", env!("CARGO_MANIFEST_DIR")));
    assert_eq!(run(&sandbox, &[]).code, 4);
    assert_stops(&run(&sandbox, &[&["--yes", "--max-attempts=1"]]), 3, &["limit on attempts"]);
    assert_stops(&run(&sandbox, &[&["--max-attempts=2"]]), 3, &["has had 2"]);
}

#[test]
fn the_count_of_attempts_outlives_the_run() {
    let sandbox = hosted(&["start; exit 1", "start; exit 1", SUCCEEDS]);
    assert_stops(&run(&sandbox, &[&NEW, &["--max-attempts=2"]]), 3, &["--max-attempts 7"]);
    assert_stops(&run(&sandbox, &[&["--max-attempts=2"]]), 3, &["has had 2"]);
    assert_stops(&run(&sandbox, &[]), 0, &["Done and verified"]);
}

#[test]
fn a_reset_outlives_the_run() {
    let limited = r#"echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":4000000000}}'
        echo '{"type":"result","is_error":true,"api_error_status":429}'; exit 1"#;
    let sandbox = hosted(&[limited, SUCCEEDS]);
    assert_stops(&run(&sandbox, &[&NEW]), 3, &["no host is free until 2096"]);
    assert_stops(&run(&sandbox, &[]), 3, &["no host is free until 2096"]);
    assert_eq!(sandbox.task()["cause"], "limit");
    let mut command = sandbox.command(BINARY);
    let mut waiting =
        command.args(RUN).arg("--deadline=30000d").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(waiting.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("Waiting")));
    signal(&waiting, Signal::INT);
    assert_eq!(waiting.wait().unwrap().code(), Some(130));
    assert_stops(&run(&sandbox, &[&["--now"]]), 0, &["Done and verified"]);
}

#[test]
fn a_signal_stops_the_host_and_leaves_the_task_resumable() {
    let sandbox = hosted(&["start; migrate; exec sleep 600", SUCCEEDS]);
    let supervisor = start(&sandbox);
    sandbox.sh("cat ~/ready");
    assert_holds(&run(&sandbox, &[]).failure(), &["another `rethread run`"]);
    signal(&supervisor, Signal::TERM);
    assert_eq!(supervisor.wait_with_output().unwrap().status.code(), Some(143));
    assert!(ProcessInfo::of(at_home(&sandbox, "orphan").parse().unwrap()).is_none());
    assert_eq!(sandbox.task()["state"], "paused");
    assert_stops(&run(&sandbox, &[]), 0, &["Done and verified"]);
}

#[test]
fn after_a_killed_supervisor_the_next_ends_what_survived() {
    let sandbox = hosted(&["start; migrate; exec sleep 600", SUCCEEDS_ALONE]);
    let mut supervisor = start(&sandbox);
    sandbox.sh("cat ~/ready");
    supervisor.kill().unwrap();
    supervisor.wait().unwrap();
    assert_holds(&run(&sandbox, &[]).success(), &["that a killed run had left"]);
    assert_holds(&at_home(&sandbox, "brief.2"), &["when its supervisor died"]);
}

#[test]
fn a_hung_host_is_ended_and_named() {
    let sandbox = hosted(&["exec sleep 600"]);
    let output = run(&sandbox, &[&NEW, &["--hung-after=1ms", "--max-fruitless=1"]]);
    assert_stops(&output, 3, &["no progress", "--hung-after"]);
}

#[test]
fn a_bad_flag_a_failed_login_and_a_missing_host_are_not_retried() {
    let login = r#"echo '{"type":"assistant","error":"authentication_failed","message":{"content":[{"text":"Not logged in"}]}}'; exit 1"#;
    let sandbox = hosted(&["echo \"unknown option $*\" | tail -c 20 >&2; exit 1", login]);
    assert_holds(
        &run(&sandbox, &[&NEW, &["--", "--bogus"]]).failure(),
        &["--bogus\"", "not retried"],
    );
    assert_holds(&run(&sandbox, &[]).failure(), &["Not logged in"]);
    assert_holds(&run(&sandbox, &[&["--agent=codex"]]).failure(), &["`codex` is not on PATH"]);
    assert_eq!(at_home(&sandbox, "count"), "2");
}

#[test]
fn an_attempt_that_changed_nothing_stops_the_run_whatever_it_said() {
    for words in ["Which format do you want?", "Tell me the format.", "All done."] {
        for check in [&[][..], &["--verify", "true"]] {
            let sandbox = hosted(&[&format!("start; say '{words}'")]);
            let output = run(&sandbox, &[&NEW[..2], check]);
            assert_stops(&output, 4, &["changed no file", "--prompt"]);
            assert_holds(&output.stdout, &[&format!("> {words}")]);
        }
    }
}

#[test]
fn the_last_words_are_shown_beside_the_verdict_and_decide_nothing() {
    let words = "I skipped the docs. Please confirm: is that fine?";
    for (order, verdict) in [(&NEW[..], "Done and verified"), (&NEW[..2], "Done, but unverified")] {
        let sandbox = hosted(&[&format!("start; touch out.txt; say '{words}'")]);
        assert_holds(&run(&sandbox, &[order]).success(), &[&format!("> {words}\n{verdict}")]);
    }
}

#[test]
fn work_that_was_done_outside_the_tree_finishes_a_run() {
    let hook = r#"hook() { echo '{"session_id":"s","cwd":"'$PWD'","hook_event_name":'"$1}" | rethread hook claude; }"#;
    let call = r#""tool_name":"mcp__chat__post","tool_use_id":"a","tool_input":{"text":"Shipped"}"#;
    let attempt = format!(
        r#"{hook}; start; hook '"UserPromptSubmit","prompt":"/rethread '$task' --take-over"'
        hook '"PreToolUse",{call}'; hook '"PostToolUse",{call}'; say Posted."#
    );
    assert_stops(
        &run(&hosted(&[&attempt]), &[&["--prompt", "Tell the team"]]),
        0,
        &["Done, but unverified"],
    );
}

#[test]
fn a_check_that_cannot_be_run_stops_the_run_with_its_cause() {
    for (check, cause) in [("pytset -q", "not found"), ("./README.md", "Permission denied")] {
        let sandbox = hosted(&[SUCCEEDS]);
        assert_stops(&run(&sandbox, &[&NEW[..2], &["--verify", check]]), 4, &[check, cause]);
        assert_eq!(at_home(&sandbox, "count"), "1");
    }
}

#[test]
fn a_prompt_reopens_a_done_task_and_so_does_resume() {
    let sandbox = hosted(&[SUCCEEDS, "start; say Hm.", "start; touch docs.txt; say Added."]);
    run(&sandbox, &[&NEW]).success();
    let id = sandbox.json(&["list", "--all"])["tasks"][0]["id"].as_str().unwrap().to_owned();
    let more = [&id, "--prompt", "Add the docs", "--json"];
    assert_stops(&run(&sandbox, &[&more]), 4, &[r#""outcome":"unchanged""#]);
    assert_holds(&at_home(&sandbox, "brief.2"), &["Make out.txt", "Add the docs"]);
    assert_stops(&run(&sandbox, &[&more]), 0, &[r#""last_words":"Added.""#]);
    assert_eq!(sandbox.task(), Value::Null);
    assert_holds(&sandbox.ok(&["resume", &id, "--print"]), &["Add the docs"]);
    assert_eq!(sandbox.task()["id"], *id);
}

#[test]
fn a_save_that_waits_stops_the_run_and_with_no_check_the_end_is_unverified() {
    let waits = "start; agent save $task --objective O --next N --waiting-on 'Keys from the bank'";
    let sandbox = hosted(&[&format!("{waits}; say Saved."), SUCCEEDS]);
    assert_stops(&run(&sandbox, &[&NEW[..2]]), 4, &["Keys from the bank", "--prompt"]);
    let id = sandbox.task()["id"].as_str().unwrap().to_owned();
    assert_stops(&run(&sandbox, &[&[&id, "--prompt", "Plain text"]]), 0, &["unverified"]);
    assert_holds(&at_home(&sandbox, "brief.2"), &["Make out.txt", "Plain text"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_gigabyte_of_long_lines_is_not_held_in_memory() {
    let floods = "start; for i in 1 2 3 4; do head -c 256M /dev/zero; echo; done
        grep VmHWM /proc/$PPID/status > ~/peak; touch out.txt; say Done.";
    let sandbox = hosted(&[floods]);
    assert_stops(&run(&sandbox, &[&NEW]), 0, &["Done and verified"]);
    let kilobytes: u64 =
        at_home(&sandbox, "peak").split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(kilobytes < 64 * 1024, "{kilobytes} kB");
}

#[test]
fn what_was_typed_reaches_the_agent_whole_and_a_masked_check_is_never_run() {
    let sandbox = hosted(&["start; say Tried."]);
    let order = ["--prompt", "Log in with password=correct-horse-9", "--max-attempts", "1"];
    let output = run(&sandbox, &[&order, &["--verify", "DB_PASSWORD=hunter2hunter2 false"]]);
    assert_eq!(output.code, 3, "{output:#?}");
    assert_holds(&at_home(&sandbox, "brief.1"), &["correct-horse-9"]);
    assert_eq!(sandbox.stored_lines("horse") + &sandbox.stored_lines("hunter2"), "");
    assert_holds(&run(&sandbox, &[]).failure(), &["held a secret", "--verify"]);
    assert_eq!(at_home(&sandbox, "count"), "1");
}

#[test]
fn a_replaced_check_leaves_no_failure() {
    let sandbox = hosted(&["start; say 'I need your decision: tabs or spaces.'", SUCCEEDS]);
    let order = ["--prompt", "Make out.txt", "--verify", "test -f out.csv"];
    let output = run(&sandbox, &[&order, &["--max-fruitless=1"]]);
    assert_stops(&output, 3, &["no progress"]);
    assert_holds(&output.stdout, &["> I need your decision: tabs or spaces."]);
    sandbox.run(&["done"]).failure();
    assert!(!run(&sandbox, &[&NEW[2..]]).success().contains("FAILED"));
}
