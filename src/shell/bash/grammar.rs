//! Runs the bash grammar within fixed bounds, and works around its faults.
//!
//! The parser sees a copy of the command with the same offsets. Words are read from the original.

use std::ops::{ControlFlow, Range};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::shell::words::listed;

/// The parser reports progress once per hundred steps, and is stopped after this many reports.
const MAX_REPORTS: usize = 500;
/// Each `<<` that opens no here-document costs a pass over the text, so only this many are tried.
const MAX_FALSE_OPENINGS: usize = 8;
const MAX_PASSES: usize = 3;
/// The nodes whose parts are all on one line.
const ONE_LINE: &str = "command file_redirect redirected_statement declaration_command
    unset_command variable_assignments";

pub struct Parsed {
    pub tree: Tree,
    /// The tree tells the whole of what the command does.
    pub whole: bool,
}

/// `reports` counts the parser's work over a command and the scripts inside it.
pub fn parse(text: &str, reports: &mut usize) -> Option<Parsed> {
    // The scanner passes characters to C's `isdigit`, which is only safe for ASCII.
    let mut copy: Vec<u8> = text.bytes().map(|b| if b.is_ascii() { b } else { b'x' }).collect();
    // The grammar ends a here-document at any line that begins like its delimiter, and refuses
    // `<<EOF 2>&1 | tail`. So in the copy each opening becomes `<___`, and each body is blank.
    let documents = here_documents(text);
    for document in &documents {
        copy[document.opening.start + 1..document.opening.end].fill(b'_');
        copy[document.body.clone()].fill(b' ');
    }
    for _ in 0..MAX_PASSES {
        let tree = bounded_parse(&copy, reports)?;
        let root = tree.root_node();
        if !(text.contains('\n') && restore_line_ends(root, &mut copy)) {
            let whole = !root.has_error() && documents.iter().all(|it| it.is_inert(root, text));
            return Some(Parsed { tree, whole });
        }
    }
    None
}

pub fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

fn bounded_parse(text: &[u8], reports: &mut usize) -> Option<Tree> {
    const CHUNK: usize = 256;
    // The scanner may reread a line for each token, so the amount that it may read is limited.
    let mut chunks_left = 16 * text.len() / CHUNK + 8192;
    let mut input = |at: usize, _| {
        chunks_left = chunks_left.saturating_sub(1);
        let rest = text.get(at..).filter(|_| chunks_left > 0).unwrap_or_default();
        &rest[..rest.len().min(CHUNK)]
    };
    let mut progress = |_: &ParseState| {
        *reports += 1;
        if *reports > MAX_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree = parser.parse_with_options(&mut input, None, Some(options))?;
    (chunks_left > 0).then_some(tree)
}

/// After a long pipeline the grammar may take the next lines for more arguments. Puts `;` at each
/// line end that it passed over, and says whether there was any.
fn restore_line_ends(root: Node, copy: &mut [u8]) -> bool {
    let mut restored = false;
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let parts = children(node);
        if listed(ONE_LINE, node.kind()) {
            let words: Vec<&Node> = parts.iter().filter(|part| part.kind() != "comment").collect();
            for pair in words.windows(2) {
                // A word that opens with a backslash takes the line end before it for its own.
                let Some(gap) = copy.get_mut(pair[0].end_byte()..=pair[1].start_byte()) else {
                    continue;
                };
                let ends_line = |&at: &usize| {
                    gap[at] == b'\n' && !gap[..at].ends_with(b"\\") && !gap[..at].ends_with(b"\\\r")
                };
                if let Some(at) = (0..gap.len()).find(ends_line) {
                    gap[..at].fill(b' ');
                    gap[at] = b';';
                    restored = true;
                }
            }
        }
        pending.extend(parts);
    }
    restored
}

struct HereDocument {
    /// From `<<` to the end of the delimiter.
    opening: Range<usize>,
    /// With the closing delimiter.
    body: Range<usize>,
    quoted: bool,
}

impl HereDocument {
    fn at(text: &str, start: usize) -> Option<Self> {
        let after = &text[start + 2..];
        let indent: &[char] = if after.starts_with('-') { &['\t'] } else { &[] };
        let word = after.strip_prefix('-').unwrap_or(after).trim_start_matches([' ', '\t']);
        let length = word.find(|c: char| c.is_whitespace() || ";&|<>()".contains(c))?;
        let delimiter = word[..length].replace(['\'', '"', '\\'], "");
        let opening = start..text.len() - word.len() + length;
        let mut at = opening.end;
        let mut body_start = None;
        for line in text[at..].split_inclusive('\n').filter(|_| !delimiter.is_empty()) {
            let content = line.trim_end_matches(['\r', '\n']);
            match body_start {
                None if !content.ends_with('\\') => body_start = Some(at + line.len()),
                Some(start) if content.trim_start_matches(indent) == delimiter => {
                    let quoted = delimiter.len() < length;
                    return Some(Self { opening, body: start..at + content.len(), quoted });
                }
                _ => {}
            }
            at += line.len();
        }
        None
    }

    /// Whether the body runs no command, so that blanking it lost nothing.
    fn is_inert(&self, root: Node, text: &str) -> bool {
        let start = self.opening.start;
        let Some(node) = root.descendant_for_byte_range(start, start + 1) else { return false };
        if node.kind() == "<" {
            let runs = |body: String| body.contains("$(") || body.contains('`');
            return self.quoted
                || !runs(text[self.body.clone()].replace("\\$", "").replace("\\`", ""));
        }
        // It is part of a quoted script, as for `bash -c`.
        let quote = if node.kind() == "string_content" { node.parent() } else { Some(node) };
        quote.is_some_and(|quote| quote.end_byte() >= self.body.end)
    }
}

fn here_documents(text: &str) -> Vec<HereDocument> {
    let mut found = Vec::new();
    let (mut at, mut misses) = (0, 0);
    while let Some(offset) = text[at..].find("<<").filter(|_| misses < MAX_FALSE_OPENINGS) {
        at += offset;
        if text[at..].starts_with("<<<") {
            at += 3;
        } else if let Some(document) = HereDocument::at(text, at) {
            at = document.body.end;
            found.push(document);
        } else {
            at += 2;
            misses += 1;
        }
    }
    found
}
