//! Slips in calls and in the flow of control.

use tree_sitter::Node;

use super::language::Language;
use super::operators::counterpart;
use super::rules::Edit;
use super::site::{CALLS, LOOPS, Site};
use super::{is_in, names, speaks_of, words};

const OPPOSITE_CALLS: &[(&str, &str)] = &[
    ("min", "max"),
    ("Min", "Max"),
    ("min_by", "max_by"),
    ("min_by_key", "max_by_key"),
    ("any", "all"),
    ("some", "every"),
    ("anyMatch", "allMatch"),
    ("floor", "ceil"),
    ("Floor", "Ceil"),
];
/// Names that come in twos and have one type.
const TWINS: &[(&str, &str)] = &[
    ("start", "end"),
    ("begin", "end"),
    ("start", "stop"),
    ("lo", "hi"),
    ("low", "high"),
    ("min", "max"),
    ("lower", "upper"),
    ("width", "height"),
    ("w", "h"),
    ("x", "y"),
    ("row", "col"),
    ("row", "column"),
    ("lat", "lon"),
    ("old", "new"),
    ("before", "after"),
    ("left", "right"),
    ("offset", "limit"),
];
/// These often have one type, which is enough where no compiler would object.
const ENDS: &[(&str, &str)] = &[
    ("src", "dst"),
    ("src", "dest"),
    ("source", "target"),
    ("source", "dest"),
    ("source", "destination"),
    ("from", "to"),
    ("sender", "receiver"),
    ("sender", "recipient"),
];
const SYMMETRIC: &str = "\
    min max add sum mul multiply eq equal equals same samefile ne swap zip hypot gcd union \
    intersect intersects intersection overlaps distance digest close";

/// The node that names what a call calls: `max` in `a.b.max(c)`.
fn called_name(call: Node) -> Option<Node> {
    let mut name = call.child_by_field_name("function").or(call.child_by_field_name("name"))?;
    while let Some(last) = name.child_count().checked_sub(1).and_then(|at| name.child(at as _)) {
        name = last;
    }
    Some(name)
}

pub fn opposite_call(site: &Site) -> Option<Edit> {
    let name = called_name(site.node)?;
    let (word, callee) = (site.text(name), site.callee(site.node));
    let opposite = counterpart(OPPOSITE_CALLS, word)?;
    let argument = site.node.child_by_field_name("arguments")?.named_child(0);
    let is_rounding = is_in("floor ceil Floor Ceil", word);
    let is_defined = match site.language() {
        Language::Python | Language::Php | Language::Go if callee == word => {
            !is_rounding || site.language() == Language::Php
        }
        // `Promise.all` and a query's `all()` have no such opposite.
        _ if is_in("any all", word) => {
            site.language() == Language::Rust
                && argument.is_some_and(|a| a.kind() == "closure_expression")
        }
        // A type of the project's own may have just the one; an iterator has both.
        language if language.is_typed() && argument.is_none() && !is_rounding => {
            callee.contains(')')
        }
        _ => callee != word,
    };

    (is_defined || callee == word && site.source.names.contains(opposite))
        .then(|| Edit::new(site, name.byte_range(), opposite).adding(-15, is_rounding))
}

pub fn swapped_arguments(site: &Site) -> Option<Edit> {
    let list = site.node.child_by_field_name("arguments")?;
    let arguments: Vec<Node> = list.named_children(&mut list.walk()).collect();
    let is_path = |code: &str| {
        code.starts_with(|c: char| !c.is_ascii_digit() && c != '.')
            && code.chars().all(|c| c.is_alphanumeric() || "_.$".contains(c))
    };
    let swap = |&[first, second]: &[Node; 2]| {
        let (a, b) = (site.text(first), site.text(second));
        if a == b || !is_path(a) || !is_path(b) {
            return None;
        }
        let (ours, theirs) = (words(a), words(b));
        let mut differing = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours != theirs);
        let pair =
            differing.next().filter(|_| differing.next().is_none() && ours.len() == theirs.len());
        let is_among = |twins: &[(&str, &str)]| {
            pair.is_some_and(|(x, y)| twins.contains(&(x, y)) || twins.contains(&(y, x)))
        };
        let types = declared_type(site, a).zip(declared_type(site, b));
        let is_named_alike =
            is_among(TWINS) || is_among(ENDS) && (ours.len() > 1 || !site.language().is_typed());
        let between = &site.source.file.text[first.end_byte()..second.start_byte()];
        let edit = Edit::new(site, first.start_byte()..second.end_byte(), [b, between, a].concat());
        types.map_or(is_named_alike, |(a, b)| a == b).then(|| edit.adding(-8, !is_named_alike))
    };
    let edit = arguments.array_windows().find_map(swap)?;
    (!speaks_of(SYMMETRIC, site.text(called_name(site.node)?))).then_some(edit)
}

