//! Looks at a worktree: what has changed in it since the last look, and when.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::contents::Contents;
use super::listing::TreeListing;
use crate::git::{Dirty, HeadStretch, Repo, TreeStatus};
use crate::model::error::Result;
use crate::model::event::Look;
use crate::model::path::ProjectPath;
use crate::model::time::Time;
use crate::model::tree::FILE_CLOCK_LAG;
use crate::model::version::{Change, Version};
use crate::store::{Copying, Store};
use crate::system::files::{Stamp, born_at};
use crate::{redact, system};

/// Another repository is looked at for this long after a step has named it.
const NAMED_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// What a look found.
#[derive(Default)]
pub(crate) struct Seen {
    pub look: Look,
    pub listing: TreeListing,
    pub status: TreeStatus,
}

/// Looks at `repo`, keeps copies of its uncommitted files, and gives `record` what has changed.
/// `named` are other repositories to look at as well.
pub(crate) fn look(
    store: &Store,
    repo: &Repo,
    named: &[ProjectPath],
    record: impl FnOnce(Look) -> Result<()>,
) -> Result<Seen> {
    let _one_at_a_time = store.lock_tree(&repo.worktree())?;
    look_again(store, repo, TreeListing::stored(store, repo), named, record)
}

/// As [`look`], for a hook that asked at the time `asked`. It does nothing if another look has
/// begun since. `is_racing` says that a step is about to run.
pub(crate) fn look_for_hook(
    store: &Store,
    repo: &Repo,
    (asked, is_racing): (Time, bool),
    named: &[ProjectPath],
    record: impl Fn(Look) -> Result<()>,
) -> Result<()> {
    let _one_at_a_time = store.lock_tree(&repo.worktree())?;
    let mut earlier = TreeListing::stored(store, repo);
    if let Some(earlier) = &mut earlier {
        let is_recent = (asked..=system::now()).contains(&earlier.began);
        if is_recent && named.iter().all(|it| earlier.heads.contains_key(it)) {
            return Ok(());
        }
        let head = earlier.heads.get("");
        if is_racing && repo.quick_head().is_none_or(|it| Some(&it) == head) {
            look_at_listed(store, repo, earlier, &record)?;
        }
    }
    look_again(store, repo, earlier, named, record).map(drop)
}

fn look_again(
    store: &Store,
    repo: &Repo,
    earlier: Option<TreeListing>,
    named: &[ProjectPath],
    record: impl FnOnce(Look) -> Result<()>,
) -> Result<Seen> {
    let mut seen = compare(store, repo, earlier.as_ref(), named, Copying::UnlessCredential)?;
    // Where a hook cannot read HEAD, only a look records where it stands, or that there is none.
    let tells_head = repo.quick_head().is_none();
    // The event comes first: a change that is told twice does no harm, and one that is lost would.
    if !seen.look.changes.is_empty() || tells_head {
        record(seen.look.clone())?;
        seen.listing.recorded_look = seen.look.began;
    }
    seen.listing.keep(store, repo)?;
    Ok(seen)
}

/// Reads the files that were already uncommitted. They are the likeliest to have been saved again,
/// and this is over long before `git status` is.
fn look_at_listed(
    store: &Store,
    repo: &Repo,
    listing: &mut TreeListing,
    record: impl FnOnce(Look) -> Result<()>,
) -> Result<()> {
    let mut look = Look {
        worktree: repo.worktree(),
        since: listing.began,
        began: system::now(),
        is_partial: true,
        ..Look::default()
    };
    let read = listing.read_again(store, repo, listing.files.keys(), Copying::UnlessCredential)?;
    // Only a whole look can tell a deletion from a move.
    for (path, now) in read.into_iter().filter(|(_, now)| now.version.blob().is_some()) {
        let after = now.version.clone();
        let before = listing.files.insert(path.clone(), now).map(|it| it.version);
        if let Some(before) = before.filter(|it| *it != after && *it != Version::Unknown) {
            let at = Stamp::of(&path.under(&repo.root)).map(|stamp| stamp.changed);
            look.changes.push(Change { path, before, after, at, ..Change::default() });
        }
    }
    if look.changes.is_empty() {
        Ok(())
    } else {
        listing.recorded_look = look.began;
        record(look).and_then(|()| listing.keep(store, repo))
    }
}

