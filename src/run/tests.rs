//! The decisions, on a clock of our own.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::StopReason;
use super::assignment::AttemptResult;
use super::inbox::{Output, read_events};
use super::judge::{HostReport, NextStep};
use super::schedule::{Limits, Schedule, Step};
use super::watchdog::{Intervention, Observation, Watchdog};
use crate::hosts::HOSTS;
use crate::hosts::headless::{Denial, Fault, Signal};
use crate::model::run::Ending;
use crate::model::text::Text;
use crate::model::time::Time;

const ENDINGS: [Ending; 7] = [
    Ending::Finished,
    Ending::Crash,
    Ending::Hung,
    Ending::Limit,
    Ending::Error,
    Ending::Cycled,
    Ending::CycledUnsaved,
];

fn at(seconds: u64) -> Time {
    Time(0).plus(Duration::from_secs(seconds))
}

fn limits() -> Limits {
    let (silence, save_within) = (Duration::from_secs(600), Duration::from_secs(300));
    Limits {
        attempts: 10,
        fruitless: 3,
        deadline: at(30_000),
        silence,
        context_percent: 80,
        save_within,
    }
}

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::with_cases(crate::testing::cases(256))
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_run_stops_and_no_launch_breaks_a_limit(
        hosts in 1..4_usize,
        earlier in 0..12_u32,
        script in prop::collection::vec(
            (prop::sample::select(&ENDINGS[..]), any::<bool>(), 0..4000_u64, prop::option::of(0..20_000_u64)),
            10,
        ),
    ) {
        let mut schedule = Schedule::new(limits(), earlier, vec![None; hosts].into_iter());
        let (mut now, mut resets, mut idle) = (at(1), vec![at(0); hosts], 0);
        let (mut script, mut launched, mut waited) = (script.into_iter(), 0, false);
        loop {
            match schedule.next(now) {
                Step::Stop(stop_reason) => {
                    prop_assert_eq!(stop_reason.exit_code(), 3);
                    break;
                }
                Step::Wait { until, .. } => {
                    prop_assert!(!waited && now < until && until < limits().deadline);
                    prop_assert!(resets.iter().all(|free| *free >= until), "a host was free sooner");
                    (now, waited) = (until, true);
                }
                Step::Launch { host } => {
                    (launched, waited) = (launched + 1, false);
                    prop_assert!(earlier + launched <= 10 && idle < 3);
                    prop_assert!(resets[host] <= now && now < limits().deadline);
                    let (ending, changed, took, reset) = script.next().unwrap();
                    now = now.plus(Duration::from_secs(took));
                    let reset = reset.map(|it| now.plus(Duration::from_secs(it)));
                    let free = schedule.count(host, (ending, changed), reset, now);
                    prop_assert_eq!(free.is_some(), matches!(ending, Ending::Limit | Ending::Error));
                    prop_assert!(free.is_none_or(|free| free > now && Some(free) >= reset));
                    resets[host] = free.unwrap_or(now);
                    idle = if changed || ending == Ending::Cycled { 0 } else { idle + u32::from(ending != Ending::Limit) };
                }
            }
        }
    }

    #[test]
    fn the_gate_opens_only_for_a_save_after_the_one_request(
        readings in prop::collection::vec((0..120_u64, 0..=100_u8, any::<bool>(), any::<bool>()), 1..60),
    ) {
        let (mut watch, mut now, mut asked, mut saved_since) = (Watchdog::new(limits()), at(0), None, false);
        for (step, full, saved, has_call_in_flight) in readings {
            now = now.plus(Duration::from_secs(step));
            saved_since |= saved && asked.is_some();
            let observation = Observation { heard_at: now, context_percent: Some(full), saved, has_call_in_flight, limited_at: None };
            let is_late = asked.is_some_and(|asked| now.since(asked) >= limits().save_within);
            match watch.decide(observation, now) {
                Some(Intervention::AskToSave) => prop_assert!(full >= 80 && asked.replace(now).is_none()),
                Some(Intervention::Cut(Ending::Cycled)) => {
                    prop_assert!(saved_since && (is_late || !has_call_in_flight));
                    break;
                }
                Some(Intervention::Cut(ending)) => {
                    prop_assert!(ending == Ending::CycledUnsaved && is_late && !saved_since);
                    break;
                }
                None => prop_assert!(!is_late && (asked.is_some() || full < 80)),
            }
        }
    }

    #[test]
    fn a_damaged_event_costs_only_itself(which in 0..3_usize, place in 0..80_usize, byte in any::<u8>()) {
        let (host, line) = FAILURES[which];
        let line = line.replace("STATUS", "429").into_bytes();
        let mut damaged = line.clone();
        damaged[place] = byte;
        let host_report = account_of(host, &[damaged, line].join(&b'\n'));
        prop_assert_eq!(host_report.ending(&AttemptResult::default()), Ending::Limit);
    }

    #[test]
    fn an_open_approval_outranks_every_ending(
        ending in prop::sample::select(&ENDINGS[..]),
        (changed, is_done, has_checks) in any::<(bool, bool, bool)>(),
    ) {
        let ask = Text::short("Drop it?");
        let left = AttemptResult { approval: Some(ask.clone()), changed, is_done, ..AttemptResult::default() };
        prop_assert_eq!(HostReport::default().next_step(ending, &left, has_checks), NextStep::Approval(ask));
    }
}

