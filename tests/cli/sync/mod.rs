//! `sync`, `forget` and `gc`, with a real bare repository.

mod bad_input;
mod changes;
mod erasing;
mod merging;
mod sharing;
mod systems;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_holds, assert_lacks, section};

/// A bare repository, and the project that it was first pushed from.
struct Team {
    remote: PathBuf,
    first: Sandbox,
}

impl Team {
    fn new() -> Self {
        let first = Sandbox::new();
        let remote = first.beside("remote.git");
        first.sh("git init -qb main --bare ../remote.git && git remote add origin ../remote.git");
        first.sh("git push -qu origin main && git config user.name First");
        Self { remote, first }
    }

    fn join(&self, name: &str) -> Sandbox {
        let clone = Sandbox::without_git();
        let remote = self.remote.display();
        clone.sh(&format!("git clone -q --no-local {remote} . && git config user.name {name}"));
        clone
    }

    /// Every object that a ref of ours reaches, history included.
    fn published(&self) -> String {
        self.first.sh("cd ../remote.git && git rev-list --objects --glob=refs/rethread \
             | cut -d' ' -f1 | git cat-file --batch")
    }
}

#[track_caller]
fn sync(project: &Sandbox) -> Value {
    project.json(&["sync", "--all", "--yes"])
}

fn save(project: &Sandbox, task: &str, objective: &str, next: &str) -> String {
    let saved = project.json(&["save", task, "--objective", objective, "--next", next]);
    saved["task"].as_str().unwrap().to_owned()
}

fn all_tasks(project: &Sandbox) -> Vec<Value> {
    let listing = project.json(&["list", "--all"]);
    assert_eq!(listing["problems"], json!([]));
    listing["tasks"].as_array().unwrap().clone()
}

fn state_of(project: &Sandbox, id: &str) -> Value {
    let found = all_tasks(project).into_iter().find(|task| task["id"] == id);
    found.map_or(Value::Null, |task| task["state"].clone())
}

fn id_of(project: &Sandbox) -> String {
    project.task()["id"].as_str().unwrap().to_owned()
}

/// The store's lines that hold `text`, and its mirrors' objects that do.
fn traces(project: &Sandbox, text: &str) -> String {
    project.stored_lines(text)
        + &project.sh(&format!(
            "for it in .git/rethread/sync/remotes/*/git; do \
         git --git-dir=$it cat-file --batch-all-objects --batch | grep -a '{text}'; done; true"
        ))
}

#[test]
fn a_killed_session_is_offered_in_another_clone_and_finished_there() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    a.sh("git checkout -qb greeting && git commit -q --allow-empty -m 'Never pushed'");
    let mut first = a.session("first");
    first.prompt("Add a greeting. Never touch README.md.");
    first.write("greet.sh", "echo helo\n");
    first.write("test_greet.sh", "echo 'FAIL: expected hello'; exit 1\n");
    first.shell("sh test_greet.sh");
    first.begin("Bash", json!({"command": "./migrate --all"}));
    first.kill();
    let id = id_of(a);
    assert_eq!(sync(a)["sent"], json!([id]));
    assert_eq!(sync(&b)["received"], json!([id]));
    let task = b.task();
    assert_eq!(
        json!([task["source"], task["state"], task["from"], task["trust"]]),
        json!(["sync", "interrupted", "First", "valid"])
    );
    assert_holds(&b.ok(&["status"]), &["First"]);

    let mut second = b.session("second");
    assert_holds(&second.greeting.context, &[&id]);
    assert_lacks(
        &(second.greeting.context.clone() + &second.prompt("continue").context),
        &["greeting"],
    );
    let brief = second.shell_output(&format!("rethread resume {id} --print")).1.unwrap().success();
    assert_holds(section(&brief, "Where it stands"), &["\"First\"'s task", "greet.sh"]);
    assert_holds(section(&brief, "The conversation"), &["Never touch README.md."]);
    assert_holds(section(&brief, "Needs attention"), &["./migrate --all"]);
    assert_holds(section(&brief, "Last runs"), &["FAIL: expected hello"]);
    assert_holds(
        section(&brief, "Needs attention"),
        &["\"greeting\"", "missing from this repository"],
    );
    second.write("greet.sh", "echo hello\n");
    assert_eq!(b.task()["source"], "journal");
    second.write("test_greet.sh", "true\n");
    second.shell("sh test_greet.sh");
    second.shell_output("rethread done --summary Greeted").1.unwrap().success();
    second.stop("Done.");
    sync(&b);
    sync(a);
    assert_eq!(state_of(a, &id), "done");
    assert_eq!(all_tasks(a).len(), 1);
}

#[test]
fn the_first_sync_needs_consent_and_an_agent_cannot_give_it() {
    let team = Team::new();
    let a = &team.first;
    save(a, "--new", "Add export", "Write it");
    let refused = a.run(&["sync", "--all"]);
    assert_holds(&refused.stdout, &["Add export", "Everyone who can read the remote"]);
    assert_holds(&refused.failure(), &["consent", "--yes"]);
    let by_agent = a.session("agent").shell_output("rethread sync --yes").1.unwrap();
    assert_holds(&by_agent.failure(), &["consent"]);
    assert_eq!(team.published(), "");
    sync(a);
    assert_eq!(a.json(&["sync"])["sent"], json!([]));
    assert_holds(&a.run(&["sync", "--with-changes"]).failure(), &["consent"]);
    a.sh("git init -q --bare ../other.git && git remote set-url origin ../other.git");
    assert_holds(&a.run(&["sync"]).failure(), &["consent"]);
}

#[test]
fn the_users_repository_and_plain_clones_get_nothing_of_ours() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    save(a, "--new", "Add export", "Write it");
    a.sh("printf '#!/bin/sh\\nexit 1\\n' > .git/hooks/pre-push && chmod +x .git/hooks/pre-push");
    a.sh("git config core.hooksPath .git/hooks && git config push.followTags true");
    a.sh("git config remote.origin.url short:remote.git && git config url.../.insteadOf short:");
    let look = "git for-each-ref; git count-objects -v; git log --all --oneline; git status -s";
    for project in [a, &b] {
        let before = project.sh(look);
        sync(project);
        assert_eq!(project.sh(look), before);
    }
    assert_eq!(all_tasks(&b).len(), 1);
    assert_lacks(&team.join("Third").sh("git for-each-ref; ls .git"), &["rethread"]);
}

#[test]
fn no_absolute_path_secret_or_content_leaves() {
    let team = Team::new();
    let a = &team.first;
    let (root, home) = (a.root.display().to_string(), a.home.display().to_string());
    let token = format!("ghp_{}", "aB3dE5gH7j".repeat(4));
    let mut session = a.session("first");
    session.prompt(&format!("Serve /api/users as in {root}/README.md, with {token}"));
    session.write(".env", "PIN=1234\n");
    session.write("serve.sh", "private-content\n");
    session.shell(&format!("touch {home}/mark; cp /var/missing/thing.txt {root}/x"));
    session.kill();
    a.ok(&["save", "--objective", &format!("Serve {root}"), "--next", "Go on"]);
    sync(a);
    let published = team.published();
    let hash = rethread::model::id::BlobId::of(b"PIN=1234\n").to_string();
    assert_holds(&published, &["/api/users", "./README.md", "~/mark", "thing.txt", "serve.sh"]);
    assert_lacks(&published, &[&root, &home, "/var/", &token, &hash, "private-content", "\"pid\""]);
    let b = team.join("Second");
    sync(&b);
    assert_eq!(b.task()["trust"], "valid");
}
