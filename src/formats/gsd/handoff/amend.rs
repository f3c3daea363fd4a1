//! Adds a save or a failed attempt to a Markdown handoff, keeping what it already holds.

use std::collections::HashSet;
use std::path::Path;

use super::blocks::{self, EXPECTED, Part, RULE, STANDARD, WAITING, escape};
use crate::formats::gsd::markup;
use crate::formats::markdown::{self, Frontmatter, same_name};
use crate::formats::{dates, distinct};
use crate::model::error::{Error, Result};
use crate::model::event::Save;
use crate::model::outline::{Completion, Update};
use crate::model::path::ProjectPath;
use crate::model::text::{Text, one_line, quoted};
use crate::model::time::Time;

const FILES: &str = "Files changed";
const ATTEMPT: &str = "Interrupted attempt";
/// The key that says whether the next action was saved on purpose or derived from the journal.
pub const NEXT_FROM: &str = "next_action_from";
pub const DERIVED: &str = "journal";
pub const SAVED: &str = "save";

const ATTEMPT_LENGTH: usize = 2000;
pub const KEPT_ATTEMPTS: usize = 3;
pub const KEPT_FILES: usize = 100;

/// GSD 2 reads headings, and GSD 1's prompts look for tags.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Headings,
    Tags,
}

/// What is to be added to a handoff.
pub struct Amendment<'a> {
    pub next: &'a str,
    pub files: &'a [ProjectPath],
    pub save: Option<&'a Save>,
    pub done: Vec<&'a Text>,
    pub decisions: &'a [Text],
    /// When and how an attempt ended early.
    pub attempt: Option<String>,
}

impl<'a> Amendment<'a> {
    /// None for an update that adds nothing to a handoff.
    pub fn of(update: Update<'a>, now: Time) -> Option<Self> {
        match update {
            Update::Saved { save, files, .. } => Some(Self {
                save: Some(save),
                done: save.done.iter().collect(),
                decisions: &save.decisions,
                ..Self::plain(&save.next_action, files)
            }),
            Update::AttemptFailed { account, next_action, files } => Some(Self {
                attempt: Some(format!(
                    "{}, {}",
                    dates::stamp(now),
                    one_line(account, ATTEMPT_LENGTH)
                )),
                ..Self::plain(next_action, files)
            }),
            _ => None,
        }
    }

    /// For finished work that GSD itself must still record.
    pub fn finished(completion: &'a Completion, next: &'a str) -> Self {
        let done = [&completion.summary].into_iter().chain(&completion.done).collect();
        Self { done, decisions: &completion.decisions, ..Self::plain(next, &completion.files) }
    }

    fn plain(next: &'a str, files: &'a [ProjectPath]) -> Self {
        Self { next, files, save: None, done: Vec::new(), decisions: &[], attempt: None }
    }

    pub fn origin(&self) -> &'static str {
        if self.attempt.is_some() { DERIVED } else { SAVED }
    }

    /// The decisions, with rules and rejected approaches labelled as such.
    pub fn labelled_decisions(&self) -> Vec<(&'static str, &'a str)> {
        let mut labelled_decisions: Vec<_> =
            self.decisions.iter().map(|text| ("", &**text)).collect();
        if let Some(save) = self.save {
            // An agent's rule is a claim, and must not come back as the project's own.
            let label = if save.by_agent { "Rule proposed by the agent" } else { RULE };
            labelled_decisions.extend(save.rules.iter().map(|text| (label, &**text)));
            labelled_decisions.extend(save.rejected.iter().map(|text| ("Rejected", &**text)));
        }
        labelled_decisions
    }
}

