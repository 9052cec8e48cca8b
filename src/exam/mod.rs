//! One run of the exam: its plan, its events, their replay into a [`Run`], recording it, and the
//! check.

pub mod admission;
pub mod baseline;
mod calls;
mod changes;
pub mod check;
pub mod compare;
mod deposit;
mod event;
mod instructions;
mod item;
mod plan;
pub mod record;
pub mod routing;
mod run;
mod sheet;
mod summary;

pub use calls::call;
pub use changes::OpenRun;
pub use event::{Event, Reached};
pub use instructions::{Arms, Instructions};
pub use item::{AlarmItem, Answer, DefectItem, Item, Numbered, Script, Targets};
pub use plan::{Call, Plan, Settings};
pub use run::{Run, State};
pub use sheet::{Scored, Sheet};
pub use summary::{Runs, Summary};
