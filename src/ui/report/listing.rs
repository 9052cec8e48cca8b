//! Numbered lines of text, with the long stretches between the telling ones folded away.

use askama::Template;

/// Lines that stay in view on each side of a tagged one.
pub const REACH: usize = 10;
/// A fold takes a row itself, so shorter stretches stay open.
const SHORTEST_FOLD: usize = 12;
/// Past this, a fold's lines are not numbered one by one: an element for each stalls a browser.
const LONGEST_NUMBERED_FOLD: usize = 500;

#[derive(Clone, Default)]
pub struct Row<'a> {
    /// Its classes in `style.css`.
    pub class: &'static str,
    pub number: Option<usize>,
    pub text: &'a str,
    /// A row with a tag is highlighted, and never folded away.
    pub tag: String,
    /// Keeps it in view without a tag, but not its neighbours.
    pub is_kept: bool,
}

#[derive(Template)]
#[template(config = "src/ui/report/askama.toml", path = "listing.html")]
pub struct Listing<'a> {
    stretches: Vec<Stretch<'a>>,
}

struct Stretch<'a> {
    is_folded: bool,
    rows: Vec<Row<'a>>,
}

impl<'a> Listing<'a> {
    pub fn new(mut rows: Vec<Row<'a>>) -> Self {
        let mut is_in_view: Vec<bool> = rows.iter().map(|row| row.is_kept).collect();
        for (at, _) in rows.iter().enumerate().filter(|(_, row)| !row.tag.is_empty()) {
            is_in_view[at.saturating_sub(REACH)..rows.len().min(at + REACH + 1)].fill(true);
        }
        let mut rows = rows.drain(..);
        let stretches = is_in_view.chunk_by(|a, b| a == b).map(|stretch| Stretch {
            is_folded: !stretch[0] && stretch.len() >= SHORTEST_FOLD,
            rows: rows.by_ref().take(stretch.len()).collect(),
        });
        Self { stretches: stretches.collect() }
    }
}

impl<'a> Stretch<'a> {
    /// The rows that share each element.
    fn paragraphs(&self) -> impl Iterator<Item = &[Row<'a>]> {
        let is_long = self.is_folded && self.rows.len() > LONGEST_NUMBERED_FOLD;
        self.rows.chunk_by(move |a, b| is_long && a.class == b.class)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_stretches_far_from_a_tag_are_folded_and_no_line_is_lost() {
        let mut rows = vec![Row::default(); 100];
        rows[15].tag = "here".into();
        rows[99].is_kept = true;
        let stretches = Listing::new(rows).stretches;
        let shape: Vec<_> = stretches.iter().map(|s| (s.is_folded, s.rows.len())).collect();
        assert_eq!(shape, [(false, 5), (false, 21), (true, 73), (false, 1)]);
    }

    #[test]
    fn a_very_long_fold_keeps_its_lines_and_colours_in_few_elements() {
        let row = |class, text| vec![Row { class, text, ..Row::default() }; 400];
        let html = Listing::new([row("add", "+new"), row("del", "-old")].concat()).to_string();
        let counts = ["<p", "+new", "\n+new", "-old"].map(|part| html.matches(part).count());
        assert_eq!(counts, [2, 400, 399, 400]);
    }
}
