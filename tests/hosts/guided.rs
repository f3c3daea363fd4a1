scenarios![
    the_guard_stops_an_overwrite_that_happens_without_it,
    the_slash_command_goes_straight_on_with_one_task,
    the_slash_command_has_the_agent_ask_with_several,
    an_agent_finishes_by_the_last_lines_of_its_brief,
];
