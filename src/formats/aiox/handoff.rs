//! The parts of a save that AIOX has no field for. They are kept under one key, which AIOX
//! preserves without reading it.

use std::path::Path;

use serde_json::Value;

use super::lookup::Lookup;
use super::{note, story};
use crate::formats::{Site, dates};
use crate::model::event::Save;
use crate::model::id::definition_hash;
use crate::model::outline::{Outline, Update};
use crate::model::status::Trust;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;
use crate::system::files;

pub const KEY: &str = "rethread";
/// The journal has every changed file; the state file names the first of them.
const FILES_PER_SAVE: usize = 100;

/// The lists that are background, by key and label.
const BACKGROUND: [(&str, &str); 8] = [
    ("failed_attempts", "Failed attempt"),
    ("asks", "Asked of the user"),
    ("agent_rules", "Rule stated by an agent"),
    ("done", "Completed"),
    ("decisions", "Decision"),
    ("rejected", "Rejected"),
    ("files", "Changed file"),
    ("planned_earlier", "Planned earlier"),
];

/// The handoff in `holder`, unless it is for another story or from before the story was restarted.
pub fn of<'a>(holder: &'a Value, story: &str, started: Option<Time>) -> Option<&'a Value> {
    let handoff = holder.at(KEY);
    let ours = handoff.at("story").word().is_some_and(|named| story::is_same(&named, story));
    (ours && handoff.at("updated_at").time() >= started).then_some(handoff)
}

/// `worked_at` is when AIOX last recorded work. A save from before it no longer says what is next.
pub fn read(site: &Site, handoff: &Value, worked_at: Option<Time>, task: &mut Outline) {
    let text = |key| handoff.at(key).text();
    let list = |key| handoff.at(key).items().iter().filter_map(Value::text);
    let (objective, next_action) = (text("objective"), text("next_action"));
    if let Some(stated) = text("definition_hash") {
        let [objective, next] = [&objective, &next_action].map(|t| t.as_deref().unwrap_or(""));
        if !stated.eq_ignore_ascii_case(&definition_hash(objective, next)) {
            task.trust = Trust::Drifted;
            task.warnings.push(phrase!(
                "The saved objective or next action was edited after the save.",
                "O objetivo ou a próxima ação foi editado depois de salvo."
            ));
        }
    }
    task.objective = objective.as_deref().map(Text::long).or(task.objective.take());
    if handoff.at("saved_at").time() >= worked_at {
        task.next_action = next_action.as_deref().map(Text::long).or(task.next_action.take());
        task.waiting_on = text("waiting_on").as_deref().map(Text::long).or(task.waiting_on.take());
    } else {
        note(task, "Planned earlier", next_action);
        note(task, "Waited on earlier", text("waiting_on"));
    }
    task.rules = list("rules").map(|rule| Text::long(&rule)).collect();
    task.verify = list("verify").map(|command| Text::long(&command)).collect();
    task.artifacts =
        list("artifacts").filter_map(|path| files::inside(site.root, Path::new(&path))).collect();
    for (key, label) in BACKGROUND {
        list(key).for_each(|item| note(task, label, Some(item)));
    }
}

/// Adds a save or a failed attempt to the story's handoff. Any other update ends the handoff.
pub fn record(holder: &mut Value, story: &str, started: Option<Time>, now: Time, update: Update) {
    let mut handoff = of(holder, story, started).cloned().unwrap_or_default();
    *handoff.slot("story") = story.into();
    *handoff.slot("updated_at") = dates::stamp(now).into();
    match update {
        Update::Saved { save, files, .. } => {
            *handoff.slot("saved_at") = dates::stamp(now).into();
            add_save(&mut handoff, save);
            add(&mut handoff, "files", &files[..files.len().min(FILES_PER_SAVE)]);
        }
        Update::AttemptFailed { account, next_action, files } => {
            let attempt = Text::long(&format!("{now}: {account} Next: {next_action}"));
            add(&mut handoff, "failed_attempts", &[attempt]);
            add(&mut handoff, "files", &files[..files.len().min(FILES_PER_SAVE)]);
        }
        _ => return holder.remove_key(KEY),
    }
    *holder.slot(KEY) = handoff;
}

fn add_save(handoff: &mut Value, save: &Save) {
    let replaced = handoff.at("next_action").text().filter(|was| *was != *save.next_action);
    for (key, text) in [("objective", &save.objective), ("next_action", &save.next_action)] {
        *handoff.slot(key) = text.to_string().into();
    }
    *handoff.slot("definition_hash") = definition_hash(&save.objective, &save.next_action).into();
    match &save.waiting_on {
        Some(text) => *handoff.slot("waiting_on") = text.to_string().into(),
        None => handoff.remove_key("waiting_on"),
    }
    add(handoff, if save.by_agent { "agent_rules" } else { "rules" }, &save.rules);
    add(handoff, "asks", &save.asks);
    add(handoff, "done", &save.done);
    add(handoff, "decisions", &save.decisions);
    add(handoff, "rejected", &save.rejected);
    add(handoff, "artifacts", &save.artifacts);
    add(handoff, "verify", &save.verify);
    add(handoff, "planned_earlier", replaced.as_slice());
}

fn add(handoff: &mut Value, key: &str, items: &[impl ToString]) {
    let mut list = handoff.at(key).items().to_vec();
    let mut known: std::collections::HashSet<_> = list.iter().filter_map(Value::text).collect();
    let new = items.iter().map(ToString::to_string).filter(|item| known.insert(item.clone()));
    list.extend(new.map(Value::from));
    if !list.is_empty() {
        *handoff.slot(key) = list.into();
    }
}
