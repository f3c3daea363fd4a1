//! The records of a Claude Code transcript, as far as we read them.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};

use super::prompt::typed;
use super::result::INTERRUPTED;
use crate::hosts::json::{Field, fields};
use crate::hosts::{Report, attachment};

/// Unlike a hook's payload it is typed down to the blocks, so that a line is scanned only once.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub subtype: Field<'a>,
    pub uuid: Field<'a>,
    pub parent_uuid: Field<'a>,
    pub timestamp: Field<'a>,
    pub cwd: Field<'a>,
    pub git_branch: Field<'a>,
    pub version: Field<'a>,
    pub forked_from: Field<'a>,
    pub is_sidechain: Field<'a>,
    pub is_meta: Field<'a>,
    pub is_compact_summary: Field<'a>,
    pub is_api_error_message: Field<'a>,
    pub error: Field<'a>,
    pub prompt_id: Field<'a>,
    pub prompt_source: Field<'a>,
    pub origin: Field<'a>,
    pub permission_mode: Field<'a>,
    pub plan_content: Field<'a>,
    pub plan_feedback: Field<'a>,
    pub tool_use_result: Field<'a>,
    pub tool_denial_kind: Field<'a>,
    pub permission_decision: Field<'a>,
    pub attachment: Field<'a>,
    pub data: Field<'a>,
    pub operation: Field<'a>,
    pub content: Field<'a>,
    pub message: Message<'a>,
}

impl Record<'_> {
    /// The name of the turn that this prompt opens.
    pub fn turn(&self) -> Option<String> {
        self.prompt_id.string().or_else(|| self.uuid.string())
    }

    /// Releases up to 2.1.79 often give a finished reply no stop reason.
    pub fn is_from_older_release(&self) -> bool {
        let version = self.version.text();
        version.split('.').map_while(|number| number.parse::<u32>().ok()).le([2, 1, 79])
    }

    /// What the user typed as they allowed a call. No hook is told of it.
    pub fn words_on_approval(&self) -> Option<String> {
        fields! { struct Decision { source } }

        let text = typed(&self.message.content.text());
        let is_users = || match self.permission_decision.get::<Decision>() {
            Some(decision) => decision.source.text().starts_with("user"),
            // These releases record no decision, and put little else beside a result.
            None => {
                self.is_from_older_release()
                    && !self.is_meta.is_true()
                    && text != "Tool loaded."
                    && !text.starts_with(INTERRUPTED)
            }
        };
        (!text.is_empty() && is_users()).then_some(text)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    pub model: Field<'a>,
    pub stop_reason: Field<'a>,
    pub usage: Field<'a>,
    pub content: Content<'a>,
}

fields! {
    pub struct Block {
        #[serde(rename = "type")] kind, text, id, name, input, tool_use_id, is_error, content, source,
    }
}

fields! {
    /// Written the moment a call starts, ahead of the records that wait their turn in a queue.
    #[serde(rename_all = "camelCase")]
    pub struct CallStarted { timestamp, name, input, prompt_uuid }
}

fields! {
    #[serde(rename_all = "camelCase")]
    pub struct Attachment { #[serde(rename = "type")] kind, prompt, origin, is_meta }
}

fields! { pub struct Origin { kind } }

fields! { #[serde(rename_all = "camelCase")] pub struct Fork { session_id } }

fields! { struct Usage { input_tokens, cache_creation_input_tokens, cache_read_input_tokens } }

/// The size of the context, from the JSON of a message's usage.
pub fn tokens_used(usage: &str) -> Option<u64> {
    let usage: Usage = serde_json::from_str(usage).ok()?;
    let cached = [usage.cache_creation_input_tokens, usage.cache_read_input_tokens];
    Some(
        cached
            .iter()
            .filter_map(|it| it.get())
            .fold(usage.input_tokens.get()?, u64::saturating_add),
    )
}

/// A string, or a list of blocks.
#[derive(Default)]
pub struct Content<'a> {
    plain: String,
    pub blocks: Vec<Block<'a>>,
}

impl Content<'_> {
    /// The images and documents among the blocks.
    pub fn attachments(&self) -> impl Iterator<Item = Report> {
        fields! { struct Source { #[serde(rename = "type")] kind, media_type, data } }

        let sources = self.blocks.iter().filter_map(|block| block.source.get::<Source>());
        let encoded = sources.filter(|source| source.kind.text() == "base64");
        encoded.filter_map(|it| attachment::of(&it.media_type.text(), &it.data.text()))
    }

    pub fn text(&self) -> Cow<'_, str> {
        if self.blocks.is_empty() {
            return Cow::Borrowed(&self.plain);
        }
        Vec::from_iter(self.blocks.iter().filter_map(|block| block.text.string())).join("\n").into()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = Content<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string or a list of blocks")
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Content { plain: String::from_utf8_lossy(bytes).into(), blocks: Vec::new() })
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
                let mut content = Content::default();
                while let Some(block) = list.next_element()? {
                    content.blocks.push(block);
                }
                Ok(content)
            }
        }

        // Asked for bytes, serde_json takes a list too, and a string with half a surrogate pair.
        deserializer.deserialize_bytes(Either)
    }
}
