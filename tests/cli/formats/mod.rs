//! Other systems' state, resumed in place: each format gets the same menu, guard, proof and `done`.

mod aigent;
mod aiox;
mod gsd;

use crate::support::{Sandbox, assert_holds};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
const NAMES: [&str; 4] = ["gsd", "gsd-planning", "aiox", "aigent"];

/// Every file outside `.git`, with its checksum.
fn tree(project: &Sandbox) -> String {
    project.sh("find . -name .git -prune -o -type f -exec cksum {} + | sort")
}

#[test]
fn looking_changes_no_file_and_makes_no_store() {
    for name in NAMES {
        let project = Sandbox::without_git();
        project.sh(&format!("cp -R '{EXAMPLES}/{name}/.' ."));
        let before = tree(&project);
        for command in [
            &["status"][..],
            &["list", "--all"],
            &["show"],
            &["log"],
            &["diff"],
            &[],
            &["resume", "--choice", "review"],
        ] {
            assert!(!project.ok(command).is_empty(), "{name}: {command:?}");
        }
        assert_eq!(tree(&project), before, "{name}");
        assert!(!project.exists(".rethread"), "{name}");
    }
}

#[test]
fn state_in_a_subfolder_is_found_from_there_and_below() {
    let project = Sandbox::new();
    project.sh(&format!("cp -R '{EXAMPLES}/gsd' app && mkdir app/deeper"));
    assert!(project.task().is_null());
    let brief = project.ok(&["-C", "app/deeper", "show"]);
    assert_holds(&brief, &["gsd:M001/S01/T02", "\"app/count.sh\"", "missing: \"app/check.sh\""]);
}

#[test]
fn restart_and_discard_are_undone_byte_for_byte() {
    for (name, choice) in NAMES.into_iter().flat_map(|name| [(name, "restart"), (name, "discard")])
    {
        let project = Sandbox::from_example(name);
        let (before, task) = (tree(&project), project.task());
        assert_eq!(project.json(&["resume", "--choice", choice])["action"], choice);
        assert_ne!(tree(&project), before, "{name}: {choice}");
        project.ok(&["undo"]);
        assert_eq!(tree(&project), before, "{name}: {choice}");
        assert_eq!(project.task(), task, "{name}: {choice}");
    }
}

#[test]
fn state_that_came_with_a_clone_is_only_offered() {
    for name in NAMES {
        let project = Sandbox::from_example(name);
        let clone = project.beside("clone");
        project.sh(&format!("git clone -q . '{}'", clone.display()));
        let objective = project.task()["objective"].as_str().unwrap().to_owned();
        let mut session = project.session_in("first", &clone);
        let heard = [
            session.greeting.context.clone(),
            session.clear("second").context,
            session.prompt("continue").context,
        ];
        for context in heard {
            assert_holds(&context, &["came from elsewhere"]);
            assert!(context.len() <= 600 && !context.contains(&objective), "{name}: {context}");
        }
        assert_holds(&session.prompt("/rethread").context, &[&objective, "End of brief"]);
    }
}

#[test]
fn one_damaged_format_does_not_hide_another() {
    let project = Sandbox::from_example("gsd");
    project.write("docs/stories/.session-state.yaml", "");
    let status = project.json(&["status"]);
    assert_eq!(status["tasks"][0]["source"], "gsd");
    assert_eq!(status["problems"][0]["path"], "docs/stories/.session-state.yaml");
}

#[test]
fn a_merge_conflict_in_any_state_file_is_named_and_left_as_it_is() {
    let files = [
        ("gsd", ".gsd/milestones/M001/slices/S01/S01-CONTINUE.md"),
        ("gsd", ".gsd/milestones/M001/slices/S01/S01-PLAN.md"),
        ("gsd", ".gsd/milestones/M001/M001-ROADMAP.md"),
        ("gsd-planning", ".planning/HANDOFF.json"),
        ("gsd-planning", ".planning/phases/01-convert/.continue-here.md"),
        ("gsd-planning", ".planning/ROADMAP.md"),
        ("gsd-planning", ".planning/STATE.md"),
        ("aiox", "docs/stories/.session-state.yaml"),
        ("aigent", "vault/memory/BODY_STATE.json"),
        ("aigent", "vault/memory/SESSION_LOG.md"),
        ("aigent", "vault/memory/capsules/2026-09-14-seed-import.md"),
    ];
    for (name, path) in files {
        let project = Sandbox::from_example(name);
        let text = if project.exists(path) { project.read(path) } else { "# State\n".to_owned() };
        let line = text.lines().count() + 1;
        let text = format!("{text}<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n");
        project.write(path, &text);
        let problem = &project.json(&["status"])["problems"][0];
        let said = format!("{path} has merge-conflict markers at line {line}");
        assert_holds(problem["message"].as_str().unwrap_or_default(), &[&said]);

        project.write("check.sh", "true\n");
        project.run(&["save", "--objective", "Merge", "--next", "Resolve"]);
        project.run(&["done", "--yes", "--no-commit"]);
        assert_eq!(project.read(path), text);
    }
}

#[test]
fn the_brief_warns_of_a_conflict_but_not_of_one_that_is_quoted() {
    let project = Sandbox::from_example("gsd");
    let path = ".gsd/milestones/M001/slices/S01/tasks/T02-PLAN.md";
    let (plan, conflict) = (project.read(path), "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n");
    project.write(path, &format!("{plan}\n```\n{conflict}```\n"));
    assert_eq!(project.task()["trust"], "valid");
    project.write(path, &format!("{plan}\n{conflict}"));
    assert_eq!(project.task()["trust"], "partial");
    assert_holds(&project.ok(&["show"]), &["T02-PLAN.md has merge-conflict markers"]);
}
