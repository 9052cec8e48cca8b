//! The whole terminal, for as long as marking takes: drawing, single keys, and a pager.

use std::io;

use console::{Key, Term, style};
use rustix::termios::{self, OptionalActions, QueueSelector, Termios};

use super::terminal;

pub struct Screen {
    term: Term,
    /// The terminal's modes as they were found.
    modes: Termios,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        // Keys pressed while the calls ran must not mark what no one has seen.
        termios::tcflush(io::stdin(), QueueSelector::IFlush)?;
        let (term, modes) = (Term::stderr(), termios::tcgetattr(io::stdin())?);
        term.write_str("\x1b[?1049h")?;
        Ok(Self { term, modes })
    }

    /// Rows and columns.
    pub fn size(&self) -> (usize, usize) {
        let (rows, columns) = self.term.size();
        (usize::from(rows).max(12), usize::from(columns).max(40))
    }

    /// Draws `body`, cut where it would push `footer` off the screen.
    pub fn draw(&self, body: &[String], footer: &[String]) -> io::Result<()> {
        let room = self.size().0.saturating_sub(footer.len());
        let lines: Vec<&str> = body.iter().take(room).chain(footer).map(String::as_str).collect();
        self.term.write_str(&format!("\x1b[H\x1b[J{}", lines.join("\n")))
    }

    pub fn key(&self) -> io::Result<Key> {
        let term = self.term.clone();
        match terminal::await_person(move || term.read_key_raw())? {
            Key::CtrlC => Err(terminal::interrupted()),
            Key::Char(c) => Ok(Key::Char(c.to_ascii_lowercase())),
            key => Ok(key),
        }
    }

    /// Shows `lines` a screenful at a time, until the person leaves.
    pub fn page(&self, title: &str, lines: &[String]) -> io::Result<()> {
        let mut top = 0;
        loop {
            let room = self.size().0 - 1;
            let last_top = lines.len().saturating_sub(room);
            top = last_top.min(top);
            let shown = lines.len().min(top + room);
            let status =
                format!("{title} · {shown}/{} · space or ↓ more · ↑ up · q back", lines.len());
            self.draw(&lines[top..], &[style(status).for_stderr().reverse().to_string()])?;
            top = match self.key()? {
                Key::Char(' ') | Key::PageDown if top < last_top => top + room,
                Key::Char('j') | Key::ArrowDown => top + 1,
                Key::Char('k') | Key::ArrowUp => top.saturating_sub(1),
                Key::Char('b') | Key::PageUp => top.saturating_sub(room),
                Key::Home => 0,
                Key::End => last_top,
                _ => return Ok(()),
            };
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // A read that a signal cut short has left the terminal raw.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.modes);
        let _ = self.term.write_str("\x1b[?1049l");
    }
}

/// Inert `text` as lines that fit, the first after `lead` and the others under it.
/// At most `most` of them.
pub fn hang(lead: &str, text: &str, width: usize, most: usize) -> Vec<String> {
    let indent = console::measure_text_width(lead);
    let room = width.saturating_sub(indent + 1);
    let inert = crate::text::inert(text);
    let mut folded = inert.split('\n').flat_map(|line| terminal::fold(line, room, true));
    let mut lines: Vec<String> = folded.by_ref().take(most).collect();
    if let (Some(last), Some(_)) = (lines.last_mut(), folded.next()) {
        last.push('…');
    }
    let lead = |at| if at == 0 { lead.to_owned() } else { " ".repeat(indent) };
    lines.iter().enumerate().map(|(at, line)| lead(at) + line).collect()
}
