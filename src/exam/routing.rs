//! The incumbent: who holds the reviewer's seat, by the table in ROUTING.md.
//! That file is only read.

use std::path::Path;

use anyhow::{Context, Result, anyhow};

use crate::results::{Identity, Ledger};
use crate::text;

const SEAT: &str = "strict reviewer";

/// Its model is as the table has it, which is often a display name such as "Opus 5.5".
#[derive(Clone, Debug, PartialEq)]
pub struct Incumbent(pub Identity);

impl Incumbent {
    /// From `file`, else from the installed skill's table.
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let installed =
            std::env::home_dir().unwrap_or_default().join(".agents/skills/workflow/ROUTING.md");
        let file = file.unwrap_or(&installed);
        let remedy = "name the candidate as VENDOR MODEL EFFORT";
        let table = text::read(file, text::FILE_LIMIT).map_err(|error| {
            anyhow!("cannot read the incumbent from {} ({error}); {remedy}", file.display())
        })?;
        Self::read(&table).with_context(|| {
            format!(
                "{} has no row like \"| Strict reviewer | Vendor · Model · effort |\"; {remedy}",
                file.display()
            )
        })
    }

    /// Takes the first `Strict reviewer` row that names a vendor: other tables name the seat too.
    fn read(text: &str) -> Option<Self> {
        text.lines().find_map(|row| {
            let row = row.replace(['*', '`'], "");
            let mut cells = row.trim().trim_start_matches('|').split('|');
            let seat = text::spaced_words(cells.next()?);
            seat.starts_with(SEAT).then(|| Self::from_cell(cells.next()?))?
        })
    }

    /// "Anthropic · Opus 5.5 · medium (review: high)"
    fn from_cell(cell: &str) -> Option<Self> {
        let cell = [" - ", " – ", " — ", " / ", "•"]
            .iter()
            .fold(cell.to_owned(), |cell, other| cell.replace(other, "·"));
        let mut parts = cell.splitn(3, '·').map(str::trim);
        let (vendor, model, efforts) = (parts.next()?, parts.next()?, parts.next()?);
        let efforts: Vec<String> =
            text::words(&efforts.to_lowercase().replace("x-high", "xhigh")).collect();
        // "review: high", or "high for review".
        let beside = |at: usize| {
            efforts
                .get(at + 1)
                .or(efforts[..at].iter().rfind(|word| !["for", "in"].contains(&word.as_str())))
        };
        let for_review =
            efforts.iter().position(|word| word.starts_with("review")).and_then(beside);
        let effort = for_review.or(efforts.first())?.clone();
        let is_named = text::words(vendor).count() == 1 && !model.is_empty();
        is_named.then(|| {
            Self(Identity { vendor: vendor.to_lowercase(), model: text::one_line(model), effort })
        })
    }

    /// "Opus 5.5" is `claude-opus-5-5` or `claude-opus-5.5`, with or without a date, and nothing
    /// else.
    pub fn is(&self, candidate: &Identity) -> bool {
        let bare = |model: &str| {
            let mut words: Vec<String> =
                text::words(model).skip_while(|word| word == "claude").collect();
            words.pop_if(|last| {
                last.len() == 8 && last.starts_with("20") && last.parse::<u32>().is_ok()
            });
            words
        };
        let Identity { vendor, model, effort } = &self.0;
        *vendor == candidate.vendor
            && *effort == candidate.effort
            && bare(model) == bare(&candidate.model)
    }

    /// The incumbent under its exact id, where the table or a result gives one.
    pub fn exact(&self, ledger: &Ledger) -> Option<Identity> {
        let model = &self.0.model;
        if !model.contains(|c: char| c.is_whitespace() || c.is_uppercase()) {
            return Some(self.0.clone());
        }
        let at_our_effort = ledger
            .recorded()
            .map(|block| Identity { effort: self.0.effort.clone(), ..block.candidate.clone() });
        at_our_effort.rev().find(|candidate| self.is(candidate))
    }

    /// The id that the display name most likely has. Only for a person to confirm.
    pub fn guess(&self) -> Identity {
        let model = self.0.model.to_lowercase().replace(' ', "-");
        let model = match self.0.vendor.as_str() {
            "anthropic" => {
                format!("claude-{}", model.trim_start_matches("claude-").replace('.', "-"))
            }
            _ => model,
        };
        Identity { model, ..self.0.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(words: &str) -> Identity {
        let [vendor, model, effort] =
            words.split(' ').map(String::from).collect::<Vec<_>>().try_into().unwrap();
        Identity { vendor, model, effort }
    }

    #[test]
    fn the_row_with_a_vendor_counts_and_its_review_effort() {
        let file = "| Strict reviewer | Reads every diff · blocks on P1 |\n\n\
                    | Seat | Model |\n|---|---|\n| Writer | OpenAI · GPT-6 · low |\n\
                    | **Strict Reviewer** | Anthropic · Opus 5.5 · medium (review: high) | trial \
                    | OpenAI · GPT-6 · max |\n";
        let incumbent = Incumbent::read(file).unwrap();
        assert_eq!(incumbent.guess(), identity("anthropic claude-opus-5-5 high"));
        for model in ["claude-opus-5-5", "claude-opus-5.5", "claude-opus-5-5-20260901"] {
            assert!(incumbent.is(&identity(&format!("anthropic {model} high"))), "{model}");
        }
        for other in [
            "anthropic claude-opus-5 high",
            "anthropic claude-opus-5-5-1 high",
            "anthropic claude-opus-5-5 medium",
            "openai claude-opus-5-5 high",
        ] {
            assert!(!incumbent.is(&identity(other)), "{other}");
        }
        assert_eq!(incumbent.exact(&Ledger::default()), None);
    }

    #[test]
    fn an_id_in_the_table_is_exact() {
        let incumbent = Incumbent::read(
            "Strict reviewer | OpenAI - `gpt-6.2-sol` - low (X-High for review)\r\n",
        )
        .unwrap();
        assert_eq!(incumbent.exact(&Ledger::default()), Some(identity("openai gpt-6.2-sol xhigh")));
    }
}
