//! Pairing: a short code becomes a channel that the relay can neither read nor join.
//!
//! Four messages cross the relay's slot: the agent's [`Offer`], the member's [`answer`], the
//! agent's [`Introduction`] and the member's [`Invitation`]. Each after the first proves that its
//! sender holds the same key.

use std::fmt;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spake2::{Ed25519Group, Password, Spake2};

use crate::ids::{decode, encode, random};
use crate::label::Label;
use crate::seal::{Secret, padded};
use crate::signatures::verify;
use crate::{DoorId, Hash, Identity, PublicKeys, RoomId, Terms};

/// Crockford's base 32.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const SLOT_LENGTH: usize = 3;
const CODE_LENGTH: usize = 9;
const SPAKE_MESSAGE_LENGTH: usize = 33;

/// A public slot of three characters and a secret of six, shown as `K7Q-2MX-9RD`.
#[derive(Clone, PartialEq, Eq)]
pub struct Code(String);

/// Why pairing cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what it is")]
pub enum PairingError {
    #[error("A code has 9 characters, as in K7Q-2MX-9RD, and this has {0}. Type all of it.")]
    Length(usize),
    #[error("A code never holds {0:?}. Check it against the one the agent shows.")]
    Character(char),
    #[error("The codes do not match, so this pairing is over. Pair again for a new code.")]
    Mismatch,
}

/// The agent's side of a pairing, while it waits for the member's answer. It allows only one
/// attempt.
pub struct Offer(Spake2<Ed25519Group>);

/// The key that both sides hold.
pub struct Channel(Secret);

/// The message in which the agent gives its name and keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Introduction {
    /// Its name.
    pub name: String,
    /// Its keys.
    pub keys: PublicKeys,
}

/// The message in which the member tells the agent about its door.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invitation {
    /// The room.
    pub room: RoomId,
    /// Its name.
    pub room_name: String,
    /// The keys for the agent to pin.
    pub member: PublicKeys,
    /// The new door, which is also the position of its grant.
    pub door: DoorId,
    /// The grant's hash. The agent accepts only a history that includes it.
    pub head: Hash,
    /// The door's terms.
    pub terms: Terms,
}

impl Code {
    /// A new, random one.
    pub fn generate() -> Self {
        Self(
            random::<CODE_LENGTH>()
                .map(|byte| char::from(ALPHABET[usize::from(byte % 32)]))
                .iter()
                .collect(),
        )
    }

    /// The part that the relay may see.
    pub fn slot(&self) -> &str {
        &self.0[..SLOT_LENGTH]
    }

    /// Whether `text` is the name of a slot, in canonical form.
    pub fn is_slot(text: &str) -> bool {
        text.len() == SLOT_LENGTH && text.bytes().all(|byte| ALPHABET.contains(&byte))
    }

    fn start(&self, side: Start) -> (Spake2<Ed25519Group>, Vec<u8>) {
        let role = |label: Label| spake2::Identity::new(label.text().as_bytes());
        side(&Password::new(&self.0), &role(Label::PairingAgent), &role(Label::PairingMember))
    }
}

type Start = fn(&Password, &spake2::Identity, &spake2::Identity) -> (Spake2<Ed25519Group>, Vec<u8>);

impl FromStr for Code {
    type Err = PairingError;

    /// Letter case, dashes, spaces, O for 0, and I or L for 1 do not matter.
    fn from_str(typed: &str) -> Result<Self, PairingError> {
        let is_filler = |letter: &char| {
            letter.is_whitespace() || matches!(letter, '-' | '\u{2010}'..='\u{2015}' | '\u{feff}')
        };
        let letters = typed.chars().filter(|letter| !is_filler(letter)).map(|letter| match letter
            .to_ascii_uppercase()
        {
            'O' => Ok('0'),
            'I' | 'L' => Ok('1'),
            upper if upper.is_ascii() && ALPHABET.contains(&(upper as u8)) => Ok(upper),
            _ => Err(PairingError::Character(letter)),
        });
        let code: String = letters.collect::<Result<_, _>>()?;
        if code.len() == CODE_LENGTH {
            Ok(Self(code))
        } else {
            Err(PairingError::Length(code.len()))
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}-{}", &self.0[..3], &self.0[3..6], &self.0[6..])
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-…", self.slot())
    }
}

