//! How much text a host passes to its model in one hook's reply or one tool's result, before it
//! cuts.

/// The host takes up to `parts` texts side by side, each of up to `bytes` and `lines`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    pub bytes: usize,
    pub parts: usize,
    pub lines: usize,
}

impl Capacity {
    pub const UNLIMITED: Self = Self::of(usize::MAX);
    /// What every host passes on of a command's output. Copilot CLI takes the fewest bytes, 20 KiB,
    /// and OpenCode and Gemini CLI stop at 2,000 lines.
    pub const COMMAND_OUTPUT: Self = Self { lines: 1_900, ..Self::of(20_000) };

    pub const fn of(bytes: usize) -> Self {
        Self { bytes, parts: 1, lines: usize::MAX }
    }

    /// Whether `text` fits in one part.
    pub fn holds(self, text: &str) -> bool {
        text.len() <= self.bytes && text.lines().count() <= self.lines
    }
}
