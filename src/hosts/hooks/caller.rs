//! Which host really runs a hook. Some load another host's settings, and so call us by its name.
//!
//! The environment alone cannot tell, since an agent that another agent starts inherits its
//! variables. So the payload has to fit too.

use crate::hosts::json::Object;
use crate::hosts::{HOSTS, HookCall, Host};
use crate::model::error::Result;
use crate::system::env::Env;

/// The number of a handler that is wired for another host. It differs from that of the host's own,
/// so the two are known as handlers of one event however long the first takes.
const BORROWED_HANDLER: u32 = 0;

/// How a host that runs another's hooks is recognised.
pub struct Guest {
    /// The name of that other host.
    pub of: &'static str,
    pub is_caller: fn(&Object, &Env) -> bool,
}

/// A hook's input, and the host that sent it.
pub struct HookInput<'a> {
    pub host: &'static Host,
    /// Which of the event's handlers this is. None for one that the host has no use for.
    pub handler: Option<u32>,
    payload: Object<'a>,
}

impl HookInput<'_> {
    /// See [`Host::read_hook`].
    pub fn read(self, env: &Env) -> Result<Option<HookCall>> {
        self.host.read_parsed(self.payload, env)
    }
}

impl Host {
    /// Finds who sent `payload` to the handler `part` that is wired for this host. None for a
    /// program that we do not know.
    pub fn identify_caller<'a>(
        &'static self,
        payload: &'a str,
        part: u32,
        env: &Env,
    ) -> Result<Option<HookInput<'a>>> {
        let payload = self.parse(payload)?;
        if !self.is_foreign(&payload, env) {
            return Ok(Some(HookInput { host: self, handler: Some(part), payload }));
        }
        let is_caller = |guest: &Guest| guest.of == self.name && (guest.is_caller)(&payload, env);
        let guest = HOSTS.iter().find(|host| host.hooks.guest.as_ref().is_some_and(is_caller));
        // Further handlers are for a host that joins their answers, which a guest does not.
        let handler = (part <= 1).then_some(BORROWED_HANDLER);
        Ok(guest.map(|&host| HookInput { host, handler, payload }))
    }

    fn is_foreign(&self, payload: &Object, env: &Env) -> bool {
        let (keys, foreign_keys) = (&self.hooks.keys, self.hooks.foreign_keys);
        let has = |key: &&str| payload.field(key).is_present();
        let is_of_another_protocol = || !payload.is_empty() && !has(&keys.event);
        // A later release may add such a field, but its variable will still name its own session.
        let names_the_session = || {
            let named = self.caller(env).and_then(|caller| caller.session);
            named.is_some() && named == payload.field(keys.session).string()
        };
        !foreign_keys.is_empty()
            && (foreign_keys.iter().any(has) || is_of_another_protocol())
            && !names_the_session()
    }
}
