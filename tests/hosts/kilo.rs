scenarios![
    a_killed_session_is_picked_up_and_guarded,
    a_session_that_was_never_wired_is_reopened_with_its_model,
    a_long_brief_outlasts_a_compaction_and_a_clear,
    a_run_goes_on_elsewhere_at_a_limit,
];