/// The handoff `old`, which may be empty, with `amendment` added and its frontmatter `keys` set.
pub fn amend(
    path: &str,
    old: &str,
    style: Style,
    keys: &[(&str, String)],
    amendment: &Amendment,
) -> Result<String> {
    let malformed = |detail| Error::malformed(Path::new(path), None, detail);
    // GSD 2 loses the frontmatter of a file with CRLF, or with anything above it.
    let text = old.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let front = Frontmatter::of(&text).map_err(|_| malformed("unclosed frontmatter"))?;
    let head = head(&text, &front, keys, amendment);
    let boilerplate = blocks::boilerplate(&text);
    let body = text[..front.range.start].lines().chain(front.body().lines());
    let body: Vec<&str> =
        body.filter(|line| !boilerplate.iter().any(|fixed| fixed == line.trim())).collect();
    let text = closed(&format!("{head}\n{}", body.join("\n").trim()));
    let mut draft = Draft { text: text.ok_or_else(|| malformed("unclosed block"))?, style };
    draft.add(amendment, front.get(NEXT_FROM).is_some_and(|origin| origin == DERIVED));
    let ending = if style == Style::Tags { markdown::line_ending(old) } else { "\n" };
    Ok(format!("{}\n", draft.text.trim_end()).replace('\n', ending))
}

/// The frontmatter: our keys in GSD's spelling and order, then all its other lines.
fn head(text: &str, front: &Frontmatter, keys: &[(&str, String)], amendment: &Amendment) -> String {
    let mut keys = keys.to_vec();
    keys.push((NEXT_FROM, amendment.origin().to_owned()));
    let objective = amendment.save.map(|save| &save.objective).filter(|text| !text.is_empty());
    keys.extend(objective.map(|objective| ("objective", quoted(objective))));
    let mut head: String = keys.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    let mut from = front.inner.start;
    for field in front.fields.iter().filter(|f| keys.iter().any(|(key, _)| same_name(key, f.key))) {
        let start = text[..field.range.start].rfind('\n').map_or(0, |at| at + 1);
        head.push_str(&text[from..start]);
        from = text[field.range.end..].find('\n').map_or(text.len(), |at| field.range.end + at + 1);
    }
    format!("---\n{head}{}---\n", &text[from..front.inner.end])
}

/// `text` with any fence or comment closed that was left open, since it would swallow what we add.
fn closed(text: &str) -> Option<String> {
    ["", "```", "````", "~~~", "-->"].iter().find_map(|closer| {
        let text = format!("{text}\n{closer}\n");
        let probe = format!("{text}\n# end");
        let last = Frontmatter::of(&probe).ok()?.sections().pop()?;
        (last.start > text.len()).then_some(text)
    })
}

struct Draft {
    text: String,
    style: Style,
}

impl Draft {
    fn add(&mut self, amendment: &Amendment, next_was_derived: bool) {
        for (part, _, heading) in STANDARD {
            if heading.is_some() || self.style == Style::Tags {
                self.edit(part, |_| {});
            }
        }
        let mut earlier = String::new();
        if !amendment.next.trim().is_empty() {
            let next = escape(amendment.next);
            self.edit(Part::Next, |lines| {
                let old = std::mem::replace(lines, vec![next.clone()]).join("\n");
                if !next_was_derived && escape(&blocks::unescape(&old)) != next {
                    earlier = blocks::unescape(&old);
                }
            });
        }
        // GSD 2's prompt leaves Context out, so only history goes there.
        match amendment.attempt {
            Some(_) => {
                self.append(Part::Remaining, [("Planned before the interruption", &*earlier)])
            }
            None => self.append(Part::Context, [("Earlier next action", &*earlier)]),
        }
        self.append(Part::Completed, amendment.done.iter().map(|text| ("", &***text)));
        self.append(Part::Decisions, amendment.labelled_decisions());
        self.edit(Part::Completed, |lines| {
            let listed = take(lines, FILES).join(" ");
            let known = markup::code(&listed).map(|(path, _)| path);
            let files = distinct(amendment.files.iter().map(ProjectPath::as_str).chain(known));
            let files: Vec<String> =
                files.iter().take(KEPT_FILES).map(|path| format!("`{path}`")).collect();
            lines.extend(item((FILES, &files.join(", "))));
            let mut attempts = take(lines, ATTEMPT);
            attempts
                .extend(amendment.attempt.as_deref().and_then(|attempt| item((ATTEMPT, attempt))));
            lines.extend(attempts.split_off(attempts.len().saturating_sub(KEPT_ATTEMPTS)));
        });
        if let Some(save) = amendment.save {
            self.add_plans(save);
        }
    }

