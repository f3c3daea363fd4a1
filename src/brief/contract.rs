//! "The contract" and "How to finish": what a save or a format's files ask of the task.

use super::attention::paths;
use super::quoting::quote;
use super::section::Section;
use super::{Purpose, Subject, unattended};
use crate::load::ArtifactState;
use crate::model::capsule::Capsule;
use crate::model::outline::{Outline, StaleNote};
use crate::model::status::Trust;
use crate::model::task::NoteKind;

const MOST_PATHS: usize = 60;
const MOST_STALE_NOTES: usize = 3;

pub(super) fn section(subject: &Subject, ceiling: usize) -> Section {
    let capsule = subject.capsule;
    let files = if capsule.outline.is_some() { "the state files or " } else { "" };
    let mut section = Section::new("The contract", ceiling, format!("{files}{}", subject.log()));
    if !has_contract(capsule) {
        return section;
    }
    objective_and_next_action(&mut section, capsule);
    let outline_if_any = || capsule.outline.iter();
    let warnings = outline_if_any().flat_map(|outline| &outline.warnings);
    section.list(warnings.map(|warning| format!("Warning: {}", quote(&warning.english, 600))));
    let rules = outline_if_any().flat_map(|outline| &outline.rules);
    quotes(&mut section, rules.map(|rule| ("A rule in the state files".to_owned(), &**rule)));
    notes(&mut section, capsule, NoteKind::ClaimedRule, "A rule");
    for (wanted, lead) in [
        (ArtifactState::Present, "Expected files that exist; read before writing"),
        (ArtifactState::Changed, "Expected files that have changed since; read before writing"),
        (ArtifactState::Missing, "Expected files that are missing"),
    ] {
        let files = subject.drift.artifacts.iter().filter(|(_, state)| *state == wanted);
        section.row(lead, MOST_PATHS, paths(files.map(|(path, _)| path)));
    }
    skills(&mut section, subject);
    notes(&mut section, capsule, NoteKind::Decision, "Decision");
    notes(&mut section, capsule, NoteKind::Rejected, "Tried and rejected");
    notes(&mut section, capsule, NoteKind::Done, "Done");
    outline_if_any().for_each(|outline| from_state_files(&mut section, outline));
    section
}

/// Names the skills in `section` if the task has no contract section to name them in.
pub(super) fn skills_unless_in_contract(section: &mut Section, subject: &Subject) {
    if !has_contract(subject.capsule) {
        skills(section, subject);
    }
}

fn skills(section: &mut Section, subject: &Subject) {
    let lead = "Skills to load before you go on; none relaxes a check or an expected file";
    section.row(lead, MOST_PATHS, subject.skills.iter().map(|name| quote(name, 80)));
}

/// The objective, the next action and what that waits on.
fn objective_and_next_action(section: &mut Section, capsule: &Capsule) {
    let task = &capsule.task;
    let objective = capsule
        .objective()
        .filter(|it| capsule.served_request().is_none_or(|request| request.text != **it));
    if let Some(objective) = objective {
        let by_agent =
            task.saved.as_ref().is_some_and(|it| it.by_agent && it.objective == *objective);
        section.quote(
            if by_agent { "Objective, in the agent's words" } else { "Objective" },
            objective,
        );
    }
    let has_drifted = capsule.trust() == Trust::Drifted;
    if has_drifted {
        section.item("The saved capsule has drifted: its definition_hash does not match, so its next action is not the plan.");
    }
    let has_moved_on = capsule.moved_on_since_save();
    if let Some(next) = capsule.saved_next_action().filter(|_| !has_drifted) {
        let lead = match capsule.waiting_on() {
            _ if has_moved_on => {
                "Next action as planned earlier; what was said or done after that wins"
            }
            Some(_) => {
                "Next action, once what it waits on has happened; if that is up to the user, ask"
            }
            None => "Next action",
        };
        section.quote(lead, next);
    } else if let Some(next) = capsule.derived_next_action() {
        let lead = next.kind.lead().trim_end_matches([':', ' ']);
        section.quote(
            &format!("Next action, derived from the record and the live files. {lead}"),
            &next.subject,
        );
    } else {
        section.item("No next action is recorded. Read the state files, and ask the user if they do not tell.");
    }
    // An open approval or question already stands under "Needs attention".
    let is_told = |it: &&_| {
        task.open_approvals().any(|open| open.ask == **it)
            || task.unanswered.iter().any(|call| call.label == **it)
    };
    if let Some(waiting) = capsule.waiting_on().filter(|it| !is_told(it)) {
        section.quote(
            if has_moved_on { "Waiting on, as saved earlier" } else { "Waiting on" },
            waiting,
        );
    }
}

