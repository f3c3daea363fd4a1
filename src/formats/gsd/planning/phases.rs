//! A planning folder's phases and plans, and which of them are done.

use std::collections::BTreeMap;

use serde_json::Value;

use super::plans::{self, Plan};
use crate::formats::gsd::markup;
use crate::formats::gsd::state_tree::{Entry, Folder, StateTree};
use crate::formats::markdown;
use crate::phrase;

/// A milestone, a phase and a part of that phase, as in `02-04-01`.
const MOST_SEGMENTS: usize = 3;

/// `.planning/`, or one of its workstreams.
pub struct Planning {
    pub folder: Folder,
    /// What the names of its work start with: nothing, or `<workstream>/`.
    pub prefix: String,
    pub roadmap: String,
    pub phases: Vec<Phase>,
}

#[derive(Clone, Default)]
pub struct Phase {
    /// As in `04`, `12A` or `02.1`; or `02-01`, where the milestone's number comes first.
    pub number: String,
    pub title: String,
    pub is_ticked: bool,
    pub folder: Option<Folder>,
    pub plans: Vec<Plan>,
}

impl Phase {
    pub fn plan(&self, number: u32) -> Option<&Plan> {
        self.plans.iter().find(|plan| plan.number == number)
    }

    /// The open plans that wait for no halted one.
    pub fn ready_plans(&self) -> impl Iterator<Item = &Plan> {
        self.plans.iter().filter(|plan| plan.is_open() && plan.held_by.is_none())
    }

    /// The summaries of the plans that are done.
    pub fn summaries(&self) -> impl Iterator<Item = Entry> {
        self.plans.iter().filter(|plan| plan.is_done()).filter_map(|plan| plan.summary.clone())
    }

    /// The name of its plan `number`, as in `04-02`.
    pub fn position(&self, number: u32) -> String {
        format!("{}-{number:02}", self.number)
    }
}

impl Planning {
    /// The project's planning folder, present or not, and then its workstreams.
    pub fn all(tree: &StateTree) -> Vec<Self> {
        let main = tree.subfolder(&tree.top, ".planning");
        let streams = tree.subfolder(&main, "workstreams");
        let streams = streams.folders().map(|it| (tree.open(it), format!("{}/", it.name())));
        let usual = has_prefixed_phases(tree, &main).unwrap_or(false);
        let planning = |(folder, prefix): (Folder, String)| {
            let is_prefixed = has_prefixed_phases(tree, &folder).unwrap_or(usual);
            Self::of(tree, folder, prefix, is_prefixed)
        };
        [(main, String::new())].into_iter().chain(streams).map(planning).collect()
    }

