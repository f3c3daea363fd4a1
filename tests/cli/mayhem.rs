//! Two agents, a teammate and a user work on the same files in a seeded random order. Each line that
//! anyone writes is unique, so the test knows whose it is and can tell when it is lost.
//!
//! `RETHREAD_SEEDS=200 cargo test --test cli mayhem` tries more orders.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Sandbox, Session};

const FILES: usize = 4;
const SLOTS: usize = 24;
const MOVES: usize = 16;
const AGENTS: [&str; 2] = ["first", "second"];
/// Begins the lines that the user saves while an agent's script runs. No record can tell them from
/// the script's, so a restart may take them out, and `undo` must then bring them back.
const RACING: &str = "racing";

#[test]
fn no_line_of_anyones_is_ever_lost() {
    let seeds = std::env::var("RETHREAD_SEEDS").map_or(4, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let project = shared_project();
        let mut play = Play::new(&project, seed);
        (0..MOVES).for_each(|_| play.make_a_move());
        play.restart_both();
    }
}

/// Its files have slots that are far enough apart for their edits to merge.
fn shared_project() -> Sandbox {
    let project = Sandbox::new();
    for file in 0..FILES {
        let slot = |slot| format!("slot-{file}-{slot}-end\nfiller {file} {slot}\n");
        project.write(&format!("src/file{file}.txt"), &String::from_iter((0..SLOTS).map(slot)));
    }
    project.sh("git add . && git commit -qm Files && git clone -q . ../theirs");
    project.sh("git remote add origin ../theirs && git fetch -q && git branch -qu origin/main");
    project
}

struct Play<'a> {
    project: &'a Sandbox,
    random: fastrand::Rng,
    sessions: Vec<Session<'a>>,
    tasks: Vec<String>,
    free_slots: Vec<String>,
    /// What has happened, for a failure's message.
    story: Vec<String>,
}

impl<'a> Play<'a> {
    fn new(project: &'a Sandbox, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let slots = |file| (0..SLOTS).map(move |slot| format!("slot-{file}-{slot}-end"));
        let mut free_slots = Vec::from_iter((0..FILES).flat_map(slots));
        random.shuffle(&mut free_slots);
        let (mut sessions, mut tasks) = (Vec::new(), Vec::new());
        for name in AGENTS {
            let mut session = project.session(name);
            session.prompt(&format!("Do the {name} job."));
            let listed = project.json(&["list"])["tasks"].clone();
            let own = listed.as_array().unwrap().iter().find(|task| task["session"] == name);
            tasks.push(own.unwrap()["id"].as_str().unwrap().to_owned());
            sessions.push(session);
        }
        Self { project, random, sessions, tasks, free_slots, story: vec![format!("seed {seed}")] }
    }

    fn make_a_move(&mut self) {
        let (agent, number) = (self.random.usize(..AGENTS.len()), self.story.len());
        let (slot, file) = self.take_slot();
        let line = |author: &str| format!("by-{author}-{number}");
        let fill = |author| format!("sed -i s/{slot}/{}/", line(author));
        let own = AGENTS[agent];
        let (by_name, by_search) = (
            format!("sh -c 'eval \"$0\"' '{} {file}'", fill(own)),
            format!("grep -rlF --exclude-dir=.git {slot} . | xargs {}", fill(own)),
        );
        match self.random.usize(..14) {
            0 => {
                self.story.push(format!("{own} edits {file}"));
                self.sessions[agent].edit(&file, &slot, &line(own));
            }
            1 => {
                self.story.push(format!("{own} writes made/{number}.txt"));
                self.sessions[agent].write(&format!("made/{number}.txt"), &(line(own) + "\n"));
            }
            2 => self.step(agent, &by_name),
            3 => self.step(agent, &by_search),
            4 => self.killed_step(agent, if number % 2 == 0 { &by_name } else { &by_search }),
            5 => self.step(agent, &format!("mkdir to{number} && mv {file} to{number}/")),
            6 => self.step(agent, "git add -A && git commit -qm Work"),
            7 => self.step(agent, "git stash -qu && git stash pop -q"),
            8 => {
                let theirs = format!("echo {} > {number}.txt", line("teammate"));
                self.user(&format!("cd ../theirs && {theirs} && git add . && git commit -qm More"));
                self.step(agent, "git pull -q --rebase --autostash");
            }
            9 => self.user(&format!("{} {file}", fill("user"))),
            10 => self.user(&format!("echo {} > notes{number}.txt", line("user"))),
            11 => self.save_during(agent, "cargo test", &format!("{} {file}", fill("user"))),
            12 => self.save_during(agent, "./generate", &format!("{} {file}", fill(RACING))),
            _ => {
                self.user(&format!("{} {file}", fill("user")));
                self.discard_and_restore(agent);
            }
        }
    }

