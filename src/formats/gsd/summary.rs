//! What both generations write for finished work: the parts of a summary, and the commit subject.

use super::handoff::blocks::escape;
use crate::formats::Writing;
use crate::model::outline::Completion;
use crate::model::path::ProjectPath;
use crate::model::text::{one_line, quoted};
use crate::phrase;

/// GSD's commit types. The first with a word in the description wins.
const TYPES: [(&str, &str); 6] = [
    ("fix", "fix fixed fixes bug patch hotfix repair correct"),
    ("refactor", "refactor restructure reorganize"),
    ("docs", "doc docs documentation readme changelog"),
    ("test", "test tests testing spec coverage"),
    ("perf", "perf performance optimize speed cache"),
    ("chore", "chore cleanup dependencies deps bump config ci archive remove delete"),
];

/// A handoff for finished work would be stale at once, and could displace a live one.
pub fn already_finished(name: &str) -> Writing {
    let notice = phrase!(
        "GSD has {name} as finished, so no handoff was written for it.",
        "O GSD considera {name} concluída, então nenhum arquivo de continuação foi escrito."
    );
    Writing::notice(notice)
}

/// The summary's first line, else the task's title.
pub fn headline(completion: &Completion, title: &str) -> String {
    let lines = completion.summary.lines().chain([title, "Complete the task"]);
    lines.map(|line| one_line(line, 300)).find(|line| !line.is_empty()).unwrap_or_default()
}

/// `type: headline` or `type(scope): headline`.
pub fn subject(title: &str, headline: &str, scope: Option<&str>) -> String {
    let described = format!("{title} {headline}").to_lowercase().replace("clean up", "cleanup");
    let words: Vec<&str> = described.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let fitting = TYPES.iter().find(|(_, cues)| cues.split(' ').any(|cue| words.contains(&cue)));
    let kind = fitting.map_or("feat", |(kind, _)| kind);
    let scope = scope.map(|scope| format!("({scope})")).unwrap_or_default();
    one_line(&format!("{kind}{scope}: {headline}"), 72)
}

/// A frontmatter list. Items are quoted, as GSD reads a bare `a: b` as an object.
pub fn list<T: std::ops::Deref<Target = str>>(key: &str, items: &[T]) -> String {
    let indent = " ".repeat(key.len() - key.trim_start().len());
    // GSD strips a pair of quotes but knows no escapes.
    let item = |text: &T| quoted(&one_line(text, usize::MAX).replace('"', "'"));
    let lines: String = items.iter().map(|text| format!("\n{indent}  - {}", item(text))).collect();
    format!("{key}:{}", if items.is_empty() { " []" } else { &lines })
}

pub fn bullets<T: std::ops::Deref<Target = str>>(items: &[T]) -> String {
    or_none(items.iter().map(|text| format!("- {}", escape(text))).collect())
}

/// The whole summary, then the steps that were done.
pub fn account(completion: &Completion) -> String {
    let steps = completion.done.iter().map(|text| format!("- {}", escape(text)));
    let lines = completion.summary.lines().map(escape).chain(steps);
    or_none(lines.collect())
}

/// GSD skips an entry that has no description.
pub fn files(completion: &Completion) -> String {
    let entry =
        |path: &ProjectPath| format!("- `{}` — changed by this task", one_line(path, usize::MAX));
    or_none(completion.files.iter().map(entry).collect())
}

pub fn evidence(completion: &Completion) -> String {
    if completion.evidence.is_empty() {
        return "No check was run.".to_owned();
    }
    let mut table =
        "| # | Command | Exit Code | Verdict | Duration |\n|---|---|---|---|---|".to_owned();
    for (number, check) in (1..).zip(&completion.evidence) {
        let command = one_line(&check.command, usize::MAX).replace('|', "\\|");
        let exit = check.exit.map_or("unknown".to_owned(), |code| code.to_string());
        let verdict = if check.passed { "pass" } else { "fail" };
        let took = check.millis.map_or("unknown".to_owned(), |millis| format!("{millis}ms"));
        table.push_str(&format!("\n| {number} | `{command}` | {exit} | {verdict} | {took} |"));
    }
    table
}

fn or_none(lines: Vec<String>) -> String {
    if lines.is_empty() { "None recorded.".to_owned() } else { lines.join("\n") }
}
