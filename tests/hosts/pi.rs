scenarios![
    a_killed_session_is_picked_up_and_guarded,
    a_session_that_was_never_wired_is_reopened_as_it_was,
    an_abandoned_branch_does_not_count_and_escape_pauses,
    a_long_brief_comes_whole_by_each_road,
    a_run_outlasts_a_retry_and_goes_on_elsewhere_at_a_limit,
    under_the_name_of_gsds_agent_only_its_extension_acts,
];
