use super::layout::{Medium, lay_out};
use super::ruler::Ruler;
use super::shape::{Primitive, Rect};
use crate::findings::chart::{Axis, Chart, Mark, Panel, Point, Scale, Series, Style};
use crate::findings::table::Unit;
use proptest::prelude::*;

const STYLES: [Style; 7] = [
    Style::Line,
    Style::Dashed,
    Style::Steps,
    Style::Points,
    Style::LineAndPoints,
    Style::Bars,
    Style::Stacked,
];

fn labels(unit: Unit, scale: Scale, values: &[f64]) -> String {
    let axis = Axis::new("", unit, scale);
    let ticks = Ruler::new(&axis, values, 0.0).ticks(360.0, |_| 42.0);
    ticks
        .into_iter()
        .map(|(_, label)| label)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn ticks_are_round_in_their_unit() {
    assert_eq!(
        labels(Unit::Share, Scale::FromZero, &[1.0]),
        "0% 20% 40% 60% 80% 100%"
    );
    assert_eq!(
        labels(Unit::Share, Scale::Linear, &[0.99997, 1.0]),
        "99.997% 99.9975% 99.998% 99.9985% 99.999% 99.9995% 100%"
    );

    assert_eq!(
        labels(Unit::Seconds, Scale::FromZero, &[0.3]),
        "0 50ms 100ms 150ms 200ms 250ms 300ms"
    );
    assert_eq!(
        labels(Unit::Seconds, Scale::FromZero, &[300.0]),
        "0 1m 2m 3m 4m 5m"
    );

    assert_eq!(
        labels(Unit::Seconds, Scale::FromZero, &[86_400.0]),
        "0 3h 6h 9h 12h 15h 18h 21h 24h"
    );
    assert_eq!(labels(Unit::Plain, Scale::Whole, &[1.0, 3.0]), "1 2 3");
    assert_eq!(
        labels(Unit::Plain, Scale::FromZero, &[50_000.0]),
        "0 10k 20k 30k 40k 50k"
    );
}

#[test]
fn a_log_axis_has_ticks_over_any_span() {
    assert_eq!(
        labels(Unit::Share, Scale::Log, &[1e-4, 1.0]),
        "0.01% 0.1% 1% 10% 100%"
    );
    assert_eq!(
        labels(Unit::Plain, Scale::Log, &[1e-300, 1.0]),
        "1e-300 1e-250 1e-200 1e-150 1e-100 1e-50 1"
    );

    assert_eq!(
        labels(Unit::Plain, Scale::Log, &[10.0, 100.0]),
        "10 20 50 100"
    );
    assert_eq!(
        labels(Unit::Plain, Scale::Log, &[31.0, 35.0]),
        "31 32 33 34 35"
    );

    assert_eq!(
        labels(Unit::Seconds, Scale::Log, &[0.1, 3600.0]),
        "100ms 1s 10s 1m 10m 1h"
    );
}

/// Every style, scale and mark.
fn gallery() -> Vec<Chart> {
    let attempts = || Axis::new("attempts", Unit::Plain, Scale::Whole);
    let curve = |rate: f64| (1..=8).map(move |n| Point::new(f64::from(n), rate.powi(n)));
    let seen = |point: Point| {
        Point::new(point.x, (point.y * 1e4).floor() / 1e4)
            .within((point.y * 0.8 - 1e-4).max(0.0), point.y * 1.2 + 3e-4)
    };
    let pair = |place: usize| {
        let rate = 0.1 * (place + 1) as f64;
        let label = format!("failure rate {}0%", place + 1);
        [
            Series::new(&label, place, Style::Line, curve(rate)),
            Series::new(&label, place, Style::Points, curve(rate).map(seen)),
        ]
    };

    let failing = Panel::new(
        attempts(),
        Axis::new("requests that still fail", Unit::Share, Scale::Log),
        (0..7).flat_map(pair),
    )
    .marked([
        Mark::Spot("88 of 100".into(), 3.0, 0.064),
        Mark::Level("target 1%".into(), 0.01),
    ]);

    let share = || Axis::new("share of requests", Unit::Share, Scale::FromZero);
    let bars = |style| {
        (0..3).map(move |place| {
            Series::new(
                format!("kind {place}"),
                place,
                style,
                curve(0.2 + 0.1 * place as f64),
            )
        })
    };

    let names = [
        "<script>alert(1)</script>",
        "a & b",
        "a name that is far too long to stand on one line beside the plot",
    ];
    let named = || {
        Axis::new(
            "",
            Unit::Plain,
            Scale::Categories(names.map(String::from).into()),
        )
    };

    let flat = Series::new(
        "fitted",
        0,
        Style::Bars,
        (0..3).map(|n| Point::new(0.1 * f64::from(n + 1), n.into()).within(0.05, 0.35)),
    );
    let wave = |phase: f64| {
        (0..200).map(move |n| {
            (
                f64::from(n) * 3.0,
                2e4 + 1e4 * libm::sin(f64::from(n) / 15.0 + phase),
            )
        })
    };

    let waves = [Style::Line, Style::Dashed, Style::Steps]
        .into_iter()
        .enumerate()
        .map(|(place, style)| {
            Series::new(
                format!("{style:?}"),
                place,
                style,
                wave(place as f64)
                    .step_by(1 + place * 3)
                    .map(|(x, y)| Point::new(x, y).within(y - 1e3, y + 1e3)),
            )
        });

    let load = Panel::new(
        Axis::new("time", Unit::Seconds, Scale::Linear),
        Axis::new("calls a second", Unit::Plain, Scale::FromZero),
        waves,
    )
    .marked([
        Mark::Span("incident".into(), 60.0, 120.0),
        Mark::Moment("recovered at last".into(), 130.0),
    ]);

    let upright = Panel::new(
        named(),
        share(),
        [Series::new(
            "",
            3,
            Style::LineAndPoints,
            (0..3).map(|n| Point::new(n.into(), 0.3)),
        )],
    );

    let title = "Each attempt cuts failure by the same factor, so the first few buy nearly \
        everything and the rest mostly add waiting";
    vec![
        Chart::new(
            "log",
            title,
            "Lines are exact; points are simulated, with 95% intervals.",
            vec![failing],
        ),
        Chart::new(
            "bars",
            "Bars",
            "",
            vec![
                Panel::new(attempts(), share(), bars(Style::Bars)),
                Panel::new(attempts(), share(), bars(Style::Stacked)),
            ],
        ),
        Chart::new(
            "three",
            names[0],
            "\u{1b}[31m",
            vec![Panel::new(share(), named(), [flat]), load, upright],
        ),
    ]
}

#[track_caller]
fn assert_tidy(chart: &Chart) {
    for medium in [Medium::File, Medium::Phone] {
        let drawing = lay_out(chart, medium);
        let is_on_page = |rect: Rect| {
            rect.left.min(rect.top) >= 0.0
                && rect.right <= drawing.width
                && rect.bottom <= drawing.height
        };
        let texts: Vec<_> = drawing
            .shapes
            .iter()
            .filter(|shape| matches!(shape, Primitive::Text { .. }))
            .collect();

        for (index, text) in texts.iter().enumerate() {
            let under = texts[..index]
                .iter()
                .find(|other| other.cover()[0].overlaps(text.cover()[0]));
            assert!(under.is_none(), "{text:?} lies on {under:?}");
        }

        for shape in &drawing.shapes {
            assert!(
                shape.cover().into_iter().all(is_on_page),
                "{shape:?} leaves the page"
            );
        }
    }
}

#[test]
fn no_text_overlaps_or_leaves_the_page() {
    gallery().iter().for_each(assert_tidy);
}

#[test]
fn names_stay_text() {
    let svg = lay_out(&gallery()[2], Medium::File).svg().unwrap();
    assert!(svg.contains("&lt;script&gt;") && !svg.contains("<script") && !svg.contains('\u{1b}'));
}

#[test]
fn a_png_is_twice_the_size_and_has_smooth_edges() {
    let drawing = lay_out(&gallery()[1], Medium::File);
    let mut reader = png::Decoder::new(std::io::Cursor::new(drawing.png().unwrap()))
        .read_info()
        .unwrap();
    let mut dots = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut dots).unwrap();
    assert_eq!(
        (f64::from(frame.width), f64::from(frame.height)),
        (2.0 * drawing.width, 2.0 * drawing.height)
    );

    let colours: std::collections::BTreeSet<_> = dots
        .chunks(frame.color_type.samples())
        .map(|dot| &dot[..3])
        .collect();
    assert!(colours.contains(&[0x00, 0x72, 0xb2][..]) && colours.len() > 100);
}

