# Stopped without a pause, in the middle of story 4.9.
session_state:
  version: '1.2'
  last_updated: '2026-09-14T16:20:00.000Z'
  epic:
    id: epic-4
    title: 'Library loans: due dates'
    total_stories: 3
  progress:
    current_story: '4.9'
    stories_done:
      - '4.8'
    stories_pending:
      - '4.9'
      - '4.10' # needs the mail server
  workflow:
    current_phase: development
    attempt_count: 1
    phase_results:
      1_validation:
        status: completed
    started_at: '2026-09-14T15:00:00.000Z'
  last_action:
    type: PHASE_CHANGE
    story: '4.9'
    phase: development
    timestamp: '2026-09-14T16:20:00.000Z'
  context_snapshot:
    files_modified: 1
    executor_distribution:
      '@dev': 2
    last_executor: '@dev'
    branch: main
  resume_instructions: |-
    Story 4.9 estava em fase de development.
    @dev estava trabalhando no desenvolvimento.
    Progresso: 1 de 3 stories completas.
    Próximo passo: continuar implementação ou revisar o que foi feito.
  overrides:
    educational_mode: null
