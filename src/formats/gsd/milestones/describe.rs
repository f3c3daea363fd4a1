//! Describes a piece of GSD 2 work from its plans, and then from its continue file.

use super::database::Checkpoint;
use super::hierarchy::{Hierarchy, Position, Slice};
use super::units::{self, Unit};
use super::{Work, auto_mode, stated};
use crate::formats::distinct;
use crate::formats::gsd::expected_files;
use crate::formats::gsd::handoff::Handoff;
use crate::formats::gsd::{NAME, markup, skills, verify_commands};
use crate::formats::markdown::{self, Frontmatter};
use crate::model::outline::Outline;
use crate::model::status::{Progress, State};
use crate::model::text::{Text, one_line};
use crate::phrase;

pub fn of(hierarchy: &Hierarchy, work: &Work) -> Outline {
    let name = work.name();
    let mut outline = Outline::new(NAME, &name, hierarchy.state.path.clone());
    outline.commits_by_default = hierarchy.database.is_none() && !hierarchy.is_flat;
    outline.rules = overrides(hierarchy);
    if let Some(position) = &work.position {
        outline.position = Some(name.clone());
        describe(hierarchy, position, &mut outline);
    }
    if work.position.as_ref().is_some_and(Position::is_done) {
        (outline.state, outline.next_action) = (State::Done, None);
        return outline;
    }
    if let Some(handoff) = work.handoffs.first() {
        resume(hierarchy, work, handoff, &mut outline);
    }
    let checkpoint = hierarchy.database.as_ref().and_then(|database| database.checkpoint(&name));
    if let Some(checkpoint) = checkpoint.filter(|it| it.saved_at > outline.saved_at) {
        resume_checkpoint(checkpoint, &name, &mut outline);
    }
    auto_mode::apply(hierarchy, &name, &mut outline);
    outline
}

/// Applies a pause from the database. One that was saved for a whole slice or milestone may concern
/// a task that is done, so it is only background.
fn resume_checkpoint(checkpoint: Checkpoint, name: &str, outline: &mut Outline) {
    let Checkpoint { scope, saved_at, next_action, notes } = checkpoint;
    outline.reference.splice(0..0, notes);
    if scope.eq_ignore_ascii_case(name) {
        (outline.state, outline.saved_at) = (State::Paused, saved_at);
        outline.next_action = markup::text(&next_action).or(outline.next_action.take());
    } else {
        outline.reference.splice(0..0, markup::note("Also planned", &next_action));
    }
}

fn resume(hierarchy: &Hierarchy, work: &Work, handoff: &Handoff, outline: &mut Outline) {
    // GSD's handoff skill writes no frontmatter and puts the ids in the title, so no key is
    // missing.
    let is_titled = handoff.fields.is_empty() && stated(handoff, "slice", 'S').is_some();
    handoff
        .apply(outline, if is_titled { &[] } else { &["milestone", "slice", "task", "saved_at"] });
    expected_files::add(outline, hierarchy.tree.site.root, &handoff.artifacts);
    if let (Some(step), Some(total)) = (handoff.number("step"), handoff.number("total_steps")) {
        outline
            .reference
            .splice(0..0, markup::note("Progress", &format!("step {step} of {total}")));
    }
    let Some(position) = work.position.as_ref().filter(|_| stated(handoff, "task", 'T').is_none())
    else {
        return;
    };
    let (Some(slice), Some(task)) = (&position.slice, &position.task) else { return };
    let slice_name = format!("{}/{}", position.milestone.unit.id, slice.unit.id);
    let (path, task) = (&handoff.file.path, &task.id);
    outline.warnings.push(phrase!(
        "{path} names no task. The first open one in the plan is {task}.",
        "{path} não indica tarefa. A primeira em aberto no plano é {task}."
    ));
    let cache = hierarchy.tree.text_in(&hierarchy.state, "STATE.md").unwrap_or_default();
    if markup::value(&cache, "active slice")
        .is_some_and(|active| active.starts_with(&slice.unit.id))
    {
        outline.phase = markup::value(&cache, "phase").map(Text::short).or(outline.phase.take());
    }
    outline.position = Some(slice_name);
}

