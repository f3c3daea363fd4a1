//! GSD's files, reached only by listing folders, so that no link or recorded path leads outside.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::formats::markdown::{Frontmatter, Unclosed};
use crate::formats::moment::Moment;
use crate::formats::{Site, Writing, conflict, dates};
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::id::digest;
use crate::model::outline::{Outline, StaleNote};
use crate::model::phrase::Phrase;
use crate::model::status::{Problem, Trust};
use crate::model::text::{Text, one_line};
use crate::model::time::Time;
use crate::phrase;
use crate::system::env::Env;
use crate::system::files::{self, FileEdit};

const STATE: &str = ".gsd";

pub struct Tree<'a> {
    pub site: Site<'a>,
    /// The project's own folder.
    pub top: Folder,
    /// GSD 2's state, if it has any here.
    pub state: Option<Entry>,
    /// Where that leads, if it is a folder outside in which GSD keeps this project's state.
    external: Option<PathBuf>,
    problems: RefCell<Vec<Problem>>,
    /// The files that have merge-conflict markers, each with the words for that.
    conflicts: RefCell<BTreeMap<String, Phrase>>,
    stale_notes: RefCell<Vec<(Time, StaleNote)>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Relative to the project.
    pub path: String,
    pub is_folder: bool,
    is_link: bool,
}

/// A folder's entries by name. One that is missing has none.
#[derive(Clone, Debug, Default)]
pub struct Folder {
    pub path: String,
    pub entries: Vec<Entry>,
}

impl Entry {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Whether the user means this file by `name`, which is its path or the end of it.
    pub fn is_named(&self, name: &str) -> bool {
        Path::new(&self.path).ends_with(name.trim_start_matches("./")) && name.contains('.')
    }
}

impl Folder {
    /// The exact name first, then any letter case.
    pub fn get(&self, name: &str) -> Option<&Entry> {
        let exact = self.entries.iter().find(|entry| entry.name() == name);
        exact.or_else(|| self.entries.iter().find(|entry| entry.name().eq_ignore_ascii_case(name)))
    }

    pub fn files(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.is_folder)
    }

    pub fn folders(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_folder)
    }

    pub fn join(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}/{name}", self.path) }
    }
}

/// GSD's own folder for settings, which is never a project.
pub fn gsd_home(env: &Env) -> Option<PathBuf> {
    env.path("GSD_HOME").or_else(|| Some(env.home()?.join(".gsd")))
}

