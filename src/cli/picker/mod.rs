//! The picker: a full-screen list of tasks that is filtered as the user types.
//!
//! `feed` reads in the background, `tasks` holds what has come and what the query keeps of it,
//! `index` matches words, and `view` draws. This file answers the keys.

mod feed;
mod index;
mod tasks;
mod view;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::Duration;

use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use rethread::find::{Batch, Coverage, Folder, Row};
use rethread::load::FileDiff;
use rethread::model::error::{AtPath, Error, Result};
use rethread::model::id::TaskId;
use rethread::model::text::is_unprintable;
use rethread::workspace::Workspace;

use super::ask::INTERRUPTED;
use super::progress;
use super::terminal::Terminal;
use feed::{Feed, News};
use tasks::Tasks;

/// How soon what the background has read is drawn.
const TICK: Duration = Duration::from_millis(8);
const LONGEST_QUERY: usize = 200;

/// A task's project and id. A format's ids repeat from one project to the next.
type TaskKey = (String, TaskId);

fn key_of(row: &Row) -> TaskKey {
    (row.project.clone(), row.id.clone())
}

pub enum Picked {
    Open(Box<Row>),
    Discard(Vec<Row>),
    /// There turned out to be nothing to choose between.
    Nothing,
}

pub struct Picker {
    feed: Feed,
    tasks: Tasks,
    query: String,
    /// An index into the tasks that are shown, and that of the first on the screen.
    selected: usize,
    scroll: usize,
    page: usize,
    marked: BTreeMap<TaskKey, Row>,
    /// None while a task's changes are being read.
    changes: HashMap<TaskKey, Option<Vec<FileDiff>>>,
    is_reading: bool,
    failure: Option<Error>,
    /// None if the tasks were given to it.
    coverage: Option<Coverage>,
    has_had_key: bool,
}

impl Picker {
    /// Starts to read the tasks that `coverage` takes in.
    pub fn reading(workspace: &Workspace, coverage: Coverage) -> Self {
        let picker = Self::new(workspace, Some(coverage));
        picker.feed.read_rows(workspace, coverage);
        picker
    }

    /// Offers `rows` alone, in their order.
    pub fn among(workspace: &Workspace, rows: Vec<Row>) -> Self {
        let mut picker = Self::new(workspace, None);
        picker.tasks.put(Batch { key: Default::default(), rows, problems: Vec::new() });
        picker.tasks.arrange(None);
        picker.tasks.filter("");
        picker
    }

    fn new(workspace: &Workspace, coverage: Option<Coverage>) -> Self {
        Self {
            feed: Feed::new(workspace, coverage.unwrap_or(Coverage::ThisProject)),
            tasks: Tasks::default(),
            query: String::new(),
            selected: 0,
            scroll: 0,
            page: 1,
            marked: BTreeMap::new(),
            changes: HashMap::new(),
            is_reading: coverage.is_some(),
            failure: None,
            coverage,
            has_had_key: false,
        }
    }

    /// Takes over the screen until the user picks. Esc ends the command with nothing changed.
    pub fn run(mut self, terminal: &Terminal) -> Result<Picked> {
        // A project with one task never sees the picker, so its first rows are waited for.
        while self.coverage == Some(Coverage::ThisProject) && self.is_reading && !self.has_choice()
        {
            let news = self.feed.wait();
            self.take([news]);
        }
        if self.is_pointless() {
            return self.failure.map_or(Ok(Picked::Nothing), Err);
        }
        progress::hide();
        let picked =
            ratatui::try_init().and_then(|mut screen| self.interact(&mut screen, terminal));
        ratatui::try_restore().ok();
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        match picked.at(Path::new("/dev/tty"))? {
            Some(picked) => Ok(picked),
            None => std::process::exit(INTERRUPTED),
        }
    }

    fn interact(
        &mut self,
        screen: &mut DefaultTerminal,
        terminal: &Terminal,
    ) -> std::io::Result<Option<Picked>> {
        loop {
            screen.draw(|frame| view::draw(frame, self, terminal))?;
            self.ask_for_changes();
            while !event::poll(self.patience())? {
                if self.take(self.feed.arrived()) {
                    break;
                }
            }
            // Keys that came together, as in a paste, are drawn once.
            while event::poll(Duration::ZERO)? {
                match event::read()? {
                    Event::Key(key) if is_leaving(key) => return Ok(None),
                    Event::Key(key) if key.kind != KeyEventKind::Release => {
                        self.has_had_key = true;
                        if let Some(picked) = self.press(key) {
                            return Ok(Some(picked));
                        }
                    }
                    _ => {}
                }
            }
            if self.is_pointless() {
                return Ok(Some(Picked::Nothing));
            }
        }
    }

    fn patience(&self) -> Duration {
        let awaits_changes = self.current().is_some_and(|row| self.changes_of(row).is_none());
        if self.is_reading || awaits_changes { TICK } else { Duration::from_secs(60) }
    }

