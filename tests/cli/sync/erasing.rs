//! `forget` and `gc`.

use std::time::{Duration, Instant};

use super::*;

#[test]
fn a_forgotten_task_leaves_the_remote_its_history_and_every_machine() {
    let team = Team::new();
    let (a, b, c) = (&team.first, team.join("Second"), team.join("Third"));
    let kept = save(a, "--new", "Keep this", "Begin");
    a.write("plan.txt", "walrus file\n");
    let id = save(a, "--new", "walrus plan", "walrus one");
    a.ok(&["sync", "--all", "--with-changes", "--yes"]);
    a.sh("rm plan.txt");
    sync(&b);
    save(&b, &id, "walrus plan", "walrus two");
    for project in [&b, &c, a] {
        sync(project);
    }
    assert_holds(&a.ok(&["forget", &id]), &["rethread sync"]);
    assert_eq!(traces(a, "walrus"), "");
    sync(a);
    assert_lacks(&team.published(), &["walrus"]);
    for project in [&b, &c, a] {
        sync(project);
        assert_eq!(traces(project, "walrus"), "");
        assert_eq!((all_tasks(project).len(), state_of(project, &kept)), (1, json!("paused")));
    }
    assert_lacks(&team.published(), &["walrus"]);
    assert_ne!(save(a, "--new", "Next", "Begin"), id);
}

#[test]
fn forgetting_one_task_of_a_session_leaves_the_others_as_they_were() {
    let project = Sandbox::new();
    let mut session = project.session("long");
    let mut ids = Vec::new();
    for animal in ["otter", "walrus", "heron"] {
        session.prompt(&format!("Draw the {animal}. Never touch README.md."));
        session.write("drawing.txt", &format!("{animal}\n"));
        ids.push(id_of(&project));
        if animal != "heron" {
            session.shell("rethread done");
            session.stop(&format!("I drew the {animal}."));
        }
    }
    let before = all_tasks(&project);
    project.ok(&["forget", &ids[1]]);
    let others: Vec<_> = before.into_iter().filter(|task| task["id"] != ids[1]).collect();
    assert_eq!(all_tasks(&project), others);
    assert_holds(&project.ok(&["show", &ids[2]]), &["Never touch README.md."]);
    assert_lacks(&project.sh("cat .git/rethread/journals/*"), &["walrus"]);

    project.ok(&["forget", &ids[2]]);
    assert_eq!(traces(&project, "heron"), "");
    session.prompt("Draw the ibis");
    assert!(!ids.contains(&id_of(&project)));
    assert_eq!(all_tasks(&project).len(), 2);
}

#[test]
fn hooks_that_write_while_a_journal_is_rewritten_lose_nothing() {
    let project = Sandbox::new();
    let mut session = project.session("busy");
    let finished: Vec<_> = (0..5)
        .map(|round| {
            session.prompt(&format!("Write note {round}"));
            session.stop("Written.");
            project.json(&["done"])["task"].as_str().unwrap().to_owned()
        })
        .collect();
    session.prompt("Write many files");
    std::thread::scope(|scope| {
        scope.spawn(|| finished.iter().for_each(|id| drop(project.ok(&["forget", id]))));
        (0..25).for_each(|n| drop(session.write(&format!("file{n}"), "text\n")));
    });
    assert_eq!(project.json(&["diff"])["files"].as_array().unwrap().len(), 25);
    assert_eq!(all_tasks(&project).len(), 1);
}

