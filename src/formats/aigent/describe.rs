//! Describes a capsule as a task: validated, and compared with what is newer.

use std::path::Path;
use std::time::Duration;

use super::capsule::{self, Capsule, FAILED_AT, NEXT_ACTION, OBJECTIVE, Status, WAITING_ON};
use super::cycle_token::CycleTokens;
use super::live_memory::LiveMemory;
use super::vault::Vault;
use super::{NAME, ack, body, placeholders, pointer};
use crate::formats::markdown::{self, Frontmatter, Section};
use crate::formats::{dates, distinct};
use crate::model::cues::{self, Intent};
use crate::model::outline::{Note, Outline};
use crate::model::status::{Problem, State, Trust};
use crate::model::text::{one_line, quoted};
use crate::phrase;
use crate::system::files;

/// The age at which aigent-os calls a capsule stale.
const WEEK: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// An autosave's sections are never pruned. The newest items come first.
const ITEMS_PER_SECTION: usize = 30;
const NOTES: usize = 200;

/// Lists in the frontmatter that are background, by key and label.
const LISTS: [(&str, &str); 5] = [
    ("success_criteria", "Success criterion"),
    ("open_questions", "Open question"),
    ("last_verified_state", "Last verified"),
    ("files_touched", "File"),
    ("skills_used", "Skill used"),
];

/// All that the memory folder holds.
pub struct Memory<'a> {
    /// Newest first.
    pub capsules: Vec<Capsule>,
    /// The path of the pointer's capsule.
    pub pointed: Option<String>,
    vault: &'a Vault<'a>,
    pointer: String,
    live: LiveMemory,
    ack: Option<String>,
}

impl<'a> Memory<'a> {
    pub fn load(vault: &'a Vault<'a>, problems: &mut Vec<Problem>) -> Self {
        let pointer = vault.text(&vault.pointer(), problems);
        // The file holds other state, so it is never offered for setting aside.
        problems.iter_mut().for_each(|problem| problem.unreadable = false);
        let pointed = pointer.as_ref().and_then(|text| pointer::target(vault, text, problems));
        Self {
            capsules: vault.scan(pointed.as_deref(), problems),
            pointed,
            vault,
            pointer: pointer.unwrap_or_default(),
            live: LiveMemory::load(vault, problems),
            ack: ack::resume_ack(vault, problems),
        }
    }

    pub fn outline(&self, capsule: &Capsule) -> Outline {
        let (front, tokens) = (capsule.front(), CycleTokens::of(&self.pointer, &capsule.text));
        let sections = front.sections();
        let mut task = Outline::new(NAME, capsule.name(), capsule.path.clone());
        task.saved_at = capsule.created;
        task.state = match capsule.status {
            Status::Active | Status::Paused | Status::Unknown => State::Paused,
            Status::Resumed => State::Idle,
            Status::Resolved => State::Done,
            Status::Abandoned => State::Discarded,
        };
        let field = |key| field(&front, &sections, key);
        task.objective = objective(capsule).map(|text| tokens.long(&text));
        let next_action = field(NEXT_ACTION);
        let last_words =
            next_action.as_ref().and_then(|t| t.split_once("; last assistant state: "));
        task.last_action = last_words.map(|(_, words)| tokens.short(words));
        task.next_action =
            next_action.filter(|t| placeholders::is_step(t)).map(|text| tokens.long(&text));
        task.waiting_on =
            field(WAITING_ON).filter(|t| placeholders::is_wait(t)).map(|t| tokens.long(&t));
        let texts = |key| capsule::list(&front, key).iter().map(|text| tokens.long(text)).collect();
        (task.rules, task.verify) = (texts("rules"), texts("verify"));
        let artifacts = capsule::list(&front, "artifacts").into_iter().take(NOTES);
        task.artifacts = (artifacts.filter(|path| tokens.are_absent_from(path)))
            .filter_map(|path| files::inside(self.vault.site.root, Path::new(&path)))
            .collect();
        task.reference = background(&front, &sections, &tokens);
        let id = one_line(capsule.id.as_deref().unwrap_or(capsule.name()), 128);
        task.ack = self.ack.as_ref().map(|ack| tokens.long(&ack.replace(ack::ID_SLOT, &id)));
        self.live.add_newer(self.vault, &mut task, &id, &tokens);
        let failed_at = capsule::word(&front, FAILED_AT).and_then(|at| dates::parse(&at));
        task.saved_at = task.saved_at.max(failed_at);
        validate(&mut task, capsule, &tokens);
        let newer = self.successor(capsule);
        if let Some(name) = newer.map(|newer| quoted(&tokens.short(newer.name()))) {
            task.trust = task.trust.max(Trust::Stale);
            task.warnings.push(phrase!(
                "There is later work in the capsule {name}.",
                "Há trabalho mais recente na cápsula {name}."
            ));
        }
        task
    }

