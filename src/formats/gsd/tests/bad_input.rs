//! Files as people save them, damaged files, links, and text that must stay text.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::formats::gsd::handoff::blocks::without_tags;
use crate::model::status::{State, Trust};
use crate::model::text::one_line;
use crate::testing::symlink;

fn both() -> [Project; 2] {
    [Project::milestones(), Project::planning()]
}

#[test]
fn a_project_reads_the_same_however_its_files_were_saved() {
    let variants: [fn(&str) -> String; 5] = [
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| format!("\n\n{text}"),
        |text| {
            text.replace("2026-06-01T10:15:00.000Z", "1 June 2026 10:15").replace("task:", "Task:")
        },
        |text| {
            text.replace("## Next Action", "## NEXT ACTION").replace("next_action>", "NEXT_ACTION>")
        },
    ];
    for vary in variants {
        for project in both() {
            let clean = project.read().tasks;
            for (path, content) in contents(&project.root) {
                project.put(path.to_str().unwrap(), vary(str::from_utf8(&content).unwrap()));
            }
            assert_eq!(project.read().tasks, clean);
        }
    }
}

#[test]
fn headings_in_an_unknown_language_go_by_their_order() {
    let project = Project::milestones();
    let clean = project.task();
    for (number, title) in
        ["Completed Work", "Remaining Work", "Decisions Made", "Context", "Next Action"]
            .iter()
            .enumerate()
    {
        project.change(CONTINUE, title, &format!("Osa {number}"));
    }
    assert_eq!(project.task(), clean);
}

#[test]
fn missing_fields_are_named() {
    let project = Project::milestones();
    project.put(CONTINUE, "---\nslice: S01\ntask: T02\nsaved_at: 01/02/2026\n---\n");
    let task = project.task();
    assert_eq!(task.trust, Trust::Partial);
    assert!(task.warnings[0].english.ends_with("milestone, saved_at, next action."));
}

#[test]
fn a_damaged_file_is_named_with_its_line_hides_nothing_and_is_never_lost() {
    let cases: [(_, _, &[u8], _); 3] = [
        (Project::milestones(), CONTINUE, b"\n---\ntask: T02\n", "line 2"),
        (Project::milestones(), CONTINUE, b"\xff\xfe", "UTF-8"),
        (Project::planning(), JSON, b"{\n\"phase\": 1,\n}", "line 3"),
    ];
    for (project, path, content, cause) in cases {
        project.put(path, content);
        let reading = project.read();
        let problem = &reading.problems[0];
        assert!(
            problem.path == path && problem.unreadable && problem.message.english.contains(cause),
            "{problem:?}"
        );
        assert_eq!(reading.tasks.len(), 1);
        project.save(&saying("Go on."));
        assert!(project.holds(content) && project.read().problems.is_empty());
    }
}

#[test]
fn a_damaged_plan_lowers_trust() {
    let plan = format!("{PHASE}/01-02-PLAN.md");
    for (project, path) in [
        (Project::milestones(), SLICE_PLAN),
        (Project::milestones(), TASK_PLAN),
        (Project::planning(), &plan),
    ] {
        project.change(path, "\n", "\r");
        let reading = project.read();
        assert_eq!(
            (reading.tasks[0].trust, reading.problems[0].path.as_str()),
            (Trust::Partial, path)
        );
    }
}

#[test]
fn counts_may_be_strings_or_have_a_point() {
    let project = Project::planning();
    let clean = project.task();
    project.change(JSON, "\"task\": 2", "\"task\": \"2\"");
    project.change(JSON, ": 2,", ": 2.0,");
    assert_eq!(project.task(), clean);
}

#[test]
fn a_reset_archives_the_handoff_and_leaves_the_task_planned() {
    for update in [Update::Restarted, Update::Discarded] {
        for project in both() {
            let (task, before) = (project.task(), contents(&project.root));
            project.update(update);
            assert_eq!((project.task().id, project.task().state), (task.id, State::Planned));
            assert!(before.values().all(|content| project.holds(content)));
        }
    }
}

#[test]
fn repeated_failures_keep_the_saved_plan_and_stop_growing() {
    for project in both() {
        let planned = project.task().next_action.unwrap();
        let sizes: Vec<usize> = (10..18)
            .map(|attempt| {
                project.fail(&format!("crash {attempt}"), &format!("Check call {attempt}."));
                contents(&project.root).values().map(Vec::len).sum()
            })
            .collect();
        assert_eq!(sizes[3], sizes[7]);
        let task = project.task();
        assert_eq!(task.next_action.as_deref(), Some("Check call 17."));
        let mut told = task.remaining.iter().chain(task.reference.iter().map(|note| &note.text));
        assert!(told.any(|text| text.contains(&*planned)));
    }
}

#[test]
fn only_gsds_own_state_folder_may_lie_outside() {
    for (target, is_own) in [("home/.gsd/projects/0123456789ab", true), ("elsewhere/state", false)]
    {
        let project = Project::milestones();
        let (task, target) = (project.task(), project.scratch.path().join(target));
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::rename(project.root.join(".gsd"), &target).unwrap();
        symlink(&target, project.root.join(".gsd")).unwrap();
        let reading = project.read();
        assert_eq!((reading.tasks.len() == 1, reading.problems.is_empty()), (is_own, is_own));
        assert_eq!(Gsd.write(&project.site(), &task, Update::Discarded).is_ok(), is_own);
    }
}

