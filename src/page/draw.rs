//! From a chart to SVG.

use std::ops::Range;

use plotters::prelude::*;

use super::axis::Axis;
use super::chart::{Chart, Ink, Layer, Mark};
use crate::stats;

/// Twice the size on screen, since coordinates are whole numbers.
const WIDTH: u32 = 1920;
const HEIGHT: u32 = 600;
/// A longer line keeps only the extremes of each of half as many stretches.
const MOST_POINTS: usize = 2000;
const PALETTE: [RGBColor; 8] = [
    RGBColor(31, 111, 196),
    RGBColor(230, 126, 34),
    RGBColor(39, 150, 96),
    RGBColor(142, 68, 173),
    RGBColor(214, 69, 125),
    RGBColor(23, 170, 190),
    RGBColor(150, 110, 60),
    RGBColor(160, 165, 30),
];

fn colour(ink: Ink) -> RGBColor {
    match ink {
        Ink::Palette(place) => PALETTE[place % PALETTE.len()],
        Ink::Observed => RGBColor(70, 80, 95),
        Ink::Alert => RGBColor(201, 60, 32),
    }
}

pub(super) fn css_colour(ink: Ink, opacity: f64) -> String {
    let RGBColor(red, green, blue) = colour(ink);
    format!("rgba({red},{green},{blue},{opacity:.2})")
}

/// `None` if the chart has no finite point.
pub(super) fn svg(chart: &Chart) -> Option<String> {
    let (x, y) = axes(chart)?;
    let spans = (x.span.clone(), y.span.clone());
    let mut text = String::new();
    {
        let height = if chart.is_low { HEIGHT / 2 } else { HEIGHT };
        let canvas = SVGBackend::with_string(&mut text, (WIDTH, height)).into_drawing_area();
        let x_title = chart
            .zone
            .as_ref()
            .map_or(&*chart.x_label, |zone| zone.iana_name().unwrap_or("local time"));
        let mut plot = ChartBuilder::on(&canvas)
            .margin(20)
            .margin_right(50)
            .x_label_area_size(if x_title.is_empty() || chart.is_low { 45 } else { 85 })
            .y_label_area_size(170)
            .build_cartesian_2d(x, y)
            .ok()?;
        let grey = RGBColor(231, 234, 239);
        let font = ("sans-serif", 30, &RGBColor(74, 85, 101));
        let mut mesh = plot.configure_mesh();
        mesh.bold_line_style(grey.stroke_width(2))
            .axis_style(grey)
            .label_style(font)
            .axis_desc_style(font);
        mesh.x_desc(if chart.is_low { "" } else { x_title }).draw().ok()?;

        for Layer { mark, ink, points, .. } in &chart.layers {
            let (colour, is_finite) =
                (colour(*ink), |(x, y): &(f64, f64)| x.is_finite() && y.is_finite());
            let finite = points.iter().copied().filter(is_finite);
            let stroke = colour.stroke_width(if *ink == Ink::Observed { 2 } else { 3 });
            match mark {
                Mark::Line => {
                    let thin = thinned(points);
                    let runs = || thin.split(|point| !is_finite(point));
                    plot.draw_series(
                        runs().filter(|run| run.len() > 1).map(|run| PathElement::new(run, stroke)),
                    )
                    .ok()?;
                    plot.draw_series(
                        runs()
                            .filter(|run| run.len() == 1)
                            .map(|run| Circle::new(run[0], 2, colour.filled())),
                    )
                }
                Mark::Band(upper) => {
                    let upper =
                        Vec::from_iter(points.iter().zip(upper).map(|(&(x, _), &y)| (x, y)));
                    let outline =
                        thinned(points).into_iter().chain(thinned(&upper).into_iter().rev());
                    plot.draw_series([Polygon::new(Vec::from_iter(outline), colour.mix(0.18))])
                }
                Mark::Dots => plot.draw_series(
                    finite.take(MOST_POINTS).map(|point| Circle::new(point, 6, colour.filled())),
                ),
                Mark::Bars => {
                    let half = 0.4 * spacing(points);
                    plot.draw_series(finite.map(|(x, y)| {
                        Rectangle::new([(x - half, 0.0), (x + half, y)], colour.filled())
                    }))
                }
                Mark::Rules => {
                    let (xs, ys) = &spans;
                    let ends = |&(x, y): &(f64, f64)| {
                        if y.is_nan() {
                            [(x, ys.start), (x, ys.end)]
                        } else {
                            [(xs.start, y), (xs.end, y)]
                        }
                    };
                    let rules = points.iter().map(ends).filter(|ends| ends.iter().all(is_finite));
                    plot.draw_series(rules.map(|ends| {
                        plotters::element::DashedPathElement::new(ends, 16, 10, stroke)
                    }))
                }
            }
            .ok()?;
        }
    }
    Some(text)
}

fn axes(chart: &Chart) -> Option<(Axis, Axis)> {
    let mut xs = Vec::new();
    let mut ys = Vec::new();
    for Layer { mark, points, .. } in &chart.layers {
        let half = if *mark == Mark::Bars { spacing(points) / 2.0 } else { 0.0 };
        xs.extend(points.iter().flat_map(|(x, _)| [x - half, x + half]));
        ys.extend(points.iter().map(|&(_, y)| y).chain((*mark == Mark::Bars).then_some(0.0)));
        if let Mark::Band(upper) = mark {
            ys.extend(upper);
        }
    }
    let (x, y) = (span(xs, 0.01)?, span(ys, 0.04)?);
    let x = match &chart.zone {
        Some(zone) => Axis::times(x, zone, 11),
        None if chart.categories.is_empty() => Axis::numbers(x, "", 11),
        None => {
            Axis { span: x, ticks: (0..).map(f64::from).zip(chart.categories.clone()).collect() }
        }
    };
    Some((x, Axis::numbers(y, &chart.unit, if chart.is_low { 4 } else { 8 })))
}

/// The range of the values with a margin, and never so narrow that it cannot be divided.
fn span(mut values: Vec<f64>, margin: f64) -> Option<Range<f64>> {
    values.retain(|value| value.abs() < 1e200);
    let (low, high) = stats::extent(&values);
    let room = (margin * (high - low)).max(1e-11 * low.abs());
    let room = if high > low && room > 1e-200 { room } else { (0.05 * low.abs()).max(1.0) };
    (!values.is_empty()).then_some(low - room..high + room)
}

fn spacing(bars: &[(f64, f64)]) -> f64 {
    if let [first, second, ..] = bars { (second.0 - first.0).abs() } else { 1.0 }
}

fn thinned(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    if points.len() <= MOST_POINTS {
        return points.to_vec();
    }
    let extremes = |stretch: &[(f64, f64)]| {
        let present = stretch.iter().copied().filter(|(_, y)| !y.is_nan());
        let low = present.clone().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(stretch[0]);
        let high = present.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(stretch[0]);
        if low.0 < high.0 { [low, high] } else { [high, low] }
    };
    points.chunks((2 * points.len()).div_ceil(MOST_POINTS)).flat_map(extremes).collect()
}
