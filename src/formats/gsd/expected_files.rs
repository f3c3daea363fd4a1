//! The files that a plan says a task will write.

use std::path::Path;

use crate::formats::{distinct, markdown};
use crate::model::outline::Outline;
use crate::model::text::{Text, one_line};
use crate::phrase;
use crate::system::files;

/// The paths that a list names, without the remarks on them.
pub fn in_list(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for line in text.lines() {
        let line = markdown::list_item(line).unwrap_or(line);
        let remark = [" — ", " – ", " - ", " -- "].iter().filter_map(|dash| line.find(dash)).min();
        let named = &line[..remark.unwrap_or(line.len())];
        let names: Vec<&str> = if named.contains('`') {
            named.split('`').skip(1).step_by(2).collect()
        } else {
            named.split(',').collect()
        };
        let names = names.into_iter().map(|name| name.split(" (").next().unwrap_or(name).trim());
        paths.extend(names.filter(|name| is_path(name)).map(|name| name.replace('\\', "/")));
    }
    paths
}

fn is_path(name: &str) -> bool {
    let pattern_or_code = name.contains(['*', '{', '<', '=', '"', '\'']) || name.contains("()");
    let sentence = name.ends_with('.') || name.split(' ').count() > 1 && !is_spaced_path(name);
    let capitalised_file = name.ends_with("file") && name.starts_with(char::is_uppercase);
    (name.contains(['.', '/', '\\']) || capitalised_file)
        && !(pattern_or_code
            || sentence
            || name.contains("://")
            || name.eq_ignore_ascii_case("n/a"))
}

/// `docs/User Guide.md` is a path; `Updated src/a.rs` and `src/a.rs is updated` are not.
fn is_spaced_path(name: &str) -> bool {
    let (first, last) = (name.split(' ').next(), name.rsplit(' ').next());
    first.is_some_and(|word| word.contains('/') && !word.contains('.'))
        && last.is_some_and(|word| word.contains('.'))
}

/// Adds the expected files that lie in the project to `outline`, and warns of the others.
pub fn add(outline: &mut Outline, root: &Path, paths: &[String]) {
    let mut outside = Vec::new();
    for path in paths {
        let foreign = path.starts_with('~') || path.get(1..3) == Some(":/");
        match files::inside(root, Path::new(path)).filter(|_| !foreign) {
            Some(path) if path.is_empty() => {}
            Some(path) => outline.artifacts.push(path),
            None => outside.push(path.as_str()),
        }
    }
    outline.artifacts = distinct(outline.artifacts.drain(..));
    if !outside.is_empty() {
        let outside = Text::short(&one_line(&outside.join(", "), Text::SHORT));
        outline.warnings.push(phrase!(
            "Expected files outside the project are ignored: {outside}.",
            "Arquivos esperados fora do projeto são ignorados: {outside}."
        ));
    }
}
