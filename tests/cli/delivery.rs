//! What an agent is given and when, and the proof that it took the task up.

use serde_json::json;

use crate::support::{Reply, Sandbox, Session, assert_holds, assert_lacks, section};

const BRIEF: [&str; 2] = ["Never touch README.md.", "End of brief."];
const SAVE: &str = "rethread save --objective 'A greeting' --next 'Fix greet.sh'";

fn crashed() -> (Sandbox, String) {
    let project = Sandbox::new();
    let id = project.crash("first", |_| {});
    (project, id)
}

pub fn at_work(project: &Sandbox) -> Session<'_> {
    let mut session = project.session("first");
    session.prompt("Add a greeting. Never touch README.md.");
    session.write("greet.sh", "echo helo\n");
    session
}

fn start(session: &Session, source: &str) -> Reply {
    session.hook("SessionStart", json!({"source": source}))
}

#[track_caller]
pub fn assert_brief(reply: &Reply) {
    assert_holds(&reply.context, &BRIEF);
    assert_eq!(reply.notice.lines().count(), 1, "{reply:?}");
}

#[track_caller]
pub fn assert_offer(reply: &Reply) {
    assert_holds(&reply.context, &["Unfinished work"]);
    assert!(reply.context.len() <= 600 && reply.notice.lines().count() == 1, "{reply:?}");
}

#[track_caller]
pub fn assert_silent(reply: &Reply) {
    assert_eq!(*reply, Reply::default());
}

#[test]
fn compaction_gives_the_sessions_own_brief_and_is_no_resume() {
    let project = Sandbox::new();
    let mut session = at_work(&project);
    assert_brief(&start(&session, "compact"));
    assert_silent(&session.stop("Done."));
    assert_eq!(project.task()["resumption"], "none");
    assert_silent(&start(&project.session("empty"), "compact"));
}

#[test]
fn a_clear_after_a_save_gives_the_brief_until_it_is_taken_up() {
    let project = Sandbox::new();
    let mut session = at_work(&project);
    session.shell(SAVE);
    session.stop("Saved.");
    assert_brief(&session.clear("second"));
    assert_brief(&session.clear("third"));
    assert_brief(&start(&session, "compact"));
    assert_silent(&session.prompt("continue"));
    session.edit("greet.sh", "helo", "hello");
    assert_eq!(project.task()["resumption"], "acted");
}

#[test]
fn a_clear_after_work_that_followed_the_save_gives_only_an_offer() {
    let project = Sandbox::new();
    let mut session = at_work(&project);
    session.shell(SAVE);
    session.edit("greet.sh", "helo", "hello");
    session.stop("Fixed.");
    assert_offer(&session.clear("second"));
}

#[test]
fn a_plan_goes_on_only_after_the_clear_that_accepts_it() {
    for accepts in [true, false] {
        let project = Sandbox::new();
        let mut session = at_work(&project);
        session.begin("ExitPlanMode", json!({"plan": "Greet in Latin"}));
        let reply = if accepts { session.clear_in_turn("next") } else { session.clear("next") };
        assert_eq!(reply.context.contains("Unfinished work"), !accepts, "{reply:?}");
        assert_eq!(project.task()["state"], if accepts { "running" } else { "paused" });
        assert_eq!(project.ok(&["show"]).contains("accepted:\n> Greet in Latin"), accepts);
    }
}

#[test]
fn an_offer_stops_after_three_sessions_and_the_task_stays() {
    let (project, _) = crashed();
    for name in ["a", "b", "c"] {
        assert_offer(&project.session(name).greeting);
    }
    let mut fourth = project.session("d");
    assert_silent(&fourth.greeting);
    assert_brief(&fourth.prompt("continue"));
}

#[test]
fn an_unattended_session_is_offered_nothing() {
    let project = Sandbox::new();
    let mut unattended = project.session("cron");
    project.crash("first", |_| {});
    unattended.env.push(("CLAUDE_CODE_SESSION_ATTENDED", "0"));
    assert_silent(&start(&unattended, "startup"));
}

#[test]
fn the_slash_command_takes_an_id_and_keeps_what_the_user_adds() {
    let (project, id) = crashed();
    let mut session = project.session("second");
    assert_holds(&session.prompt("/rethread nonesuch").notice, &["nonesuch", &id]);
    session.stop("There is none.");
    assert_brief(&session.prompt(&format!("/rethread {} but keep it short", &id[..4])));
    assert_holds(section(&project.ok(&["show", &id]), "The conversation"), &["but keep it short"]);
    assert_eq!(project.json(&["list", "--all"])["tasks"].as_array().unwrap().len(), 1);
}

