//! Sessions read from a host's own history, alone and beside hooks.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{BINARY, Sandbox, Transcript, assert_holds, assert_lacks, finish, section};

/// A never-wired session that was killed after one write.
fn killed(sandbox: &Sandbox) -> Transcript {
    let transcript = Transcript::new(sandbox, "s", &sandbox.root);
    transcript.prompt("t1", "Add a. Never touch b.");
    sandbox.write("a.txt", "x\n");
    transcript.write("c1", "a.txt");
    transcript
}

const KILLED: [&str; 2] = ["Add a. Never touch b.", "Write a.txt"];

/// The texts in the log of the task that fits best.
fn log(sandbox: &Sandbox) -> Vec<String> {
    let log = sandbox.json(&["log"]);
    let texts = log["events"].as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap());
    texts.filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

fn journal(sandbox: &Sandbox) -> PathBuf {
    sandbox.root.join(".git/rethread/journals/claude.s.jsonl")
}

fn fixture(sandbox: &Sandbox, name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/hosts/claude");
    let text = fs::read_to_string(folder.join(format!("{name}.jsonl"))).unwrap();
    text.replace("/home/dev/project", &sandbox.root.to_str().unwrap().replace('\\', "/"))
}

#[test]
fn a_branch_that_the_task_has_left_is_not_told_as_its_own() {
    let project = Sandbox::new();
    let transcript = Transcript::new(&project, "first", &project.root);
    transcript.add(json!({"type": "user", "gitBranch": "old", "message": {"content": "Fix it"}}));
    assert_holds(&project.ok(&["show"]), &["The task was on branch \"old\""]);
    transcript.call("a", "Bash", json!({"command": "git switch main"}));
    assert_lacks(&project.ok(&["show"]), &["The task was on"]);
}

#[test]
fn once_hooks_run_a_change_right_after_the_kill_is_someone_elses() {
    let project = Sandbox::new();
    let transcript = Transcript::new(&project, "first", &project.root);
    transcript.prompt("0", "What are my options?");
    transcript.reply("Two.");
    assert_eq!(project.task()["source"], "transcript");
    project.crash("first", |_| {});
    project.write("greet.sh", "echo theirs\n");
    assert_holds(&project.ok(&["show"]), &["keep those changes: \"greet.sh\""]);
}

#[test]
fn the_brief_has_what_a_command_stood_for_and_an_older_releases_feedback() {
    let project = Sandbox::new();
    let transcript = Transcript::new(&project, "first", &project.root);
    transcript
        .prompt("1", "<command-message>plan</command-message>\n<command-name>/plan</command-name>");
    transcript.add(json!({"type": "user", "isMeta": true, "message": {"content": "Plan only; write no code."}}));
    transcript.call("a", "Bash", json!({"command": "npm install"}));
    let told = "The user doesn't want to proceed with this tool use. The user provided the following reason for the rejection:  use pnpm";
    let block =
        json!({"type": "tool_result", "tool_use_id": "a", "is_error": true, "content": told});
    transcript.add(json!({"type": "user", "message": {"content": [block]}}));
    let quoted =
        ["stood for this text:\n> Plan only", "User, refusing \"npm install\":\n> use pnpm"];
    assert_holds(&project.ok(&["show"]), &quoted);
}

#[test]
fn a_whole_brief_as_a_prompt_is_ours_and_a_rule_under_a_pasted_refusal_is_not() {
    let sandbox = Sandbox::new();
    killed(&sandbox);
    let brief = sandbox.ok(&["resume", "--print"]);
    let launched = Transcript::new(&sandbox, "launched", &sandbox.root);
    launched.prompt("t1", &brief);
    launched.write("c2", "c.txt");
    launched.prompt("t2", "[rethread] Refused: read it first.\nNever use tabs.");
    let command = "<command-message>rethread</command-message><command-name>/rethread</command-name>\
                   <command-args>a1 Be brief.</command-args>";
    launched.prompt("t3", command);
    assert_eq!(sandbox.json(&["list", "--all"])["tasks"].as_array().unwrap().len(), 1);
    assert!(log(&sandbox).contains(&"Be brief.".to_owned()));
    let log = log(&sandbox).join("\n");
    assert_holds(&log, &["Write c.txt", "Never use tabs."]);
    assert_lacks(&log, &["End of brief."]);
}

