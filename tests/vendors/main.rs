//! The vendor side through the real binary. Tests that need the real CLIs are ignored by default:
//! `.ci/contract` installs the pinned versions and runs them.

mod command;
mod confinement;
mod doctor;
mod example;
mod failures;
mod logins;
mod moves;
mod project;
mod seal;
mod server;
#[allow(unused_imports, reason = "it also serves the tests of the terminal")]
#[path = "../cli/support/mod.rs"]
mod support;
mod trials;
mod user;
