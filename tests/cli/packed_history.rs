//! Sessions that a host has archived, compressed, or written as one JSON document.

use std::fs;
use std::path::{Path, PathBuf};

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use sha2::{Digest, Sha256};

use crate::support::{Sandbox, assert_holds};

const ROLLOUT: &str = "rollout-2027-01-02T07-20-48-01a2d545-c1aa-7552-b310-d7968030d584.jsonl";

fn recording(project: &Sandbox, name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/hosts").join(name);
    fs::read_to_string(path)
        .unwrap()
        .replace("/home/dev/project", &project.root.to_str().unwrap().replace('\\', "/"))
}

fn put(project: &Sandbox, in_home: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = project.home.join(in_home);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

fn compressed(text: &str) -> Vec<u8> {
    compress_to_vec(text.as_bytes(), CompressionLevel::Fastest)
}

fn log(project: &Sandbox) -> Vec<String> {
    let tasks = project.json(&["list", "--all"]);
    let [task] = &tasks["tasks"].as_array().unwrap()[..] else { panic!("{tasks}") };
    let log = project.json(&["log", task["id"].as_str().unwrap()]);
    log["events"].as_array().unwrap().iter().map(|event| event["text"].to_string()).collect()
}

#[test]
fn a_codex_session_is_the_same_task_as_it_is_compressed_archived_and_continued() {
    let plain = Sandbox::new();
    let dated = format!(".codex/sessions/2027/01/02/{ROLLOUT}");
    put(&plain, &dated, recording(&plain, "codex/normal.transcript.jsonl"));
    let expected = log(&plain);
    assert!(expected.len() > 2, "{expected:?}");

    let project = Sandbox::new();
    let whole = recording(&project, "codex/normal.transcript.jsonl");
    let half: String = whole.split_inclusive('\n').take(whole.lines().count() / 2).collect();
    let packed = put(&project, &format!("{dated}.zst"), compressed(&half));
    assert!(log(&project).len() < expected.len());
    fs::remove_file(packed).unwrap();
    put(&project, &format!(".codex/archived_sessions/{ROLLOUT}.zst"), compressed(&whole));
    assert_eq!(log(&project), expected);
    put(&project, &format!(".codex/archived_sessions/{ROLLOUT}"), &whole);
    assert_eq!(log(&project), expected);
}

#[test]
fn a_compressed_session_that_is_damaged_is_named_and_keeps_what_was_read() {
    let project = Sandbox::new();
    let whole = compressed(&recording(&project, "codex/normal.transcript.jsonl"));
    let name = format!(".codex/archived_sessions/{ROLLOUT}.zst");
    put(&project, &name, &whole);
    let expected = log(&project);
    put(&project, &name, &whole[..whole.len() / 2]);
    assert_holds(&project.json(&["status"])["problems"].to_string(), &[ROLLOUT]);
    assert_eq!(log(&project), expected);
}

#[test]
fn an_older_gemini_session_is_found_by_its_folders_digest_and_counts_once_when_resumed() {
    let project = Sandbox::new();
    let document = recording(&project, "gemini/older.session.json");
    let digest = hex::encode(Sha256::digest(project.root.to_str().unwrap()));
    put(&project, ".gemini/tmp/0123/chats/session-other.json", document.replace("baa9", "0000"));
    let saved_on_windows = format!("\u{feff}{}", document.replace('\n', "\r\n"));
    put(&project, &format!(".gemini/tmp/{digest}/chats/session-1.json"), saved_on_windows);
    let before = log(&project);
    let brief = project.ok(&["show"]);
    assert_holds(&brief, &["Never touch README.md.", "\"sh greet.sh\": exit 0", "\n> helo\n"]);
    assert_holds(&brief, &["grep hello\": failed with exit 1", "It prints helo."]);

    // A newer release copies the project's folder, and goes on in a file with a record on each line.
    let mut header: serde_json::Value = serde_json::from_str(&document).unwrap();
    let messages = header.as_object_mut().unwrap().remove("messages").unwrap();
    let more = serde_json::json!({"id": "new", "type": "user", "content": "Now in French.",
        "timestamp": "2027-01-04T02:00:00Z"});
    let records = [&header].into_iter().chain(messages.as_array().unwrap()).chain([&more]);
    let lines: String = records.map(|record| format!("{record}\n")).collect();
    put(&project, ".gemini/tmp/project/.project_root", project.root.to_str().unwrap());
    put(&project, ".gemini/tmp/project/chats/session-1.json", &document);
    put(&project, ".gemini/tmp/project/chats/session-1.jsonl", lines);
    assert_eq!(log(&project), [before, vec!["\"Now in French.\"".into()]].concat());
}
