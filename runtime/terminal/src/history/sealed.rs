//! A chunk of scrollback that no longer grows. It is kept in shared memory, and is compressed
//! there once the terminal is quiet.

use std::io::{self, Read};
use std::sync::Arc;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use serde::{Deserialize, Serialize};

use super::Chunk;
use crate::store::{Arena, Block, Extent};
use crate::{Color, LinkId, Style};

const STYLE_BYTES: usize = 16;

#[derive(Clone)]
pub struct Sealed {
    pub first_line: u64,
    pub text_bytes: usize,
    pub style_count: usize,
    body: Body,
}

#[derive(Clone)]
enum Body {
    Heap(Arc<Chunk>),
    Shared { text: Option<Arc<Block>>, styles: Option<Arc<Block>>, is_compressed: bool },
}

/// How a checkpoint names a chunk: its first line, the size of its text, the number of its styles,
/// their two blocks, and whether those are compressed.
#[derive(Serialize, Deserialize)]
pub struct Saved(u64, usize, usize, Option<Extent>, Option<Extent>, bool);

impl Sealed {
    pub fn new(chunk: Chunk) -> Self {
        Self {
            first_line: chunk.first_line,
            text_bytes: chunk.text.len(),
            style_count: chunk.styles.len(),
            body: Body::Heap(Arc::new(chunk)),
        }
    }

    pub fn open(&self) -> Arc<Chunk> {
        let (text, styles, is_compressed) = match &self.body {
            Body::Heap(chunk) => return chunk.clone(),
            Body::Shared { text, styles, is_compressed } => (text, styles, *is_compressed),
        };
        let read = |block: &Option<Arc<Block>>, length| match block {
            Some(block) if is_compressed => decompress(&block.read(), length).unwrap_or_default(),
            Some(block) => block.read(),
            None => Vec::new(),
        };
        let styles = read(styles, self.style_count * STYLE_BYTES);
        Arc::new(Chunk {
            first_line: self.first_line,
            text: String::from_utf8(read(text, self.text_bytes)).unwrap_or_default(),
            styles: styles.as_chunks().0.iter().map(unpack).collect(),
        })
    }

    pub fn drop_styles(&mut self) {
        self.style_count = 0;
        match &mut self.body {
            Body::Heap(chunk) => Arc::make_mut(chunk).styles = Vec::new(),
            Body::Shared { styles, .. } => *styles = None,
        }
    }

    pub fn is_compressed(&self) -> bool {
        matches!(self.body, Body::Shared { is_compressed: true, .. })
    }

    /// Copies the chunk to new blocks. `None` if the arena is full.
    pub fn move_to(&mut self, arena: &Arc<Arena>, is_compressed: bool) -> Option<()> {
        *self = Self::store(&self.open(), arena, is_compressed)?;
        Some(())
    }

    /// `None` if the arena is full.
    pub fn store(chunk: &Chunk, arena: &Arc<Arena>, is_compressed: bool) -> Option<Self> {
        let store = |bytes: &[u8]| match bytes {
            [] => Some(None),
            _ if is_compressed => Some(Some(Arc::new(arena.store(&compress(bytes).ok()?)?))),
            _ => Some(Some(Arc::new(arena.store(bytes)?))),
        };
        let styles: Vec<_> = chunk.styles.iter().map(pack).collect();
        let (text, styles) = (store(chunk.text.as_bytes())?, store(styles.as_flattened())?);
        Some(Self {
            first_line: chunk.first_line,
            text_bytes: chunk.text.len(),
            style_count: chunk.styles.len(),
            body: Body::Shared { text, styles, is_compressed },
        })
    }

    pub fn save(&mut self, arena: &Arc<Arena>) -> Option<Saved> {
        let Body::Shared { text, styles, is_compressed } = &self.body else {
            self.move_to(arena, false)?;
            return self.save(arena);
        };
        let [text, styles] = [text, styles].map(|block| block.as_deref().map(Block::extent));
        Some(Saved(
            self.first_line,
            self.text_bytes,
            self.style_count,
            text,
            styles,
            *is_compressed,
        ))
    }

    pub fn restore(saved: Saved, arena: &Arc<Arena>) -> Option<Self> {
        let Saved(first_line, text_bytes, style_count, text, styles, is_compressed) = saved;
        let claim = |extent| match extent {
            Some(extent) => Some(Some(Arc::new(arena.claim(extent)?))),
            None => Some(None),
        };
        let body = Body::Shared { text: claim(text)?, styles: claim(styles)?, is_compressed };
        Some(Self { first_line, text_bytes, style_count, body })
    }
}

/// Deflate makes a log about half the size that LZ4 does. It is slower to read, but old scrollback
/// is seldom read and always takes memory.
fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressed = Vec::with_capacity(bytes.len() / 2);
    DeflateEncoder::new(bytes, Compression::default()).read_to_end(&mut compressed)?;
    Ok(compressed)
}

fn decompress(compressed: &[u8], length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    DeflateDecoder::new(compressed).read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Four bytes each for the offset, the link and the two colours, whose first bytes hold the flags.
fn pack(&(offset, style): &(u32, Style)) -> [u8; STYLE_BYTES] {
    let color = |color, flags: [bool; 4]| {
        let flags = flags.iter().fold(0, |bits, &flag| bits << 1 | u8::from(flag)) << 4;
        match color {
            None => [flags, 0, 0, 0],
            Some(Color::Indexed(index)) => [flags | 1, index, 0, 0],
            Some(Color::Rgb(r, g, b)) => [flags | 2, r, g, b],
        }
    };
    let words = [
        offset.to_le_bytes(),
        LinkId::number(style.link).to_le_bytes(),
        color(style.fg, [style.bold, style.dim, style.italic, style.underline]),
        color(style.bg, [style.inverse, style.strike, style.hidden, false]),
    ];
    std::array::from_fn(|index| words[index / 4][index % 4])
}

fn unpack(bytes: &[u8; STYLE_BYTES]) -> (u32, Style) {
    let [offset, link, fg, bg] = std::array::from_fn(|index| bytes.as_chunks::<4>().0[index]);
    let color = |[head, r, g, b]: [u8; 4]| {
        let color = match head & 3 {
            1 => Some(Color::Indexed(r)),
            2 => Some(Color::Rgb(r, g, b)),
            _ => None,
        };
        (color, [7, 6, 5, 4].map(|bit| head >> bit & 1 == 1))
    };
    let (fg, [bold, dim, italic, underline]) = color(fg);
    let (bg, [inverse, strike, hidden, _]) = color(bg);
    let link = LinkId::from_number(u32::from_le_bytes(link));
    let style = Style { fg, bg, bold, dim, italic, underline, inverse, strike, hidden, link };
    (u32::from_le_bytes(offset), style)
}