/// How `repo` differs from the listing `earlier`. This records nothing.
pub(crate) fn compare(
    store: &Store,
    repo: &Repo,
    earlier: Option<&TreeListing>,
    named: &[ProjectPath],
    copying: Copying,
) -> Result<Seen> {
    let began = system::now();
    let mut named_repos = earlier.map(|it| it.named_repos.clone()).unwrap_or_default();
    named_repos.retain(|_, at| began.since(*at) < NAMED_FOR);
    named_repos.extend(named.iter().map(|root| (root.clone(), began)));
    let status = repo.status_with(&Vec::from_iter(named_repos.keys().cloned()))?;
    let mut look =
        Look { worktree: repo.worktree(), began, head: status.head.clone(), ..Look::default() };
    let listing = match earlier {
        None if copying == Copying::No => TreeListing::default(),
        _ => TreeListing::of(
            (store, repo),
            &status,
            earlier.unwrap_or(&TreeListing::default()),
            copying,
        )?,
    };
    let recorded_look = earlier.map(|it| it.recorded_look).unwrap_or_default();
    let listing = TreeListing { began, recorded_look, named_repos, ..listing };
    if let Some(earlier) = earlier {
        let comparison = Comparison::new((store, repo), earlier, &listing, &status);
        (look.since, look.changes) = (earlier.began, comparison.changes(copying)?);
    }
    Ok(Seen { look, listing, status })
}

struct Comparison<'a> {
    store: &'a Store,
    repo: &'a Repo,
    earlier: &'a TreeListing,
    now: &'a TreeListing,
    status: &'a TreeStatus,
    /// A file that changed since the earlier look is dated no earlier than this.
    since: Time,
    /// The files that were committed here since.
    committed: BTreeSet<ProjectPath>,
    /// For each file that git has brought other content into, the commits before and after each time.
    brought_in: BTreeMap<ProjectPath, Vec<(Option<String>, String)>>,
}

impl<'a> Comparison<'a> {
    fn new(
        (store, repo): (&'a Store, &'a Repo),
        earlier: &'a TreeListing,
        now: &'a TreeListing,
        status: &'a TreeStatus,
    ) -> Self {
        let (mut committed, mut brought_in) = (BTreeSet::new(), BTreeMap::<_, Vec<_>>::new());
        for (root, head) in &now.heads {
            let old = earlier.heads.get(root).filter(|old| old.commit != head.commit);
            let Some(((old, new), inner)) = old.zip(head.commit.as_ref()).zip(repo.at(root)) else {
                continue;
            };
            for HeadStretch { from, to, is_commit, paths } in
                inner.moves(old.commit.as_deref(), new)
            {
                for path in paths.iter().map(|path| root.join(path)) {
                    match is_commit {
                        true => committed.extend((!redact::holds_secret(&path)).then_some(path)),
                        false => {
                            brought_in.entry(path).or_default().push((from.clone(), to.clone()))
                        }
                    }
                }
            }
        }
        let since = earlier.began.minus(FILE_CLOCK_LAG);
        Self { store, repo, earlier, now, status, since, committed, brought_in }
    }

    fn changes(&self, copying: Copying) -> Result<Vec<Change>> {
        // These are not uncommitted now, so the listing does not have them.
        let others = self.earlier.files.keys().chain(&self.committed);
        let others: BTreeSet<_> = others.filter(|it| !self.now.files.contains_key(*it)).collect();
        let others = self.earlier.read_again(self.store, self.repo, others.into_iter(), copying)?;
        let mut changes = Vec::new();
        for (path, listed) in self.now.files.iter().chain(&others) {
            let (before, after) = (self.earlier_version(path), &listed.version);
            if before != *after && before != Version::Unknown && *after != Version::Unknown {
                changes.push(Change {
                    path: path.clone(),
                    before,
                    after: after.clone(),
                    ..Change::default()
                });
            }
        }
        let ends = |side: fn(&Change) -> (&Version, &Version)| {
            Moves::of(changes.iter().filter_map(|it| {
                let (absent, present) = side(it);
                (*absent == Version::Absent).then_some((&it.path, present))
            }))
        };
        let (removed, added) =
            (ends(|it| (&it.after, &it.before)), ends(|it| (&it.before, &it.after)));
        Ok(changes.into_iter().filter_map(|it| self.explain(it, &removed, &added)).collect())
    }

