//! Whose words a prompt is, and that each of the user's messages is reported once.

use serde_json::{Value, json};

use super::records::*;
use super::*;

#[test]
fn hooks_and_transcripts_take_only_what_was_typed_for_the_users() {
    let limit = "Your claude.ai usage limit has reset. Continue the task you were working on when \
                 the limit was reached; do not repeat work that is already complete.";
    let paste = "See:\n<pasted_content id=\"a1\">\nline 1\n</pasted_content id=\"a1\">\nWhy?";
    for (prompt, told) in [
        ("<ide_opened_file>a.rs</ide_opened_file>\ncontinue", "User: continue"),
        ("<ide_selection>x\ny</ide_selection>/rethread 12ab", "invoked 12ab"),
        ("Go.\n<system-reminder>Be brief.</system-reminder>", "User: Go."),
        (
            "What is <ide_selection>x</ide_selection>?",
            "User: What is <ide_selection>x</ide_selection>?",
        ),
        ("<ide_selection> is never closed", "User: <ide_selection> is never closed"),
        (paste, "User: See:\nline 1\nWhy?"),
        (limit, &format!("Host: {limit}")),
        (&format!("{limit} Use tabs."), &format!("User: {limit} Use tabs.")),
        (
            "<agent-notification>x</agent-notification>",
            "Host: <agent-notification>x</agent-notification>",
        ),
    ] {
        assert_eq!(story_of(&[user(prompt)]), [told]);
        let payload = json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt});
        assert_eq!(hook_story(payload), [told]);
    }
}

#[test]
fn a_scheduled_prompt_is_the_agents_even_while_it_is_only_queued() {
    let fired = with(with(user("Check it."), "isMeta", true), "promptSource", "system");
    assert_eq!(story_of(&[fired]), ["Agent: Check it."]);
    let schedules = calls("c", "CronCreate", json!({"prompt": "Check it."}));
    assert_eq!(story_of(&[schedules, queue("enqueue", "Check it.")])[1], "Agent: Check it.");
}

#[test]
fn a_message_typed_mid_turn_is_reported_once_however_it_arrives() {
    let typed = || queue("enqueue", "Use tabs.");
    let bare = |operation| queue(operation, Value::Null);
    let attached = json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Use tabs."}});
    let endings = [
        vec![typed()],
        vec![queue("enqueue", json!([{"type": "text", "text": "Use tabs."}])), runs("b")],
        vec![typed(), runs("b"), bare("remove"), says("Yes.")],
        vec![typed(), bare("remove"), attached.clone()],
        vec![typed(), runs("b"), bare("remove"), attached],
        vec![typed(), says("Done."), bare("dequeue"), user("Use tabs.")],
        vec![typed(), runs("b"), queue("popAll", "Use tabs."), typed(), runs("c")],
        vec![typed(), runs("b"), queue("popAll", "Use tabs."), user("Use tabs.")],
        vec![typed(), user("Something else.")],
    ];
    for ending in endings {
        let text = dated(&[vec![user("Go."), runs("a")], ending].concat(), 0, 1);
        // The file may be read at any moment.
        for cut in text.match_indices('\n').map(|(at, _)| at + 1) {
            let scratch = tempfile::tempdir().unwrap();
            let path = put(scratch.path().join("s.jsonl"), &text[..cut]);
            let (first, cursor) = read_on(&path, &Cursor::default());
            let story = story(&[first, read_on(&put(path, &text), &cursor).0].concat());
            assert_eq!(story.iter().filter(|it| *it == "User: Use tabs.").count(), 1, "{text}");
        }
    }
}

#[test]
fn a_message_that_the_user_takes_back_is_not_reported() {
    let records = [
        user("Go."),
        runs("a"),
        queue("enqueue", "Drop it."),
        queue("popAll", "Drop it."),
        runs("b"),
    ];
    assert!(!story_of(&records).concat().contains("Drop it."));
}

#[test]
fn a_message_that_the_user_repeats_is_reported_again() {
    let (typed, removed) = (queue("enqueue", "yes"), queue("remove", Value::Null));
    let story = story_of(&[user("Go."), typed, removed, says("Sure?"), user("yes")]);
    assert_eq!(story, ["User: Go.", "User: yes", "reply Sure?", "User: yes"]);
}

#[test]
fn commands_and_shell_input_are_kept_without_the_hosts_tags_and_output() {
    let story = story_of(&[
        user("<command-name>/model</command-name><command-args>opus</command-args>"),
        user(
            "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>the parser</command-args>",
        ),
        says("Done."),
        user("<bash-input>git pull</bash-input>"),
        user("<bash-stdout>Up to date.</bash-stdout>"),
        user("<command-name>/exit</command-name><command-args></command-args>"),
        user("Next."),
        user("Operation stopped by hook: not now"),
    ]);
    let told = [
        "User: /fix the parser",
        "reply Done.",
        "User: !git pull",
        "reply ",
        "User: Next.",
        "reply ",
    ];
    assert_eq!(story, told);
}

#[test]
fn an_older_release_keeps_words_typed_on_approval_beside_the_result() {
    let beside = |text: &str| {
        let blocks =
            json!([{"type": "tool_result", "tool_use_id": "a"}, {"type": "text", "text": text}]);
        story_of(&[runs("a"), user(blocks)]).split_off(2)
    };
    assert!(beside("And add a test.")[0].ends_with("answer:And add a test.}}"));
    assert_eq!(beside("<system-reminder>Note.</system-reminder>"), [""; 0]);
}

#[test]
fn a_plan_in_an_older_prompt_is_kept_whole_without_the_hosts_hints() {
    let plan = "A step.\n".repeat(5000) + "The end.";
    let prompt = format!(
        "Implement the following plan:\n\n{plan}\n\nIf you need specific details from before \
         exiting plan mode, read x.\n\nUser feedback on this plan: No tests."
    );
    let reports = reports_of(&[user(prompt)]);
    assert!(
        matches!(&reports[1], Report::Event(Event::PlanAccepted { plan: it }) if **it == *plan)
    );
    assert!(story(&reports)[1].ends_with("answer:No tests.}}"));
}

#[test]
fn images_follow_their_prompt_and_large_ones_do_not_cost_its_words() {
    let image = |data: &str| json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}});
    let large = image(&"YWJj".repeat(5 << 18));
    let blocks = json!([large, {"type": "text", "text": "Like this."}, large]);
    let scratch = tempfile::tempdir().unwrap();
    let text = dated(&[user(json!([image("YWJj")])), user(blocks), user("Next.")], 0, 1);
    let path = put(scratch.path().join("s.jsonl"), text);
    let (reports, cursor) = read_on(&path, &Cursor::default());
    let told = ["attached png", "User: Like this.", "attached png", "attached png", "User: Next."];
    assert_eq!((story(&reports), cursor.skipped), (told.map(String::from).to_vec(), 0));
    let contents = reports.iter().filter_map(|report| match report {
        Report::Attachment(attachment) => attachment.content(&path),
        _ => None,
    });
    assert!(contents.eq([1, 5 << 18, 5 << 18].map(|times| b"abc".repeat(times))));
}
