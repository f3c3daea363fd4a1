//! Formats' tasks on the board, and keeping their files in step with the record.

use std::path::{Path, PathBuf};

use crate::formats::{FORMATS, Format, Site, Writing};
use crate::model::capsule::Capsule;
use crate::model::error::{AtPath, Result};
use crate::model::event::{Act, Event, Witness};
use crate::model::file_history::Ownership;
use crate::model::id::JournalId;
use crate::model::outline::{Outline, Update};
use crate::model::status::State;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::resume::project::about;
use crate::resume::{Board, Project};
use crate::system::files::Stamp;
use crate::system::lock_file::LockFile;

impl Project {
    pub(crate) fn site<'a>(&'a self, board: &'a Board) -> Site<'a> {
        Site { root: &board.site, env: &self.env, now: board.now }
    }

    /// The folders that may hold a format's state, from where we were asked up to the root.
    fn sites(&self, now: Time) -> impl Iterator<Item = Site<'_>> {
        let roots = self.start.ancestors().take_while(|it| it.starts_with(&self.repo.root));
        roots.map(move |root| Site { root, env: &self.env, now })
    }

    /// Keeps a format's own writers out, from before its files are read until they are written.
    pub(crate) fn lock_state_files(&self, board: &Board) -> Result<Option<LockFile>> {
        let lock_file = |site: Site| FORMATS.iter().find_map(|format| format.lock_file(&site));
        let take = |path: PathBuf| LockFile::take(&path, &self.store.drafts_folder()).at(&path);
        self.sites(board.now).find_map(lock_file).map(take).transpose()
    }

    /// Reads the nearest folder that has any format's state.
    pub(crate) fn add_formats(&self, board: &mut Board) {
        for site in self.sites(board.now) {
            let readings: Vec<_> = FORMATS.iter().map(|format| format.read(&site)).collect();
            if readings.iter().all(|it| it.tasks.is_empty() && it.problems.is_empty()) {
                continue;
            }
            board.site = site.root.to_owned();
            for reading in readings {
                for mut problem in reading.problems {
                    problem.path = self.rebase(board, &problem.path);
                    board.problems.push(problem);
                }
                reading.tasks.into_iter().for_each(|outline| self.place(board, outline));
            }
            break;
        }
        // A task that its format no longer lists may have been finished there.
        for index in 0..board.capsules.len() {
            let capsule = &board.capsules[index];
            let name = capsule.task.linked.as_ref().unwrap_or(&capsule.task.id);
            if capsule.outline.is_none()
                && capsule.task.closing.is_none()
                && capsule.task.is_filed()
            {
                let outline =
                    self.find_outline(board, name.as_str()).filter(|found| found.id == *name);
                board.capsules[index].outline = outline.map(Box::new);
            }
        }
    }

    pub(crate) fn find_outline(&self, board: &Board, name: &str) -> Option<Outline> {
        let outline = FORMATS.iter().find_map(|format| format.find(&self.site(board), name))?;
        Some(self.rebased(board, outline))
    }

    /// Gives `outline` to the recorded task that is the same work, or else a capsule of its own.
    /// Formats' tasks end up last on the board, in the formats' own order.
    fn place(&self, board: &mut Board, outline: Outline) {
        let outline = self.rebased(board, outline);
        let worktree = self.repo.worktree();
        let filed_at = Stamp::of(&self.repo.root.join(&outline.state_file)).map(|it| it.changed);
        let is_it =
            |task: &Task| task.id == outline.id || task.linked.as_ref() == Some(&outline.id);
        // Hooks join a session to the task as it writes. A transcript is matched only now.
        let wrote_an_output = |capsule: &Capsule| {
            let (task, state) = (&capsule.task, capsule.state());
            let is_free =
                task.witness == Witness::Transcript && !task.is_filed() && !state.is_closed();
            let mut outputs = outline.artifacts.iter().filter_map(|path| task.files.get(path));
            // Work that ended well before the state was filed belongs to an earlier task of the plan.
            is_free
                && task.worktree == worktree
                && outputs.any(|it| state != State::Idle || Some(it.at) > filed_at)
        };
        let is_untouched = |task: &Task| task.stints.is_empty() && task.saved.is_none();
        let matching = board.capsules.iter().enumerate().filter(|(_, capsule)| {
            capsule.outline.is_none() && (is_it(&capsule.task) || wrote_an_output(capsule))
        });
        let best = matching.max_by_key(|(_, Capsule { task, .. })| {
            (!is_untouched(task), is_it(task), task.closing.is_none(), task.last_seq)
        });
        let recorded = best.map(|(index, _)| index).map(|index| board.capsules.remove(index));
        board.capsules.retain(|it| !(it.task.id == outline.id && is_untouched(&it.task)));
        board.capsules.push(match recorded {
            Some(capsule) => Capsule { outline: Some(outline.into()), ..capsule },
            None => self.capsule_of(outline),
        });
    }

    /// Tells the record of `session` which files would join it to a format's task.
    pub(crate) fn note_expected(&self, board: &Board, session: &JournalId) -> Result<()> {
        let open = board.capsules.iter().filter(|capsule| !capsule.state().is_closed());
        let expected = open
            .filter_map(|it| Some((it.task.id.clone(), it.outline.as_ref()?.artifacts.clone())));
        let outputs = expected.filter(|(_, paths)| !paths.is_empty()).collect();
        match board.session(session) {
            Some(known) if known.expected != outputs => {
                self.store.append(session, 0, [Event::Expected { outputs }])
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn capsule_of(&self, outline: Outline) -> Capsule {
        let task = Task { worktree: self.repo.worktree(), ..Task::new(outline.id.clone()) };
        Capsule { outline: Some(outline.into()), ..Capsule::new(task) }
    }

    /// Makes the paths that meet the journal's relative to the worktree, as those are.
    fn rebased(&self, board: &Board, mut outline: Outline) -> Outline {
        for path in outline.artifacts.iter_mut().chain([&mut outline.state_file]) {
            *path = self.rebase(board, path);
        }
        outline
    }

    fn rebase(&self, board: &Board, path: &str) -> String {
        let folder = board.site.strip_prefix(&self.repo.root).unwrap_or(Path::new(""));
        folder.join(path).to_string_lossy().into_owned()
    }

    /// What `update` means for the capsule's state files; nothing if it has none.
    pub(crate) fn writing(
        &self,
        board: &Board,
        capsule: &Capsule,
        update: Update,
    ) -> Result<Writing> {
        let site = self.site(board);
        let filed = capsule.outline.as_ref().and_then(|outline| {
            let format = format_of(outline)?;
            // The format gets its own reading back, with the paths as it gave them.
            let listed = format.read(&site).tasks.into_iter().find(|it| it.id == outline.id);
            let found = || format.find(&site, outline.id.as_str()).filter(|it| it.id == outline.id);
            Some((format, listed.or_else(found)?))
        });
        filed.map_or_else(
            || Ok(Writing::default()),
            |(format, outline)| format.write(&site, &outline, update),
        )
    }

    pub(crate) fn file(&self, board: &Board, capsule: &Capsule, update: Update) -> Result<Writing> {
        // A first step changes nothing that is shared, and an agent is waiting for it.
        let is_shared = capsule.outline.is_some() && !matches!(update, Update::Acted { .. });
        let _theirs = if is_shared { self.lock_state_files(board)? } else { None };
        let writing = self.writing(board, capsule, update)?;
        self.store.apply(&writing.edits)?;
        Ok(writing)
    }

    /// The event that makes lasting a match which so far only this board has made.
    pub(crate) fn link(capsule: &Capsule) -> Option<Event> {
        let (task, outline) = (&capsule.task, capsule.id().clone());
        (task.id != outline && task.linked.is_none())
            .then(|| about(&task.id, Act::Linked { outline }))
    }

    /// Whether the capsule came from elsewhere, and nobody here has taken it up.
    pub fn is_foreign(&self, capsule: &Capsule) -> bool {
        let task = &capsule.task;
        let untouched = task.stints.is_empty() && task.saved.is_none();
        let arrived =
            |outline: &Outline| untouched && self.repo.arrived_by_git(&outline.state_file);
        task.witness == Witness::Sync || capsule.outline.as_deref().is_some_and(arrived)
    }
}

fn format_of(outline: &Outline) -> Option<&'static dyn Format> {
    FORMATS.iter().copied().find(|format| format.name() == outline.source)
}

pub(crate) fn changed_files(task: &Task) -> Vec<String> {
    let ours = task
        .files
        .iter()
        .filter(|(_, file)| file.ownership == Ownership::Ours && !file.only_output);
    ours.map(|(path, _)| path.clone()).collect()
}
