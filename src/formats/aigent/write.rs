//! Capsules and pointers, written so that both generations accept them: each value is a JSON string
//! on one line, the status is a bare word, and there is always a hash.

use jsonc_parser::cst::CstInputValue;

use super::capsule::{self, Capsule, FAILED_AT, NEXT_ACTION, OBJECTIVE, Status, WAITING_ON};
use super::vault::Vault;
use super::{NAME, body, placeholders, pointer};
use crate::formats::markdown::{self, Frontmatter};
use crate::formats::{Adopted, Writing, dates, state_files};
use crate::model::error::Result;
use crate::model::event::Save;
use crate::model::id::{TaskId, definition_hash};
use crate::model::outline::Update;
use crate::model::path::ProjectPath;
use crate::model::text::{Text, quoted};
use crate::phrase;
use crate::system::files::FileEdit;

const SLUG_LENGTH: usize = 40;
const POINTER_OBJECTIVE_LENGTH: usize = 300;

/// A new capsule for `save`, named after the day and the objective.
pub fn create(vault: &Vault, save: &Save, session: Option<&str>) -> Result<Adopted> {
    let base = format!("{}-{}", dates::day(vault.site.now), slug(&save.objective));
    let path_of = |name: &str| format!("{}/{name}.md", vault.capsules());
    let (mut name, mut number) = (base.clone(), 1);
    while vault.site.root.join(path_of(&name)).symlink_metadata().is_ok() {
        number += 1;
        name = format!("{base}-{number}");
    }
    let mut text = format!(
        "---\nid: {name}\nparent_capsule_id: null\nstatus: active\n---\n\n\
        > [REFERENCE ONLY] This records where work stood. Live memory and later messages win.\n"
    );
    for part in body::TEMPLATE {
        text += &format!("\n## {}\n{}\n", part.title, part.marker());
    }
    let capsule = Capsule::parse(&path_of(&name), text)?;
    let writing = saved(vault, &capsule, save, &[], session)?;
    Ok(Adopted { task: TaskId::of_format(NAME, &name), writing })
}

pub fn update(vault: &Vault, path: &str, update: Update) -> Result<Writing> {
    let capsule = Capsule::load(vault.site.root, path)?;
    let (front, now) = (capsule.front(), dates::stamp(vault.site.now));
    let (text, status) = match update {
        Update::Saved { save, files, session } => {
            return saved(vault, &capsule, save, files, session);
        }
        Update::Acted { .. } | Update::AttemptFailed { .. } if !capsule.status.is_open() => {
            return Ok(Writing::default());
        }
        Update::Acted { .. } if capsule.status == Status::Resumed => return Ok(Writing::default()),
        Update::Acted { session } => {
            let session = quoted(&format!("{session:.8}"));
            let marks =
                [("status", "resumed"), ("resumed_at", &now), ("resumed_by_session", &session)];
            // aigent-os leaves the pointer active too, so that a compaction still finds the
            // capsule.
            return writing(vault, path, front.with(&marks), None);
        }
        Update::AttemptFailed { account, next_action, files } => {
            let attempt = Text::long(&format!("{}: {account} → {next_action}", vault.site.now));
            let text = front.with(&[("status", "active"), (FAILED_AT, &now)]);
            let text = body::add(&text, body::ERRORS, &[&*attempt]);
            (with_files(&text, files), "active")
        }
        Update::Restarted => (restarted(&capsule, &now), "active"),
        Update::Discarded => (front.with(&[("status", "abandoned")]), "abandoned"),
        Update::Done(completion) => {
            let text = front.with(&[("status", "resolved"), ("resolved_at", &now)]);
            let checks = completion.evidence.iter().filter(|evidence| evidence.passed);
            let checks = checks.map(|evidence| format!("Passed: {}", evidence.command));
            let done = labelled("", [&completion.summary].into_iter().chain(&completion.done));
            let text = body::add(&text, body::DONE, &[done, checks.collect()].concat());
            let text = body::add(&text, body::FACTS, &labelled("Decided: ", &completion.decisions));
            (with_files(&text, &completion.files), "resolved")
        }
    };
    let state = state_files::read(vault.site.root, &vault.pointer()).ok().flatten();
    let pointed = state.and_then(|state| pointer::target(vault, &state, &mut Vec::new()));
    let fields = (pointed.as_deref() == Some(path)).then(|| vec![("status", status.into())]);
    writing(vault, path, text, fields)
}