    fn add_plans(&mut self, save: &Save) {
        // A save says afresh what the task waits on, so earlier blockers become history.
        let mut earlier = Vec::new();
        self.edit(Part::Remaining, |lines| earlier = take(lines, WAITING));
        if self.style == Style::Tags {
            self.edit(Part::Blockers, |lines| earlier.append(lines));
        }
        let waiting = save.waiting_on.as_deref().and_then(|text| item((WAITING, text)));
        earlier.retain(|line| Some(line) != waiting.as_ref());
        self.append(Part::Context, [("Earlier blockers", &*earlier.join(" "))]);

        let asks = save.asks.iter().map(|text| ("Ask the user", &**text));
        let artifacts = save.artifacts.iter().map(|path| (EXPECTED, path.as_str()));
        let checks = save.verify.iter().map(|text| ("Verify", &**text));
        self.append(Part::Remaining, asks.chain(artifacts).chain(checks));
        let part = if self.style == Style::Tags { Part::Blockers } else { Part::Remaining };
        self.edit(part, |lines| lines.extend(waiting));
    }

    /// Adds the labelled items that `part` does not have yet.
    fn append<'a>(&mut self, part: Part, items: impl IntoIterator<Item = (&'a str, &'a str)>) {
        self.edit(part, |lines| {
            let mut seen: HashSet<String> = lines.iter().cloned().collect();
            lines.extend(
                items.into_iter().filter_map(item).filter(|line| seen.insert(line.clone())),
            );
        });
    }

    /// Changes the lines of `part`, which is made or given GSD's exact name first.
    fn edit(&mut self, part: Part, change: impl FnOnce(&mut Vec<String>)) {
        let Some((_, tag, heading)) = STANDARD.iter().find(|(known, ..)| *known == part) else {
            return;
        };
        let Ok(front) = Frontmatter::of(&self.text) else { return };
        let mut blocks = blocks::of(&self.text, &front);
        blocks.retain(|block| block.part == part && block.is_standard);
        let block = blocks.iter().min_by_key(|block| block.title.is_some());
        let old = block.map_or("", |block| self.text[block.content.clone()].trim_matches('\n'));
        let mut lines: Vec<String> = old.trim_end().lines().map(str::to_owned).collect();
        change(&mut lines);
        let content: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let headed = |title: &str| format!("## {title}\n{content}\n");
        self.text = match (block, heading) {
            (Some(block), _) if block.title.is_none() => {
                markdown::splice(&self.text, block.content.clone(), &format!("\n{content}"))
            }
            (Some(block), _) => {
                let title = heading.or(block.title).unwrap_or_default();
                markdown::splice(&self.text, block.start..block.content.end, &headed(title))
            }
            (None, Some(heading)) if self.style == Style::Headings => {
                format!("{}\n\n{}", self.text.trim_end(), headed(heading))
            }
            (None, _) => format!("{}\n\n<{tag}>\n{content}</{tag}>\n", self.text.trim_end()),
        };
    }
}

fn item((label, text): (&str, &str)) -> Option<String> {
    match blocks::without_tags(text) {
        line if line.is_empty() => None,
        _ if label.is_empty() => Some(format!("- {}", escape(text))),
        line => Some(format!("- {label}: {line}")),
    }
}

/// Removes and returns the items that have this label.
fn take(lines: &mut Vec<String>, label: &str) -> Vec<String> {
    let start = format!("- {label}: ");
    lines.extract_if(.., |line| line.starts_with(&start)).collect()
}
