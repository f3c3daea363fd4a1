//! Draws the picker. All recorded text goes through `fitted` or `one_line`, so none can move the
//! cursor or leave its cell.

use std::path::Path;

use console::measure_text_width;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Modifier, Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Borders, Row as TableRow, Table};
use rethread::find::{Coverage, Folder, Row};
use rethread::load::FileDiff;
use rethread::model::phrase::Phrase;
use rethread::model::status::{Cause, State};
use rethread::model::text::one_line;
use rethread::model::time::Time;
use rethread::{phrase, system};

use super::{Picker, key_of};
use crate::cli::terminal::{Terminal, fitted};
use crate::cli::vocabulary;

/// A lower window has no preview.
const ROWS_FOR_PREVIEW: u16 = 14;
/// In a narrow window, columns are dropped from the right until the title has this much.
const NARROWEST_TITLE: usize = 24;
const LABEL_WIDTH: usize = 10;

pub(super) fn draw(frame: &mut Frame, picker: &mut Picker, terminal: &Terminal) {
    let height = frame.area().height;
    let preview_height = if height < ROWS_FOR_PREVIEW { 0 } else { (height * 2 / 5).min(16) };
    let heights = [1, height.saturating_sub(preview_height + 2), preview_height, 1];
    let [prompt, list, preview, hints] =
        Layout::vertical(heights.map(Constraint::Length)).areas(frame.area());
    picker.page = usize::from(list.height.saturating_sub(1)).max(1);
    let lowest = (picker.selected + 1).saturating_sub(picker.page);
    picker.scroll = picker.scroll.clamp(lowest, picker.selected);

    let view = View { picker, terminal, now: system::now() };
    view.prompt(frame, prompt);
    view.list(frame, list);
    view.preview(frame, preview);
    frame.render_widget(view.hints(hints.width.into()), hints);
}

pub(super) fn project_name(row: &Row) -> &str {
    Path::new(&row.project).file_name().and_then(|name| name.to_str()).unwrap_or(&row.project)
}

struct View<'a> {
    picker: &'a Picker,
    terminal: &'a Terminal,
    now: Time,
}

