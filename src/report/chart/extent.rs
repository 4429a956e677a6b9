//! How far a panel's axes must reach.

use super::ruler::Ruler;
use super::series::Stacks;
use crate::findings::chart::{Mark, Panel, Scale, Style};

/// Both axes, and the least distance between two bars along the axis that they stand on.
pub fn rulers(panel: &Panel) -> (Ruler<'_>, Ruler<'_>, f64) {
    let is_flat = matches!(panel.y.scale, Scale::Categories(_));
    let (base, rise) = if is_flat {
        (&panel.y, &panel.x)
    } else {
        (&panel.x, &panel.y)
    };
    let mut bases = Vec::new();
    let mut rises = Vec::new();
    let mut bars = Vec::new();
    let mut stacks = Stacks::default();

    for series in &panel.series {
        for point in &series.points {
            let (along, value) = if is_flat {
                (point.y, point.x)
            } else {
                (point.x, point.y)
            };
            if base.scale == Scale::Log && along <= 0.0 {
                continue;
            }

            bases.push(along);
            rises.extend(point.interval.into_iter().flat_map(<[f64; 2]>::from));
            if matches!(series.style, Style::Bars | Style::Stacked) {
                bars.push(along);
                rises.extend(stacks.bar(series.style, along, value));
            } else {
                rises.push(value);
            }
        }
    }

    let (xs, ys) = if is_flat {
        (&mut rises, &mut bases)
    } else {
        (&mut bases, &mut rises)
    };

    for mark in &panel.marks {
        match *mark {
            Mark::Spot(_, x, y) => {
                xs.push(x);
                ys.push(y);
            }
            Mark::Level(_, y) => ys.push(y),
            Mark::Moment(_, x) => xs.push(x),
            Mark::Span(_, from, to) => xs.extend([from, to]),
        }
    }

    // The gap is measured on the axis as it would be without room for the bars.
    let gap = bar_gap(&Ruler::new(base, &bases, 0.0), &bars);
    let base = Ruler::new(base, &bases, gap);
    let rise = Ruler::new(rise, &rises, 0.0);
    if is_flat {
        (rise, base, gap)
    } else {
        (base, rise, gap)
    }
}

fn bar_gap(ruler: &Ruler, bars: &[f64]) -> f64 {
    let mut places: Vec<_> = bars
        .iter()
        .filter(|&&at| ruler.shows(at))
        .map(|&at| ruler.straightened(at))
        .collect();
    places.sort_by(f64::total_cmp);
    places.dedup();

    match places[..] {
        [] => 0.0,
        _ if ruler.categories().is_some() => 1.0,
        [_] => 0.25 / ruler.share_of_span(1.0),
        _ => places
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .fold(f64::MAX, f64::min),
    }
}
