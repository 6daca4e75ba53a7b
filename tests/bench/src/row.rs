//! One line of the results: our figure, the peers' figures, and the target.

use std::fmt;

use crate::series::Series;

pub struct Row {
    pub work: String,
    unit: Unit,
    ours: Series,
    /// The peer that the ratio is taken to.
    pub reference: Option<Series>,
    others: Vec<Series>,
    pub largest_ratio: Option<f64>,
    ceiling: Option<f64>,
}

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
    /// 1.0 is one core, fully busy.
    Cores,
}

impl Row {
    pub fn new(work: impl Into<String>, unit: Unit, ours: Series) -> Self {
        let (work, others) = (work.into(), Vec::new());
        Self { work, unit, ours, reference: None, others, largest_ratio: None, ceiling: None }
    }

    /// Reports the ratio to `reference`, which was measured in the same rounds.
    pub fn against(self, reference: Series) -> Self {
        Self { reference: Some(reference), ..self }
    }

    /// The target: at most `ratio` times `reference`.
    pub fn at_most(self, ratio: f64, reference: Series) -> Self {
        Self { largest_ratio: Some(ratio), ..self.against(reference) }
    }

    /// The target: at most this figure, in the row's unit.
    pub fn under(self, ceiling: f64) -> Self {
        Self { ceiling: Some(ceiling), ..self }
    }

    /// Further peers, shown for comparison.
    pub fn beside(mut self, peers: impl IntoIterator<Item = Series>) -> Self {
        self.others.extend(peers);
        self
    }

    pub fn ratios(&self) -> Option<Series> {
        Some(self.ours.combine(self.reference.as_ref()?, "", |ours, theirs| ours / theirs))
    }

    pub fn misses(&self) -> bool {
        let ratio = self.ratios().zip(self.largest_ratio);
        ratio.is_some_and(|(ratios, largest)| ratios.median() > largest)
            || self.ceiling.is_some_and(|ceiling| self.ours.median() > ceiling)
    }

    /// Ours, the peers, the ratio and the target. A cell that does not apply is empty.
    pub fn cells(&self) -> [String; 4] {
        let peers = self.reference.iter().chain(&self.others);
        let peers = peers.map(|peer| format!("{} {}", peer.name, self.unit.show(peer.median())));
        let ratio = self.ratios().map(|ratios| {
            let (low, high) = ratios.spread();
            format!("{}× ({}–{})", rounded(ratios.median()), rounded(low), rounded(high))
        });
        let target = (self.largest_ratio.map(|ratio| format!("{ratio}×")))
            .or(self.ceiling.map(|ceiling| self.unit.show(ceiling)));
        let verdict = if self.misses() { "**missed**" } else { "holds" };
        [
            self.unit.show(self.ours.median()),
            peers.collect::<Vec<_>>().join("; "),
            ratio.unwrap_or_default(),
            target.map(|target| format!("≤ {target}: {verdict}")).unwrap_or_default(),
        ]
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.work)?;
        let cells = ["ours", "peers", "ratio", "target"].into_iter().zip(self.cells());
        let mut filled = cells.filter(|(_, cell)| !cell.is_empty());
        filled.try_for_each(|(label, cell)| write!(out, "\n  {label:7}{cell}"))
    }
}

impl Unit {
    fn show(self, figure: f64) -> String {
        let scales: &[(f64, &str)] = match self {
            Self::Seconds => &[(1e-6, " µs"), (1e-3, " ms"), (1.0, " s")],
            Self::Bytes => &[(1.0, " B"), (1024.0, " KiB"), (1024.0 * 1024.0, " MiB")],
            Self::Cores => &[(0.01, "% of a core")],
        };
        let (size, name) = scales.iter().rfind(|(size, _)| figure >= *size).unwrap_or(&scales[0]);
        format!("{}{name}", rounded(figure / size))
    }
}

/// Rounds to two or three digits, since further ones are noise.
pub fn rounded(figure: f64) -> String {
    let decimals = match figure {
        100.0.. | 0.0 => 0,
        10.0.. => 1,
        0.1.. => 2,
        _ => 3,
    };
    format!("{figure:.decimals$}")
}
