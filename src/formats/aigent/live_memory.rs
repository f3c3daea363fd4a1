//! The session log and the active priorities. aigent-os calls them live memory, and they win over a
//! capsule that is older.

use std::time::Duration;

use super::cycle_token::CycleTokens;
use super::vault::Vault;
use crate::formats::file_time::FileTime;
use crate::formats::markdown::{self, Frontmatter, same_name};
use crate::formats::{dates, state_files};
use crate::model::outline::{Note, Outline};
use crate::model::phrase::Phrase;
use crate::model::status::Problem;
use crate::model::text::quoted;
use crate::model::time::Time;
use crate::phrase;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A clone writes all its files within about this long.
const CHECKOUT: Duration = Duration::from_secs(5);
const SHOWN_ENTRIES: usize = 8;
const SHOWN_PRIORITIES: usize = 12;

#[derive(Default)]
pub struct LiveMemory {
    /// Newest first.
    log: Vec<(Time, String)>,
    log_changed: FileTime,
    /// The first log heading whose date could be two days.
    unclear: Option<String>,
    priorities: Vec<String>,
    reviewed: Option<Time>,
    priorities_changed: FileTime,
    /// Why either file could not be read.
    faults: Vec<Phrase>,
}

/// What a log line such as `**Next action:** Ship it.` says to do.
fn next_action_in(line: &str) -> Option<&str> {
    let (label, next) = line.split_once(':')?;
    let next = next.trim_start_matches('*').trim();
    (same_name(label.trim_matches(['*', '-', ' ']), "next action") && !next.is_empty())
        .then_some(next)
}

impl LiveMemory {
    pub fn load(vault: &Vault, problems: &mut Vec<Problem>) -> Self {
        let (mut live, known) = (Self::default(), problems.len());
        let (log, priorities) = (vault.file("SESSION_LOG.md"), vault.file("ACTIVE_PRIORITIES.md"));
        if let Some(text) = vault.text(&log, problems) {
            live.read_log(&state_files::normalise_spacing(&text));
            live.log_changed = changed(vault, &log);
        }
        if let Some(text) = vault.text(&priorities, problems) {
            live.read_priorities(&state_files::normalise_spacing(&text));
            live.priorities_changed = changed(vault, &priorities);
        }
        live.faults = problems[known..].iter().map(|problem| problem.message.clone()).collect();
        live
    }

    /// An entry is a heading with a date and all below it, or a list item that begins with one.
    fn read_log(&mut self, text: &str) {
        // The level of the heading that the last entry began with, while that entry lasts.
        let mut inside: Option<usize> = None;
        for (_, line) in markdown::lines(text, 0) {
            let title = line.trim_start_matches('#');
            let level = Some(line.len() - title.len()).filter(|n| *n > 0 && title.starts_with(' '));
            let is_item = line.starts_with(['-', '*', '+']);
            let item = markdown::list_item(line).filter(|_| is_item);
            if level.is_some_and(|level| inside.is_none_or(|open| level <= open)) {
                let date = date_in(title);
                inside = date.and(level);
                self.log.extend(date.map(|date| (date, title.trim().to_owned())));
                if date.is_none() && self.unclear.is_none() && looks_dated(title) {
                    self.unclear = Some(title.trim().to_owned());
                }
            } else if let Some((date, item)) = item.and_then(|i| Some((dates::leading(i)?, i)))
                && inside.is_none()
            {
                self.log.push((date, item.to_owned()));
            } else if let Some((_, entry)) = self.log.last_mut().filter(|_| inside.is_some())
                && !matches!(line.trim(), "" | "---")
            {
                entry.extend(["\n", line.trim_end()]);
            }
        }
        self.log.sort_by_key(|(date, _)| std::cmp::Reverse(*date));
    }

