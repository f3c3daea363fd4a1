//! What a save, a failed attempt, a reset or a finish writes in `.planning/`.

use serde_json::{Value, json};

use super::phases::{Phase, Planning};
use super::plans::{Plan, Standing};
use super::{Work, json as handoff_json};
use crate::formats::gsd::handoff::Handoff;
use crate::formats::gsd::handoff::amend::{Amendment, Style, amend};
use crate::formats::gsd::state_tree::{StateTree, put};
use crate::formats::gsd::{markup, summary};
use crate::formats::markdown::{self, Frontmatter};
use crate::formats::{Writing, dates};
use crate::model::error::Result;
use crate::model::outline::{Completion, Update};
use crate::model::text::{one_line, quoted};

pub fn of(tree: &StateTree, planning: &Planning, work: &Work, update: Update) -> Result<Writing> {
    if let Some(amendment) = Amendment::of(update, tree.site.now) {
        let is_done = work.planned().is_some_and(|plan| !plan.is_open());
        return if is_done {
            Ok(summary::already_finished(&work.name(planning)))
        } else {
            record(tree, planning, work, &amendment)
        };
    }
    // Left in place, the handoffs that this one replaced would come back as open work.
    let replaced = work.replaced.iter().map(String::as_str);
    let all = Vec::from_iter(work.paths().chain(replaced.clone()));
    let Update::Done(completion) = update else { return tree.set_aside(&all, &planning.folder) };
    let plan = work.planned().filter(|plan| plan.standing != Standing::Superseded);
    let (Some(phase), Some(plan)) = (&work.phase, plan) else {
        // With no summary to hold what the handoffs said, they are kept.
        let aside = tree.set_aside(&all, &planning.folder)?;
        let headline = summary::headline(completion, "");
        let commit_message = Some(summary::subject("", &headline, work.position().as_deref()));
        return Ok(Writing { commit_message, ..aside });
    };
    // The summary of an attempt that was blocked makes way for ours.
    let blocked = plan.summary.as_ref().filter(|_| plan.is_open()).map(|file| file.path.as_str());
    let mut writing =
        tree.set_aside(&replaced.chain(blocked).collect::<Vec<_>>(), &planning.folder)?;
    if plan.is_open() {
        put(
            &mut writing,
            tree.write(&plan.summary_path(), summary(tree, phase, plan, completion))?,
        );
    }
    for path in work.paths() {
        writing.edits.push(tree.remove(path)?);
    }
    let position = work.position().unwrap_or_default();
    if let (Some(file), Some(ticked)) =
        (planning.folder.get("ROADMAP.md"), tick(&planning.roadmap, &position))
    {
        writing.edits.push(tree.write(&file.path, ticked)?);
    }
    // GSD commits each task's code by its type, and then the summary alone as `docs`.
    writing.commit_message =
        Some(if completion.files.iter().all(|path| path.starts_with(".planning/")) {
            one_line(&format!("docs({position}): complete {} plan", phase.title), 72)
        } else {
            summary::subject("", &summary::headline(completion, &phase.title), Some(&position))
        });
    Ok(writing)
}

fn tick(roadmap: &str, position: &str) -> Option<String> {
    let is_its = |item: &str| {
        let rest = item
            .trim_start_matches(['*', '`', '['])
            .trim_start_matches("Plan ")
            .strip_prefix(position);
        rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    let mut boxes = markdown::lines(roadmap, 0).filter_map(markup::task_line);
    let (.., mark) = boxes.find(|(ticked, item, _)| !ticked && is_its(item))?;
    Some(markdown::splice(roadmap, mark, "x"))
}

/// The name of the phase's folder, which is how GSD's frontmatter names a phase.
fn folder_name(phase: &Phase) -> String {
    let name = phase.folder.as_ref().and_then(|folder| folder.path.rsplit('/').next());
    let name = name.unwrap_or(&phase.number);
    if name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        name.to_owned()
    } else {
        quoted(name)
    }
}

