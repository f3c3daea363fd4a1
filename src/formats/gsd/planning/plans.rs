//! A phase's plans: how each stands, and the order in which GSD carries them out.

use std::collections::HashMap;

use crate::formats::gsd::state_tree::{Entry, Folder, StateTree};
use crate::formats::markdown::{self, Frontmatter};

#[derive(Clone)]
pub struct Plan {
    pub number: u32,
    pub file: Entry,
    pub summary: Option<Entry>,
    pub standing: Standing,
    /// The halted plan that this one depends on, directly or through others.
    pub held_by: Option<u32>,
    /// How many plans must come before it, one after another.
    wave: usize,
    depends: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// It has no summary, or one that says `blocked`.
    Open,
    Done,
    /// It stopped on purpose. That closes it, but what depends on it must wait.
    Halted,
    /// Its work moved to another plan.
    Superseded,
}

impl Plan {
    pub fn is_open(&self) -> bool {
        self.standing == Standing::Open
    }

    pub fn is_done(&self) -> bool {
        matches!(self.standing, Standing::Done | Standing::Halted)
    }

    /// Where its summary is, or where GSD will look for one.
    pub fn summary_path(&self) -> String {
        self.summary.as_ref().map_or_else(|| summary_path(&self.file), |file| file.path.clone())
    }
}

/// `04-02-SUMMARY.md`, or `SUMMARY-02-name.md` in `plans/`.
fn summary_path(plan: &Entry) -> String {
    let name = plan.name().to_ascii_uppercase();
    let at = name.rfind("PLAN").filter(|at| name[*at..].len() == "PLAN.md".len());
    let at = plan.path.len() - name.len() + at.or(name.find("PLAN")).unwrap_or(0);
    markdown::splice(&plan.path, at..at + "PLAN".len(), "SUMMARY")
}

/// The plans in the `folder` of `phase`, in the order of their waves.
pub fn of(tree: &StateTree, folder: &Folder, phase: &str) -> Vec<Plan> {
    let nested = tree.subfolder(folder, "plans");
    let files = || folder.files().chain(nested.files());
    let numbered = |kind: &'static str| {
        files().filter_map(move |file| Some((number_in(file.name(), kind, phase)?, file)))
    };
    // `01-SUMMARY.md` sums up phase 01, and is not the summary of `01-01-PLAN.md`.
    let of_phase = format!("{phase}-SUMMARY.md");
    let summaries: HashMap<u32, &Entry> =
        numbered("SUMMARY").filter(|(_, file)| file.name() != of_phase).collect();
    let plan = |(number, file): (u32, &Entry)| {
        let path = summary_path(file);
        let summary = files().find(|it| it.path == path).or(summaries.get(&number).copied());
        let text = tree.text(file).unwrap_or_default();
        let reported = summary.map(|file| status(&tree.text(file).unwrap_or_default()));
        let standing = match (status(&text).as_str(), reported.as_deref()) {
            ("superseded", _) => Standing::Superseded,
            (_, None | Some("blocked")) => Standing::Open,
            (_, Some("halted")) => Standing::Halted,
            _ => Standing::Done,
        };
        let depends = Frontmatter::of(&text).unwrap_or_default().list("depends_on");
        let depends = depends.iter().filter_map(|name| dependency(name, phase)).collect();
        let (file, summary) = (file.clone(), summary.cloned());
        Plan { number, file, summary, standing, held_by: None, wave: 0, depends }
    };
    in_waves(numbered("PLAN").map(plan).collect())
}

/// The frontmatter's `status`, in lower case and without a comment.
fn status(text: &str) -> String {
    let front = Frontmatter::of(text).unwrap_or_default();
    let raw = front.field("status").map_or("", |field| field.raw);
    raw.split(" #").next().unwrap_or(raw).trim().trim_matches(['"', '\'']).to_lowercase()
}

/// The plan of this phase that `name` means, as in `04-02`, `04-02-name` or a bare `02`.
fn dependency(name: &str, phase: &str) -> Option<u32> {
    let in_phase = || {
        let readings = super::phases::leading_numbers(name);
        let (_, rest) = readings.into_iter().find(|(number, _)| number == phase)?;
        rest.split('-').nth(1)?.parse().ok()
    };
    name.parse().ok().or_else(in_phase)
}

/// Puts each plan after those that it depends on. Plans that depend on each other come last.
fn in_waves(mut waiting: Vec<Plan>) -> Vec<Plan> {
    let live = waiting.iter().filter(|plan| plan.standing != Standing::Superseded);
    // For each plan that has been placed, the halted plan that holds up its dependants.
    let mut holds: HashMap<u32, Option<Option<u32>>> = live.map(|it| (it.number, None)).collect();
    let mut placed = Vec::new();
    for wave in 0.. {
        let is_ready = |plan: &mut Plan| plan.depends.iter().all(|n| holds.get(n) != Some(&None));
        let ready: Vec<Plan> = waiting.extract_if(.., is_ready).collect();
        if ready.is_empty() {
            placed.extend(waiting.into_iter().map(|plan| Plan { wave, ..plan }));
            break;
        }
        for plan in ready {
            let held_by = plan.depends.iter().find_map(|number| (*holds.get(number)?)?);
            let halt = (plan.standing == Standing::Halted).then_some(plan.number);
            holds.entry(plan.number).and_modify(|hold| *hold = Some(halt.or(held_by)));
            placed.push(Plan { held_by, wave, ..plan });
        }
    }
    placed.sort_by_key(|plan| (plan.wave, plan.number));
    placed
}

/// The plan number in `04-02-KIND.md`, `04-02-name-KIND.md`, `KIND-02-name.md` or `KIND.md`.
fn number_in(name: &str, kind: &str, phase: &str) -> Option<u32> {
    let name = name.to_ascii_uppercase();
    let parts: Vec<&str> = name.strip_suffix(".MD")?.split('-').collect();
    if parts.last() == Some(&kind) {
        let numbers = parts.iter().filter(|part| part.starts_with(|c: char| c.is_ascii_digit()));
        let after_phase = numbers.take(phase.split('-').count() + 1).last();
        return after_phase.map_or(Some(1), |number| number.parse().ok());
    }
    let is_derived =
        ["-OUTLINE.MD", ".PRE-BOUNCE.MD", "-SUMMARY.MD"].iter().any(|end| name.ends_with(end));
    parts.iter().skip_while(|part| **part != kind).nth(1).filter(|_| !is_derived)?.parse().ok()
}
