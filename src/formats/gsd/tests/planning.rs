//! Reading and writing `.planning/`.

use super::*;
use crate::model::status::{Progress, State, Trust};

#[test]
fn the_two_handoff_files_are_one_task_and_either_is_enough() {
    for missing in [None, Some(JSON), Some(NOTE)] {
        let project = Project::planning();
        missing.inspect(|path| project.remove(path));
        let reading = project.read();
        let [task] = &reading.tasks[..] else { panic!("{reading:?}") };
        assert_eq!(
            (task.id.as_str(), task.state, task.trust),
            ("gsd:01-02", State::Paused, Trust::Valid)
        );
        assert_eq!((task.progress, reading.problems.len()), (Some(Progress::new(1, 2)), 0));
        assert!(task.next_action.as_ref().unwrap().contains("check.sh for -40"));
        assert_eq!(task.artifacts, ["to-celsius.sh", "check.sh"]);
        assert_eq!(texts(&task.verify), ["sh -n to-celsius.sh", "test -f check.sh && sh check.sh"]);
        assert_eq!(task.rules.len(), usize::from(missing != Some(NOTE)));
        project.save(&saying("Run it."));
        let saved = project.read();
        assert!(project.has(JSON) && project.has(NOTE) && saved.problems.is_empty());
        assert_eq!(
            (&saved.tasks[0].id, saved.tasks[0].next_action.as_deref()),
            (&task.id, Some("Run it."))
        );
    }
}

#[test]
fn names_find_their_plan() {
    let project = Project::planning();
    for name in ["01-02", "gsd:01-02", "1-2", "01", "HANDOFF.json", "01-02-PLAN.md"] {
        assert_eq!(project.find(name).as_deref(), Some("gsd:01-02"), "{name}");
    }
    assert_eq!(Gsd.find(&project.site(), "01-01").unwrap().state, State::Done);
    assert_eq!([project.find("01-03"), project.find("03")], [None, None]);
}

#[test]
fn a_summary_makes_a_mid_plan_pause_stale_but_not_a_later_one() {
    let project = Project::planning();
    project.put(&format!("{PHASE}/01-02-SUMMARY.md"), "---\ncompleted: 2026-06-02\n---\n");
    let reading = project.read();
    assert_eq!((reading.tasks[0].id.as_str(), reading.problems.len()), ("gsd:02", 2));
    project.change(JSON, "\"task\": 2", "\"task\": \"review\"");
    assert_eq!((project.task().id.as_str(), project.task().state), ("gsd:01", State::Paused));
    project.change(&format!("{PHASE}/01-02-SUMMARY.md"), "06-02", "06-03");
    assert_eq!(project.task().id.as_str(), "gsd:02");
}

#[test]
fn the_latest_pause_wins_and_those_it_replaced_do_not_come_back() {
    let project = Project::empty();
    project.put(JSON, r#"{"timestamp": "2026-05-01", "phase": 3, "next_action": "Old."}"#);
    project.put(
        ".planning/milestones/v1-phases/01-a/.continue-here.md",
        "<next_action>Never.</next_action>",
    );
    project.put(
        ".continue-here.md",
        "# Pausa\n\n**Data**: 2026-06-01 14:50\n\n## 🎯 Próximos passos\nTestar.\n",
    );
    let reading = project.read();
    let [task] = &reading.tasks[..] else { panic!("{reading:?}") };
    assert_eq!((task.next_action.as_deref(), task.trust), (Some("Testar."), Trust::Partial));
    assert_eq!((&task.position, reading.problems[0].path.as_str()), (&None, JSON));
    project.update(Update::Discarded);
    assert!(project.read().tasks.is_empty());
}

#[test]
fn a_wait_survives_a_failed_attempt_and_ends_with_a_save() {
    let project = Project::planning();
    project.remove(JSON);
    project.change(NOTE, "None.", "The user must pick a rounding rule.");
    project.fail("crash", "Look around.");
    assert_eq!(project.task().waiting_on.as_deref(), Some("The user must pick a rounding rule."));
    project.save(&saying("Round down."));
    assert_eq!(project.task().waiting_on, None);
    assert!([JSON, NOTE].iter().all(|path| project.text(path).contains("pick a rounding rule")));
}

#[test]
fn finishing_writes_the_plan_summary_and_ticks_the_roadmap() {
    let project = Project::planning();
    let writing = project.finish("Convert to Celsius");
    assert_eq!(writing.commit_message.unwrap(), "feat(01-02): Convert to Celsius");
    assert!(project.text(&format!("{PHASE}/01-02-SUMMARY.md")).contains("CONV-02"));
    assert!(project.text(".planning/ROADMAP.md").contains("[x] 01-02-PLAN.md"));
    assert!(!project.has(JSON) && !project.has(NOTE));
    assert_eq!((project.task().id.as_str(), project.task().state), ("gsd:02", State::Planned));
}

#[test]
fn workstreams_and_nested_plans_are_found() {
    let project = Project::empty();
    let plans = ".planning/workstreams/api/phases/CK-02.1-fix/plans";
    project.put(&format!("{plans}/PLAN-01-planner.md"), "<objective>Mend it.</objective>");
    assert_eq!(project.task().id.as_str(), "gsd:api/02.1-01");
    project.save(&saying("Go on."));
    assert_eq!(
        (project.task().id.as_str(), project.task().state),
        ("gsd:api/02.1-01", State::Paused)
    );
    project.finish("Mended");
    assert!(
        project.has(&format!("{plans}/SUMMARY-01-planner.md")) && project.read().tasks.is_empty()
    );
}
