//! Story ids in their several spellings, and what a story's file says.

use std::path::Path;

use super::{NAME, note};
use crate::formats::markdown::{self, Frontmatter, Section};
use crate::formats::{Site, state_files};
use crate::model::outline::Outline;
use crate::model::path::ProjectPath;
use crate::model::text::Text;
use crate::system::files;

const FOLDER: &str = "docs/stories";
/// How many entries the search for a story's file looks at.
const SEARCH_LIMIT: usize = 20_000;
const TASK_LIMIT: usize = 200;

/// The story's id. AIOX sometimes stores the path of the story's file in place of the id.
pub fn position(story: &str) -> &str {
    match state_files::without_suffix(story, ".md") {
        Some(path) => {
            let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
            state_files::without_suffix(name, ".story").unwrap_or(name)
        }
        None => story,
    }
}

/// The id without a `story-` before it or a `.story` after it.
pub fn plain_id(story: &str) -> &str {
    let id = position(story);
    let id = state_files::without_suffix(id, ".story").unwrap_or(id);
    id.split_at_checked(6).filter(|(a, _)| a.eq_ignore_ascii_case("story-")).map_or(id, |(_, b)| b)
}

/// Whether both name one story. A file's name may add a title, as in `story-1.1-sign-in.md`.
pub fn is_same(a: &str, b: &str) -> bool {
    let (a, b) = (plain_id(a), plain_id(b));
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    long.split_at_checked(short.len()).is_some_and(|(start, rest)| {
        let title = rest.strip_prefix(['-', '.', '_', ' ']);
        let titled = short.ends_with(|c: char| c.is_ascii_digit())
            && title.is_some_and(|title| {
                title.chars().take(2).filter(|c| c.is_alphabetic()).count() == 2
            });
        start.eq_ignore_ascii_case(short) && (rest.is_empty() || titled)
    })
}

/// What a title says beyond `Story 11.2:`.
pub fn subject<'a>(title: &'a str, id: &str) -> Option<&'a str> {
    let named = title.split_once(id).filter(|(before, _)| before.len() <= "Story ".len());
    let rest =
        named.map_or(title, |(_, after)| after.trim_start_matches([':', ' ', '-', '—', '.']));
    Some(rest).filter(|rest| !rest.is_empty())
}

/// A planned task with what the story's file says of it, and whether that file calls it done.
pub fn outline(site: &Site, story: &str, state_file: &str) -> (Outline, bool) {
    let id = Text::short(position(story));
    let mut task = Outline::new(NAME, &id, state_file.to_owned());
    task.unit = Some("story");
    task.objective = Some(Text::short(&format!("Story {}", plain_id(story))));
    task.position = Some(id.to_string());
    task.story_path = path(site.root, story);
    let text = match task.story_path.as_ref().map(|path| state_files::read(site.root, path)) {
        Some(Ok(text)) => state_files::normalise_spacing(&text.unwrap_or_default()),
        Some(Err(error)) => {
            task.warnings.push(state_files::unreadable(site.root, "", &error).message);
            String::new()
        }
        None => String::new(),
    };
    let Ok(front) = Frontmatter::of(&text) else { return (task, false) };
    let sections = front.sections();
    let title = sections.first().filter(|first| first.level == 1).map(|first| first.title.into());
    if let Some(title) = title.or_else(|| front.get("title")) {
        task.objective = Some(Text::short(&title));
    }
    let tasks = titled(&sections, &["tasks", "tarefas", "tareas"]);
    task.remaining = open_boxes(tasks.map_or(front.body(), |section| section.body));
    if let Some(criteria) = titled(&sections, &["acceptance", "critérios", "criterios"]) {
        note(&mut task, "Acceptance criteria", Some(criteria.body.to_owned()));
    }
    let done = is_done(&front, &sections);
    (task, done)
}

/// With no such file, the place where AIOX would expect it.
fn path(root: &Path, story: &str) -> Option<ProjectPath> {
    let id = plain_id(story);
    let usual = [format!("{FOLDER}/active/{id}.story.md"), format!("{FOLDER}/{id}.story.md")];
    let given = (position(story) != story).then(|| story.replace('\\', "/"));
    let inside = |path: &String| files::inside(root, Path::new(path));
    let candidates: Vec<_> = given.iter().chain(&usual).filter_map(inside).collect();
    let present = candidates.iter().find(|path| path.under(root).is_file()).cloned();
    present.or_else(|| search(root, id)).or_else(|| candidates.into_iter().next())
}

fn search(root: &Path, id: &str) -> Option<ProjectPath> {
    let walk = walkdir::WalkDir::new(state_files::locate(root, FOLDER).ok()?);
    let entries = walk.max_depth(5).into_iter().flatten();
    let named = entries.take(SEARCH_LIMIT).filter(|entry| {
        entry.file_name().to_str().is_some_and(|name| position(name) != name && is_same(name, id))
    });
    // Reviews and notes are often named after their story, with more added.
    let rank = |path: &ProjectPath| {
        (!path.to_lowercase().ends_with(".story.md"), path.len(), path.clone())
    };
    named.filter_map(|entry| files::inside(root, entry.path())).min_by_key(rank)
}

/// The highest section whose title begins with one of `words`, after any emoji or number.
fn titled<'s, 'a>(sections: &'s [Section<'a>], words: &[&str]) -> Option<&'s Section<'a>> {
    let fits = |section: &&Section| {
        let title = section.title.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase();
        words.iter().any(|word| title.starts_with(word))
    };
    sections.iter().filter(fits).min_by_key(|section| section.level)
}

fn open_boxes(text: &str) -> Vec<Text> {
    let mut in_code = false;
    let prose = text.lines().filter(|line| {
        in_code ^= line.trim_start().starts_with("```");
        !in_code
    });
    let boxes = prose.filter_map(markdown::list_item).filter_map(markdown::checkbox);
    let open = boxes.filter(|(ticked, text)| !ticked && !text.is_empty());
    open.take(TASK_LIMIT).map(|(_, text)| Text::short(text)).collect()
}

/// The status is a field, a section, or a `**Status:** Done` line.
fn is_done(front: &Frontmatter, sections: &[Section]) -> bool {
    let in_line = || {
        let mut pairs = front.body().lines().filter_map(|line| line.split_once(':'));
        pairs.find(|(key, _)| markdown::same_name(key, "status")).map(|(_, value)| value)
    };
    let field = front.get("status");
    let in_section = || markdown::section(sections, "status")?.body.lines().next();
    let status = field.as_deref().or_else(in_section).or_else(in_line).unwrap_or_default();
    ["done", "completed", "concluída", "concluído"].iter().any(|w| markdown::same_name(status, w))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_story_are_the_same_and_its_neighbours_are_not() {
        for name in
            ["Story-1.1", "1.1.story", "docs\\stories\\1.1.story.md", "a/story-1.1-login.md"]
        {
            assert!(is_same("1.1", name), "{name}");
        }
        for name in ["1.10", "1.1.2", "1.1a", "1.1-b", "1", "11.1", ""] {
            assert!(!is_same("1.1", name), "{name}");
        }
    }
}
