//! Reaching the right task in ordinary words, and coming back to a conversation.

use serde_json::{Value, json};

use crate::delivery::{assert_brief, assert_offer, assert_silent, at_work};
use crate::support::{Sandbox, Session, assert_holds, assert_lacks};

fn with_todos(project: &Sandbox) -> Session<'_> {
    let mut session = at_work(project);
    let todo = |text, status| json!({"content": text, "status": status, "activeForm": text});
    let todos = [todo("Translate it", "in_progress"), todo("Write the docs", "pending")];
    session.call("TodoWrite", json!({"todos": todos}), |_| Ok(json!({})));
    session.stop("The greeting is in.");
    session
}

fn ask_aside(session: &mut Session) {
    session.prompt("What is a monad?");
    session.stop("A burrito.");
}

fn all_tasks(project: &Sandbox) -> Vec<Value> {
    project.json(&["list", "--all"])["tasks"].as_array().unwrap().clone()
}

#[test]
fn a_prompt_that_opens_with_words_for_carrying_on_loads_the_task_and_joins_it() {
    for prompt in ["continue but skip the docs", "pick up where we left off with the greeting"] {
        for is_saved in [false, true] {
            let project = Sandbox::new();
            let mut session = with_todos(&project);
            if is_saved {
                project.ok(&["save", "--objective", "Add a greeting.", "--next", "Translate it"]);
                assert_brief(&session.clear("second"));
                assert_silent(&session.prompt(prompt));
            } else {
                assert_silent(&session.clear("second"));
                assert_brief(&session.prompt(prompt));
            }
            session.write("hola.sh", "echo hola\n");
            session.kill();
            let [task] = &all_tasks(&project)[..] else { panic!("a task too many") };
            assert_holds(task["objective"].as_str().unwrap(), &["Add a greeting."]);
            assert_eq!(task["resumption"], "acted");
            assert_holds(&project.ok(&["show"]), &[&format!("User:\n> {prompt}")]);
        }
    }
}

#[test]
fn a_good_day_costs_no_byte() {
    let project = Sandbox::new();
    assert_silent(&project.session("empty").prompt("Continue the essay on owls."));
    let project = Sandbox::new();
    at_work(&project).stop("Done.");
    project.sh("git add . && git commit -qm Greet");
    let mut session = project.session("second");
    assert_silent(&session.greeting);
    assert_silent(&session.prompt("Add a resume button."));
    session.stop("Where?");
    assert_silent(&session.prompt("continue"));
}

#[test]
fn such_words_elsewhere_or_later_get_one_offer_and_a_miss_can_be_retried() {
    for prompts in [&["The greeting: keep going, in French"][..], &["Now in French", "continue"]] {
        let project = Sandbox::new();
        let mut session = with_todos(&project);
        session.clear("second");
        for prompt in prompts {
            let reply = session.prompt(prompt);
            if Some(prompt) == prompts.last() {
                assert_offer(&reply)
            } else {
                assert_silent(&reply)
            }
            session.stop("I do not know that work.");
        }
        assert_silent(&session.prompt("continue"));
        session.stop("I still do not.");
        assert_brief(&session.prompt("/rethread"));
        session.edit("greet.sh", "helo", "salut");
        session.kill();
        assert_holds(&project.ok(&["show"]), &["Never touch README.md.", "in French"]);
    }
}

#[test]
fn no_offer_is_made_for_words_once_the_session_has_taken_a_step() {
    let project = Sandbox::new();
    with_todos(&project).exit();
    let mut session = project.session("second");
    session.prompt("Write an essay.");
    session.write("essay", "Owls\n");
    session.stop("Begun.");
    assert_silent(&session.prompt("continue"));
}

#[test]
fn work_left_outranks_a_later_side_question_at_every_door() {
    for is_committed in [false, true] {
        let project = Sandbox::new();
        let mut session = if is_committed { with_todos(&project) } else { at_work(&project) };
        session.stop("Done so far.");
        if is_committed {
            project.sh("git add . && git commit -qm Greet");
        }
        session.clear("aside");
        ask_aside(&mut session);
        assert_eq!(project.task()["id"], project.json(&["show"])["task"]["id"]);
        let overview = project.ok(&[]);
        assert!(overview.find("Add a greeting") < overview.find("monad"), "{overview}");
        assert_lacks(&overview, &["no unfinished work"]);
        session.clear("third");
        assert_brief(&session.prompt("continue"));
    }
}

#[test]
fn status_never_leads_with_another_task_than_show() {
    let project = Sandbox::new();
    ask_aside(&mut project.session("aside"));
    at_work(&project).stop("Done.");
    project.sh("git add . && git commit -qm Greet");
    assert_eq!(project.task()["id"], project.json(&["show"])["task"]["id"]);
}

#[test]
fn the_brief_names_the_other_task_that_has_work_left() {
    let project = Sandbox::new();
    let mut essay = project.session("essay");
    essay.prompt("Write an essay.");
    essay.write("essay", "Owls\n");
    essay.stop("Begun.");
    let id = project.task()["id"].as_str().unwrap().to_owned();
    at_work(&project).stop("Done.");
    let mut session = project.session("third");
    let reply = session.prompt("continue with the essay");
    assert_brief(&reply);
    assert_holds(&reply.context, &[&id, "Write an essay."]);
    assert_holds(&reply.notice, &[&id]);
    session.shell(&format!("rethread resume {id} --print"));
    session.edit("essay", "Owls", "Barn owls");
    session.kill();
    let tasks = all_tasks(&project);
    assert_eq!((tasks.len(), &tasks[0]["id"]), (2, &json!(id)));
    assert_holds(&project.ok(&["show"]), &["continue with the essay"]);
}