#[test]
fn recorded_runs_tell_the_same_by_hooks_by_transcript_and_by_both() {
    for run in ["tools", "tasks", "queue", "subagent"] {
        let told = |by_hooks: bool, by_transcript: bool| {
            let sandbox = Sandbox::new();
            let payloads = fixture(&sandbox, &format!("{run}.hooks"));
            let first: Value = serde_json::from_str(payloads.lines().next().unwrap()).unwrap();
            let session = first["session_id"].as_str().unwrap();
            for payload in payloads.lines().filter(|it| by_hooks && it.contains(session)) {
                finish(sandbox.command(BINARY).args(["hook", "claude"]), payload).success();
            }
            if by_transcript {
                let text = fixture(&sandbox, &format!("{run}.transcript"));
                Transcript::new(&sandbox, session, &sandbox.root).raw(text.as_bytes());
            }
            let task = sandbox.json(&["list"])["tasks"][0].take();
            let brief = sandbox.ok(&["show", session]);
            let log = sandbox.json(&["log", session])["events"].take();
            let asked = log.as_array().unwrap().iter().filter(|it| it["kind"] == "user").count();
            let facts =
                ["id", "objective", "next_action", "state", "trust"].map(|it| task[it].clone());
            // Only a transcript has the agent's words between calls.
            let paragraphs = section(&brief, "The conversation").split("\n\n");
            let users = paragraphs.filter(|it| it.starts_with("User")).flat_map(str::lines);
            (facts, asked, Vec::from_iter(users.filter(|it| it.starts_with('>'))).join("\n"))
        };
        let hooked = told(true, false);
        assert_eq!(told(false, true), hooked, "{run}");
        assert_eq!(told(true, true), hooked, "{run}");
    }
}

#[test]
fn a_transcript_read_after_any_line_tells_what_it_does_whole() {
    let told = |piecemeal: bool| {
        let sandbox = Sandbox::new();
        let transcript = Transcript::new(&sandbox, "s", &sandbox.root);
        for line in fixture(&sandbox, "tools.transcript").split_inclusive('\n') {
            transcript.raw(line.as_bytes());
            if piecemeal && line.contains("\"message\"") {
                sandbox.ok(&["list"]);
            }
        }
        let log = sandbox.json(&["log"])["events"].take();
        let work = log.as_array().unwrap().iter().filter(|it| it["kind"] != "agent");
        // A call made beside others is known as it starts, ahead of its own record.
        let mut work: Vec<_> = work.map(Value::to_string).collect();
        work.sort();
        let task = sandbox.json(&["list"])["tasks"][0].take();
        (work, ["id", "state", "next_action", "progress"].map(|key| task[key].clone()))
    };
    assert_eq!(told(true), told(false));
}

#[test]
fn spans_without_hooks_fill_in_around_those_with_them() {
    let sandbox = Sandbox::new();
    let transcript = killed(&sandbox);
    transcript.reply("Done.");
    let mut session = sandbox.session("s");
    session.hook("SessionStart", json!({"source": "resume", "transcript_path": transcript.path}));
    session.prompt("Add more");
    transcript.prompt("turn-1", "Add more");
    session.write("c.txt", "x\n");
    transcript.write("call-1", "c.txt");
    session.stop("Done.");
    transcript.reply("Done.");
    session.exit();
    transcript.prompt("t3", "Add more");
    transcript.write("c3", "d.txt");
    sandbox.ok(&["list"]);
    transcript.reply("Finished.");
    let rest =
        ["Done.", "Add more", "Write c.txt", "Done.", "Add more", "Write d.txt", "Finished."];
    let expected = [&KILLED[..], &rest].concat();
    assert_eq!(log(&sandbox), expected);
    assert_eq!(sandbox.task()["state"], "idle");

    let text = fs::read_to_string(&transcript.path).unwrap();
    fs::write(&transcript.path, format!("{{\"type\":\"mode\"}}\n{text}")).unwrap();
    assert_eq!(log(&sandbox), expected);
}

