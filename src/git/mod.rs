//! History and publishing: the only code that knows git2.
