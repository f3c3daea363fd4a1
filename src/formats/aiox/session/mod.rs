//! `docs/stories/.session-state.yaml`, read: one epic, and the story that is under way.

mod write;

use std::collections::HashSet;

use serde_json::Value;

pub use self::write::write;
use super::lookup::Lookup;
use super::yaml_file::StateFile;
use super::{NAME, apply_crash_rule, handoff, note, story};
use crate::formats::Site;
use crate::model::outline::Outline;
use crate::model::status::{Progress, State};
use crate::model::text::Text;
use crate::phrase;

pub const PATH: &str = "docs/stories/.session-state.yaml";
pub const ROOT: &str = "session_state";
const DONE: &str = "progress.stories_done";
const PENDING: &str = "progress.stories_pending";
const CURRENT: &str = "progress.current_story";

/// What AIOX's validation asks for, and the time that its crash rule needs.
const REQUIRED: [&str; 10] = [
    "version",
    "last_updated",
    "epic.id",
    "epic.title",
    "epic.total_stories",
    DONE,
    PENDING,
    "last_action.type",
    "last_action.timestamp",
    "context_snapshot.files_modified",
];
const NORMAL_ENDINGS: [&str; 3] = ["PAUSE", "STORY_COMPLETED", "ABORT"];
const NEXT_STEP: &str = "Próximo passo: continuar implementação ou revisar o que foi feito.";

pub fn is_usable(file: &StateFile) -> bool {
    let state = file.root.at(ROOT);
    current_story(state).is_some() || epic_name(state).is_some()
}

/// The story under way; when there is none, the epic.
pub fn current(site: &Site, file: &StateFile) -> Outline {
    let state = file.root.at(ROOT);
    let story = current_story(state);
    let (mut task, called_done) = match &story {
        Some(story) => story::outline(site, story, PATH),
        None => (whole_epic(state), false),
    };
    describe_epic(&mut task, state);
    let action = state.at("last_action.type");
    apply_crash_rule(site, &mut task, NORMAL_ENDINGS.iter().any(|ending| action.is(ending)));
    let is_last_and_done = |story: &String| is_in(state, DONE, story);
    if state.at(PENDING).as_array().is_some_and(Vec::is_empty)
        && !state.at(DONE).items().is_empty()
        && story.as_ref().is_none_or(is_last_and_done)
    {
        (task.state, task.cause) = (State::Done, None);
    } else if action.is("STORY_COMPLETED") && state.at("workflow.current_phase").word().is_none() {
        task.state = State::Planned;
    } else if called_done {
        task.warnings.push(phrase!(
            "The story's file says that it is done; the session state does not.",
            "O arquivo da story diz que ela está concluída; o estado da sessão, não."
        ));
    }
    let phase = state.find("workflow.current_phase").unwrap_or(state.at("last_action.phase"));
    task.phase = phase.word().as_deref().map(Text::short);
    task.last_action = action.word().as_deref().map(Text::short);
    let instructions = own_instructions(state).join("\n");
    task.next_action = (!instructions.is_empty()).then(|| Text::long(&instructions));
    let started = state.at("workflow.started_at").time();
    if let Some(saved) = handoff::of(state, story.as_deref().unwrap_or(NAME), started) {
        let changed_phase = action.is("PHASE_CHANGE") || action.is("CHECKPOINT_REACHED");
        let worked_at = state.at("last_action.timestamp").time().filter(|_| changed_phase);
        handoff::read(site, saved, worked_at, &mut task);
    }
    background(&mut task, state);
    file.check_time(&mut task, state.at("last_updated"));
    file.warn_of_faults(&mut task, &missing(state));
    task
}

/// A story of the epic that is not under way, or the epic's current story by the epic's id.
pub fn named(site: &Site, file: &StateFile, name: &str) -> Option<Outline> {
    let state = file.root.at(ROOT);
    if state.at("epic.id").word().is_some_and(|id| id.eq_ignore_ascii_case(name)) {
        return Some(current(site, file));
    }
    [(DONE, State::Done), (PENDING, State::Planned)].into_iter().find_map(|(list, standing)| {
        let story = stories(state, list).find(|story| story::is_same(story, name))?;
        let (mut task, _) = story::outline(site, &story, PATH);
        describe_epic(&mut task, state);
        Some(Outline { state: standing, ..task })
    })
}

fn whole_epic(state: &Value) -> Outline {
    let id = state.at("epic.id").word().unwrap_or_else(|| "session".to_owned());
    let objective = epic_name(state).as_deref().map(Text::short);
    Outline { objective, ..Outline::new(NAME, &Text::short(&id), PATH.to_owned()) }
}

