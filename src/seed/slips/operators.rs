//! Slips of one operator. Each finder leaves out what would not compile or would change nothing.

use std::ops::Range;

use tree_sitter::Node;

use super::language::Language;
use super::rules::Edit;
use super::site::{BRANCHES, LOOPS, Site};
use super::{is_in, names, speaks_of};

const BOUNDARIES: &[(&str, &str)] = &[("<", "<="), (">", ">="), ("-lt", "-le"), ("-gt", "-ge")];
const CONNECTIVES: &[(&str, &str)] = &[("&&", "||"), ("and", "or")];
const OPPOSITES: &[(&str, &str)] = &[
    ("==", "!="),
    ("===", "!=="),
    ("is", "is not"),
    ("in", "not in"),
    ("<", ">"),
    ("<=", ">="),
    ("-eq", "-ne"),
    ("-lt", "-gt"),
    ("-le", "-ge"),
    ("-z", "-n"),
];
/// What is counted in whole steps, so that both sides of a comparison do come to be equal.
const COUNTS: &str =
    "len length size count index idx pos offset end max min depth remaining capacity";
/// What a specification gives exactly.
const LIMITS: &str = "limit attempt attempts retries quota balance stock";
/// What is measured so finely that they hardly ever do.
const MEASURES: &str =
    "time now elapsed deadline timeout duration mtime age random ratio score epsilon threshold";

/// The other of the pair that has `word`.
pub fn counterpart(pairs: &[(&'static str, &'static str)], word: &str) -> Option<&'static str> {
    pairs.iter().find_map(|&(a, b)| (word == a).then_some(b).or((word == b).then_some(a)))
}

/// `left operator right`, in any grammar.
struct Binary<'a> {
    left: &'a str,
    operator: &'a str,
    right: &'a str,
    span: Range<usize>,
    nodes: [Node<'a>; 2],
}

impl<'a> Binary<'a> {
    fn at(site: &Site<'a>) -> Option<Self> {
        let node = site.node;
        let (left, operator, right) = (node.child(0)?, node.child(1)?, node.child(2)?);
        // Python's `a < b < c` has more parts, of which the first three will do.
        let [l, o, r] = [left, operator, right].map(|part| site.text(part));
        Some(Self {
            left: l,
            operator: o,
            right: r,
            span: operator.byte_range(),
            nodes: [left, right],
        })
    }

    fn swap(&self, site: &Site, pairs: &[(&'static str, &'static str)]) -> Option<Edit> {
        Some(Edit::new(site, self.span.clone(), counterpart(pairs, self.operator)?))
    }
}

/// In a shell's `[ ]` and `[[ ]]`, `<` redirects or compares text.
fn is_shell_test(site: &Site) -> bool {
    site.within(&["test_command"]).is_some_and(|test| site.text(test).starts_with('['))
}

/// TypeScript and Java learn a type from such a test, and refuse the code after a wrong one.
fn narrows(site: &Site, code: &str) -> bool {
    let checks = match site.language() {
        Language::TypeScript => "null undefined typeof instanceof in isArray type kind",
        Language::Java => "instanceof",
        _ => return false,
    };
    let is_path = |code: &str| {
        code.trim_start_matches('!').chars().all(|c| c.is_alphanumeric() || "_.?".contains(c))
    };
    let is_flag = || speaks_of("is has can should enabled", code);
    names(code).any(|name| is_in(checks, name))
        || site.language() == Language::TypeScript
            && is_path(code)
            && !code.contains('.')
            && !is_flag()
}

