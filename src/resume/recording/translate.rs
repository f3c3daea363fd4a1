//! Turns what a host reports into events: masked, cut, and relative to the project.

use std::path::Path;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::hosts::Tool;
use crate::model::event::{
    Author, Call, CallKind, CallResult, Effect, Event, Outcome, Prompt, WriteKind, Written,
};
use crate::model::id::{BlobId, TaskId};
use crate::model::shell::{self, Target};
use crate::model::text::Text;
use crate::model::version::Version;
use crate::resume::brief;
use crate::system::files::{inside, resolve_under};

/// A call that names more files than this has the rest found by the next snapshot.
const MOST_PATHS: usize = 64;

/// What must be remembered of a call to make sense of its result.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Awaited {
    pub id: String,
    pub is_step: bool,
    pub is_check: bool,
    pub reads: Vec<String>,
    /// With the version that each will have, where the call itself tells.
    pub writes: Vec<Written>,
}

/// The call that `tool` amounts to. What its targets hold now is left for the caller to find.
pub(crate) fn call(root: &Path, id: &str, agent: Option<String>, tool: &Tool) -> (Call, Awaited) {
    let plain = |kind, effect, label: &str| Call {
        kind,
        effect,
        label: Text::short(label),
        ..Call::default()
    };
    let shown =
        |path: &Path, known: Option<String>| known.unwrap_or_else(|| path.display().to_string());
    let call = match tool {
        Tool::Read { path } => {
            let known = inside(root, path);
            let label = format!("Read {}", shown(path, known.clone()));
            Call { reads: Vec::from_iter(known), ..plain(CallKind::Read, Effect::Look, &label) }
        }
        Tool::Write { targets, .. } => {
            let verb = if targets.iter().all(|it| it.kind == WriteKind::Replace) {
                "Write"
            } else {
                "Edit"
            };
            let paths: Vec<_> =
                targets.iter().map(|it| shown(&it.path, inside(root, &it.path))).collect();
            let (writes, _) = written(root, targets);
            // Plans and memories that a host keeps in its own folder are notes, not work.
            let is_note = |target: &Target| {
                target.path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
            };
            let effect = if writes.is_empty() && targets.iter().all(is_note) {
                Effect::Look
            } else {
                Effect::Step
            };
            Call {
                writes,
                ..plain(CallKind::Write, effect, &format!("{verb} {}", paths.join(", ")))
            }
        }
        Tool::Shell { command, cwd, background } => {
            let cwd = resolve_under(root, cwd);
            let parsed = shell::parse(command, &cwd, root);
            let (writes, all_named) = written(root, &parsed.writes);
            Call {
                opaque: parsed.opaque || !all_named,
                background: *background || parsed.detaches,
                folder: inside(root, &cwd).unwrap_or_default(),
                reads: parsed
                    .reads
                    .iter()
                    .take(MOST_PATHS)
                    .filter_map(|path| inside(root, path))
                    .collect(),
                writes,
                checks: parsed.checks,
                ..plain(CallKind::Shell, parsed.effect, command)
            }
        }
        Tool::Question { text } => plain(CallKind::Question, Effect::Look, text),
        Tool::Plan { text } => Call {
            body: Text::long(text),
            ..plain(CallKind::Plan, Effect::Look, "the proposed plan")
        },
        Tool::Subagent { description } => {
            plain(CallKind::Subagent, Effect::Look, &format!("Subagent: {description}"))
        }
        Tool::Look { label } => plain(CallKind::Other, Effect::Look, label),
        Tool::Ours { name } => plain(CallKind::Other, Effect::Ours, name),
        Tool::Other { label } => {
            Call { opaque: true, ..plain(CallKind::Other, Effect::Step, label) }
        }
    };
    let foretold = |written: &Written| {
        let version = match (written.kind, tool) {
            (WriteKind::Remove, _) => Version::Absent,
            (WriteKind::Replace, Tool::Write { content: Some(content), .. }) => {
                Version::File { blob: BlobId::of(content.as_bytes()), mode: 0o644 }
            }
            _ => Version::Unknown,
        };
        Written { version, ..written.clone() }
    };
    let awaited = Awaited {
        id: id.to_owned(),
        is_step: call.effect == Effect::Step,
        is_check: !call.checks.is_empty(),
        reads: call.reads.clone(),
        writes: call.writes.iter().map(foretold).collect(),
    };
    (Call { id: id.to_owned(), agent, ..call }, awaited)
}

