//! GSD 1: finds the handoffs in `.planning/`, and the phase or plan that each belongs to.

mod describe;
mod json;
mod phases;
mod plans;
mod write;

use std::time::Duration;

use self::phases::{Phase, Planning, leading_numbers};
use self::plans::{Plan, Standing};
use super::handoff::{Handoff, because_finished, because_newer};
use super::state_tree::{Entry, Folder, StateTree};
use crate::formats::Writing;
use crate::formats::file_time::{FileTime, latest_first};
use crate::model::error::Result;
use crate::model::outline::{Outline, Update};
use crate::model::phrase::Phrase;
use crate::phrase;

/// The name of work that belongs to no phase.
const UNPLACED: &str = "handoff";
/// A pause writes a JSON file and a note. The note may be dated this long before or after the JSON.
const NOTE_BEFORE: Duration = Duration::from_secs(24 * 60 * 60);
const NOTE_AFTER: Duration = Duration::from_secs(10 * 60);

/// A plan, a phase or neither, with the files of its latest pause.
#[derive(Default)]
struct Work {
    phase: Option<Phase>,
    plan: Option<u32>,
    json: Option<Handoff>,
    note: Option<Handoff>,
    /// Older handoffs that are passed over only for as long as this one exists.
    replaced: Vec<String>,
}

impl Work {
    /// `04-02` or `04`.
    fn position(&self) -> Option<String> {
        let phase = self.phase.as_ref()?;
        Some(self.plan.map_or(phase.number.clone(), |plan| phase.position(plan)))
    }

    fn name(&self, planning: &Planning) -> String {
        format!("{}{}", planning.prefix, self.position().as_deref().unwrap_or(UNPLACED))
    }

    fn planned(&self) -> Option<&Plan> {
        self.phase.as_ref()?.plan(self.plan?)
    }

    /// The JSON first, as GSD has it.
    fn handoffs(&self) -> impl Iterator<Item = &Handoff> {
        self.json.iter().chain(&self.note)
    }

    /// When the later of its files was written.
    fn saved(&self) -> Option<&FileTime> {
        let moments = self.handoffs().map(|handoff| &handoff.saved);
        moments.reduce(|json, note| if note.since(json).is_zero() { json } else { note })
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.handoffs().map(|handoff| handoff.file.path.as_str())
    }
}

pub fn read(tree: &StateTree) -> Vec<Outline> {
    let (plannings, mut all) = (Planning::all(tree), Vec::new());
    for planning in &plannings {
        let mut works = paused(tree, planning);
        if let Some((phase, plan)) = planning.next().filter(|_| works.is_empty()) {
            works.push(Work {
                phase: Some(phase.clone()),
                plan: plan.map(|plan| plan.number),
                ..Work::default()
            });
        }
        all.extend(works.into_iter().map(|work| (planning, work)));
    }
    let all = latest_first(all, |(_, work)| work.saved());
    all.iter().map(|(planning, work)| describe::of(tree, planning, work)).collect()
}

pub fn find(tree: &StateTree, name: &str) -> Option<Outline> {
    let outline =
        |planning: &Planning| Some(describe::of(tree, planning, &named(tree, planning, name)?));
    Planning::all(tree).iter().find_map(outline)
}

/// None if `name` is no work of this generation's.
pub fn write(tree: &StateTree, name: &str, update: Update) -> Option<Result<Writing>> {
    Planning::all(tree).iter().find_map(|planning| {
        let mut work = named(tree, planning, name)?;
        // If `name` is a phase that has gained plans since, the update is still for the phase and
        // not for its first plan.
        let phase = name.strip_prefix(&planning.prefix).and_then(|own| planning.phase(own));
        work.plan = work.plan.filter(|_| phase.is_none_or(|(_, rest)| !rest.is_empty()));
        Some(write::of(tree, planning, &work, update))
    })
}

