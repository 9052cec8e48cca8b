//! Results in their order as inline SVG: a panel for each measure, and a shape for each series.
//!
//! Across, all is placed by percentage and nothing is scaled, so text keeps its size on a phone.

use std::collections::BTreeMap;
use std::ops::Range;

use askama::Template;

/// The most columns that a phone can tell apart. Past it, neighbouring results share one.
const COLUMNS: usize = 24;
/// Circle, square, triangle, diamond and cross, as paths. Later series share a dot.
const SHAPES: [&str; 5] = [
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "M-4-4h8v8h-8z",
    "M0-5.5l5.5 9.5h-11z",
    "M0-6l5 6-5 6-5-6z",
    "M-1.7-5h3.4v3.3h3.3v3.4h-3.3v3.3h-3.4v-3.3h-3.3v-3.4h3.3z",
];
const DOT: &str = "M-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0";
/// A panel's plot in pixels, from its top rule down to zero.
const PLOT: Range<f64> = 22.0..142.0;

pub struct Measure {
    pub name: &'static str,
    /// A share runs from 0 to 100%. Anything else runs from 0 to its greatest value.
    pub is_share: bool,
}

/// One result.
pub struct Point {
    pub series: String,
    /// Its place on the axis, such as a date.
    pub when: String,
    /// For the table: what else sets it apart.
    pub remark: String,
    /// One for each measure.
    pub readings: Vec<Reading>,
    /// It stands in a band of its own, and is never averaged with others.
    pub is_current: bool,
    /// It is what another result was compared with: it is drawn hollow, and no line joins it.
    pub is_control: bool,
}

pub struct Reading {
    /// `None` is unknown, and is not drawn.
    pub value: Option<f64>,
    pub interval: Option<(f64, f64)>,
    pub words: String,
}

/// The chart's names for things.
pub struct Labels {
    /// What a series is, such as "candidate".
    pub series: &'static str,
    /// Such as "this run".
    pub current: &'static str,
    /// What a hollow shape is.
    pub control: &'static str,
}

/// With no points it renders as nothing.
#[derive(Template)]
#[template(config = "src/ui/report/askama.toml", path = "chart.html")]
pub struct Chart {
    labels: Labels,
    measures: Vec<Measure>,
    /// Oldest first.
    points: Vec<Point>,
    /// Those with a shape of their own: the current one, then the most recent.
    series: Vec<String>,
    /// The points in each column.
    columns: Vec<Range<usize>>,
}

struct Panel<'a> {
    name: &'a str,
    /// Each rule's height and label.
    rules: [(f64, String); 3],
    markers: Vec<Marker>,
    /// Each joins two of `markers`.
    lines: Vec<(usize, usize)>,
    /// For those who cannot see it.
    summary: String,
}

struct Marker {
    series: usize,
    is_control: bool,
    x: f64,
    y: f64,
    whisker: Option<(f64, f64)>,
    title: String,
}

impl Chart {
    pub fn new(labels: Labels, measures: Vec<Measure>, points: Vec<Point>) -> Self {
        let mut series: Vec<String> = Vec::new();
        for point in points.iter().filter(|point| point.is_current).chain(points.iter().rev()) {
            if series.len() < SHAPES.len() && !series.contains(&point.series) {
                series.push(point.series.clone());
            }
        }
        let share = points.len().div_ceil(COLUMNS);
        let mut columns: Vec<Range<usize>> = Vec::new();
        for (at, point) in points.iter().enumerate() {
            let has_room = |column: &&mut Range<usize>| {
                column.len() < share && !point.is_current && !points[column.start].is_current
            };
            match columns.last_mut().filter(has_room) {
                Some(column) => column.end += 1,
                None => columns.push(at..at + 1),
            }
        }
        Self { labels, measures, points, series, columns }
    }

