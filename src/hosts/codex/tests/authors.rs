//! Whose words a prompt is.

use super::*;

#[test]
fn hooks_and_transcripts_take_only_what_was_typed_for_the_users() {
    let ide = "# Context from my IDE setup:\n\n## Active file: a.rs\n\n## My request for Codex:\n";
    let reply = "<send_user_message_question_reply>\n[{\"question\":\"Ship?\",\"answer\":\"No\"}]\n\
                 </send_user_message_question_reply>";
    let delegation = "<codex_delegation>\n<source_thread_id>t</source_thread_id>\n\
                      <input>Fix it.</input>\n</codex_delegation>";
    let cases: [(&str, &[&str]); 9] = [
        (&format!("{ide}continue"), &["User: continue"]),
        (&format!("{ide}$rethread 12ab"), &["invoked 12ab"]),
        (&format!("{ide}A\n## My request:\nB"), &["User: A\n## My request:\nB"]),
        ("# Files mentioned by the user:\n## a: /a\n## My request:\nGo.", &["User: Go."]),
        ("Intro\n## My request:\nGo.", &["User: Intro\n## My request:\nGo."]),
        (reply, &["{answered:{question:Ship?,answer:No}}"]),
        ("<send_user_message_question_reply>?", &["User: <send_user_message_question_reply>?"]),
        (delegation, &["Agent: Fix it."]),
        (
            "PLEASE IMPLEMENT THIS PLAN:\n1. A",
            &["Host: PLEASE IMPLEMENT THIS PLAN:", "{plan_accepted:{plan:1. A}}"],
        ),
    ];
    for (prompt, told) in cases {
        assert_eq!(story(&read_whole(&events(&[user_message(prompt)]))), told);
        let payload =
            json!({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": prompt});
        assert_eq!(story(&hook(&payload.to_string()).unwrap().reports), told);
    }
}

#[test]
fn a_question_that_does_not_hold_up_the_turn_is_kept_with_its_options() {
    let arguments = json!({"questions": [{"title": "Ship?", "options": ["Now", "Later"]}]});
    let call = json!({"type": "function_call", "name": "request_user_input_async", "arguments": arguments.to_string()});
    assert_eq!(
        story(&read_whole(&events(&[call]))),
        [r#"Question { text: "Ship?\n- Now\n- Later" }"#]
    );
}

#[test]
fn an_image_is_not_lost_to_a_read_that_stops_before_its_prompt() {
    let part = json!({"type": "input_image", "image_url": "data:image/png;base64,YWJj"});
    let input = json!({"type": "message", "role": "user", "content": [part]});
    assert_eq!(story(&read_whole(&events(&[input]))), ["attached png"]);
}

#[test]
fn an_image_follows_its_prompt_even_on_a_line_that_is_too_long() {
    for times in [1, 9 << 18] {
        let url = format!("data:image/jpeg;base64,{}", "YWJj".repeat(times));
        let input = json!({"type": "message", "role": "user", "content": [{"type": "input_image", "image_url": url}]});
        let scratch = tempfile::tempdir().unwrap();
        let path =
            put(scratch.path().join("s.jsonl"), events(&[input, user_message("Like this.")]));
        let transcript = Transcript { session: "s".into(), path };
        let (reports, _) = read_on(&transcript, &Cursor::default());
        assert_eq!(story(&reports), ["User: Like this.", "attached jpeg"]);
        let Report::Attachment(image) = &reports[1] else { panic!("{:?}", story(&reports)) };
        assert!(image.content(&transcript.path) == Some(b"abc".repeat(times)));
    }
}
