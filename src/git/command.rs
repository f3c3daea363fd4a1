//! Builds and runs every git command.

use std::process::{Command, Stdio};

use super::Repo;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::text::Text;
use crate::phrase;

/// Set when we are run from one of git's own hooks, and would point git at something else.
const INHERITED: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

impl Repo {
    /// A git command that takes no optional lock, so the user's own git never meets one of ours.
    pub(super) fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(&self.root).stdin(Stdio::null()).arg("--no-optional-locks");
        for name in INHERITED {
            git.env_remove(name);
        }
        git
    }

    /// What git prints for `arguments`, in which paths are taken literally.
    pub(super) fn read(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        run(self.git().env("LC_ALL", "C").arg("--literal-pathspecs").args(arguments))
    }
}

pub(super) fn run(git: &mut Command) -> Result<Vec<u8>> {
    let verb = git.get_args().find(|argument| {
        let argument = argument.as_encoded_bytes();
        !argument.starts_with(b"-") && !argument.contains(&b'=')
    });
    let verb = verb.unwrap_or_default().to_string_lossy().into_owned();
    let cause = match git.output() {
        Ok(output) if output.status.success() => return Ok(output.stdout),
        Ok(output) => {
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
        }
        Err(error) => error.to_string(),
    };
    let cause = Text::short(&cause);
    Err(Error::new(
        ErrorKind::Git,
        phrase!("git {verb} failed: {cause}", "git {verb} falhou: {cause}"),
    ))
}

/// The fields of output written with `-z`. Names that are not UTF-8 are left out.
pub(super) fn fields(output: &[u8]) -> impl Iterator<Item = &str> {
    output
        .split(|byte| *byte == 0)
        .filter_map(|field| str::from_utf8(field).ok())
        .filter(|it| !it.is_empty())
}
