//! Payloads and replies.

use serde_json::{Value, json};

use super::*;
use crate::hosts::hooks::Keys;
use crate::hosts::testing::{mutations, story};
use crate::hosts::{HookCall, Moment, Reply, Report, Tool};
use crate::model::error::{ErrorKind, Result};
use crate::model::event::{Event, Outcome};
use crate::system::env::Env;

const SAMPLES: [&str; 6] =
    ["prompt", "command", "unknown_tool", "unexplained_result", "todos", "turn_end"];

fn sample(host: &Host, name: &str) -> Value {
    let text = fs::read_to_string(fixtures(host).join("samples.json")).unwrap();
    let payload = serde_json::from_str::<Value>(&text).unwrap()[name].take();
    with(payload, host.hooks.keys.session, "s")
}

/// These have no todo tool, and give the result of another tool as their sample.
const WITHOUT_TODOS: [&str; 2] = ["pi", "gsd"];

fn with(mut payload: Value, key: &str, value: impl Into<Value>) -> Value {
    payload[key] = value.into();
    payload
}

fn read(host: &Host, payload: impl ToString) -> Result<Option<HookCall>> {
    host.read_hook(&payload.to_string(), &Env::of(&[]))
}

fn call(host: &Host, payload: impl ToString) -> HookCall {
    read(host, payload).unwrap().unwrap()
}

#[test]
fn the_sample_event_starts_a_session_in_its_folder() {
    each_host(|host| {
        let call = call(host, host.sample_event("/my project"));
        assert!(matches!(call.moment, Moment::SessionStart(_)));
        assert_eq!(call.cwd, std::path::Path::new("/my project"));
    });
}

#[test]
fn a_turn_is_read_in_our_terms() {
    each_host(|host| {
        for (name, moment, told) in [
            ("prompt", Moment::Prompt, "User: Use tabs."),
            ("command", Moment::BeforeTool, "run make test"),
            ("todos", Moment::AfterTool, "{todos:{replace:[{id:,text:One,status:pending}]}}"),
            ("turn_end", Moment::TurnEnd { continued: false }, "reply "),
        ] {
            if name == "todos" && WITHOUT_TODOS.contains(&host.name) {
                continue;
            }
            let call = call(host, sample(host, name));
            assert_eq!((call.moment, story(&call.reports).pop().unwrap()), (moment, told.into()));
        }
    });
}

#[test]
fn our_command_is_no_request() {
    each_host(|host| {
        let typed = format!("{} ab12", host.command_line.our_command);
        let is_invoked = |text: &str| {
            let payload = sample(host, "prompt").to_string();
            let payload = payload.replace("\"Use tabs.\"", &json!(text).to_string());
            story(&call(host, payload).reports) == ["invoked ab12"]
        };
        let expanded = crate::hosts::prompts::command_text::template("ab12");
        assert!(is_invoked(&typed) || is_invoked(&expanded));
        assert!(host.name != "gemini" || is_invoked(&typed) && is_invoked(&expanded));
        assert!(!is_invoked(&format!("What is {typed}")));
    });
}

#[test]
fn an_unknown_event_is_passed_over() {
    each_host(|host| {
        let payload = with(sample(host, "prompt"), host.hooks.keys.event, "SomethingNew");
        assert!(read(host, payload).unwrap().is_none());
    });
}

