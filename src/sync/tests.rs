//! The pure parts: hiding paths, and reading whatever arrives.

use std::path::PathBuf;

use serde_json::json;

use super::path_check::{Objection, PathCheck};
use super::unpack::{ReceivedFile, Unpacker};
use super::wire::{FileKind, FileName};
use super::{Erasures, LocalPaths};
use crate::model::id::TaskId;
use crate::model::names::{Flaw, NameRules, System};
use crate::model::path::ProjectPath;
use crate::store::Store;
use crate::system::files::resolve;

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
fn a_folder_is_hidden_under_the_name_that_macos_links_to_it() {
    let local_paths = LocalPaths::new([PathBuf::from("/private/tmp/app")], None);
    assert_eq!(local_paths.hide("cp /tmp/app/a /private/tmp/app/b"), "cp ./a ./b");
}

#[test]
fn the_paths_of_windows_are_hidden_in_each_of_their_spellings() {
    let roots = [r"C:\Users\dev\my app", r"\\server\share\work"].map(PathBuf::from);
    let local_paths = LocalPaths::new(roots.into_iter().chain([r"E:\".into()]), None);
    for (text, hidden) in [
        (r"cd 'C:\Users\dev\my app'; type c:\users\DEV\my app\a.rs", r"cd '.'; type .\a.rs"),
        (r#"{"cwd": "C:\\Users\\dev\\my app\\src"}"#, r#"{"cwd": ".\\src"}"#),
        (r"C:/Users/dev/my app/a /c/Users/dev/my app/b \\?\C:\Users\dev\my app", "./a ./b ."),
        (r"/mnt/c/Users/dev/my app/a \\server\share\work\b", r"./a .\b"),
        (r"C:\Users\dev\my apple /c/Users/other/x", r"~…\my apple ~…/x"),
        (r"D:\clients\acme\plan.md file:///D:/clients/x", r"…\acme\plan.md file:///…/x"),
        (r".claude\projects\C--Users-dev-my-app\a", r".claude\projects\-…\a"),
    ] {
        assert_eq!(local_paths.hide(text), hidden);
    }
    let plain = r"GET /r/rust/wiki https://example.com/c/b/c src/a/b/c note:\n a:b 1/2";
    assert_eq!(local_paths.hide(plain), plain);
}

#[test]
fn a_name_that_cannot_exist_on_a_system_is_refused_there() {
    let scratch = tempfile::tempdir().unwrap();
    let root = &resolve(scratch.path());
    std::fs::create_dir(root.join("src")).unwrap();
    std::fs::write(root.join("src/Ação.md"), "").unwrap();
    let on = |system| PathCheck::under(root, NameRules { system, ignores_case: true });
    let flawed = |flaw| Some(Objection::Flawed(flaw));
    let clash = |path: &str| Some(Objection::Clash(path.into()));
    for (system, path, objection) in [
        (System::Windows, "C:/Windows/x", flawed(Flaw::Character(':'))),
        (System::Windows, r"src\..\..\x", flawed(Flaw::Character('\\'))),
        (System::Windows, r"\\server\share/x", flawed(Flaw::Character('\\'))),
        (System::Windows, ".git./hooks/x", flawed(Flaw::Ending)),
        (System::Windows, "git~1/hooks/x", flawed(Flaw::Reserved)),
        (System::Windows, "src/aux.c", flawed(Flaw::Reserved)),
        (System::Windows, "SRC/new.c", clash("src")),
        (System::MacOs, "src/ação.md", clash("src/Ação.md")),
        (System::MacOs, "src/Ac\u{327}a\u{303}o.md", flawed(Flaw::Decomposed)),
        (System::MacOs, ".GIT/config", Some(Objection::Stray)),
        (System::MacOs, "src/Ação.md", None),
        (System::Windows, "src/new/b.c", None),
    ] {
        assert_eq!(on(system).objection(&path.into()), objection, "{path}");
    }
    let paths = ["a.md", "A.md", "a.md", "lib/x", "Lib/y", "b.md"].map(ProjectPath::from);
    let clashes = on(System::MacOs).clashes_among(paths.iter());
    assert_eq!(Vec::from_iter(clashes.keys().cloned()), ["A.md", "Lib/y", "a.md", "lib/x"]);
    let exact = PathCheck::under(root, NameRules { system: System::Linux, ignores_case: false });
    assert!(exact.clashes_among(paths.iter()).is_empty());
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
