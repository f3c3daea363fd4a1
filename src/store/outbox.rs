//! What we have sent to agents, and briefs that are on their way to one.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use super::{Store, is_older};
use crate::model::error::{AtPath, Result};
use crate::model::time::Time;
use crate::system::files::{self, absent_is_none};

const BRIEFS: &str = "briefs";
/// Has a digest on each line, and so no recorded text.
const SENT: &str = "sent";

impl Store {
    pub fn note_sent(&self, name: &str) -> Result<()> {
        if self.was_sent(name) {
            return Ok(());
        }
        let path = self.folder.join(SENT);
        let mut list = self.open_private(&path, files::private().append(true))?;
        list.write_all(format!("{name}\n").as_bytes()).at(&path)
    }

    pub fn was_sent(&self, name: &str) -> bool {
        let list = fs::read(self.folder.join(SENT)).unwrap_or_default();
        memchr::memmem::find(&list, name.as_bytes()).is_some()
    }

    /// Keeps `text` in a private file, until it is taken or dropped.
    pub fn keep_brief(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.brief_path(name);
        files::make_private_folder(&self.folder.join(BRIEFS))?;
        let mut file = self.open_private(&path, files::private().write(true).truncate(true))?;
        file.write_all(text.as_bytes()).at(&path).map(|()| path)
    }

    /// Reads what was kept under `name`, and removes it.
    pub fn take_brief(&self, name: &str) -> Result<Option<String>> {
        let path = self.brief_path(name);
        let Some(text) = absent_is_none(fs::read(&path)).at(&path)? else { return Ok(None) };
        files::remove_all(&path).map(|()| String::from_utf8(text).ok())
    }

    /// Removes the briefs that were kept before `cutoff`.
    pub fn drop_briefs(&self, cutoff: Time) -> Result<()> {
        let mut old = self.files_in(BRIEFS).filter(|path| is_older(path, cutoff));
        old.try_for_each(|path| files::remove_all(&path))
    }

    fn brief_path(&self, name: &str) -> PathBuf {
        self.folder.join(BRIEFS).join(name)
    }
}
