//! The times of waits and calls, laid on the mesh.

use super::measure::Measure;
use super::mesh::Mesh;
use super::strip::Strip;
use crate::exact::band::Band;
use crate::exact::drift::{Drift, scaled, total};
use crate::model::latency::Latency;
use crate::model::units::Seconds;

/// The standard deviations of a log-normal that are followed. Quicker calls, 10⁻⁹ of them,
/// decide nothing; slower ones are 10⁻²⁴.
const FOLLOWED: [f64; 2] = [-6.0, 10.0];
/// A log-normal is cut into pieces that are each this many times as long as the last.
const PIECE_RATIO: f64 = 4.0;

/// Waits, as far as they matter to requests that have `room` at most.
pub fn of_waits(
    bands: impl IntoIterator<Item = Band>,
    room: Seconds,
    drift: Drift,
    mesh: &Mesh,
) -> Measure {
    let mut kernel = Measure::default();
    for band in bands {
        if band.is_fixed() {
            let memory = scaled(drift.memory(band.low), band.share);
            kernel.add(Measure::at(band.low, memory));
            continue;
        }

        // Well past the room, so that the cut makes no edge near it.
        let [band, _] = band.split(band.low + (room - band.low) * 2.0);
        if band.share == 0.0 {
            continue;
        }

        let density = band.share / (band.high - band.low).0;
        let level = mesh.level_for(band.high - band.low);
        let knots = mesh.decay_knots(drift.rate).map(|knot| band.low + knot);
        let mut strip = Strip::across([band.low, band.high], level, mesh);
        let step = mesh.step(level);
        mesh.nodes([band.low, band.high], knots, level, |time, width| {
            strip.deposit(time.0 / step, scaled(drift.memory(time), density * width));
        });
        kernel.add(from_strips(vec![strip]));
    }
    kernel
}

/// The calls that are answered within `longest`.
pub fn of_latency(latency: &Latency, longest: Seconds, drift: Drift, mesh: &Mesh) -> Measure {
    let answered = latency.above(longest).rest().0;
    let [bottom, top] = FOLLOWED.map(|deviations| latency.at(deviations).min(longest));
    if answered == 0.0 {
        return Measure::default();
    } else if !top.exceeds(bottom) {
        return Measure::at(top, scaled(drift.memory(top), answered));
    }

    // The density is smooth over a share of the time itself, so its tail takes coarser levels. One
    // piece fades into the next, as an edge between them would need the finer level of the two.
    let smooth_share = (2.0 * spread(latency)).min(1.5);
    let level_at = |time: Seconds| mesh.level_for(time * smooth_share);
    let knots = latency_knots(latency, mesh);
    let mut strips = Vec::new();
    let mut start = bottom;
    let mut end = latency.at(-1.0).min(top);
    let mut level = level_at(end);

    while start < top {
        let next_level = level_at(end);
        let range = [start, end.min(top)];
        let levels = [level, next_level];
        let steps = levels.map(|level| mesh.step(level));
        let mut pieces = levels.map(|level| Strip::across(range, level, mesh));
        mesh.nodes(range, knots.iter().copied(), level, |time, width| {
            let memory = scaled(drift.memory(time), latency.density(time) * width);
            let along = (time - start) / (end - start);
            let faded = along * along * (3.0 - 2.0 * along);
            pieces[0].deposit(time.0 / steps[0], scaled(memory, 1.0 - faded));
            pieces[1].deposit(time.0 / steps[1], scaled(memory, faded));
        });

        strips.extend(pieces);
        start = end;
        end = end * PIECE_RATIO;
        level = next_level;
    }

    // The total is known, and an error in it would grow with every attempt.
    let kernel = from_strips(strips);
    let correction = answered / total(kernel.mass());
    kernel.weighted([correction; 2])
}

/// Rising durations between which a latency's distribution is smooth.
pub fn latency_knots(latency: &Latency, mesh: &Mesh) -> Vec<Seconds> {
    if latency.is_constant() {
        return vec![latency.median];
    }

    let spacing = 8.0 / (mesh.fineness * spread(latency).max(1.0));
    let count = ((FOLLOWED[1] - FOLLOWED[0]) / spacing).ceil() as u32;
    let knot = |number| latency.at(FOLLOWED[0] + f64::from(number) * spacing);
    let bends = latency.bends().iter().map(|bend| bend.time);
    let mut knots: Vec<_> = (0..=count).map(knot).chain(bends).collect();
    knots.sort_by(|a, b| a.0.total_cmp(&b.0));
    knots
}

pub fn longest_followed(latency: &Latency) -> Seconds {
    latency.at(FOLLOWED[1])
}

/// The spread of the log-normal whose mesh suits a latency. A finer feature is left to finer passes.
fn spread(latency: &Latency) -> f64 {
    if latency.bends().is_empty() {
        return latency.lowest.sigma;
    }
    (libm::log(latency.at(1.0) / latency.at(-1.0)) / 2.0).clamp(0.05, 0.5)
}

fn from_strips(strips: Vec<Strip>) -> Measure {
    let mut measure = Measure::default();
    measure.add(Measure {
        atoms: Vec::new(),
        strips,
    });
    measure
}
