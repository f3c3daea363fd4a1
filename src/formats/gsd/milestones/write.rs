//! What a save, a failed attempt, a reset or a finish writes in `.gsd/`.

use super::Work;
use super::hierarchy::{Hierarchy, Position, Slice};
use super::units::Unit;
use crate::formats::gsd::handoff::amend::{Amendment, Style, amend};
use crate::formats::gsd::state_tree::put;
use crate::formats::gsd::summary;
use crate::formats::{Writing, dates, markdown};
use crate::model::error::Result;
use crate::model::outline::{Completion, Update};
use crate::model::text::one_line;
use crate::phrase;

pub fn of(hierarchy: &Hierarchy, work: &Work, update: Update) -> Result<Writing> {
    // We can write only the nested layout, and a file of that layout can stop a GSD that uses the
    // flat one from starting.
    if hierarchy.is_flat || hierarchy.state.get(".compat.json").is_some() {
        let notice = phrase!(
            "This GSD layout is only read, so its files are unchanged. Save or complete the task in GSD too.",
            "Este layout do GSD é apenas lido; seus arquivos não mudaram. Salve ou conclua a tarefa também no GSD."
        );
        return Ok(Writing::notice(notice));
    }
    match (update, Amendment::of(update, hierarchy.tree.site.now)) {
        (_, Some(_)) if work.position.as_ref().is_some_and(Position::is_done) => {
            Ok(summary::already_finished(&work.name()))
        }
        (_, Some(amendment)) => record(hierarchy, work, &amendment),
        (Update::Done(completion), _) => complete(hierarchy, work, completion),
        _ => hierarchy.tree.set_aside(&paths(work), &hierarchy.state),
    }
}

fn paths<'w>(work: &'w Work) -> Vec<&'w str> {
    work.handoffs.iter().map(|handoff| handoff.file.path.as_str()).collect()
}

fn record(hierarchy: &Hierarchy, work: &Work, amendment: &Amendment) -> Result<Writing> {
    let (tree, position) = (hierarchy.tree, work.position.as_ref());
    let milestone = position.map(|position| &position.milestone.unit.id);
    let slice = position.and_then(|position| position.slice.as_ref());
    let task = position.and_then(|position| position.task.as_ref());
    let old = work.handoffs.first();
    let path = match (old, slice, position) {
        (Some(old), ..) => old.file.path.clone(),
        (_, Some(slice), _) => slice.folder.join(&format!("{}-CONTINUE.md", slice.unit.id)),
        (.., Some(position)) => position.milestone.folder.join("continue.md"),
        _ => hierarchy.state.join("continue.md"),
    };
    // GSD reads one continue file in a slice without checking which task it is for, so any other is
    // archived.
    let mut others = paths(work);
    if let (Some(slice), Some(milestone)) = (slice, milestone) {
        let files = hierarchy.files(&slice.folder, &[milestone, &slice.unit.id], "CONTINUE");
        others.extend(files.iter().map(|file| file.path.as_str()));
    }
    others.push(&path);
    others.retain(|other| old.is_none_or(|old| old.file.path != *other));
    others.sort_unstable();
    others.dedup();
    let mut writing = tree.set_aside(&others, &hierarchy.state)?;

    let id = |id: Option<&String>| id.map_or("none".to_owned(), String::clone);
    let count = |key| old.and_then(|old| old.number(key)).unwrap_or(0).to_string();
    let status = if amendment.attempt.is_some() { "interrupted" } else { "in_progress" };
    let keys = [
        ("milestone", id(milestone)),
        ("slice", id(slice.map(|slice| &slice.unit.id))),
        ("task", id(task.map(|task| &task.id))),
        ("step", count("step")),
        ("total_steps", count("total_steps")),
        ("status", status.to_owned()),
        ("saved_at", dates::stamp(tree.site.now)),
    ];
    let text = amend(&path, old.map_or("", |old| &old.text), Style::Headings, &keys, amendment)?;
    put(&mut writing, tree.write(&path, text)?);
    Ok(writing)
}

