//! Each help text in Brazilian Portuguese, by its English. A test names any that is missing.

#[rustfmt::skip]
pub fn of(english: &str) -> Option<&'static str> {
    Some(match english {
        "When a coding agent is cut off, the next one starts where it stopped" =>
            "Quando um agente de código é interrompido, o próximo começa de onde ele parou",
        "When a coding agent is cut off, the next one starts where it stopped.\n\nWith no command: where unfinished work stands, and a menu of what to do with it." =>
            "Quando um agente de código é interrompido, o próximo começa de onde ele parou.\n\nSem comando: mostra como está o trabalho inacabado e um menu do que fazer com ele.",
        "Common options" =>
            "Opções comuns",
        "Print help" =>
            "Mostra a ajuda",
        "Print help (see more with '--help')" =>
            "Mostra a ajuda (há mais em '--help')",
        "Print help (see a summary with '-h')" =>
            "Mostra a ajuda (há um resumo em '-h')",
        "Print version" =>
            "Mostra a versão",
        "Print this message or the help of the given subcommand(s)" =>
            "Mostra esta mensagem ou a ajuda do comando indicado",
        "Run as if started in DIR" =>
            "Executa como se iniciado em DIR",
        "Report in JSON" =>
            "Responde em JSON",
        "Answer yes to what would be asked" =>
            "Responde sim ao que seria perguntado",
        "A task's id, or the start of one; by default the task that fits best" =>
            "O id de uma tarefa, ou o começo dele; por padrão, a tarefa mais provável",
        "Wire your agent CLIs to rethread" =>
            "Conecta seus agentes ao rethread",
        "Take rethread out of your agent CLIs; your tasks stay" =>
            "Retira o rethread dos seus agentes; suas tarefas permanecem",
        "Only this agent CLI; repeatable. By default, all that are installed" =>
            "Só este agente; pode repetir. Por padrão, todos os instalados",
        "In your user settings, for all your projects" =>
            "Nas suas configurações de usuário, para todos os seus projetos",
        "Show the changes, and make none" =>
            "Mostra as mudanças, sem fazer nenhuma",
        "Show the work that may need attention" =>
            "Mostra o trabalho que pode precisar de atenção",
        "Test that sessions are recorded, and say how to fix what is wrong" =>
            "Testa se as sessões são registradas e diz como corrigir o que estiver errado",
        "Write the man pages" =>
            "Grava as páginas de manual",
        "The folder to write them in" =>
            "A pasta onde gravá-las",
        "List tasks" =>
            "Lista as tarefas",
        "Also those that are done or discarded" =>
            "Também as concluídas e as descartadas",
        "Print a task's brief, as an agent would get it" =>
            "Mostra o resumo de uma tarefa, como um agente o receberia",
        "Print a task's whole history" =>
            "Mostra todo o histórico de uma tarefa",
        "Print what a task has changed in its files" =>
            "Mostra o que uma tarefa alterou em seus arquivos",
        "Save a capsule for the next session" =>
            "Salva uma cápsula para a próxima sessão",
        "Start a new task" =>
            "Começa uma nova tarefa",
        "What the task is to achieve" =>
            "O que a tarefa deve alcançar",
        "The first thing that the next session should do" =>
            "A primeira coisa que a próxima sessão deve fazer",
        "What must happen before work can go on" =>
            "O que precisa acontecer para o trabalho seguir",
        "A rule that must hold; repeatable" =>
            "Uma regra a cumprir; pode repetir",
        "Something that needs the user's approval first; repeatable" =>
            "Algo que exige antes a aprovação do usuário; pode repetir",
        "Something already done; repeatable" =>
            "Algo que já foi feito; pode repetir",
        "A decision taken; repeatable" =>
            "Uma decisão tomada; pode repetir",
        "An approach that failed; repeatable" =>
            "Uma abordagem que falhou; pode repetir",
        "A file that must exist when the task is done; repeatable" =>
            "Um arquivo que deve existir ao fim da tarefa; pode repetir",
        "A command that must pass when the task is done; repeatable" =>
            "Um comando que deve passar ao fim da tarefa; pode repetir",
        "Continue, review, restart or discard a task" =>
            "Continua, revisa, recomeça ou descarta uma tarefa",
        "What to do with the task; by default, continue" =>
            "O que fazer com a tarefa; por padrão, continuar",
        "Restart from before the Nth request, as `log` numbers them" =>
            "Recomeça de antes do pedido N, conforme a numeração de `log`",
        "On restart, also revert the doubtful changes in this file or folder; repeatable" =>
            "Ao recomeçar, reverte também as mudanças duvidosas deste arquivo ou pasta; pode repetir",
        "The agent CLI to open; by default the task's last" =>
            "O agente a abrir; por padrão, o último da tarefa",
        "Reopen the agent's own conversation instead of starting a fresh one" =>
            "Reabre a conversa do próprio agente em vez de começar outra",
        "Pick among the tasks of every project" => "Escolhe entre as tarefas de todos os projetos",
        "More arguments for the agent CLI" => "Mais argumentos para o agente",
        "Print a handoff with the diff, for a person or a chat that has no rethread" =>
            "Mostra um repasse com o diff, para uma pessoa ou um chat sem o rethread",
        "Print the brief instead of opening an agent" =>
            "Mostra o resumo em vez de abrir um agente",
        "Have the agent say exactly this, once it has taken a real step" =>
            "Faz o agente dizer exatamente isto, depois de dar um passo real",
        "Take the task from a session that is still running it" =>
            "Assume a tarefa de uma sessão que ainda a executa",
        "Answer a task's open approval" =>
            "Responde à aprovação pendente de uma tarefa",
        "Refuse instead" =>
            "Nega em vez de aprovar",
        "Verify a task, write its summary and retire it" =>
            "Verifica uma tarefa, escreve seu resumo e a encerra",
        "What was done; its first line is the commit's subject" =>
            "O que foi feito; a primeira linha é o título do commit",
        "Commit the task's files, and no others" =>
            "Faz commit dos arquivos da tarefa, e de nenhum outro",
        "Do not commit, even where the task's format would" =>
            "Não faz commit, mesmo que o formato da tarefa o fizesse",
        "Also commit the doubtful changes in this file or folder; repeatable" =>
            "Inclui no commit as mudanças duvidosas deste arquivo ou pasta; pode repetir",
        "Leave this file or folder out of the commit; repeatable" =>
            "Deixa este arquivo ou pasta fora do commit; pode repetir",
        "Go back to before this step, as `log` numbers it [default: the last that discarded work]" =>
            "Volta a antes deste passo, como o `log` o numera [padrão: o último que descartou trabalho]",
        "The task whose step is meant" =>
            "A tarefa a que o passo pertence",
        "Take back the last restart, discard, restore or done" =>
            "Desfaz o último recomeço, descarte, restauração ou conclusão",
        "Bring back files as they were before a step" =>
            "Recupera arquivos como eram antes de um passo",
        "The files or folders to bring back [default: those that the step changed]" =>
            "Os arquivos ou pastas a recuperar [padrão: os que o passo alterou]",
        "Show what can be brought back, and change nothing" =>
            "Mostra o que pode ser recuperado, sem alterar nada",
        "Which of one file's listed versions" =>
            "Qual das versões listadas de um arquivo",
        "Watch a scripted agent be killed and its successor take over" =>
            "Mostra um agente simulado ser interrompido e seu sucessor assumir",
        "Print a shell's completion script" =>
            "Mostra o script de autocompletar de um shell",
        "Record one event of an agent CLI; `init` sets this up" =>
            "Registra um evento de um agente; `init` configura isto",
        "The agent CLI that calls" =>
            "O agente que faz a chamada",
        "Which of the handlers that share a long answer this is" =>
            "Qual dos hooks que dividem uma resposta longa é este",
        "The hook is wired for all of the user's projects" =>
            "O hook está conectado para todos os projetos do usuário",
        "Find words in every task's history" =>
            "Procura palavras no histórico de todas as tarefas",
        "More words that must be there, in any order" =>
            "Outras palavras que devem aparecer, em qualquer ordem",
        "Cover every project that an agent CLI or a store knows, as happens outside a project" =>
            "Abrange todos os projetos que um agente ou um armazenamento conhece, como ocorre fora de um projeto",
        "Only those worked on since then: 90m, 3d, 2w, today, yesterday or a date" =>
            "Só as trabalhadas desde então: 90m, 3d, 2w, hoje, ontem ou uma data",
        "Only those that this agent CLI worked on last" =>
            "Só aquelas em que este agente trabalhou por último",
        "Only those last worked on in this branch" =>
            "Só as trabalhadas por último neste branch",
        "A task's id, the start of one, or words from the task in any order; by default the task that fits best" =>
            "O id de uma tarefa, o começo dele, ou palavras dela em qualquer ordem; por padrão, a tarefa mais provável",
        "Show what a task has done, and what has changed since" =>
            "Mostra o que uma tarefa fez, e o que mudou desde então",
        "Take a task's changes back, and begin it again" =>
            "Desfaz as mudanças de uma tarefa e a recomeça",
        "Set a task aside, and leave its files as they are" =>
            "Deixa uma tarefa de lado, sem mexer em seus arquivos",
        "Serve an MCP client over standard input and output; `init` sets this up" =>
            "Atende um cliente MCP pela entrada e saída padrão; `init` configura isto",
        "Show at most N hits" =>
            "Mostra no máximo N resultados",
        "What to look for, in any letter case; it is plain text, never a pattern" =>
            "O que procurar, em maiúsculas ou minúsculas; é texto simples, nunca um padrão",
        "A remote's name or URL; by default the branch's, or origin" =>
            "O nome ou a URL de um remoto; por padrão, o do branch, ou origin",
        "Share this task with the remote, now and from now on; repeat it for more" =>
            "Compartilha esta tarefa com o remoto, de agora em diante; repita para mais",
        "Share every task that there is now" => "Compartilha todas as tarefas que existem agora",
        "Also send the uncommitted files of open tasks" =>
            "Envia também os arquivos sem commit das tarefas abertas",
        "Erase a task for good, here and at the next sync everywhere" =>
            "Apaga uma tarefa de vez: aqui e, no próximo sync, em toda parte",
        "Exchange tasks with other machines through a git remote" =>
            "Troca tarefas com outras máquinas por um remoto git",
        "Keep the tasks that were finished in the last N days" =>
            "Mantém as tarefas concluídas nos últimos N dias",
        "Only list the tasks that would be pruned" =>
            "Apenas lista as tarefas que seriam removidas",
        "Only show what would be sent or applied" =>
            "Apenas mostra o que seria enviado ou aplicado",
        "Preview the changes that came with a task, then apply them; contacts no remote" =>
            "Mostra as mudanças que vieram com uma tarefa e as aplica; não contata nenhum remoto",
        "Prune finished tasks and the copies of files that nothing needs" =>
            "Remove tarefas concluídas e as cópias de arquivos que ninguém mais usa",
        "The task's id, or the start of it" =>
            "O id da tarefa, ou o começo dele",
        "See a task through crashes, rate limits and full contexts, unattended" =>
            "Conduz uma tarefa, sem supervisão, apesar de crashes, limites de uso e contextos cheios",
        "The agent CLIs to use; a later one takes over when an earlier one hits a limit" =>
            "Os agentes a usar; o seguinte assume quando o anterior atinge um limite",
        "What to do; starts a new task, unless one is named" =>
            "O que fazer; começa uma nova tarefa, a menos que se indique uma",
        "A command that must pass for the task to be done; repeatable" =>
            "Um comando que deve passar para concluir a tarefa; pode repetir",
        "The most attempts over the task's life, earlier runs included" =>
            "O máximo de tentativas da tarefa, contando as execuções anteriores",
        "Stop after this many attempts in a row that change nothing" =>
            "Para após este número de tentativas seguidas que nada alteram",
        "Stop after a span such as 90m, or at a time of day such as 07:30" =>
            "Para após um prazo, como 90m, ou em um horário, como 07:30",
        "Take a host for hung when it prints nothing for this long" =>
            "Considera o agente travado se nada mostrar por este tempo",
        "Ask the agent to save when its context is this full" =>
            "Pede ao agente que salve quando o contexto chegar a este nível",
        "How long it then has to save" =>
            "Quanto tempo ele tem então para salvar",
        "Do not wait for a reset that an earlier run recorded" =>
            "Não espera o fim de um limite registrado por uma execução anterior",
        "For the first host; another `--` begins those of the next" =>
            "Para o primeiro agente; outro `--` inicia os do seguinte",
        _ => return None,
    })
}
