//! One axis: the range that it covers, where a value lies on it, and its ticks.

use super::ticks::{self, Tick};
use crate::findings::chart::{Axis, Scale};
use crate::findings::table::Unit;

/// Keeps the span of an axis, and a percentage of it, finite.
const LARGEST: f64 = 1e304;
const PADDING: f64 = 0.04;

#[derive(Debug, Clone)]
pub struct Ruler<'a> {
    pub axis: &'a Axis,
    /// The ends; their logarithms on a logarithmic axis.
    low: f64,
    high: f64,
    has_negatives: bool,
}

impl<'a> Ruler<'a> {
    /// Covers the values, with room for bars of this width around the outermost.
    pub fn new(axis: &'a Axis, values: &[f64], bar_width: f64) -> Self {
        let mut ruler = Self {
            axis,
            low: 0.0,
            high: 1.0,
            has_negatives: values.iter().any(|&value| value < 0.0),
        };
        let zero = (axis.scale == Scale::FromZero).then_some(0.0);
        let shown = values
            .iter()
            .copied()
            .chain(zero)
            .filter(|&value| ruler.shows(value));
        let ends = shown
            .map(|value| ruler.straightened(value))
            .map(|value| (value, value))
            .reduce(|(low, high), (value, _)| (low.min(value), high.max(value)));

        (ruler.low, ruler.high) = match (&axis.scale, ends) {
            (Scale::Categories(names), _) => (-0.5, names.len().max(1) as f64 - 0.5),
            // A rate close to 100% is read against it.
            (Scale::Linear | Scale::FromZero, Some((low, high)))
                if axis.unit == Unit::Share && high < 1.0 && 1.0 - high < (high - low) / 4.0 =>
            {
                ruler.padded(low, 1.0, bar_width)
            }
            (_, Some((low, high))) => ruler.padded(low, high, bar_width),
            (Scale::Log, None) if axis.unit == Unit::Share => (-2.0, 0.0),
            (_, None) => (0.0, 1.0),
        };
        ruler
    }

    fn padded(&self, low: f64, high: f64, bar_width: f64) -> (f64, f64) {
        // Ends that differ only by rounding count as one value.
        let size = high.abs().max(if self.is_log() { 1.0 } else { 0.0 });
        let is_one_value = high - low <= (1e-11 * size).max(1.0 / LARGEST);

        let is_whole = self.axis.scale == Scale::Whole;
        let padding = if !is_one_value {
            (high - low) * PADDING
        } else if is_whole {
            1f64.max(high.abs() * 1e-9)
        } else if self.is_log() || high.abs() < 1e3 / LARGEST {
            1.0
        } else {
            high.abs() * 0.1
        };
        let padding = padding.max(bar_width * 0.6);

        let starts_at_zero = low == 0.0 && bar_width == 0.0 && !self.is_log() && !is_whole;
        let low = if starts_at_zero { 0.0 } else { low - padding };
        (low, high + padding)
    }

    pub fn is_log(&self) -> bool {
        self.axis.scale == Scale::Log
    }

    pub fn categories(&self) -> Option<&'a [String]> {
        if let Scale::Categories(names) = &self.axis.scale {
            Some(names)
        } else {
            None
        }
    }

    pub fn shows(&self, value: f64) -> bool {
        match self.axis.scale {
            Scale::Log => value > 0.0,
            Scale::Categories(ref names) => (-0.5..names.len() as f64 - 0.5).contains(&value),
            Scale::Linear | Scale::FromZero | Scale::Whole => value.is_finite(),
        }
    }

    /// The value on a scale along which positions are evenly spaced.
    pub fn straightened(&self, value: f64) -> f64 {
        if self.is_log() {
            libm::log10(value.clamp(1.0 / LARGEST, LARGEST))
        } else {
            value.clamp(-LARGEST, LARGEST)
        }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        if self.shows(value) {
            self.share_of_span(self.straightened(value) - self.low)
                .clamp(0.0, 1.0)
        } else {
            0.0
        }
    }

    pub fn share_of_span(&self, straightened: f64) -> f64 {
        straightened / (self.high - self.low)
    }

    /// The most ticks that leave each label the room it needs, on an axis of this length.
    pub fn ticks(&self, length: f64, room: impl Fn(&str) -> f64) -> Vec<Tick> {
        let fits = |pair: &[Tick]| {
            let distance = (self.share(pair[1].0) - self.share(pair[0].0)) * length;
            distance >= (room(&pair[0].1) + room(&pair[1].1)) / 2.0
        };

        let mut sets = self.tick_sets();
        sets.retain(|ticks| !ticks.is_empty());
        let has_room = |ticks: &Vec<Tick>| ticks.len() > 1 && ticks.windows(2).all(fits);
        if let Some(found) = sets.iter().position(has_room) {
            return sets.swap_remove(found);
        }

        // Thin out the last set that has two ticks, or else the last of all.
        let mut sparsest = sets
            .into_iter()
            .rev()
            .min_by_key(|ticks| ticks.len() < 2)
            .unwrap_or_default();
        sparsest.dedup_by(|next, kept| !fits(&[kept.clone(), next.clone()]));
        sparsest
    }

    fn tick_sets(&self) -> Vec<Vec<Tick>> {
        let unit = self.axis.unit;
        let mut sets = if self.is_log() {
            let [low, high] =
                [self.low, self.high].map(|end| libm::exp10(end).clamp(1.0 / LARGEST, LARGEST));
            ticks::logarithmic(low, high, unit)
        } else {
            ticks::even(self.low, self.high, unit, self.axis.scale == Scale::Whole).collect()
        };

        // Padding may reach where no value can lie.
        let ceiling = if unit == Unit::Share && self.share(1.0) > 0.45 {
            1.0 + 1e-14
        } else {
            f64::INFINITY
        };
        for ticks in &mut sets {
            ticks.retain(|(value, _)| *value <= ceiling && (*value >= 0.0 || self.has_negatives));
        }
        sets
    }

    /// A value in words.
    pub fn show(&self, value: f64) -> String {
        match self.categories() {
            Some(names) => names
                .get(value.round() as usize)
                .cloned()
                .unwrap_or_default(),
            None => self.axis.unit.show(&value.into()),
        }
    }
}