#[test]
fn where_several_tasks_fit_the_user_is_asked() {
    let (project, first) = crashed();
    let second = project.crash("second", |_| {});
    let asked = project.session("third").prompt("continue").context;
    assert_holds(&asked, &[&first, &second, "Ask the user"]);
    assert_lacks(&asked, &["End of brief."]);
    assert_holds(&project.run(&["resume", "--print"]).failure(), &[&first, &second]);
}

#[test]
fn the_task_of_this_branch_fits_best() {
    let (project, on_main) = crashed();
    project.sh("git checkout -qb other");
    project.crash("second", |_| {});
    project.sh("git checkout -q main && git pack-refs --all");
    assert_eq!(project.json(&["resume"])["task"], *on_main);
}

#[test]
fn a_running_task_refuses_all_but_its_own_session_and_a_take_over() {
    let project = Sandbox::new();
    let mut first = at_work(&project);
    assert_holds(&project.run(&["resume", "--print"]).failure(), &["running", "--take-over"]);
    assert_holds(&first.shell_output("rethread resume --print").1.unwrap().success(), &BRIEF);
    let mut second = project.session("second");
    assert_silent(&second.greeting);
    assert_brief(&second.prompt("/rethread --take-over"));
    assert_holds(&first.write("late.txt", "").refusal, &["another session"]);
    assert_silent(&first.write("late.txt", ""));
}

#[test]
fn loading_never_consumes_and_a_failed_attempt_is_added() {
    let (project, id) = crashed();
    assert_brief(&project.session("second").prompt("continue"));
    let again = project.session("third").prompt("continue");
    assert_brief(&again);
    assert_holds(&again.context, &[&id, "An earlier attempt"]);
}

#[test]
fn asking_where_things_stand_leaves_the_task_on_offer() {
    let (project, _) = crashed();
    let mut second = project.session("second");
    second.prompt("Where were we?");
    second.stop("At the greeting.");
    second.exit();
    assert_offer(&project.session("third").greeting);
}

#[test]
fn a_call_that_comes_twice_is_recorded_once() {
    let project = Sandbox::new();
    let mut session = at_work(&project);
    let (first, _) = session.begin("Bash", json!({"command": "./one"}));
    session.begin("Bash", json!({"command": "./two"}));
    session.hook("PreToolUse", first);
    assert_eq!(project.sh("cat .git/rethread/journals/*.jsonl | grep -c '[.]/one'"), "1\n");
}

#[test]
fn quiet_records_and_speaks_only_when_asked_and_off_does_nothing() {
    let (project, _) = crashed();
    let mut quiet = project.session("quiet");
    quiet.env.push(("RETHREAD_MODE", "quiet"));
    assert_silent(&start(&quiet, "startup"));
    assert_silent(&quiet.prompt("continue"));
    assert_brief(&quiet.prompt("/rethread"));
    quiet.shell("rethread resume --print --ack BACK");
    assert_holds(&quiet.edit("greet.sh", "helo", "hello").context, &["BACK"]);
    assert_eq!(project.task()["resumption"], "acted");

    let mut off = project.session("off");
    off.env.push(("RETHREAD_MODE", "off"));
    let store = "find .git/rethread -type f -exec cksum {} + | sort";
    let before = project.sh(store);
    assert_silent(&off.prompt("/rethread"));
    assert_silent(&off.write("other.txt", ""));
    assert_eq!(project.sh(store), before);
}

#[test]
fn the_first_step_is_kept_as_evidence_and_only_then_acknowledged() {
    let project = Sandbox::new();
    let id = project.crash("first", |session| drop(session.shell(SAVE)));
    let brief = project.ok(&["resume", "--print", "--ack", "BACK {capsule_id}"]);
    assert_lacks(&brief, &["BACK"]);
    let mut second = project.session("second");
    assert_eq!(second.prompt(&brief).context, "");
    assert_holds(&second.write("greet.sh", "unread\n").refusal, &["Refused"]);
    for look in ["git log", "cat greet.sh", "rethread status", SAVE] {
        assert_silent(&second.shell(look));
    }
    assert_eq!(project.task()["resumption"], "loaded");
    assert_holds(&second.edit("greet.sh", "helo", "hello").context, &[&format!("BACK {id}")]);
    assert_silent(&second.write("other.txt", ""));
    let evidence = project.task()["evidence"].clone();
    assert_eq!(
        (&evidence["step"], &evidence["on_target"]),
        (&json!("Edit greet.sh"), &json!(true))
    );
}

