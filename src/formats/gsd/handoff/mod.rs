//! What a continue file or handoff says, in any of the dialects that GSD and its models write.

pub mod amend;
pub mod blocks;

use self::amend::{NEXT_FROM, SAVED};
use self::blocks::{EXPECTED, Part, RULE, WAITING};
use super::markup;
use super::state_tree::{Entry, StateTree};
use crate::formats::dates;
use crate::formats::file_time::FileTime;
use crate::formats::markdown::{self, Frontmatter, same_name};
use crate::model::outline::{Note, Outline, StaleNote};
use crate::model::phrase::Phrase;
use crate::model::status::{State, Trust};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::phrase;

const DATE_KEYS: [&str; 8] =
    ["saved_at", "last_updated", "timestamp", "updated", "saved", "paused", "created", "date"];

const BLOCKERS: &str = "Blockers";

#[derive(Clone, Debug, Default)]
pub struct Handoff {
    pub file: Entry,
    /// The file as it is.
    pub text: String,
    /// Its plain keys and values.
    pub fields: Vec<(String, String)>,
    pub saved: FileTime,
    /// GSD's compaction hook wrote it, and nobody added a next action.
    pub is_stub: bool,
    pub next: Option<Text>,
    pub waiting_on: Option<Text>,
    pub last_action: Option<Text>,
    pub rules: Vec<Text>,
    pub remaining: Vec<Text>,
    pub artifacts: Vec<String>,
    pub notes: Vec<Note>,
}

impl Handoff {
    pub fn read(tree: &StateTree, file: &Entry) -> Option<Self> {
        let text = tree.merged_text(file)?;
        let front = tree.frontmatter(file, &text)?;
        let saved = tree.file_time(file, date_of(&front));
        let mut handoff = Self { file: file.clone(), text: text.clone(), saved, ..Self::default() };
        let value = |key| front.get(key).unwrap_or_default().into_owned();
        handoff.fields =
            front.fields.iter().take(100).map(|f| (f.key.to_owned(), value(f.key))).collect();
        let boilerplate = blocks::boilerplate(&text);
        let from_hook = !boilerplate.is_empty();
        let is_filler = |line: &&str| {
            boilerplate.iter().any(|fixed| fixed == line.trim())
                || line.ends_with("when compaction occurred.")
        };
        let mut nexts = Vec::new();
        for block in blocks::of(&text, &front) {
            let lines = text[block.content].lines().filter(|line| !is_filler(line));
            let content = lines.collect::<Vec<_>>().join("\n");
            match block.part {
                _ if content.trim().is_empty() => {}
                Part::Next | Part::HowToResume => {
                    let rank =
                        (!block.is_standard, block.title.is_some(), block.part != Part::Next);
                    nexts.push((rank, content));
                }
                part => handoff.take(part, block.title, content.trim()),
            }
        }
        nexts.sort_by_key(|(rank, _)| *rank);
        let mut nexts = nexts.iter().map(|(_, content)| content.trim());
        let next = nexts.next().or_else(|| markup::value(front.body(), "next action"));
        handoff.next = next.and_then(|next| markup::text(&blocks::unescape(next)));
        handoff.notes.extend(nexts.filter_map(|other| markup::note("Also planned", other)));
        handoff.is_stub = from_hook && handoff.next.is_none();
        handoff.take_marked_lines(front.body());
        Some(handoff)
    }

    fn take(&mut self, part: Part, title: Option<&str>, content: &str) {
        let items =
            || markup::items(content).into_iter().filter(|item| blocks::label(item).is_none());
        let label = match part {
            Part::LastAction => return self.last_action = markup::text(content),
            Part::Prohibitions => return self.rules.extend(items().filter_map(markup::text)),
            Part::Remaining => return self.remaining.extend(items().filter_map(markup::text)),
            Part::Blockers if says_none(content) => return,
            Part::Blockers if names_a_person(content) && !self.was_saved_by_us() => {
                return self.waiting_on = markup::text(content);
            }
            Part::Blockers => BLOCKERS,
            Part::State => "State when paused",
            Part::Completed => "Completed",
            Part::Decisions => "Decisions",
            Part::Context => "Context",
            _ => {
                let titled = format!("{}\n{content}", title.unwrap_or_default());
                return self.notes.extend(markup::note("From the handoff", &titled));
            }
        };
        self.notes.extend(markup::note(label, content));
    }

    /// Rules, expected files and waits are known by how their lines begin, wherever they stand.
    fn take_marked_lines(&mut self, body: &str) {
        let mut lines = body.lines();
        while let Some(line) = lines.next() {
            if let Some([pattern, _, severity, prevention]) = markup::cells(line).as_deref()
                && same_name(severity, "blocking")
            {
                self.rules.extend(markup::text(&format!("Avoid: {pattern}. {prevention}")));
            }
            match blocks::label(line).map(|(label, value)| (label, blocks::with_tags(value))) {
                Some((RULE, rule)) => self.rules.extend(markup::text(&rule)),
                Some((EXPECTED, path)) => self.artifacts.push(path),
                Some((WAITING, wait)) => self.waiting_on = markup::text(&wait),
                Some((_, wait)) if !self.was_saved_by_us() => {
                    let below = lines.by_ref().take_while(|line| {
                        !line.trim().is_empty() && !line.starts_with(['#', '<'])
                    });
                    let wait = format!("{wait}\n{}", below.collect::<Vec<_>>().join("\n"));
                    self.waiting_on = self.waiting_on.take().or(markup::text(&wait));
                }
                _ => {}
            }
        }
    }

