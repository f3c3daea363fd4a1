//! Which plan of `.planning/` is next, when plans are superseded, blocked or halted.

use super::*;
use crate::model::status::{Progress, State};

/// A plan's own frontmatter, and its summary's if it has one.
pub type Stated<'a> = (&'a str, Option<&'a str>);

impl Project {
    /// Puts plans numbered from 1 into `folder`, with names that start with `phase`.
    pub fn put_phase(&self, folder: &str, phase: &str, plans: &[Stated]) {
        for ((plan, summary), number) in plans.iter().zip(1..) {
            let put = |kind: &str, front: &str| {
                let path = format!(".planning/phases/{folder}/{phase}-{number:02}-{kind}.md");
                self.put(&path, format!("---\nphase: {folder}\n{front}\n---\n"));
            };
            put("PLAN", plan);
            summary.inspect(|summary| put("SUMMARY", summary));
        }
    }
}

fn with_plans(plans: &[Stated]) -> Project {
    let project = Project::empty();
    project.put(".planning/ROADMAP.md", "### Phase 1: Parse\n\n### Phase 2 (INSERTED): Print\n");
    project.put_phase("01-parse", "01", plans);
    project
}

#[test]
fn a_superseded_plan_is_neither_offered_nor_counted() {
    let project = with_plans(&[("status: Superseded", None), ("", None), ("", Some(""))]);
    let task = project.task();
    assert_eq!((task.id.as_str(), task.progress), ("gsd:01-02", Some(Progress::new(1, 2))));
    let named = Gsd.find(&project.site(), "01-01").unwrap();
    assert!(named.state == State::Discarded && named.warnings[0].english.contains("superseded"));

    project.put(JSON, r#"{"phase": 1, "plan": 1, "task": 2, "next_action": "Go on."}"#);
    assert_eq!((project.task().id, project.task().state), (task.id, State::Planned));
    assert!(project.read().problems[0].message.english.contains("01-01 is superseded"));

    let task = with_plans(&[("status: superseded", None)]).task();
    assert_eq!(task.next_action.as_deref(), Some("Plan Phase 02: Print."));
}

#[test]
fn a_blocked_summary_leaves_its_plan_open_and_is_kept_when_that_is_done() {
    for status in ["status: blocked", "status: \"Blocked\" # no key"] {
        let project = with_plans(&[("", Some(status)), ("", None)]);
        let (task, path) = (project.task(), ".planning/phases/01-parse/01-01-SUMMARY.md");
        assert_eq!((task.id.as_str(), task.progress), ("gsd:01-01", Some(Progress::new(0, 2))));
        assert!(task.warnings[0].english.starts_with(path));
        project.save(&saying("Ask for the key."));
        assert_eq!((project.task().id, project.task().state), (task.id, State::Paused));

        let blocked = project.text(path);
        project.finish("Parsed");
        assert!(project.text(path).contains("Parsed") && project.holds(blocked.as_bytes()));
        assert_eq!(project.task().id.as_str(), "gsd:01-02");
    }
}

#[test]
fn a_halt_holds_up_all_that_depends_on_it_and_the_next_phase() {
    let project = with_plans(&[
        ("", Some("status: halted")),
        ("depends_on: [\"01-01\"]", None),
        ("depends_on:\n  - 02", None),
        ("", None),
    ]);
    let task = project.task();
    assert_eq!((task.id.as_str(), task.warnings.len(), task.waiting_on), ("gsd:01-04", 2, None));
    assert!(task.warnings[1].english.starts_with("01-03 is blocked: it depends on 01-01"));
    assert!(Gsd.find(&project.site(), "01-03").unwrap().waiting_on.unwrap().contains("01-01"));

    project.finish("The fourth");
    let task = project.task();
    assert_eq!((task.id.as_str(), task.phase.as_deref()), ("gsd:01", Some("blocked")));
    assert!(task.next_action.unwrap().contains("resolve the halt of 01-01"));
    project.change(".planning/phases/01-parse/01-01-SUMMARY.md", "halted", "complete");
    assert_eq!(project.task().id.as_str(), "gsd:01-02");
}

#[test]
fn a_plan_comes_after_those_it_depends_on_and_a_cycle_hides_none() {
    let project = with_plans(&[("depends_on: [01-02]", None), ("depends_on: [00-01]", None)]);
    assert_eq!(project.task().id.as_str(), "gsd:01-02");
    let project = with_plans(&[("depends_on: [01-02]", None), ("depends_on: [01-01]", None)]);
    assert_eq!(project.task().id.as_str(), "gsd:01-01");
}

#[test]
fn a_phases_own_summary_closes_no_plan() {
    let project = with_plans(&[("", None)]);
    project.put(".planning/phases/01-parse/01-SUMMARY.md", "So far.");
    assert_eq!(project.task().id.as_str(), "gsd:01-01");
}

#[test]
fn phases_with_their_milestones_number_are_each_their_own() {
    let roadmap =
        "- [ ] **Phase 2-01: Setup**\n- [ ] **Phase 2-02: Work**\n- [ ] 02-01-02-PLAN.md\n";
    let settings = r#"{"phase_id_convention": "milestone-prefixed"}"#;
    for (path, text) in [(".planning/ROADMAP.md", roadmap), (".planning/config.json", settings)] {
        let project = Project::empty();
        project.put(path, text);
        project.put_phase("GSD-02-01-setup", "02-01", &[("", Some("")), ("", None)]);
        project.put_phase("GSD-02-02-12-steps", "02-02", &[("", None)]);
        assert_eq!(project.task().id.as_str(), "gsd:02-01-02");
        for (name, id) in [("2-01", "gsd:02-01-02"), ("2-02-1", "gsd:02-02-01")] {
            assert_eq!(project.find(name).as_deref(), Some(id));
        }
        project.save(&saying("Go on."));
        let reading = project.read();
        let [task] = &reading.tasks[..] else { panic!("{reading:?}") };
        assert_eq!((task.id.as_str(), task.state), ("gsd:02-01-02", State::Paused));

        assert_eq!(project.finish("Set up").commit_message.unwrap(), "feat(02-01-02): Set up");
        assert!(project.has(".planning/phases/GSD-02-01-setup/02-01-02-SUMMARY.md"));
        assert_eq!(project.text(path), text.replace("[ ] 02", "[x] 02"));
        assert_eq!(project.task().id.as_str(), "gsd:02-02-01");
    }
}

#[test]
fn a_name_that_starts_with_a_number_is_no_part_of_the_phases() {
    let project = Project::empty();
    project.put_phase("02-10-fixes", "02", &[("", None)]);
    assert_eq!(project.task().id.as_str(), "gsd:02-01");
    assert_eq!(project.task().parent.as_deref(), Some("Phase 02: 10 fixes"));
}

#[test]
fn a_range_of_phases_is_no_phase() {
    let project = with_plans(&[("", Some(""))]);
    project.put(".planning/ROADMAP.md", "## Phase 1-2: Basics\n\n### Phase 2: Print\n");
    assert_eq!(project.task().id.as_str(), "gsd:02");
}

#[test]
fn settings_that_do_not_parse_are_reported_and_stay() {
    let project = with_plans(&[("", None)]);
    project.put(".planning/config.json", "{\n\"mode\": 1,\n}");
    let problem = &project.read().problems[0];
    assert!(problem.message.english.starts_with("line 3") && !problem.unreadable);
}
