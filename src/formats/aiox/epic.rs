//! `.aiox/epic-<id>-state.yaml`: an epic run in waves of stories, written by a model.

use serde_json::Value;

use super::lookup::Lookup;
use super::yaml_file::StateFile;
use super::{NAME, apply_crash_rule, handoff, left_alone, note, story};
use crate::formats::{Site, Writing, dates, state_files};
use crate::model::error::Result;
use crate::model::id::TaskId;
use crate::model::outline::{Outline, Update};
use crate::model::phrase::Phrase;
use crate::model::status::{Cause, Progress, State};
use crate::model::text::{Text, one_line};
use crate::phrase;

const ROOT: &str = "epic_state";
/// The most stories of one epic that are listed as under way.
const LISTED: usize = 20;

/// A story and its wave. Each is known by its key in a map, or by its place in a list.
struct Entry<'a> {
    id: String,
    value: &'a Value,
    wave: &'a Value,
    wave_key: String,
    key: String,
}

impl Entry<'_> {
    /// The short form of an entry is its status alone.
    fn has_status(&self, names: &[&str]) -> bool {
        let status = self.value.find("status").unwrap_or(self.value);
        names.iter().any(|name| status.is(name))
    }

    fn is_done(&self) -> bool {
        self.has_status(&["completed", "complete", "done"])
    }

    fn is_closed(&self) -> bool {
        self.is_done() || self.has_status(&["skipped", "cancelled", "canceled"])
    }

    fn is_pending(&self) -> bool {
        self.has_status(&["pending"])
            || (self.value.word().or(self.value.at("status").word())).is_none()
    }
}

pub fn is_usable(file: &StateFile) -> bool {
    let state = file.root.at(ROOT);
    !entries(state).is_empty() || ending(state).is_some()
}

/// The stories under way, else the next one, else the finished epic.
pub fn open(site: &Site, file: &StateFile) -> Vec<Outline> {
    let state = file.root.at(ROOT);
    let all = entries(state);
    let left = || all.iter().filter(|entry| ending(state).is_none() && !entry.is_closed());
    let mut chosen: Vec<_> = left().filter(|entry| !entry.is_pending()).take(LISTED).collect();
    if chosen.is_empty() {
        chosen.extend(left().next());
    }
    if chosen.is_empty() {
        let name = Text::short(&name_of(file));
        let mut task = Outline::new(NAME, &name, file.path.clone());
        describe_epic(&mut task, file, &all);
        let state = ending(state).unwrap_or(State::Done);
        return vec![Outline { state, objective: Some(name), ..task }];
    }
    chosen.into_iter().map(|entry| outline(site, file, &all, entry)).collect()
}

pub fn named(site: &Site, file: &StateFile, name: &str) -> Option<Outline> {
    if name_of(file).eq_ignore_ascii_case(name) {
        return open(site, file).into_iter().next();
    }
    let all = entries(file.root.at(ROOT));
    if let Some(entry) = all.iter().find(|entry| qualified(&file.path, &entry.id) == name) {
        let id = TaskId::of_format(NAME, name);
        return Some(Outline { id, ..outline(site, file, &all, entry) });
    }
    let entry = all.iter().find(|entry| story::is_same(&entry.id, name))?;
    Some(outline(site, file, &all, entry))
}

/// A story's name with its epic's before it.
pub fn qualified(path: &str, story: &str) -> String {
    format!("{}/{story}", stem(path))
}

fn outline(site: &Site, file: &StateFile, all: &[Entry], entry: &Entry) -> Outline {
    let (mut task, _) = story::outline(site, &entry.id, &file.path);
    let (value, id) = (entry.value, story::plain_id(&entry.id));
    describe_epic(&mut task, file, all);
    if let Some(title) = value.at("title").word() {
        task.objective = Some(Text::short(&format!("Story {id}: {title}")));
    }
    let started = value.at("started_at").time();
    task.saved_at = task.saved_at.max(started);
    let saved = handoff::of(value, &entry.id, started);
    let paused = saved.is_some_and(|saved| saved.at("saved_at").time() >= task.saved_at);
    apply_crash_rule(site, &mut task, paused || entry.has_status(&["blocked", "paused"]));
    let reason = ["blocked_by", "reason", "notes"].iter().find_map(|key| value.at(key).text());
    if let Some(closed) = entry.is_closed().then_some(State::Done).or(ending(file.root.at(ROOT))) {
        (task.state, task.cause) = (closed, None);
    } else if entry.is_pending() {
        (task.state, task.cause) = (State::Planned, None);
        task.next_action = Some(Text::short(&format!("Start story {id}.")));
    } else if entry.has_status(&["failed"]) && !paused {
        (task.state, task.cause) = (State::Interrupted, Some(Cause::Error));
    } else if entry.has_status(&["blocked"]) {
        task.waiting_on = Some(Text::long(reason.as_deref().unwrap_or("The story is blocked.")));
    }
    saved.inspect(|saved| handoff::read(site, saved, None, &mut task));
    note(&mut task, "Notes", reason);
    let wave = entry.wave.at("name").word().unwrap_or_default();
    note(&mut task, "Wave", Some(format!("{} {wave}", entry.wave_key)));
    let ids = |wanted: fn(&Entry) -> bool| {
        let ids: Vec<_> = all.iter().filter(|e| wanted(e)).map(|e| e.id.as_str()).collect();
        Some(ids.join(", "))
    };
    note(&mut task, "Stories done", ids(|entry| entry.is_done()));
    note(&mut task, "Stories pending", ids(|entry| !entry.is_closed()));
    note(&mut task, "Branch", value.at("branch").word());
    note(&mut task, "Executor", value.at("executor").word());
    note(&mut task, "Quality gate", value.at("quality_gate").word());
    let gated = all.iter().find(|other| other.wave.at("status").is("gate_review"));
    if let Some(key) = gated.map(|other| Text::short(&other.wave_key)) {
        task.warnings.push(gate_notice(&key));
    }
    file.check_time(&mut task, file.root.at(ROOT).at("updated_at"));
    file.warn_of_faults(&mut task, &[]);
    task
}

