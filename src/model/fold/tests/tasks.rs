//! Which task a session is on, the task's state, and proof that it was taken up.

use super::*;

fn broke(cause: Cause) -> Event {
    Event::TurnBroke { cause, message: Text::default(), resets_at: None }
}

#[test]
fn a_session_in_which_nothing_was_asked_is_no_task() {
    for prompt in ["", "continue", "ok", "where were we?"] {
        assert!(Play::asked(prompt).reply("Nothing to do.").ledger.tasks.is_empty(), "{prompt}");
    }
    assert_eq!(Play::asked("How does it work?").reply("So.").status(), (State::Idle, None));
}

#[test]
fn how_an_open_turn_ends_decides_the_state() {
    let cases = [
        (Event::Compacted, State::Running, None),
        (Event::Lost, State::Interrupted, Some(Cause::Crash)),
        (broke(Cause::Limit), State::Interrupted, Some(Cause::Limit)),
        (broke(Cause::Error), State::Interrupted, Some(Cause::Error)),
        (broke(Cause::User), State::Paused, Some(Cause::User)),
        (Event::Ended { cause: Cause::Clear }, State::Paused, Some(Cause::Clear)),
        (Event::TurnEnded { reply: text("Shall I commit?") }, State::Idle, None),
    ];
    for (ending, state, cause) in cases {
        assert_eq!(Play::asked("Add a parser").event(ending).status(), (state, cause));
    }
}

#[test]
fn a_session_that_ends_between_turns_leaves_the_state_alone() {
    for ending in [Event::Lost, Event::Ended { cause: Cause::Clear }] {
        let mut play = Play::asked("Add a parser");
        assert_eq!(play.reply("Done.").event(ending.clone()).status(), (State::Idle, None));
        play.prompt("Add a lexer").event(broke(Cause::Limit)).event(ending);
        assert_eq!(play.status(), (State::Interrupted, Some(Cause::Limit)));
    }
}

#[test]
fn a_subagent_that_outlives_the_turn_keeps_the_task_running() {
    let mut play = Play::asked("Survey the code");
    play.event(Event::SubagentStarted { id: "a".into(), kind: text("Explore") }).reply("Begun.");
    assert_eq!(play.status().0, State::Running);
    play.event(Event::SubagentEnded { id: "a".into(), reply: text("Found it") });
    assert_eq!(play.status().0, State::Idle);
}

#[test]
fn a_save_pauses_and_leads_until_work_comes_after_it() {
    let mut play = Play::asked("Add a parser");
    play.save(capsule_saying("Write tests")).reply("Saved.");
    assert_eq!((play.status().0, play.next()), (State::Paused, NextKind::Saved));
    play.prompt("Add a lexer first").write("lexer.rs").event(Event::Lost);
    assert_eq!(play.next(), NextKind::Request);
}

#[test]
fn a_task_id_derives_from_the_session_and_its_segment() {
    let mut play = Play::asked("Add a parser. Never touch the lexer.");
    assert_eq!(play.id(), TaskId::of_segment(&play.speaker, 1));
    play.event(Event::Released).run("git push", Outcome::Succeeded).reply("Done.");
    assert_eq!(play.prompt("thanks").reply("Welcome.").ledger.tasks.len(), 1);
    play.prompt("Add a printer");
    assert_eq!(play.id(), TaskId::of_segment(&play.speaker, 2));
    assert_eq!(
        play.said(),
        [
            (MessageKind::Context, "Add a parser. Never touch the lexer."),
            (MessageKind::Context, "thanks"),
            (MessageKind::Request, "Add a printer")
        ]
    );
}

#[test]
fn a_fork_starts_a_task_with_the_users_words_however_it_goes_on() {
    for prompt in ["Try another way", "yes", "continue"] {
        let mut play = Play::asked("Add a parser");
        let (parent, trunk) = (play.speaker.clone(), play.id());
        play.reply("Shall I migrate?").session("fork").event(Event::Forked { parent });
        play.prompt(prompt).event(Event::Call(command("./migrate"))).event(Event::Lost);
        assert_ne!(play.id(), trunk);
        assert_eq!(play.said()[0], (MessageKind::Request, "Add a parser"));
        assert_eq!(play.next(), NextKind::CheckInFlight, "{prompt}");
    }
}

#[test]
fn a_prompt_that_leads_to_a_resume_moves_to_the_resumed_task() {
    let mut play = Play::asked("Add a parser");
    let first = briefing(&play.id(), Occasion::Asked);
    play.event(Event::Lost).session("second").prompt("Finish the parser, with tests");
    play.event(Event::Briefed(first));
    assert_eq!((play.ledger.tasks.len(), play.said().len()), (1, 2));
}

