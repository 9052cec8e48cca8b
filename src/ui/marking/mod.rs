//! The marking screen: one item at a time, and one key for each decision.
//! It never shows an item's arm.

mod view;

use anyhow::Result;
use console::Key;

use super::screen::Screen;
use super::{item, terminal};
use crate::exam::{Item, OpenRun};
use crate::score::{ItemId, Mark};
use view::View;

enum Step {
    Mark(Mark),
    Back,
    Skip,
    Quit,
}

/// Asks for each open mark, or goes through all of them again where none is open.
/// Each is saved as it is given.
pub fn mark(run: &mut OpenRun) -> Result<()> {
    let items = run
        .sheet()
        .items()
        .filter(|item| item.script().is_some())
        .map(|item| item.id())
        .collect::<Vec<ItemId>>();
    let next_open = |run: &OpenRun, from: usize| {
        let sheet = run.sheet();
        (from..items.len())
            .find(|&at| sheet.item(items[at]).is_ok_and(|item| item.mark().is_none()))
    };
    let first_open = next_open(run, 0);
    let screen = Screen::open()?;
    let mut at = first_open.unwrap_or(0);
    while let Some(&id) = items.get(at) {
        let sheet = run.sheet();
        let item = sheet.item(id)?;
        let (was_open, open) = (item.mark().is_none(), sheet.open_items().count());
        at = match decide(&screen, View::new(item, at + 1, items.len(), open))? {
            Step::Mark(mark) => {
                run.mark(&[(id, mark)], false)?;
                // Someone who went back steps on one by one. Otherwise no mark is asked for twice.
                if was_open { next_open(run, at + 1).unwrap_or(items.len()) } else { at + 1 }
            }
            Step::Back => at.saturating_sub(1),
            Step::Skip => at + 1,
            Step::Quit => break,
        };
    }
    Ok(())
}

fn decide(screen: &Screen, mut view: View) -> Result<Step> {
    loop {
        let (rows, width) = screen.size();
        let footer = view.footer(width);
        screen.draw(&view.body(rows.saturating_sub(footer.len()), width), &footer)?;
        let is_alarm = matches!(view.item, Item::Alarm(_));
        let mark = match screen.key()? {
            Key::Enter => view.offered(),
            Key::Char(digit @ '1'..='9') => view.finding(digit),
            Key::Char('n') => Some(Mark::None),
            Key::Char('f') if is_alarm => Some(Mark::False),
            Key::Char('t') if is_alarm && view.item.check(Mark::Real).is_ok() => Some(Mark::Real),
            Key::Char('t') if is_alarm => ask_line(screen, &mut view)?,
            Key::Char('l') if view.takes_a_line() => ask_line(screen, &mut view)?,
            Key::Char('b') | Key::ArrowLeft | Key::Backspace => return Ok(Step::Back),
            Key::Char('s') | Key::ArrowRight => return Ok(Step::Skip),
            Key::Char('q') | Key::Escape => return Ok(Step::Quit),
            key => {
                match key {
                    Key::Char('m' | ' ') | Key::ArrowDown => view.turn_page(),
                    Key::Char('r') => {
                        screen.page("The reply", &item::numbered_reply(&view.item, width))?
                    }
                    Key::Char('d') => screen.page("The context and diff", &view.paper(width))?,
                    _ => {}
                }
                None
            }
        };
        if let Some(mark) = mark {
            return Ok(Step::Mark(mark));
        }
    }
}

fn ask_line(screen: &Screen, view: &mut View) -> Result<Option<Mark>> {
    let (rows, width) = screen.size();
    screen.draw(&view.body(rows - 2, width), &[String::new()])?;
    let answer =
        terminal::ask("Which line of the reply (r shows their numbers)?")?.unwrap_or_default();
    let mark = answer.trim_start_matches(['l', 'L']).parse().ok().map(Mark::Line);
    let mark = mark.filter(|&mark| view.item.check(mark).is_ok());
    view.complaint =
        (mark.is_none() && !answer.is_empty()).then_some("The reply has no text on such a line.");
    Ok(mark)
}
