//! Hooks and transcripts.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::hosts::gemini::GEMINI;
use crate::hosts::testing::{assert_tells, mutations, put, read_past, recording, story};
use crate::hosts::{HookCall, Reply, Report};
use crate::model::event::{Cursor, Event};
use crate::system::env::Env;

fn fixture(name: &str) -> String {
    recording(&GEMINI, name)
}

/// A transcript that a test writes as the host would.
struct Log {
    scratch: tempfile::TempDir,
    cursor: Cursor,
}

impl Log {
    fn of(content: impl AsRef<[u8]>) -> Self {
        let log = Self { scratch: tempfile::tempdir().unwrap(), cursor: Cursor::default() };
        put(log.path(), content);
        log
    }

    fn path(&self) -> PathBuf {
        self.scratch.path().join("s.jsonl")
    }

    fn read_on(&mut self) -> Vec<Report> {
        let reports;
        (reports, self.cursor) = read_past(&GEMINI, &self.path(), &self.cursor);
        reports
    }

    fn hook(&self, mut payload: Value) -> Option<HookCall> {
        (payload["session_id"], payload["transcript_path"]) = (json!("s"), json!(self.path()));
        GEMINI.read_hook(&payload.to_string(), &Env::of(&[])).unwrap()
    }

    fn reports(&self, payload: Value) -> Vec<Report> {
        self.hook(payload).map(|call| call.reports).unwrap_or_default()
    }
}

fn lines(records: &[Value]) -> String {
    records
        .iter()
        .map(|record| format!("{record}\n{{\"$set\":{{\"lastUpdated\":\"\"}}}}\n"))
        .collect()
}

fn user(id: &str, text: &str) -> Value {
    json!({ "id": id, "type": "user", "content": [{ "text": text }] })
}

fn answer(id: &str, text: &str) -> Value {
    json!({ "id": id, "type": "gemini", "content": text })
}

fn calling(id: &str, name: &str, args: &[Value]) -> Value {
    let call = |(index, args)| json!({ "id": format!("{id}-{index}"), "name": name, "args": args });
    let calls: Value = args.iter().enumerate().map(call).collect();
    json!({ "id": id, "type": "gemini", "content": "", "toolCalls": calls })
}

fn tool_hook(event: &str, name: &str, input: &Value, said: &str) -> Value {
    let response = json!({ "llmContent": said });
    json!({ "hook_event_name": event, "tool_name": name, "tool_input": input, "tool_response": response })
}

/// What the hooks of a run report, each seeing the transcript as it stood at the time.
fn hooked(run: &str) -> Vec<Report> {
    let transcript = fixture(&format!("{run}.transcript"));
    let at_its_time = |payload: &str| {
        let payload: Value = serde_json::from_str(payload).unwrap();
        let is_written = |line: &&str| {
            let record: Value = serde_json::from_str(line).unwrap();
            let times = [&record["timestamp"], &record["toolCalls"][0]["timestamp"]];
            times.iter().all(|time| time.as_str() <= payload["timestamp"].as_str())
        };
        let written: String = transcript.split_inclusive('\n').take_while(is_written).collect();
        Log::of(written).reports(payload)
    };
    fixture(&format!("{run}.hooks")).lines().flat_map(at_its_time).collect()
}

fn replayed(run: &str) -> Vec<Report> {
    Log::of(fixture(&format!("{run}.transcript"))).read_on()
}

/// The names of turns and the ids of calls.
fn names(reports: &[Report]) -> Vec<String> {
    let name = |report: &Report| match report {
        Report::Call { id, .. } => Some(id.clone()),
        Report::Event(Event::Prompt(prompt)) => prompt.turn.clone(),
        _ => None,
    };
    reports.iter().filter_map(name).collect()
}