#[test]
fn an_unasked_brief_binds_only_a_session_that_works_on_its_files() {
    let mut play = Play::asked("Add a parser");
    let first = play.write("parser.rs").id();
    play.hand_over(Occasion::Unasked).prompt("Fix the logo").write("logo.svg").reply("Done.");
    assert_ne!(play.id(), first);
    play.prompt("Back to that file").rewrite("parser.rs", holding("ours"), "more");
    assert_eq!((play.id(), play.task().resumption), (first, Resumption::Acted));
}

#[test]
fn only_a_real_step_turns_loaded_into_acted() {
    let ended = |outcome| CallResult { outcome, ..CallResult::default() };
    let mut play = Play::asked("Add a parser");
    play.hand_over(Occasion::CarryOn)
        .run("git status && cat parser.rs", Outcome::Succeeded)
        .run("rethread status", Outcome::Succeeded)
        .run("make", Outcome::Denied)
        .run("make", Outcome::Rejected)
        .call(write_call("parser.rs", holding("old")), ended(Outcome::Failed))
        .reply("Shall I go on?");
    assert_eq!(play.task().resumption, Resumption::Loaded);
    play.prompt("yes").run("make", Outcome::Failed);
    assert_eq!(play.task().resumption, Resumption::Acted);
}

#[test]
fn work_that_broke_off_stays_interrupted_until_a_step_or_a_save() {
    let talked_about = || {
        let mut play = Play::asked("Add a parser");
        play.write("parser.rs").hand_over(Occasion::CarryOn).reply("I have the brief.");
        play
    };
    assert_eq!(talked_about().status(), (State::Interrupted, Some(Cause::Crash)));
    let mut play = talked_about();
    assert_eq!(play.prompt("go on").write("b").reply("Done.").status(), (State::Idle, None));
    assert_eq!(talked_about().save(capsule_saying("Later")).status(), (State::Paused, None));
}

#[test]
fn a_question_that_was_cut_off_is_finished_by_its_answer() {
    let mut play = Play::asked("How does the parser work?");
    play.hand_over(Occasion::CarryOn).reply("By descent.").event(Event::Nudged);
    assert_eq!(play.reply("That is all.").status().0, State::Idle);
}

#[test]
fn a_request_that_was_only_asked_about_is_still_the_next_action() {
    assert_eq!(Play::asked("Add a store").reply("SQLite or files?").next(), NextKind::Request);
}

#[test]
fn a_step_after_the_user_changed_the_subject_proves_nothing() {
    let mut play = Play::asked("Add a parser");
    play.hand_over(Occasion::CarryOn).reply("Ready.").prompt("Fix the logo").write("logo.svg");
    assert_eq!(play.task().resumption, Resumption::Loaded);
}

#[test]
fn steps_and_not_wording_tell_whether_a_request_is_about_the_loaded_task() {
    for request in ["Never use unsafe.", "Can you fix the logo?", "nom"] {
        let cases = [
            ("Ready.", "parser.rs", true),
            ("Ready.", "logo.svg", false),
            ("Nom or pest?", "new.rs", true),
        ];
        for (reply, file, stays) in cases {
            let mut play = Play::asked("Add a parser");
            let first = play.write("parser.rs").id();
            play.hand_over(Occasion::CarryOn).reply(reply).prompt(request);
            play.rewrite(file, holding("ours"), "more").reply("Done.");
            assert_eq!(
                (play.id() == first, play.task().requests().count()),
                (stays, 1 + usize::from(stays))
            );
            let loaded = Capsule::new(play.ledger.tasks[&first].clone());
            assert_eq!(
                loaded
                    .task
                    .user_messages
                    .iter()
                    .filter(|message| &*message.text == request)
                    .count(),
                1
            );
            assert_eq!(
                loaded.state(),
                if file == "parser.rs" { State::Idle } else { State::Interrupted }
            );
        }
    }
}

#[test]
fn a_question_is_a_step_where_the_task_waits_on_the_user() {
    let mut play = Play::asked("Add a parser");
    let waiting = Briefing { waits_on_user: true, ..briefing(&play.id(), Occasion::Asked) };
    play.reply("Saved.").session("second").prompt("continue").event(Event::Briefed(waiting));
    assert_eq!(play.reply("Which grammar?").task().resumption, Resumption::Acted);
}
