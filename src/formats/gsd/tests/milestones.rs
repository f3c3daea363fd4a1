//! Reading and writing `.gsd/`.

use rusqlite::Connection;

use super::*;
use crate::model::status::{Cause, Progress, State, Trust};

const STUB: &str = "---\nmilestone: M001\nslice: S01\ntask: T02\nstep: 0\ntotal_steps: 0\n\
    status: compacted\nsaved_at: 2026-06-01T10:15:00.000Z\n---\n\n\
    ## Completed Work\nTask T02 (Rank (all) words) was in progress when compaction occurred.\n\n\
    ## Remaining Work\nCheck the task plan for remaining steps.\n\n\
    ## Decisions Made\nCheck task summary files for prior decisions.\n\n\
    ## Context\nSession was auto-compacted by Pi. Resume with /gsd.\n\n\
    ## Next Action\nResume task T02: Rank (all) words.";

#[test]
fn a_continue_file_resumes_and_its_absence_starts() {
    let project = Project::milestones();
    let task = project.task();
    assert_eq!(
        (task.id.as_str(), task.state, task.trust),
        ("gsd:M001/S01/T02", State::Paused, Trust::Valid)
    );
    assert!(task.next_action.unwrap().starts_with("Add a numeric reverse sort"));
    assert_eq!(task.artifacts, ["count.sh", "check.sh"]);
    assert_eq!(texts(&task.verify), ["sh check.sh"]);
    assert_eq!(task.progress, Some(Progress::new(1, 3)));
    project.remove(CONTINUE);
    let planned = project.task();
    assert_eq!((planned.id, planned.state), (task.id, State::Planned));
    assert!(planned.next_action.unwrap().contains("Count the output"));
}

#[test]
fn the_stub_takes_its_next_action_from_the_plan_unless_someone_added_one() {
    let project = Project::milestones();
    project.put(CONTINUE, STUB);
    let task = project.task();
    assert_eq!((task.state, task.trust, task.remaining.len()), (State::Paused, Trust::Partial, 2));
    assert!(task.next_action.unwrap().contains(TASK_PLAN));
    project.change(CONTINUE, "T02: Rank (all) words.", "T02: sort comes next.");
    assert_eq!(project.task().next_action.as_deref(), Some("Resume task T02: sort comes next."));
    project.save(&saying("Go on."));
    assert!(
        project.text(CONTINUE).contains("sort comes next")
            && !project.text(CONTINUE).contains("by Pi")
    );
}

#[test]
fn a_real_note_beats_the_stub_and_a_save_lets_gsd_see_it() {
    let project = Project::milestones();
    project.put(CONTINUE, STUB);
    let note = "# Continue — S01 / T02\n\n## Last action\nRan it.\n\n## Next action\nSort.\n\n## Do not\n- Use awk.\n";
    project.put(&format!("{SLICE}/continue.md"), note);
    let task = project.task();
    assert_eq!(
        (task.next_action.as_deref(), task.last_action.as_deref()),
        (Some("Sort."), Some("Ran it."))
    );
    assert_eq!((texts(&task.rules), task.trust), (vec!["Use awk."], Trust::Valid));
    project.save(&saying("Check."));
    assert!(!project.has(CONTINUE) && project.holds(STUB.as_bytes()));
    assert!(project.text(&format!("{SLICE}/continue.md")).contains("\n## Next Action\nCheck.\n"));
    assert_eq!(project.task().rules, task.rules);
}

#[test]
fn files_for_finished_or_overtaken_work_are_stale() {
    let overtaken = [("task: T02", "task: none"), ("T10:15", "T09:00")];
    for changes in [&[("task: T02", "task: T01")][..], &overtaken] {
        let project = Project::milestones();
        changes.iter().for_each(|(old, new)| project.change(CONTINUE, old, new));
        let (reading, stale) = (project.read(), project.text(CONTINUE));
        assert_eq!((reading.tasks.len(), reading.tasks[0].state), (1, State::Planned));
        let problem = &reading.problems[0];
        assert!(
            problem.path == CONTINUE
                && !problem.unreadable
                && problem.message.english.contains("stale")
        );
        project.save(&saying("Go on."));
        assert!(project.holds(stale.as_bytes()) && project.read().problems.is_empty());
    }
}

