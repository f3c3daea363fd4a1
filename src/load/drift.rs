//! Re-grounding: how the live project differs from the world that a capsule knew.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::board::Board;
use super::lost_work::others_lost_work;
use crate::git::{Commit, Dirty, Divergence, Operation, Repo};
use crate::model::capsule::Capsule;
use crate::model::event::EventSource;
use crate::model::file_history::{FileRecord, Ownership};
use crate::model::id::TaskId;
use crate::model::path::ProjectPath;
use crate::model::task::Task;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::model::version::{Head, Version};
use crate::record;
use crate::record::{Reach, Seen, TreeListing};
use crate::store::{Copying, Replay};
use crate::system::files::Stamp;
use crate::workspace::Workspace;

/// A transcript dates a write only roughly.
const TRANSCRIPT_SLACK: Duration = Duration::from_secs(2);
const DISCARDING_STEPS: usize = 3;
/// Changed lines are counted in so many of a task's files, and in a new one up to this size.
const COUNTED_FILES: usize = 60;
const COUNTED_BYTES: u64 = 1024 * 1024;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Drift {
    pub head: HeadMove,
    /// Where HEAD stood, if that was recorded, and where it stands.
    pub was: Option<Head>,
    pub now: Head,
    pub commits: Divergence,
    pub operation: Option<Operation>,
    /// The task's worktree has been removed, so this is of another.
    pub worktree_gone: bool,
    pub files: Vec<TaskFile>,
    /// Files outside the task that have changed in the tree.
    pub other_files: Vec<ProjectPath>,
    pub artifacts: Vec<(ProjectPath, ArtifactState)>,
    /// Tasks that changed the same files later.
    pub later_tasks: Vec<(TaskId, Vec<ProjectPath>)>,
    /// The task's own commits.
    pub own_commits: Vec<Commit>,
    /// The ids of those that no remote's branch holds. None if git cannot tell.
    pub unpushed: Option<Vec<String>>,
    pub upstream: Option<Upstream>,
    /// The uncommitted files that the task is not known to have changed.
    pub other_uncommitted: Vec<ProjectPath>,
    /// No hook saw the files, so times and recorded contents had to do.
    pub estimated: bool,
    /// A command of the task may have changed files after its last check.
    #[serde(skip)]
    changed_unchecked: bool,
    /// The uncommitted files that are left out, as their names are not UTF-8.
    pub unnamed: Vec<ProjectPath>,
    /// For each of the task's latest steps that discarded someone else's uncommitted work, one such
    /// file that has not been restored.
    pub discarded: Vec<ProjectPath>,
    /// The roots of the other repositories that were looked at.
    #[serde(skip)]
    pub(crate) other_repos: Vec<ProjectPath>,
    /// All the task's files, with what no look had recorded yet. `files` has those that still differ.
    #[serde(skip)]
    pub(crate) records: BTreeMap<ProjectPath, FileRecord>,
    /// Why the tree could not be examined.
    pub failure: Option<Text>,
}