#[test]
fn a_live_hosts_hook_may_come_after_its_transcript() {
    let sandbox = Sandbox::new();
    let mut transcript = Transcript::new(&sandbox, "s", &sandbox.root);
    let mut session = sandbox.session("s");
    session.hook("SessionStart", json!({"source": "resume", "transcript_path": transcript.path}));
    transcript.prompt("turn-1", "Add a");
    sandbox.ok(&["list"]);
    session.prompt("Add a");
    // It waited its turn behind a permission prompt.
    transcript.age = 60;
    transcript.call(
        "call-1",
        "Write",
        json!({"file_path": sandbox.root.join("a"), "content": "x"}),
    );
    sandbox.ok(&["list"]);
    session.write("a", "x");
    assert_eq!(log(&sandbox).len(), 2);
    assert_eq!(sandbox.json(&["search", "write a"])["hits"].as_array().unwrap().len(), 1);
}

#[test]
fn a_save_made_before_the_transcript_was_written_joins_its_task() {
    let sandbox = Sandbox::new();
    sandbox.sh("CLAUDE_CODE_SESSION_ID=s rethread save --objective Export --next Quote");
    let mut transcript = Transcript::new(&sandbox, "s", &sandbox.root);
    transcript.age = 60;
    transcript.prompt("t1", "Add a. Never touch b.");
    sandbox.ok(&["list"]);
    transcript.write("c1", "a.txt");
    let tasks = sandbox.json(&["list"])["tasks"].take();
    assert_eq!((&tasks[0]["next_action"], &tasks[1]), (&json!("Quote"), &Value::Null));
    assert_eq!(log(&sandbox), [KILLED[0], KILLED[1], "Export"]);
    let written = fs::read(journal(&sandbox)).unwrap();
    sandbox.ok(&["list"]);
    assert_eq!(fs::read(journal(&sandbox)).unwrap(), written);
}

#[test]
fn a_transcript_may_shrink_be_replaced_or_go() {
    let sandbox = Sandbox::new();
    let transcript = killed(&sandbox);
    assert_eq!(log(&sandbox), KILLED);
    let whole = fs::read_to_string(&transcript.path).unwrap();
    let first = whole.split_inclusive('\n').next().unwrap();
    fs::write(&transcript.path, first).unwrap();
    assert_eq!(log(&sandbox), KILLED);
    fs::write(&transcript.path, first.replace("Add a", "Add z")).unwrap();
    let expected = [KILLED[0], KILLED[1], "Add z. Never touch b."];
    assert_eq!(log(&sandbox), expected);
    fs::remove_file(&transcript.path).unwrap();
    assert_eq!(log(&sandbox), expected);
}

#[test]
fn readers_at_once_and_an_import_cut_anywhere_leave_each_event_once() {
    let sandbox = Sandbox::new();
    let transcript = killed(&sandbox);
    transcript.reply("Done.");
    let original = fs::read(&transcript.path).unwrap();
    sandbox.sh("for i in 1 2 3 4 5 6; do rethread list & done; wait");
    let whole = fs::read(journal(&sandbox)).unwrap();
    let lines = |bytes: &[u8]| bytes.iter().filter(|byte| **byte == b'\n').count();
    assert_eq!(lines(&whole), 6);
    for end in (0..whole.len()).step_by(61) {
        fs::write(journal(&sandbox), &whole[..end]).unwrap();
        assert_eq!(log(&sandbox), [KILLED[0], KILLED[1], "Done."], "{end}");
        assert_eq!(sandbox.task()["trust"], "valid", "{end}");
        assert_eq!(lines(&fs::read(journal(&sandbox)).unwrap()), 6, "{end}");
    }
    assert_eq!(fs::read(&transcript.path).unwrap(), original);
}

#[test]
fn a_look_knows_all_where_it_cannot_write() {
    let plain = Sandbox::without_git();
    killed(&plain);
    // Root may write anywhere, but not to a folder in a file's place.
    let locked = Sandbox::new();
    let transcript = killed(&locked);
    locked.sh(
        "rethread list && cd .git/rethread/live && rm transcripts.lock && mkdir transcripts.lock",
    );
    let written = fs::read(journal(&locked)).unwrap();
    transcript.reply("Done.");
    assert_eq!(log(&locked), [KILLED[0], KILLED[1], "Done."]);
    assert_eq!(fs::read(journal(&locked)).unwrap(), written);

    assert_eq!(log(&plain), KILLED);
    assert_holds(&plain.ok(&["show"]), &["Never touch b.", "a.txt"]);
    assert_holds(&plain.ok(&["search", "never"]), &["Never touch b."]);
    assert!(!plain.exists(".rethread"));
}

