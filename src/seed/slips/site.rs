//! A place in the syntax where a slip might go, and the walk that visits only fair ones.

use tree_sitter::Node;

use super::language::Language;
use super::source::Source;
use super::{is_in, names, path, speaks_of, words};

/// Rules look at a site's ancestors, so the walk goes no deeper than people write.
const DEEPEST: usize = 100;
/// How much of a node's text is looked at.
const GLANCE: usize = 300;

pub const CALLS: &[&str] = &[
    "call",
    "call_expression",
    "method_invocation",
    "function_call_expression",
    "member_call_expression",
    "scoped_call_expression",
];
const FUNCTIONS: &[&str] = &[
    "function_definition",
    "function_declaration",
    "generator_function_declaration",
    "function_item",
    "method_definition",
    "method_declaration",
    "constructor_declaration",
];
const CLOSURES: &[&str] = &[
    "arrow_function",
    "function_expression",
    "anonymous_function",
    "closure_expression",
    "async_block",
    "func_literal",
    "lambda",
    "lambda_expression",
];
const TYPES: &[&str] =
    &["class_definition", "class_declaration", "impl_item", "trait_item", "enum_declaration"];
const BINDINGS: &[&str] = &[
    "variable_declarator",
    "assignment",
    "assignment_expression",
    "pair",
    "const_item",
    "static_item",
    "const_spec",
    "var_spec",
    "variable_assignment",
];
pub const BRANCHES: &[&str] = &[
    "if_statement",
    "if_expression",
    "elif_clause",
    "else_if_clause",
    "ternary_expression",
    "conditional_expression",
];
pub const LOOPS: &[&str] = &[
    "for_statement",
    "for_in_statement",
    "for_expression",
    "enhanced_for_statement",
    "foreach_statement",
    "c_style_for_statement",
    "while_statement",
    "while_expression",
    "do_statement",
    "loop_expression",
];
/// Text, types, assertions, and what builds an error's message.
const INERT: &[&str] = &[
    "ERROR",
    "string",
    "template_string",
    "string_literal",
    "encapsed_string",
    "heredoc",
    "heredoc_body",
    "type_arguments",
    "type_parameters",
    "type_parameter",
    "type_annotation",
    "type",
    "type_alias_declaration",
    "array_type",
    "attribute_item",
    "decorator",
    "annotation",
    "macro_invocation",
    "macro_definition",
    "assert_statement",
];
const MESSAGES: &[&str] = &["raise_statement", "throw_statement", "throw_expression"];

pub struct Site<'a> {
    pub source: &'a Source<'a>,
    pub node: Node<'a>,
    /// From the root down to the node's parent. Asking tree-sitter for a parent starts at the root.
    ancestors: &'a [Node<'a>],
}

/// Visits each node on an added line that is the product's own logic.
pub fn walk(source: &Source, root: Node, mut visit: impl FnMut(&Site)) {
    descend(source, root, &mut Vec::new(), &mut visit);
}

fn descend<'t>(
    source: &Source,
    node: Node<'t>,
    ancestors: &mut Vec<Node<'t>>,
    visit: &mut impl FnMut(&Site),
) {
    let site = Site { source, node, ancestors };
    if ancestors.len() > DEEPEST
        || INERT.contains(&node.kind())
        || site.is_test()
        || site.only_reports()
    {
        return;
    }
    visit(&site);
    if MESSAGES.contains(&node.kind()) {
        return;
    }
    ancestors.push(node);
    // In Rust, an attribute is the sibling before its item.
    let mut is_for_tests = false;
    for child in node.named_children(&mut node.walk()) {
        let kind = child.kind();
        if kind.ends_with("attribute_item") {
            let attribute = glance(source, child);
            is_for_tests |= names(attribute).any(|name| is_in("test rstest bench", name))
                && !attribute.contains("not(test");
            if is_for_tests && kind.starts_with("inner") {
                break;
            }
        } else if !kind.ends_with("comment")
            && !std::mem::take(&mut is_for_tests)
            && source.adds_within(child.start_position().row, child.end_position().row)
        {
            descend(source, child, ancestors, visit);
        }
    }
    ancestors.pop();
}