impl<'a> Tree<'a> {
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
        // GSD's worktrees lie in its state folder, which serves them unless they have plans of
        // their own and it has no database.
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
        let mut folder = Folder { path, entries: Vec::new() };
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
            Folder { path: entry.path.clone(), entries: Vec::new() }
        }
    }

    pub fn subfolder(&self, parent: &Folder, name: &str) -> Folder {
        let missing = || Folder { path: parent.join(name), entries: Vec::new() };
        parent.get(name).map_or_else(missing, |entry| self.open(entry))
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

    /// As [`text`](Self::text), but None for a file with a conflict, whose two sides would be mixed.
    pub fn merged_text(&self, entry: &Entry) -> Option<String> {
        self.text(entry).filter(|_| !self.conflicts.borrow().contains_key(&entry.path))
    }

    fn note_conflict(&self, path: &str, text: &str) {
        if let Err(error) = conflict::refuse(path, text) {
            self.unusable(path, error.in_full());
            self.conflicts.borrow_mut().insert(path.to_owned(), error.in_full());
        }
    }

    /// We go by other files than `STATE.md`, but GSD and the agent read it.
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

    pub fn moment(&self, entry: &Entry, stated: Option<Time>) -> Moment {
        Moment::of(self.absolute(&entry.path), stated)
    }

    /// When the work that a summary describes was completed.
    pub fn completed(&self, summary: &Entry) -> Moment {
        let text = self.text(summary).unwrap_or_default();
        let front = Frontmatter::of(&text).unwrap_or_default();
        let keys = ["completed_at", "completed", "completed_date"];
        self.moment(summary, keys.iter().find_map(|key| dates::leading(&front.get(key)?)))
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

    /// As [`confined`](Self::confined), for a file to change. A conflict is the user's to resolve.
    fn changeable(&self, path: &str) -> Result<PathBuf> {
        let absolute = self.confined(path)?;
        if let Ok(Some(text)) = files::read_text(&absolute) {
            conflict::refuse(path, &text)?;
        }
        Ok(absolute)
    }

    pub fn write(&self, path: &str, content: impl Into<Vec<u8>>) -> Result<FileEdit> {
        Ok(FileEdit::write(self.changeable(path)?, content))
    }

    pub fn remove(&self, path: &str) -> Result<FileEdit> {
        Ok(FileEdit::remove(self.changeable(path)?))
    }

    /// Edits that move the file at `path`, if there is one, to where GSD does not look.
    pub fn archive(&self, path: &str, state: &Folder) -> Result<Vec<FileEdit>> {
        let absolute = self.changeable(path)?;
        // Text that is not UTF-8 is kept too; the other refusals stand.
        let content = match files::read_text(&absolute) {
            Ok(None) => return Ok(Vec::new()),
            Ok(Some(text)) => text.into_bytes(),
            Err(Error { kind: ErrorKind::Io { .. }, .. }) => fs::read(&absolute).at(&absolute)?,
            Err(error) => return Err(error),
        };
        let name = path.rsplit('/').next().unwrap_or_default().trim_start_matches('.');
        let (day, mark) = (dates::day(self.site.now), digest(&[path.as_bytes(), &content], 8));
        let copy = self.write(&state.join(&format!("archive/{day}-{mark}-{name}")), content)?;
        Ok(vec![copy, FileEdit::remove(absolute)])
    }

    /// Archives each of `paths`, and says so.
    pub fn set_aside(&self, paths: &[&str], state: &Folder) -> Result<Writing> {
        let (mut writing, mut moved) = (Writing::default(), Vec::new());
        for path in paths {
            let edits = self.archive(path, state)?;
            moved.extend((!edits.is_empty()).then_some(*path));
            writing.edits.extend(edits);
        }
        let (moved, archive) = (moved.join(", "), state.join("archive/"));
        writing.notice = (!moved.is_empty())
            .then(|| phrase!("Moved to {archive}: {moved}.", "Movido para {archive}: {moved}."));
        Ok(writing)
    }

    fn report(&self, path: &str, message: Phrase, unreadable: bool) {
        let mut problems = self.problems.borrow_mut();
        if problems.iter().all(|problem| problem.path != path) {
            problems.push(Problem { path: path.to_owned(), message, unreadable });
        }
    }

    pub fn unreadable(&self, path: &str, message: Phrase) {
        self.report(path, message, true);
    }

    /// For a file that must stay where it is, whatever is wrong with it.
    pub fn unusable(&self, path: &str, message: Phrase) {
        self.report(path, message, false);
    }

    pub fn malformed(&self, path: &str, line: usize, cause: &Phrase) {
        self.unreadable(path, phrase!("line {line}:", "linha {line}:").then(cause));
    }

    pub fn stale(&self, path: &str, why: &Phrase) {
        let verdict = phrase!("stale, passed over:", "obsoleto, ignorado:");
        self.report(path, verdict.then(why), false);
    }

    /// Reports a note as [`stale`](Self::stale), and keeps it for the reader to judge too.
    pub fn pass_over(&self, written: Time, note: StaleNote) {
        self.stale(&note.path, &note.why);
        let mut notes = self.stale_notes.borrow_mut();
        if notes.iter().all(|(_, known)| known.path != note.path) {
            let place = notes.partition_point(|(other, _)| *other >= written);
            notes.insert(place, (written, note));
        }
    }

    /// `outline` with the notes that have been passed over, and the conflicts that were met.
    pub fn with_findings(&self, mut outline: Outline) -> Outline {
        outline.stale_notes = self.stale_notes.borrow().iter().map(|it| it.1.clone()).collect();
        for warning in self.conflicts.borrow().values() {
            outline.trust = outline.trust.max(Trust::Partial);
            outline.warnings.push(warning.clone());
        }
        outline
    }

    /// Lowers the trust of `outline` if a plan that it rests on could not be read.
    pub fn doubt(&self, outline: &mut Outline, plan: Option<&Entry>) {
        let is_damaged = |plan: &&Entry| {
            self.problems.borrow().iter().any(|problem| problem.path == plan.path)
                && !self.conflicts.borrow().contains_key(&plan.path)
        };
        if let Some(Entry { path, .. }) = plan.filter(is_damaged) {
            outline.trust = Trust::Partial;
            outline.warnings.push(phrase!(
                "{path} could not be read, so expected files and checks may be missing.",
                "Não foi possível ler {path}; podem faltar arquivos esperados e verificações."
            ));
        }
    }

    pub fn into_problems(self) -> Vec<Problem> {
        self.problems.into_inner()
    }
}

/// Adds `edit`, in place of the removal of a file that was archived to make way for it.
pub fn put(writing: &mut Writing, edit: FileEdit) {
    match writing.edits.iter_mut().find(|earlier| earlier.path == edit.path) {
        Some(earlier) => *earlier = edit,
        None => writing.edits.insert(0, edit),
    }
}