fn any_axis() -> impl Strategy<Value = Axis> {
    let names = Scale::Categories(vec!["one".into(), "two words".into()]);
    let scales = prop::sample::select(vec![
        Scale::Linear,
        Scale::FromZero,
        Scale::Whole,
        Scale::Log,
        names,
    ]);

    (
        prop::sample::select(&[Unit::Share, Unit::Seconds, Unit::Plain]),
        scales,
    )
        .prop_map(|(unit, scale)| Axis::new("axis", unit, scale))
}

fn any_value() -> impl Strategy<Value = f64> {
    let edges = prop::sample::select(&[
        0.0,
        1.0,
        -1.0,
        1.0 - 1e-16,
        1.0 - 1e-10,
        5e-324,
        1e-300,
        1e18,
        8e307,
    ]);

    prop_oneof![edges, 0.0..1.0, (-12.0..12.0).prop_map(libm::exp10)]
}

proptest! {
    #![proptest_config(crate::seeded_cases(600))]
    #[test]
    fn any_data_makes_a_tidy_chart(
        (x, y) in (any_axis(), any_axis()),
        style in prop::sample::select(&STYLES),
        points in prop::collection::vec((any_value(), any_value()), 0..4),
    ) {
        let points = points
            .into_iter()
            .map(|(x, y)| Point::new(x, y).within(y, y));
        let panel = Panel::new(x, y, [Series::new("series", 9, style, points)]);
        let chart = Chart::new("any", "Title", "", vec![panel]);
        assert_tidy(&chart);
        prop_assert!(!lay_out(&chart, Medium::File).svg().unwrap().contains("NaN"));
    }
}
