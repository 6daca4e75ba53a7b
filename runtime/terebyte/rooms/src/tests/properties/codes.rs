//! A pairing code is either rejected for the right reason or survives formatting and parsing.
//! Random bytes never complete a pairing.

use fastrand::Rng;

use crate::pairing::{Code, Offer, PairingError, answer};

/// `input` is a code as typed, optionally followed by a zero byte and a message that the relay has
/// forged.
pub fn check(input: &[u8]) -> Option<Code> {
    let mut parts = input.splitn(2, |byte| *byte == 0);
    let typed = str::from_utf8(parts.next()?).ok()?;
    let code = (typed.parse::<Code>())
        .inspect_err(|error| match error {
            PairingError::Character(letter) => assert!(typed.contains(*letter), "{typed:?}"),
            other => {
                let length = typed.bytes().filter(u8::is_ascii_alphanumeric).count();
                assert!(length != 9 && *other == PairingError::Length(length), "{typed:?}");
            }
        })
        .ok()?;
    let shown = code.to_string();
    let sloppy = shown.to_lowercase().replace('-', " ").replace('0', "o").replace('1', "l");
    assert_eq!((shown.parse(), sloppy.parse()), (Ok(code.clone()), Ok(code.clone())));
    assert!(Code::is_slot(code.slot()) && shown.starts_with(code.slot()), "{typed:?}");
    assert_eq!(format!("{code:?}"), format!("{}-…", code.slot()), "logs must not get the secret");

    if let Some(noise) = parts.next() {
        assert_eq!(Offer::new(&code).0.accept(noise).err(), Some(PairingError::Mismatch));
        if let Ok((channel, _)) = answer(&code, noise) {
            assert_eq!(channel.open_introduction(noise), Err(PairingError::Mismatch));
        }
    }
    Some(code)
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    let parts = ["K7Q", "2mx", "oIl", "9RD", "a", "U", "-", " ", "\u{2013}", "İ"];
    let mut input: Vec<u8> =
        (0..random.usize(2..6)).flat_map(|_| random.choice(parts).unwrap().bytes()).collect();
    if random.u8(..10) == 0 {
        input.extend([0, random.choice(*b"AB").unwrap()]);
        input.extend((0..random.choice([0, 32, 32, 80]).unwrap()).map(|_| random.u8(..)));
    }
    input
}

#[test]
fn any_code_is_refused_or_reads_back_the_same() {
    let mut random = Rng::with_seed(2);
    let codes = (0..5000).filter_map(|_| check(&sample(&mut random))).count();
    assert!(codes > 100, "only {codes} codes");
}
