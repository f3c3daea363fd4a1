scenarios![
    a_task_passes_through_every_host_with_its_first_rule,
    a_limit_in_claude_goes_on_in_codex_and_comes_back,
];
