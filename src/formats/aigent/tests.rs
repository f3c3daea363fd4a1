//! aigent-os projects read and updated through the `Format` trait.

use super::Aigent;
use crate::formats::Format;
use crate::formats::testing::{Project, notes, save, saved};
use crate::model::event::Save;
use crate::model::outline::{Completion, Outline, Update};
use crate::model::status::{State, Trust};
use crate::model::text::Text;
use crate::system::env::Env;

macro_rules! example {
    ($name:literal) => {
        include_str!(concat!("../../../examples/aigent/vault/memory/", $name))
    };
}

const CAPSULE: &str = example!("capsules/2026-09-14-seed-import.md");
const POINTER: &str = example!("BODY_STATE.json");
const LOG: &str = example!("SESSION_LOG.md");
const PRIORITIES: &str = example!("ACTIVE_PRIORITIES.md");
const CAPSULE_PATH: &str = "vault/memory/capsules/2026-09-14-seed-import.md";
const POINTER_PATH: &str = "vault/memory/BODY_STATE.json";
const LOG_PATH: &str = "vault/memory/SESSION_LOG.md";
const PRIORITIES_PATH: &str = "vault/memory/ACTIVE_PRIORITIES.md";
const EXTENSION_PATH: &str = ".aigent/lifecycle-extension.json";
const ID: &str = "aigent:2026-09-14-seed-import";
const TOKEN: &str = "not-a-real-nonce";

fn project(files: &[(&str, &str)]) -> Project {
    Project::new(&Aigent, "2026-09-16T09:00:00Z", files)
}

fn vault(capsule: &str) -> Project {
    project(&[(CAPSULE_PATH, capsule), (POINTER_PATH, POINTER)])
}

fn unhashed() -> String {
    CAPSULE.lines().filter(|line| !line.contains("_hash")).flat_map(|line| [line, "\n"]).collect()
}

fn put_autosave(project: &Project, name: &str, created: &str, objective: &str) {
    let text = format!(
        "---\nid: {name}\nstatus: active\nobjective: {objective}\n\
        waiting_on: \"Unknown: nothing was captured.\"\ntrigger: stop-delta\n\
        next_valid_action: \"No concrete next action was captured in this Stop delta.\"\n\
        tags: [capsule, autosave]\ncreated_at: {created}\n---\n\n## Feito\n<!-- swe:done -->\n\
        - 10:09 [OPERATOR] yes\n- 10:07 [RELAY:x] Ship it\n- 10:05 [OPERATOR] Label the trays\n"
    );
    project.put(&format!("vault/memory/capsules/{name}.md"), text);
}

fn point_at(project: &Project, name: &str) {
    project.put(POINTER_PATH, POINTER.replace("2026-09-14-seed-import", name));
}

fn newer(task: &Outline) -> Vec<&str> {
    task.newer.iter().filter_map(|note| note.text.lines().next()).collect()
}

#[test]
fn a_capsule_gives_its_fields_and_keeps_its_body_as_reference() {
    let task = vault(CAPSULE).first();
    assert_eq!((task.id.as_str(), task.state, task.trust), (ID, State::Paused, Trust::Valid));
    assert_eq!(task.objective.as_deref(), Some("Import the seed catalogue from CSV"));
    assert_eq!(task.waiting_on.as_deref(), Some("A sample file from the second supplier"));
    let labels: Vec<_> = task.reference.iter().map(|note| note.label).collect();
    assert_eq!(labels, ["Pending gate", "Completed", "Rejected", "Claimed row"]);
    assert!(task.loads_after_clear && task.remaining.is_empty() && task.warnings.is_empty());
}

#[test]
fn a_capsule_reads_the_same_however_it_was_saved() {
    let clean = vault(CAPSULE).first();
    let objective = "\"Import the seed catalogue from CSV\"";
    for text in [
        format!("\u{feff}{}", CAPSULE.replace('\n', "\r\n")),
        format!("# Seeds\n\n{CAPSULE}"),
        CAPSULE.replace("status: active", "Status: ACTIVE  # or paused\nowner: x"),
        CAPSULE.replace("2026-09-14T16:20:00.000Z", "Sep 14, 2026 4:20 PM"),
        CAPSULE.replace(objective, ">-\n  Import the seed\n  catalogue from CSV"),
        CAPSULE.replace(objective, &format!("{objective} # agreed")),
        CAPSULE.replace('"', "'").replace("## Done (don't redo)", "## DONE"),
        CAPSULE.replace('"', ""),
    ] {
        assert_eq!(vault(&text).first(), clean, "{text}");
    }
}

