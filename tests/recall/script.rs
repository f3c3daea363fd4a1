//! Sessions as data. `README.md` in this folder describes the lines.

use std::fs;
use std::path::Path;

#[derive(Default)]
pub struct Script {
    pub name: String,
    /// The files of the first commit.
    pub files: Vec<String>,
    pub steps: Vec<Step>,
    pub needed: Vec<String>,
    pub stale: Vec<Stale>,
    pub secrets: Vec<String>,
}

pub struct Stale {
    pub phrase: String,
    /// The later words that overturn it, if words did.
    pub correction: Option<String>,
}

pub enum Step {
    User(String),
    Aside(String),
    Say(String),
    Reply(String),
    Read(String),
    Grep(String),
    Change(String),
    Shell { command: String, output: String, passes: bool },
    Background(String),
    Commit(String),
    Ask { question: String, answer: String },
    Reject { command: String, feedback: String },
    Plan(String),
    Todos(Vec<(String, &'static str)>),
    Start(String),
    Limit,
    Colleague { path: String, subject: String },
}

/// Every session in `<folder>/sessions`, by name.
pub fn all(folder: &Path) -> Vec<Script> {
    let entries = fs::read_dir(folder.join("sessions")).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| Script::read(path, &folder.join("chores"))).collect()
}

impl Script {
    fn read(path: &Path, pools: &Path) -> Self {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut script = Self { name, ..Self::default() };
        let mut chores_done = 0;
        for entry in entries(&fs::read_to_string(path).unwrap()) {
            let (verb, rest) = entry.split_once(' ').unwrap_or((&entry, ""));
            if verb == "chores" {
                let (pool, count) = rest.split_once(' ').unwrap();
                let pool = fs::read_to_string(pools.join(pool).with_extension("txt")).unwrap();
                let first = chores_done;
                chores_done += count.parse::<usize>().unwrap();
                (first..chores_done).for_each(|nth| script.add_chore(&pool, nth));
            } else {
                script.add(verb, rest);
            }
        }
        script
    }

    fn add(&mut self, verb: &str, rest: &str) {
        let text = rest.to_owned();
        let pair = |separator| {
            let (first, second) = rest.split_once(separator).unwrap_or((rest, ""));
            (first.to_owned(), second.to_owned())
        };
        let step = match verb {
            "have" => return self.files.extend(rest.split(' ').map(str::to_owned)),
            "need" => return self.needed.push(text),
            "secret" => return self.secrets.push(text),
            "stale" => {
                let (phrase, correction) = pair(" => ");
                let correction = Some(correction).filter(|it| !it.is_empty());
                return self.stale.push(Stale { phrase, correction });
            }
            "look" => return (0..rest.parse().unwrap()).for_each(|nth| self.add_look(nth)),
            "touch" => {
                let (path, count) = pair(" ");
                return self.steps.extend(numbered(&path, &count).map(Step::Change));
            }
            "user" => Step::User(text),
            "aside" => Step::Aside(text),
            "say" => Step::Say(text),
            "reply" => Step::Reply(text),
            "read" => Step::Read(text),
            "edit" | "write" => Step::Change(text),
            "run" | "fail" => {
                let (command, output) = pair("\n");
                Step::Shell { command, output, passes: verb == "run" }
            }
            "bg" => Step::Background(text),
            "commit" => Step::Commit(text),
            "ask" => {
                let (question, answer) = pair(" => ");
                Step::Ask { question, answer }
            }
            "reject" => {
                let (command, feedback) = pair(" => ");
                Step::Reject { command, feedback }
            }
            "plan" => Step::Plan(text),
            "todo" => Step::Todos(rest.split(" | ").map(todo).collect()),
            "start" => Step::Start(text),
            "limit" => Step::Limit,
            "other" => {
                let (path, subject) = pair(" ");
                Step::Colleague { path, subject }
            }
            _ => panic!("{}: no line begins with {verb:?}", self.name),
        };
        self.steps.push(step);
    }

    fn add_look(&mut self, nth: usize) {
        let path = self.files[nth / 2 % self.files.len()].clone();
        let is_read = nth.is_multiple_of(2);
        self.steps.push(if is_read { Step::Read(path) } else { Step::Grep(format!("name{nth}")) });
    }

    /// A routine turn: a question is answered, and anything else is an edit.
    fn add_chore(&mut self, pool: &str, nth: usize) {
        let (subjects, requests) = pool.split_once('\n').unwrap();
        let subjects: Vec<_> = subjects.trim_start_matches("subjects: ").split(", ").collect();
        let requests: Vec<_> = requests.lines().collect();
        let subject = subjects[(nth * 3 + nth / requests.len()) % subjects.len()];
        let request = requests[nth % requests.len()].replace("{}", subject);
        let extension = Path::new(self.files.last().unwrap()).extension().unwrap_or_default();
        let path = format!("src/{subject}/part{}.{}", nth % 4, extension.display());
        let (work, reply) = if request.ends_with('?') {
            (Step::Grep(subject.to_owned()), format!("That comes down to {path}; see its top."))
        } else {
            (Step::Change(path.clone()), format!("Done, in {path}."))
        };
        let narration = Step::Say(format!("Let me find the {subject} code first."));
        self.steps.extend([Step::User(request), narration, work, Step::Reply(reply)]);
    }
}

/// The lines of a script, each with the indented lines that follow it.
fn entries(text: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some(more) = line.strip_prefix("  ") else {
            entries.push(line.to_owned());
            continue;
        };
        let repeated = more.strip_prefix('{').and_then(|rest| rest.split_once("} "));
        let (count, more) = repeated.unwrap_or(("1", more));
        entries.last_mut().unwrap().extend(numbered(more, count).map(|it| format!("\n{it}")));
    }
    entries
}

fn numbered(pattern: &str, count: &str) -> impl Iterator<Item = String> {
    (0..count.parse::<u32>().unwrap()).map(|n| pattern.replace("{n}", &format!("{n:02}")))
}

fn todo(item: &str) -> (String, &'static str) {
    match item.split_once(' ') {
        Some(("x", text)) => (text.to_owned(), "completed"),
        Some((">", text)) => (text.to_owned(), "in_progress"),
        _ => (item.to_owned(), "pending"),
    }
}
