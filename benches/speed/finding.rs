//! Lists and search over many projects.

use std::fs;

use crate::history::Author;
use crate::laps::{Lap, Laps};
use crate::peers::{self, FAST_RESUME};
use crate::report::{OURS, Report, Row, Target};
use crate::scene::Scene;

const PROJECTS: usize = 40;
const TWICE_AS_FAST: Target = Target::Times(0.5, FAST_RESUME);

/// Sessions of two calls, in projects that have no store.
fn spread(sessions: usize) -> Scene {
    let (scene, mut author) = (Scene::new(), Author::new(300));
    scene.sh(&format!("for n in $(seq {PROJECTS}); do git clone -q . ../project-$n || exit; done"));
    for number in 0..sessions {
        let root = scene.root.with_file_name(format!("project-{}", number % PROJECTS + 1));
        author.claude_in(&scene.home, &root, number, 2, |turn, _| turn < 1);
    }
    scene
}

fn list(scene: &Scene, sessions: usize) -> Lap {
    let ran = scene.rethread(&["list", "--all-projects"]);
    ran.lap_if(ran.stdout().lines().count() == sessions)
}

pub fn lists(report: &mut Report) {
    let (scene, mut cold, mut warm) = (spread(2_000), Laps::default(), Laps::default());
    for _ in 0..5 {
        fs::remove_dir_all(scene.home.join(".cache")).ok();
        for (laps, rounds) in [(&mut cold, 1), (&mut warm, 3)] {
            for _ in 0..rounds {
                laps.add(OURS, list(&scene, 2_000));
                laps.add_within_allowance(FAST_RESUME, || {
                    peers::fast_resume(&scene, &[], "project-")
                });
            }
        }
    }
    for (heat, laps) in [("cold", cold), ("warm", warm)] {
        let work = format!("`list`, 2,000 sessions in {PROJECTS} projects, {heat}");
        report.rows.push(Row::of(work, &laps).target(TWICE_AS_FAST));
    }

    let (scene, mut listed, mut status) = (spread(20_000), Laps::default(), Laps::default());
    let nothing_left = || scene.rethread(&["status", "--all-projects", "--json"]).printing("tasks");
    list(&scene, 20_000).and(nothing_left()).unwrap();
    for _ in 0..9 {
        listed.add(OURS, list(&scene, 20_000));
        status.add(OURS, nothing_left());
    }
    for (command, laps) in [("list", listed), ("status", status)] {
        let work = format!("`{command}`, 20,000 sessions in {PROJECTS} projects, warm");
        report.rows.push(Row::of(work, &laps).within_ms(50.0));
    }
}

pub fn searches(report: &mut Report) {
    let scene = spread(2_000);
    for (kind, text) in [("rare", "legacy.c"), ("common", "schema")] {
        let ours = || scene.rethread(&["search", "--all-projects", text]).printing(text);
        let theirs = || peers::fast_resume(&scene, &[text], "project-");
        // Each builds its cache or index first.
        drop((ours(), theirs()));
        let mut laps = Laps::default();
        for _ in 0..15 {
            laps.add(OURS, ours());
            laps.add_within_allowance(FAST_RESUME, theirs);
        }
        let work = format!("`search` for a {kind} word, 2,000 sessions in {PROJECTS} projects");
        report.rows.push(Row::of(work, &laps).target(TWICE_AS_FAST));
    }
}
