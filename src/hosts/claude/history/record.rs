//! The records of a Claude Code transcript, as far as we read them.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};

use crate::hosts::Report;
use crate::hosts::claude::prompt::typed;
use crate::hosts::claude::result::INTERRUPTED;
use crate::hosts::history::attachment;
use crate::hosts::json::{Field, fields};

fields! {
    /// A line of the transcript. Its message is typed down to the blocks, to be scanned only once.
    #[serde(rename_all = "camelCase")]
    pub struct Record {
        #[serde(rename = "type")] kind, subtype, uuid, parent_uuid, timestamp, cwd, git_branch,
        version, forked_from, is_sidechain, is_meta, is_compact_summary, is_api_error_message,
        error, prompt_id, prompt_source, origin, permission_mode, plan_content, plan_feedback,
        tool_use_id, tool_use_result, tool_denial_kind, permission_decision, attachment, data,
        operation, content;
        message: Message<'a>,
    }
}

/// Whether records of the type `kind` are known to hold nothing of the conversation.
pub fn is_bookkeeping(kind: &str) -> bool {
    const KINDS: &str =
        "summary progress last-prompt tools-used mode permission-mode cost-state atis-latch";

    KINDS.split(' ').any(|it| it == kind)
        || kind.starts_with("api-request")
        || kind.starts_with("file-history-")
        || kind.ends_with("-snapshot")
        || kind.ends_with("-title")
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
        let text = typed(&self.message.content.text());
        let is_users = || match self.permission_decision.is_present() {
            true => self.permission_decision.field("source").text().starts_with("user"),
            // These releases record no decision, and put little else beside a result.
            false => {
                self.is_from_older_release()
                    && !self.is_meta.is_true()
                    && text != "Tool loaded."
                    && !text.starts_with(INTERRUPTED)
            }
        };
        (!text.is_empty() && is_users()).then_some(text)
    }
}

fields! { pub struct Message { model, stop_reason, usage; content: Content<'a> } }

fields! {
    pub struct Block {
        #[serde(rename = "type")] kind, text, id, name, input, tool_use_id, is_error, content, source,
    }
}

fields! {
    /// The host writes this the moment a call starts. The call's own record may come much later.
    #[serde(rename_all = "camelCase")]
    pub struct CallStarted { timestamp, name, input, prompt_uuid }
}

fields! {
    /// Something that the host adds in the middle of a turn, which it calls an attachment.
    #[serde(rename_all = "camelCase")]
    pub struct Insertion { #[serde(rename = "type")] kind, prompt, origin, is_meta }
}

/// The size of the context, from a message's `usage`. None if that gives no count.
pub fn tokens_used(usage: Field) -> Option<u64> {
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    usage.field(inputs[0]).is_present().then(|| usage.sum(&inputs))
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