    /// A capsule that continues this one, or is a week or more ahead of it.
    fn successor(&self, capsule: &Capsule) -> Option<&Capsule> {
        let id = capsule.id.as_deref().unwrap_or(capsule.name());
        let others = || self.capsules.iter().filter(|other| other.path != capsule.path);
        let child = others().find(|other| other.parent.as_deref() == Some(id));
        let far_ahead = |other: &&Capsule| {
            other.created.zip(capsule.created).is_some_and(|(new, old)| new.since(old) >= WEEK)
        };
        child.or_else(|| others().next().filter(far_ahead))
    }
}

/// A field that is empty may be a section of the body instead.
fn field(front: &Frontmatter, sections: &[Section], key: &str) -> Option<String> {
    let in_body = || Some(body::items(markdown::section(sections, key)?).join("\n"));
    capsule::value(front, key).or_else(in_body).filter(|text| !text.is_empty())
}

/// The capsule's objective. An autosave takes the user's last message for it, even a `yes`, so the
/// request that such a reply answers is looked for among the bullets.
pub fn objective(capsule: &Capsule) -> Option<String> {
    let front = &capsule.front();
    let sections = &front.sections();
    let stated = field(front, sections, OBJECTIVE).filter(|text| placeholders::is_objective(text));
    if !capsule.autosave {
        return stated;
    }
    let stated = stated.filter(|_| !capsule::is_garbled(front, OBJECTIVE));
    let bullets = body::items_of(sections, body::DONE);
    let said = bullets.iter().filter_map(|bullet| {
        let untimed = bullet.trim_start_matches(|c: char| c.is_ascii_digit() || ": ".contains(c));
        untimed.strip_prefix("[OPERATOR] ").map(str::to_owned)
    });
    let mut candidates = stated.into_iter().chain(said);
    candidates
        .find(|text| placeholders::is_objective(text) && cues::intent(text) == Intent::Request)
}

fn validate(task: &mut Outline, capsule: &Capsule, tokens: &CycleTokens) {
    let (front, path) = (capsule.front(), &capsule.path);
    let dated = capsule::word(&front, "created_at");
    // An autosave is not expected to have a next action.
    let gaps = [
        (OBJECTIVE, task.objective.is_none()),
        (NEXT_ACTION, task.next_action.is_none() && !capsule.autosave),
        ("status", capsule.status == Status::Unknown),
        ("created_at", dated.is_none()),
    ];
    let gaps: Vec<_> = gaps.into_iter().filter_map(|(key, gap)| gap.then_some(key)).collect();
    let gaps = gaps.join(", ");
    let mut faults = Vec::new();
    if !gaps.is_empty() {
        faults.push(phrase!(
            "{path} has no usable {gaps}.",
            "Em {path} falta um valor válido para {gaps}."
        ));
    }
    if let Some(date) = dated.filter(|date| dates::parse(date).is_none()) {
        let date = quoted(&tokens.short(&date));
        faults.push(phrase!(
            "created_at {date} in {path} is not one clear date; write it as 2026-06-01T12:00:00Z.",
            "created_at {date} em {path} não é uma data clara; escreva-a como 2026-06-01T12:00:00Z."
        ));
    }
    if capsule.autosave && capsule::is_garbled(&front, OBJECTIVE) {
        faults.push(phrase!(
            "The objective in {path} is garbled, so the user's last request stands in for it.",
            "O objetivo em {path} está corrompido, então o último pedido do usuário o substitui."
        ));
    }
    if !faults.is_empty() {
        task.trust = Trust::Partial;
    }
    if capsule.has_drifted() {
        task.trust = Trust::Drifted;
        faults.push(phrase!(
            "The objective or next action in {path} does not match its definition_hash.",
            "O objetivo ou a próxima ação em {path} não corresponde ao definition_hash."
        ));
    }
    task.warnings.splice(..0, faults);
}

/// The known sections by their use, then the frontmatter's lists, then any other section.
fn background(front: &Frontmatter, sections: &[Section], tokens: &CycleTokens) -> Vec<Note> {
    let known = body::BY_USE.iter().map(|part| (part.label, body::items_of(sections, *part)));
    let lists = LISTS.iter().map(|(key, label)| (*label, capsule::list(front, key)));
    let is_other = |section: &&Section| {
        !body::BY_USE.iter().any(|part| part.is(section))
            && ![OBJECTIVE, NEXT_ACTION, WAITING_ON]
                .iter()
                .any(|k| markdown::same_name(k, section.title))
    };
    let others = sections.iter().filter(is_other).map(|section| {
        let items = body::items(section).into_iter().take(ITEMS_PER_SECTION);
        ("Note", items.map(|item| format!("{:.80}: {item}", section.title)).collect())
    });
    let all = known.chain(lists).chain(others).flat_map(|(label, mut items): (_, Vec<String>)| {
        let more = items.len().saturating_sub(ITEMS_PER_SECTION);
        items.truncate(ITEMS_PER_SECTION);
        items.extend((more > 0).then(|| format!("{more} more are in the capsule file.")));
        items.into_iter().map(move |item| (label, item))
    });
    let notes = distinct(all).into_iter().take(NOTES);
    notes.map(|(label, item)| Note { label, text: tokens.long(&item) }).collect()
}