#[test]
fn a_moved_project_keeps_its_sessions_and_a_sibling_gets_none() {
    let mut sandbox = Sandbox::new();
    let transcript = killed(&sandbox);
    for (session, name) in [("x", "project-2"), ("y", "project.old"), ("z", "other")] {
        Transcript::new(&sandbox, session, &sandbox.beside(name)).prompt("t", "Not ours");
    }
    let nested = Transcript::new(&sandbox, "n", &sandbox.root.join("vendor"));
    sandbox.sh("git init -q vendor");
    nested.prompt("t", "Not ours");
    assert_lacks(&sandbox.ok(&["list"]), &["Not ours"]);
    fs::remove_file(nested.path).unwrap();
    transcript.write("c2", "c.txt");
    Transcript::new(&sandbox, "later", &sandbox.root).prompt("t", "Unseen before the move");
    fs::rename(&sandbox.root, sandbox.beside("moved")).unwrap();
    sandbox.root = sandbox.beside("moved");
    let listed = sandbox.ok(&["list"]);
    assert_holds(&listed, &["Add a.", "Unseen before the move"]);
    assert_lacks(&listed, &["Not ours"]);
    assert_holds(&sandbox.ok(&["log", "s"]), &["Write c.txt"]);
}

#[test]
fn each_bad_record_costs_itself_and_the_brief_counts_them() {
    let sandbox = Sandbox::new();
    let transcript = killed(&sandbox);
    transcript.raw(b"\0\0\0\0\n{\"type\":\"user\",\"message\":{\"content\":\"\xff\"}}\n");
    transcript.raw(&[b"{\"x\":\"", &vec![b'x'; 50 << 20][..], b"\"}\n"].concat());
    transcript.raw(b"{\"type\":\"hologram\",\"uuid\":\"u\"}\n");
    transcript.prompt("t2", "Also add c.");
    transcript.raw(b"{\"type\":\"user\",\"message\":{\"content\":\"And");
    assert_holds(&sandbox.ok(&["show"]), &["Never touch b.", "Also add c.", "5 damaged record"]);
    transcript.raw(b" then d.\"}}\n");
    assert_holds(&sandbox.ok(&["show"]), &["And then d.", "4 damaged record"]);
}

#[test]
fn a_transcript_with_other_line_ends_reads_the_same() {
    for end in ["\r", "\r\n"] {
        let sandbox = Sandbox::new();
        let path = killed(&sandbox).path;
        fs::write(&path, fs::read_to_string(&path).unwrap().replace('\n', end)).unwrap();
        assert_eq!(log(&sandbox), KILLED);
        assert_eq!(sandbox.task()["trust"], "valid");
    }
}

#[test]
fn a_transcript_saved_as_one_array_is_named_as_the_cause() {
    let sandbox = Sandbox::new();
    let path = killed(&sandbox).path;
    let lines = fs::read_to_string(&path).unwrap();
    let records: Value = lines.lines().map(|it| it.parse::<Value>().unwrap()).collect();
    for array in [format!("{records}"), format!("{records:#}\n")] {
        fs::write(&path, array).unwrap();
        for command in ["show", "status"] {
            let said = sandbox.sh(&format!("rethread {command} 2>&1 | tr -s '\n ' ' '"));
            assert_holds(&said, &["s.jsonl", "one JSON array"]);
        }
    }
    fs::write(&path, lines).unwrap();
    assert_eq!(log(&sandbox), KILLED);
}

#[test]
fn a_long_transcript_is_journalled_in_order_and_once_though_it_is_read_anew() {
    let sandbox = Sandbox::new();
    let transcript = killed(&sandbox);
    let names = Vec::from_iter((0..3_000).map(|number| format!("{}.txt", number % 2_500)));
    (2..).zip(&names).for_each(|(id, name)| transcript.write(&format!("c{id}"), name));
    let written = || {
        sandbox.ok(&["list"]);
        let journal = fs::read_to_string(journal(&sandbox)).unwrap();
        let records = journal.lines().map(|line| line.parse::<Value>().unwrap());
        let path = |it: Value| Some(it["event"]["call"]["writes"][0]["path"].as_str()?.to_owned());
        Vec::from_iter(records.filter_map(path).skip(1))
    };
    assert_eq!(written(), names);
    let text = fs::read_to_string(&transcript.path).unwrap();
    fs::write(&transcript.path, format!("{{\"type\":\"mode\"}}\n{text}")).unwrap();
    assert_eq!(written(), names);
}

