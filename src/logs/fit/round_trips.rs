//! Logs made from known services, fitted back. The generator here shares nothing with the fit or
//! the simulator.

use super::fitted::{Fit, Pattern};
use super::incidents::of_incidents;
use super::requests::of_requests;
use crate::logs::cells::status::Fate;
use crate::logs::records::Timestamps;
use crate::logs::records::{LoggedIncident, LoggedRequest};
use crate::stats::binomial::{Chance, at_most};
use crate::stats::estimate::IntervalEstimate;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};
use rayon::prelude::*;
use std::ops::Range;

#[derive(Debug, Clone, Copy)]
struct Truth {
    requests: u32,
    /// Mean seconds between bursts, and the requests in each, 1 ms apart.
    arrivals: (f64, u32),
    /// Timestamps are cut to multiples of this many nanoseconds.
    tick: i64,
    failure_rate: f64,
    share: f64,
    length: f64,
    /// Makes lengths log-normal.
    sigma: Option<f64>,
    outage_failure_rate: f64,
}

const CALM: Truth = Truth {
    requests: 5000,
    arrivals: (1.0, 1),
    tick: 1,
    failure_rate: 0.05,
    share: 0.0,
    length: 20.0,
    sigma: None,
    outage_failure_rate: 1.0,
};
const STORMY: Truth = Truth { share: 0.1, ..CALM };
const SECOND: i64 = 1_000_000_000;

const WITH_OUTAGES: [(&str, Truth); 10] = [
    ("total", STORMY),
    (
        "nothing else fails",
        Truth {
            failure_rate: 0.0,
            ..STORMY
        },
    ),
    (
        "partial",
        Truth {
            outage_failure_rate: 0.5,
            ..STORMY
        },
    ),
    (
        "mild",
        Truth {
            requests: 20_000,
            length: 100.0,
            outage_failure_rate: 0.2,
            ..STORMY
        },
    ),
    (
        "sparse",
        Truth {
            arrivals: (40.0, 1),
            failure_rate: 0.01,
            ..STORMY
        },
    ),
    (
        "few",
        Truth {
            share: 0.02,
            length: 30.0,
            ..STORMY
        },
    ),
    (
        "bursts",
        Truth {
            arrivals: (10.0, 10),
            ..STORMY
        },
    ),
    (
        "whole seconds",
        Truth {
            requests: 20_000,
            arrivals: (0.02, 1),
            tick: SECOND,
            share: 0.3,
            length: 10.0,
            ..STORMY
        },
    ),
    (
        "mostly down",
        Truth {
            share: 0.8,
            length: 100.0,
            ..STORMY
        },
    ),
    (
        "long tail",
        Truth {
            requests: 20_000,
            sigma: Some(1.0),
            ..STORMY
        },
    ),
];

const WITHOUT_OUTAGES: [Truth; 7] = [
    Truth {
        requests: 30,
        failure_rate: 0.4,
        ..CALM
    },
    Truth {
        requests: 300,
        failure_rate: 0.4,
        ..CALM
    },
    Truth {
        failure_rate: 0.002,
        ..CALM
    },
    Truth {
        failure_rate: 0.95,
        requests: 1000,
        ..CALM
    },
    Truth {
        arrivals: (60.0, 20),
        ..CALM
    },
    Truth {
        arrivals: (0.01, 1),
        tick: SECOND,
        ..CALM
    },
    CALM,
];

impl Truth {
    fn stay(&self, is_down: bool, rng: &mut ChaCha8Rng) -> f64 {
        match self.sigma {
            _ if !is_down => {
                self.length * (1.0 - self.share) / self.share * rng.sample::<f64, _>(Exp1)
            }
            Some(sigma) => {
                self.length
                    * (sigma * rng.sample::<f64, _>(StandardNormal) - sigma * sigma / 2.0).exp()
            }
            None => self.length * rng.sample::<f64, _>(Exp1),
        }
    }

    /// Latencies have a median of 0.2 s and a σ of 0.5.
    fn log(&self, seed: u64) -> Vec<LoggedRequest> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut is_down = rng.random_bool(self.share);
        let mut now = 0.0;
        let mut until = self.stay(is_down, &mut rng);
        let request = |place: u32| {
            now += if place.is_multiple_of(self.arrivals.1) {
                self.arrivals.0 * rng.sample::<f64, _>(Exp1)
            } else {
                0.001
            };
            while until < now {
                is_down = !is_down;
                until += self.stay(is_down, &mut rng);
            }
            let fails = rng.random_bool(if is_down {
                self.outage_failure_rate
            } else {
                self.failure_rate
            });
            let latency = 0.2 * (0.5 * rng.sample::<f64, _>(StandardNormal)).exp();
            let fate = if fails {
                Fate::ServerError
            } else {
                Fate::Success
            };
            LoggedRequest {
                attempt: 1,
                time: (now * 1e9) as i64 / self.tick * self.tick,
                latency,
                place,
                group: 0,
                fate,
            }
        };