fn describe(hierarchy: &Hierarchy, position: &Position, outline: &mut Outline) {
    let milestone = Unit::titled(&position.milestone.unit.id, &position.title);
    let id = milestone.id.as_str();
    let roadmap = hierarchy.file(&position.milestone.folder, &[id], "ROADMAP");
    let plan = position.slice.as_ref().and_then(|slice| slice.plan.as_ref()).map(|(file, _)| file);
    outline.story_path = plan.or(roadmap).map(|file| file.path.as_str().into());
    let units =
        [Some(&milestone), position.slice.as_ref().map(|s| &s.unit), position.task.as_ref()];
    let units: Vec<&Unit> = units.into_iter().flatten().collect();
    let labels: Vec<String> = units.iter().map(|unit| unit.label()).collect();
    let title = units.last().map(|unit| unit.title.as_str()).filter(|title| !title.is_empty());
    outline.objective = markup::text(title.unwrap_or(&labels.join(" / ")));
    outline.parent = labels.split_last().and_then(|(_, above)| markup::text(&above.join(" / ")));
    let counted = position.slice.as_ref().map(|s| &s.tasks).filter(|tasks| !tasks.is_empty());
    let counted = counted.unwrap_or(&position.slices);
    let done = counted.iter().filter(|unit| unit.is_done).count();
    outline.progress =
        (!counted.is_empty()).then(|| Progress::new(done as u32, counted.len() as u32));

    let mut skills_used = Vec::new();
    if let Some(slice) = &position.slice {
        if let Some(task) = &position.task {
            skills_used = describe_task(hierarchy, id, slice, task, outline);
        }
        describe_slice(hierarchy, id, slice, outline);
    }
    outline.skills =
        skills::activate(hierarchy.tree, &hierarchy.state, &labels.join(" "), &skills_used);
    let (phase, next) = next_step(hierarchy, position, labels.last().map_or("", String::as_str));
    let source = outline.story_path.as_ref().map(|path| format!(" Read {path} first."));
    outline.phase = Some(Text::short(phase));
    let step = outline.remaining.first().map(|step| format!(" Its first step: {step}"));
    outline.next_action = markup::text(
        &[format!("{next}."), source.unwrap_or_default(), step.unwrap_or_default()].concat(),
    );
    outline.state_file =
        outline.story_path.clone().unwrap_or(position.milestone.folder.path.as_str().into());
    warn_of_unticked(hierarchy, position, outline);
}

/// GSD's name for where the work stands, and what to do there.
fn next_step(hierarchy: &Hierarchy, position: &Position, label: &str) -> (&'static str, String) {
    let is_closed = |unit: &Unit| unit.is_done || unit.is_shelved;
    match (&position.slice, &position.task) {
        (Some(slice), Some(_)) if needs_replan(hierarchy, &position.milestone.unit.id, slice) => (
            "replanning-slice",
            format!("A blocker was found: replan {} before {label}", slice.unit.id),
        ),
        (Some(_), Some(_)) => ("executing", format!("Carry out task {label}")),
        (Some(slice), None) if slice.tasks.is_empty() => {
            ("planning", format!("Plan the tasks of slice {label}"))
        }
        (Some(_), None) => {
            ("summarizing", format!("Every task is done: verify and summarize slice {label}"))
        }
        (None, _) if position.slices.is_empty() => {
            ("pre-planning", format!("Plan the slices of milestone {label}"))
        }
        (None, _) if position.slices.iter().all(is_closed) => (
            "validating-milestone",
            format!("Every slice is done: validate and complete milestone {label}"),
        ),
        (None, _) => (
            "blocked",
            format!("Every open slice waits on another: mend the dependencies of {label}"),
        ),
    }
}

fn needs_replan(hierarchy: &Hierarchy, milestone: &str, slice: &Slice) -> bool {
    let has =
        |suffix| hierarchy.file(&slice.folder, &[milestone, &slice.unit.id], suffix).is_some();
    let found_blocker = |task: &Unit| {
        let summary =
            hierarchy.tree.text(hierarchy.task_file(milestone, slice, &task.id, "SUMMARY")?)?;
        Some(Frontmatter::of(&summary).ok()?.get("blocker_discovered")? == "true")
    };
    !has("REPLAN")
        && (has("REPLAN-TRIGGER") || slice.tasks.iter().filter_map(found_blocker).any(|is| is))
}