    fn earlier_version(&self, path: &ProjectPath) -> Version {
        let is_new = self.status.dirty.get(path) == Some(&Dirty::New);
        let (root, head) = self.now.repo_of(path).unzip();
        let earlier_head = root.and_then(|root| self.earlier.heads.get(root));
        match (self.earlier.files.get(path), earlier_head) {
            (Some(listed), _) => listed.version.clone(),
            _ if self.earlier.truncated => Version::Unknown,
            (None, Some(earlier)) if is_new && Some(earlier) == head => Version::Absent,
            (None, Some(earlier)) => Version::in_commit(earlier.commit.as_deref()),
            // The repository was not looked at before. Only a file that is newer can be a change.
            (None, None) if born_at(&path.under(&self.repo.root)) < Some(self.since) => {
                Version::Unknown
            }
            (None, None) if is_new => Version::Absent,
            (None, None) => Version::in_commit(head.and_then(|it| it.commit.as_deref())),
        }
    }

    /// Adds to `change` when and how it happened. None if the file itself did not change.
    fn explain(&self, mut change: Change, removed: &Moves, added: &Moves) -> Option<Change> {
        let (path, file) = (&change.path, change.path.under(&self.repo.root));
        let is_dirty = self.status.dirty.contains_key(path);
        let is_recent = |at: &Time| *at >= self.since;
        // A file that was deleted, or moved with its folder, is dated by a folder above it.
        let by_folder = || {
            let folders = file.ancestors().skip(1).take(path.split('/').count());
            folders.filter_map(Stamp::of).map(|stamp| stamp.changed).find(is_recent)
        };
        let was_listed = self.earlier.files.contains_key(path);
        let may_be_new =
            self.status.dirty.get(path) == Some(&Dirty::New) || self.committed.contains(path);
        change.at = match Stamp::of(&file).map(|stamp| stamp.changed) {
            Some(at) if is_recent(&at) => Some(at),
            Some(_) if removed.has_like(path, &change.after) => by_folder(),
            // It may have been moved here with its folder, or git may only have stopped ignoring it.
            Some(_) if was_listed || may_be_new => None,
            Some(_) => return None,
            None => by_folder(),
        };
        let is_older = born_at(&file).is_some_and(|born| born < self.since);
        change.moved_in =
            is_older && may_be_new && !was_listed || is_older && change.before == Version::Absent;
        change.brought_in = self.brought_into(&change);
        let is_gone = change.after == Version::Absent && !added.has_like(path, &change.before);
        let is_reset =
            !is_dirty && change.after != Version::Absent && !self.committed.contains(path);
        let is_merged = change.brought_in.as_ref().is_some_and(|it| it.same_content(&change.after));
        change.discards = was_listed && (is_gone || is_reset) && !is_merged;
        Some(change)
    }

    /// What the file would hold if only git had changed it. None if git did not.
    fn brought_into(&self, change: &Change) -> Option<Version> {
        let mut contents = Contents::new(self.store, self.repo, &change.path);
        let mut version = change.before.clone();
        for (from, to) in self.brought_in.get(&change.path)? {
            let commits = (&Version::in_commit(from.as_deref()), &Version::in_commit(Some(to)));
            match contents.carry_over(commits, &version) {
                Ok(merged) => version = merged,
                // Git met a conflict too, unless it threw the uncommitted work away.
                Err(_) => {
                    return self
                        .status
                        .dirty
                        .contains_key(&change.path)
                        .then(|| change.after.clone());
                }
            }
        }
        if version.same_content(&change.after) {
            return Some(change.after.clone());
        }
        // Without a copy, a restart names the file and leaves it alone.
        contents.keep(&version).ok();
        Some(version)
    }
}

/// The names and contents of the files that one look found removed, or found added.
struct Moves {
    names: BTreeSet<String>,
    contents: BTreeSet<String>,
}

impl Moves {
    fn of<'a>(files: impl Iterator<Item = (&'a ProjectPath, &'a Version)> + Clone) -> Self {
        let names = files.clone().map(|(path, _)| path.name().to_owned()).collect();
        Self { names, contents: files.filter_map(|(_, it)| Some(it.blob()?.to_string())).collect() }
    }

    /// Whether one of them may be the other end of a move.
    fn has_like(&self, path: &ProjectPath, version: &Version) -> bool {
        self.names.contains(path.name())
            || version.blob().is_some_and(|it| self.contents.contains(it.as_str()))
    }
}
