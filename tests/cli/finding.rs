//! Titles, filters, words for a task, and all projects at once.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::system::set_mode;
use crate::support::{Sandbox, assert_holds, assert_lacks};

fn column(listing: &Value, key: &str) -> Value {
    let rows = listing.get("tasks").unwrap_or(&listing["hits"]);
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn repository(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.sh(&format!("git clone -q . '../{name}'"));
    sandbox.root.with_file_name(name)
}

/// A session that no hook has seen.
struct Unwired {
    path: PathBuf,
    folder: PathBuf,
    day: u32,
}

impl Unwired {
    /// It is cut off in its first turn.
    fn begin(sandbox: &Sandbox, folder: &Path, day: u32, prompt: &str) -> Self {
        let name = folder.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let history = sandbox.home.join(".claude/projects").join(name);
        fs::create_dir_all(&history).unwrap();
        let path = history.join(format!("session-{day}.jsonl"));
        Self { path, folder: folder.to_owned(), day }.asked(prompt)
    }

    fn asked(self, prompt: &str) -> Self {
        self.message("user", json!({"role": "user", "content": prompt}))
    }

    fn answered(self, text: &str) -> Self {
        let content = json!([{"type": "text", "text": text}]);
        let message = json!({"role": "assistant", "content": content, "stop_reason": "end_turn"});
        self.message("assistant", message)
    }

    fn message(self, kind: &str, message: Value) -> Self {
        let number = fs::read_to_string(&self.path).unwrap_or_default().lines().count();
        let record = json!({
            "type": kind, "message": message, "cwd": self.folder, "gitBranch": format!("b{}", self.day),
            "uuid": format!("{}-{number}", self.day),
            "parentUuid": number.checked_sub(1).map(|parent| format!("{}-{parent}", self.day)),
            "timestamp": format!("2025-01-{:02}T12:00:{number:02}Z", self.day),
        });
        self.record(record)
    }

    fn record(self, record: Value) -> Self {
        let earlier = fs::read_to_string(&self.path).unwrap_or_default();
        fs::write(&self.path, format!("{earlier}{record}\n")).unwrap();
        self
    }
}

fn from_home(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.json(&[&["-C", sandbox.home.to_str().unwrap()], arguments].concat())
}

fn cached(sandbox: &Sandbox, text: &str) -> String {
    sandbox.sh(&format!("grep -rl '{text}' ~/.cache/rethread || true"))
}

#[test]
fn outside_a_project_all_are_covered_with_unfinished_work_first_and_no_store_is_made() {
    let sandbox = Sandbox::new();
    let (shop, blog) = (repository(&sandbox, "shop"), repository(&sandbox, "blog"));
    let cut_off = Unwired::begin(&sandbox, &shop, 1, "Port the exporter");
    Unwired::begin(&sandbox, &blog, 2, "Explain the feed").answered("The exporter makes it.");
    sandbox.ok(&["save", "--objective", "Known only to a store", "--next", "Go on"]);
    for _warm in [false, true] {
        let listing = from_home(&sandbox, &["list"]);
        assert_eq!(
            column(&listing, "title"),
            json!(["Known only to a store", "Port the exporter", "Explain the feed"])
        );
        assert_eq!(column(&listing, "project"), json!([sandbox.root, shop, blog]));
        assert_eq!(listing, sandbox.json(&["list", "--all-projects"]));
        assert_eq!(
            column(&from_home(&sandbox, &["status"]), "project"),
            json!([sandbox.root, shop])
        );
        assert_eq!(
            column(&from_home(&sandbox, &["search", "exporter"]), "project"),
            json!([blog, shop])
        );
    }
    assert_eq!(column(&sandbox.json(&["list"]), "project"), json!([sandbox.root]));
    assert_holds(
        &sandbox.ok(&["status", "--all-projects"]),
        &["shop", "b1", "claude", "2025-01-01"],
    );
    assert_eq!(sandbox.sh("find ../shop ../blog -name '*rethread*'"), "");
    assert_eq!(sandbox.sh("find ~/.cache/rethread -perm /077"), "");

    // Each kind of change shows at once: a transcript grows, one appears, and a journal grows.
    cut_off.answered("Ported to zig.");
    let added = Unwired::begin(&sandbox, &blog, 3, "Fix the feed");
    sandbox.ok(&["discard"]);
    assert_eq!(column(&from_home(&sandbox, &["status"]), "title"), json!(["Fix the feed"]));
    assert_eq!(column(&from_home(&sandbox, &["search", "zig"]), "project"), json!([shop]));
    fs::remove_file(added.path).unwrap();
    assert_eq!(column(&from_home(&sandbox, &["status"]), "title"), json!([]));
}

#[test]
fn a_folder_without_git_is_a_project_once_a_session_has_run_in_it() {
    let sandbox = Sandbox::without_git();
    let other = sandbox.root.with_file_name("other");
    fs::create_dir(&other).unwrap();
    Unwired::begin(&sandbox, &other, 1, "Over there");
    assert_eq!(column(&sandbox.json(&["list"]), "title"), json!(["Over there"]));
    Unwired::begin(&sandbox, &sandbox.root, 2, "Right here");
    assert_eq!(column(&sandbox.json(&["list"]), "title"), json!(["Right here"]));
}

#[test]
fn a_process_that_dies_shows_although_no_file_has_changed() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session("a");
    session.prompt("Port the exporter");
    assert_eq!(column(&sandbox.json(&["status"]), "state"), json!(["running"]));
    assert_eq!(column(&from_home(&sandbox, &["status"]), "state"), json!(["running"]));
    session.kill();
    assert_eq!(column(&from_home(&sandbox, &["status"]), "cause"), json!(["crash"]));
}

