//! HTML reports: single files that need no network and no script.
//!
//! `page`, `chart` and `listing`, with `layout.html` and `style.css`, know nothing of the exam.
//! A report is a template that extends `layout.html`, handed to [`page::write`].

mod case;
mod chart;
mod diff;
mod history;
mod listing;
pub mod page;
pub mod run;
pub mod skills;
mod verdict;