fn glance<'a>(source: &Source<'a>, node: Node) -> &'a str {
    let text = source.file.text.get(node.byte_range()).unwrap_or_default();
    &text[..text.floor_char_boundary(GLANCE)]
}

impl<'a> Site<'a> {
    pub fn language(&self) -> Language {
        self.source.language
    }

    /// The text of `node`, or the start of a long one.
    pub fn text(&self, node: Node) -> &'a str {
        glance(self.source, node)
    }

    /// The code that comes straight after the node, without its spaces.
    pub fn sequel(&self) -> String {
        let rest = self.source.file.text.get(self.node.end_byte()..).unwrap_or_default();
        rest[..rest.floor_char_boundary(GLANCE)].split_whitespace().collect()
    }

    /// The text of the first of `fields` that `node` has.
    pub fn field(&self, node: Node, fields: &[&str]) -> Option<&'a str> {
        fields
            .iter()
            .find_map(|field| node.child_by_field_name(field))
            .map(|child| self.text(child))
    }

    /// The ancestors, nearest first.
    pub fn above(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.ancestors.iter().rev().copied()
    }

    /// The nearest ancestor of one of `kinds`, within the same function or closure.
    pub fn within(&self, kinds: &[&str]) -> Option<Node<'a>> {
        let mut inside = self.above().take_while(|&node| !is_function(node));
        inside.find(|node| kinds.contains(&node.kind()))
    }

    /// The nearest function or closure.
    pub fn function(&self) -> Option<Node<'a>> {
        self.above().find(|&node| is_function(node))
    }

    /// The branch or loop whose condition the node is a part of, with only logic in between.
    pub fn governed(&self) -> Option<Node<'a>> {
        let logic = "parenthesized_expression binary_expression boolean_operator unary_expression \
                     unary_op_expression not_operator let_chain for_clause test_command list \
                     negated_command";
        let owner = self.above().find(|node| !is_in(logic, node.kind()))?;
        let governs = BRANCHES.contains(&owner.kind()) || LOOPS.contains(&owner.kind());
        let condition = match owner.kind() {
            "elif_clause" => owner.named_child(0),
            _ => owner.child_by_field_name("condition"),
        };
        // A shell's `if` has its body beside its condition, with no block around it.
        let is_inside = condition
            .is_none_or(|condition| condition.byte_range().contains(&self.node.start_byte()));
        (governs && is_inside).then_some(owner)
    }

    /// What a call calls, as written before its arguments: `self.log.info`.
    pub fn callee(&self, call: Node) -> &'a str {
        let end =
            call.child_by_field_name("arguments").map_or(call.start_byte(), |a| a.start_byte());
        let text = self.source.file.text.get(call.start_byte()..end).unwrap_or_default();
        &text[text.ceil_char_boundary(text.len().saturating_sub(GLANCE))..]
    }

    fn is_test(&self) -> bool {
        let (node, kind) = (self.node, self.node.kind());
        if FUNCTIONS.contains(&kind) || TYPES.contains(&kind) || kind == "mod_item" {
            let name = words(self.field(node, &["name"]).unwrap_or_default());
            let modifiers =
                node.child(0).filter(|child| is_in("modifiers attribute_list", child.kind()));
            let says_test =
                |word: Option<&String>| word.is_some_and(|word| is_in("test tests", word));
            // Go and Rust mark their tests in other ways, and `test_bit` is no test.
            let goes_by_name =
                kind == "mod_item" || !matches!(self.language(), Language::Go | Language::Rust);
            return goes_by_name
                && (says_test(name.first()) || TYPES.contains(&kind) && says_test(name.last()))
                || modifiers.is_some_and(|modifiers| speaks_of("test", self.text(modifiers)))
                || self
                    .field(node, &["superclasses"])
                    .is_some_and(|bases| bases.contains("TestCase"));
        }
        let is_suite = || is_in("describe it test it.each test.each Deno.test", self.callee(node));
        let is_harness = || {
            ["__name__", "import.meta.vitest"]
                .iter()
                .any(|mark| self.field(node, &["condition"]).is_some_and(|c| c.contains(mark)))
        };
        kind == "call_expression" && is_suite() || kind == "if_statement" && is_harness()
    }

    /// Whether the node logs, asserts or reserves room: a slip there changes no result.
    fn only_reports(&self) -> bool {
        CALLS.contains(&self.node.kind()) && is_report(self.callee(self.node))
    }

    /// Whether all that the governed branch does is to log.
    pub fn guards_report(&self) -> bool {
        let Some(branch) = self.governed() else { return false };
        let Some(body) =
            ["consequence", "body"].iter().find_map(|field| branch.child_by_field_name(field))
        else {
            return false;
        };
        let is_log = |statement: Node| {
            let opening =
                self.text(statement).split(['(', '"', '\'']).next().unwrap_or_default().trim();
            statement.kind().ends_with("comment")
                || !opening.contains(['=', ' ']) && is_report(opening)
        };
        let mut body = body;
        if let Some(list) = body.named_child(0).filter(|child| child.kind() == "statement_list") {
            body = list;
        }
        let is_block = body.kind().contains("block")
            || is_in("compound_statement statement_list", body.kind());
        branch.child_by_field_name("alternative").is_none()
            && if is_block {
                body.named_children(&mut body.walk()).all(is_log)
            } else {
                is_log(body)
            }
    }

    /// `Type.method`, or the top-level name that the node helps to define.
    pub fn symbol(&self) -> Option<String> {
        let name = |node| self.field(node, &["name", "left", "key"]);
        let mut pairs = self.above().zip(self.above().skip(1));
        let function = pairs.find_map(|(node, parent)| match node.kind() {
            kind if FUNCTIONS.contains(&kind) => name(node),
            kind if CLOSURES.contains(&kind) && BINDINGS.contains(&parent.kind()) => name(parent),
            _ => None,
        });
        let binding =
            || self.above().filter(|node| BINDINGS.contains(&node.kind())).last().and_then(name);
        let owner = self.above().find(|node| TYPES.contains(&node.kind()));
        let owner = owner.and_then(|node| self.field(node, &["name", "type"])?.split('<').next());
        let joint =
            if matches!(self.language(), Language::Rust | Language::Php) { "::" } else { "." };
        let parts: Vec<&str> = owner.into_iter().chain(function.or_else(binding)).collect();
        (!parts.is_empty()).then(|| crate::text::excerpt(&parts.join(joint), 80))
    }

    /// What the surroundings add to any slip here. It is best where a wrong result does harm.
    pub fn merit(&self) -> i32 {
        let named = self.above().find(|node| FUNCTIONS.contains(&node.kind()));
        let name = named.and_then(|node| self.field(node, &["name"])).unwrap_or_default();
        let cosmetic =
            "fmt repr debug log print usage help describe display warn trace dump hint suggest";
        let weights = [
            (speaks_of(cosmetic, name) || is_in("toString __toString __str__ String", name), -25),
            (path::is_aside(self.source.file.path), -25),
            (self.function().is_none() && self.language() != Language::Shell, -10),
            (
                speaks_of("platform win32 windows debug verbose verbosity", self.text(self.node)),
                -15,
            ),
        ];
        weights.iter().filter(|(applies, _)| *applies).map(|(_, weight)| weight).sum()
    }
}

fn is_function(node: Node) -> bool {
    FUNCTIONS.contains(&node.kind()) || CLOSURES.contains(&node.kind())
}

fn is_report(callee: &str) -> bool {
    let reports = "log logger logging LOG LOGGER Logger slog console tracing debug info warn \
                   warning warnings trace print println eprintln printf Printf Println assert \
                   debug_assert error_log with_capacity reserve";
    // In a chain, only the last call is this one.
    let own = callee.rsplit(')').next().unwrap_or_default();
    let mut parts = names(own).map(|name| name.trim_start_matches('_'));
    !own.starts_with("Math.") && !own.starts_with("math.") && parts.any(|name| is_in(reports, name))
}
