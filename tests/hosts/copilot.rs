scenarios![
    claude_codes_wiring_serves_it_under_its_own_name,
    wired_twice_a_killed_session_is_picked_up_and_guarded,
    a_long_brief_a_nudge_a_compaction_a_clear_and_escape,
    a_session_that_was_never_wired_is_resumed_and_reopened,
    a_run_is_denied_and_then_hands_over_at_a_limit,
];