fn saved(
    vault: &Vault,
    capsule: &Capsule,
    save: &Save,
    files: &[ProjectPath],
    session: Option<&str>,
) -> Result<Writing> {
    let (front, now) = (capsule.front(), dates::stamp(vault.site.now));
    // aigent-os refuses text that begins like a placeholder, even if it is meant. A label before it
    // avoids that.
    let accepted_form = |passes: bool, label, text: &str| {
        if passes { text.to_owned() } else { format!("{label}: {text}") }
    };
    let objective =
        accepted_form(placeholders::is_objective(&save.objective), "Task", &save.objective);
    let next_action =
        accepted_form(placeholders::is_step(&save.next_action), "Next", &save.next_action);
    let waiting_on = save.waiting_on.as_deref().filter(|text| !text.is_empty());
    let mut text = redefined(
        capsule,
        [&objective, &next_action, waiting_on.unwrap_or(placeholders::NO_WAIT)],
        &now,
    );

    let id = capsule.id.clone().unwrap_or_else(|| capsule.name().to_owned());
    let mut fields = Vec::new();
    if capsule::word(&front, "id").is_none() {
        fields.push(("id", quoted(&id)));
    }
    let (rules, claims): (&[Text], &[Text]) =
        if save.by_agent { (&[], &save.rules) } else { (&save.rules, &[]) };
    let lists = [
        ("rules", labelled("", rules)),
        ("artifacts", save.artifacts.iter().map(ProjectPath::to_string).collect()),
        ("verify", labelled("", &save.verify)),
    ];
    for (key, new) in lists.into_iter().filter(|(_, new)| !new.is_empty()) {
        let mut items = capsule::list(&front, key);
        items.retain(|item| !new.contains(item));
        fields.push((key, array(&[items, new].concat())));
    }
    text = with(&text, &fields);
    let facts = [labelled("Decided: ", &save.decisions), labelled("An agent's rule: ", claims)];
    for (part, items) in [
        (body::DONE, labelled("", &save.done)),
        (body::REJECTED, labelled("", &save.rejected)),
        (body::FACTS, facts.concat()),
        (body::GATES, labelled("", &save.asks)),
    ] {
        text = body::add(&text, part, &items);
    }

    let pointer = vec![
        ("id", id.into()),
        ("path", capsule.path.as_str().into()),
        ("objective", format!("{objective:.POINTER_OBJECTIVE_LENGTH$}").into()),
        ("status", "active".into()),
        ("created_at", now.as_str().into()),
        ("trigger", "curated-close".into()),
        ("session_id", session.map_or(CstInputValue::Null, Into::into)),
        ("finalized_at", now.as_str().into()),
    ];
    writing(vault, &capsule.path, with_files(&text, files), Some(pointer))
}

/// Back to the objective alone. What was done is kept, but no longer under "don't redo".
fn restarted(capsule: &Capsule, now: &str) -> String {
    let objective =
        super::describe::objective(capsule).unwrap_or_else(|| capsule.name().to_owned());
    let step = "Start the objective again from the beginning.";
    let text = redefined(capsule, [&objective, step, placeholders::NO_WAIT], now);
    let (text, done) = body::take(&text, body::DONE);
    body::add(&text, body::EARLIER, &labelled("Before a restart: ", done))
}

