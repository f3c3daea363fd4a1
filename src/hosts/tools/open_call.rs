//! What a transcript's reader keeps of a call until it meets the result. That is stored between
//! reads, so it holds no unmasked text.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{CallEnd, Tools, question};
use crate::hosts::json::Field;
use crate::hosts::{Report, Tool};
use crate::model::event::Event;
use crate::model::text::Text;

/// What decides how a result is read.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Command,
    BackgroundCommand,
    /// Only its result shows what it did.
    Unlisted,
    Listed,
}

impl Kind {
    pub fn of(tool: &Tool) -> Self {
        match tool {
            Tool::Shell { background: false, .. } => Self::Command,
            Tool::Shell { .. } => Self::BackgroundCommand,
            Tool::Other { .. } => Self::Unlisted,
            _ => Self::Listed,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct OpenCall {
    pub kind: Kind,
    /// Those that it puts to the user.
    pub questions: Vec<Text>,
    effect: Option<Event>,
}

impl Tools {
    /// The [call](Self::call), and what to keep of it.
    pub fn open(&self, name: &str, input: Field, cwd: &Path) -> (Tool, OpenCall) {
        let tool = self.call(name, input, cwd);
        let questions = question::asked_by(&tool, input);
        let open = OpenCall { kind: Kind::of(&tool), questions, effect: self.effect(name, input) };
        (tool, open)
    }
}

impl OpenCall {
    /// The result of the call `id`, and then what its success means for the record.
    pub fn close(self, id: String, end: CallEnd) -> Vec<Report> {
        end.with_effect(id, None, self.effect)
    }
}
