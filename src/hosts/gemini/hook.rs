//! Gemini CLI's hook payloads, and our replies to them.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::record::{self, text_of};
use super::result::Finished;
use super::tail::Tail;
use super::tool::{self, Input};
use super::{NAME, TITLE, failure};
use crate::hosts::json::fields;
use crate::hosts::{HookCall, Moment, Reply, Report, Tool, payload};
use crate::model::error::Result;
use crate::model::event::{Event, Start};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::system::env::Env;
use crate::system::process::{ProcessInfo, ancestors};

/// The host escapes angle brackets in context, which would garble quoted code and commands.
const ESCAPE_NOTE: &str =
    "\n(Above, &lt; and &gt; stand for the less-than and greater-than signs.)";

fields! {
    struct Payload {
        session_id, hook_event_name, cwd, transcript_path, source, reason, prompt, prompt_response,
        stop_hook_active, tool_name, tool_input, tool_response, details,
    }
}

pub fn read(payload: &str, env: &Env) -> Result<Option<HookCall>> {
    let payload: Payload = payload::parse(payload, TITLE)?;
    let session = payload::session(payload.session_id, TITLE)?;
    let cwd = payload.cwd.string().map(PathBuf::from);
    let cwd = cwd.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
    let (owner, arguments) = owner().unzip();
    let is_headless = |it: &String| matches!(it.split('=').next(), Some("-p" | "--prompt"));
    let mut call = HookCall {
        session,
        event: payload.hook_event_name.text().into_owned(),
        moment: Moment::Other,
        cwd,
        project: None,
        transcript: payload.transcript_path.string().map(PathBuf::from),
        owner,
        unattended: arguments.iter().flatten().any(is_headless),
        // Its hooks look just like the session's, and name the same folder.
        by_subagent: false,
        takes_context: false,
        reports: Vec::new(),
    };
    Ok(payload.interpret(&mut call, env).map(|(moment, reports)| HookCall {
        moment,
        reports,
        ..call
    }))
}

pub fn reply(call: &HookCall, reply: &Reply) -> String {
    let mut output = json!({});
    if let Some(reason) = &reply.refusal {
        output["decision"] =
            json!(if call.moment == Moment::BeforeTool { "deny" } else { "block" });
        output["reason"] = json!(reason);
    }
    if let Some(context) = reply.context.as_ref().filter(|_| call.takes_context) {
        let note = if context.contains(['<', '>']) { ESCAPE_NOTE } else { "" };
        output["hookSpecificOutput"] =
            json!({ "hookEventName": call.event, "additionalContext": format!("{context}{note}") });
    }
    if let Some(notice) = &reply.notice {
        output["systemMessage"] = json!(notice);
    }
    output.to_string()
}

impl Payload<'_> {
    /// Also corrects what `call` says of the transcript and of context.
    fn interpret(&self, call: &mut HookCall, env: &Env) -> Option<(Moment, Vec<Report>)> {
        let path = call.transcript.clone().unwrap_or_default();
        let tail = || Tail::read(&path);
        let compaction = |tail: Tail| tail.compaction.map(|id| Report::Compaction { id });
        let only = |moment, event| (moment, vec![Report::Event(event)]);
        let (name, input) = (self.tool_name.text(), self.tool_input.or_default::<Input>());
        Some(match call.event.as_str() {
            // Context given here is dropped after `/clear`, and spoils a headless prompt.
            "SessionStart" => {
                let start = self.source.get().unwrap_or(Start::Fresh);
                // On a resume, the path names a file that does not last.
                call.transcript.take_if(|_| start == Start::Resume);
                only(Moment::SessionStart(start), Event::Started(start))
            }
            "BeforeAgent" => {
                let tail = tail();
                let (_, prompt) =
                    record::prompt(&self.prompt.text(), false, &tail.answer().id.text())?;
                call.takes_context = true;
                (Moment::Prompt, compaction(tail).into_iter().chain([prompt]).collect())
            }
            "BeforeTool" => {
                let (id, agent) = tail().identify(&name, &self.tool_input.or_default());
                let tool = tool::named(&name, self.tool_input, &call.cwd);
                (Moment::BeforeTool, vec![Report::Call { id, agent, tool }])
            }
            "AfterTool" => {
                let tail = tail();
                let (id, agent) = tail.identify(&name, &self.tool_input.or_default());
                let mut reports = self.result(id, &name, &input, &call.cwd);
                call.takes_context = agent.is_none();
                match agent {
                    // A subagent's own list would replace the session's.
                    Some(_) => reports.truncate(1),
                    None => reports.extend(compaction(tail)),
                }
                (Moment::AfterTool, reports)
            }
            "Notification" => (Moment::Other, vec![self.permission(&tail(), &call.cwd)?]),
            "AfterAgent" => {
                let tail = tail();
                if let Some(broke) = tail.broken_turn() {
                    return Some(only(Moment::Ending, broke));
                }
                // The payload has all that was said in the turn, run together.
                let (said, last) = (self.prompt_response.text(), tail.answer().text());
                let is_last = !last.is_empty() && said.trim_end().ends_with(last.trim_end());
                let reply =
                    if is_last { &last } else { said.trim_end_matches("[no response text]") };
                let moment = Moment::TurnEnd { continued: self.stop_hook_active.is_true() };
                only(moment, Event::TurnEnded { reply: Text::long(reply) })
            }
            "SessionEnd" => {
                let cause = match &*self.reason.text() {
                    "clear" => Cause::Clear,
                    // A headless run leaves mid-turn when the API fails.
                    _ if call.unattended => failure::cause(&path, env),
                    _ => Cause::User,
                };
                only(Moment::Ending, Event::Ended { cause })
            }
            _ => return None,
        })
    }

    fn result(&self, id: String, name: &str, input: &Input, cwd: &Path) -> Vec<Report> {
        fields! { #[serde(rename_all = "camelCase")] struct Response { llm_content, error } }

        let response: Response = self.tool_response.or_default();
        let (text, is_error) = (text_of(response.llm_content), response.error.is_present());
        let tool = tool::named(name, self.tool_input, cwd);
        let is_outside = matches!(tool, Tool::Other { .. });
        Finished { id, name, input, text: &text, is_error, is_outside }.reports(Some(tool))
    }

    /// The notice names only a command or a file, so the call itself comes from the transcript.
    fn permission(&self, tail: &Tail, cwd: &Path) -> Option<Report> {
        fields! { #[serde(rename_all = "camelCase")] struct Details { command, file_path } }

        let details: Details = self.details.get()?;
        tail.answer().calls().iter().find_map(|call| {
            let input: Input = call.args.get()?;
            let is_meant = match details.file_path.string() {
                Some(path) => cwd.join(input.file_path.string()?) == Path::new(&path),
                None => details.command.string()? == input.command.text(),
            };
            is_meant.then(|| Report::Permission {
                tool: tool::named(&call.name.text(), call.args, cwd),
            })
        })
    }
}

/// The worker, with its arguments. Its name is only `node`, and it outlives a killed launcher.
fn owner() -> Option<(ProcessInfo, Vec<String>)> {
    let programs = || ancestors().filter(|it| !it.is_shell());
    let process = programs().take(2).find(|it| it.runs(NAME)).or_else(|| programs().next())?;
    let arguments = process.arguments();
    Some((process, arguments))
}
