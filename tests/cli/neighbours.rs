//! Several agents in one checkout.

use serde_json::json;

use crate::support::{Sandbox, Session, assert_holds, assert_lacks};

fn at_work<'a>(project: &'a Sandbox, name: &str) -> Session<'a> {
    let mut session = project.session(name);
    session.prompt(&format!("Write the {name} module."));
    session.write(name, "work\n");
    session
}

#[test]
fn a_running_task_is_refused_with_its_owner_named() {
    let project = Sandbox::new();
    let _owner = at_work(&project, "alpha");
    for choice in ["continue", "restart", "discard"] {
        let refusal = project.run(&["resume", "--choice", choice, "--print", "--yes"]).failure();
        assert_holds(&refusal, &["Claude Code session alpha", "pid", "--take-over"]);
    }
    assert_holds(&project.run(&["done"]).failure(), &["session alpha"]);
    project.ok(&["resume", "--choice", "review"]);
    assert_eq!(project.read("alpha"), "work\n");
}

#[test]
fn of_racing_resumes_one_wins() {
    let project = Sandbox::new();
    at_work(&project, "alpha").kill();
    let mut racers = ["one", "two", "three"].map(|name| project.session(name));
    let replies = std::thread::scope(|scope| {
        let races = racers.each_mut().map(|racer| scope.spawn(|| racer.prompt("continue").context));
        races.map(|race| race.join().unwrap())
    });
    let count = |part| replies.iter().filter(|reply| reply.contains(part)).count();
    assert_eq!((count("Resume task"), count("is running in")), (1, 2), "{replies:#?}");
}

#[test]
fn a_displaced_session_is_told_at_its_first_write() {
    let project = Sandbox::new();
    let mut first = at_work(&project, "alpha");
    let mut second = project.session("second");
    second.prompt("Take over from the other agent.");
    second.shell_output("rethread resume alpha --take-over").1.unwrap().success();
    assert_eq!(first.read("alpha").refusal, "");
    assert_holds(&first.write("late", "x\n").refusal, &["another session has taken up"]);
    assert_eq!(first.write("late", "x\n").refusal, "");
}

#[test]
fn the_warning_of_a_take_over_is_given_once_though_the_memo_is_lost() {
    let project = Sandbox::new();
    let mut first = at_work(&project, "alpha");
    let mut second = project.session("second");
    second.prompt("Take over from the other agent.");
    second.shell_output("rethread resume alpha --take-over").1.unwrap().success();
    project.sh("rm -r .git/rethread/live");
    assert_holds(&first.write("late", "x\n").refusal, &["another session has taken up"]);
    project.sh("rm -r .git/rethread/live");
    assert_eq!(first.write("late", "x\n").refusal, "");
}

#[test]
fn each_of_three_agents_carries_on_restarts_and_commits_only_its_own() {
    let project = Sandbox::new();
    let names = ["alpha", "beta", "gamma"];
    let mut agents = names.map(|name| at_work(&project, name));
    for (agent, name) in agents.iter_mut().zip(names) {
        agent.clear(&format!("{name}-cleared"));
    }
    for (agent, name) in agents.iter_mut().zip(names) {
        let brief = agent.prompt("continue").context;
        assert_holds(&brief, &[&format!("Write the {name} module.")]);
        for other in names.into_iter().filter(|other| *other != name) {
            assert_lacks(&brief, &[&format!("Write the {other} module.")]);
        }
    }
    let [alpha, beta, _gamma] = &mut agents;
    alpha.shell_output("rethread resume --choice restart --yes").1.unwrap().success();
    beta.shell_output("rethread done --commit").1.unwrap().success();
    assert_eq!(
        project.sh("git show --name-only --format=; git status --short"),
        "beta\n?? gamma\n"
    );
}

