//! What a script's exit code proves about each of its stages.

use super::script::{Body, Separator, Stage};
use super::words::{Word, after_first, first, listed};

#[derive(Clone, Copy, Default)]
pub struct Proof {
    /// The script's success means that the stage ran and succeeded.
    pub success: bool,
    /// The script's failure means that the stage failed.
    pub failure: bool,
}

impl Proof {
    pub const FULL: Self = Self { success: true, failure: true };

    pub fn and(self, other: Self) -> Self {
        Self { success: self.success && other.success, failure: self.failure && other.failure }
    }
}

#[derive(Clone, Copy, Default)]
pub struct ShellOptions {
    errexit: bool,
    pipefail: bool,
}

impl ShellOptions {
    /// Applies the arguments of `set`, or a shell's own options.
    pub fn set(&mut self, arguments: &[Word]) {
        let mut on = true;
        for Word { text, .. } in arguments {
            match text.as_str() {
                "pipefail" => self.pipefail = on,
                "errexit" => self.errexit = on,
                flags if flags.starts_with(['-', '+']) && !flags.starts_with("--") => {
                    on = flags.starts_with('-');
                    if flags.contains('e') {
                        self.errexit = on;
                    }
                }
                _ => {}
            }
        }
    }
}

/// For each stage, what the exit code proves and the options that scripts inside it inherit.
pub fn proofs(script: &[Stage], mut options: ShellOptions) -> Vec<(Proof, ShellOptions)> {
    let mut found = Vec::new();
    // The stages whose failure could be the script's.
    let mut suspects = Vec::new();
    let mut may_have_left = false;
    for list in
        script.split_inclusive(|s| matches!(s.separator, Separator::Then | Separator::Background))
    {
        let waited = list.last().is_some_and(|stage| stage.separator != Separator::Background);
        let is_last = found.len() + list.len() == script.len();
        let exits_on_failure =
            matches!(list, [.., before, last] if before.separator == Separator::Or && fails(last));
        // Most uses of `||` hide a failure, but a closing `|| exit 1` passes it on.
        let guarded = if exits_on_failure { list.len() - 2 } else { list.len() };
        let last_or = list[..guarded].iter().rposition(|stage| stage.separator == Separator::Or);
        let start = found.len();
        let mut after_or = false;
        for pipeline in list.split_inclusive(|stage| stage.separator != Separator::Pipe) {
            let end = found.len() - start + pipeline.len();
            let ends_script = is_last || exits_on_failure || (options.errexit && end == list.len());
            let counts = waited && ends_script && last_or.is_none_or(|or| or + 1 < end);
            let negated = pipeline.iter().any(|stage| stage.negated);
            let inherited =
                ShellOptions { errexit: options.errexit && end == list.len(), ..options };
            for stage in pipeline {
                let counts = counts && (options.pipefail || stage.separator != Separator::Pipe);
                if counts && (negated || !is_never_the_cause(stage, pipeline.len() > 1)) {
                    suspects.push(found.len());
                }
                let decides = counts && !negated;
                let success = decides && !after_or && !may_have_left;
                found.push((Proof { success, failure: decides }, inherited));
                may_have_left |=
                    first(words(stage)) == "exit" && !fails(stage) && !exits_on_failure;
                if first(words(stage)) == "set" {
                    options.set(after_first(words(stage)));
                }
            }
            after_or = pipeline.last().is_some_and(|stage| stage.separator == Separator::Or);
        }
    }
    for (index, (proof, _)) in found.iter_mut().enumerate() {
        proof.failure &= suspects == [index];
    }
    found
}

fn words(stage: &Stage) -> &[Word] {
    if let Body::Simple(words) = &stage.body { words } else { &[] }
}

/// Whether the stage ends the script with a failure, when it runs after one.
fn fails(stage: &Stage) -> bool {
    match &stage.body {
        Body::Simple(words) => first(words) == "exit" && first(after_first(words)) != "0",
        // Inside braces a bare `exit` has the status of the command before it.
        Body::Braces(script) => script.last().is_some_and(|last| {
            fails(last) && first(after_first(words(last))).parse::<u8>().is_ok()
        }),
        _ => false,
    }
}

/// Whether the stage only sets things up or passes text on, and so is not what failed.
fn is_never_the_cause(stage: &Stage, piped: bool) -> bool {
    let program = first(words(stage));
    matches!(stage.body, Body::Empty)
        || fails(stage)
        || listed("cd pushd popd set mkdir echo printf true :", program)
        || (listed("source .", program) && first(after_first(words(stage))).ends_with("activate"))
        || (piped && listed("tee tail cat", program))
}