    fn read_priorities(&mut self, text: &str) {
        let front = Frontmatter::of(text).unwrap_or_default();
        let is_stamp = |key: &str| {
            ["last reviewed", "last updated", "updated"].iter().any(|name| same_name(key, name))
        };
        let stamps = text.lines().filter_map(|line| line.split_once(':'));
        self.reviewed =
            stamps.filter(|(key, _)| is_stamp(key)).filter_map(|(_, at)| dates::leading(at)).max();
        let (mut heading, mut in_table) = ("", false);
        for line in front.body().lines().map(str::trim) {
            let is_row = line.starts_with('|');
            let row = (is_row && in_table).then(|| line.trim_matches(['|', ' ']));
            in_table = is_row && (in_table || line.contains("--"));
            let item = markdown::list_item(line).or(row).unwrap_or_default();
            let (ticked, item) = markdown::checkbox(item).unwrap_or((false, item));
            let is_template = item.starts_with('[') && item.ends_with(']') && !item.ends_with("]]");
            if line.starts_with('#') {
                heading = line.trim_start_matches(['#', ' ']);
            } else if !item.is_empty() && !is_template {
                let done = if ticked { " (done)" } else { "" };
                self.priorities.push(format!("{heading:.60}: {item}{done}"));
            }
        }
    }

    /// Adds to `task` what is newer than its capsule. Priorities that are not newer become
    /// background.
    pub fn add_newer(&self, vault: &Vault, task: &mut Outline, name: &str, tokens: &CycleTokens) {
        let saved = task.saved_at.unwrap_or_default();
        let capsule_changed = changed(vault, &task.state_file);
        // A date alone does not order two things of one day; git and the files' own times may.
        let is_newer = |date: Time, file: &FileTime| {
            if dates::may_coincide(date, saved) {
                file.modified > saved && file.written() >= capsule_changed.written()
            } else {
                date > saved
            }
        };
        let newer = self.log.iter().filter(|(date, entry)| {
            let is_about_this_save = saved.since(date.minus(DAY)) > Duration::ZERO
                && entry.contains(&format!(" {name}:"));
            is_newer(*date, &self.log_changed) && !is_about_this_save
        });
        let note = |label, text: &str| Note { label, text: tokens.long(text) };
        let entries: Vec<_> = newer.collect();
        let planned = entries.iter().flat_map(|(_, entry)| entry.lines()).find_map(next_action_in);
        task.remaining.extend(planned.map(|next| tokens.short(next)));
        task.newer.extend(entries.iter().take(SHOWN_ENTRIES).map(|(_, e)| note("Session log", e)));
        if let Some(more) = entries.len().checked_sub(SHOWN_ENTRIES).filter(|more| *more > 0) {
            let rest = format!("{more} more entries are in {}.", vault.file("SESSION_LOG.md"));
            task.newer.push(note("Session log", &rest));
        }
        let priorities_are_newer = match self.reviewed {
            Some(date) => is_newer(date, &self.priorities_changed),
            None => {
                let edited = self.priorities_changed.modified.minus(CHECKOUT);
                edited > saved && edited >= capsule_changed.modified
            }
        };
        let notes = if priorities_are_newer { &mut task.newer } else { &mut task.reference };
        notes.extend(self.priorities.iter().take(SHOWN_PRIORITIES).map(|p| note("Priority", p)));
        task.warnings.extend(self.faults.iter().cloned());
        if let Some(heading) = self.unclear.as_ref().map(|heading| quoted(&tokens.short(heading))) {
            task.warnings.push(phrase!(
                "The session log entry {heading} has no clear date, so it may be newer. Write dates as 2026-06-01.",
                "A entrada {heading} do registro de sessões não tem data clara e pode ser mais recente. Escreva as datas como 2026-06-01."
            ));
        }
    }
}

fn changed(vault: &Vault, path: &str) -> FileTime {
    FileTime::of(vault.site.root.join(path), None)
}

/// A heading may put a title or a number before its date.
fn date_in(title: &str) -> Option<Time> {
    let starts = title.match_indices(' ').map(|(space, _)| space + 1);
    starts.take(16).find_map(|start| dates::leading(&title[start..]))
}

fn looks_dated(title: &str) -> bool {
    title.split_whitespace().any(|word| {
        let parts: Vec<_> = word.split(['/', '.', '-']).collect();
        word.len() >= 8 && parts.len() == 3 && parts.iter().all(|part| part.parse::<u16>().is_ok())
    })
}