/// A command between two writes could have made any change, and must not hide the neighbour's.
#[test]
fn no_restart_or_commit_takes_a_neighbours_edits_in_a_shared_file() {
    let project = Sandbox::new();
    project.sh("printf 'a\\nb\\nc\\n' | tee before > between; echo true > test.sh; git add .; git commit -qm More");
    let (mut alpha, mut beta) = (at_work(&project, "alpha"), at_work(&project, "beta"));
    alpha.edit("between", "a", "A");
    beta.edit("between", "b", "B");
    beta.edit("before", "b", "B");
    alpha.shell("sh test.sh");
    alpha.edit("between", "c", "C");
    alpha.edit("before", "c", "C");
    alpha.kill();

    let plan = project.json(&["resume", "alpha", "--choice", "restart", "--yes"]);
    assert_eq!(plan["restart"]["kept"], json!([["between", "changed_by_others"]]));
    assert_eq!(project.sh("cat before between"), "a\nB\nc\nA\nB\nC\n");
    project.ok(&["undo"]);
    let commit = ["done", "alpha", "--commit", "--yes"];
    assert_holds(&project.run(&commit).failure(), &["no commit was made", "before", "between"]);
    let done =
        project.json(&[&commit[..], &["--exclude", "before", "--exclude", "between"]].concat());
    assert_eq!(done["left_out"], json!(["before", "between"]));
    assert_eq!(project.sh("git show --name-only --format="), "alpha\n");
}

/// What a rebuilt container leaves: a turn that is open in a PID namespace which is not ours.
#[cfg(target_os = "linux")]
#[test]
fn a_task_whose_process_cannot_be_seen_is_taken_by_continue_and_the_brief_says_so() {
    let project = Sandbox::new();
    let mut first = at_work(&project, "alpha");
    first.begin("Bash", json!({"command": "./migrate"}));
    let journal = ".git/rethread/journals/claude.alpha.jsonl";
    project.write(journal, &project.read(journal).replace("pid:[", "old:["));
    project.sh("rm -rf .git/rethread/cache");

    let task = project.task();
    assert_eq!((&task["state"], &task["cause"]), (&json!("interrupted"), &json!(null)));
    let mut second = project.session("second");
    assert_holds(&second.greeting.context, &["may still be running"]);
    assert_lacks(&project.read(journal), &["\"lost\""]);

    let brief = second.prompt("continue").context;
    assert_holds(&brief, &["Resume task", "whether it is alive is unknown", "outcome unknown"]);
    assert_lacks(&brief, &["crash"]);
    second.edit("alpha", "work", "more");
    let task = project.task();
    assert_eq!((&task["state"], &task["session"]), (&json!("running"), &json!("second")));
    assert_holds(&first.write("late", "x\n").refusal, &["another session has taken up"]);
}

#[test]
fn a_subagent_in_a_worktree_of_its_own_leaves_the_task_and_its_files_where_they_are() {
    for place in [".claude/worktrees/agent-1", "trees/one", "../beside"] {
        let project = Sandbox::new();
        project.sh(&format!("git worktree add -q -b apart {place}"));
        let tree = rethread::system::files::resolve(&project.root.join(place));
        let mut parent = at_work(&project, "alpha");
        parent.delegate(&tree, |subagent| {
            subagent.write("theirs", "x\n");
            subagent.write("test_it.sh", "true\n");
            subagent.shell("sh test_it.sh");
            subagent.write("test_it.sh", "exit 1\n");
            subagent.shell("sh test_it.sh");
        });
        parent.kill();

        let task = project.task();
        assert_eq!((&task["worktree"], &task["branch"]), (&json!(null), &json!("main")));
        assert_lacks(task["next_action"].as_str().unwrap(), &["test_it.sh"]);
        let mut stranger = project.session("stranger");
        stranger.prompt("Write something else.");
        assert_holds(&stranger.write("alpha", "lost\n").refusal, &["Read it first"]);
        stranger.stop("Done.");
        let brief = project.session("second").prompt("continue").context;
        let line = |lead: &str| brief.lines().find(|line| line.contains(lead)).unwrap_or_default();
        assert_holds(
            line("Written by this task"),
            &[r#""alpha" (new"#, &format!("{place}/theirs")],
        );
        assert_lacks(&brief, &["Deleted", "another worktree", "committed or ignored"]);
    }
}

#[test]
fn a_subagent_that_shares_its_sessions_linked_worktree_writes_the_tasks_files() {
    let project = Sandbox::new();
    project.sh("git worktree add -q ../linked");
    let tree = project.beside("linked");
    let mut parent = project.session_in("parent", &tree);
    parent.prompt("Write the module.");
    parent.delegate(&tree, |subagent| drop(subagent.write("module", "x\n")));
    parent.kill();
    assert_eq!(project.task()["worktree"], "linked");
    let brief = project.session_in("second", &tree).prompt("continue").context;
    assert_holds(&brief, &[r#"read before writing: "module""#]);
}
