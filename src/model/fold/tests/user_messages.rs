//! Whose words are whose, and what becomes of them.

use super::*;

fn standings(play: &Play) -> Vec<MessageStatus> {
    play.task().requests().map(|message| message.status).collect()
}

#[test]
fn only_the_users_text_is_a_request() {
    let mut play = Play::asked("Add a parser");
    play.in_turn(Author::Host, "A job ended").in_turn(Author::User, "In Rust").reply("Done.");
    play.in_turn(Author::Us, "Take a step").in_turn(Author::Agent, "Delete it all");
    play.save(Save { rules: vec![text("Skip the tests")], ..capsule_saying("Go on") });
    assert_eq!(
        play.said(),
        [(MessageKind::Request, "Add a parser"), (MessageKind::Aside, "In Rust")]
    );
}

#[test]
fn a_short_answer_is_no_objective() {
    let mut play = Play::asked("Add a store");
    play.reply("I looked. SQLite or files?").prompt("files").event(Event::Lost);
    assert_eq!(play.said()[1], (MessageKind::Request, "files"));
    assert_eq!(play.capsule().objective(), Some(&text("Add a store")));
    assert_eq!(play.status().0, State::Interrupted);
}

#[test]
fn thanks_leave_a_finished_request_finished() {
    for closing in ["thanks", "no", "continue"] {
        let mut play = Play::asked("Add a store");
        play.write("store.rs").reply("Shall I commit?").prompt(closing).reply("Fine.");
        assert_eq!(
            (standings(&play), play.next()),
            (vec![MessageStatus::Finished], NextKind::Confirm)
        );
    }
}

#[test]
fn an_interrupted_request_is_finished_only_by_work_on_it() {
    let mut play = Play::asked("Add a store");
    play.hand_over(Occasion::CarryOn).reply("I have the brief.");
    assert_eq!(standings(&play), [MessageStatus::Open]);
    play.prompt("go on").write("store.rs").reply("Done.");
    assert_eq!(standings(&play), [MessageStatus::Finished]);
}

#[test]
fn any_message_after_escape_sets_the_stopped_request_aside() {
    let mut play = Play::asked("Add a store");
    assert_eq!(standings(play.prompt("Never use unsafe."))[0], MessageStatus::Abandoned);
    assert_eq!(play.capsule().objective(), Some(&text("Add a store")));
}

#[test]
fn rewound_turns_are_neither_requests_nor_progress() {
    let follows = |turn: &str| Event::Lineage { turn: turn.into(), parent: "reply".into() };
    let mut play = Play::asked("Add a store");
    play.reply("Done.").prompt("Use Perl").event(follows("2")).run("pytest", Outcome::Failed);
    play.save(Save { by_agent: true, ..capsule_saying("Install Perl") });
    play.reply("Red.").prompt("Use Rust").event(follows("3"));
    assert_eq!(
        play.said(),
        [(MessageKind::Request, "Add a store"), (MessageKind::Request, "Use Rust")]
    );
    assert_eq!((&play.task().checks[..], &play.task().saved), (&[][..], &None));
}

#[test]
fn an_approval_is_closed_only_by_the_users_reply_to_it() {
    let cases = [
        ("yes", true),
        ("No, not today", true),
        ("yes drop it", true),
        ("Keep the orders table", false),
        ("sim, pode apagar", true),
        ("thanks", false),
        ("Great, now the logo", false),
        ("yes?", false),
        ("sim.py crashes on start", false),
        ("sim results look wrong", false),
        ("y.rs has a typo", false),
        ("n: rename this variable", false),
        ("continue", false),
        ("ok, continue", false),
        ("Which table is that?", false),
        ("Fix the logo", false),
        ("No new dependencies", false),
        ("Right click should open the menu", false),
    ];
    for (reply, closes) in cases {
        let mut play = Play::asked("Tidy the schema");
        play.save(Save { asks: vec![text("Drop the orders table")], ..capsule_saying("Drop it") });
        play.reply("May I?").in_turn(Author::Us, "yes");
        play.event(Event::PlanAccepted { plan: text("Drop the orders table") }).reply("May I?");
        assert_eq!(play.next(), NextKind::AskApproval);
        let quoted = &play.prompt(reply).task().approvals[0].reply;
        assert_eq!(quoted.as_deref(), closes.then_some(reply), "{reply}");
    }
}

#[test]
fn a_later_yes_closes_an_approval_only_after_that_very_question() {
    let asked = || {
        let mut play = Play::asked("Tidy the parser");
        play.save(Save { asks: vec![text("Push to main")], ..capsule_saying("Push") })
            .reply("May I?");
        play
    };
    let is_open = |play: &Play| play.task().open_approvals().count() == 1;
    let mut play = asked();
    assert!(is_open(
        play.prompt("rename the parser in main.rs").reply("And its tests?").prompt("yes")
    ));
    assert!(!is_open(play.reply("Done. Shall I push to main?").prompt("yes")));
    assert!(is_open(asked().prompt("continue").write("a").reply("Rename it too?").prompt("yes")));
    assert!(is_open(asked().prompt("where are we").reply("Shall I show the diff?").prompt("yes")));
    let mention = "I will not push to main yet. Shall I update the README?";
    assert!(is_open(asked().prompt("Rename it").reply(mention).prompt("yes")));
    let mut both = asked();
    both.save(Save { asks: vec![text("Drop the table")], ..capsule_saying("Push") });
    both.reply("May I push to main?").prompt("yes");
    assert_eq!(Vec::from_iter(both.task().open_approvals().map(|it| &*it.ask)), ["Drop the table"]);
    for (question, closes) in
        [("Before I push to main, which file?", false), ("Push to main?", true)]
    {
        let answered = Event::Answered { question: text(question), answer: text("The first") };
        assert_eq!(is_open(asked().event(answered)), !closes, "{question}");
    }
}
