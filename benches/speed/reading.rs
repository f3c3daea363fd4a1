//! Reading much: a huge transcript, many sessions, and other systems' state files.

use std::fs;
use std::path::Path;

use crate::finding;
use crate::history::{Author, RULE};
use crate::laps::{Lap, Laps, run};
use crate::peers::{self, AIOX, CONTINUES, DEJA, DEJA_INDEXED};
use crate::report::{Figure, OURS, Report, Row, Target};
use crate::scene::{Scene, Scenes, write};

pub const TRANSCRIPT_BYTES: u64 = 500_000_000;
const WC: &str = "`wc -l`";
const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

pub fn transcript(_: &Scenes, report: &mut Report) {
    let (scene, mut author) = (Scene::new(), Author::new(8_000));
    let mut transcript = author.claude(&scene, 0, 20, |_, bytes| bytes < TRANSCRIPT_BYTES);
    first_brief(&scene, &transcript.path, ("claude", RULE), report);
    let mut laps = Laps::default();
    for round in 0..9 {
        let request = format!("Now port part {round}");
        transcript.prompt(&request);
        laps.add(OURS, scene.rethread(&["show"]).printing(&request));
    }
    report.details.push(Row::of("Next brief, after that transcript has grown", &laps));
    drop((transcript, scene));

    let writers = [Author::codex, Author::gemini, Author::opencode];
    for (host, write) in ["codex", "gemini", "opencode"].into_iter().zip(writers) {
        let scene = Scene::new();
        first_brief(&scene, &write(&mut author, &scene, TRANSCRIPT_BYTES), (host, RULE), report);
    }
}

/// The brief must hold `proof`.
pub fn first_brief(scene: &Scene, path: &Path, (host, proof): (&str, &str), report: &mut Report) {
    // Writing it back to the disk must not go on beside the laps.
    fs::File::open(path).unwrap().sync_all().unwrap();
    let (mut laps, meets_peers) = (Laps::default(), host.starts_with("claude"));
    for _ in 0..5 {
        scene.drop_store();
        laps.add(OURS, scene.rethread(&["show"]).printing(proof));
        laps.add(
            WC,
            run(scene.command("wc").arg("-l").arg(path), "").printing(path.to_str().unwrap()),
        );
        let continues =
            || Some(meets_peers.then(|| peers::continues(&scene.root, &scene.home))??.0);
        laps.add_within_allowance(CONTINUES, continues);
    }
    for name in [DEJA, DEJA_INDEXED].into_iter().filter(|_| meets_peers) {
        laps.add_within_allowance(name, || Some(peers::deja(&scene.root, &scene.home)?.0));
        if !matches!(laps.median(name), Figure::Ms(_)) {
            break;
        }
    }
    let row = Row::of(format!("First brief from a 500 MB transcript, {host}"), &laps);
    let row = row.target(Target::Times(10.0, WC));
    report.rows.push(if meets_peers { row.target(Target::BeatsPeers) } else { row });
    scene.drop_store();
    let row = Row::new("Its peak memory", scene.peak(&["show"], proof));
    report.rows.push(row.target(Target::AtMost(Figure::MiB(32.0))));
}

pub fn list(scenes: &Scenes, report: &mut Report) {
    let list = |scene: &Scene| {
        let ran = scene.rethread(&["list"]);
        ran.lap_if(ran.stdout().lines().count() >= 2_000)
    };
    let short = Scene::new().with_sessions(2_000, 1, 2);
    let (mut cold, mut warm, mut long) = (Laps::default(), Laps::default(), Laps::default());
    for _ in 0..5 {
        short.drop_store();
        cold.add(OURS, list(&short));
        for (laps, afresh) in [(&mut cold, true), (&mut warm, false)] {
            laps.add_within_allowance(CONTINUES, || peers::continues_list(&short, afresh));
            laps.add_within_allowance(DEJA, || peers::deja_list(&short, afresh));
        }
        for _ in 0..3 {
            warm.add(OURS, list(&short));
            long.add(OURS, list(&scenes.many));
        }
    }
    let row = |work, laps| Row::of(format!("`list`, {work}"), laps);
    report.rows.extend([
        row("2,000 sessions in one project, cold", &cold).target(Target::BeatsPeers),
        row("2,000 sessions in one project, warm", &warm).target(Target::BeatsPeers),
    ]);
    report.details.push(row("100,000 events in 2,000 sessions, warm", &long));
    finding::lists(report);
}

pub fn search(scenes: &Scenes, report: &mut Report) {
    for (scene, size) in [(&scenes.many, "2,000 sessions"), (&scenes.long, "one session")] {
        for (kind, text) in [("rare", "legacy.c"), ("common", "schema")] {
            let work = format!("`search` for a {kind} word, 100,000 events in {size}");
            let laps = repeated(|| scene.rethread(&["search", text]).printing(text));
            report.details.push(Row::of(work, &laps).within_ms(50.0));
        }
    }
    finding::searches(report);
}

fn repeated(work: impl Fn() -> Lap) -> Laps {
    let mut laps = Laps::default();
    (0..15).for_each(|_| laps.add_within_allowance(OURS, || Some(work())));
    laps
}

pub fn formats(_: &Scenes, report: &mut Report) {
    let example = |name: &str| {
        let scene = Scene::new();
        scene.sh(&format!("cp -R '{EXAMPLES}/{name}/.' . && git add . && git commit -qm Example"));
        scene
    };
    let status = |scene: &Scene, proof: &str| scene.rethread(&["status", "--json"]).printing(proof);
    for (name, proof) in
        [("gsd", "M001/S01/T02"), ("gsd-planning", "01-02"), ("aigent", "seed"), ("aiox", "4.9")]
    {
        let (scene, mut laps) = (example(name), Laps::default());
        for _ in 0..15 {
            laps.add(OURS, status(&scene, proof));
            laps.add_within_allowance(AIOX, || {
                (name == "aiox").then(|| peers::aiox(&scene, proof))?
            });
        }
        let row = Row::of(format!("`status`, examples/{name}"), &laps).within_ms(20.0);
        match name {
            "aiox" => report.rows.push(row.target(Target::BeatsPeers)),
            _ => report.details.push(row),
        }
    }

    let scene = example("aigent");
    let capsules = scene.root.join("vault/memory/capsules");
    let capsule = fs::read_to_string(capsules.join("2026-09-14-seed-import.md")).unwrap();
    for number in 1..1_000 {
        let name = format!("2026-09-14-import-{number}");
        write(
            &capsules.join(format!("{name}.md")),
            &capsule.replace("2026-09-14-seed-import", &name),
        );
    }
    let laps = repeated(|| status(&scene, "seed"));
    report.details.push(Row::of("`status`, 1,000 capsules", &laps).within_ms(100.0));

    let scene = example("gsd");
    scene.sh("cd .gsd/milestones && for new in $(seq -f M%03g 2 50); do \
        cp -R M001 $new && mv $new/M001-ROADMAP.md $new/$new-ROADMAP.md && \
        find $new -type f -exec sed -i s/M001/$new/g {} + || exit; done");
    let laps = repeated(|| status(&scene, "/S01/T02"));
    report.details.push(Row::of("`status`, 50 milestones", &laps).within_ms(100.0));
}