#[test]
fn a_project_that_is_gone_or_damaged_is_marked_and_costs_only_itself() {
    let sandbox = Sandbox::new();
    let names = ["deleted", "moved", "newer", "locked", "fine\u{1b}[2J"];
    for (day, name) in (1..).zip(names) {
        let prompt = format!("Work in\n{name}\u{202e}");
        Unwired::begin(&sandbox, &repository(&sandbox, name), day, &prompt);
    }
    sandbox
        .sh("rethread -C ../moved list && mv ../moved ../arrived && rethread -C ../arrived list");
    sandbox.sh(
        "rm -rf ../deleted && rethread -C ../newer list && echo 99 > ../newer/.git/rethread/format",
    );
    let locked = sandbox.root.with_file_name("locked");
    set_mode(&locked, 0o000).unwrap();
    // Root may read any folder.
    let as_locked = if fs::read_dir(&locked).is_ok() { "present" } else { "unreadable" };
    let (listing, table) =
        (from_home(&sandbox, &["list"]), sandbox.ok(&["list", "--all-projects"]));
    set_mode(&locked, 0o700).unwrap();
    let folder_of = |name: &str| {
        let tasks = listing["tasks"].as_array().unwrap().iter();
        let there = tasks.filter(|task| task["project"].as_str().unwrap().ends_with(name));
        Value::from_iter(there.map(|task| task["folder"].clone()))
    };
    assert_eq!(
        ["deleted", "moved", "arrived", "locked", names[4]].map(folder_of),
        [json!(["missing"]), json!([]), json!(["present"]), json!([as_locked]), json!(["present"])]
    );
    assert_holds(&table, &["[folder missing] Work in deleted", "format 99", "Work in fine"]);
    assert_lacks(&table, &["\u{1b}", "\u{202e}"]);
}

#[test]
fn the_cache_is_masked_mends_itself_and_is_cleared_by_forget() {
    let sandbox = Sandbox::new();
    let secret = format!("ghp_{}", "aB3dE5gH7jK9".repeat(3));
    Unwired::begin(&sandbox, &sandbox.root, 1, &format!("Rotate zebra with {secret}"));
    let listing = from_home(&sandbox, &["list"]);
    assert_ne!(cached(&sandbox, "zebra"), "");
    assert_eq!(cached(&sandbox, &secret), "");
    sandbox
        .sh("find ~/.cache/rethread -type f -exec perl -e 'truncate $_, (-s) - 3 for @ARGV' {} +");
    sandbox.sh("cd ~/.cache/rethread/projects/* && touch .tmpNew && touch -t 202001010000 .tmpOld");
    assert_eq!(from_home(&sandbox, &["list"]), listing);
    assert_eq!(sandbox.sh("cd ~/.cache/rethread/projects/* && ls -d .tmp*"), ".tmpNew\n");
    sandbox.ok(&["forget", listing["tasks"][0]["id"].as_str().unwrap()]);
    assert_eq!(cached(&sandbox, "zebra"), "");
    assert_eq!(column(&from_home(&sandbox, &["list", "--all"]), "id"), json!([]));
    std::fs::remove_dir_all(&sandbox.root).unwrap();
    let mut list = sandbox.command(crate::support::BINARY);
    let listed =
        crate::support::finish(list.current_dir(&sandbox.home).args(["list", "--all"]), "");
    assert_lacks(&listed.success(), &["zebra"]);
    std::fs::create_dir(&sandbox.root).unwrap();
    assert_eq!(cached(&sandbox, "zebra"), "");
}