#[test]
fn hooks_and_the_transcript_tell_the_same_story_under_the_same_names() {
    for reports in [hooked("normal"), replayed("normal")] {
        assert_tells(&reports, &["User: Add a greeting module and test it."]);
        assert_tells(&reports, &["Replace greet.py", "Succeeded", "Edit greet.py", "Succeeded"]);
        assert_tells(&reports, &["Succeeded 0", "run echo 1 test failed", "Failed 3"]);
        assert_tells(
            &reports,
            &["Succeeded", "{todos:{replace:[{id:,text:Write greet.py,status:c"],
        );
        assert_tells(&reports, &["reply greet.py is written; one test still fails."]);
    }
    assert_tells(&replayed("normal"), &["Replace blocked.txt", "Denied"]);
    assert_eq!(names(&hooked("normal")), names(&replayed("normal")));
    assert_eq!(names(&hooked("interactive"))[..4], names(&replayed("interactive")));
}

#[test]
fn what_a_compaction_copies_is_not_said_again() {
    let expected = [
        "User: Now explain it.",
        "reply Second answer.",
        "compacted",
        "{summarised:{text:<summary>MOCK-SUMMARY",
        "User: Carry on.",
        "reply After",
    ];
    assert_tells(&replayed("interactive"), &expected);
    assert_tells(&replayed("resumed"), &["Succeeded", "User: Continue.", "reply Picking up."]);
}

#[test]
fn a_hook_finds_a_compaction_only_while_it_is_recent() {
    let finds = |later: &[Value]| {
        let log = Log::of(fixture("interactive.transcript") + &lines(later));
        let reports = log.reports(json!({ "hook_event_name": "BeforeAgent", "prompt": "Go." }));
        matches!(reports[0], Report::Compaction { .. })
    };
    assert!(finds(&[]));
    assert!(finds(&[user("long", &"x".repeat(300_000))]));
    assert!(!finds(&[answer("a", "One."), answer("b", "Two.")]));
}

#[test]
fn repeated_and_parallel_calls_each_keep_their_id() {
    let edits = ["a", "b"].map(|old| json!({ "file_path": "src/x", "old_string": old }));
    let log = Log::of(lines(&[calling("m1", "replace", &edits), calling("m2", "replace", &edits)]));
    let id = |input| names(&log.reports(tool_hook("BeforeTool", "replace", input, "")));
    let absolute = json!({ "file_path": "/p/src/x", "old_string": "b" });
    assert_eq!([id(&edits[0]), id(&edits[1]), id(&absolute)], [["m2-0"], ["m2-1"], ["m2-1"]]);
}

#[test]
fn a_subagents_calls_are_its_own_and_pair_with_their_results() {
    let reports = hooked("subagent");
    let call = reports.iter().position(|it| matches!(it, Report::Call { agent: Some(_), .. }));
    let [Report::Call { id, .. }, Report::Result { id: answered, .. }, ..] =
        &reports[call.unwrap()..]
    else {
        panic!("{reports:#?}");
    };
    assert_eq!(id, answered);
    assert_tells(&reports, &["Subagent", "run ls", "Succeeded 0"]);
}

#[test]
fn only_the_hosts_closing_lines_give_a_commands_outcome() {
    let cases = [
        ("Output: Exit Code: 1\nfine\nProcess Group PGID: 7", "Succeeded 0"),
        ("Output: no\n\nExit Code: 2\nBackground PIDs: 8\nProcess Group PGID: 7", "Failed 2"),
        ("Output: no\nExit Code: 2\n\n<hook_context>A note</hook_context>", "Failed 2"),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 7", "Failed"),
        ("Command was cancelled by user before it could complete.", "Stopped"),
        ("Command moved to background (PID: 9).", "Backgrounded"),
    ];
    for (said, expected) in cases {
        let payload = tool_hook("AfterTool", "run_shell_command", &json!({ "command": "x" }), said);
        assert_tells(&Log::of("").reports(payload), &[expected]);
    }
    let read = tool_hook("AfterTool", "read_file", &json!({ "file_path": "x" }), "Plan rejected.");
    assert_tells(&Log::of("").reports(read), &["Succeeded"]);
}

