//! AIOX projects read and updated through the `Format` trait.

use super::Aiox;
use super::session::PATH;
use crate::formats::testing::{Project, notes, save, saved};
use crate::model::event::Save;
use crate::model::outline::{Completion, Outline, Update};
use crate::model::status::{Cause, Progress, State, Trust};
use crate::model::text::Text;
use crate::model::time::Time;

const SESSION: &str = include_str!("../../../examples/aiox/docs/stories/.session-state.yaml");
const STORY: &str = include_str!("../../../examples/aiox/docs/stories/active/4.9.story.md");
const STORY_PATH: &str = "docs/stories/active/4.9.story.md";
const NOW: &str = "2026-09-14T18:00:00Z";

const EPIC_PATH: &str = ".aiox/epic-7-state.yaml";
const EPIC: &str = "epic_state:
  epicId: EPIC-7
  updated_at: \"2026-09-14T10:00:00Z\"
  status: active  # or completed

  waves:
    1:
      name: Shelves
      status: in_progress
      stories:
        story-7.1: {status: completed}
        story-7.2:
          status: in_progress
          title: Sort by author
          started_at: \"2026-09-14T09:00:00Z\"
    2:
      status: pending
      stories:
        7.10:
          status: pending
";

fn per_story(story: &str, hour: u8) -> String {
    format!(
        "currentPhase: 2_development\ncurrentStory: docs/stories/{story}.story.md\nexecutor: '@dev'\n\
        attemptCount: 2\nlastUpdated: 2026-09-14T{hour}:00:00.000Z\nphaseResults: {{}}\n"
    )
}

fn project(files: &[(&str, &str)]) -> Project {
    Project::new(&Aiox, NOW, files)
}

fn session(text: &str) -> Project {
    project(&[(PATH, text), (STORY_PATH, STORY)])
}

fn finish(project: &Project) -> crate::formats::Writing {
    project.update(Update::Done(&Completion::default()))
}

fn standing(task: &Outline) -> (State, Option<Cause>) {
    (task.state, task.cause)
}

const CRASHED: (State, Option<Cause>) = (State::Interrupted, Some(Cause::Crash));
const PAUSED: (State, Option<Cause>) = (State::Paused, None);

#[test]
fn a_session_gives_its_story_with_the_open_tasks() {
    let task = session(SESSION).first();
    assert_eq!(
        (task.id.as_str(), standing(&task), task.trust),
        ("aiox:4.9", CRASHED, Trust::Valid)
    );
    assert_eq!(task.objective.as_deref(), Some("Story 4.9: charge a fee for late returns"));
    assert_eq!(task.parent.as_deref(), Some("Library loans: due dates"));
    assert_eq!(task.phase.as_deref(), Some("development"));
    assert_eq!(task.last_action.as_deref(), Some("PHASE_CHANGE"));
    assert_eq!(task.story_path.as_deref(), Some(STORY_PATH));
    assert_eq!((task.progress, task.next_action), (Some(Progress::new(1, 3)), None));
    assert_eq!(
        task.remaining,
        ["Turn the days into a fee", "Cap it at 10 dollars"].map(Text::short)
    );
}

