//! Lists and search over many projects.

use std::fs;
use std::path::Path;

use crate::history::Author;
use crate::laps::{Lap, Laps};
use crate::peers::{self, FAST_RESUME};
use crate::report::{OURS, Report, Row, Target};
use crate::scene::Scene;

const PROJECTS: usize = 40;
const TWICE_AS_FAST: Target = Target::Times(0.5, FAST_RESUME);

/// Has `write` put each of the sessions in one of the projects, none of which has a store.
pub fn spread(sessions: usize, mut write: impl FnMut(&Scene, &Path, usize)) -> Scene {
    let scene = Scene::new();
    scene.sh(&format!("for n in $(seq {PROJECTS}); do git clone -q . ../project-$n || exit; done"));
    for number in 0..sessions {
        let root = scene.root.with_file_name(format!("project-{}", number % PROJECTS + 1));
        write(&scene, &root, number);
    }
    scene
}

/// Sessions of two calls.
fn generated(sessions: usize) -> Scene {
    let mut author = Author::new(300);
    spread(sessions, |scene, root, number| {
        author.claude_in(&scene.home, root, number, 2, |turn, _| turn < 1);
    })
}

fn list(scene: &Scene, at_least: usize) -> Lap {
    let ran = scene.rethread(&["list", "--all-projects"]);
    ran.lap_if(ran.stdout().lines().count() >= at_least)
}

/// `scene` holds `what`, which make `at_least` so many tasks.
pub fn cold_and_warm(scene: &Scene, what: &str, at_least: usize, report: &mut Report) {
    let (mut cold, mut warm) = (Laps::default(), Laps::default());
    for _ in 0..5 {
        fs::remove_dir_all(scene.home.join(".cache")).ok();
        for (laps, rounds) in [(&mut cold, 1), (&mut warm, 3)] {
            for _ in 0..rounds {
                laps.add(OURS, list(scene, at_least));
                if let Some(lap) = peers::fast_resume(scene, &[], "project-") {
                    laps.add(FAST_RESUME, lap);
                }
            }
        }
    }
    for (heat, laps) in [("cold", cold), ("warm", warm)] {
        let work = format!("`list`, {what} in {PROJECTS} projects, {heat}");
        report.rows.push(Row::of(work, &laps).target(TWICE_AS_FAST));
    }
}

pub fn lists(report: &mut Report) {
    cold_and_warm(&generated(2_000), "2,000 sessions", 2_000, report);
    let (scene, mut listed, mut status) = (generated(20_000), Laps::default(), Laps::default());
    let nothing_left = || scene.rethread(&["status", "--all-projects", "--json"]).printing("tasks");
    list(&scene, 20_000).and(nothing_left()).unwrap();
    for _ in 0..9 {
        listed.add(OURS, list(&scene, 20_000));
        status.add(OURS, nothing_left());
    }
    for (command, laps) in [("list", listed), ("status", status)] {
        let work = format!("`{command}`, 20,000 sessions in {PROJECTS} projects, warm");
        report.details.push(Row::of(work, &laps).within_ms(50.0));
    }
}

pub fn searches(report: &mut Report) {
    rare_and_common(&generated(2_000), "2,000 sessions", ["legacy.c", "schema"], report);
}

pub fn rare_and_common(scene: &Scene, what: &str, words: [&str; 2], report: &mut Report) {
    for (kind, text) in ["rare", "common"].into_iter().zip(words) {
        let ours = || scene.rethread(&["search", "--all-projects", text]).printing(text);
        let theirs = || peers::fast_resume(scene, &[text], "project-");
        // Each builds its cache or index first.
        drop((ours(), theirs()));
        let mut laps = Laps::default();
        for _ in 0..15 {
            laps.add(OURS, ours());
            laps.add_within_allowance(FAST_RESUME, theirs);
        }
        let work = format!("`search` for a {kind} word, {what} in {PROJECTS} projects");
        report.rows.push(Row::of(work, &laps).target(TWICE_AS_FAST));
    }
}
