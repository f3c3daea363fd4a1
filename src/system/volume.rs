//! How the file system under a project treats names.

use std::path::{Path, PathBuf};

use crate::model::names::{NameRules, System, composed};

pub const HAS_EXECUTABLE_BIT: bool = cfg!(unix);

const SYSTEM: System = cfg_select! {
    windows => System::Windows,
    target_os = "macos" => System::MacOs,
    _ => System::Linux,
};

/// The rules in the repository at `root`. Any system may have a disk that ignores case, so that is
/// tried, on a name that is known to be there.
pub fn name_rules(root: &Path) -> NameRules {
    NameRules { system: SYSTEM, ignores_case: root.join(".GIT").exists() }
}

/// `path` as git would report it. macOS opens a file however its accents are written, and lists it
/// as it was made, often with accents apart from their letters. Git there joins them.
pub fn as_git_spells(path: PathBuf) -> PathBuf {
    if SYSTEM == System::MacOs { with_joined_accents(path) } else { path }
}

fn with_joined_accents(path: PathBuf) -> PathBuf {
    let Some(text) = path.to_str().filter(|text| !text.is_ascii()) else { return path };
    let joined = PathBuf::from(composed(text));
    // A network disk may tell the two spellings apart.
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    let is_same = |(old, new): (&Path, &Path)| old == new || exists(old) == exists(new);
    if path.ancestors().zip(joined.ancestors()).all(is_same) { joined } else { path }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn accents_are_joined_only_if_that_leads_to_the_same_place() {
        let scratch = tempfile::tempdir().unwrap();
        let (apart, joined) = (scratch.path().join("e\u{301}"), scratch.path().join("é"));
        std::fs::create_dir(&apart).unwrap();
        assert_eq!(with_joined_accents(apart.join("new")), apart.join("new"));
        crate::testing::symlink(&apart, &joined).unwrap();
        assert_eq!(with_joined_accents(apart.join("a\u{303}")), joined.join("ã"));
    }
}