/// The capsule, active and saved on purpose, with a new objective, next action and wait. Those that
/// they replace move to the body.
fn redefined(capsule: &Capsule, values: [&str; 3], now: &str) -> String {
    let front = capsule.front();
    let mut fields = vec![("status", "active".to_owned())];
    let mut earlier = Vec::new();
    let checks = [placeholders::is_objective, placeholders::is_step, placeholders::is_wait];
    for ((key, new), is_real) in
        [OBJECTIVE, NEXT_ACTION, WAITING_ON].into_iter().zip(values).zip(checks)
    {
        fields.push((key, quoted(new)));
        let old = capsule::value(&front, key).filter(|old| old != new && is_real(old));
        earlier.extend(old.map(|old| format!("{key}, until {now}: {old}")));
    }
    fields.push(("definition_hash", definition_hash(values[0], values[1])));
    if capsule.autosave || front.field("trigger").is_none() {
        let mut tags = capsule::list(&front, "tags");
        tags.retain(|tag| !["autosave", "capsule"].iter().any(|t| tag.eq_ignore_ascii_case(t)));
        tags.insert(0, "capsule".to_owned());
        fields.extend([("trigger", "checkpoint".to_owned()), ("tags", array(&tags))]);
    }
    // The later generation loads the capsule with the greatest `created_at`.
    fields.push(("created_at", now.to_owned()));
    let first =
        capsule::word(&front, "created_at").filter(|_| front.field("first_saved_at").is_none());
    fields.extend(first.map(|first| ("first_saved_at", quoted(&first))));
    if capsule::word(&front, "resolved_at").is_some() {
        fields.push(("resolved_at", "null".to_owned()));
    }
    body::add(&as_aigent_reads_it(&with(&capsule.text, &fields)), body::EARLIER, &earlier)
}

/// aigent-os wants the frontmatter at the very top, with no byte order mark and lower-case keys.
fn as_aigent_reads_it(text: &str) -> String {
    let front = Frontmatter::of(text).unwrap_or_default();
    let mut block = text[front.range.clone()].to_owned();
    for key in ["id", "status", "created_at", "definition_hash", OBJECTIVE, NEXT_ACTION, WAITING_ON]
    {
        if let Some(field) = front.field(key) {
            block = block.replacen(&format!("\n{}:", field.key), &format!("\n{key}:"), 1);
        }
    }
    if !block.ends_with('\n') {
        block += markdown::line_ending(text);
    }
    let above = text[..front.range.start].trim_start_matches('\u{feff}').trim_start();
    [&block, above, &text[front.range.end..]].concat()
}

/// Writes the capsule before the pointer, so that the pointer never names a missing file.
fn writing(
    vault: &Vault,
    path: &str,
    text: String,
    pointer: Option<Vec<(&str, CstInputValue)>>,
) -> Result<Writing> {
    let edits = vec![FileEdit::write(state_files::locate(vault.site.root, path)?, text)];
    let mut writing = Writing { edits, ..Writing::default() };
    match pointer.map(|fields| pointer::set(vault, fields)) {
        Some(Ok(edit)) => writing.edits.push(edit),
        Some(Err(error)) => {
            let notice = phrase!("The pointer was left as it is:", "O ponteiro não foi alterado:");
            writing.notice = Some(notice.then(&error.in_full()));
        }
        None => {}
    }
    Ok(writing)
}

fn with(text: &str, fields: &[(&str, String)]) -> String {
    let fields: Vec<_> = fields.iter().map(|(key, value)| (*key, value.as_str())).collect();
    Frontmatter::of(text).map_or_else(|_| text.to_owned(), |front| front.with(&fields))
}

fn with_files(text: &str, files: &[ProjectPath]) -> String {
    body::add(text, body::FILES, &labelled("MODIFIED ", files))
}

fn labelled(label: &str, items: impl IntoIterator<Item: std::fmt::Display>) -> Vec<String> {
    items.into_iter().map(|item| format!("{label}{item}")).collect()
}

fn array(items: &[String]) -> String {
    format!("[{}]", items.iter().map(|item| quoted(item)).collect::<Vec<_>>().join(", "))
}

/// The objective's first words. Only ASCII, as file systems disagree on how to store an accent.
fn slug(objective: &str) -> String {
    let ascii = deunicode::deunicode(objective).to_lowercase();
    let words = ascii.split(|c: char| !c.is_ascii_alphanumeric());
    let mut slug = String::new();
    for word in words.filter(|word| !word.is_empty()) {
        if slug.len() + word.len() > SLUG_LENGTH {
            break;
        }
        slug.extend([word, "-"]);
    }
    slug.strip_suffix('-').unwrap_or("task").to_owned()
}