    /// Our save said afresh what the task waits on, so older prose about that no longer counts.
    fn was_saved_by_us(&self) -> bool {
        self.get(NEXT_FROM).is_some_and(|origin| origin == SAVED || self.has("objective"))
    }

    pub fn has(&self, key: &str) -> bool {
        self.fields.iter().any(|(name, _)| same_name(name, key))
    }

    /// None also for the words that stand for no value.
    pub fn get(&self, key: &str) -> Option<&str> {
        let (_, value) = self.fields.iter().find(|(name, _)| same_name(name, key))?;
        Some(value.as_str()).filter(|value| !says_none(value))
    }

    pub fn number(&self, key: &str) -> Option<u32> {
        self.get(key)?.parse().ok().filter(|number| *number > 0)
    }

    /// Why it is stale, if its own status says so.
    pub fn closed(&self) -> Option<Phrase> {
        let status = self.get("status")?.to_lowercase();
        let closed =
            ["superseded", "complete", "completed", "done", "resolved", "obsolete", "stale"];
        closed
            .contains(&status.as_str())
            .then(|| phrase!("its status is {status}", "seu status é {status}"))
    }

    /// Why it is stale, if one of `summaries` was written after it.
    pub fn overtaken(&self, tree: &StateTree, summaries: &[Entry]) -> Option<Phrase> {
        let path = &summaries.iter().rfind(|file| tree.completed(file).is_after(&self.saved))?.path;
        Some(because_newer(path))
    }

    /// Reports it as stale, with the items that it still lists as open.
    pub fn pass_over(&self, tree: &StateTree, why: Phrase) {
        let open = self.next.iter().chain(&self.waiting_on).chain(&self.remaining);
        let blockers = self.notes.iter().filter(|note| note.label == BLOCKERS);
        let open_items = open.chain(blockers.map(|note| &note.text)).cloned().collect();
        tree.pass_over(
            self.saved.time(),
            StaleNote { path: self.file.path.as_str().into(), why, open_items },
        );
    }

    /// Makes `outline` a paused task. What the handoff leaves out stays as the plan has it.
    /// `keys` are those that its dialect should have.
    pub fn apply(&self, outline: &mut Outline, keys: &[&str]) {
        outline.state = State::Paused;
        outline.state_file = self.file.path.as_str().into();
        outline.saved_at = Some(self.saved.time());
        outline.objective =
            self.get("objective").and_then(markup::text).or(outline.objective.take());
        outline.next_action = self.next.clone().or(outline.next_action.take());
        outline.waiting_on.clone_from(&self.waiting_on);
        outline.last_action.clone_from(&self.last_action);
        outline.rules.extend(self.rules.iter().cloned());
        if !self.remaining.is_empty() {
            outline.remaining.clone_from(&self.remaining);
        }
        outline.reference.splice(0..0, self.notes.iter().cloned());

        let is_missing = |key: &&str| {
            if DATE_KEYS.contains(key) { self.saved.stated.is_none() } else { !self.has(key) }
        };
        let keys = if self.fields.is_empty() && !keys.is_empty() { &["frontmatter"] } else { keys };
        let missing = keys.iter().copied().filter(is_missing);
        let missing: Vec<&str> =
            missing.chain(self.next.is_none().then_some("next action")).collect();
        if missing.is_empty() {
            return;
        }
        let (path, missing) = (&self.file.path, missing.join(", "));
        outline.trust = Trust::Partial;
        outline.warnings.push(if self.is_stub {
            phrase!(
                "{path} is GSD's compaction stub and records no progress, so the next action comes from the plan.",
                "{path} é o texto padrão de compactação do GSD e não registra progresso; a próxima ação vem do plano."
            )
        } else {
            phrase!(
                "Missing or unreadable in {path}: {missing}.",
                "Ausente ou ilegível em {path}: {missing}."
            )
        });
    }
}

/// The reason for which a handoff is stale when the file `path` was written after it.
pub fn because_newer(path: &str) -> Phrase {
    phrase!("{path} is newer", "{path} é mais recente")
}

/// The reason for which a handoff is stale when its work, `name`, is done.
pub fn because_finished(name: &str) -> Phrase {
    phrase!("{name} is finished", "{name} já terminou")
}

/// From the frontmatter; else the first label near the top whose value is a date.
fn date_of(front: &Frontmatter) -> Option<Time> {
    let stated = DATE_KEYS.iter().find_map(|key| dates::leading(&front.get(key)?));
    let mut top = front.body().lines().take(12).filter_map(markup::labelled);
    stated.or_else(|| top.find_map(|(_, value)| dates::leading(value)).filter(|_| !front.exists()))
}

fn says_none(text: &str) -> bool {
    let text = markdown::list_item(text).unwrap_or(text).trim().to_lowercase();
    let first = text.split([' ', '.', ',', '\n']).next().unwrap_or_default();
    ["", "none", "null", "n/a", "nenhum", "nessuno", "ninguno", "无"].contains(&first)
        && !text.starts_with('.')
        || text.starts_with("no blocker")
}

fn names_a_person(text: &str) -> bool {
    let text = text.to_lowercase();
    [
        "human",
        "the user",
        "user must",
        "user action",
        "approval",
        "waiting",
        "usuário",
        "aguard",
        "用户",
    ]
    .iter()
    .any(|word| text.contains(word))
}