#[test]
fn more_sessions_than_open_files_fold_the_same_with_and_without_the_cache() {
    let sandbox = Sandbox::new();
    let all: Vec<_> =
        (0..200).map(|it| Transcript::new(&sandbox, &format!("s{it}"), &sandbox.root)).collect();
    all.iter().for_each(|transcript| transcript.prompt("t", "Add a."));
    all.iter().for_each(|transcript| transcript.write("c", "a.txt"));
    let cold = sandbox.sh("ulimit -n 128; rethread list --json");
    assert!(sandbox.exists(".git/rethread/cache/ledger"));
    assert_eq!(cold.matches("\"interrupted\"").count(), 200);
    assert_eq!(sandbox.sh("rethread list --json"), cold);
    let found = sandbox.json(&["search", "add a"]);
    assert_eq!(
        (&found["hits"][0]["session"], &found["more"]),
        (&json!("claude.s199"), &json!(180))
    );
}

#[test]
fn what_a_subagent_wrote_in_a_worktree_that_is_now_gone_is_no_file_of_the_task() {
    for place in [".claude/worktrees/agent-a1", "../beside"] {
        let project = Sandbox::new();
        project.sh(&format!("git worktree add -q {place} && rethread init --host claude"));
        let folder = rethread::system::files::resolve(&project.root.join(place));
        project.sh(&format!("git worktree remove {place}"));
        let parent = Transcript { age: 60, ..Transcript::new(&project, "parent", &project.root) };
        parent.prompt("turn", "Write the exporter.");
        parent.write("own", "own.py");
        project.write("own.py", "x\n");
        let path = parent.path.with_extension("").join("subagents/agent-a1.jsonl");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        Transcript { path, folder: folder.clone(), age: 50 }.write("its", "its.py");

        let brief = project.ok(&["show"]);
        let outside = format!("Written outside this project: {:?}", folder.join("its.py"));
        assert_holds(&brief, &[&outside, "own.py"]);
        assert_lacks(&brief, &["Deleted", "\"its.py\""]);
    }
}

#[test]
fn a_codex_tool_only_looks_where_its_annotation_says_so() {
    let project = Sandbox::new();
    let asked = json!({"type": "user_message", "message": "Mend the database."});
    let mut records =
        vec![("session_meta", json!({"id": "s", "cwd": project.root})), ("event_msg", asked)];
    for (id, tool, only_reads) in [("1", "restore_snapshot", false), ("2", "query", true)] {
        let call = json!({"type": "function_call", "namespace": "mcp__db", "name": tool, "call_id": id, "arguments": "{}"});
        let item = json!({"type": "McpToolCall", "id": id, "server": "db", "tool": tool, "readOnlyHint": only_reads, "status": "completed"});
        records.extend([
            ("response_item", call),
            ("event_msg", json!({"type": "item_completed", "item": item})),
        ]);
    }
    let line = |(kind, payload)| {
        format!(
            "{}\n",
            json!({"timestamp": "2026-01-02T09:31:37.636Z", "type": kind, "payload": payload})
        )
    };
    let file = "../home/.codex/sessions/2026/01/02/rollout-2026-01-02T09-31-37-s.jsonl";
    project.write(file, &String::from_iter(records.into_iter().map(line)));
    let brief = project.ok(&["show"]);
    assert_holds(section(&brief, "Last runs"), &["restore_snapshot"]);
    assert_lacks(&brief, &["query"]);
}

#[test]
fn a_reply_that_the_hook_came_too_soon_for_is_taken_from_the_transcript() {
    let sandbox = Sandbox::new();
    let (transcript, mut session) =
        (Transcript::new(&sandbox, "s", &sandbox.root), sandbox.session("s"));
    session.prompt("Add a.");
    transcript.prompt("turn-1", "Add a.");
    transcript.reply("It is there already.");
    session.stop("");
    session.exit();
    for command in ["show", "log"] {
        assert_eq!(sandbox.ok(&[command]).matches("It is there already.").count(), 1);
    }
}
