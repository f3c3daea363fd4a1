//! The parts of a handoff note, under whichever tags or headings its writer chose.

use std::ops::Range;

use crate::formats::gsd::markup;
use crate::formats::markdown::{self, Frontmatter, same_name};
use crate::model::text::one_line;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    State,
    Completed,
    Remaining,
    Decisions,
    Blockers,
    Context,
    Next,
    HowToResume,
    LastAction,
    Prohibitions,
    Other,
}

/// The parts that GSD's templates have, in their order: GSD 1's tag and GSD 2's heading.
pub const STANDARD: [(Part, &str, Option<&str>); 7] = [
    (Part::State, "current_state", None),
    (Part::Completed, "completed_work", Some("Completed Work")),
    (Part::Remaining, "remaining_work", Some("Remaining Work")),
    (Part::Decisions, "decisions_made", Some("Decisions Made")),
    (Part::Blockers, "blockers", None),
    (Part::Context, "context", Some("Context")),
    (Part::Next, "next_action", Some("Next Action")),
];

/// Models write headings in the user's language. The first row with a word in the heading wins.
const WORDS: [(Part, &str); 10] = [
    (Part::LastAction, "last action|última ação|última acción|ultima azione"),
    (Part::Prohibitions, "do not|don't|não faça|non fare|no hacer|禁止"),
    (
        Part::Next,
        "next|próxim|proxim|prossim|siguiente|prochain|nächste|следующ|下一步|下次|接下来|次の|다음",
    ),
    (Part::HowToResume, "resum|retomar|riprendere|reprendre|fortsetzen|恢复"),
    (
        Part::Remaining,
        "remaining|left|to do|todo|open thread|restant|pendent|pendient|falta|manca|rimanen|verbleib|остал|剩余|待办|残り|남은",
    ),
    (Part::Decisions, "decis|décis|entscheid|решени|决策|决定|決定|결정"),
    (Part::Blockers, "blocker|blocked|bloque|blocc|阻塞"),
    (
        Part::Completed,
        "complet|done|conclu|feito|fatto|hecho|terminé|erledigt|выполнен|完成|完了|완료",
    ),
    (Part::State, "current|status|position|estado|stato|état|stand|состояни|状态|状況|상태"),
    (Part::Context, "context|why|contesto|kontext|контекст|上下文|背景"),
];

#[derive(Debug)]
pub struct Block<'a> {
    pub part: Part,
    /// The heading; None for a tag.
    pub title: Option<&'a str>,
    /// Whether it has the name that GSD's template gives the part.
    pub is_standard: bool,
    /// Where the heading or tag starts.
    pub start: usize,
    pub content: Range<usize>,
}

/// The blocks of `text`, whose frontmatter is `front`, in order.
pub fn of<'a>(text: &'a str, front: &Frontmatter<'a>) -> Vec<Block<'a>> {
    let mut blocks = tags(text, front.range.end);
    let tagged: Vec<Range<usize>> = blocks.iter().map(|b| b.start..b.content.end).collect();
    let mut taken_until = 0;
    for (index, section) in front.sections().into_iter().enumerate() {
        if section.start < taken_until || tagged.iter().any(|tag| tag.contains(&section.start)) {
            continue;
        }
        let standard = STANDARD.iter().find(|(_, tag, _)| same_name(tag, section.title));
        let title = section.title.to_lowercase();
        let worded = WORDS.iter().find(|(_, words)| words.split('|').any(|w| title.contains(w)));
        let part = match (standard, worded) {
            (Some((part, ..)), _) => *part,
            _ if section.level == 1 && index == 0 => continue,
            (_, Some((part, _))) => *part,
            _ if section.level == 2 => Part::Other,
            _ => continue,
        };
        let next_tag = tagged.iter().map(|tag| tag.start).find(|at| section.range.contains(at));
        let content = section.range.start..next_tag.unwrap_or(section.range.end);
        if part != Part::Other && section.level > 1 {
            taken_until = content.end;
        }
        let (title, start) = (Some(section.title), section.start);
        blocks.push(Block { part, title, is_standard: standard.is_some(), start, content });
    }
    // Five sections under GSD 2's frontmatter are its five, whatever language they are in.
    let lacks_next = blocks.iter().all(|block| block.part != Part::Next);
    if blocks.len() == 5
        && lacks_next
        && front.field("slice").is_some()
        && !blocks.iter().any(|b| b.is_standard)
    {
        let parts = STANDARD.iter().filter(|(.., heading)| heading.is_some());
        blocks.iter_mut().zip(parts).for_each(|(block, (part, ..))| block.part = *part);
    }
    blocks.sort_by_key(|block| block.start);
    blocks
}

