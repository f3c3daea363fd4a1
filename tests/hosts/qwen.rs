scenarios![
    a_killed_session_is_picked_up_and_guarded,
    a_session_that_was_never_wired_is_resumed,
    a_long_brief_comes_by_command_and_after_compaction_and_a_clear,
    a_stopped_conversation_is_reopened_with_no_wider_permission,
    a_run_says_what_to_allow_and_hands_over_at_a_limit,
];