/// Fills in what the task's plan says, and returns that plan's `skills_used`.
fn describe_task(
    hierarchy: &Hierarchy,
    milestone: &str,
    slice: &Slice,
    task: &Unit,
    outline: &mut Outline,
) -> Vec<String> {
    let (tree, site) = (hierarchy.tree, &hierarchy.tree.site);
    let file = hierarchy.task_file(milestone, slice, &task.id, "PLAN");
    let text = file.and_then(|file| tree.text(file)).unwrap_or_default();
    let front = file.and_then(|file| tree.frontmatter(file, &text)).unwrap_or_default();
    tree.warn_if_unreadable(outline, file);
    let sections = front.sections();
    let body = |title| markdown::section(&sections, title).map_or("", |section| section.body);
    outline.story_path = file.map(|file| file.path.as_str().into()).or(outline.story_path.take());

    let outputs = [
        expected_files::in_list(body("Expected Output")),
        task.files.clone(),
        expected_files::in_list(body("Files")),
    ];
    expected_files::add(
        outline,
        site.root,
        &outputs.into_iter().find(|paths| !paths.is_empty()).unwrap_or_default(),
    );
    let checks = [task.verify.as_str(), body("Verification")];
    outline.verify = distinct(checks.iter().flat_map(|text| verify_commands::in_text(site, text)));
    outline.remaining = markup::items(body("Steps")).into_iter().filter_map(markup::text).collect();
    outline.reference.extend(
        [
            markup::note("Task", &task.description).or(markup::note("Task", body("Description"))),
            markup::note("Must-haves", body("Must-Haves")),
            checks.iter().rev().find_map(|text| markup::note("Verification", text)),
            markup::note("Inputs", body("Inputs")),
        ]
        .into_iter()
        .flatten(),
    );
    front.list("skills_used")
}

fn describe_slice(hierarchy: &Hierarchy, milestone: &str, slice: &Slice, outline: &mut Outline) {
    hierarchy.tree.warn_if_unreadable(
        outline,
        hierarchy.file(&slice.folder, &[milestone, &slice.unit.id], "PLAN"),
    );
    let plan = slice.plan.as_ref().map_or("", |(_, text)| text);
    for (label, key) in [("Slice goal", "goal"), ("Slice demo", "demo")] {
        outline
            .reference
            .extend(markup::value(plan, key).and_then(|text| markup::note(label, text)));
    }
    let headline = |task: &Unit| {
        let file = hierarchy.task_file(milestone, slice, &task.id, "SUMMARY")?;
        let summary = hierarchy.tree.text(file)?;
        let bold =
            summary.lines().find_map(|line| line.strip_prefix("**")?.trim_end().strip_suffix("**"));
        Some(format!("{} ({}): {}", task.id, file.path, one_line(bold.unwrap_or(&task.title), 300)))
    };
    let earlier: Vec<String> =
        slice.tasks.iter().filter(|task| task.is_done).filter_map(headline).collect();
    outline.reference.extend(markup::note("Earlier tasks", &earlier.join("\n")));
}

/// We count a slice with a summary as done, but GSD goes by the roadmap's box.
fn warn_of_unticked(hierarchy: &Hierarchy, position: &Position, outline: &mut Outline) {
    let milestone = position.milestone;
    let roadmap = hierarchy.file(&milestone.folder, &[&milestone.unit.id], "ROADMAP");
    let roadmap =
        roadmap.filter(|_| hierarchy.database.is_none()).and_then(|file| hierarchy.tree.text(file));
    let listed = units::slices(&roadmap.unwrap_or_default());
    let Some((slice, _)) = listed
        .iter()
        .zip(&position.slices)
        .find(|(listed, known)| known.is_done && !listed.is_done)
    else {
        return;
    };
    let (id, behind) = (&slice.id, hierarchy.position(milestone, Some(&slice.id), None).name());
    outline.warnings.push(phrase!(
        "{id} has a summary but is not ticked in the roadmap; the checkboxes alone point at {behind}.",
        "{id} tem resumo, mas não está marcada no roadmap; só pelas caixas, a posição seria {behind}."
    ));
}

/// The user's steering that GSD still puts above every plan.
fn overrides(hierarchy: &Hierarchy) -> Vec<Text> {
    let text = hierarchy.tree.text_in(&hierarchy.state, "OVERRIDES.md").unwrap_or_default();
    let active = text
        .split("## Override:")
        .skip(1)
        .filter(|entry| markup::value(entry, "scope") != Some("resolved"));
    active.filter_map(|entry| markup::text(markup::value(entry, "change")?)).collect()
}