#[test]
fn a_limit_moves_on_to_the_next_host_and_then_waits_for_the_first_reset() {
    let mut schedule = Schedule::new(limits(), 0, [None, None].into_iter());
    schedule.count(0, (Ending::Limit, false), Some(at(500)), at(10));
    assert_eq!(schedule.next(at(10)), Step::Launch { host: 1 });
    schedule.count(1, (Ending::Limit, false), Some(at(900)), at(20));
    assert_eq!(schedule.next(at(20)), Step::Wait { host: 0, until: at(505) });
}

#[test]
fn with_no_stated_reset_the_back_off_grows() {
    let mut schedule = Schedule::new(limits(), 0, [None].into_iter());
    let waits = [(); 3].map(|()| schedule.count(0, (Ending::Limit, false), None, at(0)));
    assert_eq!(waits, [10, 30, 90].map(|seconds| Some(at(seconds))));
}

#[test]
fn a_reset_past_the_deadline_is_not_waited_for() {
    let resets_at = Some(at(40_000));
    let schedule = Schedule::new(limits(), 0, [resets_at].into_iter());
    assert_eq!(schedule.next(at(1)), Step::Stop(StopReason::Deadline { resets_at }));
}

#[test]
fn a_silent_host_is_cut_off_for_the_right_reason() {
    let decide = |observation, now| Watchdog::new(limits()).decide(observation, at(now));
    assert_eq!(decide(Observation::default(), 599), None);
    assert_eq!(decide(Observation::default(), 600), Some(Intervention::Cut(Ending::Hung)));
    let limited = Observation { limited_at: Some(at(5)), ..Observation::default() };
    assert_eq!(decide(limited, 30), Some(Intervention::Cut(Ending::Limit)));
    assert_eq!(decide(Observation { heard_at: at(6), ..limited }, 100), None);
    assert_eq!(
        decide(Observation { heard_at: at(30_000), ..limited }, 30_000),
        Some(Intervention::Cut(Ending::Deadline))
    );
}

#[test]
fn checks_are_not_run_on_work_that_was_cut_short_or_never_allowed() {
    let worked = AttemptResult { changed: true, worked: true, ..AttemptResult::default() };
    let mut host_report = HostReport::default();
    assert_eq!(host_report.next_step(Ending::Crash, &worked, true), NextStep::Retry);
    host_report
        .note(Signal::Denied(Denial { tool: Text::short("Bash"), reason: Text::default() }), at(1));
    assert_eq!(host_report.next_step(Ending::Finished, &worked, true), NextStep::Verify);
    assert_eq!(
        host_report.next_step(Ending::Finished, &AttemptResult::default(), true),
        NextStep::Denied
    );
}

/// The last event of each host when the API answers with a status.
const FAILURES: [(&str, &str); 3] = [
    (
        "claude",
        r#"{"type":"result","subtype":"success","is_error":true,"api_error_status":STATUS,"result":"é"}"#,
    ),
    (
        "codex",
        r#"{"type":"turn.failed","error":{"message":"exceeded retry limit, last status: STATUS é"}}"#,
    ),
    (
        "opencode",
        r#"{"type":"error","error":{"name":"APIError","data":{"message":"é","statusCode":STATUS}}}"#,
    ),
];

fn account_of(host: &str, output: &[u8]) -> HostReport {
    let host = HOSTS.iter().find(|it| it.name() == host).unwrap();
    let mut host_report = HostReport::default();
    read_events(output, host.headless().unwrap(), |output| {
        if let Output::Signal(signal) = output {
            host_report.note(signal, at(0));
        }
    });
    host_report
}

#[test]
fn a_limit_a_login_and_an_error_are_told_apart() {
    for (status, ending) in [(429, Ending::Limit), (401, Ending::Refused), (500, Ending::Error)] {
        for (host, line) in FAILURES {
            let host_report =
                account_of(host, line.replace("STATUS", &status.to_string()).as_bytes());
            assert_eq!(host_report.ending(&AttemptResult::default()), ending, "{host} {status}");
        }
    }
    let gemini = crate::hosts::find("gemini").unwrap().headless().unwrap();
    let faults = [173, 145, 244].map(|code| gemini.read_exit(code).unwrap());
    assert_eq!(faults, [Fault::Limit, Fault::Setup, Fault::Other]);
}

#[test]
fn a_stream_cut_at_any_byte_reads_as_a_crash() {
    for (host, line) in FAILURES {
        let line = line.replace("STATUS", "429");
        for cut in 0..line.len() {
            assert_eq!(
                account_of(host, &line.as_bytes()[..cut]).ending(&AttemptResult::default()),
                Ending::Crash
            );
        }
    }
}

#[test]
fn an_endless_line_costs_only_itself() {
    let output = format!("{{{}\n{}\n", "x".repeat(5 << 20), r#"{"type":"turn.completed"}"#);
    assert!(account_of("codex", output.as_bytes()).completed);
}
