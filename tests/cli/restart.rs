//! Restart and discard, and `undo` of either.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rethread::model::id::BlobId;
use rethread::system::files::Stamp;
use serde_json::{Value, json};

use crate::support::system::{set_mode, symlink};
use crate::support::{Sandbox, Session, assert_holds, assert_lacks};

const RESTART: [&str; 4] = ["resume", "--choice", "restart", "--yes"];

fn attempt(project: &Sandbox, work: impl FnOnce(&mut Session)) {
    let mut session = project.session("first");
    session.prompt("Write the exporter. Never use tabs.");
    work(&mut session);
    session.kill();
}

fn restart(project: &Sandbox, more: &[&str]) -> Value {
    project.json(&[&RESTART, more].concat())["restart"].clone()
}

/// Every file and link, with its mode and content.
fn tree(project: &Sandbox) -> String {
    let walk = walkdir::WalkDir::new(&project.root).sort_by_file_name().into_iter();
    let walk = walk.filter_entry(|it| it.file_name() != ".git" && it.file_name() != ".rethread");
    let line = |path: &std::path::Path| {
        let content =
            fs::read_link(path).map_err(|_| fs::read(path).map(|it| BlobId::of(&it)).ok());
        format!("{path:?} {:o} {content:?}\n", Stamp::of(path).unwrap().mode)
    };
    walk.flatten().filter(|it| !it.file_type().is_dir()).map(|it| line(it.path())).collect()
}

/// And that `undo` then brings back the tree as it is now.
#[track_caller]
fn assert_restart_gives(project: &Sandbox, before: &str) {
    let after = tree(project);
    restart(project, &[]);
    assert_eq!(tree(project), before);
    project.ok(&["undo"]);
    assert_eq!(tree(project), after);
}

#[test]
fn it_goes_back_to_the_users_own_edits_and_keeps_the_request() {
    let project = Sandbox::new();
    project.sh("echo old > gone && git add . && git commit -qm More");
    project.sh("echo mine >> README.md && echo draft > notes");
    let before = tree(&project);
    attempt(&project, |session| {
        let todos = json!([{"content": "Export", "status": "completed"}]);
        session.call("TodoWrite", json!({"todos": todos}), |_| Ok(json!({"newTodos": todos})));
        session.edit("README.md", "mine", "theirs");
        session.write("notes", "replaced\n");
        session.write("src/new.py", "new\n");
        session.shell("rm gone");
    });
    let after = tree(&project);
    let refusal = project.run(&RESTART[..3]);
    assert_holds(&refusal.stdout, &["README.md", "src/new.py", "gone"]);
    assert_holds(&refusal.failure(), &["--yes"]);
    assert_eq!(tree(&project), after);

    project.ok(&RESTART);
    assert_eq!(tree(&project), before);
    assert!(!project.exists("src"));
    assert_eq!(project.task()["progress"]["done"], 0);
    assert_holds(&project.ok(&["show"]), &["Write the exporter. Never use tabs."]);

    project.ok(&["undo"]);
    assert_eq!(tree(&project), after);
    assert_eq!(project.task()["progress"]["done"], 1);
    assert_holds(&project.run(&["undo"]).failure(), &["nothing to undo"]);
}

#[test]
fn from_goes_back_to_before_that_request() {
    let project = Sandbox::new();
    attempt(&project, |session| {
        session.write("a", "one\n");
        session.stop("Written.");
        session.prompt("Now add a header to it.");
        session.write("a", "two\n");
        session.write("b", "two\n");
    });
    assert_holds(&project.run(&["resume", "--from", "3", "--yes"]).failure(), &["the task has 2"]);
    restart(&project, &["--from", "2"]);
    assert_eq!((project.read("a").as_str(), project.exists("b")), ("one\n", false));
    restart(&project, &[]);
    assert!(!project.exists("a"));
}

