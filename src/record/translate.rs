//! Turns what a host reports into events: masked, cut, and relative to the project.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};

use super::named;
use crate::git::Repo;
use crate::hosts::{HOSTS, Output, Tool};
use crate::model::cues;
use crate::model::event::Traits;
use crate::model::event::{
    Author, Call, CallKind, CallResult, Effect, Event, Outcome, Prompt, WriteKind, Written,
};
use crate::model::id::BlobId;
use crate::model::path::ProjectPath;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::model::version::Version;
use crate::shell::{self, Language, Target};
use crate::system::files::{inside, resolve_under};
use crate::system::mode;

/// A call that names more files than this has the rest found by the next look.
const MOST_PATHS: usize = 64;

/// What must be remembered of a call to make sense of its result.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct OpenCall {
    pub id: String,
    pub label: Text,
    /// When its hook recorded it.
    pub began: Time,
    /// The tree is looked at around it, and whether the agent waits for that.
    pub needs_look: bool,
    pub awaits_look: bool,
    pub is_step: bool,
    pub is_check: bool,
    pub shows_secrets: bool,
    pub reads: Vec<ProjectPath>,
    /// With the version that each will have, where the call itself tells.
    pub writes: Vec<Written>,
}

/// The call that `tool` amounts to, for a hook. What its targets hold now is left for the caller to find.
pub(crate) fn call(root: &Path, id: &str, agent: Option<String>, tool: &Tool) -> (Call, OpenCall) {
    let mut translator = CallTranslator::new(root);
    translator.paths.sees_other_repos = true;
    let (mut call, open_call) = translator.call(id, agent, tool);
    if call.effect == Effect::Step {
        named::add_repos(&mut call, root);
    }
    if let (Tool::Shell { command, cwd, .. }, true) = (tool, call.opaque) {
        named::add_mentioned(&mut call, command, root, cwd);
    }
    (call, open_call)
}

/// Translates the calls made in one project. A transcript names the same files and commands again
/// and again, and each is looked into once.
pub(crate) struct CallTranslator<'a> {
    paths: Paths<'a>,
    commands: Memoized<Call>,
}

struct Paths<'a> {
    root: &'a Path,
    /// A transcript is read later, when another repository may have moved or gone.
    sees_other_repos: bool,
    names: Memoized<Option<ProjectPath>>,
    folders: Memoized<bool>,
}

#[derive(Default)]
struct Memoized<T>(HashMap<OsString, T>);

impl<T: Clone> Memoized<T> {
    const MOST: usize = 2048;
    const LONGEST_KEY: usize = 512;

    fn get(&mut self, key: &OsStr, find: impl FnOnce() -> T) -> T {
        if key.len() > Self::LONGEST_KEY {
            return find();
        }
        if let Some(known) = self.0.get(key) {
            return known.clone();
        }
        if self.0.len() == Self::MOST {
            self.0.clear();
        }
        self.0.entry(key.to_owned()).or_insert_with(find).clone()
    }
}

impl<'a> CallTranslator<'a> {
    pub fn new(root: &'a Path) -> Self {
        let (names, folders, commands) = Default::default();
        Self { paths: Paths { root, sees_other_repos: false, names, folders }, commands }
    }

    pub fn root(&self) -> &'a Path {
        self.paths.root
    }

    pub fn call(&mut self, id: &str, agent: Option<String>, tool: &Tool) -> (Call, OpenCall) {
        let call = match tool {
            Tool::Read { path } => Call {
                reads: Vec::from_iter(self.paths.inside(path)),
                ..plain(CallKind::Read, Effect::Look, &["Read ", &self.paths.shown(path)].concat())
            },
            Tool::Write { targets, .. } => self.paths.write(targets),
            Tool::Shell { command, language, cwd, background } => {
                let joint = match language {
                    Language::Posix => "\0",
                    Language::PowerShell => "\0\0",
                    Language::Native => "\0\0\0",
                };
                let key = [cwd.as_os_str(), command.as_ref()].join(OsStr::new(joint));
                let call = self.commands.get(&key, || self.paths.command(command, *language, cwd));
                Call { background: *background || call.background, ..call }
            }
            Tool::Question { text } => {
                let first = text.lines().next().unwrap_or_default();
                Call { body: Text::user(text), ..plain(CallKind::Question, Effect::Look, first) }
            }
            Tool::Plan { text } => Call {
                body: Text::user(text),
                ..plain(CallKind::Plan, Effect::Look, "the proposed plan")
            },
            Tool::Subagent { description } => {
                plain(CallKind::Subagent, Effect::Look, &format!("Subagent: {description}"))
            }
            Tool::Look { label } => plain(CallKind::Other, Effect::Look, label),
            Tool::Ours { name } => plain(CallKind::Other, Effect::Ours, name),
            Tool::Other { label } => {
                let name = label.split(' ').next().unwrap_or_default().to_lowercase();
                let shows_secrets = ["secret", "credential", "password", "token", "vault"]
                    .iter()
                    .any(|it| name.contains(it));
                let traits = Traits { runs_scripts: true, ..Traits::default() };
                Call {
                    opaque: true,
                    traits,
                    shows_secrets,
                    ..plain(CallKind::Other, Effect::Step, label)
                }
            }
        };
        let foretold = |written: &Written| {
            let version = match (written.kind, tool) {
                (WriteKind::Remove, _) => Version::Absent,
                (WriteKind::Replace, Tool::Write { content: Some(content), .. }) => {
                    Version::File { blob: BlobId::of(content.as_bytes()), mode: mode::ORDINARY }
                }
                _ => Version::Unknown,
            };
            Written { version, ..written.clone() }
        };
        let open_call = OpenCall {
            id: id.to_owned(),
            label: call.label.clone(),
            began: Time::default(),
            needs_look: call.opaque || call.traits.discards && !call.writes.is_empty(),
            awaits_look: call.traits.discards || call.traits.brings_in,
            is_step: call.effect == Effect::Step,
            is_check: !call.checks.is_empty(),
            shows_secrets: call.shows_secrets,
            reads: call.reads.clone(),
            writes: call.writes.iter().map(foretold).collect(),
        };
        (Call { id: id.to_owned(), agent, ..call }, open_call)
    }
}

