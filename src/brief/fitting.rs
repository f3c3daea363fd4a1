//! Chooses which passages of the conversation get room, by whose they are and how recent.

use super::conversation::{Passage, Role};
use super::quoting::{block, block_within};
use super::{Purpose, Size, counted};

/// A message up to this long is whole or absent. A longer one may lose its middle, down to this.
const LONG_MESSAGE: usize = 4000;
/// With more of the user's messages than this, full gap marks would take too much room, so the
/// marks are short and a legend explains them once.
const MANY_MESSAGES: usize = 40;

pub(super) struct Fitted {
    pub text: String,
    /// Some of the user's words, or of the plan, are not in it.
    pub lacks_words: bool,
}

struct Layout<'a> {
    passages: &'a [Passage<'a>],
    /// The text of each passage that is shown, and whether it is whole.
    shown: Vec<Option<(String, bool)>>,
    /// The bytes that they and the marks for gaps take, at most.
    used: usize,
    gap_bytes: usize,
    /// The command that prints what is left out.
    log: &'a str,
    is_crowded: bool,
}

/// `frame` is how many bytes the rest of the brief takes.
pub(super) fn fit(
    passages: &[Passage],
    purpose: Purpose,
    size: Size,
    frame: usize,
    log: &str,
) -> Fitted {
    let spoken = passages.iter().filter(|it| matches!(it.role, Role::User | Role::Inherited));
    let (is_crowded, shown) = (spoken.count() > MANY_MESSAGES, vec![None; passages.len()]);
    let mut layout = Layout { passages, shown, used: 0, gap_bytes: 0, log, is_crowded };
    layout.gap_bytes = layout.gap(999, 9999).len();
    layout.used = frame + layout.legend().len() + layout.gap_bytes;
    layout.take_users_words(size.most);

    // However much the user has said, a successor needs the end of the agent's side too.
    let inherited = layout
        .newest_first(&[Role::Inherited])
        .map(|at| passages[at].text.len() + passages[at].lead.len());
    let left_by_aim = size.aim.saturating_sub(inherited.sum::<usize>() * 21 / 20);
    let limit = left_by_aim.max(layout.used + size.aim * 2 / 5).min(size.most);
    if purpose != Purpose::AcceptedPlan {
        let latest = limit.min(layout.used + size.aim / 5);
        for at in layout.newest_first(&[Role::Step, Role::Remark]) {
            // A long message must not end the run of steps before it.
            if !layout.show_if_room(at, latest) && passages[at].role == Role::Step {
                break;
            }
        }
    }
    let others: &[&[Role]] = match purpose {
        // The host's own summary is in the context already.
        Purpose::Compacted => &[],
        Purpose::AcceptedPlan => &[&[Role::Reply]],
        _ => &[&[Role::Reply], &[Role::Summary], &[Role::Remark, Role::Background]],
    };
    others.iter().for_each(|roles| layout.show_all_with_room(roles, limit));
    layout.show_all_with_room(&[Role::Inherited], size.most);
    layout.finish()
}

