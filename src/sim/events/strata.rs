//! Making runs meet trouble that is too rare to come by chance.
//!
//! A source is one station's outages, or a part of the day that busy hours set apart. Runs take turns among the strata: in the
//! first, no rare source touches the run; in each other, one is the first in their order that
//! does. Each stratum's chance is known exactly, and is the weight of its runs.

use super::conditions::Opening;
use super::sample_buffer::{Purpose, Streams};
use crate::model::fleet::Fleet;
use crate::model::service::{DailyWindow, Outages, RandomOutages};
use crate::model::units::Seconds;
use crate::sim::outage::{self, Phase};
use crate::sim::rng::{Rng, Seed, Uniform};
use libm::{expm1, log1p};
use std::collections::BTreeMap;
use std::ops::Range;

/// A source that touches more of the runs is left to chance.
const RARE: f64 = 0.9;
/// Its multiples spread evenly over a circle, however many are taken.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

#[derive(Debug, Clone)]
pub struct Strata {
    duration: Seconds,
    stations: usize,
    /// Each with the chance that it touches a run.
    sources: Vec<(TroubleSource, f64)>,
}

#[derive(Debug, Clone)]
enum TroubleSource {
    /// At a station.
    Random(usize, RandomOutages),
    Recorded(usize, RunStarts),
    BusyHours(RunStarts),
}

/// The times of a repeating timetable at which a run can start: so that it stays calm, and not.
#[derive(Debug, Clone)]
struct RunStarts {
    calm: Vec<Range<f64>>,
    touched: Vec<Range<f64>>,
    span: f64,
}

impl Strata {
    pub fn of(fleet: &Fleet) -> Self {
        let duration = fleet.duration;
        let services = || fleet.stations.iter().map(|station| &station.service);

        let outages = services().enumerate().filter_map(|(station, service)| {
            Some(match service.outages.as_ref()? {
                Outages::Random(random) => TroubleSource::Random(station, *random),
                Outages::Recorded(history) => {
                    let spells = history.edges().chunks(2).map(|ends| ends[0]..ends[1]);
                    TroubleSource::Recorded(
                        station,
                        RunStarts::of(spells, history.span(), duration),
                    )
                }
            })
        });
        let windows: Vec<_> = services()
            .filter_map(|service| Some(service.busy?.window))
            .collect();
        let busy_hours = RunStarts::of_the_day(&windows, duration).map(TroubleSource::BusyHours);

        let with_chance = |source: TroubleSource| {
            let chance = source.chance(duration);
            (chance > 0.0 && chance < RARE).then_some((source, chance))
        };
        Self {
            duration,
            stations: fleet.stations.len(),
            sources: outages.chain(busy_hours).filter_map(with_chance).collect(),
        }
    }

    pub fn count(&self) -> u64 {
        self.sources.len() as u64 + 1
    }

    /// With rare trouble, a figure needs two runs of each stratum.
    pub fn fewest_runs(&self) -> u64 {
        if self.sources.is_empty() {
            1
        } else {
            2 * self.count()
        }
    }

    pub fn of_run(&self, number: u64) -> usize {
        (number % self.count()) as usize
    }

    /// They sum to 1.
    pub fn weights(&self) -> Vec<f64> {
        let mut weights = vec![1.0];
        for (_, chance) in &self.sources {
            weights.push(weights[0] * chance);
            weights[0] *= 1.0 - chance;
        }
        weights
    }

    /// How much the first outage of a stratum's runs varies in length, as a share of its mean, if
    /// that has a long tail. A run cuts off the tail of those that are near its own length.
    pub fn spread(&self, stratum: usize) -> f64 {
        let Some((TroubleSource::Random(_, outages), _)) =
            stratum.checked_sub(1).map(|own| &self.sources[own])
        else {
            return 0.0;
        };
        outages.long_tail.map_or(0.0, |lengths| {
            let at_most = (self.duration / outages.mean_length - 1.0).max(0.0);
            expm1(lengths.sigma * lengths.sigma).min(at_most).sqrt()
        })
    }

    /// For each station.
    pub(super) fn openings(&self, seed: Seed, number: u64) -> Vec<Opening> {
        let mut openings = vec![Opening::default(); self.stations];
        if self.sources.is_empty() && self.stations == 1 {
            return openings;
        }

        let stratum = self.of_run(number);
        let mut rng = Streams::new(seed, number).rng(Purpose::Opening);
        let mut clock = Seconds::DAY * rng.uniform();
        // A stratum's runs meet its source at evenly spread points, so that few runs miss little.
        let shift = Streams::new(seed, stratum as u64)
            .of_station(1)
            .rng(Purpose::Opening)
            .uniform();
        let point = (shift + (number / self.count()) as f64 * GOLDEN_RATIO).fract();

        // The sources after its own are left to chance.
        let settled = if stratum == 0 {
            self.sources.len()
        } else {
            stratum
        };
        for (own, (source, chance)) in (1..).zip(&self.sources[..settled]) {
            let touch = (own == stratum).then_some(point);
            match source {
                TroubleSource::BusyHours(starts) => clock = starts.pick(touch, &mut rng),
                TroubleSource::Recorded(station, starts) => {
                    openings[*station].phase = Some(Phase {
                        down: false,
                        // So that the record is looked up at once.
                        until: Seconds::ZERO,
                        origin: starts.pick(touch, &mut rng),
                    });
                }
                TroubleSource::Random(station, outages) => {
                    let touch = touch.map(|point| point * chance);
                    openings[*station].phase = Some(self.first_phase(outages, touch, &mut rng));
                }
            }
        }

        openings
            .iter_mut()
            .for_each(|opening| opening.clock = Some(clock));
        openings
    }

