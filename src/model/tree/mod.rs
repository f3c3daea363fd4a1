//! Whose each change to a working tree is.
//!
//! A file is seen in two ways. A hook reads the files that a call names, just before the call and
//! just after it. A look, which runs beside the agent, finds every file that differs from the look
//! before. Wherever two versions of a file follow each other, there is a change with a time, and
//! `steps` says which step it falls to.

mod steps;

use std::collections::{BTreeMap, BTreeSet};

use borsh::{BorshDeserialize, BorshSerialize};
pub use steps::{End, FILE_CLOCK_LAG, TimedStep};

use super::event::{Look, Written};
use super::file_history::{Discarded, StepChange};
use super::id::{JournalId, TaskId};
use super::path::ProjectPath;
use super::time::Time;
use super::version::{Change, Version};

/// Steps are dropped once a look has followed them, so this many pile up only if no look runs.
const MOST_STEPS: usize = 256;
/// The older half of the files' last writers is forgotten when there are this many.
const MOST_WRITERS: usize = 20_000;

/// What the fold must remember of one worktree, whichever sessions work in it.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Tree {
    /// When the last look that it has taken in began.
    pub last_look: Time,
    /// The steps that no look has followed yet.
    steps: Vec<TimedStep>,
    /// What hooks saw of each file since the last look, oldest first.
    sightings: BTreeMap<ProjectPath, Vec<Sighting>>,
    writers: BTreeMap<ProjectPath, Writers>,
    /// The other repositories that steps have named.
    named_repos: BTreeSet<ProjectPath>,
    /// The path to each other worktree that a session has moved to or from, by its name.
    pub paths_to: BTreeMap<String, ProjectPath>,
}

/// A file as a hook or a look saw it.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
struct Sighting {
    version: Version,
    changed_at: Option<Time>,
    seen_at: Time,
    /// A hook saw the version before it too, so the change between them is already recorded.
    follows_another: bool,
}

/// Who changed a file lately.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
struct Writers {
    /// The last task that did, and when.
    task: Option<(TaskId, Time)>,
    /// When anyone else last did.
    others_at: Time,
    /// When the last change of all was seen.
    seen_at: Time,
}

/// Something that a step did to a file.
pub struct Finding {
    pub task: Option<TaskId>,
    pub journal: JournalId,
    pub path: ProjectPath,
    pub at: Time,
    pub what: Found,
}

pub enum Found {
    /// `is_output` says that the file was only given a command's output, or removed.
    Change {
        change: StepChange,
        is_output: bool,
    },
    Discard(Discarded),
}

/// A change, and the two moments between which it must have happened.
struct Gap<'a> {
    path: &'a ProjectPath,
    from: &'a Sighting,
    to: &'a Sighting,
    moved_in: bool,
    /// A look has left out what git brought in.
    is_without_git: bool,
    /// Too little was seen for it to be certainly anyone's.
    is_unclear: bool,
}

impl Tree {
    pub fn begin(&mut self, step: TimedStep) {
        self.steps
            .retain(|earlier| (&earlier.journal, &earlier.call) != (&step.journal, &step.call));
        self.steps.drain(..self.steps.len().saturating_sub(MOST_STEPS - 1));
        self.named_repos.extend(step.repos.iter().cloned());
        self.steps.push(step);
    }

    pub fn open_steps(&self) -> &[TimedStep] {
        &self.steps
    }

