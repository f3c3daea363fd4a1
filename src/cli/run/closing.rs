//! The closing report. Its last line says why the run stopped, and how to go on.

use std::time::Duration;

use rethread::model::phrase::Phrase;
use rethread::model::run::Ending;
use rethread::model::text::one_line;
use rethread::phrase;
use rethread::run::{Report, StopReason};

use super::Arguments;
use super::screen::{Screen, duration_text, ended, time_text};
use crate::cli::done;

/// The command that goes on with the same hosts.
pub struct RerunCommand {
    hosts: Vec<String>,
    /// The user's arguments for each of `hosts`.
    groups: Vec<Vec<String>>,
}

impl RerunCommand {
    pub fn of(arguments: &Arguments) -> Self {
        let hosts: Vec<_> = arguments.agent.iter().map(|it| it.trim().to_lowercase()).collect();
        let given = arguments.host_arguments.split(|it| it == "--").map(<[String]>::to_vec);
        Self {
            groups: given.chain(std::iter::repeat(Vec::new())).take(hosts.len()).collect(),
            hosts,
        }
    }

    fn allow(&mut self, host: &str, arguments: &[String]) {
        let group = self.hosts.iter().zip(&mut self.groups).find(|(name, _)| *name == host);
        if let Some((_, group)) =
            group.filter(|(_, group)| !arguments.iter().all(|it| group.contains(it)))
        {
            group.extend_from_slice(arguments);
        }
    }

    fn command(&self, report: &Report, options: &str) -> String {
        let used =
            self.groups.iter().rposition(|group| !group.is_empty()).map_or(0, |last| last + 1);
        let quote = |group: &Vec<String>| {
            shlex::try_join(group.iter().map(String::as_str)).unwrap_or_default()
        };
        let groups: String =
            self.groups.iter().take(used).map(|it| format!(" -- {}", quote(it))).collect();
        let command = format!(
            "rethread run {} --agent {}{options}{groups}",
            report.task,
            self.hosts.join(",")
        );
        rethread::redact::mask(&command).into_owned()
    }
}

pub fn show(screen: &mut Screen, report: &Report, rerun: RerunCommand) {
    if !report.attempts.is_empty() && !screen.terminal.json {
        screen.say(phrase!("\nThis run:", "\nEsta execução:"));
        let waited = (report.waited_seconds > 0).then(|| {
            phrase!(
                "Waited {} in all.",
                "Espera total de {}.",
                duration_text(Duration::from_secs(report.waited_seconds))
            )
        });
        let tokens = report.tokens.map(|it| {
            phrase!(
                "Tokens, where the host gave them: {} in, {} out.",
                "Tokens informados: {} de entrada, {} de saída.",
                it.input,
                it.output
            )
        });
        let red = report.evidence.iter().filter(|it| !it.passed).map(|it| {
            phrase!(
                "`{}` failed when it last ran.",
                "`{}` falhou na última execução.",
                one_line(&it.command, 200)
            )
        });
        for line in report.attempts.iter().map(ended).chain(waited).chain(tokens).chain(red) {
            screen.say(phrase!(" ", " ").then(&line));
        }
        screen.say(phrase!("", ""));
        if let Some(finished) = &report.done {
            done::summary(
                screen.terminal,
                &finished.task,
                &finished.completion,
                finished.commit.as_deref(),
            );
            finished.notice.iter().for_each(|notice| screen.say(notice.clone()));
            screen.say(phrase!("", ""));
        }
        if let Some(words) = &report.last_words {
            screen.say(phrase!("The agent's last words:", "As últimas palavras do agente:"));
            for line in words.lines().map(|line| one_line(line, line.len())) {
                screen.say(phrase!("> {line}", "> {line}"));
            }
        }
    }
    let last = last_line(report, rerun);
    match report.stop_reason {
        StopReason::Refused { .. } => screen.terminal.remark(last),
        _ => screen.say(last),
    }
}

