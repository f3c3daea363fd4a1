//! Our own failures in hooks, logged for the user, because a hook must never show one to the agent.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::model::error::{AtPath, Result};
use crate::model::text::Text;
use crate::model::time::Time;
use crate::system::{self, files};

/// A hook that fails on every call must not fill the disk.
const LOG_LIMIT: u64 = 64 * 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub at: Time,
    pub message: Text,
}

impl Store {
    pub fn fault_log(&self) -> PathBuf {
        self.folder.join("errors.log")
    }

    pub fn note_fault(&self, message: &str) -> Result<()> {
        let path = self.fault_log();
        let mut log = self.open_replaceable(&path, files::private().append(true))?;
        if log.metadata().at(&path)?.len() > LOG_LIMIT {
            files::shorten(&log, 0).at(&path)?;
        }
        let fault = Fault { at: system::now(), message: Text::short(message) };
        log.write_all(format!("{}\n", serde_json::json!(fault)).as_bytes()).at(&path)
    }

    /// Oldest first.
    pub fn faults(&self) -> Vec<Fault> {
        let log = fs::read_to_string(self.fault_log()).unwrap_or_default();
        log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}
