//! A capsule file's frontmatter, as either generation of aigent-os writes it.

use std::borrow::Cow;
use std::path::Path;

use crate::formats::markdown::{Frontmatter, Unclosed};
use crate::formats::{dates, state_files};
use crate::model::error::Result;
use crate::model::id::definition_hash;
use crate::model::time::Time;

pub const OBJECTIVE: &str = "objective";
pub const NEXT_ACTION: &str = "next_valid_action";
pub const WAITING_ON: &str = "waiting_on";
/// rethread's own key, for when a failed attempt was last added.
pub const FAILED_AT: &str = "attempt_failed_at";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Active,
    Paused,
    Resumed,
    Resolved,
    Abandoned,
    /// Missing, or a word that aigent-os does not use.
    Unknown,
}

impl Status {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Resolved | Self::Abandoned)
    }
}

/// What choosing among capsules needs. The rest is read from `text` for the few that are chosen.
pub struct Capsule {
    pub path: String,
    pub text: String,
    pub id: Option<String>,
    pub parent: Option<String>,
    pub status: Status,
    pub created: Option<Time>,
    /// Written by the Stop hook, not on purpose.
    pub autosave: bool,
}

impl Capsule {
    pub fn load(root: &Path, path: &str) -> Result<Self> {
        Self::parse(path, state_files::require(root, path)?)
    }

    pub fn parse(path: &str, text: String) -> Result<Self> {
        let malformed = |line, detail| state_files::damaged(path, line, detail);
        let front = match Frontmatter::of(&text) {
            Ok(front) if front.exists() => front,
            Ok(_) if text.trim().is_empty() => return Err(malformed(1, "it is empty")),
            Ok(_) => return Err(malformed(1, "it has no frontmatter")),
            Err(Unclosed(line)) => return Err(malformed(line, "its frontmatter never closes")),
        };
        let status = match word(&front, "status").unwrap_or_default().to_lowercase().as_str() {
            "active" | "fresh" => Status::Active,
            "paused" => Status::Paused,
            "resumed" | "consumed" => Status::Resumed,
            "resolved" | "complete" | "completed" | "done" | "superseded" => Status::Resolved,
            "abandoned" => Status::Abandoned,
            _ => Status::Unknown,
        };
        let in_name = || dates::parse(path.rsplit('/').next()?.get(..10)?);
        let created = word(&front, "created_at").and_then(|at| dates::parse(&at)).or_else(in_name);
        let autosave = word(&front, "trigger")
            .is_some_and(|t| t.eq_ignore_ascii_case("stop-delta"))
            || front.list("tags").iter().any(|tag| tag.eq_ignore_ascii_case("autosave"));
        let id = word(&front, "id").or_else(|| word(&front, "capsule_id"));
        let parent = word(&front, "parent_capsule_id");
        Ok(Self { path: path.to_owned(), id, parent, status, created, autosave, text })
    }

    /// The file's name without `.md`.
    pub fn name(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        state_files::without_suffix(name, ".md").unwrap_or(name)
    }

    pub fn front(&self) -> Frontmatter<'_> {
        Frontmatter::of(&self.text).unwrap_or_default()
    }

    /// Whether there is a hash and the two fields no longer give it.
    pub fn has_drifted(&self) -> bool {
        let front = self.front();
        let Some(stated) = word(&front, "definition_hash") else { return false };
        // The generations of aigent-os disagree on whether ` #` opens a comment, and either may
        // have made the hash.
        let readings: [fn(&Frontmatter, &str) -> Option<String>; 3] =
            [value, word, |front, key| front.get(key).map(Cow::into_owned)];
        !readings.iter().any(|read| {
            let [objective, next] = [OBJECTIVE, NEXT_ACTION].map(|key| read(&front, key));
            let hash = definition_hash(&objective.unwrap_or_default(), &next.unwrap_or_default());
            hash.eq_ignore_ascii_case(&stated)
        })
    }
}

/// A value that is a sentence. Unquoted, it keeps a `#12`, which YAML would take for a comment.
pub fn value(front: &Frontmatter, key: &str) -> Option<String> {
    before_comment(front, key, " # ")
}

/// A status, a date or an id.
pub fn word(front: &Frontmatter, key: &str) -> Option<String> {
    before_comment(front, key, " #")
}

fn before_comment(front: &Frontmatter, key: &str, mark: &str) -> Option<String> {
    let raw = front.field(key)?.raw;
    let is_comment = |rest: &str| rest.trim_start().starts_with('#');
    let mut strings = serde_json::Deserializer::from_str(raw).into_iter::<String>();
    if let Some(Ok(text)) = strings.next()
        && is_comment(&raw[strings.byte_offset()..])
    {
        return Some(text).filter(|text| !text.trim().is_empty());
    }
    let in_single = raw.strip_prefix('\'').and_then(|rest| rest.rsplit_once('\''));
    if let Some((text, _)) = in_single.filter(|(_, rest)| is_comment(rest)) {
        return Some(text.replace("''", "'"));
    }
    if raw.starts_with(['"', '\'']) || raw.contains('\n') {
        return front.get(key).map(Cow::into_owned);
    }
    let text = raw.split(mark).next().unwrap_or(raw).trim_end();
    (!matches!(text, "" | "~" | "null") && !text.starts_with("# ")).then(|| text.to_owned())
}

/// Whether a value opens a quote that it never closes, as the Stop hook's `$&` fault leaves it.
pub fn is_garbled(front: &Frontmatter, key: &str) -> bool {
    let raw = front.field(key).map_or("", |field| field.raw);
    raw.starts_with('"') && serde_json::from_str::<String>(raw).is_err()
}

/// We write a list as a JSON array on one line, where an item may hold commas.
pub fn list(front: &Frontmatter, key: &str) -> Vec<String> {
    let raw = front.field(key).map_or("", |field| field.raw);
    serde_json::from_str(raw).unwrap_or_else(|_| front.list(key))
}