fn last_line(report: &Report, mut rerun: RerunCommand) -> Phrase {
    let id = &report.task;
    let (why, options) = match &report.stop_reason {
        StopReason::Done { verified: true } => {
            return phrase!("Done and verified.", "Concluída e verificada.");
        }
        StopReason::Done { verified: false } => {
            return phrase!(
                "Done, but unverified: the task has no check.",
                "Concluída, mas não verificada: a tarefa não tem verificação."
            );
        }
        StopReason::AlreadyDone => {
            return phrase!(
                "Task {id} is already done, so nothing was launched. --prompt reopens it.",
                "A tarefa {id} já foi concluída, então nada foi iniciado. --prompt a reabre."
            );
        }
        StopReason::Consent { commands } => {
            let listed: Vec<_> =
                commands.iter().map(|it| format!("`{}`", one_line(it, 200))).collect();
            return phrase!(
                "Needs you: the agent added checks that run only with your consent ({}). To finish: rethread done {id}",
                "Precisa de você: o agente acrescentou verificações que só rodam com seu consentimento ({}). Para concluir: rethread done {id}",
                listed.join(", ")
            );
        }
        StopReason::MaxAttempts { attempts } => (
            phrase!(
                "Stopped by the limit on attempts: the task has had {attempts}.",
                "Parou no limite de tentativas: a tarefa já teve {attempts}."
            ),
            format!(" --max-attempts {}", attempts.saturating_add(5)),
        ),
        StopReason::NoProgress { attempts } => {
            let hung = report.attempts.last().filter(|it| it.ending == Ending::Hung);
            let hung = hung.map(|_| {
                phrase!("The host hung; see --hung-after.", "O agente travou; veja --hung-after.")
            });
            let why = phrase!(
                "Stopped for no progress: {attempts} attempt(s) in a row changed nothing. `rethread log {id}` shows what they tried.",
                "Parou por falta de progresso: {attempts} tentativa(s) seguida(s) não alteraram nada. `rethread log {id}` mostra o que tentaram."
            );
            (hung.iter().fold(why, Phrase::then), String::new())
        }
        StopReason::Deadline { resets_at: None } => {
            (phrase!("Stopped by the deadline.", "Parou no fim do prazo."), String::new())
        }
        StopReason::Deadline { resets_at: Some(at) } => (
            phrase!(
                "Stopped by the deadline: no host is free until {}. A later --deadline waits for that.",
                "Parou pelo prazo: nenhum agente está livre até {}. Um --deadline maior espera por isso.",
                time_text(*at)
            ),
            String::new(),
        ),
        StopReason::Approval { ask } => (
            phrase!(
                "Needs your approval: \"{}\" Answer with `rethread approve {id}`, or add --deny.",
                "Precisa da sua aprovação: \"{}\" Responda com `rethread approve {id}`, ou acrescente --deny.",
                one_line(ask, 300)
            ),
            String::new(),
        ),
        StopReason::Question { question } => (
            phrase!(
                "Needs your answer: \"{}\"",
                "Precisa da sua resposta: \"{}\"",
                one_line(question, 300)
            ),
            " --prompt \"…\"".to_owned(),
        ),
        StopReason::Unchanged => (
            phrase!(
                "Needs you: the agent ended its turn and changed no file. If nothing is left to do: `rethread done {id}`.",
                "Precisa de você: o agente encerrou o turno sem alterar nenhum arquivo. Se não resta nada a fazer: `rethread done {id}`."
            ),
            " --prompt \"…\"".to_owned(),
        ),
        StopReason::BrokenCheck { command, cause } => {
            let (command, cause) = (one_line(command, 200), one_line(cause, 300));
            let why = phrase!(
                "Needs you: the check `{command}` could not be run: \"{cause}\" Mend that, or replace it with --verify.",
                "Precisa de você: não foi possível executar a verificação `{command}`: \"{cause}\" Corrija isso, ou troque-a com --verify."
            );
            (why, String::new())
        }
        StopReason::Uncommitted { message } => {
            let message = one_line(message, 600);
            let why = phrase!(
                "Needs you: {message}. Settle that with `rethread done`.",
                "Precisa de você: {message}. Resolva isso com `rethread done`."
            );
            (why, String::new())
        }
        StopReason::Denied { host, denials, allow } => {
            rerun.allow(host, &allow.arguments);
            let denied: Vec<_> = denials
                .iter()
                .map(|it| format!("{} ({})", one_line(&it.tool, 60), one_line(&it.reason, 160)))
                .collect();
            let (denied, Phrase { english, portuguese }) = (denied.join("; "), &allow.setting);
            let why = phrase!(
                "Needs you: the permissions of {host} denied {denied}. Allow it {english}, or for one run as follows.",
                "Precisa de você: as permissões do {host} negaram {denied}. Permita {portuguese}, ou para uma execução como a seguir."
            );
            (why, String::new())
        }
        StopReason::Discarded => (
            phrase!("Stopped: the task was discarded.", "Parou: a tarefa foi descartada."),
            String::new(),
        ),
        StopReason::Refused { host, message } => (
            phrase!(
                "{host} could not work, and was not retried: \"{}\" Mend its login, settings or arguments.",
                "O {host} não pôde trabalhar, e não foi tentado de novo: \"{}\" Corrija o login, as configurações ou os argumentos.",
                one_line(message, 400)
            ),
            String::new(),
        ),
        StopReason::Interrupted { .. } => (
            phrase!("Interrupted; nothing is lost.", "Interrompida; nada foi perdido."),
            String::new(),
        ),
    };
    why.then(&phrase!("To go on: {}", "Para seguir: {}", rerun.command(report, &options)))
}
