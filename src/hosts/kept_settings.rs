//! A session's model and permissions: noting them, and giving them to the host's next session.

use super::Host;
use crate::model::event::{Event, SessionSettings};
use crate::model::text::Text;

pub(super) const MODEL: &str = "model";

/// A setting that the host takes as a flag.
pub struct KeptSetting {
    /// Its name in the record.
    pub name: &'static str,
    /// The first is the one that we pass. If the user passes any of them, theirs stands alone.
    pub flags: &'static [&'static str],
    pub values: Values,
    /// The host brings it back by itself when it reopens a conversation.
    pub is_restored_by_host: bool,
}

pub enum Values {
    Any,
    /// A permission. One of `kept` is passed on. One of `widest` is not, as only the user may grant
    /// it again. One that we do not know becomes the first of `kept`.
    Permission {
        kept: &'static [&'static str],
        widest: &'static [&'static str],
    },
}

impl KeptSetting {
    pub const MODEL: Self = Self {
        name: MODEL,
        flags: &["--model", "-m"],
        values: Values::Any,
        is_restored_by_host: false,
    };

    fn arguments(&self, recorded: &str, is_joined: bool) -> Option<Vec<String>> {
        let value = match self.values {
            Values::Any => recorded,
            Values::Permission { widest, .. } if widest.contains(&recorded) => return None,
            Values::Permission { kept, .. } if kept.contains(&recorded) => recorded,
            Values::Permission { kept, .. } => kept.first()?,
        };
        let flag = self.flags.first()?;
        if is_joined {
            return Some(vec![format!("{flag}={value}")]);
        }
        // On its own, such a value could be read as another flag.
        (!value.starts_with('-')).then(|| vec![flag.to_string(), value.to_owned()])
    }

    fn is_among(&self, arguments: &[String]) -> bool {
        arguments.iter().filter_map(|it| it.split('=').next()).any(|it| self.flags.contains(&it))
    }
}

impl Host {
    /// The arguments that carry an earlier session's `settings` over, but for those that the user's
    /// own arguments set.
    pub fn arguments_keeping(
        &self,
        settings: &SessionSettings,
        reopens: bool,
        users_own: &[String],
    ) -> Vec<String> {
        let (kept, is_joined) = (self.command_line.kept.iter(), self.command_line.joins_values);
        kept.filter(|it| !(reopens && it.is_restored_by_host || it.is_among(users_own)))
            .filter_map(|setting| setting.arguments(settings.get(setting.name)?, is_joined))
            .flatten()
            .collect()
    }
}

/// Adds `seen` to what a reader has `known`, and gives the event for what is new. An empty value
/// says nothing.
pub(super) fn changes(known: &mut SessionSettings, seen: &[(&str, &str)]) -> Option<Event> {
    let is_new = |(name, value): &&(&str, &str)| {
        !value.is_empty() && known.get(*name).is_none_or(|known| **known != **value)
    };
    let changed: SessionSettings =
        seen.iter().filter(is_new).map(|(name, it)| (name.to_string(), Text::short(it))).collect();
    known.extend(changed.clone());
    (!changed.is_empty()).then_some(Event::Configured(changed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::claude::CLAUDE;
    use crate::hosts::codex::CODEX;

    fn arguments(host: &Host, seen: &[(&str, &str)], reopens: bool, own: &[&str]) -> String {
        let mut settings = SessionSettings::new();
        changes(&mut settings, seen);
        let own: Vec<_> = own.iter().map(|it| it.to_string()).collect();
        host.arguments_keeping(&settings, reopens, &own).join(" ")
    }

    #[test]
    fn a_permission_is_kept_or_narrowed_and_never_widened() {
        for (recorded, passed) in [
            ("plan", "--permission-mode=plan"),
            ("acceptEdits", "--permission-mode=acceptEdits"),
            ("somethingNew", "--permission-mode=default"),
            ("bypassPermissions", ""),
            ("", ""),
        ] {
            assert_eq!(arguments(&CLAUDE, &[("permission_mode", recorded)], true, &[]), passed);
        }
    }

    #[test]
    fn the_users_own_flag_replaces_ours() {
        let seen = [(MODEL, "small"), ("sandbox", "read-only")];
        assert_eq!(arguments(&CODEX, &seen, false, &[]), "--model=small --sandbox=read-only");
        assert_eq!(arguments(&CODEX, &seen, false, &["-m", "large"]), "--sandbox=read-only");
        assert_eq!(arguments(&CODEX, &seen, false, &["--sandbox=x"]), "--model=small");
    }

    #[test]
    fn only_a_change_is_an_event() {
        let mut known = SessionSettings::new();
        let events = ["a", "a", "", "b"].map(|it| changes(&mut known, &[(MODEL, it)]).is_some());
        assert_eq!(events, [true, false, false, true]);
    }
}
