scenarios![
    a_killed_session_is_picked_up_and_guarded,
    a_long_brief_comes_to_an_agent_that_makes_no_call,
];
