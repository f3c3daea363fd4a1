//! The session state, updated as AIOX's own module would update it.

use serde_json::{Value, json};

use super::{
    CURRENT, DONE, NEXT_STEP, PATH, PENDING, ROOT, current_story, distinct, id_of, is_in, lacks,
    missing, own_instructions, stories,
};
use crate::formats::aiox::lookup::Lookup;
use crate::formats::aiox::yaml_file::StateFile;
use crate::formats::aiox::{NAME, handoff, left_alone, story};
use crate::formats::{Site, Writing, dates};
use crate::model::error::Result;
use crate::model::outline::Update;
use crate::phrase;

/// `position` is None for an epic with no story under way.
pub fn write(
    site: &Site,
    file: &StateFile,
    position: Option<&str>,
    update: Update,
) -> Result<Writing> {
    let mut root = file.root.clone();
    let state = root.slot(ROOT);
    let current = current_story(state);
    let is_current = match (position, &current) {
        (Some(position), Some(current)) => story::is_same(position, current),
        (position, current) => position.is_none() && current.is_none(),
    };
    let now = Value::from(dates::stamp(site.now));
    let (phase, started) = (phase_of(state), state.at("workflow.started_at").time());
    let goes_on = matches!(update, Update::Saved { .. } | Update::AttemptFailed { .. });
    let kept = own_instructions(state).into_iter().filter(|_| goes_on || !is_current);
    let kept: Vec<String> = kept.map(str::to_owned).collect();
    let gaps = missing(state).join(", ");
    fill_gaps(state, current.as_deref(), &now);
    let (action, story, phase) = match (update, position) {
        (Update::Done(_), Some(position)) if is_current || is_in(state, PENDING, position) => {
            let finished = complete(state, position, current.as_deref().filter(|_| is_current));
            ("STORY_COMPLETED", Some(finished), Value::Null)
        }
        (Update::Done(_), Some(position)) if is_in(state, DONE, position) => {
            return Ok(Writing::default());
        }
        _ if !is_current => return Ok(left_alone(&file.path)),
        (Update::Saved { .. }, _) => ("PAUSE", current.clone(), phase),
        (Update::AttemptFailed { .. }, _) => {
            let attempts = state.at("workflow.attempt_count").count().unwrap_or(0);
            *state.slot("workflow.attempt_count") = attempts.saturating_add(1).into();
            ("ERROR_OCCURRED", current.clone(), phase)
        }
        (Update::Restarted, _) => {
            reset_workflow(state);
            *state.slot("workflow.started_at") = now.clone();
            ("STORY_STARTED", current.clone(), Value::Null)
        }
        // A discard, or the end of an epic that has no story to complete.
        _ => return file.set_aside(site),
    };
    if is_current {
        handoff::record(state, current.as_deref().unwrap_or(NAME), started, site.now, update);
    }
    *state.slot("last_updated") = now.clone();
    *state.slot("last_action.type") = action.into();
    *state.slot("last_action.story") = story.into();
    *state.slot("last_action.phase") = phase;
    *state.slot("last_action.timestamp") = now;
    *state.slot("resume_instructions") = [instructions(state), kept].concat().join("\n").into();
    let notice = (!gaps.is_empty()).then(|| {
        phrase!(
            "{PATH} lacked {gaps}. They were filled in so that AIOX can load it; check them.",
            "Em {PATH} faltavam: {gaps}. Os campos foram preenchidos para o AIOX ler o arquivo; confira-os."
        )
    });
    Ok(Writing { notice, ..file.edit_to(site, &root)? })
}

fn phase_of(state: &Value) -> Value {
    state.at("workflow.current_phase").word().or(state.at("last_action.phase").word()).into()
}

/// Gives a partial file what AIOX needs to load it again.
fn fill_gaps(state: &mut Value, current: Option<&str>, now: &Value) {
    for (list, empty) in [(DONE, None), (PENDING, current)] {
        if lacks(state, list) {
            let lone = state.at(list).word().or(empty.map(str::to_owned));
            *state.slot(list) = Vec::from_iter(lone).into();
        } else if let Some(items) = state.slot(list).as_array_mut() {
            // AIOX would count a dash with nothing after it as a story.
            items.retain(|item| !item.is_null());
        }
    }
    let defaults = [
        ("version", json!("1.2")),
        ("epic.id", json!("recovered")),
        ("epic.title", state.at("epic.id").word().unwrap_or("Recovered session".to_owned()).into()),
        ("epic.total_stories", distinct(state, &[DONE, PENDING]).into()),
        ("context_snapshot.files_modified", json!(0)),
    ];
    for (path, value) in defaults {
        if lacks(state, path) {
            *state.slot(path) = value;
        }
    }
    // AIOX assigns into these, and throws if a cut has left text there.
    for section in ["overrides", "context_snapshot.executor_distribution"] {
        if state.at(section).is_string() {
            *state.slot(section) = json!({});
        }
    }
    if state.at(CURRENT).is_null() {
        *state.slot(CURRENT) = current.into();
    }
    if !state.at("workflow").is_object() {
        let phase = phase_of(state);
        reset_workflow(state);
        *state.slot("workflow.current_phase") = phase;
        *state.slot("workflow.started_at") = now.clone();
    }
}

fn reset_workflow(state: &mut Value) {
    *state.slot("workflow.current_phase") = Value::Null;
    *state.slot("workflow.attempt_count") = json!(0);
    *state.slot("workflow.phase_results") = json!({});
}

/// Moves the story to the done list, and returns its id as the lists spell it. `current` is given
/// if it is the story under way, and the next pending one then takes its place.
fn complete(state: &mut Value, position: &str, current: Option<&str>) -> String {
    let listed = stories(state, PENDING).find(|listed| story::is_same(listed, position));
    let finished = listed.unwrap_or_else(|| position.to_owned());
    let mut done = state.at(DONE).items().to_vec();
    if !is_in(state, DONE, position) {
        done.push(finished.clone().into());
    }
    let mut pending = state.at(PENDING).items().to_vec();
    pending.retain(|item| id_of(item).is_none_or(|id| !story::is_same(&id, position)));
    *state.slot(DONE) = done.into();
    *state.slot(PENDING) = pending.into();
    if current.is_some() {
        let next = stories(state, PENDING).next();
        *state.slot(CURRENT) = next.into();
        reset_workflow(state);
    }
    finished
}

/// The lines that AIOX generates on each update, always in Portuguese.
fn instructions(state: &Value) -> Vec<String> {
    let phase = state.at("last_action.phase").word().unwrap_or_else(|| "início".to_owned());
    let executor = state.at("context_snapshot.last_executor").word();
    let (done, total) = (distinct(state, &[DONE]), state.at("epic.total_stories").count());
    let lines = [
        current_story(state).map(|story| format!("Story {story} estava em fase de {phase}.")),
        executor.map(|agent| format!("{agent} estava trabalhando no desenvolvimento.")),
        total.map(|total| format!("Progresso: {done} de {total} stories completas.")),
        Some(NEXT_STEP.to_owned()),
    ];
    lines.into_iter().flatten().collect()
}