    pub fn steps_of<'a>(
        &'a mut self,
        journal: &'a JournalId,
    ) -> impl Iterator<Item = &'a mut TimedStep> {
        self.steps.iter_mut().filter(move |step| step.journal == *journal)
    }

    /// Takes out a step that never ran.
    pub fn cancel(&mut self, journal: &JournalId, call: &str) {
        self.steps.retain(|step| (&step.journal, step.call.as_str()) != (journal, call));
    }

    /// Takes in what a hook saw of a file before a call.
    pub fn before_call(&mut self, file: &Written, now: Time) -> Vec<Finding> {
        let (path, to) = (&file.path, Sighting::of(file, now));
        let from = self.sightings.get(path).and_then(|seen| seen.last()).cloned();
        let gap = from.as_ref().map(|from| Gap::new(path, from, &to));
        let findings = gap.map(|gap| self.attribute(&gap)).unwrap_or_default();
        self.add_sighting(path, to);
        findings
    }

    /// Takes in what a hook saw of a file after a call that said it would write it. Returns what
    /// the file held when it was last seen.
    pub fn after_call(&mut self, file: &Written, now: Time) -> Option<Version> {
        let last = self.sightings.get(&file.path).and_then(|seen| seen.last());
        let before = last.map(|sighting| sighting.version.clone());
        self.add_sighting(&file.path, Sighting::of(file, now));
        before
    }

    fn add_sighting(&mut self, path: &ProjectPath, sighting: Sighting) {
        let seen = self.sightings.entry(path.clone()).or_default();
        seen.push(Sighting { follows_another: !seen.is_empty(), ..sighting });
        // The first links to the look before, and the latest to the look that comes next.
        if seen.len() > MOST_STEPS {
            seen.remove(1);
        }
    }

    /// Takes in a look that was recorded at `now`. `is_unclear` makes all that it found doubtful.
    pub fn follow(&mut self, look: &Look, now: Time, is_unclear: bool) -> Vec<Finding> {
        self.last_look = look.began;
        let mut findings = Vec::new();
        for change in &look.changes {
            findings.extend(self.discard_in(look, change, now));
            findings.extend(self.changes_in(look, change, now, is_unclear));
        }
        if !look.is_partial {
            self.steps.retain(|step| !step.end.is_before(look.began));
            let steps = &self.steps;
            self.sightings.retain(|path, seen| {
                seen.last().is_some_and(|last| last.seen_at >= look.began)
                    || steps.iter().any(|step| step.writes(path))
            });
        }
        findings
    }

    fn discard_in(&self, look: &Look, change: &Change, now: Time) -> Option<Finding> {
        let is_its = |step: &&TimedStep| {
            step.covers((look.since, now), change.at) && step.may_remove(&change.path, change.at)
        };
        let step = self.steps.iter().filter(|_| change.discards).rfind(is_its)?;
        let discarded = Discarded {
            step: step.seq,
            turn_began: step.turn_began,
            path: change.path.clone(),
            version: change.before.clone(),
            is_stashed: step.only_sets_aside(&change.path),
            is_restored: false,
        };
        Some(step.finding(&change.path, change.at.unwrap_or(now), Found::Discard(discarded)))
    }

    /// The parts of a look's `change` that hooks have not already shown.
    fn changes_in(
        &mut self,
        look: &Look,
        change: &Change,
        now: Time,
        is_unclear: bool,
    ) -> Vec<Finding> {
        let path = &change.path;
        let mut seen = self.sightings.remove(path).unwrap_or_default();
        let was_seen = !seen.is_empty();
        let mut before = Sighting::new(&change.before, None, look.since);
        let after = Sighting::new(&change.after, change.at, now);
        // A hook may have seen newer versions while the look was still at work.
        let is_newer = |it: &Sighting| {
            it.seen_at > look.began && it.version != after.version && it.changed_at >= change.at
        };
        let newer =
            seen.split_off(seen.iter().rposition(|it| !is_newer(it)).map_or(0, |at| at + 1));
        // What was there before the last look is no news.
        let is_old =
            |it: &Sighting| it.changed_at.is_some_and(|at| at < look.since.minus(FILE_CLOCK_LAG));
        let old = seen.iter().take_while(|it| it.version == before.version || is_old(it)).count();
        if let Some(last) = seen.drain(..old).next_back() {
            before = Sighting { seen_at: last.seen_at.max(look.since), ..last };
        }
        let is_unclear = is_unclear || change.brought_in.is_some() && !seen.is_empty();
        if let Some(version) = change.brought_in.as_ref().filter(|_| seen.is_empty()) {
            before.version = version.clone();
        }
        let ends = match (seen.first(), seen.last()) {
            (Some(first), Some(last)) if first.follows_another => vec![(last, &after)],
            (Some(first), Some(last)) => vec![(&before, first), (last, &after)],
            _ => vec![(&before, &after)],
        };
        let mut findings = Vec::new();
        for (from, to) in ends {
            let gap = Gap {
                moved_in: change.moved_in,
                is_without_git: true,
                is_unclear,
                ..Gap::new(path, from, to)
            };
            findings.extend(self.attribute(&gap));
        }
        if was_seen {
            let after = Sighting { seen_at: look.began, ..after };
            self.sightings.insert(path.clone(), [after].into_iter().chain(newer).collect());
        }
        findings
    }

    /// Gives a change to the step that made it, or as doubtful to each task that may have.
    fn attribute(&mut self, gap: &Gap) -> Vec<Finding> {
        let Gap { path, from, to, .. } = *gap;
        if from.version == to.version || to.version == Version::Unknown {
            return Vec::new();
        }
        let (writers, at) = (self.writers.get(path), to.changed_at.unwrap_or(to.seen_at));
        let repo = self.named_repos.iter().rfind(|repo| path.is_within(repo));
        let during =
            self.steps.iter().filter(|it| it.covers((from.seen_at, to.seen_at), to.changed_at));
        let claims = during.filter_map(|step| {
            let has_other_writer =
                writers.is_some_and(|it| it.other_than(&step.task) > step.turn_began);
            let is_elsewhere = repo.is_some_and(|repo| !step.repos.contains(repo));
            Some((step, step.claim(path, to.changed_at, has_other_writer || is_elsewhere)?))
        });
        let makers = steps::likeliest(claims.collect());
        let finding = |&(step, is_certain): &(&TimedStep, bool)| {
            let change = StepChange {
                step: step.seq,
                before: from.version.clone(),
                after: to.version.clone(),
                is_doubtful: !is_certain
                    || gap.is_unclear
                    || step.may_hold_gits(gap.is_without_git),
                by_check: step.only_checks(),
                moved_in: gap.moved_in,
            };
            step.finding(path, at, Found::Change { change, is_output: step.captures(path) })
        };
        let findings: Vec<_> = makers.iter().map(finding).collect();
        let maker = findings.first().filter(|_| findings.len() == 1).and_then(|it| it.task.clone());
        self.note_writer(path, maker, (at, to.seen_at));
        findings
    }

    /// Notes that `task`, or else someone unknown, changed `path` at a time, and when that was seen.
    pub fn note_writer(
        &mut self,
        path: &ProjectPath,
        task: Option<TaskId>,
        (at, seen_at): (Time, Time),
    ) {
        if self.writers.len() >= MOST_WRITERS {
            let mut times: Vec<_> = self.writers.values().map(|it| it.seen_at).collect();
            let median = *times.select_nth_unstable(MOST_WRITERS / 2).1;
            self.writers.retain(|_, it| it.seen_at > median);
        }
        let writers = self.writers.entry(path.clone()).or_default();
        writers.others_at = if task.is_some() { writers.other_than(&task) } else { at };
        (writers.task, writers.seen_at) = (task.map(|task| (task, at)), seen_at);
    }

    /// The files that anyone but `task` has changed since `time`.
    pub fn changed_by_others(
        &self,
        task: &TaskId,
        time: Time,
    ) -> impl Iterator<Item = &ProjectPath> {
        let task = Some(task.clone());
        let is_since = move |writers: &Writers| {
            writers.seen_at > time && writers.other_than(&task) > time.minus(FILE_CLOCK_LAG)
        };
        self.writers.iter().filter(move |(_, writers)| is_since(writers)).map(|(path, _)| path)
    }
}

impl Sighting {
    fn new(version: &Version, changed_at: Option<Time>, seen_at: Time) -> Self {
        Self { version: version.clone(), changed_at, seen_at, follows_another: false }
    }

    fn of(file: &Written, seen_at: Time) -> Self {
        Self::new(&file.version, file.changed_at, seen_at)
    }
}

impl Writers {
    /// When anyone but `task` last changed the file.
    fn other_than(&self, task: &Option<TaskId>) -> Time {
        let other_task = self.task.as_ref().filter(|(id, _)| Some(id) != task.as_ref());
        other_task.map_or(self.others_at, |(_, at)| self.others_at.max(*at))
    }
}

impl<'a> Gap<'a> {
    fn new(path: &'a ProjectPath, from: &'a Sighting, to: &'a Sighting) -> Self {
        Self { path, from, to, moved_in: false, is_without_git: false, is_unclear: false }
    }
}
