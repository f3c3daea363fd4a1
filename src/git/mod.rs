//! The user's project: where it is, and the one place that runs git.

mod command;
mod history;
mod line_endings;
mod moves;
mod remote;
mod repos;
mod tree;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

pub use history::{Commit, Divergence, FileKind};
pub use moves::HeadStretch;
pub use remote::{FileChange, Mirror, NAMESPACE, Object, Remote};
pub use tree::{Dirty, TreeStatus};

use crate::model::version::Head;
use crate::redact;
use crate::system::files::{is_open_to_others, resolve};

/// The store's folder in a project without git.
const PLAIN_STORE: &str = ".rethread";
/// What HEAD's file names where the real refs are in a reftable.
const REFTABLE_BRANCH: &str = ".invalid";

/// One working tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repo {
    /// With links resolved.
    pub root: PathBuf,
    git: Option<GitFolders>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct GitFolders {
    own: PathBuf,
    common: PathBuf,
}

/// Something that git has begun and the user has yet to finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Merge,
    Rebase,
    CherryPick,
    Revert,
    Bisect,
}

impl Repo {
    /// The project that `start` lies in. Runs no git, as every hook calls it.
    pub fn discover(start: &Path) -> Self {
        let start = resolve(start);
        // Git comes first: a store found inside a repository may have arrived with a clone.
        start.ancestors().find_map(Self::at_git_root).unwrap_or_else(|| {
            let marked = start.ancestors().find(|folder| folder.join(PLAIN_STORE).is_dir());
            Self { root: marked.unwrap_or(&start).to_owned(), git: None }
        })
    }

    fn at_git_root(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let folders = if fs::metadata(&dot_git).ok()?.is_dir() {
            GitFolders { own: dot_git.clone(), common: dot_git }
        } else {
            let own = resolve(&root.join(first_line(&dot_git)?.strip_prefix("gitdir: ")?));
            let common = first_line(&own.join("commondir")).map(|path| resolve(&own.join(path)));
            GitFolders { common: common.unwrap_or_else(|| own.clone()), own }
        };
        folders
            .own
            .join("HEAD")
            .exists()
            .then(|| Self { root: root.to_owned(), git: Some(folders) })
    }

    /// Whether `folder` is the root of a linked worktree. A submodule's is not.
    pub fn is_linked_worktree(folder: &Path) -> bool {
        Self::at_git_root(folder).is_some_and(|repo| !repo.worktree().is_empty())
    }

    pub fn has_git(&self) -> bool {
        self.git.is_some()
    }

    pub fn store_folder(&self) -> PathBuf {
        match &self.git {
            Some(folders) => folders.common.join("rethread"),
            None => self.root.join(PLAIN_STORE),
        }
    }

    /// The store that this folder had before `git init`, if it is still there.
    pub fn store_from_before_git(&self) -> Option<PathBuf> {
        let folder = self.root.join(PLAIN_STORE);
        let is_folder = self.has_git() && fs::symlink_metadata(&folder).is_ok_and(|it| it.is_dir());
        (is_folder && !is_open_to_others(&folder) && !self.is_tracked(&PLAIN_STORE.into()))
            .then_some(folder)
    }

    /// Where patterns to ignore go without touching a file that the team shares.
    pub fn exclude_file(&self) -> Option<PathBuf> {
        self.git.as_ref().map(|folders| folders.common.join("info/exclude"))
    }

    /// Git's name for this linked worktree, which survives a move. Empty for the main one.
    pub fn worktree(&self) -> String {
        let linked = self.git.as_ref().filter(|folders| folders.own != folders.common);
        linked
            .and_then(|folders| folders.own.file_name())
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// The worktree of this repository called `name`, if it still exists.
    pub fn sibling(&self, name: &str) -> Option<Repo> {
        if name == self.worktree() {
            return Some(self.clone());
        }
        self.worktrees().into_iter().find(|repo| repo.worktree() == name)
    }

    /// This worktree first, then the others.
    pub fn worktrees(&self) -> Vec<Repo> {
        let mut all = vec![self.clone()];
        let Some(GitFolders { common, .. }) = &self.git else { return all };
        let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
        let dot_gits = linked
            .filter_map(|entry| Some(entry.path().join(first_line(&entry.path().join("gitdir"))?)));
        for dot_git in [common.clone()].into_iter().chain(dot_gits) {
            let other = resolve(&dot_git).parent().and_then(Self::at_git_root);
            all.extend(
                other.filter(|other| other != self && other.store_folder() == self.store_folder()),
            );
        }
        all
    }

    /// The stamp of git's index, which a commit, a checkout or a stash changes.
    pub fn index(&self) -> Option<crate::system::files::Stamp> {
        crate::system::files::Stamp::of(&self.git.as_ref()?.own.join("index"))
    }

    /// HEAD, read from git's files. None where only git can tell, as with a reftable.
    pub fn quick_head(&self) -> Option<Head> {
        let folders = self.git.as_ref()?;
        let head = first_line(&folders.own.join("HEAD"))?;
        let Some(branch) = head.strip_prefix("ref: refs/heads/") else {
            return is_commit_id(&head).then_some(Head { commit: Some(head), branch: None });
        };
        let name = format!("refs/heads/{branch}");
        let commit = first_line(&folders.common.join(&name)).or_else(|| folders.packed(&name));
        let is_plain = branch != REFTABLE_BRANCH && commit.as_deref().is_none_or(is_commit_id);
        is_plain.then(|| Head { commit, branch: Some(redact::mask(branch).into_owned()) })
    }

    /// The commit that HEAD is at, if there is one.
    pub fn head_commit(&self) -> Option<String> {
        let by_git =
            || String::from_utf8(self.read(&["rev-parse", "-q", "--verify", "HEAD"]).ok()?).ok();
        match self.quick_head() {
            Some(head) => head.commit,
            None => Some(self.git.as_ref().and_then(|_| by_git())?.trim().to_owned()),
        }
    }

    pub fn operation_under_way(&self) -> Option<Operation> {
        let folder = &self.git.as_ref()?.own;
        let signs = [
            ("rebase-merge", Operation::Rebase),
            ("rebase-apply", Operation::Rebase),
            ("MERGE_HEAD", Operation::Merge),
            ("CHERRY_PICK_HEAD", Operation::CherryPick),
            ("REVERT_HEAD", Operation::Revert),
            ("BISECT_LOG", Operation::Bisect),
        ];
        signs
            .into_iter()
            .find(|(sign, _)| folder.join(sign).exists())
            .map(|(_, operation)| operation)
    }
}

impl GitFolders {
    /// The commit of a ref that `git gc` has packed.
    fn packed(&self, name: &str) -> Option<String> {
        let refs = BufReader::new(fs::File::open(self.common.join("packed-refs")).ok()?);
        refs.split(b'\n').map_while(Result::ok).find_map(|line| {
            let commit = line.strip_suffix(name.as_bytes())?.strip_suffix(b" ")?;
            String::from_utf8(commit.to_vec()).ok()
        })
    }
}

impl Operation {
    /// Git's own name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Merge => "merge",
            Self::Rebase => "rebase",
            Self::CherryPick => "cherry-pick",
            Self::Revert => "revert",
            Self::Bisect => "bisect",
        }
    }
}

fn first_line(path: &Path) -> Option<String> {
    fs::read_to_string(path).ok()?.lines().next().map(str::to_owned)
}

/// Recorded ids become arguments to git, so nothing else may pass for one.
fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
