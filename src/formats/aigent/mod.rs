//! aigent-os: capsules in a memory folder, and a pointer to the last one.

mod ack;
mod body;
mod capsule;
mod cycle_token;
mod describe;
mod live_memory;
mod placeholders;
mod pointer;
mod vault;
mod write;

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use self::capsule::{Capsule, Status};
use self::describe::Memory;
use self::vault::Vault;
use super::{Adopted, Format, Reading, Site, Writing, state_files};
use crate::model::error::Result;
use crate::model::event::Save;
use crate::model::id::TaskId;
use crate::model::outline::{Outline, Update};
use crate::model::status::{Problem, Trust};
use crate::phrase;

const NAME: &str = "aigent";
/// The most capsules that are listed. aigent-os rarely resolves one, so they pile up.
const LISTED: usize = 12;

pub struct Aigent;

impl Format for Aigent {
    fn name(&self) -> &'static str {
        NAME
    }

    fn read(&self, site: &Site) -> Reading {
        let vault = match Vault::of(site) {
            Ok(Some(vault)) => vault,
            other => return Reading { tasks: vec![], problems: Vec::from_iter(other.err()) },
        };
        let mut problems = Vec::new();
        let memory = Memory::load(&vault, &mut problems);
        let open = open_capsules(&memory);
        if let Some(more) = open.len().checked_sub(LISTED).filter(|more| *more > 0) {
            let message = phrase!(
                "{more} older open capsules are not listed. Name one to resume it.",
                "{more} cápsulas abertas mais antigas não estão na lista. Informe o nome de uma para retomá-la."
            );
            problems.push(Problem { path: vault.capsules(), message, unreadable: false });
        }
        let mut tasks: Vec<_> = open.iter().take(LISTED).map(|it| memory.outline(it)).collect();
        // A `/clear` loads one capsule: the first active one. A stale capsule is loaded only if it
        // ranks first.
        let loaded = open.iter().zip(&mut tasks).enumerate().find(|(rank, (capsule, task))| {
            capsule.status == Status::Active && (*rank == 0 || task.trust != Trust::Stale)
        });
        if let Some((_, (_, task))) = loaded {
            task.loads_after_clear = true;
        }
        Reading { tasks, problems }
    }

    fn find(&self, site: &Site, name: &str) -> Option<Outline> {
        let vault = Vault::of(site).ok()??;
        let memory = Memory::load(&vault, &mut Vec::new());
        let name = name.strip_prefix("aigent:").unwrap_or(name).rsplit('/').next()?;
        let name = state_files::without_suffix(name, ".md").unwrap_or(name);
        let (id, all) = (TaskId::of_format(NAME, name), || memory.capsules.iter());
        let by_slug = |capsule: &&Capsule| {
            let slug = capsule.name().trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
            let names = [Some(capsule.name()), capsule.id.as_deref(), Some(slug)];
            !name.is_empty() && names.into_iter().flatten().any(|n| n.eq_ignore_ascii_case(name))
        };
        let exact = all().find(|capsule| TaskId::of_format(NAME, capsule.name()) == id);
        exact.or_else(|| all().find(by_slug)).map(|capsule| memory.outline(capsule))
    }

    fn write(&self, site: &Site, task: &Outline, update: Update) -> Result<Writing> {
        write::update(&Vault::require(site)?, &task.state_file, update)
    }

    fn adopt(&self, site: &Site, save: &Save, session: Option<&str>) -> Result<Option<Adopted>> {
        let vault = Vault::of(site).ok().flatten();
        vault.map(|vault| write::create(&vault, save, session)).transpose()
    }

    fn lock_file(&self, site: &Site) -> Option<PathBuf> {
        Some(site.root.join(format!("{}.lock", Vault::of(site).ok()??.pointer())))
    }
}

/// The pointer's capsule, then those saved on purpose. An autosave is written for every session and
/// never closed, so it counts only if the pointer names it or nothing is newer.
fn open_capsules<'a>(memory: &'a Memory) -> Vec<&'a Capsule> {
    let is_pointed = |capsule: &Capsule| memory.pointed.as_ref() == Some(&capsule.path);
    let wanted = memory.capsules.iter().enumerate().filter(|(rank, capsule)| {
        capsule.status.is_open() && (!capsule.autosave || is_pointed(capsule) || *rank == 0)
    });
    let mut open: Vec<_> = wanted.map(|(_, capsule)| capsule).collect();
    let pointed = open.iter().copied().find(|capsule| is_pointed(capsule));
    // The later generation may save without moving the pointer, and its Stop hook moves it back.
    let overtakes = |capsule: &Capsule| {
        let weak = pointed.filter(|pointed| pointed.autosave || pointed.status == Status::Resumed);
        let fresh = capsule.status == Status::Active && !capsule.autosave;
        fresh && weak.is_some_and(|pointed| capsule.created >= pointed.created)
    };
    open.sort_by_key(|c| (!overtakes(c), !is_pointed(c), c.status == Status::Resumed));
    open
}
