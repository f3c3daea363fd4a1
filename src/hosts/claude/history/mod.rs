//! Claude Code's history: a folder for each project, with a JSONL transcript for each session.

mod memory;
mod owner;
mod prompts;
mod queue;
pub mod record;
mod replay;
mod subagents;

use std::path::PathBuf;

use super::home;
use crate::hosts::history::{self, History, OwnerFinder, Sink, by_project};
use crate::hosts::{HistoryCache, Transcript};
use crate::model::error::Result;
use crate::model::event::Cursor;
use crate::system::env::Env;

pub struct ClaudeHistory;

impl History for ClaudeHistory {
    fn transcripts(
        &self,
        cache: &mut HistoryCache,
        roots: &[PathBuf],
        env: &Env,
    ) -> Vec<Transcript> {
        let Some(home) = home::folder(env) else { return Vec::new() };
        by_project::transcripts(&home.join("projects"), "", cache, roots)
    }

    fn folder(&self, transcript: &Transcript) -> Option<PathBuf> {
        by_project::folder(&transcript.path)
    }

    fn read(&self, transcript: &Transcript, cursor: &Cursor, sink: Sink) -> Result<Cursor> {
        history::subagents::read(&subagents::Session(transcript), cursor, sink)
    }

    fn owner_finder(&self) -> Option<OwnerFinder> {
        Some(|transcript, _, env| owner::find(&transcript.session, env))
    }
}
