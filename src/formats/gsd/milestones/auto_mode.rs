//! What GSD's auto mode leaves on disk while it runs, when it crashes, and when it is paused.

use std::time::Duration;

use serde_json::Value;

use super::hierarchy::Hierarchy;
use crate::formats::dates;
use crate::formats::gsd::markup;
use crate::formats::gsd::state_tree::Entry;
use crate::model::outline::Outline;
use crate::model::status::{Cause, State};
use crate::phrase;
use crate::system::process::ProcessInfo;

const CLOCK_SLACK: Duration = Duration::from_secs(60);

/// Marks the open work `name` as paused, running or interrupted, if auto mode was on it.
pub fn apply(hierarchy: &Hierarchy, name: &str, outline: &mut Outline) {
    let tree = hierarchy.tree;
    let read = |file: &Entry| tree.json(file).map(|(_, fields)| Value::Object(fields));
    let time = |record: &Value, key| dates::parse(record[key].as_str()?);
    let is_ours = |record: &Value| record["unitId"].as_str() == Some(name);

    let runtime = tree.subfolder(&hierarchy.state, "runtime");
    if let Some(pause) = runtime.get("paused-session.json").and_then(read).filter(is_ours) {
        outline.state = State::Paused;
        outline.saved_at = outline.saved_at.max(time(&pause, "pausedAt"));
        let reason = pause["pauseReason"].as_str().unwrap_or_default();
        outline.reference.splice(0..0, markup::note("Why auto mode paused", reason));
    }

    let milestone = name.split('/').next().unwrap_or_default();
    let names = ["auto.lock".to_owned(), format!("auto-{milestone}.lock")];
    for lock in names.iter().filter_map(|name| read(hierarchy.state.get(name)?)) {
        let Some(pid) = lock["pid"].as_u64().and_then(|pid| u32::try_from(pid).ok()) else {
            continue;
        };
        let began = time(&lock, "unitStartedAt");
        // Between units the lock names the slice or milestone, or no unit yet.
        let unit = lock["unitId"].as_str().unwrap_or("bootstrap");
        let covers = unit == "bootstrap" || format!("{name}/").starts_with(&format!("{unit}/"));
        // A process that began well after the lock was taken has only got the same number.
        let latest_start = time(&lock, "startedAt").map(|at| at.plus(CLOCK_SLACK));
        if ProcessInfo::of(pid)
            .is_some_and(|it| latest_start.is_none_or(|at| it.started_at() <= at))
        {
            if covers {
                outline.state = State::Running;
                outline.warnings.push(phrase!(
                    "GSD's auto mode is working on this, as process {pid}.",
                    "O modo automático do GSD está trabalhando nisto, no processo {pid}."
                ));
            }
        } else if is_ours(&lock) {
            (outline.state, outline.cause) = (State::Interrupted, Some(Cause::Crash));
            outline.saved_at = outline.saved_at.max(began);
        }
    }
}