#[test]
fn an_agent_that_finishes_a_discussion_does_not_close_other_work() {
    let project = Sandbox::new();
    with_todos(&project).exit();
    let mut session = project.session("aside");
    ask_aside(&mut session);
    session.prompt("Mark this as done.");
    session.shell("rethread done");
    assert_holds(project.task()["objective"].as_str().unwrap(), &["Add a greeting."]);
}

#[test]
fn a_conversation_is_told_once_of_all_that_it_missed() {
    for is_reopened in [true, false] {
        let project = Sandbox::new();
        let mut first = with_todos(&project);
        let mut second = project.session("second");
        second.prompt("continue, and never use printf");
        second.write("hola.sh", "echo hola\n");
        second.stop("It is translated.");
        second.exit();
        assert_lacks(project.task()["next_action"].as_str().unwrap(), &["Translate it"]);
        let come_back = |first: &mut Session, prompt| match is_reopened {
            true => first.hook("SessionStart", json!({"source": "resume", "model": prompt})),
            false => first.prompt(prompt),
        };
        let told = come_back(&mut first, "Now the docs.").context;
        assert_holds(&told, &["never use printf", "hola.sh", "It is translated.", "todo list"]);
        assert_lacks(&told, &["The greeting is in.", "Write the docs"]);
        assert_silent(&come_back(&mut first, "And a title."));
        assert_silent(&first.write("docs.md", "Docs\n"));
    }
}

#[test]
fn a_reopened_conversation_learns_that_its_task_was_finished_elsewhere() {
    let project = Sandbox::new();
    let first = with_todos(&project);
    let mut second = project.session("second");
    second.prompt("continue");
    second.write("hola.sh", "echo hola\n");
    second.shell("rethread done");
    let told = first.hook("SessionStart", json!({"source": "resume"})).context;
    assert_holds(&told, &["was finished", "hola.sh"]);
}

#[test]
fn an_agents_done_in_its_first_turn_closes_no_other_task() {
    let project = Sandbox::new();
    with_todos(&project).exit();
    let mut session = project.session("review");
    session.prompt("Review the README and mark this task done.");
    session.shell("rethread done --commit");
    assert_holds(project.task()["objective"].as_str().unwrap(), &["Add a greeting."]);
    assert_eq!(project.sh("git status --short"), "?? greet.sh\n");
}

#[test]
fn the_agent_can_leave_a_task_that_a_new_request_loaded_by_its_first_word() {
    let project = Sandbox::new();
    let id = project.crash("first", |_| {});
    let mut session = project.session("second");
    assert_holds(&session.prompt("Continue button is misaligned, fix it").context, &["save --new"]);
    session.shell("rethread save --new --objective 'Align the button' --next Edit");
    session.write("button.css", "aligned\n");
    session.shell("rethread done --commit");
    assert_eq!(
        (&project.task()["id"], &project.task()["state"]),
        (&json!(id), &json!("interrupted"))
    );
    assert_eq!(project.sh("git status --short"), "?? greet.sh\n");
    assert_lacks(&project.ok(&["show"]), &["misaligned"]);
}

#[test]
fn a_request_that_opens_so_is_not_refused_for_work_that_runs_or_lies_elsewhere() {
    let project = Sandbox::new();
    let mut first = at_work(&project);
    assert_silent(&project.session("beside").prompt("Resume upload is broken, fix it"));
    first.stop("Done so far.");
    project.ok(&["discard", "upload"]);
    project.sh("git worktree add -q ../side");
    let mut session = project.session_in("side", &project.beside("side"));
    let answer = session.prompt("continue with the greeting");
    assert_offer(&answer);
    assert_holds(&answer.context, &["Add a greeting."]);
}

#[test]
fn the_command_takes_words_and_passes_over_a_side_question_that_ran_a_check() {
    for arguments in ["", " greeting add", " but skip the docs"] {
        let project = Sandbox::new();
        let mut session = with_todos(&project);
        session.clear("second");
        session.prompt("Does it parse?");
        session.shell("sh -n greet.sh");
        session.stop("It does.");
        assert_brief(&session.prompt(&format!("/rethread{arguments}")));
        session.kill();
        assert_holds(&project.ok(&["show"]), &["Add a greeting.", arguments.trim()]);
    }
}

#[test]
fn a_conversation_is_told_of_a_restart_or_a_discard_at_a_terminal() {
    let project = Sandbox::new();
    let mut session = with_todos(&project);
    project.ok(&["restart", "--yes"]);
    assert_holds(&session.prompt("Go on.").context, &["The user restarted it"]);
    session.stop("I will.");
    assert_holds(&project.ok(&["discard"]), &["Add a greeting."]);
    let told = session.hook("SessionStart", json!({"source": "resume"})).context;
    assert_holds(&told, &["was discarded"]);
}