impl<'a> Layout<'a> {
    fn newest_first<'r>(
        &self,
        roles: &'r [Role],
    ) -> impl DoubleEndedIterator<Item = usize> + use<'a, 'r> {
        let passages = self.passages;
        (0..passages.len()).rev().filter(move |at| roles.contains(&passages[*at].role))
    }

    /// Shows all of the user's words, the plan and the todos, and takes back what passes `limit`.
    fn take_users_words(&mut self, limit: usize) {
        let mut order: Vec<_> =
            self.newest_first(&[Role::User, Role::Plan, Role::Agenda]).rev().collect();
        for &at in &order {
            self.set(at, Some(self.whole(at)));
        }
        let users = || self.newest_first(&[Role::User]);
        let kept_longest =
            [users().next_back(), self.newest_first(&[Role::Plan]).next(), users().next()];
        order.sort_by_key(|at| {
            (
                kept_longest.iter().rposition(|it| *it == Some(*at)),
                self.passages[*at].role != Role::Agenda,
            )
        });
        let shortest = LONG_MESSAGE.min(limit / 5);
        for &at in order.iter().filter(|at| self.passages[**at].text.len() > LONG_MESSAGE) {
            if let Some(excess @ 1..) = self.used.checked_sub(limit) {
                let bytes = self.bytes_of(at) - self.passages[at].lead.len();
                self.set(at, Some(self.cut(at, bytes.saturating_sub(excess).max(shortest))));
            }
        }
        for at in order {
            if self.used > limit {
                self.set(at, None);
            }
        }
    }

    fn show_all_with_room(&mut self, roles: &[Role], limit: usize) {
        for at in self.newest_first(roles) {
            self.show_if_room(at, limit);
        }
    }

    /// Shows a passage if the brief then stays within `limit`, and says whether it is shown.
    fn show_if_room(&mut self, at: usize, limit: usize) -> bool {
        let Passage { lead, text, .. } = &self.passages[at];
        let room = limit.saturating_sub(self.used + lead.len());
        if self.shown[at].is_none() && text.len() <= room + self.gap_bytes {
            self.try_showing(at, self.whole(at), limit);
        }
        if self.shown[at].is_none() && text.len() > LONG_MESSAGE && room > LONG_MESSAGE {
            self.try_showing(at, self.cut(at, LONG_MESSAGE), limit);
        }
        self.shown[at].is_some()
    }

    fn try_showing(&mut self, at: usize, form: (String, bool), limit: usize) {
        self.set(at, Some(form));
        if self.used > limit {
            self.set(at, None);
        }
    }

    fn whole(&self, at: usize) -> (String, bool) {
        let Passage { lead, text, .. } = &self.passages[at];
        (format!("{lead}{}", block(text)), true)
    }

    fn cut(&self, at: usize, bytes: usize) -> (String, bool) {
        let Passage { lead, text, .. } = &self.passages[at];
        (format!("{lead}{}", block_within(text, bytes, self.log)), false)
    }

    fn bytes_of(&self, at: usize) -> usize {
        self.shown[at].as_ref().map_or(0, |(text, _)| text.len())
    }

    fn set(&mut self, at: usize, form: Option<(String, bool)>) {
        // A gap begins at each passage that is left out and follows one that is not.
        let cost = |this: &Self| {
            let is_out = |at: usize| this.shown.get(at).is_some_and(Option::is_none);
            let begins_gap = |at: &usize| is_out(*at) && (*at == 0 || !is_out(at - 1));
            this.bytes_of(at)
                + [at, at + 1].iter().filter(|it| begins_gap(it)).count() * this.gap_bytes
        };
        let before = cost(self);
        self.shown[at] = form;
        self.used = self.used + cost(self) - before;
    }

    fn finish(self) -> Fitted {
        let all: Vec<_> = self.passages.iter().zip(&self.shown).collect();
        let mut text = self.legend();
        for run in all.chunk_by(|a, b| a.1.is_none() && b.1.is_none()) {
            match run[0].1 {
                Some((shown, _)) => text += shown,
                None => {
                    let counts = run.iter().map(|(passage, _)| passage.counts);
                    let (messages, steps) = counts.fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
                    text += &self.gap(messages, steps);
                }
            }
        }
        let lacks_words = all.iter().any(|(passage, shown)| {
            matches!(passage.role, Role::User | Role::Inherited | Role::Plan)
                && !matches!(shown, Some((_, true)))
        });
        Fitted { text, lacks_words }
    }

    fn legend(&self) -> String {
        let legend =
            || format!("Each […] stands for messages and steps that are left out: {}\n", self.log);
        self.is_crowded.then(legend).unwrap_or_default()
    }

    fn gap(&self, messages: u32, steps: u32) -> String {
        if self.is_crowded {
            return "\n[…]\n".to_owned();
        }
        let counts = [(messages, "message"), (steps, "step")].into_iter().filter(|it| it.0 > 0);
        let counts: Vec<_> = counts.map(|(count, noun)| counted(count as usize, noun)).collect();
        format!("\n[{} left out: {}]\n", counts.join(", "), self.log)
    }
}