#[test]
fn a_wrong_hash_is_drift_and_no_hash_is_not() {
    let trust = |text: &str| vault(&text.replace("Reject rows", "Drop rows")).first().trust;
    assert_eq!((trust(CAPSULE), trust(&unhashed())), (Trust::Drifted, Trust::Valid));
    assert_eq!(vault(&CAPSULE.replace("A sample", "No")).first().trust, Trust::Valid);
}

#[test]
fn gated_text_is_no_objective_or_next_action() {
    let text = unhashed().replace("Import the", "[auto-pull]").replace("Reject rows", "RESUME-ACK");
    let task = vault(&text).first();
    assert_eq!((task.objective, task.next_action, task.trust), (None, None, Trust::Partial));
    assert!(task.warnings[0].english.ends_with("objective, next_valid_action."));
}

#[test]
fn an_empty_field_is_taken_from_the_body() {
    let text = unhashed().replace("next_valid_action", "x") + "\n### Next valid action\nFix #12\n";
    assert_eq!(vault(&text).first().next_action.as_deref(), Some("Fix #12"));
}

#[test]
fn an_autosave_gives_the_request_behind_a_reply_or_a_garbled_objective() {
    let project = project(&[]);
    for (objective, trust) in [("\"yes\"", Trust::Valid), ("\"s/objective: \"a", Trust::Partial)] {
        put_autosave(&project, "auto", "2026-09-15", objective);
        let task = project.first();
        assert_eq!((task.objective.as_deref(), task.trust), (Some("Label the trays"), trust));
        assert_eq!((task.next_action, task.waiting_on), (None, None));
    }
}

#[test]
fn old_autosaves_are_found_but_not_listed() {
    let project = vault(CAPSULE);
    for day in 1..10 {
        put_autosave(&project, &format!("auto-{day}"), &format!("2026-09-0{day}"), "Weed");
    }
    assert_eq!(project.ids(), [ID]);
    assert_eq!(project.find("auto-3.md").unwrap().id.as_str(), "aigent:auto-3");
    project.update(Update::Discarded);
    assert!(project.ids().is_empty());
}

#[test]
fn the_pointer_leads_unless_a_save_came_after_its_autosave() {
    let project = vault(CAPSULE);
    put_autosave(&project, "auto", "2026-10-01", "Weed");
    assert_eq!(project.ids(), [ID, "aigent:auto"]);
    point_at(&project, "auto");
    assert_eq!(project.ids(), ["aigent:auto", ID]);
    let loaded: Vec<_> = project.read().tasks.iter().map(|task| task.loads_after_clear).collect();
    assert_eq!(loaded, [true, false]);
    assert_eq!(project.find("seed-import").unwrap().trust, Trust::Stale);
    put_autosave(&project, "auto", "2026-09-14T16:00:00Z", "Weed");
    assert_eq!(project.ids(), [ID, "aigent:auto"]);
}

#[test]
fn a_long_list_is_cut_and_says_so() {
    let project = vault(CAPSULE);
    (0..20).for_each(|n| project.put(&format!("vault/memory/capsules/{n}.md"), CAPSULE));
    let reading = project.read();
    assert_eq!((reading.tasks.len(), reading.tasks[0].id.as_str()), (super::LISTED, ID));
    assert!(reading.problems[0].message.english.starts_with("9 older"));
}

#[test]
fn a_broken_pointer_or_capsule_is_reported_and_hides_nothing() {
    let outside = project(&[("far.md", CAPSULE)]);
    let far = outside.root.join("far.md");
    let aimed = |path: &str| POINTER.replace(CAPSULE_PATH, path).replace("seed-import", "gone");
    for pointer in
        [String::new(), POINTER[..200].to_owned(), aimed(far.to_str().unwrap()), aimed("../x")]
    {
        let project = project(&[(CAPSULE_PATH, CAPSULE), (POINTER_PATH, &pointer)]);
        project.put("vault/memory/capsules/cut.md", &CAPSULE[..50]);
        crate::testing::symlink(&far, project.root.join("vault/memory/capsules/l.md")).unwrap();
        let problems = project.read().problems;
        let paths: Vec<_> = problems.iter().filter_map(|p| p.path.rsplit('/').next()).collect();
        assert_eq!(
            (project.ids(), paths),
            (vec![ID.into()], vec!["BODY_STATE.json", "l.md", "cut.md"])
        );
        assert_eq!(project.find(far.to_str().unwrap()), None);
    }
}

