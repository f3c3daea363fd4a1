//! What an agent waits for: hooks around calls, at the ends of turns, and when a session starts.

use std::fs;

use crate::agent::{Agent, HOSTS};
use crate::history::{Author, RULE};
use crate::laps::{Lap, Laps, run};
use crate::peers::{self, CONTEXT_MODE, DEJA, FAST_RESUME};
use crate::report::{Figure, OURS, Report, Row, Target};
use crate::samples;
use crate::scene::{Scene, Scenes, binary, files_under, size};

const CAT: &str = "`cat`";
const SYNCED: &str = "`dd conv=fsync`";
pub const GIT_STATUS: &str = "`git status`";
const SMALL: &str = "a small store";
const MEAN_OUTPUT: usize = 4_000;

pub fn per_tool(scenes: &Scenes, report: &mut Report) {
    let mut author = Author::new(MEAN_OUTPUT);
    let kinds = [("Read", "read"), ("Edit", "edit")].map(|(tool, noun)| ("claude", tool, noun));
    let commands = HOSTS.into_iter().chain(samples::HOSTS).map(|host| (host, "Bash", "command"));
    let mut of_hosts = Vec::new();
    for (host, tool, noun) in kinds.into_iter().chain(commands) {
        let scene = Scene::small();
        let agent = Agent::new(&scene, host);
        agent.send(&agent.prompt("Port the importer"), "").unwrap();
        let meets_peers = (host, tool) == ("claude", "Bash");
        let mut moments = [Laps::default(), Laps::default()];
        for round in 0..200 {
            let call = author.call(tool, &scene.root);
            for (moment, payload) in agent.around(&call).iter().enumerate() {
                let laps = &mut moments[moment];
                laps.add(OURS, agent.send(payload, ""));
                laps.add(CAT, run(&mut scene.command("cat"), payload).printing(payload));
                if let Some(path) = call.input["file_path"].as_str().filter(|_| tool == "Edit") {
                    fs::write(path, author.output()).unwrap();
                    if moment == 0 {
                        laps.add(SYNCED, synced_copy(&scene, path, round));
                    }
                }
                if meets_peers && moment == 0 {
                    laps.add_within_allowance(DEJA, || peers::deja_hook(&scene, payload));
                } else if meets_peers {
                    laps.add_within_allowance(CONTEXT_MODE, || {
                        peers::context_mode(&scene, payload)
                    });
                }
            }
        }
        for (laps, moment) in moments.iter().zip(["before", "after"]) {
            let row = Row::of(format!("Hook {moment} each {noun}, {host}"), laps);
            let row = row.target(Target::Times(2.0, CAT));
            let rows = if host == "claude" { &mut report.rows } else { &mut of_hosts };
            rows.push(if meets_peers { row.target(Target::BeatsPeers) } else { row });
        }
    }
    report.add_worst(of_hosts, CAT, "the slowest of the other hosts");
    for (scene, size) in [(&scenes.many, "in 2,000 sessions"), (&scenes.long, "in its own session")]
    {
        let (small, mut laps) = (Scene::small(), Laps::default());
        let agents = [(OURS, Agent::resuming(scene)), (SMALL, Agent::resuming(&small))];
        for round in 0..300 {
            let call = author.call("Bash", &scene.root);
            for (name, agent) in [round % 2, 1 - round % 2].map(|turn| &agents[turn]) {
                let [before, after] = agent.around(&call);
                laps.add(name, agent.send(&before, ""));
                agent.send(&after, "").unwrap();
            }
        }
        let row = Row::of(format!("Hook before each command, 100,000 events {size}"), &laps);
        report.details.push(row.target(Target::Times(1.1, SMALL)));
    }
}

/// The least that it takes to keep a copy of `path` through a power cut.
fn synced_copy(scene: &Scene, path: &str, round: usize) -> Lap {
    let copy = scene.home.join(format!("copy{round}"));
    let files = [format!("if={path}"), format!("of={}", copy.display())];
    run(scene.command("dd").args(files).args(["bs=64k", "conv=fsync"]), "").lap_if(copy.exists())
}

