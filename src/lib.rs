//! `evals` examines an AI code reviewer on diffs whose defects are known, and measures agent skills.
//!
//! This library exists for the binary, its tests and its benchmarks, and promises nothing to other
//! programs. `docs/architecture.md` maps the modules.

pub mod cases;
pub mod git;
pub mod runner;
pub mod score;
pub mod seed;
pub mod text;
