scenarios![
    claude_saves_its_own_task_through_the_server,
    a_never_wired_session_is_resumed_with_hooks_and_the_server,
];
