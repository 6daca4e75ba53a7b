//! A bar for each row whose target is a ratio, on a logarithmic axis.

use crate::row::{Row, rounded};

const WIDTH: usize = 760;
const ROW_HEIGHT: usize = 44;
const TOP: usize = 56;
const STYLE: &str = "text{font:13px system-ui,sans-serif;fill:#1f2328}\
    .soft{fill:#59636e;font-size:12px}.grid{stroke:#d1d9e0}.even,.spread{stroke:#1f2328}\
    .target{stroke:#bc4c00;stroke-width:3}.holds{fill:#54aeff}.misses{fill:#ff8182}";

pub fn draw<'a>(rows: impl Iterator<Item = &'a Row>) -> String {
    let bars = rows.filter(|row| row.largest_ratio.is_some()).enumerate();
    let bars: Vec<_> = bars.filter_map(|(index, row)| bar(row, TOP + index * ROW_HEIGHT)).collect();
    let height = TOP + bars.len() * ROW_HEIGHT + 8;
    let grid = [0.01, 0.1, 1.0, 10.0].map(|ratio| {
        let (x, class) = (position(ratio), if ratio == 1.0 { "even" } else { "grid" });
        format!(
            "<path class='{class}' d='M{x:.0} {}V{height}'/>\
             <text class='soft' x='{x:.0}' y='{}' text-anchor='middle'>{ratio}×</text>\n",
            TOP - 6,
            TOP - 12,
        )
    });
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' viewBox='0 0 {WIDTH} {height}'>\n\
         <style>{STYLE}</style>\n<rect width='100%' height='100%' rx='6' fill='#fff'/>\n\
         <text x='12' y='22'>Our figure divided by the peer's. Left is better; \
         the orange mark is the target.</text>\n{}{}</svg>\n",
        grid.concat(),
        bars.concat(),
    )
}

fn bar(row: &Row, y: usize) -> Option<String> {
    let ratios = row.ratios()?;
    let (even, end, target) =
        (position(1.0), position(ratios.median()), position(row.largest_ratio?));
    let (low, high) = ratios.spread();
    let class = if row.misses() { "misses" } else { "holds" };
    Some(format!(
        "<g transform='translate(0 {y})'><text x='12' y='15'>{}</text>\
         <text class='soft' x='12' y='31'>{}× {}</text>\
         <rect class='{class}' x='{:.1}' y='17' width='{:.1}' height='14'/>\
         <path class='spread' d='M{:.1} 24H{:.1}'/><path class='target' d='M{target:.1} 14v20'/></g>\n",
        plain(&row.work),
        rounded(ratios.median()),
        plain(&row.reference.as_ref()?.name),
        even.min(end),
        (even - end).abs(),
        position(low),
        position(high),
    ))
}

fn position(ratio: f64) -> f64 {
    630.0 + 85.0 * ratio.clamp(0.005, 25.0).log10()
}

/// Markdown as the text of an element.
fn plain(markdown: &str) -> String {
    markdown.replace('`', "").replace('&', "&amp;").replace('<', "&lt;")
}
