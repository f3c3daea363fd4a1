//! Agreement with AIOX's own module. `ORACLE_MODULES` names a `node_modules` folder that holds
//! `@aiox-squads/core`.
//!
//! The random states stay clear of the module's faults: a story completed twice, and bare ids.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use serde_json::{Value, json};

use super::Aiox;
use super::session::PATH;
use crate::formats::testing::{Project, runner, save, saved};
use crate::model::outline::{Completion, Update};
use crate::model::status::{Cause, State};

const NOW: &str = "2026-09-14T18:00:00Z";
const MINUTE: i64 = 60_000;

/// What AIOX reads in each project after taking its steps there.
fn ask<'a>(jobs: impl Iterator<Item = (&'a Project, Value)>) -> Vec<Value> {
    let jobs = jobs.map(|(project, steps)| {
        json!({"root": project.root, "steps": steps, "now": project.now.0 / 1000})
    });
    let mut input = tempfile::tempfile().unwrap();
    write!(input, "{}", jobs.collect::<Value>()).unwrap();
    input.rewind().unwrap();
    let modules = std::env::var_os("ORACLE_MODULES").expect("ORACLE_MODULES is not set");
    let module = "@aiox-squads/core/.aiox-core/core/orchestration/session-state.js";
    let output = Command::new("node")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/formats/aiox/oracle.cjs"))
        .arg(Path::new(&modules).join(module).canonicalize().unwrap())
        .stdin(input)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The calls that make up a session, the last of them some time before `now`.
fn histories(now: i64) -> impl Strategy<Value = Value> {
    let title = "[A-Za-zçã#:'\"@&*\\[0-9-]{1,12}( [a-zé:#]{1,12}){0,20}";
    let silence = prop_oneof![0..90 * MINUTE, 30 * MINUTE - 1..30 * MINUTE + 2];
    let moves = prop::collection::vec(0..8_usize, 0..14);
    (title, 1..13_u32, 0..16_u32, moves, silence).prop_map(
        move |(title, count, total, moves, silence)| {
            let ids: Vec<_> = (8..8 + count).map(|number| format!("4.{number}")).collect();
            let epic =
                json!({"id": "epic-4", "title": title, "totalStories": total, "storyIds": ids});
            let time = now - silence;
            let mut steps = vec![json!([time, "createSessionState", epic, "main"])];
            let mut left = ids.iter().peekable();
            for choice in moves {
                let Some(story) = left.peek().copied() else { break };
                let phase = ["validation", "development", "quality_gate"][choice % 3];
                let action = ["ABORT", "GO"][steps.len() % 2];
                let last_action = json!({"last_action": {"type": action, "story": story}});
                steps.push(match choice {
                    0..3 => json!([time, "recordPhaseChange", phase, story, "@dev"]),
                    3 => json!([time, "recordPause", story, phase]),
                    4 => json!([time, "handleResumeOption", "restart"]),
                    5 => json!([time, "updateSessionState", last_action]),
                    _ => json!([time, "recordStoryCompleted", left.next()]),
                });
            }
            steps.into()
        },
    )
}

fn assert_agreement(project: &Project, theirs: &Value) {
    let (task, text) = (project.first(), project.text(PATH));
    let (progress, review) = (task.progress.unwrap(), &theirs["review"]["progress"]);
    let ours = json!([
        task.position,
        task.phase,
        task.parent,
        task.last_action,
        progress.done,
        progress.total,
        progress.percent,
        task.cause == Some(Cause::Crash),
        task.state == State::Done,
        task.warnings,
    ]);
    let (resumed, state) = (&theirs["resumed"], &theirs["state"]);
    let expected = json!([
        resumed["story"],
        resumed["phase"],
        state["epic"]["title"],
        state["last_action"]["type"],
        review["completed"],
        review["total"],
        review["percentage"].as_u64().unwrap().min(100),
        theirs["crash"],
        resumed["story"].is_null(),
        [],
    ]);
    assert_eq!((ours, &theirs["valid"]), (expected, &json!(true)), "{text}");
}

#[test]
#[ignore = "needs node and ORACLE_MODULES"]
fn aiox_agrees_on_random_states_and_our_updates_equal_its_own() {
    let projects = || (0..300).map(|_| Project::new(&Aiox, NOW, &[])).collect::<Vec<_>>();
    let (ours, twins) = (projects(), projects());
    let now = ours[0].now.0 / 1000;
    let mut runner = runner(1);
    let mut history = || histories(now).new_tree(&mut runner).unwrap().current();
    let readings = ask(ours.iter().map(|project| (project, history())));
    let (completion, save) = (Completion::default(), save("Fees: 'late'", "Cap it\nat #10"));
    let mut own_steps = Vec::new();
    for (index, ((project, twin), theirs)) in ours.iter().zip(&twins).zip(&readings).enumerate() {
        assert_agreement(project, theirs);
        twin.put(PATH, project.text(PATH));
        let task = project.first();
        let phase =
            json!(task.phase.as_deref().or(theirs["state"]["last_action"]["phase"].as_str()));
        let (update, step) = match index % 3 {
            0 => (saved(&save), json!([now, "recordPause", task.position, phase])),
            1 => (Update::Restarted, json!([now, "handleResumeOption", "restart"])),
            _ => (Update::Done(&completion), json!([now, "recordStoryCompleted", task.position])),
        };
        let open = task.state != State::Done;
        own_steps.push(Value::from_iter(open.then(|| project.update(update)).map(|_| step)));
    }
    let after_ours = ask(ours.iter().map(|project| (project, json!([]))));
    let after_theirs = ask(twins.iter().zip(own_steps));
    for ((project, mut read), expected) in ours.iter().zip(after_ours).zip(after_theirs) {
        assert_agreement(project, &read);
        read["state"].as_object_mut().unwrap().remove(super::handoff::KEY);
        assert_eq!(read, expected);
    }
}

#[test]
#[ignore = "needs node and ORACLE_MODULES"]
fn aiox_reads_what_we_mend_or_migrate_and_carries_a_save_along() {
    let example = include_str!("../../../examples/aiox/docs/stories/.session-state.yaml");
    let by_hand = format!("\u{feff}{}", example.replace("'4.9'", "4.90").replace('\n', "\r\n"));
    let partial = "session_state:\n  last_action: {story: 4.10, phase: qa}\n";
    let legacy = "currentStory: 4.10.story.md\ncurrentPhase: 2_development\nexecutor: '@dev'\n";
    let cuts = example.find("    stories_done").unwrap()..example.len();
    let cuts = cuts.filter_map(|end| Some((PATH, example.get(..end)?)));
    let files = [(PATH, &*by_hand), (PATH, partial), (".aiox/workflow-state/4-state.yaml", legacy)];
    let projects = files.into_iter().chain(cuts).map(|file| Project::new(&Aiox, NOW, &[file]));
    let projects: Vec<_> = projects.collect();
    for project in &projects {
        project.update(saved(&save("Fees", "2026-09-14")));
        project.update(Update::AttemptFailed { account: "Limit.", next_action: "Go.", files: &[] });
    }
    let touch = json!([[projects[0].now.0 / 1000, "setSessionOverride", "educational_mode", true]]);
    let readings = ask(projects.iter().map(|project| (project, touch.clone())));
    for (project, theirs) in projects.iter().zip(readings) {
        assert_agreement(project, &theirs);
        assert_eq!(project.first().next_action.as_deref(), Some("2026-09-14"));
    }
}
