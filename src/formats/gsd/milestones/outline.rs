//! Describes a piece of GSD 2 work from its plans, and then from its continue file.

use super::database::Checkpoint;
use super::lists::{self, Unit};
use super::project::{Place, Project, Slice};
use super::{Work, auto_mode, stated};
use crate::formats::gsd::handoff::Handoff;
use crate::formats::gsd::{NAME, commands, skills, spans};
use crate::formats::markdown::{self, Frontmatter};
use crate::model::outline::Outline;
use crate::model::status::{Progress, State};
use crate::model::text::{Text, one_line};
use crate::phrase;

pub fn of(project: &Project, work: &Work) -> Outline {
    let name = work.name();
    let mut outline = Outline::new(NAME, &name, project.state.path.clone());
    outline.commits_by_default = project.database.is_none() && !project.is_flat;
    outline.rules = overrides(project);
    if let Some(place) = &work.place {
        outline.position = Some(name.clone());
        describe(project, place, &mut outline);
    }
    if work.place.as_ref().is_some_and(Place::is_done) {
        (outline.state, outline.next_action) = (State::Done, None);
        return outline;
    }
    if let Some(handoff) = work.handoffs.first() {
        resume(project, work, handoff, &mut outline);
    }
    let checkpoint = project.database.as_ref().and_then(|database| database.checkpoint(&name));
    if let Some(checkpoint) = checkpoint.filter(|it| it.saved_at > outline.saved_at) {
        resume_checkpoint(checkpoint, &name, &mut outline);
    }
    auto_mode::apply(project, &name, &mut outline);
    outline
}

/// One of a whole slice or milestone may be about a task that is done, so it is only background.
fn resume_checkpoint(checkpoint: Checkpoint, name: &str, outline: &mut Outline) {
    let Checkpoint { scope, saved_at, next_action, notes } = checkpoint;
    outline.reference.splice(0..0, notes);
    if scope.eq_ignore_ascii_case(name) {
        (outline.state, outline.saved_at) = (State::Paused, saved_at);
        outline.next_action = spans::text(&next_action).or(outline.next_action.take());
    } else {
        outline.reference.splice(0..0, spans::note("Also planned", &next_action));
    }
}

fn resume(project: &Project, work: &Work, handoff: &Handoff, outline: &mut Outline) {
    // The handoff skill's dialect has its ids in the title and nothing else to miss.
    let is_titled = handoff.fields.is_empty() && stated(handoff, "slice", 'S').is_some();
    handoff
        .apply(outline, if is_titled { &[] } else { &["milestone", "slice", "task", "saved_at"] });
    spans::expect(outline, project.tree.site.root, &handoff.artifacts);
    if let (Some(step), Some(total)) = (handoff.number("step"), handoff.number("total_steps")) {
        outline.reference.splice(0..0, spans::note("Progress", &format!("step {step} of {total}")));
    }
    let Some(place) = work.place.as_ref().filter(|_| stated(handoff, "task", 'T').is_none()) else {
        return;
    };
    let (Some(slice), Some(task)) = (&place.slice, &place.task) else { return };
    let position = format!("{}/{}", place.milestone.unit.id, slice.unit.id);
    let (path, task) = (&handoff.file.path, &task.id);
    outline.warnings.push(phrase!(
        "{path} names no task. The first open one in the plan is {task}.",
        "{path} não indica tarefa. A primeira em aberto no plano é {task}."
    ));
    let cache = project.tree.text_in(&project.state, "STATE.md").unwrap_or_default();
    if spans::value(&cache, "active slice").is_some_and(|active| active.starts_with(&slice.unit.id))
    {
        outline.phase = spans::value(&cache, "phase").map(Text::short).or(outline.phase.take());
    }
    outline.position = Some(position);
}