#[test]
fn a_title_is_the_saved_objective_else_the_hosts_else_the_opening_request() {
    let sandbox = Sandbox::new();
    let title = || sandbox.json(&["list"])["tasks"][0]["title"].clone();
    let session = Unwired::begin(&sandbox, &sandbox.root, 1, "Add a CSV export");
    let session = session.answered("And JSON?").asked("yes do that too");
    assert_eq!(title(), "Add a CSV export");
    let made_up = |text| json!({"type": "ai-title", "aiTitle": text, "sessionId": "session-1"});
    let session = session.record(made_up("Export formats"));
    assert_eq!(title(), "Export formats");
    let named = json!({"type": "custom-title", "customTitle": "exports", "sessionId": "session-1"});
    session.record(named).record(made_up("Something else"));
    assert_eq!(title(), "exports");
    let id = sandbox.task()["id"].as_str().unwrap().to_owned();
    sandbox.ok(&["save", &id, "--objective", "Ship the exports", "--next", "Test them"]);
    assert_eq!(title(), "Ship the exports");
}

#[test]
fn lists_are_filtered_by_time_host_and_branch() {
    let sandbox = Sandbox::new();
    Unwired::begin(&sandbox, &sandbox.root, 1, "First");
    Unwired::begin(&sandbox, &sandbox.root, 9, "Second");
    for coverage in [&["list"][..], &["list", "--all-projects"]] {
        let titles = |flags: &[&str]| column(&sandbox.json(&[coverage, flags].concat()), "title");
        assert_eq!(titles(&["--since", "2025-01-05"]), json!(["Second"]));
        assert_eq!(titles(&["--since", "2025-01-01T13:00:00Z"]), json!(["Second"]));
        assert_eq!(titles(&["--since", "5000w", "--host", "Claude"]), json!(["Second", "First"]));
        assert_eq!(titles(&["--branch", "b1"]), json!(["First"]));
        for none in [["--since", "yesterday"], ["--since", "3 days"], ["--host", "codex"]] {
            assert_eq!(titles(&none), json!([]));
        }
    }
    for wrong in [["list", "--since", "soon"], ["list", "--host", "clod"]] {
        assert_eq!(sandbox.run(&wrong).code, 2);
    }
}

#[test]
fn words_in_any_order_find_a_task_and_two_that_fit_are_both_named() {
    let sandbox = Sandbox::new();
    let ask = |session, text: &str| sandbox.crash(session, |it| drop(it.prompt(text)));
    let indexed = ask("a", "speed up table.search with an index");
    let paged = ask("b", "Page the search results");
    for words in [&["index search"][..], &["INDEX", "search"]] {
        let with = |command| sandbox.json(&[&[command], words].concat());
        assert_eq!(column(&with("search"), "task"), json!([indexed]));
        assert_eq!(with("review")["task"], indexed);
    }
    assert_holds(&sandbox.run(&["resume", "search", "--print"]).failure(), &[&indexed, &paged]);
    assert_holds(&sandbox.run(&["discard", "index", "zebra"]).failure(), &["no task"]);
    assert_eq!(sandbox.json(&["restart", "results", "page", "--yes"])["action"], "restart");
    assert_eq!(sandbox.json(&["discard", "results", "page"])["task"], paged);
    assert_eq!(sandbox.json(&["resume", "search"])["task"], indexed);
}
