//! Reading and replacing files so that a crash leaves the old content or the new.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};

use path_clean::PathClean;
use tempfile::{NamedTempFile, TempPath};

use super::flush;
pub use super::identity::{Facts, FileId, Stamp, born_at};
use super::mode::{self, PRIVATE};
use super::os::files as os;
pub use super::os::files::MAKE_PRIVATE;
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::path::ProjectPath;
use crate::{phrase, redact};

/// The largest settings or state file that we read.
pub const STATE_FILE_LIMIT: u64 = 4 * 1024 * 1024;

/// How the name of a file that is not yet in its place begins.
pub const DRAFT: &str = ".rethread-";
/// The same, in the folders that only rethread uses.
pub(super) const OWN_DRAFT: &str = ".tmp";

/// A change to one file, worked out but not yet made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEdit {
    /// Absolute.
    pub path: PathBuf,
    /// None removes the file.
    pub content: Option<Vec<u8>>,
}

impl FileEdit {
    pub fn write(path: PathBuf, content: impl Into<Vec<u8>>) -> Self {
        Self { path, content: Some(content.into()) }
    }

    pub fn remove(path: PathBuf) -> Self {
        Self { path, content: None }
    }

    /// Keeps the file's mode. A symbolic link stays, and its target is what is replaced.
    pub fn apply(&self) -> Result<()> {
        self.apply_via(None)
    }

    /// As [`apply`](Self::apply), with the draft made in `drafts`.
    pub fn apply_via(&self, drafts: Option<&Path>) -> Result<()> {
        let Some(content) = &self.content else {
            return absent_is_none(fs::remove_file(&self.path)).at(&self.path).map(drop);
        };
        let target = os::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let mode = fs::metadata(&target).ok().map(|metadata| mode::of(&metadata));
        replace_via(drafts, &target, content, mode)
    }
}

/// Puts `content` at `path` in one step, synced to disk, where only its owner may read it.
pub fn replace_private(path: &Path, content: &[u8]) -> Result<()> {
    replace_via(None, path, content, Some(PRIVATE))
}

/// Puts `content` at `path` in one step, synced to disk. With no `mode` the umask decides.
/// The draft is made in `drafts` if possible, so that a kill leaves none beside `path`.
pub fn replace_via(
    drafts: Option<&Path>,
    path: &Path,
    content: &[u8],
    mode: Option<u32>,
) -> Result<()> {
    put(drafts, path, |folder| {
        let mut draft = draft_with(folder, DRAFT, mode.unwrap_or(0o666))?;
        os::take_after(draft.as_file(), path, mode)?;
        draft.as_file_mut().write_all(content)?;
        flush::content(draft.as_file())?;
        Ok(draft.into_temp_path())
    })
}

/// Puts a symbolic link at `path` in one step.
pub fn replace_with_link(drafts: Option<&Path>, path: &Path, target: &[u8]) -> Result<()> {
    put(drafts, path, |folder| {
        let make = |draft: &Path| os::make_link(target, draft);
        Ok(tempfile::Builder::new().prefix(DRAFT).make_in(folder, make)?.into_temp_path())
    })
}

/// Has `draft` make a temporary file, in `drafts` or else beside `path`, and renames it to `path`.
fn put(
    drafts: Option<&Path>,
    path: &Path,
    draft: impl Fn(&Path) -> io::Result<TempPath>,
) -> Result<()> {
    use io::ErrorKind::{CrossesDevices, NotFound, PermissionDenied, ReadOnlyFilesystem};
    let folder = path.parent().unwrap_or(Path::new("."));
    let via = |drafts: &Path| rename_draft(draft(drafts)?, path);
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        folder_for_drafts(drafts).map_or(Err(NotFound.into()), via).or_else(
            |error: io::Error| match error.kind() {
                CrossesDevices | NotFound | PermissionDenied | ReadOnlyFilesystem => via(folder),
                _ => Err(error),
            },
        )?;
        flush::folder(folder)
    };
    write().at(path)
}

