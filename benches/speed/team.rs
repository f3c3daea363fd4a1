//! Beyond one session: `sync` through a remote, and the supervisor of `run`.

use std::fs;
use std::time::Duration;

use crate::history::Author;
use crate::laps::{self, Lap, Laps};
use crate::report::{Figure, OURS, Report, Row, Target};
use crate::scene::{Scene, Scenes, write};

const GIT_FETCH: &str = "`git fetch`";
const FEW: &str = "with 10 tasks";
/// Claude Code's stand-in. Its first attempt crashes; its second prints `~/bytes` and succeeds.
const HOST: &str = r#"#!/bin/sh
date +%s%N >> ~/times; cat > /dev/null
echo '{"type":"system","subtype":"init"}'
mkdir ~/crashed 2> /dev/null && date +%s%N >> ~/times && kill -9 $$
yes "$(cat ~/line)" | head -c "$(cat ~/bytes)"; echo
echo made > out.txt
echo '{"type":"result","subtype":"success"}'
"#;
const RUN: [&str; 7] =
    ["run", "--agent", "claude", "--prompt", "Make out.txt", "--verify", "test -f out.txt"];

pub fn sync(_: &Scenes, report: &mut Report) {
    let [many, few] = [1_000, 10].map(|tasks| {
        let (scene, mut author) = (Scene::new(), Author::new(300));
        for number in 0..tasks {
            author.claude(&scene, number, 2, |turn, _| turn < 1).limit("You've hit your limit");
        }
        scene.sh("git init -qb main --bare ../remote && git remote add origin ../remote");
        scene.sh("git push -qu origin main");
        exchange(&scene, tasks).unwrap();
        scene
    });
    let (mut idle, mut new) = (Laps::default(), Laps::default());
    for round in 0..9 {
        idle.add(OURS, exchange(&many, 0));
        idle.add(GIT_FETCH, laps::run(many.command("git").arg("fetch"), "").lap_if(true));
        for (name, scene) in [(OURS, &many), (FEW, &few)] {
            let objective = format!("Port part {round}");
            scene
                .rethread(&["save", "--new", "--objective", &objective, "--next", "Begin"])
                .success();
            new.add(name, exchange(scene, 1));
        }
    }
    report.details.extend([
        Row::of("`sync`, 1,000 tasks, nothing new", &idle).target(Target::Times(3.0, GIT_FETCH)),
        Row::of("`sync`, 1,000 tasks, one new", &new).target(Target::Times(1.1, FEW)),
    ]);
}

fn exchange(scene: &Scene, sent: usize) -> Lap {
    let ran = scene.rethread(&["sync", "--all", "--yes", "--json"]);
    let told: serde_json::Value = serde_json::from_str(&ran.stdout()).unwrap_or_default();
    ran.lap_if(told["sent"].as_array().map(Vec::len) == Some(sent))
}

pub fn run(_: &Scenes, report: &mut Report) {
    let hosted = |bytes: u64| {
        let (scene, words) = (Scene::new(), Author::new(300).words(150));
        let line =
            serde_json::json!({"type": "assistant", "message": {"content": [{"text": words}]}});
        write(&scene.home.join("line"), &line.to_string());
        write(&scene.home.join("bytes"), &bytes.to_string());
        write(&scene.home.join("bin/claude"), HOST);
        scene.sh("chmod +x ~/bin/claude");
        scene
    };
    let mut laps = Laps::default();
    for _ in 0..7 {
        let scene = hosted(0);
        let pause = |_| {
            let times = fs::read_to_string(scene.home.join("times")).unwrap();
            let times: Vec<u64> = times.lines().map(|it| it.parse().unwrap()).collect();
            Duration::from_nanos(times[2] - times[1])
        };
        laps.add(OURS, scene.rethread(&RUN).lap_if(true).map(pause));
    }
    let peak = hosted(1_000_000_000).peak(&RUN, "");
    report.details.extend([
        Row::of("`run`, from a crash to the next attempt", &laps).within_ms(200.0),
        Row::new("`run`, peak memory through 1 GB of output", peak)
            .target(Target::AtMost(Figure::MiB(20.0))),
    ]);
}
