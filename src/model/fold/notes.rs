//! What the agent planned and said: plans, todos, skills, remarks and subagents' reports.

use super::Fold;
use crate::model::conversation::{Content, Voice};
use crate::model::event::{TodoStatus, TodoUpdate};
use crate::model::session::Turn;
use crate::model::task::{Dated, Task};
use crate::model::text::Text;

impl Fold<'_> {
    pub(super) fn plan_accepted(&mut self, plan: &Text) {
        let proposed = self.session.proposed_plan.take();
        let value = proposed.filter(|_| plan.is_empty()).unwrap_or_else(|| plan.clone());
        self.session.turn = Turn::Open;
        if self.session.task.is_none() {
            // It was proposed in the session that was cleared to make room for this one.
            let proposers = self
                .ledger
                .sessions
                .values()
                .filter(|it| it.proposed_plan.as_ref() == Some(&value));
            if let Some(task) =
                proposers.max_by_key(|it| it.last_seq).and_then(|it| it.task.clone())
            {
                self.join(&task);
            }
        }
        self.session.turn_info.planning = false;
        let seq = self.seq;
        self.own_task().plan = Some(Dated { seq, value });
    }

    pub(super) fn todos(&mut self, update: &TodoUpdate) {
        let seq = self.seq;
        let Some(task) = self.task() else { return };
        task.todos.seq = seq;
        let todos = &mut task.todos.value;
        match update {
            TodoUpdate::Replace(list) => todos.clone_from(list),
            TodoUpdate::Add(todo) => {
                // Ids start again in each session, and a successor often lists the same work anew.
                todos.retain(|earlier| earlier.text != todo.text);
                todos.push(todo.clone());
            }
            TodoUpdate::Change { id, text, status } => {
                if let Some(todo) = todos.iter_mut().rfind(|todo| todo.id == *id) {
                    todo.text = text.clone().unwrap_or_else(|| todo.text.clone());
                    todo.status = status.unwrap_or(todo.status);
                }
            }
        }
        todos.retain(|todo| todo.status != TodoStatus::Dropped);
    }

    pub(super) fn skill_loaded(&mut self, name: &Text) {
        if let Some(task) = self.task() {
            task.skills.insert(name.clone());
        }
    }

    pub(super) fn subagent_ended(&mut self, id: &str, reply: &Text) {
        self.session.subagents.remove(id);
        self.abandon_calls(None, |pending| pending.call.agent.as_deref() == Some(id));
        let seq = self.seq;
        if let Some(task) = self.task() {
            task.add_to_conversation(seq, Content::Message(Voice::Report, reply.clone()));
        }
    }

    pub(super) fn background(&mut self, running: &[Text]) {
        if running.is_empty() {
            self.session.subagents.clear();
        }
        if let Some(task) = self.task() {
            // The host knows nothing of what the shell itself put in the background.
            task.background.retain(|label| label.ends_with('&'));
            task.background.extend_from_slice(running);
        }
    }

    pub(super) fn said(&mut self, voice: Voice, text: &Text) {
        let seq = self.seq;
        if let Some(task) = self.task_back_then() {
            task.add_to_conversation(seq, Content::Message(voice, text.clone()));
        }
    }

    pub(super) fn summarised(&mut self, text: &Text) {
        let seq = self.seq;
        let is_older = |task: &&mut Task| task.summary.as_ref().is_none_or(|it| it.seq < seq);
        if let Some(task) = self.task_back_then().filter(is_older) {
            task.summary = Some(Dated { seq, value: text.clone() });
        }
    }

    /// A transcript may be read after the session has moved on to another task.
    fn task_back_then(&mut self) -> Option<&mut Task> {
        let span = &self.session.spans[self.session.span_at(self.seq)?];
        self.ledger.tasks.get_mut(span.task.as_ref()?).map(Box::as_mut)
    }
}