/// `drafts`, unless a file that is made there would not be like one made in its own folder.
pub(super) fn folder_for_drafts(drafts: Option<&Path>) -> Option<&Path> {
    drafts.filter(|_| os::DRAFTS_MAY_MOVE)
}

/// A private file in `folder`, which is removed again unless it is given to [`keep_as`].
pub fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    draft_with(folder, OWN_DRAFT, PRIVATE)
}

/// Whether `path` is named as our temporary files are.
pub fn is_draft(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(OWN_DRAFT) || name.starts_with(DRAFT)
}

/// `tempfile`'s own way to make one marks it as temporary on Windows, which delays its writing.
fn draft_with(folder: &Path, prefix: &str, mode: u32) -> io::Result<NamedTempFile> {
    let make = |path: &Path| os::options_with(mode).write(true).create_new(true).open(path);
    tempfile::Builder::new().prefix(prefix).make_in(folder, make)
}

/// Renames `draft` to `path`, even over a file that is open. It does not wait for the disk.
pub fn keep_as(draft: NamedTempFile, path: &Path) -> io::Result<File> {
    let (file, draft) = draft.into_parts();
    rename_draft(draft, path).map(|()| file)
}

fn rename_draft(mut draft: TempPath, path: &Path) -> io::Result<()> {
    os::rename(&draft, path).map(|()| draft.disable_cleanup(true))
}

/// Whether others than its owner may enter `folder`, on a file system that could keep them out.
pub fn is_open_to_others(folder: &Path) -> bool {
    folder.is_symlink() || os::is_open_to_others(folder)
}

/// Removes the folders between `root` and the removed file `path` that it leaves empty, as git
/// does.
pub fn remove_empty_folders(path: &Path, root: &Path) {
    let folders = path.ancestors().skip(1).take_while(|it| it.starts_with(root) && *it != root);
    folders.take_while(|folder| fs::remove_dir(folder).is_ok()).for_each(drop);
}

/// Reads from `offset` into `bytes`, and says how many it read. That is 0 at the end of the file.
pub fn read_from(mut file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.read(bytes))
}

/// Fills `bytes` from `offset` on, or fails if the file ends sooner.
pub fn fill_from(mut file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(bytes))
}

/// Cuts `file` to `length`, also if it is open only for appending.
pub fn shorten(file: &File, length: u64) -> io::Result<()> {
    os::shorten(file, length)
}

/// Sets the modification time of the file at `path` to now.
pub fn touch(path: &Path) -> io::Result<()> {
    os::touch(path)
}

/// What is in `folder`; nothing if it cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Removes the file or the whole folder at `path`, if there is one.
pub fn remove_all(path: &Path) -> Result<()> {
    let is_folder = fs::symlink_metadata(path).is_ok_and(|it| it.is_dir());
    let removed = if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    absent_is_none(removed).at(path).map(drop)
}

/// Options for a file that only its owner may read.
pub fn private() -> fs::OpenOptions {
    let mut options = os::options_with(PRIVATE);
    options.read(true).create(true);
    options
}

/// Opens a file that another program may be holding for a moment.
pub fn open(options: &fs::OpenOptions, path: &Path) -> io::Result<File> {
    os::open(options, path)
}

/// Makes a folder that only its owner may enter, if it is not there. Its parent must be.
pub fn make_private_folder(path: &Path) -> Result<()> {
    match os::make_private_folder(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        result => result.at(path),
    }
}

/// A settings or state file's text, exactly as stored, or None if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let Some(metadata) = absent_is_none(fs::metadata(path)).at(path)? else { return Ok(None) };
    if !metadata.is_file() {
        return Err(Error::malformed(path, None, "not a regular file"));
    }
    if metadata.len() > STATE_FILE_LIMIT {
        let (shown, limit) = (path.display(), STATE_FILE_LIMIT >> 20);
        let message = phrase!(
            "{shown} is larger than the limit of {limit} MiB",
            "{shown} passa do limite de {limit} MiB"
        );
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    let mut text = String::new();
    File::open(path).and_then(|mut file| file.read_to_string(&mut text)).at(path)?;
    Ok(Some(text))
}

pub fn absent_is_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}

