//! What a person sees of one task: its summary, what changed since, and its review.

use std::ops::Deref;

use console::style;
use rethread::load::Entry;
use rethread::load::{ArtifactState, Drift, FileDiff, HeadMove};
use rethread::model::capsule::Capsule;
use rethread::model::event::TodoStatus;
use rethread::model::id::TaskId;
use rethread::model::phrase::Phrase;
use rethread::model::status::{Cause, Problem, Progress};
use rethread::model::time::{Time, ago};
use rethread::phrase;

use super::terminal::{Terminal, fitted};
use super::{diff, log, vocabulary};

const MOST_ROWS: usize = 6;
const TIMELINE_ROWS: usize = 12;

impl Terminal {
    /// A label and its value, which is cut where it would take more than a few lines.
    pub fn field(&self, label: Phrase, value: &str) {
        let label = self.words(label);
        let room = (self.width() * 2).max(160).saturating_sub(label.len() + 20);
        self.line(self.wrapped(&format!("{} {}", style(label).bold(), fitted(value, room)), "  "));
    }

    /// One line of `ids`, unless there are none.
    pub fn ids(&self, label: Phrase, ids: &[TaskId]) {
        if !ids.is_empty() {
            self.field(label, &ids.iter().map(TaskId::as_str).collect::<Vec<_>>().join(" "));
        }
    }

    pub fn heading(&self, heading: Phrase) {
        self.line(format!("\n{}", style(self.paragraph(heading)).bold()));
    }

    /// The first few of `rows`, and a count of the rest.
    pub fn some_rows(&self, rows: &[impl Deref<Target = str>], most: usize) {
        rows.iter()
            .take(most)
            .for_each(|row| self.line(self.wrapped(&format!("  {}", fitted(row, 300)), "    ")));
        if let Some(rest @ 1..) = rows.len().checked_sub(most) {
            self.say(phrase!("  and {rest} more", "  e mais {rest}"));
        }
    }

    pub fn problems(&self, problems: &[Problem]) {
        for problem @ Problem { path, unreadable, .. } in problems {
            let label = style(self.words(phrase!("warning:", "aviso:"))).yellow().bold();
            let warning = self.words(vocabulary::problem(problem));
            self.line(self.wrapped(&format!("{label} {warning}"), "  "));
            if *unreadable && !self.is_interactive() {
                let path = shlex::try_quote(path).unwrap_or_default();
                self.say(phrase!(
                    "To set it aside: rethread discard {path}",
                    "Para deixá-lo de lado: rethread discard {path}"
                ));
            }
        }
    }

    pub fn crash_notice(&self, capsule: &Capsule, now: Time) {
        let title = match capsule.cause() {
            Some(Cause::Crash) if capsule.breakage().is_some() => phrase!(
                "⚠️ The agent crashed in the middle of a turn.",
                "⚠️ Possível crash detectado!"
            ),
            Some(Cause::Crash) => {
                phrase!("⚠️ Possible crash detected!", "⚠️ Possível crash detectado!")
            }
            Some(Cause::Limit) => {
                phrase!("⚠️ The agent hit a rate limit.", "⚠️ O agente atingiu um limite de uso.")
            }
            Some(Cause::Error) => phrase!(
                "⚠️ The agent was stopped by an API error.",
                "⚠️ O agente parou por um erro da API."
            ),
            _ => return,
        };
        self.line(style(self.paragraph(title)).yellow().bold());
        let outline = capsule.outline.as_ref();
        if let Some(at) = capsule.last_at() {
            self.field(
                phrase!("Last update:", "Última atualização:"),
                &self.words(ago(now.since(at))),
            );
        }
        if let Some(action) = capsule.last_action() {
            self.field(phrase!("Last action:", "Última ação:"), action);
        }
        if let Some(phase) = outline.and_then(|it| it.phase.as_ref()) {
            self.field(phrase!("Phase:", "Fase:"), phase);
        }
        self.line("");
    }