#[test]
fn no_other_link_or_path_leads_outside() {
    let project = Project::milestones();
    project.put("../outside/note.md", project.text(CONTINUE));
    project.remove(CONTINUE);
    symlink(project.root.join("../outside/note.md"), project.root.join(CONTINUE)).unwrap();
    project.change(
        TASK_PLAN,
        "- `check.sh` —",
        "- `../outside/a.sh`, `~/.b`, `C:\\c.sh`, `.git/config` —",
    );
    let task = project.task();
    assert_eq!((task.state, &task.artifacts[..]), (State::Planned, &["count.sh".into()][..]));
    let save = Update::Saved { save: &saying("x"), files: &[], session: None };
    assert!(Gsd.write(&project.site(), &task, save).is_err());

    let project = Project::planning();
    project.put("../outside/note.md", "x");
    project.change(JSON, ".planning/phases/01-convert", "../outside");
    project.save(&saying("x"));
    symlink(project.root.join("../outside"), project.root.join(".planning/archive")).unwrap();
    assert!(Gsd.write(&project.site(), &project.task(), Update::Discarded).is_err());
    assert_eq!(contents(&project.root.join("../outside")).len(), 1);
}

/// Whatever `path` holds, the project has a task, and a save of it reads back.
fn survives(project: &Project, path: &str, content: &[u8]) {
    project.put(path, content);
    let (task, save) = (project.task(), saying("Go on."));
    let update = Update::Saved { save: &save, files: &[], session: None };
    let before = contents(&project.root);
    // Written without syncing, as there are thousands of cases.
    let edits = Gsd.write(&project.site(), &task, update).unwrap().edits;
    let set = |path: &Path, content: Option<&Vec<u8>>| match content {
        Some(content) => project.put(path.to_str().unwrap(), content),
        None => drop(fs::remove_file(path)),
    };
    edits.iter().for_each(|edit| set(&edit.path, edit.content.as_ref()));
    let saved = Gsd.find(&project.site(), task.id.as_str()).unwrap();
    assert_eq!(
        (&saved.id, saved.next_action.as_deref()),
        (&task.id, Some("Go on.")),
        "{}",
        String::from_utf8_lossy(content)
    );
    for edit in &edits {
        set(&edit.path, before.get(edit.path.strip_prefix(&project.root).unwrap()));
    }
}

fn state_files() -> Vec<(Project, String)> {
    let milestones = [CONTINUE, ROADMAP, SLICE_PLAN, TASK_PLAN]
        .map(|path| (Project::milestones(), path.to_owned()));
    let paths =
        [NOTE, JSON, ".planning/ROADMAP.md", &format!("{PHASE}/01-02-PLAN.md")].map(str::to_owned);
    milestones.into_iter().chain(paths.map(|path| (Project::planning(), path))).collect()
}

#[test]
fn every_file_may_be_cut_at_any_byte() {
    for (project, path) in state_files() {
        let whole = project.text(&path).into_bytes();
        for end in 0..whole.len() {
            project.put(&path, &whole[..end]);
            assert!(!project.read().tasks.is_empty(), "{path} at {end}");
        }
        (0..whole.len()).step_by(23).for_each(|end| survives(&project, &path, &whole[..end]));
    }
}

fn pieces() -> impl Strategy<Value = String> {
    let marks = [
        "\n",
        "\r",
        "## ",
        "# ",
        "---",
        "```",
        "`",
        "<context>",
        "</next_action>",
        "<!--",
        "é",
        "\\",
        "Rule: ",
        "Waiting on:",
        "- [ ] ",
        "|",
        "\"",
        "a ",
        ":",
        "S9",
        "\u{2028}",
    ];
    prop::collection::vec(prop::sample::select(marks.to_vec()), 1..6)
        .prop_map(|marks| marks.concat())
}

proptest! {
    #![proptest_config(Config { cases: crate::testing::cases(96), rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_file_may_be_mutated(which in 0..8_usize, at in 0..1000_usize, piece in pieces()) {
        let (project, path) = state_files().swap_remove(which);
        let mut content = project.text(&path).into_bytes();
        let at = at % content.len();
        content.splice(at..=at, piece.bytes());
        survives(&project, &path, &content);
    }

    #[test]
    fn saved_text_stays_text(piece in pieces(), which in 0..2_usize) {
        let project = both().into_iter().nth(which).unwrap();
        let (before, text) = (project.task(), format!("{piece}x"));
        let list = vec![Text::long(&text)];
        project.save(&Save { objective: Text::long(&text), done: list.clone(), decisions: list, ..saying(&text) });
        if project.has(JSON) {
            project.remove(JSON);
        }
        let task = project.task();
        prop_assert_eq!(task.next_action.map(|next| without_tags(&next)), Some(without_tags(&text)));
        prop_assert_eq!(task.objective.map(|text| one_line(&text, 99)), Some(one_line(&text, 99)));
        prop_assert_eq!((task.id, task.rules, task.waiting_on, task.trust), (before.id, before.rules, None, Trust::Valid));
    }
}
