//! The file names in a command's text, wherever they stand: in arguments, strings or here-documents.

/// The stretches of `text` that could be paths: its words, and what stands between its quotes.
pub fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_alphanumeric() || "/._-+@~".contains(c);
    let words = text.split(move |c| !is_in_name(c));
    let has_odd_character =
        move |it: &&str| it.contains(|c| !is_in_name(c)) && !it.contains(['\n', '=', ';']);
    let quoted = ['"', '\''].into_iter().flat_map(|quote| text.split(quote).skip(1).step_by(2));
    let all = words.chain(quoted.filter(has_odd_character));
    all.map(|it| it.trim_start_matches("./")).filter(|it| !it.is_empty() && it.len() <= 1024)
}

/// Whether `text` names the file at `path`. A script may run in any folder, so the end of the path
/// is enough.
pub fn names_file(text: &str, path: &str) -> bool {
    let ends_in = |whole: &str, end: &str| {
        whole.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    };
    let path = path.trim_start_matches("../");
    mentions(text)
        .map(|it| it.trim_start_matches("../"))
        .any(|it| ends_in(path, it) || ends_in(it, path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_by_any_end_of_its_path_and_by_nothing_else() {
        let script = "python3 - <<'PY'\nopen(join('src', \"a.py\"))\nPath('my notes.md')\n\
                      edit(\"/home/me/project/lib/b.rs\", ../other/c.c, x/mod.rs)\nPY";
        for path in ["src/a.py", "docs/my notes.md", "lib/b.rs", "../other/c.c", "src/x/mod.rs"] {
            assert!(names_file(script, path), "{path}");
        }
        for path in ["src/aa.py", "src/b.rs", "y/mod.rs", "src/other.py"] {
            assert!(!names_file(script, path), "{path}");
        }
    }
}