    fn panels(&self) -> impl Iterator<Item = Panel<'_>> {
        self.measures.iter().enumerate().map(|(at, measure)| self.panel(at, measure))
    }

    fn panel<'a>(&self, at: usize, measure: &'a Measure) -> Panel<'a> {
        let values = || self.points.iter().filter_map(|point| point.readings[at].value);
        let halves = (values().fold(0.5, f64::max) * 2.0).ceil();
        let top = if measure.is_share { 1.0 } else { halves / 2.0 };
        let y = |value: f64| PLOT.end - (PLOT.end - PLOT.start) * (value / top).min(1.0);
        let figure = |value: f64| match measure.is_share {
            true => format!("{:.0}%", value * 100.0),
            false => format!("{}", (value * 100.0).round() / 100.0),
        };

        let (mut markers, mut lines) = (Vec::new(), Vec::new());
        let mut newest = [None; SHAPES.len()];
        for (column, range) in self.columns.iter().enumerate() {
            let mut groups: BTreeMap<_, Vec<(&Point, f64)>> = BTreeMap::new();
            for point in &self.points[range.clone()] {
                let Some(value) = point.readings[at].value else { continue };
                groups
                    .entry((self.place(point), point.is_control))
                    .or_default()
                    .push((point, value));
            }
            // The first series is drawn last, and so on top.
            for ((series, is_control), group) in groups.into_iter().rev() {
                let mean = group.iter().map(|(_, value)| value).sum::<f64>() / group.len() as f64;
                let (first, _) = group[0];
                let Reading { words, interval, .. } = &first.readings[at];
                let title = match group.len() {
                    1 => format!("{}, {}: {words}", first.when, first.series),
                    n => format!("From {}, the mean of {n}: {}", first.when, figure(mean)),
                };
                let whisker = interval.filter(|_| first.is_current);
                let whisker = whisker.map(|(low, high)| (y(low), y(high)));
                if let Some(newest) = newest.get_mut(series).filter(|_| !is_control) {
                    lines.extend(newest.replace(markers.len()).map(|from| (from, markers.len())));
                }
                let x = self.across(column as f64 + 0.5);
                markers.push(Marker { series, is_control, x, y: y(mean), whisker, title });
            }
        }
        let range = values().reduce(f64::min).zip(values().reduce(f64::max));
        let range = range.map(|(low, high)| format!("from {} to {}", figure(low), figure(high)));
        let summary = format!(
            "{} in {}: {}. The table below lists each.",
            measure.name,
            crate::text::count(self.points.len(), "result"),
            range.unwrap_or("unknown".into())
        );
        let rules = [0.0, top / 2.0, top].map(|value| (y(value), figure(value)));
        Panel { name: measure.name, rules, markers, lines, summary }
    }

    /// Its series' place in the legend. All that have no shape share the last.
    fn place(&self, point: &Point) -> usize {
        self.series.iter().position(|series| *series == point.series).unwrap_or(SHAPES.len())
    }

    fn shape(&self, place: &usize) -> &'static str {
        SHAPES.get(*place).unwrap_or(&DOT)
    }

    fn has_others(&self) -> bool {
        self.points.iter().any(|point| self.place(point) == SHAPES.len())
    }

    fn has_controls(&self) -> bool {
        self.points.iter().any(|point| point.is_control)
    }

    fn has_whiskers(&self) -> bool {
        let current = self.points.iter().filter(|point| point.is_current);
        current.flat_map(|point| &point.readings).any(|reading| reading.interval.is_some())
    }

    /// The most results that share a column.
    fn crowd(&self) -> usize {
        self.columns.iter().map(Range::len).max().unwrap_or(0)
    }

    /// As a percentage of the width.
    fn across(&self, columns: f64) -> f64 {
        100.0 * columns / self.columns.len() as f64
    }

    /// Where the current results' columns start, and how wide they are.
    fn band(&self) -> Option<(f64, f64)> {
        let is_current = |column: &Range<usize>| self.points[column.start].is_current;
        let first = self.columns.iter().position(is_current)?;
        let count = self.columns[first..].iter().take_while(|column| is_current(column)).count();
        let (centre, span) = (self.across(first as f64 + 0.5), self.across(count as f64 - 1.0));
        let margin = self.across(0.5).min(5.0);
        Some((centre - margin, span + 2.0 * margin))
    }

    /// Where the band's label stands and how it is anchored, so that it stays on the chart.
    fn band_label(&self) -> Option<(f64, &'static str)> {
        let (start, width) = self.band()?;
        Some(match start + width / 2.0 {
            ..12.0 => (start, "start"),
            middle @ ..88.0 => (middle, "middle"),
            _ => (start + width, "end"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Results of `series` in turn, of which the last is current.
    fn chart(values: &[Option<f64>], series: usize) -> Chart {
        let point = |(at, &value): (usize, _)| Point {
            series: format!("model-{}", at % series),
            when: format!("day {at}"),
            remark: String::new(),
            readings: vec![Reading { value, interval: Some((0.25, 1.0)), words: String::new() }],
            is_current: at + 1 == values.len(),
            is_control: false,
        };
        let labels = Labels { series: "model", current: "now", control: "control" };
        let measures = vec![Measure { name: "Recall", is_share: true }];
        Chart::new(labels, measures, values.iter().enumerate().map(point).collect())
    }

    #[test]
    fn values_stand_at_their_height_and_an_unknown_one_is_not_drawn() {
        let chart = chart(&[Some(0.0), None, Some(0.5), Some(1.0)], 1);
        let Panel { markers, lines, .. } = chart.panels().next().unwrap();
        let drawn: Vec<_> = markers.iter().map(|m| (m.x, m.y, m.whisker)).collect();
        assert_eq!(
            drawn,
            [(12.5, 142.0, None), (62.5, 82.0, None), (87.5, 22.0, Some((112.0, 22.0)))]
        );
        assert_eq!((lines, chart.band()), (vec![(0, 1), (1, 2)], Some((82.5, 10.0))));
    }

    #[test]
    fn a_thousand_results_are_averaged_but_never_the_current_one() {
        let mut values = vec![Some(0.5); 1000];
        values[999] = Some(1.0);
        let chart = chart(&values, 9);
        let markers = chart.panels().next().unwrap().markers;
        let (current, earlier) = markers.split_last().unwrap();
        assert_eq!((current.series, current.y), (0, 22.0));
        assert_eq!(earlier.len(), COLUMNS * (SHAPES.len() + 1));
        assert!(earlier.iter().all(|marker| marker.y == 82.0));
    }

    #[test]
    fn no_results_make_no_chart() {
        assert_eq!(chart(&[], 1).render().unwrap().trim(), "");
    }
}