/// Fills in what all stories of the epic share.
fn describe_epic(task: &mut Outline, state: &Value) {
    let shown = |list| stories(state, list).map(|story| Text::short(&story).to_string()).collect();
    (task.siblings_done, task.siblings_pending) = (shown(DONE), shown(PENDING));
    task.parent = epic_name(state).as_deref().map(Text::short);
    task.saved_at = state.at("last_updated").time().or(state.at("last_action.timestamp").time());
    if state.at(DONE).is_array() {
        let total = state.at("epic.total_stories").count();
        let total = total.unwrap_or_else(|| distinct(state, &[DONE, PENDING]));
        task.progress = Some(Progress::new(distinct(state, &[DONE]), total));
    }
}

fn background(task: &mut Outline, state: &Value) {
    let joined = |list| Some(stories(state, list).collect::<Vec<_>>().join(", "));
    note(task, "Notes", state.at("notes").text());
    note(task, "Stories done", joined(DONE));
    note(task, "Stories pending", joined(PENDING));
    let last_phase = state.at("last_action.phase").word();
    let last_phase = last_phase.filter(|phase| task.phase.as_deref() != Some(phase));
    note(task, "Phase of the last action", last_phase);
    workflow_notes(task, state.at("workflow"));
    let snapshot = state.at("context_snapshot");
    note(task, "Last executor", snapshot.at("last_executor").word());
    note(task, "Branch", snapshot.at("branch").word());
    note(task, "Files modified", above_zero(snapshot.at("files_modified")));
    let turns = snapshot.at("executor_distribution").entries();
    let turns = turns.filter_map(|(agent, count)| Some(format!("{agent} {}", count.count()?)));
    note(task, "Executors", Some(turns.collect::<Vec<_>>().join(", ")));
}

/// The attempts and phase results, which a per-story file holds under the same names.
pub fn workflow_notes(task: &mut Outline, workflow: &Value) {
    note(task, "Attempts", above_zero(workflow.at("attempt_count")));
    let results = workflow.at("phase_results").entries().map(|(phase, result)| {
        let outcome = result.at("status").word().or(result.word());
        let error = result.at("error").word().map(|error| format!(" ({error})"));
        format!(
            "{phase}: {}{}",
            outcome.as_deref().unwrap_or("recorded"),
            error.unwrap_or_default()
        )
    });
    note(task, "Phase results", Some(results.collect::<Vec<_>>().join(", ")));
}

fn above_zero(value: &Value) -> Option<String> {
    value.count().filter(|count| *count > 0).map(|count| count.to_string())
}

fn missing(state: &Value) -> Vec<&'static str> {
    REQUIRED.into_iter().filter(|path| lacks(state, path)).collect()
}

fn lacks(state: &Value, path: &str) -> bool {
    match path {
        DONE | PENDING => !state.at(path).is_array(),
        "epic.total_stories" => state.at(path).count().is_none(),
        _ => state.at(path).text().is_none(),
    }
}

fn epic_name(state: &Value) -> Option<String> {
    state.at("epic.title").word().or_else(|| state.at("epic.id").word())
}

/// A list holds ids, or maps with an `id`.
fn id_of(item: &Value) -> Option<String> {
    item.word().or_else(|| item.at("id").word())
}

fn stories<'a>(state: &'a Value, list: &str) -> impl Iterator<Item = String> + use<'a> {
    state.at(list).items().iter().filter_map(id_of)
}

fn is_in(state: &Value, list: &str, story: &str) -> bool {
    stories(state, list).any(|listed| story::is_same(&listed, story))
}

/// AIOX lists a story that was completed twice two times.
fn distinct(state: &Value, lists: &[&str]) -> u32 {
    let all = lists.iter().flat_map(|list| stories(state, list));
    let ids: HashSet<_> = all.map(|story| story::plain_id(&story).to_owned()).collect();
    u32::try_from(ids.len()).unwrap_or(u32::MAX)
}

fn current_story(state: &Value) -> Option<String> {
    let last = || {
        let story = state.at("last_action.story").word()?;
        (state.find(CURRENT).is_none() && !is_in(state, DONE, &story)).then_some(story)
    };
    id_of(state.at(CURRENT)).or_else(last).or_else(|| stories(state, PENDING).next())
}

/// The lines of `resume_instructions` that somebody wrote, as against those that AIOX generates.
fn own_instructions(state: &Value) -> Vec<&str> {
    let generated = |line: &str| {
        NEXT_STEP.starts_with(line)
            || (line.starts_with("Story ") && line.contains(" estava em fase de"))
            || line.ends_with(" estava trabalhando no desenvolvimento.")
            || (line.starts_with("Progresso: ") && line.ends_with(" stories completas."))
            || line.starts_with("Migrated from ")
    };
    let lines = state.at("resume_instructions").as_str().unwrap_or_default().lines();
    lines.map(str::trim).filter(|line| !generated(line)).collect()
}
