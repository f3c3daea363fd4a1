//! Picks the shell commands out of a plan's verification text, which is often prose.

use std::path::Path;

use super::markup;
use crate::formats::{Site, distinct, markdown};
use crate::model::text::Text;
use crate::system::files;

/// Programs that need no flag or path after them to be taken for a command.
const PROGRAMS: &str = "npm npx pnpm yarn bun bunx deno node tsc eslint vitest jest playwright \
    python python3 pytest uv uvx poetry tox ruff mypy cargo go make just cmake ctest mvn gradle \
    dotnet swift flutter dart mix bundle rake rspec ruby php composer phpunit zig sh bash true false";
/// Words that give a sentence away when they stand outside quotes.
const PROSE: &str = "a an the and or is are was be has have to that with without should must sure \
    then when after returns shows prints outputs passes pass passed succeeds fails exits exists \
    works runs builds compiles completes launches starts contains reports running green cleanly \
    successfully → -> — – passa deve sem com que";
/// Arguments that start something which never ends.
const ENDLESS: &str = "dev start serve preview watch runserver --watch";
/// What follows a command that is meant to fail.
const FAILURE: &str = "fails fail non-zero nonzero";
/// What follows a search that is meant to find nothing, and so exits with 1.
const NOTHING: &str = "no nothing none empty zero 0";

/// How strongly the plan marks a piece of text as a command.
#[derive(Clone, Copy, PartialEq)]
enum Marked {
    No,
    AsCode,
    AsScript,
}

fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// The commands in Markdown `text`: shell fences, code spans, and lines that are nothing else.
pub fn in_text(site: &Site, text: &str) -> Vec<Text> {
    let mut found = Vec::new();
    for (index, piece) in text.split("```").enumerate() {
        if index % 2 == 0 {
            found.extend(piece.lines().flat_map(|line| in_line(site, line)));
        } else if let Some((language, script)) = piece.split_once('\n') {
            match language.trim() {
                "sh" | "bash" | "shell" | "zsh" => found.extend(in_script(site, script)),
                "" | "console" => found.extend(script.lines().flat_map(|line| in_line(site, line))),
                _ => {}
            }
        }
    }
    distinct(found)
}

/// The commands in text that is meant to be run.
pub fn in_script(site: &Site, script: &str) -> Vec<Text> {
    let script = script.replace("\r\n", "\n").replace("\\\n", " ");
    let lines = || script.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    // Lines that share a quote, a block, a variable or a folder only work together.
    let is_bound = |line: &str| {
        let first = line.split(' ').next().unwrap_or_default();
        let sets_up = among("cd export source .", first) || first.contains("=$(");
        shlex::split(line).is_none()
            || line.contains("<<")
            || among("done fi esac", first)
            || sets_up
    };
    if lines().filter(|line| !line.is_empty()).count() > 1 && lines().any(is_bound) {
        let whole = without_foreign_cd(site.root, script.trim())
            .filter(|whole| shlex::split(whole).is_some());
        return whole.and_then(|whole| runnable(&format!("set -e\n{whole}"))).into_iter().collect();
    }
    lines().filter_map(|line| command(site, line, Marked::AsScript)).collect()
}

fn in_line(site: &Site, line: &str) -> Vec<Text> {
    let line = markdown::list_item(line).unwrap_or(line);
    let line = markdown::checkbox(line).map_or(line, |(_, rest)| rest);
    if !line.contains('`') {
        return command(site, line, Marked::No).into_iter().collect();
    }
    let expected_to_pass = |(span, after): &(&str, &str)| {
        let clause = after.split([';', '.']).next().unwrap_or_default().to_lowercase();
        let says = |words| clause.split([' ', ',']).any(|word| among(words, word));
        let searches = span.starts_with("grep ") || span.starts_with("rg ");
        !(says(FAILURE) || searches && says(NOTHING) && !clause.contains("exit"))
    };
    let spans = markup::code(line).filter(expected_to_pass);
    spans.filter_map(|(span, _)| command(site, span, Marked::AsCode)).collect()
}

fn command(site: &Site, text: &str, marked: Marked) -> Option<Text> {
    let text = without_foreign_cd(site.root, text.trim().trim_start_matches("$ "))?;
    let words = shlex::split(text)?;
    let is_lead = |word: &&String| word.contains('=') || *word == "!";
    let mut words = words.iter().skip_while(is_lead).map(String::as_str);
    let (program, arguments) = (words.next()?, words.collect::<Vec<_>>());
    let unquoted: Vec<&str> =
        text.split(['"', '\'']).step_by(2).flat_map(|s| s.split(' ')).collect();
    let ends_sentence = |word: &&str| {
        word.strip_suffix(['.', ',']).is_some_and(|rest| rest.ends_with(char::is_alphabetic))
    };
    let is_prose = unquoted.iter().any(|word| among(PROSE, word) || ends_sentence(word));
    let is_placeholder = unquoted.iter().any(|word| word.starts_with('<') && word.ends_with('>'));
    let is_search = among("grep rg test [ git ls", program);
    let never_ends = !is_search && arguments.iter().take(3).any(|word| among(ENDLESS, word));
    let only_talks = program == "echo" && !text.contains(['|', '&', '>']);
    if is_placeholder || never_ends || only_talks || is_prose && marked == Marked::No {
        return None;
    }
    let is_name = program.starts_with(|c: char| c.is_ascii_lowercase() || c == '[' || c == '(')
        && !program.ends_with(':');
    let is_script = program.starts_with("./") || program.ends_with(".sh") && program.contains('/');
    let has_flag = arguments.iter().any(|word| word.starts_with('-') && word.len() > 1);
    let is_installed = || !arguments.is_empty() && site.env.which(program).is_some();
    let takes_subcommand = among("npm npx pnpm yarn node python python3 cargo go sh bash", program);
    let is_known = among(PROGRAMS, program) && !(takes_subcommand && arguments.is_empty());
    let is_command = match marked {
        _ if is_known || is_script => true,
        _ if !is_name || is_prose && !has_flag => false,
        Marked::AsScript => true,
        _ if has_flag || program == "cd" && text.contains("&&") => true,
        Marked::AsCode => !program.contains('/') && is_installed(),
        Marked::No => false,
    };
    is_command.then(|| runnable(text))?
}

/// None if it would have to be cut, as the rest would be another command.
fn runnable(command: &str) -> Option<Text> {
    (command.len() < Text::LONG).then(|| Text::long(command))
}

/// Plans often begin with a `cd` to the project on their writer's machine, which is dropped.
/// None for a command that changes to any other folder outside the project.
fn without_foreign_cd<'a>(root: &Path, command: &'a str) -> Option<&'a str> {
    let target = |step: &str| {
        let step = step.trim().trim_start_matches('(').strip_prefix("cd ")?;
        shlex::split(step)?.into_iter().next()
    };
    let is_absolute = |path: &str| path.starts_with(['/', '~']) || path.get(1..2) == Some(":");
    let is_outside = |path: &str| match path.strip_prefix('/') {
        Some(_) => files::inside(root, Path::new(path)).is_none(),
        None => is_absolute(path),
    };
    let command = match command.split_once("&&") {
        Some((first, rest))
            if first.starts_with("cd ") && target(first).is_some_and(|path| is_outside(&path)) =>
        {
            rest.trim()
        }
        _ => command,
    };
    let mut folder = root.to_owned();
    for path in command.split(['&', ';', '|', '\n']).filter_map(target) {
        folder =
            files::inside(root, &folder.join(&path)).filter(|_| !is_outside(&path))?.under(root);
    }
    Some(command)
}
