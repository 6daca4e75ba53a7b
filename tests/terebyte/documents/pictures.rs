//! Pictures reach a model whole, upright and within its limits, or not at all.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, GrayImage, ImageEncoder, ImageFormat, RgbImage};
use specsmith_testing::{Client, json};

use crate::calls::{ROOM, assert_says, one_agent, refusal};
use crate::fixture::FULL;

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn noise(width: u32, height: u32) -> RgbImage {
    let mut pixels = vec![0; (width * height * 3) as usize];
    fastrand::Rng::with_seed(1).fill(&mut pixels);
    RgbImage::from_raw(width, height, pixels).unwrap()
}

/// The reply's text and the picture's bytes, which must be of the type that is stated.
#[track_caller]
fn shown(agent: &Client, path: &str) -> (String, Vec<u8>) {
    let reply = agent.call("files_read", json!({"path": path})).ok();
    let picture = &reply.result["content"][1];
    let bytes = BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
    assert_eq!(picture["mimeType"], image::guess_format(&bytes).unwrap().to_mime_type());
    (reply.text().to_owned(), bytes)
}

#[test]
fn a_picture_is_changed_only_to_fit() {
    let (member, ada) = one_agent(FULL);
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP] {
        let small = encoded(noise(8, 8), format);
        member.put(ROOM, "small.jpg", &small);
        assert_eq!(shown(&ada, "small.jpg").1, small);
    }

    member.put(ROOM, "page.png", encoded(GrayImage::new(20, 4000), ImageFormat::Png));
    let (said, bytes) = shown(&ada, "page.png");
    assert_says(&said, &["scaled down from 20×4000 to 10×2000"]);
    assert_eq!(image::load_from_memory(&bytes).unwrap().height(), 2000);

    member.put(ROOM, "heavy.bmp", encoded(noise(1100, 1000), ImageFormat::Bmp));
    assert!(shown(&ada, "heavy.bmp").1.len() <= 3 << 20);
}

#[test]
fn a_photo_is_turned_upright() {
    let (member, ada) = one_agent(FULL);
    let left_half_white = GrayImage::from_fn(32, 16, |x, _| [if x < 16 { 255 } else { 0 }].into());
    // One EXIF tag: orientation 6, which is a quarter turn clockwise.
    let exif = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let mut photo = Vec::new();
    let mut encoder = JpegEncoder::new(&mut photo);
    encoder.set_exif_metadata(exif.to_vec()).unwrap();
    left_half_white.write_with_encoder(encoder).unwrap();
    member.put(ROOM, "photo.jpg", photo);

    let (said, bytes) = shown(&ada, "photo.jpg");
    let upright = image::load_from_memory(&bytes).unwrap().into_luma8();
    assert_eq!(upright.dimensions(), (16, 32));
    assert!(upright[(8, 4)][0] > 200 && upright[(8, 28)][0] < 50);
    assert!(!said.contains("scaled"), "{said}");
}

#[test]
fn a_picture_that_was_cut_short_is_an_error() {
    let (member, ada) = one_agent(FULL);
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP] {
        let whole = encoded(noise(64, 64), format);
        member.put(ROOM, "cut", &whole[..whole.len() * 2 / 3]);
        assert_says(&refusal(&ada, "files_read", json!({"path": "cut"})), &["it is damaged"]);
    }
}