/// The branch that the present one follows, as this clone last saw it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Upstream {
    pub name: Text,
    /// How many commits are only here, and only there.
    pub ahead: usize,
    pub behind: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HeadMove {
    #[default]
    Same,
    Ahead,
    Behind,
    Diverged,
    Missing,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TaskFile {
    pub path: ProjectPath,
    pub ownership: Ownership,
    pub state: FileState,
    pub uncommitted: bool,
    /// No commit has it.
    pub is_new: bool,
    /// The lines added and removed since HEAD, for the text files that were changed last.
    pub lines: Option<(usize, usize)>,
    #[serde(skip)]
    pub(crate) live: Version,
    #[serde(skip)]
    pub(crate) record: FileRecord,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileState {
    AsLeft,
    /// The task itself removed it.
    Removed,
    Changed,
    Deleted,
    /// It was written on another machine, and is not here.
    NotHere,
    /// It is again as it was before the task.
    Reverted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ArtifactState {
    Missing,
    Present,
    Changed,
}

impl FileState {
    pub fn is_drift(self) -> bool {
        !matches!(self, Self::AsLeft | Self::Removed)
    }
}

impl Drift {
    pub fn switched_branch(&self) -> bool {
        self.was
            .as_ref()
            .is_some_and(|was| was.branch != self.now.branch && *was != Head::default())
    }

    /// Whether files may differ from what the task's checks saw.
    pub fn touches_files(&self) -> bool {
        self.head != HeadMove::Same
            || self.changed_unchecked
            || !self.other_files.is_empty()
            || self.files.iter().any(|it| it.state.is_drift())
    }

    /// How many things have changed.
    pub fn count(&self) -> usize {
        let flags = [
            self.head == HeadMove::Missing,
            self.switched_branch(),
            self.operation.is_some(),
            self.worktree_gone,
        ];
        self.commits.gained.len()
            + self.commits.lost.len()
            + self.files.iter().filter(|file| file.state.is_drift()).count()
            + self.other_files.len()
            + flags.into_iter().filter(|flag| *flag).count()
    }
}

/// Never fails: a brief without drift is still worth having, and says that it has none.
pub fn ground(workspace: &Workspace, board: &Board, capsule: &Capsule) -> Drift {
    let repo = workspace.tree_of(&capsule.task);
    let mut task = capsule.task.clone();
    let mut drift = Drift {
        was: task.head.clone().or_else(|| {
            Some(Head { commit: None, branch: Some(task.branch.as_ref()?.to_string()) })
        }),
        operation: repo.operation_under_way(),
        worktree_gone: repo.worktree() != task.worktree,
        estimated: task.event_source == EventSource::Transcript,
        ..Drift::default()
    };
    let mut latest: Vec<_> = capsule.task.files.iter().collect();
    latest.sort_by_key(|(_, file)| Reverse(file.seq));
    let latest: Vec<_> = latest.iter().take(COUNTED_FILES).map(|it| it.0).collect();
    // On a large tree the status takes longest, so history is read beside it.
    let earlier = TreeListing::stored(&workspace.store, &repo);
    let repos = Vec::from_iter(task.repos.iter().cloned());
    let look = || record::compare(&workspace.store, &repo, earlier.as_ref(), &repos, Copying::No);
    let (seen, history, mut lines) = std::thread::scope(|scope| {
        let status = scope.spawn(look);
        let history = repo.quick_head().map(|head| History::read(&repo, capsule, &head));
        let lines = repo.lines_changed(&latest);
        (status.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), history, lines)
    });
    let Seen { look, listing, status } = seen.unwrap_or_else(|error| {
        drift.failure = Some(Text::short(&error.to_string()));
        let mut nothing = Seen::default();
        nothing.status.head = task.head.clone().unwrap_or_default();
        nothing
    });
    let history = history.unwrap_or_else(|| History::read(&repo, capsule, &status.head));
    (drift.head, drift.commits, drift.own_commits) = (history.head, history.commits, history.own);
    (drift.now, drift.unpushed) = (status.head.clone(), history.unpushed);
    drift.upstream = status.upstream.as_ref().and_then(|(name, differs)| {
        let (ahead, behind) = if *differs { repo.ahead_and_behind()? } else { (0, 0) };
        Some(Upstream { name: Text::short(name), ahead, behind })
    });

    let mut tree = board.ledger.trees.get(&look.worktree).cloned().unwrap_or_default();
    // A look in the background may have ended since the board was loaded.
    if earlier.is_some_and(|listing| listing.recorded_look > tree.last_look)
        && let Ok(Replay { mut ledger, .. }) = workspace.store.replay_recent()
        && let Some(newer) = ledger.tasks.remove(&task.id)
    {
        (task.files, task.discarded) = (newer.files, newer.discarded);
        tree = ledger.trees.remove(&look.worktree).unwrap_or_default();
    }
    // What no look has recorded yet is put down to a step just as it will be once one does.
    for finding in tree.follow(&look, look.began.max(board.now), false) {
        if finding.task.as_ref() == Some(&task.id) {
            task.take(finding);
        }
    }
    let was_seen = task.event_source != EventSource::Transcript && task.head.is_some();
    let changed = tree.changed_by_others(&task.id, task.last_at).filter(|_| was_seen);
    let changed: BTreeSet<_> = changed.cloned().collect();
    let checked_at = task.checks.iter().map(|run| run.at).max();
    drift.changed_unchecked =
        task.files.values().any(|it| it.has_doubt() && checked_at.is_some_and(|at| it.at > at));
    let is_state =
        |path: &ProjectPath| capsule.outline.as_ref().is_some_and(|it| it.state_file == *path);
    let is_other = |path: &ProjectPath| !task.files.contains_key(path) && !is_state(path);
    drift.other_files = changed.iter().filter(|path| is_other(path)).cloned().collect();
    drift.discarded = others_lost_work(&workspace.store, &repo, &task)
        .take(DISCARDING_STEPS)
        .map(|it| it.path.clone())
        .collect();

    // A worktree that a subagent worked in is often removed afterwards, which is no news.
    let gone: Vec<_> = task.repos.iter().filter(|root| repo.at(root).is_none()).collect();
    for (path, record) in
        task.files.iter().filter(|(path, _)| !gone.iter().any(|it| path.is_within(it)))
    {
        let listed = listing.files.get(path).map(|listed| listed.version.clone());
        let live = listed
            .or_else(|| workspace.store.capture(&repo.root, path, Copying::No).ok())
            .unwrap_or_default();
        let dirty = status.dirty.get(path);
        let is_as_committed = dirty.is_none()
            && *record.origin() == Version::in_commit(status.head.commit.as_deref());
        let is_back = |state: &FileState| {
            *state == FileState::AsLeft && is_as_committed && status.head.commit.is_some()
        };
        if let Some(state) = file_state(&repo, &task, path, record, &live).filter(|it| !is_back(it))
        {
            let is_new = dirty == Some(&Dirty::New) && repo.has_git();
            let is_counted = is_new && latest.contains(&path);
            let whole = || is_counted.then(|| count_lines(&repo, path)).flatten();
            drift.files.push(TaskFile {
                path: path.clone(),
                is_new,
                lines: lines.remove(path).or_else(|| Some((whole()?, 0))),
                ownership: record.ownership,
                state,
                uncommitted: dirty.is_some(),
                live,
                record: record.clone(),
            });
        }
    }
    for path in &capsule.artifacts() {
        let by_task =
            drift.files.iter().find(|file| file.path == *path).map(|file| file.state.is_drift());
        let since_filed = !was_seen
            && status.dirty.contains_key(path)
            && repo.has_git()
            && capsule.last_at().is_some_and(|at| modified(&repo, path) > Some(at));
        let state = match by_task
            .unwrap_or(changed.contains(path) || history.paths.contains(path) || since_filed)
        {
            _ if Stamp::of(&path.under(&repo.root)).is_none() => ArtifactState::Missing,
            true => ArtifactState::Changed,
            false => ArtifactState::Present,
        };
        drift.artifacts.push((path.to_owned(), state));
    }
    if repo.has_git() {
        drift.other_uncommitted = status.dirty.into_keys().filter(is_other).collect();
    }
    let is_neighbour = |it: &&Capsule| it.task.id != task.id && it.task.worktree == task.worktree;
    let lacks_later = !task.files.is_empty() && board.ledger.left_out_until > Some(task.last_edit);
    let whole = lacks_later.then(|| super::board(workspace, Reach::Journals).ok()).flatten();
    let neighbours = whole.as_ref().unwrap_or(board).capsules.iter().filter(is_neighbour);
    drift.later_tasks = later_tasks(&task, &Vec::from_iter(neighbours));
    (drift.unnamed, drift.other_repos) = (status.unnamed, status.other_heads.into_keys().collect());
    drift.records = task.files;
    drift
}

/// Those of `others` that changed some of `task`'s files after it did, each with the files.
fn later_tasks(task: &Task, others: &[&Capsule]) -> Vec<(TaskId, Vec<ProjectPath>)> {
    let overlap = |other: &&Capsule| {
        let is_later = |(path, ours): &(&ProjectPath, &FileRecord)| {
            other.task.files.get(*path).is_some_and(|it| it.seq > ours.seq)
        };
        let paths =
            Vec::from_iter(task.files.iter().filter(is_later).map(|(path, _)| path.clone()));
        (!paths.is_empty()).then(|| (other.id().clone(), paths))
    };
    others
        .iter()
        .filter(|other| other.task.last_edit > task.last_edit)
        .filter_map(overlap)
        .collect()
}

#[derive(Default)]
struct History {
    head: HeadMove,
    commits: Divergence,
    /// The files that those commits change.
    paths: Vec<ProjectPath>,
    own: Vec<Commit>,
    unpushed: Option<Vec<String>>,
}

impl History {
    fn read(repo: &Repo, capsule: &Capsule, now: &Head) -> Self {
        let task = &capsule.task;
        let mut own = repo.commits(&task.commits[task.commits.len().saturating_sub(10)..]);
        // No hook saw HEAD move in a session that only a transcript tells of.
        if task.head.is_none() {
            own = repo.commits_during(&task.commit_times);
        }
        let ours = Self { unpushed: repo.unpushed(&own), own, ..Self::default() };
        let (commits, paths) = match task.head.as_ref().map(|head| head.commit.as_deref()) {
            Some(was) if was == now.commit.as_deref() => return ours,
            Some(Some(was)) => match repo.divergence(was) {
                Some(commits) if capsule.artifacts().is_empty() => (commits, Vec::new()),
                Some(commits) => (commits, repo.paths_between(Some(was), "HEAD")),
                None => return Self { head: HeadMove::Missing, ..ours },
            },
            Some(None) => (repo.commits_since(None), Vec::new()),
            None if now.commit.is_some() && capsule.last_at().is_some() => {
                // Git dates commits to the second, so one from that same second may be older.
                let after = capsule.last_at().map(|at| Time(at.0 + 1_000_000));
                (repo.commits_since(after), Vec::new())
            }
            None => return ours,
        };
        let head = match (commits.gained.is_empty(), commits.lost.is_empty()) {
            (true, true) => HeadMove::Same,
            (false, true) => HeadMove::Ahead,
            (true, false) => HeadMove::Behind,
            (false, false) => HeadMove::Diverged,
        };
        Self { head, commits, paths, ..ours }
    }
}

/// None for a file on which the task has left no mark.
fn file_state(
    repo: &Repo,
    task: &Task,
    path: &ProjectPath,
    record: &FileRecord,
    live: &Version,
) -> Option<FileState> {
    let origin = record.origin();
    let is_unknown = record.current == Version::Unknown;
    let by_time = is_unknown || task.event_source == EventSource::Transcript;
    let untouched_since =
        || modified(repo, path).is_some_and(|at| at.since(task.last_at) < TRANSCRIPT_SLACK);
    Some(match () {
        () if *origin != Version::Unknown
            && live == origin
            && (is_unknown || record.current == *origin) =>
        {
            return None;
        }
        () if *live == Version::Absent && record.current == Version::Absent => FileState::Removed,
        () if *live == Version::Absent
            && is_unknown
            && record.ownership == Ownership::Uncertain =>
        {
            return None;
        }
        () if *live == Version::Absent
            && record.writer.as_ref().is_some_and(|it| it.has_arrived()) =>
        {
            FileState::NotHere
        }
        () if *live == Version::Absent => FileState::Deleted,
        () if live.same_content(&record.current) || by_time && untouched_since() => {
            FileState::AsLeft
        }
        // A hash from another machine is of the line endings that git stores.
        () if record.writer.as_ref().is_some_and(|it| it.has_arrived())
            && let Some(left) = record.current.blob()
            && repo.hash_as_in_git(path, live).as_ref() == Some(left) =>
        {
            FileState::AsLeft
        }
        () if live.same_content(origin) => FileState::Reverted,
        () => FileState::Changed,
    })
}

fn modified(repo: &Repo, path: &ProjectPath) -> Option<Time> {
    std::fs::symlink_metadata(path.under(&repo.root))
        .and_then(|it| it.modified())
        .ok()
        .map(Time::from)
}

/// None for anything but a text file of modest size.
fn count_lines(repo: &Repo, path: &ProjectPath) -> Option<usize> {
    let path = path.under(&repo.root);
    path.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= COUNTED_BYTES)?;
    Some(std::fs::read_to_string(path).ok()?.lines().count())
}
