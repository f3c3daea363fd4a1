//! What one run of one program does: what it prints, and which files it changes.

use super::words::Word;
use super::{Effect, WriteKind};

pub struct Action {
    pub effect: Effect,
    /// It may change files besides those in `changes`.
    pub opaque: bool,
    /// See [`Traits`](super::Traits).
    pub brings_in: bool,
    pub hides_source: bool,
    pub discards: bool,
    pub output: Output,
    pub changes: Vec<Change>,
}

/// What a program prints.
pub enum Output {
    /// Text that the agent wrote or picked.
    Supplied,
    /// These files, or its input when there are none.
    Shows(Vec<Word>),
    /// Its own text, with content from these files.
    Quotes(Vec<Word>),
    /// Text that the program works out.
    Computed,
}

pub struct Change {
    pub file: Word,
    pub kind: WriteKind,
    pub content: Content,
}

/// Where a changed file's content comes from.
#[derive(Clone)]
pub enum Content {
    /// From the program itself or its arguments.
    Own,
    /// From the program's standard input.
    Input,
    Copies(Vec<Word>),
}

impl Action {
    pub fn look() -> Self {
        Self {
            effect: Effect::Look,
            opaque: false,
            brings_in: false,
            hides_source: false,
            discards: false,
            output: Output::Computed,
            changes: Vec::new(),
        }
    }

    /// A step that changes no working file beyond those it names.
    pub fn step() -> Self {
        Self { effect: Effect::Step, ..Self::look() }
    }

    pub fn unknown() -> Self {
        Self { opaque: true, ..Self::step() }
    }

    pub fn look_if(only_looks: bool, otherwise: Self) -> Self {
        if only_looks { Self::look() } else { otherwise }
    }

    pub fn shows(files: &[Word]) -> Self {
        Self { output: Output::Shows(files.to_vec()), ..Self::look() }
    }

    pub fn opaque_if(self, opaque: bool) -> Self {
        if opaque { Self { effect: Effect::Step, opaque, ..self } } else { self }
    }

    pub fn change<'a>(self, files: impl IntoIterator<Item = &'a Word>, kind: WriteKind) -> Self {
        self.fill(files, kind, &Content::Own)
    }

    /// As [`change`](Self::change), for files whose content comes from `content`.
    pub fn fill<'a>(
        mut self,
        files: impl IntoIterator<Item = &'a Word>,
        kind: WriteKind,
        content: &Content,
    ) -> Self {
        let files = files.into_iter().filter(|file| file.text != "-");
        self.changes.extend(files.map(|file| Change {
            file: file.clone(),
            kind,
            content: content.clone(),
        }));
        self
    }
}