impl View<'_> {
    fn words(&self, phrase: Phrase) -> String {
        self.terminal.words(phrase)
    }

    fn prompt(&self, frame: &mut Frame, area: Rect) {
        let Picker { tasks, query, is_reading, .. } = self.picker;
        let (shown, all) = (tasks.shown().len(), tasks.all().len());
        let mut count = phrase!("{shown} of {all}", "{shown} de {all}");
        if let problems @ 1.. = tasks.problems().count() {
            count = phrase!("{problems} warning(s) ·", "{problems} aviso(s) ·").then(&count);
        }
        if *is_reading {
            count = phrase!("reading… ·", "lendo… ·").then(&count);
        }
        let count = Line::from(self.words(count)).dim().right_aligned();
        let room = usize::from(area.width).saturating_sub(count.width() + 4);
        frame.render_widget(count, area);
        // The end of a long query is what the user is typing.
        let mut ends = query.char_indices().map(|(at, _)| &query[at..]);
        let typed = ends.find(|end| measure_text_width(end) <= room).unwrap_or("");
        let invitation =
            || fitted(&self.words(phrase!("Type to filter", "Digite para filtrar")), room);
        let text = if query.is_empty() { invitation().dim() } else { typed.to_owned().bold() };
        frame.render_widget(Line::from(vec![Span::styled("> ", tint(Color::Cyan)), text]), area);
        frame.set_cursor_position((area.x + 2 + measure_text_width(typed) as u16, area.y));
    }

    /// The title comes last, so that text that runs from right to left has no column to displace.
    fn list(&self, frame: &mut Frame, area: Rect) {
        let Picker { tasks, selected, scroll, page, marked, coverage, .. } = self.picker;
        let width = usize::from(area.width);
        let name_width = (width / 8).clamp(10, 24);
        let project_width = if *coverage == Some(Coverage::AllProjects) { name_width } else { 0 };
        let mut widths = [12, 5, project_width, name_width, 8];
        let title_width = |widths: &[usize]| {
            width.saturating_sub(3 + widths.iter().map(|it| it + it.min(&1)).sum::<usize>())
        };
        for column in [3, 4, 2, 1] {
            if title_width(&widths) < NARROWEST_TITLE {
                widths[column] = 0;
            }
        }
        let widths = [&[2], &widths[..], &[title_width(&widths)]].concat();
        let table_row = |cells: [Span<'static>; 7]| {
            let kept = cells.into_iter().zip(&widths).filter(|(_, width)| **width > 0);
            TableRow::new(kept.map(|(cell, width)| match cell.width() > *width {
                true => Span::styled(fitted(&cell.content, *width), cell.style),
                false => cell,
            }))
        };
        let headings = [
            phrase!("", ""),
            phrase!("STATE", "ESTADO"),
            phrase!("AGE", "IDADE"),
            phrase!("PROJECT", "PROJETO"),
            phrase!("BRANCH", "BRANCH"),
            phrase!("AGENT", "AGENTE"),
            phrase!("TASK", "TAREFA"),
        ];
        let rows = tasks.shown().enumerate().skip(*scroll).take(*page).map(|(at, row)| {
            let pointer = if at == *selected { '>' } else { ' ' };
            let mark = if marked.contains_key(&key_of(row)) { '*' } else { ' ' };
            let cell = |text: &str| Span::raw(one_line(text, width));
            let cells = [
                Span::raw(format!("{pointer}{mark}")),
                self.state(row),
                cell(&row.at.map(|at| age(self.now, at)).unwrap_or_default()),
                cell(project_name(row)),
                cell(row.branch.as_deref().unwrap_or("")),
                cell(row.host.as_deref().unwrap_or("")),
                cell(if row.title.is_empty() { row.id.as_str() } else { &row.title }),
            ];
            match at == *selected {
                true => table_row(cells.map(|it| it.style(Style::new()))).style(Modifier::REVERSED),
                false => table_row(cells),
            }
        });
        let columns = widths.iter().filter(|it| **it > 0).map(|it| Constraint::Length(*it as u16));
        let header = table_row(headings.map(|it| self.words(it).into())).bold();
        frame.render_widget(Table::new(rows, columns).header(header), area);
    }

    fn state(&self, row: &Row) -> Span<'static> {
        let (word, colour) = match (row.folder, row.state, row.cause) {
            (Folder::Missing, ..) => (phrase!("folder gone", "sem pasta"), Color::DarkGray),
            (Folder::Unreadable, ..) => (phrase!("unreadable", "ilegível"), Color::DarkGray),
            (.., Some(Cause::Crash)) => (phrase!("crashed", "crash"), Color::Red),
            (.., Some(Cause::Limit)) => (phrase!("rate limit", "limite"), Color::Red),
            (_, state @ State::Interrupted, _) => (vocabulary::state(state), Color::Red),
            (_, state @ State::Paused, _) => (vocabulary::state(state), Color::Yellow),
            (_, state @ State::Running, _) => (vocabulary::state(state), Color::Green),
            (_, State::Idle, _) if row.has_work_left => {
                (phrase!("work left", "pendente"), Color::Yellow)
            }
            (_, state, _) => (vocabulary::state(state), Color::Reset),
        };
        Span::styled(self.words(word), tint(colour))
    }

    fn preview(&self, frame: &mut Frame, area: Rect) {
        let (mut block, width) = (Block::new().borders(Borders::TOP), usize::from(area.width));
        let mut lines = Vec::new();
        if let Some(row) = self.picker.current() {
            let place = fitted(&format!("{} · {}", row.id, row.project), width.saturating_sub(4));
            block = block.title(format!("─ {place} "));
            let room = usize::from(area.height.saturating_sub(1));
            let changes = self.changes(row, width, room / 2);
            let room = room.saturating_sub(changes.len());
            let asked = if row.words.asked.is_empty() { &row.title } else { &row.words.asked };
            let share = if row.words.answered.is_empty() { room } else { room / 2 };
            lines = self.passage(phrase!("You", "Você"), asked, width, share);
            let room = room - lines.len();
            lines.extend(self.passage(
                phrase!("Agent", "Agente"),
                &row.words.answered,
                width,
                room,
            ));
            lines.extend(changes);
        } else if !self.picker.is_reading {
            let nothing = match self.picker.query.is_empty() {
                true => phrase!(
                    "No task is open. Type to find a finished one.",
                    "Nenhuma tarefa aberta. Digite para achar uma concluída."
                ),
                false => phrase!("No task matches.", "Nenhuma tarefa corresponde."),
            };
            lines.push(self.words(nothing).into());
        }
        frame.render_widget(Text::from(lines), block.inner(area));
        frame.render_widget(block, area);
    }

    /// The start of `text`, in up to `most` lines beside its label.
    fn passage(&self, label: Phrase, text: &str, width: usize, most: usize) -> Vec<Line<'static>> {
        let (text, width) = (one_line(text, usize::MAX), width.saturating_sub(LABEL_WIDTH).max(1));
        let lines =
            Vec::from_iter(textwrap::wrap(&text, width).into_iter().filter(|it| !it.is_empty()));
        let line = |at: usize| {
            // The last line takes the rest, so that it ends in the mark of a cut.
            let text = if at + 1 == most { lines[at..].join(" ") } else { lines[at].to_string() };
            vec![Span::raw(fitted(&text, width))]
        };
        self.labelled(label, (0..lines.len().min(most)).map(line))
    }

    fn changes(&self, row: &Row, width: usize, most: usize) -> Vec<Line<'static>> {
        let note = |phrase| vec![vec![self.words(phrase).dim()]];
        let lines = match (row.folder, self.picker.changes_of(row)) {
            (Folder::Missing, _) => note(phrase!(
                "its folder was deleted or moved, so it cannot be opened",
                "sua pasta foi apagada ou movida, então não pode ser aberta"
            )),
            (Folder::Unreadable, _) => note(phrase!(
                "its folder cannot be read, so it cannot be opened",
                "sua pasta não pode ser lida, então não pode ser aberta"
            )),
            (_, None) => note(phrase!("…", "…")),
            (_, Some([])) => note(phrase!("none", "nenhuma")),
            (_, Some(files)) => {
                let listed = if files.len() > most { most.saturating_sub(1) } else { files.len() };
                let (first, rest) = files.split_at(listed);
                let room = width.saturating_sub(LABEL_WIDTH + 16);
                let mut named: Vec<_> = first
                    .iter()
                    .map(|it| (fitted(&it.path, room), std::slice::from_ref(it)))
                    .collect();
                let more = phrase!("and {} more", "e mais {}", rest.len());
                named.extend((!rest.is_empty()).then(|| (self.words(more), rest)));
                let longest = named.iter().map(|(name, _)| measure_text_width(name)).max();
                named.into_iter().map(|(name, it)| stat(name, longest.unwrap_or(0), it)).collect()
            }
        };
        self.labelled(phrase!("Changes", "Mudanças"), lines)
    }

    fn labelled(
        &self,
        label: Phrase,
        lines: impl IntoIterator<Item = Vec<Span<'static>>>,
    ) -> Vec<Line<'static>> {
        let mut label = Some(self.words(label));
        let line = |spans: Vec<_>| {
            let label = format!("{:LABEL_WIDTH$}", label.take().unwrap_or_default());
            Line::from_iter([label.bold()].into_iter().chain(spans))
        };
        lines.into_iter().map(line).collect()
    }

    fn hints(&self, width: usize) -> Line<'static> {
        let hints = match self.picker.marked.len() {
            0 => phrase!(
                "Enter opens · Esc leaves · ↑ ↓ move · Tab marks · Ctrl-A all · Ctrl-D discards",
                "Enter abre · Esc sai · ↑ ↓ move · Tab marca · Ctrl-A todas · Ctrl-D descarta"
            ),
            count => phrase!(
                "Ctrl-D discards the {count} marked · Tab marks or unmarks · Esc leaves",
                "Ctrl-D descarta as marcadas ({count}) · Tab marca ou desmarca · Esc sai"
            ),
        };
        Line::from(fitted(&self.words(hints), width)).dim()
    }
}

/// `name`, and the lines that `files` add and remove.
fn stat(name: String, width: usize, files: &[FileDiff]) -> Vec<Span<'static>> {
    let gap = " ".repeat(width - measure_text_width(&name) + 2);
    let (added, removed) =
        files.iter().fold((0, 0), |sum, it| (sum.0 + it.added, sum.1 + it.removed));
    let mut spans = vec![Span::raw(name + &gap)];
    if files.iter().any(|file| file.patch.is_some()) {
        spans.push(Span::styled(format!("+{added}"), tint(Color::Green)));
        spans.push(Span::styled(format!(" -{removed}"), tint(Color::Red)));
    }
    spans
}

fn age(now: Time, at: Time) -> String {
    match now.since(at).as_secs() / 60 {
        minutes @ ..60 => format!("{minutes}min"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

fn tint(colour: Color) -> Style {
    if console::colors_enabled() { Style::new().fg(colour) } else { Style::new() }
}
