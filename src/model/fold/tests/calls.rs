//! Checks, and calls that get no result.

use super::*;

fn failing(play: &Play) -> Vec<&str> {
    play.task().failing_checks().map(|run| &*run.check.command).collect()
}

fn fates(play: &Play) -> Vec<Fate> {
    play.task().unanswered.iter().map(|call| call.fate).collect()
}

fn migrating() -> Play {
    let mut play = Play::asked("Migrate the schema");
    play.event(Event::Call(command("./migrate")));
    play
}

#[test]
fn a_call_cut_off_by_a_crash_is_in_flight_until_it_is_run_again() {
    let mut play = migrating();
    play.hand_over(Occasion::CarryOn);
    assert_eq!((fates(&play), play.next()), (vec![Fate::InFlight], NextKind::CheckInFlight));
    assert_eq!(fates(play.run("./migrate", Outcome::Succeeded)), []);
}

#[test]
fn a_call_that_the_user_stopped_is_never_the_next_action() {
    let endings: [fn(&mut Play) -> &mut Play; 3] = [
        |play| play.prompt("Not like that."),
        |play| play.event(Event::Ended { cause: Cause::User }),
        |play| play.event(Event::Ended { cause: Cause::Clear }),
    ];
    for end in endings {
        let mut play = migrating();
        end(&mut play).event(Event::Lost);
        assert_eq!((fates(&play), play.next()), (vec![Fate::StoppedByUser], NextKind::Request));
    }
}

#[test]
fn a_call_left_at_a_permission_prompt_may_not_have_run() {
    let mut play = migrating();
    play.event(Event::PermissionAsked { label: text("./migrate") }).event(Event::Lost);
    assert_eq!(fates(&play), [Fate::AtPrompt]);
}

#[test]
fn a_turn_that_ends_normally_has_nothing_in_flight() {
    assert_eq!(fates(migrating().reply("Done.").event(Event::Lost)), []);
}

#[test]
fn only_a_clear_in_the_plans_own_turn_accepts_it_however_slow_the_host_is() {
    for (turn, stands) in [("1", true), ("typed", false)] {
        let mut play = Play::asked("Plan a parser");
        play.event(Event::Call(Call {
            kind: CallKind::Plan,
            body: text("Plan"),
            ..Call::default()
        }));
        play.event(Event::TurnBroke { cause: Cause::User, message: text(""), resets_at: None });
        play.event(Event::Clearing { turn: turn.into() })
            .event(Event::Ended { cause: Cause::Clear });
        assert_eq!(play.ledger.sessions[&play.speaker].proposed_plan.is_some(), stands);
    }
}

#[test]
fn only_the_same_or_a_wider_check_clears_a_failure() {
    let mut play = Play::asked("Fix the tests");
    play.run("pytest tests/a.py", Outcome::Failed);
    for other in ["pytest tests/b.py", "pytest tests/a.py::one", "cd sub && pytest", "ruff check"] {
        assert_eq!(failing(play.run(other, Outcome::Succeeded)), ["pytest tests/a.py"], "{other}");
    }
    assert!(failing(play.run("python -m pytest -q", Outcome::Succeeded)).is_empty());
}

#[test]
fn behind_a_pipe_only_the_runners_verdict_counts() {
    let saying =
        |verdict| CallResult { outcome: Outcome::Succeeded, verdict, ..Default::default() };
    for line in ["pytest | tail", "pytest; echo end", "pytest || true"] {
        let mut play = Play::asked("Fix the tests");
        assert_eq!(failing(play.call(command(line), saying(Some(false)))), ["pytest"], "{line}");
        // A failure stands only while it is the latest run, and a silent one proves no pass.
        assert!(failing(play.call(command(line), saying(None))).is_empty(), "{line}");
        assert_eq!(play.task().checks[0].passed, None, "{line}");
        play.call(command(line), saying(Some(false)));
        assert!(failing(play.call(command(line), saying(Some(true)))).is_empty(), "{line}");
    }
}

#[test]
fn a_red_chain_is_mended_once_each_part_has_passed() {
    let mut play = Play::asked("Fix the tests");
    play.run("ruff check && pytest", Outcome::Failed).run("pytest", Outcome::Succeeded);
    assert_eq!(failing(&play), ["ruff check && pytest"]);
    assert!(failing(play.run("ruff check", Outcome::Succeeded)).is_empty());
}

#[test]
fn a_command_that_only_looks_is_no_check() {
    assert_eq!(Play::asked("Find it").run("grep -r test .", Outcome::Failed).task().checks, []);
}

#[test]
fn only_a_check_that_the_task_broke_pauses_it() {
    for (before, state) in [(Outcome::Succeeded, State::Paused), (Outcome::Failed, State::Idle)] {
        let mut play = Play::asked("Add a parser");
        play.run("pytest", before).write("parser.py").run("pytest", Outcome::Failed);
        assert_eq!(play.reply("Done.").status().0, state);
    }
}

#[test]
fn a_background_check_is_judged_when_it_ends() {
    let mut play = Play::asked("Fix the tests");
    assert_eq!(play.run("pytest", Outcome::Backgrounded).task().background, [text("pytest")]);
    let ended = CallResult { id: "pytest".into(), outcome: Outcome::Failed, ..Default::default() };
    assert_eq!(failing(play.event(Event::Result(ended))), ["pytest"]);
    assert_eq!(play.task().background, []);
}