/// Fills in what all stories of the epic share.
fn describe_epic(task: &mut Outline, file: &StateFile, all: &[Entry]) {
    let state = file.root.at(ROOT);
    let count = |length: usize| u32::try_from(length).unwrap_or(u32::MAX);
    let done = all.iter().filter(|entry| entry.is_done()).count();
    task.progress = Some(Progress::new(count(done), count(all.len())));
    task.parent = Some(Text::short(&state.at("title").word().unwrap_or_else(|| name_of(file))));
    task.saved_at = state.at("updated_at").time().or(state.at("started_at").time());
}

pub fn write(
    site: &Site,
    file: &StateFile,
    position: Option<&str>,
    update: Update,
) -> Result<Writing> {
    let mut root = file.root.clone();
    let now = Value::from(dates::stamp(site.now));
    *root.slot(ROOT).slot("updated_at") = now.clone();
    if matches!(update, Update::Discarded) {
        *root.slot(ROOT).slot("status") = "aborted".into();
        // A file that cannot be edited can still be put out of the way.
        return file.edit_to(site, &root).or_else(|_| file.set_aside(site));
    }
    let all = entries(file.root.at(ROOT));
    let position = position.unwrap_or_default();
    let entry = all.iter().find(|entry| story::is_same(&entry.id, position));
    let found = entry
        .and_then(|entry| Some((entry, child(root.slot(ROOT).slot("waves"), &entry.wave_key)?)));
    let Some((entry, wave)) = found.filter(|(entry, _)| !entry.is_closed()) else {
        return Ok(left_alone(&file.path));
    };
    let finishing = matches!(update, Update::Done(_));
    let mut others = all.iter().filter(|e| e.wave_key == entry.wave_key && e.key != entry.key);
    let wave_ends = finishing && others.all(Entry::is_closed);
    if wave_ends || wave.at("status").is("pending") {
        *wave.slot("status") = if wave_ends { "gate_review" } else { "in_progress" }.into();
    }
    if let Some(story) = child(wave.slot("stories"), &entry.key) {
        let started = story.at("started_at").time();
        let restarting = matches!(update, Update::Restarted);
        if finishing {
            *story.slot("status") = "completed".into();
            *story.slot("completed_at") = now;
        } else if restarting || !entry.has_status(&["blocked"]) {
            *story.slot("status") = "in_progress".into();
            if restarting || started.is_none() {
                *story.slot("started_at") = now;
            }
        }
        handoff::record(story, &entry.id, started, site.now, update);
    }
    let notice = wave_ends.then(|| gate_notice(&entry.wave_key));
    Ok(Writing { notice, ..file.edit_to(site, &root)? })
}

fn gate_notice(wave: &str) -> Phrase {
    let wave = one_line(wave, 40);
    phrase!(
        "Wave {wave} waits for its gate review in AIOX.",
        "A wave {wave} aguarda a revisão do gate no AIOX."
    )
}

/// How the run ended, if it has.
fn ending(state: &Value) -> Option<State> {
    let endings =
        [("completed", State::Done), ("done", State::Done), ("aborted", State::Discarded)];
    endings.into_iter().find(|(name, _)| state.at("status").is(name)).map(|(_, ending)| ending)
}

fn name_of(file: &StateFile) -> String {
    file.root.at(ROOT).at("epicId").word().unwrap_or_else(|| stem(&file.path).to_owned())
}

fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    state_files::without_suffix(name, "-state.yaml").unwrap_or(name)
}

fn entries(state: &Value) -> Vec<Entry<'_>> {
    let mut all = Vec::new();
    for (wave_key, wave) in children(state.at("waves")) {
        for (key, value) in children(wave.at("stories")) {
            let id = match wave.at("stories").is_array() {
                true => value.at("id").word(),
                false => Value::from(key.as_str()).word(),
            };
            all.extend(id.map(|id| Entry { id, value, wave, wave_key: wave_key.clone(), key }));
        }
    }
    all
}

/// A list's items are numbered from 1.
fn children(parent: &Value) -> impl Iterator<Item = (String, &Value)> {
    let numbered =
        (1..).zip(parent.items()).map(|(number, item): (usize, _)| (number.to_string(), item));
    numbered.chain(parent.entries().map(|(key, value)| (key.clone(), value)))
}

fn child<'a>(parent: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    match parent {
        Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?.checked_sub(1)?),
        map => map.get_mut(key),
    }
}
