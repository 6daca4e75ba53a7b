//! Checks a picture by decoding all of it, turns it upright, and makes it fit a model's limits.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, RgbImage};
use serde::{Deserialize, Serialize};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::Failure;

/// Model providers reject a larger picture, and then reject every later turn of that conversation
/// too.
const MAX_SIDE: u32 = 2000;
const MAX_BYTES: usize = 3 << 20;
/// The most memory for a picture's pixels: about 170 megapixels in colour.
const MAX_DECODED_BYTES: u64 = 512 << 20;
/// Tried in turn, until the picture fits.
const JPEG_QUALITIES: [u8; 3] = [85, 60, 30];
const PNG_END: &[u8] = b"IEND\xAE\x42\x60\x82";

#[derive(Debug, Serialize, Deserialize)]
pub struct Picture {
    pub mime_type: String,
    pub bytes: Vec<u8>,
    /// The width and height of the picture in `bytes`.
    pub size: (u32, u32),
    /// The width and height of the file's picture, once upright.
    pub original_size: (u32, u32),
}

struct Decoded {
    image: DynamicImage,
    orientation: Orientation,
    /// Whether providers accept the file's own encoding.
    is_accepted: bool,
}

pub(crate) fn scale(bytes: &[u8]) -> Result<Picture, Failure> {
    let format = image::guess_format(bytes)?;
    let Decoded { mut image, orientation, is_accepted } = match format {
        ImageFormat::Jpeg => decode_jpeg(bytes)?,
        _ => decode(bytes, format)?,
    };
    let (width, height) = (image.width(), image.height());
    let is_small = width.max(height) <= MAX_SIDE;
    if !is_small {
        image = image.thumbnail(MAX_SIDE, MAX_SIDE);
    }
    image.apply_orientation(orientation);
    let is_upright = orientation == Orientation::NoTransforms;
    let (format, bytes) = match is_accepted && is_small && is_upright && bytes.len() <= MAX_BYTES {
        true => (format, bytes.to_vec()),
        false => encode(&image, format)?,
    };
    let size = (image.width(), image.height());
    let is_turned = (size.0 > size.1) != (width > height);
    let original_size = if is_turned { (height, width) } else { (width, height) };
    Ok(Picture { mime_type: format.to_mime_type().to_owned(), bytes, size, original_size })
}

fn decode(bytes: &[u8], format: ImageFormat) -> Result<Decoded, Failure> {
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    limits.reserve(decoder.total_bytes())?;
    let is_accepted = match format {
        ImageFormat::Png => bytes.ends_with(PNG_END),
        format => matches!(format, ImageFormat::Gif | ImageFormat::WebP),
    };
    let orientation = decoder.orientation()?;
    Ok(Decoded { image: DynamicImage::from_decoder(decoder)?, orientation, is_accepted })
}

/// Uses the JPEG decoder directly, because the `image` crate would accept a truncated file and fill
/// the missing part with grey.
fn decode_jpeg(bytes: &[u8]) -> Result<Decoded, Failure> {
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(Failure::damaged)?;
    if decoder.output_buffer_size().is_none_or(|size| size as u64 > MAX_DECODED_BYTES) {
        return Err(too_many_pixels());
    }
    let pixels = decoder.decode().map_err(Failure::damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let image = RgbImage::from_raw(width as u32, height as u32, pixels);
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    Ok(Decoded {
        image: image.ok_or(Failure::Unsupported)?.into(),
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
        is_accepted: matches!(
            decoder.input_colorspace(),
            Some(ColorSpace::YCbCr | ColorSpace::Luma)
        ),
    })
}

/// Screenshots and drawings stay sharp as PNG if they fit. Photos become JPEG.
fn encode(image: &DynamicImage, source: ImageFormat) -> Result<(ImageFormat, Vec<u8>), Failure> {
    if source != ImageFormat::Jpeg {
        let mut png = Cursor::new(Vec::new());
        image.write_to(&mut png, ImageFormat::Png)?;
        if png.get_ref().len() <= MAX_BYTES {
            return Ok((ImageFormat::Png, png.into_inner()));
        }
    }
    let opaque = on_white(image);
    for quality in JPEG_QUALITIES {
        let mut jpeg = Vec::new();
        JpegEncoder::new_with_quality(&mut jpeg, quality).encode_image(&opaque)?;
        if jpeg.len() <= MAX_BYTES {
            return Ok((ImageFormat::Jpeg, jpeg));
        }
    }
    Err(Failure::TooComplex(format!("it does not compress to {} MiB", MAX_BYTES >> 20)))
}

/// JPEG has no transparency, and simply dropping it would show dark lines on black.
fn on_white(image: &DynamicImage) -> RgbImage {
    if !image.color().has_alpha() {
        return image.to_rgb8();
    }
    let mut page = image::RgbaImage::from_pixel(image.width(), image.height(), [255; 4].into());
    image::imageops::overlay(&mut page, &image.to_rgba8(), 0, 0);
    DynamicImage::from(page).to_rgb8()
}

fn too_many_pixels() -> Failure {
    Failure::TooComplex(format!("its pixels take over {} MiB", MAX_DECODED_BYTES >> 20))
}

impl From<ImageError> for Failure {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Unsupported(_) => Self::Unsupported,
            ImageError::Limits(_) => too_many_pixels(),
            other => Self::damaged(other),
        }
    }
}
