//! Our brief and the peers' default handoffs, scored on the sessions of the recall test.

#[path = "../../tests/recall/score.rs"]
mod score;
#[path = "../../tests/recall/script.rs"]
mod script;
#[path = "../../tests/recall/stage.rs"]
mod stage;
#[path = "../../tests/recall/transcript.rs"]
pub mod transcript;

use std::path::Path;

use stage::{Stage, Witness};

use crate::peers::{self, CONTINUES, DEJA};
use crate::report::{Figure, Report, Row, Target, table};
use crate::scene::Scenes;

const BEST_PEER: &str = "the best peer";
const HEAD: [&str; 6] = [
    "Handoff",
    "Needed facts found",
    "Stale shown as current",
    "Secrets",
    "Largest, bytes",
    "Sessions",
];

#[derive(Default)]
struct Tally {
    sessions: usize,
    missed: usize,
    stale: usize,
    secrets: usize,
    largest: usize,
}

pub fn all(_: &Scenes, report: &mut Report) {
    let scripts = script::all(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recall"));
    let names = ["rethread, from hooks", "rethread, from the transcript", CONTINUES, DEJA];
    let mut tallies = names.map(|_| Tally::default());
    for script in &scripts {
        let (hooked, stage) =
            (Stage::play(script, Witness::Hooks), Stage::play(script, Witness::Transcript));
        let [continues, deja] = [peers::continues, peers::deja].map(|handoff| {
            let (lap, text) = handoff(&stage.project, &stage.home)?;
            lap.map_or_else(|fault| eprintln!("no handoff for {}: {fault}", script.name), drop);
            Some(text)
        });
        let [hooked, read] = [hooked, stage].map(|it| Some(it.rethread(&["show"])));
        for (tally, handoff) in tallies.iter_mut().zip([hooked, read, continues, deja]) {
            let Some(handoff) = handoff else { continue };
            let score = score::score(script, &handoff);
            tally.sessions += usize::from(!handoff.is_empty());
            tally.missed += score.missed.len();
            tally.stale += score.stale.len();
            tally.secrets += score.secrets.len();
            tally.largest = tally.largest.max(score.bytes);
        }
    }
    let needed: usize = scripts.iter().map(|it| it.needed.len()).sum();
    let rows = names.iter().zip(&tallies).filter(|(_, it)| it.sessions > 0).map(|(name, it)| {
        let found = needed - it.missed;
        let found = format!("{found} of {needed} ({}%)", found * 100 / needed);
        let counts = [it.stale, it.secrets, it.largest, it.sessions].map(|it| it.to_string());
        [name.to_string(), found].into_iter().chain(counts).collect()
    });
    report.sections.push(table("Recall", &HEAD, rows));

    let count = |it: Option<usize>| it.map_or(Figure::Absent, |it| Figure::Count(it as f64));
    let (ours, theirs) = tallies.split_at(2);
    let best = theirs.iter().filter(|it| it.sessions > 0).map(|it| it.missed).min();
    let work = format!("Needed facts missed, of {needed}");
    let row = Row::new(work, count(ours.iter().map(|it| it.missed).max()));
    let row = row.beside(BEST_PEER, count(best)).target(Target::AtMost(count(Some(needed / 20))));
    report.rows.push(row.target(Target::Times(0.2, BEST_PEER)));
}
