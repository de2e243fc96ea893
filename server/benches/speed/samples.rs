//! Repeated measurements, taken in turns so that a change in the machine's load falls on all sides alike.

use crate::Result;

#[derive(Clone, Debug, Default)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    pub fn one(value: f64) -> Self {
        Self(vec![value])
    }

    pub fn times(&self, factor: f64) -> Self {
        Self(self.0.iter().map(|value| value * factor).collect())
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        let place = (sorted.len() - 1) as f64 * share;
        let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
        below + (above - below) * place.fract()
    }
}

/// Calls `measure(side, round)` for each side in each round, with another side first each time. A quarter as many
/// rounds again come first and are not counted: they warm up caches, and the peer's compiler.
pub fn alternate<const SIDES: usize>(
    rounds: u64,
    mut measure: impl FnMut(usize, u64) -> Result<f64>,
) -> Result<[Samples; SIDES]> {
    let mut samples = std::array::from_fn(|_| Samples::default());
    let warm_ups = rounds.div_ceil(4);
    for round in 0..warm_ups + rounds {
        for side in (0..SIDES).map(|turn| (turn + round as usize) % SIDES) {
            let value = measure(side, round)?;
            samples[side].0.extend((round >= warm_ups).then_some(value));
        }
    }
    Ok(samples)
}