        (0..self.requests).map(request).collect()
    }

    fn fits(&self, seeds: Range<u64>) -> Vec<Fit> {
        seeds
            .into_par_iter()
            .map(|seed| of_requests(&self.log(seed), Timestamps::OfCalls, 0.95))
            .collect()
    }
}

/// Asserts that the count of 95% intervals that hold the truth is not one that 95% would give under
/// once in 10,000.
fn assert_covers(what: &str, truth: f64, estimates: impl Iterator<Item = IntervalEstimate>) {
    let holds: Vec<_> = estimates
        .map(|estimate| (estimate.low..=estimate.high).contains(&truth))
        .collect();
    let hits = holds.iter().filter(|&&holds| holds).count() as u64;
    let trials = holds.len() as u64;
    println!("{what}: {hits} of {trials}");
    assert!(
        at_most(hits, trials, Chance::new(0.95)) > 1e-4,
        "{what}: {hits} of {trials} intervals hold {truth}"
    );
}

fn check_round_trips(seeds: Range<u64>) {
    for (name, truth) in WITH_OUTAGES {
        let fits = truth.fits(seeds.clone());
        let found = || {
            fits.iter()
                .filter_map(|fit| Some((fit.failure_rate?, fit.outages.as_ref()?)))
        };

        // Of the logs with few outages, one in twenty has none.
        assert!(
            found().count() * 5 >= fits.len() * 4,
            "{name}: outages found in {} logs",
            found().count()
        );
        assert_covers(
            &format!("{name}, failure rate"),
            truth.failure_rate,
            found().map(|(rate, _)| rate),
        );

        assert_covers(
            &format!("{name}, share"),
            truth.share,
            found().map(|(_, outages)| outages.share),
        );
        assert_covers(
            &format!("{name}, length"),
            truth.length,
            found().map(|(_, outages)| outages.length),
        );

        let inside = found().filter_map(|(_, outages)| outages.failure_rate);
        assert_covers(
            &format!("{name}, rate in outages"),
            truth.outage_failure_rate,
            inside,
        );
    }
}

fn false_alarms(truth: &Truth, seeds: Range<u64>) -> usize {
    let fits = truth.fits(seeds);
    assert_covers(
        "failure rate",
        truth.failure_rate,
        fits.iter().filter_map(|fit| fit.failure_rate),
    );
    assert_covers(
        "median",
        0.2,
        fits.iter().filter_map(|fit| Some(fit.latency?[0])),
    );

    assert_covers(
        "p99",
        0.2 * (0.5 * 2.326_348_f64).exp(),
        fits.iter().filter_map(|fit| Some(fit.latency?[1])),
    );
    fits.iter()
        .filter(|fit| fit.pattern == Some(Pattern::Clustered) || fit.outages.is_some())
        .count()
}

#[test]
fn intervals_hold_the_service_that_made_the_log() {
    check_round_trips(0..24);
}

#[test]
fn independent_failures_do_not_become_outages() {
    assert_eq!(
        WITHOUT_OUTAGES.map(|truth| false_alarms(&truth, 0..60)),
        [0; 7]
    );
}

#[test]
#[ignore = "slow; prints the coverage and the false alarms with --nocapture"]
fn at_length() {
    let alarms = WITHOUT_OUTAGES.map(|truth| false_alarms(&truth, 50_000..53_000));
    println!("false alarms in 3,000 logs each: {alarms:?}");
    assert!(alarms.iter().sum::<usize>() <= 21);
    check_round_trips(50_000..50_300);
}

#[test]
fn a_long_log_pins_the_service_down() {
    // With 1,000 outages, the share has a standard error of 4% and the length of 3%.
    let truth = Truth {
        requests: 200_000,
        outage_failure_rate: 0.8,
        ..STORMY
    };
    let outages = of_requests(&truth.log(1), Timestamps::OfCalls, 0.95)
        .outages
        .unwrap();

    for (estimate, truth) in [
        (outages.share, 0.1),
        (outages.length, 20.0),
        (outages.failure_rate.unwrap(), 0.8),
    ] {
        assert!(
            (estimate.value / truth - 1.0).abs() < 0.13 && estimate.high / estimate.low < 1.25,
            "{estimate:?}"
        );
    }

    assert_eq!(outages.length_p99, None);
}

#[test]
fn the_order_of_rows_under_one_timestamp_makes_no_outage() {
    let mut log = Truth {
        arrivals: (0.01, 1),
        tick: SECOND,
        failure_rate: 0.2,
        ..CALM
    }
    .log(1);
    log.sort_by_key(|request| (request.time, request.fate.is_failure()));
    assert_eq!(
        of_requests(&log, Timestamps::OfCalls, 0.95).pattern,
        Some(Pattern::Independent)
    );
}