#[test]
fn a_transcript_does_not_bring_back_what_was_erased() {
    let project = Sandbox::new();
    let slug = project.root.to_str().unwrap().replace(|c: char| !c.is_alphanumeric(), "-");
    let folder = project.home.join(".claude/projects").join(slug);
    std::fs::create_dir_all(&folder).unwrap();
    let write = |uuid: &str| {
        let line = json!({
            "type": "user", "uuid": uuid, "parentUuid": null, "sessionId": "old", "cwd": project.root,
            "timestamp": "2026-01-05T10:00:00Z", "message": {"role": "user", "content": "Draw the walrus"},
        });
        std::fs::write(folder.join("old.jsonl"), format!("{line}\n")).unwrap();
    };
    write("one");
    project.ok(&["forget", &id_of(&project)]);
    assert_eq!(all_tasks(&project), [] as [Value; 0]);
    write("a host has written it anew");
    project.ok(&["gc"]);
    assert_eq!((all_tasks(&project).len(), traces(&project, "walrus")), (0, String::new()));
}

#[test]
fn gc_prunes_what_is_finished_and_keeps_what_is_still_needed() {
    let project = Sandbox::new();
    project.write("old.txt", "walrus\n");
    let finished = save(&project, "--new", "Finished", "Begin");
    project.sh("rm old.txt");
    save(&project, &finished, "Finished", "End");
    project.ok(&["done", &finished]);
    let discarded = save(&project, "--new", "Discarded", "Begin");
    project.ok(&["resume", &discarded, "--choice", "discard", "--yes"]);
    let mut first = project.session("first");
    first.prompt("Write a draft");
    first.write("draft.txt", "the only copy\n");
    first.kill();
    let open = id_of(&project);
    let mut second = project.session("second");
    second.prompt("Write something else");
    assert_ne!(second.write("draft.txt", "replaced\n").refusal, "");
    second.write("draft.txt", "replaced\n");
    second.shell_output("rethread done").1.unwrap().success();
    second.stop("Done.");
    project
        .sh("touch -t 202001010000 .git/rethread/copies/* .git/rethread/live/claude.gone.looking");

    assert_eq!(project.json(&["gc", "--keep-days", "1"])["pruned"], json!([]));
    let collected = project.json(&["gc"]);
    assert_eq!(
        (collected["pruned"].as_array().unwrap().len(), &collected["kept"]),
        (2, &json!([discarded]))
    );
    assert!(collected["bytes_freed"].as_u64() > Some(0));
    assert_eq!(traces(&project, "walrus"), "");
    assert!(!project.exists(".git/rethread/live/claude.gone.looking"));
    assert_eq!(state_of(&project, &open), "interrupted");
    project.ok(&["undo"]);
    assert_eq!(state_of(&project, &discarded), "paused");
    project.ok(&["restore", "draft.txt"]);
    assert_eq!(project.read("draft.txt"), "the only copy\n");
}

#[test]
fn a_pruned_task_waits_for_its_sync_and_returns_only_with_unseen_work() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    let id = save(a, "--new", "Add export", "Write the header");
    sync(a);
    sync(&b);
    save(&b, &id, "Add export", "Write the rows");
    sync(&b);
    sync(a);
    a.ok(&["done", &id]);
    assert_eq!(a.json(&["gc"])["kept"], json!([id]));
    sync(a);
    assert_eq!(a.json(&["gc"])["pruned"], json!([id]));
    a.sh("rm -r .git/rethread/sync/remotes");
    sync(a);
    assert_eq!(all_tasks(a).len(), 0);

    save(&b, &id, "Add export", "Quote the commas");
    sync(&b);
    sync(a);
    assert_eq!(state_of(a, &id), "paused");
    assert_holds(&a.ok(&["log", &id]), &["Write the header", "Quote the commas"]);
    a.ok(&["done", &id]);
    sync(a);
    sync(&b);
    assert_eq!(state_of(&b, &id), "done");
}

#[test]
fn a_session_sets_off_the_clean_up_when_it_is_due() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Write a note");
    let stray = format!(".git/rethread/copies/{}", "0".repeat(32));
    project.sh(&format!("touch -t 202001010000 {stray} .git/rethread/gc.last"));
    session.stop("Written.");
    let began = Instant::now();
    while project.exists(&stray) {
        assert!(began.elapsed() < Duration::from_secs(60), "no clean-up ran");
        std::thread::sleep(Duration::from_millis(50));
    }
}