#[test]
fn answers_and_words_on_a_plan_are_the_users() {
    let log = Log::of("");
    let after = |name, input, said: &str| log.reports(tool_hook("AfterTool", name, &input, said));
    let asked = json!({ "questions": [{ "question": "Which?" }, { "question": "When?" }] });
    let answered = after("ask_user", asked, r#"{"answers":{"1":"Now"}}"#);
    assert_tells(&answered, &["Succeeded", "{answered:{question:When?,answer:Now}}"]);
    let refused = "Plan rejected. User feedback: Smaller.\n\nThe plan is stored at: /p.md\nRevise.";
    assert_eq!(story(&after("exit_plan_mode", json!({}), refused)), ["Rejected Smaller."]);
    let plan = put(log.scratch.path().join("plan.md"), "Two steps");
    let accepted = format!("Plan approved.\n\nThe plan is stored at: {}\nRead it.", plan.display());
    assert_tells(
        &after("exit_plan_mode", json!({}), &accepted),
        &["{plan_accepted:{plan:Two steps"],
    );
}

#[test]
fn a_prompt_loses_what_the_host_attached() {
    let told = |prompt: &str| {
        story(&Log::of("").reports(json!({ "hook_event_name": "BeforeAgent", "prompt": prompt })))
    };
    assert_eq!(told("Fix @a\n--- Content from referenced files ---\nsecret"), ["User: Fix @a"]);
    assert_eq!(told(&crate::hosts::prompts::command_text::template("ab12")), ["invoked ab12"]);
}

#[test]
fn a_rewind_takes_turns_back_but_a_failed_request_stands() {
    let turns = [user("u1", "One"), answer("a1", "Done."), user("u2", "Two")];
    let after = |more: &[Value]| Log::of(lines(&turns) + &lines(more)).read_on();
    let failed = json!({ "id": "e", "type": "error", "content": "[API Error: Quota exceeded]" });
    let reports = after(&[json!({ "$rewindTo": "u2" }), failed]);
    assert_tells(&reports, &["User: Two", "broke Limit"]);
    let reports = after(&[answer("a2", "Done."), json!({ "$rewindTo": "u2" })]);
    let turn = names(&reports).remove(1);
    assert_eq!(reports.last(), Some(&Report::Event(Event::Rewound { turn })));
}

#[test]
fn context_is_given_only_where_it_arrives_and_explains_its_escapes() {
    let reply = Reply { context: Some("a < b".into()), ..Reply::default() };
    let written = |payload| GEMINI.write_reply(&Log::of("").hook(payload).unwrap(), &reply);
    assert_eq!(written(json!({ "hook_event_name": "SessionStart", "source": "clear" })), "{}");
    let prompted = written(json!({ "hook_event_name": "BeforeAgent", "prompt": "Go." }));
    assert!(prompted.contains("a < b") && prompted.contains("&lt;"), "{prompted}");
}

#[test]
fn a_transcript_cut_anywhere_is_read_on_with_nothing_lost_or_repeated() {
    let recorded = fixture("interactive.transcript");
    // One call, and the compaction with its copies.
    let kept = ["toolCalls", "Now explain", "sessionId\":\"5", "Got it", "$patch"];
    let is_kept = |line: &&str| kept.iter().any(|it| line.contains(it));
    let whole: String = recorded.split_inclusive('\n').filter(is_kept).collect();
    let mut log = Log::of(&whole);
    let expected = names(&log.read_on());
    assert_eq!(expected.len(), 2);
    for cut in 0..whole.len() {
        put(log.path(), &whole.as_bytes()[..cut]);
        log.cursor = Cursor::default();
        let mut reports = log.read_on();
        put(log.path(), &whole);
        reports.extend(log.read_on());
        assert_eq!((names(&reports), log.cursor.skipped), (expected.clone(), 0), "cut at {cut}");
    }
}

#[test]
fn damage_costs_only_the_records_that_it_hits() {
    let whole = fixture("normal.transcript");
    let calls = names(&replayed("normal")).len();
    mutations(&whole, |bytes| {
        let mut log = Log::of(bytes);
        assert!(names(&log.read_on()).len() >= calls - 3);
        assert_eq!(log.reports(tool_hook("BeforeTool", "glob", &json!({}), "")).len(), 1);
    });
}

#[test]
fn sessions_are_found_by_the_folder_that_they_record() {
    let scratch = tempfile::tempdir().unwrap();
    let session = |place: &str, id: &str, context: &str| {
        let records =
            [json!({ "sessionId": id }), user("c", &format!("<session_context>{context}"))];
        put(scratch.path().join(".gemini/tmp").join(place), lines(&records))
    };
    let app = if cfg!(windows) { r"C:\srv\app" } else { "/srv/app" };
    let sub = format!("{app}/sub");
    let listing = |folder| format!("\n- **Workspace Directories:**\n  - {folder}\n");
    let listed = session("any/chats/session-1.jsonl", "listed", &listing(&*sub));
    session("any/chats/session-2.jsonl", "listed", "");
    session("app/chats/session-3.jsonl", "elsewhere", &listing("/other/app"));
    let marked = session("app-1/chats/session-4.jsonl", "marked", "");
    put(scratch.path().join(".gemini/tmp/app-1/.project_root"), app);
    let env =
        Env::of(&[("HOME", "/nowhere"), ("GEMINI_CLI_HOME", scratch.path().to_str().unwrap())]);
    let mut cache = Default::default();
    let [found, again] = [(); 2].map(|()| GEMINI.transcripts(&mut cache, &[app.into()], &env));
    assert_eq!(found, again);
    let placed = found.iter().map(|it| (it.path.clone(), GEMINI.transcript_folder(it).unwrap()));
    assert_eq!(Vec::from_iter(placed), [(listed, sub.into()), (marked, app.into())]);
}

#[test]
fn a_turn_that_ends_with_no_answer_broke() {
    let ending = |last: &[Value]| {
        let log = Log::of(
            lines(&[user("u1", "One"), answer("a1", "Done."), user("u2", "Two")]) + &lines(last),
        );
        story(&log.reports(json!({ "hook_event_name": "AfterAgent", "prompt_response": "Fine." })))
    };
    let notice = |kind, text| json!({ "id": "n", "type": kind, "content": text });
    assert_eq!(ending(&[]), ["broke Error"]);
    assert_eq!(ending(&[notice("error", "[API Error: Out of quota.]")]), ["broke Limit"]);
    assert_eq!(ending(&[notice("info", "Request cancelled.")]), ["broke User"]);
    assert_eq!(ending(&[answer("a2", "Fine."), notice("info", "A tip")]), ["reply Fine."]);
}

#[test]
fn only_the_users_images_are_attached_and_an_outside_tool_gives_its_result() {
    let image = json!({"inlineData": {"mimeType": "image/png", "data": "YWJj"}});
    let returned = json!({"functionResponse": {"response": {"output": "Sent."}}});
    let call = json!({"id": "c", "name": "mcp_chat_post", "args": {"to": "ops"}, "status": "success", "result": [returned]});
    let mut log = Log::of(lines(&[
        json!({"id": "a", "type": "user", "content": [{"text": "Post it."}, image]}),
        json!({"id": "b", "type": "gemini", "content": "", "toolCalls": [call]}),
        json!({"id": "d", "type": "user", "content": [returned, image]}),
    ]));
    let label = r#"Other { label: "mcp_chat_post to=\"ops\"" }"#;
    assert_eq!(story(&log.read_on()), ["User: Post it.", "attached png", label, "Succeeded Sent."]);
    let response = json!({"llmContent": [{"text": "Sent."}]});
    let payload = json!({"hook_event_name": "AfterTool", "tool_name": "mcp_chat_post", "tool_response": response});
    assert_eq!(story(&log.reports(payload)), ["Succeeded Sent."]);
}
