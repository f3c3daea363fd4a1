//! Writing sections within a measure of room.

use crate::model::finding::digest;
use crate::model::id::TaskId;
use crate::model::text::{cut_middle, quoted};

/// How much each part of the brief, apart from what was said, may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Room {
    /// Items in a list, and in one that matters less.
    pub items: usize,
    pub few: usize,
    /// Paths in a line, and bytes of an item and of a long text.
    pub paths: usize,
    pub item: usize,
    pub long: usize,
}

impl Room {
    /// From generous to least.
    pub const ALL: [Room; 5] = [
        Room { items: 12, few: 5, paths: 40, item: 600, long: 3000 },
        Room { items: 8, few: 3, paths: 25, item: 600, long: 2000 },
        Room { items: 5, few: 1, paths: 16, item: 320, long: 1000 },
        Room { items: 3, few: 1, paths: 8, item: 200, long: 300 },
        Room { items: 1, few: 1, paths: 2, item: 70, long: 70 },
    ];

    /// Bytes of the latest error, which gives way late.
    pub fn error(self) -> usize {
        self.item * 2
    }

    pub fn is_tight(self) -> bool {
        self.items <= 5
    }

    pub fn is_least(self) -> bool {
        self.items == 1
    }
}

/// Where the rest of a list can be seen.
#[derive(Clone, Copy)]
pub(super) enum Rest {
    Log,
    /// What differs in the live tree.
    Drift,
    StateFiles,
    /// It may come from the record or from the state files.
    Either,
}

pub(super) struct Page<'a> {
    pub room: Room,
    /// How the agent's shell runs us.
    command: &'a str,
    task: &'a TaskId,
    text: String,
    /// Written only if a line follows.
    heading: Option<&'static str>,
}

impl<'a> Page<'a> {
    pub fn new(room: Room, command: &'a str, task: &'a TaskId) -> Self {
        Self { room, command, task, text: String::new(), heading: None }
    }

    pub fn section(&mut self, heading: &'static str) {
        self.heading = Some(heading);
    }

    /// As [`section`](Self::section), unless that is the section being written.
    pub fn continue_in(&mut self, heading: &'static str) {
        let is_open = self.text.rsplit("\n## ").next().is_some_and(|it| it.starts_with(heading));
        self.heading = (!is_open).then_some(heading);
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        if let Some(heading) = self.heading.take() {
            self.text.extend(["\n## ", heading, "\n"]);
        }
        self.text.extend([line.as_ref(), "\n"]);
    }

    pub fn item(&mut self, item: impl AsRef<str>) {
        self.line(format!("- {}", item.as_ref()));
    }

    /// The first of `items` that there is room for, and a count of the rest.
    pub fn list(&mut self, rest: Rest, items: impl IntoIterator<Item = String>) {
        self.list_of(self.room.items, rest, items);
    }

    pub fn list_of(&mut self, most: usize, rest: Rest, items: impl IntoIterator<Item = String>) {
        let mut items = items.into_iter();
        items.by_ref().take(most).for_each(|item| self.item(item));
        match (items.next(), items.count()) {
            // It takes little more room than its count would.
            (Some(last), 0) if last.len() <= 2 * self.more(1, rest).len() => self.item(last),
            (Some(_), others) => self.item(self.more(others + 1, rest)),
            (None, _) => {}
        }
    }

    /// One item that names `paths`, if there are any.
    pub fn paths<'p>(&mut self, lead: &str, rest: Rest, paths: impl IntoIterator<Item = &'p str>) {
        let limit = self.room.item.min(160);
        let quoted = paths.into_iter().map(|path| quote(path, limit));
        self.row(&format!("{lead}:"), self.room.paths, rest, quoted);
    }

    /// One item that holds the first `most` of `cells`, if there are any.
    pub fn row(
        &mut self,
        lead: &str,
        most: usize,
        rest: Rest,
        cells: impl Iterator<Item = String>,
    ) {
        let mut cells = cells.fuse();
        let shown = cells.by_ref().take(most).collect::<Vec<_>>().join(", ");
        match cells.count() {
            0 if shown.is_empty() => {}
            0 => self.item(format!("{lead} {shown}")),
            count => self.item(format!("{lead} {shown} {}", self.more(count, rest))),
        }
    }

    /// Says where the whole of a text is, if any so far has been shortened.
    pub fn explain_gaps(&mut self, rest: Rest) {
        if self.text.contains("[…") {
            self.item(format!("Text with […] in it was shortened; more is {}.", self.place(rest)));
        }
    }

    fn more(&self, count: usize, rest: Rest) -> String {
        format!("and {count} more {}", self.place(rest))
    }

    fn place(&self, rest: Rest) -> String {
        let Self { command, task, .. } = self;
        match rest {
            Rest::Log => format!("in `{command} log {task}`"),
            Rest::Drift => format!("in `{command} show {task} --json`"),
            Rest::StateFiles => "in the state files".to_owned(),
            Rest::Either => format!("{} or the state files", self.place(Rest::Log)),
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// `text` quoted in about `limit` bytes, escapes included.
pub(super) fn quote(text: &str, limit: usize) -> String {
    let once = quoted(&cut_middle(text, limit));
    if once.len() <= limit + limit / 8 + 2 {
        return once;
    }
    let shorter = text.len().min(limit) * limit / once.len();
    quoted(&cut_middle(text, shorter))
}

/// As [`quote`], but what gives way is the sentences that say least.
pub(super) fn quote_prose(text: &str, limit: usize) -> String {
    quote(&digest(text, limit), limit)
}
