//! Writing sections within a measure of room.

use crate::model::text::{cut_middle, quoted};

/// How much each part of the brief, the user's words apart, may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Room {
    /// Items in a list, paths in a line, and bytes of an item and of a long text.
    pub items: usize,
    pub paths: usize,
    pub item: usize,
    pub long: usize,
}

impl Room {
    /// From generous to least.
    pub const ALL: [Room; 5] = [
        Room { items: 12, paths: 40, item: 600, long: 3000 },
        Room { items: 8, paths: 25, item: 450, long: 1500 },
        Room { items: 5, paths: 16, item: 320, long: 700 },
        Room { items: 3, paths: 8, item: 200, long: 300 },
        Room { items: 1, paths: 2, item: 70, long: 70 },
    ];

    pub fn is_tight(self) -> bool {
        self.items <= 5
    }

    pub fn is_least(self) -> bool {
        self.items == 1
    }
}

pub(super) struct Page {
    pub room: Room,
    /// The command that shows what was cut.
    more: String,
    text: String,
    /// Written only if a line follows.
    heading: Option<&'static str>,
}

impl Page {
    pub fn new(room: Room, more: String) -> Self {
        Self { room, more, text: String::new(), heading: None }
    }

    pub fn section(&mut self, heading: &'static str) {
        self.heading = Some(heading);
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
    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        self.list_from(&self.more.clone(), items);
    }

    /// As [`list`](Self::list), where `command` shows the rest.
    pub fn list_from(&mut self, command: &str, items: impl IntoIterator<Item = String>) {
        let mut items = items.into_iter();
        items.by_ref().take(self.room.items).for_each(|item| self.item(item));
        match items.count() {
            0 => {}
            rest => self.item(format!("and {rest} more: `{command}`")),
        }
    }

    /// One item that names `paths`, if there are any.
    pub fn paths<'a>(&mut self, lead: &str, paths: impl IntoIterator<Item = &'a str>) {
        let mut paths = paths.into_iter();
        let limit = self.room.item.min(160);
        let named: Vec<_> =
            paths.by_ref().take(self.room.paths).map(|path| quote(path, limit)).collect();
        match (&named[..], paths.count()) {
            ([], _) => {}
            (_, 0) => self.item(format!("{lead}: {}", named.join(", "))),
            (_, rest) => {
                self.item(format!("{lead}: {} and {rest} more (`{}`)", named.join(", "), self.more))
            }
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
