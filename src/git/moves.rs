//! How HEAD got from an earlier commit to where it is.

use super::command::fields;
use super::{Repo, is_commit_id};
use crate::model::path::ProjectPath;

/// We stop reading the reflog here. A rebase leaves an entry for each commit.
const MOST_ENTRIES: &str = "--max-count=2000";

/// A stretch of HEAD's way that was all commits made here, or all other moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeadStretch {
    /// None before the first commit.
    pub from: Option<String>,
    pub to: String,
    /// It committed what the working tree held. Any other move brings other content in.
    pub is_commit: bool,
    /// The files that differ between its ends.
    pub paths: Vec<ProjectPath>,
}

impl Repo {
    /// The moves from `old` to `new`, oldest first. Where the reflog does not have them, they count
    /// as one that brought everything in.
    pub fn moves(&self, old: Option<&str>, new: &str) -> Vec<HeadStretch> {
        let reflog =
            ["reflog", "-z", "--no-show-signature", "--format=%H %gs", MOST_ENTRIES, "HEAD", "--"];
        let reflog = self.read(&reflog).unwrap_or_default();
        let entries: Vec<_> = fields(&reflog).filter_map(|entry| entry.split_once(' ')).collect();
        let newest = entries.iter().position(|(id, _)| *id == new);
        let entries = &entries[newest.unwrap_or(entries.len())..];
        let count = entries.iter().position(|(id, _)| Some(*id) == old);
        let is_commit =
            |subject: &str| subject.starts_with("commit") && !subject.starts_with("commit (merge)");
        let mut ends = match count.or(old.is_none().then_some(entries.len())) {
            Some(count @ 1..) => {
                entries[..count].iter().map(|(id, it)| (*id, is_commit(it))).collect()
            }
            _ => vec![(new, false)],
        };
        ends.dedup_by_key(|(_, is_commit)| *is_commit);
        let mut from = old.map(str::to_owned);
        let to_move = |(to, is_commit): (&str, bool)| {
            let from = from.replace(to.to_owned());
            HeadStretch {
                paths: self.paths_between(from.as_deref(), to),
                from,
                to: to.to_owned(),
                is_commit,
            }
        };
        ends.into_iter().rev().map(to_move).collect()
    }

    /// The commits in which the latest stashes keep their changed and their untracked files.
    pub fn stashed_commits(&self) -> Vec<String> {
        let listed = self.read(&["stash", "list", "-z", "--format=%H %P", "--max-count=5"]);
        // The first parent is what HEAD was, and the second the index.
        let kept = |entry: &str| Vec::from_iter(entry.split(' ').step_by(3).map(str::to_owned));
        fields(&listed.unwrap_or_default()).flat_map(kept).collect()
    }

    /// The files that differ between two commits, or all of `new`'s if there is no `old`.
    pub fn paths_between(&self, old: Option<&str>, new: &str) -> Vec<ProjectPath> {
        let output = match old {
            Some(old) if !is_commit_id(old) => return Vec::new(),
            Some(old) => {
                self.read(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new, "--"])
            }
            None => self.read(&["ls-tree", "-r", "-z", "--name-only", new, "--"]),
        };
        fields(&output.unwrap_or_default()).map(ProjectPath::from).collect()
    }
}
