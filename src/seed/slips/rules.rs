//! The table of slips. Grammars name the same construct differently, so a rule lists every name.

use std::ops::Range;

use tree_sitter::Node;

use super::site::{CALLS, Site};
use super::{constants, operators, statements};

pub struct Rule {
    /// The kinds of node that it looks at.
    pub kinds: &'static [&'static str],
    pub find: fn(&Site) -> Option<Edit>,
    /// High where the slip is surely a defect and yet easy to read past;
    /// low where any run shows it.
    pub merit: i32,
    /// Follows the symbol in a case's title.
    pub title: &'static str,
    /// Ends the `Must name` line, in the words that a reviewer would use.
    pub effect: &'static str,
}

/// A replacement within one line.
pub struct Edit {
    pub span: Range<usize>,
    pub text: String,
    /// The code that the `Must name` line quotes.
    pub shown: Range<usize>,
    /// How much better or worse it is than its rule's usual slip.
    pub merit: i32,
}

impl Edit {
    pub fn new(site: &Site, span: Range<usize>, text: impl Into<String>) -> Self {
        Self { span, text: text.into(), shown: site.node.byte_range(), merit: 0 }
    }

    pub fn showing(self, node: Node) -> Self {
        Self { shown: node.byte_range(), ..self }
    }

    pub fn adding(self, merit: i32, applies: bool) -> Self {
        Self { merit: self.merit + if applies { merit } else { 0 }, ..self }
    }
}

const COMPARISONS: &[&str] = &["binary_expression", "comparison_operator"];

pub const RULES: &[Rule] = &[
    Rule {
        kinds: &[
            "number",
            "integer",
            "float",
            "integer_literal",
            "float_literal",
            "int_literal",
            "decimal_integer_literal",
            "identifier",
            "name",
        ],
        find: constants::left_behind,
        merit: 85,
        title: "still uses an old value",
        effect: "the constant is left at its old, stale value",
    },
    Rule {
        kinds: CALLS,
        find: statements::opposite_call,
        merit: 75,
        title: "picks the opposite of what it should",
        effect: "the opposite function is called, so the wrong value is chosen",
    },
    Rule {
        kinds: &["await", "await_expression"],
        find: statements::dropped_await,
        merit: 72,
        title: "goes on before its work is done",
        effect: "the await is missing, so the call is not waited for and its errors are lost",
    },
    Rule {
        kinds: &[
            "return_statement",
            "try_expression",
            "list",
            "raise_statement",
            "keyword_argument",
        ],
        find: statements::dropped_check,
        merit: 70,
        title: "treats a failure as success",
        effect: "the error is ignored and swallowed, so a failure passes as success",
    },
    Rule {
        kinds: &["binary_expression", "boolean_operator", "list"],
        find: operators::other_connective,
        merit: 68,
        title: "decides wrongly when only one of its conditions holds",
        effect: "AND and OR are mixed up, so the condition is wrong when only one side holds",
    },
    Rule {
        kinds: CALLS,
        find: statements::swapped_arguments,
        merit: 66,
        title: "passes two values the wrong way round",
        effect: "the arguments are swapped, in the wrong order",
    },
    Rule {
        kinds: COMPARISONS,
        find: operators::moved_boundary,
        merit: 58,
        title: "is off by one at a boundary",
        effect: "the comparison is off by one, so the boundary is handled wrongly when both sides \
                 are equal",
    },
    Rule {
        kinds: &["binary_expression", "binary_operator", "range_expression"],
        find: operators::dropped_one,
        merit: 62,
        title: "counts one too many or too few",
        effect: "the value is off by one",
    },
    Rule {
        kinds: &["continue_statement", "continue_expression"],
        find: statements::early_break,
        merit: 64,
        title: "stops early instead of skipping one item",
        effect: "the loop stops early, so the remaining items are never processed",
    },
    Rule {
        kinds: &[
            "augmented_assignment",
            "augmented_assignment_expression",
            "compound_assignment_expr",
            "assignment_statement",
            "assignment_expression",
        ],
        find: operators::lost_sum,
        merit: 60,
        title: "keeps only the last part of a total",
        effect: "the total is overwritten instead of accumulated",
    },
    Rule {
        kinds: &["unary_expression", "unary_op_expression", "not_operator", "negated_command"],
        find: operators::dropped_negation,
        merit: 45,
        title: "acts on the opposite of its condition",
        effect: "the negation is missing, so the condition is inverted",
    },
    Rule {
        kinds: &["binary_expression", "comparison_operator", "unary_expression"],
        find: operators::flipped_comparison,
        merit: 42,
        title: "has a comparison the wrong way round",
        effect: "the comparison is flipped, so the condition is inverted",
    },
];
