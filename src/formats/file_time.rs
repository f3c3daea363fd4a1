//! Which of two state files is the later: by their dates, and where those cannot tell, by git and
//! the disk.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::Duration;

use super::dates;
use crate::git::Repo;
use crate::model::time::Time;
use crate::system::files;

/// Files of one checkout or copy are this close in age.
const COPY_TIME: Duration = Duration::from_secs(60);

/// When a file says it was written, and when the disk says so.
#[derive(Clone, Debug, Default)]
pub struct FileTime {
    pub stated: Option<Time>,
    pub modified: Time,
    file: PathBuf,
    written: OnceCell<Time>,
}

impl FileTime {
    pub fn of(file: PathBuf, stated: Option<Time>) -> Self {
        let modified = file.metadata().and_then(|it| it.modified()).map(Time::from);
        Self { stated, modified: modified.unwrap_or_default(), file, written: OnceCell::new() }
    }

    /// The stated time. The modification time stands in where none is stated, or where the stated
    /// one is only a day and the file was modified on that day.
    pub fn time(&self) -> Time {
        let is_exact = |at: &Time| !dates::is_day(*at) || !dates::may_coincide(*at, self.modified);
        self.stated.filter(is_exact).unwrap_or(self.modified)
    }

    /// When the content was written. A checkout resets the modification time, so the last commit of
    /// the file counts if it is earlier.
    pub fn written(&self) -> Time {
        *self.written.get_or_init(|| {
            let file = files::resolve(&self.file);
            let committed = Repo::discover(&file).committed_at(&file);
            committed.map_or(self.modified, |at| at.min(self.modified))
        })
    }

    /// Whether both are dated, but too coarsely to tell which came first.
    pub fn ties_with(&self, other: &FileTime) -> bool {
        self.stated.zip(other.stated).is_some_and(|(a, b)| dates::may_coincide(a, b))
    }

    /// How much later than `other` it is. Zero if it is not.
    pub fn since(&self, other: &FileTime) -> Duration {
        let time = |it: &FileTime| {
            it.stated.filter(|_| !self.ties_with(other)).unwrap_or_else(|| it.written())
        };
        time(self).since(time(other))
    }

    /// Whether it is later than `other` by more than a copy of the two could explain.
    pub fn is_after(&self, other: &FileTime) -> bool {
        match self.stated.zip(other.stated) {
            // If the file was changed on another day than it states, the disk cannot tell the hour.
            Some((this, _)) if self.ties_with(other) => {
                let is_telling = !dates::is_day(this) || dates::may_coincide(this, self.written());
                is_telling && self.since(other) > COPY_TIME
            }
            Some((this, that)) => this > that,
            None => self.modified.since(other.modified) > COPY_TIME,
        }
    }
}

/// Those that are as late as each other keep their order, and those with no time come last.
pub fn latest_first<T>(items: Vec<T>, time_of: impl Fn(&T) -> Option<&FileTime>) -> Vec<T> {
    // Dates of mixed precision have no total order, and `sort_by` may panic without one.
    let mut sorted: Vec<T> = Vec::new();
    for item in items {
        let stays_ahead = |other: &T| match (time_of(&item), time_of(other)) {
            (Some(own), Some(other)) => own.since(other).is_zero(),
            (own, _) => own.is_none(),
        };
        let place = sorted.partition_point(stays_ahead);
        sorted.insert(place, item);
    }
    sorted
}