#[test]
fn what_someone_else_has_changed_is_left_alone_and_named() {
    let project = Sandbox::new();
    attempt(&project, |session| {
        session.write("between", "one\n");
        project.sh("echo mine >> between");
        session.edit("between", "one", "two");
        session.write("after", "one\n");
        session.write("plain", "one\n");
    });
    project.sh("echo mine >> after && echo mine > unrelated");
    let plan = restart(&project, &[]);
    assert_eq!(
        plan["kept"],
        json!([["after", "changed_by_others"], ["between", "changed_by_others"]])
    );
    assert_eq!(plan["removed"], json!(["plain"]));
    assert_eq!(project.sh("cat after between unrelated"), "one\nmine\ntwo\nmine\nmine\n");
}

#[test]
fn a_command_does_not_hide_what_the_user_changed_between_two_turns() {
    let project = Sandbox::new();
    project.write("test.sh", "true\n");
    attempt(&project, |session| {
        session.write("a", "one\n");
        session.stop("Written.");
        project.sh("echo mine >> a");
        session.prompt("Now rename it.");
        session.shell("sh test.sh");
        session.edit("a", "one", "two");
    });
    assert_holds(&project.run(&["done", "--commit"]).failure(), &["consent", "`a`"]);
    assert_eq!(restart(&project, &[])["kept"], json!([["a", "changed_by_others"]]));
    restart(&project, &["--from", "2"]);
    assert_eq!(project.read("a"), "one\nmine\n");
}

#[test]
fn what_a_check_made_goes_only_if_the_user_includes_it() {
    let project = Sandbox::new();
    project.sh(
        "echo 'echo x > made; echo x >> README.md' > test_all.sh && git add . && git commit -qm Gen",
    );
    project.sh("chmod 600 README.md");
    let before = tree(&project);
    attempt(&project, |session| drop(session.shell("sh test_all.sh")));
    assert_holds(&project.run(&["resume", "--include", "test_all.sh"]).failure(), &["not one of"]);
    // The user learns of them from a restart that has left them.
    let plan = restart(&project, &[]);
    assert_eq!(plan["kept"], json!([["README.md", "uncertain"], ["made", "uncertain"]]));
    assert!(project.exists("made"));
    restart(&project, &["--include", "made", "--include", "README.md"]);
    assert_eq!(tree(&project), before);
}

#[test]
fn commits_and_the_index_stay() {
    let project = Sandbox::new();
    attempt(&project, |session| {
        session.write("a", "one\n");
        session.shell("git add a && git commit -qm 'Add a'");
    });
    project.sh("echo staged > b && git add b");
    let git = || project.sh("git log --format=%H; git ls-files --stage");
    let before = git();
    assert_holds(&project.ok(&RESTART), &["Commits that stay", "Add a"]);
    assert_eq!(git(), before);
}

#[test]
fn modes_links_and_ignored_files_come_back() {
    let project = Sandbox::new();
    project.sh("echo local > .gitignore; echo run > run; chmod 750 run; ln -s run link");
    project.sh("git add . && git commit -qm More && echo mine > local && chmod 600 local");
    let before = tree(&project);
    attempt(&project, |session| {
        session.shell("uname");
        session.write("local", "replaced\n");
        session.write("link", "through the link\n");
        session.shell("rm link");
    });
    assert_restart_gives(&project, &before);
}

#[test]
fn a_credential_file_is_neither_copied_nor_touched() {
    let project = Sandbox::new();
    project.write(".env", "COLOUR=marigold\n");
    attempt(&project, |session| drop(session.edit(".env", "COLOUR", "SHADE")));
    assert_eq!(restart(&project, &[])["kept"], json!([[".env", "no_copy"]]));
    assert_eq!(project.read(".env"), "SHADE=marigold\n");
    assert_eq!(project.stored_lines("marigold"), "");
}

