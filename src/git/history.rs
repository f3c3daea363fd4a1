//! Commits: what lies between two of them, what a file held in one, and making one.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::command::{fields, run};
use super::{Repo, is_commit_id};
use crate::model::error::Result;
use crate::model::path::ProjectPath;
use crate::model::text::Text;
use crate::model::time::Time;

/// We stop counting commits here.
const MOST_COMMITS: &str = "--max-count=1000";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Commit {
    pub id: String,
    pub author: Text,
    pub subject: Text,
    /// When it was committed, to the second.
    #[serde(skip)]
    pub at: Time,
}

/// How HEAD differs from an earlier commit. Newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Divergence {
    pub gained: Vec<Commit>,
    pub lost: Vec<Commit>,
}

/// All that git records of a file besides its content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileKind {
    #[default]
    Plain,
    Executable,
    Link,
}

impl Commit {
    pub fn short_id(&self) -> &str {
        self.id.get(..8).unwrap_or(&self.id)
    }
}

impl Repo {
    /// None if the repository no longer has `old`.
    pub fn divergence(&self, old: &str) -> Option<Divergence> {
        is_commit_id(old).then(|| self.log(&["--left-right", &format!("{old}...HEAD")]).ok())?
    }

    /// For a task that recorded no commit: all since `time`, or simply all.
    pub fn commits_since(&self, time: Option<Time>) -> Divergence {
        let since = time.map(|time| format!("--since={time}"));
        let arguments: Vec<&str> = since.as_deref().into_iter().chain(["HEAD"]).collect();
        self.log(&arguments).unwrap_or_default()
    }

    /// Those of `ids` that the repository has, in that order.
    pub fn commits(&self, ids: &[String]) -> Vec<Commit> {
        let ids: Vec<&str> = ids.iter().map(String::as_str).filter(|id| is_commit_id(id)).collect();
        if ids.is_empty() {
            return Vec::new();
        }
        let listed = self.log(&[&["--no-walk=unsorted", "--ignore-missing"], &ids[..]].concat());
        listed.unwrap_or_default().gained
    }

    /// The commits behind HEAD that were made in one of `times`, oldest first.
    pub fn commits_during(&self, times: &[(Time, Time)]) -> Vec<Commit> {
        let to_the_second = |time: Time| Time(time.0 - time.0.rem_euclid(1_000_000));
        let (Some((first, _)), Some((_, last))) = (times.first(), times.last()) else {
            return Vec::new();
        };
        let range = [format!("--since={}", to_the_second(*first)), format!("--until={last}")];
        let mut commits = self.log(&[&range[0], &range[1], "HEAD"]).unwrap_or_default().gained;
        commits.retain(|it| {
            times.iter().any(|(from, to)| (to_the_second(*from)..=*to).contains(&it.at))
        });
        commits.reverse();
        commits
    }

    /// Those of `commits` that no remote's branch holds, as far as this clone knows.
    pub fn unpushed(&self, commits: &[Commit]) -> Option<Vec<String>> {
        let ids: Vec<&str> = commits.iter().map(|commit| commit.id.as_str()).collect();
        let since = format!("--max-age={}", commits.iter().map(|it| it.at).min()?.0 / 1_000_000);
        let listed =
            self.read(&[&["rev-list", &since], &ids[..], &["--not", "--remotes", "--"]].concat());
        let listed = String::from_utf8(listed.ok()?).ok()?;
        Some(listed.lines().filter(|id| ids.contains(id)).map(str::to_owned).collect())
    }

    /// How many commits HEAD has that its upstream lacks, and the other way round.
    pub fn ahead_and_behind(&self) -> Option<(usize, usize)> {
        let counts =
            self.read(&["rev-list", "--left-right", "--count", "HEAD...@{upstream}", "--"]);
        let counts = String::from_utf8(counts.ok()?).ok()?;
        let (ahead, behind) = counts.trim().split_once('\t')?;
        Some((ahead.parse().ok()?, behind.parse().ok()?))
    }