    pub fn summary(&self, capsule: &Capsule, now: Time) {
        let outline = capsule.outline.as_ref();
        let is_story = outline.is_some_and(|it| it.unit.is_some());
        if let Some(parent) = outline.and_then(|it| it.parent.as_ref()) {
            self.field(
                if is_story { phrase!("Epic:", "Epic:") } else { phrase!("Part of:", "Parte de:") },
                parent,
            );
        }
        self.field(phrase!("Task:", "Tarefa:"), capsule.objective().map_or("", |it| it));
        let mut facts = vec![capsule.id().to_string(), self.words(vocabulary::standing(capsule))];
        facts.extend(capsule.last_at().map(|at| self.words(ago(now.since(at)))));
        facts.extend(capsule.task.owner().map(|owner| owner.journal.host().to_owned()));
        facts.extend(capsule.task.head.as_ref().and_then(|head| head.branch.clone()));
        self.field(phrase!("State:", "Estado:"), &facts.join(" · "));
        self.lines_of_work(capsule, now);
        self.progress(capsule.progress(), is_story);
        if let Some(outline) = outline.filter(|_| is_story) {
            self.field(
                phrase!("Last story:", "Último story:"),
                outline.position.as_deref().unwrap_or("N/A"),
            );
            self.field(
                phrase!("Phase when paused:", "Fase quando pausou:"),
                outline.phase.as_deref().unwrap_or("N/A"),
            );
        }
        if let Some(waiting) = capsule.waiting_on() {
            self.field(phrase!("Waiting on:", "Aguardando:"), waiting);
        }
        if let Some(next) = capsule.next_action().filter(|_| !capsule.state().is_closed()) {
            self.field(
                phrase!("Next:", "A seguir:"),
                &self.words(vocabulary::next(next.kind, &next.subject)),
            );
        }
        if let Some(resumption) = vocabulary::resumption(capsule.task.resumption) {
            let step = capsule.task.first_step.as_ref().map_or("", |it| &it.step);
            self.field(
                phrase!("Resumption:", "Retomada:"),
                &format!("{} {step}", self.words(resumption)),
            );
        }
        let warnings = outline.into_iter().flat_map(|it| it.warnings.clone());
        for warning in vocabulary::doubt(capsule.trust()).into_iter().chain(warnings) {
            self.line(style(self.wrapped(&format!("! {}", self.words(warning)), "  ")).yellow());
        }
    }

    fn lines_of_work(&self, capsule: &Capsule, now: Time) {
        let (task, lines) = (&capsule.task, capsule.task.work_by_machine());
        if let Some(sender) = task.sender() {
            let from = phrase!("{}, by sync", "{}, por sincronização", sender.person);
            self.field(phrase!("From:", "De:"), &self.words(from));
        }
        for line in lines.iter().filter(|_| lines.len() > 1) {
            let who = line.sender.as_ref().map_or(phrase!("here", "aqui"), |it| {
                phrase!("{} ({:.6})", "{} ({:.6})", it.person, it.machine)
            });
            let (who, when) = (self.words(who), self.words(ago(now.since(line.at))));
            let aim = task.aim(line).map_or("", |it| it);
            self.field(
                phrase!("Line of work:", "Linha de trabalho:"),
                &format!("{who} · {when} · {aim}"),
            );
        }
        if lines.iter().any(|line| line.carries) {
            let apply = format!("rethread sync --apply {}", capsule.id());
            self.field(phrase!("Changes came with it:", "Vieram alterações com ela:"), &apply);
        }
    }

    fn progress(&self, progress: Option<Progress>, is_story: bool) {
        let Some(Progress { done, total, percent }) = progress else { return };
        let count = match is_story {
            true => {
                phrase!("{done} of {total} stories complete", "{done} de {total} stories completas")
            }
            false => phrase!("{done} of {total} done", "{done} de {total} concluídos"),
        };
        let count = self.words(count);
        self.field(
            phrase!("Progress:", "Progresso:"),
            &format!("{count} {} {percent}%", self.bar(percent)),
        );
    }

    fn bar(&self, percent: u32) -> String {
        let cells = 20.min(self.width() - 9);
        let filled = cells * percent.min(100) as usize / 100;
        "█".repeat(filled) + &"░".repeat(cells - filled)
    }