#[test]
fn undo_brings_back_a_file_that_took_a_folders_place() {
    let project = Sandbox::new();
    project.sh("mkdir thing && echo x > thing/x && git add . && git commit -qm Folder");
    let before = tree(&project);
    attempt(&project, |session| {
        session.shell("rm thing/x && rmdir thing");
        session.write("thing", "a file now\n");
    });
    assert_restart_gives(&project, &before);
}

#[test]
fn a_file_that_cannot_be_written_stops_no_other_and_is_not_retried() {
    let project = Sandbox::new();
    project.sh("mkdir a && echo x > a/x && git add . && git commit -qm Folder");
    attempt(&project, |session| {
        session.shell("rm a/x");
        session.write("b", "new\n");
    });
    project.sh("rmdir a && echo mine > a");
    assert_holds(&project.run(&RESTART).failure(), &["a/x", "could not be written"]);
    assert_eq!((project.read("a").as_str(), project.exists("b")), ("mine\n", false));
    project.sh("rm a");
    assert_eq!(project.json(&["status"])["problems"], json!([]));
    assert!(!project.exists("a"));
    project.ok(&["undo"]);
    assert_eq!(project.read("b"), "new\n");
}

#[test]
fn a_restart_that_was_killed_half_way_is_finished_by_the_next_command() {
    let project = Sandbox::new();
    attempt(&project, |session| {
        ["a", "b", "c"].into_iter().for_each(|it| drop(session.write(it, it)))
    });
    restart(&project, &[]);
    // As a kill after the first file leaves it: the act is recorded, and its end is not.
    project.sh("cd .git/rethread && sed -i '$d' journals/terminal*");
    project.sh("printf b > b && printf 'mine by now' > c");
    project.ok(&["status"]);
    assert_eq!((project.exists("b"), project.read("c").as_str()), (false, "mine by now"));
    project.ok(&["undo"]);
    assert_eq!(project.sh("cat a b c"), "abc");
    project.ok(&["restore", "c"]);
    assert_eq!(project.read("c"), "mine by now");
}

#[test]
fn undo_does_not_pull_files_from_under_a_running_agent() {
    let project = Sandbox::new();
    attempt(&project, |session| drop(session.write("a", "first\n")));
    restart(&project, &[]);
    let mut second = project.session("second");
    second.prompt("continue");
    second.write("a", "second\n");
    assert_holds(&project.run(&["undo"]).failure(), &["running", "second"]);
    second.kill();
    assert_holds(&project.ok(&["undo"]), &["rethread restore"]);
    assert_eq!(project.read("a"), "first\n");
    project.ok(&["restore", "a"]);
    assert_eq!(project.read("a"), "second\n");
}

#[test]
fn discard_leaves_the_tree_and_undo_brings_the_task_back() {
    let project = Sandbox::new();
    attempt(&project, |session| drop(session.write("a", "one\n")));
    let (task, before) = (project.task(), tree(&project));
    assert_eq!(project.json(&["resume", "--choice", "discard"])["action"], "discard");
    assert_eq!((project.task(), tree(&project)), (Value::Null, before));
    assert_eq!(project.json(&["resume"])["action"], "no_session");
    assert_eq!(project.json(&[])["action"], "no_session");
    assert_lacks(&project.session("later").greeting.context, &["Unfinished"]);
    project.ok(&["undo"]);
    assert_eq!(project.task(), task);
}

#[test]
fn a_formats_files_come_back_byte_for_byte() {
    for example in ["aiox", "gsd", "gsd-planning", "aigent"] {
        let project = Sandbox::from_example(example);
        let (task, before) = (project.task(), tree(&project));
        for choice in ["review", "restart", "discard"] {
            assert_eq!(project.json(&["resume", "--choice", choice, "--yes"])["action"], choice);
            if choice != "review" {
                project.ok(&["undo"]);
            }
            assert_eq!(tree(&project), before, "{example} {choice}");
            assert_eq!(project.task()["state"], task["state"], "{example} {choice}");
        }
    }
}

