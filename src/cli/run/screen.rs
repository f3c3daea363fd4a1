//! A run as it goes: a line for each event, and in a terminal a live status line below them.

use std::io::{self, Write};
use std::time::Duration;

use console::Term;
use rethread::model::error::Error;
use rethread::model::phrase::Phrase;
use rethread::model::text::one_line;
use rethread::model::time::Time;
use rethread::phrase;
use rethread::run::{AttemptReport, Dated, RunEvent, Status, Watcher};
use rethread::system::now;

use crate::cli::terminal::{Terminal, escape_unprintable, fitted, local_time};

pub struct Screen<'a> {
    pub terminal: &'a Terminal,
    is_live: bool,
    /// The status line that is showing.
    status: String,
}

impl<'a> Screen<'a> {
    pub fn new(terminal: &'a Terminal) -> Self {
        Self {
            terminal,
            is_live: !terminal.json && Term::stdout().is_term(),
            status: String::new(),
        }
    }

    /// Prints a line. A closed pipe must not end the run, so a failed write is ignored.
    fn print(&mut self, line: &str) {
        self.clear();
        writeln!(io::stdout(), "{line}").ok();
    }

    fn clear(&mut self) {
        if !std::mem::take(&mut self.status).is_empty() {
            Term::stdout().clear_line().ok();
        }
    }

    /// Prints `phrase`. With `--json` it goes to standard error, so that the output holds only
    /// events.
    pub fn say(&mut self, phrase: Phrase) {
        match self.terminal.json {
            true => self.terminal.remark(phrase),
            false => self.print(&self.terminal.words(phrase)),
        }
    }

    fn print_json(&mut self, event: &RunEvent) {
        let line = serde_json::to_string(&Dated { event, at: now() });
        self.print(&escape_unprintable(&line.unwrap_or_default()));
    }

    pub fn fail(&mut self, error: &Error) {
        self.clear();
        if !self.terminal.json {
            return self.terminal.fail(error);
        }
        self.print_json(&RunEvent::Error(error.into()));
        self.say(error.in_full());
    }
}

impl Watcher for Screen<'_> {
    fn event(&mut self, event: &RunEvent) {
        if self.terminal.json {
            self.print_json(event);
        } else if let Some(words) = words(event) {
            self.print(&format!(
                "{} {}",
                local_time(now(), "%H:%M:%S"),
                self.terminal.words(words)
            ));
        }
    }

    fn status(&mut self, status: Status) {
        if !self.is_live {
            return;
        }
        let words = match status {
            Status::Working { attempt, host, since, context_percent } => {
                let spent = duration_text(now().since(since));
                let working = phrase!(
                    "Attempt {attempt} in {host}: {spent}.",
                    "Tentativa {attempt} no {host}: {spent}."
                );
                let full =
                    context_percent.map(|it| phrase!("Context {it}% full.", "Contexto em {it}%."));
                full.iter().fold(working, Phrase::then)
            }
            Status::Waiting { host, until } => {
                let left = duration_text(until.since(now()));
                phrase!(
                    "Trying {host} in {left}. Ctrl-C cancels.",
                    "Tentando o {host} em {left}. Ctrl-C cancela."
                )
            }
            Status::Checking { since } => {
                phrase!(
                    "Running the checks: {}.",
                    "Executando as verificações: {}.",
                    duration_text(now().since(since))
                )
            }
        };
        let line = fitted(&self.terminal.words(words), self.terminal.width() - 1);
        if line != self.status {
            self.clear();
            Term::stdout().write_str(&line).ok();
            self.status = line;
        }
    }
}

fn words(event: &RunEvent) -> Option<Phrase> {
    Some(match event {
        RunEvent::Error(failure) => failure.error.clone(),
        RunEvent::SurvivorsEnded { processes } => phrase!(
            "Ended {processes} process(es) that a killed run had left at work.",
            "Encerrado(s) {processes} processo(s) que uma execução morta deixou ativo(s)."
        ),
        RunEvent::Started { task, checks, deadline } => {
            let deadline = time_text(*deadline);
            let listed: Vec<_> =
                checks.iter().map(|it| format!("`{}`", one_line(it, 200))).collect();
            phrase!(
                "Running task {task}, until {deadline} at most.",
                "Executando a tarefa {task}, no máximo até {deadline}."
            )
            .then(&match &*listed.join(", ") {
                "" => phrase!(
                    "It has no check; --verify adds one.",
                    "Ela não tem verificação; --verify acrescenta uma."
                ),
                listed => phrase!("Checks: {listed}", "Verificações: {listed}"),
            })
        }
        RunEvent::AttemptStarted { attempt, max_attempts, host, hooked } => {
            let started = phrase!(
                "Attempt {attempt} of {max_attempts} starts in {host}.",
                "A tentativa {attempt} de {max_attempts} começa no {host}."
            );
            let unwired = (!hooked).then(|| phrase!(
                "It is not wired, so the guard is off and proof comes from its transcript; `rethread init` wires it.",
                "Ele não está conectado, então a proteção fica desligada e a prova vem do histórico; `rethread init` o conecta."
            ));
            unwired.iter().fold(started, Phrase::then)
        }
        RunEvent::SaveRequested { context_percent } => phrase!(
            "The context is {context_percent}% full: asking the agent to save.",
            "O contexto está em {context_percent}%: pedindo ao agente que salve."
        ),
        RunEvent::Acknowledged => phrase!(
            "The fresh session took its first step, and acknowledged.",
            "A nova sessão deu o primeiro passo e confirmou."
        ),
        RunEvent::AttemptEnded(attempt) => match &*one_line(&attempt.message, 300) {
            "" => ended(attempt),
            said => {
                ended(attempt).then(&phrase!("The host said: {said}", "O agente disse: {said}"))
            }
        },
        RunEvent::Waiting { host, until } => {
            let (left, until) = (duration_text(until.since(now())), time_text(*until));
            phrase!(
                "Waiting {left} for {host}, until {until}.",
                "Aguardando o {host} por {left}, até {until}."
            )
        }
        RunEvent::Checked { evidence, detail } => {
            let (command, detail) = (one_line(&evidence.command, 200), one_line(detail, 300));
            match evidence.passed {
                true => phrase!("`{command}` passed.", "`{command}` passou."),
                false => phrase!("`{command}` failed. {detail}", "`{command}` falhou. {detail}"),
            }
        }
        RunEvent::LeftOpen { what } => {
            phrase!("Still open: {}", "Ainda em aberto: {}", one_line(what, 200))
        }
        RunEvent::Report(_) => return None,
    })
}

pub fn ended(report: &AttemptReport) -> Phrase {
    let AttemptReport { attempt, host, .. } = report;
    let spent = duration_text(Duration::from_secs(report.seconds));
    let Phrase { english, portuguese } = report.ending.account();
    let ended = phrase!(
        "Attempt {attempt} in {host} {english} ({spent}).",
        "A tentativa {attempt} no {host} {portuguese} ({spent})."
    );
    (!report.changed)
        .then(|| phrase!("It changed nothing.", "Não alterou nada."))
        .iter()
        .fold(ended, Phrase::then)
}

pub fn duration_text(span: Duration) -> String {
    format!("{:#}", jiff::SignedDuration::from_secs(span.as_secs().try_into().unwrap_or(i64::MAX)))
}

pub fn time_text(time: Time) -> String {
    local_time(time, "%Y-%m-%d %H:%M")
}
