//! AIOX: the session state, the per-story files that came before it, and epic run states.

mod epic;
mod handoff;
mod lookup;
mod per_story;
mod rewrite;
mod session;
mod story;
mod yaml;
mod yaml_file;

#[cfg(test)]
mod oracle_tests;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::time::Duration;

use self::yaml_file::StateFile;
use super::{Format, Reading, Site, Writing, state_files};
use crate::model::error::Result;
use crate::model::id::TaskId;
use crate::model::outline::{Note, Outline, Update};
use crate::model::status::{Cause, Problem, State};
use crate::model::text::{Text, one_line};
use crate::phrase;

const NAME: &str = "aiox";
/// AIOX's folder, and the name that it had before AIOX was renamed.
const DOT_FOLDERS: [&str; 2] = [".aiox", ".aios"];
/// Work that has been silent for longer than this, and did not end normally, has crashed.
const CRASH_SILENCE: Duration = Duration::from_secs(30 * 60);

pub struct Aiox;

impl Format for Aiox {
    fn name(&self) -> &'static str {
        NAME
    }

    fn read(&self, site: &Site) -> Reading {
        let Files { session, per_story_files, epics, problems } = Files::load(site);
        let mut tasks = Vec::from_iter(match &session {
            Some(file) => Some(session::current(site, file)),
            None => per_story::latest(site, &per_story_files),
        });
        let mut running: Vec<_> = epics.iter().flat_map(|file| epic::open(site, file)).collect();
        running.sort_by_key(|task| std::cmp::Reverse(task.saved_at));
        let own = tasks.first().and_then(|task| task.position.clone());
        let mut ids: HashSet<_> = tasks.iter().map(|t| t.id.clone()).collect();
        for mut task in running {
            match (&own, &task.position) {
                (Some(own), Some(position)) if story::is_same(own, position) => continue,
                // Two epics may both number their stories from 1.
                (_, Some(position)) if ids.contains(&task.id) => {
                    task.id = TaskId::of_format(NAME, &epic::qualified(&task.state_file, position));
                }
                _ => {}
            }
            ids.insert(task.id.clone());
            tasks.push(task);
        }
        tasks.sort_by_key(|task| !task.state.is_unfinished());
        Reading { tasks, problems }
    }

    fn find(&self, site: &Site, name: &str) -> Option<Outline> {
        let name = name.strip_prefix("aiox:").unwrap_or(name);
        let id = TaskId::of_format(NAME, name);
        let listed = self.read(site).tasks;
        let is_named = |task: &Outline| {
            task.id == id
                || task.position.as_ref().is_some_and(|position| story::is_same(position, name))
                || task.state_file.under(site.root).ends_with(name)
        };
        let in_epic = |task: &&Outline| {
            let epic = name.strip_prefix("epic-").unwrap_or(name);
            let number =
                task.position.as_deref().map(story::plain_id).and_then(|p| p.split_once('.'));
            number.is_some_and(|(number, _)| number == epic)
        };
        let unlisted = || {
            let Files { session, per_story_files, epics, .. } = Files::load(site);
            (session.and_then(|file| session::named(site, &file, name)))
                .or_else(|| epics.iter().find_map(|file| epic::named(site, file, name)))
                .or_else(|| per_story::named(site, &per_story_files, name))
        };
        (listed.iter().find(|task| !name.is_empty() && is_named(task)).cloned())
            .or_else(unlisted)
            .or_else(|| listed.iter().find(in_epic).cloned())
    }

    fn write(&self, site: &Site, task: &Outline, update: Update) -> Result<Writing> {
        if matches!(update, Update::Acted { .. }) {
            return Ok(Writing::default());
        }
        let file = StateFile::require(site, &task.state_file)?;
        let position = task.position.as_deref();
        let mut writing = match update {
            _ if epic::is_usable(&file) => epic::write(site, &file, position, update)?,
            _ if file.path == session::PATH => session::write(site, &file, position, update)?,
            Update::Discarded => file.set_aside(site)?,
            _ => session::write(site, &per_story::migrated(site, &file)?, position, update)?,
        };
        if let (Update::Done(_), Some(position)) = (update, position) {
            // An epic's run state would otherwise offer the finished story again.
            for epic in Files::load(site).epics.iter().filter(|_| !epic::is_usable(&file)) {
                if epic::named(site, epic, position).is_some_and(|task| !task.state.is_closed()) {
                    let more = epic::write(site, epic, Some(position), update)?;
                    writing.edits.extend(more.edits);
                    writing.notice = writing.notice.or(more.notice);
                }
            }
            let story = story::plain_id(position);
            let title = task.objective.as_deref().and_then(|title| story::subject(title, story));
            let title = one_line(title.unwrap_or("complete the story"), 60);
            writing.commit_message = Some(format!("feat: {title} [Story {story}]"));
        }
        Ok(writing)
    }
}

/// The project's state files that hold something usable.
struct Files {
    session: Option<StateFile>,
    /// Only looked for when there is no session state, as in AIOX.
    per_story_files: Vec<StateFile>,
    epics: Vec<StateFile>,
    problems: Vec<Problem>,
}

impl Files {
    fn load(site: &Site) -> Self {
        let mut problems = Vec::new();
        let mut load = |paths: Vec<String>, usable: fn(&StateFile) -> bool| -> Vec<StateFile> {
            let files = paths.iter().map(|path| StateFile::load(site, path, usable, &mut problems));
            files.flatten().collect()
        };
        let session = load(vec![session::PATH.to_owned()], session::is_usable).pop();
        let story_paths =
            if session.is_some() { vec![] } else { paths(site, "/workflow-state", "") };
        let per_story_files = load(story_paths, per_story::is_usable);
        let epics = load(paths(site, "", "epic-"), epic::is_usable);
        Self { session, per_story_files, epics, problems }
    }
}

/// The files named `<prefix>…-state.yaml` in a folder below either dot folder.
fn paths(site: &Site, below: &str, prefix: &str) -> Vec<String> {
    let in_folder = |dot: &&str| {
        let folder = format!("{dot}{below}");
        let names = state_files::names(site.root, &folder).into_iter().filter(|name| {
            let name = name.to_lowercase();
            name.starts_with(prefix) && name.ends_with("-state.yaml")
        });
        names.map(move |name| format!("{folder}/{name}"))
    };
    DOT_FOLDERS.iter().flat_map(in_folder).collect()
}

/// Sets the state of unfinished work. With no time to go by, AIOX sees no crash.
fn apply_crash_rule(site: &Site, task: &mut Outline, ended_normally: bool) {
    let silent = task.saved_at.is_some_and(|time| site.now.since(time) > CRASH_SILENCE);
    (task.state, task.cause) = match silent && !ended_normally {
        true => (State::Interrupted, Some(Cause::Crash)),
        false => (State::Paused, None),
    };
}

/// Adds a background note, if there is anything to say.
fn note(task: &mut Outline, label: &'static str, text: Option<String>) {
    let text = text.filter(|text| !text.is_empty());
    task.reference.extend(text.map(|text| Note { label, text: Text::long(&text) }));
}

/// For an update that AIOX's files have no place for.
fn left_alone(path: &str) -> Writing {
    let notice = phrase!(
        "This story is not the one under way in {path}, so that file was left as it is.",
        "Esta story não é a que está em andamento em {path}, então o arquivo não foi alterado."
    );
    Writing::notice(notice)
}