pub fn turns(scenes: &Scenes, report: &mut Report) {
    let (mut agent, mut laps) = (Agent::resuming(&scenes.wide), Laps::default());
    for round in 0..15 {
        let end = agent.turn_end("It is ported.");
        laps.add("Turn-end", agent.send(&end, ""));
        laps.add("Prompt", agent.send(&agent.prompt(&format!("Now port part {round}")), ""));
    }
    let row = |name| Row::new(format!("{name} hook, 50,000 files"), laps.median(name));
    report.details.extend(laps.names().map(|name| row(name).within_ms(5.0)));
}

pub fn start(scenes: &Scenes, report: &mut Report) {
    let limit = |ms| Target::AtMost(Figure::Ms(ms));
    for (scene, size, target) in [
        (&Scene::small(), "small repository", limit(20.0)),
        (&scenes.wide, "50,000 files", Target::Times(1.2, GIT_STATUS)),
        (&scenes.many, "100,000 events in 2,000 sessions", limit(50.0)),
        (&scenes.long, "100,000 events in its own session", limit(50.0)),
    ] {
        let (agent, mut laps) = (Agent::resuming(scene), Laps::default());
        for _ in 0..21 {
            laps.add_within_allowance(OURS, || Some(agent.send(&agent.start("compact"), RULE)));
            laps.add(GIT_STATUS, git_status(scene));
        }
        let row = Row::of(format!("Session start with a brief, {size}"), &laps);
        report.rows.push(row.target(target));
    }
}

/// One project that has ever more finished sessions.
pub fn history(_: &Scenes, report: &mut Report) {
    const FEWER: [&str; 2] = ["with 200", "with 2,000"];
    let scenes = [20_000, 200, 2_000].map(|count| Scene::new().with_sessions(count, 1, 2));
    let (mut started, mut status) = (Laps::default(), Laps::default());
    for _ in 0..15 {
        for (name, scene) in [OURS].into_iter().chain(FEWER).zip(&scenes) {
            let agent = Agent::new(scene, "claude");
            started.add(name, agent.send(&agent.start("startup"), ""));
            status.add(name, scene.rethread(&["status"]).printing("exporter"));
        }
    }
    for (work, laps) in [("Session start", started), ("`status`", status)] {
        let row = Row::of(format!("{work}, 20,000 sessions in one project"), &laps).within_ms(50.0);
        report.rows.push(row.target(Target::Times(1.5, FEWER[1])));
    }
}

pub fn git_status(scene: &Scene) -> Lap {
    run(scene.command("git").arg("status"), "").printing("On branch main")
}

pub fn store(_: &Scenes, report: &mut Report) {
    const CALLS: u32 = 400;
    let (scene, mut author) = (Scene::new(), Author::new(MEAN_OUTPUT));
    let agent = Agent::new(&scene, "claude");
    agent.send(&agent.prompt("Port the importer"), "").unwrap();
    for _ in 0..CALLS {
        for payload in agent.around(&author.any_call(&scene.root)) {
            agent.send(&payload, "").unwrap();
        }
    }
    let store = scene.root.join(".git/rethread");
    let copies = [store.join("copies"), store.join("copies.db")];
    let kept = files_under(&store).filter(|path| !copies.iter().any(|it| path.starts_with(it)));
    let each = kept.map(|path| size(&path)).sum::<u64>() as f64 / f64::from(CALLS);
    let row = Row::new("Stored for each call, apart from copies of files", Figure::Bytes(each));
    report.details.push(row.target(Target::AtMost(Figure::Bytes(1000.0))));
    let row = Row::new("The executable", Figure::Bytes(size(&binary()) as f64));
    let row =
        peers::fast_resume_size().into_iter().fold(row, |row, it| row.beside(FAST_RESUME, it));
    report.rows.push(row.target(Target::AtMost(Figure::Bytes(12e6))));
}