    pub fn drift(&self, drift: &Drift) {
        let mut rows = Vec::new();
        let (gained, lost) = (drift.commits.gained.len(), drift.commits.lost.len());
        rows.extend(drift.failure.iter().map(|failure| phrase!("{failure}", "{failure}")));
        rows.extend(
            drift
                .worktree_gone
                .then(|| phrase!("its worktree is gone", "sua worktree não existe mais")),
        );
        rows.extend(
            drift
                .operation
                .map(|it| phrase!("a {} is under way", "há um {} em andamento", it.name())),
        );
        if let Some(was) = drift.was.as_ref().filter(|_| drift.switched_branch()) {
            let (was, now) = (
                was.branch.as_deref().unwrap_or("HEAD"),
                drift.now.branch.as_deref().unwrap_or("HEAD"),
            );
            rows.push(phrase!(
                "it was on {was}, and you are on {now}",
                "estava em {was}, e você está em {now}"
            ));
        }
        rows.extend(match drift.head {
            HeadMove::Same | HeadMove::Ahead => None,
            HeadMove::Behind => Some(phrase!(
                "HEAD is behind by {lost} commit(s)",
                "HEAD está {lost} commit(s) atrás"
            )),
            HeadMove::Diverged => Some(phrase!(
                "HEAD has diverged: {gained} new, {lost} gone",
                "HEAD divergiu: {gained} novo(s), {lost} a menos"
            )),
            HeadMove::Missing => {
                Some(phrase!("its commit is missing", "seu commit não existe mais"))
            }
        });
        for file in &drift.files {
            rows.extend(
                vocabulary::file_state(file.state)
                    .map(|state| phrase!("{}:", "{}:", file.path).then(&state)),
            );
        }
        let commits = drift.commits.gained.iter();
        rows.extend(commits.map(|it| {
            phrase!("commit {} {} ({})", "commit {} {} ({})", it.short_id(), it.subject, it.author)
        }));
        rows.extend(
            drift.other_files.iter().map(|path| phrase!("{path}: changed", "{path}: alterado")),
        );
        let missing = drift.artifacts.iter().filter(|(_, state)| *state == ArtifactState::Missing);
        rows.extend(missing.map(|(path, _)| {
            phrase!("{path}: expected, not there yet", "{path}: esperado, ainda não existe")
        }));
        if rows.is_empty() {
            return self.field(
                phrase!("Changed since:", "Mudou desde então:"),
                &self.words(phrase!("nothing", "nada")),
            );
        }
        self.heading(phrase!("Changed since:", "Mudou desde então:"));
        self.some_rows(&rows.into_iter().map(|row| self.words(row)).collect::<Vec<_>>(), MOST_ROWS);
    }

    pub fn review(&self, capsule: &Capsule, timeline: &[Entry], diffs: &[FileDiff]) {
        self.line(
            style(self.words(phrase!("📊 Progress so far:", "📊 Resumo do Progresso:"))).bold(),
        );
        let outline = capsule.outline.as_ref();
        let is_story = outline.is_some_and(|it| it.unit.is_some());
        match outline.and_then(|it| it.parent.as_ref()).filter(|_| is_story) {
            Some(epic) => self.field(phrase!("Epic:", "Epic:"), epic),
            None => {
                self.field(phrase!("Task:", "Tarefa:"), capsule.objective().map_or("", |it| it))
            }
        }
        if let Some(Progress { done, total, percent }) = capsule.progress() {
            let progress = format!("{percent}% {} {done}/{total}", self.bar(percent));
            self.field(phrase!("Progress:", "Progresso:"), &progress);
        }
        if let Some(outline) = outline.filter(|_| is_story) {
            self.field(
                phrase!("Stories complete:", "Stories completas:"),
                &outline.siblings_done.join(", "),
            );
            self.field(
                phrase!("Stories pending:", "Stories pendentes:"),
                &outline.siblings_pending.join(", "),
            );
        }
        let todos = capsule.task.todos.value.iter();
        let todos = todos.map(|it| {
            format!("{} {}", if it.status == TodoStatus::Completed { '✓' } else { '○' }, it.text)
        });
        let remaining =
            outline.into_iter().flat_map(|it| &it.remaining).map(|step| format!("○ {step}"));
        self.some_rows(&todos.chain(remaining).collect::<Vec<_>>(), TIMELINE_ROWS);
        for run in capsule.task.failing_checks() {
            self.field(
                phrase!("Failing:", "Falhando:"),
                &format!("{}: {}", run.check.command, run.detail),
            );
        }
        if !timeline.is_empty() {
            self.heading(phrase!("Timeline:", "Linha do tempo:"));
        }
        let earlier = timeline.len().saturating_sub(TIMELINE_ROWS);
        if earlier > 0 {
            self.say(phrase!(
                "  {earlier} earlier: rethread log {}",
                "  {earlier} anteriores: rethread log {}",
                capsule.id()
            ));
        }
        timeline[earlier..].iter().for_each(|entry| log::row(self, entry));
        if !diffs.is_empty() {
            self.heading(phrase!("Files:", "Arquivos:"));
            diff::stat(self, diffs);
        }
    }
}