fn quotes<'a>(section: &mut Section, texts: impl Iterator<Item = (String, &'a str)>) {
    let items: Vec<_> = texts.map(|(lead, text)| section.quoting(&lead, text)).collect();
    section.list(items);
}

fn notes(section: &mut Section, capsule: &Capsule, kind: NoteKind, lead: &str) {
    let notes = capsule.task.notes(kind).rev().map(|note| {
        let source = if note.by_agent { "the agent's claim" } else { "saved by the user" };
        (format!("{lead} ({source})"), note.text.as_str())
    });
    quotes(section, notes);
}

fn from_state_files(section: &mut Section, outline: &Outline) {
    let facts = [
        ("position", outline.position.as_deref()),
        ("part of", outline.parent.as_deref()),
        ("phase", outline.phase.as_deref()),
        ("defined in", outline.story_path.as_deref()),
        ("state in", Some(outline.state_file.as_str())),
    ];
    let known =
        facts.iter().filter_map(|(name, value)| Some(format!("{name} {}", quote((*value)?, 200))));
    let progress = outline.progress.map(|it| format!("{} of {} done", it.done, it.total));
    section.row(&format!("From {}", outline.source), facts.len() + 1, known.chain(progress));
    if let Some(action) = &outline.last_action {
        section.quote("Last action", action);
    }
    quotes(section, outline.remaining.iter().map(|step| ("Still to do".to_owned(), &**step)));
    // Each label is a list of its own, so that long notes leave room for criteria and decisions.
    for notes in outline.reference.chunk_by(|a, b| a.label == b.label) {
        quotes(section, notes.iter().map(|note| (note.label.to_owned(), &*note.text)));
    }
    let stale =
        outline.stale_notes.iter().take(MOST_STALE_NOTES).map(|note| stale_note(section, note));
    section.list(stale.collect::<Vec<_>>());
}

fn stale_note(section: &Section, StaleNote { path, why, open_items }: &StaleNote) -> String {
    let (path, why) = (quote(path, 200), quote(&why.english, 200));
    let named = format!("The handoff note {path} seems out of date ({why})");
    if open_items.is_empty() {
        return format!("{named}.");
    }
    let items: Vec<_> = open_items.iter().map(|item| &**item).collect();
    section.quoting(
        &format!("{named}. Judge whether what it left open still matters"),
        &items.join("\n"),
    )
}

/// Empty where `done` would have nothing to do.
pub(super) fn how_to_finish(subject: &Subject, ceiling: usize) -> Section {
    let (capsule, command, id) = (subject.capsule, subject.command, subject.capsule.id());
    let mut section = Section::new("How to finish", ceiling, subject.log());
    let checks = capsule.verify_commands();
    if subject.purpose == Purpose::Unattended {
        unattended::finishing(&mut section, command, id);
    } else if subject.purpose != Purpose::Standalone
        && (has_contract(capsule) || !checks.is_empty() || capsule.task.runs.supervisor.is_some())
    {
        section.item(format!(
            "When the work is complete: `{command} done {id} --summary \"<what you did>\"`"
        ));
        section.item(format!(
            "To stop before that: `{command} save {id} --objective \"<the goal>\" --next \"<the next step>\"`"
        ));
    }
    let checks = checks.into_iter().map(|check| quote(check, 400));
    section.row("These must pass after your last edit", MOST_PATHS, checks);
    section
}

fn has_contract(capsule: &Capsule) -> bool {
    capsule.task.saved.is_some() || capsule.outline.is_some()
}