fn record(
    tree: &StateTree,
    planning: &Planning,
    work: &Work,
    amendment: &Amendment,
) -> Result<Writing> {
    let phase = work.phase.as_ref();
    let folder = phase.and_then(|phase| phase.folder.as_ref());
    let path =
        |old: &Option<Handoff>, new: String| old.as_ref().map_or(new, |old| old.file.path.clone());
    let json_path = path(&work.json, planning.folder.join(handoff_json::FILE));
    let note_path = path(&work.note, folder.unwrap_or(&planning.folder).join(".continue-here.md"));
    let taken = [json_path.as_str(), &note_path]
        .into_iter()
        .filter(|path| work.paths().all(|own| own != *path));
    let mut writing = tree.set_aside(&taken.collect::<Vec<_>>(), &planning.folder)?;

    let now = dates::stamp(tree.site.now);
    let text = |old: &Option<Handoff>| old.as_ref().map_or(String::new(), |old| old.text.clone());
    // Each file keeps its own counts, which may be prose, and takes the other's where it has none.
    let count = |key| work.handoffs().find_map(|handoff| handoff.number(key));
    let lacks = |old: &Option<Handoff>, key: &str| old.as_ref().is_none_or(|old| !old.has(key));
    let counts = [("task", count("task")), ("total_tasks", count("total_tasks"))];

    let mut keys = Vec::new();
    if phase.is_some() || lacks(&work.note, "phase") {
        keys.push(("phase", phase.map_or("null".to_owned(), folder_name)));
    }
    keys.extend(work.plan.map(|plan| ("plan", format!("{plan:02}"))));
    let new_counts = counts.iter().filter(|(key, _)| lacks(&work.note, key));
    keys.extend(new_counts.map(|(key, count)| (*key, json!(count).to_string())));
    keys.extend([("status", "in_progress".to_owned()), ("last_updated", now.clone())]);
    let note = amend(&note_path, &text(&work.note), Style::Tags, &keys, amendment)?;

    let mut values: Vec<(&str, Value)> = vec![
        ("phase", json!(phase.map(|phase| &phase.number))),
        ("phase_name", json!(phase.map(|phase| &phase.title))),
        ("phase_dir", json!(folder.map(|folder| &folder.path))),
        ("plan", json!(work.plan)),
    ];
    values.extend(counts.map(|(key, count)| (key, json!(count))));
    values.retain(|(key, value)| lacks(&work.json, key) || *key == "plan" && !value.is_null());
    values.insert(0, ("timestamp", now.into()));
    values.push(("status", "paused".into()));
    // The JSON leads once it exists, so it must take over a wait that only the note had.
    let wait = work
        .note
        .as_ref()
        .filter(|_| work.json.is_none())
        .and_then(|note| note.waiting_on.as_ref());
    values.extend(wait.map(|wait| {
        ("blockers", json!([{"description": wait, "type": "human_action", "workaround": ""}]))
    }));
    let structured = handoff_json::amend(&text(&work.json), values, amendment);

    put(&mut writing, tree.write(&note_path, note)?);
    put(&mut writing, tree.write(&json_path, structured)?);
    Ok(writing)
}

fn summary(tree: &StateTree, phase: &Phase, plan: &Plan, completion: &Completion) -> String {
    let text = tree.text(&plan.file).unwrap_or_default();
    let requirements = Frontmatter::of(&text).unwrap_or_default().list("requirements");
    format!(
        "---\nphase: {folder}\nplan: {plan:02}\nkey-files:\n{key_files}\n{key_decisions}\n\
         {requirements}\ncompleted: {today}\n---\n\n\
         # Phase {number} Plan {plan:02}: {title} Summary\n\n**{headline}**\n\n\
         ## Accomplishments\n\n{account}\n\n## Files Created/Modified\n\n{files}\n\n\
         ## Decisions Made\n\n{decisions}\n\n## Deviations from Plan\n\nNone recorded.\n\n\
         ## Verification\n\n{evidence}\n",
        folder = folder_name(phase),
        plan = plan.number,
        key_files = summary::list("  modified", &completion.files),
        key_decisions = summary::list("key-decisions", &completion.decisions),
        requirements = summary::list("requirements-completed", &requirements),
        today = dates::day(tree.site.now),
        number = phase.number,
        title = one_line(&phase.title, 200),
        headline = summary::headline(completion, &phase.title),
        account = summary::account(completion),
        files = summary::files(completion),
        decisions = summary::bullets(&completion.decisions),
        evidence = summary::evidence(completion),
    )
}