#[test]
fn an_unknown_tool_is_taken_to_do_something() {
    each_host(|host| {
        let tool = Tool::Other { label: r#"frobnicate what="all""#.into() };
        let reports = call(host, sample(host, "unknown_tool")).reports;
        assert!(matches!(&reports[..], [Report::Call { tool: it, .. }] if *it == tool));
    });
}

#[test]
fn an_unknown_or_odd_field_costs_only_itself() {
    each_host(|host| {
        let odd = r#"{"new":{"\udc00":1},"permission_mode":[],"cwd":null,"transcript_path":7,"#;
        for name in SAMPLES {
            let plain = sample(host, name).to_string();
            let changed = format!("\u{feff}{odd}{}", &plain[1..]);
            assert_eq!(call(host, changed).reports, call(host, plain).reports);
        }
        let half_an_emoji = sample(host, "prompt").to_string().replace("tabs.", r"tabs \ud83d");
        assert!(
            story(&call(host, half_an_emoji).reports)[0].starts_with("User: Use tabs \u{fffd}")
        );
    });
}

#[test]
fn an_unknown_outcome_is_never_a_pass() {
    each_host(|host| {
        let reports = call(host, sample(host, "unexplained_result")).reports;
        let [Report::Result { outcome, exit, .. }] = &reports[..] else { panic!("{reports:?}") };
        assert!(*outcome != Outcome::Succeeded && exit.is_none());
    });
}

#[test]
fn a_subagent_neither_speaks_for_the_session_nor_takes_its_context() {
    each_host(|host| {
        let of_subagent = |name| with(sample(host, name), host.hooks.keys.subagent, "a");
        assert!(read(host, of_subagent("prompt")).unwrap().is_none());
        assert!(read(host, of_subagent("turn_end")).unwrap().is_none());
        let todos = call(host, of_subagent("todos"));
        assert!(matches!(todos.reports[..], [Report::Result { .. }]) && !todos.takes_context);
        let reports = call(host, of_subagent("command")).reports;
        assert!(matches!(reports[..], [Report::Call { agent: Some(_), .. }]));
    });
}

#[test]
fn a_subagents_skills_and_the_answers_to_its_questions_are_kept() {
    let asked = json!({"questions": [{"question": "Tabs?"}]});
    let gemini = |tool, input: &Value| {
        let response = json!({"llmContent": r#"{"answers":{"0":"Yes"}}"#});
        json!({"hook_event_name": "AfterTool", "tool_name": tool, "tool_input": input, "tool_response": response})
    };
    let opencode = |tool, input: &Value| {
        let state =
            json!({"status": "completed", "input": input, "metadata": {"answers": [["Yes"]]}});
        json!({"event": "result", "part": {"tool": tool, "state": state}})
    };
    let skill = json!({"name": "lint"});
    for (host, payloads) in [
        ("gemini", [gemini("activate_skill", &skill), gemini("ask_user", &asked)]),
        ("opencode", [opencode("skill", &skill), opencode("question", &asked)]),
    ] {
        let host = crate::hosts::find(host).unwrap();
        let Keys { session, subagent, .. } = host.hooks.keys;
        let [loaded, answered] =
            payloads.map(|it| call(host, with(with(it, session, "s"), subagent, "a")).reports);
        assert!(matches!(loaded[..], [_, Report::Event(Event::SkillLoaded { .. })]));
        assert!(matches!(answered[..], [_, Report::Event(Event::Answered { .. })]));
    }
}

#[test]
fn a_reply_is_one_json_object_with_only_what_its_event_takes() {
    each_host(|host| {
        let [context, notice, refusal] =
            ["CONTEXT\n\"", "NOTICE", "REFUSAL"].map(|it| Some(it.into()));
        let reply = Reply { context, notice, refusal };
        let written = |name| {
            let text = host.write_reply(&call(host, sample(host, name)), &reply);
            // Copilot CLI takes a notice as an object of its own, on the line before the reply.
            let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            let replies = Vec::from_iter(lines.filter(|it| it["type"] != "progress"));
            assert!(matches!(replies[..], [Value::Object(_)]));
            ["CONTEXT", "NOTICE", "REFUSAL"].map(|it| text.contains(it))
        };
        assert!(matches!(written("prompt"), [true, true, _]));
        assert!(matches!(written("command"), [_, true, true]));
        assert_eq!(written("turn_end"), [false, true, true]);
    });
}

#[test]
fn broken_input_is_an_error_that_does_not_quote_it() {
    each_host(|host| {
        let without_id =
            [json!(""), json!(4)].map(|id| json!({host.hooks.keys.session: id}).to_string());
        for payload in ["", "[]", "\"hunter2\"", "{}", &without_id[0], &without_id[1]] {
            let error = read(host, payload).unwrap_err();
            assert!(error.kind == ErrorKind::Host && !error.to_string().contains("hunter2"));
        }
    });
}

#[test]
fn a_cut_payload_is_an_error_and_a_mutated_one_no_worse() {
    each_host(|host| {
        let samples = SAMPLES.map(|name| sample(host, name).to_string()).join("\n");
        for payload in samples.lines() {
            assert!(payload.char_indices().all(|(end, _)| read(host, &payload[..end]).is_err()));
        }
        for payloads in recordings(host, ".hooks.jsonl").chain([samples]) {
            for payload in payloads.lines() {
                mutations(payload, |bytes| {
                    let error = read(host, String::from_utf8_lossy(bytes)).err();
                    assert!(error.is_none_or(|error| error.kind == ErrorKind::Host));
                });
            }
        }
    });
}
