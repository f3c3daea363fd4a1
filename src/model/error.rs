//! The library's error: a kind for programs, a message and a next step for people.

use std::io;
use std::path::{Path, PathBuf};

use super::id::TaskId;
use super::phrase::Phrase;
use crate::{phrase, redact};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: Box<Phrase>,
    /// What to do about it.
    pub hint: Option<Box<Phrase>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system refused to read or write `path`.
    Io { path: PathBuf, cause: io::ErrorKind },
    /// `path` cannot be parsed. It was left as it is.
    Malformed { path: PathBuf, line: Option<usize> },
    /// Input past a stated limit.
    TooLarge,
    /// Stored by a later release.
    NewerFormat,
    /// A git command failed.
    Git,
    /// A host is missing, or sent what we cannot use.
    Host,
    /// No such task, file or version.
    NotFound,
    /// Several tasks fit, best first.
    Ambiguous { candidates: Vec<TaskId> },
    /// A live session is working on the task.
    Running,
    /// Only the user can allow this.
    NeedsConsent,
    /// A check failed, or an expected file is missing.
    Unverified,
    /// The request makes no sense as things stand.
    Refused,
    /// The arguments contradict each other or lack a value.
    Usage,
}

impl Error {
    /// The message is masked, as it may quote any input.
    pub fn new(kind: ErrorKind, message: Phrase) -> Self {
        let [english, portuguese] =
            [message.english, message.portuguese].map(|it| redact::mask(&it).into_owned());
        Self { kind, message: Box::new(Phrase { english, portuguese }), hint: None }
    }

    pub fn hint(self, hint: Phrase) -> Self {
        Self { hint: Some(Box::new(hint)), ..self }
    }

    pub fn malformed(path: &Path, line: Option<usize>, detail: &str) -> Self {
        let place = match line {
            Some(line) => format!("{}:{line}", path.display()),
            None => path.display().to_string(),
        };
        Self::new(
            ErrorKind::Malformed { path: path.to_owned(), line },
            phrase!("{place} cannot be parsed: {detail}", "não foi possível ler {place}: {detail}"),
        )
    }

    pub fn is_read_only(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        matches!(self.kind, ErrorKind::Io { cause: PermissionDenied | ReadOnlyFilesystem, .. })
    }

    pub fn is_disk_full(&self) -> bool {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        matches!(self.kind, ErrorKind::Io { cause: StorageFull | QuotaExceeded, .. })
    }

    /// The message and then the hint.
    pub fn in_full(&self) -> Phrase {
        let (english, portuguese) = (&self.message.english, &self.message.portuguese);
        match &self.hint {
            Some(hint) => phrase!("{english}.", "{portuguese}.").then(hint),
            None => (*self.message).clone(),
        }
    }
}

/// Names the file that an I/O error is about.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let shown = path.display();
            Error::new(
                ErrorKind::Io { path: path.to_owned(), cause: cause.kind() },
                phrase!("{shown}: {cause}", "{shown}: {cause}"),
            )
        })
    }
}

/// What any command prints when it fails.
#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Failure<'a> {
    pub error: &'a Phrase,
    /// What to do about it.
    pub hint: Option<&'a Phrase>,
}

impl<'a> From<&'a Error> for Failure<'a> {
    fn from(error: &'a Error) -> Self {
        Self { error: &error.message, hint: error.hint.as_deref() }
    }
}