    fn has_choice(&self) -> bool {
        self.tasks.all().filter(|row| row.has_work_left).nth(1).is_some()
    }

    /// Whether the reading is over, and has left something that the plain menu does better.
    fn is_pointless(&self) -> bool {
        let is_plain = || match self.coverage {
            Some(Coverage::ThisProject) => {
                !self.has_choice() || self.tasks.problems().any(|it| it.unreadable)
            }
            _ => self.tasks.all().next().is_none(),
        };
        self.failure.is_some() || !self.is_reading && !self.has_had_key && is_plain()
    }

    /// Takes in what the background has read, and says whether there was any.
    fn take(&mut self, news: impl IntoIterator<Item = News>) -> bool {
        let held = self.current().filter(|_| self.selected > 0).map(key_of);
        let (mut has_news, mut has_rows) = (false, false);
        for news in news {
            has_news = true;
            match news {
                News::Rows(batch) => {
                    self.tasks.put(batch);
                    has_rows = true;
                }
                News::Read(outcome) => (self.is_reading, self.failure) = (false, outcome.err()),
                News::Changes(task, changes) => drop(self.changes.insert(task, Some(changes))),
            }
        }
        if has_rows {
            self.tasks.arrange(self.coverage);
            self.tasks.filter(&self.query);
            // Rows that arrive must not move the selection to another task.
            let place = held.and_then(|(project, id)| {
                self.tasks.shown().position(|row| row.id == id && row.project == project)
            });
            self.selected = place.unwrap_or(0);
        }
        has_news
    }

    fn current(&self) -> Option<&Row> {
        self.tasks.shown().nth(self.selected)
    }

    fn changes_of(&self, row: &Row) -> Option<&[FileDiff]> {
        self.changes.get(&key_of(row))?.as_deref()
    }

    fn ask_for_changes(&mut self) {
        let Some(row) = self.current().filter(|row| self.changes_of(row).is_none()) else { return };
        let (task, is_there) = (key_of(row), row.folder == Folder::Present);
        self.changes.insert(task.clone(), (!is_there).then(Vec::new));
        if is_there {
            self.feed.read_changes(task);
        }
    }

    fn press(&mut self, key: KeyEvent) -> Option<Picked> {
        let page = self.page as isize;
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            // An Enter that was typed before the picker opened comes as Ctrl-J.
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => {
                let row = self.current().filter(|row| row.folder == Folder::Present)?;
                return Some(Picked::Open(Box::new(row.clone())));
            }
            (KeyCode::Char('d'), true) => {
                if self.marked.is_empty() {
                    self.mark(self.selected..self.selected + 1);
                }
                let rows = Vec::from_iter(std::mem::take(&mut self.marked).into_values());
                return (!rows.is_empty()).then_some(Picked::Discard(rows));
            }
            (KeyCode::Tab, _) => {
                self.mark(self.selected..self.selected + 1);
                self.move_by(1);
            }
            (KeyCode::Char('a'), true) => self.mark(0..usize::MAX),
            (KeyCode::Down, _) | (KeyCode::Char('n'), true) => self.move_by(1),
            (KeyCode::Up | KeyCode::BackTab, _) | (KeyCode::Char('p'), true) => self.move_by(-1),
            (KeyCode::PageDown, _) => self.move_by(page),
            (KeyCode::PageUp, _) => self.move_by(-page),
            (KeyCode::Home, _) => self.selected = 0,
            (KeyCode::End, _) => self.move_by(isize::MAX),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => self.edit(|it| _ = it.pop()),
            (KeyCode::Char('u'), true) => self.edit(String::clear),
            (KeyCode::Char('w'), true) => {
                self.edit(|it| it.truncate(it.trim_end().rfind(' ').map_or(0, |at| at + 1)));
            }
            (KeyCode::Char(c), false) if !is_unprintable(c) && self.query.len() < LONGEST_QUERY => {
                self.edit(|query| query.push(c));
            }
            _ => {}
        }
        None
    }

    fn edit(&mut self, change: impl FnOnce(&mut String)) {
        change(&mut self.query);
        self.tasks.filter(&self.query);
        self.selected = 0;
    }

    fn move_by(&mut self, rows: isize) {
        let last = self.tasks.shown().len().saturating_sub(1);
        self.selected = self.selected.saturating_add_signed(rows).min(last);
    }

    /// Marks those of the shown tasks in `places` that can be discarded, or unmarks them if all are
    /// marked.
    fn mark(&mut self, places: std::ops::Range<usize>) {
        let rows = self.tasks.shown().take(places.end).skip(places.start);
        let rows = rows.filter(|row| row.folder == Folder::Present && !row.state.is_closed());
        let are_marked = rows.clone().all(|row| self.marked.contains_key(&key_of(row)));
        for row in rows {
            match are_marked {
                true => self.marked.remove(&key_of(row)),
                false => self.marked.insert(key_of(row), row.clone()),
            };
        }
    }
}

fn is_leaving(key: KeyEvent) -> bool {
    key.code == KeyCode::Esc
        || key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL)
}
