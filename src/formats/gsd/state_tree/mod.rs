//! Reads GSD's files. They are reached only by listing folders, so that no link or recorded path
//! leads outside the project and GSD's own state folder.

mod edits;
mod findings;
mod listing;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub use self::edits::put;
pub use self::listing::{Entry, Folder};
use crate::formats::file_time::FileTime;
use crate::formats::markdown::{Frontmatter, Unclosed};
use crate::formats::{Site, conflict, dates};
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::outline::StaleNote;
use crate::model::phrase::Phrase;
use crate::model::status::Problem;
use crate::model::text::{Text, one_line};
use crate::model::time::Time;
use crate::phrase;
use crate::system::env::Env;
use crate::system::files;

const STATE: &str = ".gsd";

/// A project's GSD files, and the problems that were met in reading them.
pub struct StateTree<'a> {
    pub site: Site<'a>,
    /// The project's own folder.
    pub top: Folder,
    /// GSD 2's state, if it has any here.
    pub state: Option<Entry>,
    /// Where `state` leads, if that is outside the project and in a folder where GSD keeps state.
    external: Option<PathBuf>,
    problems: RefCell<Vec<Problem>>,
    /// The files that have merge-conflict markers, each with the words for that.
    conflicts: RefCell<BTreeMap<String, Phrase>>,
    stale_notes: RefCell<Vec<(Time, StaleNote)>>,
}

/// GSD's own folder for settings, which is never a project.
pub fn gsd_home(env: &Env) -> Option<PathBuf> {
    env.path("GSD_HOME").or_else(|| Some(env.home()?.join(".gsd")))
}

impl<'a> StateTree<'a> {
    pub fn of(site: &Site<'a>) -> Self {
        let mut tree = Self {
            site: *site,
            top: Folder::default(),
            state: None,
            external: None,
            problems: RefCell::default(),
            conflicts: RefCell::default(),
            stale_notes: RefCell::default(),
        };
        tree.top = tree.list(String::new());
        tree.state = tree.top.get(STATE).cloned();
        let is_in_home = |folder: &Path| {
            let homes = [site.env.path("GSD_STATE_DIR"), gsd_home(site.env)];
            let mut stores =
                homes.iter().flatten().map(|home| files::resolve(&home.join("projects")));
            stores.any(|store| folder.parent() == Some(&store))
        };
        if tree.state.as_ref().is_some_and(|entry| entry.is_link) {
            tree.external =
                Some(files::resolve(&site.root.join(STATE))).filter(|it| is_in_home(it));
        }
        // GSD puts its worktrees inside its state folder. A worktree uses that folder's state,
        // unless the worktree has plans of its own and there is no database.
        let above =
            site.root.parent().filter(|it| it.ends_with("worktrees")).and_then(Path::parent);
        let has_own =
            || ["milestones", "phases"].iter().any(|it| site.root.join(STATE).join(it).exists());
        if let Some(main) = above.filter(|it| it.ends_with(STATE) || is_in_home(it))
            && (!has_own() || main.join("gsd.db").exists())
        {
            tree.state = Some(Entry { path: "../..".to_owned(), is_folder: true, is_link: false });
            tree.external = Some(main.to_owned());
        }
        tree
    }

    pub fn absolute(&self, path: &str) -> PathBuf {
        self.site.root.join(path)
    }

    fn list(&self, path: String) -> Folder {
        let absolute = self.absolute(&path);
        let listing = files::absent_is_none(fs::read_dir(&absolute)).at(Path::new(&path));
        let listing = listing.map_err(|error| self.unreadable(&path, *error.message));
        let mut folder = Folder::empty(path);
        for entry in listing.into_iter().flatten().flatten().flatten() {
            let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else {
                continue;
            };
            let is_folder = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
            let path = folder.join(&name);
            folder.entries.push(Entry { path, is_folder, is_link: kind.is_symlink() });
        }
        folder.entries.sort_by(|a, b| a.path.cmp(&b.path));
        folder
    }

    pub fn open(&self, entry: &Entry) -> Folder {
        if self.may_read(entry) {
            self.list(entry.path.clone())
        } else {
            Folder::empty(entry.path.clone())
        }
    }

    pub fn subfolder(&self, parent: &Folder, name: &str) -> Folder {
        parent.get(name).map_or_else(|| Folder::empty(parent.join(name)), |entry| self.open(entry))
    }

    pub fn may_read(&self, entry: &Entry) -> bool {
        let refusal = entry.is_link.then(|| self.confined(&entry.path).err()).flatten();
        refusal.map(|error| self.report(&entry.path, error.in_full(), false)).is_none()
    }

