//! The targets. None runs a command from its input, and each writes only in a temporary folder.

use std::fs;
use std::path::{Component, Path};

use rethread::formats::{FORMATS, Site};
use rethread::hosts::{self, Reply, Transcript};
use rethread::model::event::{Cursor, Save};
use rethread::model::outline::{Completion, Update};
use rethread::model::time::Time;
use rethread::redact::{self, text::Text};
use rethread::shell::{self, Language};
use rethread::{Env, Project};

/// An input's name for the temporary folder.
const SCRATCH: &str = "/scratch";

/// The input is both a command and its output.
pub fn shell(text: &str) {
    let root = Path::new("/p");
    for language in [Language::Posix, Language::PowerShell] {
        let command = language.parse(text, &root.join("d"), root, |_, folder| folder.into());
        let mut paths = command.reads.iter().chain(command.writes.iter().map(|it| &it.path));
        assert!(paths.all(|it| it.is_absolute() || shell::is_on_drive(it)), "{command:?}");
        assert!(command.checks.iter().all(|check| check.covers(check)), "{command:?}");
    }
    shell::mentions(text).take(4).for_each(|name| _ = shell::names_file(text, name));
    shell::verdict(text);
    shell::failure_excerpt(text);
    shell::output_end(text);
}

pub fn redactor(text: &str) {
    let masked = redact::mask(text);
    assert_eq!(redact::mask(&masked), masked);
    assert!(redact::text::cut_middle(&masked, 100).len() <= 100);
    let quoted = redact::text::quoted(text);
    assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), text);
    redact::is_credential_path(text);
    redact::is_credential_content(text.as_bytes());
}

/// The first line is a host's name and the transcript's path in the home folder.
pub fn transcripts(text: &str) {
    let scratch = tempfile::tempdir().unwrap();
    let home = scratch.path().to_str().unwrap();
    let Some((head, content)) = text.split_once('\n') else { return };
    let Some((name, file)) = head.split_once(' ') else { return };
    let Some(host) = hosts::named(name).filter(|_| is_plain(file)) else { return };
    let content = content.replace(SCRATCH, home).into_bytes();
    let root = format!("{home}/project");
    // Cursor names a folder after the project, and Gemini CLI notes the project in a file.
    let path = scratch.path().join(file.replace("PROJECT", &root.replace(['/', '.'], "-")));
    put(&scratch.path().join(".gemini/tmp/p/.project_root"), &root);
    let transcript = Transcript { session: "s".into(), path };
    let mut cursor = Cursor::default();
    for end in [content.len() / 2, content.len()] {
        put(&transcript.path, &content[..end]);
        cursor = host.read_transcript(&transcript, &cursor, &mut |_, _| {}).unwrap_or_default();
    }

    fs::create_dir(&root).ok();
    let Ok(project) = Project::open(root.as_ref(), Env::of(&[("HOME", home)])) else { return };
    let board = project.board().unwrap();
    for capsule in board.capsules.iter().take(2) {
        project.brief(&board, capsule, &project.ground(&board, capsule));
    }
}

/// The lines are a host's name, a payload, and the transcript that the payload may point to.
pub fn hooks(text: &str) {
    let scratch = tempfile::tempdir().unwrap();
    let text = text.replace(SCRATCH, scratch.path().to_str().unwrap());
    let mut parts = text.splitn(3, '\n');
    let Some(host) = parts.next().and_then(hosts::named) else { return };
    let (payload, env) = (parts.next().unwrap_or_default(), Env::of(&[]));
    put(&scratch.path().join("events.jsonl"), parts.next().unwrap_or_default());
    if let Ok(Some(call)) = host.read_hook(payload, &env) {
        host.hook_capacity(&call, payload, payload, &env);
        host.write_reply(&call, &Reply { context: Some(payload.into()), ..Reply::default() });
    }
}

/// The input is the words to save, and then files, each after a line `=== PATH`.
pub fn state(text: &str) {
    let scratch = tempfile::tempdir().unwrap();
    let (root, mut parts) = (scratch.path(), text.split("\n=== "));
    let words = Text::long(parts.next().unwrap_or_default());
    let files = parts.filter_map(|part| part.split_once('\n')).filter(|(path, _)| is_plain(path));
    files.for_each(|(path, content)| put(&root.join(path), content));

    let list = vec![words.clone()];
    let (objective, next_action) = (words.clone(), words.clone());
    let save = Save { objective, next_action, decisions: list.clone(), ..Save::default() };
    let completion = Completion { summary: words.clone(), done: list, ..Completion::default() };
    let update = match text.len() % 6 {
        0 => Update::Saved { save: &save, files: &[], session: Some("s") },
        1 => Update::AttemptFailed { account: &words, next_action: &words, files: &[] },
        2 => Update::Acted { session: "s" },
        3 => Update::Restarted,
        4 => Update::Discarded,
        _ => Update::Done(&completion),
    };
    let site = Site { root, env: &Env::of(&[]), now: Time::parse("2027-01-01T00:00:00Z").unwrap() };
    for format in FORMATS {
        let before = format.read(&site);
        let Some(task) = before.tasks.first() else { continue };
        format.find(&site, task.position.as_deref().unwrap_or(&words));
        let edits = format.write(&site, task, update).unwrap_or_default().edits;
        for edit in &edits {
            assert!(edit.path.strip_prefix(root).is_ok_and(is_plain), "{:?}", edit.path);
            match &edit.content {
                Some(content) => put(&edit.path, content),
                None => _ = fs::remove_file(&edit.path),
            }
        }
        for problem in format.read(&site).problems.iter().filter(|it| it.unreadable) {
            let is_edited = edits.iter().any(|it| it.path == root.join(&problem.path));
            let is_new = !before.problems.iter().any(|it| it.path == problem.path);
            assert!(!(is_edited && is_new), "the update has damaged a file: {problem:?}");
        }
    }
}

/// Whether `path` stays in the folder that it is joined to.
fn is_plain(path: &(impl AsRef<Path> + ?Sized)) -> bool {
    path.as_ref().components().all(|part| matches!(part, Component::Normal(_)))
}

/// A path from an input may be one that no file can have, so failing is not a finding.
fn put(path: &Path, content: impl AsRef<[u8]>) {
    path.parent().map(fs::create_dir_all);
    fs::write(path, content).ok();
}
