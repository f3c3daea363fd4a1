//! The files that users attach to their messages, named by their content. They stay local.

use super::Store;
use crate::model::error::Result;
use crate::model::id::BlobId;
use crate::system::files::{self, Stamp};

pub(super) const FOLDER: &str = "attachments";

impl Store {
    /// The path in the store that an attachment with this content has.
    pub fn attachment_name(content: &[u8], extension: &str) -> String {
        format!("{FOLDER}/{}.{extension}", BlobId::of(content).as_str())
    }

    /// Keeps `content` under the `name` that [`Store::attachment_name`] gave it.
    pub fn keep_attachment(&self, name: &str, content: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        let is_whole = Stamp::of(&path).is_some_and(|stamp| stamp.bytes == content.len() as u64);
        // A fresh modification time keeps a sweep from removing the file before it is recorded.
        if is_whole && files::touch(&path).is_ok() {
            return Ok(());
        }
        files::make_private_folder(&self.folder.join(FOLDER))?;
        files::replace_private(&path, content)
    }
}
