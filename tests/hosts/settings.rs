scenarios![
    claude_keeps_its_model_and_stays_in_plan_mode,
    codex_keeps_its_model_and_its_sandbox,
    gemini_keeps_its_model,
    opencode_keeps_its_model_and_its_agent,
];
