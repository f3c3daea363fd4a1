scenarios![
    a_session_at_its_limit_is_picked_up_and_guarded,
    a_long_brief_comes_by_the_launcher_and_after_compaction,
];
