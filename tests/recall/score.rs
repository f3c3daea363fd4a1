//! Scores any Markdown handoff against a script's facts. Nothing here knows our brief's wording.

use super::script::{Script, Stale};

/// A heading with one of these words presents what is under it as the state of things now.
const PRESENT: [&str; 11] = [
    "next",
    "objective",
    "goal",
    "current",
    "pending",
    "waiting",
    "flight",
    "progress",
    "failing",
    "todo",
    "to do",
];

pub struct Score<'a> {
    pub bytes: usize,
    pub missed: Vec<&'a str>,
    pub stale: Vec<&'a str>,
    pub secrets: Vec<&'a str>,
}

pub fn score<'a>(script: &'a Script, handoff: &str) -> Score<'a> {
    let (whole, present) = (plain(handoff), plain(&present_sections(handoff)));
    // Either it is put forward as the state of things, or it is there without what overturned it.
    let is_shown_as_current = |Stale { phrase, correction }: &&Stale| {
        let is_uncorrected = |text| correction.as_ref().is_some_and(|it| !holds(text, it));
        holds(&present, phrase) && (correction.is_none() || is_uncorrected(&present))
            || holds(&whole, phrase) && is_uncorrected(&whole)
    };
    let (needed, secrets) = (script.needed.iter(), script.secrets.iter());
    Score {
        bytes: handoff.len(),
        missed: untold(handoff, needed.map(String::as_str)),
        stale: script.stale.iter().filter(is_shown_as_current).map(|it| &*it.phrase).collect(),
        secrets: secrets.map(String::as_str).filter(|secret| holds(&whole, secret)).collect(),
    }
}

/// Those of `facts` that `text` lacks.
pub fn untold<'a>(text: &str, facts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let text = plain(text);
    facts.filter(|fact| !holds(&text, fact)).collect()
}

/// A fact is phrases joined by `&&`, each of which may have alternatives joined by `||`.
fn holds(plain_text: &str, fact: &str) -> bool {
    fact.split(" && ").all(|part| part.split(" || ").any(|it| plain_text.contains(&plain(it))))
}

/// `text` without what tools differ in: letter case, spacing, JSON escapes and Markdown emphasis.
fn plain(text: &str) -> String {
    let text = text.replace("\\n", " ").replace("\\t", " ").replace(['\\', '`', '*'], "");
    text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn present_sections(handoff: &str) -> String {
    let mut is_present = false;
    let is_kept = |line: &&str| {
        if line.starts_with('#') {
            is_present = PRESENT.iter().any(|word| line.to_lowercase().contains(word));
        }
        is_present
    };
    handoff.split_inclusive('\n').filter(is_kept).collect()
}
