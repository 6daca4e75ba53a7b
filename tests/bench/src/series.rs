//! Repeated measurements, taken in turns so that noise falls on every contender alike.

use std::time::Instant;

use crate::Result;

/// One contender's figures, one for each round.
#[derive(Clone)]
pub struct Series {
    pub name: String,
    pub samples: Vec<f64>,
}

/// A name, and a function that takes one measurement.
pub type Contender<'a> = (&'a str, &'a mut dyn FnMut() -> Result<f64>);

/// Measures each contender once a round. Who goes first moves on by one each round.
pub fn interleave<const N: usize>(
    rounds: usize,
    mut contenders: [Contender; N],
) -> Result<[Series; N]> {
    let mut series = contenders.each_ref().map(|(name, _)| Series::new(name, Vec::new()));
    for round in 0..rounds {
        for index in (0..N).map(|turn| (round + turn) % N) {
            let (name, measure) = &mut contenders[index];
            series[index].samples.push(measure().map_err(|error| format!("{name}: {error}"))?);
        }
    }
    Ok(series)
}

/// How many seconds `work` takes.
pub fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The median seconds of `count` runs of `work`, which is told each run's number.
pub fn median_seconds(count: usize, mut work: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    let samples: Result<Vec<_>> = (0..count).map(|number| seconds(|| work(number))).collect();
    Ok(quantile(&samples?, 0.5))
}

/// The sample that `share` of the samples lie below.
pub fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

impl Series {
    pub fn new(name: &str, samples: Vec<f64>) -> Self {
        Self { name: name.to_owned(), samples }
    }

    pub fn median(&self) -> f64 {
        quantile(&self.samples, 0.5)
    }

    /// The lower and upper quartiles.
    pub fn spread(&self) -> (f64, f64) {
        (quantile(&self.samples, 0.25), quantile(&self.samples, 0.75))
    }

    /// Joins two series round by round, as for a ratio or a sum.
    pub fn combine(&self, other: &Self, name: &str, join: impl Fn(f64, f64) -> f64) -> Self {
        let pairs = self.samples.iter().zip(&other.samples);
        Self::new(name, pairs.map(|(left, right)| join(*left, *right)).collect())
    }
}
