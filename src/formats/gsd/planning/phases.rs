//! A planning folder's phases and plans, and which of them are done.

use crate::formats::gsd::spans;
use crate::formats::gsd::tree::{Entry, Folder, Tree};
use crate::formats::markdown;

/// `.planning/`, or one of its workstreams.
pub struct Planning {
    pub folder: Folder,
    /// What the names of its work start with: nothing, or `<workstream>/`.
    pub prefix: String,
    pub roadmap: String,
    pub phases: Vec<Phase>,
}

#[derive(Clone, Default)]
pub struct Phase {
    /// As in `04`, `12A` or `02.1`.
    pub number: String,
    pub title: String,
    pub is_ticked: bool,
    pub folder: Option<Folder>,
    pub plans: Vec<Plan>,
}

#[derive(Clone)]
pub struct Plan {
    pub number: u32,
    pub file: Entry,
    pub summary: Option<Entry>,
}

impl Phase {
    pub fn plan(&self, number: u32) -> Option<&Plan> {
        self.plans.iter().find(|plan| plan.number == number)
    }

    pub fn open_plans(&self) -> impl Iterator<Item = &Plan> {
        self.plans.iter().filter(|plan| plan.summary.is_none())
    }

    pub fn summaries(&self) -> impl Iterator<Item = Entry> {
        self.plans.iter().filter_map(|plan| plan.summary.clone())
    }
}

impl Plan {
    /// Where GSD looks for its summary: `04-02-SUMMARY.md`, or `SUMMARY-02-name.md` in `plans/`.
    pub fn summary_path(&self) -> String {
        let name = self.file.name();
        let at = name
            .to_ascii_uppercase()
            .rfind("PLAN")
            .filter(|at| name[*at..].len() == "PLAN.md".len());
        let at = at.or(name.to_ascii_uppercase().find("PLAN")).unwrap_or(0);
        let at = self.file.path.len() - name.len() + at;
        markdown::splice(&self.file.path, at..at + "PLAN".len(), "SUMMARY")
    }
}

impl Planning {
    /// The project's planning folder, present or not, and then its workstreams.
    pub fn all(tree: &Tree) -> Vec<Self> {
        let main = tree.subfolder(&tree.top, ".planning");
        let streams = tree.subfolder(&main, "workstreams");
        let streams = streams
            .folders()
            .map(|entry| Self::of(tree, tree.open(entry), format!("{}/", entry.name())));
        [Self::of(tree, main, String::new())].into_iter().chain(streams).collect()
    }

    fn of(tree: &Tree, folder: Folder, prefix: String) -> Self {
        let roadmap = tree.text_in(&folder, "ROADMAP.md").unwrap_or_default();
        let mut phases = std::collections::BTreeMap::<_, Phase>::new();
        for entry in tree.subfolder(&folder, "phases").folders() {
            let Some((number, slug)) = leading_number(entry.name()) else { continue };
            let folder = tree.open(entry);
            let (title, plans) = (slug.trim_matches('-').replace('-', " "), plans(tree, &folder));
            phases.insert(
                order(&number),
                Phase { number, title, is_ticked: false, folder: Some(folder), plans },
            );
        }
        for line in markdown::lines(&roadmap, 0) {
            let boxed = spans::task_line(line).map(|(ticked, item, _)| (Some(ticked), item));
            let Some((ticked, item)) =
                boxed.or(line.1.strip_prefix("##").map(|title| (None, title)))
            else {
                continue;
            };
            let item = item.trim_start_matches(|c: char| !c.is_alphanumeric());
            let named = item.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("phase"));
            let Some((number, title)) = named.and_then(|(_, rest)| leading_number(rest)) else {
                continue;
            };
            let Some(title) = title.strip_prefix(':') else { continue };
            let phase =
                phases.entry(order(&number)).or_insert(Phase { number, ..Phase::default() });
            // Numbers start again in each milestone, and the current one comes last.
            phase.title = title
                .split("**")
                .find(|t| !t.trim().is_empty())
                .unwrap_or_default()
                .trim()
                .to_owned();
            phase.is_ticked = ticked.unwrap_or(phase.is_ticked);
        }
        Self { folder, prefix, roadmap, phases: phases.into_values().collect() }
    }

    pub fn phase(&self, number: &str) -> Option<&Phase> {
        self.phases.iter().find(|phase| order(&phase.number) == order(number))
    }

    /// The first plan without a summary; else the first phase, after the last one begun, with no plan.
    pub fn next(&self) -> Option<(&Phase, Option<&Plan>)> {
        let open = |phase: &&Phase| !phase.is_ticked && !phase.number.starts_with("999");
        let planned = self
            .phases
            .iter()
            .filter(open)
            .find_map(|phase| Some((phase, Some(phase.open_plans().next()?))));
        let begun = self.phases.iter().rposition(|phase| !phase.plans.is_empty());
        planned.or_else(|| {
            Some((self.phases.iter().skip(begun.map_or(0, |at| at + 1)).find(open)?, None))
        })
    }
}

