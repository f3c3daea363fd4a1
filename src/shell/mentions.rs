//! The file names in a command's text, wherever they stand: in arguments, strings or here-documents.

/// The stretches of `text` that could be paths: its words, and what stands between its quotes.
pub fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_alphanumeric() || "/._-+@~".contains(c);
    let words = text.split(move |c| !is_in_name(c));
    let has_odd_character =
        move |it: &&str| it.contains(|c| !is_in_name(c)) && !it.contains(['\n', '=', ';']);
    let quoted = ['"', '\''].into_iter().flat_map(|quote| text.split(quote).skip(1).step_by(2));
    let with_backslashes = cfg!(windows).then(|| text.split(move |c| !is_in_name(c) && c != '\\'));
    let with_backslashes = with_backslashes.into_iter().flatten().filter(|it| it.contains('\\'));
    let all = words.chain(with_backslashes).chain(quoted.filter(has_odd_character));
    // Windows would take the rest of a URL for a network share, and send the user's login there.
    let is_share =
        |it: &str| cfg!(windows) && matches!(it.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..]);
    let all = all.map(|it| it.trim_start_matches("./"));
    all.filter(move |it| !it.is_empty() && it.len() <= 1024 && !is_share(it))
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

    #[test]
    #[cfg(windows)]
    fn a_backslash_joins_names_and_a_server_is_never_named() {
        let found = Vec::from_iter(mentions(r"py src\a.py https://example.com/x '\\host\a b'"));
        assert!(found.contains(&r"src\a.py"));
        assert!(!found.iter().any(|it| it.starts_with("//") || it.starts_with(r"\\")), "{found:?}");
    }
}
