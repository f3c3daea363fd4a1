//! The user's own copy of our executable, which hooks run when the installed one is borrowed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use sha2::{Digest, Sha256};

use super::installation::{NAME, on_path, running};
use crate::model::error::{AtPath, Result};
use crate::system::env::Env;
use crate::system::files::{self, DRAFT, FileEdit, entries, read_text, remove_all, resolve};
use crate::system::flush;
use crate::system::program::spawn_apart;

/// No shell or settings format escapes this name, so a file that holds it names the copy.
const FOLDER: &str = "rethread-for-hooks";
const VERSION_FILE: &str = "version";
/// Holds a note for each settings file that was made to name the copy.
const CALLERS: &str = "callers";
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub struct HookCopy {
    pub folder: PathBuf,
}

impl HookCopy {
    /// Where the copy belongs, whether or not it has been made.
    pub fn of(env: &Env) -> Option<Self> {
        let variable = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_DATA_HOME" };
        let data = env.path(variable).filter(|it| it.is_absolute());
        let data = data.or_else(|| Some(env.home()?.join(".local").join("share")))?;
        data.is_absolute().then(|| Self { folder: data.join(FOLDER) })
    }

    /// The copy, if that is what `binary` is.
    pub fn at(binary: &Path, env: &Env) -> Option<Self> {
        let folder = binary.parent().filter(|folder| folder.ends_with(FOLDER))?;
        Self::of(env).filter(|copy| resolve(&copy.folder) == resolve(folder))
    }

    pub fn binary(&self) -> PathBuf {
        self.folder.join(NAME)
    }

    pub fn version(&self) -> Option<String> {
        Some(read_text(&self.folder.join(VERSION_FILE)).ok()??.trim().to_owned())
    }

    /// Whether it holds the same bytes as the running executable.
    pub fn is_this_build(&self) -> bool {
        let ours = running().ok().and_then(|path| fs::read(path).ok());
        ours.is_some() && ours == fs::read(self.binary()).ok()
    }

    /// Makes it a copy of the running executable.
    pub fn make(&self) -> Result<()> {
        fs::create_dir_all(self.folder.parent().unwrap_or(&self.folder)).at(&self.folder)?;
        files::make_private_folder(&self.folder)?;
        if !self.is_this_build() {
            self.replace_with(&running()?).at(&self.binary())?;
        }
        // The version is written last, so that an update which was cut off is made again.
        FileEdit::write(self.folder.join(VERSION_FILE), format!("{VERSION}\n")).apply()
    }

    /// Brings an older copy up to the running version. A newer one stays, or two installations
    /// would take turns at it.
    pub fn update(&self) -> Result<()> {
        match self.version() {
            Some(version) if is_older(&version, VERSION) => self.make(),
            _ => Ok(()),
        }
    }

    /// If this process runs from the copy, starts the installed `rethread` and does not wait for
    /// it. Should an upgrade have made that one newer, it then [updates](Self::update) the copy.
    pub fn invite_update(env: &Env) {
        let Some(copy) = running().ok().and_then(|path| Self::at(&path, env)) else { return };
        let Some(installed) = on_path(env) else { return };
        let mut command = Command::new(installed);
        command.arg("--version").current_dir(&copy.folder);
        spawn_apart(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null())).ok();
    }

    /// Whether a settings file with this `content` names the copy.
    pub fn is_named_in(content: &[u8]) -> bool {
        memchr::memmem::find(content, FOLDER.as_bytes()).is_some()
    }

    /// The settings files that were made to name the copy, in all projects.
    pub fn callers(&self) -> Vec<PathBuf> {
        let notes = entries(&self.folder.join(CALLERS));
        let mut files: Vec<_> =
            notes.filter_map(|note| Some(PathBuf::from(read_text(&note).ok()??))).collect();
        files.sort();
        files
    }

    pub fn add_caller(&self, file: &Path) -> Result<()> {
        FileEdit::write(self.note_of(file), file.to_string_lossy().into_owned()).apply()
    }

    pub fn drop_caller(&self, file: &Path) -> Result<()> {
        remove_all(&self.note_of(file))
    }

    fn note_of(&self, file: &Path) -> PathBuf {
        let digest = Sha256::digest(file.to_string_lossy().as_bytes());
        self.folder.join(CALLERS).join(hex::encode(&digest[..8]))
    }

    /// A hook that starts meanwhile runs the old file or the new, and never half of one.
    fn replace_with(&self, source: &Path) -> io::Result<()> {
        let mut draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(&self.folder)?;
        let mut source = File::open(source)?;
        io::copy(&mut source, draft.as_file_mut())?;
        draft.as_file().set_permissions(source.metadata()?.permissions())?;
        flush::content(draft.as_file())?;
        let (binary, retired) = (self.binary(), self.folder.join("retired"));
        remove_all(&retired).ok();
        let Err(refused) = draft.into_temp_path().persist(&binary) else { return Ok(()) };
        // Windows does not let a running executable be replaced, but lets it be renamed. The next
        // update removes it, if it has ended by then.
        fs::create_dir_all(&retired)?;
        let aside = retired.join(refused.path.file_name().unwrap_or_default());
        fs::rename(&binary, &aside).map_err(|_| refused.error)?;
        refused.path.persist(&binary).map_err(|failed| {
            fs::rename(&aside, &binary).ok();
            failed.error
        })
    }
}

/// Releases are numbered `X.Y.Z`. Any other version is neither older nor newer.
fn is_older(one: &str, other: &str) -> bool {
    let numbers = |version: &str| -> Option<Vec<u64>> {
        version.split('.').map(|number| number.parse().ok()).collect()
    };
    numbers(one).zip(numbers(other)).is_some_and(|(one, other)| one < other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        assert!(is_older("0.9.0", "0.10.0"));
        for (one, other) in [("0.10.0", "0.9.0"), ("1.0.0", "1.0.0"), ("0.1.0", "0.2.0-dev")] {
            assert!(!is_older(one, other), "{one} {other}");
        }
    }
}