    /// A slot that nobody has filled, and the file that holds it now.
    fn take_slot(&mut self) -> (String, String) {
        let slot = self.free_slots.pop().unwrap();
        let found = self.project.sh(&format!("grep -rlF --exclude-dir=.git {slot} *"));
        (slot, found.trim().to_owned())
    }

    fn user(&mut self, script: &str) {
        self.story.push(format!("someone runs: {script}"));
        self.project.sh(script);
    }

    fn step(&mut self, agent: usize, command: &str) {
        self.story.push(format!("{} runs: {command}", AGENTS[agent]));
        self.sessions[agent].shell(command);
    }

    fn save_during(&mut self, agent: usize, command: &str, saving: &str) {
        self.story.push(format!("during {command} of {}, the user runs: {saving}", AGENTS[agent]));
        let save = |_: &Session| Ok(json!({"stdout": self.project.sh(saving)}));
        self.sessions[agent].call("Bash", json!({"command": command}), save);
    }

    /// The agent dies in the step, and a new session takes its task up.
    fn killed_step(&mut self, agent: usize, command: &str) {
        self.story.push(format!("{} is killed in: {command}", AGENTS[agent]));
        let mut session = self.sessions.remove(agent);
        session.begin("Bash", json!({"command": command}));
        self.project.sh(command);
        session.kill_in_step();
        let mut successor = self.project.session(&format!("after-{}", self.story.len()));
        successor.prompt(&format!("/rethread {}", self.tasks[agent]));
        self.sessions.insert(agent, successor);
    }

    fn discard_and_restore(&mut self, agent: usize) {
        let commands = ["git reset -q --hard", "git checkout -- . && git clean -fdq", "rm -rf *"];
        let (command, before) = (commands[self.random.usize(..commands.len())], self.files());
        if self.random.bool() {
            self.step(agent, command)
        } else {
            self.killed_step(agent, command)
        }
        self.project.ok(&["restore", "--yes"]);
        self.story.push("restore".into());
        assert_eq!(self.files(), before, "{:#?}", self.story);
    }

    fn restart_both(mut self) {
        self.sessions.clear();
        for (task, name) in self.tasks.iter().zip(AGENTS) {
            let (files, lines) = (self.files(), self.lines());
            let restart = || self.project.json(&["resume", task, "--choice", "restart", "--yes"]);
            let plan = restart()["restart"].clone();
            self.story.push(format!("{name} is restarted: {plan}"));
            let account = self.story.join("\n");
            let is_own = |line: &&String| line.starts_with(&format!("by-{name}-"));
            let left = self.lines();
            let lost = lines.difference(&left).filter(|it| !is_own(it) && !it.contains(RACING));
            assert_eq!(Vec::from_iter(lost), [""; 0], "{account}");
            if plan["kept"] == json!([]) {
                assert_eq!(Vec::from_iter(left.iter().filter(is_own)), [""; 0], "{account}");
            }
            self.project.ok(&["undo"]);
            assert_eq!(self.files(), files, "{account}");
            restart();
        }
    }

    /// Each file with its checksum.
    fn files(&self) -> String {
        self.project.sh("find . -name .git -prune -o -type f -exec cksum {} + | sort")
    }

    /// Every line that anyone has written, in whichever file it now is.
    fn lines(&self) -> BTreeSet<String> {
        let found = self.project.sh("grep -rh --exclude-dir=.git -e ^by- -e ^filler . || true");
        found.lines().map(str::to_owned).collect()
    }
}
