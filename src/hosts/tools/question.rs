//! Questions that the agent puts through a tool. The hosts give them nearly the same shape.

use crate::hosts::json::{Field, fields};
use crate::hosts::{Report, Tool};
use crate::model::event::Event;
use crate::model::text::Text;

fields! { pub struct Question { id, question, title, options, #[serde(rename = "isSecret")] is_secret } }

impl Question<'_> {
    /// The question with its options, without which an answer such as "Both" means nothing.
    pub fn text(&self) -> String {
        fields! { struct Choice { label, description } }

        let line = |option: Field| {
            let choice: Choice = option.or_default();
            let label = option.string().or_else(|| choice.label.string())?;
            Some(match choice.description.string() {
                Some(description) => format!("- {label}: {description}"),
                None => format!("- {label}"),
            })
        };
        let asked = self.question.string().or_else(|| self.title.string());
        Vec::from_iter(asked.into_iter().chain(self.options.items().filter_map(line))).join("\n")
    }
}

/// The text of each question in the list `questions`.
pub fn each(questions: Field) -> Vec<String> {
    questions.items().map(|it: Question| it.text()).collect()
}

/// The call that puts the list `questions`.
pub fn tool(questions: Field) -> Tool {
    Tool::Question { text: each(questions).join("\n\n") }
}

/// Each question that the call `tool`, with its `input`, puts.
pub fn asked_by(tool: &Tool, input: Field) -> Vec<Text> {
    let asked = matches!(tool, Tool::Question { .. }).then(|| each(input.field("questions")));
    asked.iter().flatten().map(|question| Text::long(question)).collect()
}

/// The `answer` to the one of the questions `asked` that is `worded` so, options apart.
pub fn answered(asked: &[Text], worded: &str, answer: &str) -> Option<Report> {
    let worded = Text::long(worded);
    let question = asked.iter().find(|question| question.starts_with(&*worded))?.clone();
    Some(Report::Event(Event::Answered { question, answer: Text::user(answer) }))
}
