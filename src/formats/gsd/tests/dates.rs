//! Which of two files is the later, when one of them is dated only by day.

use super::*;
use crate::model::status::State;

impl Project {
    fn put_at(&self, path: &str, content: &str, time: &str) {
        self.put(path, content);
        let file = fs::File::options().write(true).open(self.root.join(path)).unwrap();
        let age = Time::parse(time).unwrap().since(Time::default());
        file.set_modified(std::time::UNIX_EPOCH + age).unwrap();
    }
}

#[test]
fn on_one_day_the_file_that_was_written_later_leads() {
    let dates = [
        ("2026-06-01T12:00:00.000Z", "2026-06-01"),
        ("2026-06-01", "2026-06-01T12:00:00.000Z"),
        ("2026-06-01", "2026-06-01"),
    ];
    let places = [NOTE, ".planning/.continue-here.md"];
    for ((in_json, in_note), path) in dates.into_iter().flat_map(|it| places.map(|at| (it, at))) {
        for (clock, next) in [("15:00", "Note."), ("12:02", "Note."), ("09:00", "JSON.")] {
            let project = Project::planning();
            project.remove(NOTE);
            let json = format!(
                r#"{{"timestamp": "{in_json}", "phase": 1, "plan": 2, "next_action": "JSON."}}"#
            );
            project.put_at(JSON, &json, "2026-06-01T12:00Z");
            let note =
                format!("---\nlast_updated: {in_note}\n---\n<next_action>Note.</next_action>");
            project.put_at(path, &note, &format!("2026-06-01T{clock}Z"));
            let task = project.task();
            assert_eq!(
                task.next_action.as_deref(),
                Some(next),
                "{in_json} {in_note} {path} {clock}"
            );
        }
    }
}

#[test]
fn an_earlier_day_loses_whatever_the_disk_says() {
    let project = Project::planning();
    let note = "---\nlast_updated: 2026-05-30\n---\n<next_action>Note.</next_action>";
    project.put_at(NOTE, note, "2040-01-01T00:00Z");
    assert!(project.task().next_action.unwrap().contains("check.sh for -40"));
}

#[test]
fn continue_files_of_one_day_go_by_the_disk() {
    let project = Project::milestones();
    project.put_at(CONTINUE, &project.text(CONTINUE), "2026-06-01T10:15Z");
    let later = "---\ntask: T02\nsaved_at: 2026-06-01\n---\n## Next Action\nLater.";
    project.put_at(&format!("{SLICE}/continue.md"), later, "2026-06-01T16:00Z");
    let task = project.task();
    assert_eq!(task.next_action.as_deref(), Some("Later."));
    assert_eq!(task.saved_at, Time::parse("2026-06-01T16:00Z"));
}

#[test]
fn a_summary_of_later_the_same_day_overtakes_a_pause() {
    let project = Project::planning();
    project.remove(NOTE);
    let json = r#"{"timestamp": "2026-06-02T09:00:05Z", "phase": 1, "next_action": "Review."}"#;
    project.put_at(JSON, json, "2026-06-02T09:00Z");
    for (clock, state) in [("08:00", State::Paused), ("17:00", State::Planned)] {
        let (path, text) =
            (format!("{PHASE}/01-02-SUMMARY.md"), "---\ncompleted: 2026-06-02\n---\n");
        project.put_at(&path, text, &format!("2026-06-02T{clock}Z"));
        assert_eq!(project.task().state, state);
    }
}