fn describe(project: &Project, place: &Place, outline: &mut Outline) {
    let milestone = Unit::titled(&place.milestone.unit.id, &place.title);
    let id = milestone.id.as_str();
    let roadmap = project.file(&place.milestone.folder, &[id], "ROADMAP");
    let plan = place.slice.as_ref().and_then(|slice| slice.plan.as_ref()).map(|(file, _)| file);
    outline.story_path = plan.or(roadmap).map(|file| file.path.clone());
    let units = [Some(&milestone), place.slice.as_ref().map(|s| &s.unit), place.task.as_ref()];
    let units: Vec<&Unit> = units.into_iter().flatten().collect();
    let labels: Vec<String> = units.iter().map(|unit| unit.label()).collect();
    let title = units.last().map(|unit| unit.title.as_str()).filter(|title| !title.is_empty());
    outline.objective = spans::text(title.unwrap_or(&labels.join(" / ")));
    outline.parent = labels.split_last().and_then(|(_, above)| spans::text(&above.join(" / ")));
    let counted = place.slice.as_ref().map(|s| &s.tasks).filter(|tasks| !tasks.is_empty());
    let counted = counted.unwrap_or(&place.slices);
    let done = counted.iter().filter(|unit| unit.is_done).count();
    outline.progress =
        (!counted.is_empty()).then(|| Progress::new(done as u32, counted.len() as u32));

    let mut skills_used = Vec::new();
    if let Some(slice) = &place.slice {
        if let Some(task) = &place.task {
            skills_used = describe_task(project, id, slice, task, outline);
        }
        describe_slice(project, id, slice, outline);
    }
    outline.skills =
        skills::activate(project.tree, &project.state, &labels.join(" "), &skills_used);
    let (phase, next) = next_step(project, place, labels.last().map_or("", String::as_str));
    let source = outline.story_path.as_ref().map(|path| format!(" Read {path} first."));
    outline.phase = Some(Text::short(phase));
    let step = outline.remaining.first().map(|step| format!(" Its first step: {step}"));
    outline.next_action = spans::text(
        &[format!("{next}."), source.unwrap_or_default(), step.unwrap_or_default()].concat(),
    );
    outline.state_file = outline.story_path.clone().unwrap_or(place.milestone.folder.path.clone());
    warn_of_unticked(project, place, outline);
}