fn named(tree: &StateTree, planning: &Planning, name: &str) -> Option<Work> {
    let mut works = paused(tree, planning);
    let by_name =
        |work: &Work| work.name(planning) == name || work.handoffs().any(|h| h.file.is_named(name));
    if let Some(index) = works.iter().position(by_name) {
        return Some(works.swap_remove(index));
    }
    let (phase, rest) = phase_named(planning, name.strip_prefix(&planning.prefix)?)?;
    let rest = rest.trim_end_matches("-PLAN.md");
    let plan =
        if rest.is_empty() { None } else { Some(rest.strip_prefix('-')?.parse::<u32>().ok()?) };
    let fits = |work: &Work| {
        work.phase.as_ref().is_some_and(|own| own.number == phase.number)
            && plan.is_none_or(|plan| work.plan == Some(plan))
    };
    if let Some(index) = works.iter().position(fits) {
        return Some(works.swap_remove(index));
    }
    let (phase, _) = planning.phase(&phase.number)?;
    let plan = match plan {
        Some(number) => Some(phase.plan(number)?),
        None => phase.ready_plans().next(),
    };
    let work =
        Work { phase: Some(phase.clone()), plan: plan.map(|plan| plan.number), ..Work::default() };
    // A plan that was closed in GSD may have left its handoffs, now stale, to be removed.
    let is_done = plan.is_some_and(|plan| !plan.is_open());
    let left = all_pauses(tree, planning)
        .into_iter()
        .find(|left| is_done && left.position() == work.position());
    Some(left.unwrap_or(work))
}

/// The phase whose number `text` starts with, listed or not, and the rest of `text`.
fn phase_named<'t>(planning: &Planning, text: &'t str) -> Option<(Phase, &'t str)> {
    let listed = planning.phase(text).map(|(phase, rest)| (phase.clone(), rest));
    listed.or_else(|| {
        let (number, rest) = leading_numbers(text).into_iter().next()?;
        Some((Phase { number, ..Phase::default() }, rest))
    })
}

/// The work that has a handoff, latest first. Stale files are reported.
fn paused(tree: &StateTree, planning: &Planning) -> Vec<Work> {
    let mut works: Vec<Work> = Vec::new();
    for mut work in all_pauses(tree, planning) {
        let mut why = move_to_open_plan(tree, planning, &mut work).err();
        // A later pause replaces an earlier one, unless that has a plan of its own still open.
        let is_apart = work.planned().is_some()
            && works.iter().all(|later| later.position() != work.position());
        match works.first_mut() {
            Some(later) if why.is_none() && !is_apart => {
                why = Some(because_newer(later.paths().next().unwrap_or_default()));
                later.replaced.extend(work.paths().map(str::to_owned));
            }
            _ => {}
        }
        match why {
            Some(why) => work.handoffs().for_each(|it| it.pass_over(tree, why.clone())),
            None => works.push(work),
        }
    }
    works
}

/// Every pause on disk, latest first, at the phase and plan that its files name.
fn all_pauses(tree: &StateTree, planning: &Planning) -> Vec<Work> {
    let phase_named =
        |text: &str| Some(phase_named(planning, text.trim_start_matches("Phase "))?.0);
    let plan_of = |handoff: &Handoff| handoff.get("plan")?.rsplit('-').next()?.parse().ok();
    let is_live =
        |handoff: &Handoff| handoff.closed().map(|why| handoff.pass_over(tree, why)).is_none();
    let mut works: Vec<Work> = Vec::new();
    for (file, phase) in note_files(tree, planning) {
        let Some(note) = Handoff::read(tree, &file).filter(is_live) else { continue };
        let phase = phase.cloned().or_else(|| phase_named(note.get("phase")?));
        works.push(Work { phase, plan: plan_of(&note), note: Some(note), ..Work::default() });
    }
    let mut works = latest_first(works, Work::saved);
    if let Some(json) =
        planning.folder.get(json::FILE).and_then(|file| json::read(tree, file)).filter(is_live)
    {
        let by_folder =
            || phase_named(json.get("phase_dir")?.trim_end_matches('/').rsplit_once("phases/")?.1);
        let (phase, plan) =
            (json.get("phase").and_then(phase_named).or_else(by_folder), plan_of(&json));
        let is_its_note = |work: &Work| {
            let dated = work.note.as_ref().map(|note| &note.saved);
            let dated = dated.filter(|it| it.stated.is_some() && json.saved.stated.is_some());
            work.phase.as_ref().map(|phase| &phase.number)
                == phase.as_ref().map(|phase| &phase.number)
                && work.plan.is_none_or(|own| Some(own) == plan)
                && dated.is_none_or(|note| {
                    json.saved.since(note) < NOTE_BEFORE && note.since(&json.saved) < NOTE_AFTER
                })
        };
        let note = works.iter().position(is_its_note).and_then(|index| works.remove(index).note);
        works.insert(0, Work { phase, plan, json: Some(json), note, replaced: Vec::new() });
    }
    latest_first(works, Work::saved)
}

