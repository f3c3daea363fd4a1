//! The rules of docs/architecture.md that the compiler does not check.

use std::fs;
use std::path::Path;

use regex::Regex;
use rethread::formats::FORMATS;
use rethread::hosts::HOSTS;
use walkdir::WalkDir;

/// A folder imports only from those in later rows.
const LAYERS: [&[&str]; 9] = [
    &["cli"],
    &["mcp", "hook"],
    &["supervise"],
    &["resume"],
    &["hosts", "formats", "sync"],
    &["store", "git"],
    &["system"],
    &["model"],
    &["shell"],
];
/// Below all of them.
const LOWEST: &str = "redact";
const DOORS: [&str; 3] = ["cli/", "mcp/", "hook/"];

/// Each line of the product outside its tests and its comments, with its file and number.
fn lines() -> Vec<(String, usize, String)> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut lines = Vec::new();
    for file in WalkDir::new(&source).min_depth(2).into_iter().flatten() {
        let name = file.path().strip_prefix(&source).unwrap().to_str().unwrap();
        if !name.ends_with(".rs") || name.contains("tests") || name.ends_with("testing.rs") {
            continue;
        }
        let text = fs::read_to_string(file.path()).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines().zip(1..);
        let code = code.filter(|(line, _)| !line.trim_start().starts_with("//"));
        lines.extend(code.map(|(line, number)| (name.to_owned(), number, line.to_owned())));
    }
    assert!(lines.len() > 1000);
    lines
}

#[track_caller]
fn assert_none(is_wrong: impl Fn(&str, &str) -> bool) {
    let wrong = lines().into_iter().filter(|(file, _, line)| is_wrong(file, line));
    let wrong =
        Vec::from_iter(wrong.map(|(file, number, line)| format!("src/{file}:{number}: {line}")));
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
    let depth = |folder: &str| match folder {
        LOWEST => Some(LAYERS.len()),
        _ => LAYERS.iter().position(|layer| layer.contains(&folder)),
    };
    let import = Regex::new(r"(?:crate|rethread)::([a-z]+|\{[^}]*\})").unwrap();
    assert_none(|file, line| {
        let own = file.split('/').next().unwrap();
        let level = depth(own).unwrap_or_else(|| panic!("src/{own} is in no layer"));
        let paths = import.captures_iter(line).map(|it| it.get(1).unwrap().as_str());
        let mut names = paths.flat_map(|it| it.split(|c: char| !c.is_alphabetic()));
        names.any(|name| name != own && depth(name).is_some_and(|it| it <= level))
    });
}

#[test]
fn the_library_never_prints_prompts_or_exits() {
    assert_only_in(
        &DOORS,
        r"print(ln)?!|dbg!|(^|[^.a-z_])std(out|err|in)\(\)|Term::|process::exit",
    );
}

#[test]
fn the_model_and_the_redactor_do_no_io_and_read_no_clock() {
    let io = Regex::new(r"fs::|File::|env::|process::|::now\(").unwrap();
    assert_none(|file, line| {
        (file.starts_with("model/") || file.starts_with(LOWEST)) && io.is_match(line)
    });
}

#[test]
fn platform_code_is_in_one_folder() {
    assert_only_in(&["system/"], r#"os::unix|"/proc|rustix|signal_hook|sysinfo|libc::|target_os"#);
}

/// The demo and the help's examples play one host, and the redactor knows where keys are kept.
#[test]
fn nothing_else_names_a_host_or_a_format() {
    let hosts = HOSTS.iter().map(|host| host.name());
    let names = Vec::from_iter(hosts.chain(FORMATS.iter().map(|format| format.name())));
    let places = ["hosts/", "formats/", "cli/demo/", "cli/args.rs", "cli/help/", "redact/"];
    assert_only_in(&places, &format!("(?i){}", names.join("|")));
}
