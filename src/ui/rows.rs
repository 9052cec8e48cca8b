//! Labelled rows under a heading: the shape of the bill, and of every summary.

use std::fmt;

use console::style;

use super::terminal;
use crate::text;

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
        terminal::note(&self.render(console::colors_enabled_stderr()));
    }

    fn render(&self, is_styled: bool) -> String {
        let mut text = String::new();
        if !self.heading.is_empty() {
            text += &format!(
                "{}\n",
                style(terminal::wrap(&self.heading, "")).force_styling(is_styled).bold()
            );
        }
        let width = self.rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        let indent = " ".repeat(width + 4);
        for (label, value) in &self.rows {
            let label = style(format!("{label:width$}")).force_styling(is_styled).cyan();
            text += &format!("  {label}  {}\n", terminal::wrap(value, &indent));
        }
        text
    }
}

impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(console::colors_enabled()))
    }
}