fn complete(hierarchy: &Hierarchy, work: &Work, completion: &Completion) -> Result<Writing> {
    let (tree, name) = (hierarchy.tree, work.name());
    let planned = work
        .position
        .as_ref()
        .and_then(|position| Some((position, position.slice.as_ref()?, position.task.as_ref()?)));
    let Some((position, slice, task)) = planned else {
        let notice = phrase!(
            "{name} is not a single task, so no summary was written. Let GSD take it from here.",
            "{name} não é uma tarefa única, então nenhum resumo foi escrito. Deixe o GSD seguir daqui."
        );
        // With no summary to hold what the continue file said, it is kept.
        let edits = tree.set_aside(&paths(work), &hierarchy.state)?.edits;
        let message = summary::subject("", &summary::headline(completion, &name), None);
        let commit_message = Some(format!("{message}\n\nGSD-Unit: {name}"));
        return Ok(Writing { edits, commit_message, notice: Some(notice) });
    };
    let commit_message = Some(commit_message(slice, task, completion));
    if hierarchy.database.is_some() && !position.is_done() {
        let next = format!(
            "The work on {} is finished. Do not redo it: record the task as complete in GSD.",
            task.id
        );
        let notice = phrase!(
            "GSD's database holds this project's state, so no summary was written. Run /gsd and let GSD complete {name}.",
            "O banco de dados do GSD guarda o estado deste projeto, então nenhum resumo foi escrito. Execute /gsd e deixe o GSD concluir {name}."
        );
        let writing = record(hierarchy, work, &Amendment::finished(completion, &next))?;
        return Ok(Writing { commit_message, notice: Some(notice), ..writing });
    }
    let (milestone, mut edits) = (&position.milestone.unit.id, Vec::new());
    if hierarchy.database.is_none()
        && hierarchy.task_file(milestone, slice, &task.id, "SUMMARY").is_none()
    {
        let path = slice.task_folder.join(&format!("{}-SUMMARY.md", task.id));
        edits.push(tree.write(&path, summary(hierarchy, milestone, slice, task, completion))?);
    }
    if let (Some((file, text)), Some(mark), None) = (&slice.plan, &task.mark, &hierarchy.database) {
        edits.push(tree.write(&file.path, markdown::splice(text, mark.clone(), "x"))?);
    }
    for path in paths(work) {
        edits.push(tree.remove(path)?);
    }
    Ok(Writing { edits, commit_message, notice: None })
}

fn commit_message(slice: &Slice, task: &Unit, completion: &Completion) -> String {
    let subject = summary::subject(&task.title, &summary::headline(completion, &task.title), None);
    let files: String = completion
        .files
        .iter()
        .take(8)
        .map(|path| format!("- {}\n", one_line(path, 200)))
        .collect();
    let gap = if files.is_empty() { "" } else { "\n" };
    format!("{subject}\n\n{files}{gap}GSD-Task: {}/{}", slice.unit.id, task.id)
}

fn summary(
    hierarchy: &Hierarchy,
    milestone: &str,
    slice: &Slice,
    task: &Unit,
    completion: &Completion,
) -> String {
    let checks = completion.evidence.len();
    let passed = completion.evidence.iter().filter(|check| check.passed).count();
    let result = match checks {
        0 => "untested",
        _ if passed == checks => "passed",
        _ => "mixed",
    };
    format!(
        "---\nid: {id}\nparent: {parent}\nmilestone: {milestone}\n{key_files}\n{key_decisions}\n\
         verification_result: {result}\ncompleted_at: {now}\nblocker_discovered: false\n---\n\n\
         # {label}\n\n**{headline}**\n\n## What Happened\n\n{account}\n\n\
         ## Verification\n\n{passed} of {checks} checks passed.\n\n\
         ## Verification Evidence\n\n{evidence}\n\n## Deviations\n\nNone recorded.\n\n\
         ## Known Issues\n\nNone recorded.\n\n## Files Created/Modified\n\n{files}\n",
        id = task.id,
        parent = slice.unit.id,
        key_files = summary::list("key_files", &completion.files),
        key_decisions = summary::list("key_decisions", &completion.decisions),
        now = dates::stamp(hierarchy.tree.site.now),
        label = one_line(&task.label(), 300),
        headline = summary::headline(completion, &task.title),
        account = summary::account(completion),
        evidence = summary::evidence(completion),
        files = summary::files(completion),
    )
}