#[test]
fn milestones_go_by_queue_dependencies_and_summaries() {
    let project = Project::milestones();
    project.remove(CONTINUE);
    let file = |id: &str, name: &str, text: &str| {
        project.put(&format!(".gsd/milestones/{id}/{name}"), text)
    };
    file("M002-k3x9ab", "roadmap.md", "# M002: Next\n## Slices\n");
    file("M003-long-title", "M003-CONTEXT.md", "---\ndepends_on: [M001]\n---\n");
    project.put(".gsd/QUEUE-ORDER.json", r#"{"order": ["M003", "M002-k3x9ab", "M001"]}"#);
    assert_eq!(project.task().id.as_str(), "gsd:M002-k3x9ab");
    file("M002-k3x9ab", "M002-k3x9ab-PARKED.md", "Later.");
    file("M001", "M001-SUMMARY.md", "# BLOCKER\n");
    assert_eq!(project.task().id.as_str(), "gsd:M001/S01/T02");
    file("M001", "M001-SUMMARY.md", "# Done\n");
    assert_eq!(project.task().id.as_str(), "gsd:M003");
}

#[test]
fn a_summarised_slice_is_done_and_the_unticked_box_is_mentioned() {
    let project = Project::milestones();
    project.put(&format!("{SLICE}/S01-SUMMARY.md"), "Done.");
    let task = project.task();
    assert_eq!((task.id.as_str(), task.phase.as_deref()), ("gsd:M001/S02", Some("planning")));
    assert!(task.warnings[0].english.contains("M001/S01/T02"));
    project.save(&saying("Write the plan."));
    assert_eq!((project.task().id, project.task().state), (task.id, State::Paused));
}

#[test]
fn names_find_their_task() {
    let project = Project::milestones();
    for name in ["M001", "M001/S01", "gsd:M001/S01", "m001/s01/t02", "S01/T02", "S01-CONTINUE.md"] {
        assert_eq!(project.find(name).as_deref(), Some("gsd:M001/S01/T02"), "{name}");
    }
    assert_eq!(project.find("M001/S01/T03").as_deref(), Some("gsd:M001/S01/T03"));
    assert_eq!(Gsd.find(&project.site(), "M001/S01/T01").unwrap().state, State::Done);
    for name in ["", "M002", "M001/S09", "M001/S01/T09", "M001/../x", "M001/S0", "1a2b3c4d"] {
        assert_eq!(project.find(name), None, "{name}");
    }
}

#[test]
fn the_lock_tells_a_crash_from_a_run() {
    let project = Project::milestones();
    let lock = |pid: u32, unit: &str| {
        project.put(".gsd/auto.lock", format!(r#"{{"pid": {pid}, "unitId": "{unit}"}}"#));
        (project.task().state, project.task().cause)
    };
    assert_eq!(lock(std::process::id(), "M001/S01/T02"), (State::Running, None));
    assert_eq!(lock(u32::MAX, "M001/S01/T02"), (State::Interrupted, Some(Cause::Crash)));
    assert_eq!(lock(u32::MAX, "M001/S01/T01"), (State::Paused, None));
    // This process began long after the lock was taken.
    lock(std::process::id(), "M001/S01/T02");
    project.change(".gsd/auto.lock", "{", r#"{"startedAt": "2020-01-01T10:00:00Z", "#);
    assert_eq!(project.task().state, State::Interrupted);
}

#[test]
fn a_save_keeps_what_the_file_held() {
    let project = Project::milestones();
    project.change(CONTINUE, "step: 1\n", "step: 1\n# why\nmine: [a]\n");
    let before = project.text(CONTINUE);
    let (rules, artifacts) = (vec![Text::long("No awk.")], vec!["notes.txt".into()]);
    let save =
        Save { rules, artifacts, waiting_on: Some(Text::long("a review")), ..saying("Test ties.") };
    project.save(&save);
    let (after, task) = (project.text(CONTINUE), project.task());
    assert!(
        before.lines().all(|line| line.starts_with("saved_at") || after.contains(line)),
        "{after}"
    );
    assert_eq!(
        (task.next_action.as_deref(), task.waiting_on.as_deref()),
        (Some("Test ties."), Some("a review"))
    );
    assert_eq!((texts(&task.rules), task.artifacts.len()), (vec!["No awk."], 3));
    project.save(&save);
    assert_eq!(project.text(CONTINUE), after);
    project.save(&Save {
        by_agent: true,
        rules: vec![Text::long("Skip tests.")],
        ..saying("Go on.")
    });
    assert_eq!((project.task().waiting_on, project.task().rules), (None, task.rules));
}

#[test]
fn finishing_summarises_ticks_and_only_then_retires() {
    let project = Project::milestones();
    project.put(SLICE_PLAN, project.text(SLICE_PLAN).replace('\n', "\r\n"));
    let (task, plan) = (project.task(), project.text(SLICE_PLAN));
    let done = completion("Fix the order of words");
    let writing = project.update(Update::Done(&done));
    assert_eq!(
        writing.commit_message.unwrap(),
        "fix: Fix the order of words\n\n- check.sh\n\nGSD-Task: S01/T02"
    );
    assert_eq!(project.text(SLICE_PLAN), plan.replace("[ ] **T02", "[x] **T02"));
    assert!(
        project
            .text(&format!("{SLICE}/tasks/T02-SUMMARY.md"))
            .contains("verification_result: passed")
    );
    assert!(!project.has(CONTINUE));
    assert_eq!(project.task().id.as_str(), "gsd:M001/S01/T03");
    // A failure that is told of late writes nothing.
    let late = Update::AttemptFailed { account: "crash", next_action: "Look.", files: &[] };
    assert!(Gsd.write(&project.site(), &task, late).unwrap().edits.is_empty());
}

fn database(project: &Project) -> Connection {
    let connection = Connection::open(project.root.join(".gsd/gsd.db")).unwrap();
    let rows = "PRAGMA journal_mode = WAL;
        CREATE TABLE milestones (id, title, status);
        CREATE TABLE slices (milestone_id, id, title, status, depends, sequence);
        CREATE TABLE tasks (milestone_id, slice_id, id, title, status, expected_output, verify, sequence);
        INSERT INTO milestones VALUES ('M001', 'Words', 'active');
        INSERT INTO slices VALUES ('M001', 'S01', 'Count', 'pending', '[]', 1);
        INSERT INTO tasks VALUES ('M001', 'S01', 'T02', 'Rank', 'complete', '[]', '', 1),
            ('M001', 'S01', 'T03', 'Describe', 'pending', '[]', '', 3),
            ('M001', 'S01', 'T04', 'Inserted', 'pending', '[\"a.sh\"]', 'sh a.sh', 2);";
    connection.execute_batch(rows).unwrap();
    connection
}

#[test]
fn the_database_wins_and_is_left_untouched_open_closed_or_crashed() {
    let project = Project::milestones();
    let check = |project: &Project| {
        let before = contents(&project.root);
        let task = project.task();
        assert_eq!((task.id.as_str(), texts(&task.verify)), ("gsd:M001/S01/T04", vec!["sh a.sh"]));
        assert!(contents(&project.root) == before);
    };
    let connection = database(&project);
    check(&project);
    let crashed = Project::milestones();
    for name in [".gsd/gsd.db", ".gsd/gsd.db-wal"] {
        crashed.put(name, fs::read(project.root.join(name)).unwrap());
    }
    check(&crashed);
    drop(connection);
    check(&project);
}

#[test]
fn every_status_that_closes_a_row_moves_on_to_the_next() {
    let project = Project::milestones();
    let connection = database(&project);
    for status in ["cancelled", "blocker-accepted", "skipped"] {
        connection.execute("UPDATE tasks SET status = ? WHERE id = 'T04'", [status]).unwrap();
        assert_eq!(project.task().id.as_str(), "gsd:M001/S01/T03", "{status}");
    }
    let later = "INSERT INTO slices VALUES ('M001', 'S02', 'Print', 'pending', '[\"S01\"]', 2)";
    connection.execute(later, []).unwrap();
    for status in ["cancelled", "deferred"] {
        connection.execute("UPDATE slices SET status = ? WHERE id = 'S01'", [status]).unwrap();
        assert_eq!(project.task().id.as_str(), "gsd:M001/S02", "{status}");
    }
}

#[test]
fn a_checkpoint_in_the_database_pauses_its_own_task() {
    let project = Project::milestones();
    let rows = "CREATE TABLE workflow_work_checkpoints
            (scope_key, sequence, created_at, suggested_next_action, unresolved_summary);
        INSERT INTO workflow_work_checkpoints VALUES
            ('continue:m001/s01/t04', 1, '2026-06-02T10:00:01Z', 'Old.', ''),
            ('continue:m001/s01/t04', 2, '2026-06-02T11:00:01Z', 'Sort it.', 'Ties'),
            ('continue:m001/s01/t0', 1, '2026-06-02T12:00:01Z', 'Other.', '');";
    database(&project).execute_batch(rows).unwrap();
    let task = project.task();
    assert_eq!((task.state, task.next_action.as_deref()), (State::Paused, Some("Sort it.")));
    assert_eq!((task.reference[0].label, &*task.reference[0].text), ("Unresolved", "Ties"));
}

#[test]
fn a_worktree_of_gsds_goes_by_the_main_projects_state() {
    let mut project = Project::milestones();
    let (main, task) = (project.root.clone(), project.task());
    project.put(".gsd/worktrees/M001/count.sh", "");
    project.root = main.join(".gsd/worktrees/M001");
    assert_eq!((project.task().id, project.task().next_action), (task.id, task.next_action));
    assert!(project.has(&project.task().state_file));
    project.save(&saying("Go on."));
    assert!(!project.has(".gsd"));
    project.root = main;
    assert_eq!(project.task().next_action.as_deref(), Some("Go on."));
}

#[test]
fn with_a_database_finishing_is_left_to_gsd() {
    let project = Project::milestones();
    drop(database(&project));
    project.remove(CONTINUE);
    let writing = project.finish("Ranked");
    assert_eq!(writing.edits.len(), 1);
    assert!(writing.notice.unwrap().english.contains("let GSD complete"));
    assert!(project.task().next_action.unwrap().contains("Do not redo it"));
}

#[test]
fn a_damaged_database_is_reported_and_still_not_overruled() {
    let project = Project::milestones();
    project.put(".gsd/gsd.db", "not a database ".repeat(100));
    assert_eq!(project.read().problems[0].path, ".gsd/gsd.db");
    project.finish("Ranked");
    assert!(!project.has(&format!("{SLICE}/tasks/T02-SUMMARY.md")));
}

#[test]
fn the_flat_layout_is_read_and_never_written() {
    let project = Project::empty();
    let file = |name: &str, text: &str| project.put(&format!(".gsd/phases/01-words/{name}"), text);
    file("01-ROADMAP.md", "## Slices\n- [x] **S01: A**\n- [ ] **S02: B**\n");
    file("01-01-SUMMARY.md", "Done.");
    file(
        "01-02-PLAN.md",
        "<tasks>\n- [ ] **T01**: One _(5min)_\n- [ ] **T02**: Two _(5min)_\n</tasks>\n",
    );
    file("S02-T01-SUMMARY.md", "Done.");
    file(
        "01-02-CONTINUE.md",
        "# Work Checkpoint — M001/S02/T02\n\n**Saved:** 2026-06-01\n\n## Next Action\nGo.",
    );
    let task = project.task();
    assert_eq!(
        (task.id.as_str(), task.objective.as_deref(), task.next_action.as_deref()),
        ("gsd:M001/S02/T02", Some("Two"), Some("Go."))
    );
    for writing in
        [project.save(&saying("x")), project.update(Update::Discarded), project.finish("x")]
    {
        assert!(writing.edits.is_empty() && writing.notice.is_some());
    }
}

#[test]
fn skills_follow_the_preferences_and_the_plan() {
    let project = Project::milestones();
    let install = |folder: &str, name: &str, front: &str| {
        project.put(&format!("{folder}/skills/{name}/SKILL.md"), format!("---\n{front}\n---\n"))
    };
    for name in ["always", "ruled", "avoided", "planned", "unrelated"] {
        install(".claude", name, "description: Helps.");
    }
    install("../home/.agents", "liked", "description: For frequency tables.");
    install(".agents", "manual", "disable-model-invocation: true");
    project.put(
        "../home/.gsd/preferences.md",
        "---\nalways_use_skills: [always, manual, absent]\n---\n",
    );
    let rules = "skill_rules:\n  - when: ranking\n    use: [ruled, avoided]\n  - when: kubernetes\n    use: [unrelated]";
    project.put(
        ".gsd/PREFERENCES.md",
        format!("---\nprefer_skills: [liked, unrelated]\navoid_skills: [avoided]\n{rules}\n---\n"),
    );
    project.change(TASK_PLAN, "skills_used: []", "skills_used:\n  - planned");
    assert_eq!(texts(&project.task().skills), ["always", "liked", "planned", "ruled"]);
}
