//! Pairs an agent with the member, and stores its new door.

use specsmith_mcp::{Error, Result};
use terebyte_rooms::pairing::Code;
use terebyte_rooms::{Identity, check_name};

use super::store::Store;
use super::wording::terms_text;
use crate::Settings;
use crate::pairing::{Paired, wait_for_member};

/// What to tell the person who paired an agent.
pub struct NewDoor {
    /// The agent's name, as it was first spelled.
    pub agent: String,
    pub room: String,
    pub terms_text: String,
    pub own_fingerprint: String,
    pub member_fingerprint: String,
}

/// Passes a pairing code to `show`, waits for the member to type it, and stores the door.
pub fn pair(settings: &Settings, name: &str, show: impl FnOnce(&Code)) -> Result<NewDoor> {
    let name = name.trim();
    check_name(name).map_err(|why| Error::new(format!("Choose another --name: {why}.")))?;
    // The keys are on disk before any door is given to them.
    let agent = Store::update(&settings.home, name, |agent| Ok(agent.clone()))?;
    let (identity, relay) = (Identity::new(&agent.seed), settings.relay_at(&settings.address()));
    let Paired { access, invitation } = wait_for_member(&relay, &identity, &agent.name, show)?;
    Store::update(&settings.home, name, |stored| {
        if stored.seed != agent.seed {
            return Err(Error::new("This agent's keys were replaced meanwhile. Pair again."));
        }
        stored.add_door(invitation.room_name.clone(), access);
        Ok(())
    })?;
    Ok(NewDoor {
        agent: agent.name,
        room: invitation.room_name,
        terms_text: terms_text(&invitation.terms),
        own_fingerprint: identity.public().fingerprint(),
        member_fingerprint: invitation.member.fingerprint(),
    })
}
