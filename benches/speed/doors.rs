//! Every command through every door, on each size of project.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use rethread::model::error::Result;
use rethread::resume::Project;
use rethread::system::env::Env;
use serde_json::{Value, json};

use crate::agent::{Agent, HOSTS};
use crate::history::{self, Author, Call, RULE};
use crate::laps::Laps;
use crate::report::{Report, table};
use crate::scene::{Scene, Scenes, binary, write};

const ROUNDS: usize = 3;
const HEAD: [&str; 5] =
    ["Work", "Small", "50,000 files", "100,000 events in 2,000 sessions", "100,000 events in one"];

pub fn all(scenes: &Scenes, report: &mut Report) {
    let columns = [&Scene::small(), &scenes.wide, &scenes.many, &scenes.long].map(|scene| {
        let (task, mut laps) = (scene.task_of(&history::session(0)), Laps::default());
        for round in 0..ROUNDS {
            looking(scene, &task, &mut laps);
            changing(scene, round, &mut laps);
            mcp(scene, &task, &mut laps);
            hooks(scene, &mut laps);
        }
        // Last, as this executable and the other replace each other's cache.
        (0..ROUNDS).for_each(|_| library(scene, &task, &mut laps));
        laps
    });
    let row = |name: &str| {
        let times = columns.iter().map(|laps| laps.median(name).to_string());
        [name.to_owned()].into_iter().chain(times).collect()
    };
    report.sections.push(table(&HEAD, columns[0].names().map(row)));
}

/// Runs `line`, in which `ID` stands for `task`.
fn cli(scene: &Scene, task: &str, laps: &mut Laps, (line, proof): (&str, &str)) {
    let words = line.split_whitespace().map(|it| if it == "ID" { task } else { it });
    let lap = scene.rethread(&words.collect::<Vec<_>>()).printing(proof);
    let name = line.split(" --objective").next().unwrap().replace(" --yes", "").replace(" ID", "");
    laps.add(&format!("`{}`", format!("rethread {name}").trim()), lap);
}

fn looking(scene: &Scene, task: &str, laps: &mut Laps) {
    for step in [
        ("--help", "resume"),
        ("completions bash", "resume"),
        ("", "Next:"),
        ("status --json", "objective"),
        ("list", &task[..4]),
        ("show ID", RULE),
        ("log ID", RULE),
        ("search legacy.c", RULE),
        ("resume ID --print --take-over", RULE),
    ] {
        cli(scene, task, laps, step);
    }
}

/// The whole life of a task that wrote a file and crashed.
fn changing(scene: &Scene, round: usize, laps: &mut Laps) {
    let (agent, path) = (Agent::new(scene, "claude"), scene.root.join("notes.txt"));
    let content = format!("Draft {round}\n");
    let input = json!({"file_path": path, "content": content});
    let call = Call { tool: "Write", input, told: String::new(), response: json!({}) };
    let [before, after] = agent.around(&call);
    agent.send(&agent.prompt("Draft the notes"), "").unwrap();
    agent.send(&before, "").unwrap();
    write(&path, &content);
    agent.send(&after, "").unwrap();
    let task = scene.task_of(&agent.session);
    drop(agent);
    for step in [
        ("diff ID", "+Draft"),
        ("save ID --objective Notes --next Publish --ask Publish", &task[..4]),
        ("approve ID --yes", "Publish"),
        ("resume ID --choice review", "Notes"),
        ("resume ID --choice restart --print --yes", "Draft the notes"),
        ("restore notes.txt --yes", "notes.txt"),
        ("undo --yes", "notes.txt"),
        ("resume ID --choice discard --yes", "discarded"),
        ("forget ID --yes", &task[..4]),
    ] {
        cli(scene, &task, laps, step);
    }
    let task = new_task(scene);
    for step in [
        ("done ID --no-commit --yes", &task[..4]),
        ("gc --json", "pruned"),
        ("init --host claude --yes", ".claude"),
        ("doctor", "Claude Code"),
        ("uninstall --host claude --yes", ".claude"),
    ] {
        cli(scene, &task, laps, step);
    }
}

fn new_task(scene: &Scene) -> String {
    let saved = scene.json(&["save", "--new", "--objective", "Tidy up", "--next", "Begin"]);
    saved["task"].as_str().unwrap().to_owned()
}

fn mcp(scene: &Scene, task: &str, laps: &mut Laps) {
    let (other, mut command) = (new_task(scene), scene.command(binary()));
    let mut began = Instant::now();
    let mut server =
        command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut requests = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let client = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let steps = [
        ("initialize", hello, "rethread"),
        ("status", json!({}), "objective"),
        ("resume", json!({"id": task, "take_over": true}), RULE),
        ("search", json!({"text": "legacy.c"}), RULE),
        ("save", json!({"id": other, "objective": "Tidy up", "next_action": "End"}), "hash"),
        ("done", json!({"id": other, "summary": "Tidied"}), &other),
    ];
    for (id, (name, arguments, proof)) in steps.into_iter().enumerate() {
        let (method, params) = match id {
            0 => (name, arguments),
            _ => ("tools/call", json!({"name": name, "arguments": arguments})),
        };
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        requests.write_all(format!("{request}\n").as_bytes()).unwrap();
        let (reply, took) = (replies.next().unwrap().unwrap(), began.elapsed());
        let result = &serde_json::from_str::<Value>(&reply).unwrap()["result"];
        let worked = result.is_object() && result["isError"] != true && reply.contains(proof);
        laps.add(&format!("MCP `{name}`"), if worked { Ok(took) } else { Err(reply) });
        if id == 0 {
            requests
                .write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")
                .unwrap();
        }
        began = Instant::now();
    }
    drop(requests);
    server.wait().unwrap();
}

fn library(scene: &Scene, task: &str, laps: &mut Laps) {
    let env = Env::of(&[("HOME", scene.home.to_str().unwrap()), ("PATH", "/usr/bin:/bin")]);
    let store = scene.store();
    let project = Project::open(&scene.root, env).unwrap();
    let mut time = |name: &str, work: &dyn Fn() -> Result<bool>| {
        let began = Instant::now();
        let lap = match work() {
            Ok(true) => Ok(began.elapsed()),
            other => Err(format!("{other:?}")),
        };
        laps.add(&format!("Library {name}"), lap);
    };
    time("`board`", &|| Ok(!project.board()?.capsules.is_empty()));
    let board = project.board().unwrap();
    time("`ground` and `brief`", &|| {
        let capsule = project.find(&board, task)?;
        Ok(project.brief(&board, &capsule, &project.ground(&board, &capsule)).contains(RULE))
    });
    time("`search`", &|| {
        Ok(!rethread::find::search(&store, &board, "legacy.c", 20)?.hits.is_empty())
    });
}

fn hooks(scene: &Scene, laps: &mut Laps) {
    let call = Author::new(4_000).call("Bash", &scene.root);
    for host in HOSTS {
        let mut agent = Agent::new(scene, host);
        let [before, after] = agent.around(&call);
        for (moment, payload) in [
            ("session start", agent.start("startup")),
            ("first prompt", agent.prompt("Port the importer")),
            ("before a command", before),
            ("after a command", after),
            ("turn end", agent.turn_end("It is ported.")),
        ] {
            laps.add(&format!("Hook, {host}: {moment}"), agent.send(&payload, ""));
        }
    }
}
