//! A section of facts, kept under a ceiling by shortening its longest lists.

use super::quoting::block_within;

/// Room for "and 12345 more" at the end of a list.
const COUNT_BYTES: usize = 20;
/// No section has room for more items of one list.
const MOST_ITEMS: usize = 400;

pub(super) struct Section {
    heading: &'static str,
    /// In bytes.
    ceiling: usize,
    /// Where to find what does not fit.
    place: String,
    lists: Vec<List>,
}

struct List {
    /// A row has its items on one line, after this.
    row_lead: Option<String>,
    items: Vec<String>,
    total: usize,
    shown: usize,
    bytes: usize,
}

impl Section {
    pub fn new(heading: &'static str, ceiling: usize, place: String) -> Self {
        Self { heading, ceiling, place, lists: Vec::new() }
    }

    pub fn item(&mut self, item: impl Into<String>) {
        self.list([item.into()]);
    }

    /// Adds a list whose end may be cut, so the most useful item should come first.
    pub fn list(&mut self, items: impl IntoIterator<Item = String>) {
        self.add(None, MOST_ITEMS, items.into_iter());
    }

    /// One line that holds up to `most` of `cells`, if there are any.
    pub fn row(&mut self, lead: &str, most: usize, cells: impl IntoIterator<Item = String>) {
        self.add(Some(lead.to_owned()), most, cells.into_iter());
    }

    /// An item that is `lead` and then `text` as a block quote, which leaves room for other items.
    pub fn quoting(&self, lead: &str, text: &str) -> String {
        let quote = block_within(text, self.ceiling * 2 / 5, &self.place);
        format!("{lead}:\n{}", quote.trim_end())
    }

    pub fn quote(&mut self, lead: &str, text: &str) {
        self.item(self.quoting(lead, text));
    }

    fn add(
        &mut self,
        row_lead: Option<String>,
        most: usize,
        mut items: impl Iterator<Item = String>,
    ) {
        let first: Vec<_> = items.by_ref().take(most).collect();
        let total = first.len() + items.count();
        if total > 0 {
            self.lists.push(List { row_lead, items: first, total, shown: 0, bytes: 0 });
        }
    }

    /// The section's text, which is empty if it has no items.
    pub fn finish(mut self) -> String {
        if self.lists.is_empty() {
            return String::new();
        }
        let mut text = format!("\n## {}\n", self.heading);
        let closing = format!("- The rest: {}\n", self.place);
        let mut left = self.ceiling.saturating_sub(text.len() + closing.len());
        // The list that has had the least room takes the next item, so that none crowds out another.
        while let Some(list) = self
            .lists
            .iter_mut()
            .filter(|list| list.next_bytes().is_some_and(|bytes| bytes <= left))
            .min_by_key(|list| list.bytes)
        {
            let bytes = list.next_bytes().unwrap_or_default();
            (left, list.bytes, list.shown) = (left - bytes, list.bytes + bytes, list.shown + 1);
        }
        text.extend(self.lists.iter().filter(|list| list.shown > 0).map(List::text));
        if self.lists.iter().any(|list| list.shown < list.total) {
            text += &closing;
        }
        text
    }
}

impl List {
    fn next_bytes(&self) -> Option<usize> {
        let count = if self.total > 1 { COUNT_BYTES } else { 0 };
        let opening = self.row_lead.as_ref().map_or(0, |lead| lead.len() + 2) + count;
        Some(self.items.get(self.shown)?.len() + 3 + if self.shown == 0 { opening } else { 0 })
    }

    fn text(&self) -> String {
        let more =
            (self.shown < self.total).then(|| format!("and {} more", self.total - self.shown));
        let items: Vec<_> =
            self.items[..self.shown].iter().chain(&more).map(String::as_str).collect();
        match &self.row_lead {
            Some(lead) => format!("- {lead}: {}\n", items.join(", ")),
            None => format!("- {}\n", items.join("\n- ")),
        }
    }
}
