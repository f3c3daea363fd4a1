//! Describes a piece of GSD 1 work from its plan, and then from its handoffs.

use super::Work;
use super::phases::{Phase, Planning};
use super::plans::{Plan, Standing};
use crate::formats::distinct;
use crate::formats::gsd::expected_files;
use crate::formats::gsd::handoff::Handoff;
use crate::formats::gsd::state_tree::StateTree;
use crate::formats::gsd::{NAME, markup, verify_commands};
use crate::model::outline::Outline;
use crate::model::status::{Progress, State};
use crate::model::text::Text;
use crate::phrase;

const BLOCKED: &str = "blocked";

pub fn of(tree: &StateTree, planning: &Planning, work: &Work) -> Outline {
    let mut outline = Outline::new(NAME, &work.name(planning), planning.folder.join("ROADMAP.md"));
    outline.position = work.position();
    outline.commits_by_default = true;
    let titles =
        work.handoffs().filter_map(|h| h.get("phase_name").or_else(|| markup::title(&h.text)));
    outline.objective =
        titles.filter(|title| !title.starts_with("BLOCKING")).find_map(markup::text);
    if let Some(phase) = &work.phase {
        describe_phase(phase, &mut outline);
    }
    if let Some(plan) = work.planned() {
        describe_plan(tree, plan, &mut outline);
    }
    let is_done = match work.planned() {
        Some(plan) => !plan.is_open(),
        None => {
            work.handoffs().next().is_none()
                && work.phase.as_ref().is_some_and(|phase| phase.is_ticked)
        }
    };
    if is_done {
        (outline.state, outline.next_action) = (State::Done, None);
        if let Some(path) = work.planned().filter(|plan| !plan.is_done()).map(|it| &it.file.path) {
            outline.state = State::Discarded;
            outline.remaining.clear();
            outline.warnings.push(phrase!(
                "{path} is superseded, and is not to be carried out.",
                "{path} foi substituído e não deve ser executado."
            ));
        }
        return outline;
    }
    resume(tree, work, &mut outline);
    warn_of_blocks(work, &mut outline);
    if planning.folder.get("current-agent-id.txt").is_some() {
        let path = planning.folder.join("current-agent-id.txt");
        outline.warnings.push(phrase!(
            "{path} names a GSD subagent that has not finished. Look for its commits before redoing a task.",
            "{path} indica um subagente do GSD que não terminou. Procure os commits dele antes de refazer uma tarefa."
        ));
    }
    outline
}

/// Names the summary of an attempt that was blocked, and the plans that wait for a halted one.
fn warn_of_blocks(work: &Work, outline: &mut Outline) {
    if let Some(path) = work.planned().and_then(|plan| plan.summary.as_ref()).map(|it| &it.path) {
        outline.warnings.push(phrase!(
            "{path} says that an earlier attempt was blocked. Read it first.",
            "{path} diz que uma tentativa anterior ficou bloqueada. Leia-o primeiro."
        ));
    }
    let Some(phase) = &work.phase else { return };
    for plan in phase.plans.iter().filter(|plan| plan.is_open()) {
        let Some(halted) = plan.held_by.and_then(|number| phase.plan(number)) else { continue };
        let (held, path) = (phase.position(plan.number), halted.summary_path());
        let halted = phase.position(halted.number);
        outline.warnings.push(phrase!(
            "{held} is blocked: it depends on {halted}, which was halted. See {path}.",
            "{held} está bloqueado: depende de {halted}, que foi interrompido. Veja {path}."
        ));
        let is_stuck =
            work.plan.map_or(phase.ready_plans().next().is_none(), |it| it == plan.number);
        if is_stuck && outline.phase.as_deref() != Some(BLOCKED) {
            outline.phase = Some(Text::short(BLOCKED));
            let wait = markup::text(&format!("The halt of {halted} to be resolved"));
            outline.waiting_on = outline.waiting_on.take().or(wait);
            if work.handoffs().next().is_none() {
                outline.next_action = markup::text(&format!(
                    "Read {path}, and ask the user how to resolve the halt of {halted}."
                ));
            }
        }
    }
}