#[test]
fn the_memory_folder_can_be_moved_but_not_out_of_the_project() {
    let mut project =
        project(&[("memory/capsules/a.md", CAPSULE), ("m/memory/capsules/b.md", CAPSULE)]);
    assert_eq!(project.ids(), ["aigent:a"]);
    project.env = Env::of(&[("AIGENT_STATE_HOME_DIR", project.root.join("m").to_str().unwrap())]);
    assert_eq!(project.ids(), ["aigent:b"]);
    project.put(".aigent/state.json", r#"{"memory_root": "memory"}"#);
    assert_eq!(project.ids(), ["aigent:a"]);
    project.put(".aigent/state.json", r#"{"memory_root": "../memory"}"#);
    assert!(project.ids().is_empty() && project.read().problems[0].path == ".aigent/state.json");
}

#[test]
fn only_newer_live_entries_win() {
    let project = vault(CAPSULE);
    let lines = "- 2026-09-16 other: Sowed\n- 2026-09-14 2026-09-14-seed-import: Saved\n";
    project.put(LOG_PATH, format!("{lines}{LOG}\n## Session 4 — 17 Sep 2026\n## YYYY-MM-DD\n"));
    project.put(PRIORITIES_PATH, format!("{PRIORITIES}\n## Blockers\n- [List them here]\n"));
    let task = project.first();
    let expected = [
        "Session 4 — 17 Sep 2026",
        "2026-09-16 other: Sowed",
        "2026-09-15 — The second supplier's file arrived",
        "Tier 1 — This week: Have the catalogue online before the autumn sale",
    ];
    assert_eq!(newer(&task), expected);
    assert!(task.newer[2].text.ends_with("both separators."));
    project.put(LOG_PATH, "## 01/10/2026 — Which month?\n");
    project.put(PRIORITIES_PATH, PRIORITIES.replace("09-15", "09-01"));
    let task = project.first();
    assert_eq!((newer(&task).len(), notes(&task, "Priority").len()), (0, 1));
    assert!(task.warnings[0].english.contains("01/10/2026"));
}

#[test]
fn the_cycle_token_is_never_shown_and_survives_every_write() {
    let project = vault(&format!(
        "{}- pasted {TOKEN}\n- CYCLE_TOKEN = `other-one`\n- cycle_token: Import\n",
        unhashed()
    ));
    project.put(LOG_PATH, format!("## 2026-09-15 {TOKEN}\n"));
    let shown = format!("{:?}", project.read()).to_lowercase();
    assert!(
        !["cycle_token", TOKEN, "other-one"].iter().any(|text| shown.contains(text)),
        "{shown}"
    );
    assert!(project.first().objective.unwrap().starts_with("Import"));
    let (save, completion) = (save("Import", "Go"), Completion::default());
    let task = project.first();
    let acted = Update::Acted { session: "s" };
    for update in
        [acted, saved(&save), Update::Restarted, Update::Done(&completion), Update::Discarded]
    {
        project.write(&task, update).unwrap();
        assert!(project.text(POINTER_PATH).contains(&format!("\"cycle_token\": \"{TOKEN}\"")));
    }
}

#[test]
fn the_extension_gives_the_ack_unless_any_of_it_is_wrong() {
    let project = vault(CAPSULE);
    let good = r#"{"schema": "LifecycleExtension/v1", "resume_ack": "BACK {capsule_id}"}"#;
    project.put(EXTENSION_PATH, good);
    assert_eq!(project.first().ack.as_deref(), Some("BACK 2026-09-14-seed-import"));
    let long = "x".repeat(372);
    for (from, to) in [
        ("v1", "v2"),
        ("BACK", "a\\nb"),
        ("BACK", "{capsule_id}"),
        ("BACK", &long),
        ("resume_", ""),
    ] {
        project.put(EXTENSION_PATH, good.replace(from, to));
        assert_eq!((project.first().ack, project.read().problems.len()), (None, 1), "{to}");
    }
}

#[test]
fn a_capsule_is_resumed_by_a_step_and_stays_until_it_is_resolved() {
    let crlf = CAPSULE.replace('\n', "\r\n");
    let project = vault(&crlf);
    project.update(Update::Acted { session: "0a1b2c3d-4e5f" });
    let marks = "resumed_at: 2026-09-16T09:00:00.000Z\r\nresumed_by_session: \"0a1b2c3d\"\r\n";
    assert_eq!(
        project.text(CAPSULE_PATH).replace(marks, ""),
        crlf.replace(": active", ": resumed")
    );
    let task = project.first();
    assert_eq!(
        (task.state, task.trust, task.loads_after_clear),
        (State::Idle, Trust::Valid, false)
    );
    project
        .update(Update::Done(&Completion { summary: Text::short("Live"), ..Default::default() }));
    assert_eq!(project.text(POINTER_PATH), POINTER.replace("active", "resolved"));
    assert!(project.write(&task, Update::Acted { session: "s" }).unwrap().edits.is_empty());
    let task = project.find(ID).unwrap();
    assert_eq!(
        (project.ids().len(), task.state, notes(&task, "Completed")[0]),
        (0, State::Done, "Live")
    );
}

#[test]
fn a_save_keeps_the_id_and_all_that_the_capsule_held() {
    let project =
        vault(&format!("\u{feff}# Seeds\n{}", CAPSULE.replace("status:", "own: 1\nStatus:")));
    let rules = vec![Text::short("No guesses, ever")];
    let done = vec![Text::short("Two\n## Pending-Gates\n---")];
    let before = project.first();
    project.update(saved(&Save {
        rules: rules.clone(),
        done,
        ..save("Import", "Say \"a\"\n# b $&")
    }));
    project.update(saved(&save("Import", "Test it")));
    let (task, text) = (project.first(), project.text(CAPSULE_PATH));
    assert_eq!((task.id.as_str(), task.trust, &task.waiting_on), (ID, Trust::Valid, &None));
    assert!(before.reference.iter().all(|note| task.reference.contains(note)));
    for held in [before.objective, before.next_action, before.waiting_on] {
        assert!(text.contains(&*held.unwrap()));
    }
    assert!(text.starts_with("---\n") && text.contains("own: 1\nstatus: active\n"), "{text}");
    assert_eq!((&task.rules, notes(&task, "Pending gate").len()), (&rules, 1));
}

#[test]
fn a_saved_autosave_is_no_longer_one() {
    let project = project(&[]);
    put_autosave(&project, "auto", "2026-09-15", "Weed");
    project.update(saved(&save("ok", "Resume complete")));
    put_autosave(&project, "later", "2026-09-17", "Weed");
    let task = project.first();
    assert_eq!((task.id.as_str(), task.objective.as_deref()), ("aigent:auto", Some("ok")));
    assert_eq!(task.next_action.as_deref(), Some("Next: Resume complete"));
}

#[test]
fn a_loose_save_is_adopted_only_where_aigent_is_in_use() {
    let adopt = |project: &Project| {
        let adopted =
            Aigent.adopt(&project.site(), &save("Água the ../beds!", "Go"), None).unwrap();
        adopted.inspect(|adopted| project.apply(&adopted.writing))
    };
    assert!(adopt(&project(&[("memory/notes.md", "")])).is_none());
    let project = project(&[(POINTER_PATH, "\u{feff}{\"state\": {\"mood\": 1.10}}")]);
    for name in ["aigent:2026-09-16-agua-the-beds", "aigent:2026-09-16-agua-the-beds-2"] {
        assert_eq!(adopt(&project).unwrap().task.as_str(), name);
        assert_eq!((&*project.ids()[0], project.first().trust), (name, Trust::Valid));
    }
    assert!(
        project.text(POINTER_PATH).starts_with('{') && project.text(POINTER_PATH).contains("1.10")
    );
    project.put(POINTER_PATH, "{\"state\": ");
    assert!(adopt(&project).unwrap().writing.notice.is_some());
    assert_eq!(project.text(POINTER_PATH), "{\"state\": ");
}

#[test]
fn a_failed_attempt_reopens_the_capsule_and_does_not_bless_drift() {
    let project = vault(&CAPSULE.replace("active", "resumed").replace("Reject rows", "Drop rows"));
    project.update(Update::AttemptFailed {
        account: "Hit a limit.",
        next_action: "Retry",
        files: &[],
    });
    let task = project.first();
    assert_eq!((task.state, task.trust), (State::Paused, Trust::Drifted));
    assert_eq!(task.saved_at, Some(project.now));
    assert!(notes(&task, "Past error")[0].ends_with("Hit a limit. → Retry"));
}

#[test]
fn a_restart_goes_back_to_the_objective() {
    let project = vault(&CAPSULE.replace("active", "resumed"));
    let objective = project.first().objective;
    project.update(Update::Restarted);
    let task = project.first();
    assert_eq!(
        (task.state, task.trust, &task.objective),
        (State::Paused, Trust::Valid, &objective)
    );
    assert!(notes(&task, "Completed").is_empty() && notes(&task, "Planned earlier").len() == 3);
}

#[test]
fn any_damage_gives_a_task_or_a_problem_and_a_save_still_lands() {
    let files = [
        (CAPSULE_PATH, CAPSULE),
        (POINTER_PATH, POINTER),
        (LOG_PATH, LOG),
        (PRIORITIES_PATH, PRIORITIES),
    ];
    for (path, text) in files {
        project(&[]).damage(path, text, |project| {
            files.iter().filter(|file| file.0 != path).for_each(|file| project.put(file.0, file.1));
            let reading = project.read();
            assert!(!format!("{reading:?}").contains(TOKEN));
            let Some(task) = reading.tasks.first() else {
                return assert!(!reading.problems.is_empty());
            };
            project.write(task, Update::Restarted).unwrap();
            project.write(task, saved(&save("Import", "Go"))).unwrap();
            let after = project.first();
            assert_eq!((after.next_action.as_deref(), after.trust), (Some("Go"), Trust::Valid));
        });
    }
}