#[test]
fn one_real_outage_outweighs_a_drifting_rate() {
    let half = |failure_rate, seed| {
        Truth {
            requests: 50_000,
            failure_rate,
            ..CALM
        }
        .log(seed)
    };

    let mut log = [half(0.01, 1), half(0.05, 2)].concat();
    for (place, request) in log.iter_mut().enumerate() {
        request.time = place as i64 * SECOND;
        request.fate = if (70_000..70_060).contains(&place) {
            Fate::ServerError
        } else {
            request.fate
        };
    }

    let outages = of_requests(&log, Timestamps::OfCalls, 0.95)
        .outages
        .unwrap();
    assert_eq!(outages.found.len(), 1);
    assert!(
        (outages.length.value - 60.0).abs() < 10.0,
        "{:?}",
        outages.length
    );
}

#[test]
fn an_outage_that_the_log_cuts_off_counts_as_long_as_it_was_seen() {
    // 4,000 s of requests, with a day's silence at the place given. Then the outages, and how many
    // are cut off.
    type CutOffCase = (f64, &'static [(f64, f64)], usize);
    let cases: [CutOffCase; 9] = [
        (5e3, &[(1000.0, 1200.0)], 0),
        (5e3, &[(0.0, 200.0)], 1),
        (5e3, &[(0.0, 10.0)], 1),
        (5e3, &[(3800.0, 4000.0)], 1),
        (5e3, &[(0.0, 200.0), (3800.0, 4000.0)], 2),
        (5e3, &[(0.0, 200.0), (2000.0, 2200.0)], 1),
        (5e3, &[(1000.0, 4000.0)], 1),
        (2e3, &[(2000.0, 2200.0)], 1),
        (2e3, &[(1800.0, 2000.0)], 1),
    ];

    for ((silence, windows, cut_off), rate) in cases
        .into_iter()
        .flat_map(|case| [(case, 1.0), (case, 0.8)])
    {
        let mut log = Truth {
            requests: 20_000,
            failure_rate: 0.01,
            ..CALM
        }
        .log(1);
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        for request in &mut log {
            let time = f64::from(request.place) / 5.0;
            request.time = i64::from(request.place) * SECOND / 5
                + if time < silence { 0 } else { 86_400 * SECOND };
            if windows
                .iter()
                .any(|&(start, end)| (start..end).contains(&time))
            {
                request.fate = if rng.random_bool(rate) {
                    Fate::ServerError
                } else {
                    Fate::Success
                };
            }
        }
        let outages = of_requests(&log, Timestamps::OfCalls, 0.95)
            .outages
            .unwrap();
        let down: f64 = windows.iter().map(|(start, end)| end - start).sum();
        let length = down / windows.len() as f64;
        let said = format!("{windows:?} at {rate}: {outages:?}");
        assert!(
            (outages.share.value * 4000.0 / down - 1.0).abs() < 0.15,
            "{said}"
        );
        assert!((outages.length.value / length - 1.0).abs() < 0.15, "{said}");
        // One exponential length leaves the mean open up to 39.5 times that.
        assert!(
            outages.length.high < 60.0 * length && outages.length.low > length / 10.0,
            "{said}"
        );
        // A partial outage may open with a success, which hides that it was under way.
        assert!(outages.cut_off == cut_off || rate < 1.0, "{said}");
    }
}

#[test]
fn outages_too_brief_to_time_get_no_endless_interval() {
    let truth = Truth {
        arrivals: (60.0, 10),
        length: 2.0,
        ..STORMY
    };
    for fit in truth.fits(0..10) {
        let (first, last) = fit.period.unwrap();
        let length = fit.outages.unwrap().length;
        assert!(length.high <= (last - first) as f64 / 1e9, "{length:?}");
    }
}

#[test]
fn an_incident_list_gives_back_its_share_and_length() {
    for (count, sigma) in [(4, None), (40, None), (400, Some(1.2))] {
        let truth = Truth { sigma, ..STORMY };
        let fit = |seed| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            let mut now = 0;
            let mut next = |is_down| {
                now += (truth.stay(is_down, &mut rng) * 1e9) as i64;
                now
            };
            let list: Vec<_> = (0..count)
                .map(|_| LoggedIncident {
                    start: next(false),
                    end: next(true),
                    group: 0,
                })
                .collect();
            of_incidents(&list, (list[0].start, list[count - 1].end), 0.95)
                .outages
                .unwrap()
        };

        let fits: Vec<_> = (0..400).map(fit).collect();
        assert_covers("share", 0.1, fits.iter().map(|outages| outages.share));
        assert_covers("length", 20.0, fits.iter().map(|outages| outages.length));
        let long_tails = fits
            .iter()
            .filter(|outages| outages.length_p99.is_some())
            .count();
        assert!(
            if sigma.is_some() {
                long_tails > 390
            } else {
                long_tails < 10
            },
            "{long_tails} of {count}"
        );
    }
}