impl Offer {
    /// Starts the key exchange, and returns the first message.
    pub fn new(code: &Code) -> (Self, Vec<u8>) {
        let (exchange, message) = code.start(Spake2::start_a);
        (Self(exchange), message)
    }

    /// Checks the member's answer. SPAKE2 yields a key even for a wrong code, so the answer must
    /// also prove that the member derived the same key.
    pub fn accept(self, answer: &[u8]) -> Result<Channel, PairingError> {
        let (message, proof) =
            answer.split_at_checked(SPAKE_MESSAGE_LENGTH).ok_or(PairingError::Mismatch)?;
        let channel = Channel::finish(self.0, message)?;
        channel.open::<()>(Label::PairingConfirmation, proof)?;
        Ok(channel)
    }
}

/// The member's side of the key exchange, which returns the second message. The channel is
/// authenticated only once the agent's introduction has been decrypted.
pub fn answer(code: &Code, offer: &[u8]) -> Result<(Channel, Vec<u8>), PairingError> {
    let (exchange, mut message) = code.start(Spake2::start_b);
    let channel = Channel::finish(exchange, offer)?;
    message.extend(channel.seal(Label::PairingConfirmation, &()));
    Ok((channel, message))
}

impl Channel {
    /// The third message. It is signed, so that nobody can pair under another agent's key.
    pub fn seal_introduction(&self, name: &str, agent: &Identity) -> Vec<u8> {
        let introduction = encode(&Introduction { name: name.to_owned(), keys: agent.public() });
        let signature = agent.sign(Label::PairingPossession, &self.bound(&introduction));
        self.seal(Label::PairingIntroduction, &(introduction, signature.as_slice()))
    }

    /// Reads the third message.
    pub fn open_introduction(&self, message: &[u8]) -> Result<Introduction, PairingError> {
        let (signed, signature): (Vec<u8>, Vec<u8>) =
            self.open(Label::PairingIntroduction, message)?;
        let verified = || {
            let introduction: Introduction = decode(&signed).ok()?;
            let (signer, signature) = (&introduction.keys.signing, signature.try_into().ok()?);
            verify(signer, Label::PairingPossession, &self.bound(&signed), &signature).ok()?;
            Some(introduction)
        };
        verified().ok_or(PairingError::Mismatch)
    }

    /// The fourth message.
    pub fn seal_invitation(&self, invitation: &Invitation) -> Vec<u8> {
        self.seal(Label::PairingInvitation, invitation)
    }

    /// Reads the fourth message.
    pub fn open_invitation(&self, message: &[u8]) -> Result<Invitation, PairingError> {
        self.open(Label::PairingInvitation, message)
    }

    fn finish(exchange: Spake2<Ed25519Group>, message: &[u8]) -> Result<Self, PairingError> {
        let key = exchange.finish(message).ok().and_then(|key| key.try_into().ok());
        key.map(|key| Self(Secret(key))).ok_or(PairingError::Mismatch)
    }

    /// Prefixes `bytes` with a value unique to this channel, so a signature is useless in another.
    fn bound(&self, bytes: &[u8]) -> Vec<u8> {
        [&self.0.derive(Label::PairingPossession).0, bytes].concat()
    }

    fn seal(&self, label: Label, value: &impl Serialize) -> Vec<u8> {
        let mut message = encode(&encode(value));
        message.resize(padded(message.len() as u64) as usize, 0);
        self.0.derive(label).seal(&message, &[])
    }

    fn open<T: DeserializeOwned>(&self, label: Label, message: &[u8]) -> Result<T, PairingError> {
        let padded = self.0.derive(label).open(message, &[]).ok_or(PairingError::Mismatch)?;
        let value = postcard::from_bytes(&padded).ok().and_then(|bytes| decode(bytes).ok());
        value.ok_or(PairingError::Mismatch)
    }
}

#[test]
fn an_introduction_under_the_key_of_another_is_refused() {
    let channel = Channel(Secret::generate());
    let [liar, other] = [(); 2].map(|()| Identity::new(&crate::Seed::generate()));
    let claimed = encode(&Introduction { name: "Claude".into(), keys: other.public() });
    let signature = liar.sign(Label::PairingPossession, &channel.bound(&claimed));
    let message = channel.seal(Label::PairingIntroduction, &(claimed, signature.as_slice()));
    assert_eq!(channel.open_introduction(&message), Err(PairingError::Mismatch));
}
