//! A parsed command: the form that bash and PowerShell are both reduced to.

use super::words::Word;

pub type Script = Vec<Stage>;

/// One command of a list or a pipeline.
#[derive(Default)]
pub struct Stage {
    pub body: Body,
    pub redirects: Vec<Redirect>,
    /// The scripts of its `$(…)` and `<(…)`.
    pub substitutions: Vec<Script>,
    pub negated: bool,
    /// What stands between this stage and the next.
    pub separator: Separator,
}

#[derive(Default)]
pub enum Body {
    /// A program and its arguments, after any assignments.
    Simple(Vec<Word>),
    Braces(Script),
    Subshell(Script),
    /// A condition, loop or function: its parts may run any number of times.
    Branches(Script),
    /// `[ … ]` or arithmetic.
    Condition,
    /// Only assignments or redirections.
    #[default]
    Empty,
}

/// What follows a stage: `;` or a line end, `&&`, `||`, `|` or `&`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Separator {
    #[default]
    Then,
    And,
    Or,
    Pipe,
    Background,
}

pub enum Redirect {
    Input(Word),
    /// A here-document or here-string.
    Supplied,
    Output {
        file: Word,
        stdout: bool,
        append: bool,
    },
}
