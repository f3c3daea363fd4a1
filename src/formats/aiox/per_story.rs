//! `.aiox/workflow-state/<story>-state.yaml`: a file per story, used when there is no session
//! state.

use serde_json::{Value, json};

use super::lookup::Lookup;
use super::rewrite::rewrite;
use super::yaml_file::{DISCARDED, StateFile};
use super::{apply_crash_rule, note, session, story};
use crate::formats::{Site, dates, state_files};
use crate::model::error::Result;
use crate::model::outline::Outline;
use crate::model::status::State;
use crate::model::text::Text;
use crate::model::time::Time;

pub fn is_usable(file: &StateFile) -> bool {
    story_of(file).is_some()
}

/// The story that was worked on last. Discarding a session also ends the work that came before.
pub fn latest(site: &Site, files: &[StateFile]) -> Option<Outline> {
    // Between files of one time, `11.10` is later than `11.9`.
    let file = files.iter().max_by_key(|file| (updated(file), file.path.len()))?;
    let names = state_files::names(site.root, "docs/stories");
    let discards = names.iter().filter_map(|name| dates::parse(name.split_once(DISCARDED)?.1));
    discards.max().is_none_or(|time| updated(file) > Some(time)).then(|| outline(site, file))?
}

pub fn named(site: &Site, files: &[StateFile], name: &str) -> Option<Outline> {
    let is_named = |file: &&StateFile| {
        story_of(file).is_some_and(|story| story::is_same(&story, name))
            || file.path.rsplit('/').next() == Some(name)
    };
    outline(site, files.iter().find(is_named)?)
}

fn outline(site: &Site, file: &StateFile) -> Option<Outline> {
    let (mut task, called_done) = story::outline(site, &story_of(file)?, &file.path);
    let state = &file.root;
    task.saved_at = updated(file);
    task.phase = state.at("currentPhase").word().as_deref().map(Text::short);
    apply_crash_rule(site, &mut task, false);
    if called_done || state.at("phaseResults.6_checkpoint.status").is("completed") {
        (task.state, task.cause) = (State::Done, None);
    }
    session::workflow_notes(&mut task, state);
    note(&mut task, "Last executor", state.at("executor").word());
    file.check_time(&mut task, state.at("lastUpdated"));
    let missing =
        ["currentPhase", "lastUpdated"].into_iter().filter(|key| state.find(key).is_none());
    file.warn_of_faults(&mut task, &missing.collect::<Vec<_>>());
    Some(task)
}

/// The session state that AIOX would make of `file`, not yet written.
pub fn migrated(site: &Site, file: &StateFile) -> Result<StateFile> {
    let present = state_files::read(site.root, session::PATH)?.unwrap_or_default();
    if !present.trim().is_empty() {
        return Err(StateFile::new(session::PATH, present).fault());
    }
    let (old, story) = (&file.root, story_of(file));
    let story = story.as_deref().map(story::position);
    let results = Some(old.at("phaseResults")).filter(|results| results.is_object());
    let now = dates::stamp(site.now);
    let root: Value = json!({ session::ROOT: {
        "version": "1.2",
        "last_updated": now,
        "epic": {"id": "migrated", "title": "Migrated from Workflow State", "total_stories": 1},
        "progress": {"current_story": story, "stories_done": [], "stories_pending": [story]},
        "workflow": {
            "current_phase": old.at("currentPhase").word(),
            "attempt_count": old.at("attemptCount").count().unwrap_or(0),
            "phase_results": results.unwrap_or(&json!({})),
            "started_at": dates::stamp(old.at("startedAt").time().unwrap_or(site.now)),
        },
        "last_action": {"type": "PHASE_CHANGE", "timestamp": now},
        "context_snapshot": {
            "files_modified": 0,
            "executor_distribution": {},
            "last_executor": old.at("executor").word(),
        },
    }});
    Ok(StateFile::new(session::PATH, rewrite("", &root).ok_or_else(|| file.fault())?))
}

fn story_of(file: &StateFile) -> Option<String> {
    file.root.at("currentStory").word()
}

fn updated(file: &StateFile) -> Option<Time> {
    file.root.at("lastUpdated").time().or(file.root.at("startedAt").time())
}
