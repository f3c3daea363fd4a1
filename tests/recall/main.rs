//! How much of what a successor needs is in the brief, on scripted sessions.
//!
//! `cargo test --test recall -- --nocapture` prints the table. With `RECALL_BRIEFS=<folder>` the
//! briefs are written there too, and `RECALL_FOLDER=<folder>` scores other sessions than ours.

mod score;
mod script;
mod stage;
#[path = "../cli/support/system.rs"]
#[expect(dead_code, reason = "the command-line tests use the rest")]
mod system;
mod transcript;

use std::fs;
use std::path::{Path, PathBuf};

use rethread::brief::LARGEST;
use score::{score, untold};
use script::{Script, Stale, Step};
use stage::{Stage, Witness};

/// A session of so few steps is short. Its brief may be longer than its script only by our own words.
const FEW_STEPS: usize = 12;
const OUR_WORDS_BYTES: usize = 1_200;

fn folder() -> PathBuf {
    let ours = || Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recall");
    std::env::var_os("RECALL_FOLDER").map_or_else(ours, PathBuf::from)
}

fn scripts() -> Vec<Script> {
    script::all(&folder())
}

fn text_of(script: &Script) -> String {
    fs::read_to_string(folder().join("sessions").join(&script.name).with_extension("txt")).unwrap()
}

fn holds_every_fact(witness: Witness) {
    let mut table = format!("\n{:<22} needed found stale secrets bytes\n", format!("{witness:?}"));
    let (mut needed, mut missed, mut faults) = (0, 0, Vec::new());
    for script in scripts() {
        let (name, stage) = (&script.name, Stage::play(&script, witness));
        let brief = stage.rethread(&["show"]);
        if let Some(folder) = std::env::var_os("RECALL_BRIEFS") {
            fs::create_dir_all(&folder).unwrap();
            fs::write(Path::new(&folder).join(format!("{name}.{witness:?}.md")), &brief).unwrap();
        }
        let (score, facts) = (score(&script, &brief), script.needed.len());
        table += &format!(
            "{name:<22} {facts:>6} {:>5} {:>5} {:>7} {:>5}  {}\n",
            facts - score.missed.len(),
            score.stale.len(),
            score.secrets.len(),
            score.bytes,
            score.missed.join("; "),
        );
        (needed, missed) = (needed + facts, missed + score.missed.len());
        faults.extend(score.stale.iter().map(|it| format!("{name}: shown as current: {it}")));
        faults.extend(score.secrets.iter().map(|it| format!("{name}: secret: {it}")));
        let is_short = script.steps.len() <= FEW_STEPS;
        let budget = if is_short { text_of(&script).len() + OUR_WORDS_BYTES } else { LARGEST };
        faults.extend((score.bytes > budget).then(|| format!("{name}: over {budget} bytes")));
        faults
            .extend(not_behind_the_cuts(&script, &stage, &brief).map(|it| format!("{name}: {it}")));
    }
    println!("{table}{:<22} {needed:>6} {:>5}", "all", needed - missed);
    assert!(faults.is_empty(), "{faults:#?}");
    assert_eq!(missed, 0);
}

/// Something said or written that is neither in the brief nor shown by the command that it names.
fn not_behind_the_cuts(script: &Script, stage: &Stage, brief: &str) -> Option<String> {
    let command = brief.split('`').find_map(|code| code.strip_prefix("rethread log "))?;
    let shown = format!("{brief}{}", stage.rethread(&["log", command]));
    let recorded = script.steps.iter().filter_map(|step| match step {
        Step::User(text) | Step::Reply(text) | Step::Plan(text) | Step::Change(text) => Some(text),
        _ => None,
    });
    let is_masked = |text: &&String| script.secrets.iter().any(|secret| text.contains(secret));
    let lost = untold(&shown, recorded.filter(|text| !is_masked(text)).map(String::as_str));
    lost.first().map(|text| format!("not in the log: {text}"))
}

#[test]
fn briefs_from_hooks_keep_what_a_successor_needs() {
    holds_every_fact(Witness::Hooks);
}

#[test]
fn briefs_from_transcripts_alone_keep_what_a_successor_needs() {
    holds_every_fact(Witness::Transcript);
}

#[test]
fn every_labelled_fact_is_in_its_session() {
    for script in scripts() {
        let text = text_of(&script);
        let (session, _) = text.split_once("\nneed ").unwrap();
        let stale = script.stale.iter().flat_map(|it| it.correction.iter().chain([&it.phrase]));
        let facts = script.needed.iter().chain(&script.secrets).chain(stale).map(String::as_str);
        assert_eq!(untold(session, facts), [""; 0], "{}", script.name);
    }
}

#[test]
fn a_stale_fact_counts_if_it_leads_or_lacks_its_correction() {
    let stale = |phrase: &str, correction: Option<&str>| Stale {
        phrase: phrase.to_owned(),
        correction: correction.map(str::to_owned),
    };
    let stale = vec![stale("port 80", Some("port 90")), stale("old error", None)];
    let script = Script { stale, ..Script::default() };
    for (handoff, expected) in [
        ("# History\nport 80\nport 90\nold error", &[][..]),
        ("# History\nport 80", &["port 80"]),
        ("# Next steps\nport 80\n# History\nport 90", &["port 80"]),
        ("# Failing\nOld  error", &["old error"]),
    ] {
        assert_eq!(score(&script, handoff).stale, expected, "{handoff}");
    }
}
