//! Telling our own words from the user's, when a host sends them back as a prompt.
//!
//! How a text begins proves nothing, as the user may paste a line of ours and type under it. A line
//! is ours if the store has a record of sending it. A brief is ours from its first line to its
//! last, if it is the brief of a task in the store.

use std::ops::Range;

use crate::model::error::Result;
use crate::model::event::{Author, Event, Prompt};
use crate::model::id::{TaskId, digest};
use crate::model::text::Text;
use crate::store::Store;

/// Begins all that we say to an agent, so that it is never taken for the user's.
pub(crate) const MARK: &str = "[rethread]";

pub(crate) const LAST_LINE: &str = "[rethread] End of brief.";

/// A prompt, told apart into our words and the user's.
pub(crate) struct SplitPrompt {
    pub events: Vec<Event>,
    pub handover: Option<Handover>,
}

/// The prompt gives the session a task.
pub(crate) struct Handover {
    pub task: TaskId,
    /// The key under which a launcher kept the brief, if the prompt only announces that brief.
    pub announced: Option<String>,
}

/// Splits `prompt` into our words and the user's. `has_task` may be slow, and is called only if the
/// prompt holds a whole brief.
pub(crate) fn split_prompt(
    prompt: &Prompt,
    store: &Store,
    has_task: impl Fn(&TaskId) -> bool,
) -> SplitPrompt {
    let text: &str = &prompt.text;
    let (mut ours, mut handover) = (Vec::<Range<usize>>::new(), None);
    let mut read_to = 0;
    for (start, _) in text.match_indices(MARK) {
        if start < read_to {
            continue;
        }
        let line = text[start..].lines().next().unwrap_or_default();
        let (task, name) = (task_named_by(line), name_of(line));
        // A host's reader reports as ours what it saw one of our commands print.
        let is_ours = prompt.author == Author::Us;
        if let Some(length) = task.as_ref().and_then(|_| length_of_brief(&text[start..])) {
            read_to = start + length;
            ours.extend(
                (is_ours || task.as_ref().is_some_and(&has_task)).then_some(start..read_to),
            );
            handover = task.map(|task| Handover { task, announced: None });
        } else if is_ours || store.was_sent(&name) {
            read_to = start + line.len();
            ours.push(start..read_to);
            handover = task.map(|task| Handover { task, announced: Some(name) }).or(handover);
        }
    }
    let Some(first) = ours.first() else {
        return SplitPrompt { events: vec![Event::Prompt(prompt.clone())], handover };
    };
    let opening = Text::short(text[first.clone()].lines().next().unwrap_or_default());
    let mut events = vec![Prompt { author: Author::Us, text: opening, ..prompt.clone() }];
    let rest = outside(text, &ours);
    events.extend((!rest.is_empty()).then(|| Prompt { text: Text::user(&rest), ..prompt.clone() }));
    SplitPrompt { events: events.into_iter().map(Event::Prompt).collect(), handover }
}

/// Records that we sent `text`, so that it is known as ours if a host returns it as a prompt.
pub(crate) fn note_sent(store: &Store, text: &str) -> Result<()> {
    Text::user(text).lines().try_for_each(|line| store.note_sent(&name_of(line)))
}

/// The key under which a sent line is recorded. Hosts add quotes and backslashes to a prompt, so
/// only letters and digits count.
pub(crate) fn name_of(line: &str) -> String {
    let letters: String = line.chars().filter(|it| it.is_alphanumeric()).collect();
    digest(&[letters.as_bytes()], 16)
}

/// The task that a brief's first line, or a launcher's prompt, opens with.
pub(crate) fn task_named_by(line: &str) -> Option<TaskId> {
    let heading = line.strip_prefix(MARK)?.trim_start();
    let rest = ["Resume task ", "Start task "].iter().find_map(|it| heading.strip_prefix(it))?;
    TaskId::parse(rest.split_whitespace().next()?)
}

/// None unless `text` opens with a brief's first line and goes on to that brief's last.
fn length_of_brief(text: &str) -> Option<usize> {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next()?;
    if !first.trim_end().ends_with(task_named_by(first)?.as_str()) {
        return None;
    }
    let mut length = first.len();
    for line in lines {
        if line.starts_with(LAST_LINE) {
            return Some(length + LAST_LINE.len());
        }
        // The first brief was cut short, so what follows it may be the user's.
        if task_named_by(line).is_some() {
            return None;
        }
        length += line.len();
    }
    None
}

/// What is left of `text` without the stretches in `gaps`, a paragraph for each piece.
fn outside(text: &str, gaps: &[Range<usize>]) -> String {
    let starts = [0].into_iter().chain(gaps.iter().map(|gap| gap.end));
    let ends = gaps.iter().map(|gap| gap.start).chain([text.len()]);
    let pieces = starts.zip(ends).map(|(start, end)| text[start..end].trim());
    Vec::from_iter(pieces.filter(|piece| !piece.is_empty())).join("\n\n")
}