#[test]
fn a_turn_with_no_step_gets_one_nudge_never_two() {
    let (project, _) = crashed();
    let mut session = project.session("second");
    session.prompt("/rethread");
    assert_holds(&session.stop("I have it.").refusal, &["no step"]);
    assert_silent(&session.stop("I still have it."));
    session.prompt("continue");
    assert_silent(&session.stop("Yes."));
}

#[test]
fn there_is_no_nudge_in_plan_mode_after_a_question_or_for_a_status() {
    let cases = [
        ("continue", "plan", "Planned."),
        ("continue", "default", "Which language?"),
        ("Where were we?", "default", "Here."),
    ];
    for (prompt, mode, reply) in cases {
        let (project, _) = crashed();
        let mut session = project.session("second");
        assert_brief(
            &session.hook("UserPromptSubmit", json!({"prompt": prompt, "permission_mode": mode})),
        );
        assert_silent(&session.stop(reply));
    }
}

#[test]
fn a_session_of_five_jobs_resumes_the_fifth() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    for job in 1..=5 {
        session.prompt(&format!("Write chapter {job}."));
        session.write(&format!("{job}.md"), "text\n");
        if job < 5 {
            session.stop("Written.");
        }
    }
    session.kill();
    assert_eq!(project.task()["objective"], "Write chapter 5.");
    let brief = project.session("second").prompt("continue").context;
    assert_holds(project.task()["next_action"].as_str().unwrap(), &["chapter 5"]);
    let said: Vec<_> = brief.split("\nUser:\n> ").skip(1).collect();
    assert!(said.len() == 5 && said[4].contains("chapter 5"), "{brief}");
}

#[test]
fn a_discussion_with_no_edits_has_a_brief() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("How should we store the orders?");
    session.stop("A log is simplest to repair. SQLite or a log?");
    session.prompt("a log");
    session.stop("Then each order is one line.");
    session.exit();
    let brief = project.session("second").prompt("continue").context;
    assert_holds(
        &brief,
        &["store the orders", "SQLite or a log?", "> a log\n", "simplest to repair", "one line"],
    );
}

#[test]
fn an_idle_task_leaves_status_once_its_changes_are_committed() {
    let project = Sandbox::new();
    at_work(&project).stop("Done.");
    assert_eq!(project.task()["state"], "idle");
    project.sh("git add . && git commit -qm Greet");
    assert_eq!(project.task(), json!(null));
    assert_brief(&project.session("second").prompt("continue"));
}

#[test]
fn an_agent_asked_about_earlier_work_does_not_resume_its_own_question() {
    let project = Sandbox::new();
    let mut first = project.session("first");
    first.prompt("Write the parser.");
    first.write("parser.py", "pass\n");
    first.stop("Begun.");
    first.exit();
    let mut second = project.session("second");
    second.prompt("Please get back to that parser from yesterday.");
    let brief = second.shell_output("rethread resume --print").1.unwrap().success();
    assert_holds(&brief, &["Write the parser.", "parser.py"]);
}

#[test]
fn loaded_work_that_the_user_sets_aside_stays_interrupted() {
    let project = Sandbox::new();
    let mut first = project.session("first");
    first.prompt("Migrate the schema.");
    first.begin("Bash", json!({"command": "./migrate.sh"}));
    first.kill();
    let mut second = project.session("second");
    second.prompt("try again");
    second.stop("Shall I rerun the migration?");
    second.prompt("Leave that for tomorrow. Fix the typo in README.md");
    second.edit("README.md", "Project", "Projects");
    second.stop("Fixed.");
    second.exit();
    let task = project.task();
    assert_eq!(
        [&task["objective"], &task["state"], &task["resumption"]],
        ["Migrate the schema.", "interrupted", "loaded"]
    );
}

#[test]
fn a_question_that_a_crash_left_open_is_put_again() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Add a store.");
    session.begin("AskUserQuestion", json!({"questions": [{"question": "Postgres or SQLite?"}]}));
    session.kill();
    assert_holds(
        project.task()["next_action"].as_str().unwrap(),
        &["to the user again", "SQLite?"],
    );
    assert_holds(project.task()["waiting_on"].as_str().unwrap(), &["SQLite?"]);
}