fn plain(kind: CallKind, effect: Effect, label: &str) -> Call {
    Call { kind, effect, label: Text::short(label), ..Call::default() }
}

/// Whether `path`, outside the project, is a host's own plan or memory. Hosts keep those in hidden
/// folders, but a hidden folder of worktrees holds real work.
pub(super) fn is_host_note(root: &Path, path: &Path) -> bool {
    let shared = root.iter().zip(path).take_while(|(ours, its)| ours == its).count();
    let mut names = path.iter().skip(shared).map(OsStr::as_encoded_bytes);
    names.clone().any(|name| name.starts_with(b".")) && !names.any(|it| it.ends_with(b"worktrees"))
}

/// Whether `relative` belongs to a worktree nested in this one. That worktree may be gone when the
/// transcript is read, so the folders where hosts make worktrees count too.
fn is_in_other_worktree(root: &Path, relative: &str) -> bool {
    let relative = Path::new(relative);
    let mut folders = relative.ancestors().filter(|folder| !folder.as_os_str().is_empty());
    HOSTS.iter().filter_map(|host| host.worktrees_folder()).any(|it| relative.starts_with(it))
        || folders.any(|folder| Repo::is_linked_worktree(&root.join(folder)))
}

impl Paths<'_> {
    fn inside(&mut self, path: &Path) -> Option<ProjectPath> {
        let own = |relative: &ProjectPath| !is_in_other_worktree(self.root, relative);
        let other =
            || Some(self.sees_other_repos.then(|| named::in_other_repo(self.root, path))??.0);
        self.names.get(path.as_os_str(), || inside(self.root, path).filter(own).or_else(other))
    }

    fn shown(&mut self, path: &Path) -> String {
        self.inside(path).map_or_else(|| path.display().to_string(), |it| it.to_string())
    }

    fn is_folder(&mut self, path: &Path) -> bool {
        self.folders.get(path.as_os_str(), || path.is_dir())
    }

    fn write(&mut self, targets: &[Target]) -> Call {
        let verb =
            if targets.iter().all(|it| it.kind == WriteKind::Replace) { "Write" } else { "Edit" };
        let paths: Vec<_> = targets.iter().map(|it| self.shown(&it.path)).collect();
        let (writes, _) = self.written(targets);
        let is_outside =
            |it: &&Target| self.inside(&it.path).is_none() && !is_host_note(self.root, &it.path);
        let outside = targets.iter().filter(is_outside).take(MOST_PATHS);
        let outside: Vec<_> = outside.map(|it| Text::short(&it.path.to_string_lossy())).collect();
        let is_work = !writes.is_empty() || !outside.is_empty();
        let effect = if is_work { Effect::Step } else { Effect::Look };
        let label = format!("{verb} {}", paths.join(", "));
        Call { writes, outside, ..plain(CallKind::Write, effect, &label) }
    }

    fn command(&mut self, command: &str, language: Language, cwd: &Path) -> Call {
        let cwd = resolve_under(self.root, cwd);
        let mut parsed = language.parse(command, &cwd, self.root, resolve_under);
        // A check of another worktree says nothing of this one.
        let apart = parsed.checks.extract_if(.., |it| is_in_other_worktree(self.root, &it.folder));
        parsed.programs.extend(apart.map(|check| check.runner));
        let (writes, all_named) = self.written(&parsed.writes);
        Call {
            opaque: parsed.opaque || !all_named,
            traits: Traits {
                runs_scripts: parsed.traits.runs_scripts || !all_named,
                ..parsed.traits
            },
            background: parsed.detaches,
            folder: self.inside(&cwd).or_else(|| inside(self.root, &cwd)).unwrap_or_default(),
            reads: parsed.reads.iter().take(MOST_PATHS).filter_map(|it| self.inside(it)).collect(),
            writes,
            checks: parsed.checks,
            programs: parsed.programs,
            shows_secrets: parsed.shows_secrets,
            ..plain(CallKind::Shell, parsed.effect, command)
        }
    }

    /// The project's files among `targets`, and whether that list is complete.
    fn written(&mut self, targets: &[Target]) -> (Vec<Written>, bool) {
        let (mut writes, mut all_named) = (Vec::<Written>::new(), true);
        // The file's own age would not show such a move if the command then edits it.
        let is_taken = |it: &&Target| {
            it.kind == WriteKind::Remove && self.inside(&it.path).is_none() && it.path.exists()
        };
        let taken = targets.iter().filter(is_taken).filter_map(|it| it.path.file_name());
        let from_outside = Vec::from_iter(taken.map(PathBuf::from));
        for target in targets {
            let paths = match &target.inside[..] {
                names @ [_, ..] if self.is_folder(&target.path) => {
                    names.iter().map(|name| target.path.join(name)).collect()
                }
                _ => vec![target.path.clone()],
            };
            for path in paths {
                // Removing a link removes the link; any other write goes through it.
                let relative = match (target.kind, path.parent(), path.file_name()) {
                    (WriteKind::Remove, Some(folder), Some(name)) => {
                        self.inside(folder).and_then(|folder| Some(folder.join(name.to_str()?)))
                    }
                    _ => self.inside(&path),
                };
                let Some(relative) = relative else { continue };
                if self.is_folder(&path) || writes.len() == MOST_PATHS {
                    all_named = false;
                } else if let Some(earlier) = writes.iter_mut().find(|it| it.path == relative) {
                    // Removing a file first makes writing it anew no less a replacement.
                    if earlier.kind == WriteKind::Remove {
                        earlier.kind = target.kind;
                    }
                } else {
                    let moved_in = target.inside.iter().any(|name| from_outside.contains(name));
                    writes.push(Written { moved_in, ..Written::unseen(relative, target.kind) });
                }
            }
        }
        (writes, all_named)
    }
}

