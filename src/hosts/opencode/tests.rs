//! Tests on recordings of OpenCode 1.19.5.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};

use super::OPENCODE;
use crate::hosts::kilo::KILO;
use crate::hosts::testing::{self, assert_tells, mutations, put, story};
use crate::hosts::{Launch, Moment, Report, Transcript, Wiring};
use crate::model::event::{Cursor, Event, Start};
use crate::system::env::Env;
use crate::system::files::entries;

const SCHEMA: &str = "
    PRAGMA journal_mode = wal; PRAGMA synchronous = off;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, time_created);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, time_created, data);
    INSERT INTO session VALUES ('s', NULL, '/home/dev/project', 0);";

/// A run's messages, each as `info` and `parts`.
fn recording(run: &str) -> Vec<Value> {
    let text = testing::recording(&OPENCODE, &format!("{run}.messages"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

struct History {
    db: Connection,
    transcript: Transcript,
    cursor: Cursor,
    scratch: tempfile::TempDir,
}

impl History {
    fn of(messages: &[Value]) -> Self {
        let name = if cfg!(windows) { "a b%20#" } else { "a?b%20#" };
        let scratch = tempfile::Builder::new().prefix(name).tempdir().unwrap();
        let path = put(scratch.path().join("opencode/opencode.db"), "");
        let db = Connection::open(&path).unwrap();
        db.execute_batch(SCHEMA).unwrap();
        let transcript = Transcript { session: "s".into(), path };
        let history = Self { db, transcript, cursor: Cursor::default(), scratch };
        messages.iter().for_each(|message| history.write("s", message));
        history
    }

    fn write(&self, session: &str, message: &Value) {
        let (id, time) =
            (message["info"]["id"].as_str(), message["info"]["time"]["created"].as_i64());
        let row = (id, session, time, message["info"].to_string());
        self.db.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", row).unwrap();
        for part in message["parts"].as_array().unwrap() {
            let row = (part["id"].as_str(), id, time, part.to_string());
            self.db.execute("REPLACE INTO part VALUES (?, ?, ?, ?)", row).unwrap();
        }
    }

    /// Reads as the journal's reader does: only if there may be news.
    fn read_on(&mut self) -> Vec<Report> {
        let mut reports = Vec::new();
        if super::history::may_have_news(&self.transcript, &self.cursor) {
            let mut sink = |_, report| reports.push(report);
            self.cursor =
                OPENCODE.read_transcript(&self.transcript, &self.cursor, &mut sink).unwrap();
        }
        reports
    }
}

fn prompt(id: &str, time: i64, text: &str) -> Value {
    let part = json!({ "id": format!("{id}-text"), "type": "text", "text": text });
    json!({ "info": { "id": id, "role": "user", "time": { "created": time } }, "parts": [part] })
}

fn answer(id: &str, created: i64, completed: Option<i64>) -> Value {
    let mut message = prompt(id, created, "Done.");
    let time = json!({ "created": created, "completed": completed });
    message["info"] = json!({ "id": id, "role": "assistant", "finish": "stop", "time": time });
    message
}

fn hook(mut payload: Value) -> Option<(Moment, Vec<Report>)> {
    payload["session_id"] = json!("s");
    let call = OPENCODE.read_hook(&payload.to_string(), &Env::of(&[])).unwrap()?;
    Some((call.moment, call.reports))
}

#[test]
fn a_history_tells_what_was_asked_and_done() {
    let reports = History::of(&recording("normal")).read_on();
    assert_tells(
        &reports,
        &["User: Add a greeting module and test it.", "{said:{text:I will plan"],
    );
    assert_tells(&reports, &["Replace greet.py", "Succeeded", "Edit greet.py", "Succeeded"]);
    assert_tells(&reports, &["Succeeded 0", "run echo 1 test failed", "Failed 3"]);
    assert_tells(
        &reports,
        &["{todos:{replace:[{id:,text:Write greet.py,status:c", "reply greet.py"],
    );
    let compacted = History::of(&recording("compacted")).read_on();
    assert_tells(
        &compacted,
        &[
            "Succeeded",
            "compacted",
            "{summarised:{text:<summary>MOCK",
            "reply Done after compaction.",
        ],
    );
    assert_tells(&History::of(&recording("rate-limited")).read_on(), &["Succeeded", "broke Limit"]);
}

#[test]
fn rows_that_change_in_place_are_each_told_once() {
    let messages = recording("normal");
    let (mut history, mut reports) = (History::of(&[]), Vec::new());
    for message in &messages {
        let (mut bare, mut running) = (message.clone(), message.clone());
        running["info"]["time"]["completed"] = Value::Null;
        (bare["info"], bare["parts"]) = (running["info"].clone(), json!([]));
        for part in running["parts"].as_array_mut().unwrap() {
            part["state"]["status"] = json!("running");
        }
        for stage in [&bare, &running, &running, message] {
            history.write("s", stage);
            reports.extend(history.read_on());
        }
    }
    assert_eq!(reports, History::of(&messages).read_on());
    assert!(!super::history::may_have_news(&history.transcript, &history.cursor));
}

#[test]
fn reading_goes_on_past_a_message_that_a_crash_left_open() {
    let mut history = History::of(&[prompt("a", 1, "One"), answer("b", 2, None)]);
    assert_eq!(story(&history.read_on()), ["User: One"]);
    let cursor = history.cursor.clone();
    assert_eq!((history.read_on(), &history.cursor), (vec![], &cursor));
    history.write("s", &prompt("c", 3, "Two"));
    assert_eq!(story(&history.read_on()), ["User: Two"]);
    history.write("s", &answer("d", 4, Some(5)));
    assert_eq!(story(&history.read_on()), ["{said:{text:Done.}}", "reply Done."]);
    assert!(!super::history::may_have_news(&history.transcript, &history.cursor));
}

#[test]
fn an_undone_turn_is_rewound_and_a_fork_starts_past_its_copies() {
    let turns = [prompt("a", 1, "One"), answer("b", 2, Some(3)), prompt("c", 4, "Two")];
    let mut history = History::of(&turns);
    history.read_on();
    history.db.execute("DELETE FROM message WHERE id = 'c'", []).unwrap();
    history.write("s", &prompt("d", 5, "Three"));
    assert_eq!(story(&history.read_on()), ["{rewound:{turn:c}}", "User: Three"]);

    history.db.execute("INSERT INTO session VALUES ('f', NULL, '/p', 10)", []).unwrap();
    [prompt("x", 1, "One"), prompt("y", 11, "Other")].iter().for_each(|it| history.write("f", it));
    (history.transcript.session, history.cursor) = ("f".into(), Cursor::default());
    assert_tells(&history.read_on(), &["{forked:{parent:opencode", "User: Other"]);
}

#[test]
fn a_bad_row_costs_only_itself() {
    let mut history = History::of(&recording("normal"));
    let part = "SELECT id, data FROM part WHERE data LIKE '%exit 3%'";
    let (id, data): (String, String) = history.db.query_row(part, [], |it| it.try_into()).unwrap();
    let mut check = |bytes: &[u8]| {
        history
            .db
            .execute("UPDATE part SET data = CAST(? AS TEXT) WHERE id = ?", (bytes, &id))
            .unwrap();
        history.cursor = Cursor::default();
        let reports = history.read_on();
        assert_tells(&reports, &["Edit greet.py"]);
        assert_tells(&reports, &["reply greet.py is written"]);
        history.cursor.skipped
    };
    (0..data.len()).for_each(|cut| assert_eq!(check(&data.as_bytes()[..cut]), 1));
    assert_eq!(check(format!("{{\"text\": \"{}\"}}", "x".repeat(9 << 20)).as_bytes()), 1);
    mutations(&data, |bytes| assert!(check(bytes) <= 1));
}

#[test]
fn nothing_is_written_to_the_database_or_beside_it() {
    let History { db, transcript, scratch: _kept, .. } = History::of(&recording("normal"));
    let folder = transcript.path.parent().unwrap();
    // The state that a kill leaves: a log that has not been applied, and its index.
    let [killed, unindexed] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    for path in entries(folder) {
        for copy in [&killed, &unindexed] {
            put(copy.path().join(path.file_name().unwrap()), fs::read(&path).unwrap());
        }
    }
    drop(db);
    let check = |folder: &Path, files: usize| {
        let contents = || Vec::from_iter(entries(folder).map(|path| fs::read(path).unwrap()));
        let (before, mut count) = (contents(), 0);
        let transcript = Transcript { session: "s".into(), path: folder.join("opencode.db") };
        OPENCODE.read_transcript(&transcript, &Cursor::default(), &mut |_, _| count += 1).unwrap();
        assert!(count > 20 && before.len() == files && contents() == before, "{count} {files}");
    };
    check(folder, 1);
    check(killed.path(), 3);
    fs::remove_file(unindexed.path().join("opencode.db-shm")).unwrap();
    check(unindexed.path(), 2);
}

#[test]
fn sessions_are_found_by_their_folder_and_a_subagents_is_none() {
    let history = History::of(&[]);
    let more = "INSERT INTO session VALUES ('child', 's', '/home/dev/project', 0),
                ('other', NULL, '/home/dev/project-2', 0), ('odd', NULL, NULL, 0)";
    history.db.execute(more, []).unwrap();
    put(history.scratch.path().join("opencode/opencode-broken.db"), "not a database");
    let env = Env::of(&[("XDG_DATA_HOME", history.scratch.path().to_str().unwrap())]);
    let root = PathBuf::from("/home/dev/project");
    let resolved = crate::system::files::resolve(&root);
    let found = OPENCODE.transcripts(&mut Default::default(), &[resolved], &env);
    assert_eq!(
        (OPENCODE.transcript_folder(&found[0]), found),
        (Some(root), vec![history.transcript])
    );
}

#[test]
fn errors_say_who_stopped_a_call() {
    let rejected = "The user rejected permission to use this specific tool call";
    let cases = [
        (format!("{rejected}."), "Rejected "),
        (format!("{rejected} with the following feedback: Not that."), "Rejected Not that."),
        ("[rethread] Refused".into(), "Denied [rethread] Refused"),
        ("Tool execution aborted".into(), "Stopped Tool execution aborted"),
        ("File not found".into(), "Failed File not found"),
    ];
    for (error, expected) in cases {
        let part = json!({ "tool": "edit", "state": { "status": "error", "error": error } });
        assert_eq!(story(&hook(json!({ "event": "result", "part": part })).unwrap().1), [expected]);
    }
}

#[test]
fn only_a_long_wait_for_a_retry_is_a_limit() {
    let retry = |seconds: i64| {
        let next = crate::system::now().0 / 1000 + seconds * 1000;
        hook(json!({ "event": "retry", "next": next })).map(|(_, reports)| reports)
    };
    assert_eq!(retry(30), None);
    assert!(matches!(
        retry(3600).unwrap()[..],
        [Report::Event(Event::TurnBroke { resets_at: Some(_), .. })]
    ));
}

#[test]
fn a_start_is_told_by_what_the_process_has_seen() {
    let start = |new, others, title| {
        hook(json!({ "event": "start", "new": new, "others": others, "title": title })).unwrap().0
    };
    let starts = [
        start(true, 0, ""),
        start(true, 1, ""),
        start(false, 1, ""),
        start(true, 1, "A (fork #1)"),
    ];
    assert_eq!(
        starts,
        [Start::Fresh, Start::Clear, Start::Resume, Start::Fork].map(Moment::SessionStart)
    );
}

#[test]
fn wiring_is_one_file_and_a_launch_brings_it_if_need_be() {
    let scratch = tempfile::tempdir().unwrap();
    let env = Env::of(&[("OPENCODE_CONFIG_CONTENT", r#"{"plugin": ["theirs"]}"#)]);
    let (root, binary) = (scratch.path(), Path::new("/a \"b\"/rethread"));
    let wiring = Wiring { root, binary, user_wide: false, env: &env };
    crate::system::files::make_private_folder(&root.join(".rethread")).unwrap();
    let launch = || OPENCODE.launch(&Launch { wiring, prompt: "Go", session: None, options: &[] });
    let settings = format!("{:?}", Vec::from_iter(launch().command.get_envs()));
    assert!(launch().hooked && settings.contains("theirs") && settings.contains("plugin.js"));

    OPENCODE.wire(&wiring).unwrap().edits.iter().for_each(|edit| edit.apply().unwrap());
    let path = root.join(".opencode/plugins/rethread.js");
    assert!(fs::read_to_string(&path).unwrap().contains(r#"BINARY = "/a \"b\"/rethread";"#));
    assert!(launch().hooked && launch().command.get_envs().len() == 0);
}

#[test]
fn an_image_alone_is_a_message_and_an_outside_tool_gives_its_result() {
    let mut image = prompt("a", 1, "");
    image["parts"] = json!([{"id": "p", "type": "file", "url": "data:image/png;base64,YWJj"}]);
    let state =
        |output: Value| json!({"status": "completed", "input": {"to": "ops"}, "output": output});
    let mut posts = answer("b", 2, None);
    posts["parts"] =
        json!([{"id": "q", "type": "tool", "tool": "chat_post", "state": state(json!("Sent."))}]);
    let reports = History::of(&[image, posts]).read_on();
    assert!(matches!(reports[0], Report::Event(Event::Prompt(_))));
    let label = r#"Other { label: "chat_post to=\"ops\"" }"#;
    assert_eq!(story(&reports), ["attached png", label, "Succeeded Sent."]);
    let part =
        json!({"tool": "chat_post", "state": state(json!({"content": [{"text": "Sent."}]}))});
    assert_eq!(
        story(&hook(json!({"event": "result", "part": part})).unwrap().1),
        ["Succeeded Sent."]
    );
}

#[test]
fn the_plugin_of_the_first_release_is_found_updated_and_removed() {
    let (scratch, env) = (tempfile::tempdir().unwrap(), Env::of(&[]));
    let (root, binary) = (scratch.path(), Path::new("/bin/rethread"));
    let wiring = Wiring { root, binary, user_wide: false, env: &env };
    let opening = "// Written by `rethread init`, and removed by `rethread uninstall`.
// Forwards OpenCode's events to `rethread hook opencode`, and applies the replies.

const BINARY = \"/old/rethread\";
";
    let path = put(root.join(".opencode/plugins/rethread.js"), opening);
    assert_eq!(OPENCODE.installed(&wiring)[0].binary, Some("/old/rethread".into()));
    assert_eq!(OPENCODE.wire(&wiring).unwrap().edits[0].path, path);
    OPENCODE.unwire(&wiring).unwrap().iter().for_each(|edit| edit.apply().unwrap());
    assert!(!path.exists());
}

#[test]
fn kilo_and_opencode_each_have_only_their_own_sessions() {
    let history = History::of(&[]);
    let data = history.scratch.path();
    let count = |variables: &[(&str, &str)]| {
        let env = Env::of(&[&[("XDG_DATA_HOME", data.to_str().unwrap())], variables].concat());
        [&OPENCODE, &KILO].map(|host| host.all_transcripts(&mut Default::default(), &env).len())
    };
    let path = history.transcript.path.to_str().unwrap();
    assert_eq!([count(&[]), count(&[("OPENCODE_DB", path)])], [[1, 0]; 2]);
    assert_eq!(count(&[("KILO_DB", path), ("OPENCODE_DB", "none")]), [0, 1]);
}
