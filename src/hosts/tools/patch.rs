//! The text that an `apply_patch` tool takes, read for the files that it changes.

use std::path::Path;

use crate::hosts::Tool;
use crate::model::event::WriteKind;
use crate::shell::Target;

/// The write that `patch` amounts to in the folder `cwd`. None if it names no file.
///
/// Adding a file replaces one that is there, and so does a move.
pub fn tool(patch: &str, cwd: &Path) -> Option<Tool> {
    let (mut targets, mut added) = (Vec::<Target>::new(), String::new());
    let mut is_updating = false;
    for line in patch.lines() {
        // Among an update's lines, one that opens with a space is the file's own text.
        let header = if is_updating { line } else { line.trim_start() };
        let Some((verb, path)) = header.strip_prefix("*** ").and_then(|it| it.split_once(':'))
        else {
            if let Some(text) = line.strip_prefix('+').filter(|_| targets.len() == 1) {
                added.extend([text, "\n"]);
            }
            continue;
        };
        let (name, last) = (path.trim(), targets.last_mut());
        let path = cwd.join(name);
        let kind = match (verb, last) {
            _ if name.is_empty() => continue,
            ("Add File", _) => WriteKind::Replace,
            ("Update File", _) => WriteKind::Edit,
            ("Delete File", _) => WriteKind::Remove,
            ("Move to", Some(source)) if is_updating && source.path != path => {
                source.kind = WriteKind::Remove;
                WriteKind::Replace
            }
            _ => continue,
        };
        is_updating = matches!(verb, "Update File" | "Move to");
        targets.push(Target { path, kind, inside: Vec::new() });
    }
    let content = matches!(targets[..], [Target { kind: WriteKind::Replace, .. }]).then_some(added);
    (!targets.is_empty()).then_some(Tool::Write { targets, content })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(patch: &str) -> (Vec<String>, Option<String>) {
        let Some(Tool::Write { targets, content }) = tool(patch, Path::new("/p")) else {
            return Default::default();
        };
        let told = |it: &Target| format!("{:?} {}", it.kind, crate::shell::with_slashes(&it.path));
        (targets.iter().map(told).collect(), content)
    }

    #[test]
    fn one_added_file_comes_with_its_content() {
        let patch = "*** Begin Patch\n*** Add File: a b.txt\n+one\n+\n++two\n*** End Patch\n";
        let expected = (vec!["Replace /p/a b.txt".to_owned()], Some("one\n\n+two\n".to_owned()));
        assert_eq!(read(patch), expected);
        assert_eq!(read(&patch.replace('\n', "\r\n")), expected);
        assert_eq!(read(&patch.replace("*** ", "  *** ")), expected);
    }

    #[test]
    fn every_kind_of_section_names_its_files() {
        let patch = "*** Begin Patch\n*** Delete File: /q/gone\n*** Update File: old\n\
                     *** Move to: new\n@@\n-a\n+b\n*** Update File: kept\n*** Move to: ./kept\n\
                     @@\n+c\n*** End of File\n*** Add File: added\n+d\n*** End Patch";
        let expected = [
            "Remove /q/gone",
            "Remove /p/old",
            "Replace /p/new",
            "Edit /p/kept",
            "Replace /p/added",
        ];
        assert_eq!(read(patch), (expected.map(String::from).to_vec(), None));
    }

    #[test]
    fn a_header_in_a_files_text_is_only_text() {
        let patch = "*** Update File: doc\n@@\n *** Delete File: a\n+*** Add File: b\n";
        assert_eq!(read(patch), (vec!["Edit /p/doc".to_owned()], None));
        assert_eq!(
            tool("*** Begin Patch\n*** Add File: \n*** Move to: x\n", Path::new("/p")),
            None
        );
    }
}
