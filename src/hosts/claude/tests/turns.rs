//! What the agent said and did, and how its turns and jobs end, in older releases too.

use serde_json::json;

use super::records::*;
use super::*;

#[test]
fn a_reply_with_no_stop_reason_ends_its_turn_only_in_an_older_release() {
    let story =
        story_of(&[user("A"), says("Hm."), runs("a"), says("One."), user("B"), says("Two.")]);
    assert_eq!(
        story,
        ["User: A", "{said:{text:Hm.}}", "run a", "reply One.", "User: B", "reply Two."]
    );
    let newer = with(says("Hm."), "version", "2.1.100");
    assert_eq!(story_of(&[user("A"), newer]), ["User: A", "{said:{text:Hm.}}"]);
    let stopped = story_of(&[user("A"), says("Hm."), user("[Request interrupted by user]")]);
    assert_eq!(stopped, ["User: A", "{said:{text:Hm.}}", "broke User"]);
}

#[test]
fn a_summary_is_kept_without_the_hosts_directions_and_a_branch_when_it_changes() {
    let on = |branch: &str| with(user("Go."), "gitBranch", branch);
    let branches = reports_of(&[on("HEAD"), on("main"), on("main"), on(""), on("fix")]);
    let names = branches.iter().filter_map(|report| match report {
        Report::Event(Event::OnBranch { name }) => Some(&**name),
        _ => None,
    });
    assert!(names.eq(["main", "fix"]));
    let summary = "{summarised:{text:Summary:\\nMOCK-SUMMARY: earlier work was summarised.}}";
    assert_tells(&replayed("queue"), &["compacted", summary]);
}

#[test]
fn a_background_job_is_known_to_have_ended_by_its_id_alone() {
    let notice = "<task-notification><task-id>b1</task-id><status>failed</status>\
                  <summary>It failed with exit code 2</summary></task-notification>";
    let asked = json!({"task": {"task_id": "b1", "status": "completed", "exitCode": 0}});
    for (ending, told) in [
        (vec![user(notice)], "Failed 2"),
        (vec![queue("enqueue", notice)], "Failed 2"),
        (vec![calls("t", "TaskOutput", json!({})), result("t", asked)], "Succeeded 0"),
        (
            vec![calls("t", "TaskStop", json!({})), result("t", json!({"task_id": "b1"}))],
            "Stopped ",
        ),
    ] {
        let started = vec![runs("serve"), result("serve", json!({"backgroundTaskId": "b1"}))];
        let reports = reports_of(&[started, ending].concat());
        let last = reports.iter().rfind(|it| matches!(it, Report::Result { .. }));
        assert!(matches!(last, Some(Report::Result { id, .. }) if id == "serve"));
        assert_eq!(story(&reports).last().unwrap(), told);
    }
}

#[test]
fn an_outside_tools_arguments_and_result_are_reported() {
    let (name, input) = ("mcp__chat__post", json!({"room": "ops", "words": "Live."}));
    let content = json!([{"type": "text", "text": "Sent as 17."}]);
    let returned = json!({
        "isSidechain": false, "type": "user",
        "message": {"role": "user", "content": [{"tool_use_id": "c", "type": "tool_result", "content": content}]},
        "uuid": "u", "toolUseResult": content,
    });
    let label = r#"Other { label: "mcp__chat__post room=\"ops\" words=\"Live.\"" }"#;
    assert_eq!(story_of(&[calls("c", name, input), returned]), [label, "Succeeded Sent as 17."]);
    let payload =
        json!({"hook_event_name": "PostToolUse", "tool_name": name, "tool_response": content});
    assert_eq!(hook_story(payload), ["Succeeded Sent as 17."]);
}

#[test]
fn whole_records_are_read_from_a_line_that_two_writes_share() {
    let (first, second) = (user("a").to_string(), user("b").to_string());
    let (reports, cursor) = read_whole(format!("{first}{second}\n"));
    assert_eq!((story(&reports).join(" "), cursor.skipped), ("User: a User: b".into(), 0));
    let (reports, cursor) = read_whole(format!("{}{second}\n", &first[..20]));
    assert_eq!((story(&reports).join(" "), cursor.skipped), ("User: b".into(), 1));
}
