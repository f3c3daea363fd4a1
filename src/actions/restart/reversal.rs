//! What a restart does to one file.

use super::Kept;
use crate::git::Repo;
use crate::load::{self, Doubt};
use crate::model::error::Result;
use crate::model::event::Swap;
use crate::model::file_history::{FileRecord, StepChange};
use crate::model::path::ProjectPath;
use crate::model::version::Version;
use crate::record::{Contents, Obstacle};
use crate::store::Store;
use crate::write;

pub(super) struct Reversal {
    pub path: ProjectPath,
    pub swap: Option<Swap>,
    /// Why some or all of the recorded changes stay in the file.
    pub kept: Option<Kept>,
    /// The doubtful changes that stay, if including them would take them back.
    pub doubt: Option<Doubt>,
}

impl Reversal {
    /// Takes back the changes from the sequence `from` on: the doubtful ones only if `is_included`.
    pub fn of(
        store: &Store,
        tree: &Repo,
        (path, record, live): (&ProjectPath, &FileRecord, &Version),
        from: i64,
        is_included: bool,
    ) -> Result<Self> {
        let mut contents = Contents::new(store, tree, path);
        let all: Vec<_> = record.changes.iter().filter(|it| it.step >= from).collect();
        let (doubtful, taken): (Vec<_>, Vec<_>) =
            all.iter().partition(|it| it.is_doubtful && !is_included);
        let result = load::take_back(&mut contents, live, &taken, |_| false);
        let has_doubt = !doubtful.is_empty() && {
            let with_doubtful = load::take_back(&mut contents, live, &all, |_| false);
            with_doubtful.is_ok() && with_doubtful != result
        };
        let doubt = has_doubt.then(|| Doubt::of(&mut contents, path, &doubtful));
        let (version, kept) = match result {
            Ok(version) if version == *live => (version, has_doubt.then_some(Kept::Uncertain)),
            Ok(version) => (version, has_doubt.then_some(Kept::InPart)),
            Err(_) if has_doubt => (live.clone(), Some(Kept::Uncertain)),
            Err(Obstacle::Conflict) if *live == Version::Absent => {
                (as_others_left_it(&mut contents, &taken), Some(Kept::ChangedByOthers))
            }
            Err(Obstacle::Conflict) => (live.clone(), Some(Kept::ChangedByOthers)),
            Err(Obstacle::NoCopy) => (live.clone(), Some(Kept::NoCopy)),
        };
        let (mut swap, mut kept) = (None, kept);
        if version != *live || !write::is_reachable(tree, path) {
            contents.keep(&version)?;
            swap = write::swap_to(store, tree, path, &version)?;
            kept = if swap.is_some() { kept } else { Some(Kept::NoCopy) };
        }
        Ok(Self { path: path.clone(), swap, kept, doubt })
    }
}

/// What a file that is gone becomes when as many of its latest `changes` are taken back as can be.
/// The task may have removed or moved it with someone else's lines in it.
fn as_others_left_it(contents: &mut Contents, changes: &[&StepChange]) -> Version {
    let mut gaps = (1..changes.len()).filter(|&at| changes[at - 1].after != changes[at].before);
    let from = |at| load::take_back(contents, &Version::Absent, &changes[at..], |_| false).ok();
    gaps.find_map(from).unwrap_or(Version::Absent)
}