fn resume(tree: &StateTree, work: &Work, outline: &mut Outline) {
    let Some(lead) = work.handoffs().next() else { return };
    let mut merged = lead.clone();
    if let (Some(json), Some(note)) = (&work.json, &work.note) {
        // Where the dates cannot tell one pause from two, the later file leads and both are shown.
        let mut nexts = [&json.next, &note.next];
        if note.saved.ties_with(&json.saved) && json.next != note.next {
            if !note.saved.since(&json.saved).is_zero() {
                nexts.reverse();
            }
            let other = nexts.iter().copied().flatten().nth(1);
            merged.notes.splice(0..0, other.and_then(|it| markup::note("Also planned", it)));
        }
        merged.next = nexts.into_iter().flatten().next().cloned();
        if merged.remaining.is_empty() {
            merged.remaining.clone_from(&note.remaining);
        }
        merged.rules.extend(note.rules.iter().cloned());
        merged.rules = distinct(merged.rules);
        for told in &note.notes {
            // Both files list the same work and decisions; the fuller list is kept.
            let is_list = ["Completed", "Decisions"].contains(&told.label);
            match merged.notes.iter_mut().find(|known| is_list && known.label == told.label) {
                Some(known) if known.text.len() >= told.text.len() => {}
                Some(known) => known.clone_from(told),
                None => merged.notes.push(told.clone()),
            }
        }
        merged.artifacts.clone_from(&note.artifacts);
    }
    if let Some(progress) = progress(lead) {
        outline.progress = Some(progress);
        let current = format!("task {} of {}", lead.number("task").unwrap_or(0), progress.total);
        merged.notes.splice(0..0, markup::note("Progress", &current));
    }
    merged
        .apply(outline, &["phase", if work.json.is_some() { "timestamp" } else { "last_updated" }]);
    expected_files::add(outline, tree.site.root, &merged.artifacts);
}

/// `task` is the one under way, or the last one once nothing is left.
fn progress(handoff: &Handoff) -> Option<Progress> {
    let (task, total) = (handoff.number("task")?, handoff.number("total_tasks")?);
    let is_through = task >= total && handoff.remaining.is_empty();
    Some(Progress::new(if is_through { total } else { (task - 1).min(total) }, total))
}

fn describe_phase(phase: &Phase, outline: &mut Outline) {
    let title =
        if phase.title.is_empty() { outline.objective.as_deref() } else { Some(&*phase.title) };
    let label =
        format!("Phase {}{}", phase.number, title.map(|t| format!(": {t}")).unwrap_or_default());
    let counted = phase.plans.iter().filter(|plan| plan.standing != Standing::Superseded);
    let (done, total) = (phase.summaries().count() as u32, counted.count() as u32);
    outline.progress = (total > 0).then(|| Progress::new(done, total));
    outline.next_action = markup::text(&match phase.plans.len() {
        0 => format!("Plan {label}."),
        _ => format!("Every plan is done: verify {label}."),
    });
    outline.parent = markup::text(&label);
    outline.objective.clone_from(&outline.parent);
}

fn describe_plan(tree: &StateTree, plan: &Plan, outline: &mut Outline) {
    let (path, site) = (&plan.file.path, &tree.site);
    let text = tree.text(&plan.file).unwrap_or_default();
    let front = tree.frontmatter(&plan.file, &text).unwrap_or_default();
    tree.warn_if_unreadable(outline, Some(&plan.file));
    let tasks = markup::tagged(&text, "task");
    let objective = markup::tag(&text, "objective").unwrap_or_default().replace("\r\n", "\n");
    let (objective, purpose) = objective.split_once("\n\n").unwrap_or((&objective, ""));
    outline.objective = markup::text(objective).or(outline.objective.take());
    outline.phase = Some(Text::short("executing"));
    outline.state_file = path.as_str().into();
    outline.story_path = Some(outline.state_file.clone());

    let mut files: Vec<String> = front
        .list("files_modified")
        .iter()
        .flat_map(|item| expected_files::in_list(item))
        .collect();
    let mut checks = Vec::new();
    for (attributes, task) in tasks {
        let name = markup::tag(task, "name")
            .or_else(|| markup::tag(task, "what-built"))
            .unwrap_or("Checkpoint");
        if attributes.contains("checkpoint") {
            outline.remaining.extend(markup::text(&format!("{name} (stop here for the user)")));
            continue;
        }
        outline.remaining.extend(markup::text(name));
        files.extend(expected_files::in_list(markup::tag(task, "files").unwrap_or_default()));
        let verify = markup::tag(task, "verify").unwrap_or_default();
        let verify = verify.replace("&amp;", "&").replace("&gt;", ">").replace("&lt;", "<");
        match markup::tagged(&verify, "automated") {
            scripts if scripts.is_empty() => checks.extend(verify_commands::in_text(site, &verify)),
            scripts => checks.extend(
                scripts.iter().flat_map(|(_, script)| verify_commands::in_script(site, script)),
            ),
        }
    }
    expected_files::add(outline, site.root, &files);
    outline.verify = distinct(checks);
    let first = outline.remaining.first().map(|task| format!(", starting with {task}"));
    outline.next_action =
        markup::text(&format!("Carry out the plan in {path}{}.", first.unwrap_or_default()));
    outline.reference.extend(markup::note("Purpose", purpose));
    for (label, tag) in [("Success criteria", "success_criteria"), ("Verification", "verification")]
    {
        outline
            .reference
            .extend(markup::tag(&text, tag).and_then(|text| markup::note(label, text)));
    }
}
