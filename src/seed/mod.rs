//! Planting slips: the only code that knows tree-sitter.