/// The project's files among `targets`, and whether those are all that they stand for.
fn written(root: &Path, targets: &[Target]) -> (Vec<Written>, bool) {
    let (mut writes, mut all_named) = (Vec::<Written>::new(), true);
    for target in targets {
        let paths = match &target.inside[..] {
            names @ [_, ..] if target.path.is_dir() => {
                names.iter().map(|name| target.path.join(name)).collect()
            }
            _ => vec![target.path.clone()],
        };
        for path in paths {
            // Removing a link removes the link; any other write goes through it.
            let relative = match (target.kind, path.parent(), path.file_name()) {
                (WriteKind::Remove, Some(folder), Some(name)) => inside(root, folder)
                    .and_then(|folder| Some(Path::new(&folder).join(name).to_str()?.to_owned())),
                _ => inside(root, &path),
            };
            let Some(relative) = relative else { continue };
            if path.is_dir() || writes.len() == MOST_PATHS {
                all_named = false;
            } else if let Some(earlier) = writes.iter_mut().find(|it| it.path == relative) {
                // Removing a file first makes writing it anew no less a replacement.
                if earlier.kind == WriteKind::Remove {
                    earlier.kind = target.kind;
                }
            } else {
                writes.push(Written {
                    path: relative,
                    kind: target.kind,
                    version: Version::Unknown,
                    changed_at: None,
                });
            }
        }
    }
    (writes, all_named)
}

/// Keeps of `output` only what a successor needs: a verdict, an error, or the user's feedback.
pub(crate) fn result(
    awaited: Option<&Awaited>,
    id: &str,
    outcome: Outcome,
    exit: Option<i32>,
    output: &str,
) -> CallResult {
    let ran = matches!(outcome, Outcome::Succeeded | Outcome::Failed | Outcome::Ran);
    let verdict =
        (ran && awaited.is_none_or(|it| it.is_check)).then(|| shell::verdict(output)).flatten();
    let went_wrong = outcome == Outcome::Failed || verdict == Some(false);
    let detail = match outcome {
        Outcome::Rejected => Text::user(output),
        _ if went_wrong && awaited.is_none_or(|it| it.is_step) => shell::failure_excerpt(output),
        _ => Text::default(),
    };
    let writes = awaited.filter(|_| ran && outcome != Outcome::Failed).map(|it| it.writes.clone());
    CallResult {
        id: id.to_owned(),
        outcome,
        exit,
        verdict,
        detail,
        writes: writes.unwrap_or_default(),
    }
}

/// A prompt's events, and the task whose brief it is, if it is one of ours come back.
pub(crate) fn prompt(prompt: Prompt) -> (Vec<Event>, Option<TaskId>) {
    let Some(ours) = brief::recognise(&prompt.text) else {
        return (vec![Event::Prompt(prompt)], None);
    };
    let opening =
        Prompt { author: Author::Us, text: Text::short(ours.first_line), ..prompt.clone() };
    let mut events = vec![Event::Prompt(opening)];
    if !ours.added.is_empty() {
        events.push(Event::Prompt(Prompt { text: Text::user(ours.added), ..prompt.clone() }));
    }
    (events, ours.task)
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
    let (_name, said) = arguments.trim().split_once(char::is_whitespace)?;
    Some(Event::Prompt(Prompt { turn, author: Author::User, text: Text::user(said), planning }))
}