    /// None for a blank file, which GSD counts as absent, and for one reported as a problem.
    pub fn text(&self, entry: &Entry) -> Option<String> {
        let read = self.may_read(entry).then(|| files::read_text(&self.absolute(&entry.path)))?;
        let text = read.map_err(|error| self.unreadable(&entry.path, *error.message)).ok()??;
        if let Some(zero) = text.find('\0') {
            let line = text[..zero].matches('\n').count() + 1;
            self.malformed(&entry.path, line, &phrase!("this is not text", "isto não é texto"));
            return None;
        }
        if !text.trim_end().contains('\n') && text.trim_end().contains('\r') {
            let cause = phrase!(
                "its lines end in CR alone; save it with LF or CRLF",
                "as linhas terminam só em CR; salve o arquivo com LF ou CRLF"
            );
            self.malformed(&entry.path, 1, &cause);
            return None;
        }
        self.note_conflict(&entry.path, &text);
        Some(text).filter(|text| !text.trim_start_matches('\u{feff}').trim().is_empty())
    }

    /// As [`text`](Self::text), but None for a file with a conflict, whose two sides would be
    /// mixed.
    pub fn merged_text(&self, entry: &Entry) -> Option<String> {
        self.text(entry).filter(|_| !self.conflicts.borrow().contains_key(&entry.path))
    }

    fn note_conflict(&self, path: &str, text: &str) {
        if let Err(error) = conflict::refuse(path, text) {
            self.unusable(path, error.in_full());
            self.conflicts.borrow_mut().insert(path.to_owned(), error.in_full());
        }
    }

    /// Reports a merge conflict in `STATE.md`. We do not rely on that file, but GSD and the agent
    /// do.
    pub fn check_state_file(&self, folder: &Folder) {
        let Some(file) = folder.get("STATE.md").filter(|file| !file.is_link) else { return };
        if let Ok(Some(text)) = files::read_text(&self.absolute(&file.path)) {
            self.note_conflict(&file.path, &text);
        }
    }

    pub fn text_in(&self, folder: &Folder, name: &str) -> Option<String> {
        self.text(folder.get(name)?)
    }

    /// A JSON object's text and fields.
    pub fn json(&self, entry: &Entry) -> Option<(String, Map<String, Value>)> {
        let text = self.merged_text(entry)?;
        let report = |error: serde_json::Error| {
            let cause = Text::short(&one_line(&error.to_string(), 200));
            let cause = phrase!("not a JSON object ({cause})", "não é um objeto JSON ({cause})");
            self.malformed(&entry.path, error.line(), &cause);
        };
        let fields =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(report).ok()?;
        Some((text, fields))
    }

    pub fn frontmatter<'t>(&self, entry: &Entry, text: &'t str) -> Option<Frontmatter<'t>> {
        let cause = || {
            phrase!(
                "the frontmatter that opens here has no closing `---`",
                "o cabeçalho aberto aqui não tem o `---` de fechamento"
            )
        };
        Frontmatter::of(text)
            .map_err(|Unclosed(line)| self.malformed(&entry.path, line, &cause()))
            .ok()
    }

    pub fn file_time(&self, entry: &Entry, stated: Option<Time>) -> FileTime {
        FileTime::of(self.absolute(&entry.path), stated)
    }

    /// When the work that a summary describes was completed.
    pub fn completed(&self, summary: &Entry) -> FileTime {
        let text = self.text(summary).unwrap_or_default();
        let front = Frontmatter::of(&text).unwrap_or_default();
        let keys = ["completed_at", "completed", "completed_date"];
        self.file_time(summary, keys.iter().find_map(|key| dates::leading(&front.get(key)?)))
    }

    /// The absolute form of `path`, unless a link takes it out of the project and GSD's folder.
    fn confined(&self, path: &str) -> Result<PathBuf> {
        let absolute = self.absolute(path);
        let in_state = |state: &PathBuf| files::resolve(&absolute).starts_with(state);
        if files::inside(self.site.root, &absolute).is_some() || self.external.iter().any(in_state)
        {
            return Ok(absolute);
        }
        let message = phrase!(
            "{path} leads outside the project and GSD's state folder, so it is not used",
            "{path} leva para fora do projeto e da pasta de estado do GSD, por isso não é usado"
        );
        Err(Error::new(ErrorKind::Refused, message).hint(phrase!(
            "Replace the link, or set GSD_STATE_DIR if GSD keeps its state there.",
            "Substitua o link, ou defina GSD_STATE_DIR se o GSD guarda o estado lá."
        )))
    }
}
