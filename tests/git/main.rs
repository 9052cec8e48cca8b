//! `evals::git` against real repositories, servers on loopback and the real `git`.

mod commits;
mod edits;
mod history;
mod http;
mod kills;
mod moved_remote;
mod servers;
mod setups;
mod ssh;
mod web;
mod world;
