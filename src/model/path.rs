//! Paths within a project, spelled the same on every system.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::ops::Deref;
use std::path::{Component, Path, PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

/// A path relative to a project's root, with `/` between its names. The empty path is the root.
///
/// It reads as a `str`, but is no [`Path`]: [`of`](Self::of) and [`under`](Self::under) are the
/// only conversions. A format may keep its state outside the project, and the path of such a file
/// is absolute. A file in another repository that a task works in may have a path that begins with
/// `..`.
#[derive(
    Clone,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
)]
#[serde(transparent)]
pub struct ProjectPath(String);

impl ProjectPath {
    /// The part of `path` below `root`. None if it is not there, or is not Unicode. Links and `..`
    /// must have been resolved.
    pub fn of(root: &Path, path: &Path) -> Option<Self> {
        let names = path.strip_prefix(root).ok()?.components().map(|component| match component {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        Some(Self(names.collect::<Option<Vec<_>>>()?.join("/")))
    }

    /// As [`of`](Self::of), but a path outside `root` is kept whole.
    pub fn of_any(root: &Path, path: &Path) -> Self {
        Self::of(root, path).unwrap_or_else(|| Self(path.to_string_lossy().into_owned()))
    }

    /// Where the file is on this machine, in the worktree at `root`.
    pub fn under(&self, root: &Path) -> PathBuf {
        root.join(&self.0)
    }

    /// `path` within this folder. An absolute `path` stays as it is.
    pub fn join(&self, path: &str) -> Self {
        let is_whole = self.0.is_empty() || leaves_any_root(path);
        Self(if is_whole { path.to_owned() } else { format!("{self}/{path}") })
    }

    /// Its last part.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The folder that it is in.
    pub fn folder(&self) -> Self {
        Self::from(self.0.rsplit_once('/').map_or("", |(folder, _)| folder))
    }

    /// The folders above it, the deepest first and without the root.
    pub fn folders(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.folder()), |it| Some(it.folder()))
            .take_while(|it| !it.is_empty())
    }

    /// Whether it is `folder`, or lies below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        Path::new(&self.0).starts_with(&folder.0)
    }

    /// The part of it that lies below `folder`.
    pub fn below(&self, folder: &Self) -> Option<Self> {
        match folder.is_empty() {
            true => Some(self.clone()),
            false if self == folder => Some(Self::default()),
            false => Some(self.strip_prefix(folder.as_str())?.strip_prefix('/')?.into()),
        }
    }

    /// The way from the folder `from` to `to`, which may begin with `..`. Both are resolved.
    pub fn between(from: &Path, to: &Path) -> Option<Self> {
        let (steps_up, common) = from.ancestors().enumerate().find(|(_, it)| to.starts_with(it))?;
        Some(Self(vec![".."; steps_up].join("/")).join(&Self::of(common, to)?).cleaned())
    }

    /// With each `..` worked out that can be.
    pub fn cleaned(&self) -> Self {
        let mut names = Vec::new();
        for name in self.split('/').filter(|name| !name.is_empty()) {
            if name != ".." || names.pop_if(|last| *last != "..").is_none() {
                names.push(name);
            }
        }
        Self(names.join("/"))
    }

    /// Whether it leads up and out of the project, to another repository.
    pub fn leads_up(&self) -> bool {
        self.is_within(&"..".into())
    }

    pub fn is_outside(&self) -> bool {
        leaves_any_root(&self.0)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// On Windows `/x` and `C:x` are not absolute, and yet each drops the root that it is joined to.
fn leaves_any_root(path: &str) -> bool {
    matches!(Path::new(path).components().next(), Some(Component::RootDir | Component::Prefix(_)))
}

/// For text that is already spelled with `/`, as git and state files spell it.
impl From<String> for ProjectPath {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for ProjectPath {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl Deref for ProjectPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for ProjectPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for ProjectPath {
    fn eq(&self, text: &&str) -> bool {
        self.0 == *text
    }
}

impl fmt::Display for ProjectPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for ProjectPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// In a schema it is a plain string.
impl JsonSchema for ProjectPath {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_below_the_root_goes_there_and_back() {
        let root = Path::new("/project");
        let file = root.join("src").join("main.rs");
        let path = ProjectPath::of(root, &file).unwrap();
        assert_eq!(serde_json::to_string(&path).unwrap(), r#""src/main.rs""#);
        assert!(path.is_within(&"src".into()) && !path.is_within(&"src/main".into()));
        assert_eq!(path.under(root), file);
        assert_eq!(path.folder().join("main.rs"), path);
        assert_eq!(path.folder().folder().join("src"), path.folder());
    }

    #[test]
    fn a_path_elsewhere_is_none_or_stays_whole() {
        let root = Path::new("/project");
        for elsewhere in ["/project-2/x", "/project/../x", "/state/x"].map(Path::new) {
            assert_eq!(ProjectPath::of(root, elsewhere), None);
            assert_eq!(ProjectPath::of_any(root, elsewhere).under(root), elsewhere);
        }
        assert_eq!(ProjectPath::from("site").join("/state/x"), "/state/x");
        assert!(ProjectPath::from("/state/x").is_outside());
        assert_eq!(ProjectPath::from("C:x").is_outside(), cfg!(windows));
    }
}
