use super::*;
use crate::pairing::{Code, Introduction, Offer, PairingError, answer};

#[test]
fn files_come_back_whole_around_every_boundary() {
    let mut random = fastrand::Rng::with_seed(1);
    for size in
        [0, 1, 256, 65_535, 65_536, 65_537, (4 << 20) - 1, 4 << 20, (4 << 20) + 1, 9_000_000]
    {
        let mut bytes = vec![0; size];
        random.fill(&mut bytes);
        let (content, parts) = sealed(&bytes);
        let opened = parts
            .iter()
            .enumerate()
            .map(|(index, part)| content.open_part(index, part.clone()).unwrap());
        assert!(opened.collect::<Vec<_>>().concat() == bytes, "{size} bytes");
        assert!(parts.concat().len() <= size.max(256) * 113 / 100 + 16);
    }
    assert_eq!(sealed(b"no").1[0].len(), sealed(b"yes").1[0].len());
}

#[test]
fn chunks_cannot_be_dropped_or_moved_even_under_a_matching_name() {
    let (content, parts) = sealed(&[7; 200_000]);
    let chunks: Vec<_> = parts[0].chunks(65_552).collect();
    for order in [&[0, 1, 2][..], &[1, 0, 2, 3], &[0, 0, 2, 3], &[0, 1, 2, 3, 3], &[]] {
        let bytes: Vec<u8> = order.iter().flat_map(|index| chunks[*index]).copied().collect();
        let mut renamed = content.clone();
        renamed.parts[0] = Hash::of(&bytes);
        assert_eq!(content.open_part(0, bytes.clone()), Err(Fault::BadPart));
        assert_eq!(renamed.open_part(0, bytes), Err(Fault::BadPart), "{order:?}");
    }
}

#[test]
fn paths_mean_the_obvious_or_are_refused() {
    assert_eq!(
        (caseless::UNICODE_VERSION, unicode_general_category::UNICODE_VERSION),
        ((16, 0, 0), (16, 0, 0))
    );
    for typed in ["a/b", "./a/b", "/a//b/", "a\\b"] {
        assert_eq!(path(typed).as_str(), "a/b");
    }
    assert_eq!(path("Straße"), path("STRASSE"));
    for (typed, error) in [
        ("/", PathError::Empty),
        ("a/../b", PathError::Parent),
        ("a\nb", PathError::Character('\n')),
        ("a\u{202e}b", PathError::Character('\u{202e}')),
        ("\u{378}", PathError::Character('\u{378}')),
        (&"x".repeat(256), PathError::TooLong),
        (&"x/".repeat(65), PathError::TooLong),
    ] {
        assert_eq!(RoomPath::parse(typed), Err(error));
    }
}

#[test]
fn recovery_words_are_read_as_people_write_them() {
    let seed = Seed::generate();
    let words = seed.words();
    let numbered = words
        .split(' ')
        .zip(1..)
        .map(|(word, number)| format!("{number}. {}\r\n", word.to_uppercase()));
    assert_eq!(Seed::from_words(&format!("\u{feff}{}", numbered.collect::<String>())), Ok(seed));
    assert_eq!(Seed::from_words("abandon"), Err(WordsError::Count(1)));
    assert_eq!(Seed::from_words(&"abandon ".repeat(24)), Err(WordsError::Checksum));
    assert_eq!(Seed::from_words(&"abandn ".repeat(24)), Err(WordsError::Unknown(1)));
}

#[test]
fn pairing_needs_the_whole_and_right_code() {
    let code: Code = "K7Q-201-9RD".parse().unwrap();
    assert_eq!("K7Q".parse::<Code>(), Err(PairingError::Length(3)));

    let (offer, first) = Offer::new(&code);
    let (_, second) = answer(&"K7Q-201-9RE".parse().unwrap(), &first).unwrap();
    assert_eq!(offer.accept(&second).err(), Some(PairingError::Mismatch));

    let (offer, first) = Offer::new(&code);
    let (member, second) = answer(&" k7q 2oL9rd ".parse().unwrap(), &first).unwrap();
    let agent = Identity::new(&Seed::generate());
    let introduction = Introduction { name: "Claude".into(), keys: agent.public() };
    let third = offer.accept(&second).unwrap().seal_introduction("Claude", &agent);
    assert_eq!(member.open_invitation(&third), Err(PairingError::Mismatch));
    assert_eq!(member.open_introduction(&third), Ok(introduction));
}

#[test]
fn a_name_cannot_hide_or_reorder_its_letters() {
    for name in ["Claude\u{200b}", "\u{202e}edualC", "a\nb"] {
        assert!(check_name(name).is_err(), "{name:?}");
    }
    check_name("Équipe 👩\u{200d}💻").unwrap();
}
