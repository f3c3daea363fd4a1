//! Qwen Code's history: a folder for each project, with a JSONL transcript for each session.

mod replay;

use std::path::PathBuf;

use crate::hosts::history::{History, Sink, by_project, jsonl};
use crate::hosts::prompts::markup;
use crate::hosts::{HistoryCache, Transcript, gemini};
use crate::model::error::Result;
use crate::model::event::Cursor;
use crate::system::env::Env;

pub struct QwenHistory;

impl History for QwenHistory {
    fn transcripts(
        &self,
        cache: &mut HistoryCache,
        roots: &[PathBuf],
        env: &Env,
    ) -> Vec<Transcript> {
        let base = super::folder_in(env, "QWEN_RUNTIME_DIR").or_else(|| super::home(env));
        let found =
            base.map(|it| by_project::transcripts(&it.join("projects"), "chats", cache, roots));
        found.unwrap_or_default()
    }

    fn folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        by_project::folder(&transcript.path)
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        jsonl::read(&transcript.path, cursor, replay::Replay::new(sink))
    }
}

/// The user's part of a prompt that the model was `sent`. Only for a command is that what was
/// `typed`, since there a long paste is a mere placeholder.
pub fn users_words<'a>(sent: &'a str, typed: &'a str) -> &'a str {
    let sent = markup::without_outer(sent, &["system-reminder", "qwen:user-prompt-submit-context"]);
    let sent = sent.split_once(gemini::FILES_ATTACHED).map_or(sent, |(words, _)| words);
    if typed.starts_with('/') && !sent.starts_with('/') { typed } else { sent }.trim()
}