/// GSD's name for where the work stands, and what to do there.
fn next_step(project: &Project, place: &Place, label: &str) -> (&'static str, String) {
    let is_closed = |unit: &Unit| unit.is_done || unit.is_shelved;
    match (&place.slice, &place.task) {
        (Some(slice), Some(_)) if needs_replan(project, &place.milestone.unit.id, slice) => (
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
        (None, _) if place.slices.is_empty() => {
            ("pre-planning", format!("Plan the slices of milestone {label}"))
        }
        (None, _) if place.slices.iter().all(is_closed) => (
            "validating-milestone",
            format!("Every slice is done: validate and complete milestone {label}"),
        ),
        (None, _) => (
            "blocked",
            format!("Every open slice waits on another: mend the dependencies of {label}"),
        ),
    }
}

fn needs_replan(project: &Project, milestone: &str, slice: &Slice) -> bool {
    let has = |suffix| project.file(&slice.folder, &[milestone, &slice.unit.id], suffix).is_some();
    let found_blocker = |task: &Unit| {
        let summary =
            project.tree.text(project.task_file(milestone, slice, &task.id, "SUMMARY")?)?;
        Some(Frontmatter::of(&summary).ok()?.get("blocker_discovered")? == "true")
    };
    !has("REPLAN")
        && (has("REPLAN-TRIGGER") || slice.tasks.iter().filter_map(found_blocker).any(|is| is))
}

/// Returns the plan's `skills_used`.
fn describe_task(
    project: &Project,
    milestone: &str,
    slice: &Slice,
    task: &Unit,
    outline: &mut Outline,
) -> Vec<String> {
    let (tree, site) = (project.tree, &project.tree.site);
    let file = project.task_file(milestone, slice, &task.id, "PLAN");
    let text = file.and_then(|file| tree.text(file)).unwrap_or_default();
    let front = file.and_then(|file| tree.frontmatter(file, &text)).unwrap_or_default();
    tree.doubt(outline, file);
    let sections = front.sections();
    let body = |title| markdown::section(&sections, title).map_or("", |section| section.body);
    outline.story_path = file.map(|file| file.path.clone()).or(outline.story_path.take());

    let outputs =
        [spans::paths(body("Expected Output")), task.files.clone(), spans::paths(body("Files"))];
    spans::expect(
        outline,
        site.root,
        &outputs.into_iter().find(|paths| !paths.is_empty()).unwrap_or_default(),
    );
    let checks = [task.verify.as_str(), body("Verification")];
    outline.verify =
        commands::distinct(checks.iter().flat_map(|text| commands::in_text(site, text)).collect());
    outline.remaining = spans::items(body("Steps")).into_iter().filter_map(spans::text).collect();
    outline.reference.extend(
        [
            spans::note("Task", &task.description).or(spans::note("Task", body("Description"))),
            spans::note("Must-haves", body("Must-Haves")),
            checks.iter().rev().find_map(|text| spans::note("Verification", text)),
            spans::note("Inputs", body("Inputs")),
        ]
        .into_iter()
        .flatten(),
    );
    front.list("skills_used")
}

fn describe_slice(project: &Project, milestone: &str, slice: &Slice, outline: &mut Outline) {
    project.tree.doubt(outline, project.file(&slice.folder, &[milestone, &slice.unit.id], "PLAN"));
    let plan = slice.plan.as_ref().map_or("", |(_, text)| text);
    for (label, key) in [("Slice goal", "goal"), ("Slice demo", "demo")] {
        outline.reference.extend(spans::value(plan, key).and_then(|text| spans::note(label, text)));
    }
    let headline = |task: &Unit| {
        let file = project.task_file(milestone, slice, &task.id, "SUMMARY")?;
        let summary = project.tree.text(file)?;
        let bold =
            summary.lines().find_map(|line| line.strip_prefix("**")?.trim_end().strip_suffix("**"));
        Some(format!("{} ({}): {}", task.id, file.path, one_line(bold.unwrap_or(&task.title), 300)))
    };
    let earlier: Vec<String> =
        slice.tasks.iter().filter(|task| task.is_done).filter_map(headline).collect();
    outline.reference.extend(spans::note("Earlier tasks", &earlier.join("\n")));
}

/// We count a slice with a summary as done, but GSD goes by the roadmap's box.
fn warn_of_unticked(project: &Project, place: &Place, outline: &mut Outline) {
    let milestone = place.milestone;
    let roadmap = project.file(&milestone.folder, &[&milestone.unit.id], "ROADMAP");
    let roadmap =
        roadmap.filter(|_| project.database.is_none()).and_then(|file| project.tree.text(file));
    let listed = lists::slices(&roadmap.unwrap_or_default());
    let Some((slice, _)) =
        listed.iter().zip(&place.slices).find(|(listed, known)| known.is_done && !listed.is_done)
    else {
        return;
    };
    let (id, behind) = (&slice.id, project.place(milestone, Some(&slice.id), None).name());
    outline.warnings.push(phrase!(
        "{id} has a summary but is not ticked in the roadmap; the checkboxes alone point at {behind}.",
        "{id} tem resumo, mas não está marcada no roadmap; só pelas caixas, a posição seria {behind}."
    ));
}

/// The user's steering that GSD still puts above every plan.
fn overrides(project: &Project) -> Vec<Text> {
    let text = project.tree.text_in(&project.state, "OVERRIDES.md").unwrap_or_default();
    let active = text
        .split("## Override:")
        .skip(1)
        .filter(|entry| spans::value(entry, "scope") != Some("resolved"));
    active.filter_map(|entry| spans::text(spans::value(entry, "change")?)).collect()
}
