//! A case on its way into the set: checked, shown, confirmed and published.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use chrono::Local;

use super::interview::Interview;
use super::{CaseArgs, push};
use crate::cases::{self, Case, Entry, FOLDER, Kind, Reading, Set};
use crate::cli::Exit;
use crate::exam::admission::{self, Admission};
use crate::git::source::Source;
use crate::git::{self, Publication};
use crate::score::FEWEST_CASES;
use crate::seed::{Change, duplicate, secrets};
use crate::text::{self, count};
use crate::ui::{self, preview, terminal};

/// The longest topic that is suggested, so that `evals list` fits in 80 columns.
const TOPIC_WIDTH: usize = 26;

pub struct Proposal<'a> {
    pub case: Case,
    pub warnings: Vec<String>,
    set: &'a Set,
    source: &'a Source,
    change: &'a Change,
}

impl<'a> Proposal<'a> {
    /// Starts with the diff of `change`, and leaves the rest to be filled in.
    pub fn new(set: &'a Set, source: &'a Source, change: &'a Change, kind: Kind) -> Self {
        let case = Case {
            name: String::new(),
            title: String::new(),
            kind,
            source: String::new(),
            added: Some(Local::now().date_naive()),
            credit: String::new(),
            context: String::new(),
            diff: change.diff(),
            twin: None,
            defects: Vec::new(),
        };
        Self { case, warnings: Vec::new(), set, source, change }
    }

    pub fn ensure_room(&self, args: &CaseArgs) -> Result<()> {
        args.publishing.confirmed(self.set, &[&self.case], false).map(drop)
    }

    /// Refuses, before the person writes anything, a diff that the set has or has no room for.
    pub fn ensure_welcome(&self, args: &CaseArgs) -> Result<()> {
        if let Some(original) = duplicate::original(self.set, &self.case) {
            let remedy = match self.case.kind {
                Kind::Missed => "to add a defect, edit its Must name lines",
                Kind::Seeded => "choose another slip with --pick N, or another change",
            };
            bail!(
                "this is a duplicate of {}, which is in the set already; {remedy}",
                original.name
            );
        }
        self.ensure_room(args)
    }

    pub fn name(&mut self, topic: &str) -> Result<()> {
        let (kind, slug) = (self.case.kind, text::slug(topic.trim_end_matches(".md")));
        let slug = slug.strip_prefix(&format!("{kind}-")).unwrap_or(&slug);
        ensure!(
            !slug.is_empty(),
            "the topic needs a letter or a digit; give one such as stale-cursor"
        );
        let name = format!("{kind}-{slug}");
        ensure!(
            self.set.entry(&name).is_none(),
            "{name} exists, and is never overwritten; pick another topic"
        );
        self.case.name = name;
        self.case.source = format!("{} · run {slug} · {}", self.source.name(), self.change.span);
        Ok(())
    }

    /// A topic from the start of `words` that no case of this kind has.
    pub fn free_topic(&self, words: &str) -> String {
        let mut words: Vec<String> =
            text::words(words).filter(|word| !matches!(&**word, "a" | "an" | "the")).collect();
        words.dedup();
        let mut topic: String =
            words.first().map_or("case", String::as_str).chars().take(TOPIC_WIDTH).collect();
        for longer in (2..=words.len()).map(|taken| words[..taken].join("-")) {
            if longer.chars().count() > TOPIC_WIDTH {
                break;
            }
            topic = longer;
        }
        let numbered = (2..).map(|number| format!("{topic}-{number}"));
        let is_free =
            |topic: &String| self.set.entry(&format!("{}-{topic}", self.case.kind)).is_none();
        std::iter::once(topic.clone()).chain(numbered).find(is_free).unwrap_or_default()
    }

    /// Gets the context, shows the case, and publishes it once the person agrees.
    pub fn settle(mut self, args: &CaseArgs, interview: &mut Interview) -> Result<Exit> {
        loop {
            self.case.context = interview.context(args, self.source, self.change)?;
            let shown = self.show(args)?;
            if args.yes || is_accepted(&shown, args.context.is_none())? {
                return self.publish(args, interview);
            }
        }
    }

