//! The rules of docs/architecture.md that the compiler does not check.

use std::cell::LazyCell;
use std::fs;
use std::path::Path;

use regex::Regex;
use rethread::formats::FORMATS;
use rethread::hosts::HOSTS;
use walkdir::WalkDir;

/// A top-level module imports only from those in later rows.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["mcp", "hook"],
    &["resume"],
    &["run", "setup", "find"],
    &["actions"],
    &["deliver"],
    &["write", "brief"],
    &["load"],
    &["record"],
    &["workspace"],
    &["hosts", "formats", "sync"],
    &["store", "git"],
    &["system"],
    &["model"],
    &["shell"],
    &["redact"],
];
const PURE: [&str; 4] = ["brief/", "model/", "shell/", "redact/"];
const DOORS: [&str; 3] = ["cli/", "mcp/", "hook/"];

/// Each source file of the product, by its path under `src/`, with its tests and comments blanked.
fn sources() -> Vec<(String, String)> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let comment = Regex::new(r"(?m)^ *//.*$").unwrap();
    let mut sources = Vec::new();
    for file in WalkDir::new(&source).into_iter().flatten() {
        let name = file.path().strip_prefix(&source).unwrap().to_str().unwrap();
        let name = &*name.replace('\\', "/");
        let is_test = name.contains("tests") || name.ends_with("testing.rs");
        if name.ends_with(".rs") && !is_test && !["lib.rs", "main.rs"].contains(&name) {
            let text = fs::read_to_string(file.path()).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            sources.push((name.to_owned(), comment.replace_all(code, "").into_owned()));
        }
    }
    assert!(sources.len() > 100);
    sources
}

/// The top-level names that `code` reaches, by `crate::`, `rethread::` or enough `super::`.
fn imports(file: &str, code: &str) -> Vec<String> {
    let depth = file.trim_end_matches("/mod.rs").split('/').count();
    let root = format!("crate::|rethread::|{}", "super::".repeat(depth));
    let path = Regex::new(&format!(r"(?:^|[^:a-z_])(?:{root})(\{{[^;]*|[A-Za-z_]+)")).unwrap();
    let nested = Regex::new(r"::(\{[^}]*\}|[A-Za-z_]+)").unwrap();
    let mut names = Vec::new();
    for found in path.captures_iter(code) {
        let heads = nested.replace_all(&found[1], "");
        let heads = heads.split(|c: char| !c.is_alphabetic() && c != '_');
        names.extend(heads.filter(|name| !name.is_empty()).map(str::to_owned));
    }
    names
}

/// The words of `line`, with identifiers taken apart at underscores and at capitals.
fn words(line: &str) -> Vec<String> {
    let word = Regex::new("[A-Z]?[a-z]+|[A-Z]+").unwrap();
    word.find_iter(line).map(|it| it.as_str().to_lowercase()).collect()
}

#[track_caller]
fn assert_none(is_wrong: impl Fn(&str, &str) -> bool) {
    let mut wrong = Vec::new();
    for (file, code) in sources() {
        let lines = code.lines().zip(1..).filter(|(line, _)| is_wrong(&file, line));
        wrong.extend(lines.map(|(line, number)| format!("src/{file}:{number}: {line}")));
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[track_caller]
fn assert_only_in(places: &[&str], pattern: &str) {
    let pattern = Regex::new(pattern).unwrap();
    assert_none(|file, line| {
        !places.iter().any(|it| file.starts_with(it)) && pattern.is_match(line)
    });
}

#[test]
fn imports_point_down() {
    let row = |name: &str| LAYERS.iter().position(|layer| layer.contains(&name));
    let mut wrong = Vec::new();
    for (file, code) in sources() {
        let own = file.split(['/', '.']).next().unwrap();
        assert!(row(own).is_some(), "src/{own} is in no layer");
        // Only these are taken from the root of the crate: a macro, and the helpers of tests.
        let is_allowed = |name: &str| [own, "phrase", "testing"].contains(&name);
        let is_wrong = |name: &String| !is_allowed(name) && row(name) <= row(own);
        let names = imports(&file, &code).into_iter().filter(is_wrong);
        wrong.extend(names.map(|name| format!("src/{file} imports {name}")));
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn an_import_is_found_however_it_is_written() {
    let code = "use crate::{\n    load::{record, Board},\n    write,\n};\nsuper::super::run::go(super::hosts)";
    assert_eq!(imports("brief/section.rs", code), ["load", "write", "run"]);
    assert_eq!(imports("brief/mod.rs", "use super::store;"), ["store"]);
}

#[test]
fn the_library_never_prints_prompts_or_exits() {
    assert_only_in(
        &DOORS,
        r"print(ln)?!|dbg!|(^|[^.a-z_])std(out|err|in)\(\)|Term::|process::exit",
    );
}

#[test]
fn the_pure_folders_do_no_io_and_read_no_clock() {
    let io = Regex::new(r"(^|[^a-z_])(fs|env|process|system)::|File::|::now\(").unwrap();
    assert_none(|file, line| PURE.iter().any(|it| file.starts_with(it)) && io.is_match(line));
}

#[test]
fn loading_writes_no_file() {
    let writes =
        Regex::new(r"fs::(write|remove|rename|create)|files::re(place|move)|\.apply\(&").unwrap();
    assert_none(|file, line| file.starts_with("load/") && writes.is_match(line));
}

#[test]
fn platform_code_is_in_one_folder() {
    assert_only_in(
        &["system/"],
        r#"os::(unix|windows)|"/proc|rustix|windows_sys|winsafe|signal_hook|sysinfo|libc::|target_os"#,
    );
    let modes_and_inodes = r"0o[0-7]|\bino(de)?\b";
    let positional_io = r"\b(read|read_exact|write|write_all)_at\(";
    let starting_a_shell = r#"(?i)command(::new)?\("(/bin/)?(ba)?sh""#;
    assert_only_in(&["system/"], &[modes_and_inodes, positional_io, starting_a_shell].join("|"));
}

/// The demo and the help's examples play one host, and the redactor knows where keys are kept.
#[test]
fn nothing_else_names_a_host_or_a_format() {
    let hosts = HOSTS.iter().map(|host| host.name());
    let names = Vec::from_iter(hosts.chain(FORMATS.iter().map(|format| format.name())));
    let places = ["hosts/", "formats/", "cli/demo/", "cli/args.rs", "cli/help/", "redact/"];
    // Whole words only, so that a short name is not found inside another word. A name may be
    // written as two, as in `OpenCode`.
    assert_none(|file, line| {
        let words = LazyCell::new(|| words(line));
        let is_in_line = |name: &&str| {
            // This is also the word for a place in a transcript or on the screen.
            if *name == "cursor" {
                return line.contains("\"cursor\"") || line.contains("cursor::CURSOR");
            }
            line.to_lowercase().contains(name)
                && (words.iter().any(|it| it == name)
                    || words.windows(2).any(|it| it.concat() == *name))
        };
        !places.iter().any(|it| file.starts_with(it)) && names.iter().any(is_in_line)
    });
}
