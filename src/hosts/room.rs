//! How much text a host passes to its model by one road, before it cuts.

/// The road carries up to `parts` texts side by side, each of up to `bytes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    pub bytes: usize,
    pub parts: usize,
    /// The lines of each text.
    pub lines: usize,
}

impl Room {
    pub const UNLIMITED: Self = Self::of(usize::MAX);
    /// What every host passes on of a command's output. Claude Code takes the fewest bytes, 30,000,
    /// and OpenCode and Gemini CLI stop at 2,000 lines.
    pub const COMMAND_OUTPUT: Self = Self { lines: 1_900, ..Self::of(28_000) };

    pub const fn of(bytes: usize) -> Self {
        Self { bytes, parts: 1, lines: usize::MAX }
    }

    /// Whether `text` fits in one part.
    pub fn holds(self, text: &str) -> bool {
        text.len() <= self.bytes && text.lines().count() <= self.lines
    }
}
