//! What kind of command a run is, so that a later run of that kind can stand in its place.

use super::checks::INTERPRETERS;
use super::words::{Word, after_first, listed, skip_options};

/// Programs whose first subcommand only names a topic, as in `gh issue create`.
const TWO_LEVELS: &str = "gh glab aws gcloud az";
/// Programs and subcommands whose effect lies outside the working tree.
const OUTWARD_PROGRAMS: &str =
    "gh glab curl wget http https xh aws gcloud az kubectl helm terraform
    tofu ssh scp rsync mail sendmail psql mysql";
const OUTWARD_SUBCOMMANDS: &str = "push publish deploy release upload";

/// The program with its subcommand or script: `git push`, `gh issue create`, `python seed.py`.
pub fn of(words: &[Word]) -> String {
    let Some((head, arguments)) = words.split_first() else { return String::new() };
    let program = head.program();
    let rest = if program == "git" { skip_options(arguments, "-C -c") } else { arguments };
    let is_subcommand = |word: &&Word| {
        word.text.starts_with(char::is_alphabetic)
            && word.text.chars().all(|c| c.is_ascii_alphabetic() || "-_:".contains(c))
    };
    let mut kind = vec![program];
    match rest.first() {
        Some(script) if listed(INTERPRETERS, program) && !script.text.starts_with('-') => {
            kind.push(script.program());
        }
        Some(verb) if is_subcommand(&verb) => {
            kind.push(&verb.text);
            let has_second = listed(TWO_LEVELS, program) || verb.text == "run";
            let second = after_first(rest).first().filter(is_subcommand).filter(|_| has_second);
            kind.extend(second.map(|word| word.text.as_str()));
        }
        _ => {}
    }
    kind.join(" ")
}

/// Whether a command of this `kind` acts where a look at the tree would not show it.
pub fn acts_outside(kind: &str) -> bool {
    let mut words = kind.split(' ');
    words.next().is_some_and(|program| listed(OUTWARD_PROGRAMS, program))
        || words.any(|word| listed(OUTWARD_SUBCOMMANDS, word))
}