pub fn moved_boundary(site: &Site) -> Option<Edit> {
    let binary = Binary::at(site)?;
    let edit = binary.swap(site, BOUNDARIES)?;
    let Binary { left, right, operator, .. } = binary;
    // `n as u8 < 4` opens a type's parameters.
    let is_cast = site.language() == Language::Rust
        && edit.text == "<"
        && left.contains(" as ")
        && !left.ends_with(')');
    if is_cast
        || is_shell_test(site) && !operator.starts_with('-')
        || site.guards_report()
        || is_clamp(site, left, right)
    {
        return None;
    }
    let code = site.text(site.node);
    let is_literal = right.starts_with(|c: char| c.is_ascii_digit());
    let sequel = site.sequel();
    let has = |code: String| sequel.contains(&code.replace(' ', ""));
    // `i < len`, or its opposite `i >= len`, and then `items[i]`: one step more is out of bounds.
    let is_bound = is_in("< >=", operator) && has(format!("[{left}]"));
    // What is done with the difference of the two is likely to do nothing when that is 0.
    let is_gap = has(format!("{left}-{right}")) || has(format!("{right}-{left}"));
    Some(
        edit.adding(4, speaks_of(COUNTS, code))
            .adding(14, is_bound)
            .adding(8, speaks_of(LIMITS, code))
            .adding(-30, is_gap)
            // A margin, as in `len >= ROOM - 4`, often has a step to spare.
            .adding(-12, right.contains(" - ") && !right.ends_with(" - 1"))
            .adding(-10, is_literal && right.len() > 1)
            // A length that is `>= 0` is noticed at once, and often harmless.
            .adding(-20, right == "0" && is_in("> -gt", operator))
            .adding(-30, speaks_of(MEASURES, code) || is_literal && right.contains('.')),
    )
}

/// In `if a > b { a = b }`, `a < b ? a : b` and `if a > b { a - b }`, it is all one at the
/// boundary.
fn is_clamp(site: &Site, left: &str, right: &str) -> bool {
    let Some(branch) = site.governed().filter(|owner| BRANCHES.contains(&owner.kind())) else {
        return false;
    };
    let body = site
        .field(branch, &["consequence", "body"])
        .or_else(|| Some(site.text(branch.named_child(0)?)));
    let body =
        body.unwrap_or_default().trim_matches(|c: char| c.is_whitespace() || "{};".contains(c));
    let body = body.strip_prefix("return ").unwrap_or(body);
    [(left, right), (right, left)].iter().any(|(a, b)| {
        body == *a
            || body == format!("-{a}")
            || body.contains(&format!("{a} = {b}"))
            || body.contains(&format!("{a} - {b}"))
            || *b == "0" && body.contains(&format!("{a} = -{a}"))
    })
}

pub fn flipped_comparison(site: &Site) -> Option<Edit> {
    let code = site.text(site.node);
    if site.guards_report() || narrows(site, code) {
        return None;
    }
    if site.node.kind() == "unary_expression" {
        let test = site.node.child(0).filter(|test| test.kind() == "test_operator")?;
        return Some(Edit::new(site, test.byte_range(), counterpart(OPPOSITES, site.text(test))?));
    }
    let binary = Binary::at(site)?;
    let edit = match binary.operator {
        "=" | "!=" if is_shell_test(site) => binary.swap(site, &[("=", "!=")])?,
        "<" | ">" if is_shell_test(site) => return None,
        "in" if site.language() != Language::Python => return None,
        _ => binary.swap(site, OPPOSITES)?,
    };
    let is_cast =
        site.language() == Language::Rust && edit.text == "<" && binary.left.contains(" as ");
    let is_loop = site.governed().is_some_and(|owner| LOOPS.contains(&owner.kind()));
    // Nobody writes these backwards, and the first run would show it.
    (!is_cast).then(|| edit.adding(-15, is_loop || is_in("nil null None", binary.right)))
}

