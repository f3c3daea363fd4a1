scenarios![
    a_task_survives_two_kills_a_full_context_and_a_limit,
    a_false_all_done_is_caught,
    a_run_that_gets_nowhere_stops_by_itself,
    an_approval_stops_it,
    stock_permissions_are_reported_with_what_to_allow,
    gemini_and_opencode_hand_over_at_a_limit,
];
