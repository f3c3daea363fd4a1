//! What we have sent to agents, and briefs that are on their way to one.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use super::{Store, is_older};
use crate::model::error::{AtPath, Result};
use crate::model::time::Time;
use crate::system::{self, access, files};

const BRIEFS: &str = "briefs";
/// The file that lists what we sent, as one digest on each line. It holds no recorded text.
const SENT: &str = "sent";

impl Store {
    pub fn note_sent(&self, name: &str) -> Result<()> {
        if self.was_sent(name) {
            return Ok(());
        }
        let path = self.folder.join(SENT);
        let mut list = self.open_replaceable(&path, files::private().append(true))?;
        list.write_all(format!("{name}\n").as_bytes()).at(&path)
    }

    pub fn was_sent(&self, name: &str) -> bool {
        let list = fs::read(self.folder.join(SENT)).unwrap_or_default();
        memchr::memmem::find(&list, name.as_bytes()).is_some()
    }

    /// Keeps `text` in a private file, until it is taken or dropped.
    pub fn keep_brief(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.brief_path(name);
        let folder = self.folder.join(BRIEFS);
        if access::is_denied(&folder) {
            // Another user's folder cannot be removed, but it can be moved out of the way.
            fs::rename(&folder, folder.with_extension(system::now().0.to_string())).at(&folder)?;
        }
        files::make_private_folder(&folder)?;
        let mut file = self.open_replaceable(&path, files::private().write(true).truncate(true))?;
        file.write_all(text.as_bytes()).at(&path).map(|()| path)
    }

    /// Reads what was kept under `name`, and removes it. What cannot be removed is not given, as it
    /// would be given again and again.
    pub fn take_brief(&self, name: &str) -> Option<String> {
        let path = self.brief_path(name);
        fs::read_to_string(&path).ok().filter(|_| files::remove_all(&path).is_ok())
    }

    /// Fails if the disk is too full to keep a brief of `bytes`.
    pub fn check_room_for(&self, bytes: usize) -> Result<()> {
        match access::free_bytes(&self.folder) {
            Some(free) if free < bytes as u64 => {
                Err(io::ErrorKind::StorageFull.into()).at(&self.folder)
            }
            _ => Ok(()),
        }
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
