//! Private folders. One is private when it has access rules of its own, which no archive brings.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{READ_CONTROL, WRITE_DAC};
use winsafe::{HPROCESS, TokenInfo, co};

use super::files::{SHARED_WITH_ALL, open_for};
use super::win32::{self, Rules};

/// The command that makes a folder private.
pub const MAKE_PRIVATE: &str = "icacls FOLDER /inheritance:r /grant USER:(OI)(CI)F";

/// Only this user, the system and administrators may open it, or anything that is made in it.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    let rules = [&user()?, "SY", "BA"].map(|who| format!("(A;OICI;FA;;;{who})")).concat();
    // Only in the spelling that `canonicalize` gives may the path be long.
    let long = || Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
    win32::make_folder(long().as_deref().unwrap_or(path), &format!("D:P{rules}"))
}

pub fn is_open_to_others(folder: &Path) -> bool {
    let is_open = |path: &Path| rules_of(path).is_ok_and(|rules| !rules.are_own());
    // FAT keeps no rules, which shows in a folder that we have just made.
    let keeps_no_rules = || {
        let probe =
            folder.join(format!("{}{}", crate::system::files::OWN_DRAFT, std::process::id()));
        let is_still_open = make_private_folder(&probe).is_ok() && is_open(&probe);
        fs::remove_dir(probe).ok();
        is_still_open
    };
    is_open(folder) && !keeps_no_rules()
}

/// A file that its owner has closed to others must stay so when `draft` replaces it.
pub fn copy_own_rules(old: &Path, draft: &File) -> io::Result<()> {
    let Some(rules) = rules_of(old).ok().filter(Rules::are_own) else { return Ok(()) };
    rules.give_to(&win32::reopen(draft, WRITE_DAC, SHARED_WITH_ALL)?)
}

fn rules_of(path: &Path) -> io::Result<Rules> {
    Rules::of(&open_for(READ_CONTROL, path)?)
}

/// The security identifier of the account that we run as.
fn user() -> io::Result<String> {
    let find = || {
        let token = HPROCESS::GetCurrentProcess().OpenProcessToken(co::TOKEN::QUERY)?;
        match token.GetTokenInformation(co::TOKEN_INFORMATION_CLASS::User)? {
            TokenInfo::User(it) => {
                winsafe::ConvertSidToStringSid(it.User.Sid().ok_or(co::ERROR::INVALID_SID)?)
            }
            _ => Err(co::ERROR::INVALID_SID),
        }
    };
    find().map_err(io::Error::other)
}
