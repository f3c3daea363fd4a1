//! What keeping every step costs: the agent's wait around one, and the store's growth.

use std::fs::{self, OpenOptions};
use std::io::{Seek, SeekFrom, Write};
use std::time::Instant;

use serde_json::json;

use crate::agent::Agent;
use crate::history::{self, Call};
use crate::hooks::{GIT_STATUS, git_status};
use crate::laps::{Lap, Laps, run};
use crate::report::{Figure, OURS, Report, Row, Target};
use crate::scene::{Scene, Scenes, write};

const SHADOW: &str = "a shadow repository";
const TURNS: usize = 500;

fn command(line: &str) -> Call {
    let (input, response) = (json!({"command": line}), json!({"stdout": ""}));
    Call { tool: "Bash", input, told: String::new(), response }
}

pub fn waits(scenes: &Scenes, report: &mut Report) {
    let (scene, mut ordinary, mut discarding) = (&*scenes.wide, Laps::default(), Laps::default());
    let agent = Agent::resuming(scene);
    scene.sh("git init -q --bare ~/shadow && git --git-dir ~/shadow --work-tree . add -A");
    for round in 0..21 {
        let [before, after] = agent.around(&command("python3 generate.py"));
        let before = agent.send(&before, "");
        write(&scene.root.join(history::file(round)), &format!("// Round {round}\n"));
        let after = agent.send(&after, "");
        ordinary.add(OURS, before.and_then(|before| Ok(before + after?)));
        ordinary.add(SHADOW, shadow_step(scene));

        let [before, after] = agent.around(&command("git checkout -- ."));
        discarding.add(OURS, agent.send(&before, ""));
        discarding.add(GIT_STATUS, git_status(scene));
        agent.send(&after, "").unwrap();
    }
    scene.sh("git checkout -- .");
    let row = Row::of("Both hooks around a script, 50,000 files", &ordinary);
    report.rows.push(row.target(Target::Times(0.1, SHADOW)));
    let row = Row::of("Hook before a command that discards work, 50,000 files", &discarding);
    report.rows.push(row.target(Target::Times(1.2, GIT_STATUS)));
    report.details.push(with_a_stuck_git());
}

/// How OpenCode keeps a step.
fn shadow_step(scene: &Scene) -> Lap {
    let git = "git --git-dir ~/shadow --work-tree .";
    let script = format!("{git} add -A && {git} write-tree");
    run(scene.command("sh").args(["-c", &script]), "").lap_if(true)
}

fn with_a_stuck_git() -> Row {
    let scene = Scene::new();
    let stuck = "#!/bin/sh\nwhile test -e ~/stuck; do sleep 0.1; done\nexec /usr/bin/git \"$@\"\n";
    write(&scene.home.join("bin/git"), stuck);
    scene.sh("chmod +x ~/bin/git && touch ~/stuck");
    let (agent, began) = (Agent::new(&scene, "claude"), Instant::now());
    let calls = (0..10).flat_map(|_| agent.around(&command("git checkout -- .")));
    let payloads = [agent.prompt("Port the importer")].into_iter().chain(calls);
    for payload in payloads {
        agent.send_and_go_on(&payload, "").unwrap();
    }
    let took = Figure::Ms(began.elapsed().as_secs_f64() * 1e3);
    scene.sh("rm ~/stuck");
    agent.await_chores();
    Row::new("All hooks of a turn with ten such commands, while git hangs", took).within_ms(2200.0)
}

pub fn growth(_: &Scenes, report: &mut Report) {
    let mut random = fastrand::Rng::with_seed(1);
    let scene = Scene::new();
    for number in 0..3_000 {
        let text = String::from_iter((0..400).map(|_| random.alphanumeric()));
        write(&scene.root.join(format!("vendor/{}/{number}.txt", number / 100)), &text);
    }
    let name = "Store after 500 turns beside 3,000 untracked files";
    report.rows.push(store_after_turns(name, &scene, |turn| {
        write(&scene.root.join(history::file(0)), &format!("// Turn {turn}\n"));
    }));

    // Random bytes do not compress, so a real database costs less.
    let scene = Scene::new();
    let database = scene.root.join("app.db");
    fs::write(&database, Vec::from_iter((0..10_000_000).map(|_| random.u8(..)))).unwrap();
    let name = "Store after 500 turns that each change four places in a 10 MB file";
    report.rows.push(store_after_turns(name, &scene, |_| {
        let mut file = OpenOptions::new().write(true).open(&database).unwrap();
        for _ in 0..4 {
            file.seek(SeekFrom::Start(random.u64(..9_999_000))).unwrap();
            file.write_all(&random.u128(..).to_le_bytes()).unwrap();
        }
    }));
}

fn store_after_turns(name: &str, scene: &Scene, mut work: impl FnMut(usize)) -> Row {
    let mut agent = Agent::new(scene, "claude");
    for turn in 0..TURNS {
        agent.send(&agent.prompt(&format!("Now port part {turn}")), "").unwrap();
        let [before, after] = agent.around(&command("python3 generate.py"));
        agent.send(&before, "").unwrap();
        work(turn);
        agent.send(&after, "").unwrap();
        let end = agent.turn_end("It is ported.");
        agent.send(&end, "").unwrap();
    }
    let size = Figure::MiB(scene.store().size() as f64 / f64::from(1 << 20));
    Row::new(name, size).target(Target::AtMost(Figure::MiB(28.0)))
}