pub fn other_connective(site: &Site) -> Option<Edit> {
    let binary = Binary::at(site)?;
    let edit = binary.swap(site, CONNECTIVES)?;
    let Binary { left, right, nodes, .. } = binary;
    let is_test = |node: &Node| {
        let kinds =
            "comparison_operator not_operator unary_expression unary_op_expression test_command";
        is_in(kinds, node.kind())
            || node.child(1).is_some_and(|sign| is_in("== != === !== < <= > >=", sign.kind()))
    };
    let is_boolean =
        matches!(site.language(), Language::Go | Language::Java | Language::Php | Language::Rust);
    let is_choice =
        site.governed().is_some_and(|owner| !owner.kind().ends_with("expression") || is_boolean);
    // `name || "guest"` picks a value, and `make && run` orders commands.
    if !(is_boolean || is_choice || nodes.iter().all(is_test)) || site.guards_report() {
        return None;
    }
    let subject = left.trim_start_matches(['!', '(']).split([' ', '(']).find(|word| {
        !is_in("not typeof isset isinstance [ [[ !", word) && !word.starts_with('-')
    })?;
    let is_guard = !subject.is_empty() && right.contains(subject);
    // In TypeScript any test of a value may be what lets the right side use it.
    let is_needed = is_guard && (site.language() == Language::TypeScript || narrows(site, left));
    if is_needed || narrows(site, right) && right.contains(' ') {
        return None;
    }
    let joins = |node: Node| {
        node.child(1).is_some_and(|sign| counterpart(CONNECTIVES, sign.kind()).is_some())
    };
    let is_chain = nodes.into_iter().chain(site.above().take(1)).any(joins);
    // Mixed operators draw the eye, and so does a guard that no longer guards.
    Some(edit.adding(-14, is_chain).adding(-12, is_guard))
}

pub fn dropped_negation(site: &Site) -> Option<Edit> {
    let (sign, operand) = (site.node.child(0)?, site.node.child(1)?);
    let is_double =
        site.text(operand).starts_with('!') || site.above().next()?.kind() == site.node.kind();
    let owner = site.governed()?;
    if !is_in("! not", sign.kind())
        || is_double
        || site.guards_report()
        || narrows(site, site.text(operand))
    {
        return None;
    }
    // Brackets that were there for the negation would give it away.
    if operand.kind() == "parenthesized_expression" {
        return None;
    }
    let edit = Edit::new(site, sign.start_byte()..operand.start_byte(), "");
    Some(edit.adding(-10, LOOPS.contains(&owner.kind())))
}

/// `len - 1` without its `- 1`, and `a..=b` without its `=`.
pub fn dropped_one(site: &Site) -> Option<Edit> {
    let binary = Binary::at(site)?;
    let parent = site.above().next()?;
    let is_index = is_in(
        "index_expression subscript subscript_expression array_access slice slice_expression \
         range_expression",
        parent.kind(),
    );
    if binary.operator == "..=" {
        // The two ranges are different types, which only a loop or an index takes alike.
        return (is_index || parent.kind() == "for_expression")
            .then(|| Edit::new(site, binary.span, "..").adding(8, true));
    }
    let is_step = is_in("assignment assignment_expression expression_list", parent.kind())
        && site.above().take(2).any(|node| site.field(node, &["left"]) == Some(binary.left));
    let is_shift = binary.nodes[0].kind() == "parenthesized_expression";
    // `(n)` and `n = n` are tells.
    let is_tell = parent.kind() == "parenthesized_expression" || is_step || is_shift;
    if !is_in("+ -", binary.operator) || binary.right != "1" || is_tell || site.guards_report() {
        return None;
    }
    let edit =
        Edit::new(site, binary.nodes[0].end_byte()..site.node.end_byte(), "").showing(parent);
    Some(edit.adding(10, is_index).adding(4, speaks_of(COUNTS, binary.left)))
}

/// `total = x` for `total += x`, in a loop.
pub fn lost_sum(site: &Site) -> Option<Edit> {
    let binary = Binary::at(site).filter(|binary| binary.operator == "+=")?;
    // A Rust `String` adds a `&str` but cannot be one, and nobody writes `i = 1` for a step.
    let is_value = !binary.right.starts_with(|c: char| c.is_ascii_digit() || "&\"'`".contains(c));
    let is_summed = site.within(LOOPS).is_some() && site.language() != Language::Shell;
    (is_value && is_summed).then(|| {
        Edit::new(site, binary.span, "=").adding(10, speaks_of("total sum count size", binary.left))
    })
}