/// `path` with the links in the part of it that exists followed, and `.` and `..` worked out.
pub fn resolve(path: &Path) -> PathBuf {
    let existing = path.ancestors().find_map(|ancestor| {
        Some((os::canonicalize(ancestor).ok()?, path.strip_prefix(ancestor).ok()?))
    });
    let whole = existing.map_or_else(|| path.clean(), |(known, rest)| known.join(rest).clean());
    super::volume::as_git_spells(whole)
}

/// As [`resolve`], without looking again at `root`, which is resolved. A transcript may name a
/// hundred thousand paths.
pub fn resolve_under(root: &Path, path: &Path) -> PathBuf {
    // On other systems, resolving also corrects the letter case, so it cannot be skipped.
    let Some(rest) = path.strip_prefix(root).ok().filter(|_| cfg!(target_os = "linux")) else {
        return resolve(path);
    };
    let (mut plain, mut exists) = (root.to_owned(), true);
    for component in rest.components() {
        plain.push(component);
        let is_link = exists.then(|| Some(plain.symlink_metadata().ok()?.is_symlink())).flatten();
        if is_link == Some(true) || !matches!(component, Component::Normal(_)) {
            return resolve(path);
        }
        exists = is_link.is_some();
    }
    plain
}

/// `path` relative to the resolved folder `root`, unless it leads out of it or into `.git`, or
/// has a secret in its name, which must not be recorded.
/// A relative `path` starts at `root`.
pub fn inside(root: &Path, path: &Path) -> Option<ProjectPath> {
    let relative = ProjectPath::of(root, &resolve_under(root, &root.join(path)))?;
    let in_git = relative.split('/').any(|name| name.eq_ignore_ascii_case(".git"));
    (!in_git && !redact::holds_secret(&relative)).then_some(relative)
}

/// Whether `path` leads to the place that it names: no link or `..` in it leads anywhere else.
pub fn is_direct(root: &Path, path: &ProjectPath) -> bool {
    inside(root, &path.under(root)).as_ref() == Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::symlink;

    #[test]
    fn no_spelling_of_a_path_leaves_the_root() {
        let scratch = tempfile::tempdir().unwrap();
        let root = resolve(&scratch.path().join("root"));
        fs::create_dir(&root).unwrap();
        symlink(scratch.path(), root.join("out")).unwrap();
        for path in ["../x", "new/../../x", "/etc/passwd", "out/x", ".git/config", "a/.GIT/x"] {
            assert_eq!(inside(&root, Path::new(path)), None, "{path}");
        }
        assert_eq!(inside(&root, Path::new("./a/../b/c")).as_deref(), Some("b/c"));
    }

    #[test]
    fn the_short_way_to_resolve_agrees_with_the_long() {
        let scratch = tempfile::tempdir().unwrap();
        let root = resolve(&scratch.path().join("root"));
        fs::create_dir_all(root.join("folder")).unwrap();
        fs::write(root.join("file"), "").unwrap();
        symlink(scratch.path(), root.join("out")).unwrap();
        symlink("../file", root.join("folder/link")).unwrap();
        symlink("nowhere", root.join("dangling")).unwrap();
        let names = ["folder", "file", "out", "link", "dangling", "new", "root", ".", "..", ""];
        let longer = |path: PathBuf| names.map(|name| path.join(name));
        for path in longer(root.clone()).into_iter().flat_map(longer).flat_map(longer) {
            assert_eq!(resolve_under(&root, &path).as_os_str(), resolve(&path), "{path:?}");
        }
    }

    #[test]
    fn an_edit_keeps_the_mode_and_the_link() {
        let scratch = tempfile::tempdir().unwrap();
        let (target, link) = (scratch.path().join("target"), scratch.path().join("link"));
        let mode = if cfg!(windows) { 0o444 } else { 0o640 };
        replace_via(None, &target, b"old", Some(mode)).unwrap();
        symlink(&target, &link).unwrap();
        FileEdit::write(link.clone(), "new").apply().unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&target).unwrap(), b"new");
        assert_eq!(Stamp::of(&target).unwrap().mode, mode);
    }
}
