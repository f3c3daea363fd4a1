//! Parses bash into a flat list of stages, within fixed bounds on time and memory.
//!
//! The grammar attaches a redirection to the whole list before it, where the shell attaches it to
//! the last command. Laying the tree out in source order puts that right.

mod grammar;

use tree_sitter::Node;

use self::grammar::{Parsed, children};
use super::script::{Body, Redirect, Script, Separator, Stage};
use super::words::{Word, listed};

const MAX_BYTES: usize = 512 * 1024;
const MAX_DEPTH: usize = 16;
/// The most stages and words in a command and all the scripts inside it.
const MAX_PIECES: usize = 4096;

/// Parses a command and the scripts inside it, which all count against the same limits.
#[derive(Default)]
pub struct BashParser {
    bytes: usize,
    pieces: usize,
    progress_reports: usize,
    /// Some of the text was malformed or past a limit, and is left out.
    pub incomplete: bool,
}

impl BashParser {
    pub fn parse(&mut self, text: &str, depth: usize) -> Script {
        let room = MAX_BYTES - self.bytes;
        let mut text = text;
        if text.len() > room {
            self.incomplete = true;
            let start = &text[..text.floor_char_boundary(room)];
            text = &start[..start.rfind('\n').map_or(0, |end| end + 1)];
        }
        self.bytes += text.len();
        let Some(Parsed { tree, whole }) = grammar::parse(text, &mut self.progress_reports) else {
            self.incomplete = true;
            return Script::new();
        };
        self.incomplete |= !whole;
        self.script(vec![tree.root_node()], text, depth)
    }

    /// Counts one stage or word, and says whether it is within the limit.
    fn count_piece(&mut self) -> bool {
        self.pieces += 1;
        self.incomplete |= self.pieces > MAX_PIECES;
        self.pieces <= MAX_PIECES
    }

    fn script(&mut self, mut pending: Vec<Node>, source: &str, depth: usize) -> Script {
        let mut script = Script::new();
        if depth > MAX_DEPTH {
            self.incomplete = true;
            return script;
        }
        let mut negated = false;
        pending.reverse();
        while let Some(node) = pending.pop() {
            match (node.kind(), script.last_mut()) {
                ("&&", Some(last)) => last.separator = Separator::And,
                ("||", Some(last)) => last.separator = Separator::Or,
                ("|" | "|&", Some(last)) => last.separator = Separator::Pipe,
                ("&", Some(last)) => last.separator = Separator::Background,
                ("!", _) => negated = true,
                ("comment", _) => {}
                _ if !node.is_named() => {}
                _ if !self.count_piece() => break,
                ("ERROR", _) => {
                    // What follows an error may be quoted text that was taken for commands.
                    let sound =
                        "command list pipeline redirected_statement file_redirect && || | ;";
                    pending = children(node);
                    let end = pending.iter().position(|child| !listed(sound, child.kind()));
                    pending.truncate(end.unwrap_or(pending.len()));
                    pending.reverse();
                }
                ("file_redirect" | "herestring_redirect", Some(last)) => {
                    self.redirect(node, last, source, depth);
                }
                // `grammar` hides here-documents, except one with no plain closing line, as this
                // is.
                ("heredoc_redirect", _) => {
                    self.incomplete = true;
                    pending = children(node);
                    pending.retain(|child| child.kind() == "file_redirect");
                }
                (
                    "program"
                    | "list"
                    | "pipeline"
                    | "redirected_statement"
                    | "negated_command"
                    | "do_group"
                    | "elif_clause"
                    | "else_clause"
                    | "case_item",
                    _,
                ) => {
                    if node.kind() == "redirected_statement"
                        && node.child_by_field_name("body").is_none()
                    {
                        script.push(Stage::default());
                    }
                    pending.extend(children(node).iter().rev());
                }
                _ => {
                    let stage = self.stage(node, source, depth);
                    script.push(Stage { negated: std::mem::take(&mut negated), ..stage });
                }
            }
        }
        script
    }