    fn path(&self) -> PathBuf {
        Path::new(FOLDER).join(format!("{}.md", self.case.name))
    }

    /// Checks the case as `evals list` would, and shows it. Returns it with its secrets hidden.
    fn show(&self, args: &CaseArgs) -> Result<Case> {
        let Case { name, twin, .. } = &self.case;
        let reading = Reading::new(name, &cases::markdown(&self.case)?);
        let entry = Entry { name: name.clone(), path: self.path(), reading, is_over_cap: false };
        let (shown, secrets) = secrets::hidden(&self.case);

        let mut warnings: Vec<String> = ui::cases::problems(&entry).collect();
        warnings.extend((!secrets.is_empty()).then(|| {
            format!(
                "a case is shared through git and sent to every candidate, and this one holds \
                 what looks like a secret:\n{}\n\
                 To leave a file out, end the command with -- ':!PATH'",
                secrets.join("\n")
            )
        }));
        let is_same_twin = |other: &&Case| {
            other.twin.as_ref().zip(twin.as_ref()).is_some_and(|(a, b)| a.diff == b.diff)
        };
        warnings.extend(self.set.usable().find(is_same_twin).map(|other| {
            format!(
                "{} has the same twin, so one false alarm may count twice; another change \
                 teaches more",
                other.name
            )
        }));
        warnings.extend(self.warnings.iter().cloned());
        let named = args.publishing.confirmed(self.set, &[&self.case], false)?;
        for leaving in admission::leaving(self.set, &[&self.case], &named)? {
            if !named.contains(&leaving.name) && !args.yes {
                warnings.push(format!(
                    "the set is full, so {0} must make room; --displace {0} agrees to that",
                    leaving.name
                ));
            }
        }
        preview::note(&shown, self.change, &warnings);
        Ok(shown)
    }

    fn publish(self, args: &CaseArgs, interview: &mut Interview) -> Result<Exit> {
        let (set, case, how) = (self.set, &self.case, &args.publishing);
        let displaced = how.confirmed(set, &[case], terminal::can_ask())?;
        let admission = Admission::new(set, &[case], &displaced, how.allow_public)?;
        let room: String =
            displaced.iter().map(|name| format!("{name} leaves to make room.\n")).collect();
        let message = format!("Add {}\n\n{}\n{room}", case.name, text::one_line(&case.title));
        let publication = Publication { message, edits: admission.edits().collect() };
        let rule = admission::push_rule(set, [case], !how.no_push, how.allow_public);
        let published = git::publish(&set.root, &publication, rule)?;
        interview.close();

        terminal::out(&text::inert(&set.root.join(self.path()).to_string_lossy()))?;
        displaced
            .iter()
            .for_each(|name| terminal::say(&format!("Removed {name}; git keeps its history.")));
        push::tell(published, set, &[self.path()])?;
        terminal::say(&match set.usable().count() + 1 - displaced.len() {
            held @ ..FEWEST_CASES => {
                format!("The set holds {}, and an exam needs {FEWEST_CASES}.", count(held, "case"))
            }
            held => {
                format!("The set holds {held} cases. To examine a reviewer:\n  evals run reviewer")
            }
        });
        Ok(Exit::Done)
    }
}

/// Whether the case goes in as it is. `false` sends the person back to the editor.
fn is_accepted(shown: &Case, may_edit: bool) -> Result<bool> {
    let whole = || anyhow::Ok(text::inert(&cases::markdown(shown)?));
    if !terminal::can_ask() {
        terminal::out(&whole()?)?;
        bail!("nothing was written; to add this case, run the command again with --yes");
    }
    let edit = if may_edit { ", e to edit the context" } else { "" };
    loop {
        match terminal::ask(&format!("Add this case? (v to view its file{edit}) [y/N]"))?.as_deref()
        {
            Some("v") => terminal::note(&whole()?),
            Some("e") if may_edit => return Ok(false),
            Some(answer) if terminal::is_yes(answer) => return Ok(true),
            _ => bail!("the case was not confirmed, so nothing was written"),
        }
    }
}