/// Keeps of `output` only what a successor needs: a verdict, an error, its last lines, or the
/// user's feedback.
pub(crate) fn result(
    open_call: Option<&OpenCall>,
    id: &str,
    tool: Option<&Tool>,
    outcome: Outcome,
    exit: Option<i32>,
    output: &Output,
) -> CallResult {
    let ran = matches!(outcome, Outcome::Succeeded | Outcome::Failed | Outcome::Ran);
    let only_looked =
        matches!(tool, Some(Tool::Look { .. })) && open_call.is_some_and(|it| it.is_step);
    let output = output.text();
    let verdict =
        (ran && open_call.is_none_or(|it| it.is_check)).then(|| shell::verdict(output)).flatten();
    let went_wrong = outcome == Outcome::Failed || verdict == Some(false);
    let detail = match outcome {
        Outcome::Rejected => Text::user(output),
        // A check's errors are worth keeping even beside a secret, and are picked line by line.
        _ if open_call.is_some_and(|it| it.shows_secrets && !(it.is_check && went_wrong)) => {
            Text::default()
        }
        _ if only_looked => Text::default(),
        _ if went_wrong && open_call.is_none_or(|it| it.is_step) => shell::failure_excerpt(output),
        _ if ran && open_call.is_some_and(|it| it.is_step) => shell::output_end(output),
        _ => Text::default(),
    };
    let writes =
        open_call.filter(|_| ran && outcome != Outcome::Failed).map(|it| it.writes.clone());
    CallResult {
        id: id.to_owned(),
        outcome,
        exit,
        millis: None,
        verdict,
        detail,
        only_looked,
        writes: writes.unwrap_or_default(),
    }
}

pub(crate) fn invocation(turn: Option<String>, arguments: &str, planning: bool) -> Event {
    let text = Text::short(&format!("/rethread {arguments}"));
    Event::Prompt(Prompt { turn, author: Author::Us, text, planning })
}

/// What the user added to `/rethread ID`, which the agent sees too.
pub(crate) fn said_after_name(
    turn: Option<String>,
    arguments: &str,
    planning: bool,
) -> Option<Event> {
    let arguments = arguments.replace("--take-over", "");
    let (first, rest) = arguments.trim().split_once(char::is_whitespace)?;
    let said = if cues::may_be_an_id(first) { rest } else { arguments.trim() };
    Some(Event::Prompt(Prompt { turn, author: Author::User, text: Text::user(said), planning }))
}
