//! Labelled rows under a heading: the shape of the bill, and of every summary.

use std::fmt;

use console::style;

use super::terminal::{self, Stream};
use crate::text;

/// A longer label has a line to itself, so that it does not squeeze every value.
const WIDEST_LABEL: usize = 24;

#[derive(Default)]
pub struct Rows {
    heading: String,
    rows: Vec<(String, String)>,
}

impl Rows {
    pub fn new(heading: impl fmt::Display) -> Self {
        Self { heading: heading.to_string(), rows: Vec::new() }
    }

    pub fn add(&mut self, label: impl fmt::Display, value: impl fmt::Display) -> &mut Self {
        self.rows.push((text::one_line(&label.to_string()), value.to_string()));
        self
    }

    /// A row for each of `values`, with the label on the first.
    pub fn add_all(
        &mut self,
        label: &str,
        values: impl IntoIterator<Item = impl fmt::Display>,
    ) -> &mut Self {
        for (position, value) in values.into_iter().enumerate() {
            self.add(if position == 0 { label } else { "" }, value);
        }
        self
    }

    /// To standard error, where the bill goes.
    pub fn note(&self) {
        terminal::note(&self.render(Stream::Err));
    }

    fn render(&self, stream: Stream) -> String {
        let styled = |text| style(text).force_styling(stream.is_styled());
        let mut text = String::new();
        if !self.heading.is_empty() {
            text += &format!("{}\n", styled(stream.wrap(&self.heading, "")).bold());
        }
        let widths = self.rows.iter().map(|(label, _)| label.chars().count());
        let width = widths.filter(|&width| width <= WIDEST_LABEL).max().unwrap_or(0);
        let indent = " ".repeat(width + 4);
        for (label, value) in &self.rows {
            let gap =
                if label.chars().count() > width { format!("\n{indent}") } else { "  ".into() };
            let label = styled(format!("{label:width$}")).cyan();
            text += &format!("  {label}{gap}{}\n", stream.wrap(value, &indent));
        }
        text
    }
}

impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(Stream::Out))
    }
}
