//! The real binary, on real git repositories and terminals, with a script for a model.

mod ab;
mod advice;
mod architecture;
mod calls;
mod case_add;
mod case_seed;
mod check;
mod demo;
mod files;
mod formats;
mod init;
mod list;
mod manual;
mod marks;
mod preflight;
mod project;
mod properties;
mod record;
mod remotes;
mod report;
mod resume;
mod sitting;
mod skill;
mod support;