    /// What kind of file `path` is in `commit`, and its content as the working tree had it, as far
    /// as git can tell. Otherwise it is as a checkout would write it.
    pub fn file_in(&self, commit: &str, path: &ProjectPath) -> Result<Option<(FileKind, Vec<u8>)>> {
        let listing = self.read(&["ls-tree", "-lz", "--end-of-options", commit, "--", path])?;
        let entry = fields(&listing).next().unwrap_or_default();
        let [mode, "blob", object, size, ..] = Vec::from_iter(entry.split_ascii_whitespace())[..]
        else {
            return Ok(None);
        };
        let mut content =
            self.read(&["cat-file", "--filters", &format!("--path={path}"), object])?;
        if content.len().to_string() != size && self.was_in_tree_as_stored(path, object, size) {
            content = self.read(&["cat-file", "blob", object])?;
        }
        let kind = match mode {
            "120000" => FileKind::Link,
            "100755" => FileKind::Executable,
            _ => FileKind::Plain,
        };
        Ok(Some((kind, content)))
    }

    /// Under `core.autocrlf` a checkout writes CRLF, but a file that was committed with LF keeps
    /// LF. The index shows which it was, by the size that it last saw the file have.
    fn was_in_tree_as_stored(&self, path: &ProjectPath, object: &str, size: &str) -> bool {
        let listed = self.read(&["ls-files", "--stage", "--debug", "--", path]).unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        listed.contains(object) && listed.contains(&format!(" size: {size}\t"))
    }

    /// When `file` was last committed, unless it has changed since.
    pub fn committed_at(&self, file: &Path) -> Option<Time> {
        let path = &ProjectPath::of_any(&self.root, file);
        if !self.has_git() || self.is_uncommitted(path).ok()? {
            return None;
        }
        let last = ["log", "--no-show-signature", "--max-count=1", "--format=%at", "--", path];
        let seconds: i64 = String::from_utf8(self.read(&last).ok()?).ok()?.trim().parse().ok()?;
        Some(Time(seconds.saturating_mul(1_000_000)))
    }

    /// Whether `path` is unchanged since a commit that was made in another checkout.
    pub fn arrived_by_git(&self, path: &ProjectPath) -> bool {
        if !self.is_tracked(path) || self.is_uncommitted(path).unwrap_or(false) {
            return false;
        }
        let text = |arguments: &[&str]| String::from_utf8(self.read(arguments).ok()?).ok();
        let last = text(&["rev-list", "--max-count=1", "HEAD", "--", path]).unwrap_or_default();
        let made_here = format!("{} commit", last.trim());
        let reflog = text(&["reflog", "--no-show-signature", "--format=%H %gs", "HEAD", "--"]);
        !reflog.unwrap_or_default().lines().any(|entry| entry.starts_with(&made_here))
    }

    /// Commits `paths` alone, through the user's own hooks, and leaves the rest of the index as it
    /// is. Returns the new commit.
    pub fn commit(&self, paths: &[ProjectPath], message: &str) -> Result<Option<String>> {
        // The environment would carry `--literal-pathspecs` into the user's hooks.
        let literal = |path: &str| format!(":(literal){path}");
        let listed = self.read(
            &[
                &["ls-files", "-z", "--others", "--"],
                &paths.iter().map(ProjectPath::as_str).collect::<Vec<_>>()[..],
            ]
            .concat(),
        )?;
        let new: Vec<String> = fields(&listed).map(literal).collect();
        if !new.is_empty() {
            run(self.git().args(["add", "--intent-to-add", "--"]).args(&new))?;
        }
        let committed = run(self
            .git()
            .args(["commit", "--only", "--quiet", "--message", message, "--"])
            .args(paths.iter().map(|path| literal(path))));
        if committed.is_err() && !new.is_empty() {
            run(self.git().args(["rm", "--cached", "--force", "--quiet", "--"]).args(&new))?;
        }
        committed?;
        Ok(self.log(&["--max-count=1", "HEAD"])?.gained.pop().map(|commit| commit.id))
    }

    fn log(&self, range: &[&str]) -> Result<Divergence> {
        let options = [
            "log",
            "-z",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--format=%m%H%n%ct%n%an%n%s",
            MOST_COMMITS,
        ];
        let output = self.read(&[&options[..], range, &["--"]].concat())?;
        let mut divergence = Divergence::default();
        for entry in fields(&output) {
            let Some((side, entry)) = entry.split_at_checked(1) else { continue };
            let [id, seconds, author, subject] = entry.splitn(4, '\n').collect::<Vec<_>>()[..]
            else {
                continue;
            };
            let commit = Commit {
                id: id.to_owned(),
                author: Text::new(author, 60),
                subject: Text::new(subject, 160),
                at: Time(seconds.parse::<i64>().unwrap_or(0).saturating_mul(1_000_000)),
            };
            if side == "<" { divergence.lost.push(commit) } else { divergence.gained.push(commit) }
        }
        Ok(divergence)
    }
}