#[test]
fn a_crash_is_over_thirty_minutes_of_silence_with_no_normal_ending() {
    let mut project = session(SESSION);
    project.now = Time::parse("2026-09-14T16:50:00Z").unwrap();
    assert_eq!(standing(&project.first()), PAUSED);
    project.now.0 += 1000;
    assert_eq!(standing(&project.first()), CRASHED);
    for ending in ["PAUSE", "story_completed", "Abort"] {
        assert_eq!(standing(&session(&SESSION.replace("PHASE_CHANGE", ending)).first()), PAUSED);
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = session(SESSION).first();
    for text in [
        format!("\u{feff}{}", SESSION.replace('\n', "\r\n")),
        format!("\n---\n{SESSION}  extra: [1]\n...\n"),
        SESSION.replace("'4.9'", "4.9").replace("'4.10'", "4.10"),
        SESSION.replace("current_story", "currentStory").replace("epic:", "EPIC:"),
        SESSION.replace("2026-09-14T16:20:00.000Z", "14/09/2026 13:20 -03:00"),
        SESSION.replace("- '4.8'", "- id: '4.8'").replace("total_stories: 3", "total_stories: '3'"),
        SESSION.replace("current_story: '4.9'", &format!("current_story: {STORY_PATH}")),
    ] {
        assert_eq!(session(&text).first(), clean, "{text}");
    }
}

#[test]
fn an_ambiguous_date_is_named() {
    let task = session(&SESSION.replace("2026-09-14T16:20:00.000Z", "01/02/2026")).first();
    assert_eq!((task.trust, task.saved_at), (Trust::Partial, None));
    assert!(task.warnings[0].english.contains("01/02/2026"));
}

#[test]
fn progress_counts_a_story_once_and_stops_at_100() {
    let text = SESSION.replace("- '4.8'", "- '4.8'\n      - '4.8'\n      - '4.7'");
    assert_eq!(session(&text).first().progress, Some(Progress::new(2, 3)));
    let over = session(&text.replace("total_stories: 3", "total_stories: 1")).first();
    assert_eq!(over.progress.unwrap().percent, 100);
}

#[test]
fn a_save_is_a_pause_that_keeps_what_earlier_saves_held() {
    let project = session(SESSION);
    let rules = vec![Text::short("No floats: use cents")];
    let artifacts = vec!["src/fees.js".into(), "../out".into()];
    project.update(saved(&Save { rules: rules.clone(), artifacts, ..save("Fees", "Write fee()") }));
    project.update(saved(&save("Fees", "Cap it:\n- at '10'")));
    let task = project.first();
    assert_eq!((standing(&task), task.trust), (PAUSED, Trust::Valid));
    assert_eq!(task.last_action.as_deref(), Some("PAUSE"));
    assert_eq!(task.next_action.as_deref(), Some("Cap it:\n- at '10'"));
    assert_eq!(notes(&task, "Planned earlier"), ["Write fee()"]);
    assert_eq!((task.rules, task.artifacts), (rules, vec!["src/fees.js".into()]));
    project.put(PATH, project.text(PATH).replace("Cap it", "Drop it"));
    assert_eq!(project.first().trust, Trust::Drifted);
}

#[test]
fn a_save_gives_way_to_later_work_in_aiox() {
    let project = session(SESSION);
    project.update(saved(&save("Fees", "Write fee()")));
    let paused = project.text(PATH);
    let later = paused.replace("timestamp: '2026-09-14", "timestamp: '2026-09-15");
    project.put(PATH, later.replace("PAUSE", "PHASE_CHANGE"));
    let task = project.first();
    assert_eq!((&task.next_action, notes(&task, "Planned earlier")), (&None, vec!["Write fee()"]));
    project.put(PATH, paused.replace("started_at: '2026-09-14", "started_at: '2026-09-15"));
    assert_eq!(project.first().objective, session(SESSION).first().objective);
}

#[test]
fn a_failed_attempt_is_counted_and_keeps_the_saved_plan() {
    let project = session(SESSION);
    project.update(saved(&save("Fees", "Write fee()")));
    let (account, next_action) = ("Hit a limit.", "Fix the test.");
    project.update(Update::AttemptFailed { account, next_action, files: &[] });
    let task = project.first();
    assert_eq!(task.last_action.as_deref(), Some("ERROR_OCCURRED"));
    assert_eq!(
        (task.next_action.as_deref(), notes(&task, "Attempts")),
        (Some("Write fee()"), vec!["2"])
    );
    assert!(notes(&task, "Failed attempt")[0].ends_with("Hit a limit. Next: Fix the test."));
}

#[test]
fn written_instructions_are_the_next_action_and_survive_a_save() {
    let project =
        session(&SESSION.replace("    Progresso", "    Ask about the cap.\n    Progresso"));
    assert_eq!(project.first().next_action.as_deref(), Some("Ask about the cap."));
    project.update(saved(&save("Fees", "Go")));
    assert!(project.text(PATH).contains("Ask about the cap."));
}

#[test]
fn a_restart_resets_the_workflow_and_nothing_else() {
    let text = format!("\u{feff}{SESSION}  team: [a,  b] # ours\n").replace('\n', "\r\n");
    let project = session(&text);
    project.update(saved(&save("Fees", "Write fee()")));
    project.update(Update::Restarted);
    let expected = text
        .replace("16:20:00", "18:00:00")
        .replace("15:00:00", "18:00:00")
        .replace("phase: development", "phase: null")
        .replace("attempt_count: 1", "attempt_count: 0")
        .replace("\r\n      1_validation:\r\n        status: completed", " {}")
        .replace("PHASE_CHANGE", "STORY_STARTED")
        .replace("fase de development", "fase de início");
    assert_eq!(project.text(PATH), expected);
}

#[test]
fn done_moves_to_the_next_story_and_then_ends_the_epic() {
    let project = session(&SESSION.replace("'4.10'", "4.10"));
    let first = project.first();
    let message = finish(&project).commit_message;
    assert_eq!(message.as_deref(), Some("feat: charge a fee for late returns [Story 4.9]"));
    let task = project.first();
    assert_eq!(
        (task.id.as_str(), standing(&task), &task.phase),
        ("aiox:4.10", (State::Planned, None), &None)
    );
    assert!(project.text(PATH).contains("- '4.10' # needs the mail server"));
    assert_eq!(project.find("aiox:4.9").unwrap().state, State::Done);
    for update in [Update::Done(&Completion::default()), Update::Restarted, Update::Discarded] {
        assert!(project.write(&first, update).unwrap().edits.is_empty());
    }
    finish(&project);
    let epic = project.first();
    assert_eq!((epic.state, epic.progress), (State::Done, Some(Progress::new(3, 3))));
}

#[test]
fn a_discard_renames_the_file_and_does_not_revive_older_work() {
    let project = session(SESSION);
    project.put(".aiox/workflow-state/4.9-state.yaml", per_story("4.9", 16));
    project.update(Update::Discarded);
    assert_eq!(project.text(&format!("{PATH}.discarded.{}", project.now.0 / 1000)), SESSION);
    assert!(project.ids().is_empty() && !project.root.join(PATH).exists());
}

#[test]
fn a_story_is_found_by_its_id_its_file_or_its_epic() {
    let project = session(SESSION);
    for name in ["aiox:4.9", "story-4.9", "4.9.story.md", "epic-4", "4", ".session-state.yaml"] {
        assert_eq!(project.find(name).unwrap().id.as_str(), "aiox:4.9", "{name}");
    }
    assert_eq!(project.find("4.10").unwrap().state, State::Planned);
    assert_eq!((project.find("4.1"), project.find("")), (None, None));
}

#[test]
fn a_story_file_is_found_in_a_sprint_folder() {
    let path = "docs/stories/sprint-2/story-4.9-fees.md";
    let story = STORY
        .replace("Tasks / Subtasks", "📋 Tarefas")
        .replace('\n', "\r\n")
        .replace(' ', "\u{a0}");
    let task = project(&[(PATH, SESSION), (path, &story), ("docs/stories/4.90.md", "")]).first();
    assert_eq!((task.story_path.as_deref(), task.remaining.len()), (Some(path), 2));
}

#[test]
fn no_path_or_link_leads_outside_the_project() {
    let outside = project(&[("x.story.md", "# Private"), ("state.yaml", SESSION)]);
    let far = outside.root.join("x.story.md").display().to_string();
    for story in [far.clone(), format!("../../../../../../../..{far}")] {
        let task = session(&SESSION.replace("'4.9'", &story)).first();
        assert_eq!(task.objective.as_deref(), Some("Story x"));
        assert_eq!(task.story_path.as_deref(), Some("docs/stories/active/x.story.md"));
    }
    let project = project(&[(STORY_PATH, STORY)]);
    crate::testing::symlink(outside.root.join("state.yaml"), project.root.join(PATH)).unwrap();
    let reading = project.read();
    assert!(reading.tasks.is_empty() && reading.problems[0].message.english.contains("outside"));
}

#[test]
fn an_unreadable_file_is_a_problem_with_its_line_and_hides_no_other() {
    let conflict = SESSION.replace("  version", "<<<<<<< HEAD\n  version");
    for (text, line) in [("", 1), ("# nothing\n", 1), ("just words", 1), (&conflict, 3)] {
        let project = project(&[(PATH, text), (EPIC_PATH, EPIC)]);
        let problem = &project.read().problems[0];
        let message = &problem.message.english;
        assert!(problem.unreadable && message.starts_with(&format!("{PATH}:{line} ")), "{message}");
        assert_eq!(project.ids(), ["aiox:story-7.2"]);
    }
}

#[test]
fn a_cut_file_gives_what_is_left_and_a_write_mends_it() {
    let project = session(&SESSION[..SESSION.find("15:00:00").unwrap()]);
    let (task, problems) = (project.first(), project.read().problems);
    assert_eq!((task.trust, task.progress), (Trust::Partial, Some(Progress::new(1, 3))));
    let warning = &task.warnings[0].english;
    assert!(warning.contains("last_action.type") && warning.contains("story \"4.9\""), "{warning}");
    assert!(!problems[0].unreadable && problems[0].message.english.contains(":22 "));
    let notice = project.update(saved(&save("Fees", "Go"))).notice.unwrap();
    assert!(notice.english.contains("context_snapshot.files_modified"));
    assert_eq!((project.first().trust, project.read().problems), (Trust::Valid, vec![]));
}

#[test]
fn damage_in_the_middle_is_never_written_over() {
    let text = SESSION.replace("  workflow:", "  epic: twice\n  workflow:");
    let project = session(&text);
    let error = project.write(&project.first(), Update::Restarted).unwrap_err();
    assert!(error.to_string().contains(":16 ") && project.text(PATH) == text, "{error}");
    assert_eq!(project.update(Update::Discarded).edits.len(), 2);
}

#[test]
fn a_huge_file_is_read_but_not_edited() {
    let list = format!("[{}]", "~,".repeat(5001));
    for notes in ["x".repeat(300_000), "\n".repeat(5001), "\r".repeat(5001), list] {
        let project = session(&format!("{SESSION}  notes: {notes}\n"));
        let error = project.write(&project.first(), Update::Restarted).unwrap_err();
        assert!(error.to_string().contains("256 KiB, or 5000 lines or values"));
    }
}

#[test]
fn the_latest_per_story_file_is_read_and_a_write_migrates_it() {
    let (old, new) = (per_story("4.9", 12), per_story("4.10", 13).replace("tStory", "t_story"));
    let project = project(&[
        (".aios/workflow-state/4.9-state.yaml", &old),
        (".aios/workflow-state/4.10-state.yaml", &new),
    ]);
    assert_eq!((project.ids(), standing(&project.first())), (vec!["aiox:4.10".into()], CRASHED));
    assert_eq!(project.find("4.9").unwrap().phase.as_deref(), Some("2_development"));
    project.update(saved(&save("Remind", "Go")));
    let task = project.first();
    assert_eq!(
        (task.id.as_str(), &*task.state_file, task.trust),
        ("aiox:4.10", PATH, Trust::Valid)
    );
    assert_eq!((standing(&task), notes(&task, "Attempts")), (PAUSED, vec!["2"]));
}

#[test]
fn an_epic_run_goes_from_story_to_story() {
    let project = project(&[(EPIC_PATH, EPIC)]);
    let task = project.first();
    assert_eq!((standing(&task), task.progress), (CRASHED, Some(Progress::new(1, 3))));
    assert_eq!(task.objective.as_deref(), Some("Story 7.2: Sort by author"));
    project.update(saved(&save("Sort", "Compare surnames")));
    let task = project.first();
    assert_eq!((standing(&task), task.next_action.as_deref()), (PAUSED, Some("Compare surnames")));
    project.update(Update::Restarted);
    assert_eq!(project.first().next_action, None);
    assert!(finish(&project).notice.unwrap().english.contains("gate review"));
    assert_eq!((project.ids(), project.first().state), (vec!["aiox:7.10".into()], State::Planned));
    finish(&project);
    assert_eq!(project.first().state, State::Done);
    assert!(project.text(EPIC_PATH).contains("status: active  # or completed\n\n"));
}

#[test]
fn a_discarded_epic_run_is_aborted() {
    let project = project(&[(EPIC_PATH, EPIC)]);
    project.update(Update::Discarded);
    assert_eq!(project.find("7.2").unwrap().state, State::Discarded);
    assert!(project.read().tasks.iter().all(|task| task.state.is_closed()));
}

#[test]
fn a_story_in_two_files_is_one_task_and_is_finished_in_both() {
    let project = project(&[(PATH, SESSION), (EPIC_PATH, &EPIC.replace("7.2", "4.9"))]);
    assert_eq!(project.ids(), ["aiox:4.9"]);
    finish(&project);
    assert_eq!(project.ids(), ["aiox:4.10", "aiox:7.10"]);
}

#[test]
fn two_epics_may_number_their_stories_alike() {
    let project = project(&[(EPIC_PATH, EPIC), (".aiox/epic-8-state.yaml", EPIC)]);
    assert_eq!(project.ids(), ["aiox:story-7.2", "aiox:epic-8/story-7.2"]);
    assert_eq!(project.find(&project.ids()[1]).unwrap().state_file, ".aiox/epic-8-state.yaml");
}

#[test]
fn any_damage_gives_a_task_or_a_problem_and_no_write_makes_it_worse() {
    let legacy = per_story("4.9", 12);
    let files =
        [(PATH, SESSION), (EPIC_PATH, EPIC), (".aiox/workflow-state/a-state.yaml", &legacy)];
    let cases = std::cell::Cell::new(0);
    for (path, text) in files {
        project(&[]).damage(path, text, |project| {
            let reading = project.read();
            assert!(!reading.tasks.is_empty() || !reading.problems.is_empty());
            let Some(task) = reading.tasks.first().filter(|task| !task.state.is_closed()) else {
                return;
            };
            // Writing is slow, so it takes a sample.
            let sampled = cases.replace(cases.get() + 1) % 5 == 0;
            if sampled && project.write(task, saved(&save("Fees", "Go"))).is_ok() {
                let after = project.first();
                assert_eq!((&after.id, after.next_action.as_deref()), (&task.id, Some("Go")));
                std::fs::remove_file(after.state_file.under(&project.root)).unwrap();
            }
        });
    }
}
