//! `evals` examines an AI code reviewer on diffs whose defects are known, and measures agent
//! skills.
//!
//! This library exists for the binary, its tests and its benchmarks, and promises nothing to other
//! programs. `docs/architecture.md` maps the modules.

pub mod cases;
pub mod cli;
pub mod disk;
pub mod exam;
pub mod git;
pub mod journal;
pub mod results;
pub mod runner;
pub mod score;
pub mod seed;
pub mod skills;
pub mod stats;
pub mod text;
pub mod ui;
