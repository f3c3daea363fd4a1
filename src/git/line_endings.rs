//! Where git stores a file with other line endings than it has on disk, as is usual on Windows.

use std::io::{Seek, Write};

use super::Repo;
use super::command::run;
use crate::model::id::BlobId;
use crate::model::line_endings::to_lf;
use crate::model::path::ProjectPath;
use crate::model::version::Version;

impl Repo {
    /// Whether git writes the text at `path` with CRLF, and stores it with LF.
    pub fn checks_out_crlf(&self, path: &ProjectPath) -> bool {
        // A file that was committed with CRLF is not converted.
        let is_stored_with_lf = || {
            self.read(&["ls-files", "--eol", "--", path]).is_ok_and(|listed| {
                !listed.starts_with(b"i/crlf") && !listed.starts_with(b"i/mixed")
            })
        };
        self.has_git()
            && self.checked_out(path, b"a\n").is_some_and(|it| it == b"a\r\n")
            && is_stored_with_lf()
    }

    /// The hash that the `live` file at `path` has with git's line endings, if those differ.
    pub fn hash_as_in_git(&self, path: &ProjectPath, live: &Version) -> Option<BlobId> {
        let Version::File { .. } = live else { return None };
        let content = to_lf(&std::fs::read(path.under(&self.root)).ok()?)?;
        self.checks_out_crlf(path).then(|| BlobId::of(&content))
    }

    /// What a checkout would make of `content` at `path`. Several settings and attributes decide
    /// that, so git is asked to do it, on an object outside the user's repository.
    fn checked_out(&self, path: &ProjectPath, content: &[u8]) -> Option<Vec<u8>> {
        let (objects, mut input) = (tempfile::tempdir().ok()?, tempfile::tempfile().ok()?);
        input.write_all(content).and_then(|()| input.rewind()).ok()?;
        let git = || {
            let mut git = self.git();
            git.env("GIT_OBJECT_DIRECTORY", objects.path());
            git
        };
        let object = run(git().args(["hash-object", "-w", "--stdin"]).stdin(input)).ok()?;
        let object = str::from_utf8(&object).ok()?.trim();
        run(git().args(["cat-file", "--filters", &format!("--path={path}"), object])).ok()
    }
}
