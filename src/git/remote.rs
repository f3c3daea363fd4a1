//! Talking to a remote from a bare repository of our own, so that the user's gets no object or ref.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};

use super::Repo;
use super::command::{fields, run};
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::text::{Text, one_line};
use crate::phrase;
use crate::system::files::{self, absent_is_none};

/// Each machine has one ref in here.
pub const NAMESPACE: &str = "refs/rethread/";

/// Of the user's settings, these would have git do more than move our refs.
const OVERRIDES: [&str; 8] = [
    "core.bare=true",
    "core.hooksPath=/dev/null",
    "core.logAllRefUpdates=false",
    "fetch.pruneTags=false",
    "fetch.writeCommitGraph=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "push.negotiate=false",
];

#[derive(Clone, Debug)]
pub struct Remote {
    /// What git is given: a remote's name, or a URL.
    pub name: String,
    /// Where a push goes, a URL to a line.
    pub urls: String,
    /// Git's `user.name`.
    pub person: Text,
    is_configured: bool,
}

/// A cache of one remote's [`NAMESPACE`].
pub struct Mirror<'a> {
    repo: &'a Repo,
    remote: &'a Remote,
    folder: PathBuf,
}

/// A file in a commit.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Object {
    pub id: String,
    /// None unless it is a plain file.
    pub bytes: Option<u64>,
}

