//! The pure parts: hiding paths, and reading whatever arrives.

use std::path::PathBuf;

use serde_json::json;

use super::unpack::{ReceivedFile, Unpacker};
use super::wire::{FileKind, FileName};
use super::{Erasures, LocalPaths};
use crate::model::id::TaskId;
use crate::store::Store;

#[test]
fn paths_are_hidden_and_other_text_is_not() {
    let local_paths =
        LocalPaths::new([PathBuf::from("/home/dev/my app")], Some("/home/dev".into()));
    for (text, hidden) in [
        ("cd '/home/dev/my app' && cat /home/dev/my app/a.rs", "cd '.' && cat ./a.rs"),
        ("at file:///home/dev/x.js:3, in /home/dev.", "at file://~/x.js:3, in ~."),
        ("\u{1b}[1m/home/dev/x", "\u{1b}[1m~/x"),
        ("ls /home/developer /Users/other/notes.md", "ls …/developer …/other/notes.md"),
        (
            "cc -I/usr/local/include PATH=/usr/bin:/opt/x/bin",
            "cc -I…/local/include PATH=…/bin:…/x/bin",
        ),
        ("~/.claude/projects/-home-dev-my-app/a", "~/.claude/projects/-…/a"),
    ] {
        assert_eq!(local_paths.hide(text), hidden);
    }
    let plain = "GET /api/users 2>/dev/null https://example.com/usr/x src/tmp/a é/ção 1/2 // x";
    assert_eq!(local_paths.hide(plain), plain);
}

#[test]
fn a_task_file_that_is_cut_or_mutated_is_refused_or_folds() {
    let task = TaskId::parse("0123abcd").unwrap();
    let events = [
        json!({"prompt": {"turn": "1", "author": "user", "text": "Add a greeting"}}),
        json!({"call": {"id": "1", "effect": "step", "writes": [{"path": "a/b", "kind": "edit", "version": "absent"}]}}),
        json!({"task": {"task": task, "act": {"saved": {"objective": "Greet", "asks": ["May I"]}}}}),
    ];
    let records = events.map(|event| json!({"seq": 50, "at": 50, "v": 1, "event": event}));
    let slice = json!({"host": "claude", "alias": "0".repeat(16), "joined": 50, "running": true, "records": records});
    let whole = json!({"v": 1, "task": task, "person": "Tester", "slices": [slice]}).to_string();
    let scratch = tempfile::tempdir().unwrap();
    let root = &scratch.path().canonicalize().unwrap();
    let (store, key) = (&Store::open(root.join("store")).unwrap(), &task.key());
    let (erasures, now) = (&Erasures::default(), crate::system::now());
    let unpacker = Unpacker { store, root, erasures, local: [].into(), machine: "here", now };
    let is_refused = |content: Vec<u8>| {
        let name = FileName { key, epoch: 0, kind: FileKind::Task };
        unpacker
            .unpack(key, &[ReceivedFile { machine: "there", path: "", name, content }])
            .unwrap()
            .retry
    };
    assert!(!is_refused(whole.clone().into()));
    crate::testing::mutations(&whole, |mutated| {
        is_refused(mutated.to_vec());
        assert_eq!(store.replay().unwrap().ledger.tasks.keys().collect::<Vec<_>>(), [&task]);
    });
    for at in 0..whole.len() {
        assert!(is_refused(whole.as_bytes()[..at].to_vec()));
        let mut mutated = whole.clone().into_bytes();
        mutated[at] = b"9/-.\xff"[at % 5];
        is_refused(mutated);
        assert_eq!(store.replay().unwrap().ledger.tasks.keys().collect::<Vec<_>>(), [&task]);
    }
}