/// The `.continue-here*.md` files where GSD looks for them, each with the phase it lies in.
fn note_files<'p>(tree: &StateTree, planning: &'p Planning) -> Vec<(Entry, Option<&'p Phase>)> {
    let is_note = |file: &&Entry| {
        let name = file.name().to_ascii_lowercase();
        name.starts_with(".continue-here") && name.ends_with(".md")
    };
    let notes = |folder: &Folder, phase| {
        folder.files().filter(is_note).map(|file| (file.clone(), phase)).collect::<Vec<_>>()
    };
    let mut files = notes(&planning.folder, None);
    files.extend(
        planning
            .phases
            .iter()
            .flat_map(|phase| phase.folder.iter().flat_map(move |f| notes(f, Some(phase)))),
    );
    for name in ["spikes", "sketches", "deliberations"] {
        let folder = tree.subfolder(&planning.folder, name);
        files.extend(notes(&folder, None));
        files.extend(folder.folders().flat_map(|entry| notes(&tree.open(entry), None)));
    }
    if planning.prefix.is_empty() {
        files.extend(notes(&tree.top, None));
    }
    files
}

/// Puts a pause at the plan that is still open; or says why it is stale.
fn move_to_open_plan(
    tree: &StateTree,
    planning: &Planning,
    work: &mut Work,
) -> std::result::Result<(), Phrase> {
    let Some(lead) = work.handoffs().next() else { return Ok(()) };
    if work.planned().is_some_and(|plan| plan.standing == Standing::Superseded) {
        let name = work.name(planning);
        return Err(phrase!("{name} is superseded", "{name} foi substituído"));
    }
    let is_summarised = work.planned().map(Plan::is_done);
    if is_summarised == Some(false) {
        return Ok(());
    }
    let plans = work.phase.as_ref().map_or(&[][..], |phase| &phase.plans);
    let all_done = !plans.is_empty() && !plans.iter().any(Plan::is_open);
    // A pause after a plan's end, as for its review, gives no task number.
    if lead.number("task").is_some() && is_summarised.unwrap_or(all_done && work.plan.is_none()) {
        return Err(because_finished(&work.name(planning)));
    }
    let latest = planning.phases.iter().rfind(|phase| phase.summaries().next().is_some());
    let summaries: Vec<Entry> =
        work.phase.iter().chain(latest).flat_map(Phase::summaries).collect();
    if let Some(why) = lead.overtaken(tree, &summaries) {
        return Err(why);
    }
    if let Some(phase) =
        work.phase.as_ref().filter(|_| work.plan.is_none() || is_summarised.is_some())
    {
        let is_mentioned = |plan: &&Plan| lead.text.contains(&phase.position(plan.number));
        let plan = phase.ready_plans().find(is_mentioned).or(phase.ready_plans().next());
        work.plan = plan.map(|plan| plan.number);
    }
    Ok(())
}