    fn stage(&mut self, node: Node, source: &str, depth: usize) -> Stage {
        let mut stage = Stage::default();
        let arithmetic = node.child(0).is_some_and(|opening| opening.kind() == "((");
        let mut inner = || self.script(children(node), source, depth + 1);
        match node.kind() {
            "subshell" => stage.body = Body::Subshell(inner()),
            "compound_statement" if !arithmetic => stage.body = Body::Braces(inner()),
            "if_statement"
            | "while_statement"
            | "for_statement"
            | "c_style_for_statement"
            | "case_statement"
            | "function_definition" => stage.body = Body::Branches(inner()),
            "command" => {
                stage.body = Body::Simple(Vec::new());
                for child in children(node) {
                    match child.kind() {
                        "file_redirect" | "herestring_redirect" => {
                            self.redirect(child, &mut stage, source, depth);
                        }
                        // As in `time (make)`.
                        "subshell" => stage.body = self.stage(child, source, depth + 1).body,
                        "ERROR" => break,
                        _ => self.argument(child, &mut stage, source, depth),
                    }
                }
            }
            kind => {
                if kind == "test_command" || arithmetic {
                    stage.body = Body::Condition;
                }
                self.expand(node, &mut stage, source, depth);
            }
        }
        stage
    }

    fn argument(&mut self, node: Node, stage: &mut Stage, source: &str, depth: usize) {
        if self.count_piece() {
            let word = self.word(node, stage, source, depth);
            if let Body::Simple(words) = &mut stage.body {
                words.push(word);
            }
        }
    }

    fn redirect(&mut self, node: Node, stage: &mut Stage, source: &str, depth: usize) {
        let (mut descriptor, mut operator, mut file) = (None, "", None);
        for child in children(node) {
            match child.kind() {
                "file_descriptor" => descriptor = source.get(child.byte_range()),
                "ERROR" => return,
                "<" if source
                    .get(child.start_byte()..)
                    .is_some_and(|rest| rest.starts_with("<<")) =>
                {
                    operator = "<<"
                }
                kind if !child.is_named() => operator = kind,
                // The grammar takes the arguments that follow a redirection for more files.
                _ if file.is_some() || operator.ends_with('-') => {
                    self.argument(child, stage, source, depth);
                }
                _ => file = Some(self.word(child, stage, source, depth)),
            }
        }
        let Some(file) = file else { return };
        let stdout = descriptor.is_none_or(|number| number == "1");
        stage.redirects.push(match operator {
            "<<" | "<<<" => Redirect::Supplied,
            "<" => Redirect::Input(file),
            "<&" => return,
            ">&" if file.text == "-" || file.text.parse::<u32>().is_ok() => return,
            _ => Redirect::Output { file, stdout, append: operator.ends_with(">>") },
        });
    }

    fn word(&mut self, node: Node, stage: &mut Stage, source: &str, depth: usize) -> Word {
        let raw = source.get(node.byte_range()).unwrap_or_default();
        let expands = self.expand(node, stage, source, depth);
        match shlex::split(raw).as_deref_mut() {
            Some([text]) if let Some(here) = under_working_folder(raw, text) => here,
            Some([text]) => {
                let known = !expands && !raw.starts_with('~') && !node.has_error();
                Word { raw: raw.into(), text: std::mem::take(text), known }
            }
            _ => Word { known: false, ..Word::plain(raw) },
        }
    }

    /// Collects the substitutions under `node`, and says whether the shell expands any of it.
    fn expand(&mut self, node: Node, stage: &mut Stage, source: &str, depth: usize) -> bool {
        let mut expands = false;
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            match node.kind() {
                "command_substitution" | "process_substitution" => {
                    expands = true;
                    stage.substitutions.push(self.script(children(node), source, depth + 1));
                    continue;
                }
                "word" => expands |= has_pattern(source.get(node.byte_range()).unwrap_or_default()),
                "simple_expansion"
                | "expansion"
                | "arithmetic_expansion"
                | "brace_expression"
                | "ansi_c_string"
                | "translated_string" => expands = true,
                _ => {}
            }
            pending.extend(children(node).iter().rev());
        }
        expands
    }
}

/// Reads `$PWD/name` as `./name`, since that expansion is known.
fn under_working_folder(raw: &str, text: &str) -> Option<Word> {
    let rest = ["$PWD/", "${PWD}/", "$(pwd)/"].iter().find_map(|lead| text.strip_prefix(lead))?;
    let is_plain = !raw.contains(['\'', '\\']) && !rest.contains(['$', '`']) && !has_pattern(rest);
    is_plain.then(|| Word { raw: raw.into(), text: format!("./{rest}"), known: true })
}

/// Whether unquoted text holds a glob or braces.
fn has_pattern(text: &str) -> bool {
    let mut escaped = false;
    text.chars().any(|c| {
        let special = !escaped && matches!(c, '*' | '?' | '[' | '{');
        escaped = !escaped && c == '\\';
        special
    })
}
