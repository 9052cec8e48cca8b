//! The real binary, on real git repositories and terminals, with a script for a model.

mod ab;
mod architecture;
mod calls;
mod check;
mod demo;
mod files;
mod list;
mod marks;
mod preflight;
mod properties;
mod record;
mod remotes;
mod report;
mod resume;
mod sitting;
mod support;
