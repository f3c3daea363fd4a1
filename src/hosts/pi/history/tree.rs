//! The shape of a whole session. It is read only where an entry does not follow the one before it.

use std::collections::HashMap;
use std::path::Path;

use super::Entry;
use crate::hosts::history::jsonl::{self, Broken, RecordReader};
use crate::model::event::Cursor;
use crate::model::text::Text;

#[derive(Default)]
pub struct Tree {
    /// In the order of the file, so a parent comes before its children.
    nodes: Vec<Node>,
    by_id: HashMap<String, usize>,
    prompts: u32,
}

struct Node {
    parent: Option<usize>,
    words: Option<Words>,
}

#[derive(Clone)]
pub enum Words {
    /// `number` counts all of the file's prompts, from 1.
    Prompt {
        number: u32,
        text: Text,
    },
    Reply(Text),
}

impl Tree {
    pub fn read(path: &Path) -> Self {
        let mut tree = Self::default();
        // What cannot be read leaves the tree without some entries, and then nothing is taken back.
        jsonl::read(path, &Cursor::default(), &mut tree).ok();
        tree
    }

    /// What is left behind and what is taken up again, each in order, when `entry` comes after
    /// `leaf`.
    pub fn move_between(&self, leaf: &str, entry: &str) -> Option<[Vec<Words>; 2]> {
        let mut ends = [Some(*self.by_id.get(leaf)?), self.nodes[*self.by_id.get(entry)?].parent];
        let mut passed = [Vec::new(), Vec::new()];
        while ends[0] != ends[1] {
            let later = usize::from(ends[1] > ends[0]);
            let node = &self.nodes[ends[later]?];
            passed[later].extend(node.words.clone());
            ends[later] = node.parent;
        }
        passed.iter_mut().for_each(|words| words.reverse());
        Some(passed)
    }
}

impl RecordReader for &mut Tree {
    type Memory = ();

    fn recall(&mut self, (): ()) {}

    fn record(&mut self, line: &[u8]) -> Result<(), Broken> {
        let entry: Entry = serde_json::from_slice(line).or(Err(Broken))?;
        let message = &entry.message;
        let words = if message.role.text() == "user" {
            self.prompts += 1;
            Some(Words::Prompt { number: self.prompts, text: Text::user(&message.words()) })
        } else {
            message.is_reply().then(|| Words::Reply(Text::long(&message.words())))
        };
        // A parent whose line is damaged is taken to have followed the entry before it.
        let previous = self.nodes.len().checked_sub(1);
        let parent =
            entry.parent_id.string().and_then(|id| self.by_id.get(&id).copied().or(previous));
        self.by_id.insert(entry.id.text().into_owned(), self.nodes.len());
        self.nodes.push(Node { parent, words });
        Ok(())
    }

    fn finish(self) {}
}
