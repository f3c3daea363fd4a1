//! The picker, in a tmux window of 80 × 24.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use console::measure_text_width;
use rethread::system::env::Env;
use serde_json::json;

use crate::menu::install;
use crate::support::{Sandbox, assert_holds, assert_lacks, finish};

/// A window on a tmux server of its own, which ends when this is dropped.
struct Screen<'a>(&'a Sandbox, tempfile::TempDir);

impl<'a> Screen<'a> {
    fn open(project: &'a Sandbox, folder: &Path, line: &str) -> Self {
        let screen = Self(project, tempfile::tempdir().unwrap());
        let script = format!("{line}; echo \"[exit $?]\"; exec cat");
        let window = ["new-session", "-d", "-x", "80", "-y", "24", "-c", folder.to_str().unwrap()];
        screen.tmux(&[&window[..], &["sh", "-c", &script]].concat());
        screen
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut command = self.0.command(Env::current().which("tmux").unwrap().to_str().unwrap());
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.1.path().join("tmux"));
        finish(command.env("LANG", "C.UTF-8").args(arguments), "").stdout
    }

    /// What the window shows, once that holds all of `texts`.
    #[track_caller]
    fn showing(&self, texts: &[&str]) -> String {
        let began = Instant::now();
        loop {
            let shown = self.tmux(&["capture-pane", "-pJ"]);
            if texts.iter().all(|text| shown.contains(text)) && !shown.contains("reading…") {
                return shown;
            }
            assert!(began.elapsed() < Duration::from_secs(40), "no {texts:?} in:\n{shown}");
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    fn keys(&self, keys: &[&str]) -> &Self {
        self.tmux(&[&["send-keys"], keys].concat());
        self
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

fn crash(project: &Sandbox, name: &str, requests: &[&str]) {
    let mut session = project.session(name);
    for request in requests {
        session.prompt(request);
        session.stop(&format!("Noted, for {name}."));
    }
    session.prompt("Write it now.");
    session.write(&format!("{name}.py"), "one\ntwo\n");
    session.kill();
}

fn three_tasks() -> Sandbox {
    let project = Sandbox::new();
    for (name, requests) in [
        ("search", &["Speed up table.search with an index"][..]),
        ("export", &["Write the exporter", "Use semicolons in the relatório"]),
        ("login", &["Fix the login form"]),
    ] {
        crash(&project, name, requests);
    }
    project
}

#[test]
fn typing_filters_by_title_and_by_what_was_said_and_enter_opens_the_menu() {
    let project = three_tasks();
    let screen = Screen::open(&project, &project.root, "rethread");
    screen.showing(&["3 of 3", "crashed", "main", "claude", "Write it now.", "login.py  +2 -0"]);
    for (query, title) in [
        ("index srch", "Speed up"),
        ("relatorio", "Write the exporter"),
        ("LOGIN", "Fix the login"),
        ("semicolans", "Write the exporter"),
    ] {
        screen.keys(&["C-u", query]).showing(&[query, "1 of 3", title]);
    }
    screen.keys(&["zzz"]).showing(&["No task matches"]);
    screen.keys(&["Enter", "BSpace", "BSpace", "BSpace"]).showing(&["export.py  +2 -0"]);
    assert_lacks(&screen.keys(&["Enter"]).showing(&["[4] Discard", "export.py"]), &["STATE"]);
}

#[test]
fn marked_tasks_are_discarded_after_a_yes_and_escape_changes_nothing() {
    let project = three_tasks();
    let open = || project.json(&["list"])["tasks"].as_array().unwrap().len();
    let line = "rethread; echo \"left $?\"; read _; rethread; read _; rethread; rethread";
    let screen = Screen::open(&project, &project.root, line);
    screen.showing(&["3 of 3"]);
    screen.keys(&["C-a"]).showing(&["the 3 marked"]);
    screen.keys(&["Escape"]).showing(&["left 130"]);
    screen.keys(&["Enter"]).showing(&["3 of 3"]);
    screen.keys(&["C-d"]).showing(&["Fix the login form", "[y/N]"]);
    screen.keys(&["n", "Enter"]).showing(&["Nothing was discarded"]);
    assert_eq!(open(), 3);
    screen.keys(&["Enter"]).showing(&["3 of 3"]);
    screen.keys(&["Tab", "Down", "Tab", "C-d"]).showing(&["Speed up", "[y/N]"]);
    // The cache still lists three tasks, and the one that is left gets the plain menu all the same.
    screen.keys(&["y", "Enter"]).showing(&["[4] Discard", "export.py"]);
    assert_eq!(open(), 1);
}

#[test]
fn resume_has_the_user_pick_among_tasks_that_fit_equally() {
    let project = Sandbox::new();
    for number in 1..=30 {
        project.ok(&["save", "--new", "--objective", &format!("Job {number}."), "--next", "Begin"]);
    }
    let screen = Screen::open(&project, &project.root, "rethread resume --print");
    assert_lacks(&screen.showing(&["30 of 30", "Job 30."]), &["Job 1."]);
    assert_lacks(&screen.keys(&["End"]).showing(&["Job 1."]), &["Job 30."]);
    screen.keys(&["Up", "Enter"]).showing(&["> Job 2.", "End of brief"]);
}

/// A clone that rethread has never seen, where a session wrote a file and was cut off.
fn unwired(project: &Sandbox, name: &str, request: &str) -> PathBuf {
    let folder = project.beside(name);
    project.sh(&format!("git clone -q . '{}'", folder.display()));
    let file = folder.join(format!("{name}.py"));
    fs::write(&file, "one\ntwo\n").unwrap();
    let input = json!({"file_path": file, "content": "one\ntwo\n"});
    let messages = [
        ("user", json!(request)),
        ("assistant", json!([{"type": "tool_use", "id": "1", "name": "Write", "input": input}])),
        ("user", json!([{"type": "tool_result", "tool_use_id": "1", "content": "Written."}])),
    ];
    let line = |(number, (kind, content))| {
        let record = json!({
            "type": kind, "uuid": format!("{name}-{number}"), "sessionId": name, "cwd": folder,
            "timestamp": jiff::Timestamp::now().to_string(), "message": {"content": content},
        });
        format!("{record}\n")
    };
    let flat = folder.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let history = project.home.join(".claude/projects").join(flat);
    fs::create_dir_all(&history).unwrap();
    let lines: String = messages.into_iter().enumerate().map(line).collect();
    fs::write(history.join(format!("{name}.jsonl")), lines).unwrap();
    folder
}

#[test]
fn outside_a_project_it_covers_all_and_opens_the_agent_in_the_tasks_folder() {
    let project = Sandbox::new();
    install(&project, "claude");
    fs::write(project.home.join("bin/claude"), "#!/bin/sh\necho \"opened in $(pwd)\"\n").unwrap();
    let atlas = unwired(&project, "atlas", "Draw the map");
    let ledger = unwired(&project, "ledger", "Sum the columns");
    fs::remove_dir_all(unwired(&project, "sketch", "Try an idea")).unwrap();
    assert_holds(&project.ok(&["--all-projects"]), &["Draw the map", "Sum the columns"]);
    let screen = Screen::open(&project, &project.root, "rethread --all-projects");
    screen.showing(&["PROJECT", "3 of 3", "Draw the map", "ledger.py  +2 -0", "folder gone"]);
    screen.keys(&["sketch"]).showing(&["1 of 3", "deleted or moved"]);
    screen.keys(&["Enter", "C-u", "atlas"]).showing(&["1 of 3", "atlas.py  +2 -0"]);
    screen.keys(&["C-c"]).showing(&["[exit 130]"]);
    assert!([&atlas, &ledger].iter().all(|folder| !folder.join(".git/rethread").exists()));

    let screen = Screen::open(&project, &project.home, "rethread");
    screen.showing(&["3 of 3"]);
    screen.keys(&["map", "Enter"]).showing(&["Project:", "Draw the map", "[4] Discard"]);
    screen.keys(&["Enter"]).showing(&["Continue how?"]);
    screen.keys(&["Enter"]).showing(&[&format!("opened in {}", atlas.display())]);
}

#[test]
fn recorded_text_stays_in_its_cell_in_both_languages_and_with_no_colour() {
    for (language, heading, hints) in
        [("en", "STATE", "Ctrl-D discards"), ("pt", "ESTADO", "Ctrl-D descarta")]
    {
        let project = Sandbox::new();
        let titles = [
            "导出所有的数据 🙂 ".repeat(30),
            "Wipe\x1b[2J\x1b[H\x1b[31m\x1b]0;title\x07 the\u{9b}5A screen".to_owned(),
            "Two\r\nlines\tand \u{202e}a reversal\u{2028}with e\u{301}\u{301} too".to_owned(),
            "x".repeat(3000),
        ];
        for title in &titles {
            project.ok(&["save", "--new", "--objective", title, "--next", "Begin"]);
        }
        let line = format!("NO_COLOR=1 RETHREAD_LANG={language} rethread");
        let screen = Screen::open(&project, &project.root, &line);
        screen.showing(&[heading, hints, "Two lines and a reversal"]);
        for previewed in ["xxxx", "Two lines", "Wipe", "导出"] {
            let label = if language == "en" { "You       " } else { "Você      " };
            let shown = screen.showing(&[&format!("{label}{previewed}"), hints]);
            let lines: Vec<_> = shown.lines().collect();
            assert_holds(lines[1], &[heading]);
            assert_holds(lines[23], &[hints]);
            let column = |(line, start): (&&str, &str)| {
                measure_text_width(&line[..line.find(start).expect(line)])
            };
            let starts = lines[2..6].iter().zip(["xxxx", "Two", "Wipe", "导出"]).map(column);
            assert!(starts.clone().min() == starts.max(), "{shown}");
            assert!(lines[6].trim().is_empty(), "{shown}");
            assert_lacks(&shown, &["\u{202e}"]);
            assert_lacks(
                &screen.tmux(&["capture-pane", "-pe"]),
                &["\x1b[38", "\x1b[31", "\x1b[33"],
            );
            screen.keys(&["Down"]);
        }
        for (columns, rows) in [("3", "2"), ("36", "15"), ("200", "50")] {
            screen.tmux(&["resize-window", "-x", columns, "-y", rows]);
            screen.keys(&["Up"]).showing(&[">"]);
        }
        screen.showing(&[heading, hints, "Two lines and a reversal"]);
    }
}