const PATHS: [&str; 6] = ["tracked", "dirty", "link", "new", "deep/er/é ü", "-dash"];

#[derive(Clone, Debug)]
enum Move {
    Write(u8),
    Append,
    Remove,
    UserWrites(Vec<u8>),
    UserSetsMode(u32),
    UserLinks,
}

fn moves() -> impl Strategy<Value = Vec<(&'static str, Move)>> {
    let step = prop_oneof![
        4 => any::<u8>().prop_map(Move::Write),
        2 => Just(Move::Append),
        2 => Just(Move::Remove),
        1 => prop::collection::vec(any::<u8>(), 0..9).prop_map(Move::UserWrites),
        2 => prop::sample::select(vec![0o600, 0o755, 0o664]).prop_map(Move::UserSetsMode),
        1 => Just(Move::UserLinks),
    ];
    prop::collection::vec((prop::sample::select(&PATHS[..]), step), 3..10)
}

proptest! {
    #![proptest_config(Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        max_shrink_iters: 16,
        ..Config::default()
    })]

    #[test]
    fn restart_then_undo_gives_back_the_same_tree(moves in moves()) {
        let project = Sandbox::new();
        project.sh("echo t > tracked; echo d > dirty; ln -s tracked link; git add .; git commit -qm More");
        project.sh("echo mine >> dirty; mkdir -p deep/er");
        attempt(&project, |session| {
            session.write("witness", "here\n");
            for (path, step) in &moves {
                let file = project.root.join(path);
                match step {
                    Move::Write(seed) => drop(session.write(path, &format!("{seed}\r\n"))),
                    Move::Append => drop(session.shell(&format!("echo more >> './{path}'"))),
                    Move::Remove => drop(session.shell(&format!("rm -f './{path}'"))),
                    Move::UserWrites(bytes) => drop(fs::write(file, bytes)),
                    Move::UserSetsMode(mode) => drop(set_mode(&file, *mode)),
                    Move::UserLinks => drop(symlink("nowhere", &file)),
                }
            }
        });
        let before = tree(&project);
        restart(&project, &[]);
        prop_assert!(!project.exists("witness"));
        project.ok(&["undo"]);
        prop_assert_eq!(tree(&project), before);
    }
}

#[test]
fn an_edit_that_the_user_makes_mid_turn_is_not_taken_for_a_commands() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Expand the README.");
    project.write("../idle.sh", "");
    session.shell("sh ../idle.sh");
    project.sh("sleep 0.02; echo mine >> README.md");
    session.edit("README.md", "Project", "Larger project");
    session.stop("Done.");
    project.ok(&["resume", "--choice", "restart", "--yes"]);
    assert_eq!(project.read("README.md"), "# Project\nmine\n");
}

#[test]
fn a_change_that_came_while_a_check_ran_is_not_reverted_with_the_tasks_edit() {
    for (include, expected) in
        [(&[][..], "# Project\ntheirs\n"), (&["--include", "README.md"], "# Project\n")]
    {
        let project = Sandbox::new();
        project.write("../test_all.sh", "echo theirs >> README.md\n");
        attempt(&project, |session| {
            session.shell("sh ../test_all.sh");
            session.edit("README.md", "Project", "Larger project");
        });
        let kept = restart(&project, include)["kept"].clone();
        assert_eq!(
            (project.read("README.md").as_str(), kept[0].is_null()),
            (expected, !include.is_empty())
        );
    }
}

#[test]
fn the_next_action_is_the_first_request_that_was_taken_back() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    for part in ["parser", "lexer", "printer"] {
        session.prompt(&format!("Add the {part}."));
        session.write(part, "code\n");
        session.stop("Added.");
    }
    restart(&project, &["--from", "2"]);
    assert_eq!(project.task()["next_action"], "Go on with the request: Add the lexer.");
}
