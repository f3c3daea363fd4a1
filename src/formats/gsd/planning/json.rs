//! `HANDOFF.json`. A model writes it, so any value may be missing or of another type.

use serde_json::{Map, Value, json};

use crate::formats::gsd::handoff::Handoff;
use crate::formats::gsd::handoff::amend::{
    Amendment, DERIVED, KEPT_ATTEMPTS, KEPT_FILES, NEXT_FROM,
};
use crate::formats::gsd::handoff::blocks::RULE;
use crate::formats::gsd::markup;
use crate::formats::gsd::state_tree::{Entry, StateTree};
use crate::formats::{dates, markdown};
use crate::model::text::{Text, cut_middle};

pub const FILE: &str = "HANDOFF.json";
const ATTEMPTS: &str = "interrupted_attempts";
const EARLIER: &str = "earlier";

pub fn read(tree: &StateTree, file: &Entry) -> Option<Handoff> {
    let (text, fields) = tree.json(file)?;
    let saved = tree.file_time(file, None);
    let mut handoff = Handoff { file: file.clone(), text, saved, ..Handoff::default() };
    handoff.fields = fields.iter().map(|(key, value)| (key.clone(), plain(value))).collect();
    handoff.saved.stated = handoff.get("timestamp").and_then(dates::leading);
    handoff.next = handoff.get("next_action").and_then(markup::text);

    let list = |key: &str| fields.get(key).map_or(&[][..], items);
    let lines = |items: Vec<&Value>, keys: &[&str]| {
        items.iter().map(|item| describe(item, keys)).collect::<Vec<_>>().join("\n")
    };
    let all = |key, keys| lines(list(key).iter().collect(), keys);
    let (waits, errands) =
        list("human_actions_pending").iter().partition(|action| is_blocking(action));
    let (outside, technical) = list("blockers").iter().partition(|blocker| is_wait(blocker));
    let (waits, outside) = (lines(waits, &["action"]), lines(outside, &["description"]));
    handoff.waiting_on = markup::text(&waits).or(markup::text(&outside));
    let remaining = list("remaining_tasks").iter().map(|task| describe(task, &["name"]));
    handoff.remaining = remaining.filter_map(|task| markup::text(&task)).collect();
    let rule = |decision: &Value| {
        markup::text(decision["decision"].as_str()?.strip_prefix(RULE)?.strip_prefix(':')?)
    };
    handoff.rules = list("decisions").iter().filter_map(rule).collect();
    let earlier = list(EARLIER).iter().rev().find_map(|entry| entry["next_action"].as_str());
    let notes = [
        ("Earlier next action", earlier.unwrap_or_default().to_owned()),
        ("Context", all("context_notes", &[])),
        ("Blockers", lines(technical, &["description", "workaround"])),
        ("For the user to do", lines(errands, &["action", "context"])),
        ("Uncommitted when paused", all("uncommitted_files", &[])),
        ("Interrupted attempts", all(ATTEMPTS, &[])),
        ("Completed", all("completed_tasks", &["name", "status", "commit", "progress"])),
        ("Decisions", all("decisions", &["decision", "rationale"])),
    ];
    handoff.notes = notes.iter().filter_map(|(label, text)| markup::note(label, text)).collect();
    Some(handoff)
}

fn is_blocking(action: &Value) -> bool {
    action["blocking"] == true
}

fn is_wait(blocker: &Value) -> bool {
    blocker["type"] == "human_action" || blocker["type"] == "external"
}

/// A lone value is a list of one.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        _ => String::new(),
    }
}

fn describe(item: &Value, keys: &[&str]) -> String {
    let parts = [item].into_iter().chain(keys.iter().map(|key| &item[key])).map(plain);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
}

/// The handoff `old`, which may be empty, with `amendment` added and the values of `place` set.
pub fn amend(old: &str, place: Vec<(&str, Value)>, amendment: &Amendment) -> String {
    let mut fields: Map<String, Value> =
        serde_json::from_str(old.trim_start_matches('\u{feff}')).unwrap_or_default();
    fields.entry("version").or_insert("1.0".into());
    fields.extend(place.into_iter().map(|(key, value)| (key.to_owned(), value)));
    let mut file = Value::Object(fields);
    let known = items(&file["completed_tasks"]).len();
    let is_new =
        |name: &&&Text| items(&file["completed_tasks"]).iter().all(|task| task["name"] != ****name);
    let done = amendment.done.iter().filter(is_new).zip(known + 1..);
    let done: Vec<Value> =
        done.map(|(name, id)| json!({"id": id, "name": name, "status": "done"})).collect();
    add(&mut file, "completed_tasks", done);
    add(&mut file, "remaining_tasks", []);

    let (mut earlier, mut waits) = (Vec::new(), Vec::new());
    if let Some(save) = amendment.save {
        // A save says afresh what the task waits on, so earlier waits become history.
        earlier.extend(list(&mut file, "blockers").extract_if(.., |blocker| is_wait(blocker)));
        earlier.extend(list(&mut file, "human_actions_pending").extract_if(.., |a| is_blocking(a)));
        let asked = save.waiting_on.iter().chain(&save.asks);
        waits
            .extend(asked.map(|action| json!({"action": action, "context": "", "blocking": true})));
        earlier.retain(|old| !waits.contains(old));
        if !save.objective.is_empty() {
            file["objective"] = json!(save.objective);
        }
    }
    add(&mut file, "blockers", []);
    add(&mut file, "human_actions_pending", waits);
    let phase = file["phase"].clone();
    let decision = |(label, text): (&str, &str)| {
        let decision = if label.is_empty() { text.to_owned() } else { format!("{label}: {text}") };
        json!({"decision": decision, "rationale": "", "phase": phase})
    };
    add(&mut file, "decisions", amendment.labelled_decisions().into_iter().map(decision));
    let room = KEPT_FILES.saturating_sub(list(&mut file, "uncommitted_files").len());
    let unlisted = amendment
        .files
        .iter()
        .map(|path| json!(path))
        .filter(|path| !items(&file["uncommitted_files"]).contains(path));
    let unlisted: Vec<Value> = unlisted.take(room).collect();
    add(&mut file, "uncommitted_files", unlisted);

    if !amendment.next.trim().is_empty() {
        let old = std::mem::replace(
            &mut file["next_action"],
            json!(cut_middle(amendment.next, Text::LONG)),
        );
        if file[NEXT_FROM] != DERIVED && !old.is_null() && old != file["next_action"] {
            earlier.push(json!({"next_action": old}));
        }
        file[NEXT_FROM] = amendment.origin().into();
    }
    if file["context_notes"].is_null() {
        file["context_notes"] = "".into();
    }
    if !earlier.is_empty() {
        add(&mut file, EARLIER, earlier);
    }
    if let Some(attempt) = &amendment.attempt {
        let attempts = list(&mut file, ATTEMPTS);
        attempts.push(json!(attempt));
        attempts.drain(..attempts.len().saturating_sub(KEPT_ATTEMPTS));
    }
    format!("{file:#}\n").replace('\n', markdown::line_ending(old))
}

/// The list under `key`, made one if it is not.
fn list<'a>(file: &'a mut Value, key: &str) -> &'a mut Vec<Value> {
    if !file[key].is_array() {
        file[key] = items(&file[key]).into();
    }
    file[key].as_array_mut().expect("it was just made an array")
}

fn add(file: &mut Value, key: &str, values: impl IntoIterator<Item = Value>) {
    let list = list(file, key);
    for value in values {
        if !list.contains(&value) {
            list.push(value);
        }
    }
}