/// The first of each tag. One that is never closed ends where the next opens.
fn tags(text: &str, from: usize) -> Vec<Block<'static>> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut closing: Option<String> = None;
    for (at, line) in markdown::lines(text, from) {
        let lower = if line.contains('<') { line.to_ascii_lowercase() } else { continue };
        let opened = STANDARD.iter().find(|(part, tag, _)| {
            lower.trim_start().starts_with(&format!("<{tag}>"))
                && blocks.iter().all(|b| b.part != *part)
        });
        if let Some((part, tag, _)) = opened {
            if let (Some(_), Some(last)) = (&closing, blocks.last_mut()) {
                last.content.end = at;
            }
            let content = at + line.find('>').map_or(0, |end| end + 1)..text.len();
            blocks.push(Block { part: *part, title: None, is_standard: true, start: at, content });
            closing = Some(format!("</{tag}>"));
        }
        let end = closing.as_ref().and_then(|closing| lower.find(closing));
        if let (Some(end), Some(last)) = (end, blocks.last_mut()) {
            last.content.end = at + end;
            closing = None;
        }
    }
    blocks
}

const HOOK_MARK: &str = "Session was auto-compacted by Pi";

/// The lines that GSD's compaction hook writes whatever the work was. Empty unless it wrote `text`.
pub fn boilerplate(text: &str) -> Vec<String> {
    if !text.lines().any(|line| line.trim().starts_with(HOOK_MARK)) {
        return Vec::new();
    }
    let fixed = [
        "Session was auto-compacted by Pi. Resume with /gsd.",
        "Check the task plan for remaining steps.",
        "Check task summary files for prior decisions.",
        "Continue this slice from the latest planning/research/discussion artifacts.",
    ];
    // Its next action only repeats its first line. Any other was added by someone.
    let next = |line: &str| {
        let line = line.trim().strip_suffix(" when compaction occurred.")?;
        if let Some(task) = line.strip_prefix("Task ") {
            let (id, title) = task.strip_suffix(") was in progress")?.split_once(" (")?;
            return Some(format!("Resume task {id}: {title}."));
        }
        let (id, phase) =
            line.strip_prefix("Slice ")?.strip_suffix(" phase")?.split_once(" was in ")?;
        Some(format!("Resume {phase} work for slice {id}."))
    };
    fixed.map(str::to_owned).into_iter().chain(text.lines().find_map(next)).collect()
}

/// `text` on one line that opens and closes none of GSD's tags.
pub fn without_tags(text: &str) -> String {
    let line = one_line(text, usize::MAX);
    let mut pieces = line.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |line, piece| {
        let name = piece.split_once('>').map_or("", |(name, _)| name.trim_start_matches('/'));
        let is_tag = STANDARD.iter().any(|(_, tag, _)| name.eq_ignore_ascii_case(tag));
        line + if is_tag { "&lt;" } else { "<" } + piece
    })
}

pub fn with_tags(text: &str) -> String {
    text.replace("&lt;", "<")
}

/// `text` as a line of its own that is no heading, fence, tag, table row or label of ours.
pub fn escape(text: &str) -> String {
    let line = without_tags(text);
    let opens_block =
        line.starts_with(['#', '<', '~', '-', '=', '|', '[', '\\']) || line.starts_with("```");
    let is_plain = !opens_block && !line.starts_with(HOOK_MARK) && label(&line).is_none();
    if is_plain { line } else { format!("\\{line}") }
}

pub fn unescape(text: &str) -> String {
    with_tags(text.strip_prefix('\\').unwrap_or(text))
}

/// Labels that give a line its meaning wherever it stands.
pub const RULE: &str = "Rule";
pub const EXPECTED: &str = "Expected file";
pub const WAITING: &str = "Waiting on";
pub const BLOCKED: &str = "Blocked on";

/// Which of those labels `line` has, and the rest of it.
pub fn label(line: &str) -> Option<(&'static str, &str)> {
    let item = markdown::list_item(line).and_then(markdown::checkbox);
    let (label, value) = markup::labelled(item.map_or(line, |(_, rest)| rest))?;
    let known = match label.to_lowercase().as_str() {
        "rule" | "constraint" => RULE,
        "expected file" => EXPECTED,
        "waiting on" => WAITING,
        label if label.starts_with("blocked on") => BLOCKED,
        _ => return None,
    };
    Some((known, value))
}