    /// `touch` is the chance that an outage comes sooner than this run's first; `None` for no outage.
    fn first_phase(&self, outages: &RandomOutages, touch: Option<f64>, rng: &mut Rng) -> Phase {
        let share = outages.share;
        let down = touch.is_some_and(|touch| touch < share.0);
        let until = match touch {
            None => self.duration + outage::remainder(outages, false, rng),
            Some(_) if down => outage::remainder(outages, true, rng),
            Some(touch) => outages.mean_gap() * -log1p((share.0 - touch) / share.rest().0),
        };
        Phase {
            down,
            until,
            origin: Seconds::ZERO,
        }
    }
}

impl TroubleSource {
    fn chance(&self, duration: Seconds) -> f64 {
        match self {
            Self::Random(_, outages) => {
                let one_starts = -expm1(-(duration / outages.mean_gap()));
                outages.share.0 + outages.share.rest().0 * one_starts
            }
            Self::Recorded(_, starts) | Self::BusyHours(starts) => {
                length(&starts.touched) / (length(&starts.touched) + length(&starts.calm))
            }
        }
    }
}

impl RunStarts {
    /// The parts of the day in which runs meet the same windows, but for the longest. Each is one
    /// source, whose calm is the parts after it.
    fn of_the_day(
        windows: &[DailyWindow],
        duration: Seconds,
    ) -> impl Iterator<Item = Self> + use<> {
        let day = Seconds::DAY;
        // What is rare about a long window is the time outside it.
        let touching = |window: &DailyWindow| {
            let (from, length) = match window.length > day / 2.0 {
                true => (window.from + window.length, day - window.length),
                false => (window.from, window.length),
            };
            DailyWindow {
                from: from - duration,
                length: length + duration,
            }
        };
        let touching: Vec<_> = windows.iter().map(touching).collect();

        let edges = touching
            .iter()
            .flat_map(|own| [own.from, own.from + own.length]);
        let mut edges: Vec<_> = edges
            .map(|edge| edge.0.rem_euclid(day.0))
            .chain([0.0, day.0])
            .collect();
        edges.sort_by(f64::total_cmp);

        let mut parts = BTreeMap::<Vec<bool>, Vec<Range<f64>>>::new();
        for ends in edges.windows(2).filter(|ends| ends[1] > ends[0]) {
            let middle = Seconds(ends[0].midpoint(ends[1]));
            let met = touching.iter().map(|own| own.holds(middle)).collect();
            parts.entry(met).or_default().push(ends[0]..ends[1]);
        }
        let mut parts: Vec<_> = parts.into_values().collect();
        parts.sort_by(|a, b| length(a).total_cmp(&length(b)));

        (1..parts.len()).map(move |later| Self {
            touched: parts[later - 1].clone(),
            calm: parts[later..].concat(),
            span: day.0,
        })
    }

    /// The spells lie within the span, and may overlap.
    fn of(spells: impl Iterator<Item = Range<f64>>, span: f64, Seconds(duration): Seconds) -> Self {
        let mut reached: Vec<_> = spells.map(|own| own.start - duration..own.end).collect();
        reached.sort_by(|a, b| a.start.total_cmp(&b.start));

        // One round of the timetable, from the first start that is touched.
        let first = reached.first().map_or(0.0, |own| own.start);
        let end = first + span;
        let mut starts = Self {
            calm: Vec::new(),
            touched: Vec::new(),
            span,
        };
        let mut done = first;
        for own in reached.into_iter().chain(std::iter::once(end..end)) {
            starts.calm.push(done..done.max(own.start));
            done = done.max(own.start);
            starts.touched.push(done..done.max(own.end).min(end));
            done = done.max(own.end).min(end);
        }
        starts
    }

    /// At such a point of the touched ones, or else any of the calm.
    fn pick(&self, touch: Option<f64>, rng: &mut Rng) -> Seconds {
        let stretches = if touch.is_some() {
            &self.touched
        } else {
            &self.calm
        };
        let mut left = length(stretches) * touch.unwrap_or_else(|| rng.uniform());
        let found = stretches.iter().find_map(|own| {
            left -= own.end - own.start;
            (left < 0.0).then_some(own.end + left)
        });
        Seconds(found.unwrap_or(stretches[0].start).rem_euclid(self.span))
    }
}

fn length(stretches: &[Range<f64>]) -> f64 {
    stretches.iter().map(|own| own.end - own.start).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_touched_by_a_spell_that_it_starts_in_or_reaches() {
        let touched = |spells: &[Range<f64>]| {
            let starts = RunStarts::of(spells.iter().cloned(), 100.0, Seconds(5.0));
            assert_eq!(length(&starts.calm) + length(&starts.touched), 100.0);
            length(&starts.touched)
        };
        assert_eq!(touched(&[]), 0.0);
        assert_eq!(touched(&[2.0..10.0, 50.0..51.0]), 13.0 + 6.0);
        assert_eq!(touched(&[10.0..30.0, 20.0..25.0, 33.0..40.0]), 35.0);
        assert_eq!(touched(&[2.0..20.0, 90.0..100.0]), 35.0);
    }
}