/// The phase number that `text` starts with, padded as GSD pads it, and the rest.
pub fn leading_number(text: &str) -> Option<(String, &str)> {
    // A project may put its code first, as in `CK-04-name`.
    let coded =
        text.split_once('-').filter(|(code, _)| code.chars().all(|c| c.is_ascii_uppercase()));
    let text = coded.map_or(text, |(_, rest)| rest);
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '.').unwrap_or(text.len());
    let number = text[..end].trim_end_matches('.');
    let (digits, rest) =
        number.split_at(number.find(|c: char| !c.is_ascii_digit()).unwrap_or(number.len()));
    let whole: u32 = digits.parse().ok()?;
    (rest.matches(char::is_alphabetic).count() <= 1)
        .then(|| (format!("{whole:02}{}", rest.to_uppercase()), &text[end..]))
}

fn order(number: &str) -> Vec<(u32, String)> {
    let part = |part: &str| {
        let digits = part.trim_end_matches(char::is_alphabetic);
        (digits.parse().unwrap_or(0), part[digits.len()..].to_owned())
    };
    number.split('.').map(part).collect()
}

fn plans(tree: &Tree, folder: &Folder) -> Vec<Plan> {
    let nested = tree.subfolder(folder, "plans");
    let numbered = |kind: &'static str| {
        folder
            .files()
            .chain(nested.files())
            .filter_map(move |file| Some((number_in(file.name(), kind)?, file)))
    };
    let summaries: std::collections::HashMap<u32, &Entry> = numbered("SUMMARY").collect();
    let plan = |(number, file): (u32, &Entry)| Plan {
        number,
        file: file.clone(),
        summary: summaries.get(&number).copied().cloned(),
    };
    let mut plans: Vec<Plan> = numbered("PLAN").map(plan).collect();
    plans.sort_by_key(|plan| plan.number);
    plans
}

/// The plan number in `04-02-KIND.md`, `04-02-name-KIND.md`, `KIND-02-name.md` or `KIND.md`.
fn number_in(name: &str, kind: &str) -> Option<u32> {
    let name = name.to_ascii_uppercase();
    let parts: Vec<&str> = name.strip_suffix(".MD")?.split('-').collect();
    if parts.last() == Some(&kind) {
        let mut numbers =
            parts.iter().filter(|part| part.starts_with(|c: char| c.is_ascii_digit()));
        let (first, second) = (numbers.next(), numbers.next());
        return second.or(first).map_or(Some(1), |number| number.parse().ok());
    }
    let is_derived = name.ends_with("-OUTLINE.MD") || name.ends_with(".PRE-BOUNCE.MD");
    parts.iter().skip_while(|part| **part != kind).nth(1).filter(|_| !is_derived)?.parse().ok()
}
