//! A PDF's text, line by line and page by page.

mod layout;

use std::collections::{BTreeMap, BTreeSet};

use pdf_inspector::types::ItemType;
use pdf_inspector::{PdfError, TextItem};

use crate::{Extracted, Failure};

/// A page counts as a scan if it has a picture of at least `MIN_SCAN_AREA` square points (over half
/// of A4) and fewer than `MAX_STAMP_LETTERS` letters, which may be a stamp or a page number.
const MIN_SCAN_AREA: f32 = 300_000.0;
const MAX_STAMP_LETTERS: usize = 80;
/// A rectangle that covers any page. PDF limits a side to 14,400 points.
const WHOLE_PAGE: [f32; 4] = [0.0, 0.0, 14_400.0, 14_400.0];
const MAX_PAGES: u32 = 100_000;
const MAX_NAMED_PAGES: usize = 10;

pub fn extract(bytes: &[u8]) -> Result<Extracted, Failure> {
    let mut items = pdf_inspector::extractor::extract_text_with_positions_mem(bytes)?;
    let is_picture = |item: &TextItem| matches!(item.item_type, ItemType::Image);
    let has_pictures = items.iter().any(is_picture);
    let is_page_sized = |item: &&TextItem| item.width * item.height >= MIN_SCAN_AREA;
    let covered: BTreeSet<_> = items
        .iter()
        .filter(|item| is_picture(item))
        .filter(is_page_sized)
        .map(|it| it.page)
        .collect();

    // Pages without any item are known only from the page count.
    let declared = lopdf::Document::load_metadata_mem(bytes).map_or(0, |about| about.page_count);
    let count = items.iter().map(|item| item.page).fold(declared.min(MAX_PAGES), u32::max);
    if count == 0 {
        return Err(Failure::damaged("no page was found"));
    }
    let mut by_page: BTreeMap<_, _> = (1..=count).map(|page| (page, Vec::new())).collect();
    items.retain(|item| matches!(item.item_type, ItemType::Text | ItemType::FormField));
    for item in items {
        by_page.entry(item.page).or_default().push(item);
    }
    let mut pages: BTreeMap<_, _> =
        by_page.into_iter().map(|(page, items)| (page, layout::page_text(items))).collect();
    if has_pictures {
        add_ocr_layers(bytes, &mut pages)?;
    }
    if pages.values().all(|text| text.trim().is_empty()) {
        return Err(Failure::Scan);
    }

    let (mut extracted, mut unread) = (Extracted::default(), Vec::new());
    for (page, text) in pages {
        extracted.start_section(&format!("page {page}"));
        extracted.text += &text;
        let letters = text.chars().filter(|letter| letter.is_alphanumeric()).count();
        let is_garbled = text.matches(char::REPLACEMENT_CHARACTER).count() * 4 > letters;
        if letters == 0 || is_garbled || covered.contains(&page) && letters < MAX_STAMP_LETTERS {
            unread.push(page);
        }
    }
    if !unread.is_empty() {
        let pages = name_pages(&unread);
        extracted.gaps.push(format!("{pages} little or no readable text, as in a scan"));
    }
    Ok(extracted)
}

/// Scanners put the text that they recognise in an invisible layer, which the first pass skips.
fn add_ocr_layers(bytes: &[u8], pages: &mut BTreeMap<u32, String>) -> Result<(), Failure> {
    let empty = pages.iter().filter(|(_, text)| text.trim().is_empty());
    let regions: Vec<_> = empty.map(|(page, _)| (page - 1, vec![WHOLE_PAGE])).collect();
    if regions.is_empty() {
        return Ok(());
    }
    for page in pdf_inspector::extract_text_in_regions_mem(bytes, &regions)? {
        let lines = page.regions.iter().flat_map(|region| region.text.lines());
        let lines = lines.filter(|line| !line.starts_with("[Image: "));
        pages.insert(page.page + 1, lines.flat_map(|line| [line, "\n"]).collect());
    }
    Ok(())
}

/// Such as "pages 2, 5 have".
fn name_pages(pages: &[u32]) -> String {
    let named: Vec<_> = pages.iter().take(MAX_NAMED_PAGES).map(u32::to_string).collect();
    match (named.join(", "), pages.len()) {
        (named, 1) => format!("page {named} has"),
        (named, ..=MAX_NAMED_PAGES) => format!("pages {named} have"),
        (named, all) => format!("pages {named} and {} more have", all - MAX_NAMED_PAGES),
    }
}

impl From<PdfError> for Failure {
    fn from(error: PdfError) -> Self {
        match error {
            PdfError::Encrypted => Self::Encrypted,
            other => Self::damaged(other),
        }
    }
}