/// What a new commit has at one path.
pub enum FileChange<'a> {
    Known(&'a Object),
    New(&'a [u8]),
    Removed,
}

impl Repo {
    /// The remote `name`, which may be a URL or a path from `folder`. By default the one that the
    /// branch follows, else `origin`, else the only one.
    pub fn remote(&self, name: Option<&str>, folder: &Path) -> Result<Remote> {
        let listed = if self.has_git() { self.read(&["config", "-z", "--list"])? } else { vec![] };
        let settings: Vec<_> = fields(&listed).filter_map(|it| it.split_once('\n')).collect();
        let values = |key: String| -> Vec<&str> {
            settings.iter().filter(|(name, _)| *name == key).map(|(_, value)| *value).collect()
        };
        let mut names: Vec<_> = settings
            .iter()
            .filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"))
            .collect();
        names.dedup();
        let branch = self.quick_head().and_then(|head| head.branch).unwrap_or_default();
        let usual = values(format!("branch.{branch}.remote")).into_iter().chain(["origin"]);
        let only = names.first().copied().filter(|_| names.len() == 1);
        let chosen = name.or(usual.into_iter().find(|it| names.contains(it))).or(only);
        let person = Text::new(values("user.name".into()).pop().unwrap_or("someone"), 80);
        let (name, urls, is_configured) = match chosen.filter(|_| self.has_git()) {
            Some(name) if names.contains(&name) => {
                let pushed = values(format!("remote.{name}.pushurl"));
                let urls =
                    if pushed.is_empty() { values(format!("remote.{name}.url")) } else { pushed };
                (name.to_owned(), urls.join("\n"), true)
            }
            Some(url) if url.contains(':') => (url.to_owned(), url.to_owned(), false),
            Some(path) if path.contains(std::path::is_separator) => {
                let path = crate::system::files::resolve(&folder.join(path));
                (path.display().to_string(), path.display().to_string(), false)
            }
            _ => return Err(no_remote(name, &names)),
        };
        Ok(Remote { name, urls, person, is_configured })
    }

    /// Makes the bare repository `folder` unless it is there.
    pub fn mirror<'a>(&'a self, remote: &'a Remote, folder: PathBuf) -> Result<Mirror<'a>> {
        if !folder.exists() {
            let format = self.read(&["rev-parse", "--show-object-format"])?;
            let format = format!("--object-format={}", String::from_utf8_lossy(&format).trim());
            run(self.git().args(["init", "-q", "--bare", "--template=", &format]).arg(&folder))?;
        }
        Ok(Mirror { repo: self, remote, folder })
    }
}

impl Mirror<'_> {
    /// Brings the mirror up to date, and gives the tip of each ref by its name in the namespace.
    pub fn fetch(&self) -> Result<BTreeMap<String, String>> {
        let refspec = format!("+{NAMESPACE}*:{NAMESPACE}*");
        let options = ["--prune", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"];
        let scope = ["--write-fetch-head", "--refmap=", "--", &self.remote.name, &refspec];
        self.run(&[&["fetch", "-q"], &options[..], &scope].concat(), &[])?;
        // Git lists every ref that matched here, changed or not, which spares running it again.
        let path = self.folder.join("FETCH_HEAD");
        let listed = absent_is_none(fs::read(&path)).at(&path)?.unwrap_or_default();
        // The file is removed because it also holds the URL, which may hold a secret.
        files::remove_all(&path)?;
        let tip = |line: &str| {
            let (tip, rest) = line.split_once('\t')?;
            let name = rest.split_once(&format!("'{NAMESPACE}"))?.1.split_once("' of ")?.0;
            Some((name.to_owned(), tip.to_owned()))
        };
        Ok(String::from_utf8_lossy(&listed).lines().filter_map(tip).collect())
    }

    /// The files of the commit `tip`, by path.
    pub fn list(&self, tip: &str) -> Result<BTreeMap<String, Object>> {
        let commit = format!("{tip}^{{commit}}");
        let listed = self.run(&["ls-tree", "-r", "-l", "-z", "--full-tree", &commit], &[])?;
        let file = |line: &str| {
            let (facts, path) = line.split_once('\t')?;
            let [mode, _, id, bytes] = facts.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            let bytes = bytes.parse().ok().filter(|_| mode == "100644");
            Some((path.to_owned(), Object { id: id.to_owned(), bytes }))
        };
        Ok(fields(&listed).filter_map(file).collect())
    }

    /// The contents of plain files, in their order.
    pub fn read(&self, objects: &[&Object]) -> Result<Vec<Vec<u8>>> {
        let asked: String = objects.iter().map(|object| format!("{}\n", object.id)).collect();
        let output = self.run(&["cat-file", "--batch=-"], asked.as_bytes())?;
        let mut rest = &output[..];
        let next = |object: &&Object| {
            let framed = rest.split_off(..object.bytes? as usize + "-\n\n".len())?;
            Some(framed.strip_prefix(b"-\n")?.strip_suffix(b"\n")?.to_vec())
        };
        let contents = objects.iter().map(next).collect::<Option<_>>();
        contents.ok_or_else(|| self.lacks_object())
    }

    /// Makes a commit of `files` on top of `parent`, or of them alone, and points the mirror's ref
    /// `name` at it. Paths hold no line break. Gives its id, and what each of `files` now is.
    pub fn commit(
        &self,
        name: &str,
        parent: Option<&str>,
        files: &[(&str, FileChange)],
    ) -> Result<(String, Vec<Option<Object>>)> {
        let mut script = format!("commit {NAMESPACE}{name}\nmark :1\n").into_bytes();
        script.extend(b"committer rethread <rethread@invalid> now\ndata 5\nTasks\n");
        script.extend(parent.map(|tip| format!("from {tip}\n")).unwrap_or_default().bytes());
        for (path, content) in files {
            match content {
                FileChange::Known(it) => script.extend(format!("M 644 {} {path}\n", it.id).bytes()),
                FileChange::Removed => script.extend(format!("D {path}\n").bytes()),
                FileChange::New(bytes) => {
                    script.extend(format!("M 644 inline {path}\ndata {}\n", bytes.len()).bytes());
                    script.extend(*bytes);
                    script.extend(format!("\nls \"{path}\"\n").bytes());
                }
            }
        }
        script.extend(b"\nget-mark :1\n");
        let told =
            self.run(&["fast-import", "--quiet", "--force", "--date-format=now"], &script)?;
        let told = String::from_utf8_lossy(&told);
        let mut lines = told.lines();
        let object = |(_, content): &(&str, FileChange)| match content {
            FileChange::Known(it) => Some(Some((*it).clone())),
            FileChange::Removed => Some(None),
            FileChange::New(bytes) => {
                let id = lines.next()?.split_whitespace().nth(2)?.to_owned();
                Some(Some(Object { id, bytes: Some(bytes.len() as u64) }))
            }
        };
        let objects = files.iter().map(object).collect::<Option<_>>();
        lines.next().map(str::to_owned).zip(objects).ok_or_else(|| self.lacks_object())
    }

    fn lacks_object(&self) -> Error {
        Error::malformed(&self.folder, None, "an object is missing")
    }

    /// Points the remote's ref `name` at `commit`; with `expected`, only if it is still there.
    pub fn push(&self, name: &str, commit: &str, expected: Option<&str>) -> Result<()> {
        let target = format!("{NAMESPACE}{name}");
        let force =
            expected.map_or("--force".into(), |tip| format!("--force-with-lease={target}:{tip}"));
        let options = ["--no-verify", "--no-follow-tags", "--recurse-submodules=no", &force];
        let refspec = format!("{commit}:{target}");
        self.run(
            &[&["push", "-q"], &options[..], &["--", &self.remote.name, &refspec]].concat(),
            &[],
        )
        .map(drop)
    }

    /// The project's own settings come along: its URLs, credential helpers, proxies and keys.
    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut git = self.repo.git();
        let shared = self.repo.git.iter().map(|folders| folders.common.join("config"));
        let included = shared.map(|path| format!("include.path={}", path.display()));
        let own = ["mirror", "promisor", "pruneTags"].iter().filter(|_| self.remote.is_configured);
        let own = own.map(|key| format!("remote.{}.{key}=false", self.remote.name));
        for setting in included.chain(OVERRIDES.map(String::from)).chain(own) {
            git.args(["-c", &setting]);
        }
        git.env("GIT_DIR", &self.folder).env_remove("GIT_NAMESPACE").args(arguments);
        if !input.is_empty() {
            // Unlike a pipe, a file cannot fill while git waits for us to read.
            let mut file = tempfile::tempfile_in(&self.folder).at(&self.folder)?;
            file.write_all(input).and_then(|()| file.rewind()).at(&self.folder)?;
            git.stdin(file);
        }
        run(&mut git)
    }
}

fn no_remote(name: Option<&str>, known: &[&str]) -> Error {
    let message = match name.map(|name| one_line(name, 80)) {
        Some(name) => {
            phrase!("there is no git remote `{name}`", "não existe o remoto git `{name}`")
        }
        None => phrase!(
            "there is no default git remote to sync with",
            "não há remoto git padrão com que sincronizar"
        ),
    };
    Error::new(ErrorKind::NotFound, message).hint(match known {
        [] => phrase!(
            "Add one with `git remote add origin URL`.",
            "Adicione um com `git remote add origin URL`."
        ),
        _ => phrase!("Name one of: {}", "Indique um destes: {}", known.join(", ")),
    })
}