/// The type of the enclosing function's parameter `name`, where it is written out.
fn declared_type<'a>(site: &Site<'a>, name: &str) -> Option<&'a str> {
    const MOST: usize = 12;
    let list = site.function()?.child_by_field_name("parameters")?;
    list.named_children(&mut list.walk()).take(MOST).find_map(|parameter| {
        let declared = parameter.child_by_field_name("type")?;
        let is_it = |part: Node| part != declared && site.text(part) == name;
        let code = site.text(declared);
        // Two `impl Trait`s are two types.
        (parameter.named_children(&mut parameter.walk()).any(is_it) && !code.contains("impl "))
            .then_some(code)
    })
}

pub fn dropped_await(site: &Site) -> Option<Edit> {
    let call = site.node.named_child(0).filter(|call| CALLS.contains(&call.kind()))?;
    let parent = site.above().next()?;
    let is_checked = site.language() == Language::TypeScript;
    let merit = match parent.kind() {
        // Rust refuses, or warns of, a future that is not awaited.
        _ if site.language() == Language::Rust => return None,
        "expression_statement" | "block" => 0,
        "return_statement" if site.language() == Language::Python => -15,
        // Only a `try` can tell `return await` from `return`.
        "return_statement" => {
            let body = site.within(&["try_statement"])?.child_by_field_name("body")?;
            body.byte_range().contains(&call.start_byte()).then_some(10)?
        }
        "variable_declarator" | "assignment" | "assignment_expression" if !is_checked => -15,
        _ => return None,
    };
    Some(Edit { merit, ..Edit::new(site, site.node.start_byte()..call.start_byte(), "") })
}

pub fn dropped_check(site: &Site) -> Option<Edit> {
    let (node, code) = (site.node, site.text(site.node));
    match (site.language(), node.kind()) {
        (Language::Go, "return_statement") => {
            let values = node.named_child(0)?;
            let last = values.named_child(values.named_child_count().checked_sub(1)? as _)?;
            // Go refuses a variable that is never used, so `err` must have been tested.
            let test =
                site.within(&["if_statement"]).and_then(|test| site.field(test, &["condition"]));
            let is_tested = site.text(last) == "err"
                && test.is_some_and(|test| names(test).any(|name| name == "err"));
            (is_tested || site.text(last).ends_with(".Err()"))
                .then(|| Edit::new(site, last.byte_range(), "nil"))
        }
        (Language::Rust, "try_expression") => {
            let returns_result = site.field(site.function()?, &["return_type"])?.contains("Result");
            let is_statement = site.above().next()?.kind() == "expression_statement";
            let call = node
                .named_child(0)
                .filter(|call| is_in("call_expression await_expression", call.kind()))?;
            // An error that is given its context and then dropped is a tell.
            let is_dressed = speaks_of("context err or", site.callee(call).rsplit(')').next()?);
            (returns_result && is_statement && !is_dressed).then(|| {
                let is_check = speaks_of(
                    "check validate verify ensure sync flush commit save lock",
                    site.callee(call),
                );
                Edit::new(site, call.end_byte()..node.end_byte(), ".ok()").adding(-12, !is_check)
            })
        }
        (Language::Shell, "list") => {
            let (command, sign, fallback) = (node.child(0)?, node.child(1)?, node.child(2)?);
            let gives_up = names(site.text(fallback))
                .next()
                .is_some_and(|name| is_in("exit return die fail", name));
            // A test with nothing after it would be a tell.
            let acts = command.kind() != "test_command" && !site.text(command).starts_with("test ");
            (sign.kind() == "||" && gives_up && acts && !site.source.exits_on_error)
                .then(|| Edit::new(site, command.end_byte()..node.end_byte(), ""))
        }
        (Language::Python, "raise_statement") if code == "raise" => {
            let block = site.above().next()?;
            // After other statements, a `pass` would be a tell.
            let instead = if block.named_child_count() == 1 { "pass" } else { "return" };
            site.function().map(|_| Edit::new(site, node.byte_range(), instead).adding(-5, true))
        }
        (Language::Python, "keyword_argument") if code == "check=True" => {
            Some(Edit::new(site, node.byte_range(), "check=False"))
        }
        _ => None,
    }
}

/// `break` for `continue`, in a loop over items.
pub fn early_break(site: &Site) -> Option<Edit> {
    let switches = [
        "switch_statement",
        "switch_expression",
        "expression_switch_statement",
        "type_switch_statement",
        "select_statement",
    ];
    // Inside a switch, `break` leaves only that.
    site.within(&[LOOPS, &switches].concat()).filter(|owner| owner.kind().contains("for"))?;
    let keyword = site.node.child(0).unwrap_or(site.node);
    let is_plain = site.node.named_child_count() == 0 && site.text(keyword) == "continue";
    is_plain.then(|| Edit::new(site, keyword.byte_range(), "break"))
}
