//! Tables that fit the terminal: the only code that knows comfy-table.

use std::fmt;

use comfy_table::{ColumnConstraint, ContentArrangement, LineStyle, Table, TableStyle, Width};

use super::terminal;
use crate::text;

const RULE: LineStyle = LineStyle::none().fill('─').junction('─');

pub struct Grid(Table);

impl Grid {
    pub fn new(header: &[&str]) -> Self {
        let mut table = Table::new();
        table.load_style(TableStyle::new().header_separator(RULE)).set_header(header);
        table
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_width(terminal::width() as u16);
        table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 1)));
        Self(table)
    }

    /// Draws a rule after each row, for rows of several lines.
    pub fn ruled(mut self) -> Self {
        self.0.load_style(self.0.style().row_separator(RULE).bottom_border(RULE));
        self
    }

    pub fn add(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.0
            .add_row(cells.into_iter().map(|cell| text::inert(cell.as_ref())).collect::<Vec<_>>());
    }

    /// Keeps a column's names in one piece, so that they can be copied, while they fit in `most`
    /// columns.
    pub fn keep_whole(&mut self, column: usize, most: u16) {
        let widest = self.0.column_max_content_widths().get(column).copied().unwrap_or(0);
        if let Some(column) = self.0.column_mut(column) {
            column.set_constraint(ColumnConstraint::Absolute(Width::Fixed(widest.min(most) + 1)));
        }
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.0.trim_fmt())
    }
}