    fn of(tree: &StateTree, folder: Folder, prefix: String, is_prefixed: bool) -> Self {
        tree.check_state_file(&folder);
        let roadmap = tree.text_in(&folder, "ROADMAP.md").unwrap_or_default();
        let mut phases = BTreeMap::<_, Phase>::new();
        for line in markdown::lines(&roadmap, 0) {
            let boxed = markup::task_line(line).map(|(ticked, item, _)| (Some(ticked), item));
            let Some((ticked, item)) =
                boxed.or(line.1.strip_prefix("##").map(|title| (None, title)))
            else {
                continue;
            };
            let item = item.trim_start_matches(|c: char| !c.is_alphanumeric());
            let named = item.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("phase"));
            let Some((number, title)) = named.and_then(|(_, rest)| leading_numbers(rest).pop())
            else {
                continue;
            };
            // A tag may stand before the colon, as in `Phase 2 (INSERTED): Name`.
            let tagged = title.trim_start().strip_prefix('(').and_then(|it| it.split_once(')'));
            let Some(title) = tagged.map_or(title, |it| it.1).strip_prefix(':') else { continue };
            let phase =
                phases.entry(order(&number)).or_insert(Phase { number, ..Phase::default() });
            // Numbers start again in each milestone, and the current one comes last.
            phase.title = title
                .split("**")
                .find(|t| !t.trim().is_empty())
                .unwrap_or_default()
                .trim()
                .to_owned();
            phase.is_ticked = ticked.unwrap_or(phase.is_ticked);
        }
        let listed: Vec<_> = phases.keys().cloned().collect();
        for entry in tree.subfolder(&folder, "phases").folders() {
            // `02-10-fixes` is phase 02-10 or phase 02. The roadmap tells, or else the settings.
            let readings = leading_numbers(entry.name());
            let is_listed = |it: &&(String, &str)| listed.binary_search(&order(&it.0)).is_ok();
            let shortest = usize::from(is_prefixed && readings.len() > 1);
            let reading = readings.iter().skip(shortest).rfind(is_listed);
            let Some((number, slug)) = reading.or(readings.get(shortest)).cloned() else {
                continue;
            };
            let (title, folder) = (slug.trim_matches('-').replace('-', " "), tree.open(entry));
            let phase = phases.entry(order(&number)).or_insert(Phase { title, ..Phase::default() });
            phase.plans = plans::of(tree, &folder, &number);
            (phase.number, phase.folder) = (number, Some(folder));
        }
        // Among phases that are numbered plainly, `Phase 1-3` is a range of them.
        if !is_prefixed && phases.values().any(|it| it.folder.is_some() && !it.number.contains('-'))
        {
            phases.retain(|_, it| it.folder.is_some() || !it.number.contains('-'));
        }
        Self { folder, prefix, roadmap, phases: phases.into_values().collect() }
    }

    /// The phase whose number `text` starts with, and the rest of `text`.
    pub fn phase<'t>(&self, text: &'t str) -> Option<(&Phase, &'t str)> {
        leading_numbers(text).into_iter().rev().find_map(|(number, rest)| {
            Some((self.phases.iter().find(|it| order(&it.number) == order(&number))?, rest))
        })
    }

    /// The first phase with an open plan, and the plan if one is ready. Else the first phase, after
    /// the last one begun, that has no plan.
    pub fn next(&self) -> Option<(&Phase, Option<&Plan>)> {
        let open = |phase: &&Phase| !phase.is_ticked && !phase.number.starts_with("999");
        let planned = self
            .phases
            .iter()
            .filter(open)
            .find(|phase| phase.plans.iter().any(Plan::is_open))
            .map(|phase| (phase, phase.ready_plans().next()));
        let begun = self.phases.iter().rposition(|phase| !phase.plans.is_empty());
        planned.or_else(|| {
            Some((self.phases.iter().skip(begun.map_or(0, |at| at + 1)).find(open)?, None))
        })
    }
}

/// None if the settings in `folder` do not say.
fn has_prefixed_phases(tree: &StateTree, folder: &Folder) -> Option<bool> {
    let file = folder.get("config.json")?;
    let text = tree.text(file)?;
    let report = |error: serde_json::Error| {
        let line = error.line();
        let message = phrase!(
            "line {line}: not JSON, so its phase_id_convention is unknown",
            "linha {line}: não é JSON, então seu phase_id_convention é desconhecido"
        );
        tree.unusable(&file.path, message);
    };
    let settings: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(report).ok()?;
    Some(settings.get("phase_id_convention")? == "milestone-prefixed")
}

/// The phase numbers that `text` may start with, shortest first, each with the rest of `text`.
pub fn leading_numbers(text: &str) -> Vec<(String, &str)> {
    // A project may put its code first, as in `CK-04-name`.
    let is_code = |code: &str| {
        code.starts_with(|c: char| c.is_ascii_uppercase())
            && code.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    };
    let text = text.split_once('-').filter(|(code, _)| is_code(code)).map_or(text, |it| it.1);
    let readings = std::iter::successors(segment(text), |(number, rest)| {
        let (more, rest) = segment(rest.strip_prefix('-')?)?;
        Some((format!("{number}-{more}"), rest))
    });
    readings.take(MOST_SEGMENTS).collect()
}

/// The number that `text` starts with, padded as GSD pads it, and the rest.
fn segment(text: &str) -> Option<(String, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '.').unwrap_or(text.len());
    let number = text[..end].trim_end_matches('.');
    let (digits, rest) =
        number.split_at(number.find(|c: char| !c.is_ascii_digit()).unwrap_or(number.len()));
    let whole: u32 = digits.parse().ok()?;
    (rest.matches(char::is_alphabetic).count() <= 1)
        .then(|| (format!("{whole:02}{}", rest.to_uppercase()), &text[end..]))
}

fn order(number: &str) -> Vec<Vec<(u32, String)>> {
    let part = |part: &str| {
        let digits = part.trim_end_matches(char::is_alphabetic);
        (digits.parse().unwrap_or(0), part[digits.len()..].to_owned())
    };
    number.split('-').map(|segment| segment.split('.').map(part).collect()).collect()
}
